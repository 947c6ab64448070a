/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sampling one 8-bit channel, for an affine map that shrinks but little.
 *
 * A load for each pixel is most of what the other samplers cost here. But all the taps of a small
 * block of the output lie within 8x8 source pixels, which fit a few registers. So that square is
 * loaded once, as a table, and byte shuffles look the taps up.
 *
 * Eight blocks side by side make a strip. Its part i is the vector with the blocks i and i + 4. */
#include "warp/table_avx2.h"

enum {
    PARTS = 4,
    STRIP = GROUP * BLOCK_WIDTH,
    MOST_STRIPS = MOST_TILE_WIDTH / STRIP,
};

/* A strip's column terms. */
typedef struct Strip {
    ColumnTerms least;           /* of each block */
    __m256i fractions[2][PARTS]; /* x and y */
    __m256i indices;             /* of their whole parts, a byte for each column */
} Strip;

/* The terms of a block's rows, for nearest. */
typedef struct Rows {
    __m256i limits[2][4]; /* a column's fraction above this carries */
    __m256i indices;
} Rows;

typedef struct Patterns {
    LinearPattern linear[2];
    __m256i cubic_x, cubic_y;
} Patterns;

VOPS_INLINE int block_height(int taps)
{
    return taps == 4 ? 2 : 4;
}

static bool fits(const VopsWarpAxis *axis, int taps, int side)
{
    return block_fits(axis, BLOCK_WIDTH, block_height(taps), taps, side);
}

static bool suits(const void *job)
{
    const VopsWarpPlane *plane = job;
    const VopsWarpMap *map = plane->map;
    return plane->pixel_bytes == 1 && !map->projective && fits(&map->x, map->taps, TABLE_SIDE) &&
           fits(&map->y, map->taps, TABLE_SIDE);
}

bool vops_warp_is_in_blocks_avx2(const VopsWarpPlane *plane, VopsRect rect)
{
    return plane->shortcuts & VOPS_WARP_BLOCKS && rect.width % BLOCK_WIDTH == 0 &&
           rect.height % block_height(plane->map->taps) == 0;
}

/* The whole parts as an index into a table, in the low byte. Such indices may wrap around, since
 * their sums and differences still come out right. */
VOPS_INLINE __m256i table_indices(__m256i x, __m256i y)
{
    const __m256i row = _mm256_srli_epi32(y, VOPS_WARP_FRACTION_BITS);
    return _mm256_add_epi32(_mm256_srli_epi32(x, VOPS_WARP_FRACTION_BITS),
                            _mm256_slli_epi32(row, __builtin_ctz(TABLE_SIDE)));
}

VOPS_INLINE __m256i repeat_low_byte(__m256i places)
{
    const __m128i order = _mm_setr_epi8(0, 0, 0, 0, 4, 4, 4, 4, 8, 8, 8, 8, 12, 12, 12, 12);
    return _mm256_shuffle_epi8(places, _mm256_broadcastsi128_si256(order));
}

VOPS_INLINE __m256i load_part_terms(const ColumnTerms *groups, int axis, int part)
{
    const ColumnTerms *left = groups + part / 2, *right = left + 2;
    const int first = part % 2 * BLOCK_WIDTH;
    return vops_load_lanes((axis ? left->y : left->x) + first,
                           (axis ? right->y : right->x) + first);
}

/* least_of_block for each block of a strip. Those past the room repeat the first. */
VOPS_INLINE __m256i least_of_blocks(const __m256i parts[PARTS], int room)
{
    __m256 columns[BLOCK_WIDTH];
    for (int i = 0; i < PARTS; i++)
        columns[i] = _mm256_castsi256_ps(parts[i]);
    vops_transpose_4x4_lanes(columns);
    const __m256i least = least_of_terms(_mm256_castps_si256(columns[0]),
                                         _mm256_castps_si256(columns[BLOCK_WIDTH - 1]));
    return _mm256_blendv_epi8(_mm256_broadcastd_epi32(_mm256_castsi256_si128(least)), least,
                              vops_first_of_eight(room / BLOCK_WIDTH));
}

VOPS_INLINE void prepare_strip(Strip *strip, const ColumnTerms *groups, int room, int taps)
{
    __m256i x[PARTS], y[PARTS], indices[PARTS];
    for (int i = 0; i < PARTS; i++) {
        x[i] = load_part_terms(groups, 0, i);
        y[i] = load_part_terms(groups, 1, i);
    }
    vops_store256(strip->least.x, least_of_blocks(x, room));
    vops_store256(strip->least.y, least_of_blocks(y, room));
    if (taps > 1)
        return;
    for (int i = 0; i < PARTS; i++) {
        strip->fractions[0][i] = x[i] & _mm256_set1_epi32(VOPS_WARP_ONE - 1);
        strip->fractions[1][i] = y[i] & _mm256_set1_epi32(VOPS_WARP_ONE - 1);
        indices[i] = table_indices(x[i], y[i]) & _mm256_set1_epi32(UINT8_MAX);
    }
    strip->indices = _mm256_packus_epi16(_mm256_packs_epi32(indices[0], indices[1]),
                                         _mm256_packs_epi32(indices[2], indices[3]));
}

/* A block's table starts at the tap of its least x and least y. */
VOPS_INLINE void find_origins(const Tile *tile, const Strip *strips, int top, int height,
                              Windows *origins)
{
    const __m256i x = least_row_term(tile->points, 0, top, height);
    const __m256i y = least_row_term(tile->points, 1, top, height);
    for (int i = 0; i * STRIP < tile->dst.width; i++)
        place_windows(&origins[i], &strips[i].least, x, y, 1, tile->src_stride, true);
}

/* The positions in two rows of the first block, from its least, rounded to so many bits. Phases are
 * rounded down, so a window may pass the tile's last only by a tap that has no weight. */
VOPS_INLINE void find_pattern(const Points *points, int axis, int top, int height, int bits,
                              __m256i rows[2])
{
    const uint32_t *columns = axis ? points->columns[0][0].y : points->columns[0][0].x;
    const int dropped = VOPS_WARP_FRACTION_BITS - bits;
    const uint32_t start = least_of_block(columns, BLOCK_WIDTH) +
                           least_of_block(points->rows[axis], height) - (1 << dropped) / 2;
    for (int i = 0; i < 2; i++) {
        const __m256i row = _mm256_set1_epi32((int32_t)(points->rows[axis][top + i] - start));
        rows[i] = _mm256_srli_epi32(_mm256_add_epi32(vops_load_both_lanes(columns), row), dropped);
    }
}

/* The 16 bits from this one on. */
VOPS_INLINE __m256i pack_words(const __m256i rows[2], int bit)
{
    const __m256i word = _mm256_set1_epi32(UINT16_MAX);
    return _mm256_packus_epi32(_mm256_srli_epi32(rows[0], bit) & word,
                               _mm256_srli_epi32(rows[1], bit) & word);
}

VOPS_INLINE LinearPattern make_linear_pattern(const Points *points, int top)
{
    __m256i x[2], y[2];
    find_pattern(points, 0, top, block_height(2), 15, x);
    find_pattern(points, 1, top, block_height(2), 15, y);
    /* The phase may move a window down a row, which is how one from an odd row starts on an even.
     */
    const __m256i low_y = pack_words(y, 0), odd = _mm256_srai_epi16(low_y, 15);
    const __m256i row = _mm256_sub_epi16(pack_words(y, 16), odd);
    const __m256i index =
        _mm256_add_epi16(pack_words(x, 15), _mm256_slli_epi16(row, __builtin_ctz(TABLE_SIDE)));
    const __m256i twice = _mm256_mullo_epi16(index, _mm256_set1_epi8(1));
    return (LinearPattern){
        .x = pack_words(x, 0) & _mm256_set1_epi16(INT16_MAX),
        .y = low_y,
        .indices = _mm256_add_epi8(twice, _mm256_set1_epi16((PAIR_BIAS + 1) << 8 | PAIR_BIAS)),
        .when_odd = odd & _mm256_set1_epi8(-TABLE_SIDE),
    };
}

VOPS_INLINE __m256i make_cubic_pattern(const Points *points, int axis)
{
    __m256i rows[2];
    find_pattern(points, axis, 0, block_height(4), CUBIC_FRACTION_BITS, rows);
    return pack_words(rows, 0);
}

VOPS_INLINE Tables tables_of_part(const Tile *tile, const Windows *origins, int part)
{
    return (Tables){tile->src + origins->offsets[part], tile->src + origins->offsets[part + PARTS],
                    tile->src_stride};
}

VOPS_INLINE Rows prepare_rows(const Points *points, int top)
{
    Rows rows;
    __m256i terms[2];
    for (int axis = 0; axis < 2; axis++) {
        terms[axis] = vops_load_both_lanes(points->rows[axis] + top);
        const __m256i limits = ~terms[axis] & _mm256_set1_epi32(VOPS_WARP_ONE - 1);
        for (int i = 0; i < 4; i++)
            rows.limits[axis][i] = spread_over_windows(limits, 16, i);
    }
    rows.indices = repeat_low_byte(table_indices(terms[0], terms[1]));
    return rows;
}

/* All bits are set in the pixels where the two terms' fractions add up to a whole. */
VOPS_INLINE __m256i find_carries(__m256i columns, const __m256i limits[4])
{
    __m256i carries[4];
    for (int i = 0; i < 4; i++)
        carries[i] = _mm256_cmpgt_epi32(columns, limits[i]);
    return _mm256_packs_epi16(_mm256_packs_epi32(carries[0], carries[1]),
                              _mm256_packs_epi32(carries[2], carries[3]));
}

/* Nearest must pick the very pixels of the definition, so it takes each block's own terms. */
VOPS_INLINE void pick_strip(const Tile *tile, const Windows *origins, const Strip *strip,
                            const Rows *rows, int table_rows, __m256i blocks[PARTS])
{
    const __m256i columns =
        _mm256_sub_epi8(strip->indices, repeat_low_byte(table_indices(origins->x, origins->y)));
#pragma GCC unroll 4
    for (int part = 0; part < PARTS; part++) {
        const __m256i right = find_carries(strip->fractions[0][part], rows->limits[0]);
        const __m256i down = find_carries(strip->fractions[1][part], rows->limits[1]);
        const __m256i whole =
            _mm256_add_epi8(spread_over_windows(columns, 16, part), rows->indices);
        const __m256i indices =
            _mm256_add_epi8(_mm256_sub_epi8(whole, right), down & _mm256_set1_epi8(TABLE_SIDE));
        blocks[part] = pick_pixels(tables_of_part(tile, origins, part), indices, table_rows);
    }
}

VOPS_INLINE void blend_linear_strip(const Tile *tile, const Windows *origins,
                                    const LinearPattern patterns[2], __m256i blocks[PARTS])
{
    const __m256i phases_x = fractions(origins->x), phases_y = fractions(origins->y);
#pragma GCC unroll 4
    for (int part = 0; part < PARTS; part++) {
        const Tables tables = tables_of_part(tile, origins, part);
        const __m256i even[2] = {load_two_rows(tables, 0, 2), load_two_rows(tables, 4, 6)};
        const __m256i odd[2] = {load_two_rows(tables, 1, 3), load_two_rows(tables, 5, 7)};
        const __m256i x = spread_over_windows(phases_x, 16, part);
        const __m256i y = spread_over_windows(phases_y, 16, part);
        blocks[part] = _mm256_packus_epi16(blend_linear(even, odd, &patterns[0], x, y),
                                           blend_linear(even, odd, &patterns[1], x, y));
    }
}

VOPS_INLINE void blend_cubic_strip(const Tile *tile, const Windows *origins,
                                   const Patterns *patterns, __m256i blocks[PARTS])
{
    const __m256i phases_x = _mm256_srli_epi16(fractions(origins->x), 15 - CUBIC_FRACTION_BITS);
    const __m256i phases_y = _mm256_srli_epi16(fractions(origins->y), 15 - CUBIC_FRACTION_BITS);
#pragma GCC unroll 4
    for (int part = 0; part < PARTS; part++) {
        const __m256i levels = blend_cubic(
            tables_of_part(tile, origins, part),
            _mm256_add_epi16(patterns->cubic_x, spread_over_windows(phases_x, 16, part)),
            _mm256_add_epi16(patterns->cubic_y, spread_over_windows(phases_y, 16, part)));
        blocks[part] = _mm256_packus_epi16(levels, levels);
    }
}

VOPS_INLINE void store_strip(uint8_t *to, ptrdiff_t stride, const __m256i blocks[PARTS], int height,
                             int room)
{
    __m256 rows[PARTS];
    for (int i = 0; i < PARTS; i++)
        rows[i] = _mm256_castsi256_ps(blocks[i]);
    vops_transpose_4x4_lanes(rows);
#pragma GCC unroll 4
    for (int y = 0; y < height; y++, to += stride) {
        if (__builtin_expect(room >= STRIP, 1))
            vops_store256(to, _mm256_castps_si256(rows[y]));
        else
            vops_store_part256(to, _mm256_castps_si256(rows[y]), room);
    }
}

VOPS_INLINE void sample_tile(Tile tile, int taps, int table_rows)
{
    const Points *points = tile.points;
    const int width = tile.dst.width, height = block_height(taps);
    Strip strips[MOST_STRIPS];
    for (int x = 0; x < width; x += STRIP)
        prepare_strip(&strips[x / STRIP], points->columns[0] + x / GROUP, width - x, taps);
    Windows origins[TILE_HEIGHT / 2][MOST_STRIPS];
    for (int top = 0; top < tile.dst.height; top += height)
        find_origins(&tile, strips, top, height, origins[top / height]);
    Patterns patterns;
    for (int i = 0; taps == 2 && i < 2; i++)
        patterns.linear[i] = make_linear_pattern(points, 2 * i);
    if (taps == 4) {
        patterns.cubic_x = make_cubic_pattern(points, 0);
        patterns.cubic_y = make_cubic_pattern(points, 1);
    }

    for (int top = 0; top < tile.dst.height; top += height) {
        prefetch_share(&tile, top, height, 1);
        const Rows rows = taps == 1 ? prepare_rows(points, top) : (Rows){0};
        uint8_t *out = vops_plane_row(&tile.dst, top);
        for (int i = 0; i * STRIP < width; i++, out += STRIP) {
            const Windows *origin = &origins[top / height][i];
            __m256i blocks[PARTS];
            if (taps == 1)
                pick_strip(&tile, origin, &strips[i], &rows, table_rows, blocks);
            else if (taps == 2)
                blend_linear_strip(&tile, origin, patterns.linear, blocks);
            else
                blend_cubic_strip(&tile, origin, &patterns, blocks);
            store_strip(out, tile.dst.stride, blocks, height, width - i * STRIP);
        }
    }
}

void vops_warp_sample_blocks_avx2(const VopsWarpPlane *plane, Tile tile)
{
    if (plane->map->taps == 4)
        sample_tile(tile, 4, TABLE_SIDE);
    else if (plane->map->taps == 2)
        sample_tile(tile, 2, TABLE_SIDE);
    else if (fits(&plane->map->y, 1, TABLE_SIDE - 2))
        sample_tile(tile, 1, TABLE_SIDE - 2);
    else
        sample_tile(tile, 1, TABLE_SIDE);
}

const VopsWarpEngine vops_warp_blocks_avx2 = {
    .base = {"warp/blocks-avx2", VOPS_CPU_AVX2, suits},
    .bands = &vops_warp_tiled_bands,
    .shortcut = VOPS_WARP_BLOCKS,
};
