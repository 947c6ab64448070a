/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>
#include <string.h>

#include "remap/plan.h"
#include "support/compare.h"

#define METHOD_COUNT (VOPS_WARP_NEAREST + 1)
#define BORDER_COUNT (VOPS_BORDER_WRAP + 1)

typedef struct Remap {
    const Picture *map;
    VopsWarpMethod method;
    VopsBorder border;
    const double *fill;
} Remap;

static VopsStatus apply_remap(VopsContext *context, const void *params, const VopsImage *src,
                              const VopsImage *dst)
{
    const Remap *remap = params;
    VopsImage map = remap->map->image, on_device = {0};
    if (context->cuda) {
        CHECK_OK(vops_image_alloc(context, &map.shape, &on_device));
        CHECK_OK(vops_image_upload(context, &map, &on_device));
        map = on_device;
    }
    VopsRemap *plan;
    VopsStatus status =
        vops_remap_create(&plan, context,
                          &(VopsRemapParams){sizeof(VopsRemapParams), src->shape, dst->shape,
                                             remap->method, remap->border, remap->fill});
    if (status == VOPS_OK)
        status = vops_remap_run(plan, &map, src, dst);
    vops_remap_destroy(plan);
    vops_image_free(context, &on_device);
    return status;
}

static VopsShape map_shape(int width, int height, int batch)
{
    return (VopsShape){VOPS_F32, .width = width, .height = height, .channels = 2, .batch = batch};
}

/* Samples the row 10, 20, 40, 80 at six places. */
static void expect_row(Remap remap, const double xs[6], const double want[6])
{
    double positions[12] = {0};
    for (int i = 0; i < 6; i++)
        positions[2 * i] = xs[i];
    Picture map = picture_of(map_shape(6, 1, 1), positions);
    Picture src = picture_of((VopsShape){.width = 4, .height = 1}, (double[]){10, 20, 40, 80});
    remap.map = &map;
    remap.fill = (double[]){100};
    compare_with_values(apply_remap, &remap, &src, (VopsShape){.width = 6, .height = 1}, want, 0);
    picture_free(&src);
    picture_free(&map);
}

static void known_positions(void)
{
    const double xs[] = {-0.5, 0, 0.5, 1.5, 2.25, 3.5};
    expect_row((Remap){0}, xs, (double[]){55, 10, 15, 30, 50, 90});
    expect_row((Remap){.border = VOPS_BORDER_WRAP}, xs, (double[]){45, 10, 15, 30, 50, 45});
    expect_row((Remap){.method = VOPS_WARP_NEAREST}, xs, (double[]){10, 10, 10, 40, 40, 100});
}

static void positions_that_are_no_place_take_the_border(void)
{
    const double xs[] = {NAN, INFINITY, -INFINITY, 3e9, -1e30, 2};
    for (VopsWarpMethod method = 0; method < METHOD_COUNT; method++) {
        expect_row((Remap){.method = method}, xs, (double[]){100, 100, 100, 100, 100, 40});
        expect_row((Remap){.method = method, .border = VOPS_BORDER_REPLICATE}, xs,
                   (double[]){10, 80, 10, 80, 10, 40});
    }
}

/* A slanted grid around the source's middle. Each position is then shaken by up to the noise, and
 * about one in so many is thrown far away. */
static Picture random_map(VopsShape src, VopsShape dst, double scale, double noise, int wild_one_in)
{
    static const double wild[] = {NAN, INFINITY, -1, 5000, -70000.25, 0x1p30, -0x1p30, 0x1p31};
    const Picture map =
        picture_new(map_shape(dst.width, dst.height, check_random_int(0, 1) ? dst.batch : 1));
    const double angle = check_random_int(0, 1) ? check_random_real(0, 7) : 0;
    const double c = scale * cos(angle), s = scale * sin(angle);
    const double middle[2] = {src.width * check_random_real(0, 1),
                              src.height * check_random_real(0, 1)};
    for (size_t i = 0; i < picture_samples(&map); i++) {
        const double x = (double)(i / 2 % dst.width) - dst.width / 2.0;
        const double y = (double)(i / 2 / dst.width % dst.height) - dst.height / 2.0;
        double value = middle[i % 2] + (i % 2 ? s * x + c * y : c * x - s * y) +
                       check_random_real(-noise, noise);
        if (wild_one_in && check_random_int(1, wild_one_in) == 1)
            value = wild[check_random_int(0, COUNT_OF(wild) - 1)];
        picture_set(&map, i, value);
    }
    return map;
}

static void compare(VopsShape shape, int width, int height, VopsWarpMethod method, double scale,
                    double noise, int wild_one_in)
{
    static double fill[VOPS_MAX_CHANNELS];
    for (int c = 0; c < shape.channels; c++)
        fill[c] = check_random_int(0, 255);
    VopsShape dst = shape;
    dst.width = width;
    dst.height = height;
    Picture src = picture_new(shape), map = random_map(shape, dst, scale, noise, wild_one_in);
    picture_fill(&src, check_random_int(0, 2) ? PATTERN_NOISE : PATTERN_EXTREMES);
    const Remap remap = {&map, method, check_random_int(0, BORDER_COUNT - 1), fill};
    check_case("type %d, layout %d, %d channels, %dx%d to %dx%d, method %d, border %d, scale %g",
               shape.type, shape.layout, shape.channels, shape.width, shape.height, width, height,
               method, remap.border, scale);
    compare_with_scalar(apply_remap, &remap, &src, dst,
                        method == VOPS_WARP_NEAREST ? 0 : picture_tolerance(shape.type));
    picture_free(&src);
    picture_free(&map);
}

static void every_kind_of_pixel_at_every_tail_width(void)
{
    for (VopsSampleType type = VOPS_U8; type <= VOPS_F32; type++)
        for (int channels = 1; channels <= 9; channels++)
            for (int i = 0; i < METHOD_COUNT * 17; i++)
                if (!runner_skips(6))
                    compare((VopsShape){type, .width = 30, .height = 20, .channels = channels},
                            1 + i / METHOD_COUNT, 3, i % METHOD_COUNT, 1, 1, 0);
}

static VopsShape random_shape(int longest_side)
{
    static const int channels[] = {1, 1, 2, 3, 3, 4, 5, 11};
    const VopsSampleType type = check_random_int(0, 1) ? VOPS_U8 : check_random_int(1, VOPS_F32);
    return (VopsShape){
        .type = type,
        .layout = check_random_int(0, 3) ? VOPS_INTERLEAVED : VOPS_PLANAR,
        .width = check_random_int(1, longest_side),
        .height = check_random_int(1, longest_side),
        .channels = channels[check_random_int(0, COUNT_OF(channels) - 1)],
        .batch = check_random_int(0, 3) ? 1 : 2,
        .depth = type == VOPS_U16 && check_random_int(0, 1) ? 10 : 0,
    };
}

static void compare_random(int count, int longest_side, double octaves, double noise, int wild)
{
    for (int i = 0; i < count; i++)
        if (!runner_skips(8))
            compare(random_shape(longest_side), check_random_int(1, 200), check_random_int(1, 40),
                    i % METHOD_COUNT, exp2(check_random_real(-octaves, octaves)), noise, wild);
}

static void smooth_maps(void)
{
    compare_random(120, 260, 2, 0.7, 0);
}

/* The scales and the noise lie on both sides of what the tables of whole blocks hold. */
static void grey_frames_in_whole_blocks(void)
{
    for (int i = 0; i < 120; i++) {
        const VopsShape shape = {VOPS_U8, VOPS_PLANAR, check_random_int(16, 500),
                                 check_random_int(16, 200), .channels = 1 + (i % 5 == 0)};
        if (i < 2 || !runner_skips(6))
            compare(shape, 16 * check_random_int(1, 10), 8 * check_random_int(1, 4),
                    i % 2 ? VOPS_WARP_NEAREST : VOPS_WARP_BILINEAR, check_random_real(0.1, 2),
                    check_random_real(0, 2.5), i % 7 ? 0 : 3000);
    }
}

static void masks_with_a_constant_border(void)
{
    for (int width = 62; width < 200; width += width < 66 ? 1 : 31) {
        const VopsShape shape = {VOPS_U8, VOPS_PLANAR, 90, 70, .channels = 1 + width % 2};
        VopsShape dst = shape;
        dst.width = width;
        Picture src = picture_new(shape), map = random_map(shape, dst, 1.5, 1, 100);
        picture_fill(&src, PATTERN_NOISE);
        const Remap remap = {&map, VOPS_WARP_NEAREST, VOPS_BORDER_CONSTANT, (double[]){255, 7}};
        check_case("width %d", width);
        compare_with_scalar(apply_remap, &remap, &src, dst, 0);
        picture_free(&src);
        picture_free(&map);
    }
}

static void sources_of_a_few_pixels(void)
{
    compare_random(45, 4, 2, 2, 0);
}

static void maps_that_jump_about(void)
{
    compare_random(30, 200, 7, 300, 0);
    compare_random(45, 200, 1, 1, 2000);
}

static void positions_past_what_32_bits_hold(void)
{
    for (VopsWarpMethod method = 0; method < METHOD_COUNT; method++)
        compare((VopsShape){VOPS_U16, .width = VOPS_MAX_SIDE, .height = 8, .channels = 1}, 300, 2,
                method, 15.9, 0.5, 0);
}

static void the_most_channels_and_the_widest_sampler(void)
{
    const VopsShape shape = {VOPS_F32, .width = 4, .height = 4, .channels = VOPS_MAX_CHANNELS};
    for (VopsWarpMethod method = 0; method < METHOD_COUNT; method++)
        compare(shape, 19, 1, method, 2, 1, 0);
    /* This width is whole strips of the widest sampler, which must run even where few cases do. */
    compare((VopsShape){.width = 90, .height = 40, .channels = 3}, 80, 20, VOPS_WARP_BICUBIC, 1, 1,
            0);
}

static void refuses_what_it_cannot_do(void)
{
    VopsContext *context = runner_context(RUNNER_SCALAR);
    const VopsShape shape = {.width = 4, .height = 3, .batch = 3};
    VopsRemap *plan;
    CHECK_FAILS(vops_remap_create(&plan, context, &(VopsRemapParams){0, shape, shape}),
                VOPS_ERROR_INVALID, "size");
    const VopsShape wrong[] = {map_shape(3, 4, 1),
                               map_shape(4, 3, 2),
                               {VOPS_U16, .width = 4, .height = 3, .channels = 2},
                               {VOPS_F32, VOPS_PLANAR, 4, 3, .channels = 2}};
    Picture src = picture_new(shape), dst = picture_new(shape);
    for (int i = 0; i < COUNT_OF(wrong); i++) {
        Picture map = picture_new(wrong[i]);
        CHECK_FAILS(apply_remap(context, &(Remap){&map}, &src.image, &dst.image),
                    VOPS_ERROR_INVALID, "the map");
        picture_free(&map);
    }
    Picture map = picture_new(map_shape(4, 3, 1));
    CHECK_FAILS(apply_remap(context, &(Remap){&map}, &src.image, &src.image), VOPS_ERROR_INVALID,
                "own source");
    picture_free(&map);
    picture_free(&src);
    picture_free(&dst);
}

int main(int argc, char **argv)
{
    static const CheckTest tests[] = {
        CHECK_TEST(known_positions),
        CHECK_TEST(positions_that_are_no_place_take_the_border),
        CHECK_TEST(every_kind_of_pixel_at_every_tail_width),
        CHECK_TEST(smooth_maps),
        CHECK_TEST(grey_frames_in_whole_blocks),
        CHECK_TEST(masks_with_a_constant_border),
        CHECK_TEST(sources_of_a_few_pixels),
        CHECK_TEST(maps_that_jump_about),
        CHECK_TEST(positions_past_what_32_bits_hold),
        CHECK_TEST(the_most_channels_and_the_widest_sampler),
        CHECK_TEST(refuses_what_it_cannot_do),
    };
    return runner_main(argc, argv, tests, COUNT_OF(tests), vops_remap_engines);
}
