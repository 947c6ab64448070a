/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "labels/rows.h"
#include "support/compare.h"

static VopsStatus argmax(VopsContext *context, const void *threshold, const VopsImage *src,
                         const VopsImage *dst)
{
    const VopsArgmaxParams params = {src->shape, dst->shape,
                                     threshold ? *(const float *)threshold : 0};
    VopsArgmax *plan;
    VopsStatus status = vops_argmax_create(&plan, context, &params);
    if (status == VOPS_OK)
        status = vops_argmax_run(plan, src, dst);
    vops_argmax_destroy(plan);
    return status;
}

static VopsStatus map(VopsContext *context, const void *table, const VopsImage *src,
                      const VopsImage *dst)
{
    return vops_labels_map(context, table, src, dst);
}

static VopsStatus from_bgr(VopsContext *context, const void *palette, const VopsImage *src,
                           const VopsImage *dst)
{
    return vops_palette_run(context, palette, (int[]){2, 1, 0}, src, dst);
}

static VopsShape ids(VopsSampleType type, int width, int height)
{
    return (VopsShape){.type = type, .width = width, .height = height};
}

static void expect_ids(VopsSampleType type, int width, int channels, const double *logits,
                       float threshold, int out_width, const double *want)
{
    for (VopsLayout layout = VOPS_INTERLEAVED; layout <= VOPS_PLANAR; layout++) {
        Picture src = picture_of(
            (VopsShape){type, layout, .width = width, .height = 1, .channels = channels}, logits);
        compare_with_values(argmax, &threshold, &src, ids(VOPS_U8, out_width, 1), want, 0);
        picture_free(&src);
    }
}

static void the_first_largest_wins_and_nan_beats_all(void)
{
    const double logits[] = {1, 2, 2, 5, NAN, NAN, -INFINITY, -INFINITY, -INFINITY, -3, -2, -1};
    expect_ids(VOPS_F32, 4, 3, logits, 0, 4, (double[]){1, 1, 0, 2});
    /* float16: -1 and 2^-24; 65504 and infinity; 1 and the next above it. */
    const double halves[] = {0xbc00, 0x0001, 0x7bff, 0x7c00, 0x3c01, 0x3c00};
    expect_ids(VOPS_U16, 3, 2, halves, 0, 3, (double[]){1, 1, 0});
}

static void one_channel_meets_the_threshold(void)
{
    expect_ids(VOPS_F32, 3, 1, (double[]){0.25, 0.5, 0.75}, 0.5F, 3, (double[]){0, 0, 1});
}

static void logits_are_enlarged_before_the_argmax(void)
{
    /* The middle class leads nowhere in the source, and only between its two pixels. */
    expect_ids(VOPS_F32, 2, 3, (double[]){10, 7, 0, 0, 7, 10}, 0, 8,
               (double[]){0, 0, 0, 1, 1, 2, 2, 2});
}

static void compare_argmax(int width, int channels, bool resizes)
{
    const VopsShape shape = {check_random_int(VOPS_U16, VOPS_F32), check_random_int(0, 1), width,
                             check_random_int(1, 5), .channels = channels};
    const VopsShape dst = ids(channels > 256 ? VOPS_U16 : check_random_int(VOPS_U8, VOPS_U16),
                              resizes ? check_random_int(1, 4 * width) : width,
                              resizes ? check_random_int(1, 12) : shape.height);
    check_case("type %d, layout %d, %dx%dx%d to %dx%d", shape.type, shape.layout, width,
               shape.height, channels, dst.width, dst.height);
    Picture src = picture_new(shape);
    picture_fill(&src, check_random_int(0, PATTERN_COUNT - 1));
    if (shape.type == VOPS_F32)
        picture_set(&src, check_random() % picture_samples(&src), NAN);
    compare_with_scalar(argmax, NULL, &src, dst, 0);
    picture_free(&src);
}

static void argmax_agrees_with_scalar(void)
{
    static const int channels[] = {1, 2, 3, 7, 8, 9, 21};
    for (int resizes = 0; resizes < 2; resizes++) {
        for (int width = 1; width <= 42; width++)
            for (int i = 0; i < COUNT_OF(channels); i++)
                if (!runner_is_emulated() || !runner_skips(3))
                    compare_argmax(width, channels[i], resizes);
        for (int i = 0; i < 4; i++) {
            compare_argmax(1100 + i, 3, resizes);
            compare_argmax(19, 300, resizes);
        }
    }
}

static VopsStatus warp(VopsContext *context, const void *params, const VopsImage *src,
                       const VopsImage *dst)
{
    return vops_argmax_warp(context, params, src, dst);
}

static void logits_are_mirrored_turned_and_substituted(void)
{
    Picture src = picture_of((VopsShape){VOPS_F32, .width = 2, .height = 1, .channels = 3},
                             (double[]){10, 7, 0, 0, 7, 10});
    VopsArgmaxWarpParams params = {sizeof params, .matrix = {{{-4, 0, 8}, {0, 1, 0}, {0, 0, 1}}}};
    compare_with_values(warp, &params, &src, ids(VOPS_U8, 9, 1),
                        (double[]){2, 2, 2, 1, 1, 0, 0, 0, 0}, 0);
    params.matrix = (VopsMatrix){{{0, 1, 0}, {4, 0, 0}, {0, 0, 1}}};
    compare_with_values(warp, &params, &src, ids(VOPS_U8, 1, 8), (double[]){0, 0, 0, 1, 1, 2, 2, 2},
                        0);
    params.substitutes = (int32_t[]){1, 1};
    compare_with_values(warp, &params, &src, ids(VOPS_U8, 1, 3), (double[]){2, 2, 2}, 0);

    Picture dst = picture_new(ids(VOPS_U8, 1, 3));
    params.substitutes = (int32_t[]){0, 2};
    CHECK_FAILS(warp(runner_context(RUNNER_FAST), &params, &src.image, &dst.image),
                VOPS_ERROR_INVALID, "cell 1");
    picture_free(&dst);
    picture_free(&src);
}

static void warped_argmax_agrees_with_scalar(void)
{
    for (int width = 1; width <= 42; width++) {
        Picture src = picture_new((VopsShape){check_random_int(VOPS_U16, VOPS_F32),
                                              check_random_int(0, 1), width, 4, .channels = 9});
        picture_fill(&src, check_random_int(0, PATTERN_COUNT - 1));
        const double scale = check_random_int(1, 12) / 3.0, shear = width % 3 ? 0 : 0.3;
        const VopsArgmaxWarpParams params = {
            sizeof params, .matrix = {{{-scale, shear, scale * width}, {0, -2, 9}, {0, 0, 1}}}};
        compare_with_scalar(warp, &params, &src, ids(VOPS_U8, 70, 10), 0);
        picture_free(&src);
    }
}

/* One class leads in each stretch of columns. A few logits lie just below the leader's, so that
 * blends round to ties, and a few are extreme. */
static Picture regions(int width, int height, int channels, float level)
{
    static const float extremes[] = {NAN, INFINITY, -INFINITY, FLT_MAX, -FLT_MAX};
    Picture logits = picture_new(
        (VopsShape){VOPS_F32, check_random_int(0, 1), width, height, .channels = channels});
    for (int x = 0, leader = 0, close = -1; x < width; x++) {
        if (x == 0 || check_random_int(0, 11) == 0) {
            leader = check_random_int(0, channels - 1);
            close = check_random_int(-channels, channels - 1);
        }
        for (int y = 0; y < height; y++) {
            const float top = level * (1 + (float)check_random_int(0, 99) / 100);
            for (int c = 0; c < channels; c++) {
                const float gap = fabsf(level) * (float)check_random_int(1, 9);
                const float other = c == close ? nextafterf(top, -INFINITY) : top - gap;
                picture_set(&logits, picture_index(&logits, 0, y, x, c), c == leader ? top : other);
            }
        }
    }
    for (int i = check_random_int(0, 3); i > 0; i--)
        picture_set(&logits, check_random() % picture_samples(&logits),
                    extremes[check_random_int(0, COUNT_OF(extremes) - 1)]);
    return logits;
}

static void ruling_classes_out_changes_no_id(void)
{
    static const int channels[] = {2, 7, 31, 32, 33, 70};
    static const float levels[] = {5, -5, 1e-42F, 1e37F, -3e37F};
    for (int width = 1; width <= 42; width++) {
        for (int i = 0; i < COUNT_OF(channels); i++) {
            const float level = levels[check_random_int(0, COUNT_OF(levels) - 1)];
            Picture src = regions(width, 3, channels[i], level);
            const VopsShape dst = ids(i % 2, width * check_random_int(3, 12) + width % 2, 9);
            check_case("%dx3x%d near %g to width %d", width, channels[i], level, dst.width);
            compare_with_scalar(argmax, NULL, &src, dst, 0);
            picture_free(&src);
        }
    }
}

static void cells_are_mirrored_and_cropped(void)
{
    for (int width = 7; width <= 60; width++) {
        Picture src = regions(width, 3, width % 2 ? 5 : 300, 5);
        /* Below 1, some cells have no output of their own. */
        const double scale = check_random_int(2, 30) / 3.0, sign = width % 4 < 2 ? 1 : -1;
        const double shift = check_random_int(-20, 20) + (sign < 0 ? scale * width : 0);
        const VopsArgmaxWarpParams params = {
            sizeof params, .matrix = {{{sign * scale, 0, shift}, {0, 7, 0}, {0, 0, 1}}}};
        check_case("width %d, scale %g, shift %g", width, sign * scale, shift);
        const VopsShape dst = ids(width % 2 ? VOPS_U8 : VOPS_U16, (int)(scale * width), 18);
        compare_with_scalar(warp, &params, &src, dst, 0);
        picture_free(&src);
    }
}

/* Several tiles of a GPU each way, where the logits are enlarged and where they are shrunk. */
static void tall_outputs_agree_with_scalar(void)
{
    for (int height = 9; height < 200; height *= 4) {
        Picture src = regions(2 * height, height, 5, 5);
        compare_with_scalar(argmax, NULL, &src, ids(VOPS_U8, 150, 75), 0);
        picture_free(&src);
    }
}

static void substitutes_act_as_copies_of_their_cells(void)
{
    enum {
        HEIGHT = 4,
        CHANNELS = 5,
        MOST_CELLS = 20 * HEIGHT
    };
    for (int width = 1; width <= MOST_CELLS / HEIGHT; width++) {
        Picture src = regions(width, HEIGHT, CHANNELS, 5), copied = picture_new(src.image.shape);
        int32_t cells[MOST_CELLS];
        for (int i = 0; i < width * HEIGHT; i++) {
            cells[i] = check_random_int(0, 3) ? i : check_random_int(0, width * HEIGHT - 1);
            for (int c = 0; c < CHANNELS; c++) {
                const size_t from = picture_index(&src, 0, cells[i] / width, cells[i] % width, c);
                picture_set(&copied, picture_index(&copied, 0, i / width, i % width, c),
                            picture_get(&src, from));
            }
        }
        const double scale = width % 2 ? 5 : -5, shift = width % 2 ? -12 : 5 * width - 7;
        VopsArgmaxWarpParams params = {sizeof params,
                                       .matrix = {{{scale, 0, shift}, {0, 3, 0}, {0, 0, 1}}}};
        Picture plain = runner_apply(RUNNER_FAST, warp, &params, &copied, ids(VOPS_U8, 50, 12));
        double want[50 * 12];
        for (int i = 0; i < COUNT_OF(want); i++)
            want[i] = picture_get(&plain, i);
        params.substitutes = cells;
        compare_with_values(warp, &params, &src, plain.image.shape, want, 0);
        picture_free(&plain);
        picture_free(&copied);
        picture_free(&src);
    }
}

/* Runs of any length, of the values 0 to 3 in each channel. */
static Picture runs(VopsShape shape)
{
    Picture picture = picture_new(shape);
    picture_fill(&picture, PATTERN_FEW);
    const int longest = check_random_int(1, 60);
    for (size_t i = shape.channels; i < picture_samples(&picture); i += shape.channels) {
        const bool repeats = check_random_int(1, longest) > 1;
        for (int c = 0; c < shape.channels && repeats; c++)
            picture_set(&picture, i + c, picture_get(&picture, i + c - shape.channels));
    }
    return picture;
}

static void ids_are_mapped(void)
{
    static const uint16_t table[1 << 16] = {255, 7, 0, 7};
    for (int width = 1; width <= 150; width++) {
        Picture src = runs((VopsShape){width % 2, .width = width, .height = 3, .channels = 1});
        double want[3 * 150];
        for (int i = 0; i < 3 * width; i++)
            want[i] = table[(int)picture_get(&src, i)];
        compare_with_values(map, table, &src, ids(width / 2 % 2, width, 3), want, 0);
        picture_free(&src);
    }
}

/* Each table moves most ids alike or gives them one id, and has ever more exceptions. */
static void bytes_are_mapped_by_any_table(void)
{
    enum {
        WIDTH = 300
    };
    Picture src = picture_new(ids(VOPS_U8, WIDTH, 1));
    for (int i = 0; i < WIDTH; i++)
        picture_set(&src, i, i * 7 % 256);
    for (int exceptions = 0; exceptions < 600; exceptions += 1 + exceptions / 4) {
        uint16_t table[256];
        const int slope = check_random_int(0, 1), offset = check_random_int(0, 255);
        for (int id = 0; id < 256; id++)
            table[id] = (slope * id + offset) % 256;
        for (int i = 0; i < exceptions; i++)
            table[check_random_int(0, 255)] = check_random_int(0, 255);
        double want[WIDTH];
        for (int i = 0; i < WIDTH; i++)
            want[i] = table[(int)picture_get(&src, i)];
        compare_with_values(map, table, &src, src.image.shape, want, 0);
    }
    picture_free(&src);
}

static void colors_become_ids(void)
{
    if (runner_is_cuda())
        check_skip("palettes run only on the CPU");
    VopsLabelColor colors[65] = {[64] = {0x010203, 200}};
    for (int i = 0; i < 64; i++)
        colors[i] = (VopsLabelColor){i / 16 << 16 | i / 4 % 4 << 8 | i % 4, i};
    VopsPalette *palette;
    CHECK_OK(vops_palette_create(&palette, colors, COUNT_OF(colors)));
    for (int width = 2; width <= 100; width++) {
        const int channels = 3 + width % 2;
        Picture src = runs((VopsShape){VOPS_U8, .width = width, .height = 2, .channels = channels});
        double want[2 * 100];
        for (int i = 0; i < 2 * width; i++)
            want[i] = picture_get(&src, i * channels) + 4 * picture_get(&src, i * channels + 1) +
                      16 * picture_get(&src, i * channels + 2);
        compare_with_values(from_bgr, palette, &src, ids(width / 2 % 2, width, 2), want, 0);

        Picture dst = picture_new(ids(VOPS_U8, width, 2));
        for (int c = 0; c < 3; c++)
            picture_set(&src, picture_index(&src, 0, 1, 1, c), 7 + c);
        CHECK_FAILS(from_bgr(runner_context(RUNNER_THREADED), palette, &src.image, &dst.image),
                    VOPS_ERROR_LABEL, "9,8,7 at x=1, y=1");
        picture_free(&dst);
        picture_free(&src);
    }
    vops_palette_destroy(palette);
}

static void wrong_shapes_are_refused(void)
{
    VopsContext *context = runner_context(RUNNER_FAST);
    VopsArgmax *plan;
    VopsArgmaxParams params = {{VOPS_F32, .width = 2, .height = 2, .channels = 257},
                               .dst = ids(VOPS_U8, 2, 2)};
    CHECK_FAILS(vops_argmax_create(&plan, context, &params), VOPS_ERROR_INVALID, "257 classes");
    params.dst.type = VOPS_F32;
    CHECK_FAILS(vops_argmax_create(&plan, context, &params), VOPS_ERROR_INVALID, "one plane");
    params.dst.type = VOPS_U16;
    params.src.type = VOPS_U8;
    CHECK_FAILS(vops_argmax_create(&plan, context, &params), VOPS_ERROR_INVALID, "float32");
}

int main(int argc, char **argv)
{
    static const CheckTest tests[] = {
        CHECK_TEST(the_first_largest_wins_and_nan_beats_all),
        CHECK_TEST(one_channel_meets_the_threshold),
        CHECK_TEST(logits_are_enlarged_before_the_argmax),
        CHECK_TEST(argmax_agrees_with_scalar),
        CHECK_TEST(logits_are_mirrored_turned_and_substituted),
        CHECK_TEST(warped_argmax_agrees_with_scalar),
        CHECK_TEST(ruling_classes_out_changes_no_id),
        CHECK_TEST(cells_are_mirrored_and_cropped),
        CHECK_TEST(tall_outputs_agree_with_scalar),
        CHECK_TEST(substitutes_act_as_copies_of_their_cells),
        CHECK_TEST(ids_are_mapped),
        CHECK_TEST(bytes_are_mapped_by_any_table),
        CHECK_TEST(colors_become_ids),
        CHECK_TEST(wrong_shapes_are_refused),
    };
    return runner_main(argc, argv, tests, COUNT_OF(tests), vops_labels_engines);
}
