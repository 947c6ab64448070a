/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The scalar definitions of the label functions. */
#include <math.h>

#include "labels/rows.h"

static float widen_half(uint16_t bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    /* In units of 2^-24, the step between the smallest values. */
    const int64_t units = exponent ? (int64_t)(1024 + fraction) << (exponent - 1) : fraction;
    const float size = exponent < 31 ? (float)units * 0x1p-24F : fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

static float logit_at(const VopsLogitRow *row, int x, int channel)
{
    const void *sample = row->data + x * row->pixel_stride + channel * row->channel_stride;
    return row->is_half ? widen_half(*(const uint16_t *)sample) : *(const float *)sample;
}

typedef struct Maximum {
    float value;
    int id;
} Maximum;

static void keep_larger(Maximum *maximum, float value, int id)
{
    if (!(value <= maximum->value) && !isnan(maximum->value))
        *maximum = (Maximum){value, id};
}

static void argmax(const VopsArgmaxSpec *spec, const VopsLogitRow *row, uint16_t *ids)
{
    for (int x = 0; x < row->width; x++) {
        Maximum maximum = {spec->start, 0};
        for (int c = 0; c < spec->channels; c++)
            keep_larger(&maximum, logit_at(row, x, c), spec->first_id + c);
        ids[x] = (uint16_t)maximum.id;
    }
}

static void unpack(const VopsLogitRow *row, int channels, float *planes, int pitch)
{
    for (int c = 0; c < channels; c++, planes += pitch)
        for (int x = 0; x < row->width; x++)
            planes[x] = logit_at(row, x, c);
}

static float mix(float first, float second, float weight)
{
    return (1 - weight) * first + weight * second;
}

static void stretch(VopsLogitPlanes planes, VopsColumnTaps taps, float *strip)
{
    for (int c = 0; c < planes.channels; c++) {
        const float *plane = planes.data + c * planes.pitch;
        for (int i = 0; i < VOPS_LABELS_STRIP; i++)
            *strip++ = mix(plane[taps.left[i]], plane[taps.left[i] + 1], taps.weight[i]);
    }
}

static void blend(const VopsArgmaxSpec *spec, const float *upper, const float *lower, float weight,
                  uint16_t *ids)
{
    for (int i = 0; i < VOPS_LABELS_STRIP; i++) {
        Maximum maximum = {spec->start, 0};
        for (int c = 0, at = i; c < spec->channels; c++, at += VOPS_LABELS_STRIP)
            keep_larger(&maximum, mix(upper[at], lower[at], weight), spec->first_id + c);
        ids[i] = (uint16_t)maximum.id;
    }
}

static int run_length(const uint8_t *pixels, int pixel_bytes, int count)
{
    int same = 0;
    while (same < (count - 1) * pixel_bytes && pixels[same] == pixels[same + pixel_bytes])
        same++;
    return 1 + same / pixel_bytes;
}

const VopsLabelsEngine vops_labels_scalar = {
    {"labels/scalar", 0}, argmax, unpack, stretch, blend, run_length, NULL, NULL, NULL,
};
