/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/foldersize.h"

#define QUERY_NAME "VisionOpsFolderSize"

guint gst_vops_folder_size_ask(GstPad *sink_pad)
{
    g_autoptr(GstQuery) query =
        gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(QUERY_NAME));
    guint n_pictures = 0;
    if (gst_pad_peer_query(sink_pad, query))
        gst_structure_get_uint(gst_query_get_structure(query), "n-pictures", &n_pictures);
    return n_pictures;
}

gboolean gst_vops_folder_size_answer(GstQuery *query, guint n_pictures)
{
    const GstStructure *fields = gst_query_get_structure(query);
    if (GST_QUERY_TYPE(query) != GST_QUERY_CUSTOM || !fields ||
        !gst_structure_has_name(fields, QUERY_NAME))
        return FALSE;
    gst_structure_set(gst_query_writable_structure(query), "n-pictures", G_TYPE_UINT, n_pictures,
                      NULL);
    return TRUE;
}
