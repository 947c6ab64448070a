/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The elements on CUDA, against themselves on the CPU. It runs on the emulation and on a GPU. */
#include <math.h>

#include "emulated.h"
#include "support/stream.h"

#define ON_DEVICE "cudaupload ! %s ! cudadownload"
#define SOURCE "videotestsrc num-buffers=2 ! video/x-raw,format=NV12,width=64,height=48"

enum {
    WIDTH = 38,
    HEIGHT = 24,
};

static const struct {
    const char *launch;
    gboolean is_exact;
} operations[] = {
    {"lbprotate", TRUE},
    {"lbprotate output=codes", TRUE},
    {"affinewarp angle=10", FALSE},
    {"regionresize width=24 height=24 fit=letterbox crop=-4,2,40,16", FALSE},
    {"fftconv kernel=disk:2", FALSE},
    {"roisum grid=3x2 variance=true", TRUE},
    {"affinewarp from-points=9,7,11,7,18,13,2,13 to-points=8,1,12,1,12,4,8,4", FALSE},
    {"gridwarp elastic-alpha=20 elastic-sigma=2", FALSE},
};

/* GStreamer has CUDA memory of those before the first grey one. */
static const char *const formats[] = {
    "I420", "YV12", "Y42B", "Y444", "NV12", "NV21", "YUY2",  "UYVY",      "P010_10LE", "I420_10LE",
    "RGB",  "BGRA", "ARGB", "BGRx", "RGBP", "GBR",  "GRAY8", "GRAY16_LE", "xRGB",
};

static const char *const tensors[][2] = {
    {"uint8", "3:20:14:2"}, {"uint16", "20:14:5:1"}, {"float32", "20:14:6:2"}};

/* What came out for one frame. */
typedef struct Outcome {
    GstCaps *caps;
    GstBuffer *frame;
    GstStructure *results;
} Outcome;

static gboolean ran_on_cuda(GstHarness *stream, const char *launch)
{
    g_autofree char *factory = g_strndup(launch, strcspn(launch, " "));
    g_autoptr(GstElement) element = gst_harness_find_element(stream, factory);
    g_autofree char *implementation = NULL;
    g_object_get(element, "implementation", &implementation, NULL);
    return g_str_equal(implementation, "cuda");
}

/* Noise that is the same each time. Floats stay small, and 10-bit samples within their range. */
static GstBuffer *same_noise(GstHarness *stream, const char *caps)
{
    g_random_set_seed(1);
    GstBuffer *frame = stream_frame(stream, NULL);
    GstMapInfo map;
    fail_unless(gst_buffer_map(frame, &map, GST_MAP_WRITE));
    for (gsize i = 0; strstr(caps, "float32") && i < map.size / 4; i++)
        ((float *)map.data)[i] = g_random_double_range(0, 1e4);
    for (gsize i = 0; strstr(caps, "I420_10LE") && i < map.size / 2; i++)
        ((guint16 *)map.data)[i] %= 1024;
    gst_buffer_unmap(frame, &map);
    return frame;
}

/* The second of two frames, so that pools and staging are used again. */
static Outcome run(const char *around, const char *launch, const char *backend, gboolean on_cuda,
                   const char *caps)
{
    g_autofree char *element = g_strdup_printf("%s backend=%s", launch, backend);
    g_autofree char *line = g_strdup_printf(around, element);
    GstHarness *stream = stream_new(line, "%s", caps);
    gst_harness_set_sink_caps_str(stream, "video/x-raw; other/tensors");
    gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
    GstStructure *first_results = stream_pop_results(stream);
    gst_clear_structure(&first_results);
    g_autoptr(GstBuffer) frame = stream_process(stream, same_noise(stream, caps));
    const Outcome outcome = {gst_pad_get_current_caps(stream->sinkpad), gst_buffer_copy_deep(frame),
                             stream_pop_results(stream)};
    fail_unless(ran_on_cuda(stream, launch) == on_cuda, "%s ran in the wrong place", line);
    stream_expect_quiet(stream);
    stream_free(stream);
    return outcome;
}

static double sample_at(const guint8 *data, int size)
{
    return size == 1 ? *data : size == 2 ? *(const guint16 *)data : *(const float *)data;
}

/* In units of the documented tolerance: 1 level of 8 bits, 2 of more, 1e-4 of the largest float. */
static double distance(const guint8 *a, const guint8 *b, int size, int shift)
{
    return fabs(sample_at(a, size) - sample_at(b, size)) / (size == 2 ? 2 << shift : 1);
}

static double tensor_distance(const Outcome *a, const Outcome *b)
{
    const char *type = gst_structure_get_string(gst_caps_get_structure(a->caps, 0), "types");
    const int size = g_str_equal(type, "uint8") ? 1 : g_str_equal(type, "uint16") ? 2 : 4;
    GstMapInfo first, second;
    fail_unless(gst_buffer_map(a->frame, &first, GST_MAP_READ));
    fail_unless(gst_buffer_map(b->frame, &second, GST_MAP_READ) && first.size == second.size);
    double worst = 0;
    for (gsize i = 0; i < first.size && !isnan(worst); i += size)
        worst = MAX(worst, distance(first.data + i, second.data + i, size, 0));
    gst_buffer_unmap(a->frame, &first);
    gst_buffer_unmap(b->frame, &second);
    return worst;
}

static const guint8 *pixel_at(const GstVideoFrame *frame, int component, int x, int y)
{
    /* GStreamer puts the V of P010 one byte after its U, and not two. */
    const int offset = GST_VIDEO_FRAME_COMP_POFFSET(frame, component);
    const int correction = GST_VIDEO_FRAME_COMP_DEPTH(frame, component) > 8 ? offset % 2 : 0;
    return GST_VIDEO_FRAME_COMP_DATA(frame, component) + correction +
           y * GST_VIDEO_FRAME_COMP_STRIDE(frame, component) +
           x * GST_VIDEO_FRAME_COMP_PSTRIDE(frame, component);
}

static double video_distance(const Outcome *a, const Outcome *b)
{
    GstVideoInfo info;
    GstVideoFrame first, second;
    fail_unless(gst_video_info_from_caps(&info, a->caps));
    fail_unless(gst_video_frame_map(&first, &info, a->frame, GST_MAP_READ));
    fail_unless(gst_video_frame_map(&second, &info, b->frame, GST_MAP_READ));
    double worst = 0;
    for (int c = 0; c < (int)GST_VIDEO_INFO_N_COMPONENTS(&info); c++)
        for (int y = 0; y < GST_VIDEO_INFO_COMP_HEIGHT(&info, c); y++)
            for (int x = 0; x < GST_VIDEO_INFO_COMP_WIDTH(&info, c); x++)
                worst =
                    MAX(worst, distance(pixel_at(&first, c, x, y), pixel_at(&second, c, x, y),
                                        info.finfo->depth[c] > 8 ? 2 : 1, info.finfo->shift[c]));
    gst_video_frame_unmap(&first);
    gst_video_frame_unmap(&second);
    return worst;
}

static void expect_same_sums(const GstStructure *a, const GstStructure *b)
{
    gsize size, other_size;
    const double *first =
        g_bytes_get_data(g_value_get_boxed(gst_structure_get_value(a, "sums")), &size);
    const double *second =
        g_bytes_get_data(g_value_get_boxed(gst_structure_get_value(b, "sums")), &other_size);
    fail_unless(size > 0 && size == other_size);
    /* These integer sums are too small for the floats' tolerance to hide a difference of 1. */
    for (gsize i = 0; i < size / sizeof *first; i++)
        fail_unless(fabs(first[i] - second[i]) <= MIN(1e-6 * second[i], 0.9));
}

static void clear_outcome(Outcome *outcome)
{
    gst_clear_caps(&outcome->caps);
    gst_clear_buffer(&outcome->frame);
    gst_clear_structure(&outcome->results);
}

static void expect_as_on_cpu(const char *around, int operation, const char *backend,
                             const char *caps)
{
    const char *launch = operations[operation].launch;
    const char *after = strstr(around, "capsfilter");
    g_autofree char *plain = g_strconcat("%s", after ? " ! " : NULL, after, NULL);
    Outcome want = run(plain, launch, "cpu", FALSE, caps);
    Outcome got = run(around, launch, backend, !g_str_equal(backend, "cpu"), caps);
    fail_unless(gst_caps_is_equal(got.caps, want.caps));
    const double worst = gst_structure_has_name(gst_caps_get_structure(got.caps, 0), "video/x-raw")
                             ? video_distance(&got, &want)
                             : tensor_distance(&got, &want);
    fail_unless(worst <= !operations[operation].is_exact, "%s is off by %g on %s", launch, worst,
                caps);
    if (want.results)
        expect_same_sums(got.results, want.results);
    clear_outcome(&want);
    clear_outcome(&got);
}

GST_START_TEST(system_memory_is_staged)
{
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *caps = g_strdup_printf(VIDEO, formats[i], WIDTH - 1, HEIGHT - 1);
        expect_as_on_cpu("%s", __i__, "cuda", caps);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(tensors); i++) {
        g_autofree char *caps = g_strdup_printf(TENSOR ",layout=%s", tensors[i][0], tensors[i][1],
                                                i == 0 ? "hwc" : "chw");
        expect_as_on_cpu("%s", __i__, "cuda", caps);
    }
}
GST_END_TEST

GST_START_TEST(a_buffer_at_an_odd_address_is_staged)
{
    GstHarness *stream = stream_new("lbprotate backend=cuda", VIDEO, "GRAY16_LE", 2, 1);
    GstBuffer *frame = gst_buffer_new_memdup((guint8[]){0, 1, 2, 3, 4}, 5);
    gst_buffer_resize(frame, 1, 4);
    stream_expect(stream, stream_process(stream, frame), COUNTED(0x201, 0x403), 0);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(cuda_memory_is_worked_where_it_is)
{
    for (gsize i = 0; !g_str_equal(formats[i], "GRAY8"); i++) {
        g_autofree char *caps = g_strdup_printf(VIDEO, formats[i], WIDTH, HEIGHT);
        expect_as_on_cpu(ON_DEVICE, __i__, "auto", caps);
    }
}
GST_END_TEST

GST_START_TEST(backend_cpu_takes_cuda_memory)
{
    g_autofree char *caps = g_strdup_printf(VIDEO, "NV12", WIDTH, HEIGHT);
    expect_as_on_cpu("cudaupload ! video/x-raw(memory:CUDAMemory) ! %s ! cudadownload", __i__,
                     "cpu", caps);
}
GST_END_TEST

GST_START_TEST(cuda_memory_becomes_a_tensor)
{
    g_autofree char *caps = g_strdup_printf(VIDEO, "BGRx", WIDTH, HEIGHT);
    expect_as_on_cpu("cudaupload ! %s ! capsfilter caps=other/tensors,types=float32", __i__, "auto",
                     caps);
}
GST_END_TEST

GST_START_TEST(every_format_becomes_a_models_input)
{
    g_autofree char *caps = g_strdup_printf(VIDEO, formats[__i__], WIDTH, HEIGHT);
    expect_as_on_cpu("%s ! capsfilter caps=other/tensors,types=uint8,layout=hwc", 3, "cuda", caps);
}
GST_END_TEST

GST_START_TEST(auto_follows_the_memory_in_mid_stream)
{
    GstHarness *stream = stream_new("cudaupload ! capsfilter ! lbprotate ! cudadownload", VIDEO,
                                    "NV12", WIDTH, HEIGHT);
    for (int round = 0; round < 4; round++) {
        stream_set(stream, "capsfilter", "caps",
                   round % 2 ? "video/x-raw" : "video/x-raw(memory:CUDAMemory)");
        gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
        fail_unless(ran_on_cuda(stream, "lbprotate") == (round % 2 == 0));
    }
    stream_expect_quiet(stream);
    stream_free(stream);
}
GST_END_TEST

/* With all that looks at the ids on the host: a resized pred, a view, and a report's pictures. */
static char *score(const char *backend)
{
    const char *report = scratch_file("report.json", NULL);
    launch_expect_success(
        "segconfmat name=m backend=%s resize-pred=true view=errors location=%s html-location=%s ! "
        "fakesink videotestsrc num-buffers=2 pattern=ball ! " VIDEO " ! m.pred "
        "videotestsrc num-buffers=2 pattern=checkers-8 ! " VIDEO " ! m.truth",
        backend, report, scratch_file("report.html", NULL), "GRAY8", 31, 17, "GRAY8", 64, 48);
    return read_text(report);
}

GST_START_TEST(scores_are_those_of_the_cpu)
{
    EmulationCounts before, after;
    const gboolean is_emulated = emulated_counts(&before);
    g_autofree char *want = score("cpu"), *got = score("cuda");
    fail_unless_equals_string(got, want);
    fail_unless(strstr(got, "\"frames\": 2"));
    fail_unless(!is_emulated || (emulated_counts(&after) && after.launches >= before.launches + 2));
}
GST_END_TEST

/* The rest needs the emulation. */

GST_START_TEST(five_elements_make_one_upload_and_one_download)
{
    GstHarness *stream = stream_new(
        "cudaupload ! regionattach rois=4,4,16,8 ! affinewarp angle=10 ! "
        "regionresize width=24 height=24 fit=letterbox ! fftconv kernel=disk:2 ! lbprotate ! "
        "affinewarp flip=horizontal ! cudadownload",
        VIDEO, "RGBA", WIDTH, HEIGHT);
    gst_harness_set_sink_caps_str(stream, "video/x-raw");
    EmulationCounts before, after;
    for (int frame = 0; frame < 5; frame++) {
        /* The first frame also uploads the plans' tables. */
        if (frame == 1)
            emulated_counts(&before);
        gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
    }
    emulated_counts(&after);
    fail_unless_equals_int(after.uploads - before.uploads, 4);
    fail_unless_equals_int(after.downloads - before.downloads, 4);
    fail_unless_equals_int(after.device_copies - before.device_copies, 0);
    fail_unless_equals_int(after.allocations - before.allocations, 0);
    fail_unless_equals_int(after.contexts - before.contexts, 0);
    fail_unless(after.launches - before.launches >= 4 * 5);
    /* From 1.24 on the chain shares a stream, and only its two ends wait. */
    if (GST_CHECK_VERSION(1, 24, 0))
        fail_unless(after.synchronizations - before.synchronizations <= 4 * 2);
    stream_expect_quiet(stream);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(region_sums_move_only_boxes_and_sums)
{
    GstHarness *stream = stream_new("cudaupload ! roisum rois=4,4,16,8", VIDEO, "RGBA", 256, 64);
    gst_harness_set_sink_caps_str(stream, "video/x-raw(memory:CUDAMemory)");
    gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
    EmulationCounts before, after;
    emulated_counts(&before);
    gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
    emulated_counts(&after);
    fail_unless(after.uploaded_bytes - before.uploaded_bytes < 256 * 64 * 4 + 1024);
    fail_unless(after.downloaded_bytes - before.downloaded_bytes < 1024);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(frames_on_another_device_draw_a_warning)
{
    GstHarness *stream =
        stream_new("cudaupload cuda-device-id=0 ! lbprotate cuda-device-id=1 ! cudadownload "
                   "cuda-device-id=1",
                   VIDEO, "NV12", WIDTH, HEIGHT);
    gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
    stream_expect_message(stream, GST_MESSAGE_WARNING, "another CUDA context");
    fail_unless(ran_on_cuda(stream, "lbprotate"));
    stream_free(stream);
}
GST_END_TEST

static const struct {
    const char *function;
    unsigned result;
    const char *words;
} failures[] = {
    {"cuModuleLoadData", CUDA_NO_BINARY, "CUDA_ERROR_NO_BINARY_FOR_GPU"},
    {"cuMemAlloc_v2", CUDA_OUT_OF_MEMORY, "cuMemAlloc failed: out of memory"},
    {"cuMemAllocHost_v2", CUDA_OUT_OF_MEMORY, "cuMemAllocHost failed: out of memory"},
    {"cuLaunchKernel", CUDA_LAUNCH_FAILED, "cuLaunchKernel failed: unspecified launch failure"},
    {"cuEventSynchronize", CUDA_LAUNCH_FAILED, "unspecified launch failure"},
};

GST_START_TEST(a_failure_is_a_bus_error_with_the_drivers_reason)
{
    emulated_fail(failures[__i__].function, 0, failures[__i__].result);
    for (gsize i = 0; i < G_N_ELEMENTS(operations); i++)
        launch_expect_error(failures[__i__].words, SOURCE " ! %s backend=cuda ! fakesink",
                            operations[i].launch);
    emulated_fail(NULL, 0, 0);
}
GST_END_TEST

/* The first frame is kept, so the second needs new memory from the element's pool. */
GST_START_TEST(a_pool_that_runs_out_gives_the_drivers_reason)
{
    GstHarness *stream = stream_new("cudaupload ! lbprotate", VIDEO, "NV12", WIDTH, HEIGHT);
    gst_harness_set_sink_caps_str(stream, "video/x-raw(memory:CUDAMemory)");
    GstBuffer *kept = stream_process(stream, stream_frame(stream, NULL));
    emulated_fail("cuMemAlloc_v2", 0, CUDA_OUT_OF_MEMORY);
    fail_unless_equals_int(gst_harness_push(stream, stream_frame(stream, NULL)), GST_FLOW_ERROR);
    emulated_fail(NULL, 0, 0);
    stream_expect_message(stream, GST_MESSAGE_ERROR, "CUDA_ERROR_OUT_OF_MEMORY");
    gst_buffer_unref(kept);
    stream_free(stream);
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    const int all = G_N_ELEMENTS(operations);
    tcase_add_loop_test(tests, system_memory_is_staged, 0, all);
    tcase_add_test(tests, a_buffer_at_an_odd_address_is_staged);
    tcase_add_test(tests, scores_are_those_of_the_cpu);
    tcase_add_loop_test(tests, every_format_becomes_a_models_input, 0, G_N_ELEMENTS(formats));
    if (HAVE_GST_CUDA) {
        tcase_add_loop_test(tests, cuda_memory_is_worked_where_it_is, 0, all);
        tcase_add_loop_test(tests, backend_cpu_takes_cuda_memory, 0, all);
        tcase_add_loop_test(tests, cuda_memory_becomes_a_tensor, 3, 5);
        tcase_add_test(tests, auto_follows_the_memory_in_mid_stream);
    }
    if (!emulated_fail(NULL, 0, 0))
        return;
    tcase_add_loop_test(tests, a_failure_is_a_bus_error_with_the_drivers_reason, 0,
                        G_N_ELEMENTS(failures));
    if (HAVE_GST_CUDA) {
        tcase_add_test(tests, five_elements_make_one_upload_and_one_download);
        tcase_add_test(tests, region_sums_move_only_boxes_and_sums);
        tcase_add_test(tests, frames_on_another_device_draw_a_warning);
        tcase_add_test(tests, a_pool_that_runs_out_gives_the_drivers_reason);
    }
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "cuda", add_tests);
}
