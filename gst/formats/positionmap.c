/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/positionmap.h"

#include <math.h>
#include <visionops/image.h>

#include "util/error.h"
#include "util/image/npy.h"
#include "util/readfile.h"

static gboolean check_shape(const VopsNpy *npy, GError **error)
{
    const int *sides = npy->sides + VOPS_NPY_RANK - 3;
    if (npy->rank == 3 && sides[2] == 2)
        return gst_vops_check(vops_shape_check(&(VopsShape){.width = sides[1], .height = sides[0]}),
                              error);
    g_autoptr(GString) shape = g_string_new(NULL);
    for (int i = VOPS_NPY_RANK - npy->rank; i < VOPS_NPY_RANK; i++)
        g_string_append_printf(shape, "%s%d", shape->len ? ", " : "", npy->sides[i]);
    return VOPS_FILE_FAIL(error,
                          "the array has the shape (%s), but a map has (height, width, 2). Save "
                          "np.dstack([map_x, map_y])",
                          shape->str);
}

static gboolean check_positions(const VopsPositionMap *map, gsize count, GError **error)
{
    for (gsize i = 0; i < count; i++)
        if (!isfinite(map->positions[i]))
            return VOPS_FILE_FAIL(error,
                                  "the position in row %zu, column %zu is %s. To give a pixel the "
                                  "fill, name a position outside the picture, such as -10,-10",
                                  i / 2 / map->width, i / 2 % map->width,
                                  isnan(map->positions[i]) ? "NaN" : "infinite");
    return TRUE;
}

static GBytes *parse(GBytes *file, GError **error)
{
    VopsNpy npy;
    if (!vops_npy_parse(&npy, g_bytes_get_data(file, NULL), g_bytes_get_size(file), error) ||
        !check_shape(&npy, error))
        return NULL;
    const gsize size = sizeof(VopsPositionMap) + npy.count * sizeof(float);
    VopsPositionMap *map = g_malloc(size);
    g_autoptr(GBytes) bytes = g_bytes_new_take(map, size);
    map->width = npy.sides[VOPS_NPY_RANK - 2];
    map->height = npy.sides[VOPS_NPY_RANK - 3];
    return vops_npy_convert(&npy, (VopsNpyType){'f', sizeof(float)}, map->positions, error) &&
                   check_positions(map, npy.count, error)
               ? g_steal_pointer(&bytes)
               : NULL;
}

GBytes *vops_position_map_load(const char *path, GError **error)
{
    g_autoptr(GBytes) file = vops_file_load_frame(path, error);
    GBytes *map = file ? parse(file, error) : NULL;
    if (file && !map)
        g_prefix_error(error, "%s: ", path);
    return map;
}
