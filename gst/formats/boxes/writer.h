/* Writing each frame's boxes, in the formats that other tools read. */
#pragma once

#include "formats/boxes/annotations.h"

typedef struct VopsLoggedFrame {
    guint64 place;    /* in the stream */
    guint64 number;   /* in its sequence */
    gboolean is_part; /* the frame's other boxes may come just before or after, on their own */
    guint64 pts;      /* G_MAXUINT64 = none */
    const char *name; /* may be NULL */
    int width, height;
    const VopsBox *boxes;
    guint n_boxes;
    const VopsLayers *instances; /* at the frame's size; only COCO uses them */
} VopsLoggedFrame;

typedef struct VopsBoxWriterParams {
    VopsAnnotationFormat format; /* not auto, and not VOC */
    VopsClasses *classes;        /* numbers for the labels; may be NULL */
    const char *picture_names;   /* for COCO and YOLO, with {name} and {frame} in it */
    gboolean appends;            /* an error for COCO and YOLO */
    GError **warning; /* set if an earlier classes.txt of YOLO is not UTF-8; may be NULL */
} VopsBoxWriterParams;

typedef struct VopsBoxWriter VopsBoxWriter;

/* For YOLO the path is a folder, which is made. NULL on failure. */
VopsBoxWriter *vops_box_writer_open(const char *path, const VopsBoxWriterParams *params,
                                    GError **error);
gboolean vops_box_writer_write(VopsBoxWriter *log, const VopsLoggedFrame *frame, GError **error);

/* At the end of a stream: writes COCO's file, which has been held back. More frames may follow. */
gboolean vops_box_writer_flush(VopsBoxWriter *log, gboolean is_complete, GError **error);

/* A warning of what an earlier run wrote and this one has not replaced; NULL if there is none. */
char *vops_box_writer_leftovers(const VopsBoxWriter *log);
void vops_box_writer_free(VopsBoxWriter *log);
