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

typedef struct VopsBoxLogParams {
    VopsAnnotationFormat format; /* not auto, and not VOC */
    VopsClasses *classes;        /* numbers for the labels; may be NULL */
    const char *picture_names;   /* for COCO and YOLO, with {name} and {frame} in it */
    gboolean appends;            /* an error for COCO and YOLO */
} VopsBoxLogParams;

typedef struct VopsBoxLog VopsBoxLog;

/* For YOLO the path is a folder, which is made. NULL on failure. */
VopsBoxLog *vops_boxlog_open(const char *path, const VopsBoxLogParams *params, GError **error);
gboolean vops_boxlog_write(VopsBoxLog *log, const VopsLoggedFrame *frame, GError **error);

/* At the end of a stream: writes COCO's file, which has been held back. More frames may follow. */
gboolean vops_boxlog_flush(VopsBoxLog *log, gboolean is_complete, GError **error);

/* A warning of what an earlier run wrote and this one has not replaced; NULL if there is none. */
char *vops_boxlog_leftovers(const VopsBoxLog *log);
void vops_boxlog_free(VopsBoxLog *log);
