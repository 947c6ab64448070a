/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Failures travel up as GErrors with a message that names the cause, and the element at the top
 * posts them. Each error remembers the place in the source that raised it, and the GStreamer domain
 * and code that its bus message will have. */
#pragma once

#include <gst/gst.h>
#include <visionops/status.h>

#include "util/debug.h"

typedef struct GstVopsOrigin {
    const char *file, *function;
    int line;
} GstVopsOrigin;

#define GST_VOPS_HERE ((GstVopsOrigin){__FILE__, __func__, __LINE__})

/* As g_set_error. Most code uses one of the macros below. */
void gst_vops_error_set(GError **error, GstVopsOrigin origin, GQuark domain, int code,
                        const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Sets the error to GST_<domain>_ERROR_<code>. */
#define GST_VOPS_SET_ERROR(error, domain, code, ...)                                               \
    gst_vops_error_set(error, GST_VOPS_HERE, GST_##domain##_ERROR, GST_##domain##_ERROR_##code,    \
                       __VA_ARGS__)

/* Does the same, and gives FALSE. */
#define GST_VOPS_FAIL(error, domain, code, ...)                                                    \
    (GST_VOPS_SET_ERROR(error, domain, code, __VA_ARGS__), FALSE)

/* For a fault in what a file holds. The caller that knows the file's name puts it in front. */
#define VOPS_FILE_FAIL(error, ...) GST_VOPS_FAIL(error, RESOURCE, READ, __VA_ARGS__)

/* Adds text to the end of the message, as g_prefix_error does at its start. */
void gst_vops_error_append(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Gives TRUE for VOPS_OK. Otherwise it sets the error from the library's message. */
#define gst_vops_check(status, error) gst_vops_check_at(GST_VOPS_HERE, status, error)
gboolean gst_vops_check_at(GstVopsOrigin origin, VopsStatus status, GError **error);

/* Each posts the error on the element's bus, and frees it. An error that another library made has
 * no origin of its own, so it gets the place that posts it. */
#define gst_vops_post_error(element, error)                                                        \
    gst_vops_post_at(GST_VOPS_HERE, element, GST_MESSAGE_ERROR, error)
#define gst_vops_post_warning(element, error)                                                      \
    gst_vops_post_at(GST_VOPS_HERE, element, GST_MESSAGE_WARNING, error)
void gst_vops_post_at(GstVopsOrigin origin, gpointer element, GstMessageType type, GError *error);

/* Posts a warning that is made on the spot. */
#define gst_vops_warn(element, ...) gst_vops_warn_at(GST_VOPS_HERE, element, __VA_ARGS__)
void gst_vops_warn_at(GstVopsOrigin origin, gpointer element, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* For a cause that comes with every frame. Takes the warning, which may be NULL, and posts it
 * unless *warned is set already. */
void gst_vops_warn_once(gpointer element, gboolean *warned, GError *warning);
