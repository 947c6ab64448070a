/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Overlap-save correlation of a grey image by FFTW, with a mirrored border. The plans are
 * measured and the kernel's spectrum is made beforehand. A tile is either one real transform or,
 * if "paired", half of a complex one. */
#include <fftw3.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct Tiles {
    int side, kernel_side, paired;
    int bins; /* complex numbers in a spectrum */
    float *samples;
    fftwf_complex *spectrum, *kernel;
    fftwf_plan forward, backward;
} Tiles;

typedef struct Picture {
    const void *src;
    void *dst;
    int width, height;
    int in_bytes; /* else in floats */
} Picture;

static inline float sample(const Picture *picture, int index)
{
    return picture->in_bytes ? ((const uint8_t *)picture->src)[index]
                             : ((const float *)picture->src)[index];
}

Tiles *tiles_new(int side, int paired, const float *kernel, int kernel_side)
{
    Tiles *tiles = malloc(sizeof *tiles);
    const int step = paired ? 2 : 1, bins = side * (paired ? side : side / 2 + 1);
    float *samples = fftwf_alloc_real(step * side * side);
    fftwf_complex *spectrum = fftwf_alloc_complex(bins), *pairs = (fftwf_complex *)samples;
    *tiles = (Tiles){side, kernel_side, paired, bins, samples, spectrum, NULL, NULL, NULL};
    const unsigned flags = FFTW_MEASURE | FFTW_DESTROY_INPUT;
    tiles->forward = paired ? fftwf_plan_dft_2d(side, side, pairs, spectrum, FFTW_FORWARD, flags)
                            : fftwf_plan_dft_r2c_2d(side, side, samples, spectrum, flags);
    tiles->backward = paired ? fftwf_plan_dft_2d(side, side, spectrum, pairs, FFTW_BACKWARD, flags)
                             : fftwf_plan_dft_c2r_2d(side, side, spectrum, samples, flags);

    memset(samples, 0, sizeof *samples * step * side * side);
    for (int j = 0; j < kernel_side; j++)
        for (int i = 0; i < kernel_side; i++)
            samples[((side - j) % side * side + (side - i) % side) * step] =
                kernel[j * kernel_side + i] / (float)(side * side);
    fftwf_execute(tiles->forward);
    tiles->kernel = memcpy(fftwf_alloc_complex(bins), spectrum, bins * sizeof *spectrum);
    return tiles;
}

static int clamp(int value, int low, int high)
{
    return value < low ? low : value > high ? high : value;
}

/* Far outside the image any sample will do, as no output depends on it. */
static int mirror(int index, int length)
{
    return clamp(index < length ? abs(index) : 2 * length - 2 - index, 0, length - 1);
}

static inline __attribute__((always_inline)) void load(const Tiles *tiles, const Picture *picture,
                                                       int left, int top, int step)
{
    const int side = tiles->side, valid = side - tiles->kernel_side + 1;
    const int begin = clamp(-left, 0, side), end = clamp(picture->width - left, begin, side);
    for (int y = 0; y < side; y++) {
        float *restrict to = tiles->samples + y * side * step;
        int rows[2];
        for (int part = 0; part < step; part++)
            rows[part] = mirror(top + part * valid + y, picture->height) * picture->width;
        for (int x = begin; x < end; x++)
            for (int part = 0; part < step; part++)
                to[x * step + part] = sample(picture, rows[part] + left + x);
        for (int x = begin ? 0 : end; x < side; x = x + 1 == begin ? end : x + 1)
            for (int part = 0; part < step; part++)
                to[x * step + part] =
                    sample(picture, rows[part] + mirror(left + x, picture->width));
    }
}

static inline __attribute__((always_inline)) void store(const Tiles *tiles, const Picture *picture,
                                                        int left, int top, int step)
{
    const int valid = tiles->side - tiles->kernel_side + 1;
    const int count = clamp(picture->width - left, 0, valid);
    for (int y = 0; y < valid; y++)
        for (int part = 0; part < step && top + part * valid + y < picture->height; part++) {
            const int first = (top + part * valid + y) * picture->width + left;
            uint8_t *restrict bytes = (uint8_t *)picture->dst + first;
            float *restrict floats = (float *)picture->dst + first;
            const float *from = tiles->samples + y * tiles->side * step + part;
            for (int x = 0; x < count; x++) {
                if (picture->in_bytes)
                    bytes[x] = (uint8_t)clamp((int)(from[x * step] + 0.5f), 0, 255);
                else
                    floats[x] = from[x * step];
            }
        }
}

static void multiply(fftwf_complex *restrict spectrum, fftwf_complex *restrict kernel, int bins)
{
    for (int i = 0; i < bins; i++) {
        const float re = spectrum[i][0], im = spectrum[i][1];
        spectrum[i][0] = re * kernel[i][0] - im * kernel[i][1];
        spectrum[i][1] = re * kernel[i][1] + im * kernel[i][0];
    }
}

/* A pair is a tile and the one below it. */
static inline __attribute__((always_inline)) void filter(const Tiles *tiles, const Picture *picture,
                                                         int step)
{
    const int valid = tiles->side - tiles->kernel_side + 1, anchor = tiles->kernel_side / 2;
    for (int top = 0; top < picture->height; top += step * valid)
        for (int left = 0; left < picture->width; left += valid) {
            load(tiles, picture, left - anchor, top - anchor, step);
            fftwf_execute(tiles->forward);
            multiply(tiles->spectrum, tiles->kernel, tiles->bins);
            fftwf_execute(tiles->backward);
            store(tiles, picture, left, top, step);
        }
}

void tiles_filter(const Tiles *tiles, const void *src, void *dst, int width, int height,
                  int in_bytes)
{
    /* Each call has its own constants, so that the compiler vectorises its loops. */
    const Picture bytes = {src, dst, width, height, 1}, floats = {src, dst, width, height, 0};
    if (in_bytes && tiles->paired)
        filter(tiles, &bytes, 2);
    else if (in_bytes)
        filter(tiles, &bytes, 1);
    else if (tiles->paired)
        filter(tiles, &floats, 2);
    else
        filter(tiles, &floats, 1);
}
