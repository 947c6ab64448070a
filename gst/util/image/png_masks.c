/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libdeflate inflates the whole picture at once, and the row filters skip what repeats. */
#include "util/image/png_masks.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "util/difference.h"
#include "util/image/bytes.h"

enum {
    SIGNATURE_BYTES = 8,
    CHUNK_OVERHEAD = 12, /* length, type and checksum */
    MOST_RAW_BYTES = 1 << 28,
    WORD = 8,
    CACHE_LINE = 64,
    ROWS_AHEAD = 4,
    SPARE_ROWS = 3, /* one of zeros, and two for the colours of a mask */
    RGB = 3,
    MEMO_BITS = 11,
    BLOCK_PIXELS = 16, /* which fill three vectors */
    BLOCK_BYTES = RGB * BLOCK_PIXELS,
    STRETCH_PIXELS = 64 * BLOCK_PIXELS, /* a word has a bit for each of its blocks */
    USUAL_CHANGES = 3,                  /* in a block that has any */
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

typedef struct Row {
    const guint8 *in, *above, *zeros;
    guint8 *out;
    gsize bytes, step; /* of the row, and of a pixel */
} Row;

/* Where the zeros that begin here end. A few are not worth skipping, and count as none. */
static gsize skip_zeros(const Row *row, gsize at)
{
    return at + WORD <= row->bytes && vops_load_word(row->in + at) == 0
               ? vops_find_difference(row->in, row->zeros, at, row->bytes)
               : at;
}

/* Fills [at, end) with the pixel before it. */
static void repeat_left(const Row *row, gsize at, gsize end)
{
    const guint8 *pixel = row->out + at - row->step;
    if (row->step == 1)
        memset(row->out + at, *pixel, end - at);
    else
        for (gsize filled = row->step; at < end; at += filled, filled *= 2)
            memcpy(row->out + at, pixel, MIN(filled, end - at));
}

/* Where the differences are zero, the pixel to the left repeats. */
static void undo_sub(Row row)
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
static void undo_up(Row row)
{
    const gsize zeros_end = skip_zeros(&row, 0);
    memcpy(row.out, row.above, zeros_end);
    for (gsize at = zeros_end; at < row.bytes; at++)
        row.out[at] = row.in[at] + row.above[at];
}

static int paeth(int left, int up, int corner)
{
    const int from_left = abs(up - corner), from_up = abs(left - corner);
    const int from_corner = abs(left + up - 2 * corner);
    return from_left <= MIN(from_up, from_corner) ? left : from_up <= from_corner ? up : corner;
}

static void undo_paeth_at(const Row *row, gsize at)
{
    row->out[at] =
        row->in[at] + paeth(row->out[at - row->step], row->above[at], row->above[at - row->step]);
}

/* Does [at, end), where the differences are zero, as they are nearly everywhere in a mask. After a
 * pixel that equals the one above it, Paeth predicts from above. Under an even stretch of the row
 * above, it predicts from the left. */
static void undo_paeth_of_zeros(const Row *row, gsize at, gsize end)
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

static void undo_paeth(Row row)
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

static gboolean undo_filter(int filter, Row row)
{
    if (filter == FILTER_NONE)
        memcpy(row.out, row.in, row.bytes);
    else if (filter == FILTER_SUB)
        undo_sub(row);
    else if (filter == FILTER_UP)
        undo_up(row);
    else if (filter == FILTER_AVERAGE)
        for (gsize at = 0; at < row.bytes; at++)
            row.out[at] =
                row.in[at] + ((at < row.step ? 0 : row.out[at - row.step]) + row.above[at]) / 2;
    else if (filter == FILTER_PAETH)
        undo_paeth(row);
    return filter <= FILTER_PAETH;
}

/* The output is seldom in the cache, and each row is read again as soon as it has been written. */
static inline __attribute__((always_inline)) void prefetch_row(const guint8 *row, gsize bytes)
{
    for (gsize at = 0; at < bytes; at += CACHE_LINE)
        __builtin_prefetch(row + at, 1);
}

/* Gives the filtered rows, or NULL to decline. The scratch begins with SPARE_ROWS rows of zeros. */
static const guint8 *inflate_rows(const VopsPicture *png, GByteArray *scratch)
{
    const gsize size = png->size, row_bytes = vops_picture_row_bytes(png);
    const gsize raw_bytes = (row_bytes + 1) * png->height;
    if (png->is_interlaced || png->depth < 8 || raw_bytes + size > MOST_RAW_BYTES)
        return NULL;
    g_byte_array_set_size(scratch, SPARE_ROWS * row_bytes + raw_bytes + size);
    memset(scratch->data, 0, SPARE_ROWS * row_bytes);
    guint8 *raw = scratch->data + SPARE_ROWS * row_bytes, *packed = raw + raw_bytes;
    return inflate_exactly(packed, join_chunks(png->file, size, packed), raw, raw_bytes) ? raw
                                                                                         : NULL;
}

gboolean vops_png_decode_fast(const VopsPicture *png, guint8 *pixels, gsize stride,
                              GByteArray *scratch)
{
    const gsize row_bytes = vops_picture_row_bytes(png);
    const guint8 *raw = inflate_rows(png, scratch), *zeros = scratch->data, *above = zeros;
    if (!raw)
        return FALSE;
    for (int y = 0; y < png->height; y++, raw += row_bytes + 1) {
        guint8 *row = pixels + y * stride;
        if (y + ROWS_AHEAD < png->height)
            prefetch_row(row + ROWS_AHEAD * stride, row_bytes);
        if (!undo_filter(raw[0],
                         (Row){raw + 1, above, zeros, row, row_bytes, row_bytes / png->width}))
            return FALSE;
        above = row;
    }
    return TRUE;
}

/* From colours straight to ids. A row of a mask differs from the one above it in a few pixels, so
 * only those are looked up, and the colours never leave the first cache. */

typedef struct Lookup {
    const VopsLabelColor *colors;
    int count;
    guint8 memo[1 << MEMO_BITS];     /* by a colour's hash, the place where it was last found */
    int changes[STRETCH_PIXELS + 1]; /* room for list_changes */
} Lookup;

static inline guint32 rgb_at(const guint8 *pixel)
{
    return pixel[0] << 16 | pixel[1] << 8 | pixel[2];
}

/* Gives FALSE if the colour is not listed. */
static inline gboolean look_up(Lookup *lookup, guint32 rgb, guint8 *id)
{
    guint8 *memo = &lookup->memo[rgb * 0x9e3779b1U >> (32 - MEMO_BITS)];
    if (G_UNLIKELY(lookup->colors[*memo].rgb != rgb)) {
        int place = 0;
        while (place < lookup->count && lookup->colors[place].rgb != rgb)
            place++;
        if (place == lookup->count)
            return FALSE;
        *memo = (guint8)place;
    }
    *id = (guint8)lookup->colors[*memo].id;
    return TRUE;
}

static inline gboolean is_block_zero(const guint8 *block)
{
    const VopsTwoWords *vectors = (const VopsTwoWords *)block;
    const VopsTwoWords any = vectors[0] | vectors[1] | vectors[2];
    return (any[0] | any[1]) == 0;
}

/* Bit 3 * x tells whether pixel x of the block is not zero. */
static inline guint64 nonzero_pixels(const guint8 *block)
{
    const guint64 bytes = vops_nonzero_bytes(block) | vops_nonzero_bytes(block + 16) << 16 |
                          vops_nonzero_bytes(block + 32) << 32;
    return (bytes | bytes >> 1 | bytes >> 2) & 0x249249249249;
}

/* Lists the pixels that are not zero in the stretch that begins at first, and gives their number.
 * The CPU cannot predict where they are, so nearly no branch here depends on that. */
static inline int list_changes(const Row *row, int first, int changes[STRETCH_PIXELS + 1])
{
    const int pixels = MIN((int)(row->bytes / RGB) - first, STRETCH_PIXELS);
    const guint8 *in = row->in + (gsize)RGB * first;
    guint64 blocks = 0;
    for (gsize block = pixels / BLOCK_PIXELS; block-- > 0;)
        blocks = 2 * blocks + !is_block_zero(in + block * BLOCK_BYTES);
    int count = 0;
    for (; blocks; blocks &= blocks - 1) {
        const int block = __builtin_ctzll(blocks), start = first + block * BLOCK_PIXELS;
        guint64 bits = nonzero_pixels(in + (gsize)block * BLOCK_BYTES);
        do {
#pragma GCC unroll 3
            for (int i = 0; i < USUAL_CHANGES; i++) {
                changes[count] = start + (int)((guint)__builtin_ctzll(bits | 1ULL << 63) / RGB);
                count += bits != 0;
                bits &= bits - 1;
            }
        } while (bits);
    }
    for (int x = pixels - pixels % BLOCK_PIXELS; x < pixels; x++) {
        changes[count] = first + x;
        count += rgb_at(in + (gsize)RGB * x) != 0;
    }
    return count;
}

/* Each of these turns the ids of the row above into those of this row, and gives FALSE if a colour
 * is not listed. The first two do likewise with the colours, which are in row.out. */

static gboolean update_by_up(Lookup *lookup, Row row, guint8 *ids)
{
    int *changes = lookup->changes;
    for (int first = 0; (gsize)RGB * first < row.bytes; first += STRETCH_PIXELS) {
        const int count = list_changes(&row, first, changes);
        for (int i = 0; i < count; i++) {
            const gsize x = changes[i];
            guint32 rgb = 0;
#pragma GCC unroll 3
            for (int channel = 0; channel < RGB; channel++)
                rgb = rgb << 8 | (row.out[RGB * x + channel] += row.in[RGB * x + channel]);
            if (!look_up(lookup, rgb, ids + x))
                return FALSE;
        }
    }
    return TRUE;
}

/* Where two of the three neighbours are equal, all channels make the same choice. */
static inline guint32 paeth_of_pixel(guint32 left, guint32 up, guint32 corner)
{
    if (G_LIKELY((left == corner) | (up == corner) | (left == up)))
        return left == corner ? up : left;
    guint32 rgb = 0;
    for (int shift = 16; shift >= 0; shift -= 8)
        rgb = rgb << 8 |
              paeth((guint8)(left >> shift), (guint8)(up >> shift), (guint8)(corner >> shift));
    return rgb;
}

/* No channel carries into the next. */
static inline guint32 add_channels(guint32 a, guint32 b)
{
    const guint32 top_bits = 0x808080;
    return ((a & ~top_bits) + (b & ~top_bits)) ^ ((a ^ b) & top_bits);
}

/* Goes from *x up to and including the first pixel that equals the one above it. After that one,
 * nothing changes until the next difference. */
static inline gboolean follow_paeth(Lookup *lookup, const Row *row, gsize *x, guint8 *ids)
{
    gsize at = RGB * *x;
    guint32 left = at ? rgb_at(row->out + at - RGB) : 0, corner = left;
    do {
        const guint32 up = rgb_at(row->out + at);
        left = add_channels(rgb_at(row->in + at), paeth_of_pixel(left, up, corner));
        corner = up;
        for (int i = 0; i < RGB; i++)
            row->out[at++] = (guint8)(left >> (16 - 8 * i));
        if (!look_up(lookup, left, ids + (*x)++))
            return FALSE;
    } while (at < row->bytes && left != corner);
    return TRUE;
}

static gboolean update_by_paeth(Lookup *lookup, Row row, guint8 *ids)
{
    int *changes = lookup->changes;
    gsize x = 0;
    for (int first = 0; (gsize)RGB * first < row.bytes; first += STRETCH_PIXELS) {
        const int count = list_changes(&row, first, changes);
        for (int i = 0; i < count; i++) {
            if ((gsize)changes[i] < x)
                continue;
            x = changes[i];
            if (!follow_paeth(lookup, &row, &x, ids))
                return FALSE;
        }
    }
    return TRUE;
}

static gboolean update_by_comparing(Lookup *lookup, Row row, guint8 *ids)
{
    for (gsize at = 0;
         (at = vops_find_difference(row.out, row.above, at, row.bytes)) < row.bytes;) {
        guint8 *id = ids + at / RGB;
        at -= at % RGB;
        do {
            if (!look_up(lookup, rgb_at(row.out + at), id++))
                return FALSE;
            at += RGB;
        } while (at < row.bytes && rgb_at(row.out + at) != rgb_at(row.above + at));
    }
    return TRUE;
}

gboolean vops_png_decode_ids(const VopsPicture *png, const VopsLabelColor *colors, int count,
                             guint8 *ids, gsize stride, GByteArray *scratch)
{
    Lookup lookup = {colors, count};
    guint8 black;
    if (png->kind != VOPS_FILE_PNG || png->channels != RGB || png->depth != 8 || count < 1 ||
        count > G_MAXUINT8 + 1 || !look_up(&lookup, 0, &black))
        return FALSE;
    const guint8 *raw = inflate_rows(png, scratch);
    if (!raw)
        return FALSE;
    const gsize bytes = vops_picture_row_bytes(png);
    guint8 *zeros = scratch->data, *latest = zeros + bytes, *spare = latest + bytes;
    memset(ids, black, png->width);
    for (int y = 0; y < png->height; y++, raw += bytes + 1, ids += stride) {
        if (y > 0)
            memcpy(ids, ids - stride, png->width);
        if (y + ROWS_AHEAD < png->height)
            prefetch_row(ids + ROWS_AHEAD * stride, png->width);
        const gboolean is_in_place = raw[0] == FILTER_UP || raw[0] == FILTER_PAETH;
        const Row row = {raw + 1, latest, zeros, is_in_place ? latest : spare, bytes, RGB};
        if (!(raw[0] == FILTER_UP ? update_by_up(&lookup, row, ids)
              : raw[0] == FILTER_PAETH
                  ? update_by_paeth(&lookup, row, ids)
                  : undo_filter(raw[0], row) && update_by_comparing(&lookup, row, ids)))
            return FALSE;
        if (!is_in_place) {
            spare = latest;
            latest = row.out;
        }
    }
    return TRUE;
}
