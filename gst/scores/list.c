/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The list of scores. A new one is added here and in meson.build. */
#include "scores/score.h"

extern const VopsScore vops_boundary_score;
extern const VopsScore vops_consistency_score;
extern const VopsScore vops_instance_iou_score;
extern const VopsScore vops_image_miou_score;
extern const VopsScore vops_foreground_score;
extern const VopsScore vops_case_dice_score;
extern const VopsScore vops_folders_score;

const VopsScore *const vops_scores[] = {
    &vops_boundary_score,     &vops_consistency_score,
    &vops_instance_iou_score, &vops_image_miou_score,
    &vops_foreground_score,   &vops_case_dice_score,
    &vops_folders_score,      NULL,
};

const VopsScoreOption vops_shared_score_options[] = {
    {"background", "ID", "The class that is the background, which adds means without it; -1 = none",
     VOPS_OPTION_INT, -1, -1, G_MAXUINT16},
    {0},
};
