/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the plan, chooses its engine, and shares a run among threads. */
#include "tensor/plan.h"

#include <stdlib.h>

#include "core/parallel.h"
#include "core/status.h"
#include "tensor/tensor_cuda.h"

/* clang-format off */
const VopsEngine *const vops_tensor_engines[] = {
#if VOPS_ARCH_X86
    &vops_tensor_avx512.base,
    &vops_tensor_avx2.base,
#elif VOPS_ARCH_ARM
    &vops_tensor_neon.base,
#endif
    &vops_tensor_scalar.base,
    NULL,
};
/* clang-format on */

static VopsTensorOutput fill_row_of(const VopsTensor *plan)
{
    VopsImage row = {.data = plan->fill_row, .shape = plan->dst};
    row.shape.height = 1;
    row = vops_image_resolve(&row);
    return vops_tensor_output(&row, 0, plan->params.type);
}

static VopsStatus make_fill_row(VopsTensor *plan)
{
    plan->fill_row = vops_alloc(vops_shape_bytes(&plan->dst) / plan->dst.height, 1);
    if (!plan->fill_row)
        return VOPS_ERROR_MEMORY;
    const VopsTensorOutput row = fill_row_of(plan);
    for (int channel = 0; channel < plan->dst.channels; channel++)
        for (int x = 0; x < plan->dst.width; x++)
            vops_tensor_store(&row, x, 0, channel, plan->float_colours.fill_channels[channel]);
    return VOPS_OK;
}

static VopsStatus fill_plan(VopsTensor *plan, const VopsTensorParams *params)
{
    VOPS_TRY(vops_tensor_accept(plan, params));
    plan->colours = vops_tensor_colours(&plan->params);
    plan->float_colours = vops_tensor_float_colours(&plan->colours);
    if (plan->context->cuda)
        return vops_tensor_init_cuda(plan);
    plan->engine =
        (const VopsTensorEngine *)vops_engine_choose(plan->context, vops_tensor_engines, plan);
    return make_fill_row(plan);
}

VopsStatus vops_tensor_create(VopsTensor **plan, VopsContext *context,
                              const VopsTensorParams *params)
{
    *plan = NULL;
    VopsTensor *made = vops_alloc(1, sizeof *made);
    if (!made)
        return VOPS_ERROR_MEMORY;
    made->context = context;
    const VopsStatus status = fill_plan(made, params);
    if (status == VOPS_OK)
        *plan = made;
    else
        vops_tensor_destroy(made);
    return status;
}

void vops_tensor_destroy(VopsTensor *plan)
{
    if (!plan)
        return;
    for (int i = 0; i < plan->item_count; i++)
        vops_tensor_item_free(&plan->items[i]);
    free(plan->items);
    free(plan->fill_row);
    free(plan);
}

static VopsStatus reserve_items(VopsTensor *plan, int count)
{
    if (count <= plan->item_count)
        return VOPS_OK;
    VopsTensorItem *items = vops_alloc(count, sizeof *items);
    if (!items)
        return VOPS_ERROR_MEMORY;
    for (int i = 0; i < plan->item_count; i++)
        items[i] = plan->items[i];
    free(plan->items);
    plan->items = items;
    plan->item_count = count;
    return VOPS_OK;
}

static VopsStatus prepare_item(VopsTensor *plan, VopsTensorItem *item)
{
    return vops_tensor_shrink_suits(plan, item) ? vops_tensor_shrink_prepare(plan, item)
                                                : plan->engine->prepare(plan, item);
}

static VopsStatus plan_item(VopsTensor *plan, VopsTensorItem *item, const VopsPlacement *placement)
{
    if (item->is_planned && memcmp(&item->placement, placement, sizeof *placement) == 0)
        return VOPS_OK;
    item->is_planned = false;
    item->scratch_bytes = 0;
    vops_resize_destroy(item->shrink);
    item->shrink = NULL;
    VOPS_TRY(vops_tensor_item_place(plan, item, placement));
    if (plan->engine && !vops_tensor_item_is_empty(item))
        VOPS_TRY(prepare_item(plan, item));
    item->is_planned = true;
    return VOPS_OK;
}

typedef struct Run {
    const VopsTensor *plan;
    VopsTensorInput inputs[4];
    VopsImage dst;
} Run;

static VopsStatus accept_images(Run *run, const VopsImage *planes, const VopsImage *dst)
{
    const VopsTensor *plan = run->plan;
    const VopsMemory memory = plan->context->memory;
    for (int k = 0; k < plan->components; k++) {
        const VopsTensorComponent component = plan->params.components[k];
        const VopsShape *shape = &plan->params.planes[component.plane];
        VopsImage plane;
        VOPS_TRY(vops_image_accept(&planes[component.plane], shape, memory, "a plane", &plane));
        run->inputs[k] =
            (VopsTensorInput){plane.data,      plane.row_stride,
                              shape->width,    shape->height,
                              shape->channels, component.channel,
                              shape->type,     plan->params.high_bits ? 16 - shape->depth : 0};
    }
    VopsShape batch = plan->dst;
    batch.batch = dst->shape.batch;
    VOPS_TRY(vops_shape_accept(&batch, "the output", &batch));
    return vops_image_accept(dst, &batch, memory, "the output", &run->dst);
}

/* The start of the fill holds whole pixels of every type. Storing it again and again is faster than
 * memcpy, which takes long to start for the length of a row. */
static void repeat_fill(uint8_t *to, const uint8_t *fill, size_t bytes)
{
    uint8_t pattern[48];
    if (bytes >= sizeof pattern)
        memcpy(pattern, fill, sizeof pattern);
    for (; bytes >= sizeof pattern; bytes -= sizeof pattern, to += sizeof pattern)
        memcpy(to, pattern, sizeof pattern);
    memcpy(to, fill, bytes);
}

static void paint_fill(const VopsTensor *plan, const VopsTensorOutput *output, VopsRect rect)
{
    if (rect.width <= 0 || rect.height <= 0)
        return;
    const VopsTensorOutput fill = fill_row_of(plan);
    for (int plane = 0; plane < vops_planes_per_item(&plan->dst); plane++)
        for (int y = rect.y; y < rect.y + rect.height; y++)
            repeat_fill(vops_tensor_address(output, rect.x, y, plane),
                        vops_tensor_address(&fill, 0, 0, plane), rect.width * fill.pixel_step);
}

/* Writes the rows [y0, y1) of one item. */
static void run_item(const Run *run, int index, int y0, int y1, void *scratch)
{
    const VopsTensor *plan = run->plan;
    const VopsTensorItem *item = &plan->items[index];
    const VopsRect to = vops_tensor_item_is_empty(item) ? (VopsRect){0} : item->placement.to;
    const int top = vops_clamp(to.y, y0, y1), bottom = vops_clamp(to.y + to.height, y0, y1);
    const int width = plan->dst.width, right = to.x + to.width;
    VopsTensorOutput output = vops_tensor_output(&run->dst, index, plan->params.type);
    paint_fill(plan, &output, (VopsRect){0, y0, width, top - y0});
    paint_fill(plan, &output, (VopsRect){0, top, to.x, bottom - top});
    paint_fill(plan, &output, (VopsRect){right, top, width - right, bottom - top});
    paint_fill(plan, &output, (VopsRect){0, bottom, width, y1 - bottom});
    output.data = vops_tensor_address(&output, to.x, to.y, 0);
    if (top < bottom && !item->shrink)
        plan->engine->rows(plan, item, run->inputs, &output, top - to.y, bottom - to.y, scratch);
}

static void run_rows(void *arg, int begin, int end, const VopsWorker *worker)
{
    const Run *run = arg;
    const int height = run->dst.shape.height;
    while (begin < end) {
        const int y = begin % height, count = vops_min(end - begin, height - y);
        run_item(run, begin / height, y, y + count, worker->scratch);
        begin += count;
    }
}

static VopsStatus run_on_cpu(Run *run, const VopsImage *planes)
{
    const VopsTensor *plan = run->plan;
    const VopsShape *dst = &run->dst.shape;
    VopsJob job = {.count = dst->batch * dst->height, .run = run_rows, .arg = run};
    double samples = (double)job.count * dst->width * dst->channels;
    for (const VopsTensorItem *item = plan->items; item < plan->items + dst->batch; item++) {
        if (item->scratch_bytes > job.scratch_bytes)
            job.scratch_bytes = item->scratch_bytes;
        for (int k = 0; k < plan->components && !vops_tensor_item_is_empty(item) && !item->shrink;
             k++) {
            const int grid = vops_tensor_grid_of(plan, k);
            samples += (double)item->x[grid].count * item->y[grid].count;
        }
    }
    job.nanos = samples * plan->engine->nanos_per_sample;
    vops_engine_note(plan->context, &plan->engine->base);
    VOPS_TRY(vops_parallel_run(plan->context, &job));
    for (int i = 0; i < dst->batch; i++)
        if (plan->items[i].shrink)
            VOPS_TRY(vops_tensor_shrink_run(
                &plan->items[i], &planes[plan->params.components[0].plane], &run->dst, i));
    return VOPS_OK;
}

VopsStatus vops_tensor_run(VopsTensor *plan, const VopsImage *planes,
                           const VopsPlacement *placements, const VopsImage *dst)
{
    Run run = {.plan = plan};
    VOPS_TRY(accept_images(&run, planes, dst));
    const VopsTensorInput *picture = &run.inputs[0];
    const VopsPlacement whole = {{0, 0, picture->width, picture->height},
                                 {0, 0, plan->dst.width, plan->dst.height}};
    VOPS_TRY(reserve_items(plan, run.dst.shape.batch));
    for (int i = 0; i < run.dst.shape.batch; i++)
        VOPS_TRY(plan_item(plan, &plan->items[i], placements ? &placements[i] : &whole));
    return plan->kernel ? vops_tensor_run_cuda(plan, run.inputs, &run.dst)
                        : run_on_cpu(&run, planes);
}
