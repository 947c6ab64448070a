/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/error.h"

/* GLib keeps this in front of each GError of our own domain, so it survives copies and prefixes. */
typedef struct Details {
    GstVopsOrigin origin;
    GQuark domain;
} Details;

static Details *details_of(const GError *error)
{
    /* GLib rounds the size of the private data up to two words. G_DEFINE_EXTENDED_ERROR has the
     * same rule. */
    G_STATIC_ASSERT(sizeof(Details) % (2 * sizeof(gsize)) == 0);
    return (Details *)error - 1;
}

static void leave_details(G_GNUC_UNUSED GError *error)
{
}

static void copy_details(const GError *from, GError *to)
{
    *details_of(to) = *details_of(from);
}

static GQuark own_domain(void)
{
    static gsize domain;
    if (g_once_init_enter(&domain)) {
        /* A program and its plugins each link a copy of this file, and GLib takes a name only once.
         */
        g_autofree char *name = g_strdup_printf("visionops-error-%p", (void *)&domain);
        g_once_init_leave(&domain, g_error_domain_register(name, sizeof(Details), leave_details,
                                                           copy_details, leave_details));
    }
    return domain;
}

void gst_vops_error_set(GError **error, GstVopsOrigin origin, GQuark domain, int code,
                        const char *format, ...)
{
    if (!error)
        return;
    va_list args;
    va_start(args, format);
    GError *made = g_error_new_valist(own_domain(), code, format, args);
    va_end(args);
    *details_of(made) = (Details){origin, domain};
    g_propagate_error(error, made);
}

void gst_vops_error_append(GError **error, const char *format, ...)
{
    if (!error || !*error)
        return;
    g_autofree char *old = (*error)->message;
    GString *message = g_string_new(old);
    va_list args;
    va_start(args, format);
    g_string_append_vprintf(message, format, args);
    va_end(args);
    (*error)->message = g_string_free(message, FALSE);
}

gboolean gst_vops_check_at(GstVopsOrigin origin, VopsStatus status, GError **error)
{
    if (status == VOPS_OK)
        return TRUE;
    const char *cause = vops_last_error();
    if (status == VOPS_ERROR_INVALID)
        gst_vops_error_set(error, origin, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS, "%s",
                           cause);
    else if (status == VOPS_ERROR_LIMIT || status == VOPS_ERROR_LABEL)
        gst_vops_error_set(error, origin, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, "%s", cause);
    else
        gst_vops_error_set(error, origin, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, "%s",
                           cause);
    return FALSE;
}

void gst_vops_post_at(GstVopsOrigin origin, gpointer element, GstMessageType type, GError *error)
{
    const Details details =
        error->domain == own_domain() ? *details_of(error) : (Details){origin, error->domain};
    const GstVopsOrigin *place = &details.origin;
    gst_debug_log(gst_vops_debug_category(element), GST_LEVEL_WARNING, place->file, place->function,
                  place->line, element, "%s: %s", gst_message_type_get_name(type), error->message);
    gst_element_message_full(element, type, details.domain, error->code,
                             g_utf8_make_valid(error->message, -1), NULL, place->file,
                             place->function, place->line);
    g_error_free(error);
}

void gst_vops_warn_at(GstVopsOrigin origin, gpointer element, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    GError *warning = g_error_new_valist(GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, format, args);
    va_end(args);
    gst_vops_post_at(origin, element, GST_MESSAGE_WARNING, warning);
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
