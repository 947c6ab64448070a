/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shapes behind stock elements, whose behaviour depends on GStreamer's version. */
#include "support/boxes.h"

#define SOURCE "videotestsrc num-buffers=1 ! video/x-raw,format=GRAY8,width=100,height=50"

static const char data_set[] =
    "{'images':[{'id':1}],'categories':[{'id':1,'name':'p','keypoints':['left','right']}],"
    "'annotations':[{'image_id':1,'bbox':[0,0,9,9],'keypoints':[1,1,2,2,2,2]},"
    "{'image_id':1,'category_id':1,'keypoints':[15,15,2,25,20,1],'note':[1],"
    "'segmentation':[[10,10,30,10,30,30]]},{'image_id':1,'poly':[50,10,60,20,50,30,40,20]}]}";

static void expect_written(const char *elements, const char *format, const char *expected)
{
    const char *path = scratch_file("out.json", NULL);
    launch_expect_success(SOURCE
                          " ! regionattach location=%s ! %s ! regionlog format=%s shapes=keep "
                          "location=%s ! fakesink",
                          scratch_file("set.json", data_set), elements, format, path);
    g_autofree char *text = NULL;
    fail_unless(g_file_get_contents(path, &text, NULL, NULL));
    fail_unless(strstr(text, expected), "%s is not in %s", expected, text);
}

GST_START_TEST(shapes_follow_videoscale)
{
    const char *scale = "videoscale ! video/x-raw,width=200,height=100 ! regionoverlay";
    expect_written(scale, "coco", "[30,30,2,50,40,1],\"num_keypoints\":2,\"note\":[1]");
    expect_written(scale, "coco", "[[20,20,60,20,60,60]]");
    expect_written(scale, "coco-results", "[100,20,120,40,100,60,80,40]");
}
GST_END_TEST

GST_START_TEST(shapes_stay_with_their_boxes_when_one_is_dropped)
{
    const char *expected = "[0,0,0,5,20,1],\"num_keypoints\":1,\"note\":[1]";
    expect_written("affinewarp translate-x=-20 refit-boxes=true", "coco", expected);
    if (GST_CHECK_VERSION(1, 28, 0))
        expect_written("videocrop left=20", "coco", expected);
}
GST_END_TEST

GST_START_TEST(videoflip_swaps_left_and_right)
{
    if (GST_CHECK_VERSION(1, 28, 0))
        expect_written("videoflip video-direction=horiz", "coco", "[75,20,1,85,15,2]");
    else
        launch_expect_warning("lost boxes",
                              SOURCE
                              " ! regionattach location=%s ! videoflip video-direction=horiz ! "
                              "regionlog location=/dev/null ! fakesink",
                              scratch_file("set.json", data_set));
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, shapes_follow_videoscale);
    tcase_add_test(tests, shapes_stay_with_their_boxes_when_one_is_dropped);
    tcase_add_test(tests, videoflip_swaps_left_and_right);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "shapes", add_tests);
}
