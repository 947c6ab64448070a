/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <limits.h>
#include <math.h>

#include "conv/fft.h"

static bool is_wild(float sample, float limit)
{
    return !(fabsf(sample) <= limit);
}

void vops_conv_remove_wild(const ConvRepair *repair)
{
    const ConvKernel *kernel = repair->kernel;
    const float limit = vops_conv_wild_limit(kernel);
    for (int y = 0; y < repair->height + kernel->height - 1; y++) {
        float *row = repair->sums + y * repair->pitch;
        for (int x = 0; x < repair->width + kernel->width - 1; x++)
            row[x] = is_wild(row[x], limit) ? 0 : row[x];
    }
}

/* Sweeps up and to the left, keeping for each column of outputs the nearest row that has a NaN
 * within the kernel's width, so the cost does not depend on the kernel. */
static void spread_nans(const ConvRepair *repair)
{
    const ConvKernel *kernel = repair->kernel;
    int *nearest_row = repair->column_notes;
    for (int x = 0; x < repair->width; x++)
        nearest_row[x] = INT_MAX;
    for (int y = repair->height + kernel->height - 2; y >= 0; y--) {
        int nearest = INT_MAX;
        for (int x = repair->width + kernel->width - 2; x >= 0; x--) {
            nearest = isnan(repair->window[y * repair->pitch + x]) ? x : nearest;
            if (x < repair->width && nearest - x < kernel->width)
                nearest_row[x] = y;
        }
        for (int x = 0; y < repair->height && x < repair->width; x++)
            if (nearest_row[x] - y < kernel->height)
                repair->sums[y * repair->pitch + x] = NAN;
    }
}

/* Adds a run of equal samples, at [begin, end) of their row, through one row of weights. The
 * weights that lie over the run are kept as a running sum. An infinity survives only if they all
 * have one sign, which the sum of their signs tells. */
static void add_run(const ConvRepair *repair, float *sums, const double *weights, float value,
                    int begin, int end)
{
    const int taps = repair->kernel->width;
    double sum = 0;
    int count = 0, signs = 0;
    for (int x = begin - taps + 1; x < vops_min(end, repair->width); x++) {
        if (x <= begin) {
            const double entering = weights[begin - x];
            sum += entering;
            signs += (entering > 0) - (entering < 0);
            count++;
        }
        if (end - x < taps) {
            const double leaving = weights[end - x];
            sum -= leaving;
            signs -= (leaving > 0) - (leaving < 0);
            count--;
        }
        const double factor = !isinf(value) ? sum : signs == count ? 1 : signs == -count ? -1 : 0;
        if (x >= 0)
            sums[x] += (float)(factor * value);
    }
}

void vops_conv_add_wild(const ConvRepair *repair)
{
    const ConvKernel *kernel = repair->kernel;
    const float limit = vops_conv_wild_limit(kernel);
    const int width = repair->width + kernel->width - 1;
    for (int y = 0; y < repair->height + kernel->height - 1; y++) {
        const float *row = repair->window + y * repair->pitch;
        for (int x = 0, end; x < width; x = end) {
            end = x + 1;
            if (!is_wild(row[x], limit) || isnan(row[x]))
                continue;
            while (end < width && row[end] == row[x])
                end++;
            for (int j = vops_max(y - repair->height + 1, 0); j <= y && j < kernel->height; j++)
                add_run(repair, repair->sums + (y - j) * repair->pitch,
                        kernel->weights + j * kernel->width, row[x], x, end);
        }
    }
    spread_nans(repair);
}
