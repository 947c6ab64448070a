/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core/image.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "core/status.h"

size_t vops_sample_size(VopsSampleType type)
{
    return type == VOPS_U8 ? 1 : type == VOPS_U16 ? 2 : 4;
}

VopsShape vops_shape_resolve(const VopsShape *shape)
{
    VopsShape resolved = *shape;
    if (resolved.channels == 0)
        resolved.channels = 1;
    if (resolved.batch == 0)
        resolved.batch = 1;
    if (resolved.depth == 0)
        resolved.depth = 8 * (int)vops_sample_size(resolved.type);
    if (resolved.channels == 1 && resolved.layout == VOPS_PLANAR)
        resolved.layout = VOPS_INTERLEAVED;
    return resolved;
}

static VopsStatus check_limits(const VopsShape *shape, const char *role)
{
    if (shape->width > VOPS_MAX_SIDE || shape->height > VOPS_MAX_SIDE)
        return VOPS_FAIL(VOPS_ERROR_LIMIT, "%s is %dx%d, past the limit of %d pixels a side", role,
                         shape->width, shape->height, VOPS_MAX_SIDE);
    if (shape->width * shape->height > VOPS_MAX_PIXELS)
        return VOPS_FAIL(VOPS_ERROR_LIMIT, "%s is %dx%d, past the limit of 2^28 pixels a frame",
                         role, shape->width, shape->height);
    if (shape->channels > VOPS_MAX_CHANNELS)
        return VOPS_FAIL(VOPS_ERROR_LIMIT, "%s has %d channels, past the limit of %d", role,
                         shape->channels, VOPS_MAX_CHANNELS);
    /* So that the operations may number all the rows of a batch in an int. */
    if ((int64_t)shape->batch * shape->channels * shape->height > INT_MAX / 2)
        return VOPS_FAIL(VOPS_ERROR_LIMIT, "%s is a batch of %d, past the limit of 2^30 rows", role,
                         shape->batch);
    return VOPS_OK;
}

VopsStatus vops_shape_accept(const VopsShape *given, const char *role, VopsShape *resolved)
{
    const VopsShape shape = vops_shape_resolve(given);
    if ((unsigned)shape.type > VOPS_F32 || (unsigned)shape.layout > VOPS_PLANAR)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "%s has an unknown sample type or layout", role);
    if (shape.width < 1 || shape.height < 1 || shape.channels < 1 || shape.batch < 1)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "%s is empty: %dx%d, %d channels, batch %d", role,
                         shape.width, shape.height, shape.channels, shape.batch);
    const int bits = 8 * (int)vops_sample_size(shape.type);
    if (shape.depth != bits && (shape.type != VOPS_U16 || shape.depth < 1 || shape.depth > bits))
        return VOPS_FAIL(VOPS_ERROR_INVALID, "%s cannot have a depth of %d in %d-bit samples", role,
                         shape.depth, bits);
    *resolved = shape;
    return check_limits(&shape, role);
}

VopsStatus vops_shape_check(const VopsShape *shape)
{
    VopsShape resolved;
    return vops_shape_accept(shape, "the image", &resolved);
}

size_t vops_shape_bytes(const VopsShape *shape)
{
    const VopsShape resolved = vops_shape_resolve(shape);
    return vops_sample_size(resolved.type) * resolved.width * resolved.height * resolved.channels *
           resolved.batch;
}

typedef struct ShapeText {
    char text[96];
} ShapeText;

static ShapeText describe(const VopsShape *shape)
{
    ShapeText words;
    snprintf(words.text, sizeof words.text, "%dx%d, %d %s %s%d channels, batch %d", shape->width,
             shape->height, shape->channels,
             shape->layout == VOPS_PLANAR ? "planar" : "interleaved",
             shape->type == VOPS_F32 ? "float" : "uint", shape->depth, shape->batch);
    return words;
}

static bool alike(const VopsShape *a, const VopsShape *b)
{
    return a->type == b->type && a->layout == b->layout && a->channels == b->channels &&
           a->batch == b->batch && a->depth == b->depth;
}

VopsStatus vops_shape_check_alike(const VopsShape *src, const VopsShape *dst)
{
    if (alike(src, dst))
        return VOPS_OK;
    return VOPS_FAIL(VOPS_ERROR_INVALID,
                     "the source (%s) and the output (%s) may differ only in width and height",
                     describe(src).text, describe(dst).text);
}

VopsStatus vops_shape_check_alpha(const VopsShape *shape, VopsAlpha alpha)
{
    if ((unsigned)alpha > VOPS_ALPHA_LAST)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "unknown alpha position %d", (int)alpha);
    if (alpha != VOPS_ALPHA_NONE && vops_plane_channels(shape) != 4)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "alpha needs 4 interleaved channels, not %s",
                         describe(shape).text);
    return VOPS_OK;
}

static ptrdiff_t row_bytes(const VopsShape *shape)
{
    return (ptrdiff_t)vops_sample_size(shape->type) * shape->width * vops_plane_channels(shape);
}

VopsImage vops_image_resolve(const VopsImage *image)
{
    VopsImage resolved = *image;
    resolved.shape = vops_shape_resolve(&image->shape);
    if (resolved.row_stride == 0)
        resolved.row_stride = row_bytes(&resolved.shape);
    if (resolved.channel_stride == 0 || resolved.shape.layout == VOPS_INTERLEAVED)
        resolved.channel_stride = resolved.row_stride * resolved.shape.height;
    if (resolved.item_stride == 0)
        resolved.item_stride = resolved.channel_stride * vops_planes_per_item(&resolved.shape);
    return resolved;
}

static VopsStatus check_strides(const VopsImage *image, const char *role)
{
    if (image->row_stride < row_bytes(&image->shape))
        return VOPS_FAIL(VOPS_ERROR_INVALID, "%s has rows of %td bytes, but a stride of %td", role,
                         row_bytes(&image->shape), image->row_stride);
    const size_t size = vops_sample_size(image->shape.type);
    const uintptr_t bits =
        (uintptr_t)image->data | image->row_stride | image->channel_stride | image->item_stride;
    if (bits & (size - 1))
        return VOPS_FAIL(
            VOPS_ERROR_INVALID,
            "%s has an address or a stride that is not a multiple of its %zu-byte samples", role,
            size);
    return VOPS_OK;
}

VopsStatus vops_image_accept(const VopsImage *given, const VopsShape *expected, VopsMemory memory,
                             const char *role, VopsImage *resolved)
{
    *resolved = vops_image_resolve(given);
    if (!given->data)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "%s has no data", role);
    if (memcmp(&resolved->shape, expected, sizeof *expected) != 0)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "%s is %s, but should be %s", role,
                         describe(&resolved->shape).text, describe(expected).text);
    if (given->memory != memory)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "%s must be in %s memory for this back end", role,
                         memory == VOPS_HOST ? "host" : "device");
    return check_strides(resolved, role);
}

VopsImage vops_image_crop(const VopsImage *image, VopsRect rect)
{
    VopsImage part = vops_image_resolve(image);
    const ptrdiff_t pixel_bytes = row_bytes(&part.shape) / part.shape.width;
    part.data = (uint8_t *)part.data + rect.y * part.row_stride + rect.x * pixel_bytes;
    part.shape.width = rect.width;
    part.shape.height = rect.height;
    return part;
}

/* In 64 bits, as a start plus a length may pass INT32_MAX. */
static int32_t overlap(int32_t a, int32_t a_length, int32_t b, int32_t b_length)
{
    const int64_t a_end = (int64_t)a + a_length, b_end = (int64_t)b + b_length;
    const int64_t length = (a_end < b_end ? a_end : b_end) - vops_max(a, b);
    return length > 0 ? (int32_t)length : 0;
}

VopsRect vops_rect_intersect(VopsRect a, VopsRect b)
{
    VopsRect shared = {vops_max(a.x, b.x), vops_max(a.y, b.y), overlap(a.x, a.width, b.x, b.width),
                       overlap(a.y, a.height, b.y, b.height)};
    if (shared.width == 0 || shared.height == 0)
        shared.width = shared.height = 0;
    return shared;
}
