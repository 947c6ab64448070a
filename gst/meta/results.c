/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/results.h"

#include "util/clock.h"

GstStructure *gst_vops_results_new(gpointer element, guint64 frame, GstBuffer *buffer,
                                   const GstSegment *segment)
{
    const GstClockTime timestamp = buffer ? GST_BUFFER_PTS(buffer) : GST_CLOCK_TIME_NONE;
    const GstClockTime duration = buffer ? GST_BUFFER_DURATION(buffer) : GST_CLOCK_TIME_NONE;
    const GstClockTime running_time = gst_vops_running_time(timestamp, segment);
    return gst_structure_new(GST_OBJECT_NAME(gst_element_get_factory(element)), "frame",
                             G_TYPE_UINT64, frame, "timestamp", G_TYPE_UINT64, timestamp,
                             "running-time", G_TYPE_UINT64, running_time, "duration", G_TYPE_UINT64,
                             duration, NULL);
}

void gst_vops_results_take_table(GstStructure *results, const char *field, GBytes *table)
{
    GValue value = G_VALUE_INIT;
    g_value_take_boxed(g_value_init(&value, G_TYPE_BYTES), table);
    gst_structure_take_value(results, field, &value);
}

static gboolean copy_field(GQuark field, const GValue *value, gpointer structure)
{
    gst_structure_id_set_value(structure, field, value);
    return TRUE;
}

void gst_vops_results_attach(const GstStructure *results, GstBuffer *buffer, const char *meta)
{
    GstCustomMeta *custom = gst_buffer_get_custom_meta(buffer, meta);
    if (!custom)
        custom = gst_buffer_add_custom_meta(buffer, meta);
    GstStructure *fields = gst_custom_meta_get_structure(custom);
    gst_structure_remove_all_fields(fields);
    gst_structure_foreach(results, copy_field, fields);
}
