/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the CPU offers. */
#pragma once

#include <visionops/context.h>

enum {
    VOPS_CPU_AVX2 = 1, /* with FMA, F16C, BMI1, BMI2 and POPCNT */
    VOPS_CPU_NEON = 2, /* of AArch64, where every CPU has it */
    /* With BW, DQ, VL, VBMI and VNNI: Ice Lake, Zen 4 and later, none of which slows down much for
     * it. A CPU with this flag has VOPS_CPU_AVX2 too, and its implementation is called AVX2. */
    VOPS_CPU_AVX512 = 4,
};

/* The VOPS_CPU_* flags; VISIONOPS_CPU=scalar in the environment leaves none, and avx2 no AVX-512.
 */
unsigned vops_cpu_flags(void);

static inline VopsImplementation vops_cpu_implementation(unsigned flags)
{
    if (flags & (VOPS_CPU_AVX2 | VOPS_CPU_AVX512))
        return VOPS_IMPLEMENTATION_AVX2;
    return flags & VOPS_CPU_NEON ? VOPS_IMPLEMENTATION_NEON : VOPS_IMPLEMENTATION_SCALAR;
}

/* The cores that this process may run on. */
int vops_cpu_count(void);
