/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns, scales, shifts, shears and flips a frame together with its boxes and masks.
 *
 *     gst-launch-1.0 videotestsrc ! affinewarp angle=10 fill=114 ! autovideosink */
#include <math.h>
#include <visionops/warp.h>

#include "base/filter/fill.h"
#include "elements/elements.h"
#include "meta/mask.h"
#include "meta/name.h"
#include "model/pose.h"
#include "props/numberlist.h"
#include "util/error.h"

typedef struct Settings {
    GstVopsFillSettings base;
    VopsPose pose;
    GstVopsText center, matrix;
    VopsWarpMethod method;
    VopsBorder border;
    int width, height;
    gboolean expand, refit_boxes;
    GstVopsText random_angle, random_scale, random_translate, random_shear;
    double random_flip;
    gboolean random_per_item;
    guint64 seed;
} Settings;

typedef struct GstVopsAffineWarp {
    GstVopsFilter filter;
    VopsWarp *plans[GST_VOPS_MAX_PLANES];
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

static const GEnumValue flips[] = {
    {VOPS_FLIP_NONE, "No flip", "none"},
    {VOPS_FLIP_HORIZONTAL, "Left and right change places", "horizontal"},
    {VOPS_FLIP_VERTICAL, "Top and bottom change places", "vertical"},
    {VOPS_FLIP_BOTH, "Both", "both"},
    {0},
};

static const GEnumValue methods[] = {
    {VOPS_WARP_BILINEAR, "Bilinear", "bilinear"},
    {VOPS_WARP_BICUBIC, "Bicubic, a = -0.75", "bicubic"},
    {VOPS_WARP_NEAREST, "The pixel that holds the point", "nearest"},
    {0},
};

static const GEnumValue borders[] = {
    {VOPS_BORDER_CONSTANT, "The fill", "constant"},
    {VOPS_BORDER_REPLICATE, "aaa|abcd|ddd", "replicate"},
    {VOPS_BORDER_REFLECT, "cba|abcd|dcb", "reflect"},
    {VOPS_BORDER_REFLECT101, "dcb|abcd|cba", "reflect101"},
    {VOPS_BORDER_WRAP, "bcd|abcd|abc", "wrap"},
    {0},
};

#define FIELD(name) offsetof(Settings, name)

static const GstVopsProperty properties[] = {
    {"angle", "The turn, in degrees clockwise", GST_VOPS_DOUBLE, FIELD(pose.angle),
     GST_VOPS_CONTROLLABLE, .yields_to = "matrix"},
    {"scale", "The zoom; above 1 enlarges", GST_VOPS_DOUBLE, FIELD(pose.scale),
     GST_VOPS_CONTROLLABLE, .initial = 1, .yields_to = "matrix"},
    {"translate-x", "The shift to the right, in pixels", GST_VOPS_DOUBLE, FIELD(pose.translate_x),
     GST_VOPS_CONTROLLABLE, .yields_to = "matrix"},
    {"translate-y", "The shift down, in pixels", GST_VOPS_DOUBLE, FIELD(pose.translate_y),
     GST_VOPS_CONTROLLABLE, .yields_to = "matrix"},
    {"shear-x", "The shear along x, in degrees", GST_VOPS_DOUBLE, FIELD(pose.shear_x),
     GST_VOPS_CONTROLLABLE, .yields_to = "matrix"},
    {"shear-y", "The shear along y, in degrees", GST_VOPS_DOUBLE, FIELD(pose.shear_y),
     GST_VOPS_CONTROLLABLE, .yields_to = "matrix"},
    {"center", "x,y of the point that stays in place; default the frame's centre", GST_VOPS_TEXT,
     FIELD(center), .parse = parse_center, .yields_to = "matrix"},
    {"flip", "A flip of the frame, applied first", GST_VOPS_ENUM, FIELD(pose.flip), .values = flips,
     .yields_to = "matrix"},
    {"matrix",
     "6 numbers (affine) or 9 (perspective), row by row, from input to output; replaces angle, "
     "scale, translate, shear, center and flip",
     GST_VOPS_TEXT, FIELD(matrix), .parse = parse_matrix},
    {"method", "How the input is sampled", GST_VOPS_ENUM, FIELD(method), .values = methods},
    {"border", "What lies outside the input", GST_VOPS_ENUM, FIELD(border), .values = borders},
    {"width", "The output's width; 0 = the input's", GST_VOPS_INT, FIELD(width), .high = G_MAXINT},
    {"height", "The output's height; 0 = the input's", GST_VOPS_INT, FIELD(height),
     .high = G_MAXINT},
    {"expand", "Size and centre the output to hold the whole result", GST_VOPS_BOOLEAN,
     FIELD(expand)},
    {"refit-boxes", "Shrink each moved box to its object's mask or polygons, where it has them",
     GST_VOPS_BOOLEAN, FIELD(refit_boxes)},
    {"random-angle", "low,high: drawn for each frame and added to angle", GST_VOPS_TEXT,
     FIELD(random_angle), .parse = parse_range},
    {"random-scale", "low,high: drawn for each frame and multiplied with scale", GST_VOPS_TEXT,
     FIELD(random_scale), .parse = parse_range},
    {"random-translate", "low,high in pixels: drawn for each frame, x and y apart, and added",
     GST_VOPS_TEXT, FIELD(random_translate), .parse = parse_range},
    {"random-shear", "low,high in degrees: drawn for each frame, x and y apart, and added",
     GST_VOPS_TEXT, FIELD(random_shear), .parse = parse_range},
    {"random-flip", "The probability that a frame is mirrored left to right", GST_VOPS_DOUBLE,
     FIELD(random_flip), GST_VOPS_CONTROLLABLE, .high = 1},
    {"random-per-item", "Give each item of a batch its own random draw", GST_VOPS_BOOLEAN,
     FIELD(random_per_item)},
    {"seed", "With the frame's name, else its time, else its number, it decides the random draws",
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
    return (GstVopsTraits){.changes_size = settings->width || settings->height || settings->expand,
                           .only_grows = settings->expand,
                           .aspect = swaps_axes(settings) ? GST_VOPS_ASPECT_INVERTED
                                                          : GST_VOPS_ASPECT_KEPT,
                           .content = settings->base.content};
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

static char *key_of(const GstVopsFilter *filter, GstBuffer *buffer)
{
    const char *name = gst_vops_name_get(buffer);
    const GstClockTime time = gst_vops_filter_stream_time(filter, buffer);
    if (name)
        return g_strconcat("name:", name, NULL);
    /* To the nearest millisecond, as Matroska stores it. */
    if (GST_CLOCK_TIME_IS_VALID(time))
        return g_strdup_printf("time:%" G_GUINT64_FORMAT, (time + GST_MSECOND / 2) / GST_MSECOND);
    return g_strdup_printf("frame:%" G_GUINT64_FORMAT, filter->frame);
}

static gboolean preview(GstVopsFilter *filter, GstBuffer *buffer)
{
    GstVopsAffineWarp *self = (GstVopsAffineWarp *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    const VopsPoseRanges ranges = ranges_of(settings);
    g_clear_pointer(&self->key, g_free);
    if (ranges.angle || ranges.scale || ranges.translate || ranges.shear || ranges.flip > 0)
        self->key = key_of(filter, buffer);
    return self->key && settings->expand;
}

/* How many different warps a frame gets: one, or one for each item. */
static int count_warps(const Settings *settings, const GstVopsFormat *in)
{
    return settings->random_per_item ? in->batch : 1;
}

/* The warp of one item of this frame, before any expansion. Fails if it is singular. */
static gboolean find_matrix(GstVopsAffineWarp *self, const GstVopsFormat *in, int item,
                            VopsMatrix *matrix, GError **error)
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
    *matrix = vops_pose_matrix(&pose, in->width, in->height,
                               center ? (VopsPoint){center[0], center[1]}
                                      : (VopsPoint){in->width / 2.0, in->height / 2.0});
    if (given)
        *matrix = vops_matrix_then(*matrix, *given);
    VopsMatrix inverse;
    if (gst_vops_check(vops_matrix_invert(matrix, &inverse), error))
        return TRUE;
    g_prefix_error(error, "with scale=%g, shear-x=%g and shear-y=%g ", pose.scale, pose.shear_x,
                   pose.shear_y);
    return FALSE;
}

static gboolean find_extent(const VopsMatrix *matrix, const GstVopsFormat *in, VopsPoint *size,
                            VopsPoint *middle, GError **error)
{
    return vops_warped_extent(matrix, in->width, in->height, size, middle) ||
           GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                         "expand: the matrix sends a part of the frame past the horizon");
}

static gboolean output_size(GstVopsFilter *filter, const GstVopsFormat *in, GstVopsSize *size,
                            GError **error)
{
    const Settings *settings = gst_vops_settings_peek(filter);
    VopsPoint natural = settings->expand ? (VopsPoint){size->width, size->height}
                                         : (VopsPoint){in->width, in->height};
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

static gboolean configure(GstVopsFilter *filter, GError **error)
{
    GstVopsAffineWarp *self = (GstVopsAffineWarp *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    filter->move.border = settings->border;
    filter->move.refits_boxes = settings->refit_boxes;
    for (int plane = 0; plane < filter->in.format.n_planes; plane++) {
        g_autofree double *fill = gst_vops_fill_samples(filter, plane, error);
        VopsWarpParams params = {
            .src = filter->in.format.planes[plane].shape,
            .dst = filter->out.format.planes[plane].shape,
            .method = gst_vops_filter_has_labels(filter) ? VOPS_WARP_NEAREST : settings->method,
            .border = settings->border,
            .fill = fill,
        };
        if (settings->random_per_item)
            params.src.batch = params.dst.batch = 1;
        GST_VOPS_DEBUG(self, "plan: warp plane %d from %dx%d to %dx%d by %s", plane,
                       params.src.width, params.src.height, params.dst.width, params.dst.height,
                       gst_vops_enum_nick(methods, params.method));
        if (!fill ||
            !gst_vops_check(vops_warp_create(&self->plans[plane], filter->backend.context, &params),
                            error))
            return FALSE;
    }
    return TRUE;
}

static void release(GstVopsFilter *filter)
{
    for (int plane = 0; plane < GST_VOPS_MAX_PLANES; plane++)
        g_clear_pointer(&((GstVopsAffineWarp *)filter)->plans[plane], vops_warp_destroy);
}

static void stop(GstVopsFilter *filter)
{
    g_clear_pointer(&((GstVopsAffineWarp *)filter)->key, g_free);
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
                         "random-per-item: the batch has boxes or masks, which belong to all its "
                         "items and cannot follow a warp for each; warp the frames before they "
                         "become a batch");
}

static gboolean begin_frame(GstVopsFilter *filter, GstBuffer *buffer, GError **error)
{
    const GstVopsFormat *in = &filter->in.format, *out = &filter->out.format;
    const int n_warps = count_warps(gst_vops_settings_peek(filter), in);
    if (!place_item(filter, 0, &filter->move.matrix, error))
        return FALSE;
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

/* The picture's matrix as it acts on the grids of two planes. */
static VopsMatrix on_grids(VopsMatrix matrix, const GstVopsPlane *in, const GstVopsPlane *out)
{
    const VopsMatrix to_picture =
        vops_matrix_then(vops_matrix_scale(in->subsampling_x, in->subsampling_y),
                         vops_matrix_translate(in->siting_x, in->siting_y));
    const VopsMatrix to_grid =
        vops_matrix_then(vops_matrix_translate(-out->siting_x, -out->siting_y),
                         vops_matrix_scale(1.0 / out->subsampling_x, 1.0 / out->subsampling_y));
    return vops_matrix_then(vops_matrix_then(to_picture, matrix), to_grid);
}

static gboolean warp_items(GstVopsAffineWarp *self, GError **error)
{
    const GstVopsFilter *filter = &self->filter;
    VopsStatus status = VOPS_OK;
    for (guint item = 0; item < filter->item_moves->len && status == VOPS_OK; item++) {
        const VopsImage from = gst_vops_mapper_item(&filter->in, (int)item);
        const VopsImage to = gst_vops_mapper_item(&filter->out, (int)item);
        status =
            vops_warp_run(self->plans[0],
                          &g_array_index(filter->item_moves, GstVopsMove, item).matrix, &from, &to);
    }
    return gst_vops_check(status, error);
}

static gboolean process(GstVopsFilter *filter, GError **error)
{
    GstVopsAffineWarp *self = (GstVopsAffineWarp *)filter;
    if (filter->item_moves->len > 0)
        return warp_items(self, error);
    const GstVopsMapper *in = &filter->in, *out = &filter->out;
    VopsStatus status = VOPS_OK;
    for (int plane = 0; plane < in->format.n_planes && status == VOPS_OK; plane++) {
        const VopsMatrix matrix =
            on_grids(filter->move.matrix, &in->format.planes[plane], &out->format.planes[plane]);
        status =
            vops_warp_run(self->plans[plane], &matrix, &in->planes[plane], &out->planes[plane]);
    }
    return gst_vops_check(status, error);
}

static void gst_vops_affine_warp_class_init(GstVopsAffineWarpClass *klass)
{
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Affine and perspective warp", "Filter/Effect/Video",
        "Turns, scales, shifts, shears and flips a frame together with its boxes and masks",
        GST_VOPS_AUTHOR);
    gst_vops_fill_install(klass);
    gst_vops_settings_install(klass, properties, 0);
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
