/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The definition, in float64. Each output row is filtered down, then across, and then converted. */
#include "core/status.h"
#include "tensor/plan.h"

enum {
    ALPHA = 3,
};

/* What a row is made from. */
typedef struct Source {
    const VopsTensor *plan;
    const VopsTensorItem *item;
    const VopsTensorInput *inputs;
} Source;

static double sample_or_fill(const Source *source, int component, int x, int y)
{
    const VopsTensorInput *input = &source->inputs[component];
    return vops_tensor_is_inside(input, x, y) ? vops_tensor_load(input, x, y)
                                              : source->plan->colours.fill[component];
}

static double sample_to_filter(const Source *source, int component, int x, int y)
{
    const double sample = sample_or_fill(source, component, x, y);
    if (!source->item->premultiplies || component == ALPHA)
        return sample;
    return sample * sample_or_fill(source, ALPHA, x, y) / source->plan->colours.top;
}

/* Gives one sum for each column of the crop. */
static void filter_down(const Source *source, int component, int y, double *columns)
{
    const VopsTensorItem *item = source->item;
    const int grid = vops_tensor_grid_of(source->plan, component);
    const VopsResizeWindow window = item->exact_y[grid].windows[y];
    const double *weights = vops_resize_axis_weights(&item->exact_y[grid], y);
    const int left = item->x[grid].first, top = item->y[grid].first + window.start;
    for (int x = 0; x < item->x[grid].count; x++) {
        columns[x] = 0;
        for (int k = 0; k < window.count; k++)
            columns[x] += weights[k] * sample_to_filter(source, component, left + x, top + k);
    }
}

static double filter_across(const VopsResizeAxis *axis, int x, const double *columns)
{
    const VopsResizeWindow window = axis->windows[x];
    const double *weights = vops_resize_axis_weights(axis, x);
    double sum = 0;
    for (int k = 0; k < window.count; k++)
        sum += weights[k] * columns[window.start + k];
    return sum;
}

static void unpremultiply(double pixel[4], double top)
{
    const double alpha = pixel[ALPHA] < top ? pixel[ALPHA] : top;
    for (int k = 0; k < ALPHA; k++)
        pixel[k] = alpha < 0.5 ? 0 : pixel[k] * top / alpha;
}

static void make_rows(const VopsTensor *plan, const VopsTensorItem *item,
                      const VopsTensorInput *inputs, const VopsTensorOutput *output, int y0, int y1,
                      void *scratch)
{
    const Source source = {plan, item, inputs};
    double *columns = scratch;
    const size_t pitch = item->x[0].count;
    for (int y = y0; y < y1; y++) {
        for (int k = 0; k < plan->components; k++)
            filter_down(&source, k, y, columns + k * pitch);
        for (int x = 0; x < item->placement.to.width; x++) {
            double pixel[4] = {0};
            for (int k = 0; k < plan->components; k++)
                pixel[k] = filter_across(&item->exact_x[vops_tensor_grid_of(plan, k)], x,
                                         columns + k * pitch);
            if (item->premultiplies)
                unpremultiply(pixel, plan->colours.top);
            for (int channel = 0; channel < plan->dst.channels; channel++)
                vops_tensor_store(output, x, y, channel,
                                  (float)vops_tensor_channel(&plan->colours, pixel, channel));
        }
    }
}

static VopsStatus prepare(const VopsTensor *plan, VopsTensorItem *item)
{
    item->scratch_bytes = sizeof(double) * plan->components * item->x[0].count;
    return vops_tensor_item_weigh(plan, item);
}

const VopsTensorEngine vops_tensor_scalar = {
    .base = {.name = "tensor/scalar"},
    .nanos_per_sample = 3,
    .prepare = prepare,
    .rows = make_rows,
};
