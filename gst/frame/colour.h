/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Colours in a video's own components. */
#pragma once

#include <gst/video/video.h>

/* From R, G, B, A in 0..1 to the video's own components, as samples. */
void gst_vops_colour_convert(double colour[4], const GstVideoInfo *info);
