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

/* Registers the element and its debug category, both under this name. */
gboolean gst_vops_element_register(GstPlugin *plugin, const char *name, GType type);

GstDebugCategory *gst_vops_debug_category(gconstpointer element);
