/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the ids of one pair of images overlap, with no id ignored. */
#pragma once

#include <visionops/confmat.h>

#include "scores/score.h"

/* plan starts as NULL, is kept for the next pair, and ends with vops_confmat_destroy. The counts
 * are those of this pair alone, and are valid until the next. */
gboolean vops_overlaps_count(VopsConfmat **plan, const VopsPair *pair, VopsConfmatCounts *counts,
                             GError **error);

/* These give 0 for an id that is past the counts. */

static inline guint64 vops_overlap(const VopsConfmatCounts *counts, int truth, int pred)
{
    return MAX(truth, pred) < counts->classes ? counts->matrix[truth * counts->stride + pred] : 0;
}

static inline guint64 vops_overlaps_area(const VopsConfmatCounts *counts, VopsSide side, int id)
{
    const guint64 *areas = side == VOPS_PRED ? counts->total.pred : counts->total.truth;
    return id < counts->classes ? areas[id] : 0;
}
