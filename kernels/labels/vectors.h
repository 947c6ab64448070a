/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The functions of a VopsLabelsEngine, written once for any vector. Each lane of a vector
 * searches one pixel's channels, so no step has to look across the lanes.
 *
 * The including file defines Lanes, Bits and Bytes, which are vectors of floats, 32-bit integers
 * and bytes that take C's operators, and
 *   lanes_splat, lanes_store, load_logits, store_ids, store_byte_ids
 *   lanes_permute      the lanes at some places; a place past the last gives anything
 *   any_lane           whether a comparison holds in any lane
 *   look_up_16         in a table of 16 bytes; a place past the last gives 0
 *   lanes_min, lanes_max   which give the second vector's value, or NaN, if either is NaN
 *   lanes_transpose    of as many vectors as there are lanes
 *   take_larger        a larger value wins, and so does the first NaN
 *   pick               some columns of a row; near ones lie within a vector of the first
 *   count_equal_bytes  up to the first that differs, or a whole vector */
#pragma once

#include <math.h>
#include <string.h>

#include "labels/rows.h"

enum {
    LANES = sizeof(Lanes) / sizeof(float),
    STRIP_VECTORS = VOPS_LABELS_STRIP / LANES,
    PREFETCHED_LOGITS = 768, /* how far ahead unpacking fetches */
    BLOCK_VECTORS =
        1024 / LANES, /* of a planar row: long enough for the prefetcher, short enough for L1 */
};

/* At any address. GCC would split a memcpy of such a vector into halves. */
typedef Bytes PlacedBytes __attribute__((aligned(1), may_alias));

/* The ids are kept as floats, which hold them exactly. */
typedef struct Maxima {
    Lanes values, ids;
} Maxima;

VOPS_INLINE Maxima start_search(const VopsArgmaxSpec *spec)
{
    return (Maxima){lanes_splat(spec->start), lanes_splat(0)};
}

VOPS_INLINE Lanes id_of(const VopsArgmaxSpec *spec, int channel)
{
    return lanes_splat((float)(spec->first_id + channel));
}

VOPS_INLINE void keep_larger(Maxima *maxima, Lanes values, Lanes id)
{
    take_larger(&maxima->values, &maxima->ids, values, id);
}

VOPS_INLINE int sample_bytes(const VopsLogitRow *row)
{
    return row->is_half ? 2 : 4;
}

VOPS_INLINE bool is_planar(const VopsLogitRow *row)
{
    return row->pixel_stride == sample_bytes(row);
}

/* The pixels that whole vectors cover. With fewer interleaved channels than lanes a load reaches
 * into the next pixels, so those at the end are left out. */
static int vector_width(const VopsLogitRow *row, int channels)
{
    const int spare = is_planar(row) ? 0 : (LANES - 1) / channels;
    return vops_max(row->width - spare, 0) / LANES * LANES;
}

static VopsLogitRow rest_of(const VopsLogitRow *row, int x)
{
    VopsLogitRow rest = *row;
    rest.data += x * row->pixel_stride;
    rest.width -= x;
    return rest;
}

/* Up to LANES channels of LANES interleaved pixels, one channel to a vector. The last group steps
 * back to end with the last channel. Gives the first channel of the group. */
VOPS_INLINE int load_group(const VopsLogitRow *row, int channels, int x, int channel,
                           Lanes group[LANES])
{
    const int first = vops_max(vops_min(channel, channels - LANES), 0);
    const uint8_t *from = row->data + x * row->pixel_stride + first * row->channel_stride;
    for (int i = 0; i < LANES; i++)
        group[i] = load_logits(from + i * row->pixel_stride, row->is_half);
    lanes_transpose(group);
    return first;
}

/* A channel that is seen twice cannot win the second time. */
static void argmax_interleaved(const VopsArgmaxSpec *spec, const VopsLogitRow *row, int width,
                               uint16_t *ids)
{
    const int channels = spec->channels;
    for (int x = 0; x < width; x += LANES) {
        Maxima maxima = start_search(spec);
        for (int c = 0; c < channels; c += LANES) {
            Lanes group[LANES];
            const int first = load_group(row, channels, x, c, group);
            for (int i = 0; i < LANES; i++)
                if (i < channels)
                    keep_larger(&maxima, group[i], id_of(spec, first + i));
        }
        store_ids(ids + x, maxima.ids);
    }
}

static void argmax_planar(const VopsArgmaxSpec *spec, const VopsLogitRow *row, int width,
                          uint16_t *ids)
{
    const bool is_half = row->is_half;
    const ptrdiff_t step = LANES * row->pixel_stride;
    Maxima maxima[BLOCK_VECTORS];
    for (int x = 0; x < width; x += BLOCK_VECTORS * LANES) {
        const int vectors = vops_min((width - x) / LANES, BLOCK_VECTORS);
        for (int i = 0; i < vectors; i++)
            maxima[i] = start_search(spec);
        for (int c = 0; c < spec->channels; c++) {
            const uint8_t *from = row->data + x * row->pixel_stride + c * row->channel_stride;
            const uint8_t *next = c + 1 < spec->channels ? from + row->channel_stride : from;
            const Lanes id = id_of(spec, c);
            for (int i = 0; i < vectors; i++) {
                __builtin_prefetch(next + i * step);
                keep_larger(&maxima[i], load_logits(from + i * step, is_half), id);
            }
        }
        for (int i = 0; i < vectors; i++)
            store_ids(ids + x + i * LANES, maxima[i].ids);
    }
}

static void argmax(const VopsArgmaxSpec *spec, const VopsLogitRow *row, uint16_t *ids)
{
    const int width = vector_width(row, spec->channels);
    (is_planar(row) ? argmax_planar : argmax_interleaved)(spec, row, width, ids);
    const VopsLogitRow rest = rest_of(row, width);
    vops_labels_scalar.argmax(spec, &rest, ids + width);
}

/* The rows of the channels are short and far apart, which the CPU's own prefetching misses. */
VOPS_INLINE void unpack_planar(VopsLogitRow row, bool is_half, int width, int channels,
                               float *planes, int pitch)
{
    const ptrdiff_t size = is_half ? 2 : 4;
    const int ahead = 1 + PREFETCHED_LOGITS / row.width;
    for (int c = 0; c < channels; c++, planes += pitch) {
        const uint8_t *from = row.data + c * row.channel_stride;
        const uint8_t *next = row.data + vops_min(c + ahead, channels - 1) * row.channel_stride;
        for (int x = 0; x < width; x += LANES) {
            __builtin_prefetch(next + x * size);
            lanes_store(planes + x, load_logits(from + x * size, is_half));
        }
    }
}

static void unpack(const VopsLogitRow *row, int channels, float *planes, int pitch)
{
    const int width = vector_width(row, channels);
    if (is_planar(row) && row->is_half)
        unpack_planar(*row, true, width, channels, planes, pitch);
    else if (is_planar(row))
        unpack_planar(*row, false, width, channels, planes, pitch);
    for (int x = 0; x < width && !is_planar(row); x += LANES) {
        for (int c = 0; c < channels; c += LANES) {
            Lanes group[LANES];
            const int first = load_group(row, channels, x, c, group);
            for (int i = 0; i < vops_min(channels, LANES); i++)
                lanes_store(planes + (first + i) * pitch + x, group[i]);
        }
    }
    const VopsLogitRow rest = rest_of(row, width);
    vops_labels_scalar.unpack(&rest, channels, planes + width, pitch);
}

/* Not fused, so that near ties fall as they do in the scalar code. */
VOPS_INLINE Lanes mix(Lanes first, Lanes second, Lanes weight)
{
    return (1 - weight) * first + weight * second;
}

static void stretch(VopsLogitPlanes planes, VopsColumnTaps taps, float *strip)
{
    for (int i = 0; i < VOPS_LABELS_STRIP; i += LANES) {
        int32_t left[LANES]; /* a copy, which the stores cannot alias */
        memcpy(left, taps.left + i, sizeof left);
        const Lanes weight = load_logits(taps.weight + i, false);
        /* When enlarging with no mirror, the outputs take their sources from one vector. */
        const bool are_near = (unsigned)(left[LANES - 1] - left[0]) < LANES;
        for (int c = 0; c < planes.channels; c++) {
            const float *from = planes.data + c * planes.pitch;
            lanes_store(strip + c * VOPS_LABELS_STRIP + i,
                        mix(pick(from, left, are_near), pick(from + 1, left, are_near), weight));
        }
    }
}

static void blend(const VopsArgmaxSpec *spec, const float *upper, const float *lower, float weight,
                  uint16_t *ids)
{
    const Lanes weights = lanes_splat(weight);
    Maxima maxima[STRIP_VECTORS];
    for (int i = 0; i < STRIP_VECTORS; i++)
        maxima[i] = start_search(spec);
    for (int c = 0; c < spec->channels; c++) {
        const Lanes id = id_of(spec, c);
        for (int i = 0; i < STRIP_VECTORS; i++, upper += LANES, lower += LANES)
            keep_larger(&maxima[i],
                        mix(load_logits(upper, false), load_logits(lower, false), weights), id);
    }
    for (int i = 0; i < STRIP_VECTORS; i++)
        store_ids(ids + i * LANES, maxima[i].ids);
}

/* A run goes on for as long as each byte equals the one a pixel further on. */
static int run_length(const uint8_t *pixels, int pixel_bytes, int count)
{
    const int bytes = (count - 1) * pixel_bytes, step = sizeof(Lanes);
    int same = 0;
    for (; same + step <= bytes; same += step) {
        const int equal = count_equal_bytes(pixels + same, pixels + same + pixel_bytes);
        if (equal < step)
            return 1 + (same + equal) / pixel_bytes;
    }
    if (same == 0 || same == bytes)
        return 1 + same / pixel_bytes;
    /* The last vector overlaps the one before it. */
    const uint8_t *last = pixels + bytes - step;
    return 1 + (bytes - step + count_equal_bytes(last, last + pixel_bytes)) / pixel_bytes;
}

/* Four vectors share each load of a group's corrections. */
static int map_bytes(const VopsByteMap *map, const uint8_t *from, uint8_t *to, int count)
{
    const uint8_t keep = map->keep, offset = map->offset;
    const int groups = map->groups, step = sizeof(Bytes);
    int x = 0;
    for (; x + 4 * step <= count; x += 4 * step) {
        Bytes ids[4], mapped[4];
        for (int i = 0; i < 4; i++) {
            ids[i] = ((const PlacedBytes *)(from + x))[i];
            mapped[i] = (ids[i] & keep) + offset;
        }
        for (int group = 0; group < groups; group++) {
            const uint8_t first = map->first_ids[group];
            for (int i = 0; i < 4; i++)
                mapped[i] += look_up_16(map->corrections + first, ids[i] ^ first);
        }
        for (int i = 0; i < 4; i++)
            ((PlacedBytes *)(to + x))[i] = mapped[i];
    }
    return x;
}
