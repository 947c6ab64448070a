/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "check.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FAILED = 1,
    SKIPPED,
};

static jmp_buf test_end;
static char case_name[512];
static const char *engine_name, *skip_reason;
static uint64_t seed = 1, random_state;

void check_case(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(case_name, sizeof case_name, format, args);
    va_end(args);
}

void check_engine(const char *name)
{
    engine_name = name;
}

void check_fail(const char *file, int line, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fprintf(stderr, "%s:%d: ", file, line);
    vfprintf(stderr, format, args);
    fprintf(stderr, "\n  case: %s\n  last engine: %s\n  VISIONOPS_SEED=%llu\n", case_name,
            engine_name, (unsigned long long)seed);
    va_end(args);
    longjmp(test_end, FAILED);
}

void check_skip(const char *reason)
{
    skip_reason = reason;
    longjmp(test_end, SKIPPED);
}

bool check_failed_with(VopsStatus got, VopsStatus status, const char *words)
{
    return got == status && strstr(vops_last_error(), words);
}

uint32_t check_random(void)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(random_state >> 32);
}

int check_random_int(int low, int high)
{
    return low + (int)((check_random() * (uint64_t)(high - low + 1)) >> 32);
}

double check_random_real(double low, double high)
{
    return low + (high - low) * check_random() / 4294967296.0;
}

static bool run_test(const CheckTest *test, int number)
{
    random_state = seed;
    case_name[0] = '\0';
    engine_name = "none";
    switch (setjmp(test_end)) {
    case FAILED:
        printf("not ok %d %s\n", number, test->name);
        return false;
    case SKIPPED:
        printf("ok %d %s # SKIP %s\n", number, test->name, skip_reason);
        return true;
    default:
        test->run();
        printf("ok %d %s\n", number, test->name);
        return true;
    }
}

int check_main(int argc, char **argv, const CheckTest *tests, int count)
{
    const char *given_seed = getenv("VISIONOPS_SEED");
    if (given_seed)
        seed = strtoull(given_seed, NULL, 10);
    setvbuf(stdout, NULL, _IOLBF, 0);
    int ran = 0, failed = 0;
    for (int i = 0; i < count; i++)
        if (argc < 2 || strstr(tests[i].name, argv[1]))
            failed += !run_test(&tests[i], ++ran);
    printf("1..%d\n", ran);
    return failed > 0;
}
