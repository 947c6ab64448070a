/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Launches the label kernels. */
#include "labels/labels_cuda.h"

#include <string.h>

#include "core/status.h"
#include "cuda/runtime.h"

/* For a table that one launch reads. The caller frees the buffer. */
static VopsStatus lend_table(VopsContext *context, VopsCudaBuffer *buffer, const void *table,
                             size_t size)
{
    VOPS_TRY(vops_cuda_borrow(context, buffer, size));
    return vops_cuda_upload(context, buffer->data, table, size);
}

static VopsStatus launch_argmax(VopsContext *context, VopsArgmaxGrid grid,
                                const VopsArgmaxArgs *args)
{
    static const char *const grids[] = {"same", "scaled", "warped"};
    const VopsCudaKernel *kernel;
    VOPS_TRY(vops_cuda_kernel(context, &kernel, "labels_%s_%s", grids[grid],
                              args->logits.is_half ? "f16" : "f32"));
    const int width = args->ids.width, height = args->ids.height;
    const VopsCudaLaunch tiles = {
        {vops_div_up(width, VOPS_LABELS_TILE_WIDTH), vops_div_up(height, VOPS_LABELS_TILE_HEIGHT)},
        {VOPS_LABELS_THREADS}};
    const VopsCudaLaunch pixels = vops_cuda_cover(width, height, 1, VOPS_LABELS_THREADS);
    return vops_cuda_launch(context, kernel, grid == VOPS_ARGMAX_SCALED ? &tiles : &pixels, args);
}

VopsStatus vops_argmax_run_cuda(VopsContext *context, const VopsArgmaxJob *job,
                                const VopsImage *src, const VopsImage *dst)
{
    context->last_engine = "labels/cuda";
    const size_t cells = (size_t)src->shape.width * src->shape.height;
    VopsCudaBuffer substitutes = {0};
    VopsStatus status = job->substitutes ? lend_table(context, &substitutes, job->substitutes,
                                                      cells * sizeof *job->substitutes)
                                         : VOPS_OK;
    const VopsArgmaxArgs args = {
        .logits = vops_logit_row(src, 0),
        .row_stride = src->row_stride,
        .height = src->shape.height,
        .spec = job->spec,
        .substitutes = substitutes.data,
        .ids = vops_image_plane(dst, 0),
        .id_type = dst->shape.type,
        .to_logits = job->to_logits,
    };
    if (status == VOPS_OK)
        status = launch_argmax(context, job->grid, &args);
    vops_cuda_free(context, &substitutes);
    return status;
}

VopsStatus vops_labels_map_cuda(VopsContext *context, const uint16_t *table, const VopsImage *src,
                                const VopsImage *dst)
{
    context->last_engine = "labels/cuda";
    const VopsCudaKernel *kernel;
    VOPS_TRY(vops_cuda_kernel(context, &kernel, "labels_map"));
    VopsCudaBuffer wide_table = {0};
    VopsStatus status = src->shape.type == VOPS_U16
                            ? lend_table(context, &wide_table, table, sizeof *table << 16)
                            : VOPS_OK;
    VopsLabelsMapArgs args = {vops_image_plane(src, 0), vops_image_plane(dst, 0), dst->shape.type,
                              wide_table.data};
    memcpy(args.table, table, sizeof args.table);
    const VopsCudaLaunch launch =
        vops_cuda_cover(args.src.width, args.src.height, 1, VOPS_LABELS_THREADS);
    if (status == VOPS_OK)
        status = vops_cuda_launch(context, kernel, &launch, &args);
    vops_cuda_free(context, &wide_table);
    return status;
}
