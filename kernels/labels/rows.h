/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the label functions do to one row. */
#pragma once

#include <visionops/labels.h>

#include "core/engine.h"
#include "core/image.h"

enum {
    VOPS_LABELS_STRIP = 32, /* the output columns that are enlarged at a time */
    VOPS_LABELS_SLACK = 8,  /* the floats that may be read past a row that is being enlarged */
};

/* The channels that an argmax searches. A single channel is compared with the threshold, and has
 * the id 1. */
typedef struct VopsArgmaxSpec {
    int channels, first_id;
    float start; /* the value that id 0 has before any channel is seen */
} VopsArgmaxSpec;

typedef struct VopsLogitRow {
    const uint8_t *data;
    ptrdiff_t pixel_stride, channel_stride;
    int width;
    bool is_half;
} VopsLogitRow;

/* The source column to the left of each output of a strip, and the weight of the next one. */
typedef struct VopsStripTaps {
    int32_t left[VOPS_LABELS_STRIP];
    float weight[VOPS_LABELS_STRIP];
} VopsStripTaps;

/* The channels that may win somewhere in a strip, in rising order. */
typedef struct VopsContenders {
    int *channels;
    int count;
} VopsContenders;

typedef struct VopsLabelsEngine {
    VopsEngine base;
    void (*argmax)(const VopsArgmaxSpec *spec, const VopsLogitRow *row, uint16_t *ids);
    /* To floats, with one channel after the other, pitch apart. */
    void (*unpack)(const VopsLogitRow *row, int channels, float *planes, int pitch);
    /* Cell x lies between the columns x and x + 1 of two unpacked rows. Bit c % 32 of
     * losers[c / 32 * pitch + x] is set if channel c surely wins nowhere in it, and cleared
     * otherwise. It is NULL in the scalar engine, which searches every channel. */
    void (*rule_out)(const float *upper, const float *lower, int pitch, int channels, int cells,
                     uint32_t *losers);
    /* From unpacked planes to a strip, which holds VOPS_LABELS_STRIP floats for each contender. */
    void (*stretch)(const float *planes, int pitch, VopsContenders contenders,
                    const VopsStripTaps *taps, float *strip);
    /* The ids of a row that lies between two strips, where the lower one has this weight. */
    void (*blend)(const VopsArgmaxSpec *spec, VopsContenders contenders, const float *upper,
                  const float *lower, float weight, uint16_t *ids);
    /* How many of the first pixels equal the very first; at least 1, and any fewer will do. */
    int (*run_length)(const uint8_t *pixels, int pixel_bytes, int count);
} VopsLabelsEngine;

extern const VopsEngine *const vops_labels_engines[];
extern const VopsLabelsEngine vops_labels_scalar;
extern const VopsLabelsEngine vops_labels_avx2;
extern const VopsLabelsEngine vops_labels_neon;

/* Fails on a device. Notes in the context which engine it gives. */
VopsStatus vops_labels_choose_engine(VopsContext *context, const VopsLabelsEngine **engine);

/* Checks and resolves the shape of some ids. */
VopsStatus vops_labels_accept_shape(const VopsShape *given, const char *role, VopsShape *resolved);

/* Writes count ids to a row, from its sample x on. */
VOPS_INLINE void vops_labels_store(const uint16_t *ids, int count, VopsSampleType type,
                                   uint8_t *row, int x)
{
    if (type == VOPS_U8)
        for (int i = 0; i < count; i++)
            row[x + i] = (uint8_t)ids[i];
    else
        for (int i = 0; i < count; i++)
            ((uint16_t *)row)[x + i] = ids[i];
}
