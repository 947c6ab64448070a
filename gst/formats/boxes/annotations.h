/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The boxes of many frames, from the files that data sets and other tools write. */
#pragma once

#include "formats/boxes/fixedboxes.h"
#include "model/classes.h"
#include "model/datasetinfo.h"
#include "model/details.h"
#include "util/text.h"

typedef enum VopsAnnotationFormat {
    VOPS_ANNOTATIONS_AUTO,
    VOPS_ANNOTATIONS_JSONL,
    VOPS_ANNOTATIONS_CSV,
    VOPS_ANNOTATIONS_MOT,
    VOPS_ANNOTATIONS_COCO,
    VOPS_ANNOTATIONS_YOLO,
    VOPS_ANNOTATIONS_VOC,
    VOPS_ANNOTATIONS_CVAT,
    VOPS_ANNOTATIONS_LABELME,
    VOPS_ANNOTATIONS_VISDRONE,
} VopsAnnotationFormat;

/* What the numbers after the class are in a row of YOLO. */
typedef enum VopsYoloTask {
    VOPS_YOLO_AUTO,
    VOPS_YOLO_DETECT,
    VOPS_YOLO_SEGMENT,
    VOPS_YOLO_OBB,
    VOPS_YOLO_POSE,    /* x, y and a visibility for each keypoint */
    VOPS_YOLO_POSE_XY, /* x and y alone */
} VopsYoloTask;

/* What follows the shape in such a row. */
typedef enum VopsYoloExtras {
    VOPS_YOLO_EXTRAS_AUTO,
    VOPS_YOLO_EXTRAS_NONE,
    VOPS_YOLO_EXTRAS_CONFIDENCE,
    VOPS_YOLO_EXTRAS_TRACK,
    VOPS_YOLO_EXTRAS_BOTH,
} VopsYoloExtras;

/* Which frame each file of a folder describes. */
typedef enum VopsFileNumbering {
    VOPS_FILE_NUMBERING_AUTO,
    VOPS_FILE_NUMBERING_ORDER,
    VOPS_FILE_NUMBERING_FROM_0,
    VOPS_FILE_NUMBERING_FROM_1,
} VopsFileNumbering;

#define VOPS_NO_NUMBER (-1)
#define VOPS_NO_TIME (-1)

/* What the files say of one frame. */
typedef struct VopsAnnotated {
    char *name;             /* with / between folders and no extension; may be NULL */
    gint64 number;          /* from 0 */
    gint64 time;            /* in nanoseconds, or VOPS_NO_TIME */
    int width, height;      /* of the picture that was annotated; 0 = not said */
    gboolean is_normalised; /* coordinates are shares of the picture's sides */
    GArray *boxes;          /* of VopsBox */
    GPtrArray *details;     /* packed, by box; see vops_annotated_details */
    VopsFields fields;      /* of the picture */
    gint64 place;           /* in a video; its number, unless the index was given another */
} VopsAnnotated;

/* The details of one of the frame's boxes, which the caller clears. They may be empty. */
VopsDetails vops_annotated_details(const VopsAnnotated *frame, guint index);

typedef struct VopsAnnotationParams {
    VopsAnnotationFormat format;
    VopsBoxFormat box_format; /* of four numbers that have no names */
    const char *classes_path; /* a file of names for class numbers; may be NULL */
    gboolean wants_outlines;
    gboolean goes_by_number; /* entries with the same number are one frame, whatever their names */
    int origin;              /* the first pixel's coordinate in VOC, MOT and tables: 0 or 1 */
    VopsYoloTask yolo_task;
    VopsYoloExtras yolo_extras;
    VopsFileNumbering numbering;
} VopsAnnotationParams;

typedef struct VopsAnnotations {
    char *path;
    VopsAnnotationParams params;
    VopsClasses *classes;        /* may be NULL */
    GPtrArray *frames;           /* of VopsAnnotated, as they first appear */
    VopsDataSetInfo *info;       /* readers add categories, skeletons and fields to it */
    gboolean is_for_every_frame; /* there is one, and the file names or numbers none */
    /* Where a word before each box may be a picture's name or a label: all boxes, with it as their
     * label. Else NULL. */
    VopsAnnotated *zones;
    gboolean may_be_for_every_frame; /* if there is one, its name may be that of a snapshot */
    gboolean has_names;
    gboolean has_outlines;
    gboolean numbers_are_names;  /* 139 also stands for the picture 000000000139.jpg */
    gboolean numbers_are_places; /* the file numbers no frames, so its entries were counted */
    gboolean has_stream_times;   /* its times are stream times, and not the buffers' PTS */
    gboolean skips_numbers; /* a folder's files were counted, and their names count otherwise */
    gboolean has_used_origin;
    GError *warning; /* of what was guessed or passed over; may be NULL */
    struct VopsFrameIndex *index;
} VopsAnnotations;

/* path is a file or a folder. NULL on failure. */
VopsAnnotations *vops_annotations_load(const char *path, const VopsAnnotationParams *params,
                                       const VopsTextOptions *options, GError **error);
void vops_annotations_free(VopsAnnotations *annotations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VopsAnnotations, vops_annotations_free)
