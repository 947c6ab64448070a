/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tinting: the definition against values worked out here, and every engine against that. */
#include <math.h>

#include "support/compare.h"
#include "tint/plan.h"

typedef struct Case {
    VopsTintParams params;
    const Picture *ids;
} Case;

static VopsStatus tint_copy(VopsContext *context, const void *arg, const VopsImage *src,
                            const VopsImage *dst)
{
    const Case *test = arg;
    CHECK_OK(vops_copy(context, src, dst));
    return vops_tint(context, &test->params, &test->ids->image, dst);
}

/* In each row, four pixels of id 0 are followed by id 1, and the last four have an id with no
 * colour. */
static void known_tints(void)
{
    enum {
        WIDTH = 70
    };
    double ids[WIDTH], old[WIDTH][2], want[WIDTH][2];
    for (int x = 0; x < WIDTH; x++) {
        ids[x] = x < 4 ? 0 : x < WIDTH - 4 ? 1 : 9;
        old[x][0] = old[x][1] = want[x][1] = 100;
        want[x][0] = ids[x] != 1 ? 100 : x < 6 || x >= WIDTH - 6 ? 200 : 140;
    }
    const VopsShape shape = {.width = WIDTH, .height = 1, .channels = 2};
    Picture mask = picture_of((VopsShape){.width = WIDTH, .height = 1}, ids);
    Picture src = picture_of(shape, (const double *)old);
    const Case test = {{sizeof test.params, (const int32_t[]){-1, -1, 200, -1}, 2, .opacity = 0.4,
                        .outline_opacity = 1, .outline_width = 2},
                       &mask};
    compare_with_values(tint_copy, &test, &src, shape, (const double *)want, 0);
    picture_free(&src);
    picture_free(&mask);
}

static void unused_bits_are_cleared_only_where_tinted(void)
{
    enum {
        WIDTH = 64
    };
    double ids[WIDTH], old[WIDTH], want[WIDTH];
    for (int x = 0; x < WIDTH; x++) {
        ids[x] = x % 2;
        old[x] = 500 * 64 + 5;
        want[x] = x % 2 ? old[x] : 700 * 64;
    }
    const VopsShape shape = {VOPS_U16, .width = WIDTH, .height = 1};
    Picture mask = picture_of(shape, ids), src = picture_of(shape, old);
    const Case test = {
        {sizeof test.params, (const int32_t[]){1000}, 1, .opacity = 0.4, .unused_bits = 6}, &mask};
    compare_with_values(tint_copy, &test, &src, shape, want, 0);
    picture_free(&src);
    picture_free(&mask);
}

/* Rectangles of random ids, over noise or over one id. */
static Picture random_mask(VopsShape shape)
{
    const Picture mask = picture_new(shape);
    picture_fill(&mask, check_random_int(0, PATTERN_COUNT - 1));
    for (int i = 0; i < 6; i++) {
        const int id = check_random_int(0, shape.type == VOPS_U8 ? 255 : 600);
        const int left = check_random_int(0, shape.width),
                  right = check_random_int(left, shape.width);
        const int top = check_random_int(0, shape.height),
                  bottom = check_random_int(top, shape.height);
        for (int y = top; y < bottom; y++)
            for (int x = left; x < right; x++)
                picture_set(&mask, picture_index(&mask, 0, y, x, 0), id);
    }
    return mask;
}

static void engines_give_the_bits_of_the_definition(void)
{
    enum {
        MOST_COLORS = 520
    };
    for (int round = 0; round < 400; round++) {
        const VopsSampleType id_type = round % 2, type = round / 2 % 2;
        const int width = 64 + round / 3, height = check_random_int(1, round % 5 ? 14 : 60);
        int32_t colors[4 * MOST_COLORS];
        Picture mask = random_mask((VopsShape){id_type, .width = width, .height = height});
        const Case test = {{sizeof test.params, colors, check_random_int(0, MOST_COLORS),
                            check_random_real(0, 1), check_random_real(0, 1),
                            round % 23 ? check_random_int(0, 3) : 70, check_random_int(1, 2),
                            check_random_int(1, 2), type == VOPS_U16 ? check_random_int(0, 6) : 0},
                           &mask};
        const int top = type == VOPS_U8 ? 255 : 65535 >> test.params.unused_bits;
        for (int i = 0; i < COUNT_OF(colors); i++)
            colors[i] = check_random_int(-top / 4, top);
        const VopsShape shape = {type, .width = vops_div_up(width, test.params.subsampling_x),
                                 .height = vops_div_up(height, test.params.subsampling_y),
                                 .channels = 1 + round / 4 % 4};
        check_case("round %d", round);
        Picture src = picture_new(shape);
        picture_fill(&src, PATTERN_NOISE);
        compare_with_scalar(tint_copy, &test, &src, shape, 0);
        picture_free(&src);
        picture_free(&mask);
    }
}

/* Changes are marked in words of 64 vectors, and a lone pixel outlines its neighbours' vectors. */
static void lone_pixels_in_long_rows(void)
{
    const int32_t colors[] = {10, 250};
    for (int round = 0; round < 48; round++) {
        const int width = 4096 + 5 * round, reach = (int[]){1, 2, 3, 8, 16, 33}[round / 8];
        const int down = 1 + round / 2 % 2, across = 1 + round / 4 % 2;
        Picture mask = picture_new((VopsShape){round % 2, .width = width, .height = 12});
        for (int y = 0; y < 12; y++)
            for (int x = 0; x < width; x++) {
                const bool at_an_end = (x < 70 || x >= width - 150) && !check_random_int(0, 200);
                picture_set(&mask, picture_index(&mask, 0, y, x, 0),
                            at_an_end || !check_random_int(0, 1000));
            }
        const Case test = {{sizeof test.params, colors, 2, 0.3, 0.9, reach, across, down}, &mask};
        const VopsShape shape = {.width = vops_div_up(width, across), .height = 12 / down};
        check_case("round %d", round);
        Picture src = picture_new(shape);
        picture_fill(&src, PATTERN_NOISE);
        compare_with_scalar(tint_copy, &test, &src, shape, 0);
        picture_free(&src);
        picture_free(&mask);
    }
}

static void bad_arguments_are_refused(void)
{
    VopsContext *context = runner_context(RUNNER_FAST);
    uint8_t samples[2][8] = {{0}};
    const VopsImage ids = {samples[0], .shape = {.width = 4, .height = 2}};
    const VopsImage plane = {samples[1], .shape = ids.shape};
    const size_t size = sizeof(VopsTintParams);
    const struct {
        VopsTintParams params;
        const char *words;
    } cases[] = {
        {{0}, "their size"},
        {{size, .count = -1}, "number of colours"},
        {{size, .count = 1}, "no colours"},
        {{size, (const int32_t[]){256}, .count = 1}, "end at 255"},
        {{size, .opacity = NAN}, "opacities"},
        {{size, .outline_width = -1}, "an outline"},
        {{size, .subsampling_x = 4}, "subsampling"},
        {{size, .subsampling_y = 2}, "the plane is"},
        {{size, .unused_bits = 1}, "unused bits"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        CHECK_FAILS(vops_tint(context, &cases[i].params, &ids, &plane), VOPS_ERROR_INVALID,
                    cases[i].words);
}

int main(int argc, char **argv)
{
    static const CheckTest tests[] = {
        CHECK_TEST(known_tints),
        CHECK_TEST(unused_bits_are_cleared_only_where_tinted),
        CHECK_TEST(engines_give_the_bits_of_the_definition),
        CHECK_TEST(lone_pixels_in_long_rows),
        CHECK_TEST(bad_arguments_are_refused),
    };
    return runner_main(argc, argv, tests, COUNT_OF(tests), vops_tint_engines);
}
