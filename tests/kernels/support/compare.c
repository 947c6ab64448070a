#include "compare.h"

#include <stdlib.h>
#include <string.h>

#include "core/context.h"
#include "core/cpu.h"
#include "device.h"

/* No run reports this, so it shows a run that reported nothing. */
#define NOTHING_RAN ((VopsImplementation)-1)

static VopsContext *contexts[RUNNER_COUNT];
static VopsImplementation promised[RUNNER_COUNT];
static bool lacks_neon, used_avx512;

bool runner_is_cuda(void)
{
    const char *backend = getenv("VISIONOPS_TEST_BACKEND");
    return backend && strcmp(backend, "cuda") == 0;
}

bool runner_is_emulated(void)
{
    return runner_is_cuda() &&
           strstr(vops_context_device_name(runner_context(RUNNER_FAST)), "emulation");
}

bool runner_is_thinned(void)
{
    return getenv("VISIONOPS_TEST_THIN");
}

bool runner_is_slow(void)
{
    return runner_is_emulated() || runner_is_thinned();
}

bool runner_skips(int keep_one_in)
{
    return runner_is_slow() && check_random_int(1, keep_one_in) > 1;
}

VopsContext *runner_context(Runner runner)
{
    if (contexts[runner])
        return contexts[runner];
    const VopsBackend fast = runner_is_cuda() ? VOPS_BACKEND_CUDA : VOPS_BACKEND_CPU;
    const VopsContextParams params = {
        .backend = runner == RUNNER_SCALAR ? VOPS_BACKEND_SCALAR : fast,
        .threads = runner == RUNNER_THREADED ? 3 : 1,
    };
    CHECK_OK(vops_context_create(&contexts[runner], &params));
    promised[runner] = vops_context_implementation(contexts[runner]);
    contexts[runner]->implementation = NOTHING_RAN;
    contexts[runner]->nanos_per_thread = 0;
    const char *expected = getenv("VISIONOPS_TEST_EXPECT");
    const char *chosen = vops_implementation_name(promised[runner]);
    CHECK_THAT(runner == RUNNER_SCALAR || !expected || strcmp(chosen, expected) == 0,
               "%s code was chosen, not %s", chosen, expected);
    return contexts[runner];
}

VopsImage runner_borrow(Runner runner, const Picture *picture)
{
    VopsContext *context = runner_context(runner);
    return context->cuda ? device_copy_new(context, picture, runner == RUNNER_THREADED)
                         : picture->image;
}

void runner_return(Runner runner, const Picture *picture, VopsImage *borrowed)
{
    if (borrowed->memory == VOPS_DEVICE)
        device_copy_return(runner_context(runner), picture, borrowed);
    else
        CHECK(borrowed->data == picture->image.data);
}

void runner_forget_avx512(void)
{
    used_avx512 = false;
}

void runner_expect_avx512(void)
{
    const VopsContext *context = runner_context(RUNNER_FAST);
    CHECK(used_avx512 == ((context->cpu & VOPS_CPU_AVX512) != 0));
}

void runner_lacks_neon(bool lacks)
{
    lacks_neon = lacks;
}

void runner_expect_ran(Runner runner)
{
    const VopsImplementation ran = vops_context_implementation(runner_context(runner));
    const bool steps_down = lacks_neon && promised[runner] == VOPS_IMPLEMENTATION_NEON;
    const VopsImplementation due = steps_down ? VOPS_IMPLEMENTATION_SCALAR : promised[runner];
    lacks_neon = false;
    if (runner == RUNNER_FAST)
        used_avx512 |= strstr(vops_context_last_engine(contexts[runner]), "avx512") != NULL;
    CHECK_THAT(ran == due, "%s code ran, not %s", vops_implementation_name(ran),
               vops_implementation_name(due));
    contexts[runner]->implementation = NOTHING_RAN;
}

Picture runner_apply(Runner runner, Operation operation, const void *params, const Picture *src,
                     VopsShape dst)
{
    const Picture result = picture_new(dst);
    VopsImage input = runner_borrow(runner, src), output = runner_borrow(runner, &result);
    CHECK_OK(operation(runner_context(runner), params, &input, &output));
    runner_expect_ran(runner);
    runner_return(runner, src, &input);
    runner_return(runner, &result, &output);
    return result;
}

void compare_with_scalar(Operation operation, const void *params, const Picture *src, VopsShape dst,
                         double tolerance)
{
    Picture results[RUNNER_COUNT];
    for (Runner runner = 0; runner < RUNNER_COUNT; runner++)
        results[runner] = runner_apply(runner, operation, params, src, dst);
    picture_expect_same(&results[RUNNER_FAST], &results[RUNNER_SCALAR], tolerance);
    picture_expect_same(&results[RUNNER_THREADED], &results[RUNNER_FAST], 0);
    for (Runner runner = 0; runner < RUNNER_COUNT; runner++)
        picture_free(&results[runner]);
}

void compare_with_values(Operation operation, const void *params, const Picture *src, VopsShape dst,
                         const double *want, double tolerance)
{
    for (Runner runner = 0; runner < RUNNER_COUNT; runner++) {
        Picture result = runner_apply(runner, operation, params, src, dst);
        picture_expect(&result, want, tolerance);
        picture_free(&result);
    }
}
