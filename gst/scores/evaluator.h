/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Scores pairs of frames into totals. For one thread at a time. */
#pragma once

#include <visionops/resize.h>

#include "scores/score.h"

#define VOPS_TREND_FRAMES 240

typedef struct VopsTrendPoint {
    double frame_miou, window_miou;
} VopsTrendPoint;

typedef struct VopsEvaluator {
    /* The owner may change these between frames. */
    int window;
    gboolean resizes_pred;

    VopsTotals *totals;
    GArray *frame_counts; /* of the last frame; NULL before the first */
    /* As they were counted. They are valid for as long as the pair that was given. */
    VopsImage last_truth, last_pred;
    VopsWorstFrame *last_worst; /* the last frame's entry among the worst frames, or NULL */
    gboolean has_refused_ids;   /* the last count met an id outside the classes */
    double window_miou;
    VopsTrendPoint trend[VOPS_TREND_FRAMES]; /* frame n is at n % VOPS_TREND_FRAMES */

    /* The rest is private. */
    VopsContext *context; /* of the CPU */
    VopsContext *gpu;     /* where the counting is done, or NULL */
    /* Room for both sides of each pending pair, with the oldest first. */
    VopsImage uploads[VOPS_CONFMAT_MAX_PENDING][2];
    int pending;
    VopsConfmat *plan;
    VopsResize *resize;
    VopsShape resize_from;
    VopsImage resized;
    guint64 frame_ignored; /* in all the pieces of the last frame */
    GQueue window_frames;
    GArray *window_totals;
} VopsEvaluator;

/* The context is one of the CPU, and must outlive the evaluator. NULL on failure. */
VopsEvaluator *vops_evaluator_new(VopsContext *context, const VopsRules *rules,
                                  VopsClasses *classes, GError **error);

/* Before the first pair: has this CUDA context do the counting. It must outlive the evaluator. */
gboolean vops_evaluator_count_on(VopsEvaluator *evaluator, VopsContext *gpu, GError **error);

void vops_evaluator_free(VopsEvaluator *evaluator);
void vops_evaluator_reset(VopsEvaluator *evaluator);

/* A pair that is refused is not counted. No pair may be pending. */
gboolean vops_evaluator_add(VopsEvaluator *evaluator, const VopsPair *pair, GError **error);

/* vops_evaluator_add in two halves, for an evaluator that counts on a GPU. The pair's images must
 * have one size, and every score must read only counts. An image may be on the device, and must
 * then stay as it is until the pair has been collected. One on the host is copied at once.
 *
 * Collecting takes the oldest pair again, but does not read its images. So its error for a refused
 * id lacks the advice. Cancelling forgets the pairs that are still pending. */
gboolean vops_evaluator_submit(VopsEvaluator *evaluator, const VopsPair *pair, GError **error);
gboolean vops_evaluator_collect(VopsEvaluator *evaluator, const VopsPair *pair, GError **error);
void vops_evaluator_cancel(VopsEvaluator *evaluator);

/* Appends the last frame's line of JSON. pts is -1 if there is none. */
void vops_evaluator_print_frame(const VopsEvaluator *evaluator, const char *name, gint64 pts,
                                GString *line);
