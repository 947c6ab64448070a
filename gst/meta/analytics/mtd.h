/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the files of this folder share. */
#pragma once

#include <gst/analytics/analytics.h>

#include "meta/analytics.h"

/* Turned detections and segmentation came with 1.26. */
#define GST_VOPS_HAS_SEGMENTATION GST_CHECK_VERSION(1, 26, 0)

/* Each of the buffer's relation metas in turn, and then NULL. *state starts as NULL. */
static inline GstAnalyticsRelationMeta *gst_vops_relations_next(GstBuffer *buffer, gpointer *state)
{
    return (GstAnalyticsRelationMeta *)gst_buffer_iterate_meta_filtered(
        buffer, state, GST_ANALYTICS_RELATION_META_API_TYPE);
}

/* In either direction. */
static inline gboolean gst_vops_are_related(GstAnalyticsRelationMeta *meta, guint a, guint b)
{
    return gst_analytics_relation_meta_get_relation(meta, a, b) != GST_ANALYTICS_REL_TYPE_NONE ||
           gst_analytics_relation_meta_get_relation(meta, b, a) != GST_ANALYTICS_REL_TYPE_NONE;
}

/* Adds the detection of the link to another meta, where the move has taken it and its box. */
gboolean gst_vops_detection_add(GstAnalyticsRelationMeta *meta, const GstVopsLink *link,
                                const VopsBox *moved, const GstVopsMove *move,
                                GstAnalyticsMtd *added);

gboolean gst_vops_is_segmentation(GstAnalyticsMtd *mtd);
gboolean gst_vops_is_class_segmentation(GstAnalyticsMtd *mtd);

/* Likewise for a segmentation. added->meta stays NULL if it has left the frame. */
gboolean gst_vops_segmentation_add(GstAnalyticsRelationMeta *meta, GstAnalyticsMtd *segmentation,
                                   GstVopsMaskMover *mask_mover, const GstVopsMove *move,
                                   GstAnalyticsMtd *added, GError **error);
