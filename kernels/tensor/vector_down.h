/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The first pass: source rows are filtered down into one row of floats for each component. It reads
 * the pixels as they are stored, so it is also what takes their channels apart.
 * See vector_rows.h for what the including file defines. */
#pragma once

#include "tensor/vector_axis.h"

enum {
    MOST_CHUNK = 4 * LANES, /* pixels that are filtered together */
    ALPHA = 3,
    /* The rows of a crop are too short for the CPU to prefetch them by itself. They are asked for
     * about so many output pixels before they are needed. */
    LEAD_PIXELS = 640,
};

/* The source rows of one output row that lie inside the plane. */
typedef struct Taps {
    int top, count;
    const float *weights; /* LANES apart */
    float outside;        /* the weight of the other rows, which hold the fill */
    ptrdiff_t ahead;      /* in bytes, from each row to one that a later output row will read */
} Taps;

/* The address may lie outside the picture, so it is not formed as a pointer's sum. */
VOPS_INLINE void prefetch(const uint8_t *from, ptrdiff_t ahead)
{
    __builtin_prefetch((const void *)((uintptr_t)from + ahead));
}

typedef struct Group Group;

/* Writes the group's components pitch apart, where columns[0] belongs to the plane's column 0. It
 * may write up to MOST_CHUNK columns on either side of those that were asked for. */
typedef void Down(const Group *group, const Taps *taps, float *columns, ptrdiff_t pitch);

/* Neighbouring components that are read together. They are interleaved in one plane, except that
 * the direct way also takes two planes of chroma. */
struct Group {
    const VopsTensorInput *inputs;
    int first, count; /* of the components */
    int planes;       /* that they lie in */
    int grid;
    int lead;        /* how many output rows ahead the source is prefetched */
    int left, right; /* the crop's columns that lie inside the plane */
    bool premultiplies;
    float fill[4];
    Down *down;
    Ints patterns[4]; /* each picks one component's bytes from a lane that holds a pixel */
};

/* All that a version of the pass is specialised for. */
typedef struct Pixel {
    VopsSampleType type;
    int bytes, components;
    bool premultiplies;
} Pixel;

VOPS_INLINE int vectors_in_chunk(int components)
{
    return components == 1 ? 4 : 2;
}

VOPS_INLINE void load_components(const Group *group, const uint8_t *from, Pixel pixel,
                                 Floats samples[4])
{
    const Ints pixels = load_pixels(from, pixel.bytes);
    for (int c = 0; c < pixel.components; c++) {
        const bool is_alone = pixel.bytes == vops_type_size(pixel.type);
        const Ints bits = is_alone ? pixels : pick_bytes(pixels, group->patterns[c]);
        if (pixel.type == VOPS_F32)
            samples[c] = (Floats)bits;
        else
            samples[c] = to_floats(pixel.type == VOPS_U16 ? bits >> group->inputs->shift : bits);
    }
}

VOPS_INLINE void filter_down(const Group *shared, const Taps *taps, float *columns, ptrdiff_t pitch,
                             Pixel pixel)
{
    /* Copies that no store can alias stay in registers. */
    const Group group = *shared;
    const Taps rows = *taps;
    const VopsTensorInput input = *group.inputs;
    const int vectors = vectors_in_chunk(pixel.components), chunk = vectors * LANES;
    const uint8_t *top = input.data + rows.top * input.stride;
    for (int next = group.left; next < group.right; next += chunk) {
        const int x = vops_min(next, input.width - chunk);
        Floats sums[4][4];
        for (int v = 0; v < vectors; v++)
            for (int c = 0; c < pixel.components; c++)
                sums[v][c] = spread(rows.outside * group.fill[c]);
        const uint8_t *from = top + x * pixel.bytes;
        for (int k = 0; k < rows.count; k++) {
            const Floats weight = spread(rows.weights[k * LANES]);
            for (int byte = 0; byte < chunk * pixel.bytes; byte += 64)
                prefetch(from + k * input.stride, rows.ahead + byte);
            for (int v = 0; v < vectors; v++) {
                Floats samples[4];
                load_components(&group, from + k * input.stride + v * LANES * pixel.bytes, pixel,
                                samples);
                const Floats covered = pixel.premultiplies ? weight * samples[ALPHA] : weight;
                for (int c = 0; c < pixel.components; c++)
                    sums[v][c] =
                        multiply_add(samples[c], c == ALPHA ? weight : covered, sums[v][c]);
            }
        }
        for (int v = 0; v < vectors; v++)
            for (int c = 0; c < pixel.components; c++)
                store_floats(columns + c * pitch + x + v * LANES, sums[v][c]);
    }
}

/* For a plane that is narrower than a chunk, or a pixel that is larger than a lane. */
static void down_one_by_one(const Group *group, const Taps *taps, float *columns, ptrdiff_t pitch)
{
    for (int c = 0; c < group->count; c++) {
        const bool premultiplies = group->premultiplies && group->first + c != ALPHA;
        for (int x = group->left; x < group->right; x++) {
            float sum = taps->outside * group->fill[c];
            for (int k = 0, y = taps->top; k < taps->count; k++, y++) {
                const float alpha =
                    premultiplies ? vops_tensor_load(&group->inputs[ALPHA - group->first], x, y)
                                  : 1;
                sum += taps->weights[k * LANES] * alpha * vops_tensor_load(&group->inputs[c], x, y);
            }
            columns[c * pitch + x] = sum;
        }
    }
}

/* Each is a name, and then the members of a Pixel. */
#define EACH_PIXEL(DO)                                                                             \
    DO(byte_plane, VOPS_U8, 1, 1, false)                                                           \
    DO(packed_luma, VOPS_U8, 2, 1, false)                                                          \
    DO(byte_pairs, VOPS_U8, 2, 2, false)                                                           \
    DO(packed_chroma, VOPS_U8, 4, 2, false)                                                        \
    DO(rgb, VOPS_U8, 3, 3, false)                                                                  \
    DO(rgbx, VOPS_U8, 4, 3, false)                                                                 \
    DO(rgba, VOPS_U8, 4, 4, true)                                                                  \
    DO(word_plane, VOPS_U16, 2, 1, false)                                                          \
    DO(word_pairs, VOPS_U16, 4, 2, false)                                                          \
    DO(float_plane, VOPS_F32, 4, 1, false)

#define DEFINE_DOWN(name, ...)                                                                     \
    static void down_##name(const Group *group, const Taps *taps, float *columns, ptrdiff_t pitch) \
    {                                                                                              \
        filter_down(group, taps, columns, pitch, (Pixel){__VA_ARGS__});                            \
    }
EACH_PIXEL(DEFINE_DOWN)

#define LIST_DOWN(name, ...) {{__VA_ARGS__}, down_##name},

static Down *choose_down(const Group *group)
{
    static const struct {
        Pixel pixel;
        Down *down;
    } versions[] = {EACH_PIXEL(LIST_DOWN)};
    const VopsTensorInput *input = group->inputs;
    if (input->width < vectors_in_chunk(group->count) * LANES)
        return down_one_by_one;
    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++) {
        const Pixel *pixel = &versions[i].pixel;
        if (pixel->type == input->type &&
            pixel->bytes == input->channels * vops_type_size(input->type) &&
            pixel->components == group->count && pixel->premultiplies == group->premultiplies)
            return versions[i].down;
    }
    return down_one_by_one;
}

/* A byte of a pattern numbers a byte of its own 16, and gives zero if its top bit is set. */
static Ints pattern_of(const VopsTensorInput *input)
{
    const int size = vops_type_size(input->type);
    Ints pattern;
    for (int lane = 0; lane < LANES; lane++) {
        const int first = lane % 4 * 4 + input->channel * size;
        pattern[lane] = first | (size > 1 ? first + 1 : 0x80) << 8 | ~0xffff;
    }
    return pattern;
}

/* The group that starts at this component, among the first so many. */
static void find_group(Group *group, const VopsTensor *plan, const VopsTensorItem *item,
                       const VopsTensorInput *inputs, int first, int components)
{
    const int grid = vops_tensor_grid_of(plan, first);
    const VopsTensorSpan *span = &item->x[grid];
    *group = (Group){.inputs = inputs + first,
                     .first = first,
                     .grid = grid,
                     .left = vops_max(span->first, 0),
                     .right = vops_min(span->first + span->count, inputs[first].width),
                     .premultiplies = item->premultiplies};
    const VopsTensorComponent *places = plan->params.components;
    const float *fill = plan->float_colours.fill;
    const Tables *tables = item->tables.data;
    const bool joins_planes = tables->x[grid].loads && first + 2 == components &&
                              inputs[first].channels == 1 &&
                              grid == vops_tensor_grid_of(plan, first + 1);
    group->planes = joins_planes ? 2 : 1;
    for (int k = first;
         k < components && (joins_planes || places[k].plane == places[first].plane) &&
         vops_tensor_grid_of(plan, k) == grid;
         k++) {
        group->fill[group->count] = fill[k] * (item->premultiplies && k != ALPHA ? fill[ALPHA] : 1);
        group->patterns[group->count++] = pattern_of(&inputs[k]);
    }
    group->lead = vops_div_up(LEAD_PIXELS, span->out);
    group->down = choose_down(group);
}

/* Sets all but ahead. Returning the struct would copy it with wide loads, which stall. */
VOPS_INLINE void find_taps(Taps *taps, const Axis *axis, const VopsTensorSpan *span, int height,
                           int y)
{
    const int top = span->first + axis->starts[y], count = axis->counts[y];
    const float *weights = weights_of_output(axis, y);
    taps->top = top;
    taps->count = count;
    taps->weights = weights;
    taps->outside = 0;
    if (top >= 0 && top + count <= height)
        return;
    const int begin = vops_clamp(-top, 0, count), end = vops_clamp(height - top, begin, count);
    if (begin == end) {
        *taps = (Taps){0, 0, weights, 1};
        return;
    }
    *taps = (Taps){top + begin, end - begin, weights + begin * LANES, 0};
    for (int k = 0; k < count; k++)
        taps->outside += k < begin || k >= end ? weights[k * LANES] / axis->sum : 0;
}

/* Writes whole vectors: forwards from begin, or backwards from end. */
VOPS_INLINE void fill_columns(float *columns, int begin, int end, float value, bool backwards)
{
    for (int done = 0; done < end - begin; done += LANES)
        store_floats(columns + (backwards ? end - done - LANES : begin + done), spread(value));
}

/* Here columns[0] belongs to the crop's first column. */
VOPS_INLINE void filter_group_down(const Group *group, const VopsTensorSpan *span, const Taps *taps,
                                   float *columns, ptrdiff_t pitch)
{
    if (group->left < group->right)
        group->down(group, taps, columns - span->first, pitch);
    if (group->right - group->left == span->count)
        return;
    const int begin = vops_min(group->left - span->first, span->count);
    const int end = vops_max(group->right - span->first, begin);
    for (int c = 0; c < group->count; c++) {
        fill_columns(columns + c * pitch, 0, begin, group->fill[c], true);
        fill_columns(columns + c * pitch, end, span->count, group->fill[c], false);
    }
}
