/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The 3x3 matrices that describe affine and perspective transforms. A matrix multiplies the column
 * vector (x, y, 1), and maps the input's coordinates to the output's. */
#pragma once

#include <stdbool.h>
#include <visionops/status.h>

typedef struct VopsMatrix {
    double m[3][3];
} VopsMatrix;

typedef struct VopsPoint {
    double x, y;
} VopsPoint;

/* Returns the matrix that moves nothing. */
VOPS_API VopsMatrix vops_matrix_identity(void);

/* Returns the matrix that shifts by x to the right and by y down. */
VOPS_API VopsMatrix vops_matrix_translate(double x, double y);

/* Returns the matrix that scales about the origin, by a factor for each axis. */
VOPS_API VopsMatrix vops_matrix_scale(double x, double y);

/* Returns the matrix that rotates about the origin, clockwise on the screen. Quarter turns are
 * exact. */
VOPS_API VopsMatrix vops_matrix_rotate(double degrees);

/* Returns the matrix that applies first and then second. */
VOPS_API VopsMatrix vops_matrix_then(VopsMatrix first, VopsMatrix second);

/* Computes the inverse. It fails if the matrix is singular or holds a number that is not finite. */
VOPS_API VopsStatus vops_matrix_invert(const VopsMatrix *matrix, VopsMatrix *inverse);

/* Returns where the matrix sends a point, after the perspective division. */
VOPS_API VopsPoint vops_matrix_apply(const VopsMatrix *matrix, VopsPoint point);

/* Tells whether the matrix is exactly the identity. */
VOPS_API bool vops_matrix_is_identity(const VopsMatrix *matrix);

/* Tells whether the matrix has no perspective, which means that its last row begins with two
 * zeros. */
VOPS_API bool vops_matrix_is_affine(const VopsMatrix *matrix);
