/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Boxes on buffers: their metas, and how they follow our elements and stock ones. */
#include "support/boxes.h"

#define SQUARE_PIXELS VIDEO ",pixel-aspect-ratio=1/1"

static GstBuffer *one_frame(GstHarness *stream)
{
    return stream_process(stream, stream_frame(stream, NULL));
}

GST_START_TEST(boxes_are_packed_as_written_and_mirrored_rounded)
{
    GstHarness *stream =
        stream_new("regionattach rois=\"1.4,2.6,3.2,4;-3,-1,5,4\"", VIDEO, "I420", 20, 20);
    GstBuffer *in = stream_frame(stream, NULL);
    const GstMemory *pixels = gst_buffer_peek_memory(in, 0);
    g_autoptr(GstBuffer) out = stream_process(stream, gst_buffer_ref(in));
    expect_packed(out, "1.4,2.6,3.2,4;-3,-1,5,4");
    expect_rois(out, "1,3,4,4;0,0,2,3");
    fail_unless_equals_int(nth_roi(out, 1)->id, 1);
    fail_unless(gst_buffer_peek_memory(out, 0) == pixels);
    expect_rois(in, "");
    gst_buffer_unref(in);

    stream_set(stream, "regionattach", "rois", "5,5,1,1");
    g_autoptr(GstBuffer) next = one_frame(stream);
    expect_packed(next, "5,5,1,1");
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(boxes_follow_the_picture)
{
    static const struct {
        const char *rois, *launch;
        int width, height;
        const char *expected;
    } cases[] = {
        {"10,20,30,10", "regionresize width=100 height=100 fit=letterbox", 100, 60, "10,40,30,10"},
        {"2,4,6,3", "affinewarp angle=90", 20, 20, "13,2,3,6"},
        {"10,20,30,10", "affinewarp flip=horizontal", 100, 60, "60,20,30,10"},
        {"1,1,4,4", "affinewarp translate-x=-3", 10, 10, "0,1,2,4"},
        {"1,1,4,4", "affinewarp translate-x=-6", 10, 10, ""},
        {"1,1,4,4", "affinewarp translate-x=-5", 10, 10, ""},
        {"1,1,4,4", "affinewarp translate-x=-3 min-visibility=0.5", 10, 10, "0,1,2,4"},
        {"1,1,4,4", "affinewarp translate-x=-3 min-visibility=0.51", 10, 10, ""},
        {"80,30,20,20", "regionresize width=50 height=25", 100, 50, "40,15,10,10"},
        {"1,1,1,1", "regionresize width=3 ! regionresize width=12", 12, 12, "1,1,1,1"},
        {"-10,-10,200,200", "regionresize width=100 height=100 fit=letterbox", 100, 60,
         "0,20,100,60"},
        {"2,2,4,4", "fftconv kernel=box:3 mode=valid", 10, 10, "1,1,4,4"},
        {"2,2,4,4", "fftconv kernel=box:3 mode=full", 10, 10, "3,3,4,4"},
        /* The horizon is at x = 50: one box lies before it, one across it, one behind it. */
        {"10,10,15,10;20,10,40,10;60,10,10,10", "affinewarp matrix=1,0,0,0,1,0,-0.02,0,1", 100, 100,
         "12.5,12.5,37.5,27.5;33.3333,16.6667,66.6667,83.3333"},
        {"10,10,15,10", "affinewarp matrix=-1,0,0,0,-1,0,0.02,0,-1", 100, 100,
         "12.5,12.5,37.5,27.5"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *launch =
            g_strdup_printf("regionattach rois=\"%s\" ! %s", cases[i].rois, cases[i].launch);
        expect_boxes_after(launch, cases[i].width, cases[i].height, cases[i].expected);
    }
}
GST_END_TEST

GST_START_TEST(foreign_rois_keep_all_they_have)
{
    GstHarness *stream =
        stream_new("regionattach rois=0,0,2,2 ! regionresize width=100 height=100 fit=letterbox",
                   VIDEO, "RGB", 100, 60);
    GstBuffer *in = stream_frame(stream, NULL);
    GstVideoRegionOfInterestMeta *roi = add_roi(in, "face", 7, 10, 20, 30, 10);
    roi->parent_id = 3;
    gst_video_region_of_interest_meta_add_param(roi, gst_structure_from_string("age,y=41", NULL));
    gst_video_region_of_interest_meta_add_param(
        roi, gst_structure_from_string("detection,confidence=0.5,x_min=0.1,y_min=0.333", NULL));
    g_autoptr(GstBuffer) out = stream_process(stream, in);
    expect_packed(out, "10,40,30,10 face #7 0.5;0,20,2,2");
    expect_rois(out, "10,40,30,10;0,20,2,2");
    roi = nth_roi(out, 0);
    fail_unless(roi->id == 7 && roi->parent_id == 3 && roi->roi_type == g_quark_try_string("face"));
    fail_unless(gst_video_region_of_interest_meta_get_param(roi, "age") != NULL);
    double top;
    gst_structure_get_double(gst_video_region_of_interest_meta_get_param(roi, "detection"), "y_min",
                             &top);
    fail_unless_equals_float(top, 0.4);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(edits_of_the_mirror_win)
{
    GstHarness *attach =
        stream_new("regionattach rois=\"0.25,0,2,2;2.25,2,2,2;4.25,4,2,2;6.25,6,2,2\"", VIDEO,
                   "GRAY8", 20, 20);
    GstBuffer *frame = one_frame(attach);
    nth_roi(frame, 1)->w = 9;
    nth_roi(frame, 3)->roi_type = g_quark_from_static_string("cat");
    gst_buffer_remove_meta(frame, &nth_roi(frame, 2)->meta);
    add_roi(frame, "new", 0, 10, 10, 3, 3);
    GstHarness *warp = stream_new("affinewarp translate-x=1", VIDEO, "GRAY8", 20, 20);
    g_autoptr(GstBuffer) out = stream_process(warp, frame);
    expect_packed(out, "1.25,0,2,2;3,2,9,2;7.25,6,2,2 cat;11,10,3,3 new");
    stream_free(warp);
    stream_free(attach);
}
GST_END_TEST

GST_START_TEST(only_the_first_4096_are_mirrored)
{
    g_autoptr(GString) rois = g_string_new(NULL);
    for (int i = 0; i < 5000; i++)
        g_string_append_printf(rois, "%d,%d,1,1;", i % 100, i / 100);
    GstHarness *stream = stream_new("regionattach ! affinewarp flip=both", VIDEO, "GRAY8", 100, 50);
    stream_set(stream, "regionattach", "rois", rois->str);
    g_autoptr(GstBuffer) out = one_frame(stream);
    fail_unless_equals_int(gst_buffer_get_n_meta(out, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE),
                           4096);
    g_string_truncate(rois, 0);
    for (int i = 4999; i >= 0; i--)
        g_string_append_printf(rois, "%d,%d,1,1%s", i % 100, i / 100, i ? ";" : "");
    expect_packed(out, rois->str);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(boxes_stay_exact_through_stock_elements)
{
#define THREE "regionattach rois=\"11,11,21,21;0,0,100,50;80,30,20,20\" ! "
    expect_boxes_after(THREE "videoconvert ! video/x-raw,format=RGB ! identity", 100, 50,
                       "11,11,21,21;0,0,100,50;80,30,20,20");
    expect_boxes_after(THREE "videoscale ! video/x-raw,width=50,height=25 ! identity", 100, 50,
                       "5.5,5.5,10.5,10.5;0,0,50,25;40,15,10,10");
    if (!GST_CHECK_VERSION(1, 28, 0))
        return;
    expect_boxes_after(THREE "videocrop left=20", 100, 50, "0,11,12,21;0,0,80,50;60,30,20,20");
    expect_boxes_after(THREE "videoflip video-direction=horiz", 100, 50,
                       "68,11,21,21;0,0,100,50;0,30,20,20");
    expect_boxes_after(THREE "videoflip video-direction=90r", 100, 50,
                       "18,11,21,21;0,0,50,100;0,80,20,20");
}
GST_END_TEST

#define SOURCE "videotestsrc num-buffers=2 ! video/x-raw,format=GRAY8,width=100,height=50 ! "
#define LOG_SOURCE "regionlog coordinates=source location=/dev/null ! fakesink"

GST_START_TEST(what_stock_elements_drop_is_reported)
{
    static const char *const droppers[] = {"videocrop left=20", "videoflip video-direction=horiz"};
    static const char *const users[] = {"regionlog location=/dev/null", "regionoverlay",
                                        "affinewarp angle=5 ! regionoverlay",
                                        "regionattach rois=1,1,2,2 ! regionoverlay"};
    for (gsize i = 0; !GST_CHECK_VERSION(1, 28, 0) && i < G_N_ELEMENTS(droppers); i++) {
        for (gsize j = 0; j < G_N_ELEMENTS(users); j++)
            launch_expect_warning("lost boxes", SOURCE THREE "%s ! %s ! fakesink", droppers[i],
                                  users[j]);
        launch_expect_warning("lost mask",
                              SOURCE "m.mask " SOURCE "m.video maskattach name=m ! %s ! "
                                     "regionoverlay ! fakesink",
                              droppers[i]);
        launch_expect_warning("lost way back", SOURCE "regionresize width=50 ! %s ! " LOG_SOURCE,
                              droppers[i]);
        launch_expect_warning(
            "stale way back",
            SOURCE "regionresize width=50 ! %s ! affinewarp angle=5 ! " LOG_SOURCE, droppers[i]);
    }
    launch_expect_warning("no way back", SOURCE LOG_SOURCE);
    launch_expect_warning("the picture has moved since",
                          SOURCE "roisum grid=2x1 ! %s ! regionoverlay ! fakesink", droppers[1]);
}
GST_END_TEST

GST_START_TEST(stock_borders_are_followed_or_reported)
{
#define BORDERED THREE "videoscale ! video/x-raw,width=100,height=100,pixel-aspect-ratio=1/1 ! "
    if (GST_CHECK_VERSION(1, 28, 0)) {
        expect_boxes_after(BORDERED "identity", 100, 50, "11,36,21,21;0,25,100,50;80,55,20,20");
    } else {
        GstHarness *stream =
            stream_new(BORDERED "affinewarp angle=5", SQUARE_PIXELS, "GRAY8", 100, 50);
        gst_buffer_unref(one_frame(stream));
        gst_buffer_unref(one_frame(stream));
        stream_expect_message(stream, GST_MESSAGE_WARNING, "stale boxes");
        stream_expect_quiet(stream);
        stream_free(stream);
    }
}
GST_END_TEST

GST_START_TEST(boxes_of_another_frame_are_reported)
{
    GstHarness *attach = stream_new("regionattach rois=1,1,2,2", VIDEO, "GRAY8", 20, 20);
    g_autoptr(GstBuffer) large = one_frame(attach);
    GstHarness *log = stream_new("regionlog location=/dev/null", VIDEO, "GRAY8", 8, 8);
    GstBuffer *small = stream_frame(log, NULL);
    gst_buffer_copy_into(small, large, GST_BUFFER_COPY_META, 0, -1);
    gst_buffer_unref(stream_process(log, small));
    stream_expect_message(log, GST_MESSAGE_WARNING,
                          "stale boxes: the meta was made for a frame of 20x20");
    stream_free(log);
    stream_free(attach);
}
GST_END_TEST

GST_START_TEST(a_detectors_boxes_go_back_to_the_source)
{
    const char *path = scratch_file("back.jsonl", NULL);
    launch_expect_success("videotestsrc num-buffers=1 ! video/x-raw,format=GRAY8,width=200,"
                          "height=120 ! affinewarp flip=horizontal ! regionresize width=100 "
                          "height=100 fit=letterbox ! videoscale ! video/x-raw,width=50,height=50 "
                          "! regionattach rois=\"5,20,15,5;0,0,50,9\" "
                          "! regionlog coordinates=source location=%s ! fakesink",
                          path);
    g_autofree char *text = read_text(path);
    fail_unless_equals_string(text,
                              "{\"format\":1,\"frame\":0,\"pts\":0,\"width\":200,\"height\":120,"
                              "\"rois\":[{\"x\":120.0,\"y\":40.0,\"w\":60.0,\"h\":20.0}]}\n");
}
GST_END_TEST

GST_START_TEST(foreign_metas_go_by_their_tags)
{
    gst_meta_register_custom("Plain", (const char *[]){NULL}, NULL, NULL, NULL);
    gst_meta_register_custom("Placed", (const char *[]){"video", "size", NULL}, NULL, NULL, NULL);
    gst_meta_register_custom("Stored", (const char *[]){"memory", NULL}, NULL, NULL, NULL);
    static const char *const launches[] = {"affinewarp angle=30", "fftconv kernel=box:3"};
    for (int stays = 0; stays < 2; stays++) {
        GstHarness *stream = stream_new(launches[stays], VIDEO, "GRAY8", 8, 8);
        GstBuffer *in = stream_frame(stream, NULL);
        gst_buffer_add_custom_meta(in, "Plain");
        gst_buffer_add_custom_meta(in, "Placed");
        gst_buffer_add_custom_meta(in, "Stored");
        g_autoptr(GstBuffer) out = stream_process(stream, in);
        fail_unless(gst_buffer_get_custom_meta(out, "Plain") != NULL);
        fail_unless_equals_int(gst_buffer_get_custom_meta(out, "Placed") != NULL, stays);
        fail_if(gst_buffer_get_custom_meta(out, "Stored"));
        stream_free(stream);
    }
}
GST_END_TEST

GST_START_TEST(tensors_carry_boxes)
{
    const char *path = scratch_file("tensor.jsonl", NULL);
    g_autofree char *launch = g_strdup_printf(
        "regionattach rois=2,2,4,2 ! regionresize tensor-layout=chw width=4 height=3 ! regionlog "
        "location=%s",
        path);
    GstHarness *stream = stream_new(launch, TENSOR, "float32", "8:6:5:1");
    gst_buffer_unref(one_frame(stream));
    stream_expect_quiet(stream);
    stream_free(stream);
    g_autofree char *text = read_text(path);
    fail_unless_equals_string(text, "{\"format\":1,\"frame\":0,\"pts\":null,\"width\":4,\"height\":"
                                    "3,\"rois\":[{\"x\":1.0,\"y\":1.0,\"w\":2.0,\"h\":1.0}]}\n");

    stream = stream_new("regionlog location=/dev/null", TENSOR, "float32", "8:6:5:1");
    fail_unless_equals_int(gst_harness_push(stream, stream_frame(stream, NULL)), GST_FLOW_ERROR);
    stream_expect_message(stream, GST_MESSAGE_ERROR, "tensor-layout");
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(bad_settings_are_named)
{
#define LINE(element) "videotestsrc num-buffers=1 ! " element " ! fakesink"
    launch_expect_error("rois: \"1,2,3\" has 3 numbers", LINE("regionattach rois=1,2,3"));
    launch_expect_error("\"x\" is not a number", LINE("regionattach rois=1,2,x,4"));
    launch_expect_error("\"nan\" is not a number", LINE("regionattach rois=1,2,nan,4"));
    launch_expect_error("box 2: the box has a negative width",
                        LINE("regionattach rois=\"0,0,1,1;1,2,-3,4\""));
    launch_expect_error("/missing/log.jsonl: No such file", LINE("regionlog location=%s"),
                        "/missing/log.jsonl");
    launch_expect_error("No space left", LINE("regionlog location=/dev/full"));
}
GST_END_TEST

GST_START_TEST(dl_streamers_track_is_the_boxs_id)
{
    GstHarness *stream = stream_new("affinewarp translate-x=1", VIDEO, "GRAY8", 20, 20);
    GstBuffer *in = stream_frame(stream, NULL);
    gst_video_region_of_interest_meta_add_param(
        add_roi(in, "car", 901, 2, 2, 4, 4),
        gst_structure_new("object_id", "id", G_TYPE_INT, 7, NULL));
    g_autoptr(GstBuffer) out = stream_process(stream, in);
    expect_packed(out, "3,2,4,4 car #7");
    fail_unless_equals_int(nth_roi(out, 0)->id, 901);
    stream_free(stream);
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, dl_streamers_track_is_the_boxs_id);
    tcase_add_test(tests, boxes_are_packed_as_written_and_mirrored_rounded);
    tcase_add_test(tests, boxes_follow_the_picture);
    tcase_add_test(tests, foreign_rois_keep_all_they_have);
    tcase_add_test(tests, edits_of_the_mirror_win);
    tcase_add_test(tests, only_the_first_4096_are_mirrored);
    tcase_add_test(tests, boxes_stay_exact_through_stock_elements);
    tcase_add_test(tests, what_stock_elements_drop_is_reported);
    tcase_add_test(tests, stock_borders_are_followed_or_reported);
    tcase_add_test(tests, boxes_of_another_frame_are_reported);
    tcase_add_test(tests, a_detectors_boxes_go_back_to_the_source);
    tcase_add_test(tests, foreign_metas_go_by_their_tags);
    tcase_add_test(tests, tensors_carry_boxes);
    tcase_add_test(tests, bad_settings_are_named);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "regions", add_tests);
}
