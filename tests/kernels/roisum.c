/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Region sums on every runner and by every method, against sums made here in long double. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "roisum/table.h"
#include "support/compare.h"

#define METHODS 3

static const VopsSampleType types[] = {VOPS_U8, VOPS_U16, VOPS_F32};

/* Each array is laid out [item][box][channel]. */
typedef struct Results {
    size_t count;
    double *sums, *variances;
    double *magnitudes; /* only by hand */
} Results;

/* Full of NaN, so that a result that is not written shows. */
static Results results_new(const Picture *picture, int n_boxes)
{
    const size_t count =
        (size_t)picture->image.shape.batch * n_boxes * picture->image.shape.channels;
    double *arrays[3];
    for (int i = 0; i < 3; i++)
        arrays[i] = memset(malloc(count * sizeof(double)), 0xFF, count * sizeof(double));
    return (Results){count, arrays[0], arrays[1], arrays[2]};
}

static void results_free(Results *results)
{
    free(results->sums);
    free(results->variances);
    free(results->magnitudes);
}

static void sum_box_by_hand(const Picture *picture, const double *samples, VopsRect box,
                            Results *results, size_t at)
{
    const size_t channels = picture->image.shape.channels, width = picture->image.shape.width;
    const int area = box.width * box.height;
    long double sum = 0, magnitude = 0, spread = 0;
    for (int pass = 0; pass < 2; pass++) {
        const long double mean = sum / area;
        for (int y = box.y; y < box.y + box.height; y++) {
            for (int x = box.x; x < box.x + box.width; x++) {
                const double value = samples[(y * width + x) * channels];
                if (pass == 0) {
                    sum += value;
                    magnitude += fabs(value);
                } else {
                    spread += (value - mean) * (value - mean);
                }
            }
        }
    }
    results->sums[at] = (double)sum;
    results->magnitudes[at] = (double)magnitude;
    results->variances[at] = area ? (double)(spread / area) : 0;
}

static Results sum_by_hand(const Picture *picture, const VopsRect *boxes, int n_boxes)
{
    const VopsShape *shape = &picture->image.shape;
    double *samples = malloc(picture_samples(picture) * sizeof *samples);
    for (size_t i = 0; i < picture_samples(picture); i++)
        samples[i] = picture_get(picture, i);
    Results results = results_new(picture, n_boxes);
    for (size_t at = 0; at < results.count; at++) {
        const int channel = at % shape->channels, item = at / shape->channels / n_boxes;
        const VopsRect box = vops_rect_intersect(boxes[at / shape->channels % n_boxes],
                                                 (VopsRect){0, 0, shape->width, shape->height});
        sum_box_by_hand(picture, samples + picture_index(picture, item, 0, 0, channel), box,
                        &results, at);
    }
    free(samples);
    return results;
}

static VopsRoiSum *plan_new(Runner runner, VopsShape shape, VopsRoiSumMethod method)
{
    VopsRoiSum *plan;
    CHECK_OK(vops_roisum_create(&plan, runner_context(runner), &(VopsRoiSumParams){shape, method}));
    return plan;
}

static Results run_plan(Runner runner, VopsRoiSum *plan, const Picture *picture,
                        const VopsRect *boxes, int n_boxes, bool variances)
{
    Results results = results_new(picture, n_boxes);
    VopsImage src = runner_borrow(runner, picture);
    CHECK_OK(vops_roisum_run(plan, &src, boxes, n_boxes, results.sums,
                             variances ? results.variances : NULL));
    runner_expect_ran(runner);
    runner_return(runner, picture, &src);
    return results;
}

static bool is_close(double got, double want, double tolerance)
{
    if (!isfinite(want))
        return isnan(want) ? isnan(got) : got == want;
    return fabs(got - want) <= tolerance;
}

/* The documented bounds. The variance's is relative, so a flat box must give exactly 0. */
static void expect_results(const Results *got, const Results *want, bool floats, bool variances)
{
    for (size_t i = 0; i < want->count; i++) {
        CHECK_THAT(is_close(got->sums[i], want->sums[i], floats ? 1e-6 * want->magnitudes[i] : 0),
                   "sum %zu is %.17g, not %.17g", i, got->sums[i], want->sums[i]);
        if (!variances)
            continue;
        const double tolerance = (floats ? 1e-6 : 1e-12) * want->variances[i];
        CHECK_THAT(is_close(got->variances[i], want->variances[i], tolerance),
                   "variance %zu is %.17g, not %.17g", i, got->variances[i], want->variances[i]);
    }
}

static void expect_same_bits(const Results *a, const Results *b)
{
    for (size_t i = 0; i < a->count; i++)
        CHECK_THAT(is_close(a->sums[i], b->sums[i], 0) &&
                       is_close(a->variances[i], b->variances[i], 0),
                   "result %zu changes with the threads", i);
}

static void check_method(const Picture *picture, const VopsRect *boxes, int n_boxes,
                         const Results *want, VopsRoiSumMethod method, bool variances)
{
    Results got[RUNNER_MOST];
    for (Runner runner = 0; runner < runner_count(); runner++) {
        VopsRoiSum *plan = plan_new(runner, picture->image.shape, method);
        got[runner] = run_plan(runner, plan, picture, boxes, n_boxes, variances);
        vops_roisum_destroy(plan);
        expect_results(&got[runner], want, picture->image.shape.type == VOPS_F32, variances);
    }
    FOR_EACH_FAST_RUNNER (runner)
        expect_same_bits(&got[runner], &got[runner + 1]);
    for (Runner runner = 0; runner < runner_count(); runner++)
        results_free(&got[runner]);
}

static void check_boxes(const Picture *picture, const VopsRect *boxes, int n_boxes)
{
    Results want = sum_by_hand(picture, boxes, n_boxes);
    for (VopsRoiSumMethod method = VOPS_ROISUM_DIRECT; method < METHODS; method++) {
        check_method(picture, boxes, n_boxes, &want, method, false);
        check_method(picture, boxes, n_boxes, &want, method, true);
    }
    check_method(picture, boxes, n_boxes, &want, VOPS_ROISUM_AUTO, check_random_int(0, 1));
    results_free(&want);
}

/* Some are empty, and some reach outside. */
static VopsRect *random_boxes(const VopsShape *shape, int count, int longest_side)
{
    VopsRect *boxes = calloc(count, sizeof *boxes);
    for (int i = 0; i < count; i++)
        boxes[i] =
            (VopsRect){check_random_int(-2, shape->width), check_random_int(-2, shape->height),
                       check_random_int(0, longest_side), check_random_int(0, longest_side)};
    return boxes;
}

static void check_random_boxes(const Picture *picture, int count, int longest_side, bool whole)
{
    VopsRect *boxes = random_boxes(&picture->image.shape, count, longest_side);
    if (whole)
        boxes[0] = (VopsRect){0, 0, VOPS_MAX_SIDE, VOPS_MAX_SIDE};
    check_boxes(picture, boxes, count);
    free(boxes);
}

static void check_shape(VopsShape shape, Pattern pattern, int n_boxes, int longest_side, bool whole)
{
    check_case("%dx%d, type %d, %d channels, layout %d, batch %d, pattern %d, %d boxes",
               shape.width, shape.height, shape.type, shape.channels, shape.layout, shape.batch,
               pattern, n_boxes);
    Picture picture = picture_new(shape);
    picture_fill(&picture, pattern);
    check_random_boxes(&picture, n_boxes, longest_side, whole);
    picture_free(&picture);
}

static void expect_sums(VopsShape shape, const double *samples, const VopsRect *boxes, int n_boxes,
                        const double *want)
{
    Picture picture = picture_of(shape, samples);
    Results by_hand = sum_by_hand(&picture, boxes, n_boxes);
    CHECK(memcmp(by_hand.sums, want, by_hand.count * sizeof *want) == 0);
    check_boxes(&picture, boxes, n_boxes);
    results_free(&by_hand);
    picture_free(&picture);
}

static void known_sums(void)
{
    /* A larger frame first, whose table must not linger. */
    check_shape((VopsShape){.width = 40, .height = 40}, PATTERN_NOISE, 5, 40, true);
    expect_sums((VopsShape){.width = 3, .height = 3}, (double[]){1, 2, 3, 4, 5, 6, 7, 8, 9},
                (VopsRect[]){{1, 1, 2, 2}, {2, 2, 5, 5}, {0, 0, 1, 1}}, 3, (double[]){28, 9, 1});

    const double two_channels[] = {4, 5, 1, 7, 5, 0, 1, 1, 4, 8, 2, 0, 5, 5, 8,
                                   8, 2, 3, 6, 4, 5, 5, 8, 0, 7, 7, 4, 3, 8, 4};
    const VopsRect boxes[] = {{0, 0, 0, 0}, {3, 2, 2, 0}, {0, 0, 1, 1}, {1, 1, 3, 2}, {4, 2, 1, 1}};
    for (VopsLayout layout = VOPS_INTERLEAVED; layout <= VOPS_PLANAR; layout++)
        expect_sums((VopsShape){VOPS_F32, layout, 5, 3, .channels = 2}, two_channels, boxes, 5,
                    (double[]){0, 0, 0, 0, 4, 5, 34, 26, 8, 4});
}

static void every_width(void)
{
    for (int width = 1; width <= 70; width++) {
        for (int i = 0; i < COUNT_OF(types); i++) {
            const VopsShape shape = {types[i], .width = width, .height = 1 + width % 11,
                                     .channels = 1 + (width + i) % 4};
            if (!runner_skips(3))
                check_shape(shape, PATTERN_NOISE, 3, width, true);
        }
    }
}

/* Rows with many edges and rows with few get different tables. */
static void crowded_and_sparse_rows(void)
{
    for (int channels = 1; channels <= 4; channels++) {
        const VopsShape shape = {.width = 125 + channels, .height = 12, .channels = channels};
        check_shape(shape, PATTERN_NOISE, 2, shape.width, true);
        check_shape(shape, PATTERN_NOISE, 100, shape.width, true);
    }
}

/* A sweep leaves out the columns beside a few boxes, and the rows between them. */
static void boxes_in_a_staircase(void)
{
    for (int i = 0; i < 2 * 6; i++) {
        const int channels = i / 2 % 5 + 1 + (i >= 10) * 7;
        const VopsShape shape = {types[i % 2], i >= 10, 331, 40, .channels = channels};
        check_case("type %d, %d channels", shape.type, channels);
        Picture picture = picture_new(shape);
        picture_fill(&picture, PATTERN_NOISE);
        const VopsRect boxes[] = {{1, 0, 70, 9},    {65, 4, 128, 12}, {200, 13, 131, 8},
                                  {129, 15, 1, 13}, {257, 30, 3, 2},  {2, 31, 63, 9}};
        if (!runner_skips(2))
            check_boxes(&picture, boxes, COUNT_OF(boxes));
        picture_free(&picture);
    }
}

/* Vector code adds up to 256 rows of bytes in 16 bits, and 16,384 vectors of a box in 32. */
static void bright_and_dark_boxes_fill_the_narrow_sums(void)
{
    if (runner_is_emulated())
        check_skip("too slow to emulate");
    for (int i = 0; i < 4; i++) {
        const VopsSampleType type = types[i % 2];
        const int level = i >= 2 ? 0 : type == VOPS_U8 ? UINT8_MAX : UINT16_MAX;
        Picture picture = picture_new((VopsShape){type, .width = 1024, .height = 530});
        for (size_t at = 0; at < picture_samples(&picture); at++)
            picture_set(&picture, at, level ^ (at == 1000));
        if (!runner_skips(2))
            check_boxes(&picture, &(VopsRect){0, 0, 1024, 530}, 1);
        picture_free(&picture);
    }
}

static void every_channel_count_and_layout(void)
{
    static const int counts[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 21, 24, 33, 64, 67};
    for (int i = 0; i < 6 * COUNT_OF(counts); i++) {
        const int channels = counts[i / 6], side = channels > 9 ? 9 : 30;
        const VopsShape shape = {.type = types[i % 3],
                                 .layout = i / 3 % 2,
                                 .width = check_random_int(1, 2 * side),
                                 .height = check_random_int(1, side),
                                 .channels = channels,
                                 .batch = check_random_int(1, 2)};
        if (!runner_skips(2))
            check_shape(shape, check_random_int(0, PATTERN_COUNT - 1), check_random_int(1, side),
                        side, check_random_int(0, 1));
    }
    check_shape((VopsShape){VOPS_U8, VOPS_INTERLEAVED, 3, 2, .channels = VOPS_MAX_CHANNELS},
                PATTERN_NOISE, 2, 3, true);
}

/* Planes are summed in groups, whose lanes are padded, only where the cost model expects a gain. So
 * each count of planes meets both small boxes, which are grouped, and wide ones, which are not. */
static void every_count_of_planes_in_groups_and_alone(void)
{
    for (int planes = 1; planes <= VOPS_TABLE_PLANES + 4; planes++) {
        for (int i = 0; i < COUNT_OF(types); i++) {
            if (planes > 4 && runner_skips(6))
                continue;
            check_shape((VopsShape){types[i], VOPS_PLANAR, 7, 7, .channels = planes}, PATTERN_NOISE,
                        17, 4, false);
            if (planes <= 5)
                check_shape((VopsShape){types[i], VOPS_PLANAR, 300, 5, .channels = planes},
                            PATTERN_NOISE, 3, 300, true);
        }
    }
}

static void variances_of_two_planes(void)
{
    Picture picture = picture_new((VopsShape){VOPS_U8, VOPS_PLANAR, 7, 7, .channels = 2});
    picture_fill(&picture, PATTERN_NOISE);
    VopsRect boxes[16];
    for (int i = 0; i < COUNT_OF(boxes); i++)
        boxes[i] = (VopsRect){i % 4, i / 4, 4, 4};
    check_boxes(&picture, boxes, COUNT_OF(boxes));
    picture_free(&picture);
}

static void long_sides(void)
{
    for (int i = 0; i < COUNT_OF(types); i++) {
        const int side = runner_is_emulated() ? 600 : VOPS_MAX_SIDE;
        check_shape((VopsShape){types[i], .width = side, .height = 1}, PATTERN_EXTREMES, 9, 5000,
                    true);
        check_shape((VopsShape){types[i], .width = 1, .height = side}, PATTERN_EXTREMES, 9, 5000,
                    true);
    }
}

static void boxes_at_the_ends_of_int32(void)
{
    static const int32_t ends[] = {INT32_MIN, -INT32_MAX + 3, -1, 0, 2, 70000, INT32_MAX};
    VopsRect boxes[2 * COUNT_OF(ends) * COUNT_OF(ends)];
    for (int i = 0; i < COUNT_OF(boxes); i += 2) {
        const int32_t start = ends[i / 2 % COUNT_OF(ends)], length = ends[i / 2 / COUNT_OF(ends)];
        boxes[i] = (VopsRect){start, 1, length, 3};
        boxes[i + 1] = (VopsRect){1, start, 3, length};
    }
    Picture picture = picture_new((VopsShape){.width = 7, .height = 6});
    picture_fill(&picture, PATTERN_NOISE);
    check_boxes(&picture, boxes, COUNT_OF(boxes));
    check_boxes(&picture, boxes, 1); /* with no box in the frame at all */
    picture_free(&picture);
}

static void outliers_touch_only_their_boxes(void)
{
    static const double outliers[] = {NAN, INFINITY, -INFINITY, 3e38, -1e30, 1e14, 1e9};
    for (int i = 0; i < 3 * COUNT_OF(outliers); i++) {
        if (i >= 3 && runner_skips(3))
            continue;
        check_case("%g, variant %d", outliers[i / 3], i % 3);
        Picture picture =
            picture_new((VopsShape){VOPS_F32, i % 3 == 2, 37, 29, i % 3 ? 3 : 1, 1, 0});
        picture_fill(&picture, PATTERN_NOISE);
        picture_set(&picture, picture_index(&picture, 0, 2, 3, 0), outliers[i / 3]);
        picture_set(&picture, check_random() % picture_samples(&picture), outliers[i / 3]);
        check_random_boxes(&picture, 40, 25, true);
        picture_free(&picture);
    }
}

/* Quarters of noise, of zeros, of one value, and of that value with a step here and there. */
static void faint_and_flat_boxes_beside_bright_ones(void)
{
    for (int i = 0; i < COUNT_OF(types); i++) {
        const double level = types[i] == VOPS_U8 ? 254 : types[i] == VOPS_U16 ? 65534 : 1e6 + 0.1;
        Picture picture = picture_new((VopsShape){types[i], .width = 60, .height = 60});
        picture_fill(&picture, PATTERN_NOISE);
        for (int at = 0; at < 60 * 60; at++) {
            const bool right = at % 60 >= 30, low = at / 60 >= 30;
            if (right || low)
                picture_set(&picture, at, low ? level + (right && at % 47 == 0) : 0);
        }
        check_random_boxes(&picture, 100, 25, true);
        picture_free(&picture);
    }
}

/* As in RGBA with an opaque alpha. */
static void channels_that_are_flat_or_far_from_zero(void)
{
    for (VopsLayout layout = VOPS_INTERLEAVED; layout <= VOPS_PLANAR; layout++) {
        Picture picture = picture_new((VopsShape){VOPS_F32, layout, 50, 40, .channels = 4});
        for (size_t i = 0; i < picture_samples(&picture); i++) {
            const double values[] = {0, 0.3, check_random_real(1e6, 1e6 + 1),
                                     check_random_real(-1e-30, 1e-30)};
            picture_set(&picture, i, values[i % 4]);
        }
        check_random_boxes(&picture, 60, 30, true);
        picture_free(&picture);
    }
}

static void sums_pass_32_bits(void)
{
    Picture picture = picture_new((VopsShape){VOPS_U16, .width = 300, .height = 290});
    for (size_t i = 0; i < picture_samples(&picture); i++)
        picture_set(&picture, i, UINT16_MAX - (i == 1000));
    check_random_boxes(&picture, 4, 300, true);
    picture_free(&picture);
}

/* Vector code keeps parts of these sums in 32 bits, for up to 21,845 rows or 4 of the widest. */
static void bright_words_along_long_sides(void)
{
    if (runner_is_emulated())
        check_skip("too slow to emulate");
    static const int sizes[][3] = {{3, 21845, 1}, {3, 21846, 1}, {VOPS_MAX_SIDE, 4, 3}};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        Picture picture = picture_new((VopsShape){VOPS_U16, .width = sizes[i][0],
                                                  .height = sizes[i][1], .channels = sizes[i][2]});
        for (size_t at = 0; at < picture_samples(&picture); at++)
            picture_set(&picture, at, UINT16_MAX - (at == 1000));
        check_random_boxes(&picture, 1, 1, true);
        picture_free(&picture);
    }
}

static void sums_of_bytes_pass_32_bits(void)
{
    if (runner_is_slow())
        check_skip("too slow to emulate");
    const VopsShape shape = {.width = 4200, .height = 4020};
    Picture picture = picture_new(shape);
    for (int y = 0; y < shape.height; y++)
        memset((uint8_t *)picture.image.data + y * picture.image.row_stride, UINT8_MAX,
               shape.width);
    picture_set(&picture, 1000, 0);
    const VopsRect boxes[] = {{0, 0, shape.width, shape.height}, {999, 0, 3, 2}};
    const Results want = {2, (double[]){255.0 * (shape.width * shape.height - 1), 255 * 5}};
    for (VopsRoiSumMethod method = VOPS_ROISUM_DIRECT; method < METHODS; method++)
        check_method(&picture, boxes, COUNT_OF(boxes), &want, method, false);
    picture_free(&picture);
}

/* Large enough for bands even where their number must not follow the threads. */
static void large_frames(void)
{
    if (runner_is_emulated())
        check_skip("too slow to emulate");
    check_shape((VopsShape){VOPS_F32, .width = 1200, .height = 1000}, PATTERN_NOISE, 30, 300, true);
}

static void many_boxes(void)
{
    check_shape((VopsShape){VOPS_U8, .width = 90, .height = 70, .channels = 3}, PATTERN_NOISE,
                runner_is_slow() ? 100 : 3000, 6, false);
    check_shape((VopsShape){VOPS_U8, VOPS_PLANAR, 20, 20, .channels = 6}, PATTERN_NOISE,
                runner_is_slow() ? 30 : 300, 9, false);

    Picture picture = picture_new((VopsShape){VOPS_U16, .width = 50, .height = 40});
    picture_fill(&picture, PATTERN_NOISE);
    const int count = runner_is_slow() ? 70000 : VOPS_MAX_BOXES;
    VopsRect *boxes = random_boxes(&picture.image.shape, count, 2);
    Results want = sum_by_hand(&picture, boxes, count);
    check_method(&picture, boxes, count, &want, VOPS_ROISUM_AUTO, false);
    results_free(&want);
    free(boxes);
    picture_free(&picture);
}

static void one_plan_takes_changing_frames_and_boxes(void)
{
    Picture picture = picture_new((VopsShape){VOPS_F32, .width = 45, .height = 33, .channels = 3});
    for (int i = 0; i < METHODS * (int)runner_count(); i++) {
        VopsRoiSum *plan = plan_new(i / METHODS, picture.image.shape, i % METHODS);
        for (int round = 0; round < 4; round++) {
            const int count = check_random_int(1, round % 2 ? 3 : 60);
            VopsRect *boxes = random_boxes(&picture.image.shape, count, 20);
            picture_fill(&picture, round % PATTERN_COUNT);
            Results got = run_plan(i / METHODS, plan, &picture, boxes, count, round < 2);
            Results want = sum_by_hand(&picture, boxes, count);
            expect_results(&got, &want, true, round < 2);
            results_free(&got);
            results_free(&want);
            free(boxes);
        }
        vops_roisum_destroy(plan);
    }
    picture_free(&picture);
}

static void refuses_bad_parameters_and_boxes(void)
{
    VopsContext *context = runner_context(RUNNER_FAST);
    const VopsShape shape = {.width = 4, .height = 3};
    VopsRoiSum *plan;
    CHECK_FAILS(vops_roisum_create(&plan, context, &(VopsRoiSumParams){shape, METHODS}),
                VOPS_ERROR_INVALID, "method 3");
    CHECK_FAILS(vops_roisum_create(&plan, context, &(VopsRoiSumParams){0}), VOPS_ERROR_INVALID,
                "empty");

    plan = plan_new(RUNNER_FAST, shape, VOPS_ROISUM_AUTO);
    Picture picture = picture_new(shape);
    VopsImage src = runner_borrow(RUNNER_FAST, &picture);
    const VopsRect box = {0, 0, 1, 1};
    double sum;
    CHECK_OK(vops_roisum_run(plan, &src, NULL, 0, NULL, NULL));
    CHECK_FAILS(vops_roisum_run(plan, &src, &box, -1, &sum, NULL), VOPS_ERROR_INVALID, "-1 boxes");
    CHECK_FAILS(vops_roisum_run(plan, &src, &box, VOPS_MAX_BOXES + 1, &sum, NULL), VOPS_ERROR_LIMIT,
                "1000000");
    CHECK_FAILS(vops_roisum_run(plan, &src, NULL, 1, &sum, NULL), VOPS_ERROR_INVALID, "boxes");
    CHECK_FAILS(vops_roisum_run(plan, &src, &box, 1, NULL, NULL), VOPS_ERROR_INVALID, "sums");
    const VopsImage part = vops_image_crop(&src, box);
    CHECK_FAILS(vops_roisum_run(plan, &part, &box, 1, &sum, NULL), VOPS_ERROR_INVALID, "1x1");
    runner_return(RUNNER_FAST, &picture, &src);
    picture_free(&picture);
    vops_roisum_destroy(plan);
}

int main(int argc, char **argv)
{
    static const CheckTest tests[] = {
        CHECK_TEST(known_sums),
        CHECK_TEST(every_width),
        CHECK_TEST(crowded_and_sparse_rows),
        CHECK_TEST(boxes_in_a_staircase),
        CHECK_TEST(bright_and_dark_boxes_fill_the_narrow_sums),
        CHECK_TEST(every_channel_count_and_layout),
        CHECK_TEST(every_count_of_planes_in_groups_and_alone),
        CHECK_TEST(variances_of_two_planes),
        CHECK_TEST(long_sides),
        CHECK_TEST(boxes_at_the_ends_of_int32),
        CHECK_TEST(outliers_touch_only_their_boxes),
        CHECK_TEST(faint_and_flat_boxes_beside_bright_ones),
        CHECK_TEST(channels_that_are_flat_or_far_from_zero),
        CHECK_TEST(sums_pass_32_bits),
        CHECK_TEST(bright_words_along_long_sides),
        CHECK_TEST(sums_of_bytes_pass_32_bits),
        CHECK_TEST(large_frames),
        CHECK_TEST(many_boxes),
        CHECK_TEST(one_plan_takes_changing_frames_and_boxes),
        CHECK_TEST(refuses_bad_parameters_and_boxes),
    };
    return runner_main(argc, argv, tests, COUNT_OF(tests), vops_roisum_engines);
}
