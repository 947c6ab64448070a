/* Failures travel up as GErrors in GStreamer's own domains, with a message that names the cause,
 * and the element at the top posts them. */
#pragma once

#include <gst/gst.h>
#include <visionops/status.h>

GST_DEBUG_CATEGORY_EXTERN(gst_vops_debug);
#define GST_CAT_DEFAULT gst_vops_debug

/* Sets the error to GST_<domain>_ERROR_<code> and gives FALSE. */
#define GST_VOPS_FAIL(error, domain, code, ...)                                                    \
    (g_set_error(error, GST_##domain##_ERROR, GST_##domain##_ERROR_##code, __VA_ARGS__), FALSE)

/* For a fault in what a file holds. The caller that knows the file's name puts it in front. */
#define VOPS_FILE_FAIL(error, ...) GST_VOPS_FAIL(error, RESOURCE, READ, __VA_ARGS__)

/* TRUE for VOPS_OK; otherwise sets the error from the library's message. */
gboolean gst_vops_check(VopsStatus status, GError **error);

/* Each posts the error on the element's bus, and frees it. */
void gst_vops_post_error(gpointer element, GError *error);
void gst_vops_post_warning(gpointer element, GError *error);

/* Posts a warning that is made on the spot. */
void gst_vops_warn(gpointer element, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For a cause that comes with every frame. Takes the warning, which may be NULL, and posts it
 * unless *warned is set already. */
void gst_vops_warn_once(gpointer element, gboolean *warned, GError *warning);
