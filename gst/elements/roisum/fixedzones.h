/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The zones that roisum's properties give, placed on a frame. */
#pragma once

#include "formats/boxes/fixedboxes.h"
#include "model/zones.h"
#include "props/settings.h"

/* A part of the element's settings. */
typedef struct GstVopsZoneSettings {
    GstVopsText rois, polygons, location, grid, reference_size;
    VopsBoxFormat box_format;
    double spatial_scale;
} GstVopsZoneSettings;

/* Each gives a GstVopsSize. */
GBytes *gst_vops_zone_grid_parse(const char *text, GError **error);
GBytes *gst_vops_zone_reference_parse(const char *text, GError **error);

/* Zero stands for none, and the frame's boxes are then the zones. */
typedef struct GstVopsFixedZones {
    /* Of VopsBox, with the zones' labels. The first n_listed are not the grid's, and are still to
     * be multiplied by spatial-scale. */
    GArray *boxes;
    guint n_listed;
    VopsZones zones;
    /* For drawing, in the frame's pixels: the VopsPoint of all polygons, and a gint32 for each zone
     * that counts its points. Both are NULL if there is no polygon. */
    GBytes *points, *point_counts;
} GstVopsFixedZones;

/* Fails for settings that are wrong on any frame. */
gboolean gst_vops_fixed_zones_check(const GstVopsZoneSettings *settings, GError **error);

/* Whether all zones are stretched to each frame's size. */
gboolean gst_vops_fixed_zones_follow_frame(const GstVopsZoneSettings *settings);

/* Clear the zones whatever is returned. */
gboolean gst_vops_fixed_zones_place(GstVopsFixedZones *fixed, const GstVopsZoneSettings *settings,
                                    int width, int height, GError **error);
void gst_vops_fixed_zones_clear(GstVopsFixedZones *fixed);
