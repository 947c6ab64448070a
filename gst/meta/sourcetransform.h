/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The meta VisionOpsSource: the way from a frame's coordinates back to those of the picture that it
 * was made from, and the part of the frame that shows that picture.
 *
 * A batch may have one meta for each of its items, with the item's index in the field "item". A
 * meta without that field holds for every item. */
#pragma once

#include "meta/common.h"
#include "model/convex.h"

typedef enum GstVopsCoordinates {
    GST_VOPS_COORDINATES_FRAME,
    GST_VOPS_COORDINATES_SOURCE,
} GstVopsCoordinates;

/* The values of the property coordinates. */
extern const GEnumValue gst_vops_coordinates[];

/* One that was read from a buffer borrows its bends from it. */
typedef struct GstVopsSource {
    GstVopsMove back; /* from the frame to the source */
    VopsConvex shown; /* in the frame's coordinates; the rest of the frame is padding */
    gboolean is_recorded;
} GstVopsSource;

/* For a frame that is its own source. */
GstVopsSource gst_vops_source_of_itself(int width, int height);

/* Reads the record of one item of a frame of this size. A frame with no record is its own source.
 * If the record is stale or lost, this fails, but still sets the source. */
gboolean gst_vops_source_read(GstBuffer *buffer, int item, int width, int height,
                              GstVopsSource *source, GError **error);

/* The same for what a model has made of a frame. A runner that knows nothing of the meta copies it
 * unchanged onto an output of another size. That output is taken to cover the whole frame if it has
 * the frame's shape, to within one cell. If the record cannot be used, this fails, and sets the
 * source to the output itself. */
gboolean gst_vops_source_read_output(GstBuffer *buffer, int item, int width, int height,
                                     GstVopsSource *source, GError **error);

/* Adds the record to a writable buffer, and gives its fields. */
GstStructure *gst_vops_source_write(const GstVopsSource *source, GstBuffer *buffer);

/* Adds a record that tells whoever reads it that the way back is not known. */
void gst_vops_source_write_stale(GstBuffer *buffer, int width, int height);

/* Makes the record that of the same frame at another resolution. */
void gst_vops_source_stretch(GstVopsSource *source, int width, int height);

/* Whether the frame is all of its source and nothing else, at any size. */
gboolean gst_vops_source_is_plain(const GstVopsSource *source);

/* Gives only the move back. This also fails for a frame that has neither a record nor a name, since
 * an element may then have dropped all its metas. */
gboolean gst_vops_source_get(GstBuffer *buffer, int width, int height, GstVopsMove *back,
                             GError **error);

/* Gives out the way back through the move and then that of in. */
void gst_vops_source_carry(const GstVopsMove *move, GstBuffer *in, GstBuffer *out);

/* The same for one item of a batch that was made from in. A crop of one box comes from the first
 * item of in, and any other from the item of the same number. */
void gst_vops_source_carry_to_item(const GstVopsMove *move, GstBuffer *in, GstBuffer *out,
                                   int item);

gboolean gst_vops_source_follow(GstStructure *fields, const GstVopsStockMove *stock);

/* Whether two sizes could be the same picture at two resolutions, each rounded either way. */
gboolean gst_vops_is_same_shape(int width, int height, int other_width, int other_height);
