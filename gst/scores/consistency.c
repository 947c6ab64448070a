/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Two run lengths for each pixel stand in for the window's frames. */
#include "scores/consistency.h"

#include "model/idimage.h"
#include "scores/scores.h"

struct VopsPixelHistory {
    guint16 truth, pred;
    guint8 truth_run, pred_run; /* frames with that id, counted up to the window's length */
};

void vops_consistency_clear(VopsConsistency *state)
{
    g_free(state->video);
    g_free(state->pixels);
    *state = (VopsConsistency){0};
}

static int extend(int run, gboolean is_same, int most)
{
    return is_same ? MIN(run + 1, most) : 1;
}

double vops_consistency_add(VopsConsistency *state, int frames, const char *video,
                            const VopsImage *truth, const VopsImage *pred)
{
    const int width = truth->shape.width, height = truth->shape.height;
    if (width != state->width || height != state->height || g_strcmp0(video, state->video) != 0) {
        vops_consistency_clear(state);
        state->width = width;
        state->height = height;
        state->video = g_strdup(video);
        state->pixels = g_new0(struct VopsPixelHistory, (gsize)width * height);
    }
    guint64 steady = 0, kept = 0;
    struct VopsPixelHistory *pixel = state->pixels;
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++, pixel++) {
            const int true_id = vops_id_at(truth, x, y), pred_id = vops_id_at(pred, x, y);
            *pixel = (struct VopsPixelHistory){
                true_id, pred_id, extend(pixel->truth_run, true_id == pixel->truth, frames),
                extend(pixel->pred_run, pred_id == pixel->pred, frames)};
            steady += pixel->truth_run == frames;
            kept += pixel->truth_run == frames && pixel->pred_run == frames;
        }
    }
    return vops_ratio(kept, steady);
}
