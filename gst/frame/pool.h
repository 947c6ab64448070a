/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plain buffers of a size that may change with each frame. */
#pragma once

#include "frame/devicememory.h"

/* *pool starts as NULL, and is replaced when the size outgrows it, or shrinks a lot. Gives NULL on
 * failure. */
GstBuffer *gst_vops_frame_pool_acquire(GstBufferPool **pool, gsize size, GError **error);

/* The same in device memory, unless the device is NULL. A pool must keep to one device. */
GstBuffer *gst_vops_frame_pool_acquire_on(GstBufferPool **pool, GstVopsDevice *device, gsize size,
                                          GError **error);

/* Buffers that are still in use stay valid. */
void gst_vops_frame_pool_clear(GstBufferPool **pool);
