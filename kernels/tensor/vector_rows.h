/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tensor operation in float32, written once for any vector.
 *
 * Each output row is filtered down, filtered across and converted while it stays in the first-level
 * cache. So the picture is read and the tensor is written once, along their rows.
 *
 * The including file defines Floats and Ints, which are vectors of LANES 32-bit lanes that take C's
 * operators. It also defines these, none of which needs aligned memory:
 *   in_register           keeps the compiler from loading a vector again for each use
 *   multiply_add, clamp   clamp lets NaN through
 *   load_pixels           widens LANES pixels of 1 to 4 bytes to a lane each
 *   pick_bytes            shuffles the bytes within each 16 of them
 *   pick_floats           picks lanes from 1, 2 or MOST_PICKED vectors. The place of lane i is
 *                         PICK_FIRST + i * PICK_STEP
 *   load_fours            fills lanes 4 g to 4 g + 3 from row + starts[4 g]
 *   zip_low, zip_high     interleave half of each four lanes of two vectors
 *   load_window           fills the nth WINDOW_LANES lanes with WINDOW_BYTES from row + bases[n]
 *   pick_words            picks the even bytes from one or two such windows, and zeroes the odd
 *                         ones, which are 255 in the shuffle
 *   dot_words             multiplies words, and adds the two products of each lane
 *   add_dot_words         adds that to a sum
 *   pair_cost             the instructions that picking and multiplying take
 *   interleave_three      turns three planes into three vectors of whole pixels
 *   store_halves          stores float16
 *   store_bytes           clamps each lane to 0..255, and stores it as a byte
 *   store_three_bytes     does the same for three channels, which it interleaves */
#pragma once

#include "tensor/vector_across.h"
#include "tensor/vector_direct.h"
#include "tensor/vector_kept.h"
#include "tensor/vector_store.h"

enum {
    /* The tables, sums and source of so many outputs just fit a first-level cache of 48 KiB. */
    STRIP_PIXELS = 384
};

/* Where a worker keeps its rows, in floats. */
typedef struct Room {
    ptrdiff_t columns_pitch, pixels_pitch;
    ptrdiff_t size;
} Room;

/* There are four rows each of pixels, of sums that are carried or kept, and of columns.
 * Each row of columns has spare room on both sides, for what the passes write and read there. */
static Room room_for(const VopsTensorItem *item)
{
    const Tables *tables = item->tables.data;
    const int spare = 2 * MOST_CHUNK + vops_max(tables->x[0].pitch, tables->x[1].pitch);
    Room room = {(ptrdiff_t)vops_round_up(item->x[0].count + spare, 16),
                 (ptrdiff_t)vops_round_up(item->x[0].out, 16)};
    room.size = 4 * (room.columns_pitch + 2 * room.pixels_pitch);
    return room;
}

static VopsStatus prepare(const VopsTensor *plan, VopsTensorItem *item)
{
    VOPS_TRY(make_tables(plan, item));
    Tables *tables = item->tables.data;
    for (int grid = 0; grid < plan->grids; grid++) {
        arrange_direct(plan, item, grid);
        if (!tables->x[grid].loads)
            arrange_across(&tables->x[grid]);
    }
    item->scratch_bytes = room_for(item).size * sizeof(float);
    return VOPS_OK;
}

/* One group, and its sweep if it goes the direct way. */
typedef struct Reader {
    Group group;
    Sweep sweep;
    Kept kept;
} Reader;

static void prepare_reader(Reader *reader, const Tables *tables, const Rows *rows)
{
    const Group *group = &reader->group;
    Sweep *sweep = &reader->sweep;
    *sweep = (Sweep){.pixels = rows->pixels + group->first * rows->pixels_pitch,
                     .pitch = rows->pixels_pitch};
    if (tables->y[group->grid].carries)
        sweep->carried = sweep->pixels + 4 * rows->pixels_pitch;
    if (tables->x[group->grid].loads)
        prepare_sweep(sweep, group, &tables->x[group->grid]);
}

/* The direct way leaves the group's pixels, and the other leaves its columns. */
VOPS_INLINE void read_group(Reader *reader, const VopsTensorItem *item, int y, const Rows *rows)
{
    const Tables *tables = item->tables.data;
    const Group *group = &reader->group;
    const int grid = group->grid;
    const Axis *down = &tables->y[grid];
    Taps *taps = &reader->sweep.taps;
    find_taps(taps, down, &item->y[grid], group->inputs->height, y);
    const int later = vops_min(y + group->lead, item->y[grid].out - 1);
    taps->ahead = (down->starts[later] - down->starts[y]) * group->inputs->stride;
    if (reader->sweep.run)
        filter_group_directly(&reader->sweep, down, &item->y[grid], y);
    else
        filter_group_down(group, &item->x[grid], taps,
                          rows->columns + group->first * rows->columns_pitch, rows->columns_pitch);
}

/* Filters the components [first, end) across, unless the direct way has done that. */
VOPS_INLINE void filter_some_across(const Axis *axis, Rows rows, int first, int end)
{
    rows.columns += first * rows.columns_pitch;
    rows.pixels += first * rows.pixels_pitch;
    if (first < end && !axis->loads)
        filter_across(axis, &rows, end - first);
}

/* Only the direct way can take a part of a row. Strips pay only if it carries sums from row to row,
 * and only if its vectors are so wide that it would otherwise wait for the second cache. */
static int count_strips(const VopsTensor *plan, const VopsTensorItem *item)
{
    const Tables *tables = item->tables.data;
    const bool is_direct = tables->x[0].loads && tables->x[plan->grids - 1].loads;
    const bool pays = is_direct && tables->y[0].carries && sizeof(Floats) >= 64;
    return pays ? vops_div_up(item->x[0].out, STRIP_PIXELS) : 1;
}

/* The way of vector_kept.h, for an item that suits it. */
static void make_rows_from_kept(const VopsTensorItem *item, Reader *readers, const Reader *end,
                                Store *store, int y0, int y1)
{
    const Tables *tables = item->tables.data;
    for (Reader *reader = readers; reader < end; reader++)
        prepare_kept(&reader->kept, &reader->sweep, &item->y[reader->group.grid]);
    store->right = store->width;
    store->luma_weights = readers->kept.weights;
    store->chroma_weights = end[-1].kept.weights;
    for (int y = y0; y < y1; y++) {
        for (Reader *reader = readers; reader < end; reader++)
            keep_rows(&reader->kept, &reader->sweep, &tables->y[reader->group.grid], y);
        store_wide_row(store, y, true);
    }
}

static void make_rows(const VopsTensor *plan, const VopsTensorItem *item,
                      const VopsTensorInput *inputs, const VopsTensorOutput *output, int y0, int y1,
                      void *scratch)
{
    const Tables *tables = item->tables.data;
    const Room room = room_for(item);
    /* What a weight of zero meets must be finite. */
    float *pixels = memset(scratch, 0, room.size * sizeof(float));
    float *columns = pixels + 8 * room.pixels_pitch + MOST_CHUNK;
    const Rows rows = {columns, pixels, room.columns_pitch, room.pixels_pitch};

    const int components = item->premultiplies ? 4 : vops_min(plan->components, 3);
    Reader readers[4], *end = readers;
    for (int first = 0; first < components; first += end++->group.count) {
        find_group(&end->group, plan, item, inputs, first, components);
        prepare_reader(end, tables, &rows);
    }
    Store store = {.output = *output, .width = item->x[0].out};
    prepare_store(&store, plan, pixels, room.pixels_pitch);
    if (pays_to_keep(plan, item, inputs)) {
        make_rows_from_kept(item, readers, end, &store, y0, y1);
        return;
    }

    /* Luma goes across before chroma, and colours before alpha. */
    const int split = plan->grids > 1 ? 1 : vops_min(components, 3);
    const int strips = count_strips(plan, item), blocks = tables->x[0].blocks;
    for (int strip = 0; strip < strips; strip++) {
        const int first_block = blocks * strip / strips, end_block = blocks * (strip + 1) / strips;
        store.left = first_block * LANES;
        store.right = vops_min(end_block * LANES, store.width);
        for (Reader *reader = readers; reader < end; reader++) {
            reader->sweep.first_block = first_block;
            reader->sweep.end_block = end_block;
            /* Making the row before gives the same carry wherever a thread starts. */
            if (reader->sweep.carried && y0 > 0)
                read_group(reader, item, y0 - 1, &rows);
        }
        for (int y = y0; y < y1; y++) {
            for (Reader *reader = readers; reader < end; reader++)
                read_group(reader, item, y, &rows);
            filter_some_across(&tables->x[0], rows, 0, split);
            filter_some_across(&tables->x[plan->grids - 1], rows, split, components);
            if (item->premultiplies)
                unpremultiply(pixels, room.pixels_pitch, store.width, plan->float_colours.top);
            store_row(&store, y);
        }
    }
}
