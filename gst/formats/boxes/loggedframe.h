/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One frame, as the writers get it. */
#pragma once

#include "model/shapes.h"

/* The frame's instance masks. They cover only a window, so that a crop costs no more than its own
 * pixels when it is written in its source's coordinates. */
typedef struct VopsLoggedMasks {
    VopsLayers layers; /* of the window's size; there are no planes if the frame has no masks */
    VopsRect window;
    GArray *bounds; /* as vops_layers_bounds gives them; NULL if there are no planes */
} VopsLoggedMasks;

typedef struct VopsLoggedFrame {
    guint64 place;    /* in the stream */
    guint64 number;   /* in its sequence */
    gboolean is_part; /* the frame's other boxes may come just before or after, on their own */
    guint64 pts;      /* G_MAXUINT64 = none */
    const char *name; /* may be NULL */
    int width, height;
    int origin; /* what MOT and VOC write for the first pixel */
    const VopsBox *boxes;
    const VopsShapes *const *shapes; /* by box; the list or an entry may be NULL */
    guint n_boxes;
    const VopsPictureInfo *picture; /* may be NULL */
    VopsLoggedMasks masks;
    gboolean has_moved; /* the picture has been resized, cropped or warped */
} VopsLoggedFrame;

static inline const VopsShapes *vops_logged_shapes(const VopsLoggedFrame *frame, guint index)
{
    return frame->shapes ? frame->shapes[index] : NULL;
}

/* These two are never NULL, but may be empty. */
static inline const VopsDetails *vops_logged_details(const VopsLoggedFrame *frame, guint index)
{
    static const VopsDetails none;
    return frame->shapes && frame->shapes[index] ? &frame->shapes[index]->details : &none;
}

static inline const VopsFields *vops_logged_fields(const VopsLoggedFrame *frame)
{
    static const VopsFields none;
    return frame->picture ? &frame->picture->fields : &none;
}

/* The picture's id in the COCO file that it was annotated in, as JSON; NULL if there is none. */
static inline const char *vops_logged_coco_id(const VopsLoggedFrame *frame)
{
    return vops_fields_find(vops_logged_fields(frame), VOPS_FIELDS_COCO, "id");
}

/* The bounds of an object's pixels in the masks' window; empty if it has none. */
static inline VopsRect vops_logged_bounds(const VopsLoggedMasks *masks, guint instance)
{
    return masks->bounds && instance < masks->bounds->len
               ? g_array_index(masks->bounds, VopsRect, instance)
               : (VopsRect){0};
}
