/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "scores/overlaps.h"

#include "util/error.h"

gboolean vops_overlaps_count(VopsConfmat **plan, const VopsPair *pair, VopsConfmatCounts *counts,
                             GError **error)
{
    if (!*plan &&
        !gst_vops_check(vops_confmat_create(plan, pair->context, &(VopsConfmatParams){0}), error))
        return FALSE;
    vops_confmat_reset(*plan);
    if (!gst_vops_check(vops_confmat_add(*plan, &pair->truth, &pair->pred), error))
        return FALSE;
    *counts = vops_confmat_counts(*plan);
    return TRUE;
}
