/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An application that never leaves the pipeline alone. ThreadSanitizer runs these tests too. */
#include "subjects.h"

#define SUBJECT (&subjects[__i__])
#define SINK "fakesink name=out sync=false signal-handoffs=true"

enum {
    FRAMES = 12,
};

/* Seekable, and the same on every pass. The checkers' values are few enough to serve as ids. */
static char *source_of(const Subject *subject)
{
    return g_strdup_printf("videotestsrc pattern=checkers-4 ! " VIDEO,
                           subject->takes_labels ? "GRAY8" : "I420", 37, 22);
}

static void count_frame(GstElement *sink, GstBuffer *frame, GstPad *pad, int *frames)
{
    g_atomic_int_inc(frames);
}

static GstElement *counted(GstElement *pipeline, int *frames)
{
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "out");
    g_signal_connect(sink, "handoff", G_CALLBACK(count_frame), frames);
    return pipeline;
}

static void read_every_property(GstElement *pipeline)
{
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), "it");
    guint count;
    g_autofree GParamSpec **specs =
        g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
    for (guint i = 0; i < count; i++) {
        g_auto(GValue) value = G_VALUE_INIT;
        g_object_get_property(G_OBJECT(element), specs[i]->name, &value);
    }
}

GST_START_TEST(properties_change_from_another_thread)
{
    int frames = 0;
    g_autofree char *source = source_of(SUBJECT);
    GstElement *pipeline = counted(subject_pipeline(SUBJECT, source, SINK), &frames);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GRand) dice = g_rand_new_with_seed(__i__);
    for (int changes = 0; changes < rounds(300) || g_atomic_int_get(&frames) < rounds(100);
         changes++) {
        subject_change_at_random(SUBJECT, pipeline, dice);
        read_every_property(pipeline);
        pipeline_expect_no_error(pipeline);
        g_usleep(g_rand_int_range(dice, 0, 300));
    }
    gst_element_send_event(pipeline, gst_event_new_eos());
    pipeline_await_end(pipeline);
    pipeline_free(pipeline);
}
GST_END_TEST

static void await_state(GstElement *pipeline)
{
    const GstStateChangeReturn result =
        gst_element_get_state(pipeline, NULL, NULL, 60 * GST_SECOND);
    pipeline_expect_no_error(pipeline);
    fail_unless_equals_int(result, GST_STATE_CHANGE_SUCCESS);
}

/* A stop may come at any time. But GstBin, even around stock elements alone, can wait for ever if
 * it is sent to PAUSED or PLAYING in the middle of another change. */
static void change_state(GstElement *pipeline, GstState state)
{
    if (state < GST_STATE_PAUSED) {
        pipeline_stop(pipeline, state);
        return;
    }
    await_state(pipeline);
    gst_element_set_state(pipeline, state);
}

static void settle(GstElement *pipeline, GstState state)
{
    change_state(pipeline, state);
    await_state(pipeline);
}

static gboolean seek(GstElement *pipeline, int first, int end)
{
    return gst_element_seek(pipeline, 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET,
                            first * 40 * GST_MSECOND, GST_SEEK_TYPE_SET,
                            end * 40 * GST_MSECOND - 1);
}

/* How many frames come out when the first FRAMES are played. */
static int replay(GstElement *pipeline, int *frames)
{
    settle(pipeline, GST_STATE_PAUSED);
    fail_unless(seek(pipeline, 0, FRAMES));
    settle(pipeline, GST_STATE_PAUSED);
    g_atomic_int_set(frames, 0);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    pipeline_await_end(pipeline);
    return g_atomic_int_get(frames);
}

/* In PAUSED the streaming thread is blocked in the sink, and the queue fills up behind it. */
static void pester(GstElement *pipeline)
{
    static const GstState states[] = {GST_STATE_NULL, GST_STATE_READY, GST_STATE_PAUSED,
                                      GST_STATE_PLAYING};
    const int choice = g_random_int_range(0, 7);
    if (choice < (int)G_N_ELEMENTS(states)) {
        change_state(pipeline, states[choice]);
    } else {
        settle(pipeline, choice % 2 ? GST_STATE_PAUSED : GST_STATE_PLAYING);
        const int first = g_random_int_range(0, FRAMES - 1);
        fail_unless(seek(pipeline, first, g_random_int_range(first + 1, FRAMES + 1)));
    }
    g_usleep(g_random_int_range(0, 3000));
    pipeline_expect_no_error(pipeline);
}

static void pester_and_replay(GstElement *pipeline)
{
    int frames = 0;
    const int undisturbed = replay(counted(pipeline, &frames), &frames);
    fail_unless(undisturbed >= FRAMES);
    for (int i = 0; i < rounds(60); i++)
        pester(pipeline);
    for (int pass = 0; pass < 2; pass++)
        fail_unless_equals_int(replay(pipeline, &frames), undisturbed);
    pipeline_free(pipeline);
}

GST_START_TEST(seeks_and_state_changes_at_random_then_a_replay)
{
    g_autofree char *source = source_of(SUBJECT);
    pester_and_replay(subject_pipeline(SUBJECT, source, "queue max-size-buffers=2 ! " SINK));
}
GST_END_TEST

GST_START_TEST(the_same_for_a_folder_of_files)
{
    g_autofree char *folder = g_path_get_dirname(scratch_file("frames/0.png", NULL));
    launch_expect_success("videotestsrc num-buffers=%d ! " VIDEO
                          " ! pngenc ! multifilesink location=%s/%%d.png",
                          FRAMES, "GRAY8", 37, 22, folder);
    g_autofree char *line = g_strdup_printf(
        "foldersrc location=%s framerate=25/1 ! labeldec ! queue max-size-buffers=2 ! " SINK,
        folder);
    pester_and_replay(gst_parse_launch(line, NULL));
}
GST_END_TEST

static int count_pool_threads(void)
{
    g_autoptr(GDir) tasks = g_dir_open("/proc/self/task", 0, NULL);
    int count = 0;
    for (const char *task; (task = g_dir_read_name(tasks));) {
        g_autofree char *path = g_strdup_printf("/proc/self/task/%s/comm", task);
        g_autofree char *name = NULL;
        count += g_file_get_contents(path, &name, NULL, NULL) && g_str_equal(name, "visionops\n");
    }
    return count;
}

GST_START_TEST(thirty_two_pipelines_share_one_pool)
{
    g_autofree char *line = g_strdup_printf("videotestsrc pattern=black num-buffers=1 ! " VIDEO
                                            " ! affinewarp angle=5 n-threads=4 ! fakesink",
                                            "GRAY8", 1920, 1080);
    GstElement *pipelines[32];
    for (gsize i = 0; i < G_N_ELEMENTS(pipelines); i++) {
        pipelines[i] = gst_parse_launch(line, NULL);
        gst_element_set_state(pipelines[i], GST_STATE_PLAYING);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(pipelines); i++)
        pipeline_await_end(pipelines[i]);
    fail_unless_equals_int(count_pool_threads(), 3);
    for (gsize i = 0; i < G_N_ELEMENTS(pipelines); i++)
        pipeline_free(pipelines[i]);
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, properties_change_from_another_thread, 0, n_subjects);
    tcase_add_loop_test(tests, seeks_and_state_changes_at_random_then_a_replay, 0, n_subjects);
    tcase_add_test(tests, the_same_for_a_folder_of_files);
    tcase_add_test(tests, thirty_two_pipelines_share_one_pool);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "control", add_tests);
}
