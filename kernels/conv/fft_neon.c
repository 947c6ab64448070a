/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The transform on NEON's vectors of four floats. */
#include "conv/dsp.h"
#include "core/neon.h"

typedef float32x4_t Lanes __attribute__((may_alias));

enum {
    LANES = 4
};

VOPS_INLINE Lanes lanes_splat(float value)
{
    return vdupq_n_f32(value);
}

VOPS_INLINE Lanes lanes_add_product(Lanes a, Lanes b, Lanes c)
{
    return vfmaq_f32(c, a, b);
}

VOPS_INLINE Lanes lanes_sub_product(Lanes a, Lanes b, Lanes c)
{
    return vfmsq_f32(c, a, b);
}

VOPS_INLINE void lanes_transpose(Lanes values[4])
{
    vops_transpose_4x4(values);
}

#include "conv/fft_four_lanes.h"
#include "conv/fft_transform.h"

void vops_conv_transform_neon(const ConvTransform *job)
{
    transform_block(job, 0, 0);
}
