/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shapes, matrices, borders and the sharing of work among threads. */
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/cpu.h"
#include "core/image.h"
#include "core/parallel.h"
#include "core/pool.h"
#include "support/compare.h"

static void shapes_past_the_limits_are_refused(void)
{
    CHECK_OK(vops_shape_check(&(VopsShape){.width = 32768, .height = 8192, .channels = 4096}));
    CHECK_FAILS(vops_shape_check(&(VopsShape){.width = 32769, .height = 1}), VOPS_ERROR_LIMIT,
                "32768 pixels a side");
    CHECK_FAILS(vops_shape_check(&(VopsShape){.width = 32768, .height = 8193}), VOPS_ERROR_LIMIT,
                "2^28");
    CHECK_FAILS(vops_shape_check(&(VopsShape){.width = 1, .height = 1, .channels = 4097}),
                VOPS_ERROR_LIMIT, "4096");
    CHECK_FAILS(vops_shape_check(&(VopsShape){.height = 1}), VOPS_ERROR_INVALID, "empty");
}

static void images_must_fit_their_plan(void)
{
    uint16_t samples[8];
    const VopsShape shape = vops_shape_resolve(&(VopsShape){VOPS_U16, .width = 2, .height = 2});
    VopsImage image = {samples, shape, .row_stride = 2}, resolved;
    CHECK_FAILS(vops_image_accept(&image, &shape, VOPS_HOST, "it", &resolved), VOPS_ERROR_INVALID,
                "a stride of 2");
    image.row_stride = 5;
    CHECK_FAILS(vops_image_accept(&image, &shape, VOPS_HOST, "it", &resolved), VOPS_ERROR_INVALID,
                "not a multiple");
    image.row_stride = 0;
    CHECK_FAILS(vops_image_accept(&image, &shape, VOPS_DEVICE, "it", &resolved), VOPS_ERROR_INVALID,
                "device memory");
    image.shape.width = 3;
    CHECK_FAILS(vops_image_accept(&image, &shape, VOPS_HOST, "it", &resolved), VOPS_ERROR_INVALID,
                "is 3x2");
}

static void rectangles_intersect_without_overflow(void)
{
    const VopsRect frame = {0, 0, 10, 10};
    const VopsRect part = vops_rect_intersect((VopsRect){4, -2, INT32_MAX, 5}, frame);
    CHECK(part.x == 4 && part.y == 0 && part.width == 6 && part.height == 3);
    CHECK(vops_rect_intersect((VopsRect){INT32_MIN, 0, -5, 5}, frame).height == 0);
}

static void borders_continue_a_row(void)
{
    static const int want[][10] = {
        [VOPS_BORDER_CONSTANT] = {-1, -1, -1, -1, 0, 1, 2, -1, -1, -1},
        [VOPS_BORDER_REPLICATE] = {0, 0, 0, 0, 0, 1, 2, 2, 2, 2},
        [VOPS_BORDER_REFLECT] = {2, 2, 1, 0, 0, 1, 2, 2, 1, 0},
        [VOPS_BORDER_REFLECT101] = {0, 1, 2, 1, 0, 1, 2, 1, 0, 1},
        [VOPS_BORDER_WRAP] = {2, 0, 1, 2, 0, 1, 2, 0, 1, 2},
    };
    for (int border = 0; border < COUNT_OF(want); border++)
        for (int i = 0; i < 10; i++)
            CHECK(vops_border_index(border, i - 4, 3) == want[border][i]);
    CHECK(vops_border_index(VOPS_BORDER_REFLECT101, -3, 1) == 0);
}

static void matrices_compose_and_invert(void)
{
    const VopsMatrix turn = vops_matrix_then(vops_matrix_rotate(90), vops_matrix_translate(20, 0));
    const VopsPoint moved = vops_matrix_apply(&turn, (VopsPoint){2, 4});
    CHECK(moved.x == 16 && moved.y == 2);
    VopsMatrix inverse;
    CHECK_OK(vops_matrix_invert(&turn, &inverse));
    const VopsMatrix both = vops_matrix_then(turn, inverse);
    CHECK(vops_matrix_is_identity(&both));

    const VopsMatrix flat = {{{0.1, 0.3, 5}, {0.7, 2.1, 0}, {0, 0, 1}}};
    CHECK_FAILS(vops_matrix_invert(&flat, &inverse), VOPS_ERROR_INVALID, "singular");
    const VopsMatrix broken = vops_matrix_scale(NAN, 1);
    CHECK_FAILS(vops_matrix_invert(&broken, &inverse), VOPS_ERROR_INVALID, "not finite");
}

static void the_environment_turns_simd_off(void)
{
    VopsContext *context;
    setenv("VISIONOPS_CPU", "scalar", 1);
    CHECK_OK(vops_context_create(&context, &(VopsContextParams){0}));
    unsetenv("VISIONOPS_CPU");
    CHECK(vops_context_implementation(context) == VOPS_IMPLEMENTATION_SCALAR);
    vops_context_destroy(context);
}

static void the_environment_turns_avx512_off(void)
{
    const unsigned all = vops_cpu_flags();
    setenv("VISIONOPS_CPU", "avx2", 1);
    const unsigned narrow = vops_cpu_flags();
    unsetenv("VISIONOPS_CPU");
    CHECK(narrow == (all & ~(unsigned)VOPS_CPU_AVX512));
}

static void the_best_code_for_the_cpu_is_chosen(void)
{
    VopsImplementation best = VOPS_ARCH_ARM ? VOPS_IMPLEMENTATION_NEON : VOPS_IMPLEMENTATION_SCALAR;
#if VOPS_ARCH_X86
    if (__builtin_cpu_supports("avx2"))
        best = VOPS_IMPLEMENTATION_AVX2;
#endif
    VopsContext *context;
    CHECK_OK(vops_context_create(&context, &(VopsContextParams){0}));
    CHECK(vops_context_implementation(context) == best);
    vops_context_destroy(context);
}

enum {
    UNITS = 1000,
    ROUNDS = 200,
};

static void count_visits(void *visits, int begin, int end, const VopsWorker *worker)
{
    (void)worker;
    for (int i = begin; i < end; i++)
        ((int *)visits)[i]++;
}

static void *run_jobs(void *visits)
{
    VopsContext *context;
    if (vops_context_create(&context, &(VopsContextParams){.threads = 4}) != VOPS_OK)
        return NULL;
    for (int round = 0; round < ROUNDS; round++)
        vops_parallel_run(context, &(VopsJob){UNITS, 1e9, 0, count_visits, visits});
    vops_context_destroy(context);
    return NULL;
}

static void callers_share_the_pool_and_do_each_unit_once(void)
{
    static int visits[3][UNITS];
    pthread_t callers[COUNT_OF(visits)];
    for (int i = 0; i < COUNT_OF(callers); i++)
        CHECK(pthread_create(&callers[i], NULL, run_jobs, visits[i]) == 0);
    for (int i = 0; i < COUNT_OF(callers); i++) {
        pthread_join(callers[i], NULL);
        for (int unit = 0; unit < UNITS; unit++)
            CHECK(visits[i][unit] == ROUNDS);
    }
}

static void small_jobs_stay_on_one_thread(void)
{
    VopsContext *context;
    CHECK_OK(vops_context_create(&context, &(VopsContextParams){.threads = 4}));
    CHECK(vops_parallel_workers(context, &(VopsJob){.count = UNITS, .nanos = 5e4}) == 1);
    CHECK(vops_parallel_workers(context, &(VopsJob){.count = UNITS, .nanos = 5e6}) == 4);
    vops_context_destroy(context);
}

/* Waits for up to ten seconds, so that a pool with no threads fails and does not hang. */
static void wait_for_a_helper(void *arg, int worker)
{
    atomic_bool *helped = arg;
    if (worker > 0)
        *helped = true;
    for (int i = 0; i < 10000 && !*helped; i++)
        usleep(1000);
}

static bool a_helper_comes(void)
{
    atomic_bool helped = false;
    vops_pool_run(1, wait_for_a_helper, &helped);
    return helped;
}

static void the_pool_has_threads_again_after_a_fork(void)
{
#ifdef __SANITIZE_THREAD__
    check_skip("ThreadSanitizer allows no new threads after a fork");
#endif
    CHECK(a_helper_comes());
    const pid_t child = fork();
    if (child == 0)
        _exit(a_helper_comes() ? 0 : 1);
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK_THAT(status == 0, "no thread helped in the child, which ended with status %#x", status);
    CHECK(a_helper_comes());
}

static bool takes_even_numbers(const void *job)
{
    return *(const int *)job % 2 == 0;
}

static void the_first_engine_that_runs_and_suits_is_chosen(void)
{
    const VopsEngine wide = {"wide", VOPS_CPU_AVX512},
                     even = {"even", VOPS_CPU_AVX2, takes_even_numbers}, any = {"any"},
                     stranger = {"stranger"};
    const VopsEngine *const table[] = {&wide, &even, &any, NULL};
    const int two = 2, three = 3;
    VopsContext context = {.cpu = VOPS_CPU_AVX2};
    CHECK(vops_engine_choose(&context, table, &two) == &even);
    CHECK(vops_engine_choose(&context, table, &three) == &any);
    CHECK(vops_engine_after(&context, table, &two, &even) == &any);
    CHECK(!vops_engine_after(&context, table, &two, &any));

    context.forced_engine = &any;
    CHECK(vops_engine_choose(&context, table, &two) == &any);
    context.forced_engine = &wide;
    CHECK(vops_engine_choose(&context, table, &two) == &even);
    context.forced_engine = &stranger;
    CHECK(vops_engine_choose(&context, table, &two) == &even);
}

static void the_context_names_the_engine_of_the_last_run(void)
{
    VopsContext *context;
    CHECK_OK(vops_context_create(&context, &(VopsContextParams){.backend = VOPS_BACKEND_SCALAR}));
    CHECK(strcmp(vops_context_last_engine(context), "none") == 0);
    uint8_t sample;
    CHECK_OK(vops_fill(context, &(double){7}, &(VopsImage){&sample, {.width = 1, .height = 1}}));
    CHECK(strcmp(vops_context_last_engine(context), "pack/scalar") == 0);
    vops_context_destroy(context);
}

static void the_version_is_three_numbers(void)
{
    unsigned parts[3];
    char rest;
    CHECK(sscanf(vops_version(), "%u.%u.%u%c", &parts[0], &parts[1], &parts[2], &rest) == 3);
}

int main(int argc, char **argv)
{
    static const CheckTest tests[] = {
        CHECK_TEST(shapes_past_the_limits_are_refused),
        CHECK_TEST(images_must_fit_their_plan),
        CHECK_TEST(rectangles_intersect_without_overflow),
        CHECK_TEST(borders_continue_a_row),
        CHECK_TEST(matrices_compose_and_invert),
        CHECK_TEST(the_environment_turns_simd_off),
        CHECK_TEST(the_environment_turns_avx512_off),
        CHECK_TEST(the_best_code_for_the_cpu_is_chosen),
        CHECK_TEST(callers_share_the_pool_and_do_each_unit_once),
        CHECK_TEST(small_jobs_stay_on_one_thread),
        CHECK_TEST(the_pool_has_threads_again_after_a_fork),
        CHECK_TEST(the_first_engine_that_runs_and_suits_is_chosen),
        CHECK_TEST(the_context_names_the_engine_of_the_last_run),
        CHECK_TEST(the_version_is_three_numbers),
    };
    return check_main(argc, argv, tests, COUNT_OF(tests));
}
