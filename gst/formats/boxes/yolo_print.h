/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rows of a YOLO file, and the data.yaml that describes them. Each function appends. */
#pragma once

#include "formats/boxes/loggedframe.h"

/* All rows of a data set have one form, which its task decides. */
typedef enum VopsYoloRows {
    VOPS_YOLO_ROWS_DETECT,
    VOPS_YOLO_ROWS_SEGMENT,
    VOPS_YOLO_ROWS_POSE,
    VOPS_YOLO_ROWS_OBB,
} VopsYoloRows;

typedef struct VopsYoloForm {
    VopsYoloRows rows;
    guint n_keypoints;
    gboolean has_tracks;
} VopsYoloForm;

/* The form that holds the most of the frame's data set, or else of the frame's own objects. */
VopsYoloForm vops_yolo_form_for(const VopsLoggedFrame *frame);

/* The object is clipped to the frame, and left out if nothing of it is left. Its box stands in for
 * a shape that it lacks. */
void vops_print_yolo_row(GString *out, const VopsYoloForm *form, const VopsLoggedFrame *frame,
                         guint index, int class_number);

/* labels is as in VopsClassNumbers, and the data set may be NULL. The paths are those of the file
 * itself and of the folder of labels. */
void vops_print_yolo_yaml(GString *out, const VopsYoloForm *form, const GPtrArray *labels,
                          const VopsDataSetInfo *data_set, const char *path, const char *folder);
