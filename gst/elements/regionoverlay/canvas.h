/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A mapped frame of any of the operations' video formats, as something to draw on. */
#pragma once

#include <gst/video/video.h>

enum {
    VOPS_INK_FRACTION_BITS = 12
};

/* One component of the frame, and what a step in each byte of an ink adds to it. An ink is a
 * premultiplied 0xAARRGGBB, as in Cairo. */
typedef struct VopsComponent {
    guint8 *data;
    int offset; /* of the first sample in its plane */
    int row_stride, sample_stride;
    int log_across, log_down; /* of the subsampling */
    /* How many components from this one on are interleaved in the same pixels. YUY2 has two such
     * groups in its one plane. */
    int group_size;
    int depth, shift;
    int per_alpha, per_red, per_green, per_blue;
} VopsComponent;

typedef struct VopsCanvas {
    int width, height;
    int count;
    VopsComponent components[GST_VIDEO_MAX_COMPONENTS];
} VopsCanvas;

/* Valid while the frame is mapped. */
VopsCanvas vops_canvas_of(GstVideoFrame *frame);

/* What the ink adds to a sample, in fixed point, with the half that rounds the sum. */
static inline int vops_component_ink(const VopsComponent *component, guint32 ink)
{
    return (int)(ink >> 24) * component->per_alpha + (int)(ink >> 16 & 255) * component->per_red +
           (int)(ink >> 8 & 255) * component->per_green + (int)(ink & 255) * component->per_blue +
           (1 << (VOPS_INK_FRACTION_BITS - 1));
}

/* From fixed point to a value in the component's range. */
static inline int vops_component_value(const VopsComponent *component, int sum)
{
    return MIN(MAX(sum, 0) >> VOPS_INK_FRACTION_BITS, (1 << component->depth) - 1);
}
