#include "util/error.h"

GST_DEBUG_CATEGORY(gst_vops_debug);

gboolean gst_vops_check(VopsStatus status, GError **error)
{
    switch (status) {
    case VOPS_OK:
        return TRUE;
    case VOPS_ERROR_INVALID:
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "%s", vops_last_error());
    case VOPS_ERROR_LIMIT:
    case VOPS_ERROR_LABEL:
        return GST_VOPS_FAIL(error, STREAM, FORMAT, "%s", vops_last_error());
    default:
        return GST_VOPS_FAIL(error, RESOURCE, FAILED, "%s", vops_last_error());
    }
}

static void post(GstElement *element, GstMessageType type, GError *error)
{
    gst_element_message_full(element, type, error->domain, error->code,
                             g_utf8_make_valid(error->message, -1), NULL, __FILE__, GST_FUNCTION,
                             __LINE__);
    g_error_free(error);
}

void gst_vops_post_error(gpointer element, GError *error)
{
    post(element, GST_MESSAGE_ERROR, error);
}

void gst_vops_post_warning(gpointer element, GError *error)
{
    post(element, GST_MESSAGE_WARNING, error);
}

void gst_vops_warn(gpointer element, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    gst_vops_post_warning(
        element, g_error_new_valist(GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, format, args));
    va_end(args);
}

void gst_vops_warn_once(gpointer element, gboolean *warned, GError *warning)
{
    if (warning && !*warned) {
        *warned = TRUE;
        gst_vops_post_warning(element, warning);
    } else {
        g_clear_error(&warning);
    }
}
