#include "elements/regionoverlay/blend.h"

#include <math.h>

#include "frame/colour.h"

enum {
    FRACTION_BITS = 12,
    /* Most of a drawing is clear, which is found out so many pixels at a time. */
    BLOCK = 16,
};

/* One component of the frame, and what a step in each premultiplied byte of a drawing adds to it.
 */
typedef struct Component {
    guint8 *data;
    int row_stride, sample_stride;
    int log_across, log_down; /* of the subsampling */
    int depth, shift;
    int per_alpha, per_red, per_green, per_blue;
} Component;

static Component component_of(GstVideoFrame *frame, int index)
{
    double colours[4][4] = {{0, 0, 0, 1}, {1, 0, 0, 1}, {0, 1, 0, 1}, {0, 0, 1, 1}};
    for (int i = 0; i < 4; i++)
        gst_vops_colour_convert(colours[i], &frame->info);
    const double unit = (1 << FRACTION_BITS) / 255.0, black = colours[0][index];
    const GstVideoFormatInfo *format = frame->info.finfo;
    const int depth = (int)format->depth[index];
    /* GStreamer 1.22 gives P010's V the offset 1 instead of 2. */
    const int correction = depth > 8 ? (int)format->poffset[index] % 2 : 0;
    return (Component){
        .data = (guint8 *)GST_VIDEO_FRAME_COMP_DATA(frame, index) + correction,
        .row_stride = GST_VIDEO_FRAME_COMP_STRIDE(frame, index),
        .sample_stride = GST_VIDEO_FRAME_COMP_PSTRIDE(frame, index),
        .log_across = (int)format->w_sub[index],
        .log_down = (int)format->h_sub[index],
        .depth = depth,
        .shift = (int)format->shift[index],
        .per_alpha = (int)lround(black * unit),
        .per_red = (int)lround((colours[1][index] - black) * unit),
        .per_green = (int)lround((colours[2][index] - black) * unit),
        .per_blue = (int)lround((colours[3][index] - black) * unit),
    };
}

/* Each byte's mean, rounded down. */
static guint32 mean_of(guint32 a, guint32 b)
{
    return (a & b) + ((a ^ b) >> 1 & 0x7f7f7f7f);
}

static void blend_sample(const Component *component, guint8 *sample, guint32 ink)
{
    const int alpha = (int)(ink >> 24);
    /* Byte by byte, since a buffer may start at an odd address. */
    const int old =
        component->depth > 8 ? (sample[0] | sample[1] << 8) >> component->shift : sample[0];
    const int sum = old * ((255 - alpha) * (1 << FRACTION_BITS) / 255) +
                    alpha * component->per_alpha + (int)(ink >> 16 & 255) * component->per_red +
                    (int)(ink >> 8 & 255) * component->per_green +
                    (int)(ink & 255) * component->per_blue;
    const int rounded = MAX(sum + (1 << (FRACTION_BITS - 1)), 0) >> FRACTION_BITS;
    const int value = MIN(rounded, (1 << component->depth) - 1);
    const int stored = component->depth > 8 ? value << component->shift : value;
    sample[0] = (guint8)stored;
    if (component->depth > 8)
        sample[1] = (guint8)(stored >> 8);
}

/* The pixels from start to end of two rows, which are one and the same unless rows are subsampled.
 */
static void blend_span(const Component *component, int y, const guint32 *upper,
                       const guint32 *lower, int start, int end)
{
    guint8 *row = component->data + (gsize)(y >> component->log_down) * component->row_stride;
    for (int x = start; x < end; x += 1 << component->log_across) {
        const int next = MIN(x + component->log_across, end - 1);
        const guint32 ink = mean_of(mean_of(upper[x], upper[next]), mean_of(lower[x], lower[next]));
        if (ink >> 24)
            blend_sample(component,
                         row + (gsize)(x >> component->log_across) * component->sample_stride, ink);
    }
}

static gboolean is_clear(const guint32 *upper, const guint32 *lower, int count)
{
    guint32 any = 0;
    for (int x = 0; x < count; x++)
        any |= upper[x] | lower[x];
    return !any;
}

void vops_overlay_blend(GstVideoFrame *frame, cairo_surface_t *drawing)
{
    const int width = GST_VIDEO_FRAME_WIDTH(frame), height = GST_VIDEO_FRAME_HEIGHT(frame);
    const int count = (int)GST_VIDEO_FRAME_N_COMPONENTS(frame);
    Component components[GST_VIDEO_MAX_COMPONENTS];
    for (int i = 0; i < count; i++)
        components[i] = component_of(frame, i);
    cairo_surface_flush(drawing);
    const guint8 *inks = cairo_image_surface_get_data(drawing);
    const gsize stride = cairo_image_surface_get_stride(drawing);
    for (int y = 0; y < height; y += 2) {
        const guint32 *upper = (const guint32 *)(inks + y * stride);
        const guint32 *lower = (const guint32 *)(inks + MIN(y + 1, height - 1) * stride);
        for (int x = 0; x < width; x += BLOCK) {
            const int end = MIN(x + BLOCK, width);
            if (is_clear(upper + x, lower + x, end - x))
                continue;
            for (const Component *component = components; component < components + count;
                 component++) {
                blend_span(component, y, upper, component->log_down ? lower : upper, x, end);
                if (!component->log_down && y + 1 < height)
                    blend_span(component, y + 1, lower, lower, x, end);
            }
        }
    }
}
