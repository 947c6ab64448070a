/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Logits to ids. When they are resized, the output rows between two source rows are done together,
 * a narrow strip at a time, so that the enlarged logits never leave the first cache. Only the
 * classes that may win in a strip are enlarged, and a strip with one such class is just filled. */
#include <math.h>
#include <stdlib.h>

#include "core/parallel.h"
#include "core/status.h"
#include "labels/argmax.h"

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
    VopsStripTaps *strips; /* NULL if the size is kept */
    int pitch;             /* of an unpacked row's planes */
    Cells cells;           /* that the output covers */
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

static VopsStatus plan_strips(VopsArgmax *plan)
{
    const int in = plan->src.width, out = plan->dst.width;
    const int strips = vops_div_up(out, VOPS_LABELS_STRIP);
    plan->pitch = in + 1 + VOPS_LABELS_SLACK;
    plan->cells = cells_between(tap_of(plan->x, 0, in).first, tap_of(plan->x, out - 1, in).first);
    plan->strips = vops_alloc(strips, sizeof *plan->strips);
    if (!plan->strips)
        return VOPS_ERROR_MEMORY;
    for (int x = 0; x < strips * VOPS_LABELS_STRIP; x++) {
        const VopsLogitTap tap = tap_of(plan->x, vops_min(x, out - 1), in);
        plan->strips[x / VOPS_LABELS_STRIP].left[x % VOPS_LABELS_STRIP] = tap.first;
        plan->strips[x / VOPS_LABELS_STRIP].weight[x % VOPS_LABELS_STRIP] = tap.weight;
    }
    return VOPS_OK;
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
    const bool keeps_grid = keeps_axis(plan->x, src->width, dst->width) &&
                            keeps_axis(plan->y, src->height, dst->height);
    return keeps_grid && !plan->substitutes ? VOPS_OK : plan_strips(plan);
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
        free(plan->strips);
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

/* A worker's scratch. A source row keeps the place of its parity, so it is unpacked once. */
typedef struct Band {
    int held[2];
    float *planes[2], *strips[2];
    float *weights; /* of the lower source row, for each output row */
    uint32_t *losers;
    int *contenders;
    int resting; /* the bands to come that rule nothing out */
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

static const float *unpacked_row(const Run *run, Band *band, int y)
{
    const VopsArgmax *plan = run->plan;
    float *planes = band->planes[y % 2];
    if (band->held[y % 2] != y) {
        const VopsLogitRow row = vops_logit_row(&run->src, y);
        if (plan->substitutes)
            unpack_substitutes(run, y, planes);
        else
            run->engine->unpack(&row, plan->src.channels, planes, plan->pitch);
        /* The last column is its own right neighbour. */
        for (int c = 0; c < plan->src.channels; c++)
            planes[c * plan->pitch + row.width] = planes[c * plan->pitch + row.width - 1];
        band->held[y % 2] = y;
    }
    return planes;
}

/* The channels that some cell under the strip has not ruled out. */
static VopsContenders find_contenders(const VopsArgmax *plan, const Band *band,
                                      const VopsStripTaps *taps)
{
    const Cells cells = cells_between(taps->left[0], taps->left[VOPS_LABELS_STRIP - 1]);
    const uint32_t *losers = band->losers + cells.first;
    const int channels = plan->src.channels;
    int count = 0;
    for (int first = 0; first < channels; first += 32, losers += plan->pitch) {
        uint32_t left = 0;
        for (int x = 0; x < cells.count; x++)
            left |= ~losers[x];
        left &= UINT32_MAX >> vops_max(first + 32 - channels, 0);
        for (; left; left &= left - 1)
            band->contenders[count++] = first + __builtin_ctz(left);
    }
    return (VopsContenders){band->contenders, count};
}

static VopsContenders all_channels(const VopsArgmax *plan, const Band *band)
{
    for (int c = 0; c < plan->src.channels; c++)
        band->contenders[c] = c;
    return (VopsContenders){band->contenders, plan->src.channels};
}

/* A whole strip has a constant length, which makes it a few vector moves. */
VOPS_INLINE void store_strip(const Run *run, const uint16_t *ids, int x, int top, int bottom)
{
    const VopsPlane dst = run->dst;
    const VopsSampleType type = run->plan->dst.type;
    for (int y = top; y < bottom; y++) {
        if (dst.width - x >= VOPS_LABELS_STRIP)
            vops_labels_store(ids, VOPS_LABELS_STRIP, type, vops_plane_row(&dst, y), x);
        else
            vops_labels_store(ids, dst.width - x, type, vops_plane_row(&dst, y), x);
    }
}

static void fill_strip(const Run *run, int id, int x, int top, int bottom)
{
    uint16_t ids[VOPS_LABELS_STRIP];
    for (int i = 0; i < VOPS_LABELS_STRIP; i++)
        ids[i] = (uint16_t)id;
    store_strip(run, ids, x, top, bottom);
}

/* Does the output rows [top, bottom), which all lie between the source row y and the next. */
static void resize_band(const Run *run, Band *band, int y, int top, int bottom)
{
    const VopsArgmax *plan = run->plan;
    const VopsLabelsEngine *engine = run->engine;
    const float *rows[2] = {unpacked_row(run, band, y),
                            unpacked_row(run, band, vops_min(y + 1, plan->src.height - 1))};
    const Cells cells = plan->cells;
    const bool rules_out = engine->rule_out && plan->src.channels > 1 && band->resting == 0 &&
                           (bottom - top) * plan->dst.width >= FEWEST_PIXELS_IN_CELL * cells.count;
    if (rules_out)
        engine->rule_out(rows[0] + cells.first, rows[1] + cells.first, plan->pitch,
                         plan->src.channels, cells.count, band->losers + cells.first);
    VopsContenders contenders = all_channels(plan, band);
    int64_t searched = 0, possible = 0;
    for (int x = 0; x < plan->dst.width; x += VOPS_LABELS_STRIP) {
        const VopsStripTaps *taps = &plan->strips[x / VOPS_LABELS_STRIP];
        if (rules_out)
            contenders = find_contenders(plan, band, taps);
        searched += contenders.count;
        possible += plan->src.channels;
        if (rules_out && contenders.count == 1) {
            fill_strip(run, contenders.channels[0], x, top, bottom);
            continue;
        }
        for (int i = 0; i < 2; i++)
            engine->stretch(rows[i], plan->pitch, contenders, taps, band->strips[i]);
        for (int row = top; row < bottom; row++) {
            uint16_t ids[VOPS_LABELS_STRIP];
            engine->blend(&plan->spec, contenders, band->strips[0], band->strips[1],
                          band->weights[row - top], ids);
            store_strip(run, ids, x, row, row + 1);
        }
    }
    if (band->resting > 0)
        band->resting--;
    else if (rules_out && 8 * searched > 7 * possible)
        band->resting = RESTING_BANDS;
}

static size_t loser_words(const VopsArgmax *plan)
{
    return (size_t)vops_div_up(plan->src.channels, 32) * plan->pitch;
}

static size_t band_bytes(const VopsArgmax *plan)
{
    const size_t channels = plan->src.channels;
    return (2 * channels * (VOPS_LABELS_STRIP + plan->pitch) + plan->dst.height) * sizeof(float) +
           loser_words(plan) * sizeof(uint32_t) + channels * sizeof(int);
}

static Band lay_out_band(const VopsArgmax *plan, float *scratch)
{
    Band band = {.held = {-1, -1}};
    for (int i = 0; i < 2; i++, scratch += (size_t)plan->src.channels * VOPS_LABELS_STRIP)
        band.strips[i] = scratch;
    for (int i = 0; i < 2; i++, scratch += (size_t)plan->src.channels * plan->pitch)
        band.planes[i] = scratch;
    band.weights = scratch;
    band.losers = (uint32_t *)(scratch + plan->dst.height);
    band.contenders = (int *)(band.losers + loser_words(plan));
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

VopsStatus vops_argmax_run(VopsArgmax *plan, const VopsImage *src, const VopsImage *dst)
{
    Run run = {.plan = plan};
    VopsImage ids;
    VOPS_TRY(vops_labels_choose_engine(plan->context, &run.engine));
    VOPS_TRY(vops_image_accept(src, &plan->src, VOPS_HOST, "the logits", &run.src));
    VOPS_TRY(vops_image_accept(dst, &plan->dst, VOPS_HOST, "the output", &ids));
    run.dst = vops_image_plane(&ids, 0);
    const VopsJob job = {
        .count = plan->dst.height,
        .nanos = NANOS_PER_LOGIT * plan->dst.width * plan->dst.height * plan->src.channels,
        .scratch_bytes = plan->strips ? band_bytes(plan) : plan->dst.width * sizeof(uint16_t),
        .run = plan->strips ? resized_rows : plain_rows,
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
    free(plan.strips);
    return status;
}
