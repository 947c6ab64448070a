/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/boxes_meta.h"

#include "meta/analytics.h"
#include "meta/movebox.h"
#include "meta/shapes_meta.h"

/* Other languages read the table by this layout. */
G_STATIC_ASSERT(sizeof(VopsBox) == 56);

guint32 gst_vops_box_origin(const VopsBox *box, int frame_width, int frame_height, guint32 known)
{
    if (known)
        return known;
    /* Hashes the frame's size and the record, which has no padding. Every box of every frame comes
     * here, so it goes a word at a time. The shift brings a double's high bits down. */
    guint64 words[sizeof *box / sizeof(guint64)];
    memcpy(words, box, sizeof words);
    guint64 hash = (guint64)frame_width << 16 | (guint32)frame_height;
    for (gsize i = 0; i < G_N_ELEMENTS(words); i++) {
        hash ^= words[i];
        hash = (hash ^ hash >> 32) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
    }
    return MAX((guint32)(hash >> 32), 1);
}

/* The box around keypoints in a row has no area, but it lasts as long as one of them does. */
static gboolean move_flat_box(const GstVopsMove *move, const VopsShapes *shapes, VopsBox *box)
{
    g_autoptr(VopsShapes) moved = gst_vops_move_shapes(move, shapes);
    VopsBox around = *box;
    around.width = -1;
    vops_details_enclose(&moved->details, &around);
    if (around.width >= 0)
        *box = around;
    return around.width >= 0;
}

gboolean gst_vops_move_linked_box(const GstVopsMove *move, const GstVopsLink *link, VopsBox *box)
{
    const VopsDetails *details = link->shapes ? &link->shapes->details : NULL;
    VopsPoint corners[4];
    if (link->relations && gst_vops_analytics_corners(link, corners))
        return gst_vops_move_corners(move, corners, box);
    if (details && details->is_oriented)
        return gst_vops_move_corners(move, details->corners, box);
    if (details && details->keypoints && (box->width == 0 || box->height == 0))
        return move_flat_box(move, link->shapes, box);
    return gst_vops_move_box(move, box);
}

static void take_tables(GstStructure *fields, GArray *boxes, GArray *mirrors)
{
    gst_structure_set(fields, "n-boxes", G_TYPE_INT, (int)boxes->len, NULL);
    gst_vops_meta_take_array(fields, "boxes", boxes);
    gst_vops_meta_take_array(fields, "mirror", mirrors);
}

static GstVideoRegionOfInterestMeta *add_roi(GstBuffer *buffer, const GstVopsMirror *mirror)
{
    GstVideoRegionOfInterestMeta *roi = gst_buffer_add_video_region_of_interest_meta_id(
        buffer, mirror->label, mirror->rect.x, mirror->rect.y, mirror->rect.width,
        mirror->rect.height);
    roi->id = mirror->id;
    return roi;
}

/* DL Streamer repeats the box in its params, as shares of the frame, and prefers that copy. */
static GstStructure *copy_params(const GstStructure *params, const VopsBox *box, int width,
                                 int height)
{
    GstStructure *copy = gst_structure_copy(params);
    if (gst_structure_has_name(copy, "detection") && gst_structure_has_field(copy, "x_min"))
        gst_structure_set(copy, "x_min", G_TYPE_DOUBLE, box->x / width, "x_max", G_TYPE_DOUBLE,
                          (box->x + box->width) / width, "y_min", G_TYPE_DOUBLE, box->y / height,
                          "y_max", G_TYPE_DOUBLE, (box->y + box->height) / height, NULL);
    return copy;
}

static GstVopsMirror mirror_of(const VopsBox *box, guint index, const GstVopsLink *link)
{
    /* ROI meta has no negative numbers. */
    const VopsRect pixels = gst_vops_box_pixels(box);
    const VopsRect rect = {MAX(pixels.x, 0), MAX(pixels.y, 0),
                           MAX(pixels.width + MIN(pixels.x, 0), 0),
                           MAX(pixels.height + MIN(pixels.y, 0), 0)};
    const gboolean id_fits = box->id >= G_MININT32 && box->id <= G_MAXINT32;
    const gint32 id = link->roi ? link->roi->id + link->id_shift
                      : id_fits ? (gint32)box->id
                                : (gint32)index;
    return (GstVopsMirror){
        index, id, box->label, rect, .is_detection = link->is_detection, .origin = link->origin};
}

void gst_vops_boxes_meta_write(GstVopsRegions *regions, GstBuffer *buffer, int width, int height)
{
    GArray *boxes = regions->boxes;
    GArray *mirrors = g_array_sized_new(FALSE, FALSE, sizeof(GstVopsMirror),
                                        MIN(boxes->len, GST_VOPS_MAX_MIRRORED));
    GstStructure *fields = gst_vops_meta_add_witnessed(buffer, GST_VOPS_REGIONS_META);
    for (guint i = 0; i < boxes->len; i++) {
        const GstVopsLink *link = &g_array_index(regions->links, GstVopsLink, i);
        /* Past the limit a box keeps what it has in other metas, and gains none. */
        if (i >= GST_VOPS_MAX_MIRRORED && !link->roi && !link->is_detection)
            continue;
        const VopsBox *box = &g_array_index(boxes, VopsBox, i);
        const GstVopsMirror mirror = mirror_of(box, i, link);
        g_array_append_val(mirrors, mirror);
        GstVideoRegionOfInterestMeta *roi = add_roi(buffer, &mirror);
        if (!link->roi)
            continue;
        roi->parent_id = link->roi->parent_id;
        for (const GList *params = link->roi->params; params; params = params->next)
            gst_video_region_of_interest_meta_add_param(
                roi, copy_params(params->data, box, width, height));
    }
    gst_vops_meta_set_frame(fields, width, height);
    if (regions->stale)
        gst_structure_set(fields, "stale", G_TYPE_BOOLEAN, TRUE, NULL);
    take_tables(fields, g_steal_pointer(&regions->boxes), mirrors);
    gst_vops_shapes_meta_write(regions->links, gst_vops_meta_bytes(fields, "boxes"), buffer, width,
                               height);
    gst_vops_regions_free(regions);
}

/* The stock element moves the ROI metas too, and not exactly. So that this does not pass for an
 * edit, the note goes through the very same function. */
static void predict(GstVopsMirror *mirror, const GstVopsStockMove *stock, GstBuffer *before,
                    GstBuffer *after)
{
    GstMeta *roi = &add_roi(before, mirror)->meta;
    if (!roi->info->transform_func(after, roi, before, stock->type, stock->data)) {
        /* Most elements now drop it; videoscale tries again, as a stretch. */
        mirror->may_be_lost = TRUE;
        roi->info->transform_func(after, roi, before, gst_video_meta_transform_scale_get_quark(),
                                  (gpointer)&stock->sizes);
    }
    GstVideoRegionOfInterestMeta *moved = gst_buffer_get_video_region_of_interest_meta(after);
    if (moved) {
        mirror->rect = gst_vops_roi_rect(moved);
        gst_buffer_remove_meta(after, &moved->meta);
    }
    gst_buffer_remove_meta(before, roi);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see what g_auto frees. */
gboolean gst_vops_boxes_meta_follow(GstStructure *fields, const GstVopsStockMove *stock)
{
    gsize n_boxes, n_mirrors;
    const VopsBox *boxes = gst_vops_meta_table(fields, "boxes", sizeof *boxes, &n_boxes);
    const GstVopsMirror *mirrors =
        gst_vops_meta_table(fields, "mirror", sizeof *mirrors, &n_mirrors);
    GArray *moved = g_array_sized_new(FALSE, FALSE, sizeof *boxes, n_boxes);
    GArray *predicted = g_array_sized_new(FALSE, FALSE, sizeof *mirrors, n_mirrors);
    g_autofree guint32 *places = g_new(guint32, n_boxes);
    for (gsize i = 0; i < n_boxes; i++) {
        VopsBox box = boxes[i];
        places[i] = gst_vops_move_box(&stock->move, &box) ? moved->len : GST_VOPS_NO_BOX;
        if (places[i] != GST_VOPS_NO_BOX)
            g_array_append_val(moved, box);
    }
    g_autoptr(GstBuffer) before = gst_buffer_new();
    g_autoptr(GstBuffer) after = gst_buffer_new();
    for (gsize i = 0; i < n_mirrors; i++) {
        GstVopsMirror mirror = mirrors[i];
        if (mirror.box < n_boxes)
            mirror.origin = gst_vops_box_origin(&boxes[mirror.box], stock->move.in_width,
                                                stock->move.in_height, mirror.origin);
        mirror.box = mirror.box < n_boxes ? places[mirror.box] : GST_VOPS_NO_BOX;
        predict(&mirror, stock, before, after);
        g_array_append_val(predicted, mirror);
    }
    take_tables(fields, moved, predicted);
    return TRUE;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
