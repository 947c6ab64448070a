/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the bands in planes with a bit for each pixel, for any width of vector.
 *
 * A square holds one id if each block of 2x2 pixels in it does. So a plane first marks the uneven
 * blocks, and each bit then takes in the bits to its right and below it, in steps that double. The
 * rows of a plane are treated as one long row. What passes from one row into another lands at the
 * picture's sides, which are in a band anyway.
 *
 * The including file defines Words, a vector of 64-bit integers, and find_differences, which gives
 * a bit for each of 64 ids that differs between two places. */
#pragma once

#include <string.h>

#include "bands/plan.h"

enum {
    WORD_BITS = 64,
    VECTOR_WORDS = sizeof(Words) / sizeof(uint64_t),
};

typedef Words PlacedWords __attribute__((aligned(8), may_alias));

/* In words. A plane has a lead before its first row, and room for one more vector after its last.
 */
typedef struct Layout {
    ptrdiff_t pitch, rows, lead, plane;
} Layout;

static Layout lay_out(const VopsBandTask *task)
{
    const ptrdiff_t pitch = vops_div_up(task->truth.plane.width, WORD_BITS);
    const ptrdiff_t rows = pitch * task->truth.plane.height;
    const ptrdiff_t lead = task->reach * pitch + vops_div_up(task->reach, WORD_BITS);
    return (Layout){pitch, rows, lead, lead + rows + VECTOR_WORDS + 1};
}

/* Two planes of bands, the ends of the runs, and two rows. */
static size_t scratch_bytes(const VopsBandTask *task)
{
    const Layout layout = lay_out(task);
    return (2 * layout.plane + layout.rows + 2 * layout.pitch) * sizeof(uint64_t);
}

/* Compares count ids, and fills the words that count + 1 bits need. */
VOPS_INLINE void compare_ids(const uint8_t *a, const uint8_t *b, VopsSampleType type, int count,
                             uint64_t *words)
{
    const ptrdiff_t size = vops_type_size(type), whole = count / WORD_BITS;
    const int rest = count % WORD_BITS;
    for (ptrdiff_t i = 0; i < whole; i++)
        words[i] = find_differences(a + i * WORD_BITS * size, b + i * WORD_BITS * size, type);
    words[whole] = 0;
    if (whole > 0 && rest > 0) {
        /* The last 64 overlap those before them. */
        const ptrdiff_t last = (count - WORD_BITS) * size;
        words[whole] = find_differences(a + last, b + last, type) >> (WORD_BITS - rest);
    }
    for (int x = 0; whole == 0 && x < rest; x++)
        words[0] |= (uint64_t)(memcmp(a + x * size, b + x * size, size) != 0) << x;
}

/* Sets the bit of each block's top left pixel if the block is uneven or leaves the picture. Also
 * adds the pixels that differ from the next in their row to the ends. */
VOPS_INLINE void mark_uneven_blocks(VopsPlane ids, VopsSampleType type, ptrdiff_t pitch,
                                    uint64_t *restrict blocks, uint64_t *restrict ends,
                                    uint64_t *restrict rows)
{
    uint64_t *across = rows, *down = rows + pitch;
    for (int y = 0; y < ids.height; y++, blocks += pitch, ends += pitch) {
        const uint8_t *row = vops_plane_row(&ids, y);
        compare_ids(row, row + vops_type_size(type), type, ids.width - 1, across);
        for (ptrdiff_t i = 0; i < pitch; i++) {
            blocks[i] = across[i];
            ends[i] |= across[i];
        }
        blocks[pitch - 1] |= UINT64_MAX << (ids.width - 1) % WORD_BITS;
        if (y == 0)
            continue;
        compare_ids(row, row - ids.stride, type, ids.width - 1, down);
        for (ptrdiff_t i = 0; i < pitch; i++)
            blocks[i - pitch] |= across[i] | down[i];
    }
    memset(blocks - pitch, 0xFF, pitch * sizeof *blocks);
}

/* Each bit becomes the one that lies so many bits further on, or takes it in. */
VOPS_INLINE void pull_bits(uint64_t *words, ptrdiff_t count, int64_t distance, bool keeps_own)
{
    const uint64_t *from = words + distance / WORD_BITS;
    const int shift = (int)(distance % WORD_BITS);
    for (ptrdiff_t i = 0; i < count; i += VECTOR_WORDS) {
        Words bits = *(const PlacedWords *)(from + i);
        if (shift)
            bits = bits >> shift | *(const PlacedWords *)(from + i + 1) << (WORD_BITS - shift);
        *(PlacedWords *)(words + i) = keeps_own ? bits | *(PlacedWords *)(words + i) : bits;
    }
}

/* Each bit takes in the next length - 1 bits that are a step apart. The words near the end have
 * none to take in, but they are all ones by then. */
static void spread(uint64_t *words, ptrdiff_t count, int64_t step, int length)
{
    for (int covered = 1; covered < length; covered *= 2) {
        const int64_t distance = vops_min(covered, length - covered) * step;
        pull_bits(words, count - distance / WORD_BITS, distance, true);
    }
}

/* Leaves a bit for each pixel in a band, from the plane's very first word on. */
static void mark_bands(VopsIdPlane ids, int reach, Layout layout, uint64_t *plane, uint64_t *ends,
                       uint64_t *rows)
{
    uint64_t *blocks = plane + layout.lead;
    memset(plane, 0xFF, layout.lead * sizeof *plane);
    memset(blocks + layout.rows, 0xFF, (VECTOR_WORDS + 1) * sizeof *plane);
    if (ids.type == VOPS_U8)
        mark_uneven_blocks(ids.plane, VOPS_U8, layout.pitch, blocks, ends, rows);
    else
        mark_uneven_blocks(ids.plane, VOPS_U16, layout.pitch, blocks, ends, rows);
    const int64_t row_bits = layout.pitch * WORD_BITS;
    spread(blocks, layout.rows, 1, 2 * reach);
    spread(blocks, layout.rows, row_bits, 2 * reach);
    /* Each bit moves from the top left corner of its square to the centre. */
    pull_bits(plane, layout.rows, layout.lead * WORD_BITS - reach * (row_bits + 1), false);
}

VOPS_INLINE void add_bits(VopsBandCounts *pixels, uint64_t truth, uint64_t pred)
{
    pixels->hits += __builtin_popcountll(truth & pred);
    pixels->truth += __builtin_popcountll(truth);
    pixels->pred += __builtin_popcountll(pred);
}

/* Counts each run of one pair of ids at its end. */
VOPS_INLINE void count_row(VopsBandTask *task, int y, ptrdiff_t pitch, const uint64_t *truth_bands,
                           const uint64_t *pred_bands, const uint64_t *ends)
{
    VopsBandCounts pixels = {0};
    for (int i = 0; i < pitch; i++) {
        uint64_t truth = truth_bands[i], pred = pred_bands[i];
        for (uint64_t left = ends[i]; left; left &= left - 1) {
            const uint64_t so_far = left ^ (left - 1);
            const int x = i * WORD_BITS + __builtin_ctzll(left);
            add_bits(&pixels, truth & so_far, pred & so_far);
            vops_bands_add(task, vops_band_id(task->truth, x, y), vops_band_id(task->pred, x, y),
                           pixels);
            pixels = (VopsBandCounts){0};
            truth &= ~so_far;
            pred &= ~so_far;
        }
        add_bits(&pixels, truth, pred);
    }
}

static void count(VopsBandTask *given, void *scratch)
{
    VopsBandTask task = *given; /* a copy, which the stores cannot alias */
    const Layout layout = lay_out(&task);
    uint64_t *truth = scratch, *pred = truth + layout.plane, *ends = pred + layout.plane;
    memset(ends, 0, layout.rows * sizeof *ends);
    mark_bands(task.truth, task.reach, layout, truth, ends, ends + layout.rows);
    mark_bands(task.pred, task.reach, layout, pred, ends, ends + layout.rows);
    for (int y = 0; y < task.truth.plane.height; y++) {
        const ptrdiff_t at = y * layout.pitch;
        ends[at + layout.pitch - 1] |= (uint64_t)1 << (task.truth.plane.width - 1) % WORD_BITS;
        count_row(&task, y, layout.pitch, truth + at, pred + at, ends + at);
    }
    given->stray_id = task.stray_id;
}
