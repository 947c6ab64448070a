#include "base/metafilter.h"

#include "frame/mapper.h"
#include "util/error.h"

G_DEFINE_ABSTRACT_TYPE(GstVopsTap, gst_vops_tap, GST_TYPE_BASE_TRANSFORM)

static const GstVopsTapClass *class_of(gpointer tap)
{
    return GST_VOPS_TAP_CLASS(G_OBJECT_GET_CLASS(tap));
}

static gboolean stop(GstBaseTransform *transform)
{
    GstVopsTap *tap = GST_VOPS_TAP(transform);
    class_of(tap)->stop(tap);
    g_clear_error(&tap->no_size);
    gst_vops_settings_stop(tap);
    return TRUE;
}

static gboolean start(GstBaseTransform *transform)
{
    GstVopsTap *tap = GST_VOPS_TAP(transform);
    if (!gst_vops_settings_start(tap))
        return FALSE;
    tap->frame = 0;
    GError *error = NULL;
    if (class_of(tap)->start(tap, &error))
        return TRUE;
    stop(transform);
    gst_vops_post_error(tap, error);
    return FALSE;
}

gboolean gst_vops_caps_size(const GstCaps *caps, GstVopsTensorLayout layout, int *width,
                            int *height, GError **error)
{
    const GstStructure *structure = gst_caps_get_structure(caps, 0);
    *width = *height = 0;
    if (!gst_structure_has_name(structure, GST_VOPS_TENSOR_NAME))
        return (gst_structure_get_int(structure, "width", width) &&
                gst_structure_get_int(structure, "height", height) && MIN(*width, *height) > 0) ||
               GST_VOPS_FAIL(error, CORE, NEGOTIATION, "the caps give no width and height");
    GstVopsTensor tensor;
    if (!gst_vops_tensor_parse(&tensor, structure, layout, error))
        return FALSE;
    *width = tensor.width;
    *height = tensor.height;
    return TRUE;
}

/* Much can be done without the size, so its lack is an error only when it is asked for. */
static gboolean set_caps(GstBaseTransform *transform, GstCaps *caps, G_GNUC_UNUSED GstCaps *same)
{
    GstVopsTap *tap = GST_VOPS_TAP(transform);
    const GstVopsTapSettings *settings = gst_vops_settings_peek(tap);
    tap->is_tensor = gst_structure_has_name(gst_caps_get_structure(caps, 0), GST_VOPS_TENSOR_NAME);
    g_clear_error(&tap->no_size);
    gst_vops_caps_size(caps, settings->tensor_layout, &tap->width, &tap->height, &tap->no_size);
    return TRUE;
}

gboolean gst_vops_tap_check_size(const GstVopsTap *tap, GError **error)
{
    if (tap->no_size)
        g_propagate_error(error, g_error_copy(tap->no_size));
    return !tap->no_size;
}

static gboolean try_settings(gpointer tap, GError **error)
{
    return !class_of(tap)->update || class_of(tap)->update(tap, error);
}

static GstFlowReturn transform_ip(GstBaseTransform *transform, GstBuffer *buffer)
{
    GstVopsTap *tap = GST_VOPS_TAP(transform);
    const GstVopsTapClass *klass = class_of(tap);
    if (gst_vops_buffer_is_gap(buffer))
        return GST_FLOW_OK;
    if (gst_vops_settings_adopt(tap) != GST_VOPS_ADOPTED_NOTHING) {
        gst_vops_settings_vet(tap, try_settings, tap);
        gst_vops_settings_confirm(tap);
    }
    GError *error = NULL;
    if (!klass->frame(tap, buffer, &error)) {
        gst_vops_post_error(tap, error);
        return GST_FLOW_ERROR;
    }
    tap->frame++;
    return GST_FLOW_OK;
}

static gboolean sink_event(GstBaseTransform *transform, GstEvent *event)
{
    GstVopsTap *tap = GST_VOPS_TAP(transform);
    GError *error = NULL;
    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS && class_of(tap)->finish &&
        !class_of(tap)->finish(tap, &error))
        gst_vops_post_error(tap, error);
    return GST_BASE_TRANSFORM_CLASS(gst_vops_tap_parent_class)->sink_event(transform, event);
}

static void gst_vops_tap_class_init(GstVopsTapClass *klass)
{
    g_autoptr(GstCaps) caps = gst_caps_from_string(GST_VOPS_ANY_FRAME_CAPS);
    GST_MINI_OBJECT_FLAG_SET(caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_element_class_add_pad_template(
        element, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
    gst_element_class_add_pad_template(
        element, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
    static const GstVopsProperty properties[] = {
        {"tensor-layout", "The order of a tensor's dimensions", GST_VOPS_ENUM,
         offsetof(GstVopsTapSettings, tensor_layout), GST_VOPS_FIXED,
         .values = gst_vops_tensor_layouts},
        {0},
    };
    gst_vops_settings_install(klass, properties, 0);

    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(klass);
    transform->start = start;
    transform->stop = stop;
    transform->set_caps = set_caps;
    transform->sink_event = sink_event;
    transform->transform_ip = transform_ip;
}

static void gst_vops_tap_init(GstVopsTap *tap)
{
    gst_base_transform_set_gap_aware(&tap->parent, TRUE);
}
