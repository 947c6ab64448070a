/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "props/messages.h"

#include "props/settings.h"
#include "util/clock.h"

void gst_vops_messages_install(gpointer element_class, gsize base, GstClockTime interval)
{
    const GstVopsProperty properties[] = {
        {"post-messages", "Post the results as messages on the bus.", GST_VOPS_BOOLEAN,
         offsetof(GstVopsMessageSettings, post_messages), .initial = TRUE},
        {"interval",
         "The shortest running time between two messages, in nanoseconds. With 0, every frame "
         "posts one.",
         GST_VOPS_UINT64, offsetof(GstVopsMessageSettings, interval), GST_VOPS_CONTROLLABLE,
         .initial = (double)interval},
        {0},
    };
    gst_vops_settings_install(element_class, properties, base);
}

/* Untimed frames are spaced by the wall clock, so that they cannot flood the bus. */
gboolean gst_vops_message_is_due(const GstVopsMessageSettings *settings, GstVopsMessageTimer *timer,
                                 GstBuffer *buffer, const GstSegment *segment)
{
    if (!settings->post_messages)
        return FALSE;
    GstClockTime now = gst_vops_running_time(GST_BUFFER_PTS(buffer), segment);
    if (!GST_CLOCK_TIME_IS_VALID(now))
        now = gst_util_get_timestamp();
    if (timer->has_posted && now >= timer->last && now - timer->last < settings->interval)
        return FALSE;
    *timer = (GstVopsMessageTimer){TRUE, now};
    return TRUE;
}

void gst_vops_message_post(gpointer element, GstStructure *results, gboolean is_wanted)
{
    if (is_wanted)
        gst_element_post_message(element, gst_message_new_element(element, results));
    else
        gst_structure_free(results);
}
