/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>

#include "support/pairs.h"

#define expect_score(fields, name, want)                                                           \
    fail_unless(fabs(field_score(fields, name) - (want)) < 1e-5, "%s is %g", name,                 \
                field_score(fields, name))

static void count(Pairs *pairs, const double *truth, const double *pred)
{
    gst_buffer_unref(pairs_process(pairs, truth, pred));
}

static void expect_table(const GstStructure *fields, const char *name, const double *want,
                         int length)
{
    gsize size;
    const guint64 *got =
        g_bytes_get_data(g_value_get_boxed(gst_structure_get_value(fields, name)), &size);
    fail_unless_equals_int(size, length * sizeof *got);
    for (int i = 0; i < length; i++)
        fail_unless_equals_int(got[i], want[i]);
}

GST_START_TEST(an_absent_class_is_left_out_of_the_mean)
{
    Pairs *pairs = pairs_new(FALSE, "num-classes=3");
    GstBuffer *out = pairs_process(pairs, VALUES(0, 0, 1, 1), VALUES(0, 1, 1, 1));
    const GstStructure *meta =
        gst_custom_meta_get_structure(gst_buffer_get_custom_meta(out, "VisionOpsScores"));
    expect_score(meta, "frame-miou", 0.58333);
    stream_expect(pairs->sides[PRED], out, COUNTED(0, 1, 1, 1), 0);
    gst_structure_free(pairs_finish(pairs));
    g_autoptr(GstStructure) first = stream_pop_results(pairs->sides[PRED]);
    g_autoptr(GstStructure) last = stream_pop_results(pairs->sides[PRED]);
    gboolean is_final;
    fail_unless(gst_structure_has_name(first, "segconfmat") && field_count(first, "frame") == 0);
    fail_unless(gst_structure_get_boolean(last, "final", &is_final) && is_final);
    expect_score(last, "miou", 0.58333);
    expect_score(last, "pixel-accuracy", 0.75);
    expect_table(last, "matrix", COUNTED(1, 1, 0, 0, 2, 0, 0, 0, 0));
    pairs_free(pairs);
}
GST_END_TEST

GST_START_TEST(void_is_not_counted_and_a_void_prediction_is_a_miss)
{
    Pairs *pairs = pairs_new(FALSE, "num-classes=2");
    count(pairs, VALUES(0, 255, 1, 1), VALUES(0, 1, 1, 1));
    g_autoptr(GstStructure) stats = NULL;
    g_object_get(pairs->element, "stats", &stats, NULL);
    fail_unless_equals_int(field_count(stats, "pixels"), 3);
    expect_score(stats, "miou", 1);
    count(pairs, VALUES(255, 255, 1, 1), VALUES(77, 255, 255, 1));
    g_autoptr(GstStructure) totals = pairs_finish(pairs);
    expect_table(totals, "missed", COUNTED(0, 1));
    expect_score(totals, "miou", (1 + 0.75) / 2);
    pairs_free(pairs);
}
GST_END_TEST

/* Two segments of the thing with id 1. */
static GstBuffer *panoptic_frame(Pairs *pairs, int side, const double *numbers, gboolean has_crowd)
{
    const gint32 records[] = {1, FALSE, 1, has_crowd};
    g_autoptr(GBytes) segments = g_bytes_new(records, sizeof records);
    g_autoptr(GBytes) kinds = g_bytes_new((guint8[]){0, 2}, 2);
    GstBuffer *frame = pairs_frame(pairs, side, numbers, 0, NULL);
    gst_structure_set(
        gst_custom_meta_get_structure(gst_buffer_add_custom_meta(frame, "VisionOpsSegments")),
        "segments", G_TYPE_BYTES, segments, "kinds", G_TYPE_BYTES, kinds, NULL);
    return frame;
}

/* One segment is found with an IoU of 2/3, and the other lies on a crowd. */
GST_START_TEST(an_application_can_describe_panoptic_segments)
{
    Pairs *pairs = pairs_new(FALSE, "task=panoptic");
    gst_harness_push(pairs->sides[TRUTH], panoptic_frame(pairs, TRUTH, VALUES(1, 1, 1, 2), TRUE));
    gst_buffer_unref(
        stream_process(pairs->sides[PRED], panoptic_frame(pairs, PRED, VALUES(2, 2, 0, 1), FALSE)));
    g_autoptr(GstStructure) totals = pairs_finish(pairs);
    expect_score(totals, "pq-things", 2.0 / 3);
    expect_score(totals, "rq", 1);
    pairs_free(pairs);
}
GST_END_TEST

GST_START_TEST(a_mask_of_0_and_255_draws_a_warning)
{
    Pairs *pairs = pairs_new(FALSE, "num-classes=2");
    const double *mask = VALUES(0, 255, 255, 0), *ids = VALUES(0, 1, 0, 0);
    count(pairs, __i__ == TRUTH ? mask : ids, __i__ == TRUTH ? ids : mask);
    gst_structure_free(pairs_finish(pairs));
    stream_expect_message(pairs->sides[PRED], GST_MESSAGE_WARNING,
                          __i__ == TRUTH ? "map=binary on the truth" : "map=binary on the pred");
    pairs_free(pairs);
}
GST_END_TEST

static const struct {
    const char *properties, *format;
    double truth[4], pred[4];
    const char *words;
} mistakes[] = {
    {"num-classes=2", "GRAY8", {0}, {0, 2}, "frame 0: the prediction holds 2"},
    {"num-classes=2", "GRAY8", {0, 9}, {0}, "frame 0: the truth holds 9"},
    {"dataset=cityscapes", "GRAY8", {7, 26}, {0, 13}, "map=cityscapes on the truth"},
    {"dataset=cityscapes", "GRAY8", {0, 13}, {7, 26}, "map=cityscapes on the pred"},
    {"dataset=ade20k", "GRAY8", {0, 150}, {0}, "map=reduce-zero on the truth"},
    {"num-classes=11", "GRAY8", {0, 11}, {0}, "ignore-index=11"},
    {"num-classes=21", "GRAY16_LE", {0, 257, 514}, {0}, "multiple of 257"},
    {"num-classes=2 ignore-index=-1", "GRAY8", {0, 255}, {0}, "map=binary"},
    {"dataset=camvid ignore-index=255", "GRAY8", {0, 11}, {0}, "holds 11"},
    {"dataset=voc num-classes=3", "GRAY8", {0, 5}, {0}, "outside the 3 classes"},
};

GST_START_TEST(ids_outside_the_classes_are_explained)
{
    Pairs *pairs = pairs_new(FALSE, "%s", mistakes[__i__].properties);
    for (int side = PRED; side <= TRUTH; side++) {
        stream_set_caps(pairs->sides[side], VIDEO, mistakes[__i__].format, 4, 1);
        const double *values = side == PRED ? mistakes[__i__].pred : mistakes[__i__].truth;
        gst_harness_push(pairs->sides[side], pairs_frame(pairs, side, values, 0, NULL));
    }
    pairs_await(pairs, GST_MESSAGE_ERROR, mistakes[__i__].words);
    pairs_free(pairs);
}
GST_END_TEST

GST_START_TEST(widened_ids_are_found_when_the_classes_grow)
{
    Pairs *pairs = pairs_new(FALSE, "num-classes=0");
    stream_set_caps(pairs->sides[PRED], VIDEO, "GRAY16_LE", 4, 1);
    count(pairs, VALUES(0, 1, 1, 1), VALUES(0, 257, 257, 257));
    stream_expect_message(pairs->sides[PRED], GST_MESSAGE_WARNING, "multiple of 257");
    pairs_free(pairs);
}
GST_END_TEST

GST_START_TEST(ids_that_are_off_by_one_are_found_before_the_end)
{
    Pairs *pairs = pairs_new(FALSE, "num-classes=5 post-messages=false");
    for (int frame = 0; frame < 30; frame++)
        count(pairs, VALUES(0, 1, 2, 2), VALUES(1, 2, 3, 3));
    stream_expect_message(pairs->sides[PRED], GST_MESSAGE_WARNING, "map=reduce-zero on the pred");
    gst_structure_free(pairs_finish(pairs));
    stream_expect_quiet(pairs->sides[PRED]);
    pairs_free(pairs);
}
GST_END_TEST

GST_START_TEST(formats_mix_and_change_and_batch_items_all_count)
{
    Pairs *pairs = pairs_new(FALSE, "tensor-layout=chw");
    stream_set_caps(pairs->sides[TRUTH], VIDEO, "GRAY16_BE", 4, 1);
    count(pairs, VALUES(0, 0x100, 0x100, 0), VALUES(0, 1, 0, 0));
    stream_set_caps(pairs->sides[TRUTH], TENSOR, "uint16", "1:1:1:3");
    stream_set_caps(pairs->sides[PRED], TENSOR, "uint8", "1:1:1:3");
    count(pairs, VALUES(2, 2, 0), VALUES(2, 1, 0));
    g_autoptr(GstStructure) totals = pairs_finish(pairs);
    fail_unless_equals_int(field_count(totals, "frames"), 4);
    expect_table(totals, "matrix", COUNTED(3, 0, 0, 1, 1, 0, 0, 1, 1));
    pairs_free(pairs);
}
GST_END_TEST

GST_START_TEST(another_size_is_resized_only_when_asked)
{
    Pairs *pairs = pairs_new(FALSE, "resize-pred=true");
    stream_set_caps(pairs->sides[PRED], VIDEO, "GRAY8", 2, 1);
    count(pairs, VALUES(0, 0, 12, 12), VALUES(0, 12));
    g_autoptr(GstStructure) results = stream_pop_results(pairs->sides[PRED]);
    expect_score(results, "miou", 1);
    g_object_set(pairs->element, "resize-pred", FALSE, NULL);
    for (int side = PRED; side <= TRUTH; side++)
        gst_harness_push(pairs->sides[side], pairs_frame(pairs, side, NULL, 0, NULL));
    pairs_await(pairs, GST_MESSAGE_ERROR, "2x1 and the truth 4x1; set resize-pred=true");
    pairs_free(pairs);
}
GST_END_TEST

GST_START_TEST(a_short_buffer_is_an_error)
{
    Pairs *pairs = pairs_new(FALSE, "num-classes=2");
    gst_harness_push(pairs->sides[PRED], gst_buffer_new_wrapped(g_malloc0(3), 3));
    gst_harness_push(pairs->sides[TRUTH], pairs_frame(pairs, TRUTH, NULL, 0, NULL));
    pairs_await(pairs, GST_MESSAGE_ERROR, "too short");
    pairs_free(pairs);
}
GST_END_TEST

GST_START_TEST(the_window_slides_and_reset_starts_again)
{
    const char *path = scratch_file("frames.jsonl", NULL);
    Pairs *pairs = pairs_new(FALSE, "window=2 interval=0 frames-location=%s", path);
    const double want[] = {0, 0.25, 1};
    for (int frame = 0; frame < 3; frame++) {
        count(pairs, VALUES(1, 1, 1, 1), frame == 0 ? VALUES(0, 0, 0, 0) : VALUES(1, 1, 1, 1));
        g_autoptr(GstStructure) results = stream_pop_results(pairs->sides[PRED]);
        expect_score(results, "window-miou", want[frame]);
    }
    g_signal_emit_by_name(pairs->element, "reset");
    count(pairs, VALUES(0, 0, 0, 1), VALUES(0, 0, 1, 1));
    g_autoptr(GstStructure) totals = pairs_finish(pairs);
    fail_unless_equals_int(field_count(totals, "frames"), 1);
    expect_table(totals, "matrix", COUNTED(2, 1, 0, 1));
    g_autofree char *lines = read_text(path);
    fail_unless(strstr(lines, "{\"format\":1,\"frame\":1,\"pts\":null,\"pixels\":4,\"ignored\":0,"
                              "\"miou\":1,\"pixel_accuracy\":1,\"window_miou\":0.25,"
                              "\"classes\":[{\"id\":1,\"iou\":1}]}\n"));
    pairs_free(pairs);
}
GST_END_TEST

GST_START_TEST(the_gate_fails_after_the_report_is_written)
{
    const char *path = scratch_file("gate.csv", NULL);
    const char *table = scratch_file("classes.txt", "=1+1\na, b\n");
    Pairs *pairs = pairs_new(FALSE, "min-miou=0.6 location=%s classes-location=%s", path, table);
    count(pairs, VALUES(0, 0, 1, 1), VALUES(0, 1, 1, 1));
    gst_structure_free(pairs_finish(pairs));
    stream_expect_message(pairs->sides[PRED], GST_MESSAGE_ERROR, "0.583333, below min-miou=0.6");
    g_autofree char *report = read_text(path);
    fail_unless(g_str_has_prefix(report, "id,name,iou,precision,recall,dice,support\n0,"));
    fail_unless(strstr(report, "'=1+1") && strstr(report, "\n1,\"a, b\",0.666666667,"));
    fail_unless(strstr(report, "\n,mean,0.583333333,"));
    pairs_free(pairs);
}
GST_END_TEST

GST_START_TEST(a_long_stream_is_kept_in_blocks)
{
    Pairs *pairs = pairs_new(FALSE, "bootstrap=10 post-messages=false");
    stream_set_caps(pairs->sides[PRED], TENSOR ",layout=chw", "uint8", "1:1:1:10001");
    stream_set_caps(pairs->sides[TRUTH], TENSOR ",layout=chw", "uint8", "1:1:1:10001");
    g_autofree double *zeros = g_new0(double, 10001);
    count(pairs, zeros, zeros);
    g_autofree char *report = NULL;
    g_object_get(pairs->element, "report", &report, NULL);
    int samples = 0, frames = 0;
    for (const char *at = strstr(report, "\"samples\""); (at = strstr(at + 1, "\"frames\":"));
         samples++)
        frames += atoi(strchr(at, ':') + 1);
    fail_unless(samples <= 2048 && frames == 10001, "%d samples of %d frames", samples, frames);
    pairs_free(pairs);
}
GST_END_TEST

static guint32 pixel_at(GstBuffer *picture, int index)
{
    guint32 pixel;
    fail_unless_equals_int(gst_buffer_extract(picture, 4 * index, &pixel, 4), 4);
    return pixel & 0xffffff;
}

GST_START_TEST(the_view_changes_while_playing)
{
    Pairs *pairs = pairs_new(FALSE, "view=errors location=%s", scratch_file("view.html", NULL));
    g_autoptr(GstBuffer) errors = pairs_process(pairs, VALUES(0, 0, 255, 1), VALUES(0, 1, 1, 1));
    stream_expect_size(pairs->sides[PRED], 4, 1);
    for (int x = 0; x < 4; x++)
        fail_unless_equals_int(pixel_at(errors, x) == 0xff4d5e, x == 1);
    for (int i = 0; i < 2; i++) {
        gst_util_set_object_arg(G_OBJECT(pairs->element), "view", i ? "dashboard" : "matrix");
        g_autoptr(GstBuffer) screen = pairs_process(pairs, VALUES(0, 0, 1, 1), VALUES(0, 1, 1, 1));
        stream_expect_size(pairs->sides[PRED], 1280, 720);
        fail_unless(gst_buffer_get_custom_meta(screen, "VisionOpsScores"));
    }
    gst_util_set_object_arg(G_OBJECT(pairs->element), "view", "pred");
    stream_expect(pairs->sides[PRED], pairs_process(pairs, NULL, VALUES(3, 2, 1, 0)),
                  COUNTED(3, 2, 1, 0), 0);
    pairs_free(pairs);
}
GST_END_TEST

#define SOURCES(pred_frames)                                                                       \
    " videotestsrc pattern=black num-buffers=" pred_frames " ! video/x-raw,format=GRAY8 ! m.pred"  \
    " videotestsrc pattern=black num-buffers=2 ! video/x-raw,format=GRAY8 ! m.truth"

GST_START_TEST(whole_pipelines_fail_with_a_reason)
{
    launch_expect_success("segconfmat name=m ! fakesink" SOURCES("2"));
    launch_expect_error("no frame found its partner", "segconfmat name=m ! fakesink" SOURCES("0"));
    launch_expect_error("of truth has no pred",
                        "segconfmat name=m on-unpaired=error ! fakesink" SOURCES("1"));
    launch_expect_error("cannot write",
                        "segconfmat name=m location=%s/no/r.json ! fakesink" SOURCES("2"),
                        scratch_file("missing", NULL));
    launch_expect_error("classes-location",
                        "segconfmat name=m classes-location=%s ! fakesink" SOURCES("2"),
                        scratch_file("empty.txt", ""));
    launch_expect_error("the next element does not take",
                        "segconfmat name=m ! video/x-raw,format=BGRx ! fakesink" SOURCES("1"));
}
GST_END_TEST

GST_START_TEST(an_unlinked_pad_is_an_error)
{
    launch_expect_error("nothing is linked to the pad truth",
                        "segconfmat name=m ! fakesink videotestsrc ! m.pred");
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_unlinked_pad_is_an_error);
    tcase_add_test(tests, an_absent_class_is_left_out_of_the_mean);
    tcase_add_test(tests, void_is_not_counted_and_a_void_prediction_is_a_miss);
    tcase_add_test(tests, an_application_can_describe_panoptic_segments);
    tcase_add_loop_test(tests, a_mask_of_0_and_255_draws_a_warning, PRED, TRUTH + 1);
    tcase_add_loop_test(tests, ids_outside_the_classes_are_explained, 0, G_N_ELEMENTS(mistakes));
    tcase_add_test(tests, widened_ids_are_found_when_the_classes_grow);
    tcase_add_test(tests, ids_that_are_off_by_one_are_found_before_the_end);
    tcase_add_test(tests, formats_mix_and_change_and_batch_items_all_count);
    tcase_add_test(tests, another_size_is_resized_only_when_asked);
    tcase_add_test(tests, a_short_buffer_is_an_error);
    tcase_add_test(tests, the_window_slides_and_reset_starts_again);
    tcase_add_test(tests, the_gate_fails_after_the_report_is_written);
    tcase_add_test(tests, a_long_stream_is_kept_in_blocks);
    tcase_add_test(tests, the_view_changes_while_playing);
    tcase_add_test(tests, whole_pipelines_fail_with_a_reason);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "segconfmat", add_tests);
}
