/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* regionmerge with the boxes of other plugins, which a probe on the branch stands for. */
#include "support/boxes.h"

/* Gives the one frame that comes out, for a frame of 200x100 that has the box 100,20,40,40. */
static GstBuffer *merge(const char *launch, Detector detector)
{
    GstHarness *stream = stream_new(launch, VIDEO, "GRAY8", 200, 100);
    return merge_branch(stream, with_roi(stream_frame(stream, NULL), 100, 20, 40, 40), detector);
}

static void detect_a_bus(GstBuffer *frame)
{
    gst_video_region_of_interest_meta_add_param(
        add_roi(frame, "bus", 0, 1, 2, 10, 5),
        gst_structure_new("detection", "confidence", G_TYPE_DOUBLE, 0.5, NULL));
}

GST_START_TEST(roi_metas_come_back_with_their_params)
{
    g_autoptr(GstBuffer) frame =
        merge(__i__ ? BRANCH("regionresize width=50")
                    : BRANCH("videoscale ! video/x-raw,width=50,height=25"),
              detect_a_bus);
    expect_packed(frame, "100,20,40,40 car #7;4,8,40,20 bus 0.5");
    expect_rois(frame, "100,20,40,40;4,8,40,20");
    expect_roi_intact(frame);
    fail_unless(gst_video_region_of_interest_meta_get_param(nth_roi(frame, 1), "detection"));
}
GST_END_TEST

static void classify(GstBuffer *frame)
{
    nth_roi(frame, 0)->roi_type = g_quark_from_static_string("van");
    gst_video_region_of_interest_meta_add_param(nth_roi(frame, 0),
                                                gst_structure_new_empty("colour"));
}

GST_START_TEST(a_box_takes_over_what_was_said_of_its_crop)
{
    g_autoptr(GstBuffer) frame =
        merge(BRANCH("regionresize per-region=true width=8 height=8"), classify);
    expect_packed(frame, "100,20,40,40 van #7");
    fail_unless(gst_video_region_of_interest_meta_get_param(nth_roi(frame, 0), "colour"));
    fail_unless_equals_int(g_list_length(nth_roi(frame, 0)->params), 2);
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, roi_metas_come_back_with_their_params, 0, 2);
    tcase_add_test(tests, a_box_takes_over_what_was_said_of_its_crop);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "regionmerge", add_tests);
}
