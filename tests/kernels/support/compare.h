/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Running one operation on the scalar definition and on the back end under test. That is the CPU,
 * or CUDA if VISIONOPS_TEST_BACKEND=cuda is set. On CUDA the fast runner's images have odd strides
 * and the threaded runner's are aligned, and the emulation runs their threads in different orders.
 */
#pragma once

#include "core/engine.h"
#include "picture.h"

/* After the scalar runner the runners come in pairs: one on a single thread, and then the same on
 * three threads, however small the work. The first pair is the back end under test, which chooses
 * its engines as it does for users. Each later pair forces one engine of the CPU. */
typedef enum Runner {
    RUNNER_SCALAR,
    RUNNER_FAST,
    RUNNER_THREADED,
    RUNNER_COUNT, /* of those that force no engine */
    RUNNER_MOST = 33,
} Runner;

/* As check_main, for an operation with this table of engines. It adds a pair of runners for each
 * SIMD engine that this CPU can run, and a last test that fails if an engine never ran. */
int runner_main(int argc, char **argv, const CheckTest *tests, int count,
                const VopsEngine *const *engines);

Runner runner_count(void);

/* Loops over the first runner of each pair. */
#define FOR_EACH_FAST_RUNNER(runner)                                                               \
    for (Runner runner = RUNNER_FAST; runner < runner_count(); runner += 2)

bool runner_is_cuda(void);
bool runner_is_emulated(void);

/* VISIONOPS_TEST_THIN is set, as it is under qemu. */
bool runner_is_thinned(void);
bool runner_is_slow(void); /* emulated or thinned */

/* Thins out a sweep where the runner is slow:
 * there it is true for all but a random one in so many calls. Elsewhere it is false. */
bool runner_skips(int keep_one_in);

/* Lives as long as the program. If VISIONOPS_TEST_EXPECT names an implementation, the back end
 * under test must choose that one. */
VopsContext *runner_context(Runner runner);

/* The picture as the runner's plans take it. Give it back with runner_return, which brings what
 * was written into the picture. */
VopsImage runner_borrow(Runner runner, const Picture *picture);
void runner_return(Runner runner, const Picture *picture, VopsImage *borrowed);

/* Fails the test unless a run since the last call used the runner's own code, so that scalar is
 * never compared with itself unawares. */
void runner_expect_ran(Runner runner);

/* Between these two, the fast runner must have used AVX-512 if it has that, and else not. */
void runner_forget_avx512(void);
void runner_expect_avx512(void);

/* Ends such a stretch where the plan must prefer an engine without AVX-512. */
void runner_expect_no_avx512(void);

/* Says whether the run that is checked next is one of those that stay scalar on Arm. */
void runner_lacks_neon(bool lacks);

/* Makes a plan in the context, runs it and destroys it. */
typedef VopsStatus (*Operation)(VopsContext *context, const void *params, const VopsImage *src,
                                const VopsImage *dst);

/* The operation's output on one runner. */
Picture runner_apply(Runner runner, Operation operation, const void *params, const Picture *src,
                     VopsShape dst);

/* Checks one runner's output, and fails the test if it is wrong. */
typedef void (*Judge)(const Picture *got, const void *arg);

/* Runs the operation on the back end under test and on every engine that takes this case. The judge
 * sees each result, and three threads must give the very bits of one. */
void compare_engines(Operation operation, const void *params, const Picture *src, VopsShape dst,
                     Judge judge, const void *arg);

/* The same, where each result must be within the tolerance of the scalar one. */
void compare_with_scalar(Operation operation, const void *params, const Picture *src, VopsShape dst,
                         double tolerance);

/* Every runner must give these values. */
void compare_with_values(Operation operation, const void *params, const Picture *src, VopsShape dst,
                         const double *want, double tolerance);
