/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The segments of a panoptic mask. Each pixel of such a mask holds 0 for void, or the number of its
 * segment, which counts from 1. */
#pragma once

#include <glib.h>

/* This layout is public, as a record of the meta VisionOpsSegments. */
typedef struct VopsSegment {
    gint32 class_id;
    gint32 is_crowd;
} VopsSegment;

/* These values are public too. */
typedef enum VopsClassKind {
    VOPS_CLASS_UNKNOWN,
    VOPS_CLASS_STUFF,
    VOPS_CLASS_THING,
} VopsClassKind;

typedef struct VopsSegments {
    gboolean is_given; /* FALSE for a mask of class ids */
    const VopsSegment *segments;
    gsize count;
    const guint8 *kinds; /* a VopsClassKind for each class id from 0 */
    gsize classes;
} VopsSegments;
