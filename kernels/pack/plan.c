/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks the arguments of the packing functions, and shares their rows among threads. */
#include "pack/plan.h"

#include <string.h>

#include "core/parallel.h"
#include "core/status.h"
#include "pack/pack_cuda.h"
#include "pack/rows.h"

static const double NANOS_PER_BYTE = 0.05;

typedef struct Run {
    const VopsPackTask *task;
    const VopsPackEngine *engine;
} Run;

/* clang-format off */
const VopsEngine *const vops_pack_engines[] = {
#if VOPS_ARCH_X86
    &vops_pack_avx2.base,
#elif VOPS_ARCH_ARM
    &vops_pack_neon.base,
#endif
    &vops_pack_scalar.base,
    NULL,
};
/* clang-format on */

/* Writes one pixel, and doubles what is written until the row is full. */
static void fill_row(const VopsShape *shape, const double *values, uint8_t *row)
{
    const int channels = vops_plane_channels(shape);
    for (int c = 0; c < channels; c++)
        vops_store_sample(row, shape->type, c, values[c], vops_shape_top(shape));
    const size_t pixel_bytes = channels * vops_sample_size(shape->type);
    const size_t row_bytes = pixel_bytes * shape->width;
    for (size_t done = pixel_bytes; done < row_bytes; done *= 2)
        memcpy(row + done, row, done < row_bytes - done ? done : row_bytes - done);
}

static uint8_t *row_of(const VopsImage *image, int plane, int y)
{
    const VopsPlane rows = vops_image_plane(image, plane);
    return vops_plane_row(&rows, y);
}

/* Does the rows [top, bottom) of one plane. */
static void pack_rows(const Run *run, int plane, int top, int bottom)
{
    const VopsPackTask *task = run->task;
    const VopsShape *shape = &task->dst.shape;
    const int count = shape->width * vops_plane_channels(shape);
    const size_t bytes = count * vops_sample_size(shape->type);
    uint8_t *dst = row_of(&task->dst, plane, top);
    if (task->kind == VOPS_PACK_FILL) {
        fill_row(shape, task->values + plane % vops_planes_per_item(shape), dst);
        for (int y = 1; y < bottom - top; y++)
            memcpy(dst + y * task->dst.row_stride, dst, bytes);
        return;
    }
    const uint8_t *first_src = row_of(&task->src, plane, top);
    for (int y = top; y < bottom; y++) {
        const void *from = first_src + (y - top) * task->src.row_stride;
        void *to = dst + (y - top) * task->dst.row_stride;
        if (task->kind == VOPS_PACK_COPY)
            memmove(to, from, bytes);
        else if (task->kind == VOPS_PACK_SHIFT)
            run->engine->shift(from, to, count, task->bits);
        else if (task->kind == VOPS_PACK_SWAP_BYTES)
            run->engine->swap_bytes(from, to, count);
        else if (task->kind == VOPS_PACK_SPLIT_422)
            run->engine->split_422(from, to, row_of(&task->chroma, plane, y), count, task->order);
        else
            run->engine->merge_422(from, row_of(&task->chroma, plane, y), to, task->src.shape.width,
                                   task->order);
    }
}

static void pack_units(void *arg, int begin, int end, const VopsWorker *worker)
{
    (void)worker;
    const Run *run = arg;
    const int height = run->task->dst.shape.height;
    for (int plane = begin / height; plane * height < end; plane++)
        pack_rows(run, plane, vops_max(begin - plane * height, 0),
                  vops_min(end - plane * height, height));
}

static VopsStatus run_task(VopsContext *context, const VopsPackTask *task)
{
    if (context->cuda) {
        context->last_engine = "pack/cuda";
        return vops_pack_run_cuda(context, task);
    }
    const VopsShape *shape = &task->dst.shape;
    const VopsEngine *engine = vops_engine_choose(context, vops_pack_engines, task);
    vops_engine_note(context, engine);
    Run run = {task, (const VopsPackEngine *)engine};
    return vops_parallel_run(context, &(VopsJob){
                                          .count = vops_plane_count(shape) * shape->height,
                                          .nanos = NANOS_PER_BYTE * (double)vops_shape_bytes(shape),
                                          .run = pack_units,
                                          .arg = &run,
                                      });
}

/* Accepts an image of any valid shape. */
static VopsStatus accept(const VopsContext *context, const VopsImage *given, const char *role,
                         VopsImage *resolved)
{
    VopsShape shape;
    VOPS_TRY(vops_shape_accept(&given->shape, role, &shape));
    return vops_image_accept(given, &shape, context->memory, role, resolved);
}

VopsStatus vops_copy(VopsContext *context, const VopsImage *src, const VopsImage *dst)
{
    VopsPackTask task = {.kind = VOPS_PACK_COPY};
    VOPS_TRY(accept(context, src, "the source", &task.src));
    VOPS_TRY(vops_image_accept(dst, &task.src.shape, context->memory, "the output", &task.dst));
    return run_task(context, &task);
}

VopsStatus vops_fill(VopsContext *context, const double *values, const VopsImage *dst)
{
    VopsPackTask task = {.kind = VOPS_PACK_FILL, .values = values};
    if (!values)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "there are no values to fill with");
    VOPS_TRY(accept(context, dst, "the output", &task.dst));
    return run_task(context, &task);
}

/* Moving bits is what changes a depth, so the two images may differ in that. */
static VopsStatus move_bits(VopsContext *context, VopsPackTask *task, const VopsImage *src,
                            const VopsImage *dst)
{
    VOPS_TRY(accept(context, src, "the source", &task->src));
    if (task->src.shape.type != VOPS_U16)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "the source must have uint16 samples");
    VopsShape expected = task->src.shape;
    if (dst->shape.type == VOPS_U16)
        expected.depth = vops_shape_resolve(&dst->shape).depth;
    VOPS_TRY(vops_image_accept(dst, &expected, context->memory, "the output", &task->dst));
    return run_task(context, task);
}

VopsStatus vops_shift(VopsContext *context, int bits, const VopsImage *src, const VopsImage *dst)
{
    if (bits < -15 || bits > 15)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "a shift is from -15 to 15 bits, not %d", bits);
    return move_bits(context, &(VopsPackTask){.kind = VOPS_PACK_SHIFT, .bits = bits}, src, dst);
}

VopsStatus vops_swap_bytes(VopsContext *context, const VopsImage *src, const VopsImage *dst)
{
    return move_bits(context, &(VopsPackTask){.kind = VOPS_PACK_SWAP_BYTES}, src, dst);
}

static VopsStatus repack_422(VopsContext *context, VopsPackKind kind, VopsPacked422 order,
                             const VopsImage *packed, const VopsImage *luma,
                             const VopsImage *chroma)
{
    if ((unsigned)order > VOPS_UYVY)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "unknown 4:2:2 byte order %d", (int)order);
    VopsPackTask task = {.kind = kind, .order = order};
    VopsImage *luma_view = kind == VOPS_PACK_SPLIT_422 ? &task.dst : &task.src;
    VopsImage *packed_view = kind == VOPS_PACK_SPLIT_422 ? &task.src : &task.dst;
    VOPS_TRY(accept(context, luma, "the luma", luma_view));
    VopsShape shape = luma_view->shape;
    if (shape.type != VOPS_U8 || shape.channels != 1)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "the luma must be one channel of uint8");
    shape.width = vops_div_up(shape.width, 2);
    shape.channels = 2;
    VOPS_TRY(vops_image_accept(chroma, &shape, context->memory, "the chroma", &task.chroma));
    shape.channels = 4;
    VOPS_TRY(vops_image_accept(packed, &shape, context->memory, "the packed image", packed_view));
    return run_task(context, &task);
}

VopsStatus vops_split_422(VopsContext *context, VopsPacked422 order, const VopsImage *packed,
                          const VopsImage *luma, const VopsImage *chroma)
{
    return repack_422(context, VOPS_PACK_SPLIT_422, order, packed, luma, chroma);
}

VopsStatus vops_merge_422(VopsContext *context, VopsPacked422 order, const VopsImage *luma,
                          const VopsImage *chroma, const VopsImage *packed)
{
    return repack_422(context, VOPS_PACK_MERGE_422, order, packed, luma, chroma);
}
