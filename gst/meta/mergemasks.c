/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/mergemasks.h"

#include "model/box.h"
#include "util/error.h"

enum {
    INSTANCE_IDS = G_MAXUINT16 + 1,
};

void gst_vops_merged_masks_init(GstVopsMergedMasks *masks, GArray *own, const GArray *own_boxes,
                                int width, int height)
{
    *masks = (GstVopsMergedMasks){own, .own_boxes = own_boxes, .n_own_boxes = own_boxes->len};
    masks->classes.area = (VopsRect){0, 0, width, height};
    vops_layers_init(&masks->instances, width, height, VOPS_U16);
}

void gst_vops_merged_masks_clear(GstVopsMergedMasks *masks)
{
    g_clear_pointer(&masks->own, g_array_unref);
    gst_vops_mask_clear(&masks->classes);
    vops_layers_clear(&masks->instances);
    g_clear_pointer(&masks->is_taken, g_free);
    g_clear_pointer(&masks->new_ids, g_free);
}

void gst_vops_merged_masks_next_part(GstVopsMergedMasks *masks)
{
    g_clear_pointer(&masks->new_ids, g_free);
}

static void note_own_instances(GstVopsMergedMasks *masks)
{
    masks->is_taken = g_malloc0(INSTANCE_IDS);
    masks->is_taken[0] = TRUE;
    for (guint i = 0; i < masks->n_own_boxes; i++)
        masks->is_taken[g_array_index(masks->own_boxes, VopsBox, i).instance] = TRUE;
    for (guint i = 0; i < masks->own->len; i++) {
        const GstVopsMask *mask = &g_array_index(masks->own, GstVopsMask, i);
        for (int y = 0; mask->kind == GST_VOPS_MASK_INSTANCE && y < mask->image.shape.height; y++)
            for (int x = 0; x < mask->image.shape.width; x++)
                masks->is_taken[vops_id_at(&mask->image, x, y)] = TRUE;
    }
}

guint gst_vops_merged_masks_instance(GstVopsMergedMasks *masks, guint id)
{
    if (id == 0 || (masks->new_ids && masks->new_ids[id]))
        return id ? masks->new_ids[id] : 0;
    if (!masks->is_taken)
        note_own_instances(masks);
    if (!masks->new_ids)
        masks->new_ids = g_new0(guint16, INSTANCE_IDS);
    while (masks->is_taken[id] && masks->last_taken + 1 < INSTANCE_IDS &&
           masks->is_taken[masks->last_taken + 1])
        masks->last_taken++;
    const guint free_id = masks->is_taken[id] ? (masks->last_taken + 1) % INSTANCE_IDS : id;
    masks->is_taken[free_id] = TRUE;
    return masks->new_ids[id] = free_id;
}

gboolean gst_vops_merged_masks_has(const GstVopsMergedMasks *masks, const GstVopsMask *mask)
{
    for (guint i = 0; i < masks->own->len; i++) {
        const GstVopsMask *own = &g_array_index(masks->own, GstVopsMask, i);
        if (own->data == mask->data || (own->serial && own->serial == mask->serial))
            return TRUE;
    }
    return FALSE;
}

/* The canvas starts blank, and gets 16 bits as soon as a part needs them. */
static void prepare_classes(GstVopsMask *canvas, const GstVopsMask *part)
{
    const VopsShape *shape = &canvas->image.shape;
    if (canvas->data && (shape->type == VOPS_U16 || part->image.shape.type == VOPS_U8))
        return;
    g_auto(GstVopsMask) narrow = *canvas;
    if (!narrow.data)
        canvas->ignore_index = part->ignore_index;
    gst_vops_mask_alloc(canvas, part->image.shape.type, canvas->area.width, canvas->area.height);
    for (int y = 0; y < shape->height; y++) {
        void *row = vops_id_row(&canvas->image, y);
        vops_id_fill(&canvas->image, row, 0, shape->width, gst_vops_mask_blank(canvas));
        for (int x = 0; narrow.data && x < shape->width; x++)
            vops_id_set(&canvas->image, row, x, vops_id_at(&narrow.image, x, y));
    }
}

/* Crops overlap, and the background of one must not wipe out the object in another. */
static void paint_classes(GstVopsMask *canvas, const GstVopsMask *part)
{
    prepare_classes(canvas, part);
    const VopsImage to = vops_image_crop(&canvas->image, part->area);
    const guint blank = gst_vops_mask_blank(canvas), part_blank = gst_vops_mask_blank(part);
    for (int y = 0; y < to.shape.height; y++) {
        const void *from = vops_id_row(&part->image, y);
        void *row = vops_id_row(&to, y);
        for (int x = 0; x < to.shape.width; x++) {
            const guint id = vops_id_in_row(&part->image, from, x);
            if (id != part_blank && (id != 0 || vops_id_in_row(&to, row, x) == blank))
                vops_id_set(&to, row, x, id);
        }
    }
}

static gboolean paint_instances(GstVopsMergedMasks *masks, const GstVopsMask *part, GError **error)
{
    VopsLayers *layers = &masks->instances;
    if (layers->planes->len == 0)
        vops_layers_add(layers);
    for (int y = 0; y < part->area.height; y++) {
        const gsize start = (gsize)(part->area.y + y) * layers->width + part->area.x;
        for (int x = 0; x < part->area.width; x++) {
            const guint id = vops_id_at(&part->image, x, y);
            const guint new_id = id ? gst_vops_merged_masks_instance(masks, id) : 0;
            if (id && !new_id)
                return GST_VOPS_FAIL(error, STREAM, FORMAT,
                                     "the frame has more than %d objects with masks", G_MAXUINT16);
            if (new_id)
                vops_layers_push_pixel(layers, start + x, new_id);
        }
    }
    return TRUE;
}

gboolean gst_vops_merged_masks_add(GstVopsMergedMasks *masks, GstVopsMaskMover *mask_mover,
                                   const GstVopsMask *mask, const GstVopsAlignment *alignment,
                                   GError **error)
{
    GstVopsSource source = alignment->moved;
    gst_vops_source_stretch(&source, mask->image.shape.width, mask->image.shape.height);
    GstVopsProjection projection;
    if (!gst_vops_projection_init(&projection, &source, &alignment->target, error))
        return FALSE;
    /* Only the part of the frame that the mask lands on is worked, so a crop costs its own size. */
    g_auto(GstVopsMask)
        moved = {mask->kind, mask->ignore_index, .area = gst_vops_projection_trim(&projection)};
    if (moved.area.width == 0 || moved.area.height == 0)
        return TRUE;
    if (!gst_vops_project_mask(&projection, mask_mover, &mask->image, gst_vops_mask_blank(mask),
                               &moved, error))
        return FALSE;
    if (mask->kind == GST_VOPS_MASK_INSTANCE)
        return paint_instances(masks, &moved, error);
    paint_classes(&masks->classes, &moved);
    return TRUE;
}

void gst_vops_merged_masks_write(GstVopsMergedMasks *masks, GstBuffer *frame)
{
    if (!masks->classes.data && masks->instances.planes->len == 0)
        return;
    gst_vops_meta_remove_all(frame, GST_VOPS_MASK_META);
    if (masks->classes.data)
        gst_vops_mask_attach(&masks->classes, frame);
    gst_vops_mask_attach_layers(&masks->instances, frame, masks->instances.width,
                                masks->instances.height);
    for (guint i = 0; i < masks->own->len; i++)
        gst_vops_mask_attach(&g_array_index(masks->own, GstVopsMask, i), frame);
}
