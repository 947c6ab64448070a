/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reporting failure from inside the library. */
#pragma once

#include <visionops/status.h>

/* Keeps the message for vops_last_error(). */
void vops_set_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Keeps the message and gives the status. A macro, so that analysers see which status it is. */
#define VOPS_FAIL(status, ...) (vops_set_error(__VA_ARGS__), (status))

/* Returns from the calling function if the call fails. */
#define VOPS_TRY(call)                                                                             \
    do {                                                                                           \
        const VopsStatus tried = (call);                                                           \
        if (tried != VOPS_OK)                                                                      \
            return tried;                                                                          \
    } while (0)
