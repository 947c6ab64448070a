/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warps a frame by a field of positions, together with its boxes and masks. The field undoes a
 * lens's distortion, or is a random elastic one, or comes from a file.
 *
 *     gst-launch-1.0 videotestsrc ! gridwarp elastic-alpha=200 ! autovideosink */
#include <visionops/pack.h>

#include "base/filter/sampling.h"
#include "elements/elements.h"
#include "elements/gridwarp/elastic.h"
#include "elements/gridwarp/mistakes.h"
#include "formats/calibration.h"
#include "formats/positionmap.h"
#include "meta/sourcetransform.h"
#include "model/random.h"
#include "model/routemap.h"
#include "props/numberlist.h"
#include "util/error.h"

typedef struct Settings {
    GstVopsSamplingSettings base;
    GstVopsText calibration, camera_matrix, distortion, new_camera_matrix, map;
    VopsLensModel lens;
    double elastic_alpha, elastic_sigma;
    guint64 seed;
} Settings;

typedef struct GstVopsGridWarp {
    GstVopsFilter filter;
    GstVopsRemapper planes[GST_VOPS_MAX_PLANES];
    GstVopsElastic elastic;
    VopsGrid *grid; /* NULL while nothing moves */
} GstVopsGridWarp;

typedef GstVopsFilterClass GstVopsGridWarpClass;

G_DEFINE_TYPE(GstVopsGridWarp, gst_vops_grid_warp, GST_VOPS_TYPE_FILTER)

static GBytes *parse_camera(const char *text, GError **error)
{
    g_autofree char *one_row = g_strdelimit(g_strdup(text), ";", ',');
    g_autoptr(GBytes) numbers =
        gst_vops_parse_numbers(one_row, 4, 9, "fx,fy,cx,cy, or the 3x3 matrix row by row", error);
    VopsMatrix matrix;
    return numbers &&
                   vops_camera_matrix_of(g_bytes_get_data(numbers, NULL),
                                         g_bytes_get_size(numbers) / sizeof(double), &matrix, error)
               ? g_bytes_new(&matrix, sizeof matrix)
               : NULL;
}

static GBytes *parse_distortion(const char *text, GError **error)
{
    return gst_vops_parse_numbers(text, 4, VOPS_MOST_COEFFICIENTS,
                                  "OpenCV's 4, 5, 8, 12 or 14 coefficients", error);
}

static const GEnumValue lenses[] = {
    {VOPS_LENS_PINHOLE,
     "Use OpenCV's usual model, which ROS calls plumb_bob or rational_polynomial.", "pinhole"},
    {VOPS_LENS_FISHEYE, "Use the model of cv2.fisheye, which ROS calls equidistant.", "fisheye"},
    {0},
};

#define FIELD(name) offsetof(Settings, name)

static const GstVopsProperty properties[] = {
    {"calibration-location",
     "A camera's calibration file, as OpenCV or ROS writes it. The element removes the distortion "
     "that it describes.",
     GST_VOPS_TEXT, FIELD(calibration), .load = vops_calibration_load, .file = GST_VOPS_READS},
    {"camera-matrix",
     "OpenCV's camera matrix, as fx,fy,cx,cy or as 9 numbers row by row. Set it together with "
     "distortion if you have no calibration file.",
     GST_VOPS_TEXT, FIELD(camera_matrix), .parse = parse_camera},
    {"distortion",
     "The distortion coefficients, in OpenCV's order. A pinhole lens has k1,k2,p1,p2 and up to ten "
     "more. A fisheye lens has k1,k2,k3,k4.",
     GST_VOPS_TEXT, FIELD(distortion), .parse = parse_distortion},
    {"lens",
     "The lens model that the coefficients belong to, unless the calibration file names one.",
     GST_VOPS_ENUM, FIELD(lens), .values = lenses},
    {"new-camera-matrix",
     "The camera matrix of the output, written like camera-matrix. Shorter focal lengths show more "
     "of the picture.",
     GST_VOPS_TEXT, FIELD(new_camera_matrix), .parse = parse_camera},
    {"elastic-alpha",
     "The strength of a random elastic warp. It is torchvision's alpha, whose default there is 50. "
     "With 0, there is no elastic warp.",
     GST_VOPS_DOUBLE, FIELD(elastic_alpha), GST_VOPS_CONTROLLABLE, .high = 1e6},
    {"elastic-sigma", "The smoothness of the elastic warp, in pixels.", GST_VOPS_DOUBLE,
     FIELD(elastic_sigma), .initial = 5, .high = GST_VOPS_MOST_ELASTIC_SIGMA},
    {"seed",
     "The seed of the elastic warps. They also depend on each frame's name, time or number.",
     GST_VOPS_UINT64, FIELD(seed), GST_VOPS_CONTROLLABLE},
    {"map-location",
     "A .npy file with the shape (height, width, 2). For each output pixel, it gives the x and y "
     "to read in the input, as in OpenCV's remap.",
     GST_VOPS_TEXT, FIELD(map), .parse = vops_position_map_load, .file = GST_VOPS_READS},
    {0},
};

static GstVopsTraits traits(gconstpointer data)
{
    const Settings *settings = data;
    return (GstVopsTraits){.changes_size = settings->map.text != NULL,
                           .content = settings->base.fill.content};
}

static gboolean output_size(GstVopsFilter *filter, const GstVopsFormat *in, GstVopsSize *size,
                            G_GNUC_UNUSED GError **error)
{
    const Settings *settings = gst_vops_settings_peek(filter);
    const VopsPositionMap *map = gst_vops_text_data(&settings->map, 1, NULL);
    *size = map ? (GstVopsSize){map->width, map->height} : (GstVopsSize){in->width, in->height};
    return TRUE;
}

static gboolean check_one_warp(const Settings *settings, GError **error)
{
    const char *names[5];
    int count = 0;
    if (settings->calibration.text)
        names[count++] = "calibration-location";
    if (settings->camera_matrix.text || settings->distortion.text)
        names[count++] = settings->camera_matrix.text ? "camera-matrix" : "distortion";
    if (count == 0 && settings->new_camera_matrix.text)
        names[count++] = "new-camera-matrix";
    if (settings->map.text)
        names[count++] = "map-location";
    if (settings->elastic_alpha > 0)
        names[count++] = "elastic-alpha";
    return count < 2 || GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                                      "%s and %s are both set, but one gridwarp does one warp. "
                                      "Leave one out, or use two elements in a row",
                                      names[0], names[1]);
}

static gboolean lens_of_file(const Settings *settings, const GstVopsFormat *in, VopsLens *lens,
                             GError **error)
{
    const VopsLens *file = gst_vops_text_data(&settings->calibration, sizeof *file, NULL);
    *lens = *file;
    const gboolean is_lens_given = gst_vops_settings_given(settings, "lens");
    lens->names_model |= is_lens_given;
    if (!file->names_model)
        lens->model = settings->lens;
    else if (is_lens_given && settings->lens != file->model)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "it is for a %s lens, but lens=%s is set",
                             gst_vops_enum_nick(lenses, file->model),
                             gst_vops_enum_nick(lenses, settings->lens));
    if (file->width && !gst_vops_is_same_shape(file->width, file->height, in->width, in->height))
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "it is for pictures of %dx%d, and the frames are %dx%d. Their aspect "
                             "ratios differ, so it is not known which part of the sensor the "
                             "frames show. Calibrate the camera at the frames' size",
                             file->width, file->height, in->width, in->height);
    if (file->width)
        vops_lens_resize(lens, in->width, in->height);
    return vops_lens_set_distortion(lens, file->coefficients, file->count, error);
}

static gboolean lens_of_properties(const Settings *settings, VopsLens *lens, GError **error)
{
    const VopsMatrix *camera = gst_vops_text_data(&settings->camera_matrix, sizeof *camera, NULL);
    if (!camera)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "it needs camera-matrix, which is not set");
    *lens = (VopsLens){settings->lens, .names_model = TRUE, .camera = *camera, .view = *camera,
                       .rotation = vops_matrix_identity()};
    gsize count;
    const double *coefficients = gst_vops_text_data(&settings->distortion, sizeof(double), &count);
    return vops_lens_set_distortion(lens, coefficients, count, error);
}

static GBytes *lens_positions(const Settings *settings, const GstVopsFormat *in, VopsLens *lens,
                              GError **error)
{
    const char *file = settings->calibration.text;
    const VopsMatrix *view = gst_vops_text_data(&settings->new_camera_matrix, sizeof *view, NULL);
    GBytes *positions = NULL;
    if (file ? lens_of_file(settings, in, lens, error)
             : lens_of_properties(settings, lens, error)) {
        lens->view = view ? *view : lens->view;
        positions = vops_lens_positions(lens, in->width, in->height, error);
    }
    const char *property = settings->distortion.text ? "distortion" : "new-camera-matrix";
    if (!positions)
        g_prefix_error(error, "%s: ", file ? file : property);
    return positions;
}

static GBytes *map_positions(const Settings *settings, const GstVopsFormat *out, GError **error)
{
    GBytes *bytes = settings->map.value;
    const VopsPositionMap *map = g_bytes_get_data(bytes, NULL);
    if (map->width == out->width && map->height == out->height)
        return g_bytes_new_from_bytes(bytes, sizeof *map, g_bytes_get_size(bytes) - sizeof *map);
    GST_VOPS_SET_ERROR(error, CORE, NEGOTIATION,
                       "map-location: the map makes frames of %dx%d, but downstream needs %dx%d. "
                       "Put regionresize after gridwarp",
                       map->width, map->height, out->width, out->height);
    return NULL;
}

/* A plane of chroma has a map of its own, which is the grid seen from its samples. */
static gboolean set_plane_map(GstVopsGridWarp *self, int plane, GError **error)
{
    const GstVopsPlane *in = &self->filter.in.format.planes[plane];
    const GstVopsPlane *out = &self->filter.out.format.planes[plane];
    const VopsRoute back = {
        gst_vops_plane_to_picture(out),
        .bends = {1, {{self->grid, TRUE, NULL, gst_vops_picture_to_plane(in)}}}};
    g_autoptr(VopsRouteMap) map =
        vops_route_map_get(&back, out->shape.width, out->shape.height, NULL, NULL);
    return gst_vops_remapper_set_map(&self->planes[plane], map->samples, error);
}

/* Takes the positions. They are NULL if the error is set already. */
static gboolean set_grid(GstVopsGridWarp *self, GBytes *positions, GError **error)
{
    GstVopsFilter *filter = &self->filter;
    const GstVopsFormat *in = &filter->in.format, *out = &filter->out.format;
    if (!positions)
        return FALSE;
    g_clear_pointer(&self->grid, vops_grid_unref);
    self->grid = vops_grid_new(positions, out->width, out->height, in->width, in->height);
    filter->move.bends = (VopsBends){1, {{self->grid, .then = vops_matrix_identity()}}};
    for (int plane = 0; plane < in->n_planes; plane++)
        if (!set_plane_map(self, plane, error))
            return FALSE;
    return TRUE;
}

static gboolean use_lens(GstVopsGridWarp *self, const Settings *settings, GError **error)
{
    VopsLens lens;
    if (!set_grid(self, lens_positions(settings, &self->filter.in.format, &lens, error), error))
        return FALSE;
    const char *file = settings->calibration.text;
    gst_vops_warn_of_lens(self, file ? file : "camera-matrix", &lens, self->grid);
    return TRUE;
}

static gboolean use_map(GstVopsGridWarp *self, const Settings *settings, GError **error)
{
    if (!set_grid(self, map_positions(settings, &self->filter.out.format, error), error))
        return FALSE;
    gst_vops_warn_of_map(self, self->grid);
    return TRUE;
}

static gboolean has_lens(const Settings *settings)
{
    return settings->calibration.text || settings->camera_matrix.text ||
           settings->distortion.text || settings->new_camera_matrix.text;
}

static gboolean configure(GstVopsFilter *filter, GError **error)
{
    GstVopsGridWarp *self = (GstVopsGridWarp *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    if (!check_one_warp(settings, error))
        return FALSE;
    for (int plane = 0; plane < filter->in.format.n_planes; plane++) {
        VopsWarpParams params;
        const gboolean is_open =
            gst_vops_sampling_plan(filter, plane, &params, error) &&
            gst_vops_remapper_open(&self->planes[plane], &filter->backend, &params, error);
        g_free((double *)params.fill);
        if (!is_open)
            return FALSE;
    }
    if (has_lens(settings))
        return use_lens(self, settings, error);
    return !settings->map.text || use_map(self, settings, error);
}

static void release(GstVopsFilter *filter)
{
    GstVopsGridWarp *self = (GstVopsGridWarp *)filter;
    for (int plane = 0; plane < GST_VOPS_MAX_PLANES; plane++)
        gst_vops_remapper_close(&self->planes[plane]);
    gst_vops_elastic_close(&self->elastic);
    g_clear_pointer(&self->grid, vops_grid_unref);
    filter->move.bends.count = 0;
}

static gboolean draw_elastic(GstVopsGridWarp *self, GstBuffer *buffer, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const GstVopsFormat *in = &self->filter.in.format;
    if (!self->elastic.context &&
        !gst_vops_elastic_open(&self->elastic, in->width, in->height, settings->elastic_sigma,
                               settings->base.fill.filter.backend.threads, error)) {
        gst_vops_elastic_close(&self->elastic);
        return FALSE;
    }
    g_autofree char *key = gst_vops_filter_draw_key(&self->filter, buffer);
    GST_VOPS_LOG(self, "drawing the elastic warp for %s", key);
    return set_grid(self,
                    gst_vops_elastic_draw(&self->elastic, settings->elastic_alpha,
                                          vops_random_start(settings->seed, key), error),
                    error);
}

static gboolean begin_frame(GstVopsFilter *filter, GstBuffer *buffer, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(filter);
    if (!check_one_warp(settings, error))
        return FALSE;
    filter->is_idle = !has_lens(settings) && !settings->map.text && settings->elastic_alpha == 0;
    filter->mixes_rows = !filter->is_idle;
    if (filter->is_idle)
        filter->move.bends.count = 0;
    return settings->elastic_alpha == 0 || draw_elastic((GstVopsGridWarp *)filter, buffer, error);
}

static gboolean process(GstVopsFilter *filter, GError **error)
{
    GstVopsGridWarp *self = (GstVopsGridWarp *)filter;
    for (int plane = 0; plane < filter->in.format.n_planes; plane++) {
        const VopsImage *src = &filter->in.planes[plane], *dst = &filter->out.planes[plane];
        /* An idle filter still copies a frame whose strides downstream cannot read. */
        if (filter->is_idle ? !gst_vops_check(vops_copy(filter->backend.context, src, dst), error)
                            : !gst_vops_remapper_run(&self->planes[plane], src, dst, error))
            return FALSE;
    }
    return TRUE;
}

static void gst_vops_grid_warp_class_init(GstVopsGridWarpClass *klass)
{
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Lens, elastic and map warp",
                                          "Filter/Effect/Video",
                                          "Removes lens distortion, or warps a frame elastically "
                                          "or by a map. Boxes and masks move with the frame.",
                                          GST_VOPS_AUTHOR);
    gst_vops_settings_install(klass, properties, 0);
    gst_vops_sampling_install(klass);
    klass->traits = traits;
    klass->output_size = output_size;
    klass->configure = configure;
    klass->release = release;
    klass->plans_ignore_controllables = TRUE;
    klass->begin_frame = begin_frame;
    klass->process = process;
}

static void gst_vops_grid_warp_init(GstVopsGridWarp *self)
{
    gst_vops_settings_init(self, sizeof(Settings));
}
