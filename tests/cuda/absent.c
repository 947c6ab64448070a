/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where there is no such GPU, asking for it is an error, and the rest works. No emulation here. */
#include "emulated.h"
#include "support/stream.h"

#define SOURCE "videotestsrc num-buffers=1 ! video/x-raw,format=NV12,width=32,height=16"

GST_START_TEST(backend_cuda_is_an_error)
{
    const char *reason = !HAVE_CUDA                ? "built without CUDA"
                         : driver_symbol("cuInit") ? "cannot open CUDA device 999"
                                                   : "no CUDA driver: libcuda.so.1";
    launch_expect_error(reason, SOURCE " ! lbprotate backend=cuda cuda-device-id=999 ! fakesink");
}
GST_END_TEST

GST_START_TEST(backend_auto_needs_no_gpu)
{
    launch_expect_success(SOURCE " ! lbprotate cuda-device-id=999 ! fakesink");
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, backend_cuda_is_an_error);
    tcase_add_test(tests, backend_auto_needs_no_gpu);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "absent", add_tests);
}
