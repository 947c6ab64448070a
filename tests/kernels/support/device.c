/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "device.h"

#include <stdlib.h>
#include <string.h>

#include "core/image.h"
#include "cuda/runtime.h"

enum {
    GUARD = 0xA5,
    ALIGNMENT = 256,
    MAX_GUARDED = 1 << 26, /* the gaps of a sparse, huge image are left alone */
};

static size_t row_bytes(const VopsShape *shape)
{
    return vops_sample_size(shape->type) * shape->width * vops_plane_channels(shape);
}

static size_t span_of(const VopsImage *image)
{
    const VopsShape *shape = &image->shape;
    return (shape->batch - 1) * image->item_stride +
           (vops_planes_per_item(shape) - 1) * image->channel_stride +
           (shape->height - 1) * image->row_stride + row_bytes(shape);
}

VopsImage device_copy_new(VopsContext *context, const Picture *picture, bool aligned)
{
    VopsImage copy = picture->image;
    if (aligned)
        copy = (VopsImage){.shape = copy.shape,
                           .row_stride = vops_round_up(row_bytes(&copy.shape), 32)};
    copy = vops_image_resolve(&copy);
    copy.memory = VOPS_DEVICE;
    const size_t span = span_of(&copy), size = vops_round_up(span, ALIGNMENT);
    VopsCudaBuffer buffer = {0};
    CHECK_OK(vops_cuda_reserve(context, &buffer, size));
    if (size <= MAX_GUARDED)
        CHECK_OK(vops_cuda_memset(context, buffer.data, GUARD, size));
    copy.data = (uint8_t *)buffer.data + (aligned ? 0 : size - span);
    CHECK_OK(vops_image_upload(context, &picture->image, &copy));
    return copy;
}

static bool guards_are_whole(VopsContext *context, const VopsCudaBuffer *buffer, VopsImage copy)
{
    uint8_t *bytes = malloc(buffer->size);
    CHECK_OK(vops_cuda_download(context, bytes, buffer->data, buffer->size));
    copy.data = bytes + (uintptr_t)copy.data % ALIGNMENT;
    for (int index = 0; index < vops_plane_count(&copy.shape); index++) {
        const VopsPlane plane = vops_image_plane(&copy, index);
        for (int y = 0; y < plane.height; y++)
            memset(vops_plane_row(&plane, y), GUARD, row_bytes(&copy.shape));
    }
    const bool whole = bytes[0] == GUARD && memcmp(bytes, bytes + 1, buffer->size - 1) == 0;
    free(bytes);
    return whole;
}

void device_copy_return(VopsContext *context, const Picture *picture, VopsImage *copy)
{
    VopsCudaBuffer buffer = {(uint8_t *)copy->data - (uintptr_t)copy->data % ALIGNMENT,
                             vops_round_up(span_of(copy), ALIGNMENT)};
    CHECK_OK(vops_image_download(context, copy, &picture->image));
    const bool whole = buffer.size > MAX_GUARDED || guards_are_whole(context, &buffer, *copy);
    vops_cuda_free(context, &buffer);
    CHECK_THAT(whole, "a byte outside the rows was written on the device");
}
