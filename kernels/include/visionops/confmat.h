/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A confusion matrix that adds up frames of labels. Each row is a true class, and each column is a
 * predicted class. The counts are exact, and the time for a frame does not depend on the number of
 * classes. */
#pragma once

#include <stdbool.h>
#include <visionops/context.h>

#define VOPS_MAX_CLASSES 4096
#define VOPS_CONFMAT_MAX_PENDING 16

typedef struct VopsConfmat VopsConfmat;

typedef struct VopsConfmatParams {
    /* With 0, the matrix grows to fit the labels that are counted, up to VOPS_MAX_CLASSES. */
    int classes;
    /* Pixels whose truth is ignore_index are not counted, whatever is predicted there. Predicting
     * ignore_index is a miss for the true class, but is not a false positive of any class. The
     * index may be one of the classes, whose row and column then stay empty. */
    bool has_ignore_index;
    int ignore_index;
} VopsConfmatParams;

/* The diagonal and margins of some counts, with one entry for each class. */
typedef struct VopsConfmatMargins {
    const uint64_t *hits;
    const uint64_t *truth; /* The row sums, including the missed pixels. */
    const uint64_t *pred;  /* The column sums. */
    uint64_t ignored;
} VopsConfmatMargins;

/* The arrays belong to the plan, and are valid until it is next added to, reset or destroyed. */
typedef struct VopsConfmatCounts {
    int classes;
    const uint64_t *matrix; /* matrix[truth * stride + pred] */
    size_t stride;
    const uint64_t *missed; /* for each true class, the predictions equal to ignore_index */
    VopsConfmatMargins total;
    VopsConfmatMargins frame; /* The margins of the last frame alone. */
} VopsConfmatCounts;

/* The number of pixels that have one true label and one predicted label. */
typedef struct VopsConfmatCell {
    int32_t truth, pred;
    uint64_t count;
} VopsConfmatCell;

/* Creates an empty confusion matrix. */
VOPS_API VopsStatus vops_confmat_create(VopsConfmat **plan, VopsContext *context,
                                        const VopsConfmatParams *params);

/* Frees the matrix and its counts. */
VOPS_API void vops_confmat_destroy(VopsConfmat *plan);

/* Adds a frame to the matrix. The two images must have the same size and layout, but may have
 * different sample types. The size may change from call to call.
 *
 * A label outside the classes, or a float that is not a whole number, gives VOPS_ERROR_LABEL. The
 * message names the value and the image that holds it, and nothing of that frame is counted. */
VOPS_API VopsStatus vops_confmat_add(VopsConfmat *plan, const VopsImage *truth,
                                     const VopsImage *pred);

/* Adds a frame whose pixels have been counted already, by the same rules as vops_confmat_add. The
 * cells are in host memory, and a pair of labels may appear in several of them. */
VOPS_API VopsStatus vops_confmat_add_cells(VopsConfmat *plan, const VopsConfmatCell *cells,
                                           size_t count);

/* Queues a frame to be counted, and returns at once. Together with vops_confmat_collect, it does
 * what vops_confmat_add does, but the host need not wait for a GPU in each frame. Until the frame
 * is collected it is not in the counts, and its images must stay as they are.
 *
 * Up to VOPS_CONFMAT_MAX_PENDING frames may be pending, and none may be when vops_confmat_add is
 * called. A reset forgets them. On the CPU a frame is counted when it is collected. */
VOPS_API VopsStatus vops_confmat_submit(VopsConfmat *plan, const VopsImage *truth,
                                        const VopsImage *pred);

/* Waits for the oldest pending frame, and adds it to the counts. It gives any error that
 * vops_confmat_add would have given for that frame. */
VOPS_API VopsStatus vops_confmat_collect(VopsConfmat *plan);

/* Forgets the pending frames, and keeps the counts. It does not wait, so a GPU may still read their
 * images until the context's stream has come this far. */
VOPS_API void vops_confmat_cancel(VopsConfmat *plan);

/* Returns the counts so far. They are in host memory on every back end, and nothing is copied. */
VOPS_API VopsConfmatCounts vops_confmat_counts(const VopsConfmat *plan);

/* Sets every count to zero, and forgets any pending frames. */
VOPS_API void vops_confmat_reset(VopsConfmat *plan);
