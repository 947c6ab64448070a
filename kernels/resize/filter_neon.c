/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filtering with NEON, on rows that have a 32-bit lane for each sample. The lanes are floats or,
 * where "pillow" says so, the integers of Pillow's own arithmetic. */
#include <stdlib.h>

#include "resize/lanes_neon.h"

enum {
    /* A window is summed in batches, so that the rounding of a very long one stays small. */
    ROW_BATCH = 64,
    TAP_BATCH = 256,
};

/* Each output has the axis's number of taps. */
typedef struct Weights {
    float *across, *down;
} Weights;

/* A worker's scratch. */
typedef struct Rows {
    float *wide;   /* as wide as the source */
    float *result; /* as wide as the output */
    float *kept;   /* a batch of rows, ready to be filtered down, that neighbouring outputs share */
    int kept_y[ROW_BATCH];
} Rows;

VOPS_INLINE float32x4_t multiply_add(float32x4_t sum, float32x4_t a, float32x4_t b, bool pillow)
{
    if (pillow)
        return (float32x4_t)vmlaq_s32((int32x4_t)sum, (int32x4_t)a, (int32x4_t)b);
    return vfmaq_f32(sum, a, b);
}

VOPS_INLINE float32x4_t add(float32x4_t a, float32x4_t b, bool pillow)
{
    return pillow ? (float32x4_t)vaddq_s32((int32x4_t)a, (int32x4_t)b) : a + b;
}

VOPS_INLINE float32x4_t sum_each(const float32x4_t sums[4], bool pillow)
{
    if (!pillow)
        return vops_sum_each(sums);
    return (float32x4_t)vpaddq_s32(vpaddq_s32((int32x4_t)sums[0], (int32x4_t)sums[1]),
                                   vpaddq_s32((int32x4_t)sums[2], (int32x4_t)sums[3]));
}

/* Pillow rounds to bytes after each pass. */
VOPS_INLINE float32x4_t end_pass(float32x4_t sums, bool pillow)
{
    if (!pillow)
        return sums;
    const int32x4_t rounded = vrshrq_n_s32((int32x4_t)sums, VOPS_PILLOW_BITS);
    return (float32x4_t)vminq_s32(vmaxq_s32(rounded, vdupq_n_s32(0)), vdupq_n_s32(UINT8_MAX));
}

/* The lanes of the result add up to one output of one channel. */
VOPS_INLINE float32x4_t dot_grey(const float *from, const float *weights, int count, bool pillow)
{
    float32x4_t sum = vdupq_n_f32(0);
    int k = 0;
    for (; k + 4 < count; k += 4)
        sum = multiply_add(sum, vld1q_f32(from + k), vld1q_f32(weights + k), pillow);
    /* Samples past the window are cleared, since a weight of 0 would not stop a NaN. */
    const uint32x4_t inside = vcltq_s32((int32x4_t){0, 1, 2, 3}, vdupq_n_s32(count - k));
    const float32x4_t last = (float32x4_t)((uint32x4_t)vld1q_f32(from + k) & inside);
    return multiply_add(sum, last, vld1q_f32(weights + k), pillow);
}

/* Four neighbouring channels of one output. */
VOPS_INLINE float32x4_t dot_pixels(const float *from, int channels, const float *weights, int count,
                                   bool pillow)
{
    float32x4_t sum = vdupq_n_f32(0);
    for (int k = 0; k < count; k++, from += channels)
        sum = multiply_add(sum, vld1q_f32(from), vld1q_dup_f32(weights + k), pillow);
    return sum;
}

VOPS_INLINE float32x4_t sum_window(const VopsResize *plan, const float *row, int channels, int x,
                                   bool pillow)
{
    const VopsResizeWindow window = plan->x.windows[x];
    const float *weights = ((const Weights *)plan->tables)->across + (size_t)x * plan->x.taps;
    float32x4_t sum = vdupq_n_f32(0);
    for (int k = 0; k < window.count; k += TAP_BATCH) {
        const float *from = row + (ptrdiff_t)(window.start + k) * channels;
        const int count = vops_min(TAP_BATCH, window.count - k);
        sum = add(sum,
                  channels == 1 ? dot_grey(from, weights + k, count, pillow)
                                : dot_pixels(from, channels, weights + k, count, pillow),
                  pillow);
    }
    return sum;
}

/* The spare lanes of a store fall on the next output, or on the row's slack. */
VOPS_INLINE void across_as(const VopsResize *plan, const float *row, float *result, bool pillow)
{
    const int channels = plan->channels, width = plan->x.out;
    for (int x = 0; channels == 1 && x < width; x += 4) {
        float32x4_t sums[4];
        for (int i = 0; i < 4; i++)
            sums[i] = sum_window(plan, row, 1, vops_min(x + i, width - 1), pillow);
        vst1q_f32(result + x, end_pass(sum_each(sums, pillow), pillow));
    }
    for (int x = 0; channels > 1 && x < width; x++, result += channels)
        for (int c = 0; c < channels; c += 4)
            vst1q_f32(result + c, end_pass(sum_window(plan, row + c, channels, x, pillow), pillow));
}

static void filter_across(const VopsResize *plan, const float *row, float *result)
{
    if (plan->pillow_exact)
        across_as(plan, row, result, true);
    else
        across_as(plan, row, result, false);
}

/* Some of the rows of one output's window. */
typedef struct Batch {
    const void *rows[ROW_BATCH];
    const float *weights;
    int count;
    bool opens, closes; /* the window */
} Batch;

/* length is 16, or at most 4. */
VOPS_INLINE void sum_columns(const Batch *batch, VopsSampleType type, ptrdiff_t index, int length,
                             float *sums, bool pillow)
{
    const int vectors = length == 16 ? 4 : 1;
    float32x4_t parts[4] = {0};
    for (int k = 0; k < batch->count; k++) {
        uint32x4_t words[4];
        if (length == 16)
            vops_load_16_words(words, batch->rows[k], type, index);
        else
            words[0] = vops_load_words(batch->rows[k], type, index, length);
        for (int v = 0; v < vectors; v++)
            parts[v] = multiply_add(parts[v], vops_words_to_floats(words[v], type),
                                    vld1q_dup_f32(batch->weights + k), pillow);
    }
    for (int v = 0; v < vectors; v++) {
        float *to = sums + index + 4 * v;
        const float32x4_t sum = batch->opens ? parts[v] : add(parts[v], vld1q_f32(to), pillow);
        vst1q_f32(to, batch->closes ? end_pass(sum, pillow) : sum);
    }
}

VOPS_INLINE void sum_batch(const Batch *batch, VopsSampleType type, ptrdiff_t length, float *sums,
                           bool pillow)
{
    ptrdiff_t i = 0;
    for (; i + 16 <= length; i += 16)
        sum_columns(batch, type, i, 16, sums, pillow);
    for (; i < length; i += 4)
        sum_columns(batch, type, i, vops_min((int)(length - i), 4), sums, pillow);
}

static ptrdiff_t samples_down(const VopsResize *plan)
{
    return (ptrdiff_t)(plan->vertical_first ? plan->x.in : plan->x.out) * plan->channels;
}

/* 0 where the vertical pass reads the source itself. */
static int kept_rows(const VopsResize *plan)
{
    const bool direct = plan->vertical_first && plan->alpha < 0 && !plan->pillow_exact;
    return direct ? 0 : vops_min(plan->y.taps, ROW_BATCH);
}

static const void *row_to_filter_down(const VopsResize *plan, const VopsPlane *src, int y,
                                      Rows *rows)
{
    const int slots = kept_rows(plan);
    if (slots == 0)
        return vops_plane_row(src, y);
    float *kept = rows->kept + y % slots * lanes_with_slack(samples_down(plan));
    if (rows->kept_y[y % slots] == y)
        return kept;
    rows->kept_y[y % slots] = y;
    vops_resize_load_neon(plan, vops_plane_row(src, y), plan->vertical_first ? kept : rows->wide);
    if (!plan->vertical_first)
        filter_across(plan, rows->wide, kept);
    return kept;
}

static void filter_down(const VopsResize *plan, const VopsPlane *src, int y, Rows *rows,
                        float *sums)
{
    const VopsResizeWindow window = plan->y.windows[y];
    const VopsSampleType type = kept_rows(plan) ? VOPS_F32 : plan->src.type;
    const ptrdiff_t length = samples_down(plan);
    for (int first = 0; first < window.count; first += ROW_BATCH) {
        Batch batch;
        batch.weights = ((const Weights *)plan->tables)->down + (size_t)y * plan->y.taps + first;
        batch.count = vops_min(ROW_BATCH, window.count - first);
        batch.opens = first == 0;
        batch.closes = first + batch.count == window.count;
        for (int k = 0; k < batch.count; k++)
            batch.rows[k] = row_to_filter_down(plan, src, window.start + first + k, rows);
        if (plan->pillow_exact)
            sum_batch(&batch, VOPS_F32, length, sums, true);
        else if (type == VOPS_U8)
            sum_batch(&batch, VOPS_U8, length, sums, false);
        else if (type == VOPS_U16)
            sum_batch(&batch, VOPS_U16, length, sums, false);
        else
            sum_batch(&batch, VOPS_F32, length, sums, false);
    }
}

static ptrdiff_t row_lanes(const VopsResize *plan, int width)
{
    return lanes_with_slack((ptrdiff_t)width * plan->channels);
}

static void filter_rows(const VopsResize *plan, const VopsResizePlane *plane, int y0, int y1,
                        void *scratch)
{
    Rows rows = {.wide = scratch};
    rows.result = rows.wide + row_lanes(plan, plan->x.in);
    rows.kept = rows.result + row_lanes(plan, plan->x.out);
    memset(rows.kept_y, -1, sizeof rows.kept_y);
    for (int y = y0; y < y1; y++) {
        filter_down(plan, &plane->src, y, &rows, plan->vertical_first ? rows.wide : rows.result);
        if (plan->vertical_first)
            filter_across(plan, rows.wide, rows.result);
        vops_resize_store_neon(plan, plane, y, rows.result);
    }
}

static float *make_weights(const VopsResizeAxis *axis, bool pillow)
{
    float *lanes = vops_alloc(lanes_with_slack((ptrdiff_t)axis->out * axis->taps), sizeof *lanes);
    for (int i = 0; lanes && i < axis->out; i++) {
        const double *weights = vops_resize_axis_weights(axis, i);
        for (int k = 0; k < axis->windows[i].count; k++) {
            float *lane = lanes + (size_t)i * axis->taps + k;
            if (pillow)
                memcpy(lane, &(int32_t){vops_pillow_weight(weights[k])}, sizeof *lane);
            else
                *lane = (float)weights[k];
        }
    }
    return lanes;
}

static bool suits(const void *job)
{
    const VopsResize *plan = job;
    return !plan->copies;
}

static VopsStatus prepare(VopsResize *plan)
{
    Weights *weights = plan->tables;
    weights->across = make_weights(&plan->x, plan->pillow_exact);
    weights->down = make_weights(&plan->y, plan->pillow_exact);
    plan->scratch_bytes =
        sizeof(float) * (row_lanes(plan, plan->x.in) + row_lanes(plan, plan->x.out) +
                         kept_rows(plan) * lanes_with_slack(samples_down(plan)));
    plan->nanos = 0.3 * vops_resize_work(plan, plan->vertical_first) * plan->channels;
    return weights->across && weights->down ? VOPS_OK : VOPS_ERROR_MEMORY;
}

static void release(void *tables)
{
    Weights *weights = tables;
    free(weights->across);
    free(weights->down);
}

const VopsResizeEngine vops_resize_filter_neon = {
    .base = {"resize/filter-neon", VOPS_CPU_NEON, suits},
    .tables_bytes = sizeof(Weights),
    .prepare = prepare,
    .rows = filter_rows,
    .release = release,
};
