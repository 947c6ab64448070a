/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The meta VisionOpsRegions, and its mirror in ROI metas. For this folder only. */
#pragma once

#include "meta/boxes.h"
#include "meta/common.h"

#define GST_VOPS_MAX_MIRRORED 4096
#define GST_VOPS_NO_BOX G_MAXUINT32

/* How a box is known to the metas of other plugins. */
typedef struct GstVopsLink {
    GstVideoRegionOfInterestMeta *roi; /* may be NULL */
    int id_shift;                      /* for the ROI meta that is made from that one */
    gboolean is_detection; /* it is an analytics detection, or was when it was written */
    guint detection;       /* its id, */
    gpointer relations;    /* in this relation meta, if that is not NULL */
    guint32 origin;        /* see gst_vops_box_origin; 0 if the box has not been moved */
    VopsShapes *shapes;    /* may be NULL; the regions hold a reference */
} GstVopsLink;

struct GstVopsRegions {
    GArray *boxes;     /* of VopsBox */
    GArray *links;     /* of GstVopsLink, one for each box */
    GPtrArray *shapes; /* the references to the links' shapes; may be NULL */
    GError *stale;
};

/* The meta notes what each ROI meta held when it was written, to tell later whether it was edited.
 */
typedef struct GstVopsMirror {
    guint32 box; /* GST_VOPS_NO_BOX if that has left the frame and its ROI meta may not have */
    gint32 id;
    GQuark label;
    VopsRect rect;
    guint16 is_detection;
    guint16 may_be_lost; /* by a stock element's fault, and not on purpose */
    guint32 origin;
} GstVopsMirror;

/* A fingerprint of the box as it was before its first move, by which it is known when it comes back
 * from a branch. known is the one that it has already, or 0. */
guint32 gst_vops_box_origin(const VopsBox *box, int frame_width, int frame_height, guint32 known);

/* Moves the box, by its own corners if it is an oriented one. FALSE if it is dropped. */
gboolean gst_vops_move_linked_box(const GstVopsMove *move, const GstVopsLink *link, VopsBox *box);

GstVopsRegions *gst_vops_regions_new(guint room);
void gst_vops_regions_append(GstVopsRegions *regions, const VopsBox *box, GstVopsLink link);

/* The same for a box that has been moved, and whose shapes have yet to follow. */
void gst_vops_regions_append_moved(GstVopsRegions *regions, const GstVopsMove *move,
                                   const VopsBox *box, GstVopsLink link);

/* The shapes may be NULL. */
void gst_vops_regions_set_shapes(GstVopsRegions *regions, guint index, VopsShapes *shapes);

/* Adds the meta and the ROI metas to a buffer that has neither, and frees the regions. A new ROI
 * meta takes its id, parent and params from the one in the box's link. */
void gst_vops_boxes_meta_write(GstVopsRegions *regions, GstBuffer *buffer, int width, int height);

/* The same in place of the boxes that a writable buffer has. The links may be to its ROI metas. */
gboolean gst_vops_regions_replace(GstVopsRegions *regions, GstBuffer *buffer, int width, int height,
                                  GError **error);

gboolean gst_vops_boxes_meta_follow(GstStructure *fields, const GstVopsStockMove *stock);

static inline VopsRect gst_vops_roi_rect(const GstVideoRegionOfInterestMeta *roi)
{
    /* A negative number that was stored in these unsigned fields comes back. */
    return (VopsRect){(int)roi->x, (int)roi->y, MAX((int)roi->w, 0), MAX((int)roi->h, 0)};
}
