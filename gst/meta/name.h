/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The frame's name and number: the meta VisionOpsName, which survives decoders. */
#pragma once

#include <gst/gst.h>

#include "util/image/largemap.h"

/* NULL if the frame has none. The text belongs to the buffer. */
const char *gst_vops_name_get(GstBuffer *buffer);

/* The frame loses any number that it had. */
void gst_vops_name_set(GstBuffer *buffer, const char *name);

/* Gives a buffer that has no name the other's name, if any, with all that belongs to it. */
void gst_vops_name_copy(GstBuffer *to, GstBuffer *from);

/* Which frame a buffer is. Both numbers count from 0. */
typedef struct GstVopsIdentity {
    const char *name;    /* may be NULL; it belongs to the buffer */
    guint64 place;       /* in the stream */
    guint64 number;      /* in the whole sequence, of which the stream may be a part */
    gboolean is_guessed; /* the number goes by the files' order, and the name says another */
} GstVopsIdentity;

/* For a frame that has a name. */
void gst_vops_name_set_number(GstBuffer *buffer, guint64 number, gboolean is_guessed);

/* The file that a named frame was read from, and its folder. NULL if they are not known. */
void gst_vops_name_set_folder(GstBuffer *buffer, const char *path_of_file);
const char *gst_vops_name_get_path(GstBuffer *buffer);
const char *gst_vops_name_get_folder(GstBuffer *buffer);

/* For a named frame whose time comes from a default frame rate, which nobody has said is right. */
void gst_vops_name_set_default_time(GstBuffer *buffer);
gboolean gst_vops_name_has_default_time(GstBuffer *buffer);

/* For a named frame that is a piece of a large map. All the pieces have the map's name. */
void gst_vops_name_set_piece(GstBuffer *buffer, VopsMapPiece piece);
VopsMapPiece gst_vops_name_get_piece(GstBuffer *buffer);

/* A frame with no number of its own has its place for one. */
GstVopsIdentity gst_vops_identity_of(GstBuffer *buffer, guint64 place);

/* Fails, saying what to set, if the number is guessed. */
gboolean gst_vops_identity_check_number(const GstVopsIdentity *identity, GError **error);

/* Names the crop of one box of the frame at that place, and notes which frame that was. */
void gst_vops_name_crop(GstBuffer *crop, GstBuffer *frame, guint64 place, guint box);

/* The same for a batch of the crops of count boxes, from the box first on. The batch has the name
 * of its first crop, and lists those of all. */
void gst_vops_name_batch(GstBuffer *batch, GstBuffer *frame, guint64 place, guint first,
                         guint count);

/* Notes whether a named crop, or batch of crops, is the last that is cut from the frame. */
void gst_vops_name_set_last_crop(GstBuffer *crop, GstBuffer *frame, gboolean is_last);

/* Whether the buffer is a crop, and more may follow from the frame that it was first cut from. */
gboolean gst_vops_name_expects_more_crops(GstBuffer *crop);

/* How many items of a batch are crops. The rest only fill it up. Gives 0 for any other buffer. */
int gst_vops_name_count_crops(GstBuffer *batch);

/* Gives a buffer that was made from one crop of a batch the name of that crop. */
void gst_vops_name_from_batch(GstBuffer *crop, GstBuffer *batch, int item);

/* The frame that a crop was first cut from. For any other buffer, gives FALSE and sets nothing. */
gboolean gst_vops_identity_of_source(GstBuffer *crop, GstVopsIdentity *source);
