/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A confusion matrix that adds up frames of labels. Rows are the truth. Counts are exact, and a
 * frame's cost does not depend on the number of classes. */
#pragma once

#include <stdbool.h>
#include <visionops/context.h>

#define VOPS_MAX_CLASSES 4096
#define VOPS_CONFMAT_MAX_PENDING 16

typedef struct VopsConfmat VopsConfmat;

typedef struct VopsConfmatParams {
    int classes; /* 0 = grows to fit the labels that are counted, up to VOPS_MAX_CLASSES */
    /* Truth equal to ignore_index is not counted, whatever is predicted there. A prediction equal
     * to it is a miss for the true class, and nobody's false positive. It may be one of the
     * classes, whose row and column then stay empty. */
    bool has_ignore_index;
    int ignore_index;
} VopsConfmatParams;

/* The diagonal and margins of some counts, with one entry for each class. */
typedef struct VopsConfmatMargins {
    const uint64_t *hits;
    const uint64_t *truth; /* row sums, with the missed */
    const uint64_t *pred;  /* column sums */
    uint64_t ignored;
} VopsConfmatMargins;

/* The arrays belong to the plan, and are valid until it is next added to, reset or destroyed. */
typedef struct VopsConfmatCounts {
    int classes;
    const uint64_t *matrix; /* matrix[truth * stride + pred] */
    size_t stride;
    const uint64_t *missed; /* for each true class, the predictions equal to ignore_index */
    VopsConfmatMargins total;
    VopsConfmatMargins frame; /* of the last frame alone */
} VopsConfmatCounts;

VOPS_API VopsStatus vops_confmat_create(VopsConfmat **plan, VopsContext *context,
                                        const VopsConfmatParams *params);
VOPS_API void vops_confmat_destroy(VopsConfmat *plan);

/* Counts every sample of two images that have one size and layout, and any two sample types. Their
 * size may change from call to call. A label outside the classes, or a float that is not a whole
 * number, gives VOPS_ERROR_LABEL, naming the value and its side, and nothing of the frame counts.
 */
VOPS_API VopsStatus vops_confmat_add(VopsConfmat *plan, const VopsImage *truth,
                                     const VopsImage *pred);

/* vops_confmat_add in two halves, so that the host need not wait for a GPU in each frame.
 * Submitting queues a frame's count, and returns at once. Collecting waits for the oldest frame
 * that is pending, and then does all that vops_confmat_add would have done with it, errors
 * included. Until then the frame is not in the counts, and its images must stay as they are.
 *
 * Up to VOPS_CONFMAT_MAX_PENDING frames may be pending, and none when vops_confmat_add is called.
 * A reset forgets them. On the CPU a frame is counted when it is collected. */
VOPS_API VopsStatus vops_confmat_submit(VopsConfmat *plan, const VopsImage *truth,
                                        const VopsImage *pred);
VOPS_API VopsStatus vops_confmat_collect(VopsConfmat *plan);

/* In host memory on every back end. Costs nothing. */
VOPS_API VopsConfmatCounts vops_confmat_counts(const VopsConfmat *plan);

VOPS_API void vops_confmat_reset(VopsConfmat *plan);
