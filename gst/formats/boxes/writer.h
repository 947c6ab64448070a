/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writing each frame's boxes, in the formats that other tools read. */
#pragma once

#include "formats/boxes/annotations.h"
#include "formats/boxes/loggedframe.h"

/* The numbers are those of regionlog's property. */
typedef enum VopsOutputFormat {
    VOPS_OUTPUT_JSONL = 1,
    VOPS_OUTPUT_CSV,
    VOPS_OUTPUT_MOT,
    VOPS_OUTPUT_COCO,
    VOPS_OUTPUT_YOLO,
    VOPS_OUTPUT_VOC,
    VOPS_OUTPUT_COCO_RESULTS,
} VopsOutputFormat;

typedef enum VopsShapesChoice {
    VOPS_SHAPES_AUTO, /* what changes nothing for a reader that knows only boxes and masks */
    VOPS_SHAPES_KEEP,
    VOPS_SHAPES_DROP,
} VopsShapesChoice;

typedef struct VopsBoxWriterParams {
    VopsOutputFormat format;
    VopsShapesChoice shapes;
    VopsClasses *classes; /* numbers for the labels; may be NULL */
    const VopsAnnotations
        *ids; /* COCO's ids come from it; may be NULL. It must outlast the writer */
    const char *picture_names; /* for COCO, YOLO and VOC, with {name} and {frame} in it */
    const char *yaml_path;     /* for YOLO's data.yaml; NULL = in the folder, if shapes are kept */
    gboolean appends;          /* an error for COCO, YOLO and VOC */
    GError **warning;          /* set if an earlier classes.txt of YOLO is not UTF-8; may be NULL */
} VopsBoxWriterParams;

typedef struct VopsBoxWriter VopsBoxWriter;

/* For YOLO and VOC the path is a folder, which is made. NULL on failure. */
VopsBoxWriter *vops_box_writer_open(const char *path, const VopsBoxWriterParams *params,
                                    GError **error);

/* Whether it grows by lines, as opposed to being a data set. */
gboolean vops_box_writer_is_log(const VopsBoxWriter *log);

/* Whether frames must come with their masks. */
gboolean vops_box_writer_holds_masks(const VopsBoxWriter *log);

gboolean vops_box_writer_write(VopsBoxWriter *log, const VopsLoggedFrame *frame, GError **error);

/* At the end of a stream: writes COCO's file, which has been held back. More frames may follow. */
gboolean vops_box_writer_flush(VopsBoxWriter *log, gboolean is_complete, GError **error);

/* A warning of what has been left out, and not told before; NULL if there is nothing. */
char *vops_box_writer_take_losses(VopsBoxWriter *log);

/* A warning of what an earlier run wrote and this one has not replaced; NULL if there is none. */
char *vops_box_writer_leftovers(const VopsBoxWriter *log);
void vops_box_writer_free(VopsBoxWriter *log);
