/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the label functions do to one row. */
#pragma once

#include <visionops/labels.h>

#include "core/engine.h"
#include "core/image.h"

enum {
    VOPS_LABELS_STRIP = 32, /* the output columns that are enlarged at a time */
    VOPS_LABELS_SLACK = 8,  /* the floats that may be read past a row that is being enlarged */
    VOPS_LABELS_LANES = 8,  /* the most floats in any engine's vector */
    VOPS_NO_LEADER = -1,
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

/* One row of each channel, as floats. */
typedef struct VopsLogitPlanes {
    const float *data;
    ptrdiff_t pitch;
    int width, channels;
} VopsLogitPlanes;

/* The source column to the left of each output, and the weight of the next column. The last of
 * them is repeated for a strip. */
typedef struct VopsColumnTaps {
    int32_t *left;
    float *weight;
} VopsColumnTaps;

/* The output rows between two rows of logits. A cell lies between a column and the next one. The
 * cells that the output covers are numbered in the order of the output. */
typedef struct VopsCellBand {
    VopsLogitPlanes rows[2]; /* with one pitch, and at least VOPS_LABELS_LANES wide */
    const int32_t *leaders[2];
    int cells, first_column;
    bool is_mirrored;      /* the cells' columns fall */
    const int32_t *starts; /* the first output of each cell, and then the output's width */
    VopsColumnTaps taps;
    const float *weights; /* of the lower row, for each output row */
    VopsPlane dst;
    VopsSampleType type;
} VopsCellBand;

/* The scratch of find_leaders and enlarge_cells. */
static inline size_t vops_cell_scratch_bytes(int width, int channels)
{
    return (3 * ((size_t)width + VOPS_LABELS_LANES) + (size_t)7 * VOPS_LABELS_LANES * channels) *
           sizeof(float);
}

/* A table from bytes to bytes, for shuffles that look 16 entries up. Most of a table either moves
 * the ids by one amount or gives one id, so only the groups of 16 that do neither are looked up:
 * an id becomes (id & keep) + offset + its correction. */
typedef struct VopsByteMap {
    uint8_t keep, offset;
    uint8_t corrections[256];
    int groups;
    uint8_t first_ids[16]; /* of the groups that have any correction */
} VopsByteMap;

typedef struct VopsLabelsEngine {
    VopsEngine base;
    void (*argmax)(const VopsArgmaxSpec *spec, const VopsLogitRow *row, uint16_t *ids);
    /* To floats, with one channel after the other, pitch apart. */
    void (*unpack)(const VopsLogitRow *row, int channels, float *planes, int pitch);
    /* From unpacked planes to a strip, which holds VOPS_LABELS_STRIP floats for each channel. */
    void (*stretch)(VopsLogitPlanes planes, VopsColumnTaps taps, float *strip);
    /* The ids of a row that lies between two strips, where the lower one has this weight. */
    void (*blend)(const VopsArgmaxSpec *spec, const float *upper, const float *lower, float weight,
                  uint16_t *ids);
    /* How many of the first pixels equal the very first; at least 1, and any fewer will do. */
    int (*run_length)(const uint8_t *pixels, int pixel_bytes, int count);

    /* The rest are shortcuts, and NULL in the scalar engine. */

    /* For each column, the channel that is surely above all others, or else VOPS_NO_LEADER. The
     * last column's is written twice. */
    void (*find_leaders)(VopsLogitPlanes row, int32_t *leaders, void *scratch);
    /* Writes the band's ids. Gives how many channels it had to search, summed over the cells. */
    int64_t (*enlarge_cells)(const VopsCellBand *band, void *scratch);
    /* Maps some of the first ids, and gives their number. The two rows may be the same. */
    int (*map_bytes)(const VopsByteMap *map, const uint8_t *from, uint8_t *to, int count);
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
