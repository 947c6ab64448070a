/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "support/boxes.h"

#define ONE_TO_NINE VALUES(1, 2, 3, 4, 5, 6, 7, 8, 9)

static void expect_table(const GstStructure *results, const char *field, const double *values,
                         int count)
{
    gsize size;
    const double *table =
        g_bytes_get_data(g_value_get_boxed(gst_structure_get_value(results, field)), &size);
    fail_unless_equals_int(size, count * sizeof *table);
    for (int i = 0; i < count; i++)
        fail_unless_equals_float(table[i], values[i]);
}

/* The message and the meta must both hold the sums. */
static void expect_sums(GstHarness *stream, GstBuffer *frame, const double *sums, int count)
{
    g_autoptr(GstBuffer) passed = stream_process(stream, frame);
    g_autoptr(GstStructure) results = stream_pop_results(stream);
    fail_unless(gst_structure_has_name(results, "roisum"));
    expect_table(results, "sums", sums, count);
    GstCustomMeta *meta = gst_buffer_get_custom_meta(passed, "VisionOpsRoiSums");
    expect_table(gst_custom_meta_get_structure(meta), "sums", sums, count);
}

static void expect_sums_of_nine(const char *launch, const double *sums, int count)
{
    GstHarness *stream = stream_new(launch, VIDEO, "GRAY8", 3, 3);
    expect_sums(stream, stream_frame(stream, ONE_TO_NINE), sums, count);
    stream_free(stream);
}

GST_START_TEST(far_edges_are_right_after_a_larger_frame)
{
    static const char *const methods[] = {"auto", "direct", "integral"};
    GstHarness *stream = stream_new("roisum rois=1,1,2,2;2,2,5,5;0,0,1,1", NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(methods); i++) {
        stream_set(stream, "roisum", "method", methods[i]);
        stream_set_caps(stream, VIDEO, "GRAY8", 40, 40);
        gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
        gst_structure_free(stream_pop_results(stream));
        stream_set_caps(stream, VIDEO, "GRAY8", 3, 3);
        expect_sums(stream, stream_frame(stream, ONE_TO_NINE), COUNTED(28, 9, 1));
    }
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(empty_boxes_keep_their_rows)
{
    GstHarness *stream =
        stream_new("roisum box-format=yxyx rois=0,0,0,0;2,3,2,5;0,0,1,1;1,1,3,4;2,4,3,5", TENSOR,
                   "float32", "5:3:2");
    const double *channels = VALUES(4, 1, 5, 1, 4, 2, 5, 8, 2, 6, 5, 8, 7, 4, 8, 5, 7, 0, 1, 8, 0,
                                    5, 8, 3, 4, 5, 0, 7, 3, 4);
    expect_sums(stream, stream_frame(stream, channels), COUNTED(0, 0, 0, 0, 4, 5, 34, 26, 8, 4));
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(a_pixel_counts_when_its_centre_is_inside)
{
    expect_sums_of_nine("roisum rois=0.5,0,1,1;0.51,0,1,1;0.6,0,0.8,1;-5,-5,6.6,6;1e12,0,1,1",
                        COUNTED(1, 2, 0, 3, 0));
    expect_sums_of_nine("roisum rois=4,4,8,8 spatial-scale=0.25", COUNTED(28));
}
GST_END_TEST

GST_START_TEST(a_grid_counts_each_pixel_once)
{
    expect_sums_of_nine("roisum grid=2x2", COUNTED(1, 5, 11, 28));
    expect_sums_of_nine("roisum grid=4x1", COUNTED(12, 0, 15, 18));
    expect_sums_of_nine("roisum grid=1x1 rois=0,0,2,2 spatial-scale=0.5", COUNTED(1, 45));
}
GST_END_TEST

GST_START_TEST(the_frames_boxes_get_their_sums)
{
    GstHarness *stream = stream_new("roisum", VIDEO, "GRAY8", 3, 3);
    GstBuffer *frame = with_roi(stream_frame(stream, ONE_TO_NINE), 1, 1, 2, 2);
    g_autoptr(GstBuffer) passed = stream_process(stream, frame);
    const GstStructure *params =
        gst_video_region_of_interest_meta_get_param(expect_roi_intact(passed), "roisum");
    expect_table(params, "sum", COUNTED(28));
    expect_table(params, "mean", COUNTED(7));
    gst_structure_free(stream_pop_results(stream));
    expect_sums(stream, stream_frame(stream, ONE_TO_NINE), NULL, 0);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(a_shared_frame_is_not_copied)
{
    GstHarness *stream = stream_new("roisum grid=1x1", VIDEO, "I420", 64, 48);
    g_autoptr(GstBuffer) frame = stream_frame(stream, NULL);
    g_autoptr(GstBuffer) passed = stream_process(stream, gst_buffer_ref(frame));
    fail_unless(gst_buffer_peek_memory(passed, 0) == gst_buffer_peek_memory(frame, 0));
    fail_if(gst_buffer_get_custom_meta(frame, "VisionOpsRoiSums"));
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(messages_keep_their_interval)
{
    GstHarness *stream = stream_new("roisum grid=1x1 interval=100000000", VIDEO, "GRAY8", 3, 3);
    for (guint64 index = 0; index < 8; index++) {
        if (index == 5)
            stream_set(stream, "roisum", "post-messages", "false");
        GstBuffer *frame = stream_frame(stream, NULL);
        GST_BUFFER_PTS(frame) = index * 40 * GST_MSECOND;
        gst_buffer_unref(stream_process(stream, frame));
        g_autoptr(GstStructure) results = stream_pop_results(stream);
        fail_unless_equals_int(results != NULL, index == 0 || index == 3);
        guint64 number, time;
        if (results) {
            fail_unless(gst_structure_get(results, "frame", G_TYPE_UINT64, &number, "running-time",
                                          G_TYPE_UINT64, &time, NULL));
            fail_unless(number == index && time == index * 40 * GST_MSECOND);
        }
    }
    stream_free(stream);
}
GST_END_TEST

static void expect_log(const char *name, const char *want)
{
    const char *path = scratch_file(name, NULL);
    g_autofree char *launch = g_strdup_printf("roisum variance=true location=%s", path);
    GstHarness *stream = stream_new(launch, VIDEO, "GRAY8", 3, 3);
    GstBuffer *frame =
        with_roi(with_roi(stream_frame(stream, ONE_TO_NINE), 1, 1, 5, 5), 9, 0, 1, 1);
    gst_buffer_unref(stream_process(stream, frame));
    stream_free(stream);
    g_autofree char *text = read_text(path);
    fail_unless_equals_string(text, want);
}

GST_START_TEST(logs_have_their_documented_form)
{
    expect_log("sums.jsonl",
               "{\"format\":1,\"frame\":0,\"pts\":null,\"channels\":[\"Y\"],\"rois\":["
               "{\"x\":1,\"y\":1,\"w\":2,\"h\":2,\"area\":4,\"label\":\"car\",\"id\":7,"
               "\"sum\":[28],\"mean\":[7],\"variance\":[2.5]},"
               "{\"x\":3,\"y\":0,\"w\":0,\"h\":1,\"area\":0,\"label\":\"car\",\"id\":7,"
               "\"sum\":[0],\"mean\":[null],\"variance\":[null]}]}\n");
    expect_log("sums.CSV",
               "frame,pts,name,item,roi,label,id,x,y,w,h,area,channel,sum,mean,variance\n"
               "0,,,0,0,car,7,1,1,2,2,4,Y,28,7,2.5\n"
               "0,,,0,1,car,7,3,0,0,1,0,Y,0,,\n");
}
GST_END_TEST

GST_START_TEST(a_log_follows_its_boxes)
{
    const char *path = scratch_file("changing.csv", NULL);
    g_autofree char *launch = g_strdup_printf("roisum location=%s", path);
    GstHarness *stream = stream_new(launch, VIDEO, "GRAY8", 3, 3);
    g_autoptr(GstElement) element = gst_harness_find_element(stream, "roisum");
    for (int i = 0; i < 6; i++) {
        if (i == 0 || i == 2 || i == 4)
            g_object_set(element, "rois", i == 0 ? "0,0,1,1" : i == 2 ? "0,1,3,1" : NULL, NULL);
        GstBuffer *frame = with_roi(stream_frame(stream, ONE_TO_NINE), i % 2, 2, 1, 1);
        gst_buffer_unref(stream_process(stream, frame));
    }
    stream_free(stream);
    g_autofree char *text = read_text(path);
    fail_unless_equals_string(strchr(text, '\n') + 1, "0,,,0,0,,,0,0,1,1,1,Y,1,1,\n"
                                                      "1,,,0,0,,,0,0,1,1,1,Y,1,1,\n"
                                                      "2,,,0,0,,,0,1,3,1,3,Y,15,5,\n"
                                                      "3,,,0,0,,,0,1,3,1,3,Y,15,5,\n"
                                                      "4,,,0,0,car,7,0,2,1,1,1,Y,7,7,\n"
                                                      "5,,,0,0,car,7,1,2,1,1,1,Y,8,8,\n");
}
GST_END_TEST

GST_START_TEST(bad_settings_are_named)
{
    filter_expect_error("rois: ", "roisum rois=1,2,3");
    filter_expect_error("\"x\"", "roisum rois=1,2,x,4");
    filter_expect_error("negative", "roisum rois=5,5,2,2 box-format=xyxy");
    filter_expect_error("grid: \"8\" is not COLUMNSxROWS", "roisum grid=8");
    filter_expect_error("at most 1000000", "roisum grid=2000x2000");
    filter_expect_error("/no/such/boxes.csv", "roisum rois-location=/no/such/boxes.csv");
    filter_expect_error("/no/such/sums.jsonl", "roisum grid=1x1 location=/no/such/sums.jsonl");
    filter_expect_error("No space left", "roisum grid=1x1 location=/dev/full");
}
GST_END_TEST

GST_START_TEST(a_stream_with_no_box_draws_a_warning)
{
    GstHarness *stream = stream_new("roisum", VIDEO, "GRAY8", 3, 3);
    gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
    gst_harness_push_event(stream, gst_event_new_eos());
    stream_expect_message(stream, GST_MESSAGE_WARNING, "no frame had a box");
    stream_free(stream);
}
GST_END_TEST

static void pass_frame(GstHarness *stream, int width, int height)
{
    stream_set_caps(stream, VIDEO, "GRAY8", width, height);
    gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
}

GST_START_TEST(fixed_boxes_that_do_not_suit_the_frame_draw_one_warning)
{
    static const struct {
        const char *rois, *at_first, *once_halved;
    } cases[] = {
        {"0,0,8,8;420,0,200,432", NULL,
         "(420, 0), lies wholly outside the frame of 384x216, which was 768x432"},
        {"300,0,200,100", NULL, "lies partly outside the frame of 384x216"},
        {"-5,-5,389,221;0,0,1,1;900,0,0,0", NULL, NULL},
        {"0,432,10,10", "lies wholly outside the frame of 768x432", NULL},
        {"0.25,0.25,0.5,0.5", "look like fractions", NULL},
    };
    for (gsize i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
        g_autofree char *launch = g_strdup_printf(
            "%s rois=%s", i % 2 ? "regionattach" : "roisum post-messages=false", cases[i / 2].rois);
        GstHarness *stream = stream_new(launch, NULL);
        const char *warnings[] = {cases[i / 2].at_first, cases[i / 2].once_halved, NULL, NULL};
        for (int step = 0; step < 4; step++) {
            pass_frame(stream, 768 >> step % 2, 432 >> step % 2);
            if (warnings[step])
                stream_expect_message(stream, GST_MESSAGE_WARNING, warnings[step]);
            stream_expect_quiet(stream);
        }
        stream_free(stream);
    }
}
GST_END_TEST

GST_START_TEST(shares_with_a_spatial_scale_are_no_mistake)
{
    GstHarness *stream = stream_new("roisum rois=0.25,0.25,0.5,0.5 spatial-scale=8", NULL);
    pass_frame(stream, 8, 8);
    stream_expect_quiet(stream);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(a_label_stream_draws_a_warning_whose_advice_gives_an_area)
{
    GstHarness *stream =
        stream_new("labeldec map=\"7=1,*=0\" ! roisum grid=1x1", VIDEO, "GRAY8", 3, 1);
    g_autoptr(GstBuffer) passed = stream_process(stream, stream_frame(stream, VALUES(7, 2, 7)));
    stream_expect_message(stream, GST_MESSAGE_WARNING, "the input is a label stream");
    g_autoptr(GstStructure) results = stream_pop_results(stream);
    expect_table(results, "sums", COUNTED(2));
    gst_buffer_unref(stream_process(stream, stream_frame(stream, VALUES(7, 2, 7))));
    stream_expect_quiet(stream);
    stream_free(stream);
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, fixed_boxes_that_do_not_suit_the_frame_draw_one_warning);
    tcase_add_test(tests, shares_with_a_spatial_scale_are_no_mistake);
    tcase_add_test(tests, a_label_stream_draws_a_warning_whose_advice_gives_an_area);
    tcase_add_test(tests, a_stream_with_no_box_draws_a_warning);
    tcase_add_test(tests, far_edges_are_right_after_a_larger_frame);
    tcase_add_test(tests, empty_boxes_keep_their_rows);
    tcase_add_test(tests, a_pixel_counts_when_its_centre_is_inside);
    tcase_add_test(tests, a_grid_counts_each_pixel_once);
    tcase_add_test(tests, the_frames_boxes_get_their_sums);
    tcase_add_test(tests, a_shared_frame_is_not_copied);
    tcase_add_test(tests, messages_keep_their_interval);
    tcase_add_test(tests, logs_have_their_documented_form);
    tcase_add_test(tests, a_log_follows_its_boxes);
    tcase_add_test(tests, bad_settings_are_named);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "roisum", add_tests);
}
