/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes each frame's boxes and their shapes to a file. The stream passes on uncopied.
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
#include "meta/pictureinfo.h"
#include "meta/sourcetransform.h"
#include "props/textoptions.h"
#include "util/error.h"
#include "util/incomplete.h"
#include "util/writefile.h"

typedef struct Settings {
    GstVopsMetaFilterSettings filter;
    GstVopsText location, classes_location, ids_location, yaml_location, picture_names;
    VopsOutputFormat format;
    VopsShapesChoice shapes;
    GstVopsCoordinates coordinates;
    gboolean append;
    int origin;
    GstVopsTextSettings text;
} Settings;

typedef struct GstVopsRegionLog {
    GstVopsMetaFilter filter;
    VopsBoxWriter *log;
    VopsAnnotations *ids; /* from ids-location; may be NULL */
    GstVopsMaskMover mask_mover;
    GstVopsIncomplete incomplete;
    gboolean has_concluded; /* and has had no frame since */
    gboolean warned_of_boxes, warned_of_masks, warned_of_source, warned_of_number;
} GstVopsRegionLog;

typedef GstVopsMetaFilterClass GstVopsRegionLogClass;

G_DEFINE_TYPE(GstVopsRegionLog, gst_vops_region_log, GST_VOPS_TYPE_META_FILTER)

static const GEnumValue formats[] = {
    {VOPS_OUTPUT_JSONL, "Write a line of JSON for each frame.", "jsonl"},
    {VOPS_OUTPUT_CSV, "Write a row of CSV for each box.", "csv"},
    {VOPS_OUTPUT_MOT, "Write a MOTChallenge text file.", "mot"},
    {VOPS_OUTPUT_COCO, "Write a COCO data set, with instance masks.", "coco"},
    {VOPS_OUTPUT_YOLO, "Write a folder with a YOLO text file for each frame.", "yolo"},
    {VOPS_OUTPUT_VOC, "Write a folder with a PASCAL VOC XML file for each frame.", "voc"},
    {VOPS_OUTPUT_COCO_RESULTS, "Write the list of detections that loadRes in pycocotools reads.",
     "coco-results"},
    {0},
};

static const GEnumValue choices[] = {
    {VOPS_SHAPES_AUTO,
     "Write boxes, and in COCO also masks and keypoints. Warn about anything that is left out.",
     "auto"},
    {VOPS_SHAPES_KEEP, "Write everything that the format can hold, and keep the data set's ids.",
     "keep"},
    {VOPS_SHAPES_DROP, "Write only boxes, and in COCO also masks. Do not warn.", "drop"},
    {0},
};

#define FIELD(name) offsetof(Settings, name)

static const GstVopsProperty properties[] = {
    {"location", "The file to write, or the folder for YOLO and VOC. Use - for standard output.",
     GST_VOPS_TEXT, FIELD(location), GST_VOPS_FIXED, .initial_text = "-", .file = GST_VOPS_WRITES},
    {"append", "Add to an existing JSON Lines, CSV or MOT file instead of replacing it.",
     GST_VOPS_BOOLEAN, FIELD(append), GST_VOPS_FIXED},
    {"format",
     "The format to write. If it is not set and location ends with .csv, the format is csv.",
     GST_VOPS_ENUM, FIELD(format), GST_VOPS_FIXED, .values = formats},
    {"shapes", "What to do with keypoints, polygons, oriented boxes and unknown fields.",
     GST_VOPS_ENUM, FIELD(shapes), GST_VOPS_FIXED, .values = choices},
    {"origin", "The coordinate of the first pixel in MOT and VOC files.", GST_VOPS_INT,
     FIELD(origin), GST_VOPS_FIXED, .high = 1},
    {"ids-location",
     "A COCO data set to take the image ids and category ids from, so that the detections can be "
     "scored against it.",
     GST_VOPS_TEXT, FIELD(ids_location), GST_VOPS_FIXED, .file = GST_VOPS_READS},
    {"yaml-location",
     "Where to write YOLO's data.yaml. Without this, only shapes=keep writes one, into the folder "
     "of labels.",
     GST_VOPS_TEXT, FIELD(yaml_location), GST_VOPS_FIXED, .file = GST_VOPS_WRITES},
    {"classes-location", "A file of class names, from which the labels get their class numbers.",
     GST_VOPS_TEXT, FIELD(classes_location), GST_VOPS_FIXED, .file = GST_VOPS_READS},
    {"picture-names",
     "A pattern for the pictures' file names in COCO, YOLO and VOC. {frame} stands for the frame's "
     "number, in six digits. {name} stands for the frame's name, or for {frame} if it has none.",
     GST_VOPS_TEXT, FIELD(picture_names), GST_VOPS_FIXED, .initial_text = "{name}.jpg"},
    {"coordinates",
     "Whether to write positions in the frame as it arrives, or in the original picture.",
     GST_VOPS_ENUM, FIELD(coordinates), .values = gst_vops_coordinates},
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
    if (settings->origin && settings->format != VOPS_OUTPUT_MOT &&
        settings->format != VOPS_OUTPUT_VOC)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "origin=1 needs format=mot or format=voc");
    g_autoptr(GError) warning = NULL;
    const VopsTextOptions options = gst_vops_settings_text_options(settings, &warning);
    g_autoptr(VopsClasses) classes = NULL;
    if (settings->classes_location.text &&
        !(classes = (settings->format == VOPS_OUTPUT_YOLO
                         ? vops_classes_load_for_yolo
                         : vops_classes_load)(settings->classes_location.text, &options, error)))
        return FALSE;
    if (settings->ids_location.text &&
        !(self->ids = vops_annotations_load(
              settings->ids_location.text, &(VopsAnnotationParams){.format = VOPS_ANNOTATIONS_COCO},
              &options, error)))
        return FALSE;
    const gboolean implies_csv = !gst_vops_settings_given(settings, "format") &&
                                 vops_path_has_extension(settings->location.text, ".csv");
    const VopsBoxWriterParams params = {
        .format = implies_csv ? VOPS_OUTPUT_CSV : settings->format,
        .shapes = settings->shapes,
        .classes = classes,
        .ids = self->ids,
        .picture_names = settings->picture_names.text ? settings->picture_names.text : "{name}",
        .yaml_path = settings->yaml_location.text,
        .appends = settings->append,
        .warning = &warning,
    };
    self->log = vops_box_writer_open(settings->location.text, &params, error);
    if (warning)
        gst_vops_post_warning(self, g_steal_pointer(&warning));
    self->has_concluded = FALSE;
    self->incomplete = (GstVopsIncomplete){0};
    if (params.format == VOPS_OUTPUT_COCO)
        gst_vops_incomplete_watch(&self->incomplete, GST_ELEMENT(self));
    return self->log != NULL;
}

static void warn_of_losses(GstVopsRegionLog *self)
{
    g_autofree char *losses = vops_box_writer_take_losses(self->log);
    if (losses)
        gst_vops_warn(self, "%s", losses);
}

static gboolean conclude(GstVopsRegionLog *self, gboolean is_complete, GError **error)
{
    if (!self->log || self->has_concluded)
        return TRUE;
    self->has_concluded = TRUE;
    warn_of_losses(self);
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
    g_clear_pointer(&self->ids, vops_annotations_free);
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

/* Whether the coordinates that are written are other than those of the source. */
static gboolean has_moved(GstVopsRegionLog *self, GstBuffer *buffer)
{
    const Settings *settings = gst_vops_settings_peek(self);
    if (settings->coordinates == GST_VOPS_COORDINATES_SOURCE)
        return FALSE;
    GstVopsMove back = gst_vops_move_none(self->filter.width, self->filter.height);
    g_autoptr(GError) stale = NULL;
    gst_vops_source_get(buffer, self->filter.width, self->filter.height, &back, &stale);
    return !gst_vops_move_is_idle(&back);
}

/* A crop in its source's coordinates belongs to its source. JSON Lines and CSV keep the crops
 * apart, as their names tell both the crop and the source. */
static VopsLoggedFrame identify(GstVopsRegionLog *self, GstBuffer *buffer)
{
    const Settings *settings = gst_vops_settings_peek(self);
    GstVopsIdentity identity = gst_vops_identity_of(buffer, self->filter.frame);
    const gboolean is_part = settings->coordinates == GST_VOPS_COORDINATES_SOURCE &&
                             settings->format != VOPS_OUTPUT_JSONL &&
                             settings->format != VOPS_OUTPUT_CSV &&
                             gst_vops_identity_of_source(buffer, &identity);
    GError *guessed = NULL;
    if (settings->format == VOPS_OUTPUT_MOT)
        gst_vops_identity_check_number(&identity, &guessed);
    gst_vops_warn_once(self, &self->warned_of_number, guessed);
    return (VopsLoggedFrame){identity.place, identity.number, is_part, GST_BUFFER_PTS(buffer),
                             .name = identity.name};
}

/* The pixels of the output that the input can land on, and one more on each side. */
static VopsRect reach_of(GstVopsMove move)
{
    const VopsRect output = {0, 0, move.out_width, move.out_height};
    VopsBox box = gst_vops_box_from_rect((VopsRect){0, 0, move.in_width, move.in_height});
    move.visible = output;
    if (!gst_vops_move_box(&move, &box))
        return (VopsRect){0, 0, 1, 1};
    const VopsRect pixels = gst_vops_box_pixels(&box);
    return vops_rect_intersect(
        (VopsRect){pixels.x - 1, pixels.y - 1, pixels.width + 2, pixels.height + 2}, output);
}

/* Gives the layers a plane for each of the frame's instance masks, as the move leaves it. */
static gboolean move_instances(GstVopsRegionLog *self, GstBuffer *buffer, const GstVopsMove *move,
                               VopsLoggedMasks *moved, GError **error)
{
    GError *stale = NULL;
    g_autoptr(GArray) masks =
        gst_vops_masks_read_own(buffer, move->in_width, move->in_height, &stale);
    gst_vops_warn_once(self, &self->warned_of_masks, stale);
    gst_vops_masks_keep_kind(masks, GST_VOPS_MASK_INSTANCE);
    if (masks->len == 0)
        return TRUE;
    const VopsShape whole = {VOPS_U16, .width = move->out_width, .height = move->out_height};
    if (!gst_vops_check(vops_shape_check(&whole), error))
        return FALSE;
    const VopsRect window = moved->window = reach_of(*move);
    const VopsShape shape = {VOPS_U16, .width = window.width, .height = window.height};
    const GstVopsMove into_window = gst_vops_move_then(
        move, vops_matrix_translate(-window.x, -window.y), window.width, window.height);
    vops_layers_init(&moved->layers, shape.width, shape.height, shape.type);
    for (guint i = 0; i < masks->len; i++) {
        const VopsImage plane =
            vops_image_resolve(&(VopsImage){vops_layers_add(&moved->layers), .shape = shape});
        if (!gst_vops_mask_mover_flatten(&self->mask_mover, &g_array_index(masks, GstVopsMask, i),
                                         1, &into_window, 0, &plane, error))
            return FALSE;
    }
    moved->bounds = vops_layers_bounds(&moved->layers);
    /* PASCAL VOC draws a void line around its objects. */
    const int void_id = g_array_index(masks, GstVopsMask, 0).ignore_index;
    if (void_id > 0 && (guint)void_id < moved->bounds->len)
        g_array_index(moved->bounds, VopsRect, void_id) = (VopsRect){0};
    return TRUE;
}

/* A box for each object of the masks. */
static GArray *box_instances(const VopsLoggedMasks *masks)
{
    GArray *boxes = g_array_new(FALSE, FALSE, sizeof(VopsBox));
    for (guint instance = 1; masks->bounds && instance < masks->bounds->len; instance++) {
        VopsBox box = gst_vops_box_from_rect(g_array_index(masks->bounds, VopsRect, instance));
        box.x += masks->window.x;
        box.y += masks->window.y;
        box.instance = instance;
        if (box.width > 0)
            g_array_append_val(boxes, box);
    }
    return boxes;
}

/* NULL if no box has shapes. */
static const VopsShapes **list_shapes(const GstVopsRegions *regions, guint count)
{
    const VopsShapes **list = NULL;
    for (guint i = 0; i < count; i++) {
        const VopsShapes *shapes = gst_vops_regions_shapes(regions, i);
        if (shapes && !list)
            list = g_new0(const VopsShapes *, count);
        if (shapes)
            list[i] = shapes;
    }
    return list;
}

/* In a data set, the objects of a mask get boxes if the frame never had any. */
static gboolean write_with_masks(GstVopsRegionLog *self, GstBuffer *buffer, const GstVopsMove *back,
                                 VopsLoggedFrame frame, GError **error)
{
    const gboolean needs_boxes = frame.n_boxes == 0 && !vops_box_writer_is_log(self->log) &&
                                 !gst_vops_meta_first(buffer, GST_VOPS_REGIONS_META);
    gboolean is_written = !(needs_boxes || vops_box_writer_holds_masks(self->log)) ||
                          move_instances(self, buffer, back, &frame.masks, error);
    g_autoptr(GArray) boxes = needs_boxes ? box_instances(&frame.masks) : NULL;
    if (boxes) {
        frame.boxes = (const VopsBox *)boxes->data;
        frame.n_boxes = boxes->len;
    }
    GST_VOPS_LOG(self, "writing %u boxes", frame.n_boxes);
    is_written = is_written && vops_box_writer_write(self->log, &frame, error);
    vops_layers_clear(&frame.masks.layers);
    g_clear_pointer(&frame.masks.bounds, g_array_unref);
    return is_written;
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
    frame.origin = ((const Settings *)gst_vops_settings_peek(self))->origin;
    frame.width = back.out_width;
    frame.height = back.out_height;
    frame.picture = gst_vops_picture_info_get(buffer);
    frame.has_moved = frame.picture && has_moved(self, buffer);
    g_autoptr(GstVopsRegions) moved =
        gst_vops_move_is_idle(&back) ? NULL
                                     : gst_vops_regions_move(GST_ELEMENT(self), &back, regions);
    frame.boxes = gst_vops_regions_boxes(moved ? moved : regions, &frame.n_boxes);
    g_autofree const VopsShapes **shapes = list_shapes(moved ? moved : regions, frame.n_boxes);
    frame.shapes = shapes;
    if (!write_with_masks(self, buffer, &back, frame, error))
        return FALSE;
    /* A data set gets one warning at its end, but a log may have no end. */
    if (vops_box_writer_is_log(self->log))
        warn_of_losses(self);
    return TRUE;
}

static void gst_vops_region_log_class_init(GstVopsRegionLogClass *klass)
{
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Region log",
                                          "Filter/Analyzer/Video",
                                          "Writes each frame's boxes to a file.", GST_VOPS_AUTHOR);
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
