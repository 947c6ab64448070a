/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "volume/blend.h"

const VopsVolumeEngine vops_volume_avx2 = {
    .base = {"volume/avx2", VOPS_CPU_AVX2},
    .slices = vops_volume_run_slices,
    .blend = blend_slices,
};
