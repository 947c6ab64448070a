/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shrinking moved boxes to their objects. The envelope of a turned box is larger than the object in
 * it needs, but a mask or a polygon tells where the object really is. For this folder only. */
#pragma once

#include "meta/boxes_meta.h"

/* moved holds the boxes after the move, and masks the frame's masks after it. Gives the boxes
 * refitted, without those whose object has left the picture. */
GstVopsRegions *gst_vops_regions_refit(GstElement *element, const GstVopsRegions *moved,
                                       const GArray *masks, const GstVopsMove *move);
