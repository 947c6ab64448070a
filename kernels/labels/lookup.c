/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Ids from other ids and from colours. Bytes become bytes a vector at a time. Otherwise each run of
 * equal pixels is looked up once, since a mask is mostly long runs. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "core/parallel.h"
#include "core/status.h"
#include "labels/labels_cuda.h"

static const double NANOS_PER_PIXEL = 0.1;

enum {
    UNKNOWN = -1,
    SHORT_RUN = 4,   /* does not pay for finding it, so that... */
    NOISY_SPAN = 32, /* ...so many pixels are then looked up one by one */
    MOST_SHORT_RUNS = 2,
    MOST_COLORS = 1 << 20,
};

typedef struct Slot {
    uint32_t rgb;
    int id; /* UNKNOWN = free */
} Slot;

/* A hash table with open addressing, at most a quarter full. */
struct VopsPalette {
    int bits;
    Slot slots[];
};

typedef struct Run {
    const VopsLabelsEngine *engine;
    const VopsByteMap *byte_map; /* the same as the table, or NULL */
    const uint16_t *table;       /* or else: */
    const VopsPalette *palette;
    const int *places;
    VopsPlane src, dst;
    int pixel_bytes, id_bytes;
    atomic_bool met_unknown;
} Run;

VOPS_INLINE uint32_t slot_of(const VopsPalette *palette, uint32_t rgb)
{
    uint32_t at = rgb * 0x9e3779b1U >> (32 - palette->bits);
    while (palette->slots[at].id != UNKNOWN && palette->slots[at].rgb != rgb)
        at = (at + 1) & ((1U << palette->bits) - 1);
    return at;
}

VopsStatus vops_palette_create(VopsPalette **palette, const VopsLabelColor *colors, int count)
{
    *palette = NULL;
    if (count < 1 || count > MOST_COLORS)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "a palette has 1 to %d colours, not %d", MOST_COLORS,
                         count);
    int bits = 8;
    while (1 << bits < 4 * count)
        bits++;
    VopsPalette *made = vops_alloc(1, sizeof *made + (sizeof(Slot) << bits));
    if (!made)
        return VOPS_ERROR_MEMORY;
    made->bits = bits;
    for (int i = 0; i < 1 << bits; i++)
        made->slots[i].id = UNKNOWN;
    for (int i = count - 1; i >= 0; i--)
        made->slots[slot_of(made, colors[i].rgb)] = (Slot){colors[i].rgb, colors[i].id};
    *palette = made;
    return VOPS_OK;
}

void vops_palette_destroy(VopsPalette *palette)
{
    free(palette);
}

VOPS_INLINE int id_at(const Run *run, const uint8_t *row, int x)
{
    if (run->table)
        return run->table[run->pixel_bytes == 1 ? row[x] : ((const uint16_t *)row)[x]];
    const uint8_t *pixel = row + x * run->pixel_bytes;
    const uint32_t rgb =
        pixel[run->places[0]] << 16 | pixel[run->places[1]] << 8 | pixel[run->places[2]];
    return run->palette->slots[slot_of(run->palette, rgb)].id;
}

VOPS_INLINE void fill(const Run *run, uint8_t *row, int x, int count, int id)
{
    if (run->id_bytes == 1)
        memset(row + x, id, count);
    else
        for (int i = 0; i < count; i++)
            ((uint16_t *)row)[x + i] = (uint16_t)id;
}

/* Gives false if a colour was unknown. */
static bool look_up_row(const Run *run, const uint8_t *from, uint8_t *to)
{
    const int width = run->src.width;
    int all_ids = 0; /* UNKNOWN alone makes it negative */
    int x = run->byte_map && run->engine->map_bytes
                ? run->engine->map_bytes(run->byte_map, from, to, width)
                : 0;
    for (int short_runs = 0; x < width;) {
        const int length =
            run->engine->run_length(from + x * run->pixel_bytes, run->pixel_bytes, width - x);
        /* A corner of a region gives a short run too, but only noise gives several on end. */
        short_runs = length > SHORT_RUN ? 0 : short_runs + 1;
        if (short_runs <= MOST_SHORT_RUNS) {
            const int id = id_at(run, from, x);
            fill(run, to, x, length, id);
            all_ids |= id;
            x += length;
            continue;
        }
        for (const int end = vops_min(x + NOISY_SPAN, width); x < end; x++) {
            const int id = id_at(run, from, x);
            fill(run, to, x, 1, id);
            all_ids |= id;
        }
    }
    return all_ids >= 0;
}

static void look_up_rows(void *arg, int begin, int end, const VopsWorker *worker)
{
    (void)worker;
    Run *run = arg;
    for (int y = begin; y < end && !run->met_unknown; y++)
        if (!look_up_row(run, vops_plane_row(&run->src, y), vops_plane_row(&run->dst, y)))
            run->met_unknown = true;
}

static VopsStatus look_up(VopsContext *context, Run *run, const VopsShape *src_shape,
                          const VopsImage *src, const VopsImage *dst)
{
    VopsShape dst_shape;
    VopsImage from, to;
    VOPS_TRY(vops_labels_accept_shape(&dst->shape, "the output", &dst_shape));
    dst_shape.width = src_shape->width;
    dst_shape.height = src_shape->height;
    VOPS_TRY(vops_image_accept(src, src_shape, context->memory, "the source", &from));
    VOPS_TRY(vops_image_accept(dst, &dst_shape, context->memory, "the output", &to));
    if (context->cuda && run->table)
        return vops_labels_map_cuda(context, run->table, &from, &to);
    VOPS_TRY(vops_labels_choose_engine(context, &run->engine));
    run->src = vops_image_plane(&from, 0);
    run->dst = vops_image_plane(&to, 0);
    run->pixel_bytes = src_shape->channels * (int)vops_sample_size(src_shape->type);
    run->id_bytes = (int)vops_sample_size(dst_shape.type);
    return vops_parallel_run(context,
                             &(VopsJob){
                                 .count = dst_shape.height,
                                 .nanos = NANOS_PER_PIXEL * dst_shape.width * dst_shape.height,
                                 .run = look_up_rows,
                                 .arg = run,
                             });
}

/* Two high ids, which rules seldom name, show what the table does with most ids. */
static const VopsByteMap *make_byte_map(const uint16_t *table, VopsByteMap *map)
{
    map->keep = table[254] == table[253] ? 0 : UINT8_MAX;
    map->offset = (uint8_t)(table[254] - (254 & map->keep));
    map->groups = 0;
    for (int first = 0; first < 256; first += 16) {
        int any = 0;
        for (int id = first; id < first + 16; id++)
            any |= map->corrections[id] = (uint8_t)(table[id] - (id & map->keep) - map->offset);
        if (any)
            map->first_ids[map->groups++] = (uint8_t)first;
    }
    return map;
}

VopsStatus vops_labels_map(VopsContext *context, const uint16_t *table, const VopsImage *src,
                           const VopsImage *dst)
{
    VopsShape shape;
    if (!table)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "there is no table to map with");
    VOPS_TRY(vops_labels_accept_shape(&src->shape, "the source", &shape));
    VopsByteMap byte_map;
    const bool are_bytes = shape.type == VOPS_U8 && dst->shape.type == VOPS_U8;
    Run run = {.table = table, .byte_map = are_bytes ? make_byte_map(table, &byte_map) : NULL};
    return look_up(context, &run, &shape, src, dst);
}

static VopsStatus name_unknown_color(const Run *run)
{
    for (int y = 0; y < run->src.height; y++) {
        const uint8_t *row = vops_plane_row(&run->src, y);
        for (int x = 0; x < run->src.width; x++) {
            const uint8_t *pixel = row + x * run->pixel_bytes;
            if (id_at(run, row, x) == UNKNOWN)
                return VOPS_FAIL(VOPS_ERROR_LABEL, "the colour %d,%d,%d at x=%d, y=%d has no class",
                                 pixel[run->places[0]], pixel[run->places[1]],
                                 pixel[run->places[2]], x, y);
        }
    }
    return VOPS_OK;
}

VopsStatus vops_palette_run(VopsContext *context, const VopsPalette *palette, const int places[3],
                            const VopsImage *src, const VopsImage *dst)
{
    VopsShape shape;
    VOPS_TRY(vops_shape_accept(&src->shape, "the source", &shape));
    if (shape.type != VOPS_U8 || shape.channels > 4 || vops_plane_count(&shape) != 1)
        return VOPS_FAIL(VOPS_ERROR_INVALID,
                         "the source must be up to four interleaved channels of uint8");
    for (int i = 0; i < 3; i++)
        if (places[i] < 0 || places[i] >= shape.channels)
            return VOPS_FAIL(VOPS_ERROR_INVALID, "the source has no channel %d", places[i]);
    Run run = {.palette = palette, .places = places};
    VOPS_TRY(look_up(context, &run, &shape, src, dst));
    return run.met_unknown ? name_unknown_color(&run) : VOPS_OK;
}
