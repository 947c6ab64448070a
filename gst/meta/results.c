#include "meta/results.h"

#include "props/settings.h"

void gst_vops_results_register_metas(void)
{
    /* No tags: the results tell of the frame where they were taken, and stay true of that. */
    static const char *no_tags[] = {NULL};
    gst_meta_register_custom(GST_VOPS_ROI_SUMS_META, no_tags, NULL, NULL, NULL);
    gst_meta_register_custom(GST_VOPS_SCORES_META, no_tags, NULL, NULL, NULL);
}

void gst_vops_results_install(gpointer element_class, gsize base, GstClockTime interval)
{
    const GstVopsProperty properties[] = {
        {"post-messages", "Post the results on the bus", GST_VOPS_BOOLEAN,
         offsetof(GstVopsResultSettings, post_messages), .initial = TRUE},
        {"interval", "The least running time between two messages, in ns; 0 = every frame",
         GST_VOPS_UINT64, offsetof(GstVopsResultSettings, interval), GST_VOPS_CONTROLLABLE,
         .initial = (double)interval},
        {0},
    };
    gst_vops_settings_install(element_class, properties, base);
}

static GstClockTime running_time_of(GstClockTime timestamp, const GstSegment *segment)
{
    return segment && segment->format == GST_FORMAT_TIME
               ? gst_segment_to_running_time(segment, GST_FORMAT_TIME, timestamp)
               : GST_CLOCK_TIME_NONE;
}

GstStructure *gst_vops_results_new(gpointer element, guint64 frame, GstBuffer *buffer,
                                   const GstSegment *segment)
{
    const GstClockTime timestamp = buffer ? GST_BUFFER_PTS(buffer) : GST_CLOCK_TIME_NONE;
    const GstClockTime duration = buffer ? GST_BUFFER_DURATION(buffer) : GST_CLOCK_TIME_NONE;
    const GstClockTime running_time = running_time_of(timestamp, segment);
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

/* Untimed frames are spaced by the wall clock, so that they cannot flood the bus. */
gboolean gst_vops_results_are_due(const GstVopsResultSettings *settings, GstVopsResultTimer *timer,
                                  GstBuffer *buffer, const GstSegment *segment)
{
    if (!settings->post_messages)
        return FALSE;
    GstClockTime now = running_time_of(GST_BUFFER_PTS(buffer), segment);
    if (!GST_CLOCK_TIME_IS_VALID(now))
        now = gst_util_get_timestamp();
    if (timer->has_posted && now >= timer->last && now - timer->last < settings->interval)
        return FALSE;
    *timer = (GstVopsResultTimer){TRUE, now};
    return TRUE;
}

void gst_vops_results_post(gpointer element, GstStructure *results, gboolean is_wanted)
{
    if (is_wanted)
        gst_element_post_message(element, gst_message_new_element(element, results));
    else
        gst_structure_free(results);
}
