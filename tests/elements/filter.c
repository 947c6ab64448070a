/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the five operations on one stream have from their base class. */
#include "support/frames.h"

static const char *const filters[] = {
    "affinewarp angle=20",   "regionresize width=21 height=30 fit=letterbox",
    "fftconv kernel=disk:2", "lbprotate",
    "roisum grid=3x2",
};

/* A test named each_* runs once for each of them. */
#define FILTER filters[__i__]

static const char *const formats[] = {
    "GRAY8", "GRAY16_LE", "RGB",  "BGR",  "RGBA", "BGRA",      "ARGB",      "ABGR", "RGBx",
    "BGRx",  "xRGB",      "xBGR", "RGBP", "BGRP", "GBR",       "I420",      "YV12", "Y42B",
    "Y444",  "NV12",      "NV21", "YUY2", "UYVY", "P010_10LE", "I420_10LE",
};

static GstVideoInfo info_of(GstPad *pad)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    GstVideoInfo info;
    fail_unless(gst_video_info_from_caps(&info, caps));
    return info;
}

static GstBuffer *pad(GstHarness *stream, GstBuffer *frame, int gap)
{
    const GstVideoInfo info = info_of(stream->srcpad);
    return frame_padded(frame, &info, gap);
}

/* Of all that the element gave for the frame: its pixels, and its sums if it has any. */
static char *digest(GstHarness *stream, GstBuffer *frame)
{
    g_autoptr(GstBuffer) result = stream_process(stream, frame);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(stream->sinkpad);
    g_autofree char *pixels = frame_checksum(result, caps);
    g_autoptr(GstStructure) results = stream_pop_results(stream);
    GBytes *sums = results ? g_value_get_boxed(gst_structure_get_value(results, "sums")) : NULL;
    return g_strdup_printf("%s %x", pixels, sums ? g_bytes_hash(sums) : 0);
}

static void expect_digest(GstHarness *stream, GstBuffer *frame, const char *want, const char *what)
{
    g_autofree char *got = digest(stream, frame);
    fail_unless(g_str_equal(got, want), "%s gives another result", what);
}

/* Noise within the format's range: 10-bit samples must leave their spare bits clear. */
static GstBuffer *valid_noise(GstHarness *stream)
{
    const GstVideoInfo info = info_of(stream->srcpad);
    GstBuffer *frame = stream_frame(stream, NULL);
    GstMapInfo map;
    fail_unless(gst_buffer_map(frame, &map, GST_MAP_WRITE));
    for (gsize i = 0; info.finfo->depth[0] == 10 && i < map.size / 2; i++)
        ((guint16 *)map.data)[i] &= 1023 << info.finfo->shift[0];
    gst_buffer_unmap(frame, &map);
    return frame;
}

GST_START_TEST(each_format_gives_one_result_at_any_stride)
{
    GstHarness *stream = stream_new(FILTER, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        stream_set_caps(stream, VIDEO, formats[i], 38, 23);
        g_autoptr(GstBuffer) frame = valid_noise(stream);
        g_autofree char *want = digest(stream, gst_buffer_ref(frame));
        expect_digest(stream, pad(stream, frame, 64), want, formats[i]);
        expect_digest(stream, pad(stream, frame, 13), want, formats[i]);
        const GstVideoInfo info = info_of(stream->srcpad);
        expect_digest(stream, frame_in_margins(frame, &info, 6, 2), want, formats[i]);
    }
    stream_expect_quiet(stream);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(each_takes_tiny_frames_and_new_caps_on_every_frame)
{
    GstHarness *stream = stream_new(FILTER, NULL);
    for (gsize i = 0; i < 4 * G_N_ELEMENTS(formats); i++) {
        const int width = 1 + i % 2 * 2, height = 1 + i % 4 / 2;
        stream_set_caps(stream, TENSOR ",layout=hwc", "uint16", i % 2 ? "1" : "5:2:3:2");
        gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
        stream_set_caps(stream, VIDEO, formats[i / 4], width, height);
        g_autoptr(GstBuffer) result = stream_process(stream, valid_noise(stream));
        const GstVideoInfo out = info_of(stream->sinkpad);
        fail_unless_equals_string(GST_VIDEO_INFO_NAME(&out), formats[i / 4]);
        fail_unless_equals_int(gst_buffer_get_size(result), out.size);
    }
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(each_gives_one_result_on_any_number_of_threads)
{
    GstHarness *stream = stream_new(FILTER, VIDEO, "RGB", 1280, 720);
    g_auto(GStrv) words = g_strsplit(FILTER, " ", 2);
    g_autoptr(GstBuffer) frame = stream_frame(stream, NULL);
    stream_set(stream, words[0], "n-threads", "1");
    g_autofree char *want = digest(stream, gst_buffer_ref(frame));
    stream_set(stream, words[0], "n-threads", "5");
    expect_digest(stream, gst_buffer_ref(frame), want, "five threads");
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(each_reports_its_implementation)
{
    g_setenv("VISIONOPS_CPU", "scalar", TRUE);
    GstHarness *stream = stream_new(FILTER, VIDEO, "GRAY8", 38, 23);
    g_unsetenv("VISIONOPS_CPU");
    gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
    g_auto(GStrv) words = g_strsplit(FILTER, " ", 2);
    g_autofree char *implementation = NULL;
    gst_harness_get(stream, words[0], "implementation", &implementation, NULL);
    fail_unless_equals_string(implementation, "scalar");
    stream_free(stream);
}
GST_END_TEST

static GstBuffer *zeros(gsize size)
{
    return gst_buffer_new_wrapped(g_malloc0(size), size);
}

GST_START_TEST(each_refuses_a_buffer_of_the_wrong_size)
{
    stream_expect_refusal(stream_new(FILTER, VIDEO, "I420", 8, 8), zeros(95),
                          "too short: 95 bytes");
    stream_expect_refusal(stream_new(FILTER, TENSOR, "float32", "8:8"), zeros(255), "too short");
    stream_expect_refusal(stream_new(FILTER, TENSOR, "float32", "8:8"), zeros(257), "too long");
    GstBuffer *lying = zeros(64);
    gst_buffer_add_video_meta(lying, 0, GST_VIDEO_FORMAT_GRAY8, 8, 8)->stride[0] = 16;
    stream_expect_refusal(stream_new(FILTER, VIDEO, "GRAY8", 8, 8), lying, "too short");
}
GST_END_TEST

GST_START_TEST(each_refuses_caps_that_it_cannot_read)
{
    stream_expect_refusal(stream_new(FILTER, TENSOR, "uint8", "8:8:8"), zeros(512),
                          "set tensor-layout");
    stream_expect_refusal(stream_new(FILTER, TENSOR, "uint8", "8:0:1"), zeros(1), "\"8:0:1\"");
    stream_expect_refusal(stream_new(FILTER, TENSOR, "uint8", "8:8:1:1:1:2"), zeros(128),
                          "\"8:8:1:1:1:2\"");
    stream_expect_refusal(stream_new(FILTER, VIDEO, "GRAY8", 40000, 1), zeros(40000), "32768");
}
GST_END_TEST

GST_START_TEST(each_keeps_times_and_passes_gaps)
{
    GstHarness *stream = stream_new(FILTER, VIDEO, "GRAY8", 8, 8);
    for (int is_gap = 0; is_gap < 2; is_gap++) {
        GstBuffer *frame = is_gap ? gst_buffer_new() : stream_frame(stream, NULL);
        GST_BUFFER_FLAG_SET(frame, is_gap ? GST_BUFFER_FLAG_GAP : GST_BUFFER_FLAG_DISCONT);
        GST_BUFFER_PTS(frame) = 5;
        GST_BUFFER_DURATION(frame) = 6;
        g_autoptr(GstBuffer) result = stream_process(stream, frame);
        fail_unless(GST_BUFFER_PTS(result) == 5 && GST_BUFFER_DURATION(result) == 6);
        fail_unless(
            GST_BUFFER_FLAG_IS_SET(result, is_gap ? GST_BUFFER_FLAG_GAP : GST_BUFFER_FLAG_DISCONT));
    }
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(each_keeps_labels_out_of_its_answer_to_upstream)
{
    GstHarness *stream = stream_new(FILTER, NULL);
    gst_harness_set_sink_caps_str(stream, "video/x-raw,format=GRAY8,labels=true");
    g_autoptr(GstCaps) answer = gst_pad_peer_query_caps(stream->srcpad, NULL);
    fail_if(gst_caps_is_empty(answer));
    for (guint i = 0; i < gst_caps_get_size(answer); i++)
        fail_if(gst_structure_has_field(gst_caps_get_structure(answer, i), "labels"));
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(outputs_come_from_a_pool)
{
    GstHarness *stream = stream_new("affinewarp angle=5", TENSOR, "uint8", "8:8");
    GstBuffer *first = stream_process(stream, stream_frame(stream, NULL));
    const GstMemory *memory = gst_buffer_peek_memory(first, 0);
    fail_unless(first->pool != NULL);
    gst_buffer_unref(first);
    g_autoptr(GstBuffer) second = stream_process(stream, stream_frame(stream, NULL));
    fail_unless(gst_buffer_peek_memory(second, 0) == memory);
    stream_free(stream);
}
GST_END_TEST

static gboolean passes_through(GstHarness *stream, GstBuffer *frame)
{
    g_autoptr(GstBuffer) held = frame;
    g_autoptr(GstBuffer) result = stream_process(stream, gst_buffer_ref(frame));
    return gst_buffer_peek_memory(result, 0) == gst_buffer_peek_memory(frame, 0);
}

GST_START_TEST(an_element_with_nothing_to_do_passes_its_buffers)
{
    GstHarness *stream = stream_new("affinewarp ! regionresize ! fftconv", VIDEO, "NV12", 8, 8);
    fail_unless(passes_through(stream, stream_frame(stream, NULL)));
    stream_set(stream, "affinewarp", "angle", "1");
    fail_if(passes_through(stream, stream_frame(stream, NULL)));
    stream_set(stream, "affinewarp", "angle", "360");
    fail_unless(passes_through(stream, stream_frame(stream, NULL)));

    /* The test's pad has not said that it reads video meta. */
    g_autoptr(GstBuffer) frame = stream_frame(stream, NULL);
    g_autofree char *want = digest(stream, gst_buffer_ref(frame));
    fail_if(passes_through(stream, pad(stream, frame, 8)));
    expect_digest(stream, pad(stream, frame, 8), want, "repacking");
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(a_bad_value_while_playing_leaves_the_old_one)
{
    GstHarness *stream = stream_new("fftconv kernel=2", VIDEO, "GRAY8", 1, 1);
    stream_set(stream, "fftconv", "kernel", "3,x");
    stream_expect_message(stream, GST_MESSAGE_WARNING, "the old value stays");
    stream_set(stream, "fftconv", "backend", "cpu");
    stream_expect_message(stream, GST_MESSAGE_WARNING, "backend cannot change while playing");
    g_autofree char *kernel = NULL;
    gst_harness_get(stream, "fftconv", "kernel", &kernel, NULL);
    fail_unless_equals_string(kernel, "2");
    stream_expect_once(stream, VALUES(4), COUNTED(8), 0);
}
GST_END_TEST

GST_START_TEST(a_tensors_layout_goes_downstream)
{
    const double *values = VALUES(1, 2, 3, 4);
    stream_expect_once(
        stream_new("roisum tensor-layout=chw ! affinewarp flip=horizontal", TENSOR, "uint8", "2:2"),
        values, COUNTED(2, 1, 4, 3), 0);
    stream_expect_once(stream_new("lbprotate tensor-layout=hwc ! affinewarp flip=horizontal",
                                  TENSOR, "uint8", "2:2"),
                       values, COUNTED(3, 4, 1, 2), 0);
}
GST_END_TEST

GST_START_TEST(blending_fields_draws_one_warning)
{
    GstHarness *stream =
        stream_new("affinewarp flip=horizontal", VIDEO ",interlace-mode=interleaved", "I420", 8, 8);
    gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
    stream_expect_quiet(stream);
    stream_set(stream, "affinewarp", "angle", "3");
    for (int i = 0; i < 2; i++)
        gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
    stream_expect_message(stream, GST_MESSAGE_WARNING, "interlaced");
    stream_expect_quiet(stream);
    stream_free(stream);
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_format_gives_one_result_at_any_stride, 0,
                        G_N_ELEMENTS(filters));
    tcase_add_loop_test(tests, each_takes_tiny_frames_and_new_caps_on_every_frame, 0,
                        G_N_ELEMENTS(filters));
    tcase_add_loop_test(tests, each_gives_one_result_on_any_number_of_threads, 0,
                        G_N_ELEMENTS(filters));
    tcase_add_loop_test(tests, each_reports_its_implementation, 0, G_N_ELEMENTS(filters));
    tcase_add_loop_test(tests, each_refuses_a_buffer_of_the_wrong_size, 0, G_N_ELEMENTS(filters));
    tcase_add_loop_test(tests, each_refuses_caps_that_it_cannot_read, 0, G_N_ELEMENTS(filters));
    tcase_add_loop_test(tests, each_keeps_times_and_passes_gaps, 0, G_N_ELEMENTS(filters));
    tcase_add_loop_test(tests, each_keeps_labels_out_of_its_answer_to_upstream, 0,
                        G_N_ELEMENTS(filters));
    tcase_add_test(tests, outputs_come_from_a_pool);
    tcase_add_test(tests, an_element_with_nothing_to_do_passes_its_buffers);
    tcase_add_test(tests, a_bad_value_while_playing_leaves_the_old_one);
    tcase_add_test(tests, a_tensors_layout_goes_downstream);
    tcase_add_test(tests, blending_fields_draws_one_warning);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "filter", add_tests);
}
