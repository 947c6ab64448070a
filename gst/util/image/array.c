/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/image/array.h"

#include <visionops/image.h>

#include "util/error.h"
#include "util/image/npy.h"
#include "util/image/picture.h"
#include "util/readfile.h"

/* 128 MB of doubles. */
#define MAX_VALUES (1 << 24)

typedef struct Rectangle {
    int max_side, columns, rows;
    GArray *values;
} Rectangle;

typedef gboolean (*Reader)(Rectangle *rectangle, const guint8 *file, gsize size, GError **error);

static gboolean check_sides(int columns, int rows, int most, GError **error)
{
    return (columns <= most && rows <= most) ||
           VOPS_FILE_FAIL(error, "it is %dx%d, past the limit of %dx%d", columns, rows, most, most);
}

static gboolean check_array(const VopsNpy *npy, int max_side, GError **error)
{
    if (npy->rank == 4 && npy->sides[1] > 1)
        return VOPS_FILE_FAIL(error,
                              "the array has the shape (%d, %d, %d, %d). With 4 dimensions the "
                              "second must be 1, as in the weights of a depthwise convolution",
                              npy->sides[0], npy->sides[1], npy->sides[2], npy->sides[3]);
    if (!check_sides(npy->sides[3], npy->sides[2], max_side, error))
        return FALSE;
    return (npy->count <= MAX_VALUES && MAX(npy->sides[0], npy->sides[1]) <= VOPS_MAX_CHANNELS) ||
           VOPS_FILE_FAIL(error, "the array is past the limit of %d channels or 2^24 numbers",
                          VOPS_MAX_CHANNELS);
}

static gboolean make_room(Rectangle *rectangle, int columns, int rows, int count, GError **error)
{
    if (!check_sides(columns, rows, rectangle->max_side, error))
        return FALSE;
    rectangle->columns = columns;
    rectangle->rows = rows;
    g_array_set_size(rectangle->values, columns * rows * count);
    return TRUE;
}

static gboolean read_npy(Rectangle *rectangle, const guint8 *file, gsize size, GError **error)
{
    VopsNpy npy;
    return vops_npy_parse(&npy, file, size, error) &&
           check_array(&npy, rectangle->max_side, error) &&
           make_room(rectangle, npy.sides[3], npy.sides[2], npy.sides[0] * npy.sides[1], error) &&
           vops_npy_convert(&npy, (VopsNpyType){'f', 8}, rectangle->values->data, error);
}

static gboolean read_png(Rectangle *rectangle, const guint8 *file, gsize size, GError **error)
{
    VopsPicture png;
    if (!vops_picture_open(&png, file, size, VOPS_EXIF_IGNORE, error))
        return FALSE;
    if (png.kind != VOPS_FILE_PNG || png.colours > 0 || png.channels != 1)
        return VOPS_FILE_FAIL(error, "the PNG must be grey, with no palette, colour or alpha");
    if (!make_room(rectangle, png.width, png.height, 1, error))
        return FALSE;
    const gsize stride = vops_picture_row_bytes(&png);
    g_autofree void *pixels = g_malloc(stride * png.height);
    g_autoptr(GByteArray) scratch = g_byte_array_new();
    if (!vops_picture_decode(&png, pixels, stride, scratch, error))
        return FALSE;
    for (guint i = 0; i < rectangle->values->len; i++)
        g_array_index(rectangle->values, double, i) =
            png.depth == 16 ? ((guint16 *)pixels)[i] : ((guint8 *)pixels)[i];
    return TRUE;
}

static GArray *load(Reader read, const char *path, int max_side, int *columns, int *rows,
                    GError **error)
{
    g_autoptr(GBytes) file = vops_file_load_frame(path, error);
    if (!file)
        return NULL;
    g_autoptr(GArray) values = g_array_new(FALSE, TRUE, sizeof(double));
    Rectangle rectangle = {max_side, .values = values};
    if (!read(&rectangle, g_bytes_get_data(file, NULL), g_bytes_get_size(file), error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    *columns = rectangle.columns;
    *rows = rectangle.rows;
    return g_steal_pointer(&values);
}

GArray *vops_array_load_npy(const char *path, int max_side, int *columns, int *rows, GError **error)
{
    VopsNpy npy;
    if (vops_npy_peek(&npy, path) && !check_array(&npy, max_side, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    return load(read_npy, path, max_side, columns, rows, error);
}

GArray *vops_array_load_png(const char *path, int max_side, int *columns, int *rows, GError **error)
{
    return load(read_png, path, max_side, columns, rows, error);
}
