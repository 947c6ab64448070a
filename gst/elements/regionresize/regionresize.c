/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Crops and resizes a frame together with its boxes and masks.
 *
 *     gst-launch-1.0 videotestsrc ! regionresize width=640 height=640 fit=letterbox ! autovideosink
 */
#include <math.h>

#include "base/tensorinput.h"
#include "elements/elements.h"
#include "elements/regionresize/settings.h"
#include "elements/regionresize/stages.h"
#include "elements/regionresize/volume.h"
#include "meta/boxes.h"
#include "model/pixels.h"
#include "util/error.h"

/* A larger mean or std makes no sense for values from 0 to 1. */
#define MOST_UNIT_STATISTIC 4

typedef GstVopsResizeSettings Settings;

typedef struct GstVopsRegionResize {
    GstVopsFilter filter;
    GstVopsResizeStages stages;
    VopsVolumeResize *volume; /* for a volume, in place of the stages */
    GstVopsRegions *regions;  /* per-region: this frame's */
    gboolean has_warned_of_scale, has_warned_of_shares;
} GstVopsRegionResize;

typedef GstVopsFilterClass GstVopsRegionResizeClass;

G_DEFINE_TYPE(GstVopsRegionResize, gst_vops_region_resize, GST_VOPS_TYPE_FILTER)

static gboolean normalises(const Settings *settings)
{
    return settings->mean.text || settings->std.text;
}

static gboolean asks_for_tensor(const Settings *settings)
{
    return normalises(settings) || settings->channel_order == GST_VOPS_ORDER_BGR || settings->batch;
}

/* Pillow has no YUV, so pillow-exact leaves that conversion to an element upstream. */
static GstVopsTraits traits(gconstpointer data)
{
    const Settings *settings = data;
    return (GstVopsTraits){.changes_size = TRUE,
                           .aspect = GST_VOPS_ASPECT_AS_ASKED,
                           .conversions = settings->pillow_exact ? GST_VOPS_CONVERTS_ALL_BUT_YUV
                                                                 : GST_VOPS_CONVERTS_ALL,
                           .prefers_floats = asks_for_tensor(settings),
                           .is_irregular = settings->per_region,
                           .makes_batches = settings->batch,
                           .takes_volumes = TRUE,
                           .slices = settings->depth,
                           .content = settings->base.content};
}

static VopsRect crop_of(const Settings *settings, const GstVopsFormat *in)
{
    const VopsRect *crop = gst_vops_text_data(&settings->crop, sizeof *crop, NULL);
    return crop ? *crop : (VopsRect){0, 0, in->width, in->height};
}

static gboolean output_size(GstVopsFilter *filter, const GstVopsFormat *in, GstVopsSize *size,
                            GError **error)
{
    const Settings *settings = gst_vops_settings_peek(filter);
    const VopsRect crop = crop_of(settings, in);
    const int width = settings->width ? settings->width : size->width;
    const int height = settings->height ? settings->height : size->height;
    if (settings->per_region && !(width && height))
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "per-region needs both width and height");
    const VopsRatio widening = vops_fit_widening(in->aspect, filter->wish.aspect);
    const VopsRatio shape = {crop.width * widening.numerator, crop.height * widening.denominator};
    size->height = height  ? height
                   : width ? vops_fit_side(width, shape.denominator, shape.numerator)
                           : crop.height;
    size->width = width ? width : vops_fit_side(size->height, shape.numerator, shape.denominator);
    return TRUE;
}

static VopsPlacement placement_of(GstVopsRegionResize *self, VopsRect crop)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const GstVopsFormat *out = &self->filter.out.format;
    const GstVopsPlane *coarsest = &out->planes[out->n_planes - 1];
    const VopsRatio widening = vops_fit_widening(self->filter.in.format.aspect, out->aspect);
    return vops_fit_place(settings->fit, settings->align, crop, widening, out->width, out->height,
                          coarsest->subsampling_x, coarsest->subsampling_y);
}

/* Gives the placement of a crop, and writes it into the move. */
static VopsPlacement fit_crop(GstVopsRegionResize *self, VopsRect crop, GstVopsMove *move)
{
    const VopsPlacement placement = placement_of(self, crop);
    move->matrix = vops_placement_matrix(&placement);
    move->visible = placement.to;
    GST_VOPS_DEBUG(self,
                   "plan: resize " GST_VOPS_BOX_FORMAT " to " GST_VOPS_BOX_FORMAT
                   " by %s, %s antialiasing",
                   GST_VOPS_BOX_ARGS(placement.from), GST_VOPS_BOX_ARGS(placement.to),
                   gst_vops_enum_nick(gst_vops_resize_methods, self->stages.params.method),
                   self->stages.params.antialias ? "with" : "without");
    return placement;
}

static gboolean place(GstVopsRegionResize *self, VopsRect crop, GError **error)
{
    return gst_vops_resize_stages_place(&self->stages, &self->filter,
                                        fit_crop(self, crop, &self->filter.move), error);
}

static void warn_of_shares(GstVopsRegionResize *self, const char *property, double length, int side)
{
    if (length <= 0 || length > 1 || side == 1 || self->has_warned_of_shares)
        return;
    self->has_warned_of_shares = TRUE;
    gst_vops_warn(self,
                  "%s=%g makes a crop that is one pixel across. crop-x, crop-y, crop-width and "
                  "crop-height are in pixels, not in shares of the frame's sides; that share would "
                  "be %g pixels",
                  property, length, length * side);
}

/* Nothing of the source is rounded to whole pixels, so the picture moves as evenly as the window.
 */
static gboolean place_window(GstVopsRegionResize *self, GError **error)
{
    GstVopsFilter *filter = &self->filter;
    const Settings *settings = gst_vops_settings_peek(self);
    const GstVopsFormat *in = &filter->in.format, *out = &filter->out.format;
    warn_of_shares(self, "crop-width", settings->window.width, in->width);
    warn_of_shares(self, "crop-height", settings->window.height, in->height);
    VopsWindow from = vops_window_keep_inside(settings->window, in->width, in->height);
    /* A letterbox depends only on the window's shape, which a large rectangle has closely enough.
     */
    const double zoom = VOPS_MAX_SIDE / MAX(from.width, from.height);
    const VopsRect large = {0, 0, (int)round(zoom * from.width), (int)round(zoom * from.height)};
    const VopsRect to = placement_of(self, large).to;
    if (settings->fit == VOPS_FIT_COVER) {
        const VopsRatio widening = vops_fit_widening(in->aspect, out->aspect);
        const double shape =
            (double)to.width * widening.denominator / to.height / widening.numerator;
        from = vops_window_inscribe(from, shape, settings->align == VOPS_ALIGN_CENTER);
    }
    const double scale_x = to.width / from.width, scale_y = to.height / from.height;
    filter->move.matrix =
        vops_matrix_then(vops_matrix_scale(scale_x, scale_y),
                         vops_matrix_translate(to.x - from.x * scale_x, to.y - from.y * scale_y));
    filter->move.visible = to;
    GST_VOPS_LOG(self, "the crop is " GST_VOPS_BOX_FORMAT, GST_VOPS_BOX_ARGS(from));
    return gst_vops_resize_stages_place_window(&self->stages, filter, from, to, error);
}

static gboolean spread(double values[3], const char *property, const GstVopsText *text,
                       double otherwise, int channels, GError **error)
{
    gsize count;
    const double *given = gst_vops_text_data(text, sizeof *given, &count);
    for (int i = 0; i < 3; i++)
        values[i] = count ? given[i % count] : otherwise;
    return count <= (gsize)channels ||
           GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                         "%s: three numbers, but the tensor has one channel", property);
}

static gboolean check_output_kind(const Settings *settings, const GstVopsFormat *out,
                                  GError **error)
{
    if (normalises(settings) && !(out->is_tensor && gst_vops_tensor_is_float(out->tensor.type)))
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                             "mean and std apply only to a float tensor, but the output is %s",
                             out->is_tensor
                                 ? "a tensor of integers; drop mean and std if the model takes "
                                   "integers, and otherwise ask for types=float32"
                                 : "video; follow regionresize with other/tensors,types=float32");
    return out->is_tensor || !asks_for_tensor(settings) ||
           GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                         "%s applies only to a tensor, but the output is video",
                         settings->batch ? "batch" : "channel-order");
}

/* mmsegmentation, Detectron2 and Caffe state their statistics for values from 0 to 255. */
static void warn_of_byte_scale(GstVopsRegionResize *self, const char *property,
                               const GstVopsText *text)
{
    gsize count;
    const double *given = gst_vops_text_data(text, sizeof *given, &count);
    const VopsSampleType type = self->filter.in.format.planes[0].shape.type;
    for (gsize i = 0; i < count && (type == VOPS_U8 || type == VOPS_U16); i++) {
        if (given[i] <= MOST_UNIT_STATISTIC || self->has_warned_of_scale)
            continue;
        self->has_warned_of_scale = TRUE;
        gst_vops_warn(self,
                      "%s=%s seems to be for values from 0 to 255, but the values are scaled to "
                      "between 0 and 1 first; divide both the mean and the std by 255",
                      property, text->text);
    }
}

static gboolean changes_format(const GstVopsFormat *in, const GstVopsFormat *out)
{
    return out->is_tensor && (!in->is_tensor || in->tensor.type != out->tensor.type ||
                              in->planes[0].shape.layout != out->planes[0].shape.layout);
}

static GstVopsResizeParams choose_method(GstVopsRegionResize *self)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const gboolean has_labels = gst_vops_filter_has_labels(&self->filter);
    const gboolean keeps_ids = settings->method == VOPS_RESIZE_NEAREST;
    GstVopsResizeParams params = {.method = has_labels && !keeps_ids ? VOPS_RESIZE_NEAREST_EXACT
                                                                     : settings->method};
    params.has_window = gst_vops_resize_has_window(settings);
    params.antialias = settings->antialias || params.method == VOPS_RESIZE_LANCZOS;
    params.pillow_exact = settings->pillow_exact && params.antialias &&
                          params.method <= VOPS_RESIZE_LANCZOS &&
                          self->filter.in.format.planes[0].shape.type == VOPS_U8;
    if (settings->pillow_exact && !params.pillow_exact && !has_labels)
        gst_vops_warn(self, "pillow-exact has no effect here: it is for 8-bit samples with "
                            "antialiased bilinear, bicubic or lanczos");
    return params;
}

static gboolean choose_stages(GstVopsRegionResize *self, GError **error)
{
    GstVopsFilter *filter = &self->filter;
    const Settings *settings = gst_vops_settings_peek(self);
    const GstVopsFormat *out = &filter->out.format;
    const GstVopsResizeParams params = choose_method(self);
    if (!check_output_kind(settings, out, error))
        return FALSE;
    if (!changes_format(&filter->in.format, out) && !asks_for_tensor(settings))
        return gst_vops_resize_stages_keep_format(
            &self->stages, filter, params,
            settings->per_region || gst_vops_resize_is_random(settings), error);
    warn_of_byte_scale(self, "mean", &settings->mean);
    warn_of_byte_scale(self, "std", &settings->std);
    VopsTensorParams wishes = {.bgr = settings->channel_order == GST_VOPS_ORDER_BGR};
    return spread(wishes.mean, "mean", &settings->mean, 0, out->channels, error) &&
           spread(wishes.std, "std", &settings->std, 1, out->channels, error) &&
           gst_vops_resize_stages_convert(&self->stages, filter, params, wishes, error);
}

static gboolean check_batch(GstVopsFilter *filter, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(filter);
    if (settings->batch && !settings->per_region)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "batch needs per-region=true");
    return !settings->batch || filter->in.format.batch == 1 ||
           GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                         "batch needs one picture in each buffer, but the input is a batch of %d",
                         filter->in.format.batch);
}

static gboolean check_crops(const Settings *settings, GError **error)
{
    const gboolean is_random = gst_vops_resize_is_random(settings);
    if (settings->per_region && settings->crop.text)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "set crop or per-region, not both");
    if (settings->per_region && is_random)
        return GST_VOPS_FAIL(
            error, LIBRARY, SETTINGS,
            "random-scale and random-ratio cannot be set together with per-region");
    return !gst_vops_resize_has_window(settings) ||
           !(settings->per_region || settings->crop.text || is_random) ||
           GST_VOPS_FAIL(
               error, LIBRARY, SETTINGS,
               "crop-x, crop-y, crop-width and crop-height cannot be set together with %s",
               is_random             ? "a random crop"
               : settings->crop.text ? "crop"
                                     : "per-region");
}

static gboolean configure(GstVopsFilter *filter, GError **error)
{
    GstVopsRegionResize *self = (GstVopsRegionResize *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    const GstVopsFormat *in = &filter->in.format, *out = &filter->out.format;
    if (in->tensor.slices || settings->depth)
        return gst_vops_resize_volume_plan(&self->volume, filter, error);
    if (!check_batch(filter, error) || !check_crops(settings, error) || !choose_stages(self, error))
        return FALSE;
    if (self->stages.params.has_window)
        return place_window(self, error);
    filter->mixes_rows = settings->per_region || gst_vops_resize_is_random(settings);
    /* Each box gets its own plan; this one shows a bad value before any box comes. */
    if (settings->per_region)
        return place(self, (VopsRect){0, 0, 1, 1}, error);
    const VopsRect crop = crop_of(settings, in);
    if (vops_rect_intersect(crop, (VopsRect){0, 0, in->width, in->height}).width == 0)
        gst_vops_warn(self, "crop: it lies wholly outside the frame of %dx%d", in->width,
                      in->height);
    if (!place(self, crop, error))
        return FALSE;
    const VopsRect to = filter->move.visible;
    filter->is_idle = vops_matrix_is_identity(&filter->move.matrix) && to.width == in->width &&
                      to.height == in->height && out->width == in->width &&
                      out->height == in->height && !self->stages.converts &&
                      !gst_vops_resize_is_random(settings);
    return TRUE;
}

static void release(GstVopsFilter *filter)
{
    GstVopsRegionResize *self = (GstVopsRegionResize *)filter;
    gst_vops_resize_stages_clear(&self->stages, filter);
    g_clear_pointer(&self->volume, vops_volume_resize_destroy);
    g_clear_pointer(&self->regions, gst_vops_regions_free);
}

static VopsRect crop_of_region(GstVopsRegionResize *self, guint index)
{
    const Settings *settings = gst_vops_settings_peek(self);
    VopsBox box = gst_vops_regions_boxes(self->regions, &(guint){0})[index];
    box.x -= settings->region_margin * box.width;
    box.y -= settings->region_margin * box.height;
    box.width *= 1 + 2 * settings->region_margin;
    box.height *= 1 + 2 * settings->region_margin;
    VopsRect crop = vops_box_pixels(&box, 1,
                                    (VopsRect){-GST_VOPS_FAR_OUT, -GST_VOPS_FAR_OUT,
                                               2 * GST_VOPS_FAR_OUT, 2 * GST_VOPS_FAR_OUT});
    /* A box too thin to hold a pixel's centre gets the pixel that it lies in. */
    if (crop.width == 0)
        crop = (VopsRect){crop.x - (box.x < crop.x), crop.y, 1, crop.height};
    if (crop.height == 0)
        crop = (VopsRect){crop.x, crop.y - (box.y < crop.y), crop.width, 1};
    return crop;
}

static gboolean blame_region(const GstVopsFilter *filter, guint index, GError **error)
{
    g_prefix_error(error, "box %u of frame %" G_GUINT64_FORMAT ": ", index, filter->frame);
    return FALSE;
}

static gboolean preview(GstVopsFilter *filter, GstBuffer *buffer)
{
    const Settings *settings = gst_vops_settings_peek(filter);
    /* The window may move within one plan, but its coming and going needs another. */
    filter->is_stale |= gst_vops_resize_has_window(settings) !=
                        ((GstVopsRegionResize *)filter)->stages.params.has_window;
    if (!settings->batch || !filter->has_caps)
        return FALSE;
    const GstVopsFormat *in = &filter->in.format;
    g_autoptr(GstVopsRegions) regions = gst_vops_regions_read(buffer, in->width, in->height, NULL);
    guint boxes = 0;
    if (regions)
        gst_vops_regions_boxes(regions, &boxes);
    /* A frame with no boxes gives no tensor, so the caps need not change for it. */
    if (boxes > 0)
        filter->wanted_batch = boxes;
    return boxes > 0;
}

static gboolean place_random_crop(GstVopsRegionResize *self, GstBuffer *buffer, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    g_autofree char *key = gst_vops_filter_draw_key(&self->filter, buffer);
    const double *scale = gst_vops_text_data(&settings->random_scale, sizeof *scale, NULL);
    const double *ratio = gst_vops_text_data(&settings->random_ratio, sizeof *ratio, NULL);
    const VopsRect area = crop_of(settings, &self->filter.in.format);
    return place(self, vops_crop_draw(area, scale, ratio, settings->seed, key), error);
}

static gboolean begin_frame(GstVopsFilter *filter, GstBuffer *buffer, GError **error)
{
    GstVopsRegionResize *self = (GstVopsRegionResize *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    if (self->stages.params.has_window)
        return place_window(self, error);
    if (gst_vops_resize_is_random(settings))
        return place_random_crop(self, buffer, error);
    if (!settings->per_region)
        return TRUE;
    g_clear_pointer(&self->regions, gst_vops_regions_free);
    self->regions = gst_vops_filter_read_regions(filter, buffer, FALSE, error);
    if (!self->regions)
        return FALSE;
    gst_vops_regions_boxes(self->regions, &filter->n_outputs);
    for (guint i = 0; i < filter->n_outputs; i++) {
        const VopsRect crop = crop_of_region(self, i);
        const VopsShape shape = {.width = crop.width, .height = crop.height};
        if (!gst_vops_check(vops_shape_check(&shape), error))
            return blame_region(filter, i, error);
    }
    const guint items = settings->batch ? filter->out.format.batch : 1;
    filter->n_outputs = (filter->n_outputs + items - 1) / items;
    return TRUE;
}

static gboolean place_region(GstVopsRegionResize *self, guint index, GError **error)
{
    self->filter.move.one_region = TRUE;
    self->filter.move.region = index;
    return place(self, crop_of_region(self, index), error) ||
           blame_region(&self->filter, index, error);
}

/* The last batch of a frame may have more items than boxes. Those are all fill. */
static gboolean make_batch(GstVopsRegionResize *self, GError **error)
{
    GstVopsFilter *filter = &self->filter;
    guint boxes;
    gst_vops_regions_boxes(self->regions, &boxes);
    const guint items = filter->out.format.batch, first = filter->output * items;
    g_autoptr(GArray) array = g_array_new(FALSE, TRUE, sizeof(VopsPlacement));
    VopsPlacement *placements = (VopsPlacement *)g_array_set_size(array, items)->data;
    g_array_set_size(filter->item_moves, MIN(items, boxes - first));
    for (guint item = 0; item < filter->item_moves->len; item++) {
        GstVopsMove *move = &g_array_index(filter->item_moves, GstVopsMove, item);
        *move = filter->move;
        move->one_region = TRUE;
        move->region = first + item;
        placements[item] = fit_crop(self, crop_of_region(self, move->region), move);
    }
    return gst_vops_resize_stages_run_batch(&self->stages, filter, placements, error);
}

static gboolean process(GstVopsFilter *filter, GError **error)
{
    GstVopsRegionResize *self = (GstVopsRegionResize *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    if (self->volume)
        return gst_vops_check(vops_volume_resize_run(self->volume, filter->in.planes[0].data,
                                                     filter->out.planes[0].data),
                              error);
    if (settings->batch)
        return make_batch(self, error);
    return (!self->regions || place_region(self, filter->output, error)) &&
           gst_vops_resize_stages_run(&self->stages, filter, error);
}

static void gst_vops_region_resize_class_init(GstVopsRegionResizeClass *klass)
{
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Resize with boxes and masks", "Filter/Converter/Video/Scaler",
        "Crops and resizes a frame together with its boxes and masks.", GST_VOPS_AUTHOR);
    gst_vops_filter_install_output(klass, GST_VOPS_CAPS "; " GST_VOPS_TENSOR_CAPS("float16"));
    gst_vops_resize_settings_install(klass);
    klass->traits = traits;
    klass->output_size = output_size;
    klass->configure = configure;
    klass->release = release;
    klass->plans_ignore_controllables = TRUE;
    klass->preview = preview;
    klass->begin_frame = begin_frame;
    klass->process = process;
}

static void gst_vops_region_resize_init(GstVopsRegionResize *self)
{
    gst_vops_settings_init(self, sizeof(Settings));
    gst_vops_tensor_input_choose_volumes(self->filter.parent.sinkpad,
                                         gst_vops_resize_takes_as_volume);
}
