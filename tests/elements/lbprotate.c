/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "support/boxes.h"

#define WINDOW VALUES(10, 20, 30, 80, 50, 40, 70, 60, 5)

GST_START_TEST(a_window_turns_to_its_smallest_code)
{
    stream_expect_once(stream_new("lbprotate", VIDEO, "GRAY8", 3, 3), WINDOW,
                       COUNTED(60, 70, 80, 5, 50, 10, 40, 30, 20), 0);
    stream_expect_once(stream_new("lbprotate output=codes", VIDEO, "GRAY16_LE", 3, 3), WINDOW,
                       COUNTED(7), 0);
}
GST_END_TEST

GST_START_TEST(a_flat_frame_stays_and_has_code_255)
{
    const double *flat = VALUES(0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1);
    stream_expect_once(stream_new("lbprotate", TENSOR ",layout=chw", "float32", "3:3"), flat, flat,
                       9, 1e-8);
    stream_expect_once(stream_new("lbprotate output=codes", TENSOR ",layout=chw", "float32", "3:3"),
                       flat, COUNTED(255), 0);
}
GST_END_TEST

GST_START_TEST(boxes_follow_the_windows)
{
    expect_box_moves("lbprotate", 30, 30, "3,6,9,12", "3,6,9,12");
    expect_box_moves("lbprotate padding=2", 30, 30, "3,6,9,12", "5,8,9,12");
    expect_box_moves("lbprotate output=codes", 30, 30, "3,6,9,12", "1,2,3,4");
    expect_box_moves("lbprotate output=codes stride=1", 30, 30, "3,6,9,12", "2,5,9,12");
    expect_box_moves("lbprotate stride=1", 30, 30, "3,6,9,12", "6,15,27,36");
}
GST_END_TEST

GST_START_TEST(the_output_can_change_while_playing)
{
    GstHarness *stream = stream_new("lbprotate", VIDEO, "GRAY16_LE", 3, 3);
    gst_buffer_unref(stream_process(stream, stream_frame(stream, WINDOW)));
    stream_set(stream, "lbprotate", "kernel-size", "4");
    stream_expect_message(stream, GST_MESSAGE_WARNING, "kernel-size: 4 is not 3, 5 or 7");
    stream_set(stream, "lbprotate", "output", "codes");
    stream_expect_once(stream, WINDOW, COUNTED(7), 0);
}
GST_END_TEST

GST_START_TEST(bad_settings_are_named)
{
    filter_expect_error("kernel-size: 9 is not 3, 5 or 7", "lbprotate kernel-size=9");
    GstHarness *stream = stream_new("lbprotate output=codes", VIDEO, "GRAY8", 2, 2);
    stream_expect_refusal(stream, gst_buffer_new_allocate(NULL, 8, NULL), "window");
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_window_turns_to_its_smallest_code);
    tcase_add_test(tests, a_flat_frame_stays_and_has_code_255);
    tcase_add_test(tests, boxes_follow_the_windows);
    tcase_add_test(tests, the_output_can_change_while_playing);
    tcase_add_test(tests, bad_settings_are_named);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "lbprotate", add_tests);
}
