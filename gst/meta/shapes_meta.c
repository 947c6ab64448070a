/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/shapes_meta.h"

#include "meta/movebox.h"
#include "meta/results.h"
#include "util/error.h"

typedef enum PartKind {
    PART_POLYGON,
    PART_KEYPOINTS,
    PART_CORNERS,
} PartKind;

/* Other languages read the tables "parts" and "points" by these layouts. */
typedef struct Part {
    guint32 box, kind, first, count;
} Part;

G_STATIC_ASSERT(sizeof(Part) == 16 && sizeof(VopsKeypoint) == 24);

typedef struct Tables {
    GArray *parts, *points;
} Tables;

static void begin_part(const Tables *tables, guint box, PartKind kind, guint count)
{
    const Part part = {box, kind, tables->points->len, count};
    g_array_append_val(tables->parts, part);
}

static void add_corners(const Tables *tables, guint box, PartKind kind, const VopsPoint *corners,
                        guint count)
{
    begin_part(tables, box, kind, count);
    for (guint i = 0; i < count; i++) {
        const VopsKeypoint point = {corners[i].x, corners[i].y, VOPS_KEYPOINT_VISIBLE};
        g_array_append_val(tables->points, point);
    }
}

static void add_object(const Tables *tables, guint box, const VopsDetails *details)
{
    for (guint i = 0; details->outline.polygons && i < details->outline.polygons->len; i++) {
        const GArray *polygon = details->outline.polygons->pdata[i];
        add_corners(tables, box, PART_POLYGON, (const VopsPoint *)polygon->data, polygon->len);
    }
    if (details->keypoints) {
        begin_part(tables, box, PART_KEYPOINTS, details->keypoints->len);
        g_array_append_vals(tables->points, details->keypoints->data, details->keypoints->len);
    }
    if (details->is_oriented)
        add_corners(tables, box, PART_CORNERS, details->corners, 4);
}

static GPtrArray *new_objects(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)vops_shapes_unref);
}

/* objects holds a VopsShapes or NULL for each box. */
static void set_objects(GstStructure *fields, GPtrArray *objects)
{
    const Tables tables = {g_array_new(FALSE, FALSE, sizeof(Part)),
                           g_array_new(FALSE, FALSE, sizeof(VopsKeypoint))};
    for (guint i = 0; i < objects->len; i++)
        if (objects->pdata[i])
            add_object(&tables, i, &((const VopsShapes *)objects->pdata[i])->details);
    gst_vops_meta_take_array(fields, "parts", tables.parts);
    gst_vops_meta_take_array(fields, "points", tables.points);
    gst_structure_set(fields, "objects", G_TYPE_PTR_ARRAY, objects, NULL);
}

/* NULL if the meta is not one that this plugin wrote. */
static const GPtrArray *objects_of(const GstStructure *fields)
{
    gsize n_boxes;
    gst_vops_meta_table(fields, "boxes", sizeof(VopsBox), &n_boxes);
    const GValue *value = gst_structure_get_value(fields, "objects");
    const GPtrArray *objects =
        value && G_VALUE_HOLDS(value, G_TYPE_PTR_ARRAY) ? g_value_get_boxed(value) : NULL;
    return objects && objects->len == n_boxes ? objects : NULL;
}

void gst_vops_shapes_meta_write(const GArray *links, GBytes *boxes, GstBuffer *buffer, int width,
                                int height)
{
    guint first = 0;
    while (first < links->len && !g_array_index(links, GstVopsLink, first).shapes)
        first++;
    if (first == links->len)
        return;
    g_autoptr(GPtrArray) objects = new_objects();
    for (guint i = 0; i < links->len; i++)
        g_ptr_array_add(objects, vops_shapes_ref(g_array_index(links, GstVopsLink, i).shapes));
    GstStructure *fields = gst_vops_meta_add(buffer, GST_VOPS_SHAPES_META);
    gst_vops_results_take_table(fields, "boxes", g_bytes_ref(boxes));
    set_objects(fields, objects);
    gst_vops_meta_set_frame(fields, width, height);
}

void gst_vops_shapes_meta_read(GstVopsRegions *regions, const GstStructure *fields,
                               GstBuffer *buffer, gpointer *state)
{
    gpointer next = *state;
    const GstStructure *shapes = gst_vops_meta_next(buffer, GST_VOPS_SHAPES_META, &next);
    const GPtrArray *objects = shapes ? objects_of(shapes) : NULL;
    GBytes *boxes = objects ? gst_vops_meta_bytes(fields, "boxes") : NULL;
    if (!boxes || !g_bytes_equal(boxes, gst_vops_meta_bytes(shapes, "boxes")))
        return;
    *state = next;
    const guint first = regions->boxes->len - objects->len;
    for (guint i = 0; i < objects->len; i++)
        gst_vops_regions_set_shapes(regions, first + i, objects->pdata[i]);
}

void gst_vops_shapes_meta_check_all_read(GstVopsRegions *regions, GstBuffer *buffer, gpointer state)
{
    if (!regions->stale && gst_vops_meta_next(buffer, GST_VOPS_SHAPES_META, &state))
        GST_VOPS_SET_ERROR(&regions->stale, STREAM, FORMAT,
                           "The frame's keypoints, polygons and oriented boxes are left out, "
                           "because another element has rewritten " GST_VOPS_REGIONS_META
                           " or " GST_VOPS_SHAPES_META ". Edit the ROI metas instead.");
}

gboolean gst_vops_shapes_meta_follow(GstStructure *fields, const GstVopsStockMove *stock)
{
    const GPtrArray *objects = objects_of(fields);
    if (!objects)
        return FALSE;
    gsize n_boxes;
    const VopsBox *boxes = gst_vops_meta_table(fields, "boxes", sizeof *boxes, &n_boxes);
    GArray *moved_boxes = g_array_sized_new(FALSE, FALSE, sizeof *boxes, n_boxes);
    g_autoptr(GPtrArray) moved = new_objects();
    for (gsize i = 0; i < n_boxes; i++) {
        VopsBox box = boxes[i];
        if (!gst_vops_move_box(&stock->move, &box))
            continue;
        g_array_append_val(moved_boxes, box);
        g_ptr_array_add(
            moved, vops_shapes_move(objects->pdata[i], &stock->move.matrix, stock->move.visible));
    }
    gst_vops_meta_take_array(fields, "boxes", moved_boxes);
    set_objects(fields, moved);
    return TRUE;
}
