/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* onnxrun provider=cuda on the emulated GPU. standin_provider.c takes the place of ONNX Runtime's
 * CUDA provider, and gives every input back as the output. */
#include "steady.h"

#define RUN "onnxrun provider=cuda model=\"" MODELS "/dynamic.onnx\""

GST_START_TEST(a_scored_frame_takes_one_upload_and_no_allocation)
{
    g_autofree char *line = g_strdup_printf("cudaupload ! " SCORING, RUN);
    const EmulationCounts costs = steady_costs(stream_new(line, VIDEO, "YUY2", 64, 48), 1);
    EXPECT_EACH_FRAME(costs.uploads, 1);
    EXPECT_EACH_FRAME(costs.downloads, 0);
    EXPECT_EACH_FRAME(costs.device_copies, 1);
    EXPECT_EACH_FRAME(costs.allocations, 0);
    EXPECT_EACH_FRAME(costs.launches, 5);
    EXPECT_EACH_FRAME(costs.synchronizations, SCORING_WAITS);
    EXPECT_EACH_FRAME(costs.event_waits, 1);
}
GST_END_TEST

GST_START_TEST(the_model_sees_each_frame)
{
    launch_expect_success("videotestsrc num-buffers=5 pattern=smpte horizontal-speed=9 ! " VIDEO
                          " ! cudaupload ! " SCORING " min-miou=1 ! fakesink",
                          "NV12", 64, 48, RUN);
}
GST_END_TEST

GST_START_TEST(system_memory_goes_in_and_comes_out)
{
    stream_expect_once(stream_new(RUN, TENSOR ",layout=chw", "float32", "3:1:1:1"), VALUES(1, 2, 3),
                       COUNTED(1, 2, 3), 0);
}
GST_END_TEST

GST_START_TEST(tensors_from_another_gpu_draw_a_warning)
{
    launch_expect_warning("another CUDA context",
                          "videotestsrc num-buffers=2 ! regionresize width=8 height=6 backend=cuda "
                          "cuda-device-id=1 ! " RUN " ! fakesink");
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_scored_frame_takes_one_upload_and_no_allocation);
    tcase_add_test(tests, the_model_sees_each_frame);
    tcase_add_test(tests, system_memory_goes_in_and_comes_out);
    tcase_add_test(tests, tensors_from_another_gpu_draw_a_warning);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "models", add_tests);
}
