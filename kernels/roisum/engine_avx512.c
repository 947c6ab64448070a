/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the AVX-512 code for the tables that have any, and passes the others on. */
#include "roisum/table.h"

static void add_rows(const VopsTable *table, VopsSumBounds part)
{
    if (table->form == VOPS_FORM_SCANNED_QUADS)
        vops_table_add_quads_avx512(table, part);
    else if (table->form == VOPS_FORM_STRIDED_QUADS)
        vops_table_add_strided_avx512(table, part);
    else if (table->planes > 1 && table->channels % 8 == 0)
        vops_table_add_planes_avx512(table, part);
    else
        vops_table_add_rows_avx2(table, part);
}

static void scan(const VopsTable *table)
{
    if (table->form == VOPS_FORM_COLUMNS)
        vops_table_scan_avx2(table);
}

static void read_edges(const VopsTable *table, const VopsEdge *edges, int count, void *totals)
{
    if (table->form == VOPS_FORM_SCANNED_QUADS)
        vops_table_read_quads_avx512(table, edges, count, totals);
    else if (table->form == VOPS_FORM_STRIDED_QUADS)
        vops_table_read_strided_avx512(table, edges, count, totals);
    else if (vops_has_large_pixels(table->lanes, table->channels))
        vops_table_read_large_pixels_avx512(table, edges, count, totals);
    else
        vops_table_read_edges_avx2(table, edges, count, totals);
}

static int store_sums(const VopsSumStore *store, int first, int end)
{
    return vops_has_large_pixels(store->lanes, store->channels)
               ? vops_store_many_sums_avx512(store, first, end)
               : vops_store_sums_avx2(store, first, end);
}

const VopsRoiSumEngine vops_roisum_avx512 = {
    .base = {"roisum/avx512", VOPS_CPU_AVX512},
    .clip = vops_clip_boxes_avx2,
    .add_rows = add_rows,
    .scan = scan,
    .read_edges = read_edges,
    .store_sums = store_sums,
    .store_variances = vops_store_variances_avx512,
    .sum_bytes = vops_sum_bytes_avx512,
    .total_integers = vops_total_quads_avx512,
    .total_floats = vops_total_floats_avx2,
    .has_quads = true,
};
