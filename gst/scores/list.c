/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The list of scores. A new one is added here and in meson.build. */
#include "scores/score.h"

extern const VopsScore vops_boundary_score;
extern const VopsScore vops_consistency_score;

const VopsScore *const vops_scores[] = {
    &vops_boundary_score,
    &vops_consistency_score,
    NULL,
};

const VopsScoreOption vops_shared_score_options[] = {
    {0},
};
