/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sums each channel inside each zone, and counts what is in it. The stream passes on uncopied.
 *
 *     gst-launch-1.0 videotestsrc ! roisum grid=4x3 location=- ! fakesink */
#include "base/filter/filter.h"
#include "elements/elements.h"
#include "elements/roisum/log.h"
#include "elements/roisum/results.h"
#include "formats/boxes/framecheck.h"
#include "meta/name.h"
#include "meta/objectpixels.h"
#include "meta/results.h"
#include "model/pixels.h"
#include "props/classes.h"
#include "util/error.h"

typedef enum Shape {
    SHAPE_BOX,
    SHAPE_MASK,
} Shape;

typedef struct Settings {
    GstVopsFilterSettings filter;
    GstVopsMessageSettings messages;
    GstVopsZoneSettings zones;
    GstVopsSumLogSettings log;
    GstVopsClassSettings classes;
    Shape shape;
    VopsRoiSumMethod method;
    gboolean variance, class_areas, count_boxes;
} Settings;

/* Each is posted once in a stream. */
typedef struct Warned {
    gboolean of_labels, of_rounding, of_stale_masks, of_bare_boxes, of_no_classes;
} Warned;

typedef struct GstVopsRoiSum {
    GstVopsFilter filter;
    GstVopsSumPlanes sum_planes;
    GstVopsFixedZones fixed;
    VopsClasses *classes;
    VopsFrameCheck frame_check;
    GstVopsMessageTimer timer;
    GstVopsSumLog log;
    Warned warned;
    gboolean has_checked_boxes, has_seen_a_box, has_counted_a_box;
    gboolean has_logged_boxes; /* those from the properties, as they are now */
} GstVopsRoiSum;

typedef GstVopsFilterClass GstVopsRoiSumClass;

G_DEFINE_TYPE(GstVopsRoiSum, gst_vops_roi_sum, GST_VOPS_TYPE_FILTER)

static const GEnumValue shapes[] = {
    {SHAPE_BOX, "Sum the object's box.", "box"},
    {SHAPE_MASK, "Sum the object's mask. If it has none, sum its polygon or oriented box.", "mask"},
    {0},
};

static const GEnumValue methods[] = {
    {VOPS_ROISUM_AUTO, "Choose the faster method for each frame.", "auto"},
    {VOPS_ROISUM_DIRECT, "Add up the pixels of each box separately.", "direct"},
    {VOPS_ROISUM_INTEGRAL, "Look the sums up in an integral image of the whole frame.", "integral"},
    {0},
};

#define FIELD(name) offsetof(Settings, name)

static const GstVopsProperty properties[] = {
    {"rois", "Boxes to measure in every frame, written as x,y,w,h;x,y,w,h.", GST_VOPS_TEXT,
     FIELD(zones.rois), .parse = vops_fixed_boxes_parse},
    {"polygons", "Polygons to measure in every frame, written as x,y,x,y,x,y;x,y,x,y,x,y.",
     GST_VOPS_TEXT, FIELD(zones.polygons), .parse = vops_fixed_polygons_parse},
    {"rois-location", "A CSV or JSON file of boxes and polygons to measure in every frame.",
     GST_VOPS_TEXT, FIELD(zones.location), .load = vops_fixed_boxes_load, .file = GST_VOPS_READS},
    {"grid",
     "Divide the frame into equal cells, and measure each. For example, 8x6 gives 8 columns and 6 "
     "rows.",
     GST_VOPS_TEXT, FIELD(zones.grid), .parse = gst_vops_zone_grid_parse},
    {"reference-size",
     "The size of the picture that the zones were drawn on, such as 1920x1080. The zones are "
     "stretched from that size to each frame's.",
     GST_VOPS_TEXT, FIELD(zones.reference_size), .parse = gst_vops_zone_reference_parse},
    {"location",
     "The file to write the results to. It is CSV if its name ends with .csv, and JSON Lines "
     "otherwise. Use - for standard output.",
     GST_VOPS_TEXT, FIELD(log.location), GST_VOPS_FIXED, .file = GST_VOPS_WRITES},
    {"count-boxes", "Count how many of the frame's boxes stand in each zone, for each label.",
     GST_VOPS_BOOLEAN, FIELD(count_boxes)},
    {"class-areas",
     "Measure the area of each class in each zone. This needs a label stream, or frames with a "
     "class mask.",
     GST_VOPS_BOOLEAN, FIELD(class_areas)},
    {"shape", "Which part of each object to sum, when the zones are the frame's own boxes.",
     GST_VOPS_ENUM, FIELD(shape), .values = shapes},
    {"variance", "Also compute each channel's population variance.", GST_VOPS_BOOLEAN,
     FIELD(variance)},
    {"append", "Add to an existing file at location instead of replacing it.", GST_VOPS_BOOLEAN,
     FIELD(log.append), GST_VOPS_FIXED},
    {"log-interval",
     "The shortest running time between two logged frames, in nanoseconds. With 0, every frame is "
     "logged.",
     GST_VOPS_UINT64, FIELD(log.interval)},
    {"source-name", "A name for the camera, to include in the log and the messages.", GST_VOPS_TEXT,
     FIELD(log.source_name), GST_VOPS_FIXED},
    {"wall-clock",
     "Add the date and time to the log and the messages. The camera's own clock is used if the "
     "frame has a reference timestamp.",
     GST_VOPS_BOOLEAN, FIELD(log.wall_clock), GST_VOPS_FIXED},
    {"box-format", "What the four numbers of a box mean in rois and rois-location.", GST_VOPS_ENUM,
     FIELD(zones.box_format), .values = vops_box_formats},
    {"spatial-scale",
     "A factor for the boxes' coordinates. Use it for a feature map that is smaller than the "
     "picture.",
     GST_VOPS_DOUBLE, FIELD(zones.spatial_scale), GST_VOPS_CONTROLLABLE, .initial = 1, .low = 1e-9,
     .high = 1e9},
    {"method", "How to compute the sums of boxes.", GST_VOPS_ENUM, FIELD(method),
     .values = methods},
    {0},
};

static gboolean start(GstVopsFilter *filter, GError **error)
{
    GstVopsRoiSum *self = (GstVopsRoiSum *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    self->timer = (GstVopsMessageTimer){0};
    self->frame_check = (VopsFrameCheck){0};
    self->warned = (Warned){0};
    self->has_seen_a_box = self->has_counted_a_box = FALSE;
    self->classes = gst_vops_classes_resolve(&settings->classes);
    return gst_vops_fixed_zones_check(&settings->zones, error) &&
           gst_vops_sum_log_open(&self->log, self, &settings->log, error);
}

static gboolean finish(GstVopsFilter *filter, GError **error)
{
    GstVopsRoiSum *self = (GstVopsRoiSum *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    if (filter->frame > 0 && !self->has_seen_a_box)
        gst_vops_warn(self, "no frame had a box; set rois or grid, or check whether an element "
                            "before roisum drops the boxes");
    /* One picture that shows nobody is no sign of a mistake. */
    else if (filter->frame > 1 && settings->count_boxes && !self->has_counted_a_box)
        gst_vops_warn(self, "count-boxes: no frame had a box, so every count was 0. Unless the "
                            "scene was empty, put a detector or regionattach before roisum");
    return vops_log_finish(self->log.file, error);
}

static void stop(GstVopsFilter *filter)
{
    GstVopsRoiSum *self = (GstVopsRoiSum *)filter;
    gst_vops_sum_log_close(&self->log);
    g_clear_pointer(&self->classes, vops_classes_unref);
}

/* A property that would have no effect is a mistake. */
static gboolean check_zone_source(const GstVopsRoiSum *self, const Settings *settings,
                                  GError **error)
{
    if (self->fixed.boxes && settings->shape == SHAPE_MASK)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                             "shape=mask is for the frame's own objects, so it cannot be combined "
                             "with rois, polygons, rois-location or grid");
    return self->fixed.boxes || !settings->zones.reference_size.text ||
           GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                         "reference-size needs zones from rois, polygons or rois-location; for the "
                         "frame's own boxes, set spatial-scale");
}

static gboolean configure(GstVopsFilter *filter, GError **error)
{
    GstVopsRoiSum *self = (GstVopsRoiSum *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    const GstVopsFormat *in = &filter->in.format;
    if (!gst_vops_fixed_zones_place(&self->fixed, &settings->zones, in->width, in->height, error) ||
        !check_zone_source(self, settings, error))
        return FALSE;
    GST_VOPS_DEBUG(self, "plan: sum %d channels in %s boxes, with method=%s", in->channels,
                   self->fixed.boxes ? "the element's own" : "each frame's",
                   gst_vops_enum_nick(methods, settings->method));
    return gst_vops_sum_planes_plan(&self->sum_planes, &filter->in, settings->method, error);
}

static void release(GstVopsFilter *filter)
{
    GstVopsRoiSum *self = (GstVopsRoiSum *)filter;
    gst_vops_sum_planes_clear(&self->sum_planes);
    gst_vops_fixed_zones_clear(&self->fixed);
    self->has_logged_boxes = self->has_checked_boxes = FALSE;
}

static VopsRect whole_frame(const GstVopsRoiSum *self)
{
    return (VopsRect){0, 0, self->filter.in.format.width, self->filter.in.format.height};
}

/* Gives TRUE only the first time. */
static gboolean is_news(gboolean *warned)
{
    const gboolean is_first = !*warned;
    *warned = TRUE;
    return is_first;
}

static void narrow_to_masks(GstVopsRoiSum *self, GstBuffer *buffer, const GstVopsRegions *regions,
                            VopsZones *zones)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const VopsRect frame = whole_frame(self);
    GError *stale = NULL;
    g_autoptr(GArray) masks = gst_vops_masks_read_own(buffer, frame.width, frame.height, &stale);
    gst_vops_warn_once(self, &self->warned.of_stale_masks, stale);
    g_autoptr(GHashTable) instances = gst_vops_instances_trace(masks);
    guint count;
    const VopsBox *boxes = gst_vops_regions_boxes(regions, &count);
    for (guint i = 0; i < count; i++) {
        g_autoptr(GArray) spans = vops_spans_new();
        if (gst_vops_object_add_pixels(spans, &boxes[i], gst_vops_regions_shapes(regions, i),
                                       instances, settings->zones.spatial_scale, frame))
            vops_zones_set_spans(zones, i, g_steal_pointer(&spans));
        else if (is_news(&self->warned.of_bare_boxes))
            gst_vops_warn(self,
                          "box %u of frame %" G_GUINT64_FORMAT " has no mask or polygon of its "
                          "own. With shape=mask, such a box is summed whole",
                          i + 1, self->filter.frame);
    }
}

static VopsZones zones_of_objects(GstVopsRoiSum *self, GstBuffer *buffer,
                                  const GstVopsRegions *regions)
{
    const Settings *settings = gst_vops_settings_peek(self);
    guint count;
    const VopsBox *boxes = gst_vops_regions_boxes(regions, &count);
    VopsRect *pixels = g_new(VopsRect, count);
    for (guint i = 0; i < count; i++)
        pixels[i] = vops_box_pixels(&boxes[i], settings->zones.spatial_scale, whole_frame(self));
    VopsZones zones;
    vops_zones_init(&zones, pixels, count);
    if (settings->shape == SHAPE_MASK)
        narrow_to_masks(self, buffer, regions, &zones);
    return zones;
}

static gboolean measure_classes(GstVopsRoiSum *self, GstBuffer *buffer, GstVopsSumResults *results,
                                GError **error)
{
    const VopsRect frame = whole_frame(self);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(VopsClassArea));
    GError *stale = NULL;
    g_autoptr(GArray) masks = gst_vops_masks_read(buffer, frame.width, frame.height, &stale);
    gst_vops_warn_once(self, &self->warned.of_stale_masks, stale);
    gst_vops_masks_keep_kind(masks, GST_VOPS_MASK_CLASS);
    if (results->format->is_labels) {
        VopsImage ids;
        if (!gst_vops_check(
                gst_vops_sum_planes_on_host(&self->sum_planes, &self->filter.in, 0, &ids), error))
            return FALSE;
        vops_zones_measure_classes(results->zones, 0, &ids, frame, rows);
    } else if (masks->len > 0) {
        const GstVopsMask *mask = &g_array_index(masks, GstVopsMask, 0);
        for (int item = 0; item < results->format->batch; item++)
            vops_zones_measure_classes(results->zones, item, &mask->image, mask->area, rows);
    } else {
        if (is_news(&self->warned.of_no_classes))
            gst_vops_warn(self,
                          "frame %" G_GUINT64_FORMAT " has no class mask and is not a label "
                          "stream, so it has no class areas; put labeldec or maskattach first",
                          self->filter.frame);
        return TRUE;
    }
    results->occupancy.class_areas = g_steal_pointer(&rows);
    results->occupancy.classes = self->classes;
    return TRUE;
}

static void count_boxes(GstVopsRoiSum *self, const GstVopsRegions *regions,
                        GstVopsSumResults *results)
{
    const Settings *settings = gst_vops_settings_peek(self);
    VopsOccupancy *occupancy = &results->occupancy;
    guint count;
    const VopsBox *boxes = gst_vops_regions_boxes(regions, &count);
    self->has_counted_a_box |= count > 0;
    occupancy->box_counts = g_array_new(FALSE, FALSE, sizeof(VopsBoxCount));
    occupancy->box_labels =
        vops_zones_count_boxes(results->zones, boxes, count, settings->zones.spatial_scale,
                               whole_frame(self), occupancy->box_counts);
}

static gboolean write_log(GstVopsRoiSum *self, GstBuffer *buffer, const GstVopsSumResults *results,
                          GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    if (!gst_vops_sum_log_is_due(&self->log, &settings->log, buffer, &self->filter.parent.segment))
        return TRUE;
    VopsSumTable table = gst_vops_sum_results_table(results);
    table.frame = self->filter.frame;
    table.pts = GST_BUFFER_PTS(buffer);
    table.name = gst_vops_name_get(buffer);
    table.channel_names = (const char *const *)self->sum_planes.channel_names;
    table.has_same_boxes = self->has_logged_boxes;
    self->has_logged_boxes = results->fixed != NULL;
    return vops_log_write(self->log.file, vops_sum_printer_print(self->log.printer, &table), error);
}

static void publish(GstVopsRoiSum *self, GstBuffer *buffer, const GstVopsSumResults *results)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const GstSegment *segment = &self->filter.parent.segment;
    GstStructure *fields = gst_vops_results_new(self, self->filter.frame, buffer, segment);
    gst_vops_sum_results_describe(results, fields);
    gst_vops_results_attach(fields, buffer, GST_VOPS_ROI_SUMS_META);
    if (results->fixed)
        gst_vops_meta_mark_still(buffer);
    gst_vops_message_post(
        self, fields, gst_vops_message_is_due(&settings->messages, &self->timer, buffer, segment));
}

/* regions is NULL if the frame's boxes are neither summed nor counted. */
static gboolean report(GstVopsRoiSum *self, GstBuffer *buffer, GstVopsRegions *regions,
                       GstVopsSumResults *results, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    self->has_seen_a_box |= results->zones->count > 0;
    if (!gst_vops_sum_planes_run(&self->sum_planes, &self->filter.in, results->zones,
                                 settings->variance, &results->sums, error) ||
        (settings->class_areas && !measure_classes(self, buffer, results, error)))
        return FALSE;
    if (results->sums.may_be_rounded && is_news(&self->warned.of_rounding))
        gst_vops_warn(self, "the integers in a box add up to 2^53 or more in magnitude. Sums are "
                            "doubles, so such a sum may be rounded to about 16 digits");
    if (settings->count_boxes)
        count_boxes(self, regions, results);
    if (!write_log(self, buffer, results, error))
        return FALSE;
    if (!results->fixed)
        gst_vops_regions_annotate(regions, buffer, gst_vops_sum_results_params, results);
    publish(self, buffer, results);
    return TRUE;
}

static void warn_of_mistakes(GstVopsRoiSum *self)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const GstVopsFormat *in = &self->filter.in.format;
    if (in->is_labels && !settings->class_areas && is_news(&self->warned.of_labels))
        gst_vops_warn(self, "the input is a label stream, so the sums and means are those of class "
                            "ids. They give an area and its share of the zone only if the ids are "
                            "0 and 1. For the area of each class, set class-areas=true");
    if (!self->fixed.boxes || !is_news(&self->has_checked_boxes))
        return;
    /* Zones that follow the frame are not cut by a change of its size. */
    if (gst_vops_fixed_zones_follow_frame(&settings->zones))
        self->frame_check.width = self->frame_check.height = 0;
    const gboolean had_warned_of_shares = self->frame_check.has_warned_of_shares;
    GError *warning = vops_frame_check_boxes(
        &self->frame_check, (const VopsBox *)self->fixed.boxes->data, self->fixed.n_listed,
        settings->zones.spatial_scale, in->width, in->height);
    if (self->frame_check.has_warned_of_shares && !had_warned_of_shares)
        gst_vops_error_append(&warning, ". With reference-size=1x1, rois and polygons take shares");
    if (warning)
        gst_vops_post_warning(self, warning);
}

static gboolean inspect(GstVopsFilter *filter, GstBuffer *buffer, GError **error)
{
    GstVopsRoiSum *self = (GstVopsRoiSum *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    warn_of_mistakes(self);
    g_autoptr(GstVopsRegions) regions = NULL;
    if (!self->fixed.boxes || settings->count_boxes) {
        regions =
            gst_vops_filter_read_regions(filter, buffer, settings->zones.spatial_scale != 1, error);
        if (!regions)
            return FALSE;
    }
    g_auto(VopsZones) objects = {0};
    GstVopsSumResults results = {.format = &filter->in.format, .zones = &objects};
    if (self->fixed.boxes) {
        results.fixed = &self->fixed;
        results.boxes = (const VopsBox *)self->fixed.boxes->data;
        results.zones = &self->fixed.zones;
    } else {
        results.boxes = gst_vops_regions_boxes(regions, &(guint){0});
        objects = zones_of_objects(self, buffer, regions);
    }
    g_autofree char *time =
        settings->log.wall_clock ? gst_vops_wall_clock_time(buffer, &results.stamp.clock) : NULL;
    results.stamp.time = time;
    results.stamp.source = settings->log.source_name.text;
    const gboolean is_done = report(self, buffer, regions, &results, error);
    gst_vops_sum_results_clear(&results);
    return is_done;
}

static void gst_vops_roi_sum_class_init(GstVopsRoiSumClass *klass)
{
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Region sums", "Filter/Analyzer/Video",
        "Sums each channel inside boxes, polygons and masks.", GST_VOPS_AUTHOR);
    gst_vops_settings_install(klass, properties, 0);
    gst_vops_classes_install(klass, FIELD(classes));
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
