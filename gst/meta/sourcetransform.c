/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/sourcetransform.h"

#include "meta/movebox.h"
#include "meta/results.h"
#include "util/error.h"

static const char *const what = "way back to the source";

const GEnumValue gst_vops_coordinates[] = {
    {GST_VOPS_COORDINATES_FRAME, "Use the coordinates of the frame as it arrives.", "frame"},
    {GST_VOPS_COORDINATES_SOURCE,
     "Use the coordinates of the original picture, before it was resized, cropped or warped.",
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

/* A way back that has bends, with its own references to all that they point to. */
typedef struct OwnedRoute {
    VopsRoute route;
    VopsConvex outlines[VOPS_MOST_BENDS_TO_SOURCE];
} OwnedRoute;

static void clear_owned_route(gpointer data)
{
    const VopsBends *bends = &((OwnedRoute *)data)->route.bends;
    for (int i = 0; i < bends->count; i++)
        vops_grid_unref(bends->list[i].grid);
}

static void release_owned_route(gpointer owned)
{
    g_atomic_rc_box_release_full(owned, clear_owned_route);
}

/* The second plugin has its own copy of this code, and may have come first. */
static GType owned_route_type(void)
{
    static const char name[] = "VisionOpsRoute";
    static gsize type;
    if (g_once_init_enter(&type)) {
        const GType known = g_type_from_name(name);
        g_once_init_leave(&type, known ? known
                                       : g_boxed_type_register_static(name, g_atomic_rc_box_acquire,
                                                                      release_owned_route));
    }
    return type;
}

/* The meta then has no matrix, so that no application takes one for the whole way. */
static void write_bent_route(const GstVopsMove *back, GstStructure *fields)
{
    OwnedRoute *owned = g_atomic_rc_box_new(OwnedRoute);
    owned->route = gst_vops_move_route(back);
    for (int i = 0; i < back->bends.count; i++) {
        VopsBend *bend = &owned->route.bends.list[i];
        vops_grid_ref(bend->grid);
        owned->outlines[i] = *bend->shown;
        bend->shown = &owned->outlines[i];
    }
    gst_structure_set(fields, "grids", G_TYPE_INT, back->bends.count, "route", owned_route_type(),
                      owned, NULL);
    release_owned_route(owned);
}

/* NULL if the meta has none. */
static const VopsRoute *bent_route_of(const GstStructure *fields)
{
    const GValue *value = gst_structure_get_value(fields, "route");
    const OwnedRoute *owned =
        value && G_VALUE_HOLDS(value, owned_route_type()) ? g_value_get_boxed(value) : NULL;
    return owned ? &owned->route : NULL;
}

/* fields may be NULL. */
static GstVopsSource read_fields(const GstStructure *fields, int width, int height)
{
    gsize count = 0;
    const void *stored =
        fields ? gst_vops_meta_table(fields, "matrix", sizeof(VopsMatrix), &count) : NULL;
    const VopsRoute *bent = fields && count == 0 ? bent_route_of(fields) : NULL;
    if (count == 0 && !bent)
        return gst_vops_source_of_itself(width, height);
    VopsMatrix matrix;
    memcpy(&matrix, bent ? &bent->matrix : stored, sizeof matrix);
    int source_width = width, source_height = height;
    gst_structure_get_int(fields, "width", &source_width);
    gst_structure_get_int(fields, "height", &source_height);
    GstVopsMove back = gst_vops_move_new(matrix, width, height, source_width, source_height);
    if (bent)
        back.bends = bent->bends;
    return (GstVopsSource){back, read_outline(fields, &back), .is_recorded = TRUE};
}

static void write_fields(const GstVopsSource *source, GstStructure *fields)
{
    const GstVopsMove *back = &source->back;
    if (back->bends.count > 0)
        write_bent_route(back, fields);
    else
        gst_vops_results_take_table(fields, "matrix",
                                    g_bytes_new(&back->matrix, sizeof back->matrix));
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
    if (move->has_horizon)
        source->shown = vops_convex_before_horizon(&source->shown, &move->matrix);
    source->shown = vops_convex_move(&source->shown, &move->matrix, &visible);
    return TRUE;
}

/* The same for a move that is one grid and nothing else. What is padding after it is no longer
 * convex, so the bend keeps the earlier outline, which must outlive the record. */
static gboolean extend_by_grid(GstVopsSource *source, const GstVopsMove *move,
                               const VopsConvex *earlier)
{
    const gboolean fits = source->back.bends.count < VOPS_MOST_BENDS_TO_SOURCE;
    if (fits) {
        const VopsMatrix identity = vops_matrix_identity();
        const VopsRoute undo = {
            identity, .bends = {1, {{move->bends.list[0].grid, TRUE, earlier, identity}}}};
        const VopsRoute rest = gst_vops_move_route(&source->back);
        const VopsRoute whole = vops_route_then(&undo, &rest);
        gst_vops_move_set_route(&source->back, &whole);
    }
    source->back.in_width = move->out_width;
    source->back.in_height = move->out_height;
    source->shown = vops_convex_of_rect(move->visible);
    return fits;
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
    if (fields && gst_structure_has_field(fields, "grids") && !bent_route_of(fields))
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "the %s leads through gridwarp, whose map was lost when the meta was "
                             "copied or serialised",
                             what);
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
         GST_VOPS_FAIL(
             error, STREAM, FORMAT,
             "the %s was recorded for a frame of %dx%d, and this one is %dx%d. Their aspect ratios "
             "differ, so it is not known which part of that frame this one covers",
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
    return is_usable && (source.is_recorded || gst_vops_meta_first(buffer, GST_VOPS_NAME_META) ||
                         GST_VOPS_FAIL(error, STREAM, FORMAT,
                                       "no way back to the source is recorded, so the frame is "
                                       "treated as the original picture. That is wrong if it was "
                                       "resized and an element has since dropped its metas"));
}

/* earlier may be NULL. */
static GstStructure *carry_one(const GstVopsMove *move, const GstStructure *earlier, GstBuffer *in,
                               GstBuffer *out)
{
    GstVopsSource source = read_fields(earlier, move->in_width, move->in_height);
    const VopsConvex shown = source.shown;
    const gboolean is_known =
        (move->bends.count > 0 ? extend_by_grid(&source, move, &shown) : extend(&source, move)) &&
        check(in, earlier, move->in_width, move->in_height, NULL);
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
