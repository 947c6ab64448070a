/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each element logs to a debug category of its own name, also from the code that elements share.
 *
 * INFO tells of caps and files, DEBUG of plans, engines, passthrough and what was dropped, and LOG
 * of every frame. While logging is off, each macro is one comparison and evaluates no argument. */
#pragma once

#include <gst/gst.h>

#define GST_VOPS_INFO(element, ...)                                                                \
    GST_CAT_INFO_OBJECT(gst_vops_debug_category(element), element, __VA_ARGS__)
#define GST_VOPS_DEBUG(element, ...)                                                               \
    GST_CAT_DEBUG_OBJECT(gst_vops_debug_category(element), element, __VA_ARGS__)
#define GST_VOPS_LOG(element, ...)                                                                 \
    GST_CAT_LOG_OBJECT(gst_vops_debug_category(element), element, __VA_ARGS__)

/* Prints a VopsBox or a VopsRect, as GST_TIME_FORMAT and GST_TIME_ARGS print a time. */
#define GST_VOPS_BOX_FORMAT "%gx%g at (%g, %g)"
#define GST_VOPS_BOX_ARGS(box)                                                                     \
    (double)(box).width, (double)(box).height, (double)(box).x, (double)(box).y

/* Registers the element and its debug category, both under this name. */
gboolean gst_vops_element_register(GstPlugin *plugin, const char *name, GType type);

GstDebugCategory *gst_vops_debug_category(gconstpointer element);

/* For logging that needs work of its own. */
static inline gboolean gst_vops_debug_is_on(gconstpointer element, GstDebugLevel level)
{
    return gst_debug_category_get_threshold(gst_vops_debug_category(element)) >= level;
}
