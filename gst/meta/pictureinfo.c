/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/pictureinfo.h"

#include "meta/common.h"

static void free_picture(gpointer data)
{
    VopsPictureInfo *picture = data;
    vops_data_set_info_unref(picture->data_set);
    vops_fields_clear(&picture->fields);
    g_array_unref(picture->boxes);
    g_free(picture);
}

void gst_vops_picture_info_attach(GstBuffer *buffer, const VopsPictureInfo *picture)
{
    if ((picture->fields.size == 0 && vops_data_set_info_is_empty(picture->data_set)) ||
        gst_vops_picture_info_get(buffer))
        return;
    VopsPictureInfo *copy = g_new(VopsPictureInfo, 1);
    *copy = (VopsPictureInfo){vops_data_set_info_ref(picture->data_set),
                              vops_fields_copy(&picture->fields), g_array_ref(picture->boxes)};
    /* An array of one item is the simplest value that GLib counts and frees for us. */
    g_autoptr(GPtrArray) holder = g_ptr_array_new_with_free_func(free_picture);
    g_ptr_array_add(holder, copy);
    gst_structure_set(gst_vops_meta_add(buffer, GST_VOPS_PICTURE_INFO_META), "picture",
                      G_TYPE_PTR_ARRAY, holder, NULL);
}

const VopsPictureInfo *gst_vops_picture_info_get(GstBuffer *buffer)
{
    const GstStructure *fields = gst_vops_meta_first(buffer, GST_VOPS_PICTURE_INFO_META);
    const GValue *value = fields ? gst_structure_get_value(fields, "picture") : NULL;
    const GPtrArray *holder =
        value && G_VALUE_HOLDS(value, G_TYPE_PTR_ARRAY) ? g_value_get_boxed(value) : NULL;
    return holder ? holder->pdata[0] : NULL;
}
