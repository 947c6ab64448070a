/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Nearest and bilinear sampling of 8-bit grey, straight from a smooth map.
 *
 * The 16x16 source pixels around a block of 8x8 outputs are loaded once, as a table, and the taps
 * are looked up in registers. The table is placed by two corners of the block alone. Whether it
 * holds every tap is checked on the way, and if not, the tile is made again by other means. */
#include "core/avx512.h"
#include "remap/plan.h"

enum {
    BLOCK = 8,
    SIDE = 16, /* of a table */
    PARTS = 4, /* of a block. Each is two rows, with a pixel in each 32-bit place */
    FRACTION_BITS = 10,
    PIXELS_AHEAD = 128, /* of prefetches */
};

typedef struct Table {
    __m512i quarters[4];
    __m512i origin; /* its x and y in turns */
} Table;

/* top and bottom are the block's first and last row of the map. */
VOPS_INLINE void load_table(const VopsPlane *src, const float *top, const float *bottom, int number,
                            Table *table)
{
    const __m128 sum = _mm_add_ps(_mm_castsi128_ps(_mm_loadu_si64(top)),
                                  _mm_castsi128_ps(_mm_loadu_si64(bottom + 2 * (BLOCK - 1))));
    const __m128i origin =
        _mm_cvtps_epi32(_mm_fmsub_ps(sum, _mm_set1_ps(0.5F), _mm_set1_ps((SIDE - 1) / 2.0F)));
    /* A block at the edge of the source may still have all its taps inside. */
    const __m128i inside =
        _mm_min_epi32(_mm_max_epi32(origin, _mm_setzero_si128()),
                      _mm_setr_epi32(src->width - SIDE, src->height - SIDE, 0, 0));
    const uint8_t *from =
        vops_plane_row(src, _mm_extract_epi32(inside, 1)) + _mm_cvtsi128_si32(inside);
    const ptrdiff_t stride = src->stride;
    /* The blocks along a row take turns to fetch the source, each for two rows. */
    vops_prefetch(from, number % BLOCK * 2 * stride + PIXELS_AHEAD);
    vops_prefetch(from, (number % BLOCK * 2 + 1) * stride + PIXELS_AHEAD);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++, from += 4 * stride)
        table->quarters[i] =
            vops_load_quarters(from, from + stride, from + 2 * stride, from + 3 * stride);
    table->origin = _mm512_broadcast_i32x4(_mm_unpacklo_epi64(inside, inside));
}

VOPS_INLINE __m512i look_up(const Table *table, __m512i indices)
{
    const __m512i *q = table->quarters;
    return _mm512_mask_blend_epi8(_mm512_movepi8_mask(indices),
                                  _mm512_permutex2var_epi8(q[0], indices, q[1]),
                                  _mm512_permutex2var_epi8(q[2], indices, q[3]));
}

/* One row's positions, counted from the table's origin. For blending they have a fraction. */
VOPS_INLINE __m512i locate_row(const float *row, const Table *table, bool blends)
{
    vops_prefetch(row, (ptrdiff_t)sizeof(float[2]) * PIXELS_AHEAD);
    const __m512 given = _mm512_loadu_ps(row);
    const __m512i whole = _mm512_cvtps_epi32(
        blends ? _mm512_mul_ps(given, _mm512_set1_ps(1 << FRACTION_BITS)) : given);
    return _mm512_sub_epi32(whole, _mm512_slli_epi32(table->origin, blends ? FRACTION_BITS : 0));
}

/* Each place has the four taps of a pixel, and its x and y as two words. */
VOPS_INLINE __m512i blend(__m512i taps, __m512i positions)
{
    const __m512i fractions =
        _mm512_srli_epi16(_mm512_slli_epi16(positions, 16 - FRACTION_BITS), 1);
    const __m512i across =
        _mm512_mask_blend_epi16(0xAAAAAAAA, fractions, _mm512_slli_epi32(fractions, 16));
    /* The upper and the lower row, in 64ths of a level. */
    const __m512i left = _mm512_maddubs_epi16(taps, _mm512_set1_epi16(64));
    const __m512i rise = _mm512_maddubs_epi16(taps, _mm512_set1_epi16(64 << 8 | (uint8_t)-64));
    const __m512i rows = _mm512_add_epi16(left, _mm512_mulhrs_epi16(rise, across));
    /* From here on only the low word of a place counts. */
    const __m512i fall = _mm512_sub_epi16(_mm512_srli_epi32(rows, 16), rows);
    const __m512i fine =
        _mm512_add_epi16(rows, _mm512_mulhrs_epi16(fall, _mm512_srli_epi32(fractions, 16)));
    return _mm512_mulhrs_epi16(fine, _mm512_set1_epi32(32768 / 64));
}

/* Byte p of each 32-bit place is a pixel of part p. farthest gathers the positions as unsigned
 * words, so that a negative one counts as too far. */
VOPS_INLINE __m512i sample_block(const VopsRemapItem *item, int x, int y, bool blends,
                                 __m512i *farthest)
{
    Table table;
    load_table(&item->first.src, vops_remap_row(item, y) + 2 * x,
               vops_remap_row(item, y + BLOCK - 1) + 2 * x, x / BLOCK, &table);
    __m512i bytes = _mm512_setzero_si512();
#pragma GCC unroll 4
    for (int part = 0; part < PARTS; part++) {
        const __m512i positions = _mm512_packs_epi32(
            locate_row(vops_remap_row(item, y + 2 * part) + 2 * x, &table, blends),
            locate_row(vops_remap_row(item, y + 2 * part + 1) + 2 * x, &table, blends));
        *farthest = _mm512_max_epu16(*farthest, positions);
        __m512i found = _mm512_madd_epi16(_mm512_srli_epi16(positions, blends ? FRACTION_BITS : 0),
                                          _mm512_set1_epi32(SIDE << 16 | 1));
        if (blends) {
            const __m128i repeat =
                _mm_setr_epi8(0, 0, 0, 0, 4, 4, 4, 4, 8, 8, 8, 8, 12, 12, 12, 12);
            const __m512i taps =
                _mm512_add_epi8(_mm512_shuffle_epi8(found, _mm512_broadcast_i32x4(repeat)),
                                _mm512_set1_epi32((SIDE + 1) << 24 | SIDE << 16 | 1 << 8));
            found = blend(look_up(&table, taps), positions);
        }
        bytes = _mm512_or_si512(bytes, _mm512_slli_epi32(found, 8 * part));
    }
    return blends ? bytes : look_up(&table, bytes);
}

/* Picks the first four rows of two blocks that lie side by side. Packing has put two pixels of a
 * part's first row, and then two of its second, into each lane. */
static __m512i store_order(void)
{
    uint8_t order[64];
    for (int i = 0; i < 64; i++) {
        const int row = i / (2 * BLOCK), block = i / BLOCK % 2, column = i % BLOCK;
        const int place = column / 2 * 4 + row % 2 * 2 + column % 2;
        order[i] = 64 * block + 4 * place + row / 2;
    }
    return vops_load512(order);
}

VOPS_INLINE bool sample_blocks(VopsRemapItem item, VopsRect rect, bool blends)
{
    const __m512i upper = store_order(), lower = _mm512_add_epi8(upper, _mm512_set1_epi8(2));
    const __m512i limit = _mm512_set1_epi16(blends ? ((SIDE - 1) << FRACTION_BITS) - 1 : SIDE - 1);
    const ptrdiff_t stride = item.first.dst.stride;
    for (int y = rect.y; y < rect.y + rect.height; y += BLOCK) {
        for (int x = rect.x; x < rect.x + rect.width; x += 2 * BLOCK) {
            __m512i farthest = limit;
            const __m512i left = sample_block(&item, x, y, blends, &farthest);
            const __m512i right = sample_block(&item, x + BLOCK, y, blends, &farthest);
            if (_mm512_cmpneq_epi32_mask(farthest, limit))
                return false;
            uint8_t *to = vops_plane_row(&item.first.dst, y) + x;
            vops_prefetch(to, x / BLOCK % BLOCK * stride + PIXELS_AHEAD);
            vops_prefetch(to, (x / BLOCK % BLOCK + 1) * stride + PIXELS_AHEAD);
            vops_store_quarters(to, stride, _mm512_permutex2var_epi8(left, upper, right));
            vops_store_quarters(to + 4 * stride, stride,
                                _mm512_permutex2var_epi8(left, lower, right));
        }
    }
    return true;
}

bool vops_remap_suits_blocks_avx512(const void *job)
{
    const VopsWarpPlane *plane = job;
    return plane->pixel_bytes == 1 && plane->map->taps <= 2 && plane->src.width >= SIDE &&
           plane->src.height >= SIDE;
}

bool vops_remap_try_blocks_avx512(const VopsRemapItem *item, VopsRect rect)
{
    bool fits = rect.width % (2 * BLOCK) == 0 && rect.height % BLOCK == 0;
    VopsRemapItem one = *item;
    for (int index = 0; fits && index < item->planes; index++) {
        one.first = vops_remap_plane(item, index);
        fits = one.first.map->taps == 2 ? sample_blocks(one, rect, true)
                                        : sample_blocks(one, rect, false);
    }
    return fits;
}
