/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A test runner that needs only libc, so that the library's tests run wherever it builds.
 * It prints TAP. An argument runs only the tests whose names contain it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <visionops/visionops.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

typedef struct CheckTest {
    const char *name;
    void (*run)(void);
} CheckTest;

#define CHECK_TEST(function)                                                                       \
    {                                                                                              \
#function, function                                                                        \
    }

int check_main(int argc, char **argv, const CheckTest *tests, int count);

/* Names the case in hand; printed if the test then fails. */
void check_case(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Names the engine that ran last, which is printed too. The text must be static. */
void check_engine(const char *name);

/* Each ends the test. */
_Noreturn void check_fail(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
_Noreturn void check_skip(const char *reason);

#define CHECK_THAT(condition, ...)                                                                 \
    ((condition) ? (void)0 : check_fail(__FILE__, __LINE__, __VA_ARGS__))
#define CHECK(condition) CHECK_THAT(condition, "%s", #condition)
#define CHECK_OK(call) CHECK_THAT((call) == VOPS_OK, "%s: %s", #call, vops_last_error())

/* The call must fail with this status, and with these words in its message. */
#define CHECK_FAILS(call, status, words)                                                           \
    CHECK_THAT(check_failed_with(call, status, words), "%s should fail with \"%s\", not \"%s\"",   \
               #call, words, vops_last_error())
bool check_failed_with(VopsStatus got, VopsStatus status, const char *words);

/* Seeded anew for each test, from VISIONOPS_SEED if that is set. */
uint32_t check_random(void);
int check_random_int(int low, int high); /* both ends included */
double check_random_real(double low, double high);
