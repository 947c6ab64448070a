/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For a tile whose taps lie too far apart to be sampled in place or copied as one patch. Each
 * pixel's window is copied by itself, and they are laid side by side. */
#include "warp/tile_avx2.h"

/* How the border repeats along one axis. */
typedef struct Folding {
    int period;       /* 0 = it does not */
    double frequency; /* likewise */
    int mirror;       /* a window that starts at i in a mirror image is the one at mirror - i */
    int last;         /* where the last window starts that may be copied in lanes */
} Folding;

/* A group's windows along one axis. */
typedef struct Starts {
    int32_t taps[GROUP], fractions[GROUP];
} Starts;

typedef struct Folded {
    __m256i taps;
    __m256i mirrored, whole; /* masks; a whole window lies in one copy of the source */
} Folded;

static Folding find_folding(VopsBorder border, int length, int taps, int reach)
{
    Folding folding = {.mirror = INT32_MAX, .last = length - reach};
    if (border == VOPS_BORDER_WRAP) {
        folding.period = length;
    } else if (border == VOPS_BORDER_REFLECT) {
        folding.period = 2 * length;
        folding.mirror = folding.period - taps;
    } else if (border == VOPS_BORDER_REFLECT101) {
        folding.period = 2 * length - 2;
        folding.mirror = folding.period - taps + 1;
    }
    folding.frequency = folding.period ? 1.0 / folding.period : 0;
    return folding;
}

VOPS_INLINE __m128i whole_periods(__m128i taps, double frequency)
{
    return _mm256_cvttpd_epi32(
        _mm256_floor_pd(_mm256_mul_pd(_mm256_cvtepi32_pd(taps), _mm256_set1_pd(frequency))));
}

/* Round-off may leave a window one period too far, and it then only fails to be whole. */
VOPS_INLINE Folded fold(const Starts *starts, const Folding *folding)
{
    const __m256i periods =
        _mm256_set_m128i(whole_periods(vops_load128(starts->taps + 4), folding->frequency),
                         whole_periods(vops_load128(starts->taps), folding->frequency));
    const __m256i direct =
        _mm256_sub_epi32(vops_load256(starts->taps),
                         _mm256_mullo_epi32(periods, _mm256_set1_epi32(folding->period)));
    Folded folded = {.mirrored =
                         _mm256_cmpgt_epi32(direct, _mm256_set1_epi32(folding->mirror / 2))};
    folded.taps = _mm256_blendv_epi8(
        direct, _mm256_sub_epi32(_mm256_set1_epi32(folding->mirror), direct), folded.mirrored);
    folded.whole =
        _mm256_andnot_si256(_mm256_srai_epi32(folded.taps, 31),
                            _mm256_cmpgt_epi32(_mm256_set1_epi32(folding->last + 1), folded.taps));
    return folded;
}

/* Taps and weights are symmetric, so a mirrored window only needs its fraction mirrored. */
VOPS_INLINE __m256i folded_fractions(const Starts *starts, __m256i mirrored)
{
    return (vops_load256(starts->fractions) ^ mirrored) & _mm256_set1_epi32(VOPS_WARP_ONE - 1);
}

VOPS_INLINE void find_starts(const VopsWarpMap *map, int x, int y, int room, Starts *across,
                             Starts *down)
{
    for (int i = 0; i < GROUP; i++) {
        const VopsWarpPosition position = vops_warp_position(map, x + vops_min(i, room - 1), y);
        across->taps[i] = vops_warp_first_tap(position.x);
        across->fractions[i] = (int32_t)position.x;
        down->taps[i] = vops_warp_first_tap(position.y);
        down->fractions[i] = (int32_t)position.y;
    }
}

/* The positions of a group's windows, from the one of this number on. Places past the room get 0.
 */
VOPS_INLINE __m256i places_in_patch(int first, int room, int taps)
{
    const __m256i numbers =
        _mm256_add_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32(first));
    return _mm256_slli_epi32(numbers, __builtin_ctz(taps * VOPS_WARP_ONE)) &
           vops_first_of_eight(room);
}

/* Fills in the terms, and lists where the whole windows start. They are so scattered that each is
 * likely to miss the cache, so all are asked for before any is copied. */
VOPS_INLINE void find_windows(const VopsWarpPlane *plane, VopsRect rect, int taps, Points *points,
                              const uint8_t **found)
{
    const VopsWarpMap map = *plane->map;
    const VopsPlane src = plane->src;
    const int pixel_bytes = plane->pixel_bytes;
    const int reach = vops_div_up((int)vops_round_up(taps * pixel_bytes, LANE_BYTES), pixel_bytes);
    const Folding columns = find_folding(plane->border, src.width, taps, reach);
    const Folding rows = find_folding(plane->border, src.height, taps, taps);
    for (int y = 0; y < rect.height; y++, found += rect.width) {
        for (int x = 0; x < rect.width; x += GROUP) {
            Starts across, down;
            find_starts(&map, rect.x + x, rect.y + y, rect.width - x, &across, &down);
            const Folded left = fold(&across, &columns), top = fold(&down, &rows);
            const __m256i whole = left.whole & top.whole;
            ColumnTerms *terms = &points->columns[y][x / GROUP];
            vops_store256(terms->x, folded_fractions(&across, left.mirrored & whole) |
                                        places_in_patch(y * rect.width + x, rect.width - x, taps));
            vops_store256(terms->y, folded_fractions(&down, top.mirrored & whole));

            int32_t column[GROUP], row[GROUP];
            vops_store256(column, left.taps | ~whole);
            vops_store256(row, top.taps);
            for (int i = 0; i < GROUP; i++) {
                const uint8_t *start =
                    column[i] < 0 ? NULL : vops_plane_row(&src, row[i]) + column[i] * pixel_bytes;
                found[x + i] = start;
                for (int tap = 0; start && tap < taps; tap++)
                    vops_prefetch(start, tap * src.stride);
            }
        }
    }
}

/* What spills into the next window is soon written over. */
VOPS_INLINE void copy_in_lanes(const VopsPlane *window, const uint8_t *from, ptrdiff_t stride,
                               int bytes, int taps)
{
    int done = 0;
    do {
        for (int row = 0; row < taps; row++)
            vops_store128(vops_plane_row(window, row) + done,
                          vops_load128(from + row * stride + done));
        done += LANE_BYTES;
    } while (done < bytes);
}

VOPS_INLINE void copy_windows(const VopsWarpPlane *plane, VopsRect rect, VopsPlane window,
                              Points *points, int taps)
{
    const uint8_t *found[MOST_SCATTERED_PIXELS + GROUP] = {0};
    find_windows(plane, rect, taps, points, found);
    const ptrdiff_t stride = plane->src.stride;
    const int bytes = taps * plane->pixel_bytes;
    for (int i = 0; i < rect.width * rect.height; i++, window.data += bytes) {
        if (found[i]) {
            copy_in_lanes(&window, found[i], stride, bytes, taps);
            continue;
        }
        const VopsWarpPosition position =
            vops_warp_position(plane->map, rect.x + i % rect.width, rect.y + i / rect.width);
        vops_warp_copy_window_avx2(plane, vops_warp_first_tap(position.x),
                                   vops_warp_first_tap(position.y), window);
    }
}

ptrdiff_t vops_warp_copy_scattered_windows_avx2(const VopsWarpPlane *plane, VopsRect rect,
                                                uint8_t *patch, Points *points)
{
    const int taps = plane->map->taps;
    const VopsPlane first = {patch,
                             rect.width * rect.height * taps * plane->pixel_bytes + LANE_BYTES,
                             taps, taps, plane->src.channels};
    points->shared_columns = false;
    memset(points->rows, 0, sizeof points->rows);
    if (taps == 1)
        copy_windows(plane, rect, first, points, 1);
    else if (taps == 2)
        copy_windows(plane, rect, first, points, 2);
    else
        copy_windows(plane, rect, first, points, 4);
    return first.stride;
}
