/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Paints the objects of annotations as a mask of class ids. */
#pragma once

#include "formats/boxes/annotations.h"

typedef struct VopsClassMaskParams {
    /* Labels are looked up here by name. If it has no names, a class keeps its number in the
     * annotations. */
    const VopsClasses *table;
    int background;   /* the id of the pixels that no object covers */
    int ignore_index; /* -1 = none */
} VopsClassMaskParams;

typedef struct VopsClassMasks {
    GHashTable *ids; /* by label */
    int background;
    gboolean is_shifted;    /* numbers in the annotations were raised by one, to leave 0 free */
    VopsClasses *named;     /* the classes that the annotations name */
    guint boxes, unpainted; /* the objects that have only a box, and only points or lines */
} VopsClassMasks;

/* Gives every label its id. Fails if one has none, or has the id of something else. */
gboolean vops_class_masks_init(VopsClassMasks *masks, const VopsAnnotations *annotations,
                               const VopsClassMaskParams *params, GError **error);
void vops_class_masks_clear(VopsClassMasks *masks);

/* Later objects cover earlier ones. The image is VOPS_U16 and resolved. It has the frame's size,
 * or any size if the frame states none. */
void vops_class_masks_paint(const VopsClassMasks *masks, const VopsAnnotated *frame,
                            const VopsImage *image);
