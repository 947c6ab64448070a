/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The meta VisionOpsPictureInfo: what an annotation file says of the frame's picture and of its
 * data set. It does not depend on the geometry, so every element copies it. */
#pragma once

#include <gst/gst.h>

#include "model/datasetinfo.h"

/* Puts a copy on a writable buffer, unless the buffer has one or there is nothing to say. */
void gst_vops_picture_info_attach(GstBuffer *buffer, const VopsPictureInfo *picture);

/* NULL if the frame has none. It belongs to the buffer. */
const VopsPictureInfo *gst_vops_picture_info_get(GstBuffer *buffer);
