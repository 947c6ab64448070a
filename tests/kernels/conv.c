/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Convolution. Every method on every runner is held to a float64 definition that is written out
 * here, and shares no code with the library but the border rule. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "conv/dsp.h"
#include "core/cpu.h"
#include "core/image.h"
#include "support/compare.h"

enum {
    MAX_WEIGHTS = VOPS_MAX_KERNEL_SIDE * VOPS_MAX_KERNEL_SIDE
};

static const VopsConvMethod methods[] = {VOPS_CONV_DIRECT, VOPS_CONV_FFT, VOPS_CONV_SEPARABLE};
static double weights[MAX_WEIGHTS];

static VopsStatus convolve(VopsContext *context, const void *params, const VopsImage *src,
                           const VopsImage *dst)
{
    VopsConv *plan;
    VopsStatus status = vops_conv_create(&plan, context, params);
    if (status != VOPS_OK)
        return status;
    const VopsConvMethod asked = ((const VopsConvParams *)params)->method;
    const bool as_asked = asked == VOPS_CONV_AUTO || vops_conv_method(plan) == asked;
    status = vops_conv_run(plan, src, dst);
    vops_conv_destroy(plan);
    CHECK(as_asked);
    return status;
}

/* Where the first tap lies for output 0. */
static int first_tap(VopsConvMode mode, int size)
{
    return mode == VOPS_CONV_SAME ? -(size / 2) : mode == VOPS_CONV_FULL ? 1 - size : 0;
}

/* The sample under a position at full resolution, or -1. */
static int sample_at(const VopsConvParams *params, int position, int subsampling, int length)
{
    return vops_border_index(params->border, (int)floor((double)position / subsampling), length);
}

/* The sum for one output at full resolution, in a plane whose samples lie step apart. */
static double window_sum(const VopsConvParams *params, const VopsShape *src, const double *plane,
                         int x, int y)
{
    const VopsConvKernel *kernel = &params->kernel;
    const int sub_x = vops_max(params->subsampling_x, 1), last = kernel->width * kernel->height - 1;
    x += first_tap(params->mode, kernel->width);
    y += first_tap(params->mode, kernel->height);
    double sum = 0;
    for (int j = 0; j < kernel->height; j++) {
        const int row = sample_at(params, y + j, vops_max(params->subsampling_y, 1), src->height);
        for (int i = 0; i < kernel->width && row >= 0; i++) {
            const int column = sample_at(params, x + i, sub_x, src->width);
            const int tap = j * kernel->width + i;
            if (column >= 0)
                sum += kernel->weights[params->flip ? last - tap : tap] *
                       (plane[(row * src->width + column) * src->channels] - params->neutral);
        }
    }
    return sum;
}

static double define_sample(const VopsConvParams *params, const VopsShape *src, const double *item,
                            int x, int y, int channel)
{
    const VopsConvKernel *kernel = &params->kernel;
    if (channel == vops_alpha_channel(params->alpha)) {
        x += first_tap(params->mode, kernel->width) + kernel->width / 2;
        y += first_tap(params->mode, kernel->height) + kernel->height / 2;
        const int row = vops_clamp(y, 0, src->height - 1);
        return item[(row * src->width + vops_clamp(x, 0, src->width - 1)) * 4 + channel];
    }
    const int sub_x = vops_max(params->subsampling_x, 1);
    const int sub_y = vops_max(params->subsampling_y, 1);
    double sum = 0;
    for (int phase = 0; phase < sub_x * sub_y; phase++)
        sum += window_sum(params, src, item + channel, x * sub_x + phase % sub_x,
                          y * sub_y + phase / sub_x);
    const double gain = params->gain ? *params->gain : 1;
    const double value = gain * sum / (sub_x * sub_y) + params->neutral + params->bias;
    const VopsShape dst = vops_shape_resolve(&params->dst);
    return dst.type == VOPS_F32 ? value : vops_saturate(value, vops_shape_top(&dst));
}

/* For free(), in the order of picture_index. */
static double *define(const VopsConvParams *params, const Picture *picture)
{
    const VopsShape src = picture->image.shape, dst = vops_shape_resolve(&params->dst);
    double *samples = calloc(picture_samples(picture), sizeof *samples);
    for (size_t i = 0; i < picture_samples(picture); i++)
        samples[i] = picture_get(picture, i);
    double *want = malloc(sizeof *want * dst.batch * dst.height * dst.width * dst.channels);
    double *next = want;
    for (int item = 0; item < dst.batch; item++)
        for (int pixel = 0; pixel < dst.width * dst.height; pixel++)
            for (int c = 0; c < dst.channels; c++)
                *next++ = define_sample(
                    params, &src, samples + picture_index(picture, item, 0, 0, 0),
                    pixel % dst.width, pixel / dst.width, params->sources ? params->sources[c] : c);
    free(samples);
    return want;
}

static double tolerance_of(const VopsConvParams *params)
{
    double magnitude = 0;
    for (int i = 0; i < params->kernel.width * params->kernel.height; i++)
        magnitude += fabs(params->kernel.weights[i] * (params->gain ? *params->gain : 1));
    const VopsSampleType type = params->src.type;
    const double unclipped = 1e-4 * (type == VOPS_U8 ? UINT8_MAX : UINT16_MAX);
    return (params->sources && type != VOPS_F32 ? unclipped : picture_tolerance(type)) *
           fmax(magnitude, 1);
}

/* Every method that suits the kernel, on every runner. Threads must not change a bit. */
static void check_picture(VopsConvParams params, const Picture *src, bool separable,
                          double tolerance)
{
    double *want = define(&params, src);
    for (int m = 0; m < COUNT_OF(methods) - !separable; m++) {
        params.method = methods[m];
        check_case("method %d, type %d, layout %d, %dx%dx%d, kernel %dx%d, mode %d, border %d",
                   params.method, params.src.type, params.src.layout, params.src.width,
                   params.src.height, params.src.channels, params.kernel.width,
                   params.kernel.height, params.mode, params.border);
        compare_with_values(convolve, &params, src, params.dst, want, tolerance);
    }
    free(want);
}

static void set_output(VopsConvParams *params)
{
    VopsRect extent;
    CHECK_OK(vops_conv_extent(&params->kernel, params->mode, params->src.width, params->src.height,
                              &extent));
    params->dst = params->src;
    params->dst.width = extent.width;
    params->dst.height = extent.height;
}

static void check_pattern(VopsConvParams params, bool separable, Pattern pattern)
{
    if (params.dst.width == 0)
        set_output(&params);
    Picture src = picture_new(params.src);
    picture_fill(&src, pattern);
    check_picture(params, &src, separable, tolerance_of(&params));
    picture_free(&src);
}

/* Weights from lowest to 1, scaled so that their magnitudes sum to 1. */
static VopsConvKernel random_kernel(int width, int height, bool separable, double lowest)
{
    double magnitude = 0;
    for (int i = 0; i < width * height; i++) {
        const bool product = separable && i >= width && i % width;
        weights[i] = product ? weights[i % width] * weights[i - i % width] / weights[0]
                             : check_random_real(lowest, 1);
        magnitude += fabs(weights[i]);
    }
    for (int i = 0; i < width * height; i++)
        weights[i] /= magnitude;
    return (VopsConvKernel){weights, width, height};
}

static VopsConvParams plain_params(VopsSampleType type, int width, int height, int channels,
                                   VopsConvKernel kernel)
{
    VopsConvParams params = {
        .src = {.type = type, .width = width, .height = height, .channels = channels},
        .kernel = kernel,
        .border = VOPS_BORDER_REFLECT101,
    };
    set_output(&params);
    return params;
}

static void expect_row(VopsConvParams params, const double *row, const double *want,
                       double tolerance)
{
    set_output(&params);
    Picture src = picture_of(params.src, row);
    for (params.method = VOPS_CONV_AUTO; params.method <= VOPS_CONV_SEPARABLE; params.method++) {
        check_case("method %d", params.method);
        compare_with_values(convolve, &params, &src, params.dst, want, tolerance);
    }
    picture_free(&src);
}

static void even_kernel_is_anchored_as_in_scipy_and_opencv(void)
{
    const double row[] = {1, 2, 3, 4};
    VopsConvParams params = {.src = {.width = 4, .height = 1}, .kernel = {(double[]){1, 10}, 2, 1}};
    expect_row(params, row, (double[]){10, 21, 32, 43}, 0);
    params.flip = true;
    expect_row(params, row, (double[]){1, 12, 23, 34}, 0);
    params.mode = VOPS_CONV_FULL;
    expect_row(params, row, (double[]){1, 12, 23, 34, 40}, 0);
    params.mode = VOPS_CONV_VALID;
    expect_row(params, row, (double[]){12, 23, 34}, 0);
}

static void nan_reaches_only_its_windows(void)
{
    const VopsConvParams params = {.src = {.type = VOPS_F32, .width = 7, .height = 1},
                                   .kernel = {(double[]){1, 1, 1}, 3, 1}};
    expect_row(params, (double[]){1, 1, 1, NAN, 1, 1, 1}, (double[]){2, 3, NAN, NAN, NAN, 3, 2},
               1e-4);
}

static void extent_follows_the_mode(void)
{
    const VopsRect want[] = {{0, 0, 10, 8}, {2, 1, 7, 6}, {-1, -1, 13, 10}};
    for (VopsConvMode mode = VOPS_CONV_SAME; mode <= VOPS_CONV_FULL; mode++) {
        VopsRect got;
        CHECK_OK(vops_conv_extent(&(VopsConvKernel){weights, 4, 3}, mode, 10, 8, &got));
        CHECK(got.x == want[mode].x && got.y == want[mode].y);
        CHECK(got.width == want[mode].width && got.height == want[mode].height);
    }
}

static void every_width_and_type(void)
{
    for (int width = 1; width <= 100; width++)
        for (VopsSampleType type = VOPS_U8; type <= VOPS_F32; type++) {
            const VopsConvKernel kernel = random_kernel(1 + width % 4, 1 + width % 8, true, 0);
            check_pattern(plain_params(type, width, 1 + width % 7, 1, kernel), true, PATTERN_NOISE);
        }
}

/* The widest block has 48 floats or 96 words. Each unrolled height comes by, and a wild float. */
static void every_tail_of_the_widest_blocks(void)
{
    for (int width = 96; width < 2 * 96; width++) {
        if (runner_skips(10))
            continue;
        const VopsSampleType type = width % 2 ? VOPS_U8 : width % 4 ? VOPS_U16 : VOPS_F32;
        const VopsConvKernel kernel = random_kernel(1 + width % 3, 1 + width % 7, true, 0);
        const VopsConvParams params = plain_params(type, width, 3 + width % 5, 1, kernel);
        Picture src = picture_new(params.src);
        picture_fill(&src, PATTERN_NOISE);
        if (type == VOPS_F32)
            picture_set(&src, width - 48, width % 8 ? NAN : INFINITY);
        runner_forget_avx512();
        check_picture(params, &src, true, tolerance_of(&params));
        runner_expect_avx512();
        picture_free(&src);
    }
}

static void every_mode_border_and_flip(void)
{
    for (int i = 0; i < 3 * 5 * 2; i++) {
        VopsConvParams params = plain_params(VOPS_F32, 29, 9, 1, random_kernel(4, 5, true, -1));
        params.mode = i % 3;
        params.border = i / 3 % 5;
        params.flip = i / 15;
        set_output(&params);
        check_pattern(params, true, PATTERN_NOISE);
    }
}

static void many_channels(void)
{
    const int counts[] = {2, 3, 4, 5, 6, 7, 9, 32, 33, 70};
    for (int i = 0; i < COUNT_OF(counts); i++)
        for (VopsSampleType type = VOPS_U8; type <= VOPS_F32; type++)
            check_pattern(plain_params(type, 13, 4, counts[i], random_kernel(3, 2, true, 0)), true,
                          PATTERN_NOISE);
}

static VopsConvParams random_params(bool separable)
{
    static double gain;
    gain = check_random_int(0, 1) ? 1 : check_random_real(-4, 4);
    const int kernel_width = check_random_int(1, 9), kernel_height = check_random_int(1, 9);
    VopsConvParams params = {
        .src = {check_random_int(VOPS_U8, VOPS_F32), check_random_int(0, 1),
                check_random_int(1, 60), check_random_int(1, 20), check_random_int(1, 4),
                check_random_int(1, 2), 0},
        .kernel = random_kernel(kernel_width, kernel_height, separable, -check_random_int(0, 1)),
        .flip = check_random_int(0, 1),
        .mode = check_random_int(VOPS_CONV_SAME, VOPS_CONV_FULL),
        .border = check_random_int(VOPS_BORDER_CONSTANT, VOPS_BORDER_WRAP),
        .gain = &gain,
        .bias = check_random_int(0, 1) * check_random_real(-200, 200),
        .neutral = check_random_int(0, 2) * 127.5,
    };
    if (params.mode == VOPS_CONV_VALID) {
        params.src.width += kernel_width - 1;
        params.src.height += kernel_height - 1;
    }
    if (params.src.type == VOPS_U16 && check_random_int(0, 1))
        params.src.depth = 10;
    if (vops_plane_channels(&params.src) == 4)
        params.alpha = check_random_int(VOPS_ALPHA_NONE, VOPS_ALPHA_LAST);
    set_output(&params);
    return params;
}

static void random_cases(void)
{
    for (int i = 0; i < (runner_is_thinned() ? 40 : 120); i++)
        check_pattern(random_params(i % 2), i % 2, check_random_int(0, PATTERN_COUNT - 1));
}

static void alpha_is_copied_exactly(void)
{
    for (int i = 0; i < 3 * 3; i++) {
        VopsConvParams params = plain_params(i % 3, 21, 7, 4, random_kernel(4, 3, true, 0));
        params.mode = i / 3;
        params.alpha = i % 2 ? VOPS_ALPHA_FIRST : VOPS_ALPHA_LAST;
        params.gain = &(double){0};
        set_output(&params);
        Picture src = picture_new(params.src);
        picture_fill(&src, PATTERN_NOISE);
        check_picture(params, &src, true, 0);
        picture_free(&src);
    }
}

static void subsampled_chroma(void)
{
    for (int i = 0; i < 30; i++) {
        VopsConvParams params = random_params(i % 2);
        params.alpha = VOPS_ALPHA_NONE;
        params.neutral = 128;
        params.subsampling_x = 2;
        params.dst.width = check_random_int(1, 30);
        params.subsampling_y = 1 + (i % 3 > 0);
        params.dst.height = i % 3 ? check_random_int(1, 12) : params.dst.height;
        check_pattern(params, i % 2, PATTERN_NOISE);
    }
}

static void sources_give_unclipped_planes(void)
{
    for (int i = 0; i < 30; i++) {
        VopsConvParams params = random_params(i % 2);
        if (i % 10 == 0) {
            params = plain_params(VOPS_U8, 270, 3, i ? 4 : 6, params.kernel);
            params.alpha = i ? VOPS_ALPHA_FIRST : VOPS_ALPHA_NONE;
        }
        int sources[5];
        params.sources = sources;
        params.dst = (VopsShape){VOPS_F32,
                                 VOPS_PLANAR,
                                 params.dst.width,
                                 params.dst.height,
                                 check_random_int(1, COUNT_OF(sources)),
                                 params.src.batch,
                                 0};
        for (int c = 0; c < params.dst.channels; c++)
            sources[c] = check_random_int(0, params.src.channels - 1);
        check_pattern(params, i % 2, PATTERN_NOISE);
    }
}

static void several_tiles_each_way(void)
{
    check_pattern(plain_params(VOPS_F32, 2100, 30, 1, random_kernel(3, 3, true, -1)), true,
                  PATTERN_NOISE);
    check_pattern(plain_params(VOPS_U8, 1400, 16, 3, random_kernel(2, 3, true, 0)), true,
                  PATTERN_NOISE);
    check_pattern(plain_params(VOPS_U16, 150, 170, 1, random_kernel(6, 7, true, 0)), true,
                  PATTERN_EXTREMES);
}

/* With 32 floats in a pixel, a few pixels are enough to be filtered where they lie. */
static void narrow_rows_of_wide_pixels(void)
{
    for (int width = 14; width <= 32; width += 3)
        if (!runner_skips(3))
            check_pattern(plain_params(VOPS_F32, width, 30, 32, random_kernel(3, 3, true, 0)), true,
                          PATTERN_NOISE);
}

/* In valid mode a kernel nearly as large as the image picks the transform's size, cheaply. */
static void every_radix(void)
{
    for (int i = 0; i < 20; i++) {
        const int width = 32 * (i + 1), height = 8 * (i * 7 % 20 + 1);
        const VopsConvKernel kernel = random_kernel(width - 2, height - 1, false, -1);
        VopsConvParams params = plain_params(VOPS_F32, width, height, 1, kernel);
        params.mode = VOPS_CONV_VALID;
        params.gain = &(double){100};
        set_output(&params);
        Picture src = picture_new(params.src);
        picture_fill(&src, PATTERN_NOISE);
        check_picture(params, &src, false, picture_tolerance(VOPS_F32));
        picture_free(&src);
    }
}

/* A kernel of over 1,024 weights is summed in parts, which only whole blocks can add up. */
static void long_kernels_on_rows_of_the_widest_blocks(void)
{
    for (int width = 48; width <= 96; width += 24) {
        const VopsConvKernel kernel = random_kernel(35, 31, false, 0);
        if (!runner_skips(3))
            check_pattern(plain_params(VOPS_F32, width, 3, 1, kernel), false, PATTERN_NOISE);
    }
}

static void kernel_larger_than_the_image(void)
{
    for (VopsBorder border = VOPS_BORDER_CONSTANT; border <= VOPS_BORDER_WRAP; border++) {
        VopsConvParams params =
            plain_params(VOPS_U16, 5, 1 + border, 2, random_kernel(41, 38, true, 0));
        params.border = border;
        check_pattern(params, true, PATTERN_NOISE);
    }
}

/* Adding a million equal terms one by one would lose hundreds of levels. */
static void largest_kernel_keeps_sixteen_bits(void)
{
    const int side = VOPS_MAX_KERNEL_SIDE;
    for (int i = 0; i < MAX_WEIGHTS; i++)
        weights[i] = 1.0 / MAX_WEIGHTS;
    VopsConvParams params = plain_params(VOPS_U16, 2, 1, 1, (VopsConvKernel){weights, side, side});
    const double flat[] = {65001, 65001};
    Picture src = picture_of(params.src, flat);
    for (int m = 0; m < COUNT_OF(methods); m++) {
        params.method = methods[m];
        check_case("method %d", params.method);
        FOR_EACH_FAST_RUNNER (runner) {
            Picture result = runner_apply(runner, convolve, &params, &src, params.dst);
            picture_expect(&result, flat, 2);
            picture_free(&result);
        }
    }
    picture_free(&src);
}

static void whole_number_kernels_are_exact(void)
{
    const double kernels[][9] = {
        {0, 0, 0, 0, 1, 0, 0, 0, 0},    {-1, 0, 1, -2, 0, 2, -1, 0, 1},
        {-1, -1, -1, 0, 0, 0, 1, 1, 1}, {0, -1, 0, -1, 5, -1, 0, -1, 0},
        {90, 0, 0, 0, -89, 0, 0, 0, 0},
    };
    for (int i = 0; i < COUNT_OF(kernels); i++) {
        VopsConvParams params = plain_params(VOPS_U8, 70, 9, 1, (VopsConvKernel){kernels[i], 3, 3});
        params.bias = 100 * (i % 2);
        Picture src = picture_new(params.src);
        for (Pattern pattern = PATTERN_NOISE; pattern <= PATTERN_EXTREMES; pattern++) {
            picture_fill(&src, pattern);
            check_picture(params, &src, i < 3, 0);
        }
        picture_free(&src);
    }
}

/* Equal weights over equal samples all round the same way, which is fixed point's worst case. */
static void box_filters_keep_every_flat_level(void)
{
    double levels[256];
    for (int i = 0; i < COUNT_OF(levels); i++)
        levels[i] = i;
    const VopsShape shape = {VOPS_U8, VOPS_PLANAR, 1, 1, COUNT_OF(levels), 1, 0};
    Picture src = picture_of(shape, levels);
    for (int side = 2; side <= (runner_is_cuda() ? 3 : runner_is_thinned() ? 15 : 80); side++) {
        for (int i = 0; i < side * side; i++)
            weights[i] = 1.0 / (side * side);
        const VopsConvParams params = {
            .src = shape,
            .dst = shape,
            .kernel = {weights, side, side},
            .border = VOPS_BORDER_REPLICATE,
            .method = side <= 13 ? VOPS_CONV_DIRECT : VOPS_CONV_SEPARABLE,
        };
        check_case("side %d", side);
        FOR_EACH_FAST_RUNNER (runner) {
            Picture result = runner_apply(runner, convolve, &params, &src, shape);
            picture_expect(&result, levels, 0);
            picture_free(&result);
        }
    }
    picture_free(&src);
}

/* The filters of 8-bit samples that a plan finds from the weights. */
typedef enum Filter {
    FILTER_BOX,
    FILTER_SYMMETRIC,
    FILTER_PAIRS,
    FILTER_COUNT,
} Filter;

enum {
    /* Small kernels get these filters only on rows of this many samples. */
    LONG_ROW = 640
};

static const char *const filter_engines[] = {"conv/box-", "conv/symmetric-", "conv/pairs-"};

/* A Gaussian whose sides are about 8 sigma. An even side has its peak between two taps. */
static VopsConvKernel gaussian_kernel(int width, int height)
{
    double sum = 0;
    for (int i = 0; i < width * height; i++) {
        const int column = i % width, row = i / width;
        const double x = (column - (width - 1) / 2.0) / (width + 1) * 8;
        const double y = (row - (height - 1) / 2.0) / (height + 1) * 8;
        sum += weights[i] = exp(-(x * x + y * y) / 2);
    }
    for (int i = 0; i < width * height; i++)
        weights[i] /= sum;
    return (VopsConvKernel){weights, width, height};
}

static VopsConvKernel kernel_for(Filter filter, int width, int height)
{
    if (filter == FILTER_SYMMETRIC)
        return gaussian_kernel(width, height);
    if (filter == FILTER_PAIRS)
        return random_kernel(width, height, false, -check_random_int(0, 1));
    for (int i = 0; i < width * height; i++)
        weights[i] = 1.0 / (width * height);
    return (VopsConvKernel){weights, width, height};
}

static VopsConvKernel small_kernel_for(Filter filter)
{
    const int most = filter == FILTER_PAIRS ? 9 : 12, width = check_random_int(1, most);
    const int least = filter == FILTER_BOX ? most + 1 - width : width > 2 ? 1 : 3;
    return kernel_for(filter, width, check_random_int(least, most));
}

static bool engine_was(const char *name)
{
    return strstr(vops_context_last_engine(runner_context(RUNNER_FAST)), name);
}

/* Holds the result to one level, whatever the gain. Tells whether the filter took the case. */
static bool check_filter_on(Filter filter, VopsConvParams params, const Picture *src)
{
    params.method = filter == FILTER_PAIRS ? VOPS_CONV_DIRECT : VOPS_CONV_SEPARABLE;
    check_case("%s, %dx%dx%d, kernel %dx%d, mode %d, border %d", filter_engines[filter],
               params.src.width, params.src.height, params.src.channels, params.kernel.width,
               params.kernel.height, params.mode, params.border);
    double *want = define(&params, src);
    compare_with_values(convolve, &params, src, params.dst, want, 1);
    free(want);
    /* With AVX-512 the quads go before the pairs, which then run only where they are forced. */
    return engine_was(filter_engines[filter]) ||
           (filter == FILTER_PAIRS && engine_was("conv/quads-"));
}

static bool check_filter(Filter filter, VopsConvParams params, Pattern pattern)
{
    Picture src = picture_new(params.src);
    picture_fill(&src, pattern);
    const bool taken = check_filter_on(filter, params, &src);
    picture_free(&src);
    return taken;
}

static void need_byte_filters(void)
{
    if (runner_is_cuda() || !vops_cpu_flags())
        check_skip("only SIMD engines have these filters");
}

/* The widest block has 128 bytes. */
static void byte_filters_on_every_tail(void)
{
    need_byte_filters();
    for (int width = 1; width <= 2 * 128 + 1; width++)
        for (Filter filter = 0; filter < FILTER_COUNT; filter++) {
            if (runner_skips(4))
                continue;
            const VopsConvKernel kernel = filter == FILTER_PAIRS
                                              ? gaussian_kernel(2 + width % 2, 2)
                                              : kernel_for(filter, 9 + width % 2, 4);
            const int more = filter == FILTER_PAIRS ? LONG_ROW : 0;
            const VopsConvParams params =
                plain_params(VOPS_U8, width + more, 1 + width % 5, 1, kernel);
            CHECK(check_filter(filter, params, PATTERN_NOISE));
        }
}

static void running_sums_keep_channels_apart(void)
{
    need_byte_filters();
    for (int channels = 1; channels <= 9; channels++) {
        const VopsConvKernel kernel = kernel_for(FILTER_BOX, 11, 3);
        const VopsConvParams params = plain_params(VOPS_U8, 150, 5, channels, kernel);
        CHECK(check_filter(FILTER_BOX, params, PATTERN_NOISE) == (channels <= 8));
    }
}

static void byte_filters_with_every_option(void)
{
    need_byte_filters();
    const int cases = runner_is_thinned() ? 40 : 150;
    for (Filter filter = 0; filter < FILTER_COUNT; filter++) {
        int taken = 0;
        for (int i = 0; i < cases; i++) {
            VopsConvParams params = random_params(false);
            params.kernel = small_kernel_for(filter);
            params.src.type = VOPS_U8;
            params.src.depth = 0;
            if (filter == FILTER_PAIRS || i % 3 == 0) {
                params.src.width += LONG_ROW / vops_plane_channels(&params.src);
                params.src.height = 1 + params.src.height / 3;
            }
            if (params.mode == VOPS_CONV_VALID) {
                params.src.width += params.kernel.width;
                params.src.height += params.kernel.height;
            }
            params.neutral = i % 2 * 128;
            set_output(&params);
            if (i % 5 == 0 && params.alpha == VOPS_ALPHA_NONE)
                params.subsampling_x = params.subsampling_y = 2;
            taken += check_filter(filter, params, i % PATTERN_COUNT);
        }
        CHECK_THAT(taken > cases / 4, "%s took only %d cases", filter_engines[filter], taken);
    }
}

/* The rings turn many times, and a row is cut into strips. */
static void byte_filters_on_tall_and_wide_images(void)
{
    need_byte_filters();
    for (Filter filter = 0; filter < FILTER_COUNT; filter++) {
        const VopsConvKernel kernel =
            filter == FILTER_PAIRS ? gaussian_kernel(2, 2) : kernel_for(filter, 10, 3);
        VopsConvParams wide = plain_params(VOPS_U8, 2100, 3, 4, kernel);
        wide.border = VOPS_BORDER_WRAP;
        wide.alpha = VOPS_ALPHA_LAST;
        CHECK(check_filter(filter, wide, PATTERN_NOISE));
        CHECK(check_filter(filter, plain_params(VOPS_U8, 214, 201, 3, kernel), PATTERN_NOISE));
    }
}

/* Black and white windows bring the 16-bit sums to their limits, and flat ones round one way. */
static void largest_blurs_keep_flat_levels(void)
{
    need_byte_filters();
    const struct {
        Filter filter;
        int width, height;
    } cases[] = {
        {FILTER_BOX, 231, 255}, {FILTER_BOX, 255, 1},       {FILTER_BOX, 1, 255},
        {FILTER_BOX, 2, 127},   {FILTER_BOX, 15, 17},       {FILTER_BOX, 16, 16},
        {FILTER_BOX, 101, 101}, {FILTER_SYMMETRIC, 81, 81}, {FILTER_SYMMETRIC, 97, 24},
        {FILTER_BOX, 255, 255}, {FILTER_BOX, 1023, 2},      {FILTER_BOX, 3, 1023},
    };
    double levels[256];
    for (int i = 0; i < COUNT_OF(levels); i++)
        levels[i] = i;
    const VopsShape shape = {VOPS_U8, VOPS_PLANAR, 1, 1, COUNT_OF(levels), 1, 0};
    Picture flat = picture_of(shape, levels);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const VopsConvKernel kernel = kernel_for(cases[i].filter, cases[i].width, cases[i].height);
        VopsConvParams params = plain_params(VOPS_U8, 17, 5, 1, kernel);
        CHECK(check_filter(cases[i].filter, params, PATTERN_EXTREMES));
        params.src = params.dst = shape;
        Picture result = runner_apply(RUNNER_FAST, convolve, &params, &flat, shape);
        picture_expect(&result, levels, 0);
        picture_free(&result);
    }
    picture_free(&flat);
}

/* The border is often several times as wide as the picture. */
static void wide_boxes_with_every_option(void)
{
    need_byte_filters();
    for (int i = 0; i < (runner_is_thinned() ? 20 : 80); i++) {
        const int side = check_random_int(256, 300), other = check_random_int(1, 4);
        const VopsConvKernel kernel =
            i % 3 ? kernel_for(FILTER_BOX, side, other) : kernel_for(FILTER_BOX, other, side);
        VopsConvParams params = plain_params(VOPS_U8, check_random_int(1, 140),
                                             check_random_int(1, 9), 1 + i % 4, kernel);
        params.border = i % 5;
        params.neutral = i % 2 * 200;
        params.gain = &(double){i % 7 ? 1 : -3};
        params.bias = i % 7 ? 0 : 500;
        params.alpha = i % 8 == 3 ? VOPS_ALPHA_LAST : VOPS_ALPHA_NONE;
        if (i % 6 < 2 && params.alpha == VOPS_ALPHA_NONE) {
            params.mode = VOPS_CONV_VALID;
            params.src.width += kernel.width;
            params.src.height += kernel.height;
        } else if (i % 11 == 0) {
            params.mode = VOPS_CONV_FULL;
        }
        set_output(&params);
        CHECK(check_filter(FILTER_BOX, params, PATTERN_NOISE));
    }
}

/* The largest sums of all come from a white picture under the largest box. */
static void largest_box_keeps_flat_levels(void)
{
    need_byte_filters();
    const int side = VOPS_MAX_KERNEL_SIDE;
    double *box = malloc(sizeof *box * side * side);
    for (int i = 0; i < side * side; i++)
        box[i] = 1.0 / side / side;
    const double levels[] = {0, 1, 254, 255};
    const VopsConvParams params = plain_params(VOPS_U8, 1, 1, 4, (VopsConvKernel){box, side, side});
    Picture flat = picture_of(params.src, levels);
    Picture result = runner_apply(RUNNER_FAST, convolve, &params, &flat, params.dst);
    CHECK(engine_was("conv/box-"));
    picture_expect(&result, levels, 0);
    picture_free(&result);
    picture_free(&flat);
    free(box);
}

static void direct_filters_of_every_size(void)
{
    need_byte_filters();
    for (int i = 0; i < 7 * 7 * 4; i++) {
        if (runner_skips(4))
            continue;
        const int width = 3 + i % 7, height = 3 + i / 7 % 7, channels = 1 + i / 49;
        /* Whole multiples of one unit suit both filters at every size. */
        for (int tap = 0; tap < width * height; tap++)
            weights[tap] = (tap ? check_random_int(-1, 3) : 1) / (1.1 * width * height);
        const VopsConvParams params =
            plain_params(VOPS_U8, LONG_ROW / channels + 1 + i % 64, 1 + i % 6, channels,
                         (VopsConvKernel){weights, width, height});
        CHECK(check_filter(FILTER_PAIRS, params, PATTERN_NOISE));
        CHECK(engine_was("conv/quads-") || !engine_was("avx512"));
    }
}

/* A sixteenth of a binomial filter's results lie half way between two levels. */
static void small_filters_round_halves_up(void)
{
    need_byte_filters();
    for (int i = 0; i < 9; i++)
        weights[i] = (1 + i % 3 % 2) * (1 + i / 3 % 2) / 16.0;
    for (int channels = 1; channels <= 5; channels++) {
        VopsConvParams params =
            plain_params(VOPS_U8, LONG_ROW, 6, channels, (VopsConvKernel){weights, 3, 3});
        Picture src = picture_new(params.src);
        picture_fill(&src, PATTERN_NOISE);
        double *want = define(&params, &src);
        Picture result = runner_apply(RUNNER_FAST, convolve, &params, &src, params.dst);
        picture_expect(&result, want, 0);
        picture_free(&result);
        free(want);
        picture_free(&src);
    }
}

/* Each kernel is a column of 1, m and 1, or of 1, 0 and -1, times a row. */
static void factored_kernels_are_exact(void)
{
    static const double columns[][3] = {{1, 2, 1}, {1, 0, -1}, {1, 1, 1}, {1, -2, 1}};
    static const double rows[][3] = {{-1, 0, 1}, {1, 2, 1}, {3, 10, 3}, {-2, 1, 5}, {1, 0, 0}};
    for (int i = 0; i < 140; i++) {
        if (runner_skips(4))
            continue;
        for (int tap = 0; tap < 9; tap++)
            weights[tap] = columns[i % 4][tap / 3] * rows[i % 5][tap % 3];
        const int channels = 1 + i / 20 % 5;
        VopsConvParams params = plain_params(VOPS_U8, LONG_ROW / channels + 1 + i, 1 + i % 7,
                                             channels, (VopsConvKernel){weights, 3, 3});
        params.method = VOPS_CONV_DIRECT;
        params.border = i % 3 ? VOPS_BORDER_REFLECT : VOPS_BORDER_CONSTANT;
        params.bias = i % 3 * 64;
        Picture src = picture_new(params.src);
        picture_fill(&src, i % 7 ? PATTERN_NOISE : PATTERN_EXTREMES);
        double *want = define(&params, &src);
        compare_with_values(convolve, &params, &src, params.dst, want, 0);
        free(want);
        picture_free(&src);
    }
}

/* Such rows would push each other out of the cache, so a tall kernel copies them whole. */
static void direct_filters_on_rows_a_page_apart(void)
{
    need_byte_filters();
    enum {
        PAGE = 4096,
        HEIGHT = 9
    };
    for (int tap = 0; tap < 21; tap++)
        weights[tap] = check_random_int(-2, 3);
    VopsConvParams params =
        plain_params(VOPS_U8, LONG_ROW, HEIGHT, 1, (VopsConvKernel){weights, 3, 7});
    params.method = VOPS_CONV_DIRECT;
    Picture src = picture_new(params.src), result = picture_new(params.dst);
    picture_fill(&src, PATTERN_NOISE);
    double *want = define(&params, &src);
    uint8_t spread[HEIGHT][PAGE];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < LONG_ROW; x++)
            spread[y][x] = (uint8_t)picture_get(&src, picture_index(&src, 0, y, x, 0));
    const VopsImage image = {.data = spread, .shape = params.src, .row_stride = PAGE};
    FOR_EACH_FAST_RUNNER (runner) {
        CHECK_OK(convolve(runner_context(runner), &params, &image, &result.image));
        picture_expect(&result, want, 0);
    }
    free(want);
    picture_free(&result);
    picture_free(&src);
}

/* Among all 512 black and white windows is the one on which the rounded weights err the most. */
static void rounded_weights_hold_on_their_worst_window(void)
{
    need_byte_filters();
    int taken = 0;
    for (int i = 0; i < 20; i++) {
        VopsConvParams params =
            plain_params(VOPS_U8, 3 * 512, 3, 1, kernel_for(FILTER_PAIRS, 3, 3));
        params.gain = &(double){check_random_real(0.5, 3)};
        params.bias = check_random_real(0, 100);
        Picture src = picture_new(params.src);
        for (int y = 0; y < 3; y++)
            for (int x = 0; x < 3 * 512; x++)
                picture_set(&src, picture_index(&src, 0, y, x, 0),
                            (x / 3 >> (3 * y + x % 3) & 1) * UINT8_MAX);
        taken += check_filter_on(FILTER_PAIRS, params, &src);
        picture_free(&src);
    }
    CHECK(taken > 5);
}

static void random_whole_number_kernels_are_exact(void)
{
    for (int i = 0; i < (runner_is_slow() ? 10 : 60); i++) {
        const int width = 1 + i % 5, height = 1 + i % 4;
        for (int tap = 0; tap < width * height; tap++)
            weights[tap] = check_random_int(-1 - i % 3, 1 + i % 3);
        VopsConvParams params =
            plain_params(VOPS_U8, LONG_ROW, 5, 1, (VopsConvKernel){weights, width, height});
        params.method = VOPS_CONV_DIRECT;
        Picture src = picture_new(params.src);
        picture_fill(&src, PATTERN_NOISE);
        double *want = define(&params, &src);
        compare_with_values(convolve, &params, &src, params.dst, want, 0);
        free(want);
        picture_free(&src);
    }
}

/* More planes than a GPU's grid has room for. */
static void long_batch(void)
{
    VopsConvParams params = plain_params(VOPS_U8, 1, 1, 1, (VopsConvKernel){&(double){1}, 1, 1});
    params.src.batch = params.dst.batch = 65600;
    Picture src = picture_new(params.src);
    picture_fill(&src, PATTERN_NOISE);
    for (params.method = VOPS_CONV_FFT; params.method <= VOPS_CONV_DIRECT; params.method++) {
        FOR_EACH_FAST_RUNNER (runner) {
            Picture result = runner_apply(runner, convolve, &params, &src, params.dst);
            picture_expect_same(&result, &src, 0);
            picture_free(&result);
        }
    }
    picture_free(&src);
}

static void rows_gigabytes_apart(void)
{
    if (runner_is_cuda())
        check_skip("needs memory that is mapped only where it is used");
    enum {
        WIDTH = 40,
        HEIGHT = 5
    };
    const ptrdiff_t stride = (ptrdiff_t)3 << 29;
    uint8_t *memory = mmap(NULL, HEIGHT * stride, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        check_skip("too little address space");
    const VopsConvKernel next_row = {(double[]){0, 0, 1}, 1, 3};
    for (int i = 0; i < 3 * COUNT_OF(methods); i++) {
        VopsConvParams params = plain_params(i % 3, WIDTH, HEIGHT, 1, next_row);
        params.method = methods[i / 3];
        params.mode = VOPS_CONV_VALID;
        set_output(&params);
        const VopsImage src = {.data = memory, .shape = params.src, .row_stride = stride};
        const VopsImage dst = {.data = memory + 1024, .shape = params.dst, .row_stride = stride};
        for (int at = 0; at < WIDTH * HEIGHT; at++)
            vops_store_sample(memory + at / WIDTH * stride, i % 3, at % WIDTH, at + i, UINT8_MAX);
        FOR_EACH_FAST_RUNNER (runner) {
            CHECK_OK(convolve(runner_context(runner), &params, &src, &dst));
            for (int at = 0; at < WIDTH * params.dst.height; at++) {
                const double got =
                    vops_load_sample(memory + 1024 + at / WIDTH * stride, i % 3, at % WIDTH);
                CHECK(fabs(got - (at + i + 2 * WIDTH)) < 0.01);
            }
        }
    }
    munmap(memory, HEIGHT * stride);
}

static void infinities_keep_their_signs_and_windows(void)
{
    const double wild[] = {NAN, INFINITY, -INFINITY};
    for (int i = 0; i < 24; i++) {
        const bool separable = i % 2;
        const VopsConvKernel kernel = random_kernel(2 + i % 5, 1 + i % 3, separable, i % 4 / -3.0);
        weights[0] = separable || i % 3 ? weights[0] : 0;
        VopsConvParams params = plain_params(VOPS_F32, 70, 24, 1 + i % 3, kernel);
        params.border = i % 5;
        Picture src = picture_new(params.src);
        picture_fill(&src, PATTERN_NOISE);
        for (int spot = 0; spot < 1 + i; spot++) {
            const int start = check_random_int(0, (int)picture_samples(&src) - 20);
            for (int run = check_random_int(0, 1) * 12; run >= 0; run--)
                picture_set(&src, start + run, wild[(spot + i) % 3]);
        }
        check_picture(params, &src, separable, tolerance_of(&params));
        picture_free(&src);
    }
}

static void huge_samples_do_not_overflow_the_transform(void)
{
    const VopsConvParams params = plain_params(VOPS_F32, 40, 20, 1, random_kernel(5, 3, true, 0));
    Picture src = picture_new(params.src);
    picture_fill(&src, PATTERN_NOISE);
    for (int i = 100; i < 300; i++)
        picture_set(&src, i, -FLT_MAX / 2);
    check_picture(params, &src, true, 1e-4 * FLT_MAX / 2);
    picture_free(&src);
}

static bool every_engine_chooses(VopsConvKernel kernel, VopsConvMethod method)
{
    const VopsConvParams params = plain_params(VOPS_F32, 640, 360, 1, kernel);
    bool chosen = true;
    FOR_EACH_FAST_RUNNER (runner) {
        VopsConv *plan;
        CHECK_OK(vops_conv_create(&plan, runner_context(runner), &params));
        chosen &= vops_conv_method(plan) == method;
        vops_conv_destroy(plan);
    }
    return chosen;
}

static void auto_takes_the_obvious_method(void)
{
    CHECK(every_engine_chooses(random_kernel(2, 2, false, 0), VOPS_CONV_DIRECT));
    CHECK(every_engine_chooses(random_kernel(63, 63, false, 0), VOPS_CONV_FFT));
    const VopsConvKernel kernel = random_kernel(5, 5, true, -1);
    for (int i = 0; i < 25; i++)
        weights[i] = (float)weights[i];
    const VopsConvParams params = plain_params(VOPS_F32, 20, 9, 1, kernel);
    check_pattern(params, true, PATTERN_NOISE);
    if (vops_cpu_flags()) /* Plain loops are no match for the FFT at this size. */
        CHECK(every_engine_chooses(random_kernel(15, 15, true, 0), VOPS_CONV_SEPARABLE));
}

static VopsStatus try_plan(VopsConvParams params)
{
    VopsConv *plan;
    const VopsStatus status = vops_conv_create(&plan, runner_context(RUNNER_FAST), &params);
    CHECK((plan != NULL) == (status == VOPS_OK));
    vops_conv_destroy(plan);
    return status;
}

/* Tries good parameters with one field changed. */
#define CHECK_REFUSES(change, status, words)                                                       \
    do {                                                                                           \
        VopsConvParams bad = good;                                                                 \
        bad.change;                                                                                \
        CHECK_FAILS(try_plan(bad), status, words);                                                 \
    } while (0)

typedef struct PartCase {
    VopsConvParams params;
    VopsRect part;
} PartCase;

/* The output begins as a copy of the source. */
static VopsStatus convolve_part(VopsContext *context, const void *arg, const VopsImage *src,
                                const VopsImage *dst)
{
    const PartCase *test = arg;
    VopsConv *plan;
    CHECK_OK(vops_copy(context, src, dst));
    CHECK_OK(vops_conv_create(&plan, context, &test->params));
    const VopsRect too_wide = {1, 0, dst->shape.width, 1};
    CHECK_FAILS(vops_conv_run_part(plan, src, dst, too_wide), VOPS_ERROR_INVALID, "not inside");
    const VopsStatus status = vops_conv_run_part(plan, src, dst, test->part);
    vops_conv_destroy(plan);
    return status;
}

typedef struct PartResult {
    const Picture *src, *whole;
    VopsRect part;
} PartResult;

static void judge_part(const Picture *got, const void *arg)
{
    const PartResult *want = arg;
    const VopsShape *shape = &got->image.shape;
    for (size_t i = 0; i < picture_samples(got); i++) {
        const int x = (int)(i / shape->channels % shape->width) - want->part.x;
        const int y = (int)(i / shape->channels / shape->width) - want->part.y;
        const bool inside = x >= 0 && x < want->part.width && y >= 0 && y < want->part.height;
        const double error = picture_get(got, i) - picture_get(inside ? want->whole : want->src, i);
        CHECK_THAT(fabs(error) <= (inside ? picture_tolerance(shape->type) : 0),
                   "%d,%d of the part is off by %g", x, y, error);
    }
}

static void a_part_equals_the_whole_and_touches_nothing_else(void)
{
    if (runner_is_cuda())
        check_skip("parts run only on the CPU");
    for (int round = 0; round < 96; round++) {
        if (runner_skips(8))
            continue;
        const int small = round / 12 % 2 ? 3 + round % 7 : 9 + 2 * (round % 5);
        const int side = round % 24 < 3 ? 261 : small; /* a box too large for 16-bit sums */
        const VopsShape shape = {round < 72 ? VOPS_U8 : round % 3, .width = 700,
                                 .height = check_random_int(2, 24), .channels = 1 + round % 4};
        /* Boxes, symmetric kernels and uneven ones each have an engine of their own. */
        double sum = 0;
        for (int i = 0; i < side * side; i++) {
            const int x = i % side, y = i / side;
            const double tent = (1. + vops_min(x, side - 1 - x)) * (1 + vops_min(y, side - 1 - y));
            sum += weights[i] = round / 4 % 3 == 0 ? 1 : round / 4 % 3 == 1 ? tent : 1 + i % 5;
        }
        const int x = check_random_int(0, round % 2 ? 3 : 699);
        const int y = check_random_int(0, shape.height - 1);
        const PartCase test = {{shape,
                                shape,
                                {weights, side, side},
                                .border = round % 5,
                                .method = round % 7 ? VOPS_CONV_AUTO : VOPS_CONV_FFT,
                                .gain = &(double){1 / sum},
                                .alpha = round % 8 == 3 ? VOPS_ALPHA_LAST : VOPS_ALPHA_NONE},
                               {x, y,
                                check_random_int(1, round % 3 ? vops_min(700 - x, 70) : 700 - x),
                                check_random_int(1, shape.height - y)}};
        check_case("round %d", round);
        Picture src = picture_new(shape);
        picture_fill(&src, PATTERN_NOISE);
        Picture whole = runner_apply(RUNNER_SCALAR, convolve, &test.params, &src, shape);
        compare_engines(convolve_part, &test, &src, shape, judge_part,
                        &(PartResult){&src, &whole, test.part});
        picture_free(&whole);
        picture_free(&src);
    }
}

static void refuses_bad_parameters(void)
{
    const VopsConvParams good = plain_params(VOPS_U8, 8, 2, 3, random_kernel(3, 3, false, 0));
    CHECK_OK(try_plan(good));
    CHECK_REFUSES(kernel.width = 0, VOPS_ERROR_INVALID, "kernel is empty");
    CHECK_REFUSES(kernel.height = 1024, VOPS_ERROR_LIMIT, "1023");
    CHECK_REFUSES(kernel.weights = NULL, VOPS_ERROR_INVALID, "no weights");
    CHECK_REFUSES(mode = VOPS_CONV_VALID, VOPS_ERROR_INVALID, "leaves nothing");
    CHECK_REFUSES(mode = VOPS_CONV_FULL, VOPS_ERROR_INVALID, "gives 10x4");
    CHECK_REFUSES(mode = 7, VOPS_ERROR_INVALID, "mode");
    CHECK_REFUSES(border = 7, VOPS_ERROR_INVALID, "border");
    CHECK_REFUSES(method = 7, VOPS_ERROR_INVALID, "method");
    CHECK_REFUSES(method = VOPS_CONV_SEPARABLE, VOPS_ERROR_INVALID, "not separable");
    CHECK_REFUSES(gain = &(double){NAN}, VOPS_ERROR_INVALID, "finite");
    CHECK_REFUSES(gain = &(double){1e300}, VOPS_ERROR_LIMIT, "gain");
    CHECK_REFUSES(bias = 1e39, VOPS_ERROR_INVALID, "finite");
    CHECK_REFUSES(subsampling_y = 3, VOPS_ERROR_INVALID, "subsampling");
    CHECK_REFUSES(alpha = VOPS_ALPHA_LAST, VOPS_ERROR_INVALID, "alpha");
    CHECK_REFUSES(dst.type = VOPS_F32, VOPS_ERROR_INVALID, "may differ only");
    CHECK_REFUSES(sources = (int[3]){0}, VOPS_ERROR_INVALID, "planar float32");
    VopsConvParams scattered = good;
    scattered.dst = (VopsShape){.type = VOPS_F32, .width = 8, .height = 2};
    scattered.sources = (int[]){3};
    CHECK_FAILS(try_plan(scattered), VOPS_ERROR_INVALID, "channel 3");
    weights[5] = NAN;
    CHECK_FAILS(try_plan(good), VOPS_ERROR_INVALID, "row 2, column 3");
}

int main(int argc, char **argv)
{
    const CheckTest tests[] = {
        CHECK_TEST(even_kernel_is_anchored_as_in_scipy_and_opencv),
        CHECK_TEST(nan_reaches_only_its_windows),
        CHECK_TEST(extent_follows_the_mode),
        CHECK_TEST(every_width_and_type),
        CHECK_TEST(every_tail_of_the_widest_blocks),
        CHECK_TEST(every_mode_border_and_flip),
        CHECK_TEST(many_channels),
        CHECK_TEST(random_cases),
        CHECK_TEST(alpha_is_copied_exactly),
        CHECK_TEST(subsampled_chroma),
        CHECK_TEST(sources_give_unclipped_planes),
        CHECK_TEST(several_tiles_each_way),
        CHECK_TEST(narrow_rows_of_wide_pixels),
        CHECK_TEST(every_radix),
        CHECK_TEST(long_kernels_on_rows_of_the_widest_blocks),
        CHECK_TEST(kernel_larger_than_the_image),
        CHECK_TEST(largest_kernel_keeps_sixteen_bits),
        CHECK_TEST(whole_number_kernels_are_exact),
        CHECK_TEST(box_filters_keep_every_flat_level),
        CHECK_TEST(byte_filters_on_every_tail),
        CHECK_TEST(running_sums_keep_channels_apart),
        CHECK_TEST(byte_filters_with_every_option),
        CHECK_TEST(byte_filters_on_tall_and_wide_images),
        CHECK_TEST(largest_blurs_keep_flat_levels),
        CHECK_TEST(wide_boxes_with_every_option),
        CHECK_TEST(largest_box_keeps_flat_levels),
        CHECK_TEST(direct_filters_of_every_size),
        CHECK_TEST(small_filters_round_halves_up),
        CHECK_TEST(factored_kernels_are_exact),
        CHECK_TEST(direct_filters_on_rows_a_page_apart),
        CHECK_TEST(rounded_weights_hold_on_their_worst_window),
        CHECK_TEST(random_whole_number_kernels_are_exact),
        CHECK_TEST(long_batch),
        CHECK_TEST(rows_gigabytes_apart),
        CHECK_TEST(infinities_keep_their_signs_and_windows),
        CHECK_TEST(huge_samples_do_not_overflow_the_transform),
        CHECK_TEST(auto_takes_the_obvious_method),
        CHECK_TEST(a_part_equals_the_whole_and_touches_nothing_else),
        CHECK_TEST(refuses_bad_parameters),
    };
    return runner_main(argc, argv, tests, COUNT_OF(tests), vops_conv_engines);
}
