/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Long streams. VISIONOPS_STRESS=50 makes the soak a million frames for each element. */
#include <malloc.h>
#include <stdio.h>

#include "subjects.h"

#define SUBJECT (&subjects[__i__])

typedef struct Watch {
    int frames, warm_up;
    gsize settled, most;
} Watch;

static void watch_heap(GstElement *sink, GstBuffer *frame, GstPad *pad, Watch *watch)
{
    if (++watch->frames % 1000 != 0)
        return;
    const struct mallinfo2 heap = mallinfo2();
    gsize *peak = watch->frames <= watch->warm_up ? &watch->settled : &watch->most;
    *peak = MAX(*peak, heap.uordblks + heap.hblkhd);
}

/* As an application's main loop would, or the messages themselves would pile up. */
static GstBusSyncReply drop_results(GstBus *bus, GstMessage *message, gpointer unused)
{
    if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_ELEMENT)
        return GST_BUS_PASS;
    gst_message_unref(message);
    return GST_BUS_DROP;
}

GST_START_TEST(nothing_is_kept_for_each_frame)
{
    const int frames = rounds(20000);
    g_autofree char *source = g_strdup_printf(
        "videotestsrc pattern=checkers-4 num-buffers=%d ! " VIDEO, frames, "GRAY8", 12, 10);
    GstElement *pipeline =
        subject_pipeline(SUBJECT, source, "fakesink name=out signal-handoffs=true");
    gst_bus_set_sync_handler(GST_ELEMENT_BUS(pipeline), drop_results, NULL, NULL);
    Watch watch = {.warm_up = frames / 4};
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "out");
    g_signal_connect(sink, "handoff", G_CALLBACK(watch_heap), &watch);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    pipeline_await_end(pipeline);
    pipeline_free(pipeline);
    printf("%d frames, heap %zu kB then %zu kB: %s\n", watch.frames, watch.settled / 1000,
           watch.most / 1000, SUBJECT->launch);
    fail_unless(watch.frames >= frames);
    /* One smallest allocation kept for each frame would be 480 kB in the shortest soak. */
    fail_unless(watch.most < watch.settled + 200000);
}
GST_END_TEST

GST_START_TEST(counts_and_sums_pass_32_bits)
{
    enum {
        SIDE = 4096,
        PIXELS = SIDE * SIDE,
        FRAMES = 257
    };
    GstHarness *stream = stream_new("roisum grid=1x1", VIDEO, "GRAY16_LE", SIDE, SIDE / 2);
    g_autoptr(GstBuffer) frame = gst_buffer_new_allocate(NULL, PIXELS, NULL);
    gst_buffer_memset(frame, 0, 255, PIXELS);
    gst_buffer_unref(stream_process(stream, gst_buffer_ref(frame)));
    g_autoptr(GstStructure) sums = stream_pop_results(stream);
    const double *sum =
        g_bytes_get_data(g_value_get_boxed(gst_structure_get_value(sums, "sums")), NULL);
    fail_unless(*sum == 65535.0 * PIXELS / 2);
    stream_free(stream);

    stream = stream_new("identity ! tee name=t ! queue ! m.pred  t. ! queue ! m.truth  segconfmat "
                        "name=m ignore-index=-1",
                        VIDEO, "GRAY8", SIDE, SIDE);
    for (int i = 0; i < FRAMES; i++)
        gst_harness_push(stream, gst_buffer_ref(frame));
    gst_harness_push_event(stream, gst_event_new_eos());
    for (int i = 0; i < FRAMES; i++)
        gst_buffer_unref(gst_harness_pull(stream));
    g_autoptr(GstStructure) stats = NULL;
    gst_harness_get(stream, "segconfmat", "stats", &stats, NULL);
    const guint64 *matrix =
        g_bytes_get_data(g_value_get_boxed(gst_structure_get_value(stats, "matrix")), NULL);
    fail_unless_equals_uint64(matrix[256 * 256 - 1], (guint64)FRAMES * PIXELS);
    stream_free(stream);
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_set_timeout(tests, rounds(120));
    tcase_add_loop_test(tests, nothing_is_kept_for_each_frame, 0, n_subjects);
    tcase_add_test(tests, counts_and_sums_pass_32_bits);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "soak", add_tests);
}
