/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* models/make.py shows what each model computes. */
#include <math.h>

#include "support/boxes.h"

#define RUN(model) "onnxrun n-threads=1 model=\"" MODELS "/" model ".onnx\" "
#define CHW TENSOR ",layout=chw"

static void expect_tensor(GstHarness *stream, const char *type, const char *dimensions,
                          const char *layout)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(stream->sinkpad);
    const GstStructure *fields = gst_caps_get_structure(caps, 0);
    fail_unless_equals_string(gst_structure_get_string(fields, "types"), type);
    fail_unless_equals_string(gst_structure_get_string(fields, "dimensions"), dimensions);
    fail_unless_equals_string(gst_structure_get_string(fields, "layout"), layout);
}

GST_START_TEST(a_tensor_goes_through_the_model_with_its_times)
{
    GstHarness *stream = stream_new(RUN("fixed"), TENSOR, "float32", "4:2:1");
    GstBuffer *in = stream_frame(stream, VALUES(1, 2, 3, 4, 5, 6, 7, 8));
    GST_BUFFER_PTS(in) = 7 * GST_SECOND;
    GST_BUFFER_DURATION(in) = GST_MSECOND;
    GstBuffer *out = stream_process(stream, in);
    fail_unless(GST_BUFFER_PTS(out) == 7 * GST_SECOND && GST_BUFFER_DURATION(out) == GST_MSECOND);
    stream_expect(stream, out, COUNTED(-1, -2, -3, -4, -5, -6, -7, -8), 0);
    expect_tensor(stream, "float32", "4:2:1:1", "chw");
    const GstEventType order[] = {GST_EVENT_STREAM_START, GST_EVENT_CAPS, GST_EVENT_SEGMENT};
    for (gsize i = 0; i < G_N_ELEMENTS(order); i++) {
        g_autoptr(GstEvent) event = gst_harness_pull_event(stream);
        fail_unless_equals_int(GST_EVENT_TYPE(event), order[i]);
    }
    stream_free(stream);

    stream_expect_once(stream_new(RUN("no-batch"), TENSOR, "float32", "3:2:1:1"),
                       VALUES(1, 2, 3, 4, 5, 6), COUNTED(-1, -2, -3, -4, -5, -6), 0);
}
GST_END_TEST

static const struct {
    const char *run, *format, *type, *dimensions, *layout;
} negotiations[] = {
    {RUN("fixed"), "GRAY8", "float32", "4:2:1:1", "chw"},
    {RUN("any-batch"), "RGB", "float32", "6:4:3:1", "chw"},
    {"queue ! " RUN("any-batch"), "NV12", "float32", "6:4:3:1", "chw"},
    {RUN("fixed-height"), "I420", "float32", "12:6:3:1", "chw"},
    {RUN("halves"), "I420", "float32", "6:4:3:1", "chw"},
    {RUN("dynamic"), "BGRx", "float32", "20:10:3:1", "chw"},
    {RUN("dynamic") "input-layout=hwc output=is_nan", "I420", "uint8", "3:40:20:1", "hwc"},
    {RUN("bytes"), "I420", "uint8", "3:8:6:1", "hwc"},
    {RUN("bytes") "output=planes", "RGB", "uint8", "8:6:3:1", "chw"},
    {RUN("bytes") "output=planes output-layout=hwc", "RGB", "uint8", "8:6:3:1", "hwc"},
};

GST_START_TEST(regionresize_learns_the_size_layout_and_type_from_the_model)
{
    g_autofree char *launch = g_strconcat("regionresize ! ", negotiations[__i__].run, NULL);
    GstHarness *stream = stream_new(launch, VIDEO, negotiations[__i__].format, 40, 20);
    gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
    expect_tensor(stream, negotiations[__i__].type, negotiations[__i__].dimensions,
                  negotiations[__i__].layout);
    stream_expect_quiet(stream);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(a_dynamic_model_follows_new_sizes_and_batches)
{
    GstHarness *stream = stream_new(RUN("dynamic"), CHW, "float32", "4:2:1:1");
    GstBuffer *first = stream_process(stream, stream_frame(stream, VALUES(1, 2, 3, 4, 8, 7, 6, 5)));
    expect_tensor(stream, "float32", "2:1:1:1", "chw");
    stream_set_caps(stream, CHW, "float32", "2:2:1:2");
    GstBuffer *second =
        stream_process(stream, stream_frame(stream, VALUES(1, 2, 3, 4, 9, 7, 6, 5)));
    expect_tensor(stream, "float32", "1:1:1:2", "chw");
    stream_expect(stream, second, COUNTED(4, 9), 0);
    /* An output lives in the runtime's memory, and must outlast both later runs and the model. */
    stream_free(stream);
    fail_unless(gst_buffer_memcmp(first, 0, (float[]){8, 6}, 2 * sizeof(float)) == 0);
    gst_buffer_unref(first);
}
GST_END_TEST

GST_START_TEST(outputs_may_be_ids_scores_or_booleans)
{
    const double *two_planes = VALUES(1, 5, 1, 2, 0, 3);
    stream_expect_once(
        stream_new(RUN("dynamic") "output=ids ! labeldec", CHW, "float32", "3:1:2:1"), two_planes,
        COUNTED(1, 0, 1), 0);
    GstHarness *stream = stream_new(RUN("dynamic") "output=scores", CHW, "float32", "3:1:2:1");
    stream_expect(stream, stream_process(stream, stream_frame(stream, two_planes)), COUNTED(5, 3),
                  0);
    expect_tensor(stream, "float32", "1:1:2:1", "chw");
    stream_free(stream);
    stream_expect_once(stream_new(RUN("dynamic") "output=is_nan", CHW, "float32", "3:1:1:1"),
                       VALUES(1, NAN, 2), COUNTED(0, 1, 0), 0);
}
GST_END_TEST

GST_START_TEST(boxes_and_the_way_back_fit_a_smaller_output)
{
    const char *line = "regionattach rois=8,4,16,8 ! regionresize width=20 height=20 fit=letterbox "
                       "! " RUN("dynamic");
    expect_boxes_after(line, 40, 20, "2,3.5,4,2");

    GstHarness *stream = stream_new(line, VIDEO, "GRAY8", 40, 20);
    g_autoptr(GstBuffer) out = stream_process(stream, stream_frame(stream, NULL));
    const GstStructure *source =
        gst_custom_meta_get_structure(gst_buffer_get_custom_meta(out, "VisionOpsSource"));
    const double *matrix =
        g_bytes_get_data(g_value_get_boxed(gst_structure_get_value(source, "matrix")), NULL);
    const double want[] = {4, 0, 0, 0, 4, -10, 0, 0, 1};
    for (int i = 0; i < 9; i++)
        fail_unless_equals_float(matrix[i], want[i]);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(a_tensor_at_an_odd_address_and_a_gap_are_taken)
{
    GstHarness *stream = stream_new(RUN("no-batch"), CHW, "float32", "3:2:1:1");
    GstBuffer *odd = gst_buffer_new_allocate(NULL, 25, NULL);
    gst_buffer_resize(odd, 1, 24);
    gst_buffer_fill(odd, 0, (float[]){1, 2, 3, 4, 5, 6}, 24);
    stream_expect(stream, stream_process(stream, odd), COUNTED(-1, -2, -3, -4, -5, -6), 0);
    GstBuffer *gap = gst_buffer_new();
    GST_BUFFER_FLAG_SET(gap, GST_BUFFER_FLAG_GAP);
    g_autoptr(GstBuffer) out = stream_process(stream, gap);
    fail_unless(out == gap);
    stream_free(stream);
    launch_expect_success(
        "videotestsrc num-buffers=0 ! regionresize ! " RUN("dynamic") "! fakesink");
}
GST_END_TEST

static const struct {
    const char *run, *type, *dimensions, *words;
} refusals[] = {
    {RUN("fixed"), "uint8", "4:2:1:1", "takes float32 [1, 1, 2, 4], but the tensor is uint8"},
    {RUN("fixed"), "float32", "5:2:1:1", "float32 [1, 1, 2, 5]. The sizes differ"},
    {RUN("fixed"), "float32", "4:2:3:1", "The numbers of channels differ"},
    {RUN("fixed"), "float32", "4:2:1:2", "The batch sizes differ"},
    {RUN("no-batch"), "float32", "3:2:1:2", "The batch sizes differ"},
    {RUN("bytes"), "uint8", "8:6:5:1", "needs the other layout"},
    {RUN("dynamic") "input-layout=hwc", "float32", "4:2:1:1", "input-layout is hwc"},
    {RUN("dynamic") "output=doubles", "float32", "3:2:1:1",
     "\"doubles\" has samples of ONNX type float64"},
    {RUN("dynamic") "output=nonzero", "float32", "3:2:1:1", "\"nonzero\" is empty"},
    {RUN("eight-samples"), "float32", "3:2:1:1", "frame 0: the model failed on an input of"},
};

GST_START_TEST(a_tensor_that_does_not_suit_the_model_is_refused)
{
    GstHarness *stream =
        stream_new(refusals[__i__].run, CHW, refusals[__i__].type, refusals[__i__].dimensions);
    stream_expect_refusal(stream, gst_buffer_new_memdup((float[6]){0}, 6 * sizeof(float)),
                          refusals[__i__].words);
}
GST_END_TEST

GST_START_TEST(a_short_buffer_is_refused)
{
    stream_expect_refusal(stream_new(RUN("fixed"), CHW, "float32", "4:2:1:1"),
                          gst_buffer_new_memdup((char[31]){0}, 31), "has 31 bytes");
}
GST_END_TEST

GST_START_TEST(a_model_that_cannot_be_used_is_an_error_that_names_the_cause)
{
    filter_expect_error("set model", "regionresize ! onnxrun");
    filter_expect_error("absent.onnx: No such file", "regionresize ! " RUN("absent"));
    filter_expect_error("is not a file", "regionresize ! onnxrun model=/");
    filter_expect_error("has 2 inputs (image, prompt)", "regionresize ! " RUN("two-inputs"));
    filter_expect_error("\"tokens\" has 2 axes", "regionresize ! " RUN("text"));
    filter_expect_error("no output called \"logits\". Its outputs are: same, planes",
                        "regionresize ! " RUN("bytes") "output=logits");
    filter_expect_error("The sizes differ", "regionresize width=5 ! " RUN("any-batch"));
    filter_expect_error("The sizes differ", "regionresize width=5 ! " RUN("fixed"));

    g_autofree char *whole = read_text(MODELS "/dynamic.onnx");
    whole[100] = '\0';
    const char *contents[] = {"", "version https://git-lfs.github.com/spec/v1\n", whole};
    for (gsize i = 0; i < G_N_ELEMENTS(contents); i++)
        launch_expect_error("bad.onnx is damaged",
                            "videotestsrc ! regionresize ! onnxrun model=%s ! fakesink",
                            scratch_file("bad.onnx", contents[i]));
}
GST_END_TEST

GST_START_TEST(cuda_without_a_gpu_is_an_error)
{
    g_setenv("CUDA_VISIBLE_DEVICES", "", TRUE);
    filter_expect_error("provider=cuda needs a GPU",
                        "regionresize ! " RUN("dynamic") "provider=cuda");
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_tensor_goes_through_the_model_with_its_times);
    tcase_add_loop_test(tests, regionresize_learns_the_size_layout_and_type_from_the_model, 0,
                        G_N_ELEMENTS(negotiations));
    tcase_add_test(tests, a_dynamic_model_follows_new_sizes_and_batches);
    tcase_add_test(tests, outputs_may_be_ids_scores_or_booleans);
    tcase_add_test(tests, boxes_and_the_way_back_fit_a_smaller_output);
    tcase_add_test(tests, a_tensor_at_an_odd_address_and_a_gap_are_taken);
    tcase_add_loop_test(tests, a_tensor_that_does_not_suit_the_model_is_refused, 0,
                        G_N_ELEMENTS(refusals));
    tcase_add_test(tests, a_short_buffer_is_refused);
    tcase_add_test(tests, a_model_that_cannot_be_used_is_an_error_that_names_the_cause);
    tcase_add_test(tests, cuda_without_a_gpu_is_an_error);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "onnxrun", add_tests);
}
