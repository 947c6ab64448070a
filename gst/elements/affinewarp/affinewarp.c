/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns, scales, shifts, shears and flips a frame together with its boxes and masks.
 *
 *     gst-launch-1.0 videotestsrc ! affinewarp angle=10 fill=114 ! autovideosink */
#include <math.h>

#include "elements/affinewarp/orientation.h"
#include "elements/affinewarp/plane.h"
#include "elements/elements.h"
#include "meta/mask.h"
#include "model/perspective.h"
#include "model/pose.h"
#include "props/numberlist.h"
#include "util/error.h"

typedef struct Settings {
    GstVopsSamplingSettings base;
    VopsPose pose;
    GstVopsText center, matrix, from_points, to_points;
    int width, height;
    gboolean expand, antialias, follow_orientation;
    GstVopsText random_angle, random_scale, random_translate, random_shear;
    double random_flip;
    gboolean random_per_item;
    guint64 seed;
} Settings;

typedef struct GstVopsAffineWarp {
    GstVopsFilter filter;
    GstVopsPlaneWarper planes[GST_VOPS_MAX_PLANES];
    GstVopsOrientation orientation;
    char *key; /* what this frame's random draw depends on; NULL = there is none */
} GstVopsAffineWarp;

typedef GstVopsFilterClass GstVopsAffineWarpClass;

G_DEFINE_TYPE(GstVopsAffineWarp, gst_vops_affine_warp, GST_VOPS_TYPE_FILTER)

static GBytes *parse_center(const char *text, GError **error)
{
    return gst_vops_parse_numbers(text, 2, 2, "x,y", error);
}

static GBytes *parse_range(const char *text, GError **error)
{
    const char *form = "low,high with the lower number first";
    GBytes *bytes = gst_vops_parse_numbers(text, 2, 2, form, error);
    const double *range = bytes ? g_bytes_get_data(bytes, NULL) : NULL;
    return range && range[0] > range[1] ? gst_vops_parse_refuse(bytes, text, form, error) : bytes;
}

static GBytes *parse_matrix(const char *text, GError **error)
{
    const char *form = "6 numbers (affine) or 9 (perspective), row by row";
    g_autofree char *one_row = g_strdelimit(g_strdup(text), ";", ',');
    g_autoptr(GBytes) bytes = gst_vops_parse_numbers(one_row, 6, 9, form, error);
    if (!bytes)
        return NULL;
    VopsMatrix matrix = vops_matrix_identity(), inverse;
    if (g_bytes_get_size(bytes) % sizeof matrix.m[0] != 0)
        return gst_vops_parse_refuse(NULL, text, form, error);
    memcpy(&matrix, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    if (!gst_vops_check(vops_matrix_invert(&matrix, &inverse), error))
        return NULL;
    return g_bytes_new(&matrix, sizeof matrix);
}

static GBytes *parse_points(const char *text, GError **error)
{
    g_autofree char *one_row = g_strdelimit(g_strdup(text), ";", ',');
    g_autoptr(GBytes) bytes =
        gst_vops_parse_numbers(one_row, 8, 8, "four points, as x,y;x,y;x,y;x,y", error);
    return bytes && vops_quad_check(g_bytes_get_data(bytes, NULL), error) ? g_steal_pointer(&bytes)
                                                                          : NULL;
}

static const GEnumValue flips[] = {
    {VOPS_FLIP_NONE, "Do not flip the frame.", "none"},
    {VOPS_FLIP_HORIZONTAL, "Swap left and right.", "horizontal"},
    {VOPS_FLIP_VERTICAL, "Swap top and bottom.", "vertical"},
    {VOPS_FLIP_BOTH, "Swap left and right, and also top and bottom.", "both"},
    {0},
};

#define FIELD(name) offsetof(Settings, name)

static const GstVopsProperty properties[] = {
    {"angle", "How far to rotate the frame, in degrees clockwise.", GST_VOPS_DOUBLE,
     FIELD(pose.angle), GST_VOPS_CONTROLLABLE, .yields_to = "matrix"},
    {"scale", "The zoom factor. A value above 1 enlarges the picture.", GST_VOPS_DOUBLE,
     FIELD(pose.scale), GST_VOPS_CONTROLLABLE, .initial = 1, .yields_to = "matrix"},
    {"translate-x", "How far to shift the picture to the right, in pixels.", GST_VOPS_DOUBLE,
     FIELD(pose.translate_x), GST_VOPS_CONTROLLABLE, .yields_to = "matrix"},
    {"translate-y", "How far to shift the picture down, in pixels.", GST_VOPS_DOUBLE,
     FIELD(pose.translate_y), GST_VOPS_CONTROLLABLE, .yields_to = "matrix"},
    {"shear-x", "How far to shear the picture along the x axis, in degrees.", GST_VOPS_DOUBLE,
     FIELD(pose.shear_x), GST_VOPS_CONTROLLABLE, .yields_to = "matrix"},
    {"shear-y", "How far to shear the picture along the y axis, in degrees.", GST_VOPS_DOUBLE,
     FIELD(pose.shear_y), GST_VOPS_CONTROLLABLE, .yields_to = "matrix"},
    {"center",
     "The point to rotate, scale and shear around, as x,y. The default is the frame's centre.",
     GST_VOPS_TEXT, FIELD(center), .parse = parse_center, .yields_to = "matrix"},
    {"flip", "How to flip the frame before the rest of the warp.", GST_VOPS_ENUM, FIELD(pose.flip),
     .values = flips, .yields_to = "matrix"},
    {"matrix",
     "A matrix that maps the input to the output, row by row. Give 6 numbers for an affine warp, "
     "or 9 for a perspective warp. It replaces angle, scale, translate, shear, center and flip.",
     GST_VOPS_TEXT, FIELD(matrix), .parse = parse_matrix},
    {"from-points",
     "Four points of the input that are moved to to-points, written as x,y;x,y;x,y;x,y. If only "
     "to-points is set, they are the input's corners, clockwise from the top left.",
     GST_VOPS_TEXT, FIELD(from_points), .parse = parse_points},
    {"to-points",
     "The four points of the output that from-points are moved to. If only from-points is set, "
     "they are the output's corners, clockwise from the top left.",
     GST_VOPS_TEXT, FIELD(to_points), .parse = parse_points},
    {"follow-orientation",
     "Turn the video upright before the warp, as its image-orientation tag says.", GST_VOPS_BOOLEAN,
     FIELD(follow_orientation), GST_VOPS_FIXED},
    {"antialias", "Smooth the input where the warp shrinks it, so that fine detail does not alias.",
     GST_VOPS_BOOLEAN, FIELD(antialias)},
    {"width", "The width of the output, in pixels. With 0, it is the input's width.", GST_VOPS_INT,
     FIELD(width), .high = G_MAXINT},
    {"height", "The height of the output, in pixels. With 0, it is the input's height.",
     GST_VOPS_INT, FIELD(height), .high = G_MAXINT},
    {"expand", "Choose the output's size and position so that it holds the whole warped frame.",
     GST_VOPS_BOOLEAN, FIELD(expand)},
    {"random-angle",
     "A range of degrees, as low,high. Each frame adds a random value from it to angle.",
     GST_VOPS_TEXT, FIELD(random_angle), .parse = parse_range},
    {"random-scale",
     "A range of factors, as low,high. Each frame multiplies scale by a random value from it.",
     GST_VOPS_TEXT, FIELD(random_scale), .parse = parse_range},
    {"random-translate",
     "A range of pixels, as low,high. Each frame adds one random value from it to translate-x, and "
     "another to translate-y.",
     GST_VOPS_TEXT, FIELD(random_translate), .parse = parse_range},
    {"random-shear",
     "A range of degrees, as low,high. Each frame adds one random value from it to shear-x, and "
     "another to shear-y.",
     GST_VOPS_TEXT, FIELD(random_shear), .parse = parse_range},
    {"random-flip", "The probability that a frame is mirrored left to right.", GST_VOPS_DOUBLE,
     FIELD(random_flip), GST_VOPS_CONTROLLABLE, .high = 1},
    {"random-per-item", "Draw separate random values for each item of a batch.", GST_VOPS_BOOLEAN,
     FIELD(random_per_item)},
    {"seed",
     "The seed of the random values. They also depend on the frame's name, or on its time or "
     "number if it has no name.",
     GST_VOPS_UINT64, FIELD(seed), GST_VOPS_CONTROLLABLE},
    {0},
};

/* Whether the warp, before any random draw, makes rows of columns, as a quarter turn does. */
static gboolean swaps_axes(const Settings *settings)
{
    const VopsMatrix *given = gst_vops_text_data(&settings->matrix, sizeof *given, NULL);
    const VopsMatrix matrix =
        given ? *given : vops_pose_matrix(&settings->pose, 1, 1, (VopsPoint){0});
    return matrix.m[0][0] == 0 && matrix.m[1][1] == 0 && vops_matrix_is_affine(&matrix);
}

static GstVopsTraits traits(gconstpointer data)
{
    const Settings *settings = data;
    return (GstVopsTraits){.changes_size = settings->width || settings->height ||
                                           settings->expand || settings->follow_orientation,
                           .only_grows = settings->expand,
                           .aspect = swaps_axes(settings) ? GST_VOPS_ASPECT_INVERTED
                                                          : GST_VOPS_ASPECT_KEPT,
                           .content = settings->base.fill.content};
}

static const double *numbers_of(const GstVopsText *text)
{
    return gst_vops_text_data(text, sizeof(double), NULL);
}

static VopsPoseRanges ranges_of(const Settings *settings)
{
    return (VopsPoseRanges){numbers_of(&settings->random_angle),
                            numbers_of(&settings->random_scale),
                            numbers_of(&settings->random_translate),
                            numbers_of(&settings->random_shear), settings->random_flip};
}

static gboolean preview(GstVopsFilter *filter, GstBuffer *buffer)
{
    GstVopsAffineWarp *self = (GstVopsAffineWarp *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    const VopsPoseRanges ranges = ranges_of(settings);
    g_clear_pointer(&self->key, g_free);
    if (ranges.angle || ranges.scale || ranges.translate || ranges.shear || ranges.flip > 0)
        self->key = gst_vops_filter_draw_key(filter, buffer);
    return (self->key && settings->expand) || settings->follow_orientation;
}

/* How many different warps a frame gets: one, or one for each item. */
static int count_warps(const Settings *settings, const GstVopsFormat *in)
{
    return settings->random_per_item ? in->batch : 1;
}

static gboolean has_points(const Settings *settings)
{
    return settings->from_points.text || settings->to_points.text;
}

/* The input's size once it is upright. */
static GstVopsSize upright_size(const GstVopsFilter *filter, const GstVopsFormat *in)
{
    return g_atomic_int_get(&filter->turns_input) ? (GstVopsSize){in->height, in->width}
                                                  : (GstVopsSize){in->width, in->height};
}

/* Takes the frame of this size to the one in which to-points lie, whose size it then gives. */
static gboolean find_perspective(const Settings *settings, GstVopsSize *size, VopsMatrix *matrix,
                                 GError **error)
{
    if (settings->matrix.text)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                             "matrix cannot be set together with from-points or to-points");
    const GstVopsSize in = *size;
    *size = (GstVopsSize){settings->width ? settings->width : in.width,
                          settings->height ? settings->height : in.height};
    const VopsPoint corners[2][4] = {
        {{0, 0}, {in.width, 0}, {in.width, in.height}, {0, in.height}},
        {{0, 0}, {size->width, 0}, {size->width, size->height}, {0, size->height}}};
    const VopsPoint *from = gst_vops_text_data(&settings->from_points, sizeof *from, NULL);
    const VopsPoint *to = gst_vops_text_data(&settings->to_points, sizeof *to, NULL);
    if (vops_perspective_between(from ? from : corners[0], to ? to : corners[1], matrix, error))
        return TRUE;
    g_prefix_error(error, "from-points and to-points: ");
    return FALSE;
}

/* What the pose or the property matrix does to one item of a frame of this size. */
static gboolean find_pose(GstVopsAffineWarp *self, const GstVopsFormat *in, GstVopsSize size,
                          int item, VopsMatrix *matrix, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const VopsMatrix *given = gst_vops_text_data(&settings->matrix, sizeof *given, NULL);
    const double *center = given ? NULL : numbers_of(&settings->center);
    const VopsPoseRanges ranges = ranges_of(settings);
    VopsPose pose = given ? (VopsPose){.scale = 1} : settings->pose;
    g_autofree char *item_key = self->key && count_warps(settings, in) > 1
                                    ? g_strdup_printf("%s_%d", self->key, item)
                                    : NULL;
    if (self->key)
        pose = vops_pose_draw(pose, &ranges, settings->seed, item_key ? item_key : self->key);
    *matrix = vops_pose_matrix(&pose, size.width, size.height,
                               center ? (VopsPoint){center[0], center[1]}
                                      : (VopsPoint){size.width / 2.0, size.height / 2.0});
    if (given)
        *matrix = vops_matrix_then(*matrix, *given);
    VopsMatrix inverse;
    if (gst_vops_check(vops_matrix_invert(matrix, &inverse), error))
        return TRUE;
    g_prefix_error(error, "with scale=%g, shear-x=%g and shear-y=%g ", pose.scale, pose.shear_x,
                   pose.shear_y);
    return FALSE;
}

/* The warp of one item of this frame, before any expansion. Fails if it is singular. */
static gboolean find_matrix(GstVopsAffineWarp *self, const GstVopsFormat *in, int item,
                            VopsMatrix *matrix, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    GstVopsSize size = upright_size(&self->filter, in);
    VopsMatrix perspective = vops_matrix_identity(), pose;
    if ((has_points(settings) && !find_perspective(settings, &size, &perspective, error)) ||
        !find_pose(self, in, size, item, &pose, error))
        return FALSE;
    const VopsMatrix upright =
        gst_vops_orientation_matrix(&self->orientation, in->width, in->height);
    *matrix = vops_matrix_then(vops_matrix_then(upright, perspective), pose);
    return TRUE;
}

static gboolean find_extent(const VopsMatrix *matrix, const GstVopsFormat *in, VopsPoint *size,
                            VopsPoint *middle, GError **error)
{
    return vops_warped_extent(matrix, in->width, in->height, size, middle) ||
           GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                         "expand: the matrix sends a part of the frame past the horizon, so no "
                         "output can hold it all; set width and height instead");
}

static gboolean output_size(GstVopsFilter *filter, const GstVopsFormat *in, GstVopsSize *size,
                            GError **error)
{
    const Settings *settings = gst_vops_settings_peek(filter);
    const GstVopsSize upright = upright_size(filter, in);
    VopsPoint natural = settings->expand ? (VopsPoint){size->width, size->height}
                                         : (VopsPoint){upright.width, upright.height};
    for (int item = 0; settings->expand && item < count_warps(settings, in); item++) {
        VopsPoint needed, middle;
        VopsMatrix matrix;
        if (!find_matrix((GstVopsAffineWarp *)filter, in, item, &matrix, error) ||
            !find_extent(&matrix, in, &needed, &middle, error))
            return FALSE;
        natural = (VopsPoint){MAX(natural.x, needed.x), MAX(natural.y, needed.y)};
    }
    size->width = settings->width ? settings->width : (int)MIN(natural.x, G_MAXINT);
    size->height = settings->height ? settings->height : (int)MIN(natural.y, G_MAXINT);
    return TRUE;
}

/* Such points give a picture of one colour, which does not show its cause. */
static void warn_of_points(GstVopsFilter *filter, const char *property, const GstVopsText *text,
                           GstVopsSize frame)
{
    const VopsPoint *points = gst_vops_text_data(text, sizeof *points, NULL);
    if (!points)
        return;
    VopsExtent extent = VOPS_NO_EXTENT;
    for (int i = 0; i < 4; i++)
        vops_extent_include(&extent, points[i].x, points[i].y);
    if (extent.left >= 0 && extent.top >= 0 && extent.right <= 1 && extent.bottom <= 1)
        gst_vops_warn(
            filter, "%s: the points look like shares of the frame's sides, but they are in pixels",
            property);
    else if (extent.left >= frame.width || extent.top >= frame.height)
        gst_vops_warn(filter,
                      "%s: all four points lie outside the frame of %dx%d, so they may be for "
                      "another resolution",
                      property, frame.width, frame.height);
}

static gboolean configure(GstVopsFilter *filter, GError **error)
{
    GstVopsAffineWarp *self = (GstVopsAffineWarp *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    for (int plane = 0; plane < filter->in.format.n_planes; plane++) {
        VopsWarpParams params;
        if (!gst_vops_sampling_plan(filter, plane, &params, error))
            return FALSE;
        if (settings->random_per_item)
            params.src.batch = params.dst.batch = 1;
        if (!gst_vops_plane_warper_open(&self->planes[plane], &filter->backend, params,
                                        settings->antialias, error))
            return FALSE;
    }
    warn_of_points(filter, "from-points", &settings->from_points,
                   upright_size(filter, &filter->in.format));
    warn_of_points(filter, "to-points", &settings->to_points,
                   (GstVopsSize){filter->out.format.width, filter->out.format.height});
    return TRUE;
}

static void release(GstVopsFilter *filter)
{
    for (int plane = 0; plane < GST_VOPS_MAX_PLANES; plane++)
        gst_vops_plane_warper_close(&((GstVopsAffineWarp *)filter)->planes[plane]);
}

static void stop(GstVopsFilter *filter)
{
    GstVopsAffineWarp *self = (GstVopsAffineWarp *)filter;
    g_clear_pointer(&self->key, g_free);
    self->orientation = (GstVopsOrientation){0};
    g_atomic_int_set(&filter->turns_input, FALSE);
}

static gboolean sink_event(GstBaseTransform *transform, GstEvent *event)
{
    GstVopsAffineWarp *self = (GstVopsAffineWarp *)transform;
    const Settings *settings = gst_vops_settings_ref(self);
    if (settings->follow_orientation && GST_EVENT_IS_STICKY(event)) {
        event = gst_vops_orientation_follow(&self->orientation, self, event);
        g_atomic_int_set(&self->filter.turns_input,
                         gst_vops_orientation_swaps_axes(&self->orientation));
    }
    gst_vops_settings_unref(settings);
    return GST_BASE_TRANSFORM_CLASS(gst_vops_affine_warp_parent_class)
        ->sink_event(transform, event);
}

/* Where expand puts the middle of the result. Room that no property asked for is shared out in
 * whole pixels, so that a quarter turn stays lossless. */
static double centre_along(int side, double needed, gboolean is_given)
{
    return is_given ? side / 2.0 : floor((side - needed) / 2) + needed / 2;
}

static gboolean place_item(GstVopsFilter *filter, int item, VopsMatrix *matrix, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(filter);
    const GstVopsFormat *in = &filter->in.format, *out = &filter->out.format;
    if (!find_matrix((GstVopsAffineWarp *)filter, in, item, matrix, error))
        return FALSE;
    if (settings->expand) {
        VopsPoint size, middle;
        if (!find_extent(matrix, in, &size, &middle, error))
            return FALSE;
        const VopsPoint centre = {centre_along(out->width, size.x, settings->width),
                                  centre_along(out->height, size.y, settings->height)};
        *matrix = vops_matrix_then(*matrix,
                                   vops_matrix_translate(centre.x - middle.x, centre.y - middle.y));
    }
    GST_VOPS_LOG(filter, "the matrix is %g,%g,%g; %g,%g,%g; %g,%g,%g", matrix->m[0][0],
                 matrix->m[0][1], matrix->m[0][2], matrix->m[1][0], matrix->m[1][1],
                 matrix->m[1][2], matrix->m[2][0], matrix->m[2][1], matrix->m[2][2]);
    return TRUE;
}

/* A batch's boxes and masks hold for all its items, so they cannot follow several warps. */
static gboolean check_no_regions(GstVopsFilter *filter, GstBuffer *buffer, GError **error)
{
    const GstVopsFormat *in = &filter->in.format;
    g_autoptr(GstVopsRegions) regions = gst_vops_filter_read_regions(filter, buffer, FALSE, error);
    if (!regions)
        return FALSE;
    guint n_boxes;
    gst_vops_regions_boxes(regions, &n_boxes);
    g_autoptr(GError) stale = NULL;
    g_autoptr(GArray) masks = gst_vops_masks_read(buffer, in->width, in->height, &stale);
    return (n_boxes == 0 && masks->len == 0) ||
           GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                         "random-per-item: the batch has boxes or masks. All its items share them, "
                         "so they cannot follow a different warp for each item; warp the frames "
                         "before they become a batch");
}

static gboolean begin_frame(GstVopsFilter *filter, GstBuffer *buffer, GError **error)
{
    const GstVopsFormat *in = &filter->in.format, *out = &filter->out.format;
    const Settings *settings = gst_vops_settings_peek(filter);
    const int n_warps = count_warps(settings, in);
    if (!place_item(filter, 0, &filter->move.matrix, error))
        return FALSE;
    filter->move.has_horizon = has_points(settings) && !vops_matrix_is_affine(&filter->move.matrix);
    filter->is_idle = n_warps == 1 && vops_matrix_is_identity(&filter->move.matrix) &&
                      in->width == out->width && in->height == out->height;
    if (n_warps == 1)
        return TRUE;
    g_array_set_size(filter->item_moves, n_warps);
    for (int item = 0; item < n_warps; item++) {
        GstVopsMove *move = &g_array_index(filter->item_moves, GstVopsMove, item);
        *move = filter->move;
        if (item > 0 && !place_item(filter, item, &move->matrix, error))
            return FALSE;
    }
    return check_no_regions(filter, buffer, error);
}

static gboolean warp_items(GstVopsAffineWarp *self, GError **error)
{
    const GstVopsFilter *filter = &self->filter;
    for (guint item = 0; item < filter->item_moves->len; item++) {
        const GstVopsMove *move = &g_array_index(filter->item_moves, GstVopsMove, item);
        const VopsImage from = gst_vops_mapper_item(&filter->in, (int)item);
        const VopsImage to = gst_vops_mapper_item(&filter->out, (int)item);
        if (!gst_vops_plane_warper_run(&self->planes[0], move->matrix, move->has_horizon, &from,
                                       &to, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean process(GstVopsFilter *filter, GError **error)
{
    GstVopsAffineWarp *self = (GstVopsAffineWarp *)filter;
    if (filter->item_moves->len > 0)
        return warp_items(self, error);
    const GstVopsMapper *in = &filter->in, *out = &filter->out;
    for (int plane = 0; plane < in->format.n_planes; plane++) {
        const VopsMatrix matrix =
            vops_matrix_then(vops_matrix_then(gst_vops_plane_to_picture(&in->format.planes[plane]),
                                              filter->move.matrix),
                             gst_vops_picture_to_plane(&out->format.planes[plane]));
        if (!gst_vops_plane_warper_run(&self->planes[plane], matrix, filter->move.has_horizon,
                                       &in->planes[plane], &out->planes[plane], error))
            return FALSE;
    }
    return TRUE;
}

static void gst_vops_affine_warp_class_init(GstVopsAffineWarpClass *klass)
{
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Affine and perspective warp", "Filter/Effect/Video",
        "Rotates, scales, shifts, shears and flips a frame together with its boxes and masks.",
        GST_VOPS_AUTHOR);
    gst_vops_settings_install(klass, properties, 0);
    gst_vops_sampling_install(klass);
    GST_BASE_TRANSFORM_CLASS(klass)->sink_event = sink_event;
    klass->traits = traits;
    klass->output_size = output_size;
    klass->stop = stop;
    klass->configure = configure;
    klass->release = release;
    klass->plans_ignore_controllables = TRUE;
    klass->preview = preview;
    klass->begin_frame = begin_frame;
    klass->process = process;
}

static void gst_vops_affine_warp_init(GstVopsAffineWarp *self)
{
    gst_vops_settings_init(self, sizeof(Settings));
}
