/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies between the host and the device. They pass in chunks through two pinned buffers, so that
 * the host's share of one chunk overlaps the bus's share of another, and the pinned memory does
 * not grow with the image. Small chunks share a buffer, so a table's upload need not wait. */
#include <limits.h>
#include <string.h>

#include "core/image.h"
#include "core/status.h"
#include "cuda/device.h"

enum {
    CHUNK_BYTES = 1 << 20,
    CHUNK_ALIGNMENT = 64,
};

/* The rows of a plane, the planes of an item, or the items. */
typedef struct Axis {
    int count;
    ptrdiff_t host_stride, device_stride;
} Axis;

/* The rows of two images of one shape. They are numbered along the first axis first. */
typedef struct Transfer {
    VopsCuda *cuda;
    uint8_t *host, *device;
    Axis axes[3];
    size_t row_bytes;
    int rows;
    int even_rows; /* so many follow each other at the first axis's stride on the device */
} Transfer;

/* Rows that lie one stride apart on the device, and with no gaps in the stage. */
typedef struct Chunk {
    int first, rows;
    VopsCudaStage *stage;
    uint8_t *staged;
} Chunk;

static int count_even_rows(const Axis *axes, size_t row_bytes)
{
    const ptrdiff_t pitch = axes[0].device_stride;
    if (pitch < (ptrdiff_t)row_bytes || pitch > INT_MAX) /* the driver takes no such pitch */
        return 1;
    int rows = axes[0].count;
    for (int i = 1; i < 3 && (axes[i].count == 1 || axes[i].device_stride == pitch * rows); i++)
        rows *= axes[i].count;
    return rows;
}

/* One copy takes rows that lie evenly apart. Where planes have gaps between them, those may be the
 * rows of one plane, or one row of each plane. The order that needs the fewest copies is chosen. */
static Transfer transfer_of(VopsContext *context, VopsImage host, VopsImage device)
{
    const VopsShape *shape = &host.shape;
    const Axis axes[] = {
        {shape->height, host.row_stride, device.row_stride},
        {vops_planes_per_item(shape), host.channel_stride, device.channel_stride},
        {shape->batch, host.item_stride, device.item_stride},
    };
    Transfer transfer = {
        .cuda = context->cuda,
        .host = host.data,
        .device = device.data,
        .row_bytes = vops_sample_size(shape->type) * shape->width * vops_plane_channels(shape),
        .rows = vops_plane_count(shape) * shape->height,
    };
    for (int first = 0; first < 3; first++) {
        const Axis turned[] = {axes[first], axes[(first + 1) % 3], axes[(first + 2) % 3]};
        const int even_rows = count_even_rows(turned, transfer.row_bytes);
        if (even_rows > transfer.even_rows) {
            transfer.even_rows = even_rows;
            memcpy(transfer.axes, turned, sizeof turned);
        }
    }
    return transfer;
}

static uint8_t *row_at(const Transfer *transfer, VopsMemory side, int row)
{
    uint8_t *start = side == VOPS_HOST ? transfer->host : transfer->device;
    for (const Axis *axis = transfer->axes; row > 0; row /= axis->count, axis++)
        start += row % axis->count * (side == VOPS_HOST ? axis->host_stride : axis->device_stride);
    return start;
}

/* Turns to the other stage, and empties it. */
static VopsStatus turn_stage(VopsCuda *cuda, size_t size)
{
    cuda->stage = !cuda->stage;
    VopsCudaStage *stage = &cuda->stages[cuda->stage];
    if (stage->copied)
        VOPS_TRY(VOPS_CUDA_CALL(cuda, cuEventSynchronize, stage->copied));
    else
        VOPS_TRY(VOPS_CUDA_CALL(cuda, cuEventCreate, &stage->copied, VOPS_CU_EVENT_DISABLE_TIMING));
    stage->used = 0;
    if (size <= stage->size)
        return VOPS_OK;
    if (stage->size)
        VOPS_TRY(VOPS_CUDA_CALL(cuda, cuMemFreeHost, stage->data));
    stage->size = 0;
    size = vops_round_up(size, CHUNK_BYTES);
    VOPS_TRY(VOPS_CUDA_CALL(cuda, cuMemAllocHost_v2, &stage->data, size));
    stage->size = size;
    return VOPS_OK;
}

void vops_cuda_free_stages(VopsCuda *cuda)
{
    for (int i = 0; i < 2; i++) {
        if (cuda->stages[i].size)
            (void)VOPS_CUDA_CALL(cuda, cuMemFreeHost, cuda->stages[i].data);
        if (cuda->stages[i].copied)
            (void)VOPS_CUDA_CALL(cuda, cuEventDestroy_v2, cuda->stages[i].copied);
    }
}

static VopsStatus next_chunk(const Transfer *transfer, int first, Chunk *chunk)
{
    chunk->first = first;
    const int even_rows = transfer->even_rows - first % transfer->even_rows;
    chunk->rows = vops_clamp(CHUNK_BYTES / transfer->row_bytes, 1, even_rows);
    VopsCuda *cuda = transfer->cuda;
    const size_t size = vops_round_up(chunk->rows * transfer->row_bytes, CHUNK_ALIGNMENT);
    if (cuda->stages[cuda->stage].used + size > cuda->stages[cuda->stage].size)
        VOPS_TRY(turn_stage(cuda, size));
    chunk->stage = &cuda->stages[cuda->stage];
    chunk->staged = (uint8_t *)chunk->stage->data + chunk->stage->used;
    chunk->stage->used += size;
    return VOPS_OK;
}

static VopsStatus queue_copy(const Transfer *transfer, const Chunk *chunk, VopsMemory to)
{
    const VopsCuda *cuda = transfer->cuda;
    const VopsCuCopySide host = {
        .memory = VOPS_CU_MEMORY_HOST,
        .host = chunk->staged,
        .pitch = transfer->row_bytes,
    };
    const VopsCuCopySide device = {
        .memory = VOPS_CU_MEMORY_DEVICE,
        .device = (uintptr_t)row_at(transfer, VOPS_DEVICE, chunk->first),
        .pitch = chunk->rows > 1 ? (size_t)transfer->axes[0].device_stride : transfer->row_bytes,
    };
    VopsCuCopy copy = {to == VOPS_DEVICE ? host : device, to == VOPS_DEVICE ? device : host,
                       transfer->row_bytes, chunk->rows};
    if (device.pitch == host.pitch) { /* one long row goes faster than many short ones */
        copy.row_bytes = copy.src.pitch = copy.dst.pitch = copy.row_bytes * copy.rows;
        copy.rows = 1;
    }
    VOPS_TRY(VOPS_CUDA_CALL(cuda, cuMemcpy2DAsync_v2, &copy, cuda->stream));
    return VOPS_CUDA_CALL(cuda, cuEventRecord, chunk->stage->copied, cuda->stream);
}

static uint8_t *staged_row(const Transfer *transfer, const Chunk *chunk, int row)
{
    return chunk->staged + row * transfer->row_bytes;
}

static VopsStatus upload(const Transfer *transfer)
{
    Chunk chunk;
    for (int first = 0; first < transfer->rows; first += chunk.rows) {
        VOPS_TRY(next_chunk(transfer, first, &chunk));
        for (int row = 0; row < chunk.rows; row++)
            memcpy(staged_row(transfer, &chunk, row), row_at(transfer, VOPS_HOST, first + row),
                   transfer->row_bytes);
        VOPS_TRY(queue_copy(transfer, &chunk, VOPS_DEVICE));
    }
    return VOPS_OK;
}

static VopsStatus receive(const Transfer *transfer, const Chunk *chunk)
{
    if (chunk->rows == 0)
        return VOPS_OK;
    VOPS_TRY(VOPS_CUDA_CALL(transfer->cuda, cuEventSynchronize, chunk->stage->copied));
    for (int row = 0; row < chunk->rows; row++)
        memcpy(row_at(transfer, VOPS_HOST, chunk->first + row), staged_row(transfer, chunk, row),
               transfer->row_bytes);
    return VOPS_OK;
}

static VopsStatus download(const Transfer *transfer)
{
    Chunk chunk, before = {0};
    for (int first = 0; first < transfer->rows; first += chunk.rows) {
        VOPS_TRY(next_chunk(transfer, first, &chunk));
        VOPS_TRY(queue_copy(transfer, &chunk, VOPS_HOST));
        VOPS_TRY(receive(transfer, &before));
        before = chunk;
    }
    return receive(transfer, &before);
}

/* Plain bytes go as an image of whole chunks, and then one of the rest. */
static VopsStatus move_bytes(VopsContext *context, VopsStatus (*move)(const Transfer *),
                             uint8_t *host, uint8_t *device, size_t size)
{
    for (size_t done = 0; done < size;) {
        const size_t left = size - done, width = left < CHUNK_BYTES ? left : CHUNK_BYTES;
        const VopsShape shape = {.width = width, .height = left / width};
        const Transfer transfer =
            transfer_of(context, vops_image_resolve(&(VopsImage){host + done, .shape = shape}),
                        vops_image_resolve(&(VopsImage){device + done, .shape = shape}));
        VOPS_TRY(move(&transfer));
        done += width * shape.height;
    }
    return VOPS_OK;
}

VopsStatus vops_cuda_upload(VopsContext *context, void *device, const void *host, size_t size)
{
    return move_bytes(context, upload, (void *)host, device, size);
}

VopsStatus vops_cuda_download(VopsContext *context, void *host, const void *device, size_t size)
{
    return move_bytes(context, download, host, (void *)device, size);
}

static VopsStatus move_image(VopsContext *context, VopsStatus (*move)(const Transfer *),
                             const VopsImage *host, const VopsImage *device)
{
    if (!context->cuda)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "uploading and downloading need a CUDA context");
    VopsShape shape;
    VopsImage on_host, on_device;
    VOPS_TRY(vops_shape_accept(&host->shape, "the host's image", &shape));
    VOPS_TRY(vops_image_accept(host, &shape, VOPS_HOST, "the host's image", &on_host));
    VOPS_TRY(vops_image_accept(device, &shape, VOPS_DEVICE, "the device's image", &on_device));
    const Transfer transfer = transfer_of(context, on_host, on_device);
    return move(&transfer);
}

VopsStatus vops_image_upload(VopsContext *context, const VopsImage *host, const VopsImage *device)
{
    return move_image(context, upload, host, device);
}

VopsStatus vops_image_download(VopsContext *context, const VopsImage *device, const VopsImage *host)
{
    return move_image(context, download, host, device);
}
