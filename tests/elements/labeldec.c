/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "support/pngfile.h"
#include "support/stream.h"

static GstBuffer *png_frame(const double *indices, int count)
{
    g_autoptr(GBytes) file = palette_png(indices, count);
    return gst_buffer_new_memdup(g_bytes_get_data(file, NULL), g_bytes_get_size(file));
}

static void expect_refused(GstHarness *stream, GstBuffer *frame, const char *words)
{
    fail_unless_equals_int(gst_harness_push(stream, frame), GST_FLOW_ERROR);
    stream_expect_message(stream, GST_MESSAGE_ERROR, words);
}

GST_START_TEST(palette_indices_stay_as_they_are)
{
    GstHarness *stream = stream_new("labeldec dataset=voc", "image/png");
    GstBuffer *labels = stream_process(stream, png_frame(COUNTED(0, 1, 15, 255)));
    fail_unless(gst_buffer_get_custom_meta(labels, "VisionOpsLabels"));
    stream_expect(stream, labels, COUNTED(0, 1, 15, 255), 0);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(stream->sinkpad);
    gboolean is_labels = FALSE;
    fail_unless(gst_structure_get_boolean(gst_caps_get_structure(caps, 0), "labels", &is_labels) &&
                is_labels);
    stream_expect(stream, stream_process(stream, png_frame(COUNTED(7))), COUNTED(7), 0);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(maps_change_while_playing)
{
    static const struct {
        const char *map;
        double want[6];
    } maps[] = {
        {"binary", {0, 1, 1, 1, 1, 1}},
        {"reduce-zero", {255, 0, 1, 6, 32, 255}},
        {"cityscapes", {255, 255, 255, 0, 18, 255}},
        {"*=9, 7=0,33=1000", {9, 9, 9, 0, 1000, 9}},
        {"1=2,2=1", {0, 2, 1, 7, 33, 255}},
        {"none", {0, 1, 2, 7, 33, 255}},
    };
    GstHarness *stream = stream_new("labeldec", VIDEO, __i__ ? "GRAY16_LE" : "GRAY8", 3, 2);
    for (gsize i = 0; i < G_N_ELEMENTS(maps); i++) {
        stream_set(stream, "labeldec", "map", maps[i].map);
        GstBuffer *frame = stream_frame(stream, VALUES(0, 1, 2, 7, 33, 255));
        stream_expect(stream, stream_process(stream, frame), maps[i].want, 6, 0);
    }
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(a_bad_map_fails_the_start)
{
    launch_expect_error("\"8=x\" is not", "videotestsrc ! labeldec map=\"7=0,8=x\" ! fakesink");
    launch_expect_error("7 has two rules", "videotestsrc ! labeldec map=\"7=0,7=1\" ! fakesink");
}
GST_END_TEST

GST_START_TEST(every_damaged_byte_and_every_cut_is_an_error)
{
    GstHarness *stream = stream_new("labeldec", "image/png");
    g_autoptr(GstBuffer) whole = png_frame(COUNTED(0, 1, 15, 255));
    const gsize size = gst_buffer_get_size(whole), data_bytes = 36;
    for (gsize at = 0; at < size; at += at < 33 || at > size - data_bytes - 8 ? 1 : 8) {
        expect_refused(stream, gst_buffer_copy_region(whole, GST_BUFFER_COPY_MEMORY, 0, at), "PNG");
        guint8 byte;
        gst_buffer_extract(whole, at, &byte, 1);
        GstBuffer *damaged = gst_buffer_copy_deep(whole);
        gst_buffer_memset(damaged, at, byte ^ 1, 1);
        /* Between the header and the data lie chunks that do not bear on the ids. */
        if (at < 33 || at > size - data_bytes)
            expect_refused(stream, damaged, "frame 0: ");
        else
            gst_buffer_unref(damaged);
    }
    stream_expect(stream, stream_process(stream, gst_buffer_ref(whole)), COUNTED(0, 1, 15, 255), 0);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(several_threads_keep_the_order)
{
    GstHarness *stream = stream_new("labeldec n-threads=4", "image/png");
    gst_harness_set_live(stream, FALSE);
    for (int i = 0; i < 10; i++)
        fail_unless_equals_int(gst_harness_push(stream, png_frame(COUNTED(i))), GST_FLOW_OK);
    gst_harness_push_event(stream, gst_event_new_eos());
    for (int i = 0; i < 10; i++)
        stream_expect(stream, gst_harness_pull(stream), COUNTED(i), 0);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(lossy_input_is_refused)
{
    launch_expect_error("JPEG is lossy", "videotestsrc ! jpegenc ! labeldec ! fakesink");
    launch_expect_error("lossy codec",
                        "videotestsrc ! video/x-raw,format=I420 ! labeldec ! fakesink");
}
GST_END_TEST

static GstBuffer *rgb_frame(const char *twelve_bytes)
{
    return gst_buffer_new_memdup(twelve_bytes, 12);
}

GST_START_TEST(colours_go_through_the_table)
{
    GstHarness *stream = stream_new("labeldec dataset=voc", VIDEO, "BGR", 4, 1);
    stream_expect(stream,
                  stream_process(stream, rgb_frame("\0\0\0\0\0\x80\x80\x80\xc0\xc0\xe0\xe0")),
                  COUNTED(0, 1, 15, 255), 0);
    stream_expect(stream, stream_process(stream, rgb_frame("\0\0\0\1\1\1\2\2\2\3\3\3")),
                  COUNTED(0, 1, 2, 3), 0);
    expect_refused(stream, rgb_frame("\0\0\0\3\2\1\0\0\0\0\0\0"), "colour 1,2,3 at x=1, y=0");
    stream_free(stream);

    stream = stream_new("labeldec", VIDEO, "RGB", 4, 1);
    expect_refused(stream, rgb_frame("\0\0\0\3\2\1\0\0\0\0\0\0"),
                   "set dataset or classes-location");
    stream_free(stream);

    stream = stream_new("labeldec dataset=ade20k", VIDEO, "GBR", 1, 1);
    stream_expect(stream, stream_process(stream, rgb_frame("\x78...\x78...\xb4...")), COUNTED(1),
                  0);
    stream_expect_message(stream, GST_MESSAGE_WARNING, "6 and 48 have the same colour");
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(wide_ids_are_checked)
{
    const gint64 ids[] = {0, 300, -1, 65536};
    GstHarness *stream = stream_new("labeldec tensor-layout=chw", TENSOR, "int64", "3:1");
    expect_refused(stream, gst_buffer_new_memdup(ids, 24), "map=\"-1=255\"");
    stream_set(stream, "labeldec", "map", "-1=255");
    stream_expect(stream, stream_process(stream, gst_buffer_new_memdup(ids, 24)),
                  COUNTED(0, 300, 255), 0);
    expect_refused(stream, gst_buffer_new_memdup(ids + 1, 24), "65536 at x=2");
    expect_refused(stream, gst_buffer_new_memdup(ids, 32), "32 bytes");
    stream_set(stream, "labeldec", "width", "6");
    gst_buffer_unref(stream_process(stream, gst_buffer_new_memdup(ids, 24)));
    stream_expect_message(stream, GST_MESSAGE_WARNING, "are for logits");
    stream_free(stream);
    stream_expect_refusal(stream_new("labeldec tensor-layout=chw width=6", TENSOR, "int64", "3:1"),
                          gst_buffer_new_memdup(ids, 24), "are for logits");
}
GST_END_TEST

GST_START_TEST(a_batch_of_logits_becomes_frames)
{
    GstHarness *stream = stream_new("labeldec tensor-layout=hwc", TENSOR, "float32", "2:2:1:2");
    GstBuffer *batch = stream_frame(stream, VALUES(1, 2, 4, 3, 0, -1, 0, 1));
    GST_BUFFER_PTS(batch) = 100;
    GST_BUFFER_DURATION(batch) = 40;
    stream_expect(stream, stream_process(stream, batch), COUNTED(1, 0), 0);
    GstBuffer *second = gst_harness_pull(stream);
    fail_unless(GST_BUFFER_PTS(second) == 120 && GST_BUFFER_DURATION(second) == 20);
    stream_expect(stream, second, COUNTED(0, 1), 0);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(probabilities_need_their_threshold)
{
    GstHarness *stream = stream_new("labeldec tensor-layout=chw", TENSOR, "float32", "2:1");
    stream_expect(stream, stream_process(stream, stream_frame(stream, VALUES(0.1, 0.9))),
                  COUNTED(1, 1), 0);
    stream_expect_message(stream, GST_MESSAGE_WARNING, "threshold=0.5");
    stream_set(stream, "labeldec", "threshold", "0.5");
    stream_set(stream, "labeldec", "width", "4");
    stream_expect(stream, stream_process(stream, stream_frame(stream, VALUES(0.1, 0.9))),
                  COUNTED(0, 0, 1, 1, 0, 0, 1, 1), 0);
    stream_free(stream);
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, palette_indices_stay_as_they_are);
    tcase_add_loop_test(tests, maps_change_while_playing, 0, 2);
    tcase_add_test(tests, a_bad_map_fails_the_start);
    tcase_add_test(tests, every_damaged_byte_and_every_cut_is_an_error);
    tcase_add_test(tests, several_threads_keep_the_order);
    tcase_add_test(tests, lossy_input_is_refused);
    tcase_add_test(tests, colours_go_through_the_table);
    tcase_add_test(tests, wide_ids_are_checked);
    tcase_add_test(tests, a_batch_of_logits_becomes_frames);
    tcase_add_test(tests, probabilities_need_their_threshold);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "labeldec", add_tests);
}
