/* Bilinear sampling of pixels of 2 to 4 bytes, for an affine map that shrinks but
 * little.
 *
 * As in blocks_avx2.c, the taps are looked up in registers. Here a block is a quad of 2x2 pixels,
 * and each row of its table has a lane to itself. A strip is two groups wide and two rows high. Its
 * parts 0 and 1 are the vectors with the quads (0, 2) and (1, 3), and the other two follow. */
#include "warp/windows_avx2.h"

enum {
    PARTS = 4,
    TAPS = 2,
    TABLE_ROWS = QUAD + TAPS,
    MOST_STRIPS = MOST_TILE_WIDTH / QUAD_STRIP,
    /* A position in a table has its whole part in the top two bits. What falls off would cancel. */
    WHOLE_BITS = 2,
    TO_TOP = 32 - WHOLE_BITS - VOPS_WARP_FRACTION_BITS,
};

/* Constants where they are given, so that each combination gets its own loop. */
typedef struct Kind {
    int pixel_bytes;
    VopsSampleType type;
} Kind;

/* Of the pixels of a part, or the terms that add up to them. */
typedef struct Positions {
    __m256i x, y;
} Positions;

/* A strip's column terms. */
typedef struct Strip {
    ColumnTerms least; /* of each quad */
    Positions parts[PARTS];
} Strip;

/* Any window has one even and one odd row. Each pixel is at the start of a 32-bit place. */
typedef struct Taps {
    __m256i left[2], right[2];
} Taps;

static bool suits(const void *job)
{
    const VopsWarpPlane *plane = job;
    const VopsWarpMap *map = plane->map;
    return plane->pixel_bytes >= 2 && plane->pixel_bytes <= 4 && map->taps == TAPS &&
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

/* For each place, four bytes of the row from the pixel that it numbers. */
VOPS_INLINE __m256i look_up(__m256i row, __m256i columns, int offset, int pixel_bytes)
{
    if (pixel_bytes == 4)
        return _mm256_castps_si256(_mm256_permutevar_ps(
            _mm256_castsi256_ps(row), _mm256_add_epi32(columns, _mm256_set1_epi32(offset))));
    __m256i size = _mm256_set1_epi8((char)pixel_bytes);
    /* Else the compiler makes four instructions of the one. */
    __asm__("" : "+x"(size));
    const __m256i bytes = _mm256_set1_epi32(0x03020100 + 0x01010101 * offset * pixel_bytes);
    return _mm256_shuffle_epi8(row, _mm256_add_epi8(_mm256_mullo_epi32(columns, size), bytes));
}

/* The second where a place's top bit is set. */
VOPS_INLINE __m256i choose(__m256i first, __m256i second, __m256i signs)
{
    return _mm256_castps_si256(_mm256_blendv_ps(
        _mm256_castsi256_ps(first), _mm256_castsi256_ps(second), _mm256_castsi256_ps(signs)));
}

VOPS_INLINE Taps find_taps(const WindowRows *rows, const Windows *origins, int part, Positions at,
                           int pixel_bytes)
{
    __m256i table[TABLE_ROWS];
    for (int row = 0; row < TABLE_ROWS; row++)
        table[row] = load_windows(rows->starts[row], origins, LANE_BYTES, part);
    const __m256i columns = _mm256_srli_epi32(at.x, 32 - WHOLE_BITS);
    const __m256i lower[2] = {_mm256_add_epi32(at.y, _mm256_set1_epi32(1 << (32 - WHOLE_BITS))),
                              at.y};
    Taps taps;
    for (int odd = 0; odd < 2; odd++) {
        taps.left[odd] = choose(look_up(table[odd], columns, 0, pixel_bytes),
                                look_up(table[odd + 2], columns, 0, pixel_bytes), lower[odd]);
        taps.right[odd] =
            pixel_bytes == 2 ? _mm256_srli_epi32(taps.left[odd], 16)
                             : choose(look_up(table[odd], columns, 1, pixel_bytes),
                                      look_up(table[odd + 2], columns, 1, pixel_bytes), lower[odd]);
    }
    return taps;
}

/* The odd row's weight is the distance to the nearest even row. This gives it with 31 bits of
 * fraction, and a sign. */
VOPS_INLINE __m256i from_even_row(__m256i y)
{
    return _mm256_add_epi32(y, y);
}

VOPS_INLINE __m256i weigh_words(Taps taps, __m256i weights[2][2], int shift)
{
    __m256i rows[2];
    for (int odd = 0; odd < 2; odd++)
        rows[odd] = _mm256_add_epi16(
            _mm256_mulhi_epu16(_mm256_slli_epi16(taps.left[odd], shift), weights[odd][0]),
            _mm256_mulhi_epu16(_mm256_slli_epi16(taps.right[odd], shift), weights[odd][1]));
    return _mm256_add_epi16(rows[0], rows[1]);
}

/* Two channels are blended as one 16-bit number, and the lower once more by itself. That result is
 * then what has to be taken off the first. */
VOPS_INLINE __m256i blend_bytes(Taps taps, Positions at)
{
    const __m256i right = repeat_high_half(_mm256_slli_epi32(at.x, WHOLE_BITS));
    const __m256i half_odd = repeat_high_half(_mm256_abs_epi32(from_even_row(at.y)));
    const __m256i odd = _mm256_adds_epu16(half_odd, half_odd);
    __m256i weights[2][2];
    weights[1][1] = _mm256_mulhi_epu16(right, odd);
    weights[1][0] = _mm256_sub_epi16(odd, weights[1][1]);
    weights[0][1] = _mm256_sub_epi16(right, weights[1][1]);
    weights[0][0] = _mm256_subs_epu16(~right, weights[1][0]);
    /* Half a level, and the two steps that four products lose on average. */
    const __m256i rounding = _mm256_set1_epi16(128 + 2);
    const __m256i low =
        _mm256_srli_epi16(_mm256_add_epi16(weigh_words(taps, weights, 8), rounding), 8);
    const __m256i high =
        _mm256_sub_epi16(_mm256_add_epi16(weigh_words(taps, weights, 0), rounding), low);
    return low | (high & _mm256_set1_epi16(-256));
}

/* The 16 bits from this one on, or the whole place. */
VOPS_INLINE __m256 sample_of(__m256i places, VopsSampleType type, int bit)
{
    if (type == VOPS_F32)
        return _mm256_castsi256_ps(places);
    return _mm256_cvtepi32_ps(bit ? _mm256_srli_epi32(places, bit)
                                  : _mm256_and_si256(places, _mm256_set1_epi32(UINT16_MAX)));
}

VOPS_INLINE __m256 mix(__m256 first, __m256 second, __m256 weight)
{
    /* Not by their difference, which might overflow, and would make a NaN of two infinities. */
    return _mm256_fmadd_ps(second, weight,
                           _mm256_mul_ps(first, _mm256_sub_ps(_mm256_set1_ps(1), weight)));
}

VOPS_INLINE __m256 blend_floats(Taps taps, Positions at, VopsSampleType type, int bit)
{
    const __m256 right = _mm256_mul_ps(_mm256_cvtepi32_ps(at.x & _mm256_set1_epi32(INT32_MAX >> 1)),
                                       _mm256_set1_ps(0x1p-30F));
    const __m256 odd = _mm256_andnot_ps(
        _mm256_set1_ps(-0.0F),
        _mm256_mul_ps(_mm256_cvtepi32_ps(from_even_row(at.y)), _mm256_set1_ps(0x1p-31F)));
    __m256 rows[2];
    for (int i = 0; i < 2; i++)
        rows[i] =
            mix(sample_of(taps.left[i], type, bit), sample_of(taps.right[i], type, bit), right);
    return mix(rows[0], rows[1], odd);
}

/* A blend is never negative, but a sample beyond the depth must still saturate. */
VOPS_INLINE __m256i blend_words(Taps taps, Positions at, int pixel_bytes, int top)
{
    __m256i levels = _mm256_setzero_si256();
    for (int bit = 0; bit < 8 * pixel_bytes; bit += 16) {
        const __m256 raised =
            _mm256_add_ps(blend_floats(taps, at, VOPS_U16, bit), _mm256_set1_ps(0.5F));
        levels |= _mm256_slli_epi32(_mm256_cvttps_epi32(raised), bit);
    }
    return _mm256_min_epu16(levels, _mm256_set1_epi16((int16_t)top));
}

VOPS_INLINE __m256i blend_part(Taps taps, Positions at, Kind kind, int top)
{
    if (kind.type == VOPS_U8)
        return blend_bytes(taps, at);
    if (kind.type == VOPS_U16)
        return blend_words(taps, at, kind.pixel_bytes, top);
    return _mm256_castps_si256(blend_floats(taps, at, VOPS_F32, 0));
}

VOPS_INLINE void store_parts(uint8_t *to, ptrdiff_t stride, const __m256i parts[2], int pixel_bytes,
                             int room)
{
    const __m256i closing = closing_shuffle(pixel_bytes);
    store_places(to, _mm256_unpacklo_epi64(parts[0], parts[1]), closing, pixel_bytes, room);
    store_places(to + stride, _mm256_unpackhi_epi64(parts[0], parts[1]), closing, pixel_bytes,
                 room);
}

VOPS_INLINE void sample_two_rows(const Tile *tile, const Strip *strips, const Windows *origins,
                                 int y, Kind kind, int top)
{
    const int pixel_bytes = kind.pixel_bytes, count = tile->dst.width / QUAD_STRIP;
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
            parts[i] = blend_part(find_taps(&rows, origins, i, at, pixel_bytes), at, kind, top);
            prefetch_line(next->src, *lines++);
            if (i % 2) {
                prefetch_line(out + i / 2 * tile->dst.stride, next->dst_ahead);
                store_parts(out, tile->dst.stride, parts + i - 1, pixel_bytes,
                            QUAD_STRIP - i / 2 * GROUP);
                out += GROUP * pixel_bytes;
            }
        }
    }
}

VOPS_INLINE void sample_tile(Tile tile, Kind kind, int top)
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
            place_windows(&origins[y / QUAD][i], &strips[i].least, row_x, row_y, kind.pixel_bytes,
                          tile.src_stride, true);
    }
    for (int y = 0; y < tile.dst.height; y += QUAD)
        sample_two_rows(&tile, strips, origins[y / QUAD], y, kind, top);
}

VOPS_INLINE void sample_with_size(const VopsWarpPlane *plane, Tile tile, int pixel_bytes)
{
    if (plane->type == VOPS_U8 || pixel_bytes == 3)
        sample_tile(tile, (Kind){pixel_bytes, VOPS_U8}, 0);
    else if (plane->type == VOPS_U16 || pixel_bytes == 2)
        sample_tile(tile, (Kind){pixel_bytes, VOPS_U16}, plane->top);
    else
        sample_tile(tile, (Kind){pixel_bytes, VOPS_F32}, 0);
}

void vops_warp_sample_quads_avx2(const VopsWarpPlane *plane, Tile tile)
{
    if (plane->pixel_bytes == 2)
        sample_with_size(plane, tile, 2);
    else if (plane->pixel_bytes == 3)
        sample_with_size(plane, tile, 3);
    else
        sample_with_size(plane, tile, 4);
}

const VopsWarpEngine vops_warp_quads_avx2 = {
    .base = {"warp/quads-avx2", VOPS_CPU_AVX2, suits},
    .bands = &vops_warp_tiled_bands,
    .shortcut = VOPS_WARP_QUADS,
};
