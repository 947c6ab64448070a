/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* 3x3 LBP rotation as one would write it in plain C: the pattern picks the turn from a table. */
#include <stdint.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

/* The ring, clockwise from the top left. */
static const int RING_X[8] = {0, 1, 2, 2, 2, 1, 0, 0};
static const int RING_Y[8] = {0, 0, 0, 1, 2, 2, 2, 1};

/* The eight bytes of the ring make one word, and a turn is a rotation of it. */
INLINE void turn_bytes(const uint8_t *src, uint8_t *dst, int row, int channels,
                       const uint8_t *steps)
{
    const uint8_t centre = src[row + channels];
    uint64_t ring = 0;
    unsigned pattern = 0;
    for (int p = 0; p < 8; p++) {
        const uint8_t value = src[RING_Y[p] * row + RING_X[p] * channels];
        ring |= (uint64_t)value << 8 * p;
        pattern |= (unsigned)(value >= centre) << p;
    }
    const int bits = 8 * steps[pattern];
    ring = ring >> bits | ring << (-bits & 63);
    for (int p = 0; p < 8; p++)
        dst[RING_Y[p] * row + RING_X[p] * channels] = (uint8_t)(ring >> 8 * p);
    dst[row + channels] = centre;
}

INLINE void turn_floats(const float *src, float *dst, int row, const uint8_t *steps)
{
    const float centre = src[row + 1];
    float ring[8];
    unsigned pattern = 0;
    for (int p = 0; p < 8; p++) {
        ring[p] = src[RING_Y[p] * row + RING_X[p]];
        pattern |= (unsigned)(ring[p] >= centre) << p;
    }
    const int turn = steps[pattern];
    for (int p = 0; p < 8; p++)
        dst[RING_Y[p] * row + RING_X[p]] = ring[(p + turn) % 8];
    dst[row + 1] = centre;
}

INLINE void rotate_bytes(const uint8_t *src, uint8_t *dst, int width, int height, int channels,
                         const uint8_t *steps)
{
    const int row = width * channels;
    for (int y = 0; y < height; y += 3)
        for (int x = 0; x < row; x += 3 * channels)
            for (int c = 0; c < channels; c++)
                turn_bytes(src + y * row + x + c, dst + y * row + x + c, row, channels, steps);
}

/* Sides are multiples of 3, and there are 1 or 3 channels. */
void rotate_u8(const uint8_t *restrict src, uint8_t *restrict dst, int width, int height,
               int channels, const uint8_t *restrict steps)
{
    if (channels == 1)
        rotate_bytes(src, dst, width, height, 1, steps);
    else
        rotate_bytes(src, dst, width, height, 3, steps);
}

/* Planes that follow one another count as one tall plane. */
void rotate_f32(const float *restrict src, float *restrict dst, int width, int height,
                const uint8_t *restrict steps)
{
    for (int y = 0; y < height; y += 3)
        for (int x = 0; x < width; x += 3)
            turn_floats(src + y * width + x, dst + y * width + x, width, steps);
}
