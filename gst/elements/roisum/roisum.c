/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sums each channel inside each box. The stream passes on uncopied.
 *
 *     gst-launch-1.0 videotestsrc ! roisum grid=4x3 location=- ! fakesink */
#include "base/filter/filter.h"
#include "elements/elements.h"
#include "elements/roisum/planes.h"
#include "formats/boxes/fixedboxes.h"
#include "formats/boxes/framecheck.h"
#include "formats/sumlog.h"
#include "meta/boxes.h"
#include "meta/common.h"
#include "meta/name.h"
#include "meta/results.h"
#include "model/pixels.h"
#include "props/messages.h"
#include "props/textoptions.h"
#include "util/error.h"
#include "util/writefile.h"

typedef struct Settings {
    GstVopsFilterSettings filter;
    GstVopsMessageSettings messages;
    GstVopsText rois, rois_location, grid, location;
    VopsBoxFormat box_format;
    VopsRoiSumMethod method;
    double spatial_scale;
    gboolean variance, append;
    GstVopsTextSettings text;
} Settings;

typedef struct GstVopsRoiSum {
    GstVopsFilter filter;
    GstVopsSumPlanes sum_planes;
    GArray *boxes;  /* of VopsBox, from the properties; NULL = the frame's are used */
    GBytes *pixels; /* of VopsRect, for those */
    guint n_listed; /* how many of them are not the grid's */
    VopsFrameCheck frame_check;
    gboolean has_checked_boxes;
    GstVopsMessageTimer timer;
    gboolean has_seen_a_box, has_warned_of_labels, has_warned_of_rounding;
    VopsLog *log;
    VopsSumPrinter *printer;
    gboolean has_logged_boxes; /* those from the properties, as they are now */
} GstVopsRoiSum;

typedef GstVopsFilterClass GstVopsRoiSumClass;

G_DEFINE_TYPE(GstVopsRoiSum, gst_vops_roi_sum, GST_VOPS_TYPE_FILTER)

static GBytes *parse_grid(const char *text, GError **error)
{
    g_auto(GStrv) parts = g_strsplit_set(text, "xX", -1);
    gint64 cells[2] = {0};
    for (int i = 0; i < 2 && g_strv_length(parts) == 2; i++)
        g_ascii_string_to_signed(g_strstrip(parts[i]), 10, 1, G_MAXINT, &cells[i], NULL);
    if (cells[0] * cells[1] >= 1 && cells[0] * cells[1] <= VOPS_MAX_BOXES)
        return g_bytes_new(&(GstVopsSize){(int)cells[0], (int)cells[1]}, sizeof(GstVopsSize));
    GST_VOPS_SET_ERROR(error, LIBRARY, SETTINGS,
                       "\"%s\" is not COLUMNSxROWS, such as 8x6, with at most %d cells", text,
                       VOPS_MAX_BOXES);
    return NULL;
}

static const GEnumValue methods[] = {
    {VOPS_ROISUM_AUTO, "The cheaper of the two for each frame", "auto"},
    {VOPS_ROISUM_DIRECT, "Add up each box by itself", "direct"},
    {VOPS_ROISUM_INTEGRAL, "From running sums of the whole frame", "integral"},
    {0},
};

#define FIELD(name) offsetof(Settings, name)

static const GstVopsProperty properties[] = {
    {"rois", "Boxes for every frame: x,y,w,h;x,y,w,h", GST_VOPS_TEXT, FIELD(rois),
     .parse = vops_fixed_boxes_parse},
    {"rois-location", "A file of boxes for every frame: CSV or a JSON array", GST_VOPS_TEXT,
     FIELD(rois_location), .load = vops_fixed_boxes_load, .file = GST_VOPS_READS},
    {"box-format", "The meaning of the four numbers in rois and rois-location", GST_VOPS_ENUM,
     FIELD(box_format), .values = vops_box_formats},
    {"grid", "Equal cells as boxes, columns by rows: 8x6", GST_VOPS_TEXT, FIELD(grid),
     .parse = parse_grid},
    {"method", "How it is computed", GST_VOPS_ENUM, FIELD(method), .values = methods},
    {"spatial-scale", "Multiplies the boxes, as for a feature map smaller than the picture",
     GST_VOPS_DOUBLE, FIELD(spatial_scale), GST_VOPS_CONTROLLABLE, .initial = 1, .low = 1e-9,
     .high = 1e9},
    {"variance", "Add each channel's population variance", GST_VOPS_BOOLEAN, FIELD(variance)},
    {"location", "A file for the results: .csv, else JSON Lines; - = standard output",
     GST_VOPS_TEXT, FIELD(location), GST_VOPS_FIXED, .file = GST_VOPS_WRITES},
    {"append", "Add to an earlier file at location, instead of replacing it", GST_VOPS_BOOLEAN,
     FIELD(append), GST_VOPS_FIXED},
    {0},
};

/* picture is what shares of the sides are multiplied by; NULL leaves them as they are. */
static gboolean add_listed(GArray *boxes, const char *property, const GstVopsText *list,
                           VopsBoxFormat format, const double *picture, GError **error)
{
    if (!list->value)
        return TRUE;
    g_autoptr(GArray) listed = vops_fixed_boxes_resolve(list->value, format, error);
    if (listed && picture)
        vops_fixed_boxes_scale_shares(listed, picture[0], picture[1]);
    if (listed)
        g_array_append_vals(boxes, listed->data, listed->len);
    else
        g_prefix_error(error, "%s: ", property);
    return listed != NULL;
}

static GArray *listed_boxes(const Settings *settings, const double *picture, GError **error)
{
    g_autoptr(GArray) boxes = g_array_new(FALSE, FALSE, sizeof(VopsBox));
    if (add_listed(boxes, "rois", &settings->rois, settings->box_format, NULL, error) &&
        add_listed(boxes, "rois-location", &settings->rois_location, settings->box_format, picture,
                   error))
        return g_steal_pointer(&boxes);
    return NULL;
}

static gboolean start(GstVopsFilter *filter, GError **error)
{
    GstVopsRoiSum *self = (GstVopsRoiSum *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    self->timer = (GstVopsMessageTimer){0};
    self->frame_check = (VopsFrameCheck){0};
    self->has_seen_a_box = self->has_warned_of_labels = self->has_warned_of_rounding = FALSE;
    /* Tried now, so that a wrong box fails the start. */
    g_autoptr(GArray) boxes = listed_boxes(settings, NULL, error);
    if (!boxes || !settings->location.text)
        return boxes != NULL;
    const gboolean is_csv = vops_path_has_extension(settings->location.text, ".csv");
    self->printer = vops_sum_printer_new(is_csv);
    self->log = vops_log_open(settings->location.text, is_csv ? VOPS_SUMLOG_CSV_HEADER : "",
                              settings->append, error);
    return self->log != NULL;
}

static gboolean finish(GstVopsFilter *filter, GError **error)
{
    GstVopsRoiSum *self = (GstVopsRoiSum *)filter;
    if (filter->frame > 0 && !self->has_seen_a_box)
        gst_vops_warn(self, "no frame had a box; set rois or grid, or see that no stock element "
                            "before roisum drops the boxes");
    return vops_log_finish(self->log, error);
}

static void stop(GstVopsFilter *filter)
{
    GstVopsRoiSum *self = (GstVopsRoiSum *)filter;
    g_clear_pointer(&self->log, vops_log_close);
    g_clear_pointer(&self->printer, vops_sum_printer_free);
}

/* The first n_scaled boxes are in the picture's coordinates, and the rest in the frame's. */
static GBytes *pixels_of(const GstVopsFormat *in, const VopsBox *boxes, guint count, double scale,
                         guint n_scaled)
{
    const VopsRect frame = {0, 0, in->width, in->height};
    VopsRect *pixels = g_new(VopsRect, count);
    for (guint i = 0; i < count; i++)
        pixels[i] = vops_box_pixels(&boxes[i], i < n_scaled ? scale : 1, frame);
    return g_bytes_new_take(pixels, count * sizeof *pixels);
}

static gboolean configure(GstVopsFilter *filter, GError **error)
{
    GstVopsRoiSum *self = (GstVopsRoiSum *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    const GstVopsFormat *in = &filter->in.format;
    const GstVopsSize *grid = gst_vops_text_data(&settings->grid, sizeof *grid, NULL);
    if (grid || settings->rois.text || settings->rois_location.text) {
        const double scale = settings->spatial_scale;
        self->boxes =
            listed_boxes(settings, (double[]){in->width / scale, in->height / scale}, error);
        if (!self->boxes)
            return FALSE;
        self->n_listed = self->boxes->len;
        if (grid)
            vops_boxes_add_grid(self->boxes, grid->width, grid->height, in->width, in->height);
        self->pixels = pixels_of(in, (VopsBox *)self->boxes->data, self->boxes->len,
                                 settings->spatial_scale, self->n_listed);
    }
    GST_VOPS_DEBUG(self, "plan: sum %d channels in %s boxes, with method=%s", in->channels,
                   self->boxes ? "the element's own" : "each frame's",
                   gst_vops_enum_nick(methods, settings->method));
    return gst_vops_sum_planes_plan(&self->sum_planes, &filter->in, settings->method, error);
}

static void release(GstVopsFilter *filter)
{
    GstVopsRoiSum *self = (GstVopsRoiSum *)filter;
    gst_vops_sum_planes_clear(&self->sum_planes);
    g_clear_pointer(&self->boxes, g_array_unref);
    g_clear_pointer(&self->pixels, g_bytes_unref);
    self->has_logged_boxes = self->has_checked_boxes = FALSE;
}

typedef struct Frame {
    GstBuffer *buffer;
    const GstVopsFormat *format;
    const VopsBox *boxes;
    guint n_boxes;
    GBytes *pixels;
    GstVopsSums sums;
} Frame;

static const void *data_of(GBytes *bytes)
{
    return bytes ? g_bytes_get_data(bytes, NULL) : NULL;
}

static gboolean write_log(GstVopsRoiSum *self, const Frame *frame, GError **error)
{
    const VopsSumTable table = {
        .frame = self->filter.frame,
        .pts = GST_BUFFER_PTS(frame->buffer),
        .name = gst_vops_name_get(frame->buffer),
        .items = frame->format->batch,
        .channels = frame->format->channels,
        .n_boxes = frame->n_boxes,
        .channel_names = (const char *const *)self->sum_planes.channel_names,
        .is_integer =
            !frame->format->is_tensor || !gst_vops_tensor_is_float(frame->format->tensor.type),
        .boxes = frame->boxes,
        .pixels = data_of(frame->pixels),
        .sums = data_of(frame->sums.sums),
        .means = data_of(frame->sums.means),
        .variances = data_of(frame->sums.variances),
        .has_same_boxes = self->has_logged_boxes,
    };
    self->has_logged_boxes = self->boxes != NULL;
    return vops_log_write(self->log, vops_sum_printer_print(self->printer, &table), error);
}

static void publish(GstVopsRoiSum *self, const Frame *frame)
{
    const Settings *settings = gst_vops_settings_peek(self);
    GstStructure *results =
        gst_vops_results_new(self, self->filter.frame, frame->buffer, &self->filter.parent.segment);
    gst_structure_set(results, "n-items", G_TYPE_INT, frame->format->batch, "n-rois", G_TYPE_INT,
                      frame->n_boxes, "n-channels", G_TYPE_INT, frame->format->channels, "boxes",
                      G_TYPE_BYTES, frame->pixels, "sums", G_TYPE_BYTES, frame->sums.sums, "means",
                      G_TYPE_BYTES, frame->sums.means, NULL);
    if (frame->sums.variances)
        gst_structure_set(results, "variances", G_TYPE_BYTES, frame->sums.variances, NULL);
    gst_structure_set(results, "own-boxes", G_TYPE_BOOLEAN, self->boxes != NULL, NULL);
    gst_vops_meta_set_frame(results, frame->format->width, frame->format->height);
    gst_vops_results_attach(results, frame->buffer, GST_VOPS_ROI_SUMS_META);
    if (self->boxes)
        gst_vops_meta_mark_still(frame->buffer);
    gst_vops_message_post(self, results,
                          gst_vops_message_is_due(&settings->messages, &self->timer, frame->buffer,
                                                  &self->filter.parent.segment));
}

/* One box's row of each table; in a batch, the first item's. */
static GstStructure *params_of(guint index, gpointer data)
{
    const Frame *frame = data;
    const VopsRect *pixels = (const VopsRect *)data_of(frame->pixels) + index;
    const gsize size = frame->format->channels * sizeof(double), offset = index * size;
    GstStructure *params =
        gst_structure_new("roisum", "n-channels", G_TYPE_INT, frame->format->channels, "area",
                          G_TYPE_INT, pixels->width * pixels->height, NULL);
    gst_vops_results_take_table(params, "sum",
                                g_bytes_new_from_bytes(frame->sums.sums, offset, size));
    gst_vops_results_take_table(params, "mean",
                                g_bytes_new_from_bytes(frame->sums.means, offset, size));
    if (frame->sums.variances)
        gst_vops_results_take_table(params, "variance",
                                    g_bytes_new_from_bytes(frame->sums.variances, offset, size));
    return params;
}

/* regions, if not NULL, is where the boxes came from. */
static gboolean report(GstVopsRoiSum *self, Frame *frame, GstVopsRegions *regions, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    self->has_seen_a_box |= frame->n_boxes > 0;
    const gboolean done =
        gst_vops_sum_planes_run(&self->sum_planes, &self->filter.in, data_of(frame->pixels),
                                frame->n_boxes, settings->variance, &frame->sums, error) &&
        (!self->log || write_log(self, frame, error));
    if (frame->sums.may_be_rounded && !self->has_warned_of_rounding) {
        self->has_warned_of_rounding = TRUE;
        gst_vops_warn(self, "the integers in a box add up to 2^53 or more in magnitude. Sums are "
                            "doubles, so such a sum may be rounded to about 16 digits");
    }
    if (done && regions)
        gst_vops_regions_annotate(regions, frame->buffer, params_of, frame);
    if (done)
        publish(self, frame);
    gst_vops_sums_clear(&frame->sums);
    return done;
}

static void warn_of_mistakes(GstVopsRoiSum *self)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const GstVopsFormat *in = &self->filter.in.format;
    if (in->is_labels && !self->has_warned_of_labels) {
        self->has_warned_of_labels = TRUE;
        gst_vops_warn(self, "the input is a label stream, so the sums and means are those of class "
                            "ids. They are an area and a share only if the ids are 0 and 1; for "
                            "class 7, put labeldec map=\"7=1,*=0\" first");
    }
    if (!self->boxes || self->has_checked_boxes)
        return;
    self->has_checked_boxes = TRUE;
    GError *warning =
        vops_frame_check_boxes(&self->frame_check, (const VopsBox *)self->boxes->data,
                               self->n_listed, settings->spatial_scale, in->width, in->height);
    if (warning)
        gst_vops_post_warning(self, warning);
}

static gboolean inspect(GstVopsFilter *filter, GstBuffer *buffer, GError **error)
{
    GstVopsRoiSum *self = (GstVopsRoiSum *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    const GstVopsFormat *in = &filter->in.format;
    warn_of_mistakes(self);
    if (self->boxes)
        return report(
            self,
            &(Frame){buffer, in, (VopsBox *)self->boxes->data, self->boxes->len, self->pixels},
            NULL, error);
    g_autoptr(GstVopsRegions) regions =
        gst_vops_filter_read_regions(filter, buffer, settings->spatial_scale != 1, error);
    if (!regions)
        return FALSE;
    guint count;
    const VopsBox *boxes = gst_vops_regions_boxes(regions, &count);
    g_autoptr(GBytes) pixels = pixels_of(in, boxes, count, settings->spatial_scale, count);
    return report(self, &(Frame){buffer, in, boxes, count, pixels}, regions, error);
}

static void gst_vops_roi_sum_class_init(GstVopsRoiSumClass *klass)
{
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Region sums",
                                          "Filter/Analyzer/Video",
                                          "Sums each channel inside each box", GST_VOPS_AUTHOR);
    gst_vops_settings_install(klass, properties, 0);
    gst_vops_text_options_install(klass, offsetof(Settings, text));
    gst_vops_messages_install(klass, FIELD(messages), 0);
    gst_vops_filter_install_output(klass, GST_VOPS_VIDEO_CAPS
                                   "; " GST_VOPS_TENSOR_CAPS(GST_VOPS_ALL_TENSOR_TYPES));
    klass->takes_any_type = TRUE;
    klass->start = start;
    klass->finish = finish;
    klass->stop = stop;
    klass->configure = configure;
    klass->release = release;
    klass->inspect = inspect;
}

static void gst_vops_roi_sum_init(GstVopsRoiSum *self)
{
    gst_vops_settings_init(self, sizeof(Settings));
}
