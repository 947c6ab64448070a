/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/roisum/log.h"

#include "util/error.h"

/* From 1900, where NTP starts, to 1970. */
static const gint64 ntp_to_unix_seconds = 2208988800;

/* An earlier CSV file is continued in the columns that it has. */
static VopsSumLogKind kind_to_continue(const GstVopsSumLogSettings *settings, VopsSumLogKind wanted)
{
    const VopsSumLogKind other =
        wanted == VOPS_SUMLOG_CSV ? VOPS_SUMLOG_STAMPED_CSV : VOPS_SUMLOG_CSV;
    return settings->append &&
                   vops_file_begins_with(settings->location.text, vops_sum_log_header(other))
               ? other
               : wanted;
}

gboolean gst_vops_sum_log_open(GstVopsSumLog *log, gpointer element,
                               const GstVopsSumLogSettings *settings, GError **error)
{
    const char *path = settings->location.text;
    if (!path)
        return TRUE;
    const gboolean is_stamped = settings->source_name.text || settings->wall_clock;
    const VopsSumLogKind kind =
        vops_path_has_extension(path, ".csv")
            ? kind_to_continue(settings, is_stamped ? VOPS_SUMLOG_STAMPED_CSV : VOPS_SUMLOG_CSV)
            : VOPS_SUMLOG_JSON;
    if (is_stamped && kind == VOPS_SUMLOG_CSV)
        gst_vops_warn(element,
                      "%s has no columns for the source and the time, so the appended rows leave "
                      "them out; start a new file to log them",
                      path);
    log->printer = vops_sum_printer_new(kind);
    log->file = vops_log_open(path, vops_sum_log_header(kind), settings->append, error);
    return log->file != NULL;
}

void gst_vops_sum_log_close(GstVopsSumLog *log)
{
    g_clear_pointer(&log->file, vops_log_close);
    g_clear_pointer(&log->printer, vops_sum_printer_free);
    log->timer = (GstVopsMessageTimer){0};
}

gboolean gst_vops_sum_log_is_due(GstVopsSumLog *log, const GstVopsSumLogSettings *settings,
                                 GstBuffer *buffer, const GstSegment *segment)
{
    return gst_vops_message_is_due(&(GstVopsMessageSettings){log->file != NULL, settings->interval},
                                   &log->timer, buffer, segment);
}

/* In microseconds since 1970. Other references, such as PTP, do not count in UTC. */
static gboolean find_camera_time(GstBuffer *buffer, gint64 *time)
{
    gpointer state = NULL;
    for (GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered(
                             buffer, &state, GST_REFERENCE_TIMESTAMP_META_API_TYPE));) {
        const GstReferenceTimestampMeta *stamp = (const GstReferenceTimestampMeta *)meta;
        if (!GST_CLOCK_TIME_IS_VALID(stamp->timestamp) || gst_caps_get_size(stamp->reference) == 0)
            continue;
        const GstStructure *reference = gst_caps_get_structure(stamp->reference, 0);
        const gboolean is_ntp = gst_structure_has_name(reference, "timestamp/x-ntp");
        if (is_ntp || gst_structure_has_name(reference, "timestamp/x-unix")) {
            *time = (gint64)GST_TIME_AS_USECONDS(stamp->timestamp) -
                    is_ntp * ntp_to_unix_seconds * G_USEC_PER_SEC;
            return TRUE;
        }
    }
    return FALSE;
}

char *gst_vops_wall_clock_time(GstBuffer *buffer, const char **clock)
{
    gint64 time = g_get_real_time();
    *clock = find_camera_time(buffer, &time) ? "camera" : "host";
    g_autoptr(GDateTime) epoch = g_date_time_new_from_unix_utc(0);
    g_autoptr(GDateTime) moment = g_date_time_add(epoch, time);
    return g_date_time_format(moment, "%Y-%m-%dT%H:%M:%S.%fZ");
}
