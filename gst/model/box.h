/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One box, as files and metas give it. */
#pragma once

#include <glib.h>
#include <math.h>

#define VOPS_NO_ID G_MININT64

/* A box with nothing said of it yet. */
#define VOPS_BARE_BOX ((VopsBox){.confidence = NAN, .id = VOPS_NO_ID})

typedef struct VopsBox {
    double x, y, width, height; /* half-open, in pixels */
    double confidence;          /* NaN = none */
    gint64 id;                  /* or VOPS_NO_ID */
    GQuark label;               /* 0 = none */
    guint16 instance;           /* its value in the frame's instance mask; 0 = none */
    guint16 is_crowd;           /* it holds many objects, as COCO marks it */
} VopsBox;

/* The sides that just hold some points. */
typedef struct VopsExtent {
    double left, top, right, bottom;
} VopsExtent;

#define VOPS_NO_EXTENT ((VopsExtent){INFINITY, INFINITY, -INFINITY, -INFINITY})

static inline void vops_extent_include(VopsExtent *extent, double x, double y)
{
    *extent = (VopsExtent){MIN(extent->left, x), MIN(extent->top, y), MAX(extent->right, x),
                           MAX(extent->bottom, y)};
}

/* An extent that holds no point leaves the box as it is. */
static inline void vops_box_set_extent(VopsBox *box, VopsExtent extent)
{
    if (extent.left > extent.right)
        return;
    box->x = extent.left;
    box->y = extent.top;
    box->width = extent.right - extent.left;
    box->height = extent.bottom - extent.top;
}
