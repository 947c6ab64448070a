/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>
#include <stdlib.h>

#include "core/image.h"
#include "resize/plan.h"
#include "support/compare.h"

enum {
    METHODS = VOPS_RESIZE_NEAREST + 1,
    MOST_OUTPUTS = 5
};

static bool keeps_axis(int in, int out, VopsResizeGrid grid)
{
    return in == out && grid.origin == 0 && (grid.step == 0 || grid.step == 1);
}

static bool only_copies(const VopsResizeParams *p)
{
    return !p->outputs && (p->method >= VOPS_RESIZE_NEAREST_EXACT ||
                           (keeps_axis(p->src.width, p->dst.width, p->grid_x) &&
                            keeps_axis(p->src.height, p->dst.height, p->grid_y)));
}

static VopsStatus resize(VopsContext *context, const void *params, const VopsImage *src,
                         const VopsImage *dst)
{
    VopsResize *plan;
    VopsStatus status = vops_resize_create(&plan, context, params);
    /* Arm copies in scalar code. A filter whose weights leave one tap is a copy too. */
    const bool has_one_tap = status == VOPS_OK && plan->x.taps == 1 && plan->y.taps == 1;
    runner_lacks_neon(only_copies(params) || (has_one_tap && plan->copies));
    if (status == VOPS_OK)
        status = vops_resize_run(plan, src, dst);
    vops_resize_destroy(plan);
    return status;
}

static VopsResizeParams params_for(VopsShape src, int width, int height, VopsResizeMethod method)
{
    VopsResizeParams params = {.src = vops_shape_resolve(&src), .method = method};
    params.dst = params.src;
    params.dst.width = width;
    params.dst.height = height;
    return params;
}

static VopsShape shape_of(VopsSampleType type, int width, int height, int channels)
{
    return (VopsShape){.type = type, .width = width, .height = height, .channels = channels};
}

static VopsResizeParams random_params(VopsSampleType type, int channels, int methods)
{
    const int side = channels > 4 ? 24 : 70;
    VopsShape src = shape_of(type, check_random_int(1, side), check_random_int(1, side), channels);
    src.layout = check_random_int(0, 3) == 0 ? VOPS_PLANAR : VOPS_INTERLEAVED;
    src.batch = check_random_int(0, 3) == 0 ? 2 : 1;
    src.depth = type == VOPS_U16 && check_random_int(0, 1) ? 10 : 0;
    VopsResizeParams params =
        params_for(src, check_random_int(0, 7) ? check_random_int(1, side) : src.width,
                   check_random_int(0, 7) ? check_random_int(1, side) : src.height,
                   (VopsResizeMethod)check_random_int(0, methods - 1));
    params.no_antialias = check_random_int(0, 2) == 0;
    return params;
}

static void name_case(const VopsResizeParams *p)
{
    check_case("type %d, layout %d, %d channels, %dx%d to %dx%d, method %d%s%s, alpha %d%s",
               p->src.type, p->src.layout, p->src.channels, p->src.width, p->src.height,
               p->dst.width, p->dst.height, p->method, p->no_antialias ? ", plain" : "",
               p->pillow_exact ? ", as Pillow" : "", p->alpha, p->outputs ? ", converted" : "");
}

static double largest_sample(const VopsShape *shape)
{
    return shape->type == VOPS_F32 ? 1000 : vops_shape_top(shape);
}

/* Converted outputs here have gains of at most 1. */
static double tolerance_of(const VopsResizeParams *params)
{
    if (params->outputs)
        return 1e-4 * largest_sample(&params->src);
    const bool exact = params->pillow_exact || params->method >= VOPS_RESIZE_NEAREST_EXACT;
    return exact ? 0 : picture_tolerance(params->src.type);
}

static void compare_on(const VopsResizeParams *params, Pattern pattern)
{
    name_case(params);
    Picture src = picture_new(params->src);
    picture_fill(&src, pattern);
    compare_with_scalar(resize, params, &src, params->dst, tolerance_of(params));
    picture_free(&src);
}

static void compare(const VopsResizeParams *params)
{
    compare_on(params, check_random_int(0, 1) ? PATTERN_NOISE : PATTERN_EXTREMES);
}

/* For sweeps. */
static void compare_some(const VopsResizeParams *params)
{
    if (!runner_skips(3))
        compare(params);
}

static void expect(const VopsResizeParams *params, const double *values, const double *want,
                   double tolerance)
{
    name_case(params);
    Picture src = picture_of(params->src, values);
    compare_with_values(resize, params, &src, params->dst, want, tolerance);
    picture_free(&src);
}

/* The same along a row and down a column. */
static void expect_line(VopsResizeParams params, const double *values, const double *want,
                        double tolerance)
{
    expect(&params, values, want, tolerance);
    params.src.height = params.src.width;
    params.dst.height = params.dst.width;
    params.src.width = params.dst.width = 1;
    params.grid_y = params.grid_x;
    params.grid_x = (VopsResizeGrid){0};
    expect(&params, values, want, tolerance);
}

static VopsResizeParams line(VopsSampleType type, int in, int out, VopsResizeMethod method)
{
    return params_for(shape_of(type, in, 1, 1), out, 1, method);
}

static void nearest_methods_pick_by_their_rules(void)
{
    const double ramp[] = {0, 1, 2, 3, 4, 5};
    expect_line(line(VOPS_U8, 6, 2, VOPS_RESIZE_NEAREST_EXACT), ramp, (double[]){1, 4}, 0);
    expect_line(line(VOPS_U8, 6, 2, VOPS_RESIZE_NEAREST), ramp, (double[]){0, 3}, 0);
    expect_line(line(VOPS_U8, 2, 4, VOPS_RESIZE_NEAREST_EXACT), (double[]){0, 12},
                (double[]){0, 0, 12, 12}, 0);
}

static void shrinking_is_antialiased_unless_declined(void)
{
    const double spike[] = {0, 0, 0, 240, 0, 0, 0, 0};
    VopsResizeParams params = line(VOPS_F32, 8, 2, VOPS_RESIZE_BILINEAR);
    expect_line(params, spike, (double[]){42.857, 25.714}, 1e-3);
    params.no_antialias = true;
    expect_line(params, spike, (double[]){0, 0}, 0);
}

static void overshoot_saturates_at_the_depth(void)
{
    expect_line(line(VOPS_U8, 4, 8, VOPS_RESIZE_BICUBIC), (double[]){0, 0, 255, 255},
                (double[]){0, 0, 0, 52, 203, 255, 255, 255}, 0);
    VopsResizeParams params = line(VOPS_U16, 4, 8, VOPS_RESIZE_BICUBIC);
    params.src.depth = params.dst.depth = 10;
    expect_line(params, (double[]){0, 0, 1023, 1023},
                (double[]){0, 0, 0, 208, 815, 1023, 1023, 1023}, 0);
}

static void area_averages_every_sample_that_it_touches(void)
{
    expect_line(line(VOPS_F32, 5, 2, VOPS_RESIZE_AREA), (double[]){0, 3, 6, 9, 30},
                (double[]){3, 15}, 1e-5);
}

static void a_grid_shifts_the_outputs(void)
{
    const double ramp[] = {0, 40, 80, 120};
    VopsResizeParams params = line(VOPS_U8, 4, 4, VOPS_RESIZE_BILINEAR);
    params.grid_x = (VopsResizeGrid){0.25, 1};
    expect_line(params, ramp, (double[]){10, 50, 90, 120}, 0);
    params.grid_x.origin = 0.75;
    params.method = VOPS_RESIZE_NEAREST_EXACT;
    expect_line(params, ramp, (double[]){40, 80, 120, 120}, 0);
    params.method = VOPS_RESIZE_NEAREST;
    expect_line(params, ramp, ramp, 0);
}

static void every_tail_width(void)
{
    for (int width = 1; width <= 136; width++)
        for (int kind = 0; kind < 5; kind++) {
            const VopsSampleType type = kind <= VOPS_F32 ? (VopsSampleType)kind : VOPS_U8;
            const int other = check_random_int(1, 136), height = check_random_int(1, 36);
            const VopsResizeMethod method = kind == 4 ? VOPS_RESIZE_NEAREST : VOPS_RESIZE_BICUBIC;
            VopsResizeParams from = params_for(shape_of(type, width, 20, 1), other, height, method);
            VopsResizeParams to = params_for(shape_of(type, other, height, 1), width, 17, method);
            from.pillow_exact = to.pillow_exact = kind == 3;
            compare_some(&from);
            compare_some(&to);
        }
}

static int random_channels(void)
{
    return check_random_int(0, 5) ? check_random_int(1, 4) : check_random_int(5, 40);
}

static void random_sizes_and_methods(void)
{
    for (int round = 0; round < 600; round++) {
        const VopsResizeParams params = random_params(round % 3, random_channels(), METHODS);
        compare_some(&params);
    }
}

static VopsResizeGrid random_grid(int in, int out)
{
    const double step = (double)in / out * check_random_real(0.7, 1.3);
    return (VopsResizeGrid){check_random_real(-2, 2), step};
}

static void random_grids(void)
{
    for (int round = 0; round < 150; round++) {
        VopsResizeParams params = random_params(round % 3, check_random_int(1, 2), METHODS);
        params.grid_x = random_grid(params.src.width, params.dst.width);
        params.grid_y = random_grid(params.src.height, params.dst.height);
        params.pillow_exact =
            round % 6 == 0 && params.method <= VOPS_RESIZE_LANCZOS && !params.no_antialias;
        compare_some(&params);
    }
}

static void frames_of_many_tiles(void)
{
    for (int round = 0; round < 48; round++) {
        VopsResizeParams params = params_for(shape_of(round % 4 % 3, 1, 1, check_random_int(1, 4)),
                                             1, 1, (VopsResizeMethod)(round / 4 % METHODS));
        const bool shrinks = round < 24;
        VopsShape *large = shrinks ? &params.src : &params.dst;
        VopsShape *small = shrinks ? &params.dst : &params.src;
        large->width = check_random_int(1000, 1600) / large->channels;
        large->height = check_random_int(100, 160);
        small->width = large->width * 10 / check_random_int(11, 60);
        small->height = large->height * 10 / check_random_int(11, 60);
        params.pillow_exact = round % 4 == 3 && params.method <= VOPS_RESIZE_LANCZOS;
        compare_some(&params);
    }
}

static void rows_too_long_for_one_strip(void)
{
    for (int round = 0; round < 24; round++) {
        const int channels = round % 2 ? 5 : 1 + round / 2 % 4;
        const VopsShape src = shape_of(round % 3, check_random_int(7000, 9000) / channels,
                                       check_random_int(18, 40), channels);
        const bool grows = round % 8 < 2;
        const VopsResizeParams params =
            params_for(src, src.width * 10 / (grows ? 8 : check_random_int(11, 40)),
                       grows ? 41 : check_random_int(5, 20),
                       (VopsResizeMethod)check_random_int(0, VOPS_RESIZE_AREA));
        compare_some(&params);
    }
}

/* On either side of the ratios at which neighbouring outputs lie too far apart for one load. */
static void mild_ratios(void)
{
    for (int round = 0; round < 288; round++) {
        const VopsSampleType type = round % 3;
        const int least = type == VOPS_U8 ? 5 : 9;
        const VopsShape src =
            shape_of(type, check_random_int(32, 90), check_random_int(1, 40), 1 + round % 4);
        const VopsResizeParams params = params_for(
            src, src.width * check_random_int(least - 1, 20) / 10,
            1 + src.height * check_random_int(least, 20) / 10, (VopsResizeMethod)(round / 12 % 4));
        compare_some(&params);
    }
}

/* Rounding each product would add up to too much. */
static void bytes_in_long_windows(void)
{
    for (int round = 0; round < 40; round++) {
        const int width = check_random_int(5, 40), height = check_random_int(3, 20);
        const VopsShape src = shape_of(VOPS_U8, width * check_random_int(70, 150) / 10,
                                       height * check_random_int(20, 80) / 10, 1 + round % 5);
        const VopsResizeParams params =
            params_for(src, width, height, round % 2 ? VOPS_RESIZE_LANCZOS : VOPS_RESIZE_BICUBIC);
        compare_some(&params);
    }
}

/* These put the ends of windows on samples, where weights are zero and are cut off. */
static void simple_ratios(void)
{
    for (int in = 2; in <= 9; in++)
        for (int out = 1; out < in; out++)
            for (int kind = 0; kind < 2; kind++) {
                const VopsResizeParams params =
                    params_for(shape_of(VOPS_U8, 20 * in, 6 * in, 1), 20 * out, 6 * out,
                               kind ? VOPS_RESIZE_AREA : VOPS_RESIZE_BILINEAR);
                compare_some(&params);
            }
}

/* At 2:1 plain bilinear is the mean of four pixels, and at 3:1 it is the middle one of nine. */
static void expect_whole_ratio(int ratio, int width, int channels, int skipped)
{
    const VopsShape shape = shape_of(VOPS_U8, ratio * width + skipped, ratio * 3, channels);
    VopsResizeParams params = params_for(shape, width, 3, VOPS_RESIZE_BILINEAR);
    params.no_antialias = true;
    params.grid_x = (VopsResizeGrid){skipped, ratio};
    Picture src = picture_new(shape);
    picture_fill(&src, PATTERN_NOISE);
    double *want = calloc((size_t)3 * width * channels, sizeof *want);
    for (int i = 0; i < 3 * width * channels; i++) {
        const int x = skipped + i / channels % width * ratio, y = i / channels / width * ratio;
        for (int k = 0; k < 4; k++) {
            const int right = ratio == 2 ? k % 2 : 1, down = ratio == 2 ? k / 2 : 1;
            want[i] += picture_get(&src, picture_index(&src, 0, y + down, x + right, i % channels));
        }
        want[i] = floor(want[i] / 4 + 0.5);
    }
    name_case(&params);
    compare_with_values(resize, &params, &src, params.dst, want,
                        ratio == 2 ? picture_tolerance(VOPS_U8) : 0);
    free(want);
    picture_free(&src);
}

static void halves_and_thirds_at_every_tail(void)
{
    for (int width = 1; width <= 66; width++)
        for (int channels = 1; channels <= 5; channels++)
            for (int ratio = 2; ratio <= 3 && !runner_skips(3); ratio++)
                expect_whole_ratio(ratio, width, channels, check_random_int(0, 1));
}

static void wide_samples_halved_at_every_tail(void)
{
    for (int round = 0; round < 3 * 34; round++) {
        const int width = 1 + round / 3, skipped = check_random_int(0, 1);
        VopsShape shape = shape_of(round % 3 ? VOPS_U16 : VOPS_F32, 2 * width + skipped, 6, 1);
        if (round % 3 == 2)
            shape.depth = 10;
        VopsResizeParams params = params_for(shape, width, 3, VOPS_RESIZE_BILINEAR);
        params.no_antialias = true;
        params.grid_x = (VopsResizeGrid){skipped, 2};
        compare_some(&params);
    }
}

static void colour_shrunk_far_without_antialiasing(void)
{
    for (int round = 0; round < 8 * 20; round++) {
        const int width = 1 + round / 8, in = check_random_int(2 * width, 12 * width);
        VopsResizeParams params =
            params_for(shape_of(VOPS_U8, in, check_random_int(1, 20), 3 + round % 2), width,
                       check_random_int(1, 6), VOPS_RESIZE_BILINEAR);
        params.no_antialias = true;
        /* This grid puts the last taps at the very end of the row. */
        if (round % 4 >= 2)
            params.grid_x =
                (VopsResizeGrid){0.5 * in / width - check_random_real(0, 1.5), (double)in / width};
        compare_some(&params);
    }
}

static void outputs_many_times_as_tall(void)
{
    for (int round = 0; round < 48; round++) {
        const int channels = round % 4 + 1, widest = round % 8 ? 100 : 1400;
        const VopsShape src =
            shape_of(VOPS_U8, check_random_int(32, widest), check_random_int(1, 50), channels);
        VopsResizeParams params =
            params_for(src, check_random_int(1, widest), src.height * check_random_int(25, 50) / 10,
                       (VopsResizeMethod)check_random_int(0, VOPS_RESIZE_AREA));
        params.no_antialias = round % 3 == 0;
        compare_some(&params);
    }
}

/* For sweeps whose every case has AVX-512 code. */
static void compare_widest(const VopsResizeParams *params)
{
    if (runner_skips(10))
        return;
    runner_forget_avx512();
    compare(params);
    runner_expect_avx512();
}

/* From enlarging to shrinking so far that a window holds only four outputs. */
static const double RATIOS[] = {0.6, 1.2, 1.9, 2.3, 3.7, 5.2, 6.5};

static VopsResizeParams across_by(double ratio, VopsSampleType type, int width, int channels)
{
    const VopsShape src =
        shape_of(type, (int)(width * ratio) + 1, check_random_int(5, 14), channels);
    return params_for(src, width, check_random_int(1, 9),
                      (VopsResizeMethod)check_random_int(0, VOPS_RESIZE_AREA));
}

static void small_pixels_at_every_spread_and_tail(void)
{
    for (int i = 0; i < COUNT_OF(RATIOS); i++)
        for (int kind = 0; kind < 3 * 4; kind++)
            for (int width = 17; width <= 32; width++) {
                const VopsResizeParams params = across_by(RATIOS[i], kind % 3, width, 1 + kind / 3);
                compare_widest(&params);
            }
}

static void enlarging_at_every_tail(void)
{
    for (int width = 1; width <= 130; width++) {
        const VopsResizeParams params =
            params_for(shape_of(VOPS_U8, 40, 7, 1), 40 + width, 19, (VopsResizeMethod)(width % 3));
        compare_widest(&params);
    }
}

/* Rows of a little over a page are repeated without memcpy. */
static void nearest_with_pixels_of_every_size(void)
{
    for (int channels = 1; channels <= 70; channels++) {
        const int width = channels % 2 ? check_random_int(1, 40) : 4096 / channels + 1;
        const VopsResizeParams params =
            params_for(shape_of(VOPS_U8, check_random_int(1, 40), 3, channels), width, 7,
                       VOPS_RESIZE_NEAREST_EXACT);
        compare_some(&params);
    }
}

static void pillow_exact_has_the_same_bytes_everywhere(void)
{
    for (int round = 0; round < 200; round++) {
        VopsResizeParams params = random_params(VOPS_U8, round % 2 ? 4 : random_channels(), 3);
        params.no_antialias = false;
        params.pillow_exact = true;
        if (round % 2 && params.src.layout == VOPS_INTERLEAVED)
            params.alpha = (VopsAlpha)check_random_int(1, 2);
        if (round % 5 == 0) { /* so tall that Pillow goes down first */
            params.src.width = check_random_int(1, 3);
            params.src.height = check_random_int(301, 400);
        }
        compare_some(&params);
    }
}

static void huge_ratios_stay_within_tolerance(void)
{
    static const int sizes[][4] = {{32768, 1, 1, 1}, {1, 32768, 1, 1},  {1, 1, 32768, 1},
                                   {1, 2, 1, 32768}, {33, 2000, 33, 3}, {3000, 3, 5, 17}};
    for (int i = 0; i < COUNT_OF(sizes); i++)
        for (int kind = 0; kind < 4; kind++) {
            const VopsResizeMethod method = (VopsResizeMethod)check_random_int(0, 3 - kind / 3);
            VopsResizeParams params = params_for(shape_of(kind % 3, sizes[i][0], sizes[i][1], 1),
                                                 sizes[i][2], sizes[i][3], method);
            params.pillow_exact = kind == 3;
            compare_on(&params, i < 2 ? PATTERN_FLAT : PATTERN_NOISE);
        }
}

/* Such a source is prefetched in other ways. */
static void a_source_too_large_for_the_cache(void)
{
    if (runner_is_slow())
        check_skip("only the x86 engines prefetch");
    const VopsResizeParams params =
        params_for(shape_of(VOPS_U8, 4096, 644, 4), 1024, 161, VOPS_RESIZE_BILINEAR);
    compare_on(&params, PATTERN_NOISE);
}

static void rows_of_a_few_samples(void)
{
    for (int width = 1; width <= 9; width++) {
        for (VopsSampleType type = VOPS_U8; type <= VOPS_F32; type++) {
            const VopsResizeParams wider =
                params_for(shape_of(type, width, 9, 1), 40, 30, VOPS_RESIZE_BILINEAR);
            const VopsResizeParams flatter =
                params_for(shape_of(type, width + 7, 300, 2), 5, 2, VOPS_RESIZE_BILINEAR);
            compare_some(&wider);
            compare_some(&flatter);
        }
    }
}

static void the_most_channels(void)
{
    for (int kind = 0; kind < 4; kind++) {
        VopsResizeParams params = params_for(shape_of(kind % 3, 3, 3, VOPS_MAX_CHANNELS), 4, 2,
                                             kind == 1 ? VOPS_RESIZE_NEAREST : VOPS_RESIZE_BICUBIC);
        params.pillow_exact = kind == 3;
        compare(&params);
    }
}

/* A CUDA grid has at most 65535 layers. So many blocks take too long to emulate. */
static void a_batch_of_very_many_planes(void)
{
    VopsShape src = shape_of(VOPS_U8, 2, 1, 257);
    src.layout = VOPS_PLANAR;
    src.batch = runner_is_emulated() ? 2 : 257;
    const VopsResizeParams params = params_for(src, 3, 1, VOPS_RESIZE_BILINEAR);
    compare(&params);
}

static void fill_with(const Picture *picture, double value)
{
    for (size_t i = 0; i < picture_samples(picture); i++)
        picture_set(picture, i, value);
}

static void expect_picture(const Picture *got, const void *want)
{
    picture_expect_same(got, want, 0);
}

/* The tolerance would allow white to turn 254, but nobody wants that. */
static void a_flat_picture_keeps_its_level(void)
{
    for (int round = 0; round < 60; round++) {
        const VopsResizeParams params =
            params_for(shape_of(VOPS_U8, 150, 150, 1), check_random_int(2, 20 + round),
                       check_random_int(2, 20 + round), (VopsResizeMethod)(round % 4));
        name_case(&params);
        const int level = round % 3 ? check_random_int(1, 254) : 255;
        Picture src = picture_new(params.src), want = picture_new(params.dst);
        fill_with(&src, level);
        fill_with(&want, level);
        compare_engines(resize, &params, &src, params.dst, expect_picture, &want);
        picture_free(&src);
        picture_free(&want);
    }
}

static void a_nan_reaches_only_the_windows_that_hold_it(void)
{
    expect_line(line(VOPS_F32, 9, 4, VOPS_RESIZE_AREA), (double[]){1, 1, 1, NAN, 1, 1, 1, 1, 1},
                (double[]){1, NAN, 1, 1}, 1e-6);
    for (int round = 0; round < 100; round++) {
        const VopsResizeParams params = random_params(VOPS_F32, random_channels(), METHODS);
        name_case(&params);
        Picture src = picture_new(params.src);
        picture_fill(&src, PATTERN_NOISE);
        picture_set(&src, check_random() % picture_samples(&src), NAN);
        compare_with_scalar(resize, &params, &src, params.dst, tolerance_of(&params));
        picture_free(&src);
    }
}

/* Permutes pick samples beside a window too, and rows are filtered down together. */
static void wild_floats_beside_a_window_stay_out(void)
{
    const double wild[] = {NAN, INFINITY, -INFINITY};
    for (int round = 0; round < COUNT_OF(RATIOS) * 4 * COUNT_OF(wild); round++) {
        VopsResizeParams params =
            across_by(RATIOS[round / 12], VOPS_F32, check_random_int(30, 50), 1 + round % 4);
        params.src.height = check_random_int(30, 50);
        params.dst.height = check_random_int(12, 24) + (params.src.width < params.dst.width) * 40;
        name_case(&params);
        Picture src = picture_new(params.src);
        picture_fill(&src, PATTERN_NOISE);
        for (int spot = 0; spot < 4; spot++)
            picture_set(&src, check_random() % picture_samples(&src), wild[round % 3]);
        picture_set(&src, picture_samples(&src) - 1, wild[round % 3]);
        runner_forget_avx512();
        compare_with_scalar(resize, &params, &src, params.dst, tolerance_of(&params));
        runner_expect_avx512();
        picture_free(&src);
    }
}

static void clear_pixels_lend_no_colour(void)
{
    VopsResizeParams params = params_for(shape_of(VOPS_U8, 8, 1, 4), 4, 1, VOPS_RESIZE_AREA);
    params.alpha = VOPS_ALPHA_LAST;
    const double pixels[8][4] = {
        {200, 0, 0, 254},  {0, 255, 0, 0},    {9, 9, 9, 0},     {7, 7, 7, 0},
        {10, 20, 30, 255}, {30, 40, 50, 255}, {100, 0, 0, 150}, {0, 0, 100, 50},
    };
    expect(&params, *pixels,
           (double[]){200, 0, 0, 127, 0, 0, 0, 0, 20, 30, 40, 255, 75, 0, 25, 100}, 0);
    params.dst = params.src;
    expect(&params, *pixels, *pixels, 0);
}

/* Alpha that is opaque but for a patch, or noise. */
static void fill_alpha(const Picture *picture, int alpha, bool mostly_opaque)
{
    const VopsShape *shape = &picture->image.shape;
    const double opaque = fmax(vops_shape_top(shape), 1);
    for (size_t pixel = 0; pixel < picture_samples(picture) / 4; pixel++) {
        const bool noisy = !mostly_opaque || (pixel / 8) % 500 == 30;
        picture_set(picture, 4 * pixel + alpha,
                    noisy ? opaque * check_random_int(0, 255) / 255 : opaque);
    }
}

static double premultiplied(const Picture *picture, size_t index, int alpha)
{
    const double opaque = fmax(vops_shape_top(&picture->image.shape), 1);
    const double cover = picture_get(picture, index / 4 * 4 + alpha) / opaque;
    return picture_get(picture, index) * (index % 4 == (size_t)alpha ? 1 : cover);
}

typedef struct WithAlpha {
    Picture scalar;
    int alpha;
    double tolerance;
} WithAlpha;

static void expect_premultiplied(const Picture *got, const void *arg)
{
    const WithAlpha *wanted = arg;
    for (size_t i = 0, count = picture_samples(got); i < count; i++) {
        const double fast = premultiplied(got, i, wanted->alpha);
        const double want = premultiplied(&wanted->scalar, i, wanted->alpha);
        CHECK_THAT(fabs(fast - want) <= wanted->tolerance, "sample %zu is %g, not %g", i, fast,
                   want);
    }
}

static void compare_premultiplied(const VopsResizeParams *params, bool mostly_opaque)
{
    name_case(params);
    const int alpha = vops_alpha_channel(params->alpha);
    Picture src = picture_new(params->src);
    picture_fill(&src, PATTERN_NOISE);
    fill_alpha(&src, alpha, mostly_opaque);
    /* The colour and the alpha are each rounded, and either may go the other way. */
    const double tolerance = tolerance_of(params) + (params->src.type != VOPS_F32);
    WithAlpha wanted = {runner_apply(RUNNER_SCALAR, resize, params, &src, params->dst), alpha,
                        tolerance};
    compare_engines(resize, params, &src, params->dst, expect_premultiplied, &wanted);
    picture_free(&wanted.scalar);
    picture_free(&src);
}

static void alpha_is_premultiplied(void)
{
    for (int round = 0; round < 120; round++) {
        /* A float colour has no bound where a negative weight brings its alpha near 0. */
        VopsResizeParams params = random_params(round % 3, 4, round % 3 == VOPS_F32 ? 1 : 4);
        params.src.layout = params.dst.layout = VOPS_INTERLEAVED;
        params.alpha = (VopsAlpha)check_random_int(1, 2);
        compare_premultiplied(&params, round % 2);
    }
}

/* An output that falls on a source row has one tap, so the next window starts above its own. */
static void alpha_where_a_window_starts_above_the_last(void)
{
    for (int round = 0; round < 4; round++) {
        VopsResizeParams params =
            params_for(shape_of(VOPS_U8, 40, 12, 4), 30, 36, VOPS_RESIZE_BICUBIC);
        params.alpha = VOPS_ALPHA_LAST;
        compare_premultiplied(&params, true);
    }
}

static void bytes_with_alpha_at_every_spread_and_tail(void)
{
    for (int round = 0; round < COUNT_OF(RATIOS) * 16; round++) {
        if (runner_skips(10))
            continue;
        VopsResizeParams params = across_by(RATIOS[round / 16], VOPS_U8, 65 + round % 16, 4);
        params.method = round % 3 ? VOPS_RESIZE_BILINEAR : VOPS_RESIZE_BICUBIC;
        params.dst.height = check_random_int(4, 13);
        params.alpha = (VopsAlpha)check_random_int(1, 2);
        runner_forget_avx512();
        compare_premultiplied(&params, check_random_int(0, 1));
        runner_expect_avx512();
    }
}

static void convert_to(VopsResizeParams *params, const VopsResizeOutput *outputs, int count,
                       VopsLayout layout)
{
    params->outputs = outputs;
    params->dst.type = VOPS_F32;
    params->dst.depth = 0;
    params->dst.channels = count;
    params->dst.layout = layout;
}

static void outputs_are_picked_scaled_and_clipped(void)
{
    const VopsResizeOutput outputs[] = {{2, 0.5, 1}, {0, -1, 0}};
    for (VopsLayout layout = 0; layout <= VOPS_PLANAR; layout++) {
        VopsResizeParams params = params_for(shape_of(VOPS_U8, 2, 1, 4), 1, 1, VOPS_RESIZE_AREA);
        params.alpha = VOPS_ALPHA_LAST;
        convert_to(&params, outputs, 2, layout);
        expect(&params, (double[]){10, 0, 0, 150, 20, 0, 100, 50}, (double[]){13.5, -12.5}, 1e-4);
    }
    VopsResizeParams params = line(VOPS_U8, 4, 8, VOPS_RESIZE_BICUBIC);
    convert_to(&params, outputs + 1, 1, VOPS_PLANAR);
    expect_line(params, (double[]){0, 0, 255, 255},
                (double[]){0, 0, 0, -51.797, -203.203, -255, -255, -255}, 1e-3);
}

static void random_outputs(void)
{
    for (int round = 0; round < 200; round++) {
        const bool pillow = round % 4 == 3;
        VopsResizeParams params =
            random_params(round % 4 % 3, random_channels(), pillow ? 3 : METHODS);
        params.pillow_exact = pillow && !params.no_antialias;
        if (params.pillow_exact && vops_plane_channels(&params.src) == 4)
            params.alpha = VOPS_ALPHA_FIRST;
        VopsResizeOutput outputs[MOST_OUTPUTS];
        for (int c = 0; c < MOST_OUTPUTS; c++)
            outputs[c] = (VopsResizeOutput){check_random_int(0, params.src.channels - 1),
                                            check_random_real(-1, 1), check_random_real(-9, 9)};
        convert_to(&params, outputs, check_random_int(1, MOST_OUTPUTS), check_random_int(0, 1));
        compare_some(&params);
    }
}

static void more_outputs_than_a_vector_holds(void)
{
    VopsResizeOutput outputs[17];
    for (int c = 0; c < COUNT_OF(outputs); c++)
        outputs[c] = (VopsResizeOutput){c % 3, 1.0 / (1 + c), c};
    for (int count = COUNT_OF(outputs) - 1; count <= COUNT_OF(outputs); count++) {
        VopsResizeParams params =
            params_for(shape_of(VOPS_U8, 50, 12, 3), 21, 5, VOPS_RESIZE_BILINEAR);
        convert_to(&params, outputs, count, VOPS_INTERLEAVED);
        compare(&params);
    }
}

static void model_inputs_at_every_spread_and_tail(void)
{
    const VopsResizeOutput outputs[] = {{2, 0.5, -3}, {0, -1, 7}, {1, 1, 0}, {0, 0.25, 1}};
    for (int i = 0; i < COUNT_OF(RATIOS); i++)
        for (int width = 17; width <= 32; width++) {
            const VopsLayout layout = check_random_int(0, 1);
            VopsResizeParams params =
                across_by(RATIOS[i], check_random_int(0, 2), width, check_random_int(3, 4));
            params.src.layout = layout == VOPS_PLANAR && width % 3 == 0 ? layout : VOPS_INTERLEAVED;
            convert_to(&params, outputs, check_random_int(1, COUNT_OF(outputs)), layout);
            compare_widest(&params);
        }
}

/* So far apart that each pixel has a window of its own. */
static void three_channels_shrunk_far(void)
{
    for (int round = 0; round < 72; round++) {
        const VopsSampleType type = round % 2 ? VOPS_U16 : VOPS_F32;
        VopsResizeParams params = across_by(check_random_real(8, 20), type, 1 + round / 3, 3);
        params.src.height = check_random_int(1, 20 * params.dst.height);
        compare_widest(&params);
    }
}

static void expect_refusal(VopsResizeParams params, VopsStatus status, const char *words)
{
    VopsResize *plan;
    CHECK_FAILS(vops_resize_create(&plan, runner_context(RUNNER_FAST), &params), status, words);
    CHECK(plan == NULL);
}

static void bad_parameters_are_refused(void)
{
    const VopsResizeParams good = line(VOPS_U8, 8, 4, VOPS_RESIZE_BILINEAR);
    expect_refusal(line(VOPS_U8, 8, 0, 0), VOPS_ERROR_INVALID, "the output is empty");
    expect_refusal(line(VOPS_U8, 8, VOPS_MAX_SIDE + 1, 0), VOPS_ERROR_LIMIT, "32768");
    expect_refusal(line(VOPS_U8, 8, 4, (VopsResizeMethod)METHODS), VOPS_ERROR_INVALID, "method");
    VopsResizeParams params = good;
    params.dst.channels = 3;
    expect_refusal(params, VOPS_ERROR_INVALID, "only in width and height");
    params = good;
    params.alpha = VOPS_ALPHA_LAST;
    expect_refusal(params, VOPS_ERROR_INVALID, "4 interleaved channels");

    params = line(VOPS_U16, 8, 4, VOPS_RESIZE_BILINEAR);
    params.pillow_exact = true;
    expect_refusal(params, VOPS_ERROR_INVALID, "8-bit");
    params = good;
    params.pillow_exact = params.no_antialias = true;
    expect_refusal(params, VOPS_ERROR_INVALID, "antialiasing");

    const VopsResizeGrid grids[] = {{1, 0}, {0, -1}, {NAN, 1}, {0, INFINITY}, {1e300, 1}, {0, 99}};
    for (int i = 0; i < COUNT_OF(grids); i++) {
        params = good;
        params.grid_x = grids[i];
        expect_refusal(params, VOPS_ERROR_INVALID, "grid");
    }

    params = good;
    params.outputs = &(VopsResizeOutput){1, 1, 0};
    expect_refusal(params, VOPS_ERROR_INVALID, "float32");
    convert_to(&params, params.outputs, 1, VOPS_PLANAR);
    expect_refusal(params, VOPS_ERROR_INVALID, "takes channel 1");
    params.outputs = &(VopsResizeOutput){0, INFINITY, 0};
    expect_refusal(params, VOPS_ERROR_INVALID, "not finite");
}

static void an_image_of_another_shape_is_refused(void)
{
    const VopsResizeParams params = line(VOPS_U8, 8, 4, VOPS_RESIZE_BILINEAR);
    VopsContext *context = runner_context(RUNNER_FAST);
    VopsImage image;
    CHECK_OK(vops_image_alloc(context, &params.src, &image));
    CHECK_FAILS(resize(context, &params, &image, &image), VOPS_ERROR_INVALID, "the output is 8x1");
    vops_image_free(context, &image);
}

int main(int argc, char **argv)
{
    static const CheckTest tests[] = {
        CHECK_TEST(nearest_methods_pick_by_their_rules),
        CHECK_TEST(shrinking_is_antialiased_unless_declined),
        CHECK_TEST(overshoot_saturates_at_the_depth),
        CHECK_TEST(area_averages_every_sample_that_it_touches),
        CHECK_TEST(a_grid_shifts_the_outputs),
        CHECK_TEST(every_tail_width),
        CHECK_TEST(random_sizes_and_methods),
        CHECK_TEST(random_grids),
        CHECK_TEST(frames_of_many_tiles),
        CHECK_TEST(rows_too_long_for_one_strip),
        CHECK_TEST(mild_ratios),
        CHECK_TEST(bytes_in_long_windows),
        CHECK_TEST(simple_ratios),
        CHECK_TEST(halves_and_thirds_at_every_tail),
        CHECK_TEST(wide_samples_halved_at_every_tail),
        CHECK_TEST(colour_shrunk_far_without_antialiasing),
        CHECK_TEST(outputs_many_times_as_tall),
        CHECK_TEST(small_pixels_at_every_spread_and_tail),
        CHECK_TEST(enlarging_at_every_tail),
        CHECK_TEST(nearest_with_pixels_of_every_size),
        CHECK_TEST(pillow_exact_has_the_same_bytes_everywhere),
        CHECK_TEST(huge_ratios_stay_within_tolerance),
        CHECK_TEST(a_source_too_large_for_the_cache),
        CHECK_TEST(rows_of_a_few_samples),
        CHECK_TEST(the_most_channels),
        CHECK_TEST(a_batch_of_very_many_planes),
        CHECK_TEST(a_flat_picture_keeps_its_level),
        CHECK_TEST(a_nan_reaches_only_the_windows_that_hold_it),
        CHECK_TEST(wild_floats_beside_a_window_stay_out),
        CHECK_TEST(clear_pixels_lend_no_colour),
        CHECK_TEST(alpha_is_premultiplied),
        CHECK_TEST(alpha_where_a_window_starts_above_the_last),
        CHECK_TEST(bytes_with_alpha_at_every_spread_and_tail),
        CHECK_TEST(outputs_are_picked_scaled_and_clipped),
        CHECK_TEST(random_outputs),
        CHECK_TEST(more_outputs_than_a_vector_holds),
        CHECK_TEST(model_inputs_at_every_spread_and_tail),
        CHECK_TEST(three_channels_shrunk_far),
        CHECK_TEST(bad_parameters_are_refused),
        CHECK_TEST(an_image_of_another_shape_is_refused),
    };
    return runner_main(argc, argv, tests, COUNT_OF(tests), vops_resize_engines);
}
