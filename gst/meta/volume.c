/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/volume.h"

#include "meta/common.h"
#include "meta/results.h"
#include "util/error.h"

static GstBuffer *shown_slice(const GstVopsVolume *volume)
{
    return gst_buffer_list_get(volume->slices, gst_vops_volume_shown_slice(volume));
}

GstBuffer *gst_vops_volume_to_frame(const GstVopsVolume *volume)
{
    GstBuffer *frame = gst_buffer_copy(shown_slice(volume));
    GstStructure *fields = gst_vops_meta_add(frame, GST_VOPS_VOLUME_META);
    gst_structure_set(fields, "slices", GST_TYPE_BUFFER_LIST, volume->slices, NULL);
    gst_vops_results_take_table(fields, "grid", g_bytes_new(&volume->grid, sizeof volume->grid));
    return frame;
}

gboolean gst_vops_volume_from_frame(GstBuffer *frame, GstVopsVolume *volume, GError **error)
{
    *volume = (GstVopsVolume){0};
    const GstStructure *fields = gst_vops_meta_first(frame, GST_VOPS_VOLUME_META);
    const GValue *slices = fields ? gst_structure_get_value(fields, "slices") : NULL;
    if (!slices)
        return TRUE;
    volume->slices = g_value_get_boxed(slices);
    memcpy(&volume->grid, g_bytes_get_data(gst_vops_meta_bytes(fields, "grid"), NULL),
           sizeof volume->grid);
    /* The two share their memory, so an element that writes to the frame has to copy it first. */
    return gst_buffer_peek_memory(frame, 0) == gst_buffer_peek_memory(shown_slice(volume), 0) ||
           GST_VOPS_FAIL(error, STREAM, FORMAT,
                         "another element has changed the slice that stands for a volume, but not "
                         "the volume itself; link labeldec straight to the element that scores it");
}
