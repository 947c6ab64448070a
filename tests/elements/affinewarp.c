/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/controller/controller.h>

#include "support/boxes.h"

GST_START_TEST(a_quarter_turn_loses_no_line)
{
    stream_expect_once(stream_new("affinewarp angle=90", VIDEO, "GRAY8", 2, 2), VALUES(1, 2, 3, 4),
                       COUNTED(3, 1, 4, 2), 0);
}
GST_END_TEST

GST_START_TEST(boxes_move_by_their_edges)
{
    expect_box_moves("affinewarp angle=90", 20, 20, "2,4,6,3", "13,2,3,6");
    expect_box_moves("affinewarp flip=horizontal", 100, 60, "10,20,30,10", "60,20,30,10");
    expect_box_moves("affinewarp angle=90 expand=true", 100, 60, "10,20,30,10", "30,10,10,30");
    expect_box_moves("affinewarp matrix=2,0,1,0,1,0", 100, 60, "10,20,30,10", "21,20,60,10");
}
GST_END_TEST

GST_START_TEST(boxes_are_clipped_and_dropped_at_the_edges)
{
    expect_box_moves("affinewarp translate-x=-3", 10, 10, "1,1,4,4", "0,1,2,4");
    expect_box_moves("affinewarp translate-x=-6", 10, 10, "1,1,4,4", "");
    expect_box_moves("affinewarp flip=both", 10, 10, "0,0,4,4", "6,6,4,4");
    expect_box_moves("affinewarp flip=vertical", 10, 10, "6,6,4,4", "6,0,4,4");
}
GST_END_TEST

GST_START_TEST(labels_are_filled_with_the_ignore_id)
{
    const double *mask = VALUES(1, 1, 2, 2);
    stream_expect_once(stream_new("affinewarp translate-x=1", VIDEO ",labels=true", "GRAY8", 4, 1),
                       mask, COUNTED(255, 1, 1, 2), 0);
    stream_expect_once(
        stream_new("affinewarp translate-x=0.7 mask-fill=9", VIDEO ",labels=true", "GRAY8", 4, 1),
        mask, COUNTED(9, 1, 1, 2), 0);
}
GST_END_TEST

GST_START_TEST(a_controller_moves_each_frame)
{
    GstHarness *stream = stream_new("affinewarp expand=true", VIDEO, "GRAY8", 2, 1);
    g_autoptr(GstElement) warp = gst_harness_find_element(stream, "affinewarp");
    g_autoptr(GstControlSource) ramp = gst_interpolation_control_source_new();
    g_object_set(ramp, "mode", GST_INTERPOLATION_MODE_LINEAR, NULL);
    gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(ramp), 0, 0);
    gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(ramp), 4 * GST_SECOND, 360);
    gst_object_add_control_binding(
        GST_OBJECT(warp), gst_direct_control_binding_new_absolute(GST_OBJECT(warp), "angle", ramp));
    for (int turn = 0; turn < 4; turn++) {
        GstBuffer *frame = stream_frame(stream, VALUES(1, 2));
        GST_BUFFER_PTS(frame) = turn * GST_SECOND;
        stream_expect(stream, stream_process(stream, frame), turn < 2 ? VALUES(1, 2) : VALUES(2, 1),
                      2, 0);
        stream_expect_size(stream, 2 - turn % 2, 1 + turn % 2);
    }
    stream_free(stream);
}
GST_END_TEST

static char *random_warp(const char *seed, const char *name, GstClockTime time)
{
    GstHarness *stream =
        stream_new("affinewarp random-angle=0,360 expand=true", VIDEO, "GRAY8", 3, 3);
    stream_set(stream, "affinewarp", "seed", seed);
    GstBuffer *frame = stream_frame(stream, VALUES(10, 40, 70, 100, 130, 160, 190, 220, 250));
    GST_BUFFER_PTS(frame) = time;
    if (name)
        gst_structure_set(
            gst_custom_meta_get_structure(gst_buffer_add_custom_meta(frame, "VisionOpsName")),
            "name", G_TYPE_STRING, name, NULL);
    g_autoptr(GstBuffer) warped = stream_process(stream, frame);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(stream->sinkpad);
    GstVideoInfo info;
    fail_unless(gst_video_info_from_caps(&info, caps));
    guint8 row[3];
    gst_buffer_extract(warped, 2 * info.stride[0] + 1, row, sizeof row);
    stream_free(stream);
    return g_strdup_printf("%d %d %d", row[0], row[1], row[2]);
}

static gboolean same_draw(char *first, char *second)
{
    const gboolean same = g_str_equal(first, second);
    g_free(first);
    g_free(second);
    return same;
}

GST_START_TEST(a_draw_depends_on_the_seed_and_the_name_else_the_time)
{
    fail_unless(same_draw(random_warp("1", "a", 0), random_warp("1", "a", GST_SECOND)));
    fail_if(same_draw(random_warp("1", "a", 0), random_warp("1", "b", 0)));
    fail_if(same_draw(random_warp("1", "a", 0), random_warp("2", "a", 0)));
    fail_unless(same_draw(random_warp("1", NULL, 66666666), random_warp("1", NULL, 67000000)));
    fail_if(same_draw(random_warp("1", NULL, 66666666), random_warp("1", NULL, 33333333)));
}
GST_END_TEST

GST_START_TEST(bad_settings_are_named)
{
    filter_expect_error("matrix: the matrix is singular", "affinewarp matrix=1,2,0,2,4,0");
    filter_expect_error("scale=0", "affinewarp scale=0");
    filter_expect_error("shear-x=90", "affinewarp shear-x=90");
    filter_expect_error("6 numbers (affine) or 9", "affinewarp matrix=1,0,0,0,1,0,0");
    filter_expect_error("\"one\"", "affinewarp matrix=1,0,0,0,one,0");
    filter_expect_error("center: \"5\" is not x,y", "affinewarp center=5");
    filter_expect_error("lower number first", "affinewarp random-angle=10,-10");
    filter_expect_error("horizon", "affinewarp matrix=1,0,0,0,1,0,-0.1,0,1 expand=true");
    filter_expect_error("32768", "affinewarp scale=1e9 expand=true");
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_quarter_turn_loses_no_line);
    tcase_add_test(tests, boxes_move_by_their_edges);
    tcase_add_test(tests, boxes_are_clipped_and_dropped_at_the_edges);
    tcase_add_test(tests, labels_are_filled_with_the_ignore_id);
    tcase_add_test(tests, a_controller_moves_each_frame);
    tcase_add_test(tests, a_draw_depends_on_the_seed_and_the_name_else_the_time);
    tcase_add_test(tests, bad_settings_are_named);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "affinewarp", add_tests);
}
