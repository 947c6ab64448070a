/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The shuffle tables of a plan, and the walk that keeps whole vectors inside the rows. */
#include "lbp/plan.h"

enum {
    LANE = VOPS_LBP_LANE,
    NOTHING = 0x80,
    LANES_IN_LONG_ROW = 8
};

/* Where column x of a window lies in its lane, while the windows are side by side. */
static int place_in_row(const VopsLbpLanes *lanes, int window, int x)
{
    return (window * lanes->size + x) % lanes->windows * lanes->pixel_bytes;
}

/* Where a window lies in the lanes of its cells. */
static int place_in_cell(const VopsLbpLanes *lanes, int window)
{
    return lanes->side_by_side ? place_in_row(lanes, window, lanes->size / 2)
                               : window * lanes->pixel_bytes;
}

static void make_side_by_side_tables(VopsLbpLanes *lanes)
{
    const int bytes = lanes->pixel_bytes, size = lanes->size, windows = lanes->windows;
    lanes->twist = windows % size;
    for (int j = 0; j < size; j++)
        lanes->vector_at[j * lanes->twist % size] = j * windows * bytes;
    for (int i = 0; i < windows * bytes; i++) {
        for (int b = 0; b < 3; b++)
            lanes->rotations[b][i] = i / bytes % size >> b & 1 ? 0xFF : 0;
        for (int x = 0; x < size; x++) {
            const int in_row = place_in_row(lanes, i / bytes, x) + i % bytes;
            const int in_cell = place_in_cell(lanes, i / bytes) + i % bytes;
            lanes->split[x][in_cell] = (uint8_t)in_row;
            lanes->join[x][in_row] = (uint8_t)in_cell;
        }
    }
}

/* Each load starts at the first window that the loads before it did not reach. */
static void make_picks(VopsLbpLanes *lanes, int stride)
{
    memset(lanes->pick, NOTHING, sizeof lanes->pick);
    const int bytes = vops_min(lanes->pixel_bytes, LANE);
    int load = 0;
    for (int window = 0; window < lanes->windows; window++) {
        const ptrdiff_t at = (ptrdiff_t)window * stride * bytes;
        if (at + bytes > lanes->load_at[load] + LANE)
            lanes->load_at[++load] = at;
        for (int b = 0; b < bytes; b++)
            lanes->pick[load][window * bytes + b] = (uint8_t)(at - lanes->load_at[load] + b);
    }
    lanes->loads = load + 1;
}

static void make_pattern_shuffles(VopsLbpLanes *lanes, const VopsLbpSpec *spec)
{
    for (int pattern = 0; pattern < 256; pattern++)
        for (int b = 0; b < 3; b++)
            lanes->step_bits[b][pattern >> 7][pattern & 15] |= (spec->steps[pattern] >> b & 1)
                                                               << (pattern >> 4 & 7);
    for (int steps = 0; steps < 8; steps++)
        for (int half = 0; half < 2; half++)
            for (int bits = 0; bits < 16; bits++)
                lanes->turned_code[steps][half][bits] = vops_lbp_code(bits << 4 * half, steps);

    const int bytes = lanes->pixel_bytes, sample_bytes = vops_type_size(spec->src.type);
    for (int i = 0; i < vops_min(lanes->windows * bytes, LANE); i += sample_bytes)
        lanes->first_bytes[i / sample_bytes] =
            (uint8_t)(place_in_cell(lanes, i / bytes) + i % bytes);
}

static void find_reaches(VopsLbpLanes *lanes, const VopsLbpSpec *spec)
{
    const int bytes = lanes->pixel_bytes, last_column = (lanes->size - 1) * bytes;
    const int last_vector = last_column * lanes->windows, last_part = vops_max(bytes - LANE, 0);
    const ptrdiff_t last_load =
        lanes->side_by_side ? last_vector : last_column + lanes->load_at[lanes->loads - 1];
    const int written = spec->output == VOPS_LBP_CODES
                            ? (last_part + LANE) / vops_type_size(spec->src.type)
                            : last_vector + last_part + LANE;
    const int spared = lanes->usual ? LANE % bytes : 0;
    lanes->src_reach = lanes->src_gap + last_load + last_part + LANE - spared;
    lanes->dst_reach = lanes->dst_gap + written - spared;
}

static ptrdiff_t row_bytes(const VopsShape *shape)
{
    return (ptrdiff_t)vops_type_size(shape->type) * shape->width * vops_plane_channels(shape);
}

/* How many of the positions 0, step, 2 * step... are below the limit. */
static int steps_below(ptrdiff_t limit, ptrdiff_t step)
{
    return limit > 0 ? (int)((limit + step - 1) / step) : 0;
}

static VopsRect find_inside(const VopsLbpLanes *lanes, const VopsLbpSpec *spec)
{
    const int corner = lanes->margin - spec->padding;
    const ptrdiff_t src_room =
        row_bytes(&spec->src) - (ptrdiff_t)corner * lanes->pixel_bytes - lanes->src_reach;
    const ptrdiff_t dst_room = row_bytes(&spec->dst) - lanes->dst_reach;
    /* Groups may start at the columns [first, end). */
    const int first = steps_below(-corner, spec->stride);
    const int end = vops_min(steps_below(src_room + 1, lanes->src_step),
                             steps_below(dst_room + 1, lanes->dst_step));
    const int right = vops_min(end - 1 + lanes->group_columns, spec->columns);
    const int bottom = steps_below(spec->src.height - corner - lanes->size + 1, spec->stride);
    if (right - first < lanes->group_columns || bottom <= first)
        return (VopsRect){0};
    return (VopsRect){first, first, right - first, bottom - first};
}

/* A group of dense codes is any windows that have a vector's worth of samples. */
static void lay_out_dense_codes(VopsLbpLanes *lanes, int lane_count)
{
    lanes->group_columns = vops_div_up(lane_count * LANE, (int)lanes->dst_step);
    lanes->group_rows = 1;
    lanes->src_reach = (lanes->group_columns + 2) * lanes->src_step;
    lanes->dst_reach = lanes->group_columns * lanes->dst_step;
}

void vops_lbp_lanes_init(VopsLbpLanes *lanes, const VopsLbpSpec *spec, int lane_count)
{
    const bool codes = spec->output == VOPS_LBP_CODES;
    const int channels = vops_plane_channels(&spec->src);
    const int bytes = channels * vops_type_size(spec->src.type), size = codes ? 3 : spec->size;
    const bool rotates = !codes || spec->stride == size;
    const int most = vops_clamp(spec->columns, 1, vops_max(LANE / bytes, 1));
    const int windows = rotates && most % size == 0 ? most - 1 : most;
    const int across = spec->columns >= LANES_IN_LONG_ROW * windows ? lane_count : 1;
    *lanes = (VopsLbpLanes){
        .size = size,
        .margin = (spec->size - size) / 2,
        .windows = windows,
        .group_columns = across * windows,
        .group_rows = lane_count / across,
        .pixel_bytes = bytes,
        .src_step = (ptrdiff_t)spec->stride * bytes,
        .dst_step = codes ? channels : size * bytes,
        .side_by_side = spec->stride == size && windows > 1,
        .dense = codes && spec->stride == 1 && spec->columns * channels >= lane_count * LANE,
    };
    lanes->src_gap = (ptrdiff_t)(across - 1) * windows * lanes->src_step;
    lanes->dst_gap = (ptrdiff_t)(across - 1) * windows * lanes->dst_step;
    lanes->usual = !codes && size == 3 && lanes->side_by_side && lanes->group_rows == 1 &&
                   spec->tie_break == VOPS_LBP_TIE_FIRST &&
                   windows * bytes == (bytes == 3 ? 15 : LANE);
    if (rotates && windows > 1)
        make_side_by_side_tables(lanes);
    make_picks(lanes, spec->stride);
    make_pattern_shuffles(lanes, spec);
    if (lanes->dense)
        lay_out_dense_codes(lanes, lane_count);
    else
        find_reaches(lanes, spec);
    lanes->inside = find_inside(lanes, spec);
}

size_t vops_lbp_lanes_scratch(const VopsLbpLanes *lanes)
{
    return (lanes->src_reach + lanes->dst_reach) * lanes->size * lanes->group_rows;
}

typedef struct Walk {
    const VopsLbp *plan;
    const VopsPlane *src, *dst;
    uint8_t *scratch;
} Walk;

/* Runs some windows, no higher than a group, on copies where a group may touch what it likes. */
static void run_on_copies(const Walk *walk, VopsRect area)
{
    const VopsLbpSpec *spec = &walk->plan->spec;
    const VopsLbpLanes *lanes = &walk->plan->lanes;
    const int size = lanes->size, side = vops_lbp_output_side(spec), right = area.x + area.width;
    const ptrdiff_t src_reach = lanes->src_reach, dst_reach = lanes->dst_reach;
    uint8_t *input = walk->scratch, *output = input + area.height * size * src_reach;
    const VopsLbpGroups group = {input,
                                 output,
                                 src_reach,
                                 dst_reach,
                                 size * src_reach,
                                 side * dst_reach,
                                 lanes->group_columns,
                                 area.height};
    for (int column = area.x; column < right; column += group.columns) {
        const ptrdiff_t from = lanes->margin * lanes->pixel_bytes + column * lanes->src_step;
        for (int row = 0; row < area.height; row++)
            for (int y = 0; y < size; y++)
                vops_lbp_read_padded(spec, walk->src,
                                     (area.y + row) * spec->stride + lanes->margin + y, from,
                                     src_reach, input + (row * size + y) * src_reach);
        walk->plan->dsp.groups(spec, lanes, &group);
        for (int y = 0; y < area.height * side; y++)
            memcpy(vops_plane_row(walk->dst, area.y * side + y) + column * lanes->dst_step,
                   output + y * dst_reach,
                   vops_min(group.columns, right - column) * lanes->dst_step);
    }
}

static void run_inside(const Walk *walk, int top, int rows)
{
    const VopsLbpSpec *spec = &walk->plan->spec;
    const VopsLbpLanes *lanes = &walk->plan->lanes;
    const int corner = lanes->margin - spec->padding, left = lanes->inside.x;
    const VopsLbpGroups groups = {
        .src = vops_plane_row(walk->src, top * spec->stride + corner) +
               ((ptrdiff_t)corner * lanes->pixel_bytes + left * lanes->src_step),
        .dst = vops_plane_row(walk->dst, top * vops_lbp_output_side(spec)) + left * lanes->dst_step,
        .src_stride = walk->src->stride,
        .dst_stride = walk->dst->stride,
        .src_down = spec->stride * walk->src->stride,
        .dst_down = vops_lbp_output_side(spec) * walk->dst->stride,
        .columns = lanes->inside.width,
        .rows = rows,
    };
    walk->plan->dsp.groups(spec, lanes, &groups);
}

void vops_lbp_walk_groups(const VopsLbp *plan, const VopsPlane *src, const VopsPlane *dst, int top,
                          int bottom, void *scratch)
{
    const Walk walk = {plan, src, dst, scratch};
    const VopsRect inside = plan->lanes.inside;
    const int columns = plan->spec.columns, right = inside.x + inside.width;
    const int inside_end = vops_min(inside.y + inside.height, bottom);
    for (int row = top, rows; row < bottom; row += rows) {
        rows = vops_min(plan->lanes.group_rows, bottom - row);
        if (row < inside.y || row + rows > inside_end) {
            run_on_copies(&walk, (VopsRect){0, row, columns, rows});
        } else if (inside.width == columns) {
            rows = inside_end - row;
            run_inside(&walk, row, rows);
        } else {
            /* From left to right, since a group's spare bytes fall on the next one's output. */
            run_on_copies(&walk, (VopsRect){0, row, inside.x, rows});
            run_inside(&walk, row, rows);
            run_on_copies(&walk, (VopsRect){right, row, columns - right, rows});
        }
    }
}
