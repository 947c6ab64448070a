/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts boxes, and the masks that come with them, on frames. The pixels pass on uncopied.
 *
 *     gst-launch-1.0 foldersrc location=images ! decodebin ! regionattach location=coco.json \
 *         ! regionlog ! fakesink */
#include "base/metafilter.h"
#include "elements/elements.h"
#include "formats/boxes/framecheck.h"
#include "formats/boxes/match.h"
#include "meta/boxes.h"
#include "meta/common.h"
#include "meta/mask.h"
#include "meta/name.h"
#include "meta/pictureinfo.h"
#include "props/textoptions.h"
#include "util/error.h"
#include "util/foldersize.h"

typedef enum OnOtherSize {
    OTHER_SIZE_AUTO,
    OTHER_SIZE_ERROR,
    OTHER_SIZE_SCALE,
} OnOtherSize;

typedef struct Settings {
    GstVopsMetaFilterSettings filter;
    GstVopsText rois, location, classes_location;
    VopsAnnotationFormat format;
    VopsBoxFormat box_format;
    VopsYoloTask yolo_task;
    VopsYoloExtras yolo_extras;
    int origin;
    VopsMatch match;
    VopsFileNumbering numbering;
    OnOtherSize on_other_size;
    double min_confidence;
    gboolean masks;
    GstVopsTextSettings text;
} Settings;

typedef struct GstVopsRegionAttach {
    GstVopsMetaFilter filter;
    GArray *listed;               /* of VopsBox, from rois */
    VopsAnnotations *annotations; /* from location; may be NULL */
    VopsMatcher *matcher;         /* likewise */
    gboolean warned_of_size, warned_of_boxes;
    VopsFrameCheck rois_check;
    gboolean has_checked_rois;
} GstVopsRegionAttach;

typedef GstVopsMetaFilterClass GstVopsRegionAttachClass;

G_DEFINE_TYPE(GstVopsRegionAttach, gst_vops_region_attach, GST_VOPS_TYPE_META_FILTER)

static const GEnumValue formats[] = {
    {VOPS_ANNOTATIONS_AUTO, "Detect the format from the content.", "auto"},
    {VOPS_ANNOTATIONS_JSONL,
     "Read JSON or JSON Lines, as regionlog, DL Streamer or CreateML writes it.", "jsonl"},
    {VOPS_ANNOTATIONS_CSV, "Read a table, with or without a header.", "csv"},
    {VOPS_ANNOTATIONS_MOT, "Read a MOTChallenge text file.", "mot"},
    {VOPS_ANNOTATIONS_COCO, "Read a COCO data set or COCO results.", "coco"},
    {VOPS_ANNOTATIONS_YOLO, "Read a folder of YOLO text files.", "yolo"},
    {VOPS_ANNOTATIONS_VOC, "Read a folder of PASCAL VOC XML files.", "voc"},
    {VOPS_ANNOTATIONS_CVAT, "Read CVAT's XML for images or for video.", "cvat"},
    {VOPS_ANNOTATIONS_LABELME, "Read a folder of labelme's JSON files.", "labelme"},
    {VOPS_ANNOTATIONS_VISDRONE, "Read a folder of VisDrone's text files for pictures.", "visdrone"},
    {0},
};

static const GEnumValue yolo_tasks[] = {
    {VOPS_YOLO_AUTO, "Follow data.yaml, or else detect the task from the rows.", "auto"},
    {VOPS_YOLO_DETECT, "A row holds a box.", "detect"},
    {VOPS_YOLO_SEGMENT, "A row holds a polygon or a box.", "segment"},
    {VOPS_YOLO_OBB, "A row holds the four corners of an oriented box.", "obb"},
    {VOPS_YOLO_POSE, "A row holds a box, and then x, y and a visibility for each keypoint.",
     "pose"},
    {VOPS_YOLO_POSE_XY, "A row holds a box, and then x and y for each keypoint.", "pose-xy"},
    {0},
};

static const GEnumValue yolo_extras[] = {
    {VOPS_YOLO_EXTRAS_AUTO, "Detect the extra values from the rows.", "auto"},
    {VOPS_YOLO_EXTRAS_NONE, "A row ends with its shape.", "none"},
    {VOPS_YOLO_EXTRAS_CONFIDENCE, "A row ends with a confidence.", "confidence"},
    {VOPS_YOLO_EXTRAS_TRACK, "A row ends with a track id.", "track"},
    {VOPS_YOLO_EXTRAS_BOTH, "A row ends with a confidence and then a track id.", "both"},
    {0},
};

static const GEnumValue matches[] = {
    {VOPS_MATCH_AUTO,
     "Match by name if the frames and the annotations both have names, or else by time, or else by "
     "number.",
     "auto"},
    {VOPS_MATCH_NUMBER, "Match by frame number.", "number"},
    {VOPS_MATCH_TIME, "Match by time, to within a millisecond.", "time"},
    {0},
};

static const GEnumValue numberings[] = {
    {VOPS_FILE_NUMBERING_AUTO,
     "Count the files in order, unless the folder's layout shows how its names are numbered.",
     "auto"},
    {VOPS_FILE_NUMBERING_ORDER, "Count the files in order.", "order"},
    {VOPS_FILE_NUMBERING_FROM_0,
     "Use the number at the end of the name, where 0 is the first frame.", "from-0"},
    {VOPS_FILE_NUMBERING_FROM_1,
     "Use the number at the end of the name, where 1 is the first frame.", "from-1"},
    {0},
};

static const GEnumValue reactions[] = {
    {OTHER_SIZE_AUTO,
     "Warn, and use the boxes as they are written. If there are masks, stop with an error.",
     "auto"},
    {OTHER_SIZE_ERROR, "Stop with an error.", "error"},
    {OTHER_SIZE_SCALE, "Stretch the boxes and masks to fit the frame.", "scale"},
    {0},
};

#define FIELD(name) offsetof(Settings, name)

static const GstVopsProperty properties[] = {
    {"rois", "Boxes to attach to every frame, written as x,y,w,h;x,y,w,h.", GST_VOPS_TEXT,
     FIELD(rois), .parse = vops_fixed_boxes_parse},
    {"location", "The file or folder of annotations to read.", GST_VOPS_TEXT, FIELD(location),
     GST_VOPS_FIXED, .file = GST_VOPS_READS},
    {"format", "The format of the annotations.", GST_VOPS_ENUM, FIELD(format), GST_VOPS_FIXED,
     .values = formats},
    {"box-format", "What the four numbers of a box mean, if the annotations do not name them.",
     GST_VOPS_ENUM, FIELD(box_format), GST_VOPS_FIXED, .values = vops_box_formats},
    {"yolo-task", "Which shape follows the class in each row of a YOLO file.", GST_VOPS_ENUM,
     FIELD(yolo_task), GST_VOPS_FIXED, .values = yolo_tasks},
    {"yolo-extras", "Which values follow the shape in each row of a YOLO file.", GST_VOPS_ENUM,
     FIELD(yolo_extras), GST_VOPS_FIXED, .values = yolo_extras},
    {"origin",
     "The coordinate of the first pixel in VOC, MOT and other tables. Set it to 1 for the original "
     "VOC and MOT data sets.",
     GST_VOPS_INT, FIELD(origin), GST_VOPS_FIXED, .high = 1},
    {"classes-location", "A file that gives names to the class numbers in the annotations.",
     GST_VOPS_TEXT, FIELD(classes_location), GST_VOPS_FIXED, .file = GST_VOPS_READS},
    {"match", "How each frame finds its annotations.", GST_VOPS_ENUM, FIELD(match),
     .values = matches},
    {"numbering",
     "How each file in a folder of annotations gets its frame number, when frames are matched by "
     "number.",
     GST_VOPS_ENUM, FIELD(numbering), GST_VOPS_FIXED, .values = numberings},
    {"on-other-size",
     "What to do when the annotations state a picture size that differs from the frame's.",
     GST_VOPS_ENUM, FIELD(on_other_size), .values = reactions},
    {"min-confidence",
     "Boxes with a lower confidence than this are left out. By default all boxes are kept.",
     GST_VOPS_DOUBLE, FIELD(min_confidence), .initial = -G_MAXDOUBLE},
    {"masks", "Make an instance mask from the annotations' polygons and run-length masks.",
     GST_VOPS_BOOLEAN, FIELD(masks), GST_VOPS_FIXED, .initial = TRUE},
    {0},
};

static gboolean resolve_rois(GstVopsMetaFilter *filter, GError **error)
{
    GstVopsRegionAttach *self = (GstVopsRegionAttach *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    GArray *listed = settings->rois.value ? vops_fixed_boxes_resolve(settings->rois.value,
                                                                     settings->box_format, error)
                                          : g_array_new(FALSE, FALSE, sizeof(VopsBox));
    if (!listed) {
        g_prefix_error(error, "rois: ");
        return FALSE;
    }
    g_clear_pointer(&self->listed, g_array_unref);
    self->listed = listed;
    self->has_checked_rois = FALSE;
    return TRUE;
}

static gboolean start(GstVopsMetaFilter *filter, GError **error)
{
    GstVopsRegionAttach *self = (GstVopsRegionAttach *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    self->warned_of_size = self->warned_of_boxes = FALSE;
    self->rois_check = (VopsFrameCheck){0};
    if (!resolve_rois(filter, error))
        return FALSE;
    if (!settings->location.text)
        return TRUE;
    g_autoptr(GError) warning = NULL;
    const VopsTextOptions options = gst_vops_settings_text_options(settings, &warning);
    const VopsAnnotationParams params = {
        .format = settings->format,
        .box_format = settings->box_format,
        .classes_path = settings->classes_location.text,
        .wants_outlines = settings->masks,
        .goes_by_number = settings->match == VOPS_MATCH_NUMBER,
        .origin = settings->origin,
        .yolo_task = settings->yolo_task,
        .yolo_extras = settings->yolo_extras,
        .numbering = settings->numbering,
    };
    self->annotations = vops_annotations_load(settings->location.text, &params, &options, error);
    if (warning)
        gst_vops_post_warning(self, g_steal_pointer(&warning));
    if (!self->annotations)
        return FALSE;
    self->matcher = vops_matcher_new(self->annotations);
    GST_VOPS_INFO(self, "%s describes %u frames", settings->location.text,
                  self->annotations->frames->len);
    if (self->annotations->warning)
        gst_vops_post_warning(self, g_error_copy(self->annotations->warning));
    return TRUE;
}

static void stop(GstVopsMetaFilter *filter)
{
    GstVopsRegionAttach *self = (GstVopsRegionAttach *)filter;
    g_clear_pointer(&self->listed, g_array_unref);
    g_clear_pointer(&self->matcher, vops_matcher_free);
    g_clear_pointer(&self->annotations, vops_annotations_free);
}

static gboolean finish(GstVopsMetaFilter *filter, GError **error)
{
    GstVopsRegionAttach *self = (GstVopsRegionAttach *)filter;
    if (!self->matcher)
        return TRUE;
    const guint n_pictures = gst_vops_folder_size_ask(GST_BASE_TRANSFORM_SINK_PAD(self));
    GError *warning = NULL;
    /* A source also ends its stream when an element downstream wants no more frames. */
    const gboolean was_stopped =
        gst_pad_get_last_flow_return(filter->parent.srcpad) == GST_FLOW_EOS;
    const gboolean has_matched =
        vops_matcher_finish(self->matcher, n_pictures, was_stopped, &warning, error);
    if (warning)
        gst_vops_post_warning(self, warning);
    return has_matched;
}

static gboolean has_other_size(const GstVopsMetaFilter *filter, const VopsAnnotated *frame)
{
    return !frame->is_normalised && frame->width > 0 && frame->height > 0 &&
           (frame->width != filter->width || frame->height != filter->height);
}

/* A mask is stretched over the frame, so boxes that are taken as written would part from it. */
static gboolean check_size(GstVopsRegionAttach *self, const VopsAnnotated *frame,
                           gboolean has_masks, GError **error)
{
    const GstVopsMetaFilter *filter = &self->filter;
    const Settings *settings = gst_vops_settings_peek(self);
    const OnOtherSize reaction = settings->on_other_size;
    if (!has_other_size(filter, frame))
        return TRUE;
    if (reaction == OTHER_SIZE_SCALE)
        return gst_vops_meta_filter_check_size(filter, error);
    const gboolean is_error = reaction == OTHER_SIZE_ERROR || has_masks;
    if (filter->is_tensor || (!is_error && self->warned_of_size))
        return TRUE;
    g_autofree char *number = g_strdup_printf("%" G_GINT64_FORMAT, frame->number);
    g_autofree char *cause = g_strdup_printf(
        "%s describes a picture of %dx%d, but frame %s is %dx%d; %s", self->annotations->path,
        frame->width, frame->height, frame->name ? frame->name : number, filter->width,
        filter->height,
        frame->width == filter->height && frame->height == filter->width
            ? "it may be stored on its side, with an EXIF orientation, and must be made upright"
            : "if it was resized since, set on-other-size=scale");
    if (is_error)
        return GST_VOPS_FAIL(error, STREAM, FORMAT, "%s", cause);
    gst_vops_warn(self, "%s. The boxes are taken as written", cause);
    return self->warned_of_size = TRUE;
}

/* What the frame's coordinates are multiplied by. */
static VopsPoint scale_of(const GstVopsMetaFilter *filter, const VopsAnnotated *frame)
{
    const Settings *settings = gst_vops_settings_peek((gpointer)filter);
    if (frame->is_normalised)
        return (VopsPoint){filter->width, filter->height};
    if (settings->on_other_size == OTHER_SIZE_SCALE && has_other_size(filter, frame))
        return (VopsPoint){(double)filter->width / frame->width,
                           (double)filter->height / frame->height};
    return (VopsPoint){1, 1};
}

/* What goes on one frame. */
typedef struct Selection {
    GArray *boxes;
    GPtrArray *shapes; /* by box; NULL if no box has any */
    GArray *outlines;  /* of VopsDetails. A box's instance is its outline's place, from 1 */
} Selection;

static void select_details(const GstVopsRegionAttach *self, const VopsAnnotated *frame, guint index,
                           VopsBox *box, const Selection *selection)
{
    g_auto(VopsDetails) details = vops_annotated_details(frame, index);
    if (self->annotations->params.wants_outlines && vops_outline_exists(&details.outline)) {
        const VopsDetails unscaled = vops_annotated_details(frame, index);
        g_array_append_val(selection->outlines, unscaled);
        box->instance = selection->outlines->len;
    }
    g_ptr_array_set_size(selection->shapes, (int)selection->boxes->len);
    g_ptr_array_add(selection->shapes, vops_shapes_new(&details, scale_of(&self->filter, frame),
                                                       self->annotations->info, box->label));
}

/* Appends the frame's boxes that are confident enough. */
static void select_boxes(const GstVopsMetaFilter *filter, const VopsAnnotated *frame,
                         const Selection *selection)
{
    const Settings *settings = gst_vops_settings_peek((gpointer)filter);
    const VopsPoint scale = scale_of(filter, frame);
    for (guint i = 0; i < frame->boxes->len; i++) {
        VopsBox box = g_array_index(frame->boxes, VopsBox, i);
        if (box.confidence < settings->min_confidence) {
            GST_VOPS_DEBUG(filter,
                           "dropped box %u, " GST_VOPS_BOX_FORMAT
                           ", because its confidence of %g is below min-confidence",
                           i, GST_VOPS_BOX_ARGS(box), box.confidence);
            continue;
        }
        box.x *= scale.x;
        box.y *= scale.y;
        box.width *= scale.x;
        box.height *= scale.y;
        if (selection->shapes)
            select_details((const GstVopsRegionAttach *)filter, frame, i, &box, selection);
        g_array_append_val(selection->boxes, box);
    }
}

/* Masks are painted at the size that the file gives, to get pycocotools' pixels. Polygons for a far
 * larger picture are painted at the frame's, since a file of a few bytes can claim any size. */
static gboolean paints_at_own_size(const GstVopsMetaFilter *filter, const VopsAnnotated *frame,
                                   const GArray *outlines)
{
    const double most_pixels = MAX(64.0 * filter->width * filter->height, 1 << 22);
    for (guint i = 0; i < outlines->len; i++)
        if (g_array_index(outlines, VopsDetails, i).outline.runs)
            return TRUE;
    return frame->width > 0 &&
           (filter->width == 0 || (double)frame->width * frame->height <= most_pixels);
}

static gboolean attach_masks(const GstVopsMetaFilter *filter, GstBuffer *buffer,
                             const VopsAnnotated *frame, const GArray *outlines, GError **error)
{
    if (outlines->len > G_MAXUINT16)
        return GST_VOPS_FAIL(error, STREAM, FORMAT, "a frame has %u masks, past the limit of %d",
                             outlines->len, G_MAXUINT16);
    const gboolean has_own_size = paints_at_own_size(filter, frame, outlines);
    const VopsShape shape = {outlines->len > G_MAXUINT8 ? VOPS_U16 : VOPS_U8,
                             .width = has_own_size ? frame->width : filter->width,
                             .height = has_own_size ? frame->height : filter->height};
    if (!gst_vops_check(vops_shape_check(&shape), error))
        return FALSE;
    g_auto(VopsLayers) layers;
    vops_layers_init(&layers, shape.width, shape.height, shape.type);
    vops_layers_add(&layers);
    VopsPoint scale = {1, 1};
    if (frame->is_normalised)
        scale = (VopsPoint){shape.width, shape.height};
    else if (frame->width > 0 && frame->height > 0)
        scale =
            (VopsPoint){(double)shape.width / frame->width, (double)shape.height / frame->height};
    for (guint i = 0; i < outlines->len; i++)
        vops_layers_paint(&layers, &g_array_index(outlines, VopsDetails, i).outline, scale.x,
                          scale.y, i + 1);
    if (!gst_vops_regions_remove_instances(buffer, filter->width, filter->height, error))
        return FALSE;
    gst_vops_mask_attach_layers(&layers, buffer, filter->width, filter->height);
    return TRUE;
}

static gint64 time_or_none(GstClockTime time)
{
    return time <= G_MAXINT64 ? (gint64)time : VOPS_NO_TIME;
}

static VopsStreamFrame describe(const GstVopsMetaFilter *filter, GstBuffer *buffer,
                                const GstVopsIdentity *identity)
{
    const GstSegment *segment = &filter->parent.segment;
    GstClockTime pts = GST_BUFFER_PTS(buffer), stream_time = GST_CLOCK_TIME_NONE;
    if (segment->format == GST_FORMAT_TIME)
        stream_time = gst_segment_to_stream_time(segment, GST_FORMAT_TIME, pts);
    /* A shard of a folder counts its own time, which is not that of the whole sequence. */
    if (identity->number != identity->place && filter->period > 0)
        pts = stream_time = (GstClockTime)MIN((double)identity->number * filter->period, 0x1p62);
    return (VopsStreamFrame){identity->name, (gint64)identity->number, .pts = time_or_none(pts),
                             .stream_time = time_or_none(stream_time), .period = filter->period};
}

/* *frame is NULL if there are no annotations for this one. */
static gboolean find_frame(GstVopsRegionAttach *self, GstBuffer *buffer,
                           const VopsAnnotated **frame, GError **error)
{
    *frame = NULL;
    if (!self->matcher)
        return TRUE;
    const Settings *settings = gst_vops_settings_peek(self);
    const GstVopsIdentity identity = gst_vops_identity_of(buffer, self->filter.frame);
    VopsStreamFrame described = describe(&self->filter, buffer, &identity);
    g_autoptr(GError) doubt = NULL;
    gst_vops_identity_check_number(&identity, &doubt);
    described.number_doubt = doubt;
    GError *warning = NULL;
    const gboolean is_clear =
        vops_matcher_find(self->matcher, settings->match, &described, frame, &warning, error);
    if (warning)
        gst_vops_post_warning(self, warning);
    return is_clear;
}

static void check_rois(GstVopsRegionAttach *self)
{
    const GstVopsMetaFilter *filter = &self->filter;
    VopsFrameCheck *check = &self->rois_check;
    if (self->has_checked_rois && check->width == filter->width && check->height == filter->height)
        return;
    self->has_checked_rois = TRUE;
    GError *warning = vops_frame_check_boxes(check, (const VopsBox *)self->listed->data,
                                             self->listed->len, 1, filter->width, filter->height);
    if (warning)
        gst_vops_post_warning(self, warning);
}

static gboolean attach(GstVopsMetaFilter *filter, GstBuffer *buffer, GError **error)
{
    GstVopsRegionAttach *self = (GstVopsRegionAttach *)filter;
    check_rois(self);
    const VopsAnnotated *frame;
    if (!find_frame(self, buffer, &frame, error))
        return FALSE;
    g_autoptr(GArray) boxes = frame ? g_array_copy(self->listed) : g_array_ref(self->listed);
    g_autoptr(GPtrArray) shapes =
        frame && frame->details ? g_ptr_array_new_with_free_func((GDestroyNotify)vops_shapes_unref)
                                : NULL;
    if (frame) {
        g_autoptr(GArray) outlines = g_array_new(FALSE, FALSE, sizeof(VopsDetails));
        g_array_set_clear_func(outlines, (GDestroyNotify)vops_details_clear);
        select_boxes(filter, frame, &(Selection){boxes, shapes, outlines});
        if ((frame->is_normalised || outlines->len > 0) &&
            !gst_vops_meta_filter_check_size(filter, error))
            return FALSE;
        const VopsShape claimed = {VOPS_U8, .width = frame->width, .height = frame->height};
        if (outlines->len > 0 && frame->width > 0 &&
            !gst_vops_check(vops_shape_check(&claimed), error))
            return FALSE;
        if (!check_size(self, frame, outlines->len > 0, error))
            return FALSE;
        if (self->annotations->has_outlines && self->annotations->params.wants_outlines &&
            !attach_masks(filter, buffer, frame, outlines, error))
            return FALSE;
        gst_vops_picture_info_attach(
            buffer, &(VopsPictureInfo){self->annotations->info, frame->fields, frame->boxes});
    }
    GST_VOPS_LOG(self, "attaching %u boxes to frame %" G_GUINT64_FORMAT, boxes->len, filter->frame);
    /* The new boxes would hide the loss of earlier ones. */
    GError *lost = NULL;
    if (boxes->len > 0)
        gst_vops_meta_check_kept(buffer, GST_VOPS_REGIONS_META, "boxes", &lost);
    gst_vops_warn_once(self, &self->warned_of_boxes, lost);
    return gst_vops_regions_attach(
        buffer, filter->width, filter->height, (const VopsBox *)boxes->data,
        shapes ? (VopsShapes *const *)shapes->pdata : NULL, boxes->len, error);
}

static void gst_vops_region_attach_class_init(GstVopsRegionAttachClass *klass)
{
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Region attach", "Filter/Video",
        "Reads boxes and masks from annotation files, and attaches them to frames.",
        GST_VOPS_AUTHOR);
    gst_vops_settings_install(klass, properties, 0);
    gst_vops_text_options_install(klass, offsetof(Settings, text));
    klass->start = start;
    klass->stop = stop;
    klass->update = resolve_rois;
    klass->frame = attach;
    klass->finish = finish;
}

static void gst_vops_region_attach_init(GstVopsRegionAttach *self)
{
    gst_vops_settings_init(self, sizeof(Settings));
}
