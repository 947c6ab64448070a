/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The warp of one plane, with the two steps that may go with it. Before it, a filtered resize takes
 * over the shrinking. After it, the fill covers what lies beyond the horizon. */
#pragma once

#include <visionops/resize.h>

#include "base/filter/sampling.h"

/* Zero is a closed one. */
typedef struct GstVopsPlaneWarper {
    GstVopsBackend *backend;
    VopsWarpParams params;
    gboolean antialiases;
    VopsWarp *warp;

    VopsResize *shrink; /* NULL unless the warp reads the small image */
    VopsImage small;

    GstVopsRemapper cover;
    VopsImage uncovered;
    VopsMatrix covered_matrix; /* that the cover's map was made for */
} GstVopsPlaneWarper;

/* Takes over the parameters' fill. It must be closed even if this fails. */
gboolean gst_vops_plane_warper_open(GstVopsPlaneWarper *warper, GstVopsBackend *backend,
                                    VopsWarpParams params, gboolean antialiases, GError **error);
void gst_vops_plane_warper_close(GstVopsPlaneWarper *warper);

/* has_horizon is that of a VopsRoute. */
gboolean gst_vops_plane_warper_run(GstVopsPlaneWarper *warper, VopsMatrix matrix,
                                   gboolean has_horizon, const VopsImage *src, const VopsImage *dst,
                                   GError **error);
