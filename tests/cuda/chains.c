/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chains of elements on the GPU: their results, what stays there, and the order of streams. */
#include <math.h>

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

static GstHarness *start_scoring(int pending_frames)
{
    g_autofree char *line =
        g_strdup_printf("cudaupload ! " SCORING " pending-frames=%d", MODEL, pending_frames);
    return start(line, "YUY2");
}

GST_START_TEST(a_frame_that_stays_pending_is_not_waited_for)
{
    const EmulationCounts costs = steady_costs(start_scoring(WARM_UP_FRAMES + STEADY_FRAMES), 1);
    EXPECT_EACH_FRAME(costs.launches, 6);
    EXPECT_EACH_FRAME(costs.event_waits, 0);
}
GST_END_TEST

/* The library has made room for the counts of all its pending frames after 16 of them. The one wait
 * is for the oldest frame. */
GST_START_TEST(pending_frames_take_one_upload_and_no_allocation)
{
    const EmulationCounts costs = costs_after(start_scoring(2), 1, 16);
    EXPECT_EACH_FRAME(costs.uploads, 1);
    EXPECT_EACH_FRAME(costs.downloads + costs.device_copies + costs.allocations, 0);
    EXPECT_EACH_FRAME(costs.launches, 6);
    EXPECT_EACH_FRAME(costs.synchronizations, SCORING_WAITS);
    EXPECT_EACH_FRAME(costs.event_waits, 1);
}
GST_END_TEST

static guint64 frames_in(const GstStructure *scores)
{
    guint64 frames;
    fail_unless(gst_structure_get_uint64(scores, "frames", &frames));
    return frames;
}

static guint64 frames_in_stats(GstElement *scorer)
{
    g_autoptr(GstStructure) stats = NULL;
    g_object_get(scorer, "stats", &stats, NULL);
    return frames_in(stats);
}

GST_START_TEST(the_meta_lags_behind_pending_frames_but_the_stats_do_not)
{
    GstHarness *stream = start_scoring(2);
    g_autoptr(GstElement) scorer = gst_harness_find_element(stream, "segconfmat");
    for (int frames = 1; frames <= 5; frames++) {
        g_autoptr(GstBuffer) output = stream_process(stream, stream_frame(stream, NULL));
        const GstStructure *scores =
            gst_custom_meta_get_structure(gst_buffer_get_custom_meta(output, "VisionOpsScores"));
        double frame_miou;
        fail_unless(gst_structure_get_double(scores, "frame-miou", &frame_miou));
        fail_unless(isnan(frame_miou));
        fail_unless_equals_int(frames_in(scores), MAX(frames - 2, 0));
    }
    fail_unless_equals_int(frames_in_stats(scorer), 5);
    pass_frame(stream, 1);
    g_signal_emit_by_name(scorer, "reset");
    pass_frame(stream, 1);
    fail_unless_equals_int(frames_in_stats(scorer), 1);
    stream_expect_quiet(stream);
    stream_free(stream);
}
GST_END_TEST

enum {
    SCORED_FRAMES = 22,
    LOGIT_CELLS = 6 * 5,
};

/* The last of the four classes wins in one cell of a bad frame, and nowhere else. */
static GstBuffer *random_logits(GstHarness *stream, int frame, gboolean is_bad)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(frame);
    double logits[4 * LOGIT_CELLS] = {0};
    for (int i = 0; i < 3 * LOGIT_CELLS; i++)
        logits[i] = g_rand_double_range(random, 1, 2);
    logits[3 * LOGIT_CELLS + frame] = is_bad ? 3 : 0;
    GstBuffer *buffer = stream_frame(stream, logits);
    GST_BUFFER_PTS(buffer) = GST_SECOND / 25 * frame;
    return buffer;
}

static void add_messages(GString *told, GstBus *bus)
{
    GstMessage *message;
    while ((message = gst_bus_pop_filtered(bus, GST_MESSAGE_ELEMENT | GST_MESSAGE_ERROR))) {
        g_autoptr(GError) error = NULL;
        g_autofree char *text = NULL;
        if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
            gst_message_parse_error(message, &error, NULL);
        else
            text = gst_structure_to_string(gst_message_get_structure(message));
        g_string_append_printf(told, "%s\n", error ? error->message : text);
        gst_message_unref(message);
    }
}

typedef struct Run {
    const char *options;
    int bad_frame;   /* or -1 */
    gboolean is_cut; /* the element stops before the stream has ended */
} Run;

/* Gives the messages, the errors, the log and the report. The truth stays on the host. */
static char *all_that_is_told(const char *backend, Run run)
{
    const char *paths[] = {scratch_file("frames.jsonl", NULL), scratch_file("report.json", NULL)};
    g_autofree char *line = g_strdup_printf(
        "tee name=t ! affinewarp flip=vertical backend=%s ! labeldec ! m.pred t. ! labeldec ! "
        "m.truth segconfmat name=m geometry=frame num-classes=3 window=4 case-dice=true "
        "interval=360000000 frames-location=%s location=%s %s",
        backend, paths[0], paths[1], run.options);
    GstHarness *stream = stream_new(line, TENSOR ",layout=chw", "float32", "6:5:4:1");
    for (int frame = 0; frame < SCORED_FRAMES; frame++) {
        gst_harness_push(stream, random_logits(stream, frame, frame == run.bad_frame));
        if (run.is_cut)
            gst_buffer_unref(gst_harness_pull(stream));
    }
    if (!run.is_cut) {
        gst_harness_push_event(stream, gst_event_new_eos());
        for (gboolean has_ended = FALSE; !has_ended;) {
            g_autoptr(GstEvent) event = gst_harness_pull_event(stream);
            has_ended = GST_EVENT_TYPE(event) == GST_EVENT_EOS;
        }
    }
    g_autoptr(GstElement) scorer = gst_harness_find_element(stream, "segconfmat");
    g_autofree char *implementation = NULL;
    g_object_get(scorer, "implementation", &implementation, NULL);
    fail_unless(g_str_equal(implementation, "cuda") == g_str_equal(backend, "cuda"));
    gst_element_set_state(stream->element, GST_STATE_READY);
    GString *told = g_string_new(NULL);
    add_messages(told, GST_ELEMENT_BUS(stream->element));
    stream_free(stream);
    for (gsize i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autofree char *text = read_text(paths[i]);
        g_string_append(told, text);
    }
    return g_string_free(told, FALSE);
}

/* A message is due at frames 0, 9 and 18. */
static const Run runs[] = {
    {"pending-frames=0", 12},
    {"pending-frames=3", -1},
    {"pending-frames=3", -1, .is_cut = TRUE},
    {"pending-frames=15 post-messages=false", -1},
    {"pending-frames=3", 12}, /* found when its turn comes */
    {"pending-frames=3", 17}, /* found for a message */
    {"pending-frames=3", 20}, /* found at the end */
};

GST_START_TEST(pending_frames_change_no_message_error_or_file)
{
    const Run run = runs[__i__];
    g_autofree char *want = all_that_is_told("cpu", run);
    g_autofree char *got = all_that_is_told("cuda", run);
    g_autofree char *title = g_strdup_printf("frame %d (at", run.bad_frame);
    fail_unless((strstr(got, title) != NULL) == (run.bad_frame >= 0));
    fail_unless(g_str_equal(got, want), "they differ with %s", run.options);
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

GST_START_TEST(boxes_that_a_stock_copy_drops_are_blamed_on_it)
{
    launch_expect_warning("cudaupload",
                          SOURCE " ! regionattach rois=1,1,9,9 ! cudaupload ! " CUDA_VIDEO
                                 " ! regionlog location=/dev/null ! fakesink",
                          "NV12");
    launch_expect_warning("cudadownload",
                          SOURCE " ! " BOXES CUDA_VIDEO
                                 " ! cudadownload ! video/x-raw ! regionoverlay ! fakesink",
                          "NV12");
    launch_expect_error("cudaupload",
                        SOURCE " ! affinewarp angle=9 ! cudaupload ! " CUDA_VIDEO " ! " TO_TENSOR
                               " ! labeldec coordinates=source ! fakesink",
                        "NV12");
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
    tcase_add_test(tests, the_meta_lags_behind_pending_frames_but_the_stats_do_not);
    tcase_add_loop_test(tests, pending_frames_change_no_message_error_or_file, 0,
                        G_N_ELEMENTS(runs));
    tcase_add_test(tests, boxes_that_a_stock_copy_drops_are_blamed_on_it);
    tcase_add_loop_test(tests, labels_are_those_of_the_cpu, 0, G_N_ELEMENTS(decodings));
    tcase_add_loop_test(tests, scores_are_those_of_the_cpu, 0, G_N_ELEMENTS(scorings));
    tcase_add_test(tests, an_id_outside_the_classes_gets_the_usual_advice);
    tcase_add_test(tests, a_buffer_that_the_cpu_drew_on_does_not_overwrite_the_next_frame);
    /* Only the emulation counts its calls, and fails on demand. */
    if (!emulated_fail(NULL, 0, 0))
        return;
    tcase_add_test(tests, a_scored_frame_takes_one_upload_and_no_allocation);
    tcase_add_test(tests, a_frame_that_stays_pending_is_not_waited_for);
    tcase_add_test(tests, pending_frames_take_one_upload_and_no_allocation);
    tcase_add_test(tests, a_letterbox_is_undone_and_scored_against_a_truth_from_the_host);
    tcase_add_test(tests, a_batch_of_crops_takes_one_launch);
    tcase_add_test(tests, crops_that_stay_video_allocate_nothing);
    tcase_add_test(tests, grey_frames_stay_on_the_device_between_elements);
    tcase_add_test(tests, no_device_memory_is_an_error_with_the_drivers_reason);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "chains", add_tests);
}
