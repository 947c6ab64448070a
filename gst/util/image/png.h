/* PNG files as they are stored: no gamma, no scaling of small depths, no palette applied. */
#pragma once

#include <glib.h>

#define VOPS_PNG_SIGNATURE "\x89PNG\r\n\x1a\n"

typedef struct VopsPng {
    int width, height;
    int channels; /* grey or a palette index; grey and alpha; RGB; RGBA */
    int depth;    /* bits in a stored sample */
    gboolean has_palette, is_interlaced;
} VopsPng;

/* Enforces the limits on a frame, and refuses a file that is too small for the size it claims. */
gboolean vops_png_read_header(VopsPng *png, const guint8 *file, gsize size, GError **error);

/* A sample takes one byte, or two in the CPU's order at a depth of 16. */
gsize vops_png_row_bytes(const VopsPng *png);

/* png is what vops_png_read_header gave. scratch grows as needed, and is best kept for the next. */
gboolean vops_png_decode(const VopsPng *png, const guint8 *file, gsize size, guint8 *pixels,
                         gsize stride, GByteArray *scratch, GError **error);
