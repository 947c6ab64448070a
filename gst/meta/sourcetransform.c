/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/sourcetransform.h"

#include "meta/movebox.h"
#include "meta/results.h"
#include "util/error.h"

static const char *const what = "way back to the source";

const GEnumValue gst_vops_coordinates[] = {
    {GST_VOPS_COORDINATES_FRAME, "Those of the frame as it is here", "frame"},
    {GST_VOPS_COORDINATES_SOURCE, "Those of the picture before it was resized, cropped or warped",
     "source"},
    {0},
};

GstVopsSource gst_vops_source_of_itself(int width, int height)
{
    return (GstVopsSource){gst_vops_move_none(width, height),
                           .shown = vops_convex_of_rect((VopsRect){0, 0, width, height})};
}

/* An application may have written the meta, and may have left the outline out. */
static VopsConvex read_outline(const GstStructure *fields, const GstVopsMove *back)
{
    const VopsConvex frame = vops_convex_of_rect((VopsRect){0, 0, back->in_width, back->in_height});
    VopsMatrix matrix = vops_matrix_identity();
    VopsConvex outline = {0};
    if (gst_vops_meta_bytes(fields, "outline")) {
        gsize count;
        const VopsPoint *corners = gst_vops_meta_table(fields, "outline", sizeof *corners, &count);
        outline = vops_convex_of_corners(corners, count);
    } else if (vops_matrix_invert(&back->matrix, &matrix) == VOPS_OK) {
        outline = vops_convex_of_rect(back->visible);
    }
    return vops_convex_move(&outline, &matrix, &frame);
}

/* fields may be NULL. */
static GstVopsSource read_fields(const GstStructure *fields, int width, int height)
{
    gsize count = 0;
    const void *stored =
        fields ? gst_vops_meta_table(fields, "matrix", sizeof(VopsMatrix), &count) : NULL;
    if (count == 0)
        return gst_vops_source_of_itself(width, height);
    VopsMatrix matrix;
    memcpy(&matrix, stored, sizeof matrix);
    int source_width = width, source_height = height;
    gst_structure_get_int(fields, "width", &source_width);
    gst_structure_get_int(fields, "height", &source_height);
    const GstVopsMove back = gst_vops_move_new(matrix, width, height, source_width, source_height);
    return (GstVopsSource){back, read_outline(fields, &back), .is_recorded = TRUE};
}

static void write_fields(const GstVopsSource *source, GstStructure *fields)
{
    const GstVopsMove *back = &source->back;
    gst_vops_results_take_table(fields, "matrix", g_bytes_new(&back->matrix, sizeof back->matrix));
    gst_vops_results_take_table(
        fields, "outline",
        g_bytes_new(source->shown.corners, source->shown.count * sizeof(VopsPoint)));
    gst_structure_set(fields, "width", G_TYPE_INT, back->out_width, "height", G_TYPE_INT,
                      back->out_height, NULL);
    gst_vops_meta_set_frame(fields, back->in_width, back->in_height);
}

GstStructure *gst_vops_source_write(const GstVopsSource *source, GstBuffer *buffer)
{
    GstStructure *fields = gst_vops_meta_add_witnessed(buffer, GST_VOPS_SOURCE_META);
    write_fields(source, fields);
    return fields;
}

void gst_vops_source_write_stale(GstBuffer *buffer, int width, int height)
{
    const GstVopsSource source = gst_vops_source_of_itself(width, height);
    gst_structure_set(gst_vops_source_write(&source, buffer), "stale", G_TYPE_BOOLEAN, TRUE, NULL);
}

/* Makes the record that of the move's output. Fails if the move cannot be undone. */
static gboolean extend(GstVopsSource *source, const GstVopsMove *move)
{
    VopsMatrix undo;
    source->back.in_width = move->out_width;
    source->back.in_height = move->out_height;
    if (vops_matrix_invert(&move->matrix, &undo) != VOPS_OK)
        return FALSE;
    source->back.matrix = vops_matrix_then(undo, source->back.matrix);
    const VopsConvex visible = vops_convex_of_rect(move->visible);
    source->shown = vops_convex_move(&source->shown, &move->matrix, &visible);
    return TRUE;
}

void gst_vops_source_stretch(GstVopsSource *source, int width, int height)
{
    const GstVopsMove move =
        gst_vops_move_stretch(source->back.in_width, source->back.in_height, width, height);
    extend(source, &move);
}

gboolean gst_vops_source_is_plain(const GstVopsSource *source)
{
    const VopsRect frame = {0, 0, source->back.in_width, source->back.in_height};
    return gst_vops_move_is_stretch(&source->back) && vops_convex_fills(&source->shown, frame);
}

/* fields may be NULL. */
static gboolean check(GstBuffer *buffer, const GstStructure *fields, int width, int height,
                      GError **error)
{
    return fields ? gst_vops_meta_check(fields, what, width, height, error)
                  : gst_vops_meta_check_kept(buffer, GST_VOPS_SOURCE_META, what, error);
}

static const GstStructure *fields_of_item(GstBuffer *buffer, int item)
{
    gpointer state = NULL;
    for (const GstStructure *fields;
         (fields = gst_vops_meta_next(buffer, GST_VOPS_SOURCE_META, &state));) {
        int own_item;
        if (!gst_structure_get_int(fields, "item", &own_item) || own_item == item)
            return fields;
    }
    return NULL;
}

gboolean gst_vops_source_read(GstBuffer *buffer, int item, int width, int height,
                              GstVopsSource *source, GError **error)
{
    const GstStructure *fields = fields_of_item(buffer, item);
    *source = read_fields(fields, width, height);
    return check(buffer, fields, width, height, error);
}

gboolean gst_vops_is_same_shape(int width, int height, int other_width, int other_height)
{
    if ((gint64)width * height > (gint64)other_width * other_height)
        return gst_vops_is_same_shape(other_width, other_height, width, height);
    /* Some one factor must shrink both sides of the larger to within a pixel of the smaller. */
    return (width - 1.0) * other_height < (height + 1.0) * other_width &&
           (height - 1.0) * other_width < (width + 1.0) * other_height;
}

gboolean gst_vops_source_read_output(GstBuffer *buffer, int item, int width, int height,
                                     GstVopsSource *source, GError **error)
{
    const GstStructure *fields = fields_of_item(buffer, item);
    int frame_width, frame_height;
    if (!fields || !gst_structure_get_int(fields, "frame-width", &frame_width) ||
        !gst_structure_get_int(fields, "frame-height", &frame_height) || frame_width < 1 ||
        frame_height < 1) {
        frame_width = width;
        frame_height = height;
    }
    const gboolean is_usable =
        gst_vops_source_read(buffer, item, frame_width, frame_height, source, error) &&
        (gst_vops_is_same_shape(width, height, frame_width, frame_height) ||
         gst_vops_source_is_plain(source) ||
         GST_VOPS_FAIL(error, STREAM, FORMAT,
                       "the %s was recorded for a frame of %dx%d, and this one is %dx%d. It has "
                       "another shape, so it is not known which part of that frame it covers",
                       what, frame_width, frame_height, width, height));
    if (is_usable)
        gst_vops_source_stretch(source, width, height);
    else
        *source = gst_vops_source_of_itself(width, height);
    return is_usable;
}

gboolean gst_vops_source_get(GstBuffer *buffer, int width, int height, GstVopsMove *back,
                             GError **error)
{
    GstVopsSource source;
    const gboolean is_usable = gst_vops_source_read(buffer, 0, width, height, &source, error);
    *back = source.back;
    /* An element that drops every meta leaves no witness, but no name either. */
    return is_usable &&
           (source.is_recorded || gst_vops_meta_first(buffer, GST_VOPS_NAME_META) ||
            GST_VOPS_FAIL(error, STREAM, FORMAT,
                          "no way back to the source: the frame is taken for its own source, which "
                          "is wrong if it was resized and an element has since dropped its metas"));
}

/* earlier may be NULL. */
static GstStructure *carry_one(const GstVopsMove *move, const GstStructure *earlier, GstBuffer *in,
                               GstBuffer *out)
{
    GstVopsSource source = read_fields(earlier, move->in_width, move->in_height);
    const gboolean is_known =
        extend(&source, move) && check(in, earlier, move->in_width, move->in_height, NULL);
    GstStructure *fields = gst_vops_source_write(&source, out);
    if (!is_known)
        gst_structure_set(fields, "stale", G_TYPE_BOOLEAN, TRUE, NULL);
    if (earlier && gst_structure_has_field(earlier, "item"))
        gst_structure_set_value(fields, "item", gst_structure_get_value(earlier, "item"));
    return fields;
}

void gst_vops_source_carry(const GstVopsMove *move, GstBuffer *in, GstBuffer *out)
{
    gpointer state = NULL;
    const GstStructure *earlier = gst_vops_meta_next(in, GST_VOPS_SOURCE_META, &state);
    do
        carry_one(move, earlier, in, out);
    while (earlier && gst_structure_has_field(earlier, "item") &&
           (earlier = gst_vops_meta_next(in, GST_VOPS_SOURCE_META, &state)));
}

void gst_vops_source_carry_to_item(const GstVopsMove *move, GstBuffer *in, GstBuffer *out, int item)
{
    gst_structure_set(carry_one(move, fields_of_item(in, move->one_region ? 0 : item), in, out),
                      "item", G_TYPE_INT, item, NULL);
}

gboolean gst_vops_source_follow(GstStructure *fields, const GstVopsStockMove *stock)
{
    GstVopsSource source = read_fields(fields, stock->move.in_width, stock->move.in_height);
    const gboolean is_known = extend(&source, &stock->move);
    write_fields(&source, fields);
    return is_known;
}
