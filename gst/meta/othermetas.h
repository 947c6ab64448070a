/* Metas that this folder does not know, judged by their tags. */
#pragma once

#include "meta/move.h"

/* Copies the meta unless it is about the buffer's memory. */
void gst_vops_other_meta_copy(GstMeta *meta, GstBuffer *in, GstBuffer *out);

/* Likewise, but one that depends on the geometry is asked to follow the move, or else left out.
 * With no move it is always left out. */
void gst_vops_other_meta_carry(const GstVopsMove *move, GstMeta *meta, GstBuffer *in,
                               GstBuffer *out);
