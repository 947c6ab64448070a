/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "draw/masks.h"

#include <math.h>
#include <wchar.h>

#include "model/idimage.h"

VopsInks *vops_inks_new(const VopsClasses *classes, int ignore_index)
{
    VopsInks *inks = g_new(VopsInks, 1);
    inks->ignore_index = ignore_index;
    for (int id = 0; id < VOPS_MAX_CLASSES; id++)
        inks->classes[id] = vops_classes_color(classes, id);
    return inks;
}

static guint32 ink_of(const VopsInks *inks, int id)
{
    return id == inks->ignore_index ? VOPS_INK_IGNORED : inks->classes[id % VOPS_MAX_CLASSES];
}

guint32 vops_lightness(guint32 rgb)
{
    return (3 * (rgb >> 16) + 4 * (rgb >> 8 & 255) + (rgb & 255)) / 8;
}

/* What is right is a dark grey, so that no class can be taken for an error. */
static guint32 error_ink(const VopsInks *inks, int id, int true_id)
{
    return true_id == inks->ignore_index ? VOPS_INK_IGNORED
           : true_id == id ? 0x242934 + vops_lightness(ink_of(inks, id)) / 3 * 0x010101
                           : VOPS_INK_WRONG;
}

static int nearest(int index, int in, int out)
{
    return (int)((2 * (gint64)index + 1) * in / (2 * (gint64)out));
}

void vops_mask_paint(cairo_surface_t *surface, const VopsInks *inks, const VopsImage *ids,
                     const VopsImage *truth)
{
    const int width = cairo_image_surface_get_width(surface);
    const int height = cairo_image_surface_get_height(surface);
    int *columns = g_new(int, width);
    for (int x = 0; x < width; x++)
        columns[x] = nearest(x, ids->shape.width, width);
    guint8 *pixels = cairo_image_surface_get_data(surface);
    for (int y = 0; y < height; y++, pixels += cairo_image_surface_get_stride(surface)) {
        const int row = nearest(y, ids->shape.height, height);
        for (int x = 0; x < width; x++) {
            const int id = vops_id_at(ids, columns[x], row);
            ((guint32 *)pixels)[x] =
                truth ? error_ink(inks, id, vops_id_at(truth, columns[x], row)) : ink_of(inks, id);
        }
    }
    cairo_surface_mark_dirty(surface);
    g_free(columns);
}

static void add_run(VopsColorRuns *picture, guint32 color, int length)
{
    if (picture->count == picture->room) {
        picture->room = 2 * picture->room + 1024;
        picture->runs = g_renew(VopsColorRun, picture->runs, picture->room);
    }
    picture->runs[picture->count++] = (VopsColorRun){color, length};
}

void vops_color_runs_of_errors(VopsColorRuns *picture, const VopsInks *inks, VopsImage ids,
                               VopsImage truth)
{
    picture->width = ids.shape.width;
    picture->height = ids.shape.height;
    picture->count = 0;
    for (int y = 0; y < ids.shape.height; y++) {
        for (int x = 0, id_end = 0, true_end = 0; x < ids.shape.width; x = MIN(id_end, true_end)) {
            if (x == id_end)
                id_end = vops_id_run_end(&ids, x, y);
            if (x == true_end)
                true_end = vops_id_run_end(&truth, x, y);
            add_run(picture, error_ink(inks, vops_id_at(&ids, x, y), vops_id_at(&truth, x, y)),
                    MIN(id_end, true_end) - x);
        }
    }
}

/* wmemset is the C library's memset for 32 bits, and uses the widest vectors that the CPU has. */
void vops_color_runs_paint(const VopsColorRuns *picture, guint32 *pixels)
{
    G_STATIC_ASSERT(sizeof(wchar_t) == sizeof *pixels);
    for (gsize i = 0; i < picture->count; pixels += picture->runs[i++].length)
        wmemset((wchar_t *)pixels, (wchar_t)picture->runs[i].color, picture->runs[i].length);
}

cairo_surface_t *vops_picture_new(int width, int height, int most_width, int most_height)
{
    const double scale = fmin((double)most_width / width, (double)most_height / height);
    return cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)fmax(round(width * scale), 1),
                                      (int)fmax(round(height * scale), 1));
}

cairo_surface_t *vops_mask_picture(const VopsInks *inks, const VopsImage *ids,
                                   const VopsImage *truth, int most_width, int most_height)
{
    cairo_surface_t *surface =
        vops_picture_new(ids->shape.width, ids->shape.height, most_width, most_height);
    vops_mask_paint(surface, inks, ids, truth);
    return surface;
}

static guint32 mix(guint32 from, guint32 to, double weight)
{
    guint32 rgb = 0;
    for (int shift = 0; shift < 24; shift += 8)
        rgb |= (guint32)lround((1 - weight) * (from >> shift & 255) + weight * (to >> shift & 255))
               << shift;
    return rgb;
}

guint32 vops_heat_color(double share, gboolean is_diagonal)
{
    const guint32 cold = 0x232936;
    return is_diagonal ? mix(cold, 0x2f8fe0, share) : mix(cold, VOPS_INK_WRONG, pow(share, 0.4));
}

guint32 vops_bar_color(const VopsClasses *classes, int id)
{
    const guint32 rgb = vops_classes_color(classes, id);
    return vops_lightness(rgb) < 72 ? mix(rgb, 0xffffff, 0.3) : rgb;
}
