/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The geometry of one item of a batch: which samples it reads, and with what weights. */
#include "core/status.h"
#include "tensor/plan.h"

/* Further out a crop shows only fill. The limit keeps sums of coordinates within an int. */
#define FAR_OUT (1 << 30)

static VopsStatus check_placement(const VopsTensor *plan, const VopsPlacement *placement)
{
    const VopsRect from = placement->from, to = placement->to;
    if (to.width == 0 || to.height == 0)
        return VOPS_OK;
    if (to.x < 0 || to.y < 0 || to.width < 0 || to.height < 0 ||
        to.width > plan->dst.width - to.x || to.height > plan->dst.height - to.y)
        return VOPS_FAIL(VOPS_ERROR_INVALID,
                         "the rectangle %d,%d,%d,%d does not lie inside the output of %dx%d", to.x,
                         to.y, to.width, to.height, plan->dst.width, plan->dst.height);
    if (vops_min(from.x, from.y) < -FAR_OUT || vops_max(from.x, from.y) > FAR_OUT)
        return VOPS_FAIL(VOPS_ERROR_LIMIT, "the crop starts at %d,%d, past the limit of 2^30",
                         from.x, from.y);
    VopsShape crop = {.width = from.width, .height = from.height};
    return vops_shape_accept(&crop, "the crop", &crop);
}

VopsStatus vops_tensor_item_place(const VopsTensor *plan, VopsTensorItem *item,
                                  const VopsPlacement *placement)
{
    VOPS_TRY(check_placement(plan, placement));
    item->placement = *placement;
    if (vops_tensor_item_is_empty(item))
        return VOPS_OK;
    const VopsRect from = placement->from, to = placement->to;
    const VopsTensorYuv *yuv = &plan->params.yuv;
    item->x[0] = vops_tensor_span(from.x, from.width, to.width, 1, 0);
    item->y[0] = vops_tensor_span(from.y, from.height, to.height, 1, 0);
    item->x[1] = vops_tensor_span(from.x, from.width, to.width, yuv->subsampling_x, yuv->siting_x);
    item->y[1] =
        vops_tensor_span(from.y, from.height, to.height, yuv->subsampling_y, yuv->siting_y);
    item->premultiplies = plan->params.colour == VOPS_TENSOR_RGBA &&
                          vops_tensor_blends(plan->params.method, placement);
    return VOPS_OK;
}

/* A pixel is chosen by the integer rule, and brings its own chroma with it. */
static VopsStatus weigh_nearest(VopsResizeAxis *axis, const VopsTensorSpan *span,
                                const VopsResizeParams *resize)
{
    VOPS_TRY(vops_resize_axis_init(axis, span->length, span->out, (VopsResizeGrid){0}, resize));
    for (int i = 0; i < span->out; i++) {
        int *start = &axis->windows[i].start;
        *start = vops_tensor_sample_covering(span->start + *start, span->subsampling) - span->first;
    }
    axis->in = span->count;
    return VOPS_OK;
}

static VopsStatus weigh(const VopsTensor *plan, VopsResizeAxis *axis, const VopsTensorSpan *span)
{
    const VopsResizeParams resize = {.method = plan->params.method,
                                     .no_antialias = plan->params.no_antialias};
    vops_resize_axis_free(axis);
    return resize.method >= VOPS_RESIZE_NEAREST_EXACT
               ? weigh_nearest(axis, span, &resize)
               : vops_resize_axis_init(axis, span->count, span->out, span->grid, &resize);
}

VopsStatus vops_tensor_item_weigh(const VopsTensor *plan, VopsTensorItem *item)
{
    for (int grid = 0; grid < plan->grids; grid++) {
        VOPS_TRY(weigh(plan, &item->exact_x[grid], &item->x[grid]));
        VOPS_TRY(weigh(plan, &item->exact_y[grid], &item->y[grid]));
    }
    return VOPS_OK;
}

void vops_tensor_item_free(VopsTensorItem *item)
{
    for (int grid = 0; grid < VOPS_TENSOR_GRIDS; grid++) {
        vops_resize_axis_free(&item->exact_x[grid]);
        vops_resize_axis_free(&item->exact_y[grid]);
    }
    vops_scratch_free(&item->tables);
    vops_resize_destroy(item->shrink);
}
