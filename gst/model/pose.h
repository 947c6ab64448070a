/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A warp as people describe it, fixed or drawn at random, and the matrix that it gives. */
#pragma once

#include <glib.h>
#include <visionops/matrix.h>

typedef enum VopsFlip {
    VOPS_FLIP_NONE,
    VOPS_FLIP_HORIZONTAL,
    VOPS_FLIP_VERTICAL,
    VOPS_FLIP_BOTH,
} VopsFlip;

/* Angles are in degrees, clockwise. */
typedef struct VopsPose {
    double angle, scale, translate_x, translate_y, shear_x, shear_y;
    VopsFlip flip;
} VopsPose;

/* Each range is {low, high}, or NULL. */
typedef struct VopsPoseRanges {
    const double *angle, *scale, *translate, *shear;
    double flip; /* the probability of a mirror image */
} VopsPoseRanges;

/* The pose with a draw from the ranges added. The draw is a function of the seed and the key alone,
 * and is part of the documented interface: it must never change. */
VopsPose vops_pose_draw(VopsPose pose, const VopsPoseRanges *ranges, guint64 seed, const char *key);

/* The flip of a frame of this size, and then torchvision's affine matrix about the centre. */
VopsMatrix vops_pose_matrix(const VopsPose *pose, int width, int height, VopsPoint centre);

/* The size that holds the whole warped frame, as Pillow and torchvision round it, and the middle of
 * that frame. FALSE if it reaches the horizon, and so has no size. */
gboolean vops_warped_extent(const VopsMatrix *matrix, int width, int height, VopsPoint *size,
                            VopsPoint *middle);
