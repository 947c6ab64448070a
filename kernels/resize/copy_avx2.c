/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The nearest methods. Each 16 bytes of an output row are shuffled together from a few loads of
 * 16, by a table that serves any ratio and any small pixel. */
#include <stdlib.h>

#include "core/avx2.h"
#include "core/status.h"
#include "resize/plan.h"

enum {
    ROWS_AT_ONCE = 4,
    LARGEST_SHUFFLED_PIXEL = 15
};

/* One load for each lane of an output vector, and the bytes to take from them. */
typedef struct Pick {
    uint8_t shuffle[32];
    int32_t offsets[2];
} Pick;

typedef struct Tables {
    int loads;        /* for each output vector */
    Pick *picks;      /* NULL where pixels are copied one by one */
    int roomy_pixels; /* the first so many of a row, whose moves stay inside it and its source */
} Tables;

static int pixel_bytes(const VopsResize *plan)
{
    return plan->channels << plan->src.type;
}

static void shuffle_rows(const Tables *tables, int bytes, const uint8_t *const *from,
                         uint8_t *const *to)
{
    const uint8_t *src[ROWS_AT_ONCE] = {from[0], from[1], from[2], from[3]};
    const int loads = tables->loads;
    const Pick *pick = tables->picks;
    for (int done = 0; done < bytes; done += 32) {
        __m256i picked[ROWS_AT_ONCE] = {0};
        for (const Pick *end = pick + loads; pick < end; pick++)
            for (int i = 0; i < ROWS_AT_ONCE; i++) {
                const __m256i loaded =
                    vops_load_lanes(src[i] + pick->offsets[0], src[i] + pick->offsets[1]);
                picked[i] = _mm256_or_si256(
                    picked[i], _mm256_shuffle_epi8(loaded, vops_load256(pick->shuffle)));
            }
        for (int i = 0; i < ROWS_AT_ONCE; i++)
            vops_store256(to[i] + vops_min(done, bytes - 32), picked[i]);
    }
}

/* Of 32 bytes or more. */
VOPS_INLINE void copy_vectors(uint8_t *to, const uint8_t *from, size_t bytes)
{
    for (size_t at = 0; at < bytes - 32; at += 32) {
        __asm__("" : "+r"(at)); /* or the compiler calls memcpy */
        vops_store256(to + at, vops_load256(from + at));
    }
    vops_store256(to + bytes - 32, vops_load256(from + bytes - 32));
}

/* On Zen 3 memcpy is many times slower where the two lie just over whole pages apart. */
static void copy_row(uint8_t *to, const uint8_t *from, size_t bytes)
{
    if (bytes >= 32 && ((uintptr_t)to - (uintptr_t)from - 1) % 4096 < 31)
        copy_vectors(to, from, bytes);
    else
        memcpy(to, from, bytes);
}

/* The bytes that one load and store move for a pixel, or 0 if it takes several. The next pixel
 * overwrites any excess. */
static int move_for(int pixel)
{
    return pixel <= 16 ? 16 : pixel <= 32 ? 32 : 0;
}

VOPS_INLINE void copy_in_moves(const VopsResize *plan, const uint8_t *from, uint8_t *to, int move)
{
    const size_t pixel = pixel_bytes(plan);
    const VopsResizeWindow *window = plan->x.windows, *end = window + plan->x.out;
    const VopsResizeWindow *roomy = window + ((const Tables *)plan->tables)->roomy_pixels;
#pragma GCC unroll 4
    for (; window < roomy; window++, to += pixel) {
        const uint8_t *source = from + window->start * pixel;
        if (move == 16)
            vops_store128(to, vops_load128(source));
        else if (move == 32)
            vops_store256(to, vops_load256(source));
        else
            copy_vectors(to, source, pixel);
    }
    for (; window < end; window++, to += pixel)
        memcpy(to, from + window->start * pixel, pixel);
}

static void copy_pixels(const VopsResize *plan, const uint8_t *from, uint8_t *to)
{
    const int pixel = pixel_bytes(plan);
    if (plan->x.identity)
        copy_row(to, from, (size_t)plan->x.out * pixel);
    else if (move_for(pixel) == 16)
        copy_in_moves(plan, from, to, 16);
    else if (move_for(pixel) == 32)
        copy_in_moves(plan, from, to, 32);
    else
        copy_in_moves(plan, from, to, 0);
}

static bool repeats_row_above(const VopsResize *plan, int y0, int y)
{
    return y > y0 && plan->y.windows[y].start == plan->y.windows[y - 1].start;
}

static void run_rows(const VopsResize *plan, const VopsResizePlane *plane, int y0, int y1,
                     void *scratch)
{
    (void)scratch;
    const Tables *tables = plan->tables;
    const int bytes = plan->x.out * pixel_bytes(plan);
    for (int y = y0; y < y1;) {
        const int first = y;
        const uint8_t *from[ROWS_AT_ONCE];
        uint8_t *to[ROWS_AT_ONCE];
        int count = 0;
        for (; y < y1 && count < ROWS_AT_ONCE; y++)
            if (!repeats_row_above(plan, y0, y)) {
                from[count] = vops_plane_row(&plane->src, plan->y.windows[y].start);
                to[count++] = vops_plane_row(&plane->dst, y);
            }
        for (int i = 0; !tables->picks && i < count; i++)
            copy_pixels(plan, from[i], to[i]);
        if (tables->picks && count > 0) {
            for (int i = count; i < ROWS_AT_ONCE; i++) {
                from[i] = from[0];
                to[i] = to[0];
            }
            shuffle_rows(tables, bytes, from, to);
        }
        for (int row = first; row < y; row++)
            if (repeats_row_above(plan, y0, row))
                copy_row(vops_plane_row(&plane->dst, row), vops_plane_row(&plane->dst, row - 1),
                         bytes);
    }
}

/* Covers the sources of the 16 output bytes from at on with as few loads as can be, and returns
 * how many. Fills in that lane of the picks, if there are any. */
static int pick_lane(const VopsResize *plan, int at, Pick *picks, int lane)
{
    const int pixel = pixel_bytes(plan), last_offset = plan->x.in * pixel - 16;
    int sources[16], loads = 0;
    for (int i = 0, x = at / pixel, byte = at % pixel; i < 16; i++) {
        sources[i] = plan->x.windows[x].start * pixel + byte;
        if (++byte == pixel)
            x++, byte = 0;
    }
    for (int left = 16; left > 0; loads++) {
        int offset = last_offset;
        for (int i = 0; i < 16; i++)
            offset = vops_min(offset, sources[i]);
        for (int i = 0; i < 16; i++) {
            if (sources[i] - offset >= 16)
                continue;
            if (picks) {
                picks[loads].offsets[lane] = offset;
                picks[loads].shuffle[16 * lane + i] = (uint8_t)(sources[i] - offset);
            }
            sources[i] = INT32_MAX;
            left--;
        }
    }
    return loads;
}

/* Where a lane of the output row starts. The last vector overlaps the one before. */
static int lane_start(int lane, int bytes)
{
    return vops_min(lane / 2 * 32, bytes - 32) + lane % 2 * 16;
}

static int count_roomy_pixels(const VopsResizeAxis *axis, int pixel)
{
    const int moved = vops_max(vops_div_up(move_for(pixel), pixel), 1);
    int x = 0;
    while (x + moved <= axis->out && axis->windows[x].start + moved <= axis->in)
        x++;
    return x;
}

static VopsStatus prepare(VopsResize *plan)
{
    Tables *tables = plan->tables;
    const int pixel = pixel_bytes(plan), bytes = plan->x.out * pixel;
    plan->nanos = 0.1 * bytes * plan->y.out;
    plan->band_rows = ROWS_AT_ONCE;
    tables->roomy_pixels = count_roomy_pixels(&plan->x, pixel);
    if (plan->x.identity || pixel > LARGEST_SHUFFLED_PIXEL || bytes < 32 || plan->x.in * pixel < 16)
        return VOPS_OK;
    const int vectors = vops_div_up(bytes, 32);
    for (int i = 0; i < 2 * vectors; i++)
        tables->loads = vops_max(tables->loads, pick_lane(plan, lane_start(i, bytes), NULL, 0));
    tables->picks = vops_alloc((size_t)vectors * tables->loads, sizeof(Pick));
    if (!tables->picks)
        return VOPS_ERROR_MEMORY;
    for (int i = 0; i < vectors * tables->loads; i++)
        memset(tables->picks[i].shuffle, 0x80, 32); /* which gives zero */
    for (int i = 0; i < 2 * vectors; i++)
        pick_lane(plan, lane_start(i, bytes), tables->picks + i / 2 * tables->loads, i % 2);
    return VOPS_OK;
}

static void release(void *tables)
{
    free(((Tables *)tables)->picks);
}

const VopsResizeEngine vops_resize_copy_avx2 = {
    .base = {"resize/copy-avx2", VOPS_CPU_AVX2, vops_resize_copies},
    .tables_bytes = sizeof(Tables),
    .prepare = prepare,
    .rows = run_rows,
    .release = release,
};
