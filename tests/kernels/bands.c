/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "bands/plan.h"
#include "support/compare.h"

enum {
    CLASSES = 4,
    VOID_ID = 255,
};

typedef struct Case {
    VopsBandParams params;
    const VopsImage *pred;
} Case;

static const VopsShape COUNTS = {VOPS_F32, .width = 3, .height = CLASSES};

/* Each row of the output gets a class's hits, truth and pred. */
static VopsStatus count(VopsContext *context, const void *arg, const VopsImage *truth,
                        const VopsImage *dst)
{
    const Case *given = arg;
    VopsBandCounts counts[CLASSES];
    const VopsStatus status = vops_bands_count(context, &given->params, truth, given->pred, counts);
    for (int id = 0; id < CLASSES && status == VOPS_OK; id++) {
        float *row = (float *)((uint8_t *)dst->data + id * dst->row_stride);
        row[0] = (float)counts[id].hits;
        row[1] = (float)counts[id].truth;
        row[2] = (float)counts[id].pred;
    }
    return status;
}

static Case case_of(int reach, const Picture *pred)
{
    return (Case){{sizeof(VopsBandParams), reach, CLASSES, true, VOID_ID}, &pred->image};
}

static void known_bands(void)
{
    /* Of the truth, only the two pixels in the middle of the ones are in no band. */
    const VopsShape shape = {VOPS_U8, .width = 5, .height = 3};
    Picture truth =
        picture_of(shape, (double[]){1, 1, 1, 1, 2, 1, 1, 1, 1, 2, 1, 1, 1, 1, VOID_ID});
    Picture pred = picture_of(shape, (double[]){1, 1, 1, 2, VOID_ID, 1, 1, 1, 2, 2, 1, 1, 1, 2, 3});
    const Case narrow = case_of(1, &pred), wide = case_of(INT32_MAX, &pred);
    compare_with_values(count, &narrow, &truth, COUNTS,
                        (double[]){0, 0, 0, 7, 10, 8, 1, 2, 4, 0, 0, 0}, 0);
    compare_with_values(count, &wide, &truth, COUNTS,
                        (double[]){0, 0, 0, 9, 12, 9, 1, 2, 4, 0, 0, 0}, 0);
    picture_free(&truth);
    picture_free(&pred);
}

/* A few rectangles on a background. Some are single pixels. */
static Picture rectangles(int width, int height)
{
    Picture ids = picture_new(
        (VopsShape){check_random_int(VOPS_U8, VOPS_U16), .width = width, .height = height});
    for (int left = check_random_int(0, 5), x0 = 0, y0 = 0, x1 = width, y1 = height; left >= 0;
         left--) {
        const int id = check_random_int(0, CLASSES);
        for (int y = y0; y < y1; y++)
            for (int x = x0; x < x1; x++)
                picture_set(&ids, (size_t)y * width + x, id < CLASSES ? id : VOID_ID);
        x0 = check_random_int(0, width - 1);
        y0 = check_random_int(0, height - 1);
        x1 = left % 2 ? x0 + 1 : check_random_int(x0 + 1, width);
        y1 = left % 2 ? y0 + 1 : check_random_int(y0 + 1, height);
    }
    return ids;
}

static void compare_rectangles(int width, int height, int reach)
{
    check_case("%dx%d, reach %d", width, height, reach);
    Picture truth = rectangles(width, height), pred = rectangles(width, height);
    const Case given = case_of(reach, &pred);
    compare_with_scalar(count, &given, &truth, COUNTS, 0);
    picture_free(&truth);
    picture_free(&pred);
}

static void engines_agree_with_scalar(void)
{
    for (int width = 1; width <= 200; width++) {
        compare_rectangles(width, check_random_int(1, 30), check_random_int(1, 4));
        compare_rectangles(width, check_random_int(1, 30), check_random_int(1, 16));
    }
    /* Steps of a whole word and more. */
    for (int reach = 30; reach <= 130; reach++)
        if (reach % 32 < 2 || reach % 32 == 31)
            compare_rectangles(check_random_int(3 * reach, 4 * reach), 3 * reach, reach);
}

static void bad_arguments_are_refused(void)
{
    Picture ids = picture_of((VopsShape){VOPS_U16, .width = 2, .height = 1}, (double[]){0, 256});
    Picture other = picture_of((VopsShape){VOPS_U8, .width = 1, .height = 1}, (double[]){0});
    Picture counts = picture_new(COUNTS);
    const struct {
        Case given;
        VopsStatus status;
        const char *words;
    } cases[] = {
        {{{0}, &ids.image}, VOPS_ERROR_INVALID, "their size"},
        {case_of(0, &ids), VOPS_ERROR_INVALID, "at least 1 pixel"},
        {case_of(1, &other), VOPS_ERROR_INVALID, "the prediction"},
        {case_of(1, &counts), VOPS_ERROR_INVALID, "uint8 or uint16"},
        {case_of(1, &ids), VOPS_ERROR_LABEL, "id 256 is outside the 4 classes"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        CHECK_FAILS(count(runner_context(RUNNER_FAST), &cases[i].given, &ids.image, &counts.image),
                    cases[i].status, cases[i].words);
    picture_free(&ids);
    picture_free(&other);
    picture_free(&counts);
}

int main(int argc, char **argv)
{
    static const CheckTest tests[] = {
        CHECK_TEST(known_bands),
        CHECK_TEST(engines_agree_with_scalar),
        CHECK_TEST(bad_arguments_are_refused),
    };
    return runner_main(argc, argv, tests, COUNT_OF(tests), vops_bands_engines);
}
