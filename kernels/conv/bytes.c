/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The walk of the byte filters down a tile. Each keeps the rows under the kernel in a ring. */
#include "conv/bytes.h"

#include <string.h>

#include "conv/border.h"
#include "conv/tile.h"
#include "core/parallel.h"

enum {
    CACHE_LINE = 64,
    LANE_BYTES = 16,
    ROWS_AHEAD = 2,
    MOST_DIRECT_ROWS = 4, /* that a call of a direct filter makes */
    MOST_DIRECT_LINES = CONV_MAX_PAIRS_SIDE - 1 + MOST_DIRECT_ROWS,
    /* Rows that lie a multiple of this apart share one or two sets of the first cache, and only so
     * many of them can stay there. */
    CROWDED_STRIDE = 2048,
    MOST_CROWDED_LINES = 6,
    MAX_RING_ROWS = CONV_MAX_BOX_SIDE + 1,
    /* Besides the rings, scratch has a row for what is thrown away, and two for the box. */
    SPARE_ROWS = 3,
    /* Wider rows are cut into strips, so that the ring stays in the cache. */
    STRIP_BYTES = 8192,
};

/* The rows from the oldest to the newest are rows[oldest] to rows[oldest + size - 1]. */
typedef struct Ring {
    uint8_t *rows[2 * MAX_RING_ROWS];
    int size, oldest;
} Ring;

/* What stays the same for all the rows of a tile. */
typedef struct Walk {
    const ConvTile *tile;
    const ConvBytes *bytes;
    const ConvByteLoops *loops;
    VopsRect window;
    int begin, end; /* the window's columns that lie inside the source */
    int count;      /* of samples in a row of output */
    int next_line;
    uint8_t *spare[SPARE_ROWS];
    Ring lines, words;
} Walk;

/* The lines that a step reads, and those that it fetches for the next. */
static int line_count(const VopsConv *plan)
{
    switch (plan->bytes.filter) {
    case CONV_BYTES_PAIRS:
        return 2 * plan->bytes.pairs.pairs;
    case CONV_BYTES_QUADS:
        return plan->kernel.height - 1 + CONV_QUADS_ROWS;
    case CONV_BYTES_FACTORED:
        return plan->kernel.height - 1 + CONV_FACTORED_ROWS;
    case CONV_BYTES_BOX:
        return plan->kernel.height + 1;
    default:
        return 2;
    }
}

static int word_row_count(const VopsConv *plan)
{
    const bool has_words = plan->bytes.filter == CONV_BYTES_SYMMETRIC;
    return has_words ? plan->kernel.height + CONV_DOWN_ROWS - 1 : 0;
}

/* An odd number of cache lines, so that the rows of a ring fall in different sets. */
static size_t row_stride(const VopsConv *plan, size_t sample_bytes)
{
    const size_t samples = (size_t)(plan->tiling.width + plan->kernel.width) * plan->bytes.step;
    return vops_round_up((samples + 2 * CONV_ROW_SLACK) * sample_bytes, CACHE_LINE) | CACHE_LINE;
}

static void ring_init(Ring *ring, int size, uint8_t *first, size_t stride)
{
    ring->size = size;
    ring->oldest = 0;
    for (int i = 0; i < size; i++)
        ring->rows[i] = ring->rows[i + size] = first + i * stride;
}

/* Makes the oldest row the newest, and gives it to be filled. */
static uint8_t *ring_turn(Ring *ring)
{
    uint8_t *row = ring->rows[ring->oldest];
    ring->oldest = ring->oldest + 1 < ring->size ? ring->oldest + 1 : 0;
    return row;
}

static const uint8_t *const *ring_rows(const Ring *ring)
{
    return (const uint8_t *const *)ring->rows + ring->oldest;
}

static void walk_init(Walk *walk, const ConvTile *tile, uint8_t *scratch)
{
    const VopsConv *plan = tile->plan;
    const size_t stride = row_stride(plan, sizeof(int16_t));
    const VopsRect window = vops_conv_window(plan, tile->rect);
    const int begin = vops_clamp(-window.x, 0, window.width);
    *walk = (Walk){
        .tile = tile,
        .bytes = &plan->bytes,
        .loops = plan->engine->bytes,
        .window = window,
        .begin = begin,
        .end = vops_clamp(tile->src.width - window.x, begin, window.width),
        .count = tile->rect.width * tile->channels,
    };
    for (int i = 0; i < SPARE_ROWS; i++, scratch += stride)
        walk->spare[i] = scratch;
    ring_init(&walk->words, word_row_count(plan), scratch, stride);
    /* What is fetched starts on a cache line. */
    const int lead = vops_modulo(-walk->begin * tile->channels, CACHE_LINE);
    ring_init(&walk->lines, line_count(plan), scratch + walk->words.size * stride + lead,
              row_stride(plan, 1));
}

VOPS_INLINE void copy_border(const VopsConv *plan, uint8_t *to, const uint8_t *row,
                             const int *columns, int count)
{
    const size_t step = plan->bytes.step;
    if (plan->border == VOPS_BORDER_CONSTANT)
        memset(to, (int)plan->neutral, count * step);
    else if (step == 1)
        conv_copy_columns(to, row, columns, count, plan->border, 1);
    else if (step == 2)
        conv_copy_columns(to, row, columns, count, plan->border, 2);
    else if (step == 3)
        conv_copy_columns(to, row, columns, count, plan->border, 3);
    else if (step == 4)
        conv_copy_columns(to, row, columns, count, plan->border, 4);
    else
        conv_copy_columns(to, row, columns, count, plan->border, step);
}

/* Turns the ring of lines, and fills the new line but for the part that it gives. */
static ConvFetch start_line(Walk *walk)
{
    const ConvTile *tile = walk->tile;
    const VopsConv *plan = tile->plan;
    const ptrdiff_t step = tile->channels, begin = walk->begin, end = walk->end;
    const ConvFetch nothing = {walk->spare[0], walk->spare[0], walk->loops->vector_bytes};
    const int y =
        vops_border_index(plan->border, walk->window.y + walk->next_line++, tile->src.height);
    uint8_t *line = ring_turn(&walk->lines);
    if (y < 0) {
        memset(line, (int)plan->neutral, walk->window.width * step);
        return nothing;
    }
    const uint8_t *row = vops_plane_row(&tile->src, y);
    const int *columns = plan->columns + tile->rect.x;
    copy_border(plan, line, row, columns, walk->begin);
    copy_border(plan, line + end * step, row, columns + end, walk->window.width - walk->end);
    if (begin == end)
        return nothing;
    const ConvFetch fetch = {line + begin * step, row + (walk->window.x + begin) * step,
                             (end - begin) * step, ROWS_AHEAD * tile->src.stride};
    if (fetch.count >= nothing.count)
        return fetch;
    memcpy(fetch.to, fetch.from, fetch.count);
    return nothing;
}

static void read_lines(Walk *walk, int count)
{
    for (int i = 0; i < count; i++) {
        const ConvFetch fetch = start_line(walk);
        memmove(fetch.to, fetch.from, fetch.count);
    }
}

/* Rows below the tile are written to a spare row. */
VOPS_INLINE void find_outputs(const Walk *walk, int y, uint8_t **to, int count)
{
    const VopsRect rect = walk->tile->rect;
    const ConvRows rows = conv_plane_rows(&walk->tile->dst, VOPS_U8, rect.x, rect.y, 0);
    for (int i = 0; i < count; i++)
        to[i] = y + i < rect.height ? conv_row(rows, y + i) : walk->spare[0];
}

/* Finds the blocks whose reads all lie inside the source. There may be none. */
static ConvLines place_inner_blocks(const Walk *walk)
{
    const ConvTile *tile = walk->tile;
    const int step = tile->channels, reach = (tile->plan->kernel.width - 1) * step;
    const int begin = (int)vops_round_up(walk->begin * step, CONV_DIRECT_BLOCK);
    const int end = (walk->end * step - reach - CACHE_LINE) / CONV_DIRECT_BLOCK * CONV_DIRECT_BLOCK;
    const bool is_crowded =
        tile->src.stride % CROWDED_STRIDE == 0 && walk->lines.size > MOST_CROWDED_LINES;
    return begin < end && !is_crowded ? (ConvLines){.begin = begin, .end = end} : (ConvLines){0};
}

/* Copies what the outer blocks read of the next line, and gives the line for the inner blocks. That
 * may start before the source's row, so it is not formed as a pointer's sum. */
static const uint8_t *read_ends_of_line(Walk *walk, const ConvLines *inner)
{
    const ConvFetch fetch = start_line(walk);
    const uint8_t *line = ring_rows(&walk->lines)[walk->lines.size - 1];
    if (fetch.to == walk->spare[0])
        return line;
    const ptrdiff_t first = fetch.to - line;
    const ptrdiff_t reach = (walk->tile->plan->kernel.width - 1) * walk->tile->channels;
    const ptrdiff_t skipped = inner->end ? inner->end - first : 0;
    if (inner->begin)
        memcpy(fetch.to, fetch.from, inner->begin + reach - first);
    memcpy(fetch.to + skipped, fetch.from + skipped, fetch.count - skipped);
    return (const uint8_t *)((uintptr_t)fetch.from - first);
}

VOPS_INLINE void filter_directly(const ConvTile *tile, void *scratch, int rows,
                                 ConvDirectLoop *loop)
{
    Walk walk;
    walk_init(&walk, tile, scratch);
    const int kept = walk.lines.size - rows;
    const uint8_t *sources[MOST_DIRECT_LINES] = {0};
    ConvLines lines = place_inner_blocks(&walk);
    lines.sources = sources;
    lines.ahead = rows * tile->src.stride;
    for (int i = 0; i < kept; i++)
        sources[rows + i] = read_ends_of_line(&walk, &lines);
    for (int y = 0; y < tile->rect.height; y += rows) {
        memmove(sources, sources + rows, (MOST_DIRECT_LINES - rows) * sizeof *sources);
        for (int i = 0; i < rows; i++)
            sources[kept + i] = read_ends_of_line(&walk, &lines);
        lines.copies = ring_rows(&walk.lines);
        uint8_t *to[MOST_DIRECT_ROWS];
        find_outputs(&walk, y, to, rows);
        loop(walk.bytes, to, &lines, walk.count);
        vops_conv_copy_alpha(tile, y, rows);
    }
}

static void filter_pairs(const ConvTile *tile, void *scratch)
{
    filter_directly(tile, scratch, CONV_PAIRS_ROWS, tile->plan->engine->bytes->direct);
}

static void filter_quads(const ConvTile *tile, void *scratch)
{
    filter_directly(tile, scratch, CONV_QUADS_ROWS, tile->plan->engine->bytes->direct);
}

static void filter_factored(const ConvTile *tile, void *scratch)
{
    filter_directly(tile, scratch, CONV_FACTORED_ROWS, tile->plan->engine->bytes->factored);
}

static void filter_symmetric(const ConvTile *tile, void *scratch)
{
    Walk walk;
    walk_init(&walk, tile, scratch);
    read_lines(&walk, 1);
    for (int y = 0, made = 0; y < tile->rect.height; y += CONV_DOWN_ROWS) {
        for (; made < y + walk.words.size; made++) {
            const ConvFetch fetch = start_line(&walk);
            walk.loops->across(walk.bytes, ring_turn(&walk.words), ring_rows(&walk.lines)[0],
                               &fetch, walk.count);
        }
        uint8_t *to[CONV_DOWN_ROWS];
        find_outputs(&walk, y, to, CONV_DOWN_ROWS);
        walk.loops->down(walk.bytes, to, ring_rows(&walk.words), walk.count);
        vops_conv_copy_alpha(tile, y, CONV_DOWN_ROWS);
    }
}

static void filter_box(const ConvTile *tile, void *scratch)
{
    Walk walk;
    walk_init(&walk, tile, scratch);
    const int height = walk.bytes->box.height, samples = walk.window.width * tile->channels;
    int16_t *columns = (int16_t *)walk.spare[1], *prefixes = (int16_t *)walk.spare[2];
    for (int x = 0; x < samples; x++)
        columns[x] = (int16_t)(-128 * height);
    memset(prefixes, 0, CONV_ROW_SLACK * sizeof *prefixes);
    read_lines(&walk, height);
    for (int y = 1; y < height; y++)
        walk.loops->add_line(columns, ring_rows(&walk.lines)[y], samples);
    for (int y = 0; y < tile->rect.height; y++) {
        const ConvFetch fetch = start_line(&walk);
        uint8_t *to;
        find_outputs(&walk, y, &to, 1);
        walk.loops->box(walk.bytes, to, columns, prefixes + CONV_ROW_SLACK, ring_rows(&walk.lines),
                        &fetch, walk.count);
        vops_conv_copy_alpha(tile, y, 1);
    }
}

/* Sum i of a shuffle takes this sum of its lane, or zero if that is negative. */
static void pick_sum(uint8_t *shuffle, int i, int sum, int size)
{
    for (int byte = 0; byte < size; byte++)
        shuffle[size * i + byte] = (uint8_t)(sum < 0 ? 0x80 : size * sum + byte);
}

/* The last sum of a lane that has the same channel as the sum this far from the lane's start. */
static int last_like(int sum, int step, int lane)
{
    return lane - step + (sum + step - lane % step) % step;
}

/* For sums of so many bytes each. */
static void make_shuffles(ConvPrefixShuffles *shuffles, int step, int vector_bytes, int size)
{
    const int lane = LANE_BYTES / size, sums = vector_bytes / size;
    for (int i = 0; i < sums; i++) {
        const int place = i % lane;
        for (int n = 0; n < 3; n++)
            pick_sum(shuffles->pixels_up[n], i, place - (step << n), size);
        for (int n = 0; n < 2; n++)
            pick_sum(shuffles->from_below[n], i, last_like(place + (lane << n), step, lane), size);
        pick_sum(shuffles->from_last, i, last_like(i + lane, step, lane), size);
        pick_sum(shuffles->to_next, i, last_like(place + sums, step, lane), size);
    }
}

/* Rough nanoseconds for one sample, which only decide how many threads are worth waking. */
static double sample_nanos(const VopsConv *plan)
{
    const ConvKernel *kernel = &plan->kernel;
    const int area = kernel->width * kernel->height;
    const int taps = (const int[]){
        [CONV_BYTES_PAIRS] = area / 2,
        [CONV_BYTES_QUADS] = area / 4,
        [CONV_BYTES_FACTORED] = area / 4,
        [CONV_BYTES_SYMMETRIC] = kernel->width + kernel->height,
        [CONV_BYTES_BOX] = 12,
        [CONV_BYTES_WIDE_BOX] = 24,
    }[plan->bytes.filter];
    return 0.04 + 0.4 * taps / plan->engine->bytes->vector_bytes;
}

/* Each band fills the ring anew, so there are only as many as the threads need. Where that costs
 * little, each thread gets several, so that a late one does not hold up the others. */
static int count_bands(const VopsConv *plan)
{
    const VopsJob rows = {.count = plan->dst.height, .nanos = plan->tiling.nanos};
    const int workers = vops_parallel_workers(plan->context, &rows);
    const int cheap = rows.count / workers / (16 * plan->kernel.height);
    return workers == 1 ? 1 : workers * vops_clamp(cheap, 1, 4);
}

/* The wide box takes whole rows, because its border may come from any column. */
static int strip_width(const VopsConv *plan)
{
    const int width = plan->dst.width;
    const int strips =
        vops_div_up(width, vops_max(STRIP_BYTES / plan->bytes.step, 4 * plan->kernel.width));
    if (plan->bytes.filter == CONV_BYTES_WIDE_BOX)
        return width;
    return vops_min(width, (int)vops_round_up(vops_div_up(width, strips), CACHE_LINE));
}

static size_t scratch_bytes(const VopsConv *plan)
{
    if (plan->bytes.filter == CONV_BYTES_WIDE_BOX)
        return vops_conv_wide_box_scratch_bytes(plan);
    return (SPARE_ROWS + word_row_count(plan)) * row_stride(plan, sizeof(int16_t)) +
           line_count(plan) * row_stride(plan, 1);
}

void vops_conv_bytes_init(VopsConv *plan)
{
    static void (*const filters[])(const ConvTile *, void *) = {
        [CONV_BYTES_PAIRS] = filter_pairs,       [CONV_BYTES_QUADS] = filter_quads,
        [CONV_BYTES_FACTORED] = filter_factored, [CONV_BYTES_SYMMETRIC] = filter_symmetric,
        [CONV_BYTES_BOX] = filter_box,           [CONV_BYTES_WIDE_BOX] = vops_conv_filter_wide_box,
    };
    ConvBytes *bytes = &plan->bytes;
    ConvTiling *tiling = &plan->tiling;
    if (plan->engine->base.suits == vops_conv_suits_quads)
        bytes->filter = CONV_BYTES_QUADS;
    *tiling = (ConvTiling){
        .width = strip_width(plan),
        .channels = bytes->step,
        .nanos = sample_nanos(plan) * plan->dst.width * plan->dst.height * bytes->step,
        .copies_alpha = true,
        .filter = filters[bytes->filter],
    };
    const int bands = count_bands(plan);
    tiling->height = (int)vops_round_up(vops_div_up(plan->dst.height, bands), CONV_DOWN_ROWS);
    tiling->scratch_bytes = scratch_bytes(plan);
    const bool is_direct = vops_conv_suits_pairs(bytes) || bytes->filter == CONV_BYTES_QUADS;
    plan->method = is_direct ? VOPS_CONV_DIRECT : VOPS_CONV_SEPARABLE;
    if (vops_conv_suits_box(bytes))
        make_shuffles(&bytes->shuffles, bytes->step, plan->engine->bytes->vector_bytes,
                      bytes->filter == CONV_BYTES_BOX ? sizeof(uint16_t) : sizeof(uint32_t));
}

bool vops_conv_suits_quads(const void *job)
{
    return ((const ConvBytes *)job)->quads.count > 0;
}

bool vops_conv_suits_pairs(const void *job)
{
    const ConvByteFilter filter = ((const ConvBytes *)job)->filter;
    return filter == CONV_BYTES_PAIRS || filter == CONV_BYTES_FACTORED;
}

bool vops_conv_suits_symmetric(const void *job)
{
    return ((const ConvBytes *)job)->filter == CONV_BYTES_SYMMETRIC;
}

bool vops_conv_suits_box(const void *job)
{
    const ConvByteFilter filter = ((const ConvBytes *)job)->filter;
    return filter == CONV_BYTES_BOX || filter == CONV_BYTES_WIDE_BOX;
}
