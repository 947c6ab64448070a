/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/mask.h"

#include "meta/analytics.h"
#include "meta/movebox.h"
#include "meta/movemask.h"
#include "meta/results.h"
#include "model/classes.h"
#include "util/error.h"

static const char *const kind_names[] = {"class", "instance"};

void gst_vops_mask_take_samples(GstVopsMask *mask, VopsShape shape, GBytes *data)
{
    mask->data = data;
    mask->image =
        vops_image_resolve(&(VopsImage){(void *)g_bytes_get_data(data, NULL), .shape = shape});
}

void gst_vops_mask_alloc(GstVopsMask *mask, VopsSampleType type, int width, int height)
{
    const VopsShape shape = {type, .width = width, .height = height};
    const gsize size = vops_shape_bytes(&shape);
    gst_vops_mask_take_samples(mask, shape, g_bytes_new_take(g_malloc(size), size));
}

void gst_vops_mask_copy_image(GstVopsMask *mask, const VopsImage *image)
{
    gst_vops_mask_alloc(mask, image->shape.type, image->shape.width, image->shape.height);
    for (int y = 0; y < image->shape.height; y++)
        memcpy(vops_id_row(&mask->image, y), vops_id_row(image, y), mask->image.row_stride);
}

void gst_vops_mask_clear(GstVopsMask *mask)
{
    g_clear_pointer(&mask->data, g_bytes_unref);
}

int gst_vops_mask_blank(const GstVopsMask *mask)
{
    if (mask->kind == GST_VOPS_MASK_INSTANCE)
        return 0;
    return mask->ignore_index >= 0 ? mask->ignore_index : VOPS_USUAL_IGNORE_INDEX;
}

static void write_fields(const GstVopsMask *mask, GstStructure *fields)
{
    const VopsShape *shape = &mask->image.shape;
    gst_structure_set(fields, "kind", G_TYPE_STRING, kind_names[mask->kind], "width", G_TYPE_INT,
                      shape->width, "height", G_TYPE_INT, shape->height, "depth", G_TYPE_INT,
                      shape->type == VOPS_U8 ? 8 : 16, "ignore-index", G_TYPE_INT,
                      mask->ignore_index, NULL);
    /* GStreamer does the counting, since the plugins and the library each have a copy of this code.
     */
    const guint serial = mask->serial ? mask->serial : gst_util_seqnum_next();
    gst_structure_set(fields, "serial", G_TYPE_UINT, serial, NULL);
    gst_vops_results_take_table(fields, "data", g_bytes_ref(mask->data));
    gst_vops_meta_set_frame(fields, mask->area.width, mask->area.height);
}

static GstVopsMaskKind kind_of(const GstStructure *fields)
{
    return g_strcmp0(gst_structure_get_string(fields, "kind"), "instance") == 0
               ? GST_VOPS_MASK_INSTANCE
               : GST_VOPS_MASK_CLASS;
}

/* An application may have written them. */
static gboolean read_fields(GstVopsMask *mask, const GstStructure *fields, int width, int height,
                            GError **error)
{
    *mask = (GstVopsMask){kind_of(fields), -1, .area = {0, 0, width, height}};
    if (!gst_vops_meta_check(fields, "mask", width, height, error))
        return FALSE;
    VopsShape shape = {0};
    int depth = 8;
    gst_structure_get_int(fields, "width", &shape.width);
    gst_structure_get_int(fields, "height", &shape.height);
    gst_structure_get_int(fields, "depth", &depth);
    gst_structure_get_int(fields, "ignore-index", &mask->ignore_index);
    gst_structure_get_uint(fields, "serial", &mask->serial);
    shape.type = depth == 8 ? VOPS_U8 : VOPS_U16;
    GBytes *data = gst_vops_meta_bytes(fields, "data");
    if (!data || (depth != 8 && depth != 16) || vops_shape_check(&shape) != VOPS_OK ||
        g_bytes_get_size(data) != vops_shape_bytes(&shape))
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "the data of a " GST_VOPS_MASK_META
                             " is not the %dx%d samples of 8 or 16 bits that it must be",
                             shape.width, shape.height);
    gst_vops_mask_take_samples(mask, shape, g_bytes_ref(data));
    return TRUE;
}

void gst_vops_mask_attach(const GstVopsMask *mask, GstBuffer *buffer)
{
    write_fields(mask, gst_vops_meta_add_witnessed(buffer, GST_VOPS_MASK_META));
}

void gst_vops_mask_attach_layers(VopsLayers *layers, GstBuffer *buffer, int width, int height)
{
    const VopsShape shape = {layers->type, .width = layers->width, .height = layers->height};
    for (guint i = 0; i < layers->planes->len; i++) {
        g_auto(GstVopsMask) mask = {GST_VOPS_MASK_INSTANCE, -1, .area = {0, 0, width, height}};
        gst_vops_mask_take_samples(
            &mask, shape,
            g_bytes_new_take(g_steal_pointer(&layers->planes->pdata[i]), vops_shape_bytes(&shape)));
        gst_vops_mask_attach(&mask, buffer);
    }
}

static gboolean remove_if_of_kind(G_GNUC_UNUSED GstBuffer *buffer, GstMeta **meta, gpointer kind)
{
    if ((*meta)->info == gst_meta_get_info(GST_VOPS_MASK_META) &&
        kind_of(gst_custom_meta_get_structure((GstCustomMeta *)*meta)) == *(GstVopsMaskKind *)kind)
        *meta = NULL;
    return TRUE;
}

gboolean gst_vops_mask_remove_kind(GstBuffer *buffer, GstVopsMaskKind kind)
{
    const GType api = gst_meta_get_info(GST_VOPS_MASK_META)->api;
    const guint before = gst_buffer_get_n_meta(buffer, api);
    gst_buffer_foreach_meta(buffer, remove_if_of_kind, &kind);
    return gst_buffer_get_n_meta(buffer, api) < before;
}

GArray *gst_vops_masks_read_own(GstBuffer *buffer, int width, int height, GError **warning)
{
    GArray *masks = g_array_new(FALSE, FALSE, sizeof(GstVopsMask));
    g_array_set_clear_func(masks, (GDestroyNotify)gst_vops_mask_clear);
    gst_vops_meta_check_kept(buffer, GST_VOPS_MASK_META, "mask", *warning ? NULL : warning);
    gpointer state = NULL;
    for (const GstStructure *fields;
         (fields = gst_vops_meta_next(buffer, GST_VOPS_MASK_META, &state));) {
        GstVopsMask mask;
        if (read_fields(&mask, fields, width, height, *warning ? NULL : warning))
            g_array_append_val(masks, mask);
    }
    return masks;
}

GArray *gst_vops_masks_read(GstBuffer *buffer, int width, int height, GError **warning)
{
    GArray *masks = gst_vops_masks_read_own(buffer, width, height, warning);
    gst_vops_analytics_read_masks(masks, buffer, warning);
    return masks;
}

GstVopsMaskKind gst_vops_masks_first_kind(const GArray *masks)
{
    for (guint i = 0; i < masks->len; i++)
        if (g_array_index(masks, GstVopsMask, i).kind == GST_VOPS_MASK_CLASS)
            return GST_VOPS_MASK_CLASS;
    return GST_VOPS_MASK_INSTANCE;
}

void gst_vops_masks_keep_kind(GArray *masks, GstVopsMaskKind kind)
{
    for (guint i = masks->len; i-- > 0;)
        if (g_array_index(masks, GstVopsMask, i).kind != kind)
            g_array_remove_index(masks, i);
}

gboolean gst_vops_mask_follow(GstStructure *fields, const GstVopsStockMove *stock)
{
    const GstVopsMove *move = &stock->move;
    if (gst_vops_move_is_stretch(move))
        return TRUE;
    g_auto(GstVopsMaskMover) mask_mover = {0};
    g_auto(GstVopsMask) mask = {0};
    g_auto(GstVopsMask) moved = {0};
    if (!read_fields(&mask, fields, move->in_width, move->in_height, NULL) ||
        !gst_vops_mask_mover_move(&mask_mover, &mask, move, &moved, NULL))
        return FALSE;
    write_fields(&moved, fields);
    return TRUE;
}
