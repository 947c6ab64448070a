/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Uploads each item's weights, and launches the tensor kernels. */
#include "tensor/tensor_cuda.h"

#include <stdlib.h>

#include "core/status.h"
#include "tensor/plan.h"

struct VopsTensorCuda {
    const VopsCudaKernel *down, *across;
    VopsCudaBuffer columns;
};

VopsStatus vops_tensor_init_cuda(VopsTensor *plan)
{
    plan->cuda = vops_alloc(1, sizeof *plan->cuda);
    if (!plan->cuda)
        return VOPS_ERROR_MEMORY;
    VOPS_TRY(vops_cuda_kernel(plan->context, &plan->cuda->down, "tensor_down"));
    return vops_cuda_kernel(plan->context, &plan->cuda->across, "tensor_across");
}

void vops_tensor_free_cuda(VopsTensor *plan)
{
    if (!plan->cuda)
        return;
    for (int i = 0; i < plan->item_count; i++)
        vops_cuda_free(plan->context, &plan->items[i].device_tables);
    vops_cuda_free(plan->context, &plan->cuda->columns);
    free(plan->cuda);
}

/* An item's tables hold the axes in this order, each as its windows and then its weights. */
static const VopsResizeAxis *axis_at(const VopsTensorItem *item, int index)
{
    return index % 2 ? &item->exact_y[index / 2] : &item->exact_x[index / 2];
}

static size_t windows_bytes(const VopsResizeAxis *axis)
{
    return axis->out * sizeof *axis->windows;
}

static size_t offset_of_axis(const VopsTensorItem *item, int index)
{
    size_t offset = 0;
    for (int i = 0; i < index; i++) {
        const VopsResizeAxis *axis = axis_at(item, i);
        offset += windows_bytes(axis) + sizeof(float) * axis->out * axis->taps;
    }
    return offset;
}

VopsStatus vops_tensor_prepare_cuda(VopsTensor *plan, VopsTensorItem *item)
{
    VOPS_TRY(vops_tensor_item_weigh(plan, item));
    const int axes = 2 * plan->grids;
    const size_t bytes = offset_of_axis(item, axes);
    VOPS_TRY(vops_scratch_reserve(&item->tables, bytes));
    for (int index = 0; index < axes; index++) {
        const VopsResizeAxis *axis = axis_at(item, index);
        uint8_t *table = (uint8_t *)item->tables.data + offset_of_axis(item, index);
        memcpy(table, axis->windows, windows_bytes(axis));
        float *weights = (float *)(table + windows_bytes(axis));
        for (size_t i = 0; i < (size_t)axis->out * axis->taps; i++)
            weights[i] = (float)axis->weights[i];
    }
    return vops_cuda_store(plan->context, &item->device_tables, item->tables.data, bytes);
}

static VopsTensorAxisArgs axis_args(const VopsTensorItem *item, int index,
                                    const VopsTensorSpan *span)
{
    const VopsResizeAxis *axis = axis_at(item, index);
    const uint8_t *table = (const uint8_t *)item->device_tables.data + offset_of_axis(item, index);
    return (VopsTensorAxisArgs){(const VopsResizeWindow *)table,
                                (const float *)(table + windows_bytes(axis)),
                                axis->taps,
                                axis->out,
                                span->first,
                                span->count};
}

/* Completes the arguments for an item that shows some of the picture. */
static VopsStatus filter_down(VopsTensor *plan, const VopsTensorItem *item, VopsTensorArgs *args)
{
    args->to = item->placement.to;
    args->premultiplies = item->premultiplies;
    for (int k = 0; k < plan->components; k++) {
        const int grid = vops_tensor_grid_of(plan, k);
        args->x[k] = axis_args(item, 2 * grid, &item->x[grid]);
        args->y[k] = axis_args(item, 2 * grid + 1, &item->y[grid]);
    }
    const int width = item->x[0].count, height = args->to.height;
    VOPS_TRY(vops_cuda_reserve(plan->context, &plan->cuda->columns,
                               sizeof(float) * plan->components * width * height));
    args->columns = plan->cuda->columns.data;
    const VopsCudaLaunch launch =
        vops_cuda_cover(width, height, plan->components, VOPS_TENSOR_THREADS);
    return vops_cuda_launch(plan->context, plan->cuda->down, &launch, args);
}

VopsStatus vops_tensor_run_cuda(VopsTensor *plan, const VopsTensorInput *inputs,
                                const VopsImage *dst)
{
    plan->context->last_engine = "tensor/cuda";
    const VopsCudaLaunch launch =
        vops_cuda_cover(plan->dst.width, plan->dst.height, 1, VOPS_TENSOR_THREADS);
    for (int index = 0; index < dst->shape.batch; index++) {
        VopsTensorArgs args = {
            .components = plan->components,
            .colours = plan->float_colours,
            .output = vops_tensor_output(dst, index, plan->params.type),
            .width = plan->dst.width,
            .height = plan->dst.height,
            .channels = plan->dst.channels,
        };
        memcpy(args.inputs, inputs, plan->components * sizeof *inputs);
        if (!vops_tensor_item_is_empty(&plan->items[index]))
            VOPS_TRY(filter_down(plan, &plan->items[index], &args));
        VOPS_TRY(vops_cuda_launch(plan->context, plan->cuda->across, &launch, &args));
    }
    return VOPS_OK;
}
