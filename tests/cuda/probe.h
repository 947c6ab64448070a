/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the kernels of probe.cu take. */
#pragma once

typedef struct ProbeArgs {
    int *values;
    int offset;
} ProbeArgs;
