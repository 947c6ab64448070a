/* The tensor operation in float32, written once for any vector.
 *
 * Each output row is filtered down, filtered across and converted while it stays in the first-level
 * cache. So the picture is read and the tensor is written once, along their rows.
 *
 * The including file defines Floats and Ints, which are vectors of LANES 32-bit lanes that take C's
 * operators. It also defines these, none of which needs aligned memory:
 *   multiply_add, clamp   clamp lets NaN through
 *   load_pixels           widens LANES pixels of 1 to 4 bytes to a lane each
 *   pick_bytes            shuffles the bytes within each 16 of them
 *   pick_floats           picks lanes from 1, 2 or MOST_PICKED vectors. The place of lane i is
 *                         PICK_FIRST + i * PICK_STEP
 *   load_fours            fills lanes 4 g to 4 g + 3 from row + starts[4 g]
 *   zip_low, zip_high     interleave half of each four lanes of two vectors
 *   load_window           fills each WINDOW_LANES lanes with the WINDOW_BYTES bytes at row + the
 * base of the first of those lanes pick_words            picks the even bytes from one or two such
 * windows, and zeroes the odd ones, which are 255 in the shuffle dot_words, add_dot_words multiply
 * words, and add the two products of each lane pair_cost             the instructions that picking
 * and multiplying take interleave_three      turns three planes into three vectors of whole pixels
 *   store_halves, store_bytes, and store_three_bytes for the low three bytes of each lane */
#pragma once

#include "tensor/vector_across.h"
#include "tensor/vector_direct.h"
#include "tensor/vector_store.h"

/* Where a worker keeps its rows, in floats. */
typedef struct Room {
    ptrdiff_t columns_pitch, pixels_pitch;
    ptrdiff_t size;
} Room;

/* Each row of columns has spare room on both sides, for what the passes write and read there. */
static Room room_for(const VopsTensorItem *item)
{
    const Tables *tables = item->tables.data;
    const int spare = 2 * MOST_CHUNK + vops_max(tables->x[0].pitch, tables->x[1].pitch);
    Room room = {(ptrdiff_t)vops_round_up(item->x[0].count + spare, 16),
                 (ptrdiff_t)vops_round_up(item->x[0].out, 16)};
    room.size = 4 * (room.columns_pitch + room.pixels_pitch);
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

/* The direct way leaves the group's pixels, and the other leaves its columns. */
VOPS_INLINE void read_group(const Group *group, const VopsTensorItem *item, int y, const Rows *rows)
{
    const Tables *tables = item->tables.data;
    const int grid = group->grid;
    const Axis *down = &tables->y[grid];
    Taps taps = taps_of(down, &item->y[grid], group->inputs->height, y);
    const int later = vops_min(y + group->lead, item->y[grid].out - 1);
    taps.ahead = (down->starts[later] - down->starts[y]) * group->inputs->stride;
    if (tables->x[grid].loads)
        filter_group_directly(group, &tables->x[grid], &taps,
                              rows->pixels + group->first * rows->pixels_pitch, rows->pixels_pitch);
    else
        filter_group_down(group, &item->x[grid], &taps,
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

static void make_rows(const VopsTensor *plan, const VopsTensorItem *item,
                      const VopsTensorInput *inputs, const VopsTensorOutput *output, int y0, int y1,
                      void *scratch)
{
    const Tables *tables = item->tables.data;
    const Room room = room_for(item);
    /* What a weight of zero meets must be finite. */
    float *pixels = memset(scratch, 0, room.size * sizeof(float));
    float *columns = pixels + 4 * room.pixels_pitch + MOST_CHUNK;
    const Rows rows = {columns, pixels, room.columns_pitch, room.pixels_pitch};

    const int components = item->premultiplies ? 4 : vops_min(plan->components, 3);
    Group groups[4];
    int group_count = 0;
    for (int first = 0; first < components; first += groups[group_count++].count)
        find_group(&groups[group_count], plan, item, inputs, first, components);
    Store store = {.output = *output, .width = item->x[0].out};
    prepare_store(&store, plan, pixels, room.pixels_pitch);

    /* Luma goes across before chroma, and colours before alpha. */
    const int split = plan->grids > 1 ? 1 : vops_min(components, 3);
    for (int y = y0; y < y1; y++) {
        for (const Group *group = groups; group < groups + group_count; group++)
            read_group(group, item, y, &rows);
        filter_some_across(&tables->x[0], rows, 0, split);
        filter_some_across(&tables->x[plan->grids - 1], rows, split, components);
        if (item->premultiplies)
            unpremultiply(pixels, room.pixels_pitch, store.width, plan->float_colours.top);
        store_row(&store, y);
    }
}
