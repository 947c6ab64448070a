/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/tensorinput.h"

#include "base/tensorforms.h"
#include "frame/flexible.h"
#include "frame/mapper.h"
#include "frame/samples.h"
#include "util/error.h"

#define VOLUME_CHOICE_KEY "visionops-volume-choice"

/* All but choose belongs to the streaming thread. */
typedef struct TensorInput {
    GstVopsTypeChoice choose;
    GstStructure *flexible; /* upstream's caps as static ones, if they were flexible */
    GstVopsTypeChange types;
    gboolean is_adapted; /* the element has other caps than upstream sent */
    gboolean is_waiting; /* for the first flexible buffer, so the element has no caps yet */
    gboolean is_announcing, has_warned_of_rounding, has_warned_of_volume;
} TensorInput;

GstVopsTensorType gst_vops_choose_ids(G_GNUC_UNUSED gpointer element, GstVopsTensorType given,
                                      G_GNUC_UNUSED const GstStructure *caps)
{
    return given == GST_VOPS_TENSOR_UINT8 ? given : GST_VOPS_TENSOR_UINT16;
}

void gst_vops_tensor_input_choose_volumes(GstPad *sink, GstVopsVolumeChoice choose)
{
    g_object_set_data_full(G_OBJECT(sink), VOLUME_CHOICE_KEY, g_memdup2(&choose, sizeof choose),
                           g_free);
}

/* The caps that the element gets for a tensor. */
static GstCaps *adapt(GstPad *sink, TensorInput *input, const GstStructure *given)
{
    GstCaps *caps = gst_vops_tensor_forms_adapt(sink, input->choose, given, &input->types);
    GstStructure *fields = gst_caps_get_structure(caps, 0);
    const GstVopsVolumeDoubt doubt = gst_vops_tensor_volume_doubt(fields);
    const GstVopsVolumeChoice *choose = g_object_get_data(G_OBJECT(sink), VOLUME_CHOICE_KEY);
    if (doubt != GST_VOPS_NO_DOUBT && choose && (*choose)(GST_OBJECT_PARENT(sink), fields)) {
        gst_structure_set(fields, GST_VOPS_VOLUME_FIELD, G_TYPE_BOOLEAN, TRUE, NULL);
    } else if (doubt == GST_VOPS_LIKELY_VOLUME && !input->has_warned_of_volume) {
        input->has_warned_of_volume = TRUE;
        gst_vops_warn(GST_OBJECT_PARENT(sink),
                      "the tensor with the dimensions %s may be a volume, but its last 1 is left "
                      "out, and it is taken for a batch of pictures. %s",
                      gst_structure_get_string(fields, "dimensions"),
                      choose ? "If it is a volume, set depth"
                             : "Only regionresize and foldersink take volumes");
    }
    return caps;
}

/* Events. */

static gboolean send_if_held(G_GNUC_UNUSED GstPad *peer, GstEvent **event, gpointer sink)
{
    if (GST_EVENT_TYPE(*event) > GST_EVENT_CAPS && GST_EVENT_TYPE(*event) != GST_EVENT_EOS)
        gst_pad_send_event(sink, gst_event_ref(*event));
    return TRUE;
}

/* Sends the caps, which may be NULL. If the element had none, the events that had to wait for them
 * follow. Upstream's pad has kept those. */
static gboolean announce(GstPad *sink, TensorInput *input, GstCaps *caps)
{
    g_autoptr(GstPad) peer = gst_pad_get_peer(sink);
    input->is_announcing = TRUE;
    const gboolean is_taken = !caps || gst_pad_send_event(sink, gst_event_new_caps(caps));
    if (is_taken && input->is_waiting && peer)
        gst_pad_sticky_events_foreach(peer, send_if_held, sink);
    input->is_waiting &= !(caps && is_taken);
    input->is_announcing = FALSE;
    return is_taken;
}

/* Keeps the event from the element. The pad still stores it, or it would complain of a buffer that
 * comes before any segment. */
static GstPadProbeReturn hold(GstPad *sink, GstEvent *event)
{
    if (GST_EVENT_IS_STICKY(event))
        gst_pad_store_sticky_event(sink, event);
    return GST_PAD_PROBE_DROP;
}

static GstPadProbeReturn on_caps(GstPad *sink, TensorInput *input, GstPadProbeInfo *info)
{
    GstCaps *caps;
    gst_event_parse_caps(GST_PAD_PROBE_INFO_EVENT(info), &caps);
    const GstStructure *fields = gst_caps_get_structure(caps, 0);
    if (!gst_pad_has_current_caps(sink))
        input->is_waiting = gst_vops_caps_are_flexible(fields);
    gst_clear_structure(&input->flexible);
    input->types = (GstVopsTypeChange){0};
    if (gst_vops_caps_are_flexible(fields)) {
        input->is_adapted = TRUE;
        input->flexible = gst_structure_copy(fields);
        gst_structure_remove_fields(input->flexible, "format", "num_tensors", NULL);
        return input->is_waiting ? hold(sink, GST_PAD_PROBE_INFO_EVENT(info)) : GST_PAD_PROBE_DROP;
    }
    g_autoptr(GstCaps) adapted =
        gst_vops_caps_are_tensor(fields) ? adapt(sink, input, fields) : gst_caps_ref(caps);
    input->is_adapted = !gst_caps_is_equal(adapted, caps);
    if (input->is_waiting && announce(sink, input, adapted))
        return GST_PAD_PROBE_DROP;
    if (input->is_adapted) {
        gst_event_unref(GST_PAD_PROBE_INFO_EVENT(info));
        GST_PAD_PROBE_INFO_DATA(info) = gst_event_new_caps(adapted);
    }
    return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn on_event(GstPad *sink, TensorInput *input, GstPadProbeInfo *info)
{
    GstEvent *event = GST_PAD_PROBE_INFO_EVENT(info);
    const GstEventType type = GST_EVENT_TYPE(event);
    if (!GST_EVENT_IS_SERIALIZED(event) || input->is_announcing)
        return GST_PAD_PROBE_OK;
    if (type == GST_EVENT_STREAM_START)
        input->has_warned_of_rounding = input->has_warned_of_volume = FALSE;
    if (type == GST_EVENT_CAPS)
        return on_caps(sink, input, info);
    /* A segment must not go ahead of the caps, which only the first buffer tells. */
    if (!input->is_waiting || type < GST_EVENT_CAPS)
        return GST_PAD_PROBE_OK;
    if (type != GST_EVENT_EOS)
        return hold(sink, event);
    announce(sink, input, NULL);
    return GST_PAD_PROBE_OK;
}

/* Buffers and queries. */

static GstFlowReturn take_header(GstPad *sink, TensorInput *input, GstBuffer *buffer,
                                 GError **error)
{
    if (!gst_vops_flexible_describe(buffer, input->flexible, error))
        return GST_FLOW_ERROR;
    gst_buffer_resize(buffer, GST_VOPS_FLEXIBLE_HEADER_SIZE, -1);
    g_autoptr(GstCaps) caps = adapt(sink, input, input->flexible);
    g_autoptr(GstCaps) current = gst_pad_get_current_caps(sink);
    if ((current && gst_caps_is_equal(caps, current)) || announce(sink, input, caps))
        return GST_FLOW_OK;
    return GST_PAD_IS_FLUSHING(sink) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
}

static void warn_of_rounding(GstPad *sink, TensorInput *input)
{
    if (!input->has_warned_of_rounding)
        gst_vops_warn(GST_OBJECT_PARENT(sink),
                      "the %s tensor is converted to float32, which rounds some of its values to "
                      "about 7 digits",
                      gst_vops_tensor_type_name(input->types.given));
    input->has_warned_of_rounding = TRUE;
}

static gboolean convert_samples(GstPad *sink, TensorInput *input, GstBuffer *buffer, GError **error)
{
    const gsize size = gst_buffer_get_size(buffer),
                step = gst_vops_tensor_sample_size(input->types.given);
    GstMapInfo map;
    if (size == 0 || size % step != 0 || !gst_buffer_map(buffer, &map, GST_MAP_READ))
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "the buffer's %zu bytes cannot be read as samples of %s", size,
                             gst_vops_tensor_type_name(input->types.given));
    const gsize bytes = size / step * gst_vops_tensor_sample_size(input->types.chosen);
    void *samples = g_malloc(bytes);
    gboolean is_rounded = FALSE;
    const gboolean is_converted =
        gst_vops_samples_convert(input->types.given, map.data, input->types.chosen, samples,
                                 size / step, &is_rounded, error);
    gst_buffer_unmap(buffer, &map);
    gst_buffer_replace_all_memory(
        buffer, gst_memory_new_wrapped(0, samples, bytes, 0, bytes, samples, g_free));
    if (is_rounded)
        warn_of_rounding(sink, input);
    return is_converted;
}

/* Frees the buffer, and gives upstream the flow. */
static GstPadProbeReturn end_buffer(GstPadProbeInfo *info, GstFlowReturn flow)
{
    gst_buffer_unref(GST_PAD_PROBE_INFO_BUFFER(info));
    GST_PAD_PROBE_INFO_FLOW_RETURN(info) = flow;
    return GST_PAD_PROBE_HANDLED;
}

static GstPadProbeReturn on_buffer(GstPad *sink, TensorInput *input, GstPadProbeInfo *info)
{
    GstBuffer *buffer = GST_PAD_PROBE_INFO_BUFFER(info);
    if (!input->flexible && input->types.given == input->types.chosen)
        return GST_PAD_PROBE_OK;
    if (gst_vops_buffer_is_gap(buffer))
        return input->is_waiting ? end_buffer(info, GST_FLOW_OK) : GST_PAD_PROBE_OK;
    GST_PAD_PROBE_INFO_DATA(info) = buffer = gst_buffer_make_writable(buffer);
    GError *error = NULL;
    GstFlowReturn flow = input->flexible ? take_header(sink, input, buffer, &error) : GST_FLOW_OK;
    if (flow == GST_FLOW_OK && input->types.given != input->types.chosen &&
        !convert_samples(sink, input, buffer, &error))
        flow = GST_FLOW_ERROR;
    if (error)
        gst_vops_post_error(GST_OBJECT_PARENT(sink), error);
    return flow == GST_FLOW_OK ? GST_PAD_PROBE_OK : end_buffer(info, flow);
}

static GstPadProbeReturn on_query(GstPad *sink, const TensorInput *input, GstPadProbeInfo *info)
{
    GstQuery *query = GST_PAD_PROBE_INFO_QUERY(info);
    const gboolean goes_upstream = (info->type & GST_PAD_PROBE_TYPE_QUERY_UPSTREAM) != 0;
    /* A pool from downstream would be for buffers of another size, so none is offered. */
    const gboolean is_answered =
        GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION
            ? input->is_adapted
            : gst_vops_tensor_forms_answer(sink, input->choose, query, goes_upstream);
    return is_answered ? GST_PAD_PROBE_HANDLED : GST_PAD_PROBE_OK;
}

static GstPadProbeReturn probe(GstPad *sink, GstPadProbeInfo *info, gpointer input)
{
    if (info->type & GST_PAD_PROBE_TYPE_BUFFER)
        return on_buffer(sink, input, info);
    /* An element that is being freed has no answers to add to. */
    g_autoptr(GstObject) element = gst_pad_get_parent(sink);
    if (!element)
        return GST_PAD_PROBE_OK;
    if (info->type & GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM)
        return on_event(sink, input, info);
    return on_query(sink, input, info);
}

static void free_input(gpointer data)
{
    TensorInput *input = data;
    gst_clear_structure(&input->flexible);
    g_free(input);
}

void gst_vops_tensor_input_install(GstPad *sink, GstVopsTypeChoice choose)
{
    TensorInput *input = g_new0(TensorInput, 1);
    input->choose = choose;
    gst_pad_add_probe(sink,
                      GST_PAD_PROBE_TYPE_PUSH | GST_PAD_PROBE_TYPE_BUFFER |
                          GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_QUERY_BOTH,
                      probe, input, free_input);
}
