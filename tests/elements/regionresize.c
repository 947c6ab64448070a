/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "support/boxes.h"

GST_START_TEST(nearest_exact_samples_centres)
{
    const double *ramp = VALUES(0, 1, 2, 3, 4, 5);
    stream_expect_once(
        stream_new("regionresize width=2 height=1 method=nearest-exact", VIDEO, "GRAY8", 6, 1),
        ramp, COUNTED(1, 4), 0);
    stream_expect_once(
        stream_new("regionresize width=2 height=1 method=nearest", VIDEO, "GRAY8", 6, 1), ramp,
        COUNTED(0, 3), 0);
}
GST_END_TEST

GST_START_TEST(shrinking_is_antialiased)
{
    stream_expect_once(stream_new("regionresize width=2 height=1", TENSOR, "float32", "8"),
                       VALUES(0, 0, 0, 240, 0, 0, 0, 0), COUNTED(42.857, 25.714), 1e-3);
}
GST_END_TEST

GST_START_TEST(overshoot_saturates)
{
    stream_expect_once(
        stream_new("regionresize width=8 height=1 method=bicubic", VIDEO, "GRAY8", 4, 1),
        VALUES(0, 0, 255, 255), COUNTED(0, 0, 0, 52, 203, 255, 255, 255), 0);
}
GST_END_TEST

GST_START_TEST(labels_are_never_blended)
{
    const double *mask = VALUES(0, 12);
    stream_expect_once(
        stream_new("regionresize width=4 height=1", VIDEO ",labels=true", "GRAY8", 2, 1), mask,
        COUNTED(0, 0, 12, 12), 0);
    stream_expect_once(
        stream_new("regionresize width=4 height=1 content=labels", VIDEO, "GRAY16_LE", 2, 1), mask,
        COUNTED(0, 0, 12, 12), 0);
    stream_expect_once(stream_new("regionresize width=4 height=1 content=picture",
                                  VIDEO ",labels=true", "GRAY8", 2, 1),
                       mask, COUNTED(0, 3, 9, 12), 0);
    stream_expect_once(stream_new("regionresize width=4 height=1 fit=letterbox fill=114",
                                  VIDEO ",labels=true", "GRAY8", 2, 1),
                       mask, COUNTED(255, 0, 12, 255), 0);
}
GST_END_TEST

GST_START_TEST(boxes_follow_every_fit)
{
    expect_box_moves("regionresize width=100 height=100 fit=letterbox", 100, 60, "10,20,30,10",
                     "10,40,30,10");
    expect_box_moves("regionresize width=50 height=120", 100, 60, "10,20,30,10", "5,40,15,20");
    expect_box_moves("regionresize width=30 height=30 fit=cover", 100, 60, "10,20,30,10",
                     "0,10,10,5");
    expect_box_moves("regionresize crop=-10,25,40,40", 100, 60, "10,20,30,10", "20,0,20,5");
    expect_box_moves("regionresize crop=20,0,80,60 min-visibility=0.7", 100, 60, "10,20,30,10", "");
    /* What was cropped away must not come back in the letterbox's bars. */
    expect_box_moves("regionresize crop=0,22,100,4 width=100 height=100 fit=letterbox", 100, 60,
                     "10,20,30,10", "10,48,30,4");
}
GST_END_TEST

GST_START_TEST(a_letterbox_starts_on_whole_chroma)
{
    GstHarness *stream =
        stream_new("regionresize width=100 height=66 fit=letterbox", VIDEO, "I420", 100, 60);
    g_autoptr(GstBuffer) boxed =
        stream_process(stream, with_roi(stream_frame(stream, NULL), 0, 0, 100, 60));
    expect_rois(boxed, "0,2,100,60");
    stream_free(stream);
}
GST_END_TEST

static void expect_size(const char *launch, int width, int height)
{
    GstHarness *stream = stream_new(launch, VIDEO, "NV12", 100, 61);
    gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
    stream_expect_size(stream, width, height);
    stream_free(stream);
}

GST_START_TEST(a_missing_side_keeps_the_shape)
{
    expect_size("regionresize", 100, 61);
    expect_size("regionresize width=50", 50, 31);
    expect_size("regionresize height=122", 200, 122);
    expect_size("regionresize crop=0,0,30,10 width=90", 90, 30);
    expect_size("regionresize ! video/x-raw,width=50 ! identity", 50, 31);
    expect_size("regionresize width=9 ! video/x-raw,height=70 ! identity", 9, 70);
    expect_size("regionresize ! video/x-raw,width=[1,50],height=[1,50] ! identity", 50, 31);
    expect_size("regionresize ! video/x-raw,width=[1,50],height=[1,10] ! identity", 16, 10);
}
GST_END_TEST

GST_START_TEST(downstreams_tensor_gives_the_size_in_any_spelling)
{
    stream_expect_once(stream_new("regionresize ! other/tensors,dimensions=(string)2:1 ! identity",
                                  TENSOR, "uint8", "6:1:1:1"),
                       VALUES(7, 7, 7, 7, 7, 7), COUNTED(7, 7), 0);
    stream_expect_once(
        stream_new(
            "regionresize mean=0.2 std=0.4 ! other/tensors,dimensions=(string)5:1:1 ! identity",
            VIDEO, "GRAY8", 1, 1),
        VALUES(255), COUNTED(2, 2, 2, 2, 2), 1e-6);
}
GST_END_TEST

GST_START_TEST(the_colorimetry_does_not_change_with_the_size)
{
    GstHarness *stream = stream_new("regionresize width=64", VIDEO, "I420", 1280, 720);
    gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(stream->sinkpad);
    fail_unless_equals_string(
        gst_structure_get_string(gst_caps_get_structure(caps, 0), "colorimetry"), "bt709");
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(per_region_gives_a_named_buffer_for_each_box)
{
    GstHarness *stream =
        stream_new("regionresize per-region=true width=2 height=1", VIDEO, "GRAY8", 4, 1);
    GstBuffer *frame = stream_frame(stream, VALUES(1, 2, 3, 4));
    GstBuffer *right = stream_process(stream, with_roi(with_roi(frame, 2, 0, 2, 1), 1, 0, 1, 1));
    GstBuffer *left = gst_harness_pull(stream);
    expect_roi_intact(right);
    GstCustomMeta *name = gst_buffer_get_custom_meta(left, "VisionOpsName");
    fail_unless_equals_string(gst_structure_get_string(gst_custom_meta_get_structure(name), "name"),
                              "0_1");
    expect_rois(left, "0,0,2,1");
    stream_expect(stream, right, COUNTED(3, 4), 0);
    stream_expect(stream, left, COUNTED(2, 2), 0);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(stream->sinkpad);
    g_autoptr(GstCaps) irregular = gst_caps_from_string("video/x-raw,framerate=0/1");
    fail_unless(gst_caps_is_subset(caps, irregular));
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(per_region_gives_a_gap_for_a_frame_with_no_box)
{
    GstHarness *stream =
        stream_new("regionresize per-region=true width=2 height=1", VIDEO, "GRAY8", 4, 1);
    GstBuffer *frame = stream_frame(stream, NULL);
    GST_BUFFER_PTS(frame) = GST_SECOND;
    fail_unless_equals_int(gst_harness_push(stream, frame), GST_FLOW_OK);
    fail_unless_equals_int(gst_harness_buffers_received(stream), 0);
    GstEventType last = GST_EVENT_UNKNOWN;
    for (GstEvent *event; (event = gst_harness_try_pull_event(stream)); gst_event_unref(event))
        last = GST_EVENT_TYPE(event);
    fail_unless_equals_int(last, GST_EVENT_GAP);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(batches_of_any_size_reuse_their_memory)
{
    GstHarness *stream = stream_new("regionresize per-region=true batch=true width=2 height=1 ! "
                                    "other/tensors,types=uint8 ! identity",
                                    VIDEO, "GRAY8", 4, 1);
    const double *ramp = VALUES(1, 2, 3, 4);
    GstBuffer *frame = with_roi(with_roi(stream_frame(stream, ramp), 2, 0, 2, 1), 0, 0, 2, 1);
    GstBuffer *two = stream_process(stream, frame);
    const GstMemory *memory = gst_buffer_peek_memory(two, 0);
    stream_expect(stream, two, COUNTED(3, 4, 1, 2), 0);
    GstBuffer *one = stream_process(stream, with_roi(stream_frame(stream, ramp), 1, 0, 2, 1));
    fail_unless(gst_buffer_peek_memory(one, 0) == memory && memory->maxsize >= 4);
    stream_expect(stream, one, COUNTED(2, 3), 0);
    frame = with_roi(with_roi(stream_frame(stream, ramp), 0, 0, 1, 1), 3, 0, 1, 1);
    stream_expect(stream, stream_process(stream, frame), COUNTED(1, 1, 4, 4), 0);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(pillow_exact_says_where_it_has_no_effect)
{
    GstHarness *stream =
        stream_new("regionresize width=2 pillow-exact=true", VIDEO, "GRAY16_LE", 4, 4);
    gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
    stream_expect_message(stream, GST_MESSAGE_WARNING, "pillow-exact has no effect");
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(bad_settings_are_named)
{
    filter_expect_error("crop: \"1,2,3\" is not x,y,w,h", "regionresize crop=1,2,3");
    filter_expect_error("whole pixels", "regionresize crop=1,2,3.5,4");
    filter_expect_error("above 0", "regionresize crop=1,2,0,4");
    filter_expect_error("32768", "regionresize crop=0,0,40000,4");
    filter_expect_error("32768", "regionresize width=40000");
    filter_expect_error("fill: 300 is outside 0..255", "regionresize fill=300");
    filter_expect_error("R,G,B[,A]", "regionresize fill=red");
    filter_expect_error("fill: 2 values", "regionresize fill=1,2");
    filter_expect_error("std: \"1,0,1\"", "regionresize std=1,0,1");
    filter_expect_error("other/tensors,types=float32", "regionresize mean=0.5 ! video/x-raw");
    filter_expect_error("both width and height", "regionresize per-region=true width=8");
    filter_expect_error("is 8x8, but downstream asks for 9x8",
                        "regionresize width=8 height=8 ! video/x-raw,width=9");
    filter_expect_error("downstream asks for",
                        "regionresize ! other/tensors,dimensions=(string)8:8:2");
}
GST_END_TEST

GST_START_TEST(yuv_for_a_tensor_and_a_crop_of_nothing_are_explained)
{
    GstHarness *stream = stream_new("regionresize pillow-exact=true ! other/tensors ! identity",
                                    VIDEO, "I420", 4, 4);
    stream_expect_message(stream, GST_MESSAGE_ERROR, "put videoconvert first");
    stream_free(stream);
    stream = stream_new("regionresize crop=4,0,2,2", VIDEO, "I420", 4, 4);
    gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
    stream_expect_message(stream, GST_MESSAGE_WARNING, "wholly outside");
    stream_free(stream);
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, yuv_for_a_tensor_and_a_crop_of_nothing_are_explained);
    tcase_add_test(tests, nearest_exact_samples_centres);
    tcase_add_test(tests, shrinking_is_antialiased);
    tcase_add_test(tests, overshoot_saturates);
    tcase_add_test(tests, labels_are_never_blended);
    tcase_add_test(tests, boxes_follow_every_fit);
    tcase_add_test(tests, a_letterbox_starts_on_whole_chroma);
    tcase_add_test(tests, a_missing_side_keeps_the_shape);
    tcase_add_test(tests, downstreams_tensor_gives_the_size_in_any_spelling);
    tcase_add_test(tests, the_colorimetry_does_not_change_with_the_size);
    tcase_add_test(tests, per_region_gives_a_named_buffer_for_each_box);
    tcase_add_test(tests, per_region_gives_a_gap_for_a_frame_with_no_box);
    tcase_add_test(tests, batches_of_any_size_reuse_their_memory);
    tcase_add_test(tests, pillow_exact_says_where_it_has_no_effect);
    tcase_add_test(tests, bad_settings_are_named);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "regionresize", add_tests);
}
