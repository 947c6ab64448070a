/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/metafilter.h"

#include "frame/flexible.h"
#include "frame/mapper.h"
#include "util/error.h"

G_DEFINE_ABSTRACT_TYPE(GstVopsMetaFilter, gst_vops_meta_filter, GST_TYPE_BASE_TRANSFORM)

static const GstVopsMetaFilterClass *class_of(gpointer filter)
{
    return GST_VOPS_META_FILTER_CLASS(G_OBJECT_GET_CLASS(filter));
}

static gboolean stop(GstBaseTransform *transform)
{
    GstVopsMetaFilter *filter = GST_VOPS_META_FILTER(transform);
    class_of(filter)->stop(filter);
    g_clear_error(&filter->no_size);
    gst_vops_settings_stop(filter);
    return TRUE;
}

static gboolean start(GstBaseTransform *transform)
{
    GstVopsMetaFilter *filter = GST_VOPS_META_FILTER(transform);
    if (!gst_vops_settings_start(filter))
        return FALSE;
    filter->frame = 0;
    GError *error = NULL;
    if (class_of(filter)->start(filter, &error))
        return TRUE;
    stop(transform);
    gst_vops_post_error(filter, error);
    return FALSE;
}

gboolean gst_vops_caps_size(const GstCaps *caps, GstVopsTensorLayout layout, int *width,
                            int *height, GError **error)
{
    const GstStructure *structure = gst_caps_get_structure(caps, 0);
    *width = *height = 0;
    if (!gst_vops_caps_are_tensor(structure))
        return (gst_structure_get_int(structure, "width", width) &&
                gst_structure_get_int(structure, "height", height) && MIN(*width, *height) > 0) ||
               GST_VOPS_FAIL(error, CORE, NEGOTIATION, "the caps give no width and height");
    GstVopsTensor tensor;
    g_autoptr(GstStructure) plural = gst_vops_tensor_caps_plural(structure);
    if (!gst_vops_tensor_parse(&tensor, plural, layout, error))
        return FALSE;
    *width = tensor.width;
    *height = tensor.height;
    return TRUE;
}

/* Much can be done without the size, so its lack is an error only when it is asked for. */
static gboolean set_caps(GstBaseTransform *transform, GstCaps *caps, G_GNUC_UNUSED GstCaps *same)
{
    GstVopsMetaFilter *filter = GST_VOPS_META_FILTER(transform);
    const GstVopsMetaFilterSettings *settings = gst_vops_settings_peek(filter);
    GST_VOPS_INFO(filter, "caps: %" GST_PTR_FORMAT, caps);
    filter->is_tensor = gst_vops_caps_are_tensor(gst_caps_get_structure(caps, 0));
    filter->is_flexible = gst_vops_caps_are_flexible(gst_caps_get_structure(caps, 0));
    int frames = 0, seconds = 1;
    gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &frames, &seconds);
    filter->period = frames > 0 ? (double)GST_SECOND * seconds / frames : 0;
    g_clear_error(&filter->no_size);
    gst_vops_caps_size(caps, settings->tensor_layout, &filter->width, &filter->height,
                       &filter->no_size);
    return TRUE;
}

gboolean gst_vops_meta_filter_check_size(const GstVopsMetaFilter *filter, GError **error)
{
    if (filter->no_size)
        g_propagate_error(error, g_error_copy(filter->no_size));
    return !filter->no_size;
}

static void read_flexible_size(GstVopsMetaFilter *filter, GstBuffer *buffer)
{
    const GstVopsMetaFilterSettings *settings = gst_vops_settings_peek(filter);
    g_autoptr(GstCaps) caps =
        gst_caps_make_writable(gst_pad_get_current_caps(filter->parent.sinkpad));
    g_clear_error(&filter->no_size);
    filter->width = filter->height = 0;
    if (gst_vops_flexible_describe(buffer, gst_caps_get_structure(caps, 0), &filter->no_size))
        gst_vops_caps_size(caps, settings->tensor_layout, &filter->width, &filter->height,
                           &filter->no_size);
}

static gboolean try_settings(gpointer filter, GError **error)
{
    return !class_of(filter)->update || class_of(filter)->update(filter, error);
}

/* A frame that QoS drops still counts, so that the later ones keep their numbers. */
static GstFlowReturn submit_input_buffer(GstBaseTransform *transform, gboolean is_discont,
                                         GstBuffer *buffer)
{
    const gboolean is_frame = !gst_vops_buffer_is_gap(buffer);
    const GstFlowReturn flow = GST_BASE_TRANSFORM_CLASS(gst_vops_meta_filter_parent_class)
                                   ->submit_input_buffer(transform, is_discont, buffer);
    if (is_frame && flow == GST_BASE_TRANSFORM_FLOW_DROPPED)
        GST_VOPS_META_FILTER(transform)->frame++;
    return flow;
}

static GstFlowReturn transform_ip(GstBaseTransform *transform, GstBuffer *buffer)
{
    GstVopsMetaFilter *filter = GST_VOPS_META_FILTER(transform);
    const GstVopsMetaFilterClass *klass = class_of(filter);
    if (gst_vops_buffer_is_gap(buffer))
        return GST_FLOW_OK;
    if (gst_vops_settings_adopt(filter) != GST_VOPS_ADOPTED_NOTHING) {
        gst_vops_settings_vet(filter, try_settings, filter);
        gst_vops_settings_confirm(filter);
    }
    if (filter->is_flexible)
        read_flexible_size(filter, buffer);
    GError *error = NULL;
    if (!klass->frame(filter, buffer, &error)) {
        gst_vops_post_error(filter, error);
        return GST_FLOW_ERROR;
    }
    filter->frame++;
    return GST_FLOW_OK;
}

static gboolean sink_event(GstBaseTransform *transform, GstEvent *event)
{
    GstVopsMetaFilter *filter = GST_VOPS_META_FILTER(transform);
    GError *error = NULL;
    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS && class_of(filter)->finish &&
        !class_of(filter)->finish(filter, &error))
        gst_vops_post_error(filter, error);
    return GST_BASE_TRANSFORM_CLASS(gst_vops_meta_filter_parent_class)
        ->sink_event(transform, event);
}

static void gst_vops_meta_filter_class_init(GstVopsMetaFilterClass *klass)
{
    g_autoptr(GstCaps) caps = gst_caps_from_string(GST_VOPS_ANY_FRAME_CAPS);
    GST_MINI_OBJECT_FLAG_SET(caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_element_class_add_pad_template(
        element, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
    gst_element_class_add_pad_template(
        element, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
    static const GstVopsProperty properties[] = {
        {"tensor-layout", "Whether a tensor has its channels first (chw) or last (hwc).",
         GST_VOPS_ENUM, offsetof(GstVopsMetaFilterSettings, tensor_layout), GST_VOPS_FIXED,
         .values = gst_vops_tensor_layouts},
        {0},
    };
    gst_vops_settings_install(klass, properties, 0);

    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(klass);
    transform->start = start;
    transform->stop = stop;
    transform->set_caps = set_caps;
    transform->sink_event = sink_event;
    transform->submit_input_buffer = submit_input_buffer;
    transform->transform_ip = transform_ip;
}

static void gst_vops_meta_filter_init(GstVopsMetaFilter *filter)
{
    gst_base_transform_set_gap_aware(&filter->parent, TRUE);
}
