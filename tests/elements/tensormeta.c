/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* labeldec on frames that carry a GstTensorMeta. The metas are made as the stock runners make them.
 */
#include <gst/analytics/analytics.h>

#include "support/stream.h"

static void attach(GstBuffer *frame, const char *id, GstTensorDataType type, const void *samples,
                   gsize size, gsize rank, const gsize *sides)
{
    GstTensor *tensor = gst_tensor_alloc(rank);
    tensor->id = g_quark_from_string(id);
    tensor->data_type = type;
    tensor->data = gst_buffer_new_memdup(samples, size);
    memcpy(tensor->dims, sides, rank * sizeof *sides);
    GstTensorMeta *meta = gst_buffer_add_tensor_meta(frame);
    meta->tensors = g_renew(GstTensor *, meta->tensors, meta->num_tensors + 1);
    meta->tensors[meta->num_tensors++] = tensor;
}

#define SIDES(...) G_N_ELEMENTS(((gsize[]){__VA_ARGS__})), ((gsize[]){__VA_ARGS__})
#define FLOATS(samples) GST_TENSOR_DATA_TYPE_FLOAT32, samples, sizeof samples

/* Two classes on 4x1 pixels, whose argmax is 0, 1, 1, 0. */
static const float planar[] = {5, 0, 0, 5, 1, 2, 3, 4};
static const float interleaved[] = {5, 1, 0, 2, 0, 3, 5, 4};

GST_START_TEST(logits_in_either_layout_and_ids_are_read)
{
    GstHarness *stream = stream_new("labeldec", VIDEO, "I420", 32, 8);
    GstBuffer *frame = stream_frame(stream, NULL);
    GST_BUFFER_PTS(frame) = GST_SECOND;
    attach(frame, NULL, FLOATS(planar), SIDES(1, 2, 1, 4));
    GstBuffer *labels = stream_process(stream, frame);
    fail_unless(GST_BUFFER_PTS(labels) == GST_SECOND);
    stream_expect(stream, labels, COUNTED(0, 1, 1, 0), 0);

    /* The shape may change with no new caps. */
    frame = stream_frame(stream, NULL);
    attach(frame, "ids", GST_TENSOR_DATA_TYPE_INT32, (int[]){7, 8, 9}, 12, SIDES(1, 1, 3));
    stream_expect(stream, stream_process(stream, frame), COUNTED(7, 8, 9), 0);

    /* As in DeepLab for TFLite, only the proportions show that the channels come last. */
    float deeplab[2][8][21] = {[1][7][15] = 1};
    frame = stream_frame(stream, NULL);
    attach(frame, "logits", FLOATS(deeplab), SIDES(1, 2, 8, 21));
    stream_expect(stream, stream_process(stream, frame), (double[16]){[15] = 15}, 16, 0);
    stream_expect_quiet(stream);

    stream_expect_refusal(stream, stream_frame(stream, NULL), "frame 3: it carries no tensor");
}
GST_END_TEST

static GstBuffer *frame_with_three(GstHarness *stream)
{
    GstBuffer *frame = stream_frame(stream, NULL);
    attach(frame, "scores", FLOATS(planar), SIDES(1, 8));
    attach(frame, "aux", FLOATS(planar), SIDES(1, 1, 4, 2));
    attach(frame, "logits", FLOATS(interleaved), SIDES(1, 1, 4, 2));
    return frame;
}

GST_START_TEST(tensor_id_chooses_among_several)
{
    GstHarness *stream =
        stream_new("labeldec tensor-id=logits tensor-layout=hwc", VIDEO, "RGB", 8, 2);
    stream_expect(stream, stream_process(stream, frame_with_three(stream)), COUNTED(0, 1, 1, 0), 0);
    stream_free(stream);
    const char *lines[] = {"labeldec", "labeldec tensor-id=masks"};
    for (gsize i = 0; i < G_N_ELEMENTS(lines); i++) {
        stream = stream_new(lines[i], VIDEO, "RGB", 8, 2);
        stream_expect_refusal(stream, frame_with_three(stream),
                              "tensors scores, aux, logits; set tensor-id");
    }
}
GST_END_TEST

GST_START_TEST(logits_of_a_letterboxed_frame_go_back_to_the_source)
{
    GstHarness *resize =
        stream_new("regionresize width=8 height=8 fit=letterbox", VIDEO, "RGB", 4, 2);
    GstBuffer *frame = gst_buffer_make_writable(stream_process(resize, stream_frame(resize, NULL)));
    /* The first and last rows are the padding's, and class 1 wins them by far. */
    const float logits[2][4][4] = {
        {{0}}, {{99, 99, 99, 99}, {1, -1, -1, -1}, {-1, -1, 1, 1}, {99, 99, 99, 99}}};
    attach(frame, "logits", FLOATS(logits), SIDES(1, 2, 4, 4));
    GstHarness *stream = stream_new("labeldec coordinates=source", VIDEO, "RGB", 8, 8);
    stream_expect(stream, stream_process(stream, frame), COUNTED(1, 0, 0, 0, 0, 0, 1, 1), 0);
    stream_expect_size(stream, 4, 2);

    /* With no record, the frame itself is the source. */
    frame = stream_frame(stream, NULL);
    attach(frame, "logits", FLOATS(logits), SIDES(1, 2, 4, 4));
    gst_buffer_unref(stream_process(stream, frame));
    stream_expect_size(stream, 8, 8);
    stream_expect_quiet(stream);
    stream_free(stream);
    stream_free(resize);
}
GST_END_TEST

GST_START_TEST(a_tensor_that_cannot_be_read_is_refused)
{
    const struct {
        GstTensorDataType type;
        gsize rank, sides[5];
        const char *words;
    } cases[] = {
        {GST_TENSOR_DATA_TYPE_FLOAT64, 3, {1, 1, 4}, "is not float32"},
        {GST_TENSOR_DATA_TYPE_FLOAT32, 5, {1, 1, 2, 1, 4}, "1 to 4 axes"},
        {GST_TENSOR_DATA_TYPE_FLOAT32, 4, {1, 3, 1, 4}, "has 32 bytes"},
        {GST_TENSOR_DATA_TYPE_FLOAT32, 4, {1, 0, 1, 4}, "sides are from 1"},
        {GST_TENSOR_DATA_TYPE_FLOAT32, 3, {1, 1, 1 << 20}, "32768"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        GstHarness *stream = stream_new("labeldec", VIDEO, "RGB", 8, 2);
        GstBuffer *frame = stream_frame(stream, NULL);
        attach(frame, "logits", cases[i].type, planar, sizeof planar, cases[i].rank,
               cases[i].sides);
        stream_expect_refusal(stream, frame, cases[i].words);
    }
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, logits_in_either_layout_and_ids_are_read);
    tcase_add_test(tests, tensor_id_chooses_among_several);
    tcase_add_test(tests, logits_of_a_letterboxed_frame_go_back_to_the_source);
    tcase_add_test(tests, a_tensor_that_cannot_be_read_is_refused);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "tensormeta", add_tests);
}
