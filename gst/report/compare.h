/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether one model beats another, from their reports on the same truth. */
#pragma once

#include "scores/totals.h"
#include "util/text.h"

/* Every difference is B less A. */
typedef struct VopsComparison {
    char *paths[2];
    guint64 frames;
    double mious[2];
    double low, high; /* the 95% interval of their difference; NaN if there is none */
    int resamples, seed;
    /* The frames whose own mIoU is higher in B, and lower. Frames in a block count as one. */
    guint gained, lost;
    /* If the runs differ in an option, the scores that options add are not compared. */
    const VopsScoreOption *differing_option;
    gboolean has_own_score; /* the task is judged by something other than mIoU */
    VopsSummary *details;   /* only tables */
} VopsComparison;

/* Refuses reports that are incomplete, or whose frames or true counts differ. NULL on failure. */
VopsComparison *vops_compare_reports(char *const paths[2], const VopsTextOptions *options,
                                     int resamples, int seed, GError **error);
void vops_comparison_free(VopsComparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VopsComparison, vops_comparison_free)

/* A sentence that says what the interval means. */
const char *vops_comparison_verdict(const VopsComparison *comparison);

void vops_comparison_print_json(GString *out, const VopsComparison *comparison);
void vops_comparison_print_html(GString *out, const VopsComparison *comparison);
