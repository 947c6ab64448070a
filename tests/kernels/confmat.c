/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The confusion matrix on every runner, against counts made here one sample at a time. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../cuda/emulated.h"
#include "confmat/tally.h"
#include "support/compare.h"

enum {
    VOID = 255
};

static const VopsSampleType types[] = {VOPS_U8, VOPS_U16, VOPS_F32};

typedef struct Frame {
    Picture truth, pred;
} Frame;

/* One plan for each runner. */
typedef struct Plans {
    VopsConfmatParams params;
    VopsConfmat *of[RUNNER_MOST];
} Plans;

typedef struct Margins {
    uint64_t hits[VOPS_MAX_CLASSES], truth[VOPS_MAX_CLASSES], pred[VOPS_MAX_CLASSES];
    uint64_t missed[VOPS_MAX_CLASSES];
    uint64_t ignored;
} Margins;

static VopsConfmatParams ignoring(int classes, int index)
{
    return (VopsConfmatParams){classes, true, index};
}

static Plans plans_new(VopsConfmatParams params)
{
    Plans plans = {.params = params};
    for (Runner runner = 0; runner < runner_count(); runner++)
        CHECK_OK(vops_confmat_create(&plans.of[runner], runner_context(runner), &params));
    return plans;
}

static void plans_free(Plans *plans)
{
    for (Runner runner = 0; runner < runner_count(); runner++)
        vops_confmat_destroy(plans->of[runner]);
}

static void frame_free(Frame *frame)
{
    picture_free(&frame->truth);
    picture_free(&frame->pred);
}

static Frame frame_new(VopsShape shape, VopsSampleType pred_type)
{
    Frame frame = {.truth = picture_new(shape)};
    shape.type = pred_type;
    frame.pred = picture_new(shape);
    return frame;
}

static Frame frame_of(VopsSampleType type, int width, const double *truth, const double *pred)
{
    const VopsShape shape = {.type = type, .width = width, .height = 1};
    return (Frame){picture_of(shape, truth), picture_of(shape, pred)};
}

static VopsStatus add_on(const Plans *plans, Runner runner, const Frame *frame)
{
    VopsImage truth = runner_borrow(runner, &frame->truth);
    VopsImage pred = runner_borrow(runner, &frame->pred);
    const VopsStatus status = vops_confmat_add(plans->of[runner], &truth, &pred);
    runner_return(runner, &frame->truth, &truth);
    runner_return(runner, &frame->pred, &pred);
    return status;
}

static void add(const Plans *plans, const Frame *frame)
{
    for (Runner runner = 0; runner < runner_count(); runner++) {
        CHECK_OK(add_on(plans, runner, frame));
        runner_expect_ran(runner);
    }
}

static void add_fails(const Plans *plans, const Frame *frame, const char *words)
{
    for (Runner runner = 0; runner < runner_count(); runner++)
        CHECK_FAILS(add_on(plans, runner, frame), VOPS_ERROR_LABEL, words);
}

/* Runs of about this length, of labels below top and now and then of the ignore index. */
static void fill_runs(const Picture *picture, VopsConfmatParams params, int top, int run)
{
    const VopsSampleType type = picture->image.shape.type;
    const int largest = type == VOPS_U8 ? UINT8_MAX : UINT16_MAX;
    const bool ignores = params.has_ignore_index &&
                         (type == VOPS_F32 || (unsigned)params.ignore_index <= (unsigned)largest);
    int label = 0;
    for (size_t i = 0, count = picture_samples(picture); i < count; i++) {
        if (i == 0 || check_random_int(1, run) == 1)
            label = ignores && check_random_int(0, 7) == 0
                        ? params.ignore_index
                        : check_random_int(0, top <= largest ? top - 1 : largest);
        picture_set(picture, i, label);
    }
}

static Frame random_frame(VopsShape shape, VopsSampleType pred_type, VopsConfmatParams params,
                          int top, int run)
{
    const Frame frame = frame_new(shape, pred_type);
    fill_runs(&frame.truth, params, top, run);
    fill_runs(&frame.pred, params, top, run);
    return frame;
}

/* The definition. Each counted pair is appended to the list, as truth * VOPS_MAX_CLASSES + pred. */
static size_t count_by_hand(const Frame *frame, VopsConfmatParams params, Margins *margins,
                            int *pairs)
{
    size_t listed = 0;
    for (size_t i = 0, count = picture_samples(&frame->truth); i < count; i++) {
        const double truth = picture_get(&frame->truth, i), pred = picture_get(&frame->pred, i);
        if (params.has_ignore_index && truth == params.ignore_index) {
            margins->ignored++;
            continue;
        }
        margins->truth[(int)truth]++;
        if (params.has_ignore_index && pred == params.ignore_index) {
            margins->missed[(int)truth]++;
            continue;
        }
        margins->pred[(int)pred]++;
        margins->hits[(int)truth] += truth == pred;
        pairs[listed++] = (int)truth * VOPS_MAX_CLASSES + (int)pred;
    }
    return listed;
}

static void expect_margins(VopsConfmatMargins got, const Margins *want, int classes)
{
    CHECK(got.ignored == want->ignored);
    CHECK(memcmp(got.hits, want->hits, classes * sizeof *got.hits) == 0);
    CHECK(memcmp(got.truth, want->truth, classes * sizeof *got.truth) == 0);
    CHECK(memcmp(got.pred, want->pred, classes * sizeof *got.pred) == 0);
}

static int compare_ints(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* The listed cells must hold their counts, and their rows nothing else. */
static void expect_cells(VopsConfmatCounts got, const Margins *want, const int *sorted,
                         size_t count)
{
    for (size_t i = 0, next = 0; i < count; i = next) {
        while (next < count && sorted[next] == sorted[i])
            next++;
        const int truth = sorted[i] / VOPS_MAX_CLASSES, pred = sorted[i] % VOPS_MAX_CLASSES;
        CHECK_THAT(got.matrix[truth * got.stride + pred] == next - i, "cell %d, %d", truth, pred);
    }
    for (int truth = 0; truth<got.classes; truth += got.classes> 1000 ? 97 : 1) {
        uint64_t sum = got.missed[truth];
        for (int pred = 0; pred < got.classes; pred++)
            sum += got.matrix[truth * got.stride + pred];
        CHECK_THAT(sum == want->truth[truth], "row %d", truth);
    }
}

/* Every plan must hold the counts of just these frames. */
static void expect_counts(const Plans *plans, const Frame *frames, int n_frames)
{
    static Margins total, last;
    size_t room = 1, listed = 0;
    for (int i = 0; i < n_frames; i++)
        room += picture_samples(&frames[i].truth);
    int *pairs = malloc(room * sizeof *pairs);
    total = last = (Margins){0};
    if (n_frames)
        count_by_hand(&frames[n_frames - 1], plans->params, &last, pairs);
    for (int i = 0; i < n_frames; i++)
        listed += count_by_hand(&frames[i], plans->params, &total, pairs + listed);
    qsort(pairs, listed, sizeof *pairs, compare_ints);

    int classes = VOPS_MAX_CLASSES;
    while (classes > plans->params.classes && !total.truth[classes - 1] && !total.pred[classes - 1])
        classes--;
    for (Runner runner = 0; runner < runner_count(); runner++) {
        const VopsConfmatCounts got = vops_confmat_counts(plans->of[runner]);
        CHECK_THAT(got.classes == classes, "%d classes, not %d", got.classes, classes);
        expect_margins(got.total, &total, classes);
        expect_margins(got.frame, &last, classes);
        CHECK(memcmp(got.missed, total.missed, classes * sizeof *got.missed) == 0);
        expect_cells(got, &total, pairs, listed);
    }
    free(pairs);
}

static void check_frame(VopsConfmatParams params, Frame frame)
{
    Plans plans = plans_new(params);
    add(&plans, &frame);
    expect_counts(&plans, &frame, 1);
    plans_free(&plans);
    frame_free(&frame);
}

static void known_matrices(void)
{
    Plans plans = plans_new(ignoring(3, VOID));
    Frame frame = frame_of(VOPS_U8, 7, (double[]){0, 0, 1, 1, VOID, 2, VOID},
                           (double[]){0, 1, 1, 1, 1, VOID, 200});
    add(&plans, &frame);
    const uint64_t want[3][3] = {{1, 1, 0}, {0, 2, 0}, {0, 0, 0}};
    for (Runner runner = 0; runner < runner_count(); runner++) {
        const VopsConfmatCounts got = vops_confmat_counts(plans.of[runner]);
        for (int truth = 0; truth < 3; truth++)
            CHECK(memcmp(got.matrix + truth * got.stride, want[truth], sizeof want[truth]) == 0);
        CHECK(got.missed[2] == 1 && got.total.truth[2] == 1 && got.total.pred[2] == 0);
        CHECK(got.total.ignored == 2 && got.total.pred[1] == 3 && got.total.hits[1] == 2);
    }
    plans_free(&plans);
    frame_free(&frame);
}

static void every_width_and_mix_of_types(void)
{
    for (int width = 1; width <= 200; width++) {
        for (int run = 1; run <= 40; run += 39) {
            const VopsShape shape = {.type = types[width % 3], .width = width, .height = 3};
            const VopsConfmatParams params = ignoring(19, VOID);
            check_case("width %d, runs of %d", width, run);
            if (!runner_skips(4))
                check_frame(params, random_frame(shape, types[width / 3 % 3], params, 19, run));
        }
    }
}

static void random_frames(void)
{
    static const int class_counts[] = {1, 2, 19, 45, 115, 150, 256, 300, 1500, VOPS_MAX_CLASSES};
    static const int ignored[] = {VOID, 0, 11, 65535, -1, -100, 70000};
    static const int runs[] = {1, 3, 17, 300, 100000};
    for (int round = 0; round < 90; round++) {
        const int classes = class_counts[round % COUNT_OF(class_counts)];
        const int run = runs[check_random_int(0, COUNT_OF(runs) - 1)];
        const VopsConfmatParams params = {check_random_int(0, 3) ? classes : 0,
                                          check_random_int(0, 3) > 0,
                                          ignored[check_random_int(0, COUNT_OF(ignored) - 1)]};
        const bool plain = check_random_int(0, 2);
        const VopsShape shape = {.type = types[round / 10 % 3],
                                 .layout = check_random_int(0, 1),
                                 .width = check_random_int(1, plain ? 5000 : 300),
                                 .height = check_random_int(1, 8),
                                 .channels = plain ? 1 : check_random_int(1, 3),
                                 .batch = plain ? 1 : check_random_int(1, 3)};
        check_case("round %d: %d classes, ignoring %d, runs of %d", round, classes,
                   params.ignore_index, run);
        if (!runner_skips(3))
            check_frame(params, random_frame(shape, types[round / 30], params, classes, run));
    }
}

/* One pair's count passes 16 bits amid noise, and the labels then creep up. */
static void noise_with_a_frequent_pair(void)
{
    const int frequent[][3] = {{7, 3, 99}, {VOID, 3, 99}, {7, VOID, 99}, {7, 3, 300}};
    for (int i = 0; i < COUNT_OF(frequent); i++) {
        const Frame frame = frame_new((VopsShape){VOPS_U16, .width = 4000, .height = 56}, VOPS_U16);
        for (size_t at = 0; at < picture_samples(&frame.truth); at++) {
            const int top = frequent[i][2] + (at < 180000 ? 0 : (int)(at - 180000) / 900);
            picture_set(&frame.truth, at, at % 2 ? frequent[i][0] : check_random_int(0, top));
            picture_set(&frame.pred, at, at % 2 ? frequent[i][1] : check_random_int(0, top));
        }
        check_frame(ignoring(0, VOID), frame);
    }
}

/* The same in bytes, in whole spans, with few labels and more, up to all that a byte holds. */
static void byte_noise_with_a_frequent_pair(void)
{
    const int tops[][2] = {{1, 2},   {18, 18}, {13, 14},   {22, 23},
                           {17, 70}, {50, 50}, {253, 254}, {253, 255}};
    for (int i = 0; i < COUNT_OF(tops); i++) {
        if (runner_skips(3))
            continue;
        check_case("labels up to %d, then %d", tops[i][0], tops[i][1]);
        const Frame frame = frame_new((VopsShape){.width = 8300, .height = 24}, VOPS_U8);
        for (size_t at = 0; at < picture_samples(&frame.truth); at++) {
            const int top = tops[i][at > 150000], pred = at % 31 ? check_random_int(0, top) : VOID;
            picture_set(&frame.truth, at, at % 2 ? 1 : at % 37 ? check_random_int(0, top) : VOID);
            picture_set(&frame.pred, at, at % 2 ? 0 : pred);
        }
        check_frame(i == COUNT_OF(tops) - 1 ? (VopsConfmatParams){256} : ignoring(256, VOID),
                    frame);
    }
}

/* The span is counted by its runs, though nearly every sample of one block ends a run. */
static void a_patch_of_noise_amid_long_runs(void)
{
    const VopsConfmatParams params = ignoring(19, VOID);
    const Frame frame =
        random_frame((VopsShape){.width = 4096, .height = 1}, VOPS_U8, params, 19, 500);
    for (int at = 1000; at < 1200; at++)
        picture_set(&frame.truth, at, at % 19);
    check_frame(params, frame);
}

static void noise_whose_labels_rise_on_one_side(void)
{
    for (int in_pred = 0; in_pred < 2; in_pred++) {
        const VopsConfmatParams params = ignoring(19, VOID);
        const Frame frame =
            random_frame((VopsShape){.width = 4096, .height = 4}, VOPS_U8, params, 4, 1);
        picture_set(in_pred ? &frame.pred : &frame.truth, 3 * 4096 + 77, 18);
        check_frame(params, frame);
    }
}

/* Wide labels are counted as bytes until one of them is none. */
static void one_label_past_a_byte(void)
{
    static const int labels[] = {256, 256 + 3, 65535};
    const VopsConfmatParams params = ignoring(300, 65535);
    for (int round = 0; round < 144; round++) {
        if (runner_skips(5))
            continue;
        const int width = round % 2 ? check_random_int(32, 100) : check_random_int(4090, 8300);
        const VopsShape shape = {types[1 + round / 2 % 2], .width = width, .height = 2};
        const Frame frame = random_frame(shape, types[round / 4 % 3], (VopsConfmatParams){0}, 19,
                                         round / 12 % 2 ? 1 : 50);
        const bool in_pred = frame.pred.image.shape.type != VOPS_U8 && check_random_int(0, 1);
        const int at = round / 24 % 2 ? 2 * width - 1 : check_random_int(0, 2 * width - 1);
        check_case("round %d: sample %d of 2 rows of %d", round, at, width);
        const int label = labels[round / 48];
        picture_set(in_pred ? &frame.pred : &frame.truth, at, label);
        check_frame(params, frame);
    }
}

static void frames_add_up_and_classes_grow(void)
{
    const VopsConfmatParams params = ignoring(0, VOID);
    const int tops[] = {2, 40, 3, 700, 5};
    Plans plans = plans_new(params);
    Frame frames[COUNT_OF(tops)];
    expect_counts(&plans, frames, 0);
    for (int i = 0; i < COUNT_OF(tops); i++) {
        const VopsShape shape = {.type = VOPS_U16, .width = 500 - 90 * i, .height = 9 + i};
        frames[i] = random_frame(shape, VOPS_U16, params, tops[i], i % 2 ? 1 : 50);
        add(&plans, &frames[i]);
        expect_counts(&plans, frames, i + 1);
    }
    for (Runner runner = 0; runner < runner_count(); runner++)
        vops_confmat_reset(plans.of[runner]);
    expect_counts(&plans, frames, 0);
    add(&plans, &frames[3]);
    expect_counts(&plans, &frames[3], 1);
    for (int i = 0; i < COUNT_OF(tops); i++)
        frame_free(&frames[i]);
    plans_free(&plans);
}

/* Two of the frames outgrow a GPU's first grid and results while the others are pending. */
static void pending_frames_are_collected_in_order(void)
{
    enum {
        FRAMES = VOPS_CONFMAT_MAX_PENDING,
        BAD = FRAMES - 1
    };
    const VopsConfmatParams params = ignoring(700, VOID);
    Plans plans = plans_new(params);
    Frame frames[FRAMES];
    VopsImage images[RUNNER_MOST][FRAMES][2];
    for (int i = 0; i < FRAMES; i++) {
        const bool is_large = i == 2 || i == 4;
        const VopsShape shape = {.type = VOPS_U16, .width = 90 + i, .height = is_large ? 70 : 2};
        frames[i] = random_frame(shape, VOPS_U16, params, is_large ? 700 : 3 + i, 1);
    }
    picture_set(&frames[BAD].truth, 0, 701);
    for (Runner runner = 0; runner < runner_count(); runner++) {
        VopsImage *sides = NULL;
        for (int i = 0; i < FRAMES; i++) {
            sides = images[runner][i];
            sides[0] = runner_borrow(runner, &frames[i].truth);
            sides[1] = runner_borrow(runner, &frames[i].pred);
            CHECK_OK(vops_confmat_submit(plans.of[runner], &sides[0], &sides[1]));
        }
        CHECK_FAILS(vops_confmat_submit(plans.of[runner], sides, sides), VOPS_ERROR_LIMIT, "16");
        CHECK_FAILS(vops_confmat_add(plans.of[runner], sides, sides), VOPS_ERROR_INVALID,
                    "collect");
    }
    for (int i = 0; i < BAD; i++) {
        expect_counts(&plans, frames, i);
        for (Runner runner = 0; runner < runner_count(); runner++)
            CHECK_OK(vops_confmat_collect(plans.of[runner]));
    }
    for (Runner runner = 0; runner < runner_count(); runner++) {
        CHECK_FAILS(vops_confmat_collect(plans.of[runner]), VOPS_ERROR_LABEL, "holds 701 at x=0");
        CHECK_FAILS(vops_confmat_collect(plans.of[runner]), VOPS_ERROR_INVALID, "no frame");
        /* A cancelled frame never reaches the counts. */
        CHECK_OK(vops_confmat_submit(plans.of[runner], images[runner][0], images[runner][0] + 1));
        vops_confmat_cancel(plans.of[runner]);
        CHECK_FAILS(vops_confmat_collect(plans.of[runner]), VOPS_ERROR_INVALID, "no frame");
        for (int i = 0; i < FRAMES; i++) {
            runner_return(runner, &frames[i].truth, &images[runner][i][0]);
            runner_return(runner, &frames[i].pred, &images[runner][i][1]);
        }
    }
    expect_counts(&plans, frames, BAD);
    for (int i = 0; i < FRAMES; i++)
        frame_free(&frames[i]);
    plans_free(&plans);
}

typedef struct BadLabel {
    VopsSampleType type;
    int classes;
    double value;
    const char *words;
} BadLabel;

static void check_refusal(BadLabel bad, bool in_truth, int run)
{
    const VopsConfmatParams params = ignoring(bad.classes, VOID);
    const VopsShape shape = {.type = bad.type, .width = 700, .height = 9};
    Plans plans = plans_new(params);
    Frame frames[] = {random_frame(shape, bad.type, params, 2, run),
                      random_frame(shape, bad.type, params, bad.classes ? bad.classes : 90, run)};
    add(&plans, &frames[0]);

    const size_t at = picture_index(&frames[1].truth, 0, 7, 333, 0);
    picture_set(&frames[1].truth, at, in_truth ? bad.value : 0);
    picture_set(&frames[1].pred, at, in_truth ? VOID : bad.value);
    add_fails(&plans, &frames[1], in_truth ? "the truth holds" : "the prediction holds");
    add_fails(&plans, &frames[1], bad.words);
    expect_counts(&plans, frames, 1);

    /* Anything may be predicted where the truth is ignored. */
    picture_set(&frames[1].truth, at, VOID);
    add(&plans, &frames[1]);
    expect_counts(&plans, frames, 2);
    frame_free(&frames[0]);
    frame_free(&frames[1]);
    plans_free(&plans);
}

static void a_bad_label_is_named_and_leaves_the_totals(void)
{
    const BadLabel labels[] = {
        {VOPS_U8, 2, 2, "2 at x=333, y=7, outside the 2 classes"},
        {VOPS_U8, 19, 254, "254 at"},
        {VOPS_U16, 19, 256 + 3, "259 at"},
        {VOPS_U16, 300, 65535, "65535 at"},
        {VOPS_U16, 0, VOPS_MAX_CLASSES, "4096 at x=333, y=7, outside the 4096 possible classes"},
        {VOPS_F32, 19, -1, "-1 at"},
        {VOPS_F32, 19, 65536 + 3, "65539 at"},
        {VOPS_F32, 19, 1.5, "1.5 at x=333, y=7, which is not a label"},
        {VOPS_F32, 19, VOID + 0.5, "255.5 at"},
        {VOPS_F32, 19, NAN, "nan at"},
        {VOPS_F32, 0, INFINITY, "inf at"},
        {VOPS_F32, 19, -0x1p31, "which is not a label"},
    };
    for (int i = 0; i < 4 * COUNT_OF(labels); i++) {
        check_case("%s, variant %d", labels[i / 4].words, i % 4);
        if (!runner_skips(2))
            check_refusal(labels[i / 4], i & 1, i & 2 ? 1 : 100);
    }
}

/* The second failure comes when the frame has been counted on the device. */
static void a_failed_launch_leaves_the_totals(void)
{
    if (!runner_is_emulated())
        check_skip("only the emulated driver fails on request");
    const VopsConfmatParams params = ignoring(19, VOID);
    Frame frame = random_frame((VopsShape){.width = 90, .height = 9}, VOPS_U8, params, 19, 5);
    static const char *const functions[] = {"cuLaunchKernel", "cuEventRecord"};
    for (int i = 0; i < COUNT_OF(functions); i++) {
        Plans plans = plans_new(params);
        VopsImage truth = runner_borrow(RUNNER_FAST, &frame.truth);
        VopsImage pred = runner_borrow(RUNNER_FAST, &frame.pred);
        CHECK(emulated_fail(functions[i], 0, CUDA_OUT_OF_MEMORY));
        const VopsStatus status = vops_confmat_add(plans.of[RUNNER_FAST], &truth, &pred);
        emulated_fail(NULL, 0, 0);
        runner_return(RUNNER_FAST, &frame.truth, &truth);
        runner_return(RUNNER_FAST, &frame.pred, &pred);
        CHECK(status != VOPS_OK);
        expect_counts(&plans, NULL, 0);
        add(&plans, &frame);
        expect_counts(&plans, &frame, 1);
        plans_free(&plans);
    }
    frame_free(&frame);
}

static void negative_zero_is_class_zero(void)
{
    check_frame(ignoring(2, VOID),
                frame_of(VOPS_F32, 3, (double[]){-0.0, 0, 1}, (double[]){0, -0.0, -0.0}));
}

/* The batch's items overlap, so that it takes little memory. */
static void one_frames_margins_pass_32_bits(void)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    check_skip("too slow under a sanitizer");
#endif
    VopsContext *context;
    CHECK_OK(vops_context_create(&context, &(VopsContextParams){.threads = 1}));
    if (vops_context_implementation(context) != VOPS_IMPLEMENTATION_AVX2) {
        vops_context_destroy(context);
        check_skip("too slow without AVX2");
    }
    VopsConfmat *plan;
    CHECK_OK(vops_confmat_create(&plan, context, &(VopsConfmatParams){.classes = 2}));
    const int items = 4097, side = 1024;
    const size_t size = (size_t)side * side + items;
    uint8_t *ones = memset(malloc(size), 1, size);
    const VopsImage batch = {
        ones, {.width = side, .height = side, .batch = items}, .item_stride = 1};
    CHECK_OK(vops_confmat_add(plan, &batch, &batch));
    CHECK(vops_confmat_counts(plan).frame.hits[1] == (uint64_t)items * side * side);
    free(ones);
    vops_confmat_destroy(plan);
    vops_context_destroy(context);
}

static void refuses_bad_parameters_and_images(void)
{
    VopsContext *context = runner_context(RUNNER_FAST);
    VopsConfmat *plan;
    CHECK_FAILS(vops_confmat_create(&plan, context, &(VopsConfmatParams){.classes = -1}),
                VOPS_ERROR_INVALID, "-1 classes");
    CHECK_FAILS(vops_confmat_create(&plan, context, &(VopsConfmatParams){.classes = 4097}),
                VOPS_ERROR_LIMIT, "4096");
    CHECK_FAILS(vops_confmat_create(&plan, context, &(VopsConfmatParams){2, true, INT32_MIN}),
                VOPS_ERROR_INVALID, "ignore index");
    CHECK(plan == NULL);

    Plans plans = plans_new(ignoring(2, VOID));
    Frame frame = {picture_new((VopsShape){.width = 4, .height = 3}),
                   picture_new((VopsShape){.width = 3, .height = 4})};
    CHECK_FAILS(add_on(&plans, RUNNER_FAST, &frame), VOPS_ERROR_INVALID, "the prediction is 3x4");
    const VopsImage empty = {.shape = frame.truth.image.shape};
    CHECK_FAILS(vops_confmat_add(plans.of[RUNNER_FAST], &empty, &empty), VOPS_ERROR_INVALID,
                "the truth has no data");
    expect_counts(&plans, NULL, 0);
    frame_free(&frame);
    plans_free(&plans);
}

int main(int argc, char **argv)
{
    static const CheckTest tests[] = {
        CHECK_TEST(known_matrices),
        CHECK_TEST(every_width_and_mix_of_types),
        CHECK_TEST(random_frames),
        CHECK_TEST(noise_with_a_frequent_pair),
        CHECK_TEST(byte_noise_with_a_frequent_pair),
        CHECK_TEST(a_patch_of_noise_amid_long_runs),
        CHECK_TEST(noise_whose_labels_rise_on_one_side),
        CHECK_TEST(one_label_past_a_byte),
        CHECK_TEST(frames_add_up_and_classes_grow),
        CHECK_TEST(pending_frames_are_collected_in_order),
        CHECK_TEST(a_bad_label_is_named_and_leaves_the_totals),
        CHECK_TEST(a_failed_launch_leaves_the_totals),
        CHECK_TEST(negative_zero_is_class_zero),
        CHECK_TEST(one_frames_margins_pass_32_bits),
        CHECK_TEST(refuses_bad_parameters_and_images),
    };
    return runner_main(argc, argv, tests, COUNT_OF(tests), vops_confmat_engines);
}
