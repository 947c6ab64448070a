/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>
#include <visionops/matrix.h>

#include "core/status.h"

VopsMatrix vops_matrix_identity(void)
{
    return vops_matrix_scale(1, 1);
}

VopsMatrix vops_matrix_translate(double x, double y)
{
    return (VopsMatrix){{{1, 0, x}, {0, 1, y}, {0, 0, 1}}};
}

VopsMatrix vops_matrix_scale(double x, double y)
{
    return (VopsMatrix){{{x, 0, 0}, {0, y, 0}, {0, 0, 1}}};
}

VopsMatrix vops_matrix_rotate(double degrees)
{
    const double radians = fmod(degrees, 360) * M_PI / 180;
    double cosine = cos(radians), sine = sin(radians);
    if (fmod(degrees, 90) == 0) {
        cosine = round(cosine);
        sine = round(sine);
    }
    return (VopsMatrix){{{cosine, -sine, 0}, {sine, cosine, 0}, {0, 0, 1}}};
}

VopsMatrix vops_matrix_then(VopsMatrix first, VopsMatrix second)
{
    VopsMatrix product = {0};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            for (int k = 0; k < 3; k++)
                product.m[row][column] += second.m[row][k] * first.m[k][column];
    return product;
}

/* Also gives the size of its two terms, to tell a small result from one that is only round-off. */
static double cofactor(const VopsMatrix *matrix, int row, int column, double *magnitude)
{
    const int r1 = (row + 1) % 3, r2 = (row + 2) % 3, c1 = (column + 1) % 3, c2 = (column + 2) % 3;
    const double plus = matrix->m[r1][c1] * matrix->m[r2][c2];
    const double minus = matrix->m[r1][c2] * matrix->m[r2][c1];
    *magnitude = fabs(plus) + fabs(minus);
    return plus - minus;
}

static bool is_finite(const VopsMatrix *matrix)
{
    for (int i = 0; i < 9; i++)
        if (!isfinite(matrix->m[i / 3][i % 3]))
            return false;
    return true;
}

VopsStatus vops_matrix_invert(const VopsMatrix *matrix, VopsMatrix *inverse)
{
    if (!is_finite(matrix))
        return VOPS_FAIL(VOPS_ERROR_INVALID, "the matrix holds a number that is not finite");
    double determinant = 0, terms = 0, magnitude;
    for (int column = 0; column < 3; column++) {
        determinant += matrix->m[2][column] * cofactor(matrix, 2, column, &magnitude);
        terms += fabs(matrix->m[2][column]) * magnitude;
    }
    const bool singular = !(fabs(determinant) > 1e-12 * terms);
    VopsMatrix result = {0};
    for (int i = 0; i < 9 && !singular; i++)
        result.m[i % 3][i / 3] = cofactor(matrix, i / 3, i % 3, &magnitude) / determinant;
    if (singular || !is_finite(&result))
        return VOPS_FAIL(VOPS_ERROR_INVALID,
                         "the matrix is singular: it flattens the picture to a line or a point");
    *inverse = result;
    return VOPS_OK;
}

VopsPoint vops_matrix_apply(const VopsMatrix *matrix, VopsPoint point)
{
    double mapped[3];
    for (int row = 0; row < 3; row++)
        mapped[row] = matrix->m[row][0] * point.x + matrix->m[row][1] * point.y + matrix->m[row][2];
    return (VopsPoint){mapped[0] / mapped[2], mapped[1] / mapped[2]};
}

bool vops_matrix_is_identity(const VopsMatrix *matrix)
{
    for (int i = 0; i < 9; i++)
        if (matrix->m[i / 3][i % 3] != (i % 4 == 0))
            return false;
    return true;
}

bool vops_matrix_is_affine(const VopsMatrix *matrix)
{
    return matrix->m[2][0] == 0 && matrix->m[2][1] == 0;
}
