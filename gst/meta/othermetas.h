/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Metas that this folder does not know, judged by their tags. */
#pragma once

#include "meta/move.h"

/* Copies the meta unless it is about the buffer's memory. */
void gst_vops_other_meta_copy(GstMeta *meta, GstBuffer *in, GstBuffer *out);

/* Likewise, but one that depends on the geometry is asked to follow the move, or else left out.
 * With no move it is always left out. */
void gst_vops_other_meta_carry(const GstVopsMove *move, GstMeta *meta, GstBuffer *in,
                               GstBuffer *out);

/* Takes the type and the data of a meta's transform function, and says whether it has followed. */
typedef gboolean (*GstVopsTransform)(GQuark type, gpointer data, gpointer context);

/* Describes the move in each of the ways that GStreamer has for it, until one is followed. */
gboolean gst_vops_offer_move(const GstVopsMove *move, GstVopsTransform transform, gpointer context);
