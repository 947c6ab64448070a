/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Few pixels lie on a surface. The loops therefore compare a word of ids at a time with its
 * neighbours, and look at single pixels only where those differ. */
#include "surface/points.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "core/arith.h"

enum {
    WORD = sizeof(uint64_t),
    STRETCH = 8, /* words that are first tested together, which the compiler does in vectors */
    FACES = 4,   /* that lie in other rows: above, below, in front and behind */
    CORNERS = 4, /* of a square */
};

/* A row of ids, with the rows around it. */
typedef struct Row {
    const uint8_t *ids, *around[FACES];
    int width, y, z;
} Row;

VOPS_INLINE int id_at(const uint8_t *row, VopsSampleType type, int x)
{
    return type == VOPS_U8 ? row[x] : ((const uint16_t *)row)[x];
}

VOPS_INLINE uint64_t word_at(const uint8_t *row, VopsSampleType type, int x)
{
    uint64_t word;
    memcpy(&word, row + x * vops_type_size(type), sizeof word);
    return word;
}

VOPS_INLINE void add_point(VopsSurfacePoints *list, const Row *row, int x, int id)
{
    list->points[list->count++] = (VopsSurfacePoint){{x, row->y, row->z}, id};
}

VOPS_INLINE void test_voxel(VopsSurfacePoints *list, const Row *row, VopsSampleType type, int x)
{
    const int id = id_at(row->ids, type, x);
    int differences = x == 0 || x == row->width - 1 ? 1
                                                    : (id ^ id_at(row->ids, type, x - 1)) |
                                                          (id ^ id_at(row->ids, type, x + 1));
    for (int face = 0; face < FACES; face++)
        differences |= id ^ id_at(row->around[face], type, x);
    /* The point is always written and only sometimes kept, because a branch is hard to predict. */
    add_point(list, row, x, id);
    list->count -= id == 0 || differences == 0;
}

VOPS_INLINE uint64_t voxel_differences(const Row *row, VopsSampleType type, int x)
{
    const uint64_t word = word_at(row->ids, type, x);
    uint64_t differences =
        (word ^ word_at(row->ids, type, x - 1)) | (word ^ word_at(row->ids, type, x + 1));
    for (int face = 0; face < FACES; face++)
        differences |= word ^ word_at(row->around[face], type, x);
    return word ? differences : 0;
}

VOPS_INLINE void test_square(VopsSurfacePoints *list, const Row *row, VopsSampleType type, int x)
{
    const uint8_t *below = row->around[1];
    const int right = vops_min(x + 1, row->width - 1);
    const int ids[CORNERS] = {id_at(row->ids, type, x), id_at(row->ids, type, right),
                              id_at(below, type, x), id_at(below, type, right)};
    if (ids[0] == ids[1] && ids[0] == ids[2] && ids[0] == ids[3])
        return;
    for (int corner = 0; corner < CORNERS; corner++) {
        bool is_new = ids[corner] != 0;
        for (int earlier = 0; earlier < corner; earlier++)
            is_new &= ids[earlier] != ids[corner];
        if (is_new)
            add_point(list, row, x, ids[corner]);
    }
}

VOPS_INLINE uint64_t square_differences(const Row *row, VopsSampleType type, int x)
{
    const uint8_t *below = row->around[1];
    const uint64_t word = word_at(row->ids, type, x);
    return (word ^ word_at(row->ids, type, x + 1)) | (word ^ word_at(below, type, x)) |
           (word ^ word_at(below, type, x + 1));
}

/* A word whose ids are 0 where the pixels from x on are on no surface. */
VOPS_INLINE uint64_t differences_at(const Row *row, VopsSampleType type, VopsSurfaceKind kind,
                                    int x)
{
    return kind == VOPS_SURFACE_VOXELS ? voxel_differences(row, type, x)
                                       : square_differences(row, type, x);
}

VOPS_INLINE void test_pixels(VopsSurfacePoints *list, const Row *row, VopsSampleType type,
                             VopsSurfaceKind kind, int begin, int end)
{
    for (int x = begin; x < end; x++)
        if (kind == VOPS_SURFACE_VOXELS)
            test_voxel(list, row, type, x);
        else
            test_square(list, row, type, x);
}

VOPS_INLINE void test_word(VopsSurfacePoints *list, const Row *row, VopsSampleType type,
                           VopsSurfaceKind kind, int x)
{
    const uint64_t differences = le64toh(differences_at(row, type, kind, x));
    const int bits = 8 * vops_type_size(type);
    if (differences)
        test_pixels(list, row, type, kind, x + __builtin_ctzll(differences) / bits,
                    x + (63 - __builtin_clzll(differences)) / bits + 1);
}

/* The words leave out the first and the last pixel, so that their neighbours lie in the row. */
VOPS_INLINE void scan_row(VopsSurfacePoints *shared, Row row, VopsSampleType type,
                          VopsSurfaceKind kind)
{
    VopsSurfacePoints list = *shared;
    const int step = WORD / vops_type_size(type);
    int x = 1;
    test_pixels(&list, &row, type, kind, 0, x);
    for (; kind == VOPS_SURFACE_SQUARES && x + STRETCH * step < row.width; x += STRETCH * step) {
        uint64_t differences = 0;
        for (int word = 0; word < STRETCH; word++)
            differences |= square_differences(&row, type, x + word * step);
        for (int word = 0; differences && word < STRETCH; word++)
            test_word(&list, &row, type, kind, x + word * step);
    }
    for (; x + step < row.width; x += step)
        test_word(&list, &row, type, kind, x);
    test_pixels(&list, &row, type, kind, x, row.width);
    shared->count = list.count;
}

static bool make_room(VopsSurfacePoints *list, size_t more)
{
    if (list->count + more <= list->room)
        return true;
    const size_t room = 2 * (list->count + more);
    VopsSurfacePoint *points = realloc(list->points, room * sizeof *points);
    if (!points)
        return false;
    list->points = points;
    list->room = room;
    return true;
}

/* Outside the image, voxels meet the background, and squares meet the last row again. */
static Row row_of(const VopsImage *ids, VopsSurfaceKind kind, const uint8_t *zeros, int y, int z)
{
    const VopsShape *shape = &ids->shape;
    const uint8_t *own = (const uint8_t *)ids->data + z * ids->item_stride + y * ids->row_stride;
    const uint8_t *past_rows = kind == VOPS_SURFACE_VOXELS ? zeros : own;
    const uint8_t *past_slices = shape->batch > 1 ? zeros : own;
    return (Row){own,
                 {y > 0 ? own - ids->row_stride : past_rows,
                  y < shape->height - 1 ? own + ids->row_stride : past_rows,
                  z > 0 ? own - ids->item_stride : past_slices,
                  z < shape->batch - 1 ? own + ids->item_stride : past_slices},
                 shape->width,
                 y,
                 z};
}

static bool scan_slice(VopsSurfacePoints *list, const VopsImage *ids, VopsSurfaceKind kind,
                       const uint8_t *zeros, int z)
{
    const VopsSampleType type = ids->shape.type;
    const size_t bytes = (size_t)ids->shape.width * vops_type_size(type);
    for (int y = 0; y < ids->shape.height; y++) {
        const Row row = row_of(ids, kind, zeros, y, z);
        if (memcmp(row.ids, zeros, bytes) == 0 &&
            (kind == VOPS_SURFACE_VOXELS || memcmp(row.around[1], zeros, bytes) == 0))
            continue;
        if (!make_room(list, (size_t)CORNERS * row.width))
            return false;
        if (kind == VOPS_SURFACE_VOXELS && type == VOPS_U8)
            scan_row(list, row, VOPS_U8, VOPS_SURFACE_VOXELS);
        else if (kind == VOPS_SURFACE_VOXELS)
            scan_row(list, row, VOPS_U16, VOPS_SURFACE_VOXELS);
        else if (type == VOPS_U8)
            scan_row(list, row, VOPS_U8, VOPS_SURFACE_SQUARES);
        else
            scan_row(list, row, VOPS_U16, VOPS_SURFACE_SQUARES);
    }
    return true;
}

/* A counting sort. */
static bool sort_by_id(VopsSurfacePoints *list)
{
    int lowest = UINT16_MAX, top = 0;
    for (size_t i = 0; i < list->count; i++) {
        lowest = vops_min(lowest, list->points[i].id);
        top = vops_max(top, list->points[i].id);
    }
    list->top_id = top;
    if (lowest >= top)
        return true;
    size_t *starts = calloc(top + 2, sizeof *starts);
    VopsSurfacePoint *sorted = starts ? malloc(list->count * sizeof *sorted) : NULL;
    if (sorted) {
        for (size_t i = 0; i < list->count; i++)
            starts[list->points[i].id + 1]++;
        for (int id = 1; id <= top; id++)
            starts[id] += starts[id - 1];
        for (size_t i = 0; i < list->count; i++)
            sorted[starts[list->points[i].id]++] = list->points[i];
        free(list->points);
        list->points = sorted;
        list->room = list->count;
    }
    free(starts);
    return sorted != NULL;
}

bool vops_surface_find_points(VopsSurfacePoints *list, const VopsImage *ids, VopsSurfaceKind kind)
{
    void *zeros = calloc(ids->shape.width, sizeof(uint16_t));
    bool is_done = zeros != NULL;
    for (int z = 0; is_done && z < ids->shape.batch; z++)
        is_done = scan_slice(list, ids, kind, zeros, z);
    free(zeros);
    return is_done && sort_by_id(list);
}
