/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core/cpu.h"

#include <sched.h>
#include <stdlib.h>
#include <strings.h>

static unsigned detect_flags(void)
{
#if VOPS_ARCH_X86
    /* F16C and POPCNT are older than these on every CPU. */
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2"))
        return 0;
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi") &&
        __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vnni") &&
        __builtin_cpu_supports("avx512vpopcntdq"))
        return VOPS_CPU_AVX2 | VOPS_CPU_AVX512;
    return VOPS_CPU_AVX2;
#else
    return VOPS_ARCH_ARM ? VOPS_CPU_NEON : 0;
#endif
}

unsigned vops_cpu_flags(void)
{
    const char *wish = getenv("VISIONOPS_CPU");
    if (wish && strcasecmp(wish, "scalar") == 0)
        return 0;
    if (wish && strcasecmp(wish, "avx2") == 0)
        return detect_flags() & ~(unsigned)VOPS_CPU_AVX512;
    return detect_flags();
}

int vops_cpu_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}
