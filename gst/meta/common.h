/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What this folder's custom metas share.
 *
 * A meta about geometry records the size of its frame, and follows the stock elements that tell
 * metas what they did. It is stale when the frame has changed in a way that it could not follow.
 * Other stock elements drop it. They copy the witness, which has no tags and lists what was there.
 */
#pragma once

#include <gst/video/video.h>

#include "meta/move.h"

#define GST_VOPS_LABELS_META "VisionOpsLabels"
#define GST_VOPS_MASK_META "VisionOpsMask"
#define GST_VOPS_NAME_META "VisionOpsName"
#define GST_VOPS_PICTURE_INFO_META "VisionOpsPictureInfo"
#define GST_VOPS_REGIONS_META "VisionOpsRegions"
#define GST_VOPS_SEGMENTS_META "VisionOpsSegments"
#define GST_VOPS_SHAPES_META "VisionOpsShapes"
#define GST_VOPS_SOURCE_META "VisionOpsSource"
#define GST_VOPS_STILL_META "VisionOpsStill"
#define GST_VOPS_VOLUME_META "VisionOpsVolume"
#define GST_VOPS_WITNESS_META "VisionOpsWitness"

/* What a stock element did, and the arguments of a meta's transform function that said so. */
typedef struct GstVopsStockMove {
    GstVopsMove move;
    GQuark type;
    gpointer data;
    GstVideoMetaTransform sizes; /* the same, as if it were a stretch */
} GstVopsStockMove;

/* Edits a copy of a meta's fields. FALSE makes the meta stale. */
typedef gboolean (*GstVopsFollow)(GstStructure *fields, const GstVopsStockMove *stock);

/* follow is NULL for a meta that is not about geometry, which every element then copies. */
void gst_vops_meta_register(const char *name, GstVopsFollow follow);

/* Adds a meta to a writable buffer, and gives its fields. */
GstStructure *gst_vops_meta_add(GstBuffer *buffer, const char *name);
void gst_vops_meta_remove_all(GstBuffer *buffer, const char *name);

/* Likewise adds a meta about geometry, whose loss is then known. */
GstStructure *gst_vops_meta_add_witnessed(GstBuffer *buffer, const char *name);

/* Fails if the frame had such a meta, and another element has dropped it. */
gboolean gst_vops_meta_check_kept(GstBuffer *buffer, const char *name, const char *what,
                                  GError **error);

/* For positions that no meta moves: marks the frame, and tells later whether it has moved since. */
void gst_vops_meta_mark_still(GstBuffer *buffer);
gboolean gst_vops_meta_is_still(GstBuffer *buffer);

/* The fields of each meta of that name in turn, and then NULL. *state starts as NULL. */
GstStructure *gst_vops_meta_next(GstBuffer *buffer, const char *name, gpointer *state);
GstStructure *gst_vops_meta_first(GstBuffer *buffer, const char *name);

/* NULL if there is no such field. */
GBytes *gst_vops_meta_bytes(const GstStructure *fields, const char *field);

/* A GBytes field as an array; count is 0 if there is none. */
gconstpointer gst_vops_meta_table(const GstStructure *fields, const char *field, gsize item_size,
                                  gsize *count);

/* Makes a GBytes field of the array, which it takes. */
void gst_vops_meta_take_array(GstStructure *fields, const char *field, GArray *array);

/* A width of 0, here and below, is a size that is not known. */
void gst_vops_meta_set_frame(GstStructure *fields, int width, int height);

/* Fails if the meta is stale on a frame of that size. what is as in "the frame's mask". */
gboolean gst_vops_meta_check(const GstStructure *fields, const char *what, int width, int height,
                             GError **error);
