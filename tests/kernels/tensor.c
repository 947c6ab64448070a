/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pictures to tensors: known values, and every back end against the scalar definition. */
#include <math.h>
#include <string.h>

#include "support/compare.h"
#include "tensor/plan.h"

/* The documented bounds, on the scale of 0 to 1. */
#define RGB_BOUND 1e-4
#define YUV_BOUND 3e-4

enum {
    MOST_ITEMS = 4,
};

/* How a kind of picture lies in memory. */
typedef struct Format {
    const char *name;
    VopsTensorColour colour;
    int channels[VOPS_TENSOR_MAX_PLANES]; /* of each plane */
    VopsTensorComponent components[4];
    int subsampling_x, subsampling_y;
} Format;

static const Format FORMATS[] = {
    {"NV12", VOPS_TENSOR_YUV, {1, 2}, {{0, 0}, {1, 0}, {1, 1}}, 2, 2},
    {"YV12", VOPS_TENSOR_YUV, {1, 1, 1}, {{0, 0}, {2, 0}, {1, 0}}, 2, 2},
    {"YUY2", VOPS_TENSOR_YUV, {2, 4}, {{0, 0}, {1, 1}, {1, 3}}, 2, 1},
    {"UYVY", VOPS_TENSOR_YUV, {2, 4}, {{0, 1}, {1, 0}, {1, 2}}, 2, 1},
    {"Y444", VOPS_TENSOR_YUV, {1, 1, 1}, {{0, 0}, {1, 0}, {2, 0}}, 1, 1},
    {"ABGR", VOPS_TENSOR_RGBA, {4}, {{0, 3}, {0, 2}, {0, 1}, {0, 0}}, 1, 1},
    {"RGB", VOPS_TENSOR_RGB, {3}, {{0, 0}, {0, 1}, {0, 2}}, 1, 1},
    {"xBGR", VOPS_TENSOR_RGB, {4}, {{0, 3}, {0, 2}, {0, 1}}, 1, 1},
    {"GBR", VOPS_TENSOR_RGB, {1, 1, 1}, {{2, 0}, {0, 0}, {1, 0}}, 1, 1},
    {"GREY", VOPS_TENSOR_GREY, {1}, {{0, 0}}, 1, 1},
};
#define NV12 (&FORMATS[0])
#define RGB (&FORMATS[6])
#define XBGR (&FORMATS[7])
#define GREY (&FORMATS[9])

typedef struct Job {
    VopsTensorParams params;
    Picture planes[VOPS_TENSOR_MAX_PLANES];
    int plane_count;
    VopsPlacement placements[MOST_ITEMS];
    int items; /* 0 = one, with no placement */
} Job;

static Job job_new(const Format *format, VopsShape pixels, int width, int height)
{
    Job job = {.params = {.size = sizeof job.params,
                          .colour = format->colour,
                          .yuv = {.subsampling_x = format->subsampling_x,
                                  .subsampling_y = format->subsampling_y},
                          .width = width,
                          .height = height,
                          .channels = 3}};
    memcpy(job.params.components, format->components, sizeof format->components);
    for (int plane = 0; format->channels[plane]; plane++) {
        VopsShape *shape = &job.params.planes[plane];
        *shape = pixels;
        shape->channels = format->channels[plane];
        shape->width = vops_div_up(pixels.width, plane ? format->subsampling_x : 1);
        shape->height = vops_div_up(pixels.height, plane ? format->subsampling_y : 1);
        job.planes[job.plane_count++] = picture_new(*shape);
    }
    return job;
}

static void job_free(Job *job)
{
    for (int plane = 0; plane < job->plane_count; plane++)
        picture_free(&job->planes[plane]);
}

/* The plan may first run with other placements, so that anything left over from them would show. */
static Picture job_run(const Job *job, Runner runner)
{
    static const VopsSampleType types[] = {VOPS_F32, VOPS_U16, VOPS_U8};
    const VopsTensorParams *params = &job->params;
    const Picture result =
        picture_new((VopsShape){types[params->type], params->layout, params->width, params->height,
                                params->channels, job->items});
    VopsImage planes[VOPS_TENSOR_MAX_PLANES], dst = runner_borrow(runner, &result);
    for (int plane = 0; plane < job->plane_count; plane++)
        planes[plane] = runner_borrow(runner, &job->planes[plane]);
    VopsTensor *plan;
    CHECK_OK(vops_tensor_create(&plan, runner_context(runner), params));
    if (runner != RUNNER_SCALAR && check_random_int(0, 1))
        CHECK_OK(vops_tensor_run(plan, planes, NULL, &dst));
    CHECK_OK(vops_tensor_run(plan, planes, job->items ? job->placements : NULL, &dst));
    runner_expect_ran(runner);
    for (int plane = 0; plane < job->plane_count; plane++)
        runner_return(runner, &job->planes[plane], &planes[plane]);
    runner_return(runner, &result, &dst);
    vops_tensor_destroy(plan);
    return result;
}

static void job_expect(Job *job, const double *want, double tolerance)
{
    for (Runner runner = 0; runner < runner_count(); runner++) {
        Picture got = job_run(job, runner);
        picture_expect(&got, want, tolerance);
        picture_free(&got);
    }
    job_free(job);
}

static void set_samples(const Picture *picture, const double *values)
{
    for (size_t i = 0; i < picture_samples(picture); i++)
        picture_set(picture, i, values[i]);
}

/* The codes of red and blue in BT.601 and of green in BT.709, which are rounded to whole levels. */
static void known_colours_come_back(void)
{
    static const struct {
        double kr, kb, yuv[3], rgb[3];
    } colours[] = {
        {0, 0, {81, 90, 240}, {254, 0, 0}},
        {0, 0, {41, 240, 110}, {0, 0, 255}},
        {0.2126, 0.0722, {173, 42, 26}, {0, 255, 1}},
        {0.2126, 0.0722, {126, 128, 128}, {128, 128, 128}},
    };
    for (int i = 0; i < COUNT_OF(colours); i++) {
        const double *yuv = colours[i].yuv;
        Job job = job_new(NV12, (VopsShape){.width = 2, .height = 1}, 1, 1);
        job.params.type = VOPS_TENSOR_UINT8;
        job.params.yuv.kr = colours[i].kr;
        job.params.yuv.kb = colours[i].kb;
        set_samples(&job.planes[0], (double[]){yuv[0], yuv[0]});
        set_samples(&job.planes[1], yuv + 1);
        job_expect(&job, colours[i].rgb, 0);
    }
}

static void mean_and_std_follow_their_colours_into_bgr(void)
{
    Job job = job_new(RGB, (VopsShape){.width = 1, .height = 1}, 2, 1);
    set_samples(&job.planes[0], (double[]){255, 51, 0});
    job.params.bgr = true;
    memcpy(job.params.mean, (double[]){0.5, 0.1, 1}, sizeof job.params.mean);
    memcpy(job.params.std, (double[]){0.25, 0, 2}, sizeof job.params.std);
    job.params.fill[0] = 0.25;
    job.placements[job.items++] = (VopsPlacement){{0, 0, 1, 1}, {1, 0, 1, 1}};
    job.placements[job.items++] = (VopsPlacement){0};
    job_expect(&job, (double[]){-0.5, -0.1, -1, -0.5, 0.1, 2, -0.5, -0.1, -1, -0.5, -0.1, -1},
               1e-6);
}

static double widen(uint16_t half)
{
    const int exponent = half >> 10 & 31, fraction = half & 1023;
    const double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    return half >> 15 ? -size : size;
}

static void halves_round_to_the_nearest_even(void)
{
    for (uint16_t half = 0; half < 0x7c00; half++) {
        const float exact = (float)widen(half), tie = (float)(widen(half) + widen(half + 1)) / 2;
        CHECK(vops_half_bits(exact) == half && vops_half_bits(-exact) == (half | 0x8000));
        CHECK(vops_half_bits(nextafterf(tie, 0)) == half);
        CHECK(vops_half_bits(tie) == half + half % 2);
        CHECK(vops_half_bits(nextafterf(tie, INFINITY)) == half + 1);
    }
    CHECK(vops_half_bits(1e30F) == 0x7c00 && vops_half_bits(NAN) == 0x7e00);
}

/* Sizes reach past two vectors of 16, and ratios run from strong enlarging to strong shrinking. */
static int random_side(void)
{
    static const int longest[] = {8, 40, 40, 130, 400};
    return check_random_int(1, longest[check_random_int(0, COUNT_OF(longest) - 1)]);
}

static VopsPlacement random_placement(const VopsTensorParams *params)
{
    const int width = params->planes[0].width, height = params->planes[0].height;
    const int reach = check_random_int(0, 2) == 0 ? 30 : 0;
    VopsRect from = {check_random_int(-reach, width - 1 + reach),
                     check_random_int(-reach, height - 1 + reach)};
    from.width = check_random_int(1, width - from.x + reach);
    from.height = check_random_int(1, height - from.y + reach);
    VopsRect to = {check_random_int(0, params->width / 3), check_random_int(0, params->height / 3)};
    to.width = check_random_int(0, params->width - to.x);
    to.height = check_random_int(1, params->height - to.y);
    return (VopsPlacement){from, to};
}

static void choose_output(VopsTensorParams *params)
{
    const bool from_floats = params->planes[0].type == VOPS_F32;
    params->type = check_random_int(0, from_floats ? VOPS_TENSOR_FLOAT16 : VOPS_TENSOR_UINT8);
    params->layout = check_random_int(VOPS_INTERLEAVED, VOPS_PLANAR);
    params->channels = check_random_int(0, 5) ? 3 : 1;
    params->bgr = check_random_int(0, 1);
    for (int colour = 0; colour < 3; colour++) {
        params->fill[colour] = check_random_real(0, 1);
        params->mean[colour] = params->type == VOPS_TENSOR_UINT8 ? 0 : check_random_real(0, 1);
        params->std[colour] = params->type == VOPS_TENSOR_UINT8 ? 1 : 0.25;
    }
}

/* The bound with alpha is for premultiplied values, so these tests keep alpha above a half. */
static void raise_alpha(const Picture *picture)
{
    const int top = vops_shape_top(&picture->image.shape);
    for (size_t i = 0; i < picture_samples(picture); i += 4)
        picture_set(picture, i, top - floor(picture_get(picture, i) / 4));
}

static void fill_planes(const Job *job)
{
    for (int plane = 0; plane < job->plane_count; plane++) {
        Picture words = job->planes[plane];
        words.image.shape.depth = job->params.high_bits ? 16 : words.image.shape.depth;
        picture_fill(&words, check_random_int(PATTERN_NOISE, PATTERN_EXTREMES));
    }
    if (job->params.colour == VOPS_TENSOR_RGBA)
        raise_alpha(&job->planes[0]);
}

static Job random_job(const Format *format)
{
    const bool may_be_float = format->colour == VOPS_TENSOR_RGB || format == GREY;
    VopsShape pixels = {.width = random_side(), .height = check_random_int(1, 40)};
    pixels.type = check_random_int(0, 2) ? VOPS_U8 : check_random_int(1, 1 + may_be_float);
    const bool has_ten_bits = pixels.type == VOPS_U16 && check_random_int(0, 1);
    pixels.depth = has_ten_bits ? 10 : 0;
    Job job = job_new(format, pixels, vops_min(random_side(), 100), check_random_int(1, 20));
    VopsTensorParams *params = &job.params;
    params->high_bits = has_ten_bits && format->colour == VOPS_TENSOR_YUV && check_random_int(0, 1);
    params->method =
        check_random_int(0, 1) ? VOPS_RESIZE_BILINEAR : check_random_int(0, VOPS_RESIZE_NEAREST);
    params->no_antialias = check_random_int(0, 1);
    params->yuv.full_range = check_random_int(0, 1);
    params->yuv.siting_x = -0.5 * check_random_int(0, format->subsampling_x - 1);
    params->yuv.siting_y = -0.5 * check_random_int(0, format->subsampling_y - 1);
    params->fill_transparency = check_random_real(0, 0.25);
    choose_output(params);
    fill_planes(&job);
    job.items = check_random_int(0, 1) * check_random_int(1, MOST_ITEMS);
    for (int item = 0; item < job.items; item++)
        job.placements[item] = random_placement(params);
    check_case(
        "%s of type %d, %dx%d to %dx%dx%d of type %d, layout %d, method %d, plain %d, %d items",
        format->name, pixels.type, pixels.width, pixels.height, params->width, params->height,
        params->channels, params->type, params->layout, params->method, params->no_antialias,
        job.items);
    return job;
}

/* The definition's own float32 output stands for the unrounded result. */
static void expect_within_bound(const Job *job, const Picture *got, const Picture *exact)
{
    const VopsTensorType type = job->params.type;
    const double largest = job->params.planes[0].type == VOPS_F32 ? 1000 : 1;
    const double bound = job->params.colour == VOPS_TENSOR_YUV ? YUV_BOUND : RGB_BOUND;
    const double scale = type == VOPS_TENSOR_UINT8 ? 255 : 1;
    for (size_t i = 0; i < picture_samples(got); i++) {
        const double want = scale * picture_get(exact, i), stored = picture_get(got, i);
        const double value = type == VOPS_TENSOR_FLOAT16 ? widen((uint16_t)stored) : stored;
        const double rounding = type == VOPS_TENSOR_UINT8     ? 0.5
                                : type == VOPS_TENSOR_FLOAT16 ? fabs(value) / 2048
                                                              : 0;
        CHECK_THAT(fabs(value - want) <= rounding + bound * scale * largest / job->params.std[0],
                   "sample %zu is %.9g, not %.9g", i, value, want);
    }
}

static void compare_runners(Job *job)
{
    Job unrounded = *job;
    unrounded.params.type = VOPS_TENSOR_FLOAT32;
    Picture exact = job_run(&unrounded, RUNNER_SCALAR);
    FOR_EACH_FAST_RUNNER (runner) {
        Picture single = job_run(job, runner), threaded = job_run(job, runner + 1);
        expect_within_bound(job, &single, &exact);
        picture_expect_same(&threaded, &single, 0);
        picture_free(&single);
        picture_free(&threaded);
    }
    picture_free(&exact);
    job_free(job);
}

static void random_jobs_keep_the_bound(void)
{
    for (int round = 0; round < 2000; round++) {
        if (runner_skips(20))
            continue;
        Job job = random_job(&FORMATS[round % COUNT_OF(FORMATS)]);
        compare_runners(&job);
    }
}

/* Ratios of up to 4 go through every size of window, and past both ends of the rows. */
static void small_ratios_keep_the_bound(void)
{
    for (int round = 0; round < 600; round++) {
        if (runner_skips(20))
            continue;
        const Format *format = &FORMATS[round % COUNT_OF(FORMATS)];
        const int width = check_random_int(17, 70);
        const VopsShape pixels = {.width = (int)(width * check_random_real(0.5, 4)) + 16,
                                  .height = check_random_int(2, 16)};
        Job job = job_new(format, pixels, width, check_random_int(2, 6));
        job.params.method = check_random_int(0, 2) ? 0 : check_random_int(0, VOPS_RESIZE_NEAREST);
        job.params.no_antialias = check_random_int(0, 1);
        job.params.yuv.siting_x = -0.5 * check_random_int(0, format->subsampling_x - 1);
        choose_output(&job.params);
        fill_planes(&job);
        check_case("%s %dx%d to %dx%d, method %d", format->name, pixels.width, pixels.height, width,
                   job.params.height, job.params.method);
        compare_runners(&job);
    }
}

/* When a crop is enlarged, its rows are filtered across once and kept for the next output rows.
 * That must hold for odd and even corners, and wherever a thread starts. */
static void enlarged_crops_keep_the_bound(void)
{
    for (int round = 0; round < 300; round++) {
        if (runner_skips(10))
            continue;
        const Format *format = &FORMATS[round % COUNT_OF(FORMATS)];
        const int width = check_random_int(16, 50), height = check_random_int(1, 40);
        const VopsRect from = {check_random_int(0, 3), check_random_int(0, 3),
                               check_random_int(1, 2 * width),
                               check_random_int(1, height * 3 / 2 + 1)};
        const VopsShape pixels = {.width = 140,
                                  .height = from.y + from.height + check_random_int(0, 1)};
        Job job = job_new(format, pixels, width, height);
        job.params.no_antialias = check_random_int(0, 3) > 0;
        job.params.yuv.siting_y = -0.5 * check_random_int(0, format->subsampling_y - 1);
        job.placements[job.items++] = (VopsPlacement){from, {0, 0, width, height}};
        choose_output(&job.params);
        fill_planes(&job);
        check_case("%s, %d,%d,%d,%d to %dx%d", format->name, from.x, from.y, from.width,
                   from.height, width, height);
        compare_runners(&job);
    }
}

/* A row that two outputs share is filtered once. That must hold where the crop leaves the picture
 * at the top or the bottom, and wherever a thread starts. */
static void shared_rows_keep_the_bound(void)
{
    for (int round = 0; round < 300; round++) {
        if (runner_skips(20))
            continue;
        const Format *format = &FORMATS[round % COUNT_OF(FORMATS)];
        const int width = check_random_int(33, 50), height = check_random_int(3, 24);
        const VopsRect from = {0, check_random_int(-12, 12), (int)(width * check_random_real(2, 4)),
                               (int)(height * check_random_real(1, 7))};
        const VopsShape pixels = {.width = from.width,
                                  .height = check_random_int(1, from.height + 12)};
        Job job = job_new(format, pixels, width, height);
        job.params.yuv.siting_y = -0.5 * check_random_int(0, format->subsampling_y - 1);
        job.placements[job.items++] = (VopsPlacement){from, {0, 0, width, height}};
        choose_output(&job.params);
        fill_planes(&job);
        check_case("%s %dx%d, %d rows from %d to %dx%d", format->name, pixels.width, pixels.height,
                   from.height, from.y, width, height);
        compare_runners(&job);
    }
}

/* Such rows are made in strips, each of which carries its own sums. */
static void long_shared_rows_keep_the_bound(void)
{
    for (int round = 0; round < 2 * COUNT_OF(FORMATS); round++) {
        if (runner_skips(8))
            continue;
        const Format *format = &FORMATS[round % COUNT_OF(FORMATS)];
        const int width = check_random_int(385, 800), height = 5;
        const VopsRect from = {0, round % 3 - 1, (int)(width * check_random_real(1.5, 3)), 14};
        Job job = job_new(format, (VopsShape){.width = from.width, .height = 14}, width, height);
        job.placements[job.items++] = (VopsPlacement){from, {0, 0, width, height}};
        choose_output(&job.params);
        fill_planes(&job);
        check_case("%s, %d columns to %d", format->name, from.width, width);
        compare_runners(&job);
    }
}

/* The second item is large enough to be handed to the resize operation on x86. */
static void a_large_shrink_shares_a_batch_with_others(void)
{
    if (runner_is_slow())
        check_skip("it is large");
    Job job = job_new(XBGR, (VopsShape){.width = 1000, .height = 600}, 70, 50);
    choose_output(&job.params);
    job.params.type = VOPS_TENSOR_FLOAT32;
    job.params.channels = 3;
    fill_planes(&job);
    job.placements[job.items++] = (VopsPlacement){{-9, 0, 90, 70}, {0, 0, 70, 50}};
    job.placements[job.items++] = (VopsPlacement){{3, 5, 990, 590}, {2, 4, 61, 40}};
    compare_runners(&job);
}

/* Rounding errors add up most where there are many taps and all the samples are alike. */
static void thousands_of_taps_keep_the_bound(void)
{
    for (int round = 0; round < 8; round++) {
        const int across = round % 2;
        const VopsShape pixels = {.width = across ? 32768 : 2, .height = across ? 2 : 32768};
        Job job = job_new(round < 4 ? NV12 : GREY, pixels, 1, 1);
        job.params.method = round % 4 < 2 ? VOPS_RESIZE_AREA : VOPS_RESIZE_BILINEAR;
        job.params.std[0] = 1;
        for (int plane = 0; plane < job.plane_count; plane++)
            for (size_t i = 0; i < picture_samples(&job.planes[plane]); i++)
                picture_set(&job.planes[plane], i, plane ? 141 : 211);
        compare_runners(&job);
    }
}

/* A GPU takes 100 items in a launch. Item i is the pixel i % 7. */
static void a_long_batch_keeps_its_order(void)
{
    enum {
        ITEMS = 203
    };
    Job job = job_new(GREY, (VopsShape){.width = 7, .height = 1}, 1, 1);
    job.params.type = VOPS_TENSOR_UINT8;
    job.params.channels = 1;
    set_samples(&job.planes[0], (double[]){0, 1, 2, 3, 4, 5, 6});
    VopsPlacement placements[ITEMS];
    double want[ITEMS];
    for (int i = 0; i < ITEMS; i++) {
        placements[i] = (VopsPlacement){{i % 7, 0, 1, 1}, {0, 0, 1, 1}};
        want[i] = i % 7;
    }
    Picture got = picture_new((VopsShape){VOPS_U8, .width = 1, .height = 1, .batch = ITEMS});
    VopsImage src = runner_borrow(RUNNER_FAST, job.planes), dst = runner_borrow(RUNNER_FAST, &got);
    VopsTensor *plan;
    CHECK_OK(vops_tensor_create(&plan, runner_context(RUNNER_FAST), &job.params));
    CHECK_OK(vops_tensor_run(plan, &src, placements, &dst));
    runner_return(RUNNER_FAST, job.planes, &src);
    runner_return(RUNNER_FAST, &got, &dst);
    picture_expect(&got, want, 0);
    vops_tensor_destroy(plan);
    picture_free(&got);
    job_free(&job);
}

#define CHECK_REFUSES(change, words)                                                               \
    do {                                                                                           \
        VopsTensorParams params = job.params;                                                      \
        params.change;                                                                             \
        CHECK_FAILS(vops_tensor_create(&plan, context, &params), VOPS_ERROR_INVALID, words);       \
    } while (0)

static void bad_arguments_are_refused(void)
{
    VopsContext *context = runner_context(RUNNER_SCALAR);
    Job job = job_new(NV12, (VopsShape){.width = 8, .height = 6}, 4, 4);
    VopsTensor *plan;
    CHECK_REFUSES(size = 0, "their size");
    CHECK_REFUSES(planes[1].width = 8, "should be 4x3");
    CHECK_REFUSES(planes[1].type = VOPS_U16, "sample type");
    CHECK_REFUSES(components[2].channel = 2, "takes channel 2");
    CHECK_REFUSES(components[2].plane = 4, "does not exist");
    CHECK_REFUSES(high_bits = true, "16-bit");
    CHECK_REFUSES(yuv.kr = 1, "kr and kb");
    CHECK_REFUSES(yuv.subsampling_x = 4, "subsampling");
    CHECK_REFUSES(yuv.siting_y = NAN, "siting");
    CHECK_REFUSES(channels = 2, "1 or 3 channels");
    CHECK_REFUSES(std[1] = -1, "std of -1");
    CHECK_REFUSES(fill[2] = INFINITY, "not finite");

    CHECK_OK(vops_tensor_create(&plan, context, &job.params));
    const VopsImage planes[] = {job.planes[0].image, job.planes[1].image};
    Picture dst = picture_new((VopsShape){VOPS_F32, VOPS_INTERLEAVED, 4, 4, 3});
    const VopsPlacement past_the_edge = {{0, 0, 1, 1}, {1, 0, 4, 4}};
    const VopsPlacement from_nothing = {{0}, {0, 0, 4, 4}};
    const VopsStatus invalid = VOPS_ERROR_INVALID;
    CHECK_FAILS(vops_tensor_run(plan, planes, &past_the_edge, &dst.image), invalid, "inside");
    CHECK_FAILS(vops_tensor_run(plan, planes, &from_nothing, &dst.image), invalid, "crop is empty");
    CHECK_FAILS(vops_tensor_run(plan, planes, NULL, &planes[0]), invalid, "the output is");
    vops_tensor_destroy(plan);
    picture_free(&dst);
    job_free(&job);
}

int main(int argc, char **argv)
{
    static const CheckTest tests[] = {
        CHECK_TEST(known_colours_come_back),
        CHECK_TEST(mean_and_std_follow_their_colours_into_bgr),
        CHECK_TEST(halves_round_to_the_nearest_even),
        CHECK_TEST(random_jobs_keep_the_bound),
        CHECK_TEST(small_ratios_keep_the_bound),
        CHECK_TEST(enlarged_crops_keep_the_bound),
        CHECK_TEST(shared_rows_keep_the_bound),
        CHECK_TEST(long_shared_rows_keep_the_bound),
        CHECK_TEST(a_large_shrink_shares_a_batch_with_others),
        CHECK_TEST(thousands_of_taps_keep_the_bound),
        CHECK_TEST(a_long_batch_keeps_its_order),
        CHECK_TEST(bad_arguments_are_refused),
    };
    return runner_main(argc, argv, tests, COUNT_OF(tests), vops_tensor_engines);
}
