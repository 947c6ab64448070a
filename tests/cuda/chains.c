/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chains of elements on the emulated GPU: what stays there, and the order of several streams. */
#include "steady.h"

#define CUDA_VIDEO "video/x-raw(memory:CUDAMemory)"
#define MODEL "fftconv kernel=disk:1 tensor-layout=chw backend=cuda"
#define SOURCE                                                                                     \
    "videotestsrc num-buffers=6 pattern=ball foreground-color=0xff20c040 "                         \
    "background-color=0xff4020c0 ! video/x-raw,format=%s,width=64,height=48"

static GstHarness *start(const char *line, const char *format)
{
    return stream_new(line, VIDEO, format, 64, 48);
}

/* YUY2 has one plane, so that cudaupload makes one copy of each frame. */
GST_START_TEST(a_scored_frame_takes_one_upload_and_no_allocation)
{
    g_autofree char *line = g_strdup_printf("cudaupload ! " SCORING, MODEL);
    const EmulationCounts costs = steady_costs(start(line, "YUY2"), 1);
    EXPECT_EACH_FRAME(costs.uploads, 1);
    EXPECT_EACH_FRAME(costs.downloads, 0);
    EXPECT_EACH_FRAME(costs.device_copies, 0);
    EXPECT_EACH_FRAME(costs.allocations, 0);
    EXPECT_EACH_FRAME(costs.launches, 6);
    EXPECT_EACH_FRAME(costs.synchronizations, SCORING_WAITS);
    /* Each frame leaves segconfmat with the scores so far, which is a reading of them. */
    EXPECT_EACH_FRAME(costs.event_waits, 1);
}
GST_END_TEST

/* The letterbox is 16x12 within 16x16. The truth is uploaded, in one copy. */
GST_START_TEST(a_letterbox_is_undone_and_scored_against_a_truth_from_the_host)
{
    GstHarness *stream =
        start("tee name=t ! cudaupload ! regionresize width=16 height=16 fit=letterbox ! " FLOATS
              " ! labeldec "
              "coordinates=source map=binary ! m.pred t. ! regionresize width=64 height=48 "
              "backend=cpu ! " FLOATS " ! labeldec ! m.truth segconfmat name=m pairing=order",
              "YUY2");
    const EmulationCounts costs = steady_costs(stream, 1);
    EXPECT_EACH_FRAME(costs.uploads, 2);
    EXPECT_EACH_FRAME(costs.downloads + costs.allocations, 0);
    EXPECT_EACH_FRAME(costs.launches, 4);
}
GST_END_TEST

#define BOXES "cudaupload ! regionattach rois=0,0,20,9;-4,30,11,30;30,7,25,40 ! "

GST_START_TEST(a_batch_of_crops_takes_one_launch)
{
    GstHarness *stream = start(BOXES "regionresize per-region=true batch=true width=8 height=8 ! "
                                     "labeldec",
                               "YUY2");
    const EmulationCounts costs = steady_costs(stream, 3);
    EXPECT_EACH_FRAME(costs.launches, 1 + 3);
    EXPECT_EACH_FRAME(costs.uploads, 1);
    EXPECT_EACH_FRAME(costs.downloads + costs.allocations + costs.event_waits, 0);
    EXPECT_EACH_FRAME(costs.synchronizations, UPLOAD_WAITS(1));
}
GST_END_TEST

GST_START_TEST(crops_that_stay_video_allocate_nothing)
{
    GstHarness *stream = start(BOXES "regionresize per-region=true width=8 height=8", "NV12");
    gst_harness_set_sink_caps_str(stream, CUDA_VIDEO);
    const EmulationCounts costs = steady_costs(stream, 3);
    EXPECT_EACH_FRAME(costs.downloads + costs.allocations + costs.event_waits, 0);
    /* The output's pool has a stream of its own here, since nothing downstream offers one. */
    fail_unless(costs.synchronizations <= UPLOAD_WAITS(3) * STEADY_FRAMES);
}
GST_END_TEST

GST_START_TEST(grey_frames_stay_on_the_device_between_elements)
{
    GstHarness *stream = start("lbprotate backend=cuda ! affinewarp flip=vertical backend=cuda ! "
                               "roisum grid=1x1 backend=cpu ! lbprotate backend=cuda",
                               "GRAY8");
    const EmulationCounts costs = steady_costs(stream, 1);
    EXPECT_EACH_FRAME(costs.uploads, 1);
    EXPECT_EACH_FRAME(costs.downloads, 2);
    EXPECT_EACH_FRAME(costs.allocations, 0);
}
GST_END_TEST

/* The same line, once as it is and once with every part that is in brackets left out. */
static void run_both_ways(const char *line, const char *format, const char *suffix)
{
    g_autoptr(GRegex) part = g_regex_new("\\[(.*?)\\]", 0, 0, NULL);
    GBytes *results[2];
    for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
        const char *path = scratch_file(suffix, NULL);
        g_autofree char *chosen = g_regex_replace(part, line, -1, 0, on_gpu ? "\\1" : "", 0, NULL);
        launch_expect_success(SOURCE " ! %s location=%s%s", format, chosen, path,
                              strstr(line, "segconfmat") ? " ! fakesink" : "");
        char *bytes;
        gsize size;
        fail_unless(g_file_get_contents(path, &bytes, &size, NULL) && size > 0);
        results[on_gpu] = g_bytes_new_take(bytes, size);
    }
    fail_unless(g_bytes_equal(results[0], results[1]), "the GPU's result differs: %s", line);
    g_bytes_unref(results[0]);
    g_bytes_unref(results[1]);
}

/* Nearest pixels of RGB are exact, so the ids must be the CPU's. */
#define LOGITS                                                                                     \
    "regionresize method=nearest-exact width=16 height=16 %s ! other/tensors,types=%s ! labeldec"

static const char *const decodings[][3] = {
    {"", "float32", ""},
    {"", "float16", "width=45 height=31"},
    {"", "float32", "map=\"1=300,2=7\" width=33"},
    {"fit=letterbox", "float32", "coordinates=source map=binary"},
    {"fit=cover", "float32", "coordinates=source"},
    {"", "uint8,channels=1", ""},
};

GST_START_TEST(labels_are_those_of_the_cpu)
{
    const char *const *options = decodings[__i__];
    g_autofree char *line = g_strdup_printf("[cudaupload !] " LOGITS " %s ! filesink", options[0],
                                            options[1], options[2]);
    run_both_ways(line, "RGBx", "labels.raw");
}
GST_END_TEST

/* The truth is made on the CPU. All but the first need the pred on the host. */
static const char *const scorings[][2] = {
    {"", ""}, {"", "boundary-ratio=0.1"}, {"", "view=errors"}, {"width=9", "resize-pred=true"}};

GST_START_TEST(scores_are_those_of_the_cpu)
{
    g_autofree char *line =
        g_strdup_printf("tee name=t ! queue ! [cudaupload !] " LOGITS " %s ! m.pred t. ! queue ! "
                        "affinewarp flip=vertical backend=cpu ! video/x-raw ! " LOGITS
                        " ! m.truth segconfmat name=m geometry=frame %s",
                        "", "float32", scorings[__i__][0], "", "float32", scorings[__i__][1]);
    run_both_ways(line, "RGBx", "report.json");
}
GST_END_TEST

GST_START_TEST(an_id_outside_the_classes_gets_the_usual_advice)
{
    launch_expect_error("outside the 2 classes (0 to 1); ",
                        SOURCE " ! cudaupload ! " SCORING " num-classes=2 ! fakesink", "RGBx",
                        MODEL);
}
GST_END_TEST

GST_START_TEST(no_device_memory_is_an_error_with_the_drivers_reason)
{
    for (int passes = 0; passes < 3; passes++) {
        emulated_fail("cuMemAlloc_v2", passes, CUDA_OUT_OF_MEMORY);
        launch_expect_error("out of memory", SOURCE " ! " LOGITS " ! fakesink", "RGBx",
                            "backend=cuda", "float32");
    }
    emulated_fail(NULL, 0, 0);
}
GST_END_TEST

/* As a stock overlay does after cudadownload, which passes CUDA memory on. */
static GstPadProbeReturn draw_with_cpu(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    fail_unless(gst_buffer_is_writable(GST_PAD_PROBE_INFO_BUFFER(info)));
    GstMapInfo map;
    fail_unless(gst_buffer_map(GST_PAD_PROBE_INFO_BUFFER(info), &map, GST_MAP_READWRITE));
    map.data[0] = 7;
    gst_buffer_unmap(GST_PAD_PROBE_INFO_BUFFER(info), &map);
    return GST_PAD_PROBE_OK;
}

/* The rows of the RGBA frames that come out, one after another. */
static GBytes *flip_frames(const char *upload, const char *download)
{
    g_autofree char *line = g_strdup_printf(
        "%s ! lbprotate ! tee name=t t. ! fakesink async=false t. ! affinewarp flip=horizontal ! "
        "identity name=pen ! affinewarp flip=vertical backend=cpu ! %s",
        upload, download);
    GstHarness *stream = start(line, "RGBA");
    gst_harness_set_sink_caps_str(stream, "video/x-raw");
    g_autoptr(GstElement) pen = gst_bin_get_by_name(GST_BIN(stream->element), "pen");
    g_autoptr(GstPad) pad = gst_element_get_static_pad(pen, "sink");
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, draw_with_cpu, NULL, NULL);
    GByteArray *rows = g_byte_array_new();
    g_random_set_seed(1);
    for (int i = 0; i < 6; i++) {
        g_autoptr(GstBuffer) output = stream_process(stream, stream_frame(stream, NULL));
        const GstVideoMeta *meta = gst_buffer_get_video_meta(output);
        guint8 row[64 * 4];
        for (gsize y = 0; y < 48; y++) {
            gst_buffer_extract(output, y * (meta ? (gsize)meta->stride[0] : sizeof row), row,
                               sizeof row);
            g_byte_array_append(rows, row, sizeof row);
        }
    }
    stream_expect_quiet(stream);
    stream_free(stream);
    return g_byte_array_free_to_bytes(rows);
}

/* From GStreamer 1.24 on, the two sides of a tee have different streams. So the first warp reads on
 * one stream, and writes to a buffer that belongs to another. */
GST_START_TEST(a_buffer_that_the_cpu_drew_on_does_not_overwrite_the_next_frame)
{
    g_autoptr(GBytes) want = flip_frames("identity", "identity");
    g_autoptr(GBytes) got =
        flip_frames("cudaupload ! capsfilter caps=\"" CUDA_VIDEO "\"", "cudadownload");
    fail_unless(g_bytes_equal(got, want));
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_scored_frame_takes_one_upload_and_no_allocation);
    tcase_add_test(tests, a_letterbox_is_undone_and_scored_against_a_truth_from_the_host);
    tcase_add_test(tests, a_batch_of_crops_takes_one_launch);
    tcase_add_test(tests, crops_that_stay_video_allocate_nothing);
    tcase_add_test(tests, grey_frames_stay_on_the_device_between_elements);
    tcase_add_loop_test(tests, labels_are_those_of_the_cpu, 0, G_N_ELEMENTS(decodings));
    tcase_add_loop_test(tests, scores_are_those_of_the_cpu, 0, G_N_ELEMENTS(scorings));
    tcase_add_test(tests, an_id_outside_the_classes_gets_the_usual_advice);
    tcase_add_test(tests, no_device_memory_is_an_error_with_the_drivers_reason);
    tcase_add_test(tests, a_buffer_that_the_cpu_drew_on_does_not_overwrite_the_next_frame);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "chains", add_tests);
}
