/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inner loops of convolution: one table for each kind of CPU. */
#pragma once

#include <stdbool.h>
#include <visionops/context.h>

#include "core/arith.h"
#include "core/engine.h"

enum {
    /* A slide makes this many rows of this many bytes at once, and is never given less. */
    CONV_BLOCK_ROWS = 3,
    CONV_BLOCK_BYTES = 96,
    /* In fixed point an 8-bit sample is an int16_t with this many bits of fraction. */
    CONV_FIXED_BITS = 7,
    /* The most channels that are split into planes together. */
    CONV_MAX_SPLIT = 4,
};

/* An error under one level keeps the rounded result within one of the rounded definition. This
 * bounds the worst image; on a usual one the errors cancel to a small part of that. */
#define CONV_MAX_FIXED_ERROR 0.9

/* An error under half a level on flat areas lets a blur leave them as they are. */
#define CONV_MAX_FLAT_ERROR 0.49

typedef struct ConvRows {
    uint8_t *data;
    ptrdiff_t stride; /* in bytes */
} ConvRows;

/* Rows of samples to be turned into floats or fixed point, or floats to be turned back. */
typedef struct ConvCopy {
    ConvRows from, to;
    int count, rows;
    VopsSampleType type; /* of the image's side */
    int top;             /* stores saturate here, */
    float offset;        /* after adding this */
} ConvCopy;

/* A weight as a slide takes it. Fixed point is Q15, twice, so that one 32-bit load spreads it. */
typedef union ConvWeight {
    float real;
    int16_t fixed[2];
} ConvWeight;

typedef struct ConvTaps {
    const ConvWeight *weights; /* column by column */
    int width, height;
} ConvTaps;

typedef enum ConvOutput {
    CONV_SET_FLOATS, /* sum + offset */
    CONV_ADD_FLOATS, /* adds that to what is there; for whole blocks only */
    CONV_SET_FIXED,  /* the sum of fixed-point samples */
    CONV_SET_BYTES,  /* (that sum + offset) >> shift, saturated */
} ConvOutput;

/* to[y][x] = the sum over i and j of weight(i, j) * from[y + j][x + i * step] */
typedef struct ConvSlide {
    ConvRows from, to;
    int count, rows;
    int step; /* the samples in a pixel */
    ConvTaps taps;
    ConvOutput output;
    float offset;
    int shift;
    bool prefetches; /* the rows are an image's, and those below them come next */
} ConvSlide;

typedef struct ConvFft ConvFft;

/* Filters one plane of a tile in place, through its spectrum. */
typedef struct ConvTransform {
    const ConvFft *fft;
    float *tile;
    int columns_in;  /* the others are zero */
    int columns_out; /* the others are not needed */
    bool learn;      /* the tile is the kernel: only keep its spectrum */
} ConvTransform;

/* Rough nanoseconds, by which the plan chooses a method. Only their ratios matter. */
typedef struct ConvCosts {
    double byte;      /* to move one byte of an image in or out */
    double shuffle;   /* to split one sample from its pixel and merge it back */
    double tap;       /* of a float slide, for one output */
    double fixed_tap; /* the same in fixed point */
    double fft_level; /* to take one sample through one doubling of the tile, there and back */
} ConvCosts;

typedef struct ConvDsp {
    ConvCosts costs;
    void (*load)(const ConvCopy *copy);
    void (*load_fixed)(const ConvCopy *copy); /* NULL if slide has no fixed point */
    void (*store)(const ConvCopy *copy);
    /* Between a row of pixels of up to CONV_MAX_SPLIT channels, and one row for each channel. */
    void (*split)(float *planes, ptrdiff_t plane_pitch, const float *pixels, int channels,
                  int count);
    void (*merge)(float *pixels, const float *planes, ptrdiff_t plane_pitch, int channels,
                  int count);
    void (*slide)(const ConvSlide *slide);
    int fft_lanes; /* the floats in a vector of transform */
    void (*transform)(const ConvTransform *job);
} ConvDsp;

typedef struct ConvByteLoops ConvByteLoops;

/* A general engine has init and all three methods, and its costs decide which of them a plan uses.
 * Each of the others runs one of the filters of bytes.h. */
typedef struct VopsConvEngine {
    VopsEngine base;
    void (*init)(ConvDsp *dsp);
    const ConvByteLoops *bytes;
} VopsConvEngine;

extern const VopsEngine *const vops_conv_engines[];
extern const VopsConvEngine vops_conv_scalar, vops_conv_avx2, vops_conv_avx512, vops_conv_neon;
extern const VopsConvEngine vops_conv_box_avx2, vops_conv_box_avx512, vops_conv_box_neon;
extern const VopsConvEngine vops_conv_symmetric_avx2, vops_conv_symmetric_avx512,
    vops_conv_symmetric_neon;
extern const VopsConvEngine vops_conv_pairs_avx2, vops_conv_pairs_avx512, vops_conv_pairs_neon;
extern const VopsConvEngine vops_conv_quads_avx512;

void vops_conv_transform_portable(const ConvTransform *job);

void vops_conv_slide_avx2(const ConvSlide *slide);
void vops_conv_transform_avx2(const ConvTransform *job);

void vops_conv_transform_avx512(const ConvTransform *job);

void vops_conv_slide_neon(const ConvSlide *slide);
void vops_conv_transform_neon(const ConvTransform *job);

VOPS_INLINE ConvRows conv_rows_at(ConvRows rows, ptrdiff_t y, ptrdiff_t bytes)
{
    rows.data += y * rows.stride + bytes;
    return rows;
}

/* The place may lie outside the image, which a prefetch does not mind. */
VOPS_INLINE void conv_prefetch(const void *base, ptrdiff_t offset)
{
    __builtin_prefetch((const void *)((uintptr_t)base + offset));
}

VOPS_INLINE void *conv_row(ConvRows rows, ptrdiff_t y)
{
    return rows.data + y * rows.stride;
}
