/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Untidy streams: whatever the caps, memory and timestamps, each frame gives its own result. */
#include <gst/app/app.h>

#include "subjects.h"
#include "support/frames.h"

#define SUBJECT (&subjects[__i__])
#define SOURCE "appsrc name=in format=time max-bytes=0"
#define SINK "appsink name=out sync=false"

static GstBuffer *split(GstBuffer *frame)
{
    const gsize cut = gst_buffer_get_size(frame) / 2 | 1;
    const GstBufferCopyFlags apart = GST_BUFFER_COPY_MEMORY | GST_BUFFER_COPY_DEEP;
    return gst_buffer_append(gst_buffer_copy_region(frame, apart, 0, cut),
                             gst_buffer_copy_region(frame, apart, cut, -1));
}

static GstBuffer *read_only(GstBuffer *frame)
{
    gpointer data;
    gsize size;
    gst_buffer_extract_dup(frame, 0, -1, &data, &size);
    return gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, data, size, 0, size, data, g_free);
}

/* The same picture, stored in one of the ways that sources and decoders have. */
static GstBuffer *disguise(GstBuffer *frame, const GstVideoInfo *info)
{
    switch (g_random_int_range(0, 5)) {
    case 0:
        return split(frame);
    case 1:
        return read_only(frame);
    case 2:
        return frame_padded(frame, info, g_random_int_range(1, 40));
    case 3:
        return frame_in_margins(frame, info, 2 * g_random_int_range(0, 4),
                                2 * g_random_int_range(0, 4));
    default:
        return gst_buffer_copy(frame);
    }
}

static void push(GstElement *pipeline, GstBuffer *frame, GstCaps *caps)
{
    g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "in");
    gst_app_src_set_caps(GST_APP_SRC(source), caps);
    gst_app_src_push_buffer(GST_APP_SRC(source), frame);
}

static GstSample *pull(GstElement *pipeline)
{
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "out");
    for (int i = 0; i < 600; i++) {
        GstSample *sample = gst_app_sink_try_pull_sample(GST_APP_SINK(sink), 100 * GST_MSECOND);
        if (sample || gst_app_sink_is_eos(GST_APP_SINK(sink)))
            return sample;
        pipeline_expect_no_error(pipeline);
    }
    fail("the pipeline hangs");
}

/* Ends the stream, and gives a checksum for each frame that came out, in order. */
static GString *drain(GstElement *pipeline)
{
    g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "in");
    gst_app_src_end_of_stream(GST_APP_SRC(source));
    GString *checksums = g_string_new(NULL);
    for (GstSample *sample; (sample = pull(pipeline)); gst_sample_unref(sample)) {
        GstBuffer *frame = gst_sample_get_buffer(sample);
        if (gst_buffer_get_size(frame) == 0)
            continue;
        g_autofree char *checksum = frame_checksum(frame, gst_sample_get_caps(sample));
        g_string_append_printf(checksums, "%s\n", checksum);
    }
    pipeline_await_end(pipeline);
    pipeline_free(pipeline);
    return checksums;
}

static GstElement *play(const Subject *subject, const char *sink)
{
    GstElement *pipeline = subject_pipeline(subject, SOURCE, sink);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    return pipeline;
}

/* Adds what a new pipeline gives for this frame alone. */
static void add_result_alone(GString *results, const Subject *subject, GstBuffer *frame,
                             GstCaps *caps)
{
    GstElement *pipeline = play(subject, SINK);
    push(pipeline, gst_buffer_copy(frame), caps);
    g_autoptr(GString) alone = drain(pipeline);
    fail_unless(alone->len > 0);
    g_string_append(results, alone->str);
}

static GstClockTime untidy_time(int index)
{
    switch (g_random_int_range(0, 4)) {
    case 0:
        return GST_CLOCK_TIME_NONE;
    case 1:
        return 0;
    case 2:
        return g_random_int_range(0, 100) * GST_SECOND;
    default:
        return index * 40 * GST_MSECOND;
    }
}

GST_START_TEST(new_caps_memory_and_times_on_every_frame_under_a_slow_consumer)
{
    GstElement *pipeline =
        play(SUBJECT, "queue max-size-buffers=3 ! identity sleep-time=1000 ! " SINK);
    g_autoptr(GString) want = g_string_new(NULL);
    for (int i = 0; i < rounds(60); i++) {
        g_autoptr(GstCaps) caps = subject_random_caps(SUBJECT);
        g_autoptr(GstBuffer) frame = subject_random_frame(SUBJECT, caps);
        add_result_alone(want, SUBJECT, frame, caps);
        GstVideoInfo info;
        gst_video_info_from_caps(&info, caps);
        GstBuffer *untidy = disguise(frame, &info);
        GST_BUFFER_PTS(untidy) = untidy_time(i);
        push(pipeline, untidy, caps);
        if (g_random_int_range(0, 8) == 0) {
            GstBuffer *gap = gst_buffer_new();
            GST_BUFFER_FLAG_SET(gap, GST_BUFFER_FLAG_GAP);
            GST_BUFFER_PTS(gap) = untidy_time(i);
            push(pipeline, gap, caps);
        }
    }
    g_autoptr(GString) got = drain(pipeline);
    fail_unless(g_string_equal(got, want), "%s: a frame's result depends on its company",
                SUBJECT->launch);
}
GST_END_TEST

GST_START_TEST(a_short_buffer_is_refused_or_passed_on_untouched)
{
    GstElement *pipeline = play(SUBJECT, SINK);
    g_autoptr(GstCaps) caps =
        gst_caps_from_string("video/x-raw,format=GRAY8,width=8,height=8,framerate=1/1");
    push(pipeline, gst_buffer_new_memdup((guint8[63]){0}, 63), caps);
    if (SUBJECT->ignores_pixels) {
        g_autoptr(GstSample) sample = pull(pipeline);
        fail_unless_equals_int(gst_buffer_get_size(gst_sample_get_buffer(sample)), 63);
    } else {
        g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
            GST_ELEMENT_BUS(pipeline), 60 * GST_SECOND, GST_MESSAGE_ERROR);
        message_expect_words(message, "63 bytes");
    }
    pipeline_free(pipeline);
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, new_caps_memory_and_times_on_every_frame_under_a_slow_consumer, 0,
                        n_subjects);
    tcase_add_loop_test(tests, a_short_buffer_is_refused_or_passed_on_untouched, 0, n_subjects);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "buffers", add_tests);
}
