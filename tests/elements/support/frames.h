/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One picture in different kinds of memory. Each function leaves its argument as it is. */
#pragma once

#include "stream.h"

/* With so many spare bytes before each plane and after each row. An odd number leaves 16-bit
 * samples unaligned. */
GstBuffer *frame_padded(GstBuffer *frame, const GstVideoInfo *info, int gap);

/* Inside a larger picture, with a crop meta that says where. The margins must be even. */
GstBuffer *frame_in_margins(GstBuffer *frame, const GstVideoInfo *info, int left, int top);

/* Of the size, the format and the samples, wherever those lie. */
char *frame_checksum(GstBuffer *frame, const GstCaps *caps);
