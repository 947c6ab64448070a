/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The loads and stores that fft_transform.h needs, where Lanes is a vector of four floats. */
#pragma once

VOPS_INLINE Lanes lanes_load(const float *from)
{
    return *(const Lanes *)from;
}

VOPS_INLINE void lanes_store(float *to, Lanes values)
{
    *(Lanes *)to = values;
}

VOPS_INLINE void lanes_load4(Lanes values[4], const float *from)
{
    for (int j = 0; j < 4; j++)
        values[j] = lanes_load(from + j * LANES);
}

VOPS_INLINE void lanes_store4(float *to, const Lanes values[4])
{
    for (int j = 0; j < 4; j++)
        lanes_store(to + j * LANES, values[j]);
}
