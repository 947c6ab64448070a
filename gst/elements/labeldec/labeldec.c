/* labeldec: masks, ids and logits as people have them, to a label stream.
 *
 *     gst-launch-1.0 foldersrc location=masks ! labeldec map=binary ! fakesink
 */
#include "base/navigation.h"
#include "elements/elements.h"
#include "elements/labeldec/filequeue.h"
#include "elements/labeldec/tensormeta.h"
#include "elements/labeldec/warnings.h"
#include "meta/labels.h"
#include "meta/movebox.h"
#include "meta/name.h"
#include "props/classes.h"
#include "util/error.h"
#include "util/readfile.h"

/* YUV is let in only to be refused with a reason. */
#define SINK_CAPS                                                                                  \
    VOPS_PICTURE_CAPS "; " GST_VIDEO_CAPS_MAKE(                                                    \
        "{ " GST_VOPS_GREY_AND_RGB_FORMATS ", GRAY16_BE, " GST_VOPS_YUV_FORMATS                    \
        " }") "; " GST_VOPS_TENSOR_CAPS("{ float32, float16, uint8, uint16, int32, "               \
                                        "int64 }")
#define SRC_CAPS GST_VIDEO_CAPS_MAKE("{ GRAY8, GRAY16_LE }")

enum {
    MOST_FILE_THREADS = 32,
};

typedef struct Settings {
    GstVopsBackendSettings backend;
    GstVopsClassSettings classes;
    GstVopsText map, tensor_id;
    int width, height;
    double threshold;
    GstVopsCoordinates coordinates;
} Settings;

G_DECLARE_FINAL_TYPE(GstVopsLabelDec, gst_vops_label_dec, GST_VOPS, LABEL_DEC, GstElement)

struct _GstVopsLabelDec {
    GstElement parent;
    GstPad *sink, *src;
    GstVopsBackend backend;
    VopsClasses *classes;
    GstVopsDecodeRules rules;
    GBytes *map; /* these two keep the rules' data alive for the queue's threads */
    char *map_text;
    GstVopsDecoder *decoder;
    GstVopsFileQueue *files;

    GstCaps *input;
    gboolean is_configured;
    GstVopsMapper video;
    GstVopsTensor tensor;   /* batch is 0 for any other input */
    GstVopsTensor attached; /* the one that rides on the video, or likewise */
    GstVopsLabels announced;
    GQueue held_events; /* that must not go ahead of the caps, which the first frame decides */
    guint64 frames;
    GstVopsFindings findings; /* that have been warned of */
    gboolean has_named_input;
    gboolean goes_to_source, has_warned_of_source, has_warned_of_classifier;
};

G_DEFINE_TYPE(GstVopsLabelDec, gst_vops_label_dec, GST_TYPE_ELEMENT)

#define FIELD(name) offsetof(Settings, name)

static const GstVopsProperty properties[] = {
    {"map", "none, binary, reduce-zero, cityscapes, or rules such as \"7=0,8=1,*=255\"",
     GST_VOPS_TEXT, FIELD(map), .parse = vops_label_map_parse, .initial_text = "none"},
    {"width", "Resize logits bilinearly to this width before the argmax; 0 = keep", GST_VOPS_INT,
     FIELD(width), .high = VOPS_MAX_SIDE},
    {"height", "Resize logits bilinearly to this height before the argmax; 0 = keep", GST_VOPS_INT,
     FIELD(height), .high = VOPS_MAX_SIDE},
    {"threshold",
     "Floats of one channel give 1 above this, else 0. With map=binary, so do pictures",
     GST_VOPS_DOUBLE, FIELD(threshold), .change = GST_VOPS_CONTROLLABLE},
    {"coordinates", "Whose coordinates the labels have", GST_VOPS_ENUM, FIELD(coordinates),
     .values = gst_vops_coordinates},
    {"n-threads", "The most threads to use; 0 = one for each core. Never changes a result",
     GST_VOPS_INT, FIELD(backend.threads), .high = G_MAXINT},
    {"tensor-layout", "The order of a tensor's dimensions", GST_VOPS_ENUM,
     FIELD(backend.tensor_layout), .values = gst_vops_tensor_layouts},
    {"tensor-id", "Which tensor of a frame's GstTensorMeta holds the logits, if there are several",
     GST_VOPS_TEXT, FIELD(tensor_id), GST_VOPS_FIXED},
    {0},
};

static char *title_of(GstVopsLabelDec *self, GstBuffer *input)
{
    const char *name = gst_vops_name_get(input);
    return name ? g_strdup_printf("frame %s", name)
                : g_strdup_printf("frame %" G_GUINT64_FORMAT, self->frames);
}

static GstFlowReturn fail(GstVopsLabelDec *self, GstBuffer *input, GError *error)
{
    g_autofree char *title = title_of(self, input);
    g_prefix_error(&error, "%s: ", title);
    gst_vops_post_error(self, error);
    return GST_FLOW_ERROR;
}

/* Output. */

static void release_events(GstVopsLabelDec *self)
{
    for (GstEvent *event; (event = g_queue_pop_head(&self->held_events));)
        gst_pad_push_event(self->src, event);
}

static void announce(GstVopsLabelDec *self, const GstVopsLabels *labels)
{
    const GstStructure *input = gst_caps_get_structure(self->input, 0);
    int frames = 0, seconds = 1;
    gst_structure_get_fraction(input, "framerate", &frames, &seconds);
    gst_util_fraction_multiply(frames, seconds, MAX(self->tensor.batch, 1), 1, &frames, &seconds);
    g_autoptr(GstCaps) caps = gst_caps_new_simple(
        "video/x-raw", "format", G_TYPE_STRING, labels->depth == 8 ? "GRAY8" : "GRAY16_LE", "width",
        G_TYPE_INT, labels->width, "height", G_TYPE_INT, labels->height, "framerate",
        GST_TYPE_FRACTION, frames, seconds, "labels", G_TYPE_BOOLEAN, TRUE, NULL);
    const GValue *aspect = gst_structure_get_value(input, "pixel-aspect-ratio");
    if (aspect)
        gst_caps_set_value(caps, "pixel-aspect-ratio", aspect);
    GST_VOPS_INFO(self, "output caps: %" GST_PTR_FORMAT, caps);
    gst_pad_set_caps(self->src, caps);
    self->announced = *labels;
}

/* An item of a batch gets its share of the time, and its number after the name. The crops of
 * one frame have names of their own, and all keep the frame's time. */
static void stamp(GstBuffer *labels, GstBuffer *input, int item, int items)
{
    gst_buffer_copy_into(labels, input, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
    GST_BUFFER_DTS(labels) = GST_CLOCK_TIME_NONE;
    if (gst_vops_name_count_crops(input) > 0) {
        gst_vops_name_from_batch(labels, input, item);
        return;
    }
    const char *name = gst_vops_name_get(input);
    g_autofree char *numbered = name && items > 1 ? g_strdup_printf("%s_%d", name, item) : NULL;
    if (numbered)
        gst_vops_name_set(labels, numbered);
    else
        gst_vops_name_copy(labels, input);
    if (GST_BUFFER_PTS_IS_VALID(input) && GST_BUFFER_DURATION_IS_VALID(input)) {
        GST_BUFFER_PTS(labels) +=
            gst_util_uint64_scale_int(GST_BUFFER_DURATION(input), item, items);
        GST_BUFFER_DURATION(labels) /= items;
    }
}

static GstFlowReturn send(GstVopsLabelDec *self, GstBuffer *labels, GstBuffer *input, int item)
{
    gst_vops_backend_end(&self->backend);
    GstVopsLabels made;
    gst_vops_labels_get(labels, &made);
    if (memcmp(&made, &self->announced, sizeof made) != 0)
        announce(self, &made);
    release_events(self);
    if (!self->goes_to_source) {
        const GstVopsMove move =
            self->tensor.batch ? gst_vops_move_stretch(self->tensor.width, self->tensor.height,
                                                       made.width, made.height)
                               : gst_vops_move_none(made.width, made.height);
        gst_vops_navigation_note(self->src, &move.matrix);
    }
    stamp(labels, input, item, MAX(self->tensor.batch, 1));
    self->frames++;
    return gst_pad_push(self->src, labels);
}

static gboolean plan_way_back(GstVopsLabelDec *self, GstVopsWayBack *way, GstBuffer *input,
                              int item, int width, int height, GError **error)
{
    if (!gst_vops_way_back_plan(way, input, item, width, height, self->rules.width,
                                self->rules.height, error))
        return FALSE;
    gst_vops_navigation_note(self->src, &way->projection.move.matrix);
    GST_VOPS_LOG(self, "bringing %dx%d back to %dx%d", width, height,
                 way->projection.move.out_width, way->projection.move.out_height);
    /* A named picture has kept its metas, so it is its own source. A model's output is not. */
    if (!way->source.is_recorded && !self->has_warned_of_source &&
        (self->tensor.batch || !gst_vops_name_get(input))) {
        self->has_warned_of_source = TRUE;
        gst_vops_warn(self,
                      "coordinates=source: the input has no meta " GST_VOPS_SOURCE_META ", so it "
                      "is taken for its own source. That is wrong if it was made from a resized "
                      "picture; the model's runner must copy its input's metas to its output");
    }
    return TRUE;
}

/* Takes the labels, which were decoded at the picture's own size. */
static GstFlowReturn send_picture(GstVopsLabelDec *self, GstBuffer *labels, GstBuffer *input)
{
    GstVopsLabels made;
    gst_vops_labels_get(labels, &made);
    if (!self->goes_to_source) {
        gst_vops_way_back_keep(labels, input, 0, made.width, made.height);
        return send(self, labels, input, 0);
    }
    GError *error = NULL;
    GstVopsWayBack way;
    if (!plan_way_back(self, &way, input, 0, made.width, made.height, &error)) {
        gst_buffer_unref(labels);
        return fail(self, input, error);
    }
    labels = gst_vops_decoder_project(self->decoder, &self->rules, labels, &way.projection, &error);
    if (!labels)
        return fail(self, input, error);
    gst_vops_source_write(&way.source, labels);
    return send(self, labels, input, 0);
}

static void warn_of(GstVopsLabelDec *self, GstBuffer *input, GstVopsFindings findings)
{
    g_autofree char *title = title_of(self, input);
    gst_vops_findings_warn(self, &self->findings, findings, self->classes, title);
}

/* Picture files. */

static GstFlowReturn send_files(GstVopsLabelDec *self, gboolean all)
{
    GstFlowReturn flow = GST_FLOW_OK;
    GstVopsDecoded decoded;
    while (flow == GST_FLOW_OK && self->files &&
           (all || gst_vops_file_queue_is_full(self->files)) &&
           gst_vops_file_queue_pop(self->files, &decoded)) {
        warn_of(self, decoded.file, decoded.findings);
        flow = decoded.labels ? send_picture(self, decoded.labels, decoded.file)
                              : fail(self, decoded.file, decoded.error);
        gst_buffer_unref(decoded.file);
    }
    if (flow != GST_FLOW_OK) {
        g_clear_pointer(&self->files, gst_vops_file_queue_free);
        self->is_configured = FALSE;
    }
    return flow;
}

/* Several threads hold frames back, which a source that answers as not live does not mind. */
static int file_threads(GstVopsLabelDec *self, const Settings *settings)
{
    g_autoptr(GstQuery) query = gst_query_new_latency();
    gboolean is_live = TRUE;
    if (gst_pad_peer_query(self->sink, query))
        gst_query_parse_latency(query, &is_live, NULL, NULL);
    const int wanted = settings->backend.threads;
    return is_live ? 1 : MIN(wanted ? wanted : (int)g_get_num_processors(), MOST_FILE_THREADS);
}

/* Tensors and video. */

/* Painting each crop with its class is a fair use of a classifier. */
static void warn_of_classifier(GstVopsLabelDec *self, GstBuffer *input)
{
    const gboolean enlarges =
        self->goes_to_source || MAX(self->rules.width, self->rules.height) > 1;
    if (self->has_warned_of_classifier || !enlarges ||
        MAX(self->tensor.width, self->tensor.height) > 1 ||
        gst_vops_identity_of_source(input, &(GstVopsIdentity){0}))
        return;
    self->has_warned_of_classifier = TRUE;
    gst_vops_warn(self,
                  "the tensor is one pixel, as a classifier gives it, so the whole frame gets "
                  "one class; a segmentation model's output has a height and a width");
}

static GstBuffer *decode_item(GstVopsLabelDec *self, GstBuffer *input, int item, const void *data,
                              GError **error)
{
    const GstVopsTensor *tensor = &self->tensor;
    GstVopsWayBack way;
    if (self->goes_to_source &&
        !plan_way_back(self, &way, input, item, tensor->width, tensor->height, error))
        return NULL;
    GstBuffer *labels =
        gst_vops_decode_tensor(self->decoder, &self->rules, tensor, data,
                               self->goes_to_source ? &way.projection : NULL, error);
    if (labels && self->goes_to_source)
        gst_vops_source_write(&way.source, labels);
    else if (labels)
        gst_vops_way_back_keep(labels, input, item, tensor->width, tensor->height);
    return labels;
}

static GstFlowReturn send_tensor(GstVopsLabelDec *self, GstBuffer *input)
{
    GError *error = NULL;
    const GstVopsTensor *tensor = &self->tensor;
    const gsize size = gst_vops_tensor_bytes(tensor);
    GstMapInfo map;
    if (gst_buffer_get_size(input) != size || !gst_buffer_map(input, &map, GST_MAP_READ)) {
        GST_VOPS_SET_ERROR(&error, STREAM, FORMAT,
                           "the buffer has %zu bytes, where the tensor's caps need %zu",
                           gst_buffer_get_size(input), size);
        return fail(self, input, error);
    }
    const gboolean is_aligned = (guintptr)map.data % gst_vops_tensor_sample_size(tensor->type) == 0;
    g_autofree guint8 *aligned = is_aligned ? NULL : g_memdup2(map.data, size);
    const guint8 *data = aligned ? aligned : map.data;
    warn_of_classifier(self, input);
    GstFlowReturn flow = GST_FLOW_OK;
    const int crops = gst_vops_name_count_crops(input);
    const int items = crops > 0 ? MIN(crops, tensor->batch) : tensor->batch;
    for (int item = 0; item < items && flow == GST_FLOW_OK; item++) {
        GstBuffer *labels =
            decode_item(self, input, item, data + item * (size / tensor->batch), &error);
        warn_of(self, input, gst_vops_decoder_findings(self->decoder));
        flow = labels ? send(self, labels, input, item) : fail(self, input, error);
    }
    gst_buffer_unmap(input, &map);
    return flow;
}

static GstFlowReturn send_video(GstVopsLabelDec *self, GstBuffer *input)
{
    GError *error = NULL;
    GstBuffer *labels = NULL;
    if (gst_vops_mapper_map(&self->video, input, GST_MAP_READ, &error))
        labels = gst_vops_decode_video(self->decoder, &self->rules, &self->video, &error);
    gst_vops_mapper_unmap(&self->video);
    warn_of(self, input, gst_vops_decoder_findings(self->decoder));
    return labels ? send_picture(self, labels, input) : fail(self, input, error);
}

/* Streaming. */

static void update_rules(GstVopsLabelDec *self, const Settings *settings)
{
    GstVopsDecodeRules *rules = &self->rules;
    g_clear_pointer(&self->map, g_bytes_unref);
    if (settings->map.value && g_bytes_get_size(settings->map.value) > 0)
        self->map = g_bytes_ref(settings->map.value);
    rules->map = self->map ? g_bytes_get_data(self->map, NULL) : NULL;
    g_free(self->map_text);
    rules->map_text = self->map_text = g_strdup(settings->map.text);
    rules->ignore_index = rules->map && rules->map->makes_void ? VOPS_USUAL_IGNORE_INDEX
                                                               : self->classes->ignore_index;
    rules->width = settings->width;
    rules->height = settings->height;
    rules->threshold = (float)settings->threshold;
    rules->has_threshold = gst_vops_settings_given(settings, "threshold");
    /* Below 1 it is a threshold for floats, and the map alone does the same to integers. */
    rules->cuts_shades = g_strcmp0(rules->map_text, "binary") == 0 && rules->threshold >= 1;
    self->goes_to_source = settings->coordinates == GST_VOPS_COORDINATES_SOURCE;
}

static gboolean configure(GstVopsLabelDec *self, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    g_clear_pointer(&self->files, gst_vops_file_queue_free);
    update_rules(self, settings);
    gst_vops_backend_begin(&self->backend);
    self->tensor = self->attached;
    if (self->attached.batch)
        return TRUE;
    if (!self->input)
        return GST_VOPS_FAIL(error, CORE, NEGOTIATION,
                             "the input has no caps; read files with foldersrc");
    const GstStructure *caps = gst_caps_get_structure(self->input, 0);
    if (g_str_has_prefix(gst_structure_get_name(caps), "image/")) {
        const int threads = file_threads(self, settings);
        GST_VOPS_DEBUG(self, "plan: decode picture files on %d threads", threads);
        self->files = gst_vops_file_queue_new(&self->rules, threads, error);
        return self->files != NULL;
    }
    if (gst_structure_has_name(caps, GST_VOPS_TENSOR_NAME))
        return gst_vops_decode_parse_tensor(&self->tensor, caps, settings->backend.tensor_layout,
                                            self->has_named_input, error);
    return gst_vops_mapper_open(&self->video, &self->backend, self->input, error) &&
           (!GST_VIDEO_INFO_IS_YUV(&self->video.format.video) ||
            GST_VOPS_FAIL(error, STREAM, FORMAT,
                          "YUV video comes from a lossy codec or a conversion, which change the "
                          "ids; save masks as PNG, or as grey FFV1 video"));
}

static gboolean try_settings(gpointer element, GError **error)
{
    const GstVopsLabelDec *self = element;
    const Settings *settings = gst_vops_settings_peek(element);
    const GstVopsDecodeRules rules = {.width = settings->width, .height = settings->height};
    const GstStructure *caps = self->input ? gst_caps_get_structure(self->input, 0) : NULL;
    if (!caps || !gst_structure_has_name(caps, GST_VOPS_TENSOR_NAME))
        return gst_vops_decode_rules_check(&rules, self->attached.batch ? &self->attached : NULL,
                                           error);
    GstVopsTensor tensor;
    return gst_vops_decode_parse_tensor(&tensor, caps, settings->backend.tensor_layout,
                                        self->has_named_input, error) &&
           gst_vops_decode_rules_check(&rules, &tensor, error);
}

/* A gap cannot go ahead of the first caps, which only a frame can decide. But an element that pairs
 * streams waits until it hears of the gap. Those elements take tensors too, and follow any change
 * of caps, so they are given caps for the time being. For an encoder, which could not follow,
 * the gap is held until the first frame. */
static void announce_before_gap(GstVopsLabelDec *self)
{
    g_autoptr(GstCaps) tensors = gst_caps_new_empty_simple(GST_VOPS_TENSOR_NAME);
    g_autoptr(GstCaps) taken = gst_pad_peer_query_caps(self->src, tensors);
    if (!gst_caps_is_empty(taken))
        announce(self, &(GstVopsLabels){1, 1, 8, -1});
}

/* Sends the frames that are in the queue, and then the event. */
static gboolean forward(GstVopsLabelDec *self, GstEvent *event)
{
    const GstFlowReturn flow = send_files(self, TRUE);
    const gboolean is_end = GST_EVENT_TYPE(event) == GST_EVENT_EOS;
    /* Upstream will not hear of it, since no buffer follows. */
    if (is_end && (flow == GST_FLOW_NOT_LINKED || flow == GST_FLOW_NOT_NEGOTIATED))
        GST_ELEMENT_FLOW_ERROR(self, flow);
    if (GST_EVENT_TYPE(event) == GST_EVENT_GAP && self->input &&
        !gst_pad_has_current_caps(self->src))
        announce_before_gap(self);
    if (!gst_pad_has_current_caps(self->src) && GST_EVENT_TYPE(event) > GST_EVENT_CAPS && !is_end) {
        g_queue_push_tail(&self->held_events, event);
        return TRUE;
    }
    release_events(self);
    return gst_pad_push_event(self->src, event);
}

/* Replaces a frame that carries a model's output with that output. Once one has come, a frame
 * without it is an error, because its pixels are a photo's and not a mask's. */
static gboolean take_attached_tensor(GstVopsLabelDec *self, GstBuffer **input, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const GstStructure *caps = self->input ? gst_caps_get_structure(self->input, 0) : NULL;
    const gboolean is_photo = caps && gst_structure_has_name(caps, "video/x-raw") &&
                              !gst_structure_has_field(caps, "labels");
    if (!(caps && settings->tensor_id.text) && !self->attached.batch &&
        !(is_photo && gst_vops_tensor_meta_is_on(*input)))
        return TRUE;
    GstVopsTensor tensor;
    g_autoptr(GstBuffer) buffer = gst_vops_tensor_meta_extract(
        *input, caps, settings->tensor_id.text, settings->backend.tensor_layout, &tensor, error);
    if (!buffer)
        return FALSE;
    self->is_configured &= memcmp(&tensor, &self->attached, sizeof tensor) == 0;
    self->attached = tensor;
    gst_buffer_replace(input, buffer);
    return TRUE;
}

static GstFlowReturn chain(G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
    GstVopsLabelDec *self = GST_VOPS_LABEL_DEC(parent);
    g_autoptr(GstBuffer) input = buffer;
    if (gst_vops_buffer_is_gap(input)) {
        GstEvent *gap = gst_vops_gap_event_for(input, self->sink);
        if (gap)
            forward(self, gap);
        return GST_FLOW_OK;
    }
    if (GST_BUFFER_PTS_IS_VALID(input))
        gst_object_sync_values(parent, GST_BUFFER_PTS(input));
    self->is_configured &= gst_vops_settings_adopt(self) == GST_VOPS_ADOPTED_NOTHING;
    GError *error = NULL;
    if (!take_attached_tensor(self, &input, &error))
        return fail(self, input, error);
    if (!self->is_configured) {
        self->has_named_input = gst_vops_name_get(input) != NULL;
        gst_vops_settings_vet(self, try_settings, self);
        gst_vops_settings_confirm(self);
        const GstFlowReturn flow = send_files(self, TRUE);
        self->is_configured = flow == GST_FLOW_OK && configure(self, &error);
        if (!self->is_configured)
            return error ? fail(self, input, error) : flow;
    }
    if (!self->files)
        return self->tensor.batch ? send_tensor(self, input) : send_video(self, input);
    gst_vops_file_queue_push(self->files, g_steal_pointer(&input));
    return send_files(self, FALSE);
}

static void drop_pending(GstVopsLabelDec *self)
{
    g_clear_pointer(&self->files, gst_vops_file_queue_free);
    g_queue_clear_full(&self->held_events, (GDestroyNotify)gst_event_unref);
    self->is_configured = FALSE;
}

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GstVopsLabelDec *self = GST_VOPS_LABEL_DEC(parent);
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
        GstCaps *caps;
        gst_event_parse_caps(event, &caps);
        send_files(self, TRUE);
        GST_VOPS_INFO(self, "input caps: %" GST_PTR_FORMAT, caps);
        gst_caps_replace(&self->input, caps);
        self->announced = (GstVopsLabels){0};
        self->attached = (GstVopsTensor){0};
        self->is_configured = FALSE;
        gst_event_unref(event);
        return TRUE;
    }
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
        drop_pending(self);
    else if (GST_EVENT_IS_SERIALIZED(event))
        return forward(self, event);
    return gst_pad_event_default(pad, parent, event);
}

static gboolean sink_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION)
        return gst_pad_query_default(pad, parent, query);
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    return TRUE;
}

/* A table without colours is taken to have VOC's, as labelme's has. */
static gboolean make_palette(GstVopsLabelDec *self, GError **error)
{
    VopsClasses *classes = self->classes;
    if (classes->names->len > 0 && classes->colors->len == 0) {
        for (int id = 0; id < (int)classes->names->len; id++)
            vops_classes_add_color(classes, id, vops_voc_color(id));
        vops_classes_add_color(classes, VOPS_USUAL_IGNORE_INDEX,
                               vops_voc_color(VOPS_USUAL_IGNORE_INDEX));
    }
    self->rules = (GstVopsDecodeRules){.top_color_id = (int)classes->names->len - 1};
    return classes->colors->len == 0 ||
           gst_vops_check(vops_palette_create(&self->rules.palette,
                                              (const VopsLabelColor *)classes->colors->data,
                                              (int)classes->colors->len),
                          error);
}

static void stop(GstVopsLabelDec *self)
{
    drop_pending(self);
    gst_vops_mapper_close(&self->video);
    g_clear_pointer(&self->decoder, gst_vops_decoder_free);
    g_clear_pointer(&self->rules.palette, vops_palette_destroy);
    g_clear_pointer(&self->map, g_bytes_unref);
    g_clear_pointer(&self->map_text, g_free);
    g_clear_pointer(&self->classes, vops_classes_unref);
    gst_clear_caps(&self->input);
    self->attached = (GstVopsTensor){0};
    gst_vops_backend_stop(&self->backend);
}

static gboolean start(GstVopsLabelDec *self)
{
    if (!gst_vops_backend_start(&self->backend))
        return FALSE;
    const Settings *settings = gst_vops_settings_peek(self);
    self->classes = gst_vops_classes_resolve(&settings->classes);
    self->decoder = gst_vops_decoder_new(self->backend.context);
    self->frames = 0;
    self->has_warned_of_source = self->has_warned_of_classifier = FALSE;
    self->findings = (GstVopsFindings){0};
    GError *error = NULL;
    if (make_palette(self, &error))
        return TRUE;
    gst_vops_post_error(self, error);
    stop(self);
    return FALSE;
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange change)
{
    GstVopsLabelDec *self = GST_VOPS_LABEL_DEC(element);
    if (change == GST_STATE_CHANGE_READY_TO_PAUSED && !start(self))
        return GST_STATE_CHANGE_FAILURE;
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gst_vops_label_dec_parent_class)->change_state(element, change);
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY)
        stop(self);
    return result;
}

static GstStaticPadTemplate sink_template =
    GST_STATIC_PAD_TEMPLATE("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS(SINK_CAPS));
static GstStaticPadTemplate src_template =
    GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS(SRC_CAPS));

static void gst_vops_label_dec_class_init(GstVopsLabelDecClass *klass)
{
    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_element_class_set_static_metadata(
        element, "Label decoder", "Filter/Converter/Video",
        "Turns masks, colours, ids and logits into a label stream", GST_VOPS_AUTHOR);
    gst_element_class_add_static_pad_template(element, &sink_template);
    gst_element_class_add_static_pad_template(element, &src_template);
    element->change_state = change_state;
    gst_vops_settings_install(klass, properties, 0);
    gst_vops_classes_install(klass, FIELD(classes));
}

static void gst_vops_label_dec_init(GstVopsLabelDec *self)
{
    gst_vops_settings_init(self, sizeof(Settings));
    gst_vops_backend_init(&self->backend, self);
    self->sink = gst_pad_new_from_static_template(&sink_template, "sink");
    gst_pad_set_chain_function(self->sink, chain);
    gst_pad_set_event_function(self->sink, sink_event);
    gst_pad_set_query_function(self->sink, sink_query);
    GST_PAD_SET_ACCEPT_TEMPLATE(self->sink);
    gst_element_add_pad(GST_ELEMENT(self), self->sink);
    self->src = gst_pad_new_from_static_template(&src_template, "src");
    gst_pad_use_fixed_caps(self->src);
    gst_vops_navigation_install(self->src);
    gst_element_add_pad(GST_ELEMENT(self), self->src);
}
