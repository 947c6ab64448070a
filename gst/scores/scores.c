/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "scores/scores.h"

#include <math.h>

GArray *vops_counts_new(void)
{
    return g_array_new(FALSE, TRUE, sizeof(VopsClassCount));
}

GArray *vops_counts_present(const VopsConfmatMargins *margins, int classes)
{
    guint present = 0;
    for (int id = 0; id < classes; id++)
        present += margins->truth[id] || margins->pred[id];
    GArray *counts = g_array_set_size(vops_counts_new(), present);
    VopsClassCount *next = (VopsClassCount *)counts->data;
    for (int id = 0; id < classes; id++)
        if (margins->truth[id] || margins->pred[id])
            *next++ =
                (VopsClassCount){id, margins->hits[id], margins->truth[id], margins->pred[id]};
    return counts;
}

void vops_counts_add(GArray *totals, const GArray *counts, int times)
{
    for (guint i = 0; i < counts->len; i++) {
        const VopsClassCount *count = &g_array_index(counts, VopsClassCount, i);
        if (!count->truth && !count->pred)
            continue;
        if ((guint)count->id >= totals->len)
            g_array_set_size(totals, count->id + 1);
        VopsClassCount *total = &g_array_index(totals, VopsClassCount, count->id);
        *total = (VopsClassCount){count->id, total->hits + times * count->hits,
                                  total->truth + times * count->truth,
                                  total->pred + times * count->pred};
    }
}

GArray *vops_counts_sum(const GArray *a, const GArray *b)
{
    g_autoptr(GArray) by_id = vops_counts_new();
    vops_counts_add(by_id, a, 1);
    vops_counts_add(by_id, b, 1);
    GArray *present = vops_counts_new();
    for (guint id = 0; id < by_id->len; id++) {
        const VopsClassCount count = vops_counts_at(by_id, (int)id);
        if (count.truth || count.pred)
            g_array_append_val(present, count);
    }
    return present;
}

VopsClassCount vops_counts_at(const GArray *counts, int place)
{
    return (guint)place < counts->len ? g_array_index(counts, VopsClassCount, place)
                                      : (VopsClassCount){place};
}

double vops_ratio(guint64 part, guint64 whole)
{
    return whole ? (double)part / (double)whole : NAN;
}

double vops_iou(VopsClassCount count)
{
    return vops_ratio(count.hits, count.truth + count.pred - count.hits);
}

double vops_dice(VopsClassCount count)
{
    return vops_ratio(2 * count.hits, count.truth + count.pred);
}

VopsScores vops_scores_without(const GArray *counts, int id)
{
    guint64 pixels = 0, hits = 0;
    double present = 0, supported = 0, iou = 0, dice = 0, recall = 0, weighted = 0, chance = 0;
    for (guint i = 0; i < counts->len; i++) {
        const VopsClassCount count = g_array_index(counts, VopsClassCount, i);
        if ((!count.truth && !count.pred) || count.id == id)
            continue;
        present++;
        supported += count.truth > 0;
        pixels += count.truth;
        hits += count.hits;
        iou += vops_iou(count);
        dice += vops_dice(count);
        recall += count.truth ? vops_ratio(count.hits, count.truth) : 0;
        weighted += (double)count.truth * vops_iou(count);
        chance += (double)count.truth * (double)count.pred;
    }
    const double accuracy = vops_ratio(hits, pixels);
    chance /= (double)pixels * (double)pixels;
    return (VopsScores){
        .pixels = pixels,
        .miou = iou / present,
        .pixel_accuracy = accuracy,
        .mean_accuracy = recall / supported,
        .mean_dice = dice / present,
        .fw_iou = weighted / (double)pixels,
        .kappa = (accuracy - chance) / (1 - chance),
    };
}

VopsScores vops_scores_of(const GArray *counts)
{
    return vops_scores_without(counts, -1);
}

double vops_miou_of(const GArray *counts)
{
    return vops_scores_of(counts).miou;
}

GArray *vops_most_confused(const VopsConfmatCounts *counts, guint most)
{
    GArray *top = g_array_new(FALSE, FALSE, sizeof(VopsConfusion));
    for (int truth = 0; truth < counts->classes; truth++) {
        for (int pred = 0; pred < counts->classes && counts->total.truth[truth]; pred++) {
            const VopsConfusion cell = {truth, pred, counts->matrix[truth * counts->stride + pred]};
            guint place = top->len;
            while (place > 0 && g_array_index(top, VopsConfusion, place - 1).pixels < cell.pixels)
                place--;
            if (truth != pred && cell.pixels > 0 && place < most) {
                g_array_insert_val(top, place, cell);
                g_array_set_size(top, MIN(top->len, most));
            }
        }
    }
    return top;
}

double vops_share_of_truth(const VopsConfmatCounts *counts, int truth, int pred)
{
    const guint64 pixels = counts->matrix[truth * counts->stride + pred];
    return pixels ? vops_ratio(pixels, counts->total.truth[truth]) : 0;
}

VopsPercent vops_percent(double score, int decimals)
{
    VopsPercent percent = {"-"};
    const char format[] = {'%', '.', (char)('0' + decimals), 'f', 0};
    if (!isnan(score))
        g_ascii_formatd(percent.text, sizeof percent.text, format, 100 * score);
    return percent;
}
