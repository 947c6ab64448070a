/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Laying drawings and bars over a frame. */
#pragma once

#include "draw/overlay.h"
#include "elements/regionoverlay/canvas.h"

/* Blends the parts of the overlay's drawing that were drawn on. Pixels under its clear parts keep
 * their bits. */
void vops_canvas_blend(const VopsCanvas *canvas, const VopsOverlay *overlay);

/* The bar must lie inside the frame. */
void vops_canvas_fill(const VopsCanvas *canvas, VopsBar bar);
