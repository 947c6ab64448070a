/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The masks on a buffer: the meta VisionOpsMask, and those in analytics meta. */
#pragma once

#include "meta/common.h"
#include "model/idimage.h"
#include "model/rle.h"

typedef enum GstVopsMaskKind {
    GST_VOPS_MASK_CLASS,
    GST_VOPS_MASK_INSTANCE,
} GstVopsMaskKind;

typedef struct GstVopsMask {
    GstVopsMaskKind kind;
    int ignore_index; /* -1 = none known */
    VopsRect area;    /* the part of the frame that it is stretched over */
    VopsImage image;  /* one channel of 8 or 16 bits, with no gaps */
    GBytes *data;     /* owns the samples */
    guint serial; /* given when it is first attached, and kept through every move; 0 = none yet */
} GstVopsMask;

/* Gives the mask these samples, and takes the reference to them. */
void gst_vops_mask_take_samples(GstVopsMask *mask, VopsShape shape, GBytes *data);

/* Gives the mask samples of its own, which are not initialised. */
void gst_vops_mask_alloc(GstVopsMask *mask, VopsSampleType type, int width, int height);

/* Likewise, and copies the image into them. */
void gst_vops_mask_copy_image(GstVopsMask *mask, const VopsImage *image);
void gst_vops_mask_clear(GstVopsMask *mask);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GstVopsMask, gst_vops_mask_clear)

/* The id that stands for nothing. */
int gst_vops_mask_blank(const GstVopsMask *mask);

/* Adds a meta to a writable buffer. The mask's area must be the whole frame. */
void gst_vops_mask_attach(const GstVopsMask *mask, GstBuffer *buffer);

/* Adds a meta for each layer, and takes their planes. */
void gst_vops_mask_attach_layers(VopsLayers *layers, GstBuffer *buffer, int width, int height);

/* Gives whether there was any. For instances, see gst_vops_regions_remove_instances. */
gboolean gst_vops_mask_remove_kind(GstBuffer *buffer, GstVopsMaskKind kind);

/* Each gives an array of GstVopsMask, the uppermost first. A mask that is stale or malformed is
 * left out, and sets the warning. The first has only those of VisionOpsMask. */
GArray *gst_vops_masks_read_own(GstBuffer *buffer, int width, int height, GError **warning);
GArray *gst_vops_masks_read(GstBuffer *buffer, int width, int height, GError **warning);

/* Classes, if any of the masks has them. */
GstVopsMaskKind gst_vops_masks_first_kind(const GArray *masks);
void gst_vops_masks_keep_kind(GArray *masks, GstVopsMaskKind kind);

gboolean gst_vops_mask_follow(GstStructure *fields, const GstVopsStockMove *stock);
