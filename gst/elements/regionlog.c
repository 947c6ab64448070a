/* Writes each frame's boxes to a file. The stream passes on uncopied.
 *
 *     gst-launch-1.0 videotestsrc ! regionattach rois=10,20,30,40 ! regionlog ! fakesink */
#include "base/metafilter.h"
#include "elements/elements.h"
#include "formats/boxes/writer.h"
#include "formats/classes/read.h"
#include "meta/boxes.h"
#include "meta/movebox.h"
#include "meta/movemask.h"
#include "meta/name.h"
#include "meta/sourcetransform.h"
#include "props/textoptions.h"
#include "util/error.h"
#include "util/incomplete.h"
#include "util/writefile.h"

typedef struct Settings {
    GstVopsMetaFilterSettings filter;
    GstVopsText location, classes_location, picture_names;
    VopsAnnotationFormat format;
    GstVopsCoordinates coordinates;
    gboolean append;
    GstVopsTextSettings text;
} Settings;

typedef struct GstVopsRegionLog {
    GstVopsMetaFilter filter;
    VopsBoxWriter *log;
    GstVopsMaskMover mask_mover;
    GstVopsIncomplete incomplete;
    gboolean has_concluded; /* and has had no frame since */
    gboolean warned_of_boxes, warned_of_masks, warned_of_source, warned_of_number;
} GstVopsRegionLog;

typedef GstVopsMetaFilterClass GstVopsRegionLogClass;

G_DEFINE_TYPE(GstVopsRegionLog, gst_vops_region_log, GST_VOPS_TYPE_META_FILTER)

static const GEnumValue formats[] = {
    {VOPS_ANNOTATIONS_JSONL, "A JSON line for each frame", "jsonl"},
    {VOPS_ANNOTATIONS_CSV, "A row for each box", "csv"},
    {VOPS_ANNOTATIONS_MOT, "MOTChallenge text", "mot"},
    {VOPS_ANNOTATIONS_COCO, "COCO JSON, with instance masks", "coco"},
    {VOPS_ANNOTATIONS_YOLO, "A folder with a text file for each frame", "yolo"},
    {0},
};

#define FIELD(name) offsetof(Settings, name)

static const GstVopsProperty properties[] = {
    {"location", "The file or, for YOLO, the folder to write; - = standard output", GST_VOPS_TEXT,
     FIELD(location), GST_VOPS_FIXED, .initial_text = "-", .file = GST_VOPS_WRITES},
    {"append", "Add to an earlier JSON Lines, CSV or MOT file, instead of replacing it",
     GST_VOPS_BOOLEAN, FIELD(append), GST_VOPS_FIXED},
    {"format", "What to write; if not set, a location that ends with .csv means csv", GST_VOPS_ENUM,
     FIELD(format), GST_VOPS_FIXED, .values = formats},
    {"classes-location", "A file of class names, which gives the labels their numbers",
     GST_VOPS_TEXT, FIELD(classes_location), GST_VOPS_FIXED, .file = GST_VOPS_READS},
    {"picture-names",
     "The pictures' file names in COCO and YOLO; {frame} is the frame's number in six digits, and "
     "{name} its name or else that",
     GST_VOPS_TEXT, FIELD(picture_names), GST_VOPS_FIXED, .initial_text = "{name}.jpg"},
    {"coordinates", "Whose coordinates are written", GST_VOPS_ENUM, FIELD(coordinates),
     .values = gst_vops_coordinates},
    {0},
};

static gboolean start(GstVopsMetaFilter *filter, GError **error)
{
    GstVopsRegionLog *self = (GstVopsRegionLog *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    self->warned_of_boxes = self->warned_of_masks = FALSE;
    self->warned_of_source = self->warned_of_number = FALSE;
    if (!settings->location.text)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "location: it must name a file, or be -");
    g_autoptr(GError) warning = NULL;
    const VopsTextOptions options = gst_vops_settings_text_options(settings, &warning);
    g_autoptr(VopsClasses) classes = NULL;
    if (settings->classes_location.text &&
        !(classes = vops_classes_load(settings->classes_location.text, &options, error)))
        return FALSE;
    const gboolean implies_csv = !gst_vops_settings_given(settings, "format") &&
                                 vops_path_has_extension(settings->location.text, ".csv");
    const VopsBoxWriterParams params = {
        implies_csv ? VOPS_ANNOTATIONS_CSV : settings->format, classes,
        settings->picture_names.text ? settings->picture_names.text : "{name}", settings->append,
        &warning};
    self->log = vops_box_writer_open(settings->location.text, &params, error);
    if (warning)
        gst_vops_post_warning(self, g_steal_pointer(&warning));
    self->has_concluded = FALSE;
    self->incomplete = (GstVopsIncomplete){0};
    if (params.format == VOPS_ANNOTATIONS_COCO)
        gst_vops_incomplete_watch(&self->incomplete, GST_ELEMENT(self));
    return self->log != NULL;
}

static gboolean conclude(GstVopsRegionLog *self, gboolean is_complete, GError **error)
{
    if (!self->log || self->has_concluded)
        return TRUE;
    self->has_concluded = TRUE;
    g_autofree char *leftovers = vops_box_writer_leftovers(self->log);
    if (leftovers)
        gst_vops_warn(self, "%s", leftovers);
    return vops_box_writer_flush(self->log, is_complete, error);
}

static gboolean finish(GstVopsMetaFilter *filter, GError **error)
{
    GstVopsRegionLog *self = (GstVopsRegionLog *)filter;
    /* A source also ends its stream when an element downstream wants no more frames. */
    const gboolean was_refused =
        gst_pad_get_last_flow_return(filter->parent.srcpad) == GST_FLOW_EOS;
    return conclude(self, !was_refused && !gst_vops_incomplete_happened(&self->incomplete), error);
}

/* A stream that is stopped before its end leaves what it has. */
static void stop(GstVopsMetaFilter *filter)
{
    GstVopsRegionLog *self = (GstVopsRegionLog *)filter;
    GError *error = NULL;
    if (filter->frame > 0 && !conclude(self, FALSE, &error))
        gst_vops_post_error(self, error);
    gst_vops_incomplete_unwatch(&self->incomplete);
    g_clear_pointer(&self->log, vops_box_writer_free);
    gst_vops_mask_mover_clear(&self->mask_mover);
}

/* The move to the coordinates that are written. */
static GstVopsMove way_back(GstVopsRegionLog *self, GstBuffer *buffer)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const int width = self->filter.width, height = self->filter.height;
    GstVopsMove back = gst_vops_move_none(width, height);
    GError *stale = NULL;
    if (settings->coordinates == GST_VOPS_COORDINATES_SOURCE)
        gst_vops_source_get(buffer, width, height, &back, &stale);
    gst_vops_warn_once(self, &self->warned_of_source, stale);
    return back;
}

/* A crop in its source's coordinates belongs to its source. JSON Lines and CSV keep the crops
 * apart, as their names tell both the crop and the source. */
static VopsLoggedFrame identify(GstVopsRegionLog *self, GstBuffer *buffer)
{
    const Settings *settings = gst_vops_settings_peek(self);
    GstVopsIdentity identity = gst_vops_identity_of(buffer, self->filter.frame);
    const gboolean is_part = settings->coordinates == GST_VOPS_COORDINATES_SOURCE &&
                             settings->format != VOPS_ANNOTATIONS_JSONL &&
                             settings->format != VOPS_ANNOTATIONS_CSV &&
                             gst_vops_identity_of_source(buffer, &identity);
    GError *guessed = NULL;
    if (settings->format == VOPS_ANNOTATIONS_MOT)
        gst_vops_identity_check_number(&identity, &guessed);
    gst_vops_warn_once(self, &self->warned_of_number, guessed);
    return (VopsLoggedFrame){identity.place, identity.number, is_part, GST_BUFFER_PTS(buffer),
                             .name = identity.name};
}

static GArray *move_boxes(GstVopsRegionLog *self, const GstVopsMove *move, VopsLoggedFrame *frame)
{
    GArray *moved = g_array_sized_new(FALSE, FALSE, sizeof(VopsBox), frame->n_boxes);
    for (guint i = 0; i < frame->n_boxes; i++) {
        VopsBox box = frame->boxes[i];
        if (gst_vops_move_box(move, &box))
            g_array_append_val(moved, box);
        else
            gst_vops_log_dropped_box(self, move, i, &box);
    }
    frame->boxes = (const VopsBox *)moved->data;
    frame->n_boxes = moved->len;
    return moved;
}

/* Gives the layers a plane for each of the frame's instance masks, as the move leaves it. */
static gboolean move_instances(GstVopsRegionLog *self, GstBuffer *buffer, const GstVopsMove *move,
                               VopsLayers *layers, GError **error)
{
    GError *stale = NULL;
    g_autoptr(GArray) masks =
        gst_vops_masks_read_own(buffer, move->in_width, move->in_height, &stale);
    gst_vops_warn_once(self, &self->warned_of_masks, stale);
    gst_vops_masks_keep_kind(masks, GST_VOPS_MASK_INSTANCE);
    const VopsShape shape = {layers->type, .width = layers->width, .height = layers->height};
    if (masks->len > 0 && !gst_vops_check(vops_shape_check(&shape), error))
        return FALSE;
    for (guint i = 0; i < masks->len; i++) {
        const VopsImage plane =
            vops_image_resolve(&(VopsImage){vops_layers_add(layers), .shape = shape});
        if (!gst_vops_mask_mover_flatten(&self->mask_mover, &g_array_index(masks, GstVopsMask, i),
                                         1, move, 0, &plane, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean log_frame(GstVopsMetaFilter *filter, GstBuffer *buffer, GError **error)
{
    GstVopsRegionLog *self = (GstVopsRegionLog *)filter;
    self->has_concluded = FALSE;
    if (!gst_vops_meta_filter_check_size(filter, error))
        return FALSE;
    g_autoptr(GstVopsRegions) regions =
        gst_vops_regions_read(buffer, filter->width, filter->height, error);
    if (!regions)
        return FALSE;
    GError *stale = NULL;
    gst_vops_regions_check(regions, &stale);
    gst_vops_warn_once(self, &self->warned_of_boxes, stale);

    const GstVopsMove back = way_back(self, buffer);
    VopsLoggedFrame frame = identify(self, buffer);
    frame.width = back.out_width;
    frame.height = back.out_height;
    frame.boxes = gst_vops_regions_boxes(regions, &frame.n_boxes);
    G_GNUC_UNUSED g_autoptr(GArray) moved =
        gst_vops_move_is_idle(&back) ? NULL : move_boxes(self, &back, &frame);

    GST_VOPS_LOG(self, "writing %u boxes", frame.n_boxes);
    const Settings *settings = gst_vops_settings_peek(self);
    g_auto(VopsLayers) instances;
    vops_layers_init(&instances, frame.width, frame.height, VOPS_U16);
    frame.instances = &instances;
    return (settings->format != VOPS_ANNOTATIONS_COCO ||
            move_instances(self, buffer, &back, &instances, error)) &&
           vops_box_writer_write(self->log, &frame, error);
}

static void gst_vops_region_log_class_init(GstVopsRegionLogClass *klass)
{
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Region log",
                                          "Filter/Analyzer/Video",
                                          "Writes each frame's boxes to a file", GST_VOPS_AUTHOR);
    gst_vops_settings_install(klass, properties, 0);
    gst_vops_text_options_install(klass, offsetof(Settings, text));
    klass->start = start;
    klass->stop = stop;
    klass->frame = log_frame;
    klass->finish = finish;
}

static void gst_vops_region_log_init(GstVopsRegionLog *self)
{
    gst_vops_settings_init(self, sizeof(Settings));
    gst_base_transform_set_passthrough(&self->filter.parent, TRUE);
}
