/* Laying a drawing over a frame of any of the operations' video formats. */
#pragma once

#include <cairo.h>
#include <gst/video/video.h>

/* The drawing is ARGB32, of the frame's size. Pixels under its clear parts keep their bits. */
void vops_overlay_blend(GstVideoFrame *frame, cairo_surface_t *drawing);
