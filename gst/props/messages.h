/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The properties post-messages and interval, which decide when results go to the bus. */
#pragma once

#include <gst/gst.h>

/* A part of an element's settings. */
typedef struct GstVopsMessageSettings {
    gboolean post_messages;
    guint64 interval;
} GstVopsMessageSettings;

/* Zero it at the start and after a flush. */
typedef struct GstVopsMessageTimer {
    gboolean has_posted;
    GstClockTime last;
} GstVopsMessageTimer;

/* base is the offset of the GstVopsMessageSettings, and interval is the property's default. */
void gst_vops_messages_install(gpointer element_class, gsize base, GstClockTime interval);

/* Whether the settings ask for a message about this frame. If so, the interval starts anew. */
gboolean gst_vops_message_is_due(const GstVopsMessageSettings *settings, GstVopsMessageTimer *timer,
                                 GstBuffer *buffer, const GstSegment *segment);

/* Takes the results, and posts them if they are wanted. */
void gst_vops_message_post(gpointer element, GstStructure *results, gboolean is_wanted);
