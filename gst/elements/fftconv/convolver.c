/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/fftconv/convolver.h"

#include <string.h>

struct GstVopsConvolver {
    VopsContext *context;
    gboolean picks_source; /* each plan reads its channel from the whole source */
    /* An interleaved channel is filtered as a grey picture, for which the engines are fastest. */
    VopsImage channel_in, channel_out;
    int count;
    VopsConv *plans[];
};

static VopsShape one_channel(VopsShape shape)
{
    shape.channels = 1;
    return shape;
}

static VopsConvParams narrowed(VopsConvParams params, int channel)
{
    params.dst = one_channel(params.dst);
    params.alpha = VOPS_ALPHA_NONE;
    if (params.sources)
        params.sources += channel;
    else
        params.src = one_channel(params.src);
    return params;
}

VopsStatus gst_vops_convolver_new(GstVopsConvolver **convolver, VopsContext *context,
                                  const VopsConvParams *params, int count)
{
    GstVopsConvolver *made = g_malloc0(sizeof *made + count * sizeof(VopsConv *));
    made->context = context;
    made->count = count;
    made->picks_source = params->sources != NULL;
    VopsStatus status = VOPS_OK;
    VopsConvParams each = {0};
    for (int i = 0; i < count && status == VOPS_OK; i++) {
        each = count > 1 ? narrowed(params[i], i) : *params;
        status = vops_conv_create(&made->plans[i], context, &each);
    }
    const gboolean sorts_channels =
        count > 1 && !made->picks_source && each.src.layout == VOPS_INTERLEAVED;
    if (sorts_channels && status == VOPS_OK)
        status = vops_image_alloc(context, &each.src, &made->channel_in);
    if (sorts_channels && status == VOPS_OK)
        status = vops_image_alloc(context, &each.dst, &made->channel_out);
    if (status != VOPS_OK)
        g_clear_pointer(&made, gst_vops_convolver_free);
    *convolver = made;
    return status;
}

void gst_vops_convolver_free(GstVopsConvolver *convolver)
{
    for (int i = 0; i < convolver->count; i++)
        vops_conv_destroy(convolver->plans[i]);
    vops_image_free(convolver->context, &convolver->channel_in);
    vops_image_free(convolver->context, &convolver->channel_out);
    g_free(convolver);
}

static inline void copy_samples(guint8 *to, gsize to_step, const guint8 *from, gsize from_step,
                                int count, gsize size)
{
    for (int x = 0; x < count; x++)
        memcpy(to + x * to_step, from + x * from_step, size);
}

/* Both images are interleaved, and may have different numbers of channels. */
static void copy_channel(const VopsImage *source, int from_channel, const VopsImage *target,
                         int to_channel)
{
    const VopsImage src = vops_image_resolve(source), dst = vops_image_resolve(target);
    const gsize size = vops_sample_size(src.shape.type);
    const gsize from_step = size * src.shape.channels, to_step = size * dst.shape.channels;
    for (int item = 0; item < src.shape.batch; item++) {
        const guint8 *from = (guint8 *)src.data + item * src.item_stride + from_channel * size;
        guint8 *to = (guint8 *)dst.data + item * dst.item_stride + to_channel * size;
        for (int y = 0; y < src.shape.height; y++, from += src.row_stride, to += dst.row_stride) {
            /* A constant size turns each copy into one move. */
            if (size == 1)
                copy_samples(to, to_step, from, from_step, src.shape.width, 1);
            else if (size == 2)
                copy_samples(to, to_step, from, from_step, src.shape.width, 2);
            else
                copy_samples(to, to_step, from, from_step, src.shape.width, 4);
        }
    }
}

static VopsImage planar_channel(const VopsImage *image, int channel)
{
    VopsImage view = vops_image_resolve(image);
    view.data = (guint8 *)view.data + channel * view.channel_stride;
    view.shape.channels = 1;
    return view;
}

static VopsStatus run_plan(VopsConv *plan, const VopsImage *src, const VopsImage *dst,
                           const GArray *parts)
{
    if (!parts)
        return vops_conv_run(plan, src, dst);
    VopsStatus status = VOPS_OK;
    for (guint i = 0; i < parts->len && status == VOPS_OK; i++)
        status = vops_conv_run_part(plan, src, dst, g_array_index(parts, VopsRect, i));
    return status;
}

static VopsStatus run_channel(GstVopsConvolver *convolver, int channel, const VopsImage *src,
                              const VopsImage *dst, const GArray *parts)
{
    VopsConv *plan = convolver->plans[channel];
    if (!convolver->channel_in.data) {
        const VopsImage from = convolver->picks_source ? *src : planar_channel(src, channel);
        const VopsImage to = planar_channel(dst, channel);
        return run_plan(plan, &from, &to, parts);
    }
    copy_channel(src, channel, &convolver->channel_in, 0);
    const VopsStatus status =
        run_plan(plan, &convolver->channel_in, &convolver->channel_out, parts);
    if (!parts)
        copy_channel(&convolver->channel_out, 0, dst, channel);
    for (guint i = 0; parts && i < parts->len; i++) {
        const VopsRect part = g_array_index(parts, VopsRect, i);
        const VopsImage from = vops_image_crop(&convolver->channel_out, part),
                        to = vops_image_crop(dst, part);
        copy_channel(&from, 0, &to, channel);
    }
    return status;
}

VopsStatus gst_vops_convolver_run(GstVopsConvolver *convolver, const VopsImage *src,
                                  const VopsImage *dst, const GArray *parts)
{
    if (convolver->count == 1)
        return run_plan(convolver->plans[0], src, dst, parts);
    VopsStatus status = VOPS_OK;
    for (int channel = 0; channel < convolver->count && status == VOPS_OK; channel++)
        status = run_channel(convolver, channel, src, dst, parts);
    return status;
}
