/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table's rows and its scan with NEON. The prefix is laid out as the scalar code reads it. */
#include "core/neon.h"
#include "roisum/table.h"

enum {
    /* Bytes are first summed in 16 bits, over few enough rows for the prefetcher to follow. */
    BYTE_ROWS = 8
};

/* count is 1 to 16. */
VOPS_INLINE void add_byte_columns(const uint8_t *from, ptrdiff_t stride, int rows, int count,
                                  uint32_t *columns)
{
    uint16x8_t sums[2] = {0};
    for (int y = 0; y < rows; y++) {
        const uint8x16_t bytes = vops_load_bytes(from + y * stride, count);
        sums[0] = vaddw_u8(sums[0], vget_low_u8(bytes));
        sums[1] = vaddw_high_u8(sums[1], bytes);
    }
    for (int half = 0; half < 2; half++, columns += 8) {
        vst1q_u32(columns, vaddw_u16(vld1q_u32(columns), vget_low_u16(sums[half])));
        vst1q_u32(columns + 4, vaddw_high_u16(vld1q_u32(columns + 4), sums[half]));
    }
}

static void add_bytes(VopsTable table, int y0, int y1)
{
    const int length = table.width * table.channels, whole = length & ~15;
    uint32_t *columns = table.columns;
    for (int y = y0; y < y1; y += BYTE_ROWS) {
        const uint8_t *row = table.origin + y * table.row_stride;
        const int rows = vops_min(BYTE_ROWS, y1 - y);
        for (int i = 0; i < whole; i += 16)
            add_byte_columns(row + i, table.row_stride, rows, 16, columns + i);
        if (whole < length)
            add_byte_columns(row + whole, table.row_stride, rows, length & 15, columns + whole);
    }
}

VOPS_INLINE void add_floats(const VopsTable *table, ptrdiff_t lane, float32x4_t samples)
{
    const float64x2_t halves[2] = {vcvt_f64_f32(vget_low_f32(samples)), vcvt_high_f64_f32(samples)};
    for (int half = 0; half < 2; half++) {
        double *sums = (double *)table->columns + lane + 2 * half;
        const float64x2_t values = table->centres
                                       ? halves[half] - vld1q_f64(table->centres + lane + 2 * half)
                                       : halves[half];
        vst1q_f64(sums, vld1q_f64(sums) + (table->squares ? values * values : values));
    }
    if (table->magnitudes)
        vst1q_f32(table->magnitudes + lane,
                  vld1q_f32(table->magnitudes + lane) + vabsq_f32(samples));
}

/* Adds four samples to four lanes of 64 bits. */
VOPS_INLINE void add_words(const VopsTable *table, VopsSampleType type, ptrdiff_t lane,
                           uint32x4_t words)
{
    if (type == VOPS_F32) {
        add_floats(table, lane, (float32x4_t)words);
        return;
    }
    const uint32x4_t values = table->squares ? words * words : words;
    uint64_t *sums = (uint64_t *)table->columns + lane;
    vst1q_u64(sums, vaddw_u32(vld1q_u64(sums), vget_low_u32(values)));
    vst1q_u64(sums + 2, vaddw_high_u32(vld1q_u64(sums + 2), values));
}

/* Up to four pixels of four planes. Transposed, they are as if interleaved. */
VOPS_INLINE void add_square(const VopsTable *table, VopsSampleType type, const uint8_t *row,
                            int plane, int x, int count)
{
    float32x4_t pixels[4] = {0};
    for (int i = 0; i < 4; i++)
        if (plane + i < table->planes)
            pixels[i] = (float32x4_t)vops_load_words(row + (plane + i) * table->plane_stride, type,
                                                     x, count);
    vops_transpose_4x4(pixels);
    for (int i = 0; i < count; i++)
        add_words(table, type, (ptrdiff_t)(x + i) * table->channels + plane, (uint32x4_t)pixels[i]);
}

VOPS_INLINE void add_four(const VopsTable *table, VopsSampleType type, const uint8_t *row,
                          int index, int count)
{
    if (table->planes == 1)
        add_words(table, type, index, vops_load_words(row, type, index, count));
    else
        for (int plane = 0; plane < table->planes; plane += 4)
            add_square(table, type, row, plane, index, count);
}

VOPS_INLINE void add_wide(VopsTable table, VopsSampleType type, int y0, int y1)
{
    const int length = table.width * (table.planes == 1 ? table.channels : 1), whole = length & ~3;
    for (int y = y0; y < y1; y++) {
        const uint8_t *row = table.origin + y * table.row_stride;
        for (int i = 0; i < whole; i += 4)
            add_four(&table, type, row, i, 4);
        if (whole < length)
            add_four(&table, type, row, whole, length & 3);
    }
}

static void add_rows_neon(const VopsTable *whole, VopsSumBounds part)
{
    const VopsTable table = vops_table_columns(whole, part);
    if (table.lanes == VOPS_LANES_U32)
        add_bytes(table, part.y0, part.y1);
    else if (table.type == VOPS_U8)
        add_wide(table, VOPS_U8, part.y0, part.y1);
    else if (table.type == VOPS_U16)
        add_wide(table, VOPS_U16, part.y0, part.y1);
    else
        add_wide(table, VOPS_F32, part.y0, part.y1);
}

VOPS_INLINE uint8x16_t add_lanes(VopsLanes lanes, uint8x16_t a, uint8x16_t b)
{
    if (lanes == VOPS_LANES_U32)
        return (uint8x16_t)vaddq_u32((uint32x4_t)a, (uint32x4_t)b);
    return lanes == VOPS_LANES_U64 ? (uint8x16_t)vaddq_u64((uint64x2_t)a, (uint64x2_t)b)
                                   : (uint8x16_t)vaddq_f64((float64x2_t)a, (float64x2_t)b);
}

/* A vector of channels walks along the row. The last one steps back to end with the pixel; where
 * the pixel is smaller than a vector, the spare lanes fall on the next. */
VOPS_INLINE void scan_pixels(VopsTable table, VopsLanes lanes)
{
    const int pixel = table.channels * (int)vops_lane_size(lanes);
    for (int part = 0; part < pixel; part += 16) {
        const int offset = vops_max(vops_min(part, pixel - 16), 0);
        const uint8_t *from = (const uint8_t *)table.columns + offset;
        uint8_t *to = (uint8_t *)table.prefix + offset;
        uint8x16_t total = vdupq_n_u8(0);
        vst1q_u8(to, total);
        for (int x = 0; x < table.width; x++, from += pixel) {
            total = add_lanes(lanes, total, vld1q_u8(from));
            to += pixel;
            vst1q_u8(to, total);
        }
    }
}

/* Two shifted additions scan the four lanes of a vector. */
static void scan_grey(const uint32_t *columns, int width, uint32_t *prefix)
{
    const uint32x4_t zero = vdupq_n_u32(0);
    uint32x4_t before = zero;
    prefix[0] = 0;
    for (int x = 0; x < width; x += 4) {
        uint32x4_t sums = vld1q_u32(columns + x);
        sums += vextq_u32(zero, sums, 3);
        sums += vextq_u32(zero, sums, 2);
        vst1q_u32(prefix + x + 1, before + sums);
        before += vdupq_laneq_u32(sums, 3);
    }
}

static void scan_neon(const VopsTable *table)
{
    if (table->lanes == VOPS_LANES_U32 && table->channels == 1)
        scan_grey(table->columns, table->width, table->prefix);
    else if (table->lanes == VOPS_LANES_U32)
        scan_pixels(*table, VOPS_LANES_U32);
    else if (table->lanes == VOPS_LANES_U64)
        scan_pixels(*table, VOPS_LANES_U64);
    else
        scan_pixels(*table, VOPS_LANES_F64);
}

const VopsRoiSumEngine vops_roisum_neon = {
    .base = {"roisum/neon", VOPS_CPU_NEON},
    .clip = vops_clip_boxes,
    .add_rows = add_rows_neon,
    .scan = scan_neon,
    .read_edges = vops_table_read_edges,
    .store_sums = vops_store_sums,
    .store_variances = vops_store_variances,
};
