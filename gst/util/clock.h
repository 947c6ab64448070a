/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The times of buffers. */
#pragma once

#include <gst/gst.h>

/* GST_CLOCK_TIME_NONE if the segment is NULL or does not count time. */
static inline GstClockTime gst_vops_running_time(GstClockTime timestamp, const GstSegment *segment)
{
    return segment && segment->format == GST_FORMAT_TIME
               ? gst_segment_to_running_time(segment, GST_FORMAT_TIME, timestamp)
               : GST_CLOCK_TIME_NONE;
}
