/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core/status.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char last_error[512];

void vops_set_error(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(last_error, sizeof last_error, format, args);
    va_end(args);
}

const char *vops_last_error(void)
{
    return last_error;
}
