/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Hands large, antialiased shrinks of packed RGB to the resize operation. With nothing to mix, that
 * gives float32 just as well. Its x86 engines read each source row fewer times than ours, which
 * makes them up to 1.7 times as fast, but they take far longer to plan. */
#include "core/status.h"
#include "tensor/plan.h"

enum {
    FEWEST_PIXELS = 1 << 19, /* of a crop that pays for the planning */
    LEAST_RATIO = 2,
};

bool vops_tensor_shrink_suits(const VopsTensor *plan, const VopsTensorItem *item)
{
    const VopsTensorParams *params = &plan->params;
    const VopsTensorComponent *components = params->components;
    const VopsShape *shape = &params->planes[components[0].plane];
    const VopsRect from = item->placement.from, to = item->placement.to;
    const VopsRect inside =
        vops_rect_intersect(from, (VopsRect){0, 0, shape->width, shape->height});
    const bool is_packed_rgb = params->colour == VOPS_TENSOR_RGB && shape->type == VOPS_U8 &&
                               components[1].plane == components[0].plane &&
                               components[2].plane == components[0].plane;
    return plan->context->cpu & VOPS_CPU_AVX2 && is_packed_rgb &&
           params->type == VOPS_TENSOR_FLOAT32 && params->channels == 3 &&
           params->method <= VOPS_RESIZE_LANCZOS && !params->no_antialias &&
           inside.width == from.width && inside.height == from.height &&
           from.width * from.height >= FEWEST_PIXELS && from.height >= LEAST_RATIO * to.height;
}

static VopsShape sized(VopsShape shape, VopsRect rect)
{
    shape.width = rect.width;
    shape.height = rect.height;
    return shape;
}

VopsStatus vops_tensor_shrink_prepare(const VopsTensor *plan, VopsTensorItem *item)
{
    const VopsTensorParams *params = &plan->params;
    const VopsTensorColours *colours = &plan->colours;
    VopsResizeOutput outputs[3];
    for (int c = 0; c < 3; c++)
        outputs[c] = (VopsResizeOutput){params->components[colours->sources[c]].channel,
                                        colours->gains[c] / colours->top, colours->biases[c]};
    const VopsResizeParams resize = {
        .src = sized(params->planes[params->components[0].plane], item->placement.from),
        .dst = sized(plan->dst, item->placement.to),
        .method = params->method,
        .outputs = outputs,
    };
    return vops_resize_create(&item->shrink, plan->context, &resize);
}

VopsStatus vops_tensor_shrink_run(const VopsTensorItem *item, const VopsImage *picture,
                                  const VopsImage *batch, int index)
{
    const VopsImage src = vops_image_crop(picture, item->placement.from);
    VopsImage dst = vops_image_crop(batch, item->placement.to);
    dst.data = (uint8_t *)dst.data + index * dst.item_stride;
    dst.shape.batch = 1;
    return vops_resize_run(item->shrink, &src, &dst);
}
