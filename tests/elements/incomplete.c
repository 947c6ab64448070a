/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A run that is cut short says so in its files, whatever the application does with the messages. */
#include "support/stream.h"

static GstBusSyncReply drop_all(GstBus *bus, GstMessage *message, gpointer ends)
{
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS)
        g_async_queue_push(ends, ends);
    gst_message_unref(message);
    return GST_BUS_DROP;
}

static const struct {
    const char *source, *other_branch, *sink;
    gboolean is_complete;
} runs[] = {
    {"foldersrc location=%s ! labeldec", "", "", TRUE},
    {"foldersrc location=%s num-buffers=4 ! labeldec", "", "", TRUE},
    {"foldersrc location=%s ! labeldec ! identity error-after=4", "", "", FALSE},
    {"foldersrc location=%s ! labeldec n-threads=1", "t. ! fakesink async=false num-buffers=2", "",
     FALSE},
    {"videotestsrc num-buffers=60 pattern=black ! video/x-raw,format=GRAY8", "", "num-buffers=2",
     FALSE},
    {"videotestsrc num-buffers=6 pattern=black ! video/x-raw,format=GRAY8 ! identity error-after=4",
     "", "", FALSE},
};

static const char *const writers[] = {
    "t. ! queue ! m.pred t. ! queue ! m.truth segconfmat name=m",
    "t. ! regionattach rois=0,0,1,1 ! regionlog format=coco",
};

static char *six_masks(void)
{
    const char *path = NULL;
    for (int i = 0; i < 6; i++) {
        g_autofree char *name = g_strdup_printf("six/%d.png", i);
        path = scratch_file(name, NULL);
        launch_expect_success(
            "videotestsrc num-buffers=1 pattern=black ! video/x-raw,format=GRAY8,width=4,height=4 "
            "! pngenc ! filesink location=%s",
            path);
    }
    return g_path_get_dirname(path);
}

GST_START_TEST(complete_is_true_only_after_the_last_frame)
{
    const int run = __i__ / 2;
    const char *path = scratch_file("written.json", "");
    g_autofree char *folder = six_masks();
    g_autofree char *source = g_strdup_printf(runs[run].source, folder);
    g_autofree char *line =
        g_strdup_printf("%s ! tee name=t %s %s location=%s ! fakesink async=false %s", source,
                        runs[run].other_branch, writers[__i__ % 2], path, runs[run].sink);
    g_autoptr(GstElement) pipeline = gst_parse_launch(line, NULL);
    g_autoptr(GAsyncQueue) ends = g_async_queue_new();
    gst_bus_set_sync_handler(GST_ELEMENT_BUS(pipeline), drop_all, ends, NULL);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    fail_unless(g_async_queue_timeout_pop(ends, 60 * G_TIME_SPAN_SECOND) != NULL);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    g_autofree char *text = read_text(path);
    fail_unless(
        g_regex_match_simple(runs[run].is_complete ? "\"complete\": ?true" : "\"complete\": ?false",
                             text, 0, 0),
        "%s", text);
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, complete_is_true_only_after_the_last_frame, 0,
                        2 * G_N_ELEMENTS(runs));
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "incomplete", add_tests);
}
