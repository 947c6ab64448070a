/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/image.h"
#include "support/compare.h"
#include "warp/plan.h"

#define METHOD_COUNT (VOPS_WARP_NEAREST + 1)
#define BORDER_COUNT (VOPS_BORDER_WRAP + 1)

typedef struct Warp {
    VopsMatrix matrix;
    VopsWarpMethod method;
    VopsBorder border;
    const double *fill;
} Warp;

static VopsStatus apply_warp(VopsContext *context, const void *params, const VopsImage *src,
                             const VopsImage *dst)
{
    const Warp *warp = params;
    VopsWarp *plan;
    VopsStatus status = vops_warp_create(
        &plan, context,
        &(VopsWarpParams){src->shape, dst->shape, warp->method, warp->border, warp->fill});
    if (status == VOPS_OK)
        status = vops_warp_run(plan, &warp->matrix, src, dst);
    vops_warp_destroy(plan);
    return status;
}

static VopsShape grey(VopsSampleType type, int width, int height)
{
    return (VopsShape){.type = type, .width = width, .height = height};
}

static void expect_values(Warp warp, VopsShape src_shape, const double *values, VopsShape dst,
                          const double *want)
{
    Picture src = picture_of(src_shape, values);
    compare_with_values(apply_warp, &warp, &src, dst, want, 0);
    picture_free(&src);
}

static void a_quarter_turn_leaves_no_blank_line(void)
{
    const VopsMatrix turn = vops_matrix_then(vops_matrix_rotate(90), vops_matrix_translate(2, 0));
    for (VopsWarpMethod method = 0; method < METHOD_COUNT; method++)
        expect_values((Warp){.matrix = turn, .method = method}, grey(VOPS_U8, 2, 2),
                      (double[]){1, 2, 3, 4}, grey(VOPS_U8, 2, 2), (double[]){3, 1, 4, 2});
}

static void a_shifted_mask_takes_the_fill(void)
{
    const Warp warp = {vops_matrix_translate(1, 0), VOPS_WARP_NEAREST, .fill = (double[]){255}};
    expect_values(warp, grey(VOPS_U8, 4, 1), (double[]){1, 1, 2, 2}, grey(VOPS_U8, 4, 1),
                  (double[]){255, 1, 1, 2});
}

static void each_tap_goes_through_the_border(void)
{
    static const double want[BORDER_COUNT][8] = {
        [VOPS_BORDER_CONSTANT] = {100, 100, 55, 15, 30, 70, 100, 100},
        [VOPS_BORDER_REPLICATE] = {10, 10, 10, 15, 30, 40, 40, 40},
        [VOPS_BORDER_REFLECT] = {30, 15, 10, 15, 30, 40, 30, 15},
        [VOPS_BORDER_REFLECT101] = {30, 30, 15, 15, 30, 30, 15, 15},
        [VOPS_BORDER_WRAP] = {15, 30, 25, 15, 30, 25, 15, 30},
    };
    for (VopsBorder border = 0; border < BORDER_COUNT; border++) {
        check_case("border %d", border);
        const Warp warp = {vops_matrix_translate(2.5, 0), .border = border,
                           .fill = (double[]){100}};
        expect_values(warp, grey(VOPS_U8, 3, 1), (double[]){10, 20, 40}, grey(VOPS_U8, 8, 1),
                      want[border]);
    }
}

static void bicubic_overshoot_saturates_at_the_depth(void)
{
    const Warp warp = {vops_matrix_translate(0.5, 0), VOPS_WARP_BICUBIC, VOPS_BORDER_REPLICATE,
                       NULL};
    VopsShape shape = grey(VOPS_U16, 5, 1);
    shape.depth = 10;
    expect_values(warp, shape, (double[]){1, 1, 1023, 1023, 1023}, shape,
                  (double[]){1, 0, 512, 1023, 1023});
    shape = grey(VOPS_F32, 5, 1);
    expect_values(warp, shape, (double[]){0, 0, 32, 32, 32}, shape, (double[]){0, -3, 16, 35, 32});
}

static const double *random_fill(void)
{
    static double fill[VOPS_MAX_CHANNELS];
    for (int c = 0; c < COUNT_OF(fill); c += 1 + c / 64)
        fill[c] = check_random_int(0, 255);
    return fill;
}

static VopsShape random_shape(int longest_side)
{
    static const int channels[] = {1, 1, 2, 3, 3, 4, 5, 8, 11, 19};
    VopsShape shape = {
        .type = check_random_int(VOPS_U8, VOPS_F32),
        .layout = check_random_int(0, 5) ? VOPS_INTERLEAVED : VOPS_PLANAR,
        .width = check_random_int(1, longest_side),
        .height = check_random_int(1, longest_side),
        .channels = channels[check_random_int(0, COUNT_OF(channels) - 1)],
        .batch = check_random_int(0, 5) ? 1 : 2,
    };
    if (shape.type == VOPS_U16 && check_random_int(0, 2) == 0)
        shape.depth = 10;
    return shape;
}

static VopsShape resized(VopsShape shape, int width, int height)
{
    shape.width = width;
    shape.height = height;
    return shape;
}

/* Applies the matrix about the centre of the source, and puts that in the centre of the output. */
static VopsMatrix centred(VopsMatrix matrix, VopsShape src, VopsShape dst)
{
    matrix = vops_matrix_then(vops_matrix_translate(-src.width / 2.0, -src.height / 2.0), matrix);
    return vops_matrix_then(matrix, vops_matrix_translate(dst.width / 2.0, dst.height / 2.0));
}

/* Scales by up to 2^octaves either way. */
static VopsMatrix random_affine(double octaves)
{
    const double scale = exp2(check_random_real(-octaves, octaves));
    VopsMatrix matrix = vops_matrix_scale(check_random_int(0, 1) ? scale : -scale,
                                          scale * check_random_real(0.7, 1.4));
    if (check_random_int(0, 3))
        matrix = vops_matrix_then(matrix, vops_matrix_rotate(check_random_real(0, 360)));
    return vops_matrix_then(
        matrix, vops_matrix_translate(check_random_real(-20, 20), check_random_real(-20, 20)));
}

/* The horizon is at least so far from the centre. */
static VopsMatrix random_perspective(double distance)
{
    VopsMatrix tilt = vops_matrix_identity();
    tilt.m[2][0] = check_random_real(-0.7, 0.7) / distance;
    tilt.m[2][1] = check_random_int(0, 3) ? check_random_real(-0.7, 0.7) / distance : 0;
    return vops_matrix_then(random_affine(1), tilt);
}

static Warp random_warp(VopsMatrix matrix)
{
    return (Warp){matrix, check_random_int(0, METHOD_COUNT - 1),
                  check_random_int(0, BORDER_COUNT - 1), random_fill()};
}

static void name_case(const Warp *warp, VopsShape src, VopsShape dst)
{
    const double *m = warp->matrix.m[0], *n = warp->matrix.m[1];
    check_case("type %d, layout %d, %d channels, %dx%d to %dx%d, method %d, border %d, "
               "matrix %g %g %g; %g %g %g",
               src.type, src.layout, src.channels, src.width, src.height, dst.width, dst.height,
               warp->method, warp->border, m[0], m[1], m[2], n[0], n[1], n[2]);
}

static double tolerance(const Warp *warp, VopsSampleType type)
{
    return warp->method == VOPS_WARP_NEAREST ? 0 : picture_tolerance(type);
}

static void compare(Warp warp, VopsShape src_shape, VopsShape dst)
{
    name_case(&warp, src_shape, dst);
    Picture src = picture_new(src_shape);
    picture_fill(&src, check_random_int(0, 2) ? PATTERN_NOISE : PATTERN_EXTREMES);
    compare_with_scalar(apply_warp, &warp, &src, dst, tolerance(&warp, dst.type));
    picture_free(&src);
}

static void every_kind_of_pixel_at_every_tail_width(void)
{
    for (VopsSampleType type = VOPS_U8; type <= VOPS_F32; type++) {
        for (int channels = 1; channels <= 9; channels++) {
            for (int i = 0; i < METHOD_COUNT * 17; i++) {
                const VopsShape src = {type, .width = 30, .height = 20, .channels = channels};
                const VopsShape dst = resized(src, 1 + i / METHOD_COUNT, 3);
                Warp warp = random_warp(centred(random_affine(0.5), src, dst));
                warp.method = i % METHOD_COUNT;
                compare(warp, src, dst);
            }
        }
    }
}

static void compare_random(int rounds, int longest_side, VopsMatrix (*make)(double), double amount)
{
    for (int round = 0; round < (runner_is_thinned() ? rounds / 4 : rounds); round++) {
        const VopsShape src = random_shape(longest_side);
        const VopsShape dst = resized(src, check_random_int(1, 140), check_random_int(1, 40));
        compare(random_warp(centred(make(amount), src, dst)), src, dst);
    }
}

static void random_affine_warps(void)
{
    compare_random(150, 160, random_affine, 1.5);
}

static void sources_of_a_few_pixels(void)
{
    compare_random(100, 4, random_affine, 2);
}

static void strong_shrinking_and_enlarging(void)
{
    compare_random(100, 160, random_affine, 9);
}

static void random_perspective_warps(void)
{
    compare_random(100, 160, random_perspective, 200);
}

/* A GPU works out only the tangent of each tile in fp64. These tilts take the rest of a position
 * from nothing to the most that it allows, and black and white make every error in it count. */
static void perspective_keeps_sixteen_bits_and_ties_at_every_tilt(void)
{
    const VopsShape src = grey(VOPS_U16, 400, 300), dst = grey(VOPS_U16, 96, 64);
    Picture picture = picture_new(src);
    picture_fill(&picture, PATTERN_EXTREMES);
    for (int i = 0; i < 8 * METHOD_COUNT; i++) {
        /* Without the tilt, every position would be a tie. */
        VopsMatrix back = vops_matrix_scale(4, 2);
        back.m[2][i % 2] = 2e-2 / pow(3, i / METHOD_COUNT * (i / METHOD_COUNT) / 4.0);
        Warp warp = {.method = i % METHOD_COUNT, .border = VOPS_BORDER_WRAP};
        CHECK_OK(vops_matrix_invert(&back, &warp.matrix));
        name_case(&warp, src, dst);
        compare_with_scalar(apply_warp, &warp, &picture, dst, tolerance(&warp, dst.type));
    }
    picture_free(&picture);
}

static void the_horizon_in_view(void)
{
    compare_random(100, 100, random_perspective, 10);
}

/* Such frames have a sampler of their own, up to a scale that depends on the angle. */
static void grey_frames_in_whole_blocks(void)
{
    for (int round = 0; round < 300; round++) {
        const VopsShape src = grey(VOPS_U8, check_random_int(1, 200), check_random_int(1, 120));
        const VopsShape dst =
            resized(src, 4 * check_random_int(1, 36), 4 * check_random_int(1, 10));
        Warp warp = random_warp(centred(random_affine(1.3), src, dst));
        warp.method = round % METHOD_COUNT;
        compare(warp, src, dst);
    }
}

/* Grey floats have a sampler of their own for these sizes, and the other types must not get it. */
static void deep_pixels_in_whole_quads(void)
{
    for (int round = 0; round < 120; round++) {
        VopsShape src = grey(round % 3 ? VOPS_U16 : VOPS_F32, check_random_int(1, 200),
                             check_random_int(1, 120));
        src.channels = round % 3 == 2 ? 2 : 1;
        src.depth = src.type == VOPS_U16 && round % 2 ? 10 : 0;
        const VopsShape dst =
            resized(src, 16 * check_random_int(1, 9), 2 * check_random_int(1, 20));
        Warp warp = random_warp(centred(random_affine(1.3), src, dst));
        warp.method = VOPS_WARP_BILINEAR;
        compare(warp, src, dst);
        /* Nor must a perspective. */
        if (round % 30 == 0)
            compare((Warp){centred(random_perspective(400), src, dst)}, src, dst);
    }
}

static void small_pixels_in_whole_strips(void)
{
    runner_forget_avx512();
    for (int round = 0; round < 600; round++) {
        if (runner_skips(20))
            continue;
        VopsShape src = grey(VOPS_U8, check_random_int(1, 300), check_random_int(1, 160));
        src.channels = 1 + round % 4;
        const VopsShape dst =
            resized(src, 16 * check_random_int(1, 10), 8 * check_random_int(1, round % 7 ? 5 : 24));
        Warp warp = random_warp(centred(random_affine(round % 5 ? 1.3 : 2), src, dst));
        warp.method = round % METHOD_COUNT;
        compare(warp, src, dst);
    }
    runner_expect_avx512();
}

/* Bands are taken several at a time, and each of their rows of tiles has its own runs of fill. */
static void tall_frames_in_many_bands(void)
{
    for (int round = 0; round < 2 * METHOD_COUNT; round++) {
        VopsShape src = grey(VOPS_U8, 60, 500);
        src.channels = 1 + round % 2;
        const VopsShape dst = resized(src, 300, 560);
        const VopsMatrix turn = vops_matrix_rotate(check_random_real(-30, 30));
        compare((Warp){centred(turn, src, dst), round / 2, .fill = random_fill()}, src, dst);
    }
}

static void the_most_channels(void)
{
    for (int i = 0; i < 2 * METHOD_COUNT; i++) {
        const VopsShape src = {VOPS_F32, .width = 9, .height = 7, .channels = VOPS_MAX_CHANNELS};
        const VopsShape dst = resized(src, 9, 3);
        Warp warp = random_warp(centred(vops_matrix_scale(i % 2 ? 0.9 : 0.01, 0.3), src, dst));
        warp.method = i / 2;
        compare(warp, src, dst);
    }
}

static void tiles_that_read_too_much_to_prefetch(void)
{
    if (runner_is_slow())
        check_skip("only the x86 engines prefetch");
    const VopsShape src = {VOPS_F32, .width = 800, .height = 200, .channels = 4};
    const VopsMatrix shrink = vops_matrix_scale(0.25, 0.25);
    for (int width = 120; width <= 128; width += 8) {
        const VopsShape dst = resized(src, width, 32);
        compare((Warp){centred(shrink, src, dst)}, src, dst);
    }
}

/* Offsets within a tile have 32 bits, so such rows cannot be sampled in place. */
static void rows_gigabytes_apart(void)
{
    if (runner_is_cuda())
        check_skip("needs memory that is mapped only where it is used");
    const VopsShape shape = grey(VOPS_U8, 64, 24), dst = grey(VOPS_U8, 16, 8);
    const ptrdiff_t stride = (ptrdiff_t)3 << 28;
    uint8_t *memory = mmap(NULL, shape.height * stride, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        check_skip("too little address space");
    const Picture src = {
        .image = {.data = memory, .shape = vops_shape_resolve(&shape), .row_stride = stride}};
    picture_fill(&src, PATTERN_NOISE);
    const Warp warp = {vops_matrix_translate(-1.5, -1.5)};
    compare_with_scalar(apply_warp, &warp, &src, dst, tolerance(&warp, dst.type));
    munmap(memory, shape.height * stride);
}

static void huge_coordinates_are_defined(void)
{
    static const VopsMatrix matrices[] = {
        {{{1, 0, 1e6 + 0.25}, {0, 1, -6e7}, {0, 0, 1}}},
        {{{1, 0, -1073741800.5}, {0, 1, 1073741820.25}, {0, 0, 1}}},
        {{{1, 0, 1e300}, {0, 1, -1e300}, {0, 0, 1}}},
        {{{1e-9, 0, 20}, {0, 1e-9, 9}, {0, 0, 1}}},
        {{{1e-150, 0, 20.5}, {0, 1, 0}, {0, 0, 1}}},
        {{{1e150, 0, 0}, {0, 1e150, 0}, {0, 0, 1}}},
        /* The centres of a row, and then of a column, lie on the horizon. */
        {{{1, 0, 0}, {0, 4.5, -1}, {0, 1, 0}}},
        {{{8.5, 0, -1}, {0, 1, 0}, {1, 0, 0}}},
    };
    for (int i = 0; i < COUNT_OF(matrices) * BORDER_COUNT * METHOD_COUNT; i++) {
        const Warp warp = {matrices[i / BORDER_COUNT / METHOD_COUNT], i % METHOD_COUNT,
                           i / METHOD_COUNT % BORDER_COUNT, random_fill()};
        compare(warp, grey(VOPS_U8, 23, 17), grey(VOPS_U8, 70, 12));
    }
}

static void multiples_of_a_matrix_mean_the_same(void)
{
    static const double factors[] = {-1, 4, -0x1p600, 0x1p-600};
    Picture src = picture_new(grey(VOPS_U8, 40, 30));
    picture_fill(&src, PATTERN_NOISE);
    const VopsShape dst = grey(VOPS_U8, 50, 20);
    for (int i = 0; i < 8 * COUNT_OF(factors); i++) {
        Warp warp = random_warp(i < 16 ? random_affine(1) : random_perspective(20));
        name_case(&warp, src.image.shape, dst);
        Warp multiple = warp;
        for (int k = 0; k < 9; k++)
            multiple.matrix.m[k / 3][k % 3] *= factors[i % COUNT_OF(factors)];
        FOR_EACH_FAST_RUNNER (runner) {
            Picture want = runner_apply(runner, apply_warp, &warp, &src, dst);
            Picture got = runner_apply(runner, apply_warp, &multiple, &src, dst);
            picture_expect_same(&got, &want, 0);
            picture_free(&got);
            picture_free(&want);
        }
    }
    picture_free(&src);
}

/* What a matrix that maps centres to centres must give. The caller frees it. */
static double *rearrange(const Picture *src, const Warp *warp, VopsShape dst)
{
    const VopsShape shape = src->image.shape;
    VopsMatrix inverse;
    CHECK_OK(vops_matrix_invert(&warp->matrix, &inverse));
    const int pixels = dst.width * dst.height;
    double *want = malloc(sizeof *want * pixels * shape.channels * shape.batch), *next = want;
    for (int i = 0; i < pixels * shape.batch; i++) {
        const int row = i % pixels / dst.width;
        const VopsPoint at =
            vops_matrix_apply(&inverse, (VopsPoint){i % dst.width + 0.5, row + 0.5});
        const int x = vops_border_index(warp->border, (int)floor(at.x), shape.width);
        const int y = vops_border_index(warp->border, (int)floor(at.y), shape.height);
        for (int c = 0; c < shape.channels; c++)
            *next++ = x < 0 || y < 0 ? warp->fill[c]
                                     : picture_get(src, picture_index(src, i / pixels, y, x, c));
    }
    return want;
}

static void expect_rearranged(const Picture *src, VopsMatrix matrix, VopsShape dst)
{
    const Warp warp = random_warp(matrix);
    name_case(&warp, src->image.shape, dst);
    double *want = rearrange(src, &warp, dst);
    compare_with_values(apply_warp, &warp, src, dst, want, 0);
    free(want);
}

static void flips_shifts_and_quarter_turns_are_lossless(void)
{
    for (int round = 0; round < 200; round++) {
        Picture src = picture_new(random_shape(round % 3 ? 90 : 9));
        const VopsShape shape = src.image.shape;
        picture_fill(&src, PATTERN_NOISE);
        for (size_t i = 0; shape.type == VOPS_F32 && i < picture_samples(&src); i += 7)
            picture_set(&src, i, NAN);
        const VopsShape dst = resized(shape, check_random_int(1, 90), check_random_int(1, 40));
        VopsMatrix matrix = vops_matrix_then(vops_matrix_scale(round & 4 ? -1 : 1, 1),
                                             vops_matrix_rotate(90 * round));
        matrix = centred(matrix, shape, dst);
        for (int axis = 0; axis < 2; axis++)
            matrix.m[axis][2] = floor(matrix.m[axis][2]) + check_random_int(-30, 30);
        expect_rearranged(&src, matrix, dst);
        picture_free(&src);
    }
}

static void quarter_turns_of_every_small_pixel_in_whole_blocks(void)
{
    for (int round = 0; round < 4 * 4; round++) {
        const VopsShape shape = {.width = 72, .height = 144, .channels = 1 + round / 4};
        const VopsShape dst = resized(shape, shape.height, shape.width);
        const VopsMatrix turn = vops_matrix_then(vops_matrix_scale(round & 1 ? -1 : 1, 1),
                                                 vops_matrix_rotate(round & 2 ? 90 : 270));
        Picture src = picture_new(shape);
        picture_fill(&src, PATTERN_NOISE);
        if (!runner_skips(4))
            expect_rearranged(&src, centred(turn, shape, dst), dst);
        picture_free(&src);
    }
}

/* The output is the whole source, or lies inside it, so no border is involved. */
/* Large pixels in such rows are turned in shorter strips. */
static void quarter_turns_of_rows_half_a_page_apart(void)
{
    enum {
        SIDE = 72,
        STRIDE = 2048
    };
    if (runner_is_cuda())
        check_skip("only the CPU's engines look at the stride");
    static uint8_t pixels[SIDE][STRIDE], turned[SIDE][STRIDE];
    for (int i = 0; i < SIDE * STRIDE; i++)
        pixels[i / STRIDE][i % STRIDE] = (uint8_t)check_random_int(0, UINT8_MAX);
    const Warp turn = {vops_matrix_then(vops_matrix_rotate(90), vops_matrix_translate(SIDE, 0))};
    for (int channels = 3; channels <= 4; channels++)
        FOR_EACH_FAST_RUNNER (runner) {
            const VopsShape shape = {.width = SIDE, .height = SIDE, .channels = channels};
            memset(turned, 0, sizeof turned);
            CHECK_OK(apply_warp(runner_context(runner), &turn, &(VopsImage){pixels, shape, STRIDE},
                                &(VopsImage){turned, shape, STRIDE}));
            for (int y = 0; y < SIDE; y++)
                for (int x = 0; x < SIDE; x++)
                    CHECK(memcmp(&turned[y][x * channels], &pixels[SIDE - 1 - x][y * channels],
                                 channels) == 0);
        }
}

static void whole_turns_and_flips_at_every_tail(void)
{
    for (int round = 0; round < 4 * 134; round++) {
        const VopsShape dst = {.width = 1 + round / 4,
                               .height = check_random_int(1, round % 9 ? 40 : 170),
                               .channels = 1 + round % 4};
        const int margin = 2 * check_random_int(0, 1), quarters = check_random_int(0, 3);
        const VopsMatrix mirror = vops_matrix_scale(check_random_int(0, 1) ? -1 : 1, 1);
        for (int turn = quarters; turn < quarters + 2 && !runner_skips(4); turn++) {
            const VopsShape shape = resized(dst, margin + (turn % 2 ? dst.height : dst.width),
                                            margin + (turn % 2 ? dst.width : dst.height));
            const VopsMatrix matrix = vops_matrix_then(mirror, vops_matrix_rotate(90 * turn));
            Picture src = picture_new(shape);
            picture_fill(&src, PATTERN_NOISE);
            expect_rearranged(&src, centred(matrix, shape, dst), dst);
            picture_free(&src);
        }
    }
}

/* Each differs from a flip or a quarter turn in one term, and must not be taken for one. */
static void whole_steps_that_are_no_flip_or_quarter_turn(void)
{
    static const double steps[][4] = {{1, 1, 0, 1}, {1, 0, 1, 1}, {2, 0, 0, 1}, {1, 0, 0, 2},
                                      {1, 1, 1, 0}, {0, 1, 1, 1}, {0, 2, 1, 0}, {0, 1, 2, 0}};
    for (int i = 0; i < COUNT_OF(steps); i++) {
        const double *step = steps[i];
        const VopsMatrix backwards = {
            {{step[0], step[1], 0.25}, {step[2], step[3], 0.25}, {0, 0, 1}}};
        Warp warp = {.method = VOPS_WARP_NEAREST};
        CHECK_OK(vops_matrix_invert(&backwards, &warp.matrix));
        compare(warp, grey(VOPS_U8, 90, 90), grey(VOPS_U8, 32, 32));
    }
}

/* A tile that lies across a mirror is no plain transposition of the source. */
static void quarter_turns_across_every_border(void)
{
    Picture src = picture_new(grey(VOPS_U8, 20, 20));
    picture_fill(&src, PATTERN_NOISE);
    for (VopsBorder border = 0; border < BORDER_COUNT; border++) {
        const VopsShape dst = grey(VOPS_U8, 64, 64);
        const VopsMatrix turn = centred(vops_matrix_rotate(90), src.image.shape, dst);
        compare_with_scalar(apply_warp, &(Warp){turn, .border = border}, &src, dst, 0);
    }
    picture_free(&src);
}

static void a_flat_picture_stays_flat(void)
{
    for (int round = 0; round < 24; round++) {
        const VopsShape shape = {round % 2 ? VOPS_U8 : VOPS_U16, .width = 64, .height = 32,
                                 .channels = 1 + round / 6};
        const double top = round % 2 ? 255 : 65535, level = top - check_random_int(0, 2);
        static double values[64 * 32 * 4];
        for (int i = 0; i < COUNT_OF(values); i++)
            values[i] = level;
        Warp warp = random_warp(random_affine(1));
        warp.fill = values;
        name_case(&warp, shape, shape);
        expect_values(warp, shape, values, shape, values);
    }
}

static void nearest_gives_every_tie_to_the_later_pixel(void)
{
    enum {
        WIDTH = 3000
    };
    static double ramp[WIDTH], want[WIDTH];
    for (int x = 0; x < WIDTH; x++) {
        ramp[x] = x;
        want[x] = (2 * x + 1) / 3;
    }
    const VopsShape shape = grey(VOPS_U16, WIDTH, 1);
    expect_values((Warp){vops_matrix_scale(1.5, 1), .method = VOPS_WARP_NEAREST}, shape, ramp,
                  shape, want);
}

/* Stripes are the steepest picture, so they show any error in the position. */
static void sixteen_bits_hold_at_the_far_end_of_the_widest_row(void)
{
    static double stripes[VOPS_MAX_SIDE], want[VOPS_MAX_SIDE];
    const double scale = 1.0001234;
    for (int x = 0; x < VOPS_MAX_SIDE; x++) {
        stripes[x] = x % 2 * 65535;
        want[x] = round(65535 * fabs(remainder((x + 0.5) / scale - 0.5, 2)));
    }
    Picture src = picture_of(grey(VOPS_U16, VOPS_MAX_SIDE, 1), stripes);
    const Warp warp = {vops_matrix_scale(scale, 1), .border = VOPS_BORDER_WRAP};
    compare_with_values(apply_warp, &warp, &src, src.image.shape, want, 1);
    picture_free(&src);
}

static void refuses_what_it_cannot_do(void)
{
    VopsContext *context = runner_context(RUNNER_SCALAR);
    Picture a = picture_new(grey(VOPS_U8, 4, 4)), b = picture_new(grey(VOPS_U8, 4, 4));
    Picture deep = picture_new(grey(VOPS_U16, 4, 4));
    const VopsMatrix identity = vops_matrix_identity();
    const struct {
        Warp warp;
        const Picture *dst;
        const char *words;
    } cases[] = {
        {{.matrix = vops_matrix_scale(1, 0)}, &b, "singular"},
        {{.matrix = {{{1, 2, 0}, {2, 4, 0}, {0, 0, 1}}}}, &b, "singular"},
        {{.matrix = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 0}}}}, &b, "singular"},
        {{.matrix = vops_matrix_translate(NAN, 0)}, &b, "not finite"},
        {{.matrix = {{{1, 0, 0}, {0, 1, 0}, {0, 0, INFINITY}}}}, &b, "not finite"},
        {{identity, .method = METHOD_COUNT}, &b, "method"},
        {{identity, .border = BORDER_COUNT}, &b, "border"},
        {{.matrix = identity}, &deep, "may differ only"},
        {{.matrix = identity}, &a, "its own source"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        CHECK_FAILS(apply_warp(context, &cases[i].warp, &a.image, &cases[i].dst->image),
                    VOPS_ERROR_INVALID, cases[i].words);
    picture_free(&a);
    picture_free(&b);
    picture_free(&deep);
}

int main(int argc, char **argv)
{
    static const CheckTest tests[] = {
        CHECK_TEST(a_quarter_turn_leaves_no_blank_line),
        CHECK_TEST(a_shifted_mask_takes_the_fill),
        CHECK_TEST(each_tap_goes_through_the_border),
        CHECK_TEST(bicubic_overshoot_saturates_at_the_depth),
        CHECK_TEST(every_kind_of_pixel_at_every_tail_width),
        CHECK_TEST(random_affine_warps),
        CHECK_TEST(sources_of_a_few_pixels),
        CHECK_TEST(strong_shrinking_and_enlarging),
        CHECK_TEST(random_perspective_warps),
        CHECK_TEST(perspective_keeps_sixteen_bits_and_ties_at_every_tilt),
        CHECK_TEST(the_horizon_in_view),
        CHECK_TEST(grey_frames_in_whole_blocks),
        CHECK_TEST(deep_pixels_in_whole_quads),
        CHECK_TEST(small_pixels_in_whole_strips),
        CHECK_TEST(tall_frames_in_many_bands),
        CHECK_TEST(the_most_channels),
        CHECK_TEST(tiles_that_read_too_much_to_prefetch),
        CHECK_TEST(rows_gigabytes_apart),
        CHECK_TEST(huge_coordinates_are_defined),
        CHECK_TEST(multiples_of_a_matrix_mean_the_same),
        CHECK_TEST(flips_shifts_and_quarter_turns_are_lossless),
        CHECK_TEST(quarter_turns_of_every_small_pixel_in_whole_blocks),
        CHECK_TEST(whole_steps_that_are_no_flip_or_quarter_turn),
        CHECK_TEST(quarter_turns_of_rows_half_a_page_apart),
        CHECK_TEST(whole_turns_and_flips_at_every_tail),
        CHECK_TEST(quarter_turns_across_every_border),
        CHECK_TEST(a_flat_picture_stays_flat),
        CHECK_TEST(nearest_gives_every_tie_to_the_later_pixel),
        CHECK_TEST(sixteen_bits_hold_at_the_far_end_of_the_widest_row),
        CHECK_TEST(refuses_what_it_cannot_do),
    };
    return runner_main(argc, argv, tests, COUNT_OF(tests), vops_warp_engines);
}
