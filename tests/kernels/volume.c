/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Resizing volumes: the definition against values worked out here, and every engine against that.
 * A volume is held in a picture of one row, whose pixels are its slices. That has no gaps. */
#include "support/compare.h"
#include "volume/plan.h"

static VopsStatus resize_volume(VopsContext *context, const void *params, const VopsImage *src,
                                const VopsImage *dst)
{
    VopsVolumeResize *plan;
    VopsStatus status = vops_volume_resize_create(&plan, context, params);
    if (status == VOPS_OK)
        status = vops_volume_resize_run(plan, src->data, dst->data);
    vops_volume_resize_destroy(plan);
    return status;
}

static VopsShape holder(const VopsVolumeShape *shape, int width, int height, int slices)
{
    return (VopsShape){shape->type, .width = slices * shape->channels * shape->batch, .height = 1,
                       .channels = width * height};
}

static void known_volumes(void)
{
    const double cube[] = {0, 8, 16, 24, 80, 88, 96, 104};
    const struct {
        VopsResizeMethod method;
        int slices;
        double want[4];
    } cases[] = {
        {VOPS_RESIZE_BILINEAR, 4, {12, 32, 72, 92}}, {VOPS_RESIZE_BILINEAR, 1, {52}},
        {VOPS_RESIZE_AREA, 3, {12, 52, 92}},         {VOPS_RESIZE_NEAREST_EXACT, 3, {24, 104, 104}},
        {VOPS_RESIZE_NEAREST, 3, {0, 0, 80}},
    };
    for (VopsSampleType type = VOPS_U8; type <= VOPS_F32; type++) {
        const VopsVolumeShape shape = {type, VOPS_PLANAR, 2, 2, 2, 1, 1};
        Picture src = picture_of(holder(&shape, 2, 2, 2), cube);
        for (int i = 0; i < COUNT_OF(cases); i++) {
            const VopsVolumeResizeParams params = {sizeof params,   shape,          1, 1,
                                                   cases[i].slices, cases[i].method};
            check_case("type %d, case %d", type, i);
            compare_with_values(resize_volume, &params, &src, holder(&shape, 1, 1, params.slices),
                                cases[i].want, 0);
        }
        picture_free(&src);
    }
}

static void compare_with_definition(const VopsVolumeResizeParams *params, Pattern pattern)
{
    const VopsVolumeShape *shape = &params->src;
    check_case("method %d, type %d, layout %d, %d channels, %dx%dx%d to %dx%dx%d", params->method,
               shape->type, shape->layout, shape->channels, shape->width, shape->height,
               shape->slices, params->width, params->height, params->slices);
    Picture src = picture_new(holder(shape, shape->width, shape->height, shape->slices));
    picture_fill(&src, pattern);
    const bool copies = params->method >= VOPS_RESIZE_NEAREST_EXACT;
    compare_with_scalar(resize_volume, params, &src,
                        holder(shape, params->width, params->height, params->slices),
                        copies ? 0 : picture_tolerance(shape->type));
    picture_free(&src);
}

static void engines_agree_with_the_definition(void)
{
    const VopsResizeMethod methods[] = {VOPS_RESIZE_BILINEAR, VOPS_RESIZE_AREA,
                                        VOPS_RESIZE_NEAREST_EXACT, VOPS_RESIZE_NEAREST};
    for (int round = 0; round < 240; round++) {
        if (runner_skips(4))
            continue;
        const VopsVolumeShape shape = {round % 3,
                                       round / 3 % 2,
                                       check_random_int(1, 50),
                                       check_random_int(1, 30),
                                       check_random_int(1, 9),
                                       1 + round / 24 % 5,
                                       check_random_int(1, 2)};
        const VopsVolumeResizeParams params = {
            sizeof params,
            shape,
            round % 7 ? check_random_int(1, 50) : shape.width,
            round % 7 ? check_random_int(1, 30) : shape.height,
            check_random_int(1, 9),
            methods[round / 6 % 4],
        };
        compare_with_definition(&params, check_random_int(PATTERN_NOISE, PATTERN_EXTREMES));
    }
}

static void long_windows_keep_their_precision(void)
{
    for (VopsSampleType type = VOPS_U8; type <= VOPS_F32; type++) {
        const VopsVolumeResizeParams params = {
            sizeof params, {type, VOPS_PLANAR, 5, 3, 30001, 1, 1}, 4, 3, 2, VOPS_RESIZE_AREA};
        compare_with_definition(&params, PATTERN_FLAT);
        compare_with_definition(&params, PATTERN_NOISE);
    }
}

static void bad_arguments_are_refused(void)
{
    VopsContext *context = runner_context(RUNNER_FAST);
    const size_t size = sizeof(VopsVolumeResizeParams);
    const VopsVolumeShape cube = {VOPS_U16, .width = 2, .height = 2, .slices = 2};
    const struct {
        VopsVolumeResizeParams params;
        VopsStatus status;
        const char *words;
    } cases[] = {
        {{0}, VOPS_ERROR_INVALID, "their size"},
        {{size, cube, 1, 1, 0}, VOPS_ERROR_INVALID, "the output is empty"},
        {{size, cube, 1, 1, 40000}, VOPS_ERROR_LIMIT, "40000 slices"},
        {{size, {.width = 1, .height = 1, .slices = 4096, .batch = 1 << 20}, 1, 1, 1},
         VOPS_ERROR_LIMIT,
         "2^30 rows"},
        {{size, cube, 1, 1, 1, VOPS_RESIZE_BICUBIC}, VOPS_ERROR_INVALID, "bicubic"},
        {{size, cube, 1, 1, 1, 17}, VOPS_ERROR_INVALID, "unknown resize method"},
        {{size, cube, 1, 1, 1}, VOPS_ERROR_INVALID, "address is NULL"},
    };
    const VopsImage nowhere = {0};
    for (int i = 0; i < COUNT_OF(cases); i++)
        CHECK_FAILS(resize_volume(context, &cases[i].params, &nowhere, &nowhere), cases[i].status,
                    cases[i].words);
}

int main(int argc, char **argv)
{
    static const CheckTest tests[] = {
        CHECK_TEST(known_volumes),
        CHECK_TEST(engines_agree_with_the_definition),
        CHECK_TEST(long_windows_keep_their_precision),
        CHECK_TEST(bad_arguments_are_refused),
    };
    return runner_main(argc, argv, tests, COUNT_OF(tests), vops_volume_engines);
}
