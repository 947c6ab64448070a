/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* roisum's log file, and the source and time that its lines may carry. */
#pragma once

#include "formats/sumlog.h"
#include "props/messages.h"
#include "props/settings.h"
#include "util/writefile.h"

/* A part of the element's settings. */
typedef struct GstVopsSumLogSettings {
    GstVopsText location, source_name;
    gboolean append, wall_clock;
    guint64 interval;
} GstVopsSumLogSettings;

/* Zero is a closed one. */
typedef struct GstVopsSumLog {
    VopsLog *file; /* NULL if there is no location */
    VopsSumPrinter *printer;
    GstVopsMessageTimer timer;
} GstVopsSumLog;

/* The element posts the warning if an earlier file has no room for the source and the time. */
gboolean gst_vops_sum_log_open(GstVopsSumLog *log, gpointer element,
                               const GstVopsSumLogSettings *settings, GError **error);
void gst_vops_sum_log_close(GstVopsSumLog *log);

/* Whether this frame is to be written. If so, the interval starts anew. */
gboolean gst_vops_sum_log_is_due(GstVopsSumLog *log, const GstVopsSumLogSettings *settings,
                                 GstBuffer *buffer, const GstSegment *segment);

/* The frame's time in UTC, as ISO 8601 text to be freed. clock gets "camera" if a reference
 * timestamp gave it, and "host" if it is the present time. */
char *gst_vops_wall_clock_time(GstBuffer *buffer, const char **clock);
