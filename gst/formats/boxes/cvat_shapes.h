/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The geometry in the attributes of CVAT's elements. */
#pragma once

#include "formats/boxes/annotations.h"
#include "util/xml.h"

/* Fails if the attribute is missing or is no number. */
gboolean vops_cvat_number(const VopsXmlElement *element, const char *key, double *value,
                          GError **error);

/* An array of VopsPoint, with one at least, from the attribute points. NULL on failure. */
GArray *vops_cvat_points(const VopsXmlElement *element, GError **error);

/* Reads a box, polygon, polyline, points, ellipse, mask or cuboid, and gives the box its sides. */
gboolean vops_cvat_read_shape(const VopsXmlElement *element, const VopsAnnotated *frame,
                              VopsBox *box, VopsDetails *details, GError **error);

/* Whether an attribute is part of some shape's geometry. */
gboolean vops_cvat_is_geometry(const char *key);
