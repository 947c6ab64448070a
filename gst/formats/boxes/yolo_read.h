/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* YOLO's labels, as Darknet and Ultralytics define them. A row does not say what it is, so all rows
 * of a data set are gathered first, and then read in one way. */
#pragma once

#include "formats/boxes/readers.h"

typedef struct VopsYoloRow {
    VopsAnnotated *frame;
    const char *path;
    const double *values; /* those after the class */
    int count, line;
    GQuark label;
    gboolean ends_in_digits; /* its last value is written with no point */
    gint64 last;             /* that value if it is a whole number, else -1 */
} VopsYoloRow;

typedef enum VopsYoloConfidence {
    VOPS_YOLO_CONFIDENCE_BY_ROW,
    VOPS_YOLO_CONFIDENCE_NEVER,
    VOPS_YOLO_CONFIDENCE_ALWAYS,
} VopsYoloConfidence;

/* How all rows of a data set are read. */
typedef struct VopsYoloLayout {
    VopsYoloTask task; /* segment also allows rows with a plain box */
    int n_keypoints;   /* 0 = each row has as many as fit */
    gboolean has_tracks;
    VopsYoloConfidence confidence;
} VopsYoloLayout;

typedef struct VopsYoloSet {
    VopsAnnotations *annotations;
    VopsYoloLayout layout;
    GArray *rows;      /* of VopsYoloRow */
    GPtrArray *blocks; /* the memory that they point to */
} VopsYoloSet;

VopsYoloSet *vops_yolo_set_new(VopsAnnotations *annotations);
void vops_yolo_set_free(VopsYoloSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VopsYoloSet, vops_yolo_set_free)

/* Call these three in this order. The first reads the classes and the keypoints' meaning from the
 * params' file, or else from those that were found with the labels. Either path may be NULL. */
gboolean vops_yolo_set_describe(VopsYoloSet *set, const char *yaml, const char *class_list,
                                const VopsTextOptions *options, GError **error);

/* The table stands on its first row. */
gboolean vops_yolo_set_add_file(VopsYoloSet *set, VopsAnnotated *frame, VopsTable *table,
                                GError **error);

/* Puts the objects on their frames. */
gboolean vops_yolo_set_finish(VopsYoloSet *set, GError **error);

/* Completes the set's layout from its rows, and warns if they leave a doubt. */
void vops_yolo_set_choose_layout(VopsYoloSet *set);

typedef struct VopsYoloParts {
    int n_shape; /* values of the box, polygon or box with keypoints; 0 if the row does not fit */
    gboolean has_confidence, has_track;
} VopsYoloParts;

VopsYoloParts vops_yolo_split(const VopsYoloLayout *layout, const VopsYoloRow *row);

/* 3 or 2 for the poses, and else 0. */
int vops_yolo_values_per_keypoint(VopsYoloTask task);

/* These look in a folder of labels, and above it where the usual layouts have the data set's root.
 * They give NULL if there is no such file. */
char *vops_yolo_find_yaml(const char *folder);
char *vops_yolo_find_class_list(const char *folder);

/* The folder that a data.yaml describes. */
gboolean vops_is_yaml_path(const char *path);
char *vops_yolo_root_of(const char *yaml, const VopsTextOptions *options, GError **error);
