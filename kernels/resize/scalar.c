/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The definition, in float64. Pillow's integer sums are exact in it, so pillow_exact is the same
 * code with rounded weights and rounding after each step. */
#include <string.h>

#include "resize/alpha.h"
#include "resize/plan.h"

enum {
    MOST_KEPT_ROWS = 32
};

/* A worker's scratch. */
typedef struct Rows {
    double *loaded, *columns; /* as wide as the source */
    double *result;           /* as wide as the output */
    double *kept;             /* rows filtered across, which neighbouring outputs share */
    int kept_y[MOST_KEPT_ROWS];
} Rows;

static size_t source_samples(const VopsResize *plan)
{
    return (size_t)plan->x.in * plan->channels;
}

static size_t result_samples(const VopsResize *plan)
{
    return (size_t)plan->x.out * plan->channels;
}

static int kept_rows(const VopsResize *plan)
{
    return plan->vertical_first ? 0 : vops_min(plan->y.taps, MOST_KEPT_ROWS);
}

static double clip(double value, int top)
{
    return top == 0 ? value : value < 0 ? 0 : value > top ? top : value;
}

static void premultiply(const VopsResize *plan, double *pixel)
{
    const double alpha = pixel[plan->alpha], opaque = vops_max(vops_shape_top(&plan->src), 1);
    for (int c = 0; c < 4; c++)
        pixel[c] = plan->pillow_exact ? vops_pillow_premultiply((int)pixel[c], (int)alpha)
                                      : pixel[c] * alpha / opaque;
    pixel[plan->alpha] = alpha;
}

static void unpremultiply(const VopsResize *plan, double *pixel)
{
    const int top = vops_shape_top(&plan->src);
    const double alpha = clip(pixel[plan->alpha], top), opaque = vops_max(top, 1);
    const bool clear = top ? alpha < 0.5 : alpha <= 0;
    for (int c = 0; c < 4; c++) {
        if (plan->pillow_exact)
            pixel[c] = vops_pillow_unpremultiply((int)pixel[c], (int)alpha);
        else
            pixel[c] = clear ? 0 : pixel[c] * opaque / alpha;
    }
    pixel[plan->alpha] = alpha;
}

static void load_row(const VopsResize *plan, const VopsPlane *src, int y, double *row)
{
    const uint8_t *samples = vops_plane_row(src, y);
    const size_t count = source_samples(plan);
    for (size_t i = 0; i < count; i++)
        row[i] = vops_load_sample(samples, plan->src.type, i);
    for (size_t i = 0; plan->alpha >= 0 && i < count; i += 4)
        premultiply(plan, row + i);
}

static void store_row(const VopsResize *plan, const VopsResizePlane *plane, int y, double *row)
{
    uint8_t *samples = vops_plane_row(&plane->dst, y);
    const size_t count = result_samples(plan);
    const int top = vops_shape_top(&plan->src);
    for (size_t i = 0; plan->alpha >= 0 && i < count; i += 4)
        unpremultiply(plan, row + i);
    for (size_t i = 0; !plane->outputs && i < count; i++)
        vops_store_sample(samples, plan->dst.type, i, row[i], top);
    for (int i = 0; plane->outputs && i < plane->output_count; i++) {
        const VopsResizeOutput output = plane->outputs[i];
        for (int x = 0; x < plan->x.out; x++) {
            const double value = clip(row[x * plan->channels + output.source], top);
            *(float *)(samples + i * plane->channel_step + x * plane->pixel_step) =
                (float)(output.gain * value + output.bias);
        }
    }
}

static void end_pass(const VopsResize *plan, double *row, size_t count)
{
    for (size_t i = 0; plan->pillow_exact && i < count; i++)
        row[i] = vops_saturate(row[i], 255);
}

static void filter_across(const VopsResize *plan, const double *row, double *result)
{
    const int channels = plan->channels;
    for (int x = 0; x < plan->x.out; x++) {
        const VopsResizeWindow window = plan->x.windows[x];
        const double *weights = vops_resize_axis_weights(&plan->x, x);
        for (int c = 0; c < channels; c++) {
            double sum = 0;
            for (int k = 0; k < window.count; k++)
                sum += weights[k] * row[(window.start + k) * channels + c];
            result[x * channels + c] = sum;
        }
    }
    end_pass(plan, result, result_samples(plan));
}

/* Source row y as the vertical pass takes it. */
static const double *row_to_filter_down(const VopsResize *plan, const VopsPlane *src, int y,
                                        Rows *rows)
{
    if (plan->vertical_first) {
        load_row(plan, src, y, rows->loaded);
        return rows->loaded;
    }
    const int slot = y % kept_rows(plan);
    double *kept = rows->kept + slot * result_samples(plan);
    if (rows->kept_y[slot] != y) {
        load_row(plan, src, y, rows->loaded);
        filter_across(plan, rows->loaded, kept);
        rows->kept_y[slot] = y;
    }
    return kept;
}

static void filter_down(const VopsResize *plan, const VopsPlane *src, int y, Rows *rows,
                        double *sums, size_t count)
{
    const VopsResizeWindow window = plan->y.windows[y];
    const double *weights = vops_resize_axis_weights(&plan->y, y);
    memset(sums, 0, count * sizeof *sums);
    for (int k = 0; k < window.count; k++) {
        const double *row = row_to_filter_down(plan, src, window.start + k, rows);
        for (size_t i = 0; i < count; i++)
            sums[i] += weights[k] * row[i];
    }
    end_pass(plan, sums, count);
}

static void filter_rows(const VopsResize *plan, const VopsResizePlane *plane, int y0, int y1,
                        void *scratch)
{
    Rows rows = {.loaded = scratch};
    rows.columns = rows.loaded + source_samples(plan);
    rows.result = rows.columns + source_samples(plan);
    rows.kept = rows.result + result_samples(plan);
    memset(rows.kept_y, -1, sizeof rows.kept_y);
    for (int y = y0; y < y1; y++) {
        if (plan->vertical_first) {
            filter_down(plan, &plane->src, y, &rows, rows.columns, source_samples(plan));
            filter_across(plan, rows.columns, rows.result);
        } else {
            filter_down(plan, &plane->src, y, &rows, rows.result, result_samples(plan));
        }
        store_row(plan, plane, y, rows.result);
    }
}

static VopsStatus prepare_filter(VopsResize *plan)
{
    plan->scratch_bytes =
        (2 * source_samples(plan) + (1 + kept_rows(plan)) * result_samples(plan)) * sizeof(double);
    plan->nanos = vops_resize_work(plan, plan->vertical_first) * plan->channels;
    return VOPS_OK;
}

static void copy_rows(const VopsResize *plan, const VopsResizePlane *plane, int y0, int y1,
                      void *scratch)
{
    (void)scratch;
    const size_t pixel = plan->channels * vops_sample_size(plan->src.type);
    for (int y = y0; y < y1; y++) {
        const uint8_t *from = vops_plane_row(&plane->src, plan->y.windows[y].start);
        uint8_t *to = vops_plane_row(&plane->dst, y);
        for (int x = 0; x < plan->x.out; x++)
            memcpy(to + x * pixel, from + plan->x.windows[x].start * pixel, pixel);
    }
}

static VopsStatus prepare_copy(VopsResize *plan)
{
    plan->nanos = 2.0 * plan->x.out * plan->y.out;
    return VOPS_OK;
}

const VopsResizeEngine vops_resize_filter_scalar = {
    .base = {"resize/filter-scalar", 0},
    .prepare = prepare_filter,
    .rows = filter_rows,
};

const VopsResizeEngine vops_resize_copy_scalar = {
    .base = {"resize/copy-scalar", 0, vops_resize_copies},
    .prepare = prepare_copy,
    .rows = copy_rows,
};
