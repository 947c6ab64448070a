/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one geometry: a 3x3 matrix on column vectors (x, y, 1), from input to output. */
#pragma once

#include <stdbool.h>
#include <visionops/status.h>

typedef struct VopsMatrix {
    double m[3][3];
} VopsMatrix;

typedef struct VopsPoint {
    double x, y;
} VopsPoint;

VOPS_API VopsMatrix vops_matrix_identity(void);
VOPS_API VopsMatrix vops_matrix_translate(double x, double y);
VOPS_API VopsMatrix vops_matrix_scale(double x, double y);

/* Clockwise on the screen, about the origin. Quarter turns are exact. */
VOPS_API VopsMatrix vops_matrix_rotate(double degrees);

/* The matrix that applies first and then second. */
VOPS_API VopsMatrix vops_matrix_then(VopsMatrix first, VopsMatrix second);

/* Fails for a matrix that is singular or holds a number that is not finite. */
VOPS_API VopsStatus vops_matrix_invert(const VopsMatrix *matrix, VopsMatrix *inverse);

VOPS_API VopsPoint vops_matrix_apply(const VopsMatrix *matrix, VopsPoint point);
VOPS_API bool vops_matrix_is_identity(const VopsMatrix *matrix);
VOPS_API bool vops_matrix_is_affine(const VopsMatrix *matrix);
