/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/convkernel/shapes.h"

#include <math.h>
#include <visionops/conv.h>
#include <visionops/matrix.h>

#include "util/error.h"
#include "util/parsenumbers.h"

typedef struct Shape {
    const char *name, *form;
    guint n_arguments;
    /* The width and height, or 0 for arguments that make no sense. */
    VopsPoint (*size)(const double *arguments);
    /* At a distance from the middle. The weights are divided by their sum. */
    double (*weight)(const double *arguments, double x, double y);
    double (*factor)(const double *arguments, double x, double y); /* applied then; may be NULL */
} Shape;

static VopsPoint square(gboolean valid, double side)
{
    return (VopsPoint){valid ? side : 0, side};
}

static VopsPoint gaussian_size(const double *sigma)
{
    return square(*sigma > 0, 2 * floor(4 * *sigma + 0.5) + 1);
}

static double gaussian_weight(const double *sigma, double x, double y)
{
    return exp(-0.5 * pow(hypot(x, y) / *sigma, 2));
}

/* The sum of a Gaussian's two second derivatives, over the Gaussian. */
static double laplacian_factor(const double *sigma, double x, double y)
{
    const double variance = *sigma * *sigma;
    return (x * x + y * y - 2 * variance) / (variance * variance);
}

static VopsPoint box_size(const double *side)
{
    return square(*side >= 1 && *side == floor(*side), *side);
}

static double box_weight(G_GNUC_UNUSED const double *side, G_GNUC_UNUSED double x,
                         G_GNUC_UNUSED double y)
{
    return 1;
}

static VopsPoint disk_size(const double *radius)
{
    return square(*radius >= 0, 2 * floor(*radius) + 1);
}

static double disk_weight(const double *radius, double x, double y)
{
    return x * x + y * y <= *radius * *radius;
}

/* One end of the line that a point moves along; the other lies opposite. */
static VopsPoint motion_end(const double *length_and_angle)
{
    const VopsMatrix turn = vops_matrix_rotate(length_and_angle[1]);
    return vops_matrix_apply(&turn, (VopsPoint){(length_and_angle[0] - 1) / 2, 0});
}

static VopsPoint motion_size(const double *length_and_angle)
{
    const VopsPoint end = motion_end(length_and_angle);
    return (VopsPoint){length_and_angle[0] >= 1 ? 2 * ceil(fabs(end.x)) + 1 : 0,
                       2 * ceil(fabs(end.y)) + 1};
}

/* Falls from 1 on the line to 0 a pixel away from it. */
static double motion_weight(const double *length_and_angle, double x, double y)
{
    const VopsPoint end = motion_end(length_and_angle);
    const double reach = end.x * end.x + end.y * end.y;
    const double along = reach > 0 ? fmax(-1, fmin(1, (x * end.x + y * end.y) / reach)) : 0;
    return fmax(0, 1 - hypot(x - along * end.x, y - along * end.y));
}

static const Shape shapes[] = {
    {"gaussian", "a sigma above 0", 1, gaussian_size, gaussian_weight},
    {"log", "a sigma above 0", 1, gaussian_size, gaussian_weight, laplacian_factor},
    {"box", "a whole side of 1 or more", 1, box_size, box_weight},
    {"disk", "a radius of 0 or more", 1, disk_size, disk_weight},
    {"motion", "a length of 1 or more, and an angle", 2, motion_size, motion_weight},
};

gboolean vops_kernel_check_size(double width, double height, GError **error)
{
    if (width < 1 || height < 1)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "the kernel has no numbers");
    return (width <= VOPS_MAX_KERNEL_SIDE && height <= VOPS_MAX_KERNEL_SIDE) ||
           GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                         "the kernel is %gx%g, past the limit of %d a side", width, height,
                         VOPS_MAX_KERNEL_SIDE);
}

static GArray *sample(const Shape *shape, const double *arguments, int width, int height)
{
    GArray *array = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(double)), width * height);
    double *weights = &g_array_index(array, double, 0), sum = 0;
    for (int row = 0; row < height; row++) {
        for (int column = 0; column < width; column++) {
            const double x = column - (width - 1) / 2.0, y = row - (height - 1) / 2.0;
            const double weight = shape->weight(arguments, x, y);
            sum += weight;
            weights[row * width + column] =
                weight * (shape->factor ? shape->factor(arguments, x, y) : 1);
        }
    }
    for (guint i = 0; i < array->len; i++)
        weights[i] /= sum;
    return array;
}

static const Shape *find_shape(const char *name, GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(shapes); i++)
        if (g_ascii_strcasecmp(name, shapes[i].name) == 0)
            return &shapes[i];
    GST_VOPS_SET_ERROR(error, LIBRARY, SETTINGS, "\"%s\" is not a kernel that takes arguments",
                       name);
    return NULL;
}

GArray *vops_kernel_generate(const char *name, const char *arguments, int *width, int *height,
                             GError **error)
{
    const Shape *shape = find_shape(name, error);
    g_autoptr(GArray) numbers = shape ? vops_numbers_parse(arguments, error) : NULL;
    if (!numbers)
        return NULL;
    const double *values = (const double *)numbers->data;
    const VopsPoint size =
        numbers->len == shape->n_arguments ? shape->size(values) : (VopsPoint){0};
    if (size.x == 0) {
        GST_VOPS_SET_ERROR(error, LIBRARY, SETTINGS, "%s needs %s, not \"%s\"", shape->name,
                           shape->form, arguments);
        return NULL;
    }
    if (!vops_kernel_check_size(size.x, size.y, error))
        return NULL;
    *width = (int)size.x;
    *height = (int)size.y;
    return sample(shape, values, *width, *height);
}
