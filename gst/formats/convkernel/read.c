/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/convkernel/read.h"

#include <math.h>
#include <visionops/conv.h>

#include "formats/convkernel/shapes.h"
#include "util/error.h"
#include "util/image/array.h"
#include "util/parsenumbers.h"
#include "util/table/numbergrid.h"
#include "util/writefile.h"

static GBytes *pack(const GArray *weights, int width, int height, GError **error)
{
    if (!vops_kernel_check_size(width, height, error))
        return NULL;
    for (guint i = 0; i < weights->len; i++) {
        if (!isfinite(g_array_index(weights, double, i))) {
            GST_VOPS_SET_ERROR(error, STREAM, FORMAT,
                               "the weight in row %u, column %u is not finite",
                               i / width % height + 1, i % width + 1);
            if (weights->len > (guint)(width * height))
                g_prefix_error(error, "kernel %u: ", i / width / height + 1);
            return NULL;
        }
    }
    const gsize size = sizeof(VopsKernel) + weights->len * sizeof(double);
    VopsKernel *kernel = g_malloc(size);
    kernel->width = width;
    kernel->height = height;
    kernel->count = (int)weights->len / (width * height);
    memcpy(kernel->weights, weights->data, weights->len * sizeof(double));
    return g_bytes_new_take(kernel, size);
}

static const char *rows_by_name(const char *name)
{
    static const char *const named[][2] = {
        {"sobel-x", "-1,0,1;-2,0,2;-1,0,1"},
        {"sobel-y", "-1,-2,-1;0,0,0;1,2,1"},
        {"laplacian", "0,1,0;1,-4,1;0,1,0"},
        {"sharpen", "0,-1,0;-1,5,-1;0,-1,0"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(named); i++)
        if (g_ascii_strcasecmp(name, named[i][0]) == 0)
            return named[i][1];
    return name;
}

GBytes *vops_kernel_parse(const char *text, GError **error)
{
    const char *colon = strchrnul(text, ':');
    g_autofree char *name = g_strstrip(g_strndup(text, colon - text));
    int width, height;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GArray) weights =
        *colon ? vops_kernel_generate(name, colon + 1, &width, &height, &cause)
               : vops_numbers_parse_rows(rows_by_name(name), &width, &height, &cause);
    if (weights)
        return pack(weights, width, height, error);
    g_assert(cause);
    GST_VOPS_SET_ERROR(error, LIBRARY, SETTINGS,
                       "%s; write " VOPS_KERNEL_FORMS ", or give a file as kernel-location",
                       cause->message);
    return NULL;
}

static GArray *load_weights(const char *path, const VopsTextOptions *options, int *width,
                            int *height, GError **error)
{
    if (vops_path_has_extension(path, ".npy"))
        return vops_array_load_npy(path, VOPS_MAX_KERNEL_SIDE, width, height, error);
    if (vops_path_has_extension(path, ".png"))
        return vops_array_load_png(path, VOPS_MAX_KERNEL_SIDE, width, height, error);
    return vops_number_grid_load(path, options, width, height, error);
}

GBytes *vops_kernel_load(const char *path, const VopsTextOptions *options, GError **error)
{
    int width, height;
    g_autoptr(GArray) weights = load_weights(path, options, &width, &height, error);
    if (!weights)
        return NULL;
    GBytes *kernel = pack(weights, width, height, error);
    if (!kernel)
        g_prefix_error(error, "%s: ", path);
    return kernel;
}
