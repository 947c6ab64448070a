/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Samples that lie near one another are filtered together, as the rectangle around them. The other
 * samples of that rectangle are then copied back. */
#include "elements/fftconv/parts.h"

#include <visionops/pack.h>

#include "model/spans.h"

enum {
    MOST_PARTS = 256, /* past this many, the whole plane is filtered */
    NEAR = 8,         /* samples; filtering such a gap costs less than starting another part */
};

static gboolean are_near(VopsRect a, VopsRect b)
{
    return a.x <= b.x + b.width + NEAR && b.x <= a.x + a.width + NEAR &&
           a.y <= b.y + b.height + NEAR && b.y <= a.y + a.height + NEAR;
}

static VopsRect joined(VopsRect a, VopsRect b)
{
    const int x = MIN(a.x, b.x), y = MIN(a.y, b.y);
    return (VopsRect){x, y, MAX(a.x + a.width, b.x + b.width) - x,
                      MAX(a.y + a.height, b.y + b.height) - y};
}

/* Parts that have grown to meet become one, so that no sample is filtered twice. */
static void add_part(GArray *parts, VopsRect rect)
{
    for (guint i = parts->len; i-- > 0;) {
        if (are_near(g_array_index(parts, VopsRect, i), rect)) {
            rect = joined(g_array_index(parts, VopsRect, i), rect);
            i = g_array_remove_index_fast(parts, i)->len;
        }
    }
    g_array_append_val(parts, rect);
}

/* An array of VopsRect, or NULL if there would be too many. */
static GArray *find_parts(const GArray *spans)
{
    g_autoptr(GArray) rects = vops_spans_to_rects(spans);
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(VopsRect));
    for (guint i = 0; i < rects->len && parts->len <= MOST_PARTS; i++)
        add_part(parts, g_array_index(rects, VopsRect, i));
    return parts->len <= MOST_PARTS ? g_steal_pointer(&parts) : NULL;
}

static double area_of(const GArray *parts)
{
    double area = 0;
    for (guint i = 0; i < parts->len; i++)
        area += g_array_index(parts, VopsRect, i).width * g_array_index(parts, VopsRect, i).height;
    return area;
}

/* Copies those samples of the spans that lie in the parts. */
static VopsStatus copy_spans(VopsContext *context, const GArray *spans, const VopsImage *src,
                             const VopsImage *dst, const GArray *parts)
{
    g_autoptr(GArray) rects = vops_spans_to_rects(spans);
    VopsStatus status = VOPS_OK;
    for (guint i = 0; i < rects->len; i++) {
        for (guint part = 0; part < parts->len && status == VOPS_OK; part++) {
            const VopsRect rect = vops_rect_intersect(g_array_index(rects, VopsRect, i),
                                                      g_array_index(parts, VopsRect, part));
            if (rect.width == 0 || rect.height == 0)
                continue;
            const VopsImage from = vops_image_crop(src, rect), to = vops_image_crop(dst, rect);
            status = vops_copy(context, &from, &to);
        }
    }
    return status;
}

VopsStatus gst_vops_convolve_spans(GstVopsConvolver *convolver, VopsContext *context,
                                   const GArray *spans, const VopsImage *src, const VopsImage *dst)
{
    const VopsRect plane = {0, 0, src->shape.width, src->shape.height};
    g_autoptr(GArray) others = vops_spans_invert(spans, plane.width, plane.height);
    /* A GPU filters only whole planes. */
    g_autoptr(GArray) parts = src->memory == VOPS_HOST ? find_parts(spans) : NULL;
    const gboolean is_whole = !parts || area_of(parts) > 0.8 * plane.width * plane.height;
    /* One copy of whole rows is several times as fast as copies of the strips between parts. */
    VopsStatus status = is_whole ? VOPS_OK : vops_copy(context, src, dst);
    if (status == VOPS_OK)
        status = gst_vops_convolver_run(convolver, src, dst, is_whole ? NULL : parts);
    g_autoptr(GArray) all = g_array_append_val(g_array_new(FALSE, FALSE, sizeof plane), plane);
    return status == VOPS_OK ? copy_spans(context, others, src, dst, is_whole ? all : parts)
                             : status;
}
