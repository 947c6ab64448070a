/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* labeldec: masks, ids and logits as people have them, to a label stream.
 *
 *     gst-launch-1.0 foldersrc location=masks ! labeldec map=binary ! fakesink
 */
#include "base/navigation.h"
#include "base/tensorinput.h"
#include "elements/elements.h"
#include "elements/labeldec/element.h"
#include "elements/labeldec/tensormeta.h"
#include "meta/labels.h"
#include "meta/name.h"
#include "util/error.h"
#include "util/readfile.h"

/* YUV is let in only to be refused with a reason. */
#define SINK_CAPS                                                                                  \
    VOPS_PICTURE_CAPS "; " VOPS_NIFTI_CAPS "; " GST_VIDEO_CAPS_MAKE(                               \
        "{ " GST_VOPS_GREY_AND_RGB_FORMATS ", GRAY16_BE, " GST_VOPS_YUV_FORMATS                    \
        " }") "; " GST_VOPS_ALL_TENSOR_CAPS
#define SRC_CAPS GST_VIDEO_CAPS_MAKE("{ GRAY8, GRAY16_LE }")

enum {
    MOST_FILE_THREADS = 32,
};

G_DEFINE_TYPE(GstVopsLabelDec, gst_vops_label_dec, GST_TYPE_ELEMENT)

#define FIELD(name) offsetof(Settings, name)

static const GstVopsProperty properties[] = {
    {"map",
     "How to renumber the ids. Give none, binary, reduce-zero, cityscapes, or rules such as "
     "\"7=0,8=1,*=255\".",
     GST_VOPS_TEXT, FIELD(map), .parse = vops_label_map_parse, .initial_text = "none"},
    {"width",
     "The width that logits are resized to, bilinearly, before the argmax. With 0, they keep their "
     "width.",
     GST_VOPS_INT, FIELD(width), .high = VOPS_MAX_SIDE},
    {"height",
     "The height that logits are resized to, bilinearly, before the argmax. With 0, they keep "
     "their height.",
     GST_VOPS_INT, FIELD(height), .high = VOPS_MAX_SIDE},
    {"threshold",
     "A single channel of floats becomes 1 above this value, and 0 elsewhere. With map=binary, the "
     "threshold also applies to pictures.",
     GST_VOPS_DOUBLE, FIELD(threshold), .change = GST_VOPS_CONTROLLABLE},
    {"coordinates",
     "Whether the labels line up with the frame as it arrives, or with the original picture.",
     GST_VOPS_ENUM, FIELD(coordinates), .values = gst_vops_coordinates},
    {"n-threads",
     "The largest number of threads to use. With 0, there is one for each core. The result does "
     "not depend on it.",
     GST_VOPS_INT, FIELD(backend.threads), .high = G_MAXINT},
    {"tensor-layout", "Whether a tensor has its channels first (chw) or last (hwc).", GST_VOPS_ENUM,
     FIELD(backend.tensor_layout), .values = gst_vops_tensor_layouts},
    {"tensor-id",
     "The id of the tensor that holds the logits, if a frame's GstTensorMeta has several.",
     GST_VOPS_TEXT, FIELD(tensor_id), GST_VOPS_FIXED},
    {"segments-location",
     "A JSON file in COCO's panoptic format, which lists the segments of each mask.", GST_VOPS_TEXT,
     FIELD(segments_location), GST_VOPS_FIXED, .file = GST_VOPS_READS},
    {0},
};

/* Streaming. */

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
    const gboolean has_files = g_str_has_prefix(gst_structure_get_name(caps), "image/");
    if (self->rules.panoptic && (!has_files || self->rules.map || self->goes_to_source))
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "panoptic masks must come as picture files, and cannot be used with "
                             "map or coordinates=source");
    if (has_files) {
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
        gst_vops_label_dec_announce(self, &(GstVopsLabels){1, 1, 8, -1});
}

/* Sends the frames that are in the queue, and then the event. */
static gboolean forward(GstVopsLabelDec *self, GstEvent *event)
{
    const GstFlowReturn flow = gst_vops_label_dec_send_files(self, TRUE);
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
    gst_vops_label_dec_release_events(self);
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
        return gst_vops_label_dec_fail(self, input, error);
    if (!self->is_configured) {
        self->has_named_input = gst_vops_name_get(input) != NULL;
        gst_vops_settings_vet(self, try_settings, self);
        gst_vops_settings_confirm(self);
        const GstFlowReturn flow = gst_vops_label_dec_send_files(self, TRUE);
        self->is_configured = flow == GST_FLOW_OK && configure(self, &error);
        if (!self->is_configured)
            return error ? gst_vops_label_dec_fail(self, input, error) : flow;
    }
    if (!self->files)
        return self->tensor.batch ? gst_vops_label_dec_send_tensor(self, input)
                                  : gst_vops_label_dec_send_video(self, input);
    gst_vops_file_queue_push(self->files, g_steal_pointer(&input));
    return gst_vops_label_dec_send_files(self, FALSE);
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
        gst_vops_label_dec_send_files(self, TRUE);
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

/* Signed integers in several channels can only be quantised logits. */
static GstVopsTensorType choose_type(gpointer element, GstVopsTensorType given,
                                     const GstStructure *caps)
{
    if (given <= GST_VOPS_TENSOR_FLOAT16)
        return given;
    const Settings *settings = gst_vops_settings_ref(element);
    GstVopsTensor tensor;
    const gboolean are_logits =
        gst_vops_tensor_is_float(given) ||
        ((given == GST_VOPS_TENSOR_INT8 || given == GST_VOPS_TENSOR_INT16) && caps &&
         gst_vops_tensor_parse(&tensor, caps, settings->backend.tensor_layout, NULL) &&
         tensor.channels > 1);
    gst_vops_settings_unref(settings);
    return are_logits ? GST_VOPS_TENSOR_FLOAT32 : GST_VOPS_TENSOR_INT64;
}

static gboolean sink_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION)
        return gst_pad_query_default(pad, parent, query);
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    gst_vops_device_welcome(query);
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

static gboolean load_segments(GstVopsLabelDec *self, const Settings *settings, GError **error)
{
    const char *path = settings->segments_location.text;
    const VopsTextOptions text = {settings->classes.text.encoding.text};
    if (path)
        self->rules.panoptic = vops_panoptic_load(path, &text, error);
    return !path || self->rules.panoptic;
}

static void stop(GstVopsLabelDec *self)
{
    drop_pending(self);
    gst_vops_mapper_close(&self->video);
    g_clear_pointer(&self->decoder, gst_vops_decoder_free);
    g_clear_pointer(&self->device_decoder, gst_vops_decoder_free);
    g_clear_pointer(&self->rules.palette, vops_palette_destroy);
    g_clear_pointer(&self->rules.panoptic, vops_panoptic_free);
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
    self->has_sent_volume = FALSE;
    self->findings = (GstVopsFindings){0};
    GError *error = NULL;
    if (make_palette(self, &error) && load_segments(self, settings, &error))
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
        "Turns mask files, colours, ids and logits into a stream of class labels.",
        GST_VOPS_AUTHOR);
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
    gst_vops_tensor_input_install(self->sink, choose_type);
    gst_element_add_pad(GST_ELEMENT(self), self->sink);
    self->src = gst_pad_new_from_static_template(&src_template, "src");
    gst_pad_use_fixed_caps(self->src);
    gst_vops_navigation_install(self->src);
    gst_element_add_pad(GST_ELEMENT(self), self->src);
}
