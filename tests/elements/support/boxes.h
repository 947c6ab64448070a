/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading and writing boxes and masks as an application would: through the documented metas. */
#pragma once

#include "stream.h"

/* A record of VisionOpsRegions' table. */
typedef struct PackedBox {
    double x, y, width, height, confidence;
    gint64 id;
    GQuark label;
    guint16 instance, is_crowd;
} PackedBox;

GstVideoRegionOfInterestMeta *add_roi(GstBuffer *frame, const char *label, int id, int x, int y,
                                      int width, int height);

/* The frame's nth ROI meta, which must be there. */
GstVideoRegionOfInterestMeta *nth_roi(GstBuffer *frame, int index);

/* Each compares with a text such as "1,2,3,4;5,6,7,8". In the packed boxes, a label, an id and a
 * confidence follow where there are any: "1,2,3,4 car #7 0.9". */
void expect_rois(GstBuffer *frame, const char *expected);
void expect_packed(GstBuffer *frame, const char *expected);

/* Runs a frame of that size through the launch fragment, and checks the boxes that regionlog then
 * sees, written as for expect_packed. The fragment must raise no warning. */
void expect_boxes_after(const char *launch, int width, int height, const char *expected);

/* The boxes in a file of regionlog's lines, as for expect_packed, with "|" after each frame. */
char *logged_boxes(const char *path);

/* Adds a box as another plugin would: labelled "car", with id 7 and a param named "tracker". */
GstBuffer *with_roi(GstBuffer *frame, int x, int y, int width, int height);

/* That box must still have all three. */
GstVideoRegionOfInterestMeta *expect_roi_intact(GstBuffer *frame);

/* Such a box on a grey frame of this size, through the launch fragment. */
void expect_box_moves(const char *launch, int width, int height, const char *from, const char *to);

/* A launch fragment in which the elements make a branch that regionmerge joins again. */
#define BRANCH(elements)                                                                           \
    "tee name=t t. ! queue ! m.video t. ! queue ! " elements " ! identity ! m.regions "            \
    "regionmerge name=m latency=60000000000"

/* Sends one frame through such a fragment, ends the stream and gives the frame that comes out. The
 * detector edits each frame at the end of the branch. Frees the stream. */
typedef void (*Detector)(GstBuffer *frame);
GstBuffer *merge_branch(GstHarness *stream, GstBuffer *frame, Detector detector);

/* Adds a VisionOpsMask to a frame of the first size, and gives its fields. */
GstStructure *add_mask(GstBuffer *frame, int frame_width, int frame_height, const char *kind,
                       int depth, int width, int height, const double *ids);
