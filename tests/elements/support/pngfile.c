/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "pngfile.h"

#include <png.h>

#include "stream.h"

GBytes *palette_png(const double *indices, int count)
{
    guint8 palette[256][3];
    for (int i = 0; i < 256 * 3; i++)
        palette[i / 3][i % 3] = i * 37 + 128;
    g_autofree guint8 *row = g_malloc(count);
    for (int x = 0; x < count; x++)
        row[x] = indices[x];
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = count,
                       .height = 1,
                       .format = PNG_FORMAT_RGB_COLORMAP,
                       .colormap_entries = 256};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *file = g_malloc(size);
    fail_unless(png_image_write_to_memory(&image, file, &size, 0, row, 0, palette));
    return g_bytes_new_take(file, size);
}

const char *scratch_bytes(const char *name, GBytes *bytes, gssize size)
{
    const char *path = scratch_file(name, "");
    fail_unless(g_file_set_contents_full(path, g_bytes_get_data(bytes, NULL),
                                         size < 0 ? (gssize)g_bytes_get_size(bytes) : size, 0, 0600,
                                         NULL));
    return path;
}
