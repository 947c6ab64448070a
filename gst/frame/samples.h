/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Samples of any tensor type as numbers. The samples need not be aligned. */
#pragma once

#include "frame/tensorcaps.h"

/* Below this a double holds every whole number. */
#define GST_VOPS_EXACT_LIMIT 0x1p53

/* This is exact, except for 64-bit integers from GST_VOPS_EXACT_LIMIT on. */
void gst_vops_samples_read(GstVopsTensorType type, const void *samples, gsize count,
                           double *values);

/* Converts to float32, uint16 or int64. If float32 cannot hold a value, it is rounded and
 * *is_rounded is set. If an integer type cannot hold one, this fails. */
gboolean gst_vops_samples_convert(GstVopsTensorType from_type, const void *from,
                                  GstVopsTensorType to_type, void *to, gsize count,
                                  gboolean *is_rounded, GError **error);
