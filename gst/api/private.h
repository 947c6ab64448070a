/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the files of the library visionops-meta share.
 *
 * The installed header describes each function. The comments that begin with two stars in this
 * folder only tell GObject introspection who owns what. */
#pragma once

#include <visionops/meta.h>

#include "meta/boxes.h"
#include "meta/mask.h"
#include "meta/sourcetransform.h"

/* Sets an error for an application, and gives FALSE. */
#define VISIONOPS_FAIL(error, ...)                                                                 \
    (g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, __VA_ARGS__), FALSE)

/* Passes on an error of the lower layers, whose own domain is private. It frees the cause, which
 * may be NULL, and gives TRUE if it is. */
gboolean visionops_pass_on(GError *cause, GError **error);

struct VisionOpsDetection {
    VopsBox box;
    VopsDetails details;
    VisionOpsArray *mask; /* the one that the application has set; may be NULL */

    /* The rest comes from the frame that the detection was read from. */
    VopsDataSetInfo *info; /* may be NULL */
    gboolean has_moved;
    GArray *instances; /* of GstVopsMask, in which box.instance is the object; may be NULL */
};

struct VisionOpsFrame {
    GstBuffer *buffer;
    int width, height;
};

/* Describes the array as a mask over a frame of this size, which shares its samples. */
gboolean visionops_array_to_mask(const VisionOpsArray *array, int width, int height,
                                 GstVopsMask *mask, GError **error);
VisionOpsArray *visionops_array_of_mask(const GstVopsMask *mask);

/* The shapes and the instances may be NULL. */
VisionOpsDetection *visionops_detection_of_box(const VopsBox *box, const VopsShapes *shapes,
                                               GArray *instances);

/* NULL if the detection has none. */
VopsShapes *visionops_detection_make_shapes(const VisionOpsDetection *detection);

/* Fails if the detection has a number or a label that no element could use. */
gboolean visionops_detection_check(const VisionOpsDetection *detection, GError **error);

gboolean visionops_frame_check_size(const VisionOpsFrame *frame, GError **error);
GstBuffer *visionops_frame_make_writable(VisionOpsFrame *frame);

/* The move from one item of the frame to the coordinates. */
gboolean visionops_frame_find_move(const VisionOpsFrame *frame, int item,
                                   VisionOpsCoordinates coordinates, GstVopsMove *move,
                                   GError **error);

/* Paints one or more masks into a new one, which has the size of the move's output. */
gboolean visionops_masks_flatten(const GstVopsMask *masks, guint count, const GstVopsMove *move,
                                 GstVopsMask *flat, GError **error);
