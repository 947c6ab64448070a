/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sums over spans: every engine against sums that are worked out here, sample by sample. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "roisum/spans.h"
#include "support/compare.h"

enum {
    ZONES = 3,
    MOST_SPANS = 300,
    MOST_RESULTS = 2 * ZONES * 12,
};

typedef struct Results {
    double sums[MOST_RESULTS], variances[MOST_RESULTS];
} Results;

/* The sum of (sample - centre)^power, or of the magnitudes if power is 0. */
static long double add_up(const Picture *src, VopsSpanList zone, int item, int channel,
                          long double centre, int power)
{
    long double total = 0;
    for (const VopsSpan *span = zone.spans; span != zone.spans + zone.count; span++) {
        for (int x = span->left; x < span->right; x++) {
            const long double value =
                picture_get(src, picture_index(src, item, span->y, x, channel)) - centre;
            total += power == 0 ? fabsl(value) : power == 1 ? value : value * value;
        }
    }
    return total;
}

static void expect_result(const Picture *src, const VopsSpanList *zones, int n_zones, int index,
                          const Results *got)
{
    const int channels = src->image.shape.channels;
    const int item = index / channels / n_zones, channel = index % channels;
    const VopsSpanList zone = zones[index / channels % n_zones];
    int area = 0;
    for (int i = 0; i < zone.count; i++)
        area += zone.spans[i].right - zone.spans[i].left;
    const long double sum = add_up(src, zone, item, channel, 0, 1);
    const double variance = area ? add_up(src, zone, item, channel, sum / area, 2) / area : 0;
    const double slack =
        src->image.shape.type == VOPS_F32 ? 1e-12 * add_up(src, zone, item, channel, 0, 0) : 0;
    for (Runner runner = 0; runner < runner_count(); runner++) {
        CHECK_THAT(fabsl(got[runner].sums[index] - sum) <= slack, "runner %d: sum %.17g, not %.17g",
                   runner, got[runner].sums[index], (double)sum);
        CHECK_THAT(fabs(got[runner].variances[index] - variance) <= 1e-9 * variance,
                   "runner %d: variance %.17g, not %.17g", runner, got[runner].variances[index],
                   variance);
    }
}

static void compare(const Picture *src, const VopsSpanList *zones, int n_zones)
{
    const VopsShape *shape = &src->image.shape;
    const VopsSpanSumParams params = {sizeof params, zones, n_zones};
    Results got[RUNNER_MOST] = {0};
    for (Runner runner = 0; runner < runner_count(); runner++) {
        CHECK_OK(vops_spansum(runner_context(runner), &params, &src->image, got[runner].sums,
                              got[runner].variances));
        if (runner == RUNNER_SCALAR || vops_plane_channels(shape) <= 4)
            runner_expect_ran(runner);
    }
    for (int i = 0; i < shape->batch * n_zones * shape->channels; i++) {
        expect_result(src, zones, n_zones, i, got);
        CHECK(got[RUNNER_FAST].sums[i] == got[RUNNER_THREADED].sums[i]);
        CHECK(got[RUNNER_FAST].variances[i] == got[RUNNER_THREADED].variances[i]);
    }
}

static void known_span_sums(void)
{
    Picture src = picture_of((VopsShape){.width = 3, .height = 2}, (double[]){1, 2, 3, 4, 5, 9});
    const VopsSpanList zones[] = {{(VopsSpan[]){{0, 0, 1}, {1, 1, 3}}, 2}, {0}};
    const VopsSpanSumParams params = {sizeof params, zones, 2};
    double sums[2], variances[2];
    CHECK_OK(vops_spansum(runner_context(RUNNER_FAST), &params, &src.image, sums, variances));
    CHECK(sums[0] == 15 && fabs(variances[0] - 32. / 3) < 1e-12);
    CHECK(sums[1] == 0 && variances[1] == 0);
    picture_free(&src);
}

static void every_type_channel_count_and_tail(void)
{
    static VopsSpan spans[ZONES][MOST_SPANS];
    for (int round = 0; round < 216; round++) {
        if (runner_skips(4))
            continue;
        const VopsShape shape = {round % 3,
                                 round % 5 == 0 ? VOPS_PLANAR : VOPS_INTERLEAVED,
                                 check_random_int(1, 130),
                                 check_random_int(1, 5),
                                 1 + round / 3 % 12,
                                 1 + (round % 7 == 0)};
        check_case("round %d", round);
        Picture src = picture_new(shape);
        picture_fill(&src, round / 36 % PATTERN_COUNT);
        VopsSpanList zones[ZONES];
        for (int zone = 0; zone < ZONES; zone++) {
            zones[zone] = (VopsSpanList){spans[zone], check_random_int(0, zone ? 9 : MOST_SPANS)};
            for (int i = 0; i < zones[zone].count; i++) {
                const int left = check_random_int(0, shape.width);
                spans[zone][i] = (VopsSpan){check_random_int(0, shape.height - 1), left,
                                            check_random_int(left, shape.width)};
            }
        }
        compare(&src, zones, ZONES);
        picture_free(&src);
    }
}

/* One block has more steps than the lanes can hold. */
static void the_largest_samples_do_not_overflow(void)
{
    for (VopsSampleType type = VOPS_U8; type <= VOPS_U16; type++) {
        Picture src =
            picture_new((VopsShape){type, .width = VOPS_MAX_SIDE, .height = 1, .channels = 3});
        memset(src.image.data, 0xff, src.span);
        VopsSpan spans[100];
        for (int i = 0; i < COUNT_OF(spans); i++)
            spans[i] = (VopsSpan){0, 0, VOPS_MAX_SIDE};
        const VopsSpanSumParams params = {sizeof params, &(VopsSpanList){spans, 100}, 1};
        double sums[3], variances[3];
        CHECK_OK(vops_spansum(runner_context(RUNNER_FAST), &params, &src.image, sums, variances));
        for (int c = 0; c < 3; c++)
            CHECK(sums[c] == 100. * VOPS_MAX_SIDE * (type == VOPS_U8 ? 255 : 65535) &&
                  variances[c] == 0);
        picture_free(&src);
    }
}

static void floats_outside_a_zone_do_not_touch_it(void)
{
    double values[60];
    for (int x = 0; x < COUNT_OF(values); x++)
        values[x] = x < 3 ? INFINITY : x < 10 ? 16000000 + (x == 5) : NAN;
    Picture src = picture_of((VopsShape){VOPS_F32, .width = COUNT_OF(values), .height = 1}, values);
    compare(&src, &(VopsSpanList){&(VopsSpan){0, 3, 10}, 1}, 1);
    picture_free(&src);
}

static void bad_arguments_are_refused(void)
{
    uint8_t samples[8] = {0};
    const VopsImage src = {samples, .shape = {.width = 4, .height = 2}};
    const size_t size = sizeof(VopsSpanSumParams);
    const struct {
        VopsSpanSumParams params;
        const char *words;
    } cases[] = {
        {{0}, "their size"},
        {{size, NULL, -1}, "-1 zones"},
        {{size, NULL, 1}, "zones is NULL"},
        {{size, &(VopsSpanList){NULL, 1}, 1}, "the array is NULL"},
        {{size, &(VopsSpanList){&(VopsSpan){2, 0, 1}, 1}, 1}, "in row 2"},
        {{size, &(VopsSpanList){&(VopsSpan){0, -1, 1}, 1}, 1}, "from -1 to 1"},
        {{size, &(VopsSpanList){&(VopsSpan){0, 3, 5}, 1}, 1}, "from 3 to 5"},
        {{size, &(VopsSpanList){&(VopsSpan){0, 3, 2}, 1}, 1}, "from 3 to 2"},
    };
    double sum;
    for (int i = 0; i < COUNT_OF(cases); i++)
        CHECK_FAILS(vops_spansum(runner_context(RUNNER_FAST), &cases[i].params, &src, &sum, NULL),
                    VOPS_ERROR_INVALID, cases[i].words);
}

int main(int argc, char **argv)
{
    static const CheckTest tests[] = {
        CHECK_TEST(known_span_sums),
        CHECK_TEST(every_type_channel_count_and_tail),
        CHECK_TEST(the_largest_samples_do_not_overflow),
        CHECK_TEST(floats_outside_a_zone_do_not_touch_it),
        CHECK_TEST(bad_arguments_are_refused),
    };
    return runner_main(argc, argv, tests, COUNT_OF(tests), vops_spansum_engines);
}
