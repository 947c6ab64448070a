/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The list of scores. A new one is added here and in meson.build. */
#include "scores/score.h"
#include "scores/task.h"

extern const VopsScore vops_boundary_score;
extern const VopsScore vops_consistency_score;
extern const VopsScore vops_instance_iou_score;
extern const VopsScore vops_image_miou_score;
extern const VopsScore vops_foreground_score;
extern const VopsScore vops_case_dice_score;
extern const VopsScore vops_folders_score;
extern const VopsScore vops_vos_score;
extern const VopsScore vops_panoptic_score;
extern const VopsScore vops_surface_score;

const VopsScore *const vops_scores[] = {
    &vops_vos_score,
    &vops_panoptic_score,
    &vops_surface_score,
    &vops_boundary_score,
    &vops_consistency_score,
    &vops_instance_iou_score,
    &vops_image_miou_score,
    &vops_foreground_score,
    &vops_case_dice_score,
    &vops_folders_score,
    NULL,
};

static const GEnumValue tasks[] = {
    {VOPS_TASK_SEMANTIC, "The ids are classes.", "semantic"},
    {VOPS_TASK_VOS,
     "The ids are objects in videos. The report also has J and F, as DAVIS defines them.", "vos"},
    {VOPS_TASK_PANOPTIC, "The ids are segments. The report also has PQ, SQ and RQ.", "panoptic"},
    {0},
};

const VopsScoreOption vops_shared_score_options[] = {
    {"task", "T",
     "The kind of segmentation to score: semantic, vos (objects in videos) or panoptic.",
     VOPS_OPTION_CHOICE, .choices = tasks},
    {"background", "ID",
     "The id of the background class. Unless it is -1, the report also has means without that "
     "class.",
     VOPS_OPTION_INT, -1, -1, G_MAXUINT16},
    {0},
};
