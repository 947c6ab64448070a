/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/debug.h"

static G_DEFINE_QUARK(GstVopsDebugCategory, category);

gboolean gst_vops_element_register(GstPlugin *plugin, const char *name, GType type)
{
    GstDebugCategory *category = NULL;
    g_autofree char *description = g_strdup_printf("The %s element of visionops", name);
    GST_DEBUG_CATEGORY_INIT(category, name, 0, description);
    g_type_set_qdata(type, category_quark(), category);
    /* With no rank, decodebin never picks one of these elements by itself. */
    return gst_element_register(plugin, name, GST_RANK_NONE, type);
}

GstDebugCategory *gst_vops_debug_category(gconstpointer element)
{
    /* An application's subclass logs to the category of the element that it derives from. */
    for (GType type = element ? G_OBJECT_TYPE(element) : 0; type; type = g_type_parent(type)) {
        GstDebugCategory *category = g_type_get_qdata(type, category_quark());
        if (category)
            return category;
    }
    return GST_CAT_DEFAULT;
}
