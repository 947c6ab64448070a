/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "volume/blend.h"

const VopsVolumeEngine vops_volume_neon = {
    .base = {"volume/neon", VOPS_CPU_NEON},
    .slices = vops_volume_run_slices,
    .blend = blend_slices,
};
