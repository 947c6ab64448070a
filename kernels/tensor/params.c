/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks a tensor plan's parameters, and writes out their defaults. */
#include <math.h>

#include "core/status.h"
#include "tensor/plan.h"

#define INVALID(...) VOPS_FAIL(VOPS_ERROR_INVALID, __VA_ARGS__)

static VopsStatus accept_yuv(VopsTensorYuv *yuv)
{
    if (yuv->kr == 0 && yuv->kb == 0) {
        yuv->kr = 0.299;
        yuv->kb = 0.114;
    }
    yuv->subsampling_x += yuv->subsampling_x == 0;
    yuv->subsampling_y += yuv->subsampling_y == 0;
    if (!(yuv->kr > 0 && yuv->kb > 0 && yuv->kr + yuv->kb < 1))
        return INVALID("kr and kb must be above 0 and add up to less than 1, but are %g and %g",
                       yuv->kr, yuv->kb);
    if (vops_min(yuv->subsampling_x, yuv->subsampling_y) < 1 ||
        vops_max(yuv->subsampling_x, yuv->subsampling_y) > 2)
        return INVALID("chroma subsampling must be 1 or 2, but is %d by %d", yuv->subsampling_x,
                       yuv->subsampling_y);
    if (!(fabs(yuv->siting_x) <= (yuv->subsampling_x - 1) / 2.0 &&
          fabs(yuv->siting_y) <= (yuv->subsampling_y - 1) / 2.0))
        return INVALID("a chroma siting of %g, %g lies outside the pixels that the sample covers",
                       yuv->siting_x, yuv->siting_y);
    return VOPS_OK;
}

static VopsStatus accept_component(VopsTensor *plan, int index)
{
    VopsTensorParams *params = &plan->params;
    const VopsTensorComponent component = params->components[index];
    if (component.plane < 0 || component.plane >= VOPS_TENSOR_MAX_PLANES)
        return INVALID("component %d lies in plane %d, which does not exist", index,
                       component.plane);
    VopsShape *shape = &params->planes[component.plane];
    VOPS_TRY(vops_shape_accept(shape, "a plane", shape));
    if (shape->layout != VOPS_INTERLEAVED || shape->channels > 4 || shape->batch > 1)
        return INVALID("plane %d must be one image of 1 to 4 interleaved channels",
                       component.plane);
    if (component.channel < 0 || component.channel >= shape->channels)
        return INVALID("component %d takes channel %d of a plane that has %d", index,
                       component.channel, shape->channels);

    const VopsShape *first = &params->planes[params->components[0].plane];
    const bool is_chroma = vops_tensor_grid_of(plan, index);
    const int width = vops_div_up(first->width, is_chroma ? params->yuv.subsampling_x : 1);
    const int height = vops_div_up(first->height, is_chroma ? params->yuv.subsampling_y : 1);
    if (shape->width != width || shape->height != height)
        return INVALID("the plane of component %d is %dx%d, but should be %dx%d", index,
                       shape->width, shape->height, width, height);
    if (shape->type != first->type || shape->depth != first->depth)
        return INVALID("the planes differ in their sample type or depth");
    return VOPS_OK;
}

static VopsStatus accept_source(VopsTensor *plan)
{
    VopsTensorParams *params = &plan->params;
    if ((unsigned)params->colour > VOPS_TENSOR_YUV)
        return INVALID("unknown kind of colour %d", (int)params->colour);
    if ((unsigned)params->method > VOPS_RESIZE_NEAREST)
        return INVALID("unknown resize method %d", (int)params->method);
    const bool is_yuv = params->colour == VOPS_TENSOR_YUV;
    if (!is_yuv)
        params->yuv = (VopsTensorYuv){0};
    VOPS_TRY(accept_yuv(&params->yuv));
    plan->grids = params->yuv.subsampling_x > 1 || params->yuv.subsampling_y > 1 ? 2 : 1;
    plan->components = params->colour == VOPS_TENSOR_GREY   ? 1
                       : params->colour == VOPS_TENSOR_RGBA ? 4
                                                            : 3;
    for (int index = 0; index < plan->components; index++)
        VOPS_TRY(accept_component(plan, index));

    const VopsSampleType type = params->planes[params->components[0].plane].type;
    if (params->high_bits && type != VOPS_U16)
        return INVALID("high_bits needs 16-bit samples");
    if (type == VOPS_F32 && (is_yuv || params->colour == VOPS_TENSOR_RGBA))
        return INVALID("YUV and RGBA need integer samples");
    if (type == VOPS_F32 && params->type == VOPS_TENSOR_UINT8)
        return INVALID("a float source cannot become uint8, because its range is not known");
    return VOPS_OK;
}

static VopsStatus accept_normalisation(VopsTensorParams *params)
{
    for (int colour = 0; colour < 3; colour++) {
        params->std[colour] += params->std[colour] == 0;
        const double mean = params->mean[colour], std = params->std[colour];
        if (!(std > 0) || !isfinite((float)(1 / std)) || !isfinite((float)(mean / std)))
            return INVALID("a mean of %g and a std of %g cannot be used: the std must be above 0, "
                           "and the results must be finite as float32",
                           mean, std);
        if (params->type == VOPS_TENSOR_UINT8 && (mean != 0 || std != 1))
            return INVALID("mean and std need a float output, but this one is uint8");
        if (!isfinite((float)params->fill[colour]))
            return INVALID("the fill is not finite");
    }
    if (!(params->fill_transparency >= 0 && params->fill_transparency <= 1))
        return INVALID("the fill's transparency is %g, outside 0..1", params->fill_transparency);
    return VOPS_OK;
}

static VopsStatus accept_output(VopsTensor *plan)
{
    static const VopsSampleType stored_as[] = {
        [VOPS_TENSOR_FLOAT32] = VOPS_F32,
        [VOPS_TENSOR_FLOAT16] = VOPS_U16,
        [VOPS_TENSOR_UINT8] = VOPS_U8,
    };
    VopsTensorParams *params = &plan->params;
    if ((unsigned)params->type > VOPS_TENSOR_UINT8)
        return INVALID("unknown tensor type %d", (int)params->type);
    if (params->channels == 0)
        params->channels = vops_min(plan->components, 3);
    if (params->channels != 1 && params->channels != 3)
        return INVALID("the tensor must have 1 or 3 channels, not %d", params->channels);
    const VopsShape dst = {stored_as[params->type], params->layout, params->width, params->height,
                           params->channels};
    VOPS_TRY(vops_shape_accept(&dst, "the output", &plan->dst));
    return accept_normalisation(params);
}

VopsStatus vops_tensor_accept(VopsTensor *plan, const VopsTensorParams *given)
{
    if (given->size != sizeof *given)
        return INVALID("the parameters give their size as %zu, but should give %zu", given->size,
                       sizeof *given);
    plan->params = *given;
    VOPS_TRY(accept_source(plan));
    return accept_output(plan);
}
