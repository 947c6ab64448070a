/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tensors in the forms that NNStreamer sends. tests/conformance/test_tensor_types.py has the sample
 * types. */
#include "support/boxes.h"

#define SINGLE "other/tensor,type=uint8,dimension=(string)%s,framerate=25/1"
#define FLEXIBLE "other/tensors,format=flexible,framerate=25/1"

enum {
    HEADER = 128,
    NNS_INT16 = 2,
    NNS_UINT8 = 5,
};

static const guint8 one_to_six[] = {1, 2, 3, 4, 5, 6};

static GstBuffer *plain(void)
{
    return gst_buffer_new_memdup(one_to_six, sizeof one_to_six);
}

/* The header's words are those of GstTensorMetaInfo, which once had no magic number. */
static GstBuffer *flexible(gboolean has_magic, guint32 type, guint32 width, guint32 format)
{
    const guint32 words[HEADER / 4 + 1] = {0xFEEDCCED, 0xDE001000, type,          width,
                                           1,          1,          [19] = format, 4};
    return gst_buffer_append(gst_buffer_new_memdup(words + !has_magic, HEADER), plain());
}

static const struct {
    const char *launch;
    double values[6];
} takers[] = {
    {"roisum tensor-layout=chw grid=1x1", {1, 2, 3, 4, 5, 6}},
    {"affinewarp tensor-layout=chw flip=horizontal", {6, 5, 4, 3, 2, 1}},
    {"regionresize tensor-layout=chw crop=-1,0,6,1", {0, 1, 2, 3, 4, 5}},
    {"fftconv tensor-layout=chw kernel=box:1", {1, 2, 3, 4, 5, 6}},
    {"labeldec tensor-layout=chw map=1=9", {9, 2, 3, 4, 5, 6}},
    {"regionattach tensor-layout=chw rois=0,0,2,1 ! regionresize tensor-layout=chw per-region=true "
     "width=6 height=1 method=nearest",
     {1, 1, 1, 2, 2, 2}},
};

GST_START_TEST(each_form_gives_the_same_result)
{
    for (int form = 0; form < 3; form++) {
        const char *launch = takers[__i__].launch;
        GstHarness *stream =
            form ? stream_new(launch, FLEXIBLE) : stream_new(launch, SINGLE, "6:1:1:1");
        for (int i = 0; i < 2; i++) {
            GstBuffer *frame = form ? flexible(form == 1, NNS_UINT8, 6, 1) : plain();
            GST_BUFFER_PTS(frame) = i * GST_SECOND;
            frame = stream_process(stream, frame);
            fail_unless_equals_uint64(GST_BUFFER_PTS(frame), i * GST_SECOND);
            stream_expect(stream, frame, takers[__i__].values, 6, 0);
        }
        g_autoptr(GstEvent) segment =
            gst_pad_get_sticky_event(stream->sinkpad, GST_EVENT_SEGMENT, 0);
        fail_unless(segment != NULL);
        stream_expect_quiet(stream);
        stream_free(stream);
    }
}
GST_END_TEST

static void expect_sum(GstHarness *stream, GstBuffer *frame, double sum)
{
    gst_buffer_unref(stream_process(stream, frame));
    g_autoptr(GstStructure) results = stream_pop_results(stream);
    GBytes *sums = g_value_get_boxed(gst_structure_get_value(results, "sums"));
    fail_unless_equals_float(*(const double *)g_bytes_get_data(sums, NULL), sum);
}

GST_START_TEST(the_type_the_size_and_the_form_may_change)
{
    GstHarness *stream = stream_new("roisum tensor-layout=chw grid=1x1", FLEXIBLE);
    stream_set_caps(stream, SINGLE, "6");
    expect_sum(stream, plain(), 21);
    stream_set_caps(stream, FLEXIBLE);
    expect_sum(stream, flexible(TRUE, NNS_INT16, 3, 1), 9 + 12 * 256);
    expect_sum(stream, flexible(TRUE, NNS_UINT8, 6, 1), 21);
    stream_set_caps(stream, VIDEO, "GRAY8", 2, 1);
    expect_sum(stream, stream_frame(stream, VALUES(7, 8)), 15);
    stream_expect_quiet(stream);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(a_flexible_stream_may_end_with_no_tensor)
{
    launch_expect_success("fakesrc num-buffers=0 ! " FLEXIBLE " ! roisum ! fakesink");
}
GST_END_TEST

GST_START_TEST(a_bad_header_is_named)
{
    const struct {
        GstBuffer *frame;
        const char *words;
    } cases[] = {
        {plain(), "does not begin with version 1 of NNStreamer's header"},
        {gst_buffer_new_wrapped(g_malloc0(200), 200), "does not begin with version 1"},
        {flexible(TRUE, 11, 6, 1), "unknown sample type 11"},
        {flexible(TRUE, NNS_UINT8, 6, 2), "put tensor_sparse_dec first"},
        {flexible(TRUE, NNS_UINT8, 7, 1), "uint8 of 7:1:1, which needs 7 bytes, but 6 follow"},
        {flexible(TRUE, NNS_UINT8, 0, 1), "needs 0 bytes"},
        {flexible(TRUE, NNS_INT16, G_MAXUINT32, 1), "needs 8589934590 bytes"},
        {gst_buffer_append(flexible(TRUE, NNS_UINT8, 6, 1), flexible(TRUE, NNS_UINT8, 6, 1)),
         "pick one with tensor_demux"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        stream_expect_refusal(stream_new("roisum tensor-layout=chw", FLEXIBLE), cases[i].frame,
                              cases[i].words);
}
GST_END_TEST

GST_START_TEST(elements_of_boxes_know_the_size_and_keep_the_form)
{
    g_autofree char *launch = g_strdup_printf("regionattach tensor-layout=chw location=%s",
                                              scratch_file("shares.csv", "x,y,w,h\n0.5,0,0.5,1\n"));
    for (int is_flexible = 0; is_flexible < 2; is_flexible++) {
        GstHarness *stream =
            is_flexible ? stream_new(launch, FLEXIBLE) : stream_new(launch, SINGLE, "6");
        g_autoptr(GstBuffer) frame =
            stream_process(stream, is_flexible ? flexible(TRUE, NNS_UINT8, 6, 1) : plain());
        expect_packed(frame, "3,0,3,1");
        fail_unless_equals_int(gst_buffer_get_size(frame), 6 + is_flexible * HEADER);
        stream_free(stream);
    }
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_form_gives_the_same_result, 0, G_N_ELEMENTS(takers));
    tcase_add_test(tests, the_type_the_size_and_the_form_may_change);
    tcase_add_test(tests, a_flexible_stream_may_end_with_no_tensor);
    tcase_add_test(tests, a_bad_header_is_named);
    tcase_add_test(tests, elements_of_boxes_know_the_size_and_keep_the_form);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "nnstreamer", add_tests);
}
