/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "compare.h"

#include <stdlib.h>
#include <string.h>

#include "device.h"

/* No run reports this, so it shows a run that reported nothing. */
#define NOTHING_RAN ((VopsImplementation)-1)

static VopsContext *contexts[RUNNER_MOST];
static VopsImplementation promised[RUNNER_MOST];
static const VopsEngine *forced[RUNNER_MOST];
static Runner runners = RUNNER_COUNT;

static const VopsEngine *const *engines;
static bool engine_ran[RUNNER_MOST]; /* by its place in that table */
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

static bool cpu_can_run(const VopsEngine *engine)
{
    return (vops_cpu_flags() & engine->cpu) == engine->cpu;
}

static void every_engine_ran(void)
{
    for (int i = 0; engines[i]; i++)
        CHECK_THAT(engine_ran[i] || !cpu_can_run(engines[i]), "%s never ran", engines[i]->name);
}

/* The first engine that the CPU can run needs no runners, because it is always asked first. */
static void add_forced_runners(void)
{
    bool is_first = true;
    for (const VopsEngine *const *engine = engines; *engine; engine++) {
        if (!(*engine)->cpu || !cpu_can_run(*engine))
            continue;
        for (int i = 0; i < 2 && !is_first; i++)
            forced[runners++] = *engine;
        is_first = false;
    }
}

int runner_main(int argc, char **argv, const CheckTest *tests, int count,
                const VopsEngine *const *table)
{
    if (runner_is_cuda())
        return check_main(argc, argv, tests, count);
    engines = table;
    add_forced_runners();
    CheckTest *all = memcpy(malloc((count + 1) * sizeof *all), tests, count * sizeof *all);
    all[count] = (CheckTest)CHECK_TEST(every_engine_ran);
    const bool runs_every_test = argc < 2;
    const int status = check_main(argc, argv, all, count + runs_every_test);
    free(all);
    return status;
}

Runner runner_count(void)
{
    return runners;
}

static bool is_threaded(Runner runner)
{
    return runner != RUNNER_SCALAR && runner % 2 == 0;
}

VopsContext *runner_context(Runner runner)
{
    if (contexts[runner])
        return contexts[runner];
    const VopsBackend fast = runner_is_cuda() ? VOPS_BACKEND_CUDA : VOPS_BACKEND_CPU;
    const VopsContextParams params = {
        .backend = runner == RUNNER_SCALAR ? VOPS_BACKEND_SCALAR : fast,
        .threads = is_threaded(runner) ? 3 : 1,
    };
    CHECK_OK(vops_context_create(&contexts[runner], &params));
    promised[runner] = vops_context_implementation(contexts[runner]);
    contexts[runner]->implementation = NOTHING_RAN;
    contexts[runner]->nanos_per_thread = 0;
    contexts[runner]->forced_engine = forced[runner];
    /* An AVX2 engine then decides everything as it would on a CPU without AVX-512. */
    if (forced[runner] && forced[runner]->cpu == VOPS_CPU_AVX2)
        contexts[runner]->cpu = VOPS_CPU_AVX2;
    const char *expected = getenv("VISIONOPS_TEST_EXPECT");
    const char *chosen = vops_implementation_name(promised[runner]);
    CHECK_THAT(runner == RUNNER_SCALAR || !expected || strcmp(chosen, expected) == 0,
               "%s code was chosen, not %s", chosen, expected);
    return contexts[runner];
}

VopsImage runner_borrow(Runner runner, const Picture *picture)
{
    VopsContext *context = runner_context(runner);
    return context->cuda ? device_copy_new(context, picture, is_threaded(runner)) : picture->image;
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

void runner_expect_no_avx512(void)
{
    CHECK(!used_avx512);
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
    const char *name = vops_context_last_engine(contexts[runner]);
    used_avx512 |= runner == RUNNER_FAST && strstr(name, "avx512");
    for (int i = 0; engines && engines[i]; i++)
        engine_ran[i] |= name == engines[i]->name;
    check_engine(name);
    CHECK_THAT(!contexts[runner]->cuda || strstr(name, "/cuda"), "a run on CUDA must say so");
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

static bool ran_forced_engine(Runner runner)
{
    return vops_context_last_engine(contexts[runner]) == forced[runner]->name;
}

void compare_engines(Operation operation, const void *params, const Picture *src, VopsShape dst,
                     Judge judge, const void *arg)
{
    FOR_EACH_FAST_RUNNER (runner) {
        Picture single = runner_apply(runner, operation, params, src, dst);
        if (!forced[runner] || ran_forced_engine(runner)) {
            judge(&single, arg);
            Picture threaded = runner_apply(runner + 1, operation, params, src, dst);
            picture_expect_same(&threaded, &single, 0);
            picture_free(&threaded);
        }
        picture_free(&single);
    }
}

typedef struct Wanted {
    const Picture *picture; /* or else: */
    const double *values;
    double tolerance;
} Wanted;

static void expect_wanted(const Picture *got, const void *arg)
{
    const Wanted *wanted = arg;
    if (wanted->picture)
        picture_expect_same(got, wanted->picture, wanted->tolerance);
    else
        picture_expect(got, wanted->values, wanted->tolerance);
}

void compare_with_scalar(Operation operation, const void *params, const Picture *src, VopsShape dst,
                         double tolerance)
{
    Picture scalar = runner_apply(RUNNER_SCALAR, operation, params, src, dst);
    compare_engines(operation, params, src, dst, expect_wanted,
                    &(Wanted){.picture = &scalar, .tolerance = tolerance});
    picture_free(&scalar);
}

void compare_with_values(Operation operation, const void *params, const Picture *src, VopsShape dst,
                         const double *want, double tolerance)
{
    const Wanted wanted = {.values = want, .tolerance = tolerance};
    Picture scalar = runner_apply(RUNNER_SCALAR, operation, params, src, dst);
    expect_wanted(&scalar, &wanted);
    picture_free(&scalar);
    compare_engines(operation, params, src, dst, expect_wanted, &wanted);
}
