/* Metas that this folder does not know, judged by their tags. */
#pragma once

#include "meta/move.h"

/* Copies the meta unless it is about the buffer's memory. */
void gst_vops_foreign_copy(GstMeta *meta, GstBuffer *in, GstBuffer *out);

/* Likewise, but one that depends on the geometry is asked to follow the move, or else left out. */
void gst_vops_foreign_carry(const GstVopsMove *move, GstMeta *meta, GstBuffer *in, GstBuffer *out);
