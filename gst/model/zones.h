/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pixels of a list of zones, and what is counted in them. A zone is a box or has any shape. */
#pragma once

#include "model/box.h"
#include "model/spans.h"

/* Zero is an empty one, which can only be cleared. */
typedef struct VopsZones {
    guint count;
    GBytes *bounds;   /* of VopsRect, inside the frame */
    GBytes *areas;    /* of gint32, in pixels */
    GPtrArray *spans; /* by zone, with NULL for a box; NULL if all are boxes */
} VopsZones;

/* Takes the rectangles, which were allocated with GLib. */
void vops_zones_init(VopsZones *zones, VopsRect *boxes, guint count);
void vops_zones_clear(VopsZones *zones);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VopsZones, vops_zones_clear)

/* Takes the spans, which need not be tidy. Call it before the tables are shared. */
void vops_zones_set_spans(VopsZones *zones, guint index, GArray *spans);

/* NULL for a box. */
const GArray *vops_zones_spans(const VopsZones *zones, guint index);

/* One zone, and the way to go through its pixels whatever its shape. */
typedef struct VopsZone {
    VopsRect bounds;
    int area, n_spans;
    const GArray *spans; /* NULL for a box */
} VopsZone;

VopsZone vops_zones_at(const VopsZones *zones, guint index);

static inline VopsSpan vops_zone_span(const VopsZone *zone, int index)
{
    const VopsRect box = zone->bounds;
    return zone->spans ? g_array_index(zone->spans, VopsSpan, index)
                       : (VopsSpan){box.y + index, box.x, box.x + box.width};
}

/* These two are the rows of tables that applications read, so they never change. */
typedef struct VopsClassArea {
    gint32 item, zone, id, area;
} VopsClassArea;

typedef struct VopsBoxCount {
    gint32 zone, label, count;
} VopsBoxCount;

/* Appends a VopsClassArea for each class that is in each zone, in the order of zones and ids.
 * The ids are stretched over the area of the frame. */
void vops_zones_measure_classes(const VopsZones *zones, int item, const VopsImage *ids,
                                VopsRect area, GArray *class_areas);

/* Appends a VopsBoxCount for each label that stands in each zone. Gives the labels that these rows
 * number, sorted, with "" for none. A box stands on the middle pixel of its lowest row, once it is
 * multiplied by scale and cut to the frame. */
GStrv vops_zones_count_boxes(const VopsZones *zones, const VopsBox *boxes, guint n_boxes,
                             double scale, VopsRect frame, GArray *box_counts);
