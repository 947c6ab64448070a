/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/regionoverlay/canvas.h"

#include <math.h>

#include "frame/colour.h"

static VopsComponent component_of(GstVideoFrame *frame, int index)
{
    double colours[4][4] = {{0, 0, 0, 1}, {1, 0, 0, 1}, {0, 1, 0, 1}, {0, 0, 1, 1}};
    for (int i = 0; i < 4; i++)
        gst_vops_colour_convert(colours[i], &frame->info);
    const double unit = (1 << VOPS_INK_FRACTION_BITS) / 255.0, black = colours[0][index];
    const GstVideoFormatInfo *format = frame->info.finfo;
    const int depth = (int)format->depth[index];
    /* GStreamer 1.22 gives P010's V the offset 1 instead of 2. */
    const int correction = depth > 8 ? (int)format->poffset[index] % 2 : 0;
    return (VopsComponent){
        .data = (guint8 *)GST_VIDEO_FRAME_COMP_DATA(frame, index) + correction,
        .offset = (int)format->poffset[index] + correction,
        .row_stride = GST_VIDEO_FRAME_COMP_STRIDE(frame, index),
        .sample_stride = GST_VIDEO_FRAME_COMP_PSTRIDE(frame, index),
        .log_across = (int)format->w_sub[index],
        .log_down = (int)format->h_sub[index],
        .depth = depth,
        .shift = (int)format->shift[index],
        .per_alpha = (int)lround(black * unit),
        .per_red = (int)lround((colours[1][index] - black) * unit),
        .per_green = (int)lround((colours[2][index] - black) * unit),
        .per_blue = (int)lround((colours[3][index] - black) * unit),
    };
}

static gboolean are_interleaved(const VopsComponent *a, const VopsComponent *b)
{
    return a->data - a->offset == b->data - b->offset && a->sample_stride == b->sample_stride;
}

VopsCanvas vops_canvas_of(GstVideoFrame *frame)
{
    VopsCanvas canvas = {GST_VIDEO_FRAME_WIDTH(frame), GST_VIDEO_FRAME_HEIGHT(frame),
                         .count = (int)GST_VIDEO_FRAME_N_COMPONENTS(frame)};
    for (int i = canvas.count - 1; i >= 0; i--) {
        VopsComponent *component = &canvas.components[i], *next = component + 1;
        *component = component_of(frame, i);
        const gboolean is_grouped = i + 1 < canvas.count && are_interleaved(component, next);
        component->group_size = 1 + (is_grouped ? next->group_size : 0);
    }
    return canvas;
}
