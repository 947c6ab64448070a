/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plan: shares a frame among the threads' tallies, and keeps a refused frame out of the totals.
 *
 * A frame is counted in one pass, in the hope that its labels are good. If one is not, the frame is
 * counted once more and taken out again, which spares every good frame a pass to check it. */
#include <stdlib.h>
#include <string.h>

#include "confmat/confmat_cuda.h"
#include "confmat/tally.h"
#include "core/image.h"
#include "core/parallel.h"
#include "core/status.h"

#define NANOS_PER_BYTE 0.07

typedef struct Frame {
    VopsConfmat *plan;
    VopsImage truth, pred;
    VopsCudaMailbox result;
} Frame;

struct VopsConfmat {
    VopsContext *context;
    VopsConfmatTotals totals;
    pthread_mutex_t lock;
    VopsTally *tallies[VOPS_MAX_THREADS];
    const VopsConfmatEngine *engine;
    VopsConfmatCuda cuda;
    Frame pending[VOPS_CONFMAT_MAX_PENDING]; /* a ring */
    int oldest, n_pending;
};

/* clang-format off */
const VopsEngine *const vops_confmat_engines[] = {
#if VOPS_ARCH_X86
    &vops_confmat_avx512.base,
    &vops_confmat_avx2.base,
#elif VOPS_ARCH_ARM
    &vops_confmat_neon.base,
#endif
    &vops_confmat_scalar.base,
    NULL,
};
/* clang-format on */

VopsStatus vops_confmat_create(VopsConfmat **plan, VopsContext *context,
                               const VopsConfmatParams *params)
{
    *plan = NULL;
    if (params->classes < 0)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "there cannot be %d classes", params->classes);
    if (params->classes > VOPS_MAX_CLASSES)
        return VOPS_FAIL(VOPS_ERROR_LIMIT, "%d classes are past the limit of %d", params->classes,
                         VOPS_MAX_CLASSES);
    if (params->has_ignore_index && params->ignore_index == VOPS_NOT_A_LABEL)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "%d cannot be the ignore index", params->ignore_index);
    VopsConfmat *made = vops_alloc(1, sizeof *made);
    if (!made)
        return VOPS_ERROR_MEMORY;
    made->context = context;
    pthread_mutex_init(&made->lock, NULL);
    made->engine =
        (const VopsConfmatEngine *)vops_engine_choose(context, vops_confmat_engines, NULL);
    VopsStatus status = vops_totals_init(&made->totals, params, made->engine->add_cells);
    if (status == VOPS_OK && context->cuda)
        status = vops_confmat_cuda_init(&made->cuda, context, &made->totals);
    if (status == VOPS_OK)
        *plan = made;
    else
        vops_confmat_destroy(made);
    return status;
}

void vops_confmat_destroy(VopsConfmat *plan)
{
    if (!plan)
        return;
    for (int i = 0; i < VOPS_MAX_THREADS; i++)
        vops_tally_destroy(plan->tallies[i]);
    for (int i = 0; i < VOPS_CONFMAT_MAX_PENDING; i++)
        vops_cuda_mailbox_free(plan->context, &plan->pending[i].result);
    vops_confmat_cuda_free(&plan->cuda, plan->context);
    vops_totals_free(&plan->totals);
    pthread_mutex_destroy(&plan->lock);
    free(plan);
}

/* The rows of all planes are numbered through. */
static const uint8_t *row_at(const VopsImage *image, int row)
{
    const VopsPlane plane = vops_image_plane(image, row / image->shape.height);
    return vops_plane_row(&plane, row % plane.height);
}

static void count_span(const VopsConfmat *plan, VopsTally *tally, VopsLabelSpan span)
{
    if (plan->engine->narrow && plan->engine->narrow(tally, &span))
        plan->engine->count_bytes(tally, &span);
    else
        plan->engine->count(tally, &span);
}

static void count_samples(const Frame *frame, VopsTally *tally, int row, size_t samples)
{
    VopsLabelSpan span = {row_at(&frame->truth, row), row_at(&frame->pred, row),
                          frame->truth.shape.type, frame->pred.shape.type, VOPS_TALLY_SPAN};
    for (; samples > VOPS_TALLY_SPAN; samples -= VOPS_TALLY_SPAN) {
        count_span(frame->plan, tally, span);
        span.truth += VOPS_TALLY_SPAN * (ptrdiff_t)vops_type_size(span.truth_type);
        span.pred += VOPS_TALLY_SPAN * (ptrdiff_t)vops_type_size(span.pred_type);
    }
    span.length = (int)samples;
    count_span(frame->plan, tally, span);
}

static void count_rows(void *arg, int begin, int end, const VopsWorker *worker)
{
    const Frame *frame = arg;
    const VopsShape *shape = &frame->truth.shape;
    const bool joined = vops_rows_join(&frame->truth) && vops_rows_join(&frame->pred);
    for (int row = begin, rows; row < end; row += rows) {
        rows = joined ? vops_min(shape->height - row % shape->height, end - row) : 1;
        count_samples(frame, frame->plan->tallies[worker->index], row,
                      rows * vops_row_samples(shape));
    }
}

/* Fails before anything is counted, if at all. */
static VopsStatus count_frame(Frame *frame)
{
    VopsConfmat *plan = frame->plan;
    const VopsShape *shape = &frame->truth.shape;
    const double bytes = (double)(vops_shape_bytes(shape) + vops_shape_bytes(&frame->pred.shape));
    const VopsJob job = {.count = vops_plane_count(shape) * shape->height,
                         .nanos = bytes * NANOS_PER_BYTE,
                         .run = count_rows,
                         .arg = frame};
    const int workers = vops_parallel_workers(plan->context, &job);
    for (int i = 0; i < workers; i++) {
        if (!plan->tallies[i])
            VOPS_TRY(vops_tally_create(&plan->tallies[i], &plan->totals, &plan->lock,
                                       plan->engine->takes_spaced_grids));
        vops_tally_begin(plan->tallies[i],
                         (double)job.count * (double)vops_row_samples(shape) / workers);
    }
    VOPS_TRY(vops_parallel_run(plan->context, &job));
    for (int i = 0; i < workers; i++)
        vops_tally_drain(plan->tallies[i]);
    return VOPS_OK;
}

/* Samples are numbered through all rows. */
static size_t find_first_bad(const Frame *frame)
{
    const VopsConfmatTotals *totals = &frame->plan->totals;
    const VopsShape *shape = &frame->truth.shape;
    const size_t length = vops_row_samples(shape);
    for (int row = 0; row < vops_plane_count(shape) * shape->height; row++) {
        const uint8_t *truths = row_at(&frame->truth, row), *preds = row_at(&frame->pred, row);
        for (size_t i = 0; i < length; i++) {
            const int32_t truth = vops_load_label(truths, shape->type, (ptrdiff_t)i);
            const int32_t pred = vops_load_label(preds, frame->pred.shape.type, (ptrdiff_t)i);
            if (!vops_totals_ignores(totals, truth) &&
                !(vops_totals_accepts(totals, truth) && vops_totals_accepts(totals, pred)))
                return row * length + i;
        }
    }
    return 0; /* only if the caller wrote to the frame meanwhile */
}

/* Fails, naming it, if this sample's label is not one that may be counted. */
static VopsStatus check_sample(const VopsConfmat *plan, const VopsImage *image, const char *side,
                               size_t number)
{
    const VopsShape *shape = &image->shape;
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): an accepted shape has no empty rows. */
    const size_t index = number % vops_row_samples(shape), size = vops_type_size(shape->type);
    const int row = (int)(number / vops_row_samples(shape));
    union {
        uint16_t integer;
        float real;
    } sample;
    if (image->memory == VOPS_DEVICE)
        VOPS_TRY(
            vops_cuda_download(plan->context, &sample, row_at(image, row) + index * size, size));
    else
        memcpy(&sample, row_at(image, row) + index * size, size);

    const VopsConfmatTotals *totals = &plan->totals;
    const int32_t label = vops_load_label(&sample, shape->type, 0);
    const int x = (int)(index / vops_plane_channels(shape)), y = row % shape->height;
    if (label == VOPS_NOT_A_LABEL)
        return VOPS_FAIL(VOPS_ERROR_LABEL, "the %s holds %.9g at x=%d, y=%d, which is not a label",
                         side, sample.real, x, y);
    if (!vops_totals_accepts(totals, label))
        return VOPS_FAIL(VOPS_ERROR_LABEL,
                         "the %s holds %d at x=%d, y=%d, outside the %d %sclasses (0 to %d)", side,
                         label, x, y, totals->limit, totals->params.classes ? "" : "possible ",
                         totals->limit - 1);
    return VOPS_OK;
}

/* The first bad sample is named, so that the message is the same on every back end. */
static VopsStatus refuse(const Frame *frame, size_t first_bad)
{
    VOPS_TRY(check_sample(frame->plan, &frame->truth, "truth", first_bad));
    VOPS_TRY(check_sample(frame->plan, &frame->pred, "prediction", first_bad));
    return VOPS_FAIL(VOPS_ERROR_LABEL, "the labels changed while they were counted");
}

/* As vops_confmat_cuda_finish. */
static VopsStatus count_on_cpu(Frame *frame, size_t *first_bad)
{
    VopsConfmat *plan = frame->plan;
    vops_engine_note(plan->context, &plan->engine->base);
    VOPS_TRY(count_frame(frame));
    if (plan->totals.refused) {
        plan->totals.undoing = true;
        count_frame(frame); /* cannot fail: the first count left all that it needs */
        vops_totals_abandon(&plan->totals);
        *first_bad = find_first_bad(frame);
    }
    return VOPS_OK;
}

static VopsStatus accept_frame(Frame *frame, const VopsImage *truth, const VopsImage *pred)
{
    const VopsMemory memory = frame->plan->context->memory;
    VopsShape shape, pred_shape;
    VOPS_TRY(vops_shape_accept(&truth->shape, "the truth", &shape));
    VOPS_TRY(vops_shape_accept(&pred->shape, "the prediction", &pred_shape));
    VOPS_TRY(vops_image_accept(truth, &shape, memory, "the truth", &frame->truth));
    shape.type = pred_shape.type;
    shape.depth = pred_shape.depth;
    return vops_image_accept(pred, &shape, memory, "the prediction", &frame->pred);
}

static VopsConfmatCudaFrame on_gpu(Frame *frame)
{
    return (VopsConfmatCudaFrame){&frame->truth, &frame->pred, &frame->result};
}

VopsStatus vops_confmat_submit(VopsConfmat *plan, const VopsImage *truth, const VopsImage *pred)
{
    if (plan->n_pending == VOPS_CONFMAT_MAX_PENDING)
        return VOPS_FAIL(VOPS_ERROR_LIMIT, "%d frames are pending already; collect one first",
                         plan->n_pending);
    Frame *frame = &plan->pending[(plan->oldest + plan->n_pending) % VOPS_CONFMAT_MAX_PENDING];
    frame->plan = plan;
    VOPS_TRY(accept_frame(frame, truth, pred));
    if (plan->context->cuda)
        VOPS_TRY(vops_confmat_cuda_start(&plan->cuda, plan->context, &plan->totals, on_gpu(frame)));
    plan->n_pending++;
    return VOPS_OK;
}

VopsStatus vops_confmat_collect(VopsConfmat *plan)
{
    if (plan->n_pending == 0)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "no frame is pending");
    Frame *frame = &plan->pending[plan->oldest];
    /* An empty ring starts over, so that only as many results are allocated as are needed. */
    plan->oldest = --plan->n_pending ? (plan->oldest + 1) % VOPS_CONFMAT_MAX_PENDING : 0;
    size_t first_bad = SIZE_MAX;
    VOPS_TRY(plan->context->cuda
                 ? vops_confmat_cuda_finish(&plan->cuda, plan->context, &plan->totals,
                                            on_gpu(frame), &first_bad)
                 : count_on_cpu(frame, &first_bad));
    if (first_bad != SIZE_MAX)
        return refuse(frame, first_bad);
    vops_totals_commit(&plan->totals);
    return VOPS_OK;
}

static VopsStatus check_none_pending(const VopsConfmat *plan)
{
    if (plan->n_pending > 0)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "collect the pending frames before adding another");
    return VOPS_OK;
}

VopsStatus vops_confmat_add(VopsConfmat *plan, const VopsImage *truth, const VopsImage *pred)
{
    VOPS_TRY(check_none_pending(plan));
    VOPS_TRY(vops_confmat_submit(plan, truth, pred));
    return vops_confmat_collect(plan);
}

VopsStatus vops_confmat_add_cells(VopsConfmat *plan, const VopsConfmatCell *cells, size_t count)
{
    VopsConfmatTotals *totals = &plan->totals;
    VOPS_TRY(check_none_pending(plan));
    for (size_t i = 0; i < count; i++) {
        const VopsConfmatCell cell = cells[i];
        if (cell.count > 0 && !vops_totals_ignores(totals, cell.truth) &&
            !(vops_totals_accepts(totals, cell.truth) && vops_totals_accepts(totals, cell.pred)))
            return VOPS_FAIL(VOPS_ERROR_LABEL,
                             "cell %zu has the truth %d and the prediction %d, but the classes go "
                             "from 0 to %d",
                             i, cell.truth, cell.pred, totals->limit - 1);
    }
    for (size_t i = 0; i < count; i++)
        if (cells[i].count > 0)
            vops_totals_record(totals, &cells[i], 1);
    vops_totals_commit(totals);
    return VOPS_OK;
}

static VopsConfmatMargins show_margins(const VopsMargins *margins)
{
    return (VopsConfmatMargins){margins->hits, margins->truth, margins->pred, margins->ignored};
}

VopsConfmatCounts vops_confmat_counts(const VopsConfmat *plan)
{
    const VopsConfmatTotals *totals = &plan->totals;
    return (VopsConfmatCounts){.classes = totals->classes,
                               .matrix = totals->matrix,
                               .stride = totals->stride,
                               .missed = totals->missed,
                               .total = show_margins(&totals->total),
                               .frame = show_margins(&totals->last)};
}

void vops_confmat_cancel(VopsConfmat *plan)
{
    plan->oldest = plan->n_pending = 0;
}

void vops_confmat_reset(VopsConfmat *plan)
{
    vops_confmat_cancel(plan);
    vops_totals_reset(&plan->totals);
}
