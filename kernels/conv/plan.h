/* The inside of a convolution plan.
 *
 * Every method cuts the output into tiles. It reads a tile's window (the source that the tile
 * depends on, border included) into floats, filters it there, and writes the result. */
#pragma once

#include "conv/conv_cuda.h"
#include "conv/dsp.h"
#include "conv/kernel.h"
#include "core/context.h"
#include "core/image.h"

typedef struct ConvTile ConvTile;

/* How a method would go about an image. It is worked out for each before one is chosen. */
typedef struct ConvTiling {
    int width, height, channels; /* of a whole tile */
    double nanos;                /* for one plane on one thread, or for all on a GPU */
    size_t scratch_bytes;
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
    ConvFft *fft;
    ConvCuda *cuda;
};

/* Whether interleaved channels go to the planes that sources names. */
VOPS_INLINE bool conv_scatters(const VopsConv *plan)
{
    return plan->sources && plan->src.layout == VOPS_INTERLEAVED;
}

/* The time to read one sample and write one. */
VOPS_INLINE double conv_traffic_nanos(const VopsConv *plan)
{
    const size_t bytes = vops_sample_size(plan->src.type) + vops_sample_size(plan->dst.type);
    return plan->dsp.costs.byte * (double)bytes;
}
