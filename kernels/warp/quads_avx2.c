/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bilinear sampling of one channel of floats, for an affine map that shrinks but little. Integer
 * samples gain too little from this way, or lose.
 *
 * As in blocks_avx2.c, the taps are looked up in registers. Here a block is a quad of 2x2 pixels,
 * and each row of its table has a lane to itself. A strip is two groups wide and two rows high. Its
 * parts 0 and 1 are the vectors with the quads (0, 2) and (1, 3), and the other two follow. */
#include "warp/windows_avx2.h"

enum {
    PIXEL_BYTES = sizeof(float),
    PARTS = 4,
    TAPS = 2,
    TABLE_ROWS = QUAD + TAPS,
    MOST_STRIPS = MOST_TILE_WIDTH / QUAD_STRIP,
    /* A position in a table has its whole part in the top two bits. What falls off would cancel. */
    WHOLE_BITS = 2,
    TO_TOP = 32 - WHOLE_BITS - VOPS_WARP_FRACTION_BITS,
};

/* Of the pixels of a part, or the terms that add up to them. */
typedef struct Positions {
    __m256i x, y;
} Positions;

/* A strip's column terms. */
typedef struct Strip {
    ColumnTerms least; /* of each quad */
    Positions parts[PARTS];
} Strip;

/* Any window has one even and one odd row. */
typedef struct Taps {
    __m256 left[2], right[2];
} Taps;

static bool suits(const void *job)
{
    const VopsWarpPlane *plane = job;
    const VopsWarpMap *map = plane->map;
    return plane->type == VOPS_F32 && plane->pixel_bytes == PIXEL_BYTES && map->taps == TAPS &&
           !map->projective && block_fits(&map->x, QUAD, QUAD, TAPS, TABLE_ROWS) &&
           block_fits(&map->y, QUAD, QUAD, TAPS, TABLE_ROWS);
}

bool vops_warp_is_in_quads_avx2(const VopsWarpPlane *plane, VopsRect rect)
{
    return plane->shortcuts & VOPS_WARP_QUADS && rect.width % QUAD_STRIP == 0 &&
           rect.height % QUAD == 0;
}

VOPS_INLINE __m256i least_of_quads(const uint32_t *first_group, const uint32_t *second_group)
{
    const __m256 first = _mm256_castsi256_ps(vops_load256(first_group));
    const __m256 second = _mm256_castsi256_ps(vops_load256(second_group));
    return least_of_terms(_mm256_castps_si256(_mm256_shuffle_ps(first, second, 0x88)),
                          _mm256_castps_si256(_mm256_shuffle_ps(first, second, 0xdd)));
}

VOPS_INLINE __m256i part_columns(const uint32_t *group, int part)
{
    const __m256i terms = _mm256_slli_epi32(vops_load256(group), TO_TOP);
    return part % 2 ? _mm256_unpackhi_epi64(terms, terms) : _mm256_unpacklo_epi64(terms, terms);
}

VOPS_INLINE __m256i quad_rows(const uint32_t *rows)
{
    const __m256i terms = _mm256_slli_epi32(broadcast64((const uint8_t *)rows), TO_TOP);
    return _mm256_unpacklo_epi32(terms, terms);
}

VOPS_INLINE void prepare_strip(Strip *strip, const ColumnTerms groups[2])
{
    vops_store256(strip->least.x, least_of_quads(groups[0].x, groups[1].x));
    vops_store256(strip->least.y, least_of_quads(groups[0].y, groups[1].y));
    for (int i = 0; i < PARTS; i++)
        strip->parts[i] =
            (Positions){part_columns(groups[i / 2].x, i), part_columns(groups[i / 2].y, i)};
}

VOPS_INLINE __m256i table_start(__m256i least)
{
    return _mm256_slli_epi32(_mm256_srli_epi32(least, VOPS_WARP_FRACTION_BITS), 32 - WHOLE_BITS);
}

VOPS_INLINE __m256i in_table(__m256i columns, __m256i rows, __m256i starts, int part)
{
    return _mm256_sub_epi32(_mm256_add_epi32(columns, rows), spread_over_windows(starts, 16, part));
}

/* For each place, the pixel that it numbers: in the lower row where the sign is set, or else in the
 * upper one. */
VOPS_INLINE __m256 look_up(__m256i upper, __m256i lower, __m256i signs, __m256i columns)
{
    return _mm256_blendv_ps(_mm256_permutevar_ps(_mm256_castsi256_ps(upper), columns),
                            _mm256_permutevar_ps(_mm256_castsi256_ps(lower), columns),
                            _mm256_castsi256_ps(signs));
}

VOPS_INLINE Taps find_taps(const WindowRows *rows, const Windows *origins, int part, Positions at)
{
    __m256i table[TABLE_ROWS];
    for (int row = 0; row < TABLE_ROWS; row++)
        table[row] = load_windows(rows->starts[row], origins, LANE_BYTES, part);
    const __m256i columns = _mm256_srli_epi32(at.x, 32 - WHOLE_BITS);
    const __m256i lower[2] = {_mm256_add_epi32(at.y, _mm256_set1_epi32(1 << (32 - WHOLE_BITS))),
                              at.y};
    Taps taps;
    for (int odd = 0; odd < 2; odd++) {
        taps.left[odd] = look_up(table[odd], table[odd + 2], lower[odd], columns);
        taps.right[odd] = look_up(table[odd], table[odd + 2], lower[odd],
                                  _mm256_add_epi32(columns, _mm256_set1_epi32(1)));
    }
    return taps;
}

/* The odd row's weight is the distance to the nearest even row. This gives it with 31 bits of
 * fraction, and a sign. */
VOPS_INLINE __m256i from_even_row(__m256i y)
{
    return _mm256_add_epi32(y, y);
}

VOPS_INLINE __m256 mix(__m256 first, __m256 second, __m256 weight)
{
    /* Not by their difference, which might overflow, and would make a NaN of two infinities. */
    return _mm256_fmadd_ps(second, weight,
                           _mm256_mul_ps(first, _mm256_sub_ps(_mm256_set1_ps(1), weight)));
}

VOPS_INLINE __m256 blend(Taps taps, Positions at)
{
    const __m256 right = _mm256_mul_ps(_mm256_cvtepi32_ps(at.x & _mm256_set1_epi32(INT32_MAX >> 1)),
                                       _mm256_set1_ps(0x1p-30F));
    const __m256 odd = _mm256_andnot_ps(
        _mm256_set1_ps(-0.0F),
        _mm256_mul_ps(_mm256_cvtepi32_ps(from_even_row(at.y)), _mm256_set1_ps(0x1p-31F)));
    return mix(mix(taps.left[0], taps.right[0], right), mix(taps.left[1], taps.right[1], right),
               odd);
}

VOPS_INLINE void store_parts(uint8_t *to, ptrdiff_t stride, const __m256i parts[2])
{
    vops_store256(to, _mm256_unpacklo_epi64(parts[0], parts[1]));
    vops_store256(to + stride, _mm256_unpackhi_epi64(parts[0], parts[1]));
}

VOPS_INLINE void sample_two_rows(const Tile *tile, const Strip *strips, const Windows *origins,
                                 int y)
{
    const int count = tile->dst.width / QUAD_STRIP;
    const WindowRows rows = window_rows(tile, TABLE_ROWS);
    const Positions row = {quad_rows(tile->points->rows[0] + y),
                           quad_rows(tile->points->rows[1] + y)};
    const Upcoming *next = &tile->upcoming;
    const uint32_t *lines = spread_share(next, y, QUAD, count * PARTS);
    uint8_t *out = vops_plane_row(&tile->dst, y);
    for (const Strip *strip = strips; strip < strips + count; strip++, origins++) {
        const Positions starts = {table_start(origins->x), table_start(origins->y)};
        __m256i parts[PARTS];
#pragma GCC unroll 4
        for (int i = 0; i < PARTS; i++) {
            const Positions at = {in_table(strip->parts[i].x, row.x, starts.x, i),
                                  in_table(strip->parts[i].y, row.y, starts.y, i)};
            parts[i] = _mm256_castps_si256(blend(find_taps(&rows, origins, i, at), at));
            prefetch_line(next->src, *lines++);
            if (i % 2) {
                prefetch_line(out + i / 2 * tile->dst.stride, next->dst_ahead);
                store_parts(out, tile->dst.stride, parts + i - 1);
                out += GROUP * PIXEL_BYTES;
            }
        }
    }
}

void vops_warp_sample_quads_avx2(Tile tile)
{
    Strip strips[MOST_STRIPS];
    Windows origins[TILE_HEIGHT / QUAD][MOST_STRIPS];
    const int count = tile.dst.width / QUAD_STRIP;
    for (int i = 0; i < count; i++)
        prepare_strip(&strips[i], tile.points->columns[0] + 2 * i);
    for (int y = 0; y < tile.dst.height; y += QUAD) {
        const __m256i row_x = least_row_term(tile.points, 0, y, QUAD);
        const __m256i row_y = least_row_term(tile.points, 1, y, QUAD);
        for (int i = 0; i < count; i++)
            place_windows(&origins[y / QUAD][i], &strips[i].least, row_x, row_y, PIXEL_BYTES,
                          tile.src_stride, true);
    }
    for (int y = 0; y < tile.dst.height; y += QUAD)
        sample_two_rows(&tile, strips, origins[y / QUAD], y);
}

const VopsWarpEngine vops_warp_quads_avx2 = {
    .base = {"warp/quads-avx2", VOPS_CPU_AVX2, suits},
    .bands = &vops_warp_tiled_bands,
    .shortcut = VOPS_WARP_QUADS,
};
