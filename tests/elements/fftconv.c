/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>

#include "support/boxes.h"

GST_START_TEST(a_nan_reaches_only_its_windows)
{
    static const char *const methods[] = {"fft", "direct", "separable", "auto"};
    for (gsize i = 0; i < G_N_ELEMENTS(methods); i++) {
        GstHarness *stream = stream_new("fftconv kernel=1,1,1 border=zero", TENSOR, "float32", "7");
        stream_set(stream, "fftconv", "method", methods[i]);
        stream_expect_once(stream, VALUES(1, 1, 1, NAN, 1, 1, 1),
                           COUNTED(2, 3, NAN, NAN, NAN, 3, 2), 1e-4);
    }
}
GST_END_TEST

GST_START_TEST(an_even_kernel_has_scipys_anchor)
{
    const double *ramp = VALUES(1, 2, 3, 4);
    stream_expect_once(
        stream_new("fftconv kernel=1,10 operation=convolve border=zero", VIDEO, "GRAY8", 4, 1),
        ramp, COUNTED(1, 12, 23, 34), 0);
    stream_expect_once(stream_new("fftconv kernel=1,10 operation=convolve border=zero mode=full",
                                  VIDEO, "GRAY8", 4, 1),
                       ramp, COUNTED(1, 12, 23, 34, 40), 0);
}
GST_END_TEST

GST_START_TEST(results_saturate_but_for_floats)
{
    const double *edge = VALUES(0, 200, 0);
    stream_expect_once(stream_new("fftconv kernel=-1,2,-1", VIDEO, "GRAY8", 3, 1), edge,
                       COUNTED(0, 255, 0), 0);
    stream_expect_once(
        stream_new("fftconv kernel=-1,2,-1 ! other/tensors ! identity", VIDEO, "GRAY8", 3, 1), edge,
        COUNTED(-400, 400, -400), 1e-3);
}
GST_END_TEST

GST_START_TEST(boxes_move_with_the_origin)
{
    expect_box_moves("fftconv kernel=box:5", 20, 20, "4,5,6,7", "4,5,6,7");
    expect_box_moves("fftconv kernel=box:5 mode=valid", 20, 20, "4,5,6,7", "2,3,6,7");
    expect_box_moves("fftconv kernel=box:5 mode=full", 20, 20, "4,5,6,7", "6,7,6,7");
}
GST_END_TEST

GST_START_TEST(a_new_kernel_takes_effect_on_the_next_frame)
{
    GstHarness *stream = stream_new("fftconv kernel=1,1 mode=valid", VIDEO, "GRAY8", 4, 1);
    const double *ramp = VALUES(1, 2, 3, 4);
    stream_expect(stream, stream_process(stream, stream_frame(stream, ramp)), COUNTED(3, 5, 7), 0);
    stream_set(stream, "fftconv", "kernel", "1,1,1");
    stream_expect(stream, stream_process(stream, stream_frame(stream, ramp)), COUNTED(6, 9), 0);
    stream_set(stream, "fftconv", "gain", "10");
    stream_expect_once(stream, ramp, COUNTED(60, 90), 0);
}
GST_END_TEST

GST_START_TEST(a_diagonal_motion_runs_clockwise)
{
    GstHarness *stream = stream_new("fftconv kernel=motion:3,45 border=zero", TENSOR ",layout=chw",
                                    "float32", "3:3");
    /* 1 on the line, 1 - sqrt(1/2) beside it, and 2 - sqrt(2) just past its ends. */
    const double side = 1 - M_SQRT1_2, end = 2 - M_SQRT2, sum = 1 + 4 * side + 2 * end;
    stream_expect_once(stream, VALUES(0, 0, 0, 0, sum, 0, 0, 0, 0),
                       COUNTED(end, side, 0, side, 1, side, 0, side, end), 1e-5);
}
GST_END_TEST

GST_START_TEST(bad_kernels_are_named)
{
    filter_expect_error("kernel: \"x\"", "fftconv kernel=1,x,1");
    filter_expect_error("gaussian:SIGMA", "fftconv kernel=blur");
    filter_expect_error("\"ring\" is not a kernel", "fftconv kernel=ring:3");
    filter_expect_error("row 2 (\"3\") has 1 numbers, not 2", "fftconv kernel=1,2;3");
    filter_expect_error("no numbers", "fftconv kernel=;");
    filter_expect_error("a sigma above 0, not \"-1\"", "fftconv kernel=gaussian:-1");
    filter_expect_error("a whole side", "fftconv kernel=box:2.5");
    filter_expect_error("and an angle", "fftconv kernel=motion:5");
    filter_expect_error("past the limit of 1023", "fftconv kernel=disk:1e30");
    filter_expect_error("sums to 0", "fftconv kernel=0.1,0.2,-0.3 normalize=true");
    filter_expect_error("separable", "fftconv kernel=disk:3 method=separable");
    filter_expect_error("valid", "fftconv kernel=box:99 mode=valid");
    filter_expect_error("/no/such/kernel.txt", "fftconv kernel-location=/no/such/kernel.txt");
    g_autofree char *both =
        g_strdup_printf("fftconv kernel=1 kernel-location=%s", scratch_file("k.txt", "1 2\n"));
    filter_expect_error("not both", both);
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_nan_reaches_only_its_windows);
    tcase_add_test(tests, an_even_kernel_has_scipys_anchor);
    tcase_add_test(tests, results_saturate_but_for_floats);
    tcase_add_test(tests, boxes_move_with_the_origin);
    tcase_add_test(tests, a_new_kernel_takes_effect_on_the_next_frame);
    tcase_add_test(tests, a_diagonal_motion_runs_clockwise);
    tcase_add_test(tests, bad_kernels_are_named);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "fftconv", add_tests);
}
