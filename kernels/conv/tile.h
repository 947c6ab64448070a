/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moving tiles between the images and scratch: sample types, borders, channels and alpha. */
#pragma once

#include "conv/plan.h"

struct ConvTile {
    const VopsConv *plan;
    VopsPlane src, dst;
    ptrdiff_t plane_stride; /* of the output, if the plan scatters; dst is then its first plane */
    VopsRect rect;          /* in the output */
    int first_channel, channels;
};

/* Filters a part of the output, tile by tile, on the context's threads. The images are accepted. */
VopsStatus vops_conv_run_tiles(const VopsConv *plan, const VopsImage *src, const VopsImage *dst,
                               VopsRect part);

/* The source pixels that a part of the output depends on. They may lie outside the source. */
VopsRect vops_conv_window(const VopsConv *plan, VopsRect part);

/* Reads the tile's channels of a part of its window, as floats or in fixed point. */
void vops_conv_read(const ConvTile *tile, VopsRect window, ConvRows to, bool fixed);

/* Adds the offset to the sums for a part of the tile, and writes them. */
void vops_conv_write(const ConvTile *tile, VopsRect part, ConvRows sums);

/* Copies any alpha channel to those of these rows, counted from the tile's top, that it has. */
void vops_conv_copy_alpha(const ConvTile *tile, int first, int rows);

/* Whether the sums of a source channel are ever written. */
bool vops_conv_needs_channel(const VopsConv *plan, int channel);

/* The rows of a plane from one sample on. */
VOPS_INLINE ConvRows conv_plane_rows(const VopsPlane *plane, VopsSampleType type, int x, int y,
                                     int channel)
{
    const ptrdiff_t sample = (ptrdiff_t)x * plane->channels + channel;
    return (ConvRows){vops_plane_row(plane, y) + sample * vops_sample_size(type), plane->stride};
}
