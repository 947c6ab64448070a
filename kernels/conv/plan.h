/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inside of a convolution plan.
 *
 * Every method cuts the output into tiles. It reads a tile's window (the source that the tile
 * depends on, border included) into floats, filters it there, and writes the result. The filters of
 * bytes.h read it row by row instead. */
#pragma once

#include "conv/bytes.h"
#include "conv/conv_cuda.h"
#include "conv/dsp.h"
#include "conv/kernel.h"
#include "core/context.h"
#include "core/image.h"

enum {
    /* More interleaved channels are taken in groups, so that a window stays small. */
    CONV_MAX_CHANNELS = 32
};

/* How a method would go about an image. It is worked out for each before one is chosen. */
typedef struct ConvTiling {
    int width, height, channels; /* of a whole tile */
    double nanos;                /* for one plane on one thread, or for all on a GPU */
    size_t scratch_bytes;
    bool copies_alpha; /* the filter does that itself, while the rows are in the cache */
    void (*filter)(const ConvTile *tile, void *scratch);
} ConvTiling;

/* What the direct and separable methods keep. */
typedef struct ConvSlides {
    ConvWeight *weights;
    ConvTaps column; /* slid first, if the method is separable */
    ConvTaps last;   /* the row then; otherwise the whole kernel */
    bool fixed;      /* 16-bit fixed point, with the offset and shift below, instead of floats */
    int offset, shift;
    ptrdiff_t stride; /* of the rows in scratch */
} ConvSlides;

typedef struct ConvFftParts ConvFftParts;

struct VopsConv {
    VopsContext *context;
    VopsShape src, dst;
    ConvKernel kernel;
    VopsBorder border;
    float neutral;
    int alpha;    /* the channel, or -1 */
    int *sources; /* NULL unless given */
    int *columns; /* the source's column for each of the whole output's window; -1 = neutral */
    VopsConvMethod method;
    const VopsConvEngine *engine;
    ConvDsp dsp;
    ConvTiling tiling;
    ConvSlides slides;
    ConvBytes bytes;
    ConvFft *fft;
    ConvFftParts *fft_parts; /* NULL until a small part is made */
    ConvCuda *cuda;
};

/* Whether interleaved channels go to the planes that sources names. */
VOPS_INLINE bool conv_scatters(const VopsConv *plan)
{
    return plan->sources && plan->src.layout == VOPS_INTERLEAVED;
}

/* Whether the images suit 16-bit arithmetic. The kernel may still rule it out. */
VOPS_INLINE bool conv_allows_fixed(const VopsConv *plan)
{
    const bool neutral_is_a_sample = plan->neutral == vops_saturate(plan->neutral, UINT8_MAX);
    return plan->dst.type == VOPS_U8 && vops_plane_channels(&plan->src) <= CONV_MAX_CHANNELS &&
           neutral_is_a_sample;
}

/* The time to read one sample and write one. */
VOPS_INLINE double conv_traffic_nanos(const VopsConv *plan)
{
    const size_t bytes = vops_sample_size(plan->src.type) + vops_sample_size(plan->dst.type);
    return plan->dsp.costs.byte * (double)bytes;
}
