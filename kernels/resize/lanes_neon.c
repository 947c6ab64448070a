/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From samples to lanes and back, with alpha and converted outputs. */
#include "resize/lanes_neon.h"

static void widen_bytes(const uint8_t *bytes, ptrdiff_t count, float *lanes)
{
    ptrdiff_t i = 0;
    for (; i + 4 <= count; i += 4)
        vst1q_f32(lanes + i, (float32x4_t)vops_load_words(bytes, VOPS_U8, i, 4));
    vst1q_f32(lanes + i, (float32x4_t)vops_load_words(bytes, VOPS_U8, i, (int)(count & 3)));
}

static uint32x4_t alpha_lane(int alpha)
{
    return vceqq_s32((int32x4_t){0, 1, 2, 3}, vdupq_n_s32(alpha));
}

/* As vops_pillow_premultiply: each of the two rounding shifts adds its 128. */
static float32x4_t pillow_premultiply(float32x4_t pixel, float32x4_t alpha)
{
    const uint32x4_t product = vmulq_u32((uint32x4_t)pixel, (uint32x4_t)alpha);
    return (float32x4_t)vrshrq_n_u32(vrsraq_n_u32(product, product, 8), 8);
}

static void premultiply(const VopsResize *plan, float *lanes, ptrdiff_t count)
{
    const uint32x4_t is_alpha = alpha_lane(plan->alpha);
    const float scale = 1.0F / (float)vops_max(vops_shape_top(&plan->src), 1);
    for (float *at = lanes; at < lanes + count; at += 4) {
        const float32x4_t pixel = vld1q_f32(at), alpha = vld1q_dup_f32(at + plan->alpha);
        const float32x4_t colour =
            plan->pillow_exact ? pillow_premultiply(pixel, alpha) : pixel * (alpha * scale);
        vst1q_f32(at, vbslq_f32(is_alpha, alpha, colour));
    }
}

void vops_resize_load_neon(const VopsResize *plan, const void *samples, float *lanes)
{
    const ptrdiff_t count = (ptrdiff_t)plan->x.in * plan->channels;
    if (plan->pillow_exact)
        widen_bytes(samples, count, lanes);
    else
        vops_load_row(lanes, samples, plan->src.type, count);
    if (plan->alpha >= 0)
        premultiply(plan, lanes, count);
}

VOPS_INLINE float32x4_t clip(float32x4_t values, int top)
{
    return top ? vminq_f32(vmaxq_f32(values, vdupq_n_f32(0)), vdupq_n_f32((float)top)) : values;
}

/* Pillow's quotient is exact in floats: below 256, none is within 1/255 of the next whole number.
 * Colours past the top are clipped later. */
static void unpremultiply(const VopsResize *plan, float *lanes, ptrdiff_t count)
{
    const int top = vops_shape_top(&plan->src);
    const uint32x4_t is_alpha = alpha_lane(plan->alpha);
    const float opaque = (float)vops_max(top, 1);
    for (float *at = lanes; at < lanes + count; at += 4) {
        const float32x4_t pixel = vld1q_f32(at), alpha = clip(vld1q_dup_f32(at + plan->alpha), top);
        const float32x4_t quotient = pixel * opaque / alpha;
        const uint32x4_t clear = top ? vcltq_f32(alpha, vdupq_n_f32(0.5F)) : vclezq_f32(alpha);
        const float32x4_t colour = plan->pillow_exact ? vbslq_f32(clear, pixel, vrndq_f32(quotient))
                                                      : vbslq_f32(clear, vdupq_n_f32(0), quotient);
        vst1q_f32(at, vbslq_f32(is_alpha, alpha, colour));
    }
}

static void store_output(const VopsResize *plan, VopsResizeOutput output, const float *lanes,
                         float *to, ptrdiff_t step)
{
    const int top = vops_shape_top(&plan->src), width = plan->x.out;
    const ptrdiff_t channels = plan->channels;
    const float32x4_t bias = vdupq_n_f32((float)output.bias);
    for (int x = 0; x < width; x += 4) {
        float32x4_t values = {0};
        for (int i = 0; i < 4; i++)
            values[i] = lanes[vops_min(x + i, width - 1) * channels + output.source];
        values = vfmaq_n_f32(bias, clip(values, top), (float)output.gain);
        if (step == 1 && x + 4 <= width)
            vst1q_f32(to + x, values);
        else
            for (int i = 0; i < 4 && x + i < width; i++)
                to[(x + i) * step] = values[i];
    }
}

void vops_resize_store_neon(const VopsResize *plan, const VopsResizePlane *plane, int y,
                            float *lanes)
{
    uint8_t *row = vops_plane_row(&plane->dst, y);
    const ptrdiff_t count = (ptrdiff_t)plan->x.out * plan->channels;
    for (ptrdiff_t i = 0; plan->pillow_exact && i < count; i += 4)
        vst1q_f32(lanes + i, vcvtq_f32_s32((int32x4_t)vld1q_f32(lanes + i)));
    if (plan->alpha >= 0)
        unpremultiply(plan, lanes, count);
    if (!plane->outputs)
        vops_store_row(row, plan->dst.type, lanes, count, 0, vops_shape_top(&plan->dst));
    for (int i = 0; plane->outputs && i < plane->output_count; i++)
        store_output(plan, plane->outputs[i], lanes, (float *)(row + i * plane->channel_step),
                     plane->pixel_step / (ptrdiff_t)sizeof(float));
}
