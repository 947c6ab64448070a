/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libdeflate inflates the whole picture at once, and the row filters skip what repeats. */
#include "util/image/png_masks.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "util/image/bytes.h"

enum {
    SIGNATURE_BYTES = 8,
    CHUNK_OVERHEAD = 12, /* length, type and checksum */
    MOST_RAW_BYTES = 1 << 28,
    WORD = 8,
};

enum {
    FILTER_NONE,
    FILTER_SUB,
    FILTER_UP,
    FILTER_AVERAGE,
    FILTER_PAETH,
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

static gsize count_zeros(const guint8 *bytes, gsize most)
{
    gsize count = 0;
    for (guint64 word; count + WORD <= most; count += WORD) {
        memcpy(&word, bytes + count, WORD);
        if (word)
            return count + __builtin_ctzll(GUINT64_FROM_LE(word)) / 8;
    }
    while (count < most && bytes[count] == 0)
        count++;
    return count;
}

/* Where the differences are zero, the pixel to the left repeats. */
static void undo_sub(const guint8 *in, guint8 *out, gsize bytes, gsize step)
{
    memcpy(out, in, step);
    for (gsize at = step; at < bytes;) {
        const gsize run = step == 1 ? count_zeros(in + at, bytes - at) : 0;
        memset(out + at, out[at - 1], run);
        at += run;
        for (const gsize end = MIN(at + WORD, bytes); at < end; at++)
            out[at] = in[at] + out[at - step];
    }
}

static int paeth(int left, int up, int corner)
{
    const int from_left = abs(up - corner), from_up = abs(left - corner);
    const int from_corner = abs(left + up - 2 * corner);
    return from_left <= MIN(from_up, from_corner) ? left : from_up <= from_corner ? up : corner;
}

/* After a pixel that equals the one above it, Paeth predicts from above. So the row above goes on
 * for as long as the differences are zero, which in a mask is nearly everywhere. */
static void undo_paeth(const guint8 *in, const guint8 *above, guint8 *out, gsize bytes, gsize step)
{
    gsize at = 0, agreeing = 0;
    for (; at < step; at++)
        out[at] = in[at] + above[at];
    while (at < bytes) {
        if (agreeing >= step && in[at] == 0) {
            const gsize run = count_zeros(in + at, bytes - at);
            memcpy(out + at, above + at, run);
            at += run;
        } else {
            out[at] = in[at] + paeth(out[at - step], above[at], above[at - step]);
            agreeing = out[at] == above[at] ? agreeing + 1 : 0;
            at++;
        }
    }
}

static gboolean undo_filter(int filter, const guint8 *restrict in, const guint8 *restrict above,
                            guint8 *restrict out, gsize bytes, gsize step)
{
    if (filter == FILTER_NONE)
        memcpy(out, in, bytes);
    else if (filter == FILTER_SUB)
        undo_sub(in, out, bytes, step);
    else if (filter == FILTER_UP)
        for (gsize at = 0; at < bytes; at++)
            out[at] = in[at] + above[at];
    else if (filter == FILTER_AVERAGE)
        for (gsize at = 0; at < bytes; at++)
            out[at] = in[at] + ((at < step ? 0 : out[at - step]) + above[at]) / 2;
    else if (filter == FILTER_PAETH)
        undo_paeth(in, above, out, bytes, step);
    return filter <= FILTER_PAETH;
}

gboolean vops_png_decode_fast(const VopsPicture *png, guint8 *pixels, gsize stride,
                              GByteArray *scratch)
{
    const gsize size = png->size, row_bytes = vops_picture_row_bytes(png);
    const gsize raw_bytes = (row_bytes + 1) * png->height;
    if (png->is_interlaced || png->depth < 8 || raw_bytes + size > MOST_RAW_BYTES)
        return FALSE;
    g_byte_array_set_size(scratch, row_bytes + raw_bytes + size);
    guint8 *zeros = scratch->data, *raw = zeros + row_bytes, *packed = raw + raw_bytes;
    if (!inflate_exactly(packed, join_chunks(png->file, size, packed), raw, raw_bytes))
        return FALSE;

    const guint8 *above = memset(zeros, 0, row_bytes);
    for (int y = 0; y < png->height; y++, raw += row_bytes + 1) {
        guint8 *row = pixels + y * stride;
        if (!undo_filter(raw[0], raw + 1, above, row, row_bytes, row_bytes / png->width))
            return FALSE;
        above = row;
    }
    return TRUE;
}
