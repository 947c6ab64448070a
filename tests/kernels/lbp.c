/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* LBP rotation: known values, and every back end against the scalar definition. */
#include <math.h>

#include "lbp/plan.h"
#include "support/compare.h"

static VopsStatus run_lbp(VopsContext *context, const void *params, const VopsImage *src,
                          const VopsImage *dst)
{
    VopsLbp *plan;
    VopsStatus status = vops_lbp_create(&plan, context, params);
    if (status == VOPS_OK)
        status = vops_lbp_run(plan, src, dst);
    vops_lbp_destroy(plan);
    return status;
}

static void expect(VopsLbpParams params, const double *values, int width, int height,
                   const double *want)
{
    VopsShape dst;
    CHECK_OK(vops_lbp_output_shape(&params, &dst));
    CHECK(dst.width == width && dst.height == height);
    Picture src = picture_of(params.src, values);
    compare_with_values(run_lbp, &params, &src, dst, want, 0);
    picture_free(&src);
}

static VopsShape grey(VopsSampleType type, int width, int height)
{
    return (VopsShape){.type = type, .width = width, .height = height};
}

static void the_documented_window(void)
{
    const double window[] = {10, 20, 30, 80, 50, 40, 70, 60, 5};
    for (VopsSampleType type = VOPS_U8; type <= VOPS_F32; type++) {
        expect((VopsLbpParams){.src = grey(type, 3, 3)}, window, 3, 3,
               (double[]){60, 70, 80, 5, 50, 10, 40, 30, 20});
        expect((VopsLbpParams){.src = grey(type, 3, 3), .output = VOPS_LBP_CODES}, window, 1, 1,
               (double[]){7});
    }
}

static void a_flat_frame_is_unchanged_with_code_255(void)
{
    double flat[7 * 7];
    for (int i = 0; i < COUNT_OF(flat); i++)
        flat[i] = 0.1F;
    for (int size = 3; size <= 7; size += 2) {
        VopsLbpParams params = {.src = grey(VOPS_F32, size, size), .kernel_size = size};
        expect(params, flat, size, size, flat);
        params.output = VOPS_LBP_CODES;
        expect(params, flat, 1, 1, (double[]){255});
    }
}

static void ties_stay_or_take_the_smallest_ring(void)
{
    const double window[] = {5, 6, 7, 4, 1, 2, 3, 9, 2};
    VopsLbpParams params = {.src = grey(VOPS_U8, 3, 3)};
    expect(params, window, 3, 3, window);
    params.tie_break = VOPS_LBP_TIE_INVARIANT;
    expect(params, window, 3, 3, (double[]){2, 2, 9, 7, 1, 3, 6, 5, 4});
}

static void leftovers_and_padding_are_part_of_the_output(void)
{
    expect((VopsLbpParams){.src = grey(VOPS_U8, 2, 1)}, (double[]){8, 9}, 2, 1, (double[]){8, 9});
    expect((VopsLbpParams){.src = grey(VOPS_U16, 3, 1), .padding = 1}, (double[]){5, 7, 9}, 5, 3,
           (double[]){7, 0, 0, 0, 0, 0, 5, 0, 9, 0, 0, 0, 0, 0, 0});
}

static void alpha_is_copied_or_opaque(void)
{
    const double window[] = {10, 20, 30, 80, 50, 40, 70, 60, 5};
    const double turned[] = {60, 70, 80, 5, 50, 10, 40, 30, 20};
    double values[9 * 4], want[9 * 4];
    for (int i = 0; i < COUNT_OF(values); i++) {
        values[i] = window[i / 4];
        want[i] = i % 4 == 3 ? window[i / 4] : turned[i / 4];
    }
    VopsLbpParams params = {.src = {.width = 3, .height = 3, .channels = 4}};
    params.alpha = VOPS_ALPHA_LAST;
    expect(params, values, 3, 3, want);
    params.alpha = VOPS_ALPHA_FIRST;
    params.output = VOPS_LBP_CODES;
    expect(params, values, 1, 1, (double[]){255, 7, 7, 7});
}

/* Floats that compare oddly, among ties. */
static void add_odd_floats(const Picture *picture)
{
    const double odd[] = {NAN, -NAN, INFINITY, -INFINITY, -0.0, -1};
    for (size_t i = 0; i < picture_samples(picture); i++)
        if (check_random_int(0, 3) == 0)
            picture_set(picture, i, odd[check_random_int(0, COUNT_OF(odd) - 1)]);
}

static void compare(VopsLbpParams params, Pattern pattern)
{
    const VopsShape *shape = &params.src;
    check_case("type %d, layout %d, %dx%dx%d, batch %d, size %d, stride %d, padding %d, "
               "tie-break %d, output %d, alpha %d, pattern %d",
               shape->type, shape->layout, shape->width, shape->height, shape->channels,
               shape->batch, params.kernel_size, params.stride, params.padding, params.tie_break,
               params.output, params.alpha, pattern);
    VopsShape dst;
    CHECK_OK(vops_lbp_output_shape(&params, &dst));
    Picture src = picture_new(*shape);
    picture_fill(&src, pattern);
    if (shape->type == VOPS_F32 && pattern == PATTERN_FEW && check_random_int(0, 1))
        add_odd_floats(&src);
    compare_with_scalar(run_lbp, &params, &src, dst, 0);
    picture_free(&src);
}

static void every_width(void)
{
    for (int width = 1; width <= 115; width++) {
        for (int size = 3; size <= 7; size += 2) {
            VopsLbpParams params = {.src = grey(VOPS_U8, width, 3 * size), .kernel_size = size};
            compare(params, PATTERN_NOISE);
            params.src.type = width % 2 ? VOPS_F32 : VOPS_U16;
            params.src.width = (width + 1) / 2;
            compare(params, PATTERN_NOISE);
        }
    }
}

/* AVX-512 takes all windows that lie side by side, except short rows of them in a float plane. */
static void compare_side_by_side(VopsShape src, int size, int padding, Pattern pattern)
{
    const bool is_short_float_row = src.type == VOPS_F32 && src.channels == 1 && size == 3 &&
                                    padding == 0 && src.width >= 6 && src.width < 48;
    runner_forget_avx512();
    compare((VopsLbpParams){.src = src, .kernel_size = size, .padding = padding}, pattern);
    if (is_short_float_row)
        runner_expect_no_avx512();
    else
        runner_expect_avx512();
}

/* Past two groups of three vectors of 64 bytes, with ties and with floats that compare oddly. */
static void small_pixels_at_every_tail(void)
{
    for (VopsSampleType type = VOPS_U8; type <= VOPS_F32; type++)
        for (int channels = 1; channels << type <= 16; channels++)
            for (int windows = 1; windows <= 2 * 64 / (channels << type) + 2; windows++) {
                if (runner_skips(10))
                    continue;
                const VopsShape src = {type, .width = 3 * windows + check_random_int(0, 2),
                                       .height = check_random_int(3, 10), .channels = channels};
                compare_side_by_side(src, 3, 0, windows % 3 ? PATTERN_FEW : PATTERN_NOISE);
            }
}

/* Up to pixels of three vectors, and to padding that holds whole rows and groups of windows. */
static void any_pixel_size_with_any_padding(void)
{
    for (int round = 0; round < 900; round++) {
        if (runner_skips(20))
            continue;
        const VopsSampleType type = round % 3;
        const int size = 3 + 2 * check_random_int(0, 2);
        const int channels = check_random_int(1, round % 2 ? 4 : 140 >> type);
        const VopsShape src = {type,
                               .width = check_random_int(1, size * (3 + (140 >> type) / channels)),
                               .height = check_random_int(1, 3 * size + 1), .channels = channels};
        const int padding = check_random_int(0, round % 8 == 1 ? 70 : 4);
        compare_side_by_side(src, size, padding, PATTERN_FEW);
    }
}

static VopsLbpParams random_mode(VopsShape shape, int size)
{
    return (VopsLbpParams){
        .src = shape,
        .kernel_size = size,
        .tie_break = check_random_int(VOPS_LBP_TIE_FIRST, VOPS_LBP_TIE_INVARIANT),
        .output = check_random_int(0, 2) ? VOPS_LBP_PIXELS : VOPS_LBP_CODES,
    };
}

static void every_pixel_size(void)
{
    for (int channels = 1; channels <= 35; channels++)
        for (VopsSampleType type = VOPS_U8; type <= VOPS_F32; type++)
            for (int size = 3; size <= 7; size += 2)
                compare(random_mode((VopsShape){type, .width = size + 60 / channels + 8,
                                                .height = 8, .channels = channels},
                                    size),
                        PATTERN_FEW);
    compare((VopsLbpParams){.src = {.width = 7, .height = 4, .channels = VOPS_MAX_CHANNELS}},
            PATTERN_NOISE);
}

static void random_parameters(void)
{
    for (int round = 0; round < 500; round++) {
        const int size = 2 * check_random_int(1, 3) + 1;
        VopsShape shape = grey(check_random_int(VOPS_U8, VOPS_F32), 0, 0);
        shape.layout = check_random_int(0, 3) ? VOPS_INTERLEAVED : VOPS_PLANAR;
        shape.channels = check_random_int(1, 4);
        shape.batch = check_random_int(0, 4) ? 1 : 2;
        shape.depth = shape.type == VOPS_U16 && round % 2 ? 10 : 0;
        VopsLbpParams params = random_mode(shape, size);
        params.stride = check_random_int(0, 1) ? 0 : check_random_int(1, round % 4 ? 4 : 20);
        params.padding = check_random_int(0, 1) ? 0 : check_random_int(1, round % 5 ? 3 : 20);
        const int least = params.padding * 2 < size ? size - params.padding * 2 : 1;
        const int stride = params.stride ? params.stride : size;
        params.src.width = least + check_random_int(0, 40 * stride / shape.channels);
        params.src.height = least + check_random_int(0, 4 * stride);
        if (shape.channels == 4 && shape.layout == VOPS_INTERLEAVED)
            params.alpha = check_random_int(VOPS_ALPHA_NONE, VOPS_ALPHA_LAST);
        compare(params, check_random_int(PATTERN_NOISE, PATTERN_FEW));
    }
}

/* On both sides of the length from which a vector's lanes share a row of windows. */
static void long_rows_in_every_mode(void)
{
    for (int round = 0; round < 600; round++) {
        if (runner_skips(10))
            continue;
        const VopsSampleType type = round % 3;
        const int size = round % 2 ? 3 : 2 * check_random_int(1, 3) + 1;
        const int channels = check_random_int(1, round % 5 ? 4 : 20);
        VopsLbpParams params = random_mode((VopsShape){type, .channels = channels}, size);
        params.stride = check_random_int(0, 2) ? size : check_random_int(1, 9);
        params.padding = check_random_int(0, 2) ? 0 : check_random_int(1, 4);
        const int lane = params.stride * (channels << type < 16 ? 16 / (channels << type) : 1);
        params.src.width = size + check_random_int(7 * lane, 12 * lane);
        params.src.height = size + check_random_int(0, 2 * params.stride);
        compare(params, check_random_int(PATTERN_NOISE, PATTERN_FEW));
    }
}

static void dense_codes_at_every_tail(void)
{
    for (int width = 7; width <= 80; width++) {
        for (VopsSampleType type = VOPS_U8; type <= VOPS_F32; type++) {
            const int channels = check_random_int(1, width % 4 ? 3 : 40);
            const VopsLbpParams params = {{type, .width = width, .height = 9, .channels = channels},
                                          .kernel_size = 2 * check_random_int(1, 3) + 1,
                                          .stride = 1,
                                          .padding = width % 2 ? 0 : check_random_int(0, 4),
                                          .output = VOPS_LBP_CODES};
            if (!runner_skips(5))
                compare(params, check_random_int(PATTERN_NOISE, PATTERN_FEW));
        }
    }
}

/* An inner ring of equal samples leaves the choice to the next ring, and so on. */
static void outer_rings_break_ties(void)
{
    for (VopsSampleType type = VOPS_U8; type <= VOPS_F32; type++) {
        for (int size = 5; size <= 7; size += 2) {
            const VopsLbpParams params = {grey(type, 40 * size, size), size,
                                          .tie_break = VOPS_LBP_TIE_INVARIANT};
            Picture src = picture_new(params.src);
            for (size_t i = 0; i < picture_samples(&src); i++)
                picture_set(&src, i, check_random_int(0, 19) > 0);
            compare_with_scalar(run_lbp, &params, &src, params.src, 0);
            picture_free(&src);
        }
    }
}

static void the_largest_side_and_stride(void)
{
    compare((VopsLbpParams){.src = grey(VOPS_U8, VOPS_MAX_SIDE, 3)}, PATTERN_NOISE);
    compare((VopsLbpParams){.src = grey(VOPS_U8, 3, VOPS_MAX_SIDE)}, PATTERN_NOISE);
    compare((VopsLbpParams){.src = grey(VOPS_U8, VOPS_MAX_SIDE, 3), .stride = VOPS_MAX_SIDE - 3},
            PATTERN_NOISE);
}

static void expect_refusal(VopsLbpParams params, VopsStatus status, const char *words)
{
    VopsLbp *plan;
    CHECK_FAILS(vops_lbp_create(&plan, runner_context(RUNNER_FAST), &params), status, words);
    CHECK(plan == NULL);
}

static void bad_parameters_are_refused(void)
{
    const VopsShape src = grey(VOPS_U8, 4, 4);
    expect_refusal((VopsLbpParams){src, .kernel_size = 4}, VOPS_ERROR_INVALID, "3, 5 or 7, not 4");
    expect_refusal((VopsLbpParams){src, .stride = -1}, VOPS_ERROR_INVALID, "stride");
    expect_refusal((VopsLbpParams){src, .padding = -1}, VOPS_ERROR_INVALID, "padding");
    expect_refusal((VopsLbpParams){src, .padding = INT32_MAX}, VOPS_ERROR_INVALID, "padding");
    expect_refusal((VopsLbpParams){src, .padding = 20000}, VOPS_ERROR_LIMIT, "the output is 40004");
    expect_refusal((VopsLbpParams){src, .tie_break = 2}, VOPS_ERROR_INVALID, "tie-break");
    expect_refusal((VopsLbpParams){src, .output = 2}, VOPS_ERROR_INVALID, "output");
    expect_refusal((VopsLbpParams){src, .alpha = VOPS_ALPHA_LAST}, VOPS_ERROR_INVALID, "alpha");
    expect_refusal((VopsLbpParams){src, .kernel_size = 5, .output = VOPS_LBP_CODES},
                   VOPS_ERROR_INVALID, "no 5x5 window fits");
}

static void bad_images_are_refused(void)
{
    VopsContext *context = runner_context(RUNNER_FAST);
    const VopsLbpParams params = {.src = grey(VOPS_U8, 4, 4)};
    VopsImage image;
    CHECK_OK(vops_image_alloc(context, &params.src, &image));
    const VopsImage smaller = vops_image_crop(&image, (VopsRect){1, 1, 3, 3});
    CHECK_FAILS(run_lbp(context, &params, &image, &smaller), VOPS_ERROR_INVALID, "output is 3x3");
    CHECK_FAILS(run_lbp(context, &params, &image, &image), VOPS_ERROR_INVALID, "source itself");
    vops_image_free(context, &image);
}

int main(int argc, char **argv)
{
    static const CheckTest tests[] = {
        CHECK_TEST(the_documented_window),
        CHECK_TEST(a_flat_frame_is_unchanged_with_code_255),
        CHECK_TEST(ties_stay_or_take_the_smallest_ring),
        CHECK_TEST(leftovers_and_padding_are_part_of_the_output),
        CHECK_TEST(alpha_is_copied_or_opaque),
        CHECK_TEST(every_width),
        CHECK_TEST(small_pixels_at_every_tail),
        CHECK_TEST(any_pixel_size_with_any_padding),
        CHECK_TEST(every_pixel_size),
        CHECK_TEST(random_parameters),
        CHECK_TEST(long_rows_in_every_mode),
        CHECK_TEST(dense_codes_at_every_tail),
        CHECK_TEST(outer_rings_break_ties),
        CHECK_TEST(the_largest_side_and_stride),
        CHECK_TEST(bad_parameters_are_refused),
        CHECK_TEST(bad_images_are_refused),
    };
    return runner_main(argc, argv, tests, COUNT_OF(tests), vops_lbp_engines);
}
