/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the two warps share: how they sample, and how they run a map on any back end. */
#pragma once

#include <visionops/remap.h>

#include "base/filter/fill.h"

/* The first member of such an element's settings. */
typedef struct GstVopsSamplingSettings {
    GstVopsFillSettings fill;
    VopsWarpMethod method;
    VopsBorder border;
    gboolean refit_boxes;
} GstVopsSamplingSettings;

/* Installs method, border and refit-boxes, and the properties of fill.h. */
void gst_vops_sampling_install(gpointer element_class);

/* For configure. Gives the parameters for one plane, whose fill the caller frees, and tells the
 * filter's move of the border. */
gboolean gst_vops_sampling_plan(GstVopsFilter *filter, int plane, VopsWarpParams *params,
                                GError **error);

/* Between the coordinates of a plane and those of the picture. */
VopsMatrix gst_vops_plane_to_picture(const GstVopsPlane *plane);
VopsMatrix gst_vops_picture_to_plane(const GstVopsPlane *plane);

/* A remap plan with its map. Zero is a closed one. */
typedef struct GstVopsRemapper {
    GstVopsBackend *backend;
    VopsRemap *plan;
    GBytes *positions;
    VopsImage on_host, on_device;
} GstVopsRemapper;

gboolean gst_vops_remapper_open(GstVopsRemapper *remapper, GstVopsBackend *backend,
                                const VopsWarpParams *params, GError **error);
void gst_vops_remapper_close(GstVopsRemapper *remapper);

/* The positions are two floats for each output pixel, with no gaps. It keeps a reference. */
gboolean gst_vops_remapper_set_map(GstVopsRemapper *remapper, GBytes *positions, GError **error);

gboolean gst_vops_remapper_run(GstVopsRemapper *remapper, const VopsImage *src,
                               const VopsImage *dst, GError **error);
