/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "warp/map.h"

#include "core/status.h"

/* The farthest that an affine map may reach, in pixels, for its sums to fit 64 bits. */
#define AFFINE_REACH (1 << 26)

/* A point that lies on the edge between two pixels belongs to the second. This keeps round-off from
 * giving it to the first, which would make a scale such as 1.5 come out ragged. */
#define TIE_BIAS (1.0 / 65536)

/* The one multiple of the matrix that all its multiples share. */
static VopsMatrix normalise(const VopsMatrix *matrix)
{
    double largest = 0;
    for (int column = 0; column < 3; column++)
        if (fabs(matrix->m[2][column]) > fabs(largest))
            largest = matrix->m[2][column];
    if (largest == 0)
        return *matrix;
    VopsMatrix result;
    for (int i = 0; i < 9; i++)
        result.m[i / 3][i % 3] = matrix->m[i / 3][i % 3] / largest;
    return result;
}

static bool is_within_reach(const double *row, int width, int height)
{
    const double reach = fabs(row[0]) * width + fabs(row[1]) * height + fabs(row[2]);
    return reach < (double)AFFINE_REACH * VOPS_WARP_ONE;
}

static VopsWarpAxis make_axis(const double *row)
{
    const double guard = 1 << VOPS_WARP_GUARD_BITS;
    /* The half makes the row's term round to nearest. */
    return (VopsWarpAxis){llrint(row[0] * guard), llrint(row[1] * guard),
                          llrint((row[2] + 0.5) * guard)};
}

static VopsWarpMap make_map(const VopsMatrix *inverse, int taps, int width, int height)
{
    const double to_first_tap = taps == 1 ? TIE_BIAS : -0.5 * (taps - 1);
    VopsMatrix matrix = vops_matrix_then(vops_matrix_translate(0.5, 0.5), *inverse);
    matrix = vops_matrix_then(matrix, vops_matrix_translate(to_first_tap, to_first_tap));
    matrix = vops_matrix_then(matrix, vops_matrix_scale(VOPS_WARP_ONE, VOPS_WARP_ONE));
    VopsWarpMap map = {.taps = taps, .matrix = normalise(&matrix)};
    map.projective = !vops_matrix_is_affine(&map.matrix) ||
                     !is_within_reach(map.matrix.m[0], width, height) ||
                     !is_within_reach(map.matrix.m[1], width, height);
    if (!map.projective) {
        map.x = make_axis(map.matrix.m[0]);
        map.y = make_axis(map.matrix.m[1]);
    }
    return map;
}

static bool has_no_fractions(const VopsWarpAxis *axis)
{
    const int64_t whole_step = (int64_t)VOPS_WARP_ONE << VOPS_WARP_GUARD_BITS;
    return axis->per_column % whole_step == 0 && axis->per_row % whole_step == 0 &&
           vops_warp_row_term(axis, 0) % VOPS_WARP_ONE == 0;
}

VopsStatus vops_warp_map_init(VopsWarpMap *map, const VopsMatrix *matrix, int taps, int width,
                              int height)
{
    const VopsMatrix forward = normalise(matrix);
    VopsMatrix inverse;
    VOPS_TRY(vops_matrix_invert(&forward, &inverse));
    *map = make_map(&inverse, taps, width, height);
    /* Copying is faster than weighing by zeros and ones, and keeps a NaN from its neighbours. */
    if (taps > 1 && !map->projective && has_no_fractions(&map->x) && has_no_fractions(&map->y))
        *map = make_map(&inverse, 1, width, height);
    return VOPS_OK;
}
