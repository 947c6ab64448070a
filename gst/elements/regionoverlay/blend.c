/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/regionoverlay/blend.h"

enum {
    /* Most of a drawing is clear, which is found out so many pixels at a time. */
    BLOCK = 16,
    /* Bars are filled in upright strips of so many bytes, which the compiler makes one vector. */
    STRIP = 16,
    WIDEST_PIXEL = 4,
};

/* Each byte's mean, rounded down. */
static guint32 mean_of(guint32 a, guint32 b)
{
    return (a & b) + ((a ^ b) >> 1 & 0x7f7f7f7f);
}

/* A sample becomes sample * keep + add, in fixed point. */
typedef struct Mix {
    int keep, add;
} Mix;

static inline Mix mix_of(const VopsComponent *component, guint32 ink)
{
    return (Mix){(255 - (int)(ink >> 24)) * (1 << VOPS_INK_FRACTION_BITS) / 255,
                 vops_component_ink(component, ink)};
}

static inline void blend_sample(const VopsComponent *component, guint8 *sample, Mix mix)
{
    /* Byte by byte, since a buffer may start at an odd address. */
    const int old =
        component->depth > 8 ? (sample[0] | sample[1] << 8) >> component->shift : sample[0];
    const int value = vops_component_value(component, old * mix.keep + mix.add);
    const int stored = component->depth > 8 ? value << component->shift : value;
    sample[0] = (guint8)stored;
    if (component->depth > 8)
        sample[1] = (guint8)(stored >> 8);
}

/* The pixels from start to end of two rows, which are one and the same unless rows are subsampled.
 */
static void blend_span(const VopsComponent *component, int y, const guint32 *upper,
                       const guint32 *lower, int start, int end)
{
    guint8 *row = component->data + (gsize)(y >> component->log_down) * component->row_stride;
    for (int x = start; x < end; x += 1 << component->log_across) {
        const int next = MIN(x + component->log_across, end - 1);
        const guint32 ink = mean_of(mean_of(upper[x], upper[next]), mean_of(lower[x], lower[next]));
        if (ink >> 24)
            blend_sample(component,
                         row + (gsize)(x >> component->log_across) * component->sample_stride,
                         mix_of(component, ink));
    }
}

static gboolean is_clear(const guint32 *upper, const guint32 *lower, int count)
{
    guint32 any = 0;
    for (int x = 0; x < count; x++)
        any |= upper[x] | lower[x];
    return !any;
}

/* The rectangle starts at even coordinates, so that it splits no chroma sample. */
static void blend_rect(const VopsCanvas *canvas, cairo_surface_t *drawing,
                       cairo_rectangle_int_t rect)
{
    const int right = rect.x + rect.width, bottom = rect.y + rect.height;
    const guint8 *inks = cairo_image_surface_get_data(drawing);
    const gsize stride = cairo_image_surface_get_stride(drawing);
    for (int y = rect.y; y < bottom; y += 2) {
        const guint32 *upper = (const guint32 *)(inks + y * stride);
        const guint32 *lower = (const guint32 *)(inks + MIN(y + 1, bottom - 1) * stride);
        for (int x = rect.x; x < right; x += BLOCK) {
            const int end = MIN(x + BLOCK, right);
            if (is_clear(upper + x, lower + x, end - x))
                continue;
            for (int i = 0; i < canvas->count; i++) {
                const VopsComponent component = canvas->components[i];
                blend_span(&component, y, upper, component.log_down ? lower : upper, x, end);
                if (!component.log_down && y + 1 < bottom)
                    blend_span(&component, y + 1, lower, lower, x, end);
            }
        }
    }
}

void vops_canvas_blend(const VopsCanvas *canvas, const VopsOverlay *overlay)
{
    cairo_surface_flush(overlay->drawing);
    for (int i = 0; i < cairo_region_num_rectangles(overlay->touched); i++) {
        cairo_rectangle_int_t rect;
        cairo_region_get_rectangle(overlay->touched, i, &rect);
        blend_rect(canvas, overlay->drawing, rect);
    }
}

/* Samples along one axis that a bar covers alike: wholly, or by half. */
typedef struct Stretch {
    int start, end;
    gboolean is_half;
} Stretch;

/* Splits the pixels [start, end) of an axis into at most three stretches, and gives their number.
 */
static int split_axis(int start, int end, int length, int log, Stretch *stretches)
{
    const int first = GST_VIDEO_SUB_SCALE(log, start);
    const int last = end == length ? GST_VIDEO_SUB_SCALE(log, end) : end >> log;
    int count = 0;
    if (first << log > start)
        stretches[count++] = (Stretch){first - 1, first, TRUE};
    if (first < last)
        stretches[count++] = (Stretch){first, last, FALSE};
    if (last << log < end)
        stretches[count++] = (Stretch){last, last + 1, TRUE};
    return count;
}

/* The component is a copy, so that the compiler knows that no store changes it. */
static void fill_samples(VopsComponent component, Stretch across, Stretch down, guint32 ink)
{
    const Mix mix = mix_of(&component, ink);
    for (int y = down.start; y < down.end; y++) {
        guint8 *row = component.data + (gsize)y * component.row_stride;
        for (int x = across.start; x < across.end; x++)
            blend_sample(&component, row + (gsize)x * component.sample_stride, mix);
    }
}

/* A byte becomes (byte * keep + add) / 256. */
static void fill_strip(guint8 *restrict bytes, gsize stride, int rows, const guint16 *keep,
                       const guint16 *add)
{
    for (int y = 0; y < rows; y++, bytes += stride)
#pragma GCC unroll 1
        for (int i = 0; i < STRIP; i++)
            bytes[i] = (guint16)(bytes[i] * keep[i] + add[i]) >> 8;
}

/* Fills a group of 8-bit components at once. A row must have room for a strip. */
static void fill_bytes(const VopsComponent *group, int row_bytes, Stretch across, Stretch down,
                       guint32 ink)
{
    const int step = group->sample_stride, excess = VOPS_INK_FRACTION_BITS - 8;
    guint16 keeps[STRIP + WIDEST_PIXEL], adds[STRIP + WIDEST_PIXEL] = {0};
    for (gsize i = 0; i < G_N_ELEMENTS(keeps); i++)
        keeps[i] = 256;
    for (const VopsComponent *component = group; component < group + group->group_size;
         component++) {
        const Mix mix = mix_of(component, ink);
        const int keep = (mix.keep + (1 << excess) / 2) >> excess;
        const int add = MIN(MAX(mix.add, 0) >> excess, G_MAXUINT16 - 255 * keep);
        for (gsize i = component->offset; i < G_N_ELEMENTS(keeps); i += step) {
            keeps[i] = keep;
            adds[i] = add;
        }
    }
    guint8 *top = group->data - group->offset + (gsize)down.start * group->row_stride;
    for (int start = across.start * step, end = across.end * step; start < end; start += STRIP) {
        const int left = MIN(start, row_bytes - STRIP), phase = left % step;
        const gint16 first = (gint16)(start - left), last = (gint16)MIN(end - left, STRIP);
        guint16 keep[STRIP], add[STRIP];
#pragma GCC unroll 1
        for (int i = 0; i < STRIP; i++) {
            const guint16 inside = -((i >= first) & (i < last));
            keep[i] = (keeps[phase + i] & inside) | (256 & ~inside);
            add[i] = adds[phase + i] & inside;
        }
        fill_strip(top + left, group->row_stride, down.end - down.start, keep, add);
    }
}

static void fill_group(const VopsCanvas *canvas, const VopsComponent *group, Stretch across,
                       Stretch down, guint32 ink)
{
    for (int i = 0; i < across.is_half + down.is_half; i++)
        ink = mean_of(ink, 0);
    const int row_bytes =
        GST_VIDEO_SUB_SCALE(group->log_across, canvas->width) * group->sample_stride;
    if (group->depth == 8 && row_bytes >= STRIP)
        fill_bytes(group, row_bytes, across, down, ink);
    else
        for (int i = 0; i < group->group_size; i++)
            fill_samples(group[i], across, down, ink);
}

void vops_canvas_fill(const VopsCanvas *canvas, VopsBar bar)
{
    const VopsRect rect = bar.rect;
    for (int i = 0; i < canvas->count; i += canvas->components[i].group_size) {
        const VopsComponent *group = &canvas->components[i];
        Stretch across[3], down[3];
        const int columns =
            split_axis(rect.x, rect.x + rect.width, canvas->width, group->log_across, across);
        const int rows =
            split_axis(rect.y, rect.y + rect.height, canvas->height, group->log_down, down);
        for (int row = 0; row < rows; row++)
            for (int column = 0; column < columns; column++)
                fill_group(canvas, group, across[column], down[row], bar.ink);
    }
}
