/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Masks as pictures. */
#pragma once

#include <cairo.h>
#include <visionops/confmat.h>

#include "model/classes.h"

#define VOPS_INK_WRONG 0xff4d5e
#define VOPS_INK_IGNORED 0x0b0d12

/* A colour for each id. Free it with g_free. */
typedef struct VopsInks {
    int ignore_index;
    guint32 classes[VOPS_MAX_CLASSES];
} VopsInks;

VopsInks *vops_inks_new(const VopsClasses *classes, int ignore_index);

/* Fills an RGB24 surface with the ids, sampled to its size. With a truth of the same size as the
 * ids, it shows the errors instead, over a faint picture of what is right. */
void vops_mask_paint(cairo_surface_t *surface, const VopsInks *inks, const VopsImage *ids,
                     const VopsImage *truth);

typedef struct VopsColorRun {
    guint32 color;
    int length;
} VopsColorRun;

/* A picture as runs of one colour, which is cheap to keep and to paint. Zero is an empty one. Free
 * its runs with g_free. */
typedef struct VopsColorRuns {
    int width, height;
    VopsColorRun *runs;
    gsize count, room;
} VopsColorRuns;

/* Replaces the picture with the errors, as vops_mask_paint shows them, at the ids' own size. */
void vops_color_runs_of_errors(VopsColorRuns *picture, const VopsInks *inks, VopsImage ids,
                               VopsImage truth);

/* The pixels are RGB24, with no gaps between their rows. */
void vops_color_runs_paint(const VopsColorRuns *picture, guint32 *pixels);

/* A new RGB24 surface of a frame's shape, as large as the box allows. */
cairo_surface_t *vops_picture_new(int width, int height, int most_width, int most_height);

/* Paints the ids in such a surface. */
cairo_surface_t *vops_mask_picture(const VopsInks *inks, const VopsImage *ids,
                                   const VopsImage *truth, int most_width, int most_height);

/* From 0 to 255. */
guint32 vops_lightness(guint32 rgb);

/* The colour of a share from 0 to 1 in a heat map: blue on the diagonal, else red. Small shares
 * are lifted, since they are the ones to find. */
guint32 vops_heat_color(double share, gboolean is_diagonal);

/* The class's colour, made lighter where it would not show on a dark ground. */
guint32 vops_bar_color(const VopsClasses *classes, int id);
