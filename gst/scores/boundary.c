/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A pixel is deep inside its region when the square about it holds one id and lies in the picture.
 * Run lengths along the rows and then down the columns find that for all classes in one pass. */
#include "scores/boundary.h"

#include <math.h>
#include <string.h>

#include "model/idimage.h"
#include "scores/scores.h"

/* streaks counts, for each column, the rows on end whose run covers the square's width. */
static void mark_deep_pixels(const VopsImage *image, int reach, int *streaks, guint8 *is_deep)
{
    const VopsImage ids = *image;
    const int width = ids.shape.width, height = ids.shape.height;
    memset(is_deep, 0, (gsize)width * height);
    for (int y = 0; y < height; y++) {
        for (int start = 0, end; start < width; start = end) {
            const int id = vops_id_at(&ids, start, y);
            for (end = start + 1; end < width && vops_id_at(&ids, end, y) == id;)
                end++;
            for (int x = start; x < end; x++) {
                const int above = y > 0 && vops_id_at(&ids, x, y - 1) == id ? streaks[x] : 0;
                streaks[x] = x - reach >= start && x + reach < end ? above + 1 : 0;
            }
        }
        for (int x = 0; x < width && y >= reach; x++)
            is_deep[(y - reach) * width + x] = streaks[x] > 2 * reach;
    }
}

void vops_boundary_add(GArray *totals, const VopsImage *truth, const VopsImage *pred, int classes,
                       int ignore_index, double ratio, GByteArray *scratch)
{
    const int width = truth->shape.width, height = truth->shape.height, pixels = width * height;
    const int reach = MAX((int)rint(ratio * hypot(width, height)), 1);
    g_byte_array_set_size(scratch, width * sizeof(int) + 2 * (gsize)pixels);
    guint8 *deep_truth = scratch->data + width * sizeof(int), *deep_pred = deep_truth + pixels;
    mark_deep_pixels(truth, reach, (int *)scratch->data, deep_truth);
    mark_deep_pixels(pred, reach, (int *)scratch->data, deep_pred);

    g_array_set_size(totals, classes);
    VopsClassCount *counts = (VopsClassCount *)totals->data;
    for (int id = 0; id < classes; id++)
        counts[id].id = id;
    for (int y = 0, at = 0; y < height; y++) {
        for (int x = 0; x < width; x++, at++) {
            if (deep_truth[at] && deep_pred[at])
                continue;
            const int true_id = vops_id_at(truth, x, y), pred_id = vops_id_at(pred, x, y);
            if (true_id == ignore_index)
                continue;
            counts[true_id].truth += !deep_truth[at];
            counts[true_id].hits += true_id == pred_id && !deep_truth[at] && !deep_pred[at];
            if (pred_id != ignore_index)
                counts[pred_id].pred += !deep_pred[at];
        }
    }
}
