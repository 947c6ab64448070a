/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libdeflate inflates the whole picture at once, and the row filters skip what repeats. */
#include "util/image/png_rows.h"

#include <libdeflate.h>
#include <string.h>

#include "util/difference.h"
#include "util/image/bytes.h"

enum {
    SIGNATURE_BYTES = 8,
    CHUNK_OVERHEAD = 12, /* length, type and checksum */
    MOST_RAW_BYTES = 1 << 28,
    WORD = 8,
};

/* Joins the IDAT chunks, and gives their length; 0 unless every chunk is sound up to the end. */
static gsize join_chunks(const guint8 *file, gsize size, guint8 *joined)
{
    gsize total = 0;
    for (gsize at = SIGNATURE_BYTES; size - at >= CHUNK_OVERHEAD;) {
        const gsize length = vops_read_be32(file + at);
        const guint8 *type = file + at + 4, *body = type + 4;
        if (length > size - at - CHUNK_OVERHEAD ||
            libdeflate_crc32(0, type, length + 4) != vops_read_be32(body + length))
            return 0;
        if (memcmp(type, "IEND", 4) == 0)
            return total;
        if (memcmp(type, "IDAT", 4) == 0) {
            memcpy(joined + total, body, length);
            total += length;
        }
        at += length + CHUNK_OVERHEAD;
    }
    return 0;
}

static gboolean inflate_exactly(const guint8 *packed, gsize packed_bytes, guint8 *raw,
                                gsize raw_bytes)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    const gboolean done =
        inflater && libdeflate_zlib_decompress(inflater, packed, packed_bytes, raw, raw_bytes,
                                               NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return done;
}

/* Where the zeros that begin here end. A few are not worth skipping, and count as none. */
static gsize skip_zeros(const VopsPngRow *row, gsize at)
{
    return at + WORD <= row->bytes && vops_load_word(row->in + at) == 0
               ? vops_find_difference(row->in, row->zeros, at, row->bytes)
               : at;
}

/* Fills [at, end) with the pixel before it. */
static void repeat_left(const VopsPngRow *row, gsize at, gsize end)
{
    const guint8 *pixel = row->out + at - row->step;
    if (row->step == 1)
        memset(row->out + at, *pixel, end - at);
    else
        for (gsize filled = row->step; at < end; at += filled, filled *= 2)
            memcpy(row->out + at, pixel, MIN(filled, end - at));
}

/* Where the differences are zero, the pixel to the left repeats. */
static void undo_sub(VopsPngRow row)
{
    memcpy(row.out, row.in, row.step);
    for (gsize at = row.step; at < row.bytes;) {
        const gsize zeros_end = skip_zeros(&row, at);
        if (zeros_end > at)
            repeat_left(&row, at, zeros_end);
        for (at = zeros_end; at < MIN(zeros_end + WORD, row.bytes); at++)
            row.out[at] = row.in[at] + row.out[at - row.step];
    }
}

/* Where the differences are zero, the row above goes on. */
static void undo_up(VopsPngRow row)
{
    const gsize zeros_end = skip_zeros(&row, 0);
    memcpy(row.out, row.above, zeros_end);
    for (gsize at = zeros_end; at < row.bytes; at++)
        row.out[at] = row.in[at] + row.above[at];
}

static void undo_paeth_at(const VopsPngRow *row, gsize at)
{
    row->out[at] = row->in[at] + vops_png_paeth(row->out[at - row->step], row->above[at],
                                                row->above[at - row->step]);
}

/* Does [at, end), where the differences are zero, as they are nearly everywhere in a mask. After a
 * pixel that equals the one above it, Paeth predicts from above. Under an even stretch of the row
 * above, it predicts from the left. */
static void undo_paeth_of_zeros(const VopsPngRow *row, gsize at, gsize end)
{
    const gsize step = row->step;
    while (at < end && vops_find_difference(row->out, row->above, at - step, at) < at) {
        const gsize even_end =
            step + vops_find_difference(row->above, row->above + step, at - step, end - step);
        repeat_left(row, at, even_end);
        for (at = even_end; at < MIN(even_end + step, end); at++)
            undo_paeth_at(row, at);
    }
    memcpy(row->out + at, row->above + at, end - at);
}

static void undo_paeth(VopsPngRow row)
{
    gsize at = 0;
    for (; at < row.step; at++)
        row.out[at] = row.in[at] + row.above[at];
    while (at < row.bytes) {
        const gsize zeros_end = skip_zeros(&row, at);
        if (zeros_end > at)
            undo_paeth_of_zeros(&row, at, zeros_end);
        if (zeros_end < row.bytes)
            undo_paeth_at(&row, zeros_end);
        at = zeros_end + 1;
    }
}

gboolean vops_png_undo_filter(int filter, VopsPngRow row)
{
    if (filter == VOPS_PNG_NONE)
        memcpy(row.out, row.in, row.bytes);
    else if (filter == VOPS_PNG_SUB)
        undo_sub(row);
    else if (filter == VOPS_PNG_UP)
        undo_up(row);
    else if (filter == VOPS_PNG_AVERAGE)
        for (gsize at = 0; at < row.bytes; at++)
            row.out[at] =
                row.in[at] + ((at < row.step ? 0 : row.out[at - row.step]) + row.above[at]) / 2;
    else if (filter == VOPS_PNG_PAETH)
        undo_paeth(row);
    return filter <= VOPS_PNG_PAETH;
}

const guint8 *vops_png_inflate_rows(const VopsPicture *png, GByteArray *scratch)
{
    const gsize size = png->size, row_bytes = vops_picture_row_bytes(png);
    const gsize raw_bytes = (row_bytes + 1) * png->height;
    if (png->is_interlaced || png->depth < 8 || raw_bytes + size > MOST_RAW_BYTES)
        return NULL;
    const gsize spare_bytes = VOPS_PNG_SPARE_ROWS * row_bytes;
    g_byte_array_set_size(scratch, spare_bytes + raw_bytes + MAX(size, VOPS_PNG_SLACK));
    memset(scratch->data, 0, spare_bytes);
    guint8 *raw = scratch->data + spare_bytes, *packed = raw + raw_bytes;
    return inflate_exactly(packed, join_chunks(png->file, size, packed), raw, raw_bytes) ? raw
                                                                                         : NULL;
}

gboolean vops_png_decode_fast(const VopsPicture *png, guint8 *pixels, gsize stride,
                              GByteArray *scratch)
{
    const gsize row_bytes = vops_picture_row_bytes(png);
    const guint8 *raw = vops_png_inflate_rows(png, scratch), *zeros = scratch->data, *above = zeros;
    if (!raw)
        return FALSE;
    for (int y = 0; y < png->height; y++, raw += row_bytes + 1) {
        guint8 *row = pixels + y * stride;
        vops_png_prefetch_ahead(row, stride, row_bytes, png->height - y);
        if (!vops_png_undo_filter(raw[0], (VopsPngRow){raw + 1, above, zeros, row, row_bytes,
                                                       row_bytes / png->width}))
            return FALSE;
        above = row;
    }
    return TRUE;
}
