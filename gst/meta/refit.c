/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/refit.h"

#include "meta/mask.h"
#include "util/debug.h"

/* extents holds a VopsExtent for each instance id, in the frame's coordinates. */
static void include_mask(GArray *extents, const GstVopsMask *mask)
{
    const VopsImage *ids = &mask->image;
    const double across = (double)mask->area.width / ids->shape.width;
    const double down = (double)mask->area.height / ids->shape.height;
    for (int y = 0; y < ids->shape.height; y++) {
        const void *row = vops_id_row(ids, y);
        for (int start = 0, end = 0; start < ids->shape.width; start = end) {
            const guint id = vops_id_in_row(ids, row, start);
            while (end < ids->shape.width && vops_id_in_row(ids, row, end) == id)
                end++;
            while (extents->len <= id)
                g_array_append_vals(extents, &VOPS_NO_EXTENT, 1);
            VopsExtent *extent = &g_array_index(extents, VopsExtent, id);
            vops_extent_include(extent, start * across, y * down);
            vops_extent_include(extent, end * across, (y + 1) * down);
        }
    }
}

static gboolean touches_edge(const VopsBox *box, VopsRect visible)
{
    const double margin = 1e-6;
    return box->x < visible.x + margin || box->y < visible.y + margin ||
           box->x + box->width > visible.x + visible.width - margin ||
           box->y + box->height > visible.y + visible.height - margin;
}

/* Gives FALSE if nothing of the object is left. */
static gboolean refit_box(VopsBox *box, const VopsShapes *shapes, const GArray *extents,
                          VopsRect visible)
{
    const gboolean has_mask = box->instance && extents->len > 0;
    const gboolean has_polygons = shapes && shapes->details.outline.polygons;
    VopsExtent extent = has_mask && box->instance < extents->len
                            ? g_array_index(extents, VopsExtent, box->instance)
                            : VOPS_NO_EXTENT;
    if (extent.left > extent.right && has_polygons)
        extent = vops_outline_extent(&shapes->details.outline);
    vops_box_set_extent(box, extent);
    /* A mask also has no pixels if its object is too small to cover a pixel's centre. */
    return extent.left <= extent.right ||
           !(has_polygons || (has_mask && touches_edge(box, visible)));
}

GstVopsRegions *gst_vops_regions_refit(GstElement *element, const GstVopsRegions *moved,
                                       const GArray *masks, const GstVopsMove *move)
{
    g_autoptr(GArray) extents = g_array_new(FALSE, FALSE, sizeof(VopsExtent));
    for (guint i = 0; i < masks->len; i++)
        if (g_array_index(masks, GstVopsMask, i).kind == GST_VOPS_MASK_INSTANCE)
            include_mask(extents, &g_array_index(masks, GstVopsMask, i));
    GstVopsRegions *refitted = gst_vops_regions_new(moved->boxes->len);
    for (guint i = 0; i < moved->boxes->len; i++) {
        VopsBox box = g_array_index(moved->boxes, VopsBox, i);
        const GstVopsLink link = g_array_index(moved->links, GstVopsLink, i);
        if (refit_box(&box, link.shapes, extents, move->visible))
            gst_vops_regions_append(refitted, &box, link);
        else
            GST_VOPS_DEBUG(element,
                           "dropped the box " GST_VOPS_BOX_FORMAT
                           ", because none of its mask is left in the picture",
                           GST_VOPS_BOX_ARGS(box));
    }
    return refitted;
}
