/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/common.h"

#include "meta/movebox.h"
#include "meta/results.h"
#include "util/error.h"

/* Before 1.28 videoscale reports a stretch even when it adds borders, which it does by default
 * wherever the shape on the screen changes by a pixel or more. */
static gboolean may_have_borders(const GstVideoMetaTransform *sizes)
{
    const GstVideoInfo *in = sizes->in_info, *out = sizes->out_info;
    const double widening = ((double)out->width * out->par_n / out->par_d / out->height) /
                            ((double)in->width * in->par_n / in->par_d / in->height);
    return widening > 1 ? out->width * (1 - 1 / widening) >= 1 : out->height * (1 - widening) >= 1;
}

#if GST_CHECK_VERSION(1, 28, 0)
/* videoflip's matrix is for pixel indices, and so puts a mirrored edge at -1 instead of 0. */
static void mend_mirrored_row(double row[3], const GstVideoRectangle *in)
{
    const double lowest = MIN(row[0], 0) * in->w + MIN(row[1], 0) * in->h + row[2];
    if (row[0] + row[1] == -1 && row[0] * row[1] == 0 && lowest == -1)
        row[2] += 1;
}

static GstVopsMove move_of_matrix(const GstVideoMetaTransformMatrix *stock,
                                  const GstVideoMetaTransform *sizes)
{
    const GstVideoRectangle *in = &stock->in_rectangle, *out = &stock->out_rectangle;
    VopsMatrix matrix;
    for (int i = 0; i < 9; i++)
        matrix.m[i / 3][i % 3] = stock->matrix[i / 3][i % 3];
    /* A plain scale comes in single precision, and the rectangles give it exactly. */
    const double scales[2] = {(double)out->w / in->w, (double)out->h / in->h};
    for (int axis = 0; axis < 2; axis++) {
        if (fabs(matrix.m[axis][axis] / scales[axis] - 1) < 1e-6)
            matrix.m[axis][axis] = scales[axis];
        mend_mirrored_row(matrix.m[axis], in);
    }
    matrix = vops_matrix_then(vops_matrix_translate(-in->x, -in->y), matrix);
    GstVopsMove move = gst_vops_move_new(
        vops_matrix_then(matrix, vops_matrix_translate(out->x, out->y)), sizes->in_info->width,
        sizes->in_info->height, sizes->out_info->width, sizes->out_info->height);
    move.visible = vops_rect_intersect(move.visible, (VopsRect){out->x, out->y, out->w, out->h});
    return move;
}
#endif

/* FALSE for a kind of change that is not known. */
static gboolean read_stock_move(GstVopsStockMove *stock, gboolean *is_certain)
{
#if GST_CHECK_VERSION(1, 28, 0)
    if (GST_VIDEO_META_TRANSFORM_IS_MATRIX(stock->type)) {
        const GstVideoMetaTransformMatrix *matrix = stock->data;
        stock->sizes = (GstVideoMetaTransform){(GstVideoInfo *)matrix->in_info,
                                               (GstVideoInfo *)matrix->out_info};
        stock->move = move_of_matrix(matrix, &stock->sizes);
        *is_certain = TRUE;
        return TRUE;
    }
#endif
    if (!GST_VIDEO_META_TRANSFORM_IS_SCALE(stock->type))
        return FALSE;
    stock->sizes = *(GstVideoMetaTransform *)stock->data;
    const GstVideoInfo *in = stock->sizes.in_info, *out = stock->sizes.out_info;
    stock->move = gst_vops_move_stretch(in->width, in->height, out->width, out->height);
    *is_certain = !may_have_borders(&stock->sizes);
    return TRUE;
}

static gboolean transform(GstBuffer *out, GstCustomMeta *meta, G_GNUC_UNUSED GstBuffer *in,
                          GQuark type, gpointer data, gpointer follow)
{
    GstVopsStockMove stock = {.type = type, .data = data};
    gboolean is_certain = TRUE;
    if (!GST_META_TRANSFORM_IS_COPY(type) && !read_stock_move(&stock, &is_certain))
        return FALSE;
    const GstStructure *original = gst_custom_meta_get_structure(meta);
    GstStructure *fields = gst_custom_meta_get_structure(
        (GstCustomMeta *)gst_buffer_add_meta(out, meta->meta.info, NULL));
    for (int i = 0; i < gst_structure_n_fields(original); i++) {
        const char *field = gst_structure_nth_field_name(original, i);
        gst_structure_set_value(fields, field, gst_structure_get_value(original, field));
    }
    if (GST_META_TRANSFORM_IS_COPY(type))
        return TRUE;

    const GstVopsMove *move = &stock.move;
    is_certain &= gst_vops_meta_check(fields, "", move->in_width, move->in_height, NULL);
    if (!gst_vops_move_is_idle(move))
        is_certain &= ((GstVopsFollow)follow)(fields, &stock);
    gst_vops_meta_set_frame(fields, move->out_width, move->out_height);
    gst_structure_set(fields, "stale", G_TYPE_BOOLEAN, !is_certain, NULL);
    return TRUE;
}

void gst_vops_meta_register(const char *name, GstVopsFollow follow)
{
    static const char *no_tags[] = {NULL};
    static const char *geometry_tags[] = {GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
                                          GST_META_TAG_VIDEO_ORIENTATION_STR, NULL};
    if (!gst_meta_get_info(name))
        gst_meta_register_custom(name, follow ? geometry_tags : no_tags, follow ? transform : NULL,
                                 follow, NULL);
}

GstStructure *gst_vops_meta_add(GstBuffer *buffer, const char *name)
{
    return gst_custom_meta_get_structure(gst_buffer_add_custom_meta(buffer, name));
}

static gboolean remove_if_of(G_GNUC_UNUSED GstBuffer *buffer, GstMeta **meta, gpointer info)
{
    if ((*meta)->info == info)
        *meta = NULL;
    return TRUE;
}

void gst_vops_meta_remove_all(GstBuffer *buffer, const char *name)
{
    gst_buffer_foreach_meta(buffer, remove_if_of, (gpointer)gst_meta_get_info(name));
    GstStructure *witness = gst_vops_meta_first(buffer, GST_VOPS_WITNESS_META);
    if (witness)
        gst_structure_remove_field(witness, name);
}

GstStructure *gst_vops_meta_add_witnessed(GstBuffer *buffer, const char *name)
{
    GstStructure *witness = gst_vops_meta_first(buffer, GST_VOPS_WITNESS_META);
    gst_structure_set(witness ? witness : gst_vops_meta_add(buffer, GST_VOPS_WITNESS_META), name,
                      G_TYPE_BOOLEAN, TRUE, NULL);
    return gst_vops_meta_add(buffer, name);
}

gboolean gst_vops_meta_check_kept(GstBuffer *buffer, const char *name, const char *what,
                                  GError **error)
{
    const GstStructure *witness = gst_vops_meta_first(buffer, GST_VOPS_WITNESS_META);
    if (!witness || !gst_structure_has_field(witness, name) || gst_vops_meta_first(buffer, name))
        return TRUE;
    return GST_VOPS_FAIL(
        error, STREAM, FORMAT,
        "lost %s: another element has dropped the meta, as cudaupload and cudadownload do, and "
        "videocrop and videoflip before GStreamer 1.28; set backend=cuda instead of copying, crop "
        "with regionresize, and flip with affinewarp",
        what);
}

void gst_vops_meta_mark_still(GstBuffer *buffer)
{
    gst_vops_meta_remove_all(buffer, GST_VOPS_STILL_META);
    gst_vops_meta_add(buffer, GST_VOPS_STILL_META);
}

gboolean gst_vops_meta_is_still(GstBuffer *buffer)
{
    const GstStructure *fields = gst_vops_meta_first(buffer, GST_VOPS_STILL_META);
    return fields && gst_vops_meta_check(fields, "", 0, 0, NULL);
}

GstStructure *gst_vops_meta_next(GstBuffer *buffer, const char *name, gpointer *state)
{
    GstMeta *meta = gst_buffer_iterate_meta_filtered(buffer, state, gst_meta_get_info(name)->api);
    return meta ? gst_custom_meta_get_structure((GstCustomMeta *)meta) : NULL;
}

GstStructure *gst_vops_meta_first(GstBuffer *buffer, const char *name)
{
    return gst_vops_meta_next(buffer, name, &(gpointer){NULL});
}

GBytes *gst_vops_meta_bytes(const GstStructure *fields, const char *field)
{
    const GValue *value = gst_structure_get_value(fields, field);
    return value && G_VALUE_HOLDS(value, G_TYPE_BYTES) ? g_value_get_boxed(value) : NULL;
}

gconstpointer gst_vops_meta_table(const GstStructure *fields, const char *field, gsize item_size,
                                  gsize *count)
{
    GBytes *bytes = gst_vops_meta_bytes(fields, field);
    *count = bytes ? g_bytes_get_size(bytes) / item_size : 0;
    return bytes ? g_bytes_get_data(bytes, NULL) : NULL;
}

void gst_vops_meta_take_array(GstStructure *fields, const char *field, GArray *array)
{
    const gsize size = (gsize)array->len * g_array_get_element_size(array);
    gst_vops_results_take_table(fields, field, g_bytes_new_take(g_array_free(array, FALSE), size));
}

void gst_vops_meta_set_frame(GstStructure *fields, int width, int height)
{
    gst_structure_set(fields, "frame-width", G_TYPE_INT, width, "frame-height", G_TYPE_INT, height,
                      NULL);
}

gboolean gst_vops_meta_check(const GstStructure *fields, const char *what, int width, int height,
                             GError **error)
{
    int own_width = width, own_height = height;
    gboolean is_stale = FALSE;
    gst_structure_get_int(fields, "frame-width", &own_width);
    gst_structure_get_int(fields, "frame-height", &own_height);
    gst_structure_get_boolean(fields, "stale", &is_stale);
    if (own_width > 0 && width > 0 && (own_width != width || own_height != height))
        return GST_VOPS_FAIL(
            error, STREAM, FORMAT,
            "stale %s: the meta was made for a frame of %dx%d, but another element has since "
            "changed the frame to %dx%d; crop and resize with regionresize",
            what, own_width, own_height, width, height);
    if (is_stale)
        return GST_VOPS_FAIL(
            error, STREAM, FORMAT,
            "stale %s: another element has changed the frame's shape, perhaps with "
            "borders, and has not said how, or has dropped the meta as cudaupload and "
            "cudadownload do; crop and resize with regionresize",
            what);
    return TRUE;
}
