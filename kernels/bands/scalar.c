/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The scalar definition of the bands. A pixel is deep inside its region, and so in no band, when
 * the square about it holds one id and lies in the picture. Run lengths along the rows and then
 * down the columns find that for all classes in one pass. */
#include <string.h>

#include "bands/plan.h"

/* streaks counts, for each column, the rows on end whose run covers the square's width. */
static void mark_deep_pixels(VopsIdPlane ids, int reach, int *streaks, bool *is_deep)
{
    const int width = ids.plane.width, height = ids.plane.height;
    memset(is_deep, 0, (size_t)width * height);
    for (int y = 0; y < height; y++) {
        for (int start = 0, end; start < width; start = end) {
            const int id = vops_band_id(ids, start, y);
            for (end = start + 1; end < width && vops_band_id(ids, end, y) == id;)
                end++;
            for (int x = start; x < end; x++) {
                const int above = y > 0 && vops_band_id(ids, x, y - 1) == id ? streaks[x] : 0;
                streaks[x] = x - reach >= start && x + reach < end ? above + 1 : 0;
            }
        }
        for (int x = 0; x < width && y >= reach; x++)
            is_deep[(size_t)(y - reach) * width + x] = streaks[x] > 2 * reach;
    }
}

static size_t scratch_bytes(const VopsBandTask *task)
{
    const VopsPlane *plane = &task->truth.plane;
    return plane->width * (sizeof(int) + 2 * sizeof(bool) * plane->height);
}

static void count(VopsBandTask *task, void *scratch)
{
    const int width = task->truth.plane.width, height = task->truth.plane.height;
    int *streaks = scratch;
    bool *deep_truth = (bool *)(streaks + width), *deep_pred = deep_truth + (size_t)width * height;
    mark_deep_pixels(task->truth, task->reach, streaks, deep_truth);
    mark_deep_pixels(task->pred, task->reach, streaks, deep_pred);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++, deep_truth++, deep_pred++)
            vops_bands_add(
                task, vops_band_id(task->truth, x, y), vops_band_id(task->pred, x, y),
                (VopsBandCounts){!*deep_truth && !*deep_pred, !*deep_truth, !*deep_pred});
}

const VopsBandEngine vops_bands_scalar = {{"bands/scalar", 0}, scratch_bytes, count};
