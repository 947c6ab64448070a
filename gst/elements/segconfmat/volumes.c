/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counting a pair of volumes, slice by slice. */
#include <math.h>

#include "elements/segconfmat/element.h"
#include "util/error.h"

/* The share of a voxel by which two files' grids may differ, through rounding. */
static const double GRID_ROUNDING = 1e-3;

static gboolean grids_agree(const GstVopsVolumeGrid *pred, const GstVopsVolumeGrid *truth, int axes)
{
    gboolean agree = TRUE;
    for (int axis = 0; axis < axes; axis++) {
        const double *step = truth->axes[axis];
        const double most = GRID_ROUNDING * hypot(hypot(step[0], step[1]), step[2]);
        for (int i = 0; i < 3; i++)
            agree &= fabs(pred->axes[axis][i] - step[i]) <= most;
    }
    return agree;
}

gboolean gst_vops_seg_confmat_find_volumes(GstVopsSegConfmat *self,
                                           const GstVopsFrame *const frames[2],
                                           GstVopsVolume volumes[2], GError **error)
{
    for (int side = PRED; side <= TRUTH; side++)
        if (!gst_vops_volume_from_frame(frames[side]->buffer, &volumes[side], error))
            return FALSE;
    if (!volumes[PRED].slices != !volumes[TRUTH].slices)
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "only the %s is a volume; save both sides as NIfTI files",
                             volumes[PRED].slices ? "pred" : "truth");
    if (!volumes[TRUTH].slices)
        return TRUE;
    int sides[2][3];
    for (int side = PRED; side <= TRUTH; side++) {
        const VopsShape shape = gst_vops_mapper_item(&self->inputs[side].mapper, 0).shape;
        sides[side][0] = shape.width;
        sides[side][1] = shape.height;
        sides[side][2] = (int)gst_buffer_list_length(volumes[side].slices);
    }
    if (memcmp(sides[PRED], sides[TRUTH], sizeof *sides) != 0)
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "the volumes differ in size: the pred is %dx%dx%d and the truth "
                             "%dx%dx%d. Save the pred on the truth's grid, with its order of axes",
                             sides[PRED][0], sides[PRED][1], sides[PRED][2], sides[TRUTH][0],
                             sides[TRUTH][1], sides[TRUTH][2]);
    if (!self->has_warned_of_grid &&
        !grids_agree(&volumes[PRED].grid, &volumes[TRUTH].grid, sides[TRUTH][2] > 1 ? 3 : 2)) {
        self->has_warned_of_grid = TRUE;
        g_autofree char *title = gst_vops_frame_title(frames[TRUTH]);
        gst_vops_warn(self,
                      "%s: the two files differ in their spacing or orientation. The voxels are "
                      "compared as they are stored, with the truth's spacing; save the pred with "
                      "the truth's affine",
                      title);
    }
    return TRUE;
}

static gboolean count_slice(VopsEvaluator *evaluator, VopsPair pair, const GstVopsVolume volumes[2],
                            GError **error)
{
    GstBuffer *pred = gst_buffer_list_get(volumes[PRED].slices, pair.piece);
    GstBuffer *truth = gst_buffer_list_get(volumes[TRUTH].slices, pair.piece);
    GstMapInfo pred_map, truth_map;
    gst_buffer_map(pred, &pred_map, GST_MAP_READ);
    gst_buffer_map(truth, &truth_map, GST_MAP_READ);
    pair.pred.data = pred_map.data;
    pair.truth.data = truth_map.data;
    const gboolean is_counted = vops_evaluator_add(evaluator, &pair, error);
    gst_buffer_unmap(pred, &pred_map);
    gst_buffer_unmap(truth, &truth_map);
    return is_counted;
}

gboolean gst_vops_count_volumes(VopsEvaluator *evaluator, const VopsPair *shown,
                                const GstVopsVolume volumes[2], GError **error)
{
    VopsPair pair = *shown;
    pair.kind = VOPS_SLICE;
    pair.pieces = (int)gst_buffer_list_length(volumes[TRUTH].slices);
    memcpy(pair.spacing, volumes[TRUTH].grid.spacing, sizeof pair.spacing);
    gboolean is_counted = TRUE;
    for (pair.piece = 0; pair.piece < pair.pieces && is_counted; pair.piece++)
        is_counted = count_slice(evaluator, pair, volumes, error);
    /* The pictures of a report are drawn from these, and the last slice is usually empty. */
    evaluator->last_truth = shown->truth;
    evaluator->last_pred = shown->pred;
    return is_counted;
}
