/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sampling pixels of up to 4 bytes, for an affine map that shrinks but little.
 *
 * As in blocks_avx2.c, the source around a square block of the output is loaded once, as a table,
 * and the taps are looked up in registers. Here a table is 256 bytes: 16x16 grey pixels for a block
 * of 8x8, or 8x8 colour pixels for a block of 4x4. */
#include "warp/table_avx512.h"

enum {
    BLOCKS_ACROSS = 16, /* of the widest tile, grey or colour */
    MOST_BLOCKS_DOWN = TILE_HEIGHT / 4,
    DROPPED_BITS = VOPS_WARP_FRACTION_BITS - 15,
};

/* Of a row of blocks. A block's table starts at the tap of its least x and least y. */
typedef struct Origins {
    uint32_t offsets[BLOCKS_ACROSS];
    /* For nearest, the position of that tap. For blending, as place_taps takes them. */
    uint32_t x[BLOCKS_ACROSS], y[BLOCKS_ACROSS];
} Origins;

/* What stays the same along a row of blocks. */
typedef struct Constants {
    Pattern patterns[2];
    __m512i rows_x[4], rows_y[4]; /* the terms of each 16 pixels' rows */
    __m512i store_order[2];
} Constants;

static bool suits(const void *job)
{
    const VopsWarpPlane *plane = job;
    const VopsWarpMap *map = plane->map;
    const int pixel_bytes = plane->pixel_bytes;
    const int block = wide_block_side(pixel_bytes), side = wide_table_side(pixel_bytes);
    return pixel_bytes <= 4 && (plane->type == VOPS_U8 || map->taps == 1) && !map->projective &&
           block_fits(&map->x, block, block, map->taps, side) &&
           block_fits(&map->y, block, block, map->taps, side);
}

VOPS_INLINE __m512i whole_part(__m512i positions)
{
    return _mm512_srli_epi32(positions, VOPS_WARP_FRACTION_BITS);
}

VOPS_INLINE __m512i origin_for(__m512i least, int taps)
{
    if (taps == 1)
        return _mm512_and_si512(least, _mm512_set1_epi32(-VOPS_WARP_ONE));
    const __m512i fraction =
        _mm512_and_si512(_mm512_srli_epi32(least, DROPPED_BITS), _mm512_set1_epi32(INT16_MAX));
    return _mm512_or_si512(fraction, _mm512_slli_epi32(fraction, 16));
}

VOPS_INLINE const uint32_t *column_terms(const Tile *tile, int axis, int x)
{
    const ColumnTerms *group = &tile->points->columns[0][x / GROUP];
    return (axis ? group->y : group->x) + x % GROUP;
}

VOPS_INLINE void find_origins(const Tile *tile, int pixel_bytes, int taps, Origins *origins)
{
    const int block = wide_block_side(pixel_bytes);
    uint32_t columns[2][BLOCKS_ACROSS] = {0};
    for (int i = 0; i < tile->dst.width / block; i++)
        for (int axis = 0; axis < 2; axis++)
            columns[axis][i] = least_of_block(column_terms(tile, axis, i * block), block);
    for (int top = 0; top < tile->dst.height; top += block, origins++) {
        __m512i least[2];
        for (int axis = 0; axis < 2; axis++) {
            const uint32_t row = least_of_block(tile->points->rows[axis] + top, block);
            least[axis] =
                _mm512_add_epi32(vops_load512(columns[axis]), _mm512_set1_epi32((int32_t)row));
        }
        const __m512i along =
            _mm512_madd_epi16(whole_part(least[0]), _mm512_set1_epi32(pixel_bytes));
        const __m512i down =
            _mm512_mullo_epi32(whole_part(least[1]), _mm512_set1_epi32((int32_t)tile->src_stride));
        vops_store512(origins->offsets, _mm512_add_epi32(along, down));
        vops_store512(origins->x, origin_for(least[0], taps));
        vops_store512(origins->y, origin_for(least[1], taps));
    }
}

/* A block's pixels are taken 16 at a time, row by row. These give the terms of such a part. */

VOPS_INLINE __m512i spread_columns(const uint32_t *terms, int block)
{
    return block == 8 ? _mm512_broadcast_i32x8(vops_load256(terms))
                      : _mm512_broadcast_i32x4(vops_load128(terms));
}

VOPS_INLINE __m512i spread_rows(const uint32_t *terms, int part, int block)
{
    const __m512i rows = _mm512_srli_epi32(vops_count_32_bits(), block == 8 ? 3 : 2);
    return _mm512_permutexvar_epi32(
        rows, _mm512_maskz_loadu_epi32(vops_first_places(16 / block), terms + part * 16 / block));
}

/* From the first block, rounded to 15 bits of fraction. */
VOPS_INLINE __m512i part_from_least(const Tile *tile, int axis, int part, int block)
{
    const uint32_t *columns = column_terms(tile, axis, 0), *rows = tile->points->rows[axis];
    const uint32_t least = least_of_block(columns, block) + least_of_block(rows, block);
    const __m512i terms =
        _mm512_add_epi32(spread_columns(columns, block), spread_rows(rows, part, block));
    const __m512i start = _mm512_set1_epi32((int32_t)(least - (1 << DROPPED_BITS) / 2));
    return _mm512_srli_epi32(_mm512_sub_epi32(terms, start), DROPPED_BITS);
}

/* The low halves of two vectors' 32-bit places, in turns. */
VOPS_INLINE __m512i interleave_words(__m512i first, __m512i second)
{
    return _mm512_mask_blend_epi16(0xAAAAAAAA, first, _mm512_slli_epi32(second, 16));
}

/* A 32-bit place has two grey pixels, two rows apart, or two channels of one pixel. */
VOPS_INLINE Pattern make_pattern(const Tile *tile, int vector, int pixel_bytes)
{
    const int block = wide_block_side(pixel_bytes);
    __m512i low[2], whole[2];
    for (int axis = 0; axis < 2; axis++) {
        const __m512i first = part_from_least(tile, axis, 2 * vector, block);
        const __m512i second =
            pixel_bytes == 1 ? part_from_least(tile, axis, 2 * vector + 1, block) : first;
        low[axis] = interleave_words(first, second);
        whole[axis] = interleave_words(_mm512_srli_epi32(first, 15), _mm512_srli_epi32(second, 15));
    }
    const uint32_t neighbours = pixel_bytes * 0x01000100 + (pixel_bytes > 1 ? 0x01010000 : 0);
    const __m512i along =
        _mm512_add_epi16(_mm512_mullo_epi16(whole[0], _mm512_set1_epi8((char)pixel_bytes)),
                         _mm512_set1_epi32((int32_t)neighbours));
    const __m512i pitch = _mm512_set1_epi8((char)wide_table_pitch(pixel_bytes));
    Pattern pattern = {fraction_of(low[0]), low[1]};
    for (int odd = 0; odd < 2; odd++) {
        const __m512i row = _mm512_add_epi16(whole[1], _mm512_set1_epi16(!odd));
        pattern.places[odd] =
            _mm512_add_epi16(along, _mm512_mullo_epi16(_mm512_srli_epi16(row, 1), pitch));
    }
    return pattern;
}

/* Gives the bytes in the order of packing the two vectors. */
VOPS_INLINE __m512i blend_block(const Table *table, const Constants *constants, uint32_t x,
                                uint32_t y, int pixel_bytes, int taps)
{
    const Taps first = place_taps(&constants->patterns[0], x, y, pixel_bytes);
    const __m512i levels = blend(table, &first, taps, 0, pixel_bytes);
    if (pixel_bytes == 1) {
        const Taps second = place_taps(&constants->patterns[1], x, y, 1);
        return _mm512_packus_epi16(levels, blend(table, &second, taps, 0, 1));
    }
    return _mm512_packus_epi16(
        levels, pixel_bytes == 2 ? levels : blend(table, &first, taps, 2, pixel_bytes));
}

/* The byte of each 32-bit place that starts at this bit, in all four of its bytes. */
VOPS_INLINE __m512i byte_at(int bit)
{
    return _mm512_set1_epi64((int64_t)(0x0101010101010101 * bit + 0x2020202000000000));
}

/* Nearest must pick the very pixels of the definition, so it takes each block's own terms. A 32-bit
 * place gives a grey pixel of each of the four parts, or one colour pixel. */
VOPS_INLINE __m512i copy_block(const Table *table, const Constants *constants, __m512i x, __m512i y,
                               int pixel_bytes)
{
    const int pitch = wide_table_pitch(pixel_bytes), parts = pixel_bytes == 1 ? 4 : 1;
    const __m512i column_bits = byte_at(VOPS_WARP_FRACTION_BITS);
    const __m512i row_bits = byte_at(VOPS_WARP_FRACTION_BITS - __builtin_ctz(pitch));
    __m512i along =
        _mm512_multishift_epi64_epi8(column_bits, _mm512_add_epi32(x, constants->rows_x[0]));
    __m512i down =
        _mm512_multishift_epi64_epi8(row_bits, _mm512_add_epi32(y, constants->rows_y[0]));
#pragma GCC unroll 4
    for (int part = 1; part < parts; part++) {
        const __mmask64 own = 0x1111111111111111U << part;
        along = _mm512_mask_multishift_epi64_epi8(along, own, column_bits,
                                                  _mm512_add_epi32(x, constants->rows_x[part]));
        down = _mm512_mask_multishift_epi64_epi8(down, own, row_bits,
                                                 _mm512_add_epi32(y, constants->rows_y[part]));
    }
    if (pixel_bytes > 1) {
        const __m512i starts = _mm512_set1_epi64(0x0706050403020100 * pixel_bytes);
        along = _mm512_add_epi8(_mm512_shuffle_epi8(starts, along), _mm512_set1_epi32(0x03020100));
    }
    return look_up(table, along | (down & _mm512_set1_epi8((char)-pitch)));
}

VOPS_INLINE __m512i sample_block(const Tile *tile, const Constants *constants,
                                 const Origins *origins, int index, int pixel_bytes, int taps)
{
    const Table table =
        load_table(tile->src + origins->offsets[index], tile->src_stride, pixel_bytes, taps);
    if (taps > 1)
        return blend_block(&table, constants, origins->x[index], origins->y[index], pixel_bytes,
                           taps);
    const int block = wide_block_side(pixel_bytes);
    const __m512i x = _mm512_sub_epi32(spread_columns(column_terms(tile, 0, index * block), block),
                                       _mm512_set1_epi32((int32_t)origins->x[index]));
    const __m512i y = _mm512_sub_epi32(spread_columns(column_terms(tile, 1, index * block), block),
                                       _mm512_set1_epi32((int32_t)origins->y[index]));
    return copy_block(&table, constants, x, y, pixel_bytes);
}

/* Where sample_block leaves the byte that is number k (a part or a channel) of 32-bit place i. */
VOPS_INLINE int sampled_byte(int i, int k, int taps)
{
    return taps == 1 ? 4 * i + k : i / 4 * 16 + k / 2 * 8 + i % 4 * 2 + k % 2;
}

/* For grey, four rows of a strip from its two blocks. For colour, a row from that of its four
 * blocks. All arguments are constants, and so is the result. */
VOPS_INLINE __m512i store_order(int half, int pixel_bytes, int taps)
{
    uint8_t order[64];
#pragma GCC unroll 64
    for (int i = 0; i < 64; i++) {
        const int x = i % WIDE_STRIP, y = 4 * half + i / WIDE_STRIP;
        order[i] = pixel_bytes == 1 ? x / 8 * 64 + sampled_byte(y % 2 * 8 + x % 8, y / 2, taps)
                                    : sampled_byte(i / pixel_bytes % 16, i % pixel_bytes, taps);
    }
    return vops_load512(order);
}

VOPS_INLINE void store_strip(uint8_t *to, ptrdiff_t stride, __m512i blocks[4],
                             const __m512i orders[2], int pixel_bytes)
{
    if (pixel_bytes == 1) {
        for (int half = 0; half < 2; half++)
            vops_store_quarters(to + 4 * half * stride, stride,
                                _mm512_permutex2var_epi8(blocks[0], orders[half], blocks[1]));
        return;
    }
    vops_transpose_quarters(blocks);
    for (int y = 0; y < 4; y++, to += stride) {
        const __m512i row = _mm512_permutexvar_epi8(orders[0], blocks[y]);
        if (pixel_bytes == 4)
            vops_store512(to, row);
        else
            vops_store256(to, _mm512_castsi512_si256(row));
        if (pixel_bytes == 3)
            vops_store128(to + 32, _mm512_extracti32x4_epi32(row, 2));
    }
}

VOPS_INLINE void sample_tile(Tile tile, int pixel_bytes, int taps)
{
    const int block = wide_block_side(pixel_bytes), in_strip = WIDE_STRIP / block;
    Origins origins[MOST_BLOCKS_DOWN];
    find_origins(&tile, pixel_bytes, taps, origins);
    Constants constants = {
        .store_order = {store_order(0, pixel_bytes, taps), store_order(1, pixel_bytes, taps)}};
    for (int i = 0; taps > 1 && i < (pixel_bytes == 1 ? 2 : 1); i++)
        constants.patterns[i] = make_pattern(&tile, i, pixel_bytes);

    for (int top = 0; top < tile.dst.height; top += block) {
        for (int part = 0; taps == 1 && part < block * block / 16; part++) {
            constants.rows_x[part] = spread_rows(tile.points->rows[0] + top, part, block);
            constants.rows_y[part] = spread_rows(tile.points->rows[1] + top, part, block);
        }
        prefetch_share(&tile, top, block, pixel_bytes);
        for (int first = 0; first < tile.dst.width / block; first += in_strip) {
            __m512i blocks[4];
#pragma GCC unroll 4
            for (int i = 0; i < in_strip; i++)
                blocks[i] = sample_block(&tile, &constants, &origins[top / block], first + i,
                                         pixel_bytes, taps);
            store_strip(vops_plane_row(&tile.dst, top) + first * block * pixel_bytes,
                        tile.dst.stride, blocks, constants.store_order, pixel_bytes);
        }
    }
}

VOPS_INLINE void sample_with_taps(Tile tile, int pixel_bytes, int taps)
{
    if (pixel_bytes == 1)
        sample_tile(tile, 1, taps);
    else if (pixel_bytes == 2)
        sample_tile(tile, 2, taps);
    else if (pixel_bytes == 3)
        sample_tile(tile, 3, taps);
    else
        sample_tile(tile, 4, taps);
}

void vops_warp_sample_tables_avx512(const VopsWarpPlane *plane, Tile tile)
{
    if (plane->map->taps == 1)
        sample_with_taps(tile, plane->pixel_bytes, 1);
    else if (plane->map->taps == 2)
        sample_with_taps(tile, plane->pixel_bytes, 2);
    else
        sample_with_taps(tile, plane->pixel_bytes, 4);
}

const VopsWarpEngine vops_warp_tables_avx512 = {
    .base = {"warp/tables-avx512", VOPS_CPU_AVX512, suits},
    .bands = &vops_warp_tiled_bands,
    .shortcut = VOPS_WARP_TABLES,
};
