/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A tile's positions, with the very bits of vops_warp_position, but counted from its footprint. */
#include "warp/tile_avx2.h"

/* Terms wrap around in 32 bits, but their sums are small, and so come out right. */

/* Eight terms of an affine map, from the one numbered first. */
VOPS_INLINE __m256i eight_terms(int64_t origin, int64_t step, int first)
{
    /* Terms past the output's edge might not fit. */
    const uint64_t start = origin + (uint64_t)step * first, two = 2 * (uint64_t)step;
    const __m256i even = _mm256_add_epi64(
        _mm256_set1_epi64x((int64_t)start),
        _mm256_setr_epi64x(0, (int64_t)two, (int64_t)(2 * two), (int64_t)(3 * two)));
    const __m256i odd = _mm256_add_epi64(even, _mm256_set1_epi64x(step));
    return _mm256_blend_epi32(_mm256_srli_epi64(even, VOPS_WARP_GUARD_BITS),
                              _mm256_slli_epi64(odd, 32 - VOPS_WARP_GUARD_BITS), 0xaa);
}

/* vops_warp_row_term for the rows of a whole tile from y on. */
VOPS_INLINE void tabulate_rows(VopsWarpAxis axis, const VopsWarpSpan *span, int y, uint32_t *terms)
{
    const __m256i origin = _mm256_set1_epi32((int32_t)span->origin);
    const __m256i sign = _mm256_set1_epi32(span->sign);
    for (int i = 0; i < TILE_HEIGHT; i += GROUP) {
        const __m256i rows = eight_terms(axis.origin, axis.per_row, y + i);
        vops_store256(terms + i, _mm256_sign_epi32(_mm256_sub_epi32(rows, origin), sign));
    }
}

/* vops_warp_column_term for the group that starts at x. Places past the room repeat the first. */
VOPS_INLINE __m256i column_terms(const VopsWarpAxis *axis, int x, int room, int sign)
{
    const __m256i terms = eight_terms(0, axis->per_column, x);
    const __m256i first = _mm256_broadcastd_epi32(_mm256_castsi256_si128(terms));
    return _mm256_sign_epi32(_mm256_blendv_epi8(first, terms, vops_first_of_eight(room)),
                             _mm256_set1_epi32(sign));
}

static void locate_affine(const VopsWarpMap *map, VopsRect rect, VopsWarpFootprint footprint,
                          Points *points)
{
    const VopsWarpAxis x_axis = map->x, y_axis = map->y;
    tabulate_rows(x_axis, &footprint.x, rect.y, points->rows[0]);
    tabulate_rows(y_axis, &footprint.y, rect.y, points->rows[1]);
    const VopsRect key = {rect.x, footprint.x.sign, rect.width, footprint.y.sign};
    if (points->shared_columns && memcmp(&key, &points->columns_key, sizeof key) == 0)
        return; /* as for the tile above */
    points->columns_key = key;
    ColumnTerms *terms = points->columns[0];
    for (int i = 0; i < rect.width; i += GROUP, terms++) {
        vops_store256(terms->x,
                      column_terms(&x_axis, rect.x + i, rect.width - i, footprint.x.sign));
        vops_store256(terms->y,
                      column_terms(&y_axis, rect.x + i, rect.width - i, footprint.y.sign));
    }
}

/* vops_warp_homogeneous for four columns. */
VOPS_INLINE __m256d homogeneous(const double row[3], __m256d columns, int y)
{
    return _mm256_fmadd_pd(_mm256_set1_pd(row[0]), columns,
                           _mm256_set1_pd(fma(row[1], (double)y, row[2])));
}

/* Eight positions along one axis, as vops_warp_position rounds them, counted from the span. */
VOPS_INLINE __m256i project(const double row[3], const __m256d columns[2], int y,
                            const __m256d scales[2], VopsWarpSpan span, int taps)
{
    /* Adding 1.5 * 2^52 rounds a double, and leaves the whole number in its low bits. */
    __m256 halves[2];
    for (int i = 0; i < 2; i++)
        halves[i] = _mm256_castpd_ps(_mm256_add_pd(
            _mm256_mul_pd(homogeneous(row, columns[i], y), scales[i]), _mm256_set1_pd(0x1.8p52)));
    const __m256i positions =
        _mm256_castps_si256(_mm256_shuffle_ps(halves[0], halves[1], _MM_SHUFFLE(2, 0, 2, 0)));
    const __m256i counted =
        _mm256_sign_epi32(_mm256_sub_epi32(positions, _mm256_set1_epi32((int32_t)span.origin)),
                          _mm256_set1_epi32(span.sign));
    /* This holds the padding of a row inside the footprint. */
    const uint32_t last = (uint32_t)(span.count - taps + 1) * VOPS_WARP_ONE - 1;
    return _mm256_min_epu32(counted, _mm256_set1_epi32((int32_t)last));
}

static void locate_projective(const VopsWarpMap *map, VopsRect rect, VopsWarpFootprint footprint,
                              Points *points)
{
    const VopsMatrix matrix = map->matrix;
    const int taps = map->taps;
    memset(points->rows, 0, sizeof points->rows);
    for (int y = rect.y; y < rect.y + rect.height; y++) {
        /* In this order, project's shuffle puts the pixels in theirs. */
        __m256d columns[2] = {_mm256_add_pd(_mm256_set1_pd(rect.x), _mm256_setr_pd(0, 1, 4, 5)),
                              _mm256_add_pd(_mm256_set1_pd(rect.x), _mm256_setr_pd(2, 3, 6, 7))};
        ColumnTerms *terms = points->columns[y - rect.y];
        for (int x = 0; x < rect.width; x += GROUP, terms++) {
            __m256d scales[2];
            for (int i = 0; i < 2; i++)
                scales[i] =
                    _mm256_div_pd(_mm256_set1_pd(1), homogeneous(matrix.m[2], columns[i], y));
            vops_store256(terms->x, project(matrix.m[0], columns, y, scales, footprint.x, taps));
            vops_store256(terms->y, project(matrix.m[1], columns, y, scales, footprint.y, taps));
            for (int i = 0; i < 2; i++)
                columns[i] = _mm256_add_pd(columns[i], _mm256_set1_pd(GROUP));
        }
    }
}

void vops_warp_locate_avx2(const VopsWarpMap *map, VopsRect rect,
                           const VopsWarpFootprint *footprint, Points *points)
{
    if (map->projective)
        locate_projective(map, rect, *footprint, points);
    else
        locate_affine(map, rect, *footprint, points);
    points->shared_columns = !map->projective;
}
