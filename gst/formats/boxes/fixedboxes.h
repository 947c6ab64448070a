/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A list of boxes and polygons that holds for every frame, from a property's text or from a file.
 */
#pragma once

#include <glib-object.h>
#include <visionops/matrix.h>

#include "model/box.h"
#include "util/text.h"

typedef enum VopsBoxFormat {
    VOPS_BOX_XYWH,
    VOPS_BOX_XYXY,
    VOPS_BOX_YXYX,
    /* Only files have the rest. */
    VOPS_BOX_CENTRED, /* the centre, the width and the height */
    VOPS_BOX_UNSAID,  /* as a property says; else xywh */
} VopsBoxFormat;

/* The values of the box-format property. */
extern const GEnumValue vops_box_formats[];

/* "x,y,w,h;x,y,w,h". The list is opaque, and its numbers get their meaning later. */
GBytes *vops_fixed_boxes_parse(const char *text, GError **error);

/* Likewise for polygons: "x,y,x,y,x,y;x,y,x,y,x,y". */
GBytes *vops_fixed_polygons_parse(const char *text, GError **error);

/* One box or polygon a line (CSV, header optional), or a JSON array. */
GBytes *vops_fixed_boxes_load(const char *path, const VopsTextOptions *options, GError **error);

/* An array of VopsBox. Column names in the file beat the format. A negative size is an error.
 * A polygon is listed as the box around it. */
GArray *vops_fixed_boxes_resolve(GBytes *list, VopsBoxFormat format, GError **error);

/* The VopsPoint of one entry, which belong to the list; NULL for a box. */
const GArray *vops_fixed_boxes_polygon(GBytes *list, guint index);

/* The width and height of the picture that a file says it was drawn on, or zeros. */
VopsPoint vops_fixed_boxes_picture_size(GBytes *list);

/* Whether a file's boxes, which were resolved from the list, are all shares of the picture's sides.
 */
gboolean vops_fixed_boxes_are_shares(GBytes *list, const GArray *boxes);
