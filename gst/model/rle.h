/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An object's pixels as COCO stores them, with the very pixels that pycocotools gives. */
#pragma once

#include <visionops/image.h>
#include <visionops/matrix.h>

#include "model/box.h"

/* Polygons, or else runs, or else neither. */
typedef struct VopsOutline {
    GPtrArray *polygons; /* each an array of VopsPoint */
    GArray *runs;        /* of guint32: out, in, out, ... down one column after another */
    int height;          /* of the columns */
} VopsOutline;

static inline gboolean vops_outline_exists(const VopsOutline *outline)
{
    return outline->polygons || outline->runs;
}

VopsExtent vops_outline_extent(const VopsOutline *outline);

/* The runs in COCO's compressed text; NULL if it is damaged. */
GArray *vops_runs_decode(const char *text);
char *vops_runs_encode(const GArray *runs);

/* Objects on one frame. The first layer shows them as painted, later ones over earlier ones, and
 * each further layer holds the pixels that the layers above it hide. */
typedef struct VopsLayers {
    int width, height;
    VopsSampleType type; /* VOPS_U8 or VOPS_U16 */
    GPtrArray *planes;   /* with no gaps between their rows */
} VopsLayers;

/* Pixels under more objects than this belong to the uppermost ones only. */
#define VOPS_MAX_LAYERS 16

void vops_layers_init(VopsLayers *layers, int width, int height, VopsSampleType type);
void vops_layers_clear(VopsLayers *layers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VopsLayers, vops_layers_clear)

/* Appends a plane of zeros, and gives it. */
void *vops_layers_add(VopsLayers *layers);

/* Puts the instance on top at one pixel, counted row by row, and moves what was there one layer
 * down. */
void vops_layers_push_pixel(VopsLayers *layers, gsize place, guint instance);

/* Runs must cover the layers' size. A polygon's coordinates are multiplied by the scales. */
void vops_layers_paint(VopsLayers *layers, const VopsOutline *outline, double scale_x,
                       double scale_y, guint instance);

/* An array of VopsRect by instance: the bounds of each one's pixels. */
GArray *vops_layers_bounds(const VopsLayers *layers);

/* Whether any layer has the instance at that pixel. */
gboolean vops_layers_hold(const VopsLayers *layers, int x, int y, guint instance);

/* The runs of one instance, which lies within the bounds. They cover a picture that may be larger
 * than the layers. Both rectangles are in the layers' coordinates. */
GArray *vops_layers_trace(const VopsLayers *layers, guint instance, VopsRect bounds,
                          VopsRect picture);
