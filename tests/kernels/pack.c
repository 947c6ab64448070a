/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Packing: every back end against values worked out here. */
#include <math.h>
#include <stdlib.h>

#include "pack/rows.h"
#include "support/compare.h"

static VopsStatus copy(VopsContext *context, const void *params, const VopsImage *src,
                       const VopsImage *dst)
{
    (void)params;
    runner_lacks_neon(true);
    return vops_copy(context, src, dst);
}

static VopsStatus fill(VopsContext *context, const void *values, const VopsImage *src,
                       const VopsImage *dst)
{
    (void)src;
    runner_lacks_neon(true);
    return vops_fill(context, values, dst);
}

enum {
    SWAP = 99
}; /* in place of a number of bits */

static VopsStatus move_bits(VopsContext *context, const void *params, const VopsImage *src,
                            const VopsImage *dst)
{
    const int bits = *(const int *)params;
    return bits == SWAP ? vops_swap_bytes(context, src, dst) : vops_shift(context, bits, src, dst);
}

static VopsStatus move_bits_in_place(VopsContext *context, const void *params, const VopsImage *src,
                                     const VopsImage *dst)
{
    CHECK_OK(vops_copy(context, src, dst));
    return move_bits(context, params, dst, dst);
}

static VopsShape random_shape(VopsSampleType type, int width)
{
    const VopsShape shape = {
        .type = type,
        .layout = check_random_int(VOPS_INTERLEAVED, VOPS_PLANAR),
        .width = width,
        .height = check_random_int(1, 4),
        .channels = check_random_int(1, 4),
        .batch = check_random_int(1, 2),
    };
    check_case("type %d, layout %d, %dx%dx%d, batch %d", type, shape.layout, width, shape.height,
               shape.channels, shape.batch);
    return shape;
}

static Picture noise(VopsShape shape)
{
    const Picture picture = picture_new(shape);
    picture_fill(&picture, PATTERN_NOISE);
    return picture;
}

/* The samples, for free(). */
static double *values_of(const Picture *picture)
{
    double *values = malloc(picture_samples(picture) * sizeof *values);
    CHECK(values);
    for (size_t i = 0; i < picture_samples(picture); i++)
        values[i] = picture_get(picture, i);
    return values;
}

static void copying_keeps_every_sample(void)
{
    for (int width = 1; width <= 70; width++) {
        Picture src = noise(random_shape(width % 3, width));
        double *want = values_of(&src);
        compare_with_values(copy, NULL, &src, src.image.shape, want, 0);
        free(want);
        picture_free(&src);
    }
}

static void filling_rounds_and_saturates(void)
{
    const double values[] = {2.5, 5000, -3, NAN};
    const double stored[][4] = {{3, 255, 0, 0}, {3, 1023, 0, 0}, {2.5, 5000, -3, NAN}};
    for (int width = 1; width <= 70; width++) {
        VopsShape shape = random_shape(width % 3, width);
        shape.depth = shape.type == VOPS_U16 ? 10 : 0;
        Picture src = noise(shape);
        double *want = values_of(&src);
        for (size_t i = 0; i < picture_samples(&src); i++)
            want[i] = stored[shape.type][i % shape.channels];
        compare_with_values(fill, values, &src, shape, want, 0);
        free(want);
        picture_free(&src);
    }
}

static unsigned moved(unsigned sample, int bits)
{
    if (bits == SWAP)
        return sample % 256 * 256 + sample / 256;
    return bits < 0 ? sample >> -bits : (sample << bits) % 65536;
}

static void shifts_and_swaps_also_work_in_place(void)
{
    for (int width = 1; width <= 50; width++) {
        const int moves[] = {SWAP, width % 31 - 15};
        for (int m = 0; m < COUNT_OF(moves); m++) {
            Picture src = noise(random_shape(VOPS_U16, width));
            double *want = values_of(&src);
            for (size_t i = 0; i < picture_samples(&src); i++)
                want[i] = moved((unsigned)want[i], moves[m]);
            compare_with_values(move_bits, &moves[m], &src, src.image.shape, want, 0);
            compare_with_values(move_bits_in_place, &moves[m], &src, src.image.shape, want, 0);
            free(want);
            picture_free(&src);
        }
    }
}

static void a_shift_may_change_the_depth(void)
{
    VopsShape shape = {.type = VOPS_U16, .width = 2, .height = 1};
    Picture src = picture_of(shape, (double[]){65472, 64});
    shape.depth = 10;
    compare_with_values(move_bits, &(int){-6}, &src, shape, (double[]){1023, 1}, 0);
    picture_free(&src);
}

enum {
    PACKED,
    LUMA,
    CHROMA,
    PARTS
};

static void repack(Runner runner, bool merge, VopsPacked422 order, const Picture *packed,
                   const Picture *luma, const Picture *chroma)
{
    VopsContext *context = runner_context(runner);
    VopsImage both = runner_borrow(runner, packed);
    VopsImage y = runner_borrow(runner, luma), uv = runner_borrow(runner, chroma);
    CHECK_OK(merge ? vops_merge_422(context, order, &y, &uv, &both)
                   : vops_split_422(context, order, &both, &y, &uv));
    runner_expect_ran(runner);
    runner_return(runner, packed, &both);
    runner_return(runner, luma, &y);
    runner_return(runner, chroma, &uv);
}

/* Both directions must leave the three pictures in this relation. */
static void expect_packed(VopsPacked422 order, bool merged, const Picture *parts)
{
    const int places[][4] = {[VOPS_YUY2] = {0, 2, 1, 3}, [VOPS_UYVY] = {1, 3, 0, 2}};
    const int *y0_y1_u_v = places[order];
    const int width = parts[LUMA].image.shape.width, pairs = (width + 1) / 2;
    for (size_t pair = 0; pair < picture_samples(&parts[CHROMA]) / 2; pair++) {
        const int x = (int)(pair % pairs) * 2;
        const size_t luma = pair / pairs * width + x;
        const double want[] = {
            picture_get(&parts[LUMA], luma), picture_get(&parts[LUMA], luma + (x + 1 < width)),
            picture_get(&parts[CHROMA], 2 * pair), picture_get(&parts[CHROMA], 2 * pair + 1)};
        for (int i = 0; i < 4; i++)
            if (merged || i != 1 || x + 1 < width)
                CHECK(picture_get(&parts[PACKED], 4 * pair + y0_y1_u_v[i]) == want[i]);
    }
}

static void split_or_merge_every_width(bool merge)
{
    for (int width = 1; width <= 100; width++) {
        const VopsPacked422 order = width / 2 % 2 ? VOPS_UYVY : VOPS_YUY2;
        const int pairs = (width + 1) / 2, batch = check_random_int(1, 2);
        check_case("width %d, order %d", width, order);
        for (Runner runner = 0; runner < runner_count(); runner++) {
            Picture parts[PARTS] = {
                noise((VopsShape){.width = pairs, .height = 3, .channels = 4, .batch = batch}),
                noise((VopsShape){.width = width, .height = 3, .batch = batch}),
                noise((VopsShape){.width = pairs, .height = 3, .channels = 2, .batch = batch}),
            };
            repack(runner, merge, order, &parts[PACKED], &parts[LUMA], &parts[CHROMA]);
            expect_packed(order, merge, parts);
            for (int part = 0; part < PARTS; part++)
                picture_free(&parts[part]);
        }
    }
}

static void splitting_422(void)
{
    split_or_merge_every_width(false);
}

static void merging_422(void)
{
    split_or_merge_every_width(true);
}

static void bad_arguments_are_refused(void)
{
    VopsContext *context = runner_context(RUNNER_FAST);
    VopsImage bytes, words;
    CHECK_OK(vops_image_alloc(context, &(VopsShape){.width = 4, .height = 2}, &bytes));
    CHECK_OK(vops_image_alloc(context, &(VopsShape){VOPS_U16, .width = 4, .height = 2}, &words));
    const VopsStatus invalid = VOPS_ERROR_INVALID;
    CHECK_FAILS(vops_copy(context, &bytes, &words), invalid, "the output is");
    CHECK_FAILS(vops_fill(context, NULL, &bytes), invalid, "no values");
    CHECK_FAILS(vops_shift(context, 16, &words, &words), invalid, "not 16");
    CHECK_FAILS(vops_shift(context, 1, &bytes, &bytes), invalid, "uint16");
    CHECK_FAILS(vops_swap_bytes(context, &words, &bytes), invalid, "the output is");
    CHECK_FAILS(vops_split_422(context, 2, &bytes, &bytes, &bytes), invalid, "byte order");
    CHECK_FAILS(vops_split_422(context, VOPS_YUY2, &bytes, &words, &bytes), invalid, "the luma");
    CHECK_FAILS(vops_merge_422(context, VOPS_YUY2, &bytes, &bytes, &bytes), invalid, "the chroma");
    vops_image_free(context, &bytes);
    vops_image_free(context, &words);
}

int main(int argc, char **argv)
{
    static const CheckTest tests[] = {
        CHECK_TEST(copying_keeps_every_sample),
        CHECK_TEST(filling_rounds_and_saturates),
        CHECK_TEST(shifts_and_swaps_also_work_in_place),
        CHECK_TEST(a_shift_may_change_the_depth),
        CHECK_TEST(splitting_422),
        CHECK_TEST(merging_422),
        CHECK_TEST(bad_arguments_are_refused),
    };
    return runner_main(argc, argv, tests, COUNT_OF(tests), vops_pack_engines);
}
