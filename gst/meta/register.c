/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/register.h"

#include "meta/boxes_meta.h"
#include "meta/mask.h"
#include "meta/results.h"
#include "meta/shapes_meta.h"
#include "meta/sourcetransform.h"

static gboolean never_follow(G_GNUC_UNUSED GstStructure *fields,
                             G_GNUC_UNUSED const GstVopsStockMove *stock)
{
    return FALSE;
}

static void register_all(void)
{
    gst_vops_meta_register(GST_VOPS_LABELS_META, NULL);
    gst_vops_meta_register(GST_VOPS_MASK_META, gst_vops_mask_follow);
    gst_vops_meta_register(GST_VOPS_NAME_META, NULL);
    gst_vops_meta_register(GST_VOPS_PICTURE_INFO_META, NULL);
    gst_vops_meta_register(GST_VOPS_REGIONS_META, gst_vops_boxes_meta_follow);
    gst_vops_meta_register(GST_VOPS_SEGMENTS_META, NULL);
    gst_vops_meta_register(GST_VOPS_SHAPES_META, gst_vops_shapes_meta_follow);
    gst_vops_meta_register(GST_VOPS_SOURCE_META, gst_vops_source_follow);
    gst_vops_meta_register(GST_VOPS_STILL_META, never_follow);
    gst_vops_meta_register(GST_VOPS_VOLUME_META, NULL);
    gst_vops_meta_register(GST_VOPS_WITNESS_META, NULL);
    /* No tags: the results tell of the frame where they were taken, and stay true of that. */
    gst_vops_meta_register(GST_VOPS_ROI_SUMS_META, NULL);
    gst_vops_meta_register(GST_VOPS_SCORES_META, NULL);
}

void gst_vops_metas_register(void)
{
    static gsize is_done;
    if (!g_once_init_enter(&is_done))
        return;
    /* The plugins and the library for applications each have a copy of this code, and two threads
     * may run two of them at once. The registry has a lock that all the copies can find. */
    GstRegistry *registry = gst_registry_get();
    GST_OBJECT_LOCK(registry);
    register_all();
    GST_OBJECT_UNLOCK(registry);
    g_once_init_leave(&is_done, TRUE);
}
