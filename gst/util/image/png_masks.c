/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A row of a mask differs from the one above it in a few pixels. So each row of ids begins as a
 * copy of the last one, only those pixels are looked up, and the file's own pixels stay in the
 * first cache. The code is written once for pixels of one byte and of three. */
#include "util/image/png_masks.h"

#include "util/difference.h"
#include "util/image/png_rows.h"

/* The size of a pixel must be a constant in every loop. */
#define INLINE static inline __attribute__((always_inline))

enum {
    GREY = 1,
    RGB = 3,
    MEMO_BITS = 11,
    BLOCK_BYTES = 48,                 /* three vectors, and a whole number of pixels */
    STRETCH_BYTES = 64 * BLOCK_BYTES, /* a word has a bit for each of its blocks */
    USUAL_CHANGES = 3,                /* in a block that has any */
    LEAST_PIXELS_PER_FILE_BYTE = 16,
};

G_STATIC_ASSERT((int)BLOCK_BYTES <= VOPS_PNG_SLACK);

typedef struct Lookup {
    const guint16 *table; /* for grey; the rest is for RGB */
    const VopsLabelColor *colors;
    int count;
    guint8 memo[1 << MEMO_BITS]; /* by a colour's hash, the place where it was last found */
} Lookup;

INLINE guint32 pixel_at(const guint8 *pixel, gsize step)
{
    return step == GREY ? pixel[0] : pixel[0] << 16 | pixel[1] << 8 | pixel[2];
}

/* Gives FALSE if the colour is not listed. */
INLINE gboolean look_up(Lookup *lookup, guint32 pixel, gsize step, guint8 *id)
{
    if (step == GREY) {
        *id = (guint8)lookup->table[pixel];
        return TRUE;
    }
    guint8 *memo = &lookup->memo[pixel * 0x9e3779b1U >> (32 - MEMO_BITS)];
    if (G_UNLIKELY(lookup->colors[*memo].rgb != pixel)) {
        int place = 0;
        while (place < lookup->count && lookup->colors[place].rgb != pixel)
            place++;
        if (place == lookup->count)
            return FALSE;
        *memo = (guint8)place;
    }
    *id = (guint8)lookup->colors[*memo].id;
    return TRUE;
}

/* Finding the changes. */

INLINE gboolean is_block_zero(const guint8 *block)
{
    const VopsTwoWords *vectors = (const VopsTwoWords *)block;
    return vops_is_zero(vectors[0] | vectors[1] | vectors[2]);
}

/* Has the bit of each pixel's first byte set if the pixel is not zero. */
INLINE guint64 nonzero_pixels(const guint8 *block, gsize step)
{
    const guint64 bytes = vops_nonzero_bytes(block) | vops_nonzero_bytes(block + 16) << 16 |
                          vops_nonzero_bytes(block + 32) << 32;
    return step == GREY ? bytes : (bytes | bytes >> 1 | bytes >> 2) & 0x249249249249;
}

/* Lists where the pixels that are not zero begin, in the stretch from the first byte on, and gives
 * their number. The CPU cannot predict where they are, so nearly no branch here depends on that. */
INLINE int list_changes(const VopsPngRow *row, int first, int changes[STRETCH_BYTES + 1])
{
    const int bytes = MIN((int)row->bytes - first, STRETCH_BYTES);
    const guint8 *in = row->in + first;
    guint64 blocks = 0;
#pragma GCC unroll 4
    for (gsize block = (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES; block-- > 0;)
        blocks = 2 * blocks + !is_block_zero(in + block * BLOCK_BYTES);
    int count = 0;
    for (; blocks; blocks &= blocks - 1) {
        const int start = __builtin_ctzll(blocks) * BLOCK_BYTES;
        /* The last block reaches into the next row. */
        const guint64 in_row = (1ULL << MIN(bytes - start, BLOCK_BYTES)) - 1;
        guint64 bits = nonzero_pixels(in + start, row->step) & in_row;
        do {
#pragma GCC unroll 3
            for (int i = 0; i < USUAL_CHANGES; i++) {
                changes[count] = first + start + __builtin_ctzll(bits | 1ULL << 63);
                count += bits != 0;
                bits &= bits - 1;
            }
        } while (bits);
    }
    return count;
}

/* Applying them. Each update_ function turns the ids of the row above into those of this row, and
 * gives FALSE if a colour is not listed. The first two do likewise with the pixels in row.out. */

INLINE gboolean update_by_up(Lookup *lookup, VopsPngRow row, guint8 *ids)
{
    int changes[STRETCH_BYTES + 1];
    for (int first = 0; (gsize)first < row.bytes; first += STRETCH_BYTES) {
        const int count = list_changes(&row, first, changes);
        for (int i = 0; i < count; i++) {
            const gsize at = changes[i];
            guint32 pixel = 0;
#pragma GCC unroll 3
            for (gsize channel = 0; channel < row.step; channel++)
                pixel = pixel << 8 | (row.out[at + channel] += row.in[at + channel]);
            if (!look_up(lookup, pixel, row.step, ids + at / row.step))
                return FALSE;
        }
    }
    return TRUE;
}

/* Where two of the three neighbours are equal, all channels make the same choice. */
INLINE guint32 paeth_of_pixel(guint32 left, guint32 up, guint32 corner)
{
    if (G_LIKELY((left == corner) | (up == corner) | (left == up)))
        return left == corner ? up : left;
    guint32 pixel = 0;
    for (int shift = 16; shift >= 0; shift -= 8)
        pixel = pixel << 8 | vops_png_paeth((guint8)(left >> shift), (guint8)(up >> shift),
                                            (guint8)(corner >> shift));
    return pixel;
}

/* No channel carries into the next. */
INLINE guint32 add_channels(guint32 a, guint32 b)
{
    const guint32 top_bits = 0x808080;
    return ((a & ~top_bits) + (b & ~top_bits)) ^ ((a ^ b) & top_bits);
}

/* Under an even stretch of the row above, Paeth repeats the pixel to the left as long as the
 * differences are zero. That is how a long edge is stored, and this follows it a word at a time. */
INLINE gsize repeat_grey(const VopsPngRow *row, gsize at, guint8 up, guint8 *ids)
{
    const guint64 ups = up * 0x0101010101010101U;
    const guint8 left = row->out[at - 1], id = ids[at - 1];
    for (; at + sizeof ups <= row->bytes && vops_load_word(row->in + at) == 0 &&
           vops_load_word(row->out + at) == ups;
         at += sizeof ups) {
        memset(row->out + at, left, sizeof ups);
        memset(ids + at, id, sizeof ups);
    }
    return at;
}

/* Goes from *at up to and including the first pixel that equals the one above it. After that one,
 * nothing changes until the next difference. */
INLINE gboolean follow_paeth(Lookup *lookup, const VopsPngRow *row, gsize *at, guint8 *ids)
{
    const gsize step = row->step;
    guint32 left = *at ? pixel_at(row->out + *at - step, step) : 0, corner = left;
    do {
        const guint32 up = pixel_at(row->out + *at, step);
        left = add_channels(pixel_at(row->in + *at, step), paeth_of_pixel(left, up, corner));
        corner = up;
        if (!look_up(lookup, left, step, ids + *at / step))
            return FALSE;
        for (gsize channel = step; channel-- > 0;)
            row->out[(*at)++] = (guint8)(left >> 8 * channel);
        if (step == GREY && left != up)
            *at = repeat_grey(row, *at, (guint8)up, ids);
    } while (*at < row->bytes && left != corner);
    return TRUE;
}

INLINE gboolean update_by_paeth(Lookup *lookup, VopsPngRow row, guint8 *ids)
{
    int changes[STRETCH_BYTES + 1];
    gsize at = 0;
    for (int first = 0; (gsize)first < row.bytes; first += STRETCH_BYTES) {
        const int count = list_changes(&row, first, changes);
        for (int i = 0; i < count; i++) {
            if ((gsize)changes[i] < at)
                continue;
            at = changes[i];
            if (!follow_paeth(lookup, &row, &at, ids))
                return FALSE;
        }
    }
    return TRUE;
}

INLINE gboolean update_by_comparing(Lookup *lookup, VopsPngRow row, guint8 *ids)
{
    const gsize step = row.step;
    for (gsize at = 0;
         (at = vops_find_difference(row.out, row.above, at, row.bytes)) < row.bytes;) {
        guint8 *id = ids + at / step;
        at -= at % step;
        do {
            if (!look_up(lookup, pixel_at(row.out + at, step), step, id++))
                return FALSE;
            at += step;
        } while (at < row.bytes && pixel_at(row.out + at, step) != pixel_at(row.above + at, step));
    }
    return TRUE;
}

INLINE gboolean update(Lookup *lookup, int filter, VopsPngRow row, guint8 *ids)
{
    if (filter == VOPS_PNG_UP)
        return update_by_up(lookup, row, ids);
    if (filter == VOPS_PNG_PAETH)
        return update_by_paeth(lookup, row, ids);
    return vops_png_undo_filter(filter, row) && update_by_comparing(lookup, row, ids);
}

INLINE gboolean decode(const VopsPicture *png, Lookup *lookup, gsize step, guint8 *ids,
                       gsize stride, GByteArray *scratch)
{
    guint8 black;
    if (png->kind != VOPS_FILE_PNG || png->channels != (int)step || png->depth != 8 ||
        !look_up(lookup, 0, step, &black))
        return FALSE;
    const guint8 *raw = vops_png_inflate_rows(png, scratch);
    if (!raw)
        return FALSE;
    const gsize bytes = vops_picture_row_bytes(png);
    guint8 *zeros = scratch->data, *latest = zeros + bytes, *spare = latest + bytes;
    memset(ids, black, png->width);
    for (int y = 0; y < png->height; y++, raw += bytes + 1, ids += stride) {
        if (y > 0)
            memcpy(ids, ids - stride, png->width);
        vops_png_prefetch_ahead(ids, stride, png->width, png->height - y);
        const gboolean is_in_place = raw[0] == VOPS_PNG_UP || raw[0] == VOPS_PNG_PAETH;
        const VopsPngRow row = {raw + 1, latest, zeros, is_in_place ? latest : spare, bytes, step};
        if (!update(lookup, raw[0], row, ids))
            return FALSE;
        if (!is_in_place) {
            spare = latest;
            latest = row.out;
        }
    }
    return TRUE;
}

gboolean vops_png_colors_to_ids(const VopsPicture *png, const VopsLabelColor *colors, int count,
                                guint8 *ids, gsize stride, GByteArray *scratch)
{
    return count >= 1 && count <= G_MAXUINT8 + 1 &&
           decode(png, &(Lookup){NULL, colors, count}, RGB, ids, stride, scratch);
}

gboolean vops_png_samples_to_ids(const VopsPicture *png, const guint16 *table, guint8 *ids,
                                 gsize stride, GByteArray *scratch)
{
    return png->size * LEAST_PIXELS_PER_FILE_BYTE <= (gsize)png->width * png->height &&
           decode(png, &(Lookup){table}, GREY, ids, stride, scratch);
}
