/* The meta VisionOpsSource: the way from a frame's coordinates back to those of the picture that it
 * was made from. */
#pragma once

#include "meta/common.h"

/* The move back to the source. A frame with no such meta is its own source. If the meta is stale
 * or may have been lost, gives FALSE and sets the error, but still sets the move. */
gboolean gst_vops_source_get(GstBuffer *buffer, int width, int height, GstVopsMove *back,
                             GError **error);

/* Gives out the way back through the move and then that of in. */
void gst_vops_source_carry(const GstVopsMove *move, GstBuffer *in, GstBuffer *out);

gboolean gst_vops_source_follow(GstStructure *fields, const GstVopsStockMove *stock);
