/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Crops that change from frame to frame. */
#pragma once

#include <glib.h>
#include <visionops/image.h>

/* A rectangle whose edges may lie between pixels. */
typedef struct VopsWindow {
    double x, y, width, height;
} VopsWindow;

/* Shrinks and shifts the window until it lies inside a frame, and has at least one pixel a side. A
 * side of 0 reaches to the frame's edge. Otherwise a small change never makes the result jump. */
VopsWindow vops_window_keep_inside(VopsWindow window, int width, int height);

/* The largest part of the window that is shape times as wide as it is high. */
VopsWindow vops_window_inscribe(VopsWindow window, double shape, gboolean is_centred);

/* A part of the area, chosen as torchvision's RandomResizedCrop chooses it. scale is the range of
 * its share of the area, and ratio that of its width over its height. NULL stands for torchvision's
 * default. The draw is a part of the documented interface, and must never change. */
VopsRect vops_crop_draw(VopsRect area, const double *scale, const double *ratio, guint64 seed,
                        const char *key);
