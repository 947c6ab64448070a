/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Logits to ids. When they are resized, the output rows between two source rows are done together,
 * and the enlarged logits never leave the first cache. Such a band is done by its cells, most of
 * which need no search, or else by searching every class in one narrow strip after another. */
#include <math.h>
#include <stdlib.h>

#include "core/parallel.h"
#include "core/status.h"
#include "labels/labels_cuda.h"

static const double NANOS_PER_LOGIT = 0.2;

/* Ruling classes out in a cell costs about as much as searching them all in a few pixels. */
static const int FEWEST_PIXELS_IN_CELL = 4;

/* In noise few classes are ruled out, so after such a band this many go without trying. The ids
 * are the same either way. */
static const int RESTING_BANDS = 7;

/* Some neighbouring cells of a row. Cell x lies between the columns x and x + 1. */
typedef struct Cells {
    int first, count;
} Cells;

/* Output i has its centre at origin + (i + 0.5) * step in the logits. */
typedef struct Axis {
    double origin, step;
} Axis;

struct VopsArgmax {
    VopsContext *context;
    VopsShape src, dst;
    VopsArgmaxSpec spec;
    Axis x, y;
    bool keeps_grid;
    VopsColumnTaps taps; /* NULL if the grid is kept, and on a GPU */
    int pitch;           /* of an unpacked row's planes */
    Cells cells;         /* that the output covers */
    int32_t *starts;     /* as in VopsCellBand */
    const int32_t *substitutes;
};

typedef struct Run {
    const VopsArgmax *plan;
    const VopsLabelsEngine *engine;
    VopsImage src;
    VopsPlane dst;
} Run;

static VopsLogitTap tap_of(Axis axis, int output, int in)
{
    return vops_logit_tap(axis.origin + (output + 0.5) * axis.step, in);
}

/* A mirror gives the two ends in falling order. */
static Cells cells_between(int one_end, int other_end)
{
    return (Cells){vops_min(one_end, other_end), abs(other_end - one_end) + 1};
}

static VopsStatus plan_columns(VopsArgmax *plan)
{
    const int in = plan->src.width, out = plan->dst.width;
    plan->pitch = in + 1 + VOPS_LABELS_SLACK;
    plan->cells = cells_between(tap_of(plan->x, 0, in).first, tap_of(plan->x, out - 1, in).first);
    int32_t *left = plan->taps.left = vops_alloc(out + VOPS_LABELS_STRIP, sizeof *left);
    plan->taps.weight = vops_alloc(out + VOPS_LABELS_STRIP, sizeof *plan->taps.weight);
    plan->starts = vops_alloc(plan->cells.count + 1, sizeof *plan->starts);
    if (!left || !plan->taps.weight || !plan->starts)
        return VOPS_ERROR_MEMORY;
    for (int x = 0; x < out + VOPS_LABELS_STRIP; x++) {
        const VopsLogitTap tap = tap_of(plan->x, vops_min(x, out - 1), in);
        left[x] = tap.first;
        plan->taps.weight[x] = tap.weight;
    }
    for (int cell = 0, x = 0; cell <= plan->cells.count; cell++) {
        while (x < out && abs(left[x] - left[0]) < cell)
            x++;
        plan->starts[cell] = x;
    }
    return VOPS_OK;
}

static void free_columns(VopsArgmax *plan)
{
    free(plan->taps.left);
    free(plan->taps.weight);
    free(plan->starts);
}

VopsStatus vops_argmax_accept(const VopsArgmaxParams *params, VopsShape *src, VopsShape *dst,
                              VopsArgmaxSpec *spec)
{
    VOPS_TRY(vops_shape_accept(&params->src, "the logits", src));
    VOPS_TRY(vops_labels_accept_shape(&params->dst, "the output", dst));
    if (src->type == VOPS_U8 || src->batch != 1)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "the logits must be one item of float32 or float16");
    if (src->channels - 1 > vops_shape_top(dst))
        return VOPS_FAIL(VOPS_ERROR_INVALID, "the output cannot hold %d classes", src->channels);
    if (isnan(params->threshold))
        return VOPS_FAIL(VOPS_ERROR_INVALID, "the threshold is not a number");
    *spec = src->channels == 1 ? (VopsArgmaxSpec){1, 1, params->threshold}
                               : (VopsArgmaxSpec){src->channels, 0, -INFINITY};
    return VOPS_OK;
}

static bool keeps_axis(Axis axis, int in, int out)
{
    return in == out && axis.origin == 0 && axis.step == 1;
}

/* With no matrix, the logits are stretched over the output. */
static VopsStatus make_plan(VopsArgmax *plan, const VopsArgmaxParams *params,
                            const VopsMatrix *to_logits)
{
    const VopsShape *src = &plan->src, *dst = &plan->dst;
    VOPS_TRY(vops_argmax_accept(params, &plan->src, &plan->dst, &plan->spec));
    const VopsMatrix stretch =
        vops_matrix_scale((double)src->width / dst->width, (double)src->height / dst->height);
    const double(*m)[3] = to_logits ? to_logits->m : stretch.m;
    plan->x = (Axis){m[0][2] / m[2][2], m[0][0] / m[2][2]};
    plan->y = (Axis){m[1][2] / m[2][2], m[1][1] / m[2][2]};
    plan->keeps_grid = keeps_axis(plan->x, src->width, dst->width) &&
                       keeps_axis(plan->y, src->height, dst->height) && !plan->substitutes;
    return plan->keeps_grid || plan->context->cuda ? VOPS_OK : plan_columns(plan);
}

VopsStatus vops_argmax_create(VopsArgmax **plan, VopsContext *context,
                              const VopsArgmaxParams *params)
{
    *plan = vops_alloc(1, sizeof **plan);
    if (!*plan)
        return VOPS_ERROR_MEMORY;
    (*plan)->context = context;
    const VopsStatus status = make_plan(*plan, params, NULL);
    if (status != VOPS_OK) {
        vops_argmax_destroy(*plan);
        *plan = NULL;
    }
    return status;
}

void vops_argmax_destroy(VopsArgmax *plan)
{
    if (plan)
        free_columns(plan);
    free(plan);
}

VopsLogitRow vops_logit_row(const VopsImage *src, int y)
{
    const ptrdiff_t size = (ptrdiff_t)vops_sample_size(src->shape.type);
    return (VopsLogitRow){
        .data = (const uint8_t *)src->data + y * src->row_stride,
        .pixel_stride = size * vops_plane_channels(&src->shape),
        .channel_stride = src->shape.layout == VOPS_PLANAR ? src->channel_stride : size,
        .width = src->shape.width,
        .is_half = src->shape.type == VOPS_U16,
    };
}

void vops_logit_unpack_cell(const VopsImage *src, int cell, float *logits, int pitch)
{
    VopsLogitRow one = vops_logit_row(src, cell / src->shape.width);
    one.data += cell % src->shape.width * one.pixel_stride;
    one.width = 1;
    vops_labels_scalar.unpack(&one, src->shape.channels, logits, pitch);
}

static void plain_rows(void *arg, int begin, int end, const VopsWorker *worker)
{
    const Run *run = arg;
    for (int y = begin; y < end; y++) {
        const VopsLogitRow row = vops_logit_row(&run->src, y);
        run->engine->argmax(&run->plan->spec, &row, worker->scratch);
        vops_labels_store(worker->scratch, row.width, run->plan->dst.type,
                          vops_plane_row(&run->dst, y), 0);
    }
}

/* A worker's scratch. A source row keeps the place of its parity, so it is unpacked once, and its
 * leaders are found once. */
typedef struct Band {
    int unpacked[2], ranked[2]; /* the source rows that the planes and the leaders are of */
    float *planes[2], *strips[2];
    int32_t *leaders[2];
    float *weights; /* of the lower source row, for each output row */
    void *for_cells;
    int resting; /* the bands to come that are done by strips */
} Band;

/* Substitutes mostly repeat the edges of a rectangle. So the row that the middle cell comes from
 * is unpacked whole, and the cells that come from elsewhere are replaced one by one. */
static void unpack_substitutes(const Run *run, int y, float *planes)
{
    const VopsArgmax *plan = run->plan;
    const int width = plan->src.width, first = plan->cells.first;
    const int32_t *cells = plan->substitutes + (ptrdiff_t)y * width;
    const int usual = cells[first + plan->cells.count / 2] / width;
    const VopsLogitRow row = vops_logit_row(&run->src, usual);
    run->engine->unpack(&row, plan->src.channels, planes, plan->pitch);
    for (int x = first; x <= vops_min(first + plan->cells.count, width - 1); x++)
        if (cells[x] != usual * width + x)
            vops_logit_unpack_cell(&run->src, cells[x], planes + x, plan->pitch);
}

static VopsLogitPlanes unpacked_row(const Run *run, Band *band, int y)
{
    const VopsArgmax *plan = run->plan;
    float *planes = band->planes[y % 2];
    if (band->unpacked[y % 2] != y) {
        const VopsLogitRow row = vops_logit_row(&run->src, y);
        if (plan->substitutes)
            unpack_substitutes(run, y, planes);
        else
            run->engine->unpack(&row, plan->src.channels, planes, plan->pitch);
        /* The last column is its own right neighbour. */
        for (int c = 0; c < plan->src.channels; c++)
            planes[c * plan->pitch + row.width] = planes[c * plan->pitch + row.width - 1];
        band->unpacked[y % 2] = y;
    }
    return (VopsLogitPlanes){planes, plan->pitch, plan->src.width, plan->src.channels};
}

/* Planes of floats are read where they lie. Sets the row's leaders too. */
static VopsLogitPlanes ranked_row(const Run *run, Band *band, int y)
{
    const VopsShape *src = &run->plan->src;
    const VopsLogitRow row = vops_logit_row(&run->src, y);
    const ptrdiff_t size = sizeof(float);
    const VopsLogitPlanes planes =
        src->type == VOPS_F32 && src->layout == VOPS_PLANAR && !run->plan->substitutes
            ? (VopsLogitPlanes){(const float *)row.data, row.channel_stride / size, src->width,
                                src->channels}
            : unpacked_row(run, band, y);
    if (band->ranked[y % 2] != y)
        run->engine->find_leaders(planes, band->leaders[y % 2], band->for_cells);
    band->ranked[y % 2] = y;
    return planes;
}

static void resize_by_cells(const Run *run, Band *band, const int rows[2], VopsPlane dst)
{
    const VopsArgmax *plan = run->plan;
    const VopsCellBand cells = {
        .rows = {ranked_row(run, band, rows[0]), ranked_row(run, band, rows[1])},
        .leaders = {band->leaders[rows[0] % 2], band->leaders[rows[1] % 2]},
        .cells = plan->cells.count,
        .first_column = plan->taps.left[0],
        .is_mirrored = plan->taps.left[0] != plan->cells.first,
        .starts = plan->starts,
        .taps = plan->taps,
        .weights = band->weights,
        .dst = dst,
        .type = plan->dst.type,
    };
    const int64_t searched = run->engine->enlarge_cells(&cells, band->for_cells);
    if (8 * searched > (int64_t)7 * plan->cells.count * plan->src.channels)
        band->resting = RESTING_BANDS;
}

static void resize_by_strips(const Run *run, Band *band, const int rows[2], VopsPlane dst)
{
    const VopsArgmax *plan = run->plan;
    const VopsLogitPlanes planes[2] = {unpacked_row(run, band, rows[0]),
                                       unpacked_row(run, band, rows[1])};
    for (int x = 0; x < dst.width; x += VOPS_LABELS_STRIP) {
        const VopsColumnTaps taps = {plan->taps.left + x, plan->taps.weight + x};
        for (int i = 0; i < 2; i++)
            run->engine->stretch(planes[i], taps, band->strips[i]);
        for (int y = 0; y < dst.height; y++) {
            uint16_t ids[VOPS_LABELS_STRIP];
            uint8_t *row = vops_plane_row(&dst, y);
            run->engine->blend(&plan->spec, band->strips[0], band->strips[1], band->weights[y],
                               ids);
            /* A whole strip has a constant length, which makes it a few vector moves. */
            if (dst.width - x >= VOPS_LABELS_STRIP)
                vops_labels_store(ids, VOPS_LABELS_STRIP, plan->dst.type, row, x);
            else
                vops_labels_store(ids, dst.width - x, plan->dst.type, row, x);
        }
    }
    band->resting -= band->resting > 0;
}

/* Does the output rows [top, bottom), which all lie between the source row y and the next. */
static void resize_band(const Run *run, Band *band, int y, int top, int bottom)
{
    const VopsArgmax *plan = run->plan;
    const int rows[2] = {y, vops_min(y + 1, plan->src.height - 1)};
    VopsPlane dst = run->dst;
    dst.data = vops_plane_row(&dst, top);
    dst.height = bottom - top;
    if (run->engine->enlarge_cells && plan->src.channels > 1 && band->resting == 0 &&
        plan->src.width >= VOPS_LABELS_LANES &&
        dst.height * dst.width >= FEWEST_PIXELS_IN_CELL * plan->cells.count)
        resize_by_cells(run, band, rows, dst);
    else
        resize_by_strips(run, band, rows, dst);
}

static size_t cell_bytes(const VopsArgmax *plan)
{
    return vops_round_up(vops_cell_scratch_bytes(plan->src.width, plan->src.channels), 64);
}

static size_t band_bytes(const VopsArgmax *plan)
{
    const size_t channels = plan->src.channels;
    return cell_bytes(plan) + 2 * sizeof(int32_t) * plan->pitch +
           (2 * channels * (VOPS_LABELS_STRIP + plan->pitch) + plan->dst.height) * sizeof(float);
}

static Band lay_out_band(const VopsArgmax *plan, void *scratch)
{
    Band band = {.unpacked = {-1, -1}, .ranked = {-1, -1}, .for_cells = scratch};
    float *floats = (float *)((uint8_t *)scratch + cell_bytes(plan));
    for (int i = 0; i < 2; i++, floats += (size_t)plan->src.channels * VOPS_LABELS_STRIP)
        band.strips[i] = floats;
    for (int i = 0; i < 2; i++, floats += (size_t)plan->src.channels * plan->pitch)
        band.planes[i] = floats;
    band.weights = floats;
    band.leaders[0] = (int32_t *)(floats + plan->dst.height);
    band.leaders[1] = band.leaders[0] + plan->pitch;
    return band;
}

static void resized_rows(void *arg, int begin, int end, const VopsWorker *worker)
{
    const Run *run = arg;
    const VopsArgmax *plan = run->plan;
    Band band = lay_out_band(plan, worker->scratch);
    for (int top = begin, bottom; top < end; top = bottom) {
        const int y = tap_of(plan->y, top, plan->src.height).first;
        for (bottom = top; bottom < end; bottom++) {
            const VopsLogitTap tap = tap_of(plan->y, bottom, plan->src.height);
            if (tap.first != y)
                break;
            band.weights[bottom - top] = tap.weight;
        }
        resize_band(run, &band, y, top, bottom);
    }
}

static VopsStatus run_on_gpu(const VopsArgmax *plan, const VopsImage *src, const VopsImage *dst)
{
    const VopsArgmaxJob job = {
        plan->keeps_grid ? VOPS_ARGMAX_SAME : VOPS_ARGMAX_SCALED,
        plan->spec,
        {{{plan->x.step, 0, plan->x.origin}, {0, plan->y.step, plan->y.origin}, {0, 0, 1}}},
        plan->substitutes,
    };
    return vops_argmax_run_cuda(plan->context, &job, src, dst);
}

VopsStatus vops_argmax_run(VopsArgmax *plan, const VopsImage *src, const VopsImage *dst)
{
    Run run = {.plan = plan};
    VopsImage ids;
    const VopsMemory memory = plan->context->memory;
    VOPS_TRY(vops_image_accept(src, &plan->src, memory, "the logits", &run.src));
    VOPS_TRY(vops_image_accept(dst, &plan->dst, memory, "the output", &ids));
    if (plan->context->cuda)
        return run_on_gpu(plan, &run.src, &ids);
    VOPS_TRY(vops_labels_choose_engine(plan->context, &run.engine));
    run.dst = vops_image_plane(&ids, 0);
    const VopsJob job = {
        .count = plan->dst.height,
        .nanos = NANOS_PER_LOGIT * plan->dst.width * plan->dst.height * plan->src.channels,
        .scratch_bytes = plan->taps.left ? band_bytes(plan) : plan->dst.width * sizeof(uint16_t),
        .run = plan->taps.left ? resized_rows : plain_rows,
        .arg = &run,
    };
    return vops_parallel_run(plan->context, &job);
}

VopsStatus vops_argmax_run_scaled(VopsContext *context, const VopsMatrix *to_logits,
                                  const VopsArgmaxWarpParams *params, const VopsImage *src,
                                  const VopsImage *dst)
{
    VopsArgmax plan = {.context = context, .substitutes = params->substitutes};
    VopsStatus status =
        make_plan(&plan, &(VopsArgmaxParams){src->shape, dst->shape, params->threshold}, to_logits);
    if (status == VOPS_OK)
        status = vops_argmax_run(&plan, src, dst);
    free_columns(&plan);
    return status;
}
