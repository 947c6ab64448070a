/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "conv/plan.h"

#include <stdlib.h>
#include <string.h>

#include "conv/fft.h"
#include "conv/fft_parts.h"
#include "conv/slide.h"
#include "conv/tile.h"
#include "core/status.h"

/* clang-format off */
const VopsEngine *const vops_conv_engines[] = {
#if VOPS_ARCH_X86
    &vops_conv_box_avx512.base,
    &vops_conv_symmetric_avx512.base,
    &vops_conv_quads_avx512.base,
    &vops_conv_pairs_avx512.base,
    &vops_conv_avx512.base,
    &vops_conv_box_avx2.base,
    &vops_conv_symmetric_avx2.base,
    &vops_conv_pairs_avx2.base,
    &vops_conv_avx2.base,
#elif VOPS_ARCH_ARM
    &vops_conv_box_neon.base,
    &vops_conv_symmetric_neon.base,
    &vops_conv_pairs_neon.base,
    &vops_conv_neon.base,
#endif
    &vops_conv_scalar.base,
    NULL,
};
/* clang-format on */

static VopsStatus accept_sources(VopsConv *plan, const int *sources)
{
    const VopsShape *dst = &plan->dst;
    if (dst->type != VOPS_F32 || vops_plane_channels(dst) != 1 || dst->batch != plan->src.batch)
        return VOPS_FAIL(VOPS_ERROR_INVALID,
                         "when sources is set, the output must be planar float32, in a batch of %d",
                         plan->src.batch);
    for (int i = 0; i < dst->channels; i++)
        if (sources[i] < 0 || sources[i] >= plan->src.channels)
            return VOPS_FAIL(VOPS_ERROR_INVALID, "sources names channel %d, but the source has %d",
                             sources[i], plan->src.channels);
    plan->sources = vops_alloc(dst->channels, sizeof *sources);
    if (!plan->sources)
        return VOPS_ERROR_MEMORY;
    memcpy(plan->sources, sources, dst->channels * sizeof *sources);
    return VOPS_OK;
}

static VopsStatus check_output_size(const VopsConv *plan, const VopsConvParams *params)
{
    /* A subsampled axis may have any size, so no kernel is too long for it. */
    const bool free_x = params->subsampling_x == 2, free_y = params->subsampling_y == 2;
    VopsRect extent;
    VOPS_TRY(vops_conv_extent(&params->kernel, params->mode,
                              free_x ? params->kernel.width : plan->src.width,
                              free_y ? params->kernel.height : plan->src.height, &extent));
    const int width = free_x ? plan->dst.width : extent.width;
    const int height = free_y ? plan->dst.height : extent.height;
    if (plan->dst.width != width || plan->dst.height != height)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "the output is %dx%d, but this mode gives %dx%d",
                         plan->dst.width, plan->dst.height, width, height);
    return VOPS_OK;
}

static VopsStatus accept_params(VopsConv *plan, const VopsConvParams *params)
{
    VOPS_TRY(vops_shape_accept(&params->src, "the source", &plan->src));
    VOPS_TRY(vops_conv_kernel_init(&plan->kernel, params));
    VOPS_TRY(vops_shape_accept(&params->dst, "the output", &plan->dst));
    VOPS_TRY(params->sources ? accept_sources(plan, params->sources)
                             : vops_shape_check_alike(&plan->src, &plan->dst));
    VOPS_TRY(check_output_size(plan, params));
    VOPS_TRY(vops_shape_check_alpha(&plan->src, params->alpha));
    if ((unsigned)params->border > VOPS_BORDER_WRAP)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "unknown border %d", (int)params->border);
    if ((unsigned)params->method > VOPS_CONV_SEPARABLE)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "unknown convolution method %d", (int)params->method);
    if (params->method == VOPS_CONV_SEPARABLE && !plan->kernel.row)
        return VOPS_FAIL(VOPS_ERROR_INVALID,
                         "the %dx%d kernel is not separable: it is not a column times a row",
                         params->kernel.width, params->kernel.height);
    plan->border = params->border;
    plan->neutral = (float)params->neutral;
    plan->alpha = vops_alpha_channel(params->alpha);
    return VOPS_OK;
}

static VopsStatus map_columns(VopsConv *plan)
{
    const int count = plan->dst.width + plan->kernel.width - 1;
    plan->columns = vops_alloc(count, sizeof *plan->columns);
    if (!plan->columns)
        return VOPS_ERROR_MEMORY;
    for (int x = 0; x < count; x++)
        plan->columns[x] = vops_border_index(plan->border, x + plan->kernel.left, plan->src.width);
    return VOPS_OK;
}

static bool is_fastest_yet(const VopsConv *plan, const ConvTiling *tiling)
{
    return plan->method == VOPS_CONV_AUTO || tiling->nanos < plan->tiling.nanos;
}

/* Takes the direct or the separable method, unless the plan has a faster one. */
static VopsStatus offer_slides(VopsConv *plan, VopsConvMethod method)
{
    ConvSlides slides;
    ConvTiling tiling;
    VOPS_TRY(vops_conv_slides_init(&slides, &tiling, plan, method == VOPS_CONV_SEPARABLE));
    if (!is_fastest_yet(plan, &tiling)) {
        vops_conv_slides_free(&slides);
        return VOPS_OK;
    }
    vops_conv_slides_free(&plan->slides);
    plan->method = method;
    plan->slides = slides;
    plan->tiling = tiling;
    return VOPS_OK;
}

static VopsStatus offer_fft(VopsConv *plan)
{
    const ConvTiling tiling = vops_conv_fft_tiling(plan);
    if (!is_fastest_yet(plan, &tiling))
        return VOPS_OK;
    vops_conv_slides_free(&plan->slides);
    plan->method = VOPS_CONV_FFT;
    plan->tiling = tiling;
    return vops_conv_fft_create(plan);
}

static VopsStatus choose_method(VopsConv *plan, VopsConvMethod asked)
{
    const bool any = asked == VOPS_CONV_AUTO;
    VOPS_TRY(map_columns(plan));
    /* A CUDA context has no CPU flags, so a GPU takes the scalar code's weights and spectrum. */
    if (plan->context->cpu && conv_allows_fixed(plan))
        vops_conv_bytes_fit(&plan->bytes, &plan->kernel, asked, plan->dst.width,
                            vops_plane_channels(&plan->src), plan->context->cpu & VOPS_CPU_AVX512);
    plan->engine =
        (const VopsConvEngine *)vops_engine_choose(plan->context, vops_conv_engines, &plan->bytes);
    if (plan->engine->bytes) {
        vops_conv_bytes_init(plan);
        return VOPS_OK;
    }
    plan->engine->init(&plan->dsp);
    if (any || asked == VOPS_CONV_DIRECT)
        VOPS_TRY(offer_slides(plan, VOPS_CONV_DIRECT));
    if (plan->kernel.row && (any || asked == VOPS_CONV_SEPARABLE))
        VOPS_TRY(offer_slides(plan, VOPS_CONV_SEPARABLE));
    return any || asked == VOPS_CONV_FFT ? offer_fft(plan) : VOPS_OK;
}

VopsStatus vops_conv_create(VopsConv **plan, VopsContext *context, const VopsConvParams *params)
{
    *plan = NULL;
    VopsConv *made = vops_alloc(1, sizeof *made);
    if (!made)
        return VOPS_ERROR_MEMORY;
    made->context = context;
    VopsStatus status = accept_params(made, params);
    if (status == VOPS_OK)
        status = choose_method(made, params->method);
    if (status == VOPS_OK && context->cuda)
        status = vops_conv_cuda_create(made);
    if (status == VOPS_OK)
        *plan = made;
    else
        vops_conv_destroy(made);
    return status;
}

void vops_conv_destroy(VopsConv *plan)
{
    if (!plan)
        return;
    vops_conv_cuda_destroy(plan);
    vops_conv_slides_free(&plan->slides);
    vops_conv_fft_destroy(plan->fft);
    vops_conv_fft_parts_destroy(plan->fft_parts);
    vops_conv_kernel_free(&plan->kernel);
    free(plan->columns);
    free(plan->sources);
    free(plan);
}

static VopsStatus run(VopsConv *plan, const VopsImage *src, const VopsImage *dst, VopsRect part)
{
    VopsContext *context = plan->context;
    VopsImage input, output;
    VOPS_TRY(vops_image_accept(src, &plan->src, context->memory, "the source", &input));
    VOPS_TRY(vops_image_accept(dst, &plan->dst, context->memory, "the output", &output));
    if (context->cuda) {
        context->last_engine = "conv/cuda";
        return vops_conv_cuda_run(plan, &input, &output);
    }
    vops_engine_note(context, &plan->engine->base);
    if (part.width == 0 || part.height == 0)
        return VOPS_OK;
    return plan->fft ? vops_conv_fft_run_part(plan, &input, &output, part)
                     : vops_conv_run_tiles(plan, &input, &output, part);
}

VopsStatus vops_conv_run(VopsConv *plan, const VopsImage *src, const VopsImage *dst)
{
    return run(plan, src, dst, (VopsRect){0, 0, plan->dst.width, plan->dst.height});
}

VopsStatus vops_conv_run_part(VopsConv *plan, const VopsImage *src, const VopsImage *dst,
                              VopsRect part)
{
    if (plan->context->cuda)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "a part of a convolution runs only on the CPU");
    if (part.x < 0 || part.y < 0 || part.width < 0 || part.height < 0 ||
        part.width > plan->dst.width - part.x || part.height > plan->dst.height - part.y)
        return VOPS_FAIL(VOPS_ERROR_INVALID,
                         "the part %d,%d,%d,%d is not inside the output of %dx%d", part.x, part.y,
                         part.width, part.height, plan->dst.width, plan->dst.height);
    return run(plan, src, dst, part);
}

VopsConvMethod vops_conv_method(const VopsConv *plan)
{
    return plan->method;
}
