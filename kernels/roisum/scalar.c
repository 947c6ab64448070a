/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The scalar definition of the table's steps. */
#include <string.h>

#include "roisum/table.h"

VopsBoxSurvey vops_clip_boxes(const VopsRect *rects, int count, int width, int height,
                              VopsSumBounds *boxes)
{
    VopsBoxSurvey survey = {.bounds = {UINT16_MAX, UINT16_MAX, 0, 0}};
    for (int i = 0; i < count; i++) {
        const VopsRect rect = vops_rect_intersect(rects[i], (VopsRect){0, 0, width, height});
        boxes[i] = (VopsSumBounds){0};
        if (rect.width == 0)
            continue;
        const VopsSumBounds box = {rect.x, rect.y, rect.x + rect.width, rect.y + rect.height};
        boxes[i] = box;
        survey.bounds = vops_bounds_union(survey.bounds, box);
        survey.largest_area = vops_max(survey.largest_area, vops_bounds_area(box));
        survey.area += vops_bounds_area(box);
        survey.widths += rect.width;
        survey.heights += rect.height;
    }
    return survey;
}

static uint64_t get_integer(const void *array, VopsLanes lanes, size_t index)
{
    return lanes == VOPS_LANES_U32 ? ((const uint32_t *)array)[index]
                                   : ((const uint64_t *)array)[index];
}

static void set_integer(void *array, VopsLanes lanes, size_t index, uint64_t value)
{
    if (lanes == VOPS_LANES_U32)
        ((uint32_t *)array)[index] = (uint32_t)value;
    else
        ((uint64_t *)array)[index] = value;
}

/* The row's samples go to every step'th lane from the first. */
static void add_integer_row(VopsTable table, const uint8_t *row, size_t first, size_t step)
{
    const size_t end = (size_t)table.width * table.channels;
    for (size_t i = 0, lane = first; lane < end; i++, lane += step) {
        const uint32_t value = table.type == VOPS_U8 ? row[i] : ((const uint16_t *)row)[i];
        const uint64_t sum = get_integer(table.columns, table.lanes, lane);
        set_integer(table.columns, table.lanes, lane,
                    sum + (table.squares ? value * value : value));
    }
}

static void add_float_row(VopsTable table, const float *row, size_t first, size_t step)
{
    const size_t end = (size_t)table.width * table.channels;
    for (size_t i = 0, lane = first; lane < end; i++, lane += step) {
        const double value = table.centres ? row[i] - table.centres[lane] : row[i];
        ((double *)table.columns)[lane] += table.squares ? value * value : value;
        if (table.magnitudes)
            table.magnitudes[lane] += fabsf(row[i]);
    }
}

static void add_rows(const VopsTable *whole, VopsSumBounds part)
{
    const VopsTable table = vops_table_columns(whole, part);
    const size_t step = table.planes > 1 ? table.channels : 1;
    for (int plane = 0; plane < table.planes; plane++) {
        for (int y = part.y0; y < part.y1; y++) {
            const uint8_t *row = table.origin + plane * table.plane_stride + y * table.row_stride;
            if (table.type == VOPS_F32)
                add_float_row(table, (const float *)row, plane, step);
            else
                add_integer_row(table, row, plane, step);
        }
    }
}

/* prefix[x][channel] is the total of the columns to the left of x. */
static void scan(const VopsTable *table)
{
    const VopsLanes lanes = table->lanes;
    const size_t channels = table->channels, length = table->width * channels;
    memset(table->prefix, 0, channels * vops_lane_size(lanes));
    for (size_t i = 0; i < length; i++) {
        if (lanes == VOPS_LANES_F64) {
            double *prefix = table->prefix;
            prefix[i + channels] = prefix[i] + ((const double *)table->columns)[i];
        } else {
            set_integer(table->prefix, lanes, i + channels,
                        get_integer(table->prefix, lanes, i) +
                            get_integer(table->columns, lanes, i));
        }
    }
}

void vops_table_read_edges(const VopsTable *table, const VopsEdge *edges, int count, void *totals)
{
    const VopsLanes lanes = table->lanes;
    const size_t channels = table->channels;
    const size_t total_lanes = vops_total_lanes(table->channels);
    for (const VopsEdge *edge = edges; edge < edges + count; edge++) {
        for (size_t channel = 0; channel < channels; channel++) {
            const size_t left = edge->x0 * channels + channel;
            const size_t right = edge->x1 * channels + channel;
            const size_t at = edge->box * total_lanes + channel;
            if (lanes == VOPS_LANES_F64) {
                const double *prefix = table->prefix;
                ((double *)totals)[at] = prefix[right] - prefix[left] - ((double *)totals)[at];
            } else {
                const uint64_t along = get_integer(table->prefix, lanes, right) -
                                       get_integer(table->prefix, lanes, left);
                set_integer(totals, lanes, at, along - get_integer(totals, lanes, at));
            }
        }
    }
}

int vops_store_sums(const VopsSumStore *store, int first, int end)
{
    for (int box = first; box < end; box++) {
        double *sums = store->sums + box * store->stride;
        for (int channel = 0; channel < store->channels; channel++) {
            const size_t at = (size_t)box * store->total_lanes + channel;
            if (store->lanes != VOPS_LANES_F64) {
                sums[channel] = (double)get_integer(store->totals, store->lanes, at);
                continue;
            }
            sums[channel] = ((const double *)store->totals)[at];
            const double error = vops_table_error(store->boxes[box]) * store->scales[channel];
            if (!vops_is_accurate(sums[channel], error))
                return box;
        }
    }
    return end;
}

void vops_store_variances(const VopsSumStore *store, const uint64_t *squares, double *variances,
                          int count)
{
    const uint64_t *sums = store->totals;
    for (int box = 0; box < count; box++) {
        const int area = vops_bounds_area(store->boxes[box]);
        for (int channel = 0; channel < store->channels; channel++) {
            const size_t at = (size_t)box * store->total_lanes + channel;
            variances[box * store->stride + channel] =
                vops_integer_variance(sums[at], squares[at], area);
        }
    }
}

const VopsRoiSumEngine vops_roisum_scalar = {
    .base = {"roisum/scalar", 0},
    .clip = vops_clip_boxes,
    .add_rows = add_rows,
    .scan = scan,
    .read_edges = vops_table_read_edges,
    .store_sums = vops_store_sums,
    .store_variances = vops_store_variances,
};
