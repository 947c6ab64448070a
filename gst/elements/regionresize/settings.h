/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The properties of regionresize. */
#pragma once

#include <visionops/fit.h>

#include "base/filter/fill.h"
#include "model/crop.h"

/* Further out than this a crop shows only fill; it keeps sums of coordinates within an int. */
#define GST_VOPS_FAR_OUT (1 << 29)

typedef enum GstVopsChannelOrder {
    GST_VOPS_ORDER_RGB,
    GST_VOPS_ORDER_BGR,
} GstVopsChannelOrder;

typedef struct GstVopsResizeSettings {
    GstVopsFillSettings base;
    int width, height, depth;
    VopsResizeMethod method;
    gboolean antialias, pillow_exact;
    VopsFit fit;
    VopsAlign align;
    GstVopsChannelOrder channel_order;
    GstVopsText crop, mean, std;
    VopsWindow window; /* crop-x and its like */
    GstVopsText random_scale, random_ratio;
    guint64 seed;
    gboolean per_region, batch;
    double region_margin;
} GstVopsResizeSettings;

extern const GEnumValue gst_vops_resize_methods[];

void gst_vops_resize_settings_install(gpointer element_class);

/* Whether any of crop-x, crop-y, crop-width and crop-height is not 0. */
gboolean gst_vops_resize_has_window(const GstVopsResizeSettings *settings);

gboolean gst_vops_resize_is_random(const GstVopsResizeSettings *settings);
