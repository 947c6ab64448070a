/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every score, as a function of counts. Where there is nothing to divide by, it is NaN. */
#pragma once

#include <glib.h>
#include <visionops/confmat.h>

/* One class's part of the diagonal and of the margins. */
typedef struct VopsClassCount {
    int id;
    guint64 hits, truth, pred;
} VopsClassCount;

/* An empty array of VopsClassCount. */
GArray *vops_counts_new(void);

/* Such an array for the classes that occur. */
GArray *vops_counts_present(const VopsConfmatMargins *margins, int classes);

/* Adds to totals, which has each id at its own place and grows to fit. A negative times subtracts.
 */
void vops_counts_add(GArray *totals, const GArray *counts, int times);

/* A new array with the sums of the classes that occur in either. */
GArray *vops_counts_sum(const GArray *a, const GArray *b);

/* All zeros past the end of the array. */
VopsClassCount vops_counts_at(const GArray *counts, int place);

double vops_ratio(guint64 part, guint64 whole);
double vops_iou(VopsClassCount count);
double vops_dice(VopsClassCount count);

/* A class that occurs on neither side is left out of the means. */
typedef struct VopsScores {
    guint64 pixels;
    double miou, pixel_accuracy, mean_accuracy, mean_dice, fw_iou, kappa;
} VopsScores;

VopsScores vops_scores_of(const GArray *counts);
double vops_miou_of(const GArray *counts);

/* Leaves one class out of the means. What it takes from the others still counts against them. */
VopsScores vops_scores_without(const GArray *counts, int id);

typedef struct VopsConfusion {
    int truth, pred;
    guint64 pixels;
} VopsConfusion;

/* The largest cells off the diagonal, as an array of VopsConfusion. */
GArray *vops_most_confused(const VopsConfmatCounts *counts, guint most);

/* The share of a true class's pixels that went to a predicted one; 0 if it has none. */
double vops_share_of_truth(const VopsConfmatCounts *counts, int truth, int pred);

/* "71.96", or a dash for NaN. */
typedef struct VopsPercent {
    char text[16];
} VopsPercent;

VopsPercent vops_percent(double score, int decimals);
