/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Boxes and single lines of text on a picture. Colours are 0xRRGGBB. */
#pragma once

#include <pango/pangocairo.h>

typedef struct VopsArea {
    double x, y, width, height;
} VopsArea;

/* Keep one from frame to frame, since it holds the fonts. Zero is a new one. */
typedef struct VopsPen {
    cairo_t *cairo; /* between begin and end */
    PangoLayout *layout;
    PangoFontDescription *font;
} VopsPen;

void vops_pen_begin(VopsPen *pen, cairo_surface_t *surface);
void vops_pen_end(VopsPen *pen);
void vops_pen_clear(VopsPen *pen);

void vops_pen_color(VopsPen *pen, guint32 rgb, double alpha);

/* With round corners of that radius. */
void vops_pen_box(VopsPen *pen, VopsArea area, double radius, guint32 rgb);

typedef struct VopsType {
    double size; /* in pixels */
    guint32 rgb;
    PangoAlignment alignment;
    gboolean is_bold;
} VopsType;

/* Centred on the area's height, and cut short with an ellipsis to fit its width. */
void vops_pen_text(VopsPen *pen, VopsArea area, VopsType type, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* The width that shows all of the text. */
double vops_pen_text_width(VopsPen *pen, VopsType type, const char *text);
