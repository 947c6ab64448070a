/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "frame/colour.h"

#include <math.h>

/* BT.601's weights of red and blue in luma, which Pillow and OpenCV also use to make grey. */
#define DEFAULT_KR 0.299
#define DEFAULT_KB 0.114

void gst_vops_colour_convert(double colour[4], const GstVideoInfo *info)
{
    if (!GST_VIDEO_INFO_IS_RGB(info)) {
        double kr, kb;
        if (!gst_video_color_matrix_get_Kr_Kb(info->colorimetry.matrix, &kr, &kb)) {
            kr = DEFAULT_KR;
            kb = DEFAULT_KB;
        }
        const double red = colour[0], green = colour[1], blue = colour[2];
        colour[0] = green + kr * (red - green) + kb * (blue - green);
        colour[1] = (blue - colour[0]) / (2 * (1 - kb));
        colour[2] = (red - colour[0]) / (2 * (1 - kr));
    }
    int offset[GST_VIDEO_MAX_COMPONENTS], scale[GST_VIDEO_MAX_COMPONENTS];
    gst_video_color_range_offsets(info->colorimetry.range, info->finfo, offset, scale);
    for (guint component = 0; component < GST_VIDEO_INFO_N_COMPONENTS(info); component++) {
        const double top = (1 << GST_VIDEO_INFO_COMP_DEPTH(info, component)) - 1;
        const double sample = offset[component] + scale[component] * colour[component];
        colour[component] = CLAMP(round(sample), 0, top);
    }
}
