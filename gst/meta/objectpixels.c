/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/objectpixels.h"

static void add_scaled_polygon(GArray *spans, const VopsPoint *points, guint count, double scale,
                               VopsRect frame)
{
    VopsPoint *scaled = g_new(VopsPoint, count);
    for (guint i = 0; i < count; i++)
        scaled[i] = (VopsPoint){points[i].x * scale, points[i].y * scale};
    vops_spans_add_polygon(spans, scaled, count, frame);
    g_free(scaled);
}

gboolean gst_vops_object_add_pixels(GArray *spans, const VopsBox *box, const VopsShapes *shapes,
                                    GHashTable *instances, double scale, VopsRect frame)
{
    const GArray *traced = g_hash_table_lookup(instances, GUINT_TO_POINTER(box->instance));
    const GPtrArray *polygons = shapes ? shapes->details.outline.polygons : NULL;
    if (traced) {
        g_array_append_vals(spans, traced->data, traced->len);
    } else if (polygons) {
        for (guint i = 0; i < polygons->len; i++) {
            const GArray *polygon = polygons->pdata[i];
            add_scaled_polygon(spans, (const VopsPoint *)polygon->data, polygon->len, scale, frame);
        }
    } else if (shapes && shapes->details.is_oriented) {
        add_scaled_polygon(spans, shapes->details.corners, 4, scale, frame);
    } else {
        return FALSE;
    }
    return TRUE;
}

static void trace_row(GHashTable *instances, const GstVopsMask *mask, int y)
{
    const VopsSpan row = {y, mask->area.x, mask->area.x + mask->area.width};
    for (VopsIdRuns runs = vops_id_runs(&mask->image, mask->area, row); vops_id_runs_next(&runs);) {
        if (runs.id == 0)
            continue;
        GArray *spans = g_hash_table_lookup(instances, GUINT_TO_POINTER(runs.id));
        if (!spans) {
            spans = vops_spans_new();
            g_hash_table_insert(instances, GUINT_TO_POINTER(runs.id), spans);
        }
        g_array_append_val(spans, runs.span);
    }
}

GHashTable *gst_vops_instances_trace(const GArray *own_masks)
{
    GHashTable *instances = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < own_masks->len; i++) {
        const GstVopsMask *mask = &g_array_index(own_masks, GstVopsMask, i);
        for (int y = 0; mask->kind == GST_VOPS_MASK_INSTANCE && y < mask->area.height; y++)
            trace_row(instances, mask, y);
    }
    return instances;
}
