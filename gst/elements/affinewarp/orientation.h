/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Following a video's image-orientation tag, which phones write in place of turning the frames. */
#pragma once

#include <gst/video/video.h>
#include <visionops/matrix.h>

/* Zero is a video that has no such tag. */
typedef struct GstVopsOrientation {
    GstVideoOrientationMethod of_file, of_stream;
    gboolean stream_has_tag; /* which then beats the file's */
} GstVopsOrientation;

/* Takes each sticky event from upstream, and gives the one to send on. That tells of an upright
 * video, so that no sink or player turns it a second time. */
GstEvent *gst_vops_orientation_follow(GstVopsOrientation *orientation, gpointer element,
                                      GstEvent *event);

gboolean gst_vops_orientation_swaps_axes(const GstVopsOrientation *orientation);

/* From a stored frame of this size to the upright one. */
VopsMatrix gst_vops_orientation_matrix(const GstVopsOrientation *orientation, int width,
                                       int height);
