/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs an ONNX model on each tensor.
 *
 *     gst-launch-1.0 videotestsrc ! regionresize ! onnxrun model=seg.onnx ! labeldec ! fakesink
 *
 * Only a run tells the shape of a dynamic model's output. So this is no GstBaseTransform, which
 * settles its output's caps before the first buffer. */
#include "onnx/onnxrun.h"

#include "base/navigation.h"
#include "base/tensorinput.h"
#include "elements/elements.h"
#include "frame/cuda.h"
#include "frame/mapper.h"
#include "meta/movebox.h"
#include "meta/name.h"
#include "onnx/gpu.h"
#include "props/settings.h"
#include "util/error.h"

#define CAPS GST_VOPS_TENSOR_CAPS(GST_VOPS_ALL_TENSOR_TYPES)

enum {
    MOST_THREADS = 1024,
};

typedef struct Settings {
    GstVopsText model, output;
    GstVopsOnnxProvider provider;
    int cuda_device, threads;
    GstVopsTensorLayout input_layout, output_layout;
} Settings;

typedef struct GstVopsOnnxRun {
    GstElement parent;
    GstPad *sink, *src;
    gboolean has_refused_video; /* atomic; gst-launch tries a link twice */
    GstCaps *wanted;            /* what the model takes, or NULL; guarded by the object's lock */

    GstVopsOnnxModel *model;
    GstVopsOnnxGpu gpu; /* open for provider=cuda */
    GstVopsMover *mover;
    GstVopsTensor in;           /* its batch is 0 until there are caps that fit */
    GstVopsModelShape in_shape; /* the same, as the model takes it */
    GstVopsTensor announced;
    GQueue held_events; /* that must not go ahead of the caps, which the first run decides */
    guint64 frames;
} GstVopsOnnxRun;

typedef GstElementClass GstVopsOnnxRunClass;

G_DEFINE_TYPE(GstVopsOnnxRun, gst_vops_onnx_run, GST_TYPE_ELEMENT)

static const GEnumValue providers[] = {
    {GST_VOPS_ONNX_CPU, "Run on the CPU.", "cpu"},
    {GST_VOPS_ONNX_CUDA, "Run on an NVIDIA GPU. This needs a CUDA build of ONNX Runtime.", "cuda"},
    {0},
};

static const GEnumValue layouts[] = {
    {GST_VOPS_LAYOUT_AUTO, "Detect the layout from the shape.", "auto"},
    {GST_VOPS_LAYOUT_CHW, "The channels come first, as in PyTorch.", "chw"},
    {GST_VOPS_LAYOUT_HWC, "The channels come last, as in TensorFlow.", "hwc"},
    {0},
};

#define FIELD(name) offsetof(Settings, name)

static const GstVopsProperty properties[] = {
    {"model", "The ONNX file to run.", GST_VOPS_TEXT, FIELD(model), GST_VOPS_FIXED,
     .file = GST_VOPS_READS},
    {"output",
     "The name of the model's output to send downstream. The default is its first output.",
     GST_VOPS_TEXT, FIELD(output), GST_VOPS_FIXED},
    {"provider", "Whether the model runs on the CPU or on the GPU.", GST_VOPS_ENUM, FIELD(provider),
     GST_VOPS_FIXED, .values = providers},
    {"cuda-device-id", "The number of the GPU that provider=cuda uses.", GST_VOPS_INT,
     FIELD(cuda_device), GST_VOPS_FIXED, .high = G_MAXINT},
    {"n-threads", "How many threads run the model. With 0, there is one for each core.",
     GST_VOPS_INT, FIELD(threads), GST_VOPS_FIXED, .high = MOST_THREADS},
    {"input-layout", "Whether the model's input has its channels first or last.", GST_VOPS_ENUM,
     FIELD(input_layout), GST_VOPS_FIXED, .values = layouts},
    {"output-layout", "Whether the model's output has its channels first or last.", GST_VOPS_ENUM,
     FIELD(output_layout), GST_VOPS_FIXED, .values = layouts},
    {0},
};

/* Caps. */

static GstVopsTensorLayout input_layout(GstVopsOnnxRun *self)
{
    const Settings *settings = gst_vops_settings_peek(self);
    return settings->input_layout != GST_VOPS_LAYOUT_AUTO
               ? settings->input_layout
               : gst_vops_onnx_input_layout(gst_vops_onnx_model_input(self->model));
}

/* Caps that state no layout are read in the model's. */
static gboolean read_input_caps(GstVopsOnnxRun *self, const GstStructure *caps, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    GstVopsTensorLayout layout = input_layout(self);
    if (gst_structure_has_field(caps, "layout"))
        layout = GST_VOPS_LAYOUT_AUTO;
    else if (layout == GST_VOPS_LAYOUT_AUTO)
        layout = GST_VOPS_LAYOUT_CHW;
    if (!gst_vops_tensor_parse(&self->in, caps, layout, error))
        return FALSE;
    if (settings->input_layout != GST_VOPS_LAYOUT_AUTO && settings->input_layout != self->in.layout)
        return GST_VOPS_FAIL(error, CORE, NEGOTIATION, "input-layout is %s, but the tensor is %s",
                             gst_vops_enum_nick(layouts, settings->input_layout),
                             gst_vops_enum_nick(layouts, self->in.layout));
    return gst_vops_onnx_input_fit(gst_vops_onnx_model_input(self->model), &self->in,
                                   &self->in_shape, error);
}

/* Refusing the event would make upstream send it again and again, so the frames are refused. */
static void set_input_caps(GstVopsOnnxRun *self, const GstCaps *caps)
{
    GST_VOPS_INFO(self, "input caps: %" GST_PTR_FORMAT, caps);
    self->announced = (GstVopsTensor){0};
    GError *error = NULL;
    if (read_input_caps(self, gst_caps_get_structure(caps, 0), &error))
        return;
    self->in.batch = 0;
    gst_vops_post_error(self, error);
}

/* If upstream can give nothing that the model takes, it may send what it has. Its caps then draw an
 * error that names the difference, which a bare "not negotiated" would not. */
static GstCaps *allowed_input(GstVopsOnnxRun *self, GstCaps *filter)
{
    g_autoptr(GstCaps) any = gst_pad_get_pad_template_caps(self->sink);
    GST_OBJECT_LOCK(self);
    g_autoptr(GstCaps) wanted = gst_caps_ref(self->wanted ? self->wanted : any);
    GST_OBJECT_UNLOCK(self);
    if (!filter)
        return g_steal_pointer(&wanted);
    return gst_caps_intersect_full(gst_caps_can_intersect(wanted, filter) ? wanted : any, filter,
                                   GST_CAPS_INTERSECT_FIRST);
}

/* A decoder's pad appears while the pipeline runs, and a link that fails then names no cause. So a
 * pad that is still free lets video in, only for check_link to refuse it. A linked one never does,
 * or regionresize might choose video. */
static GstCaps *answer_caps_query(GstVopsOnnxRun *self, GstCaps *filter)
{
    GstCaps *allowed = allowed_input(self, filter);
    GST_OBJECT_LOCK(self);
    const gboolean has_started = GST_STATE(self) > GST_STATE_NULL;
    GST_OBJECT_UNLOCK(self);
    return filter || !has_started || gst_pad_is_linked(self->sink)
               ? allowed
               : gst_caps_merge(allowed, gst_caps_new_empty_simple("video/x-raw"));
}

static GstPadLinkReturn check_link(G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstPad *peer)
{
    g_autoptr(GstCaps) offered = gst_pad_get_current_caps(peer);
    if (!offered)
        offered = gst_pad_query_caps(peer, NULL);
    for (guint i = 0; i < gst_caps_get_size(offered); i++)
        if (!gst_structure_has_name(gst_caps_get_structure(offered, i), "video/x-raw"))
            return GST_PAD_LINK_OK;
    if (gst_caps_get_size(offered) == 0)
        return GST_PAD_LINK_OK;
    if (!g_atomic_int_compare_and_exchange(&((GstVopsOnnxRun *)parent)->has_refused_video, FALSE,
                                           TRUE))
        return GST_PAD_LINK_NOFORMAT;
    GError *error = NULL;
    GST_VOPS_SET_ERROR(&error, CORE, NEGOTIATION,
                       "a model takes tensors, not video; put regionresize before onnxrun");
    gst_vops_post_error(parent, error);
    return GST_PAD_LINK_NOFORMAT;
}

static GstCaps *caps_for(GstVopsOnnxRun *self, const GstVopsTensor *out)
{
    g_autoptr(GstCaps) input = gst_pad_get_current_caps(self->sink);
    GstCaps *caps = gst_caps_from_string(CAPS);
    int frames = 0, seconds = 1;
    gst_structure_get_fraction(gst_caps_get_structure(input, 0), "framerate", &frames, &seconds);
    gst_caps_set_simple(caps, "framerate", GST_TYPE_FRACTION, frames, seconds, NULL);
    gst_vops_tensor_write(out, gst_caps_get_structure(caps, 0));
    return caps;
}

static void release_events(GstVopsOnnxRun *self)
{
    for (GstEvent *event; (event = g_queue_pop_head(&self->held_events));)
        gst_pad_push_event(self->src, event);
}

static gboolean announce(GstVopsOnnxRun *self, const GstVopsTensor *out)
{
    g_autoptr(GstCaps) caps = caps_for(self, out);
    GST_VOPS_INFO(self, "output caps: %" GST_PTR_FORMAT, caps);
    const gboolean is_taken = gst_pad_set_caps(self->src, caps);
    release_events(self);
    self->announced = is_taken ? *out : (GstVopsTensor){0};
    return is_taken;
}

/* An element that pairs streams waits until it hears of a gap, which cannot go ahead of the first
 * caps. The elements of visionops, which take video too, follow any change of caps, so they are
 * given the input's for the time being. For any other the gap is held until the first output. */
static void announce_before_gap(GstVopsOnnxRun *self)
{
    g_autoptr(GstCaps) video = gst_caps_new_empty_simple("video/x-raw");
    g_autoptr(GstCaps) taken = gst_pad_peer_query_caps(self->src, video);
    g_autoptr(GstCaps) caps = caps_for(self, &self->in);
    if (!gst_caps_is_empty(taken) && gst_pad_peer_query_accept_caps(self->src, caps))
        announce(self, &self->in);
}

/* For a serialized event. */
static gboolean forward(GstVopsOnnxRun *self, GstEvent *event)
{
    const GstEventType type = GST_EVENT_TYPE(event);
    if (type == GST_EVENT_GAP && self->in.batch && !gst_pad_has_current_caps(self->src))
        announce_before_gap(self);
    if (type > GST_EVENT_CAPS && type != GST_EVENT_EOS && !gst_pad_has_current_caps(self->src)) {
        g_queue_push_tail(&self->held_events, event);
        return TRUE;
    }
    release_events(self);
    return gst_pad_push_event(self->src, event);
}

static void drop_events(GstVopsOnnxRun *self)
{
    g_queue_clear_full(&self->held_events, (GDestroyNotify)gst_event_unref);
}

/* Frames. */

static GstBuffer *run_model(GstVopsOnnxRun *self, GstBuffer *input, GstVopsModelShape *shape,
                            GError **error)
{
    if (self->gpu.context)
        return gst_vops_tensor_check(&self->in, input, error)
                   ? gst_vops_onnx_gpu_run(&self->gpu, self->model, &self->in_shape, input, shape,
                                           error)
                   : NULL;
    const gsize size = gst_vops_tensor_bytes(&self->in);
    GstMapInfo map;
    if (!gst_vops_tensor_map(&map, &self->in, input, error))
        return NULL;
    const gboolean is_aligned =
        (guintptr)map.data % gst_vops_tensor_sample_size(self->in.type) == 0;
    g_autofree void *aligned = is_aligned ? NULL : g_memdup2(map.data, size);
    GstBuffer *output = gst_vops_onnx_model_run(self->model, &self->in_shape,
                                                aligned ? aligned : map.data, size, shape, error);
    gst_buffer_unmap(input, &map);
    return output;
}

/* The output covers the same picture as the input, however many pixels it has. */
static GstBuffer *process(GstVopsOnnxRun *self, GstBuffer *input, GstVopsTensor *out,
                          GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    GstVopsModelShape shape;
    g_autoptr(GstBuffer) output = run_model(self, input, &shape, error);
    if (!output ||
        !gst_vops_model_output_tensor(&shape, settings->output_layout, &self->in, out, error))
        return NULL;
    gst_buffer_copy_into(output, input, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
    const GstVopsMove move =
        gst_vops_move_stretch(self->in.width, self->in.height, out->width, out->height);
    gst_vops_navigation_note(self->src, &move.matrix);
    return gst_vops_mover_carry(self->mover, &move, input, output, error) ? g_steal_pointer(&output)
                                                                          : NULL;
}

static GstFlowReturn fail(GstVopsOnnxRun *self, GstBuffer *input, GError *error)
{
    const char *name = gst_vops_name_get(input);
    if (name)
        g_prefix_error(&error, "frame %s: ", name);
    else
        g_prefix_error(&error, "frame %" G_GUINT64_FORMAT ": ", self->frames);
    gst_vops_post_error(self, error);
    return GST_FLOW_ERROR;
}

static GstFlowReturn chain(G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
    GstVopsOnnxRun *self = (GstVopsOnnxRun *)parent;
    g_autoptr(GstBuffer) input = buffer;
    if (gst_vops_buffer_is_gap(input) && gst_pad_has_current_caps(self->src))
        return gst_pad_push(self->src, g_steal_pointer(&input));
    if (gst_vops_buffer_is_gap(input)) {
        GstEvent *gap = gst_vops_gap_event_for(input, self->sink);
        if (gap)
            forward(self, gap);
        return GST_FLOW_OK;
    }
    if (!self->in.batch)
        return GST_FLOW_NOT_NEGOTIATED;
    GError *error = NULL;
    GstVopsTensor out;
    const gint64 start_time = g_get_monotonic_time();
    g_autoptr(GstBuffer) output = process(self, input, &out, &error);
    if (!output)
        return fail(self, input, error);
    GST_VOPS_LOG(self, "frame %" G_GUINT64_FORMAT " took %.2f ms", self->frames,
                 (double)(g_get_monotonic_time() - start_time) / 1000);
    self->frames++;
    /* Upstream can fill this buffer again while downstream works. */
    gst_clear_buffer(&input);
    if (memcmp(&out, &self->announced, sizeof out) != 0 && !announce(self, &out))
        return GST_PAD_IS_FLUSHING(self->src) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
    return gst_pad_push(self->src, g_steal_pointer(&output));
}

/* Events and queries. */

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GstVopsOnnxRun *self = (GstVopsOnnxRun *)parent;
    const GstEventType type = GST_EVENT_TYPE(event);
    if (type == GST_EVENT_CAPS) {
        GstCaps *caps;
        gst_event_parse_caps(event, &caps);
        set_input_caps(self, caps);
        gst_event_unref(event);
        return TRUE;
    }
    if (type == GST_EVENT_FLUSH_STOP)
        drop_events(self);
    else if (GST_EVENT_IS_SERIALIZED(event))
        return forward(self, event);
    return gst_pad_event_default(pad, parent, event);
}

/* No model that onnxrun opens takes float64. Any other type must be the model's own, since only the
 * user knows how integers are to be scaled. */
static GstVopsTensorType choose_type(G_GNUC_UNUSED gpointer element, GstVopsTensorType given,
                                     G_GNUC_UNUSED const GstStructure *caps)
{
    return given == GST_VOPS_TENSOR_FLOAT64 ? GST_VOPS_TENSOR_FLOAT32 : given;
}

static gboolean sink_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) {
        GstCaps *filter;
        gst_query_parse_caps(query, &filter);
        g_autoptr(GstCaps) allowed = answer_caps_query((GstVopsOnnxRun *)parent, filter);
        gst_query_set_caps_result(query, allowed);
        return TRUE;
    }
    if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION) {
        gst_query_add_allocation_param(query, NULL, &(GstAllocationParams){.align = 63});
        if (((GstVopsOnnxRun *)parent)->gpu.context)
            gst_vops_device_welcome(query);
        return TRUE;
    }
    return gst_pad_query_default(pad, parent, query);
}

/* States. */

static void set_wanted(GstVopsOnnxRun *self, GstCaps *caps)
{
    GST_OBJECT_LOCK(self);
    gst_caps_replace(&self->wanted, caps);
    GST_OBJECT_UNLOCK(self);
}

static void stop(GstVopsOnnxRun *self)
{
    set_wanted(self, NULL);
    drop_events(self);
    g_atomic_int_set(&self->has_refused_video, FALSE);
    /* The last output may still be on its way out of the runtime's memory. */
    if (self->gpu.context)
        vops_context_synchronize(self->gpu.context);
    g_clear_pointer(&self->model, gst_vops_onnx_model_free);
    gst_vops_onnx_gpu_close(&self->gpu);
    g_clear_pointer(&self->mover, gst_vops_mover_free);
    gst_vops_settings_stop(self);
}

static gboolean open_model(GstVopsOnnxRun *self, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    if (!settings->model.text)
        return GST_VOPS_FAIL(error, RESOURCE, NOT_FOUND, "set model to the ONNX file to run");
    GstVopsOnnxParams params = {settings->model.text, settings->output.text, settings->provider,
                                settings->threads, settings->cuda_device};
    if (settings->provider == GST_VOPS_ONNX_CUDA) {
        if (!gst_vops_onnx_gpu_open(&self->gpu, self, settings->cuda_device, error))
            return FALSE;
        params.cuda_stream = vops_context_cuda_handles(self->gpu.context).stream;
    }
    self->model = gst_vops_onnx_model_open(self, &params, error);
    return self->model != NULL;
}

static gboolean start(GstVopsOnnxRun *self)
{
    if (!gst_vops_settings_start(self))
        return FALSE;
    GError *error = NULL;
    if (!open_model(self, &error)) {
        stop(self);
        gst_vops_post_error(self, error);
        return FALSE;
    }
    g_autoptr(GstCaps) wanted =
        gst_vops_onnx_input_caps(gst_vops_onnx_model_input(self->model), input_layout(self));
    GST_VOPS_INFO(self, "asking upstream for %" GST_PTR_FORMAT, wanted);
    set_wanted(self, wanted);
    self->mover = gst_vops_mover_new(&self->parent);
    self->in = self->announced = (GstVopsTensor){0};
    self->frames = 0;
    return TRUE;
}

/* Left to themselves, the decoder and cudaupload would make a CUDA context whose memory ONNX
 * Runtime cannot read. Elements change their states from the sinks up, so this comes before they
 * do. */
static void share_cuda_context(GstVopsOnnxRun *self)
{
    const Settings *settings = gst_vops_settings_ref(self);
    if (settings->provider == GST_VOPS_ONNX_CUDA)
        gst_vops_cuda_share_primary(&self->parent, settings->cuda_device);
    gst_vops_settings_unref(settings);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange change)
{
    GstVopsOnnxRun *self = (GstVopsOnnxRun *)element;
    if (change == GST_STATE_CHANGE_NULL_TO_READY)
        share_cuda_context(self);
    if (change == GST_STATE_CHANGE_READY_TO_PAUSED && !start(self))
        return GST_STATE_CHANGE_FAILURE;
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gst_vops_onnx_run_parent_class)->change_state(element, change);
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY)
        stop(self);
    return result;
}

static GstStaticPadTemplate sink_template = GST_STATIC_PAD_TEMPLATE(
    "sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS(GST_VOPS_ALL_TENSOR_CAPS));
static GstStaticPadTemplate src_template =
    GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS(CAPS));

static void gst_vops_onnx_run_class_init(GstVopsOnnxRunClass *klass)
{
    gst_element_class_set_static_metadata(klass, "ONNX model runner", "Filter/Tensor",
                                          "Runs an ONNX model on each tensor.", GST_VOPS_AUTHOR);
    gst_element_class_add_static_pad_template(klass, &sink_template);
    gst_element_class_add_static_pad_template(klass, &src_template);
    klass->change_state = change_state;
    gst_vops_settings_install(klass, properties, 0);
}

static void gst_vops_onnx_run_init(GstVopsOnnxRun *self)
{
    gst_vops_settings_init(self, sizeof(Settings));
    self->sink = gst_pad_new_from_static_template(&sink_template, "sink");
    gst_pad_set_chain_function(self->sink, chain);
    gst_pad_set_event_function(self->sink, sink_event);
    gst_pad_set_query_function(self->sink, sink_query);
    gst_pad_set_link_function(self->sink, check_link);
    GST_PAD_SET_ACCEPT_TEMPLATE(self->sink);
    GST_PAD_SET_ACCEPT_INTERSECT(self->sink);
    gst_vops_tensor_input_install(self->sink, choose_type);
    gst_element_add_pad(&self->parent, self->sink);
    self->src = gst_pad_new_from_static_template(&src_template, "src");
    gst_pad_use_fixed_caps(self->src);
    gst_vops_navigation_install(self->src);
    gst_element_add_pad(&self->parent, self->src);
}
