/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The transform on the compiler's vectors of four floats, which any CPU can do. */
#include "conv/dsp.h"

typedef float Lanes __attribute__((vector_size(16), may_alias));

enum {
    LANES = 4
};

VOPS_INLINE Lanes lanes_splat(float value)
{
    return (Lanes){value, value, value, value};
}

VOPS_INLINE Lanes lanes_add_product(Lanes a, Lanes b, Lanes c)
{
    return c + a * b;
}

VOPS_INLINE Lanes lanes_sub_product(Lanes a, Lanes b, Lanes c)
{
    return c - a * b;
}

VOPS_INLINE void lanes_transpose(Lanes values[4])
{
    const Lanes a = values[0], b = values[1], c = values[2], d = values[3];
    for (int j = 0; j < 4; j++)
        values[j] = (Lanes){a[j], b[j], c[j], d[j]};
}

#include "conv/fft_four_lanes.h"
#include "conv/fft_transform.h"

void vops_conv_transform_portable(const ConvTransform *job)
{
    transform_block(job, 0, 0);
}
