/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For a GStreamer that has no analytics library. */
#include "meta/analytics.h"

GType gst_vops_analytics_api(void)
{
    return G_TYPE_NONE;
}

void gst_vops_analytics_read_boxes(G_GNUC_UNUSED GstVopsRegions *regions,
                                   G_GNUC_UNUSED GstBuffer *buffer, G_GNUC_UNUSED int width,
                                   G_GNUC_UNUSED int height)
{
}

void gst_vops_analytics_read_masks(G_GNUC_UNUSED GArray *masks, G_GNUC_UNUSED GstBuffer *buffer,
                                   G_GNUC_UNUSED GError **warning)
{
}

gboolean gst_vops_analytics_corners(G_GNUC_UNUSED const GstVopsLink *link,
                                    G_GNUC_UNUSED VopsPoint corners[4])
{
    return FALSE;
}

gboolean gst_vops_analytics_carry(G_GNUC_UNUSED GstVopsMaskMover *mask_mover,
                                  G_GNUC_UNUSED const GstVopsMove *move,
                                  G_GNUC_UNUSED const GstVopsRegions *moved,
                                  G_GNUC_UNUSED GstBuffer *in, G_GNUC_UNUSED GstBuffer *out,
                                  G_GNUC_UNUSED gboolean joins, G_GNUC_UNUSED GError **warning,
                                  G_GNUC_UNUSED GError **error)
{
    return TRUE;
}
