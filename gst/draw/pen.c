/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "draw/pen.h"

#include <math.h>

static void load_fonts(VopsPen *pen)
{
    PangoFontMap *fonts = pango_cairo_font_map_new();
    PangoContext *context = pango_font_map_create_context(fonts);
    /* Video is scaled and converted later, which would show the fringes of subpixel text. */
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    pango_cairo_context_set_font_options(context, options);
    cairo_font_options_destroy(options);
    pen->layout = pango_layout_new(context);
    g_object_unref(context);
    g_object_unref(fonts);
    pango_layout_set_ellipsize(pen->layout, PANGO_ELLIPSIZE_END);
    pango_layout_set_single_paragraph_mode(pen->layout, TRUE);
    pen->font = pango_font_description_from_string("Sans");
}

void vops_pen_begin(VopsPen *pen, cairo_surface_t *surface)
{
    pen->cairo = cairo_create(surface);
    if (!pen->layout)
        load_fonts(pen);
}

void vops_pen_end(VopsPen *pen)
{
    g_clear_pointer(&pen->cairo, cairo_destroy);
}

void vops_pen_clear(VopsPen *pen)
{
    g_clear_object(&pen->layout);
    g_clear_pointer(&pen->font, pango_font_description_free);
}

void vops_pen_color(VopsPen *pen, guint32 rgb, double alpha)
{
    cairo_set_source_rgba(pen->cairo, (rgb >> 16) / 255.0, (rgb >> 8 & 255) / 255.0,
                          (rgb & 255) / 255.0, alpha);
}

void vops_pen_box(VopsPen *pen, VopsArea area, double radius, guint32 rgb)
{
    cairo_t *cairo = pen->cairo;
    /* Whole pixels keep the edges sharp. */
    const double left = round(area.x), right = round(area.x + area.width);
    const double top = round(area.y), bottom = round(area.y + area.height);
    radius = fmin(radius, fmin(right - left, bottom - top) / 2);
    cairo_new_path(cairo);
    if (radius > 0) {
        cairo_arc(cairo, right - radius, bottom - radius, radius, 0, G_PI_2);
        cairo_arc(cairo, left + radius, bottom - radius, radius, G_PI_2, G_PI);
        cairo_arc(cairo, left + radius, top + radius, radius, G_PI, 3 * G_PI_2);
        cairo_arc(cairo, right - radius, top + radius, radius, 3 * G_PI_2, 2 * G_PI);
    } else {
        cairo_rectangle(cairo, left, top, right - left, bottom - top);
    }
    vops_pen_color(pen, rgb, 1);
    cairo_fill(cairo);
}

static void set_type(VopsPen *pen, VopsType type)
{
    pango_font_description_set_absolute_size(pen->font, round(type.size) * PANGO_SCALE);
    pango_font_description_set_weight(pen->font,
                                      type.is_bold ? PANGO_WEIGHT_BOLD : PANGO_WEIGHT_NORMAL);
    pango_layout_set_font_description(pen->layout, pen->font);
    pango_layout_set_alignment(pen->layout, type.alignment);
}

void vops_pen_text(VopsPen *pen, VopsArea area, VopsType type, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    set_type(pen, type);
    pango_layout_set_width(pen->layout, (int)(fmax(area.width, 1) * PANGO_SCALE));
    pango_layout_set_text(pen->layout, text, -1);
    int height;
    pango_layout_get_pixel_size(pen->layout, NULL, &height);
    vops_pen_color(pen, type.rgb, 1);
    cairo_move_to(pen->cairo, round(area.x), round(area.y + (area.height - height) / 2));
    pango_cairo_show_layout(pen->cairo, pen->layout);
    cairo_new_path(pen->cairo);
}

double vops_pen_text_width(VopsPen *pen, VopsType type, const char *text)
{
    set_type(pen, type);
    pango_layout_set_width(pen->layout, -1);
    pango_layout_set_text(pen->layout, text, -1);
    int width;
    pango_layout_get_pixel_size(pen->layout, &width, NULL);
    return width;
}
