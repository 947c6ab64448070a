/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "conv/kernel.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "core/arith.h"
#include "core/context.h"
#include "core/status.h"

/* Keeps the sums of any integer image, and of its spectrum, far inside a float's range. */
#define MAX_MAGNITUDE 1e20

/* The share of its magnitude by which a separable kernel may miss column * row. It lets in weights
 * that were written with six digits, and moves a 16-bit result by a quarter of a level at most. */
#define SEPARABLE_SLACK 4e-6

/* One direction of the kernel. */
typedef struct Axis {
    int size;  /* as given */
    int start; /* where its first tap lies for output 0, at full resolution */
    int subsampling;
} Axis;

static VopsStatus check_size_and_mode(const VopsConvKernel *kernel, VopsConvMode mode)
{
    if (kernel->width < 1 || kernel->height < 1)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "the kernel is empty: %dx%d", kernel->width,
                         kernel->height);
    if (kernel->width > VOPS_MAX_KERNEL_SIDE || kernel->height > VOPS_MAX_KERNEL_SIDE)
        return VOPS_FAIL(VOPS_ERROR_LIMIT, "the kernel is %dx%d, past the limit of %d a side",
                         kernel->width, kernel->height, VOPS_MAX_KERNEL_SIDE);
    if ((unsigned)mode > VOPS_CONV_FULL)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "unknown convolution mode %d", (int)mode);
    return VOPS_OK;
}

static int first_tap(VopsConvMode mode, int size)
{
    return mode == VOPS_CONV_SAME ? -(size / 2) : mode == VOPS_CONV_VALID ? 0 : 1 - size;
}

static int growth(VopsConvMode mode, int size)
{
    return mode == VOPS_CONV_SAME ? 0 : mode == VOPS_CONV_VALID ? 1 - size : size - 1;
}

VopsStatus vops_conv_extent(const VopsConvKernel *kernel, VopsConvMode mode, int width, int height,
                            VopsRect *extent)
{
    VOPS_TRY(check_size_and_mode(kernel, mode));
    VOPS_TRY(vops_shape_check(&(VopsShape){.width = width, .height = height}));
    *extent = (VopsRect){
        first_tap(mode, kernel->width) + kernel->width / 2,
        first_tap(mode, kernel->height) + kernel->height / 2,
        width + growth(mode, kernel->width),
        height + growth(mode, kernel->height),
    };
    if (extent->width < 1 || extent->height < 1)
        return VOPS_FAIL(VOPS_ERROR_INVALID,
                         "mode valid leaves nothing: the %dx%d kernel does not fit in %dx%d",
                         kernel->width, kernel->height, width, height);
    return VOPS_OK;
}

static VopsStatus check_numbers(const VopsConvParams *params)
{
    const VopsConvKernel *given = &params->kernel;
    if (!given->weights)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "the kernel has no weights");
    for (int i = 0; i < given->width * given->height; i++)
        if (!isfinite(given->weights[i]))
            return VOPS_FAIL(VOPS_ERROR_INVALID, "the weight in row %d, column %d is not finite",
                             i / given->width + 1, i % given->width + 1);
    if (params->gain && !isfinite(*params->gain))
        return VOPS_FAIL(VOPS_ERROR_INVALID, "the gain must be finite");
    if (!(fabs(params->bias) <= FLT_MAX && fabs(params->neutral) <= FLT_MAX))
        return VOPS_FAIL(VOPS_ERROR_INVALID,
                         "the bias (%g) and the neutral value (%g) must be finite as float32",
                         params->bias, params->neutral);
    if ((unsigned)params->subsampling_x > 2 || (unsigned)params->subsampling_y > 2)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "subsampling must be 1 or 2, not %dx%d",
                         params->subsampling_x, params->subsampling_y);
    return VOPS_OK;
}

/* The sample of the image's own grid that lies under a tap. */
static int sample_under(const Axis *axis, int tap)
{
    const int position = axis->start + tap;
    return (position - vops_modulo(position, axis->subsampling)) / axis->subsampling;
}

static int folded_size(const Axis *axis)
{
    return sample_under(axis, axis->size + axis->subsampling - 2) - sample_under(axis, 0) + 1;
}

/* Adds the kernel as it lies for one of the full-resolution outputs that a sample averages. */
static void add_phase(ConvKernel *kernel, const VopsConvParams *params, const Axis *x,
                      const Axis *y, int phase)
{
    const int count = x->size * y->size;
    const double scale = (params->gain ? *params->gain : 1) / (x->subsampling * y->subsampling);
    for (int j = 0; j < y->size; j++) {
        const int row = sample_under(y, j + phase / x->subsampling) - kernel->top;
        for (int i = 0; i < x->size; i++) {
            const int column = sample_under(x, i + phase % x->subsampling) - kernel->left;
            const int index = j * x->size + i;
            kernel->weights[row * kernel->width + column] +=
                scale * params->kernel.weights[params->flip ? count - 1 - index : index];
        }
    }
}

/* Sums of signed rows and columns, rather than one row and one column, so that the rounding of the
 * given weights averages out. Gives the magnitude of what column * row misses. */
static double fit_factors(const ConvKernel *kernel, double *row, double *column)
{
    const int width = kernel->width, count = width * kernel->height;
    const double *weights = kernel->weights;
    int peak = 0;
    for (int i = 0; i < count; i++)
        if (fabs(weights[i]) > fabs(weights[peak]))
            peak = i;
    for (int i = 0; i < count; i++) {
        const int x = i % width, y = i / width;
        row[x] += copysign(1, weights[y * width + peak % width] * weights[peak]) * weights[i];
        column[y] += copysign(1, weights[peak - peak % width + x]) * weights[i];
    }
    for (int y = 0; y < kernel->height && kernel->magnitude > 0; y++)
        column[y] /= kernel->magnitude;
    double missed = 0;
    for (int i = 0; i < count; i++)
        missed += fabs(weights[i] - row[i % width] * column[i / width]);
    return missed;
}

static VopsStatus find_factors(ConvKernel *kernel)
{
    double *factors = vops_alloc(kernel->width + kernel->height, sizeof *factors);
    if (!factors)
        return VOPS_ERROR_MEMORY;
    if (fit_factors(kernel, factors, factors + kernel->width) >
        SEPARABLE_SLACK * kernel->magnitude) {
        free(factors);
        return VOPS_OK;
    }
    kernel->row = factors;
    kernel->column = factors + kernel->width;
    return VOPS_OK;
}

VopsStatus vops_conv_kernel_init(ConvKernel *kernel, const VopsConvParams *params)
{
    *kernel = (ConvKernel){0};
    const VopsConvKernel *given = &params->kernel;
    VOPS_TRY(check_size_and_mode(given, params->mode));
    VOPS_TRY(check_numbers(params));
    const Axis x = {given->width, first_tap(params->mode, given->width),
                    vops_max(params->subsampling_x, 1)};
    const Axis y = {given->height, first_tap(params->mode, given->height),
                    vops_max(params->subsampling_y, 1)};
    *kernel = (ConvKernel){
        .width = folded_size(&x),
        .height = folded_size(&y),
        .left = sample_under(&x, 0),
        .top = sample_under(&y, 0),
        .anchor_x = sample_under(&x, x.size / 2),
        .anchor_y = sample_under(&y, y.size / 2),
    };
    const int count = kernel->width * kernel->height;
    kernel->weights = vops_alloc(count, sizeof *kernel->weights);
    if (!kernel->weights)
        return VOPS_ERROR_MEMORY;
    for (int phase = 0; phase < x.subsampling * y.subsampling; phase++)
        add_phase(kernel, params, &x, &y, phase);

    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += kernel->weights[i];
        kernel->magnitude += fabs(kernel->weights[i]);
    }
    if (!(kernel->magnitude <= MAX_MAGNITUDE))
        return VOPS_FAIL(VOPS_ERROR_LIMIT, "gain * sum|kernel| is %g, past the limit of %g",
                         kernel->magnitude, MAX_MAGNITUDE);
    kernel->offset = params->neutral * (1 - sum) + params->bias;
    return find_factors(kernel);
}

void vops_conv_kernel_free(ConvKernel *kernel)
{
    free(kernel->weights);
    free(kernel->row);
}

float vops_conv_single(double weight)
{
    return weight == 0 ? 0 : (float)copysign(fmax(fabs(weight), 1e-36), weight);
}

float vops_conv_wild_limit(const ConvKernel *kernel)
{
    return (float)(1e30 / fmax(kernel->magnitude, 1));
}
