/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "api/private.h"

#define MOST_SIDES 4

struct VisionOpsArray {
    VisionOpsNumber number;
    int shape[MOST_SIDES];
    guint n_sides;
    GBytes *bytes;
};

static const gsize number_sizes[] = {
    [VISIONOPS_NUMBER_UINT8] = 1,  [VISIONOPS_NUMBER_UINT16] = 2,  [VISIONOPS_NUMBER_INT32] = 4,
    [VISIONOPS_NUMBER_UINT64] = 8, [VISIONOPS_NUMBER_FLOAT64] = 8,
};

G_DEFINE_BOXED_TYPE(VisionOpsArray, visionops_array, visionops_array_ref, visionops_array_unref)

static gboolean check_layout(VisionOpsNumber number, const int *shape, guint n_sides, GBytes *bytes,
                             GError **error)
{
    if ((guint)number >= G_N_ELEMENTS(number_sizes))
        return VISIONOPS_FAIL(error, "There is no type of number with the value %d.", (int)number);
    if (n_sides < 1 || n_sides > MOST_SIDES)
        return VISIONOPS_FAIL(error, "An array has 1 to %d sides, not %u.", MOST_SIDES, n_sides);
    gsize needed = number_sizes[number], size;
    for (guint i = 0; i < n_sides; i++)
        if (shape[i] < 0 || !g_size_checked_mul(&needed, needed, shape[i]))
            return VISIONOPS_FAIL(error, "The array cannot have a side of %d.", shape[i]);
    const void *data = g_bytes_get_data(bytes, &size);
    if (size != needed)
        return VISIONOPS_FAIL(error, "The array's shape needs %zu bytes, but there are %zu.",
                              needed, size);
    return (guintptr)data % number_sizes[number] == 0 ||
           VISIONOPS_FAIL(error, "The array's bytes are not aligned for its type of number.");
}

/**
 * visionops_array_new:
 * @shape: (array length=n_sides):
 */
VisionOpsArray *visionops_array_new(VisionOpsNumber number, const int *shape, guint n_sides,
                                    GBytes *bytes, GError **error)
{
    g_return_val_if_fail(bytes, NULL);
    if (!check_layout(number, shape, n_sides, bytes, error))
        return NULL;
    VisionOpsArray *array = g_atomic_rc_box_new(VisionOpsArray);
    *array = (VisionOpsArray){number, .n_sides = n_sides, .bytes = g_bytes_ref(bytes)};
    memcpy(array->shape, shape, n_sides * sizeof *shape);
    return array;
}

VisionOpsArray *visionops_array_ref(VisionOpsArray *array)
{
    return g_atomic_rc_box_acquire(array);
}

static void clear_array(gpointer array)
{
    g_bytes_unref(((VisionOpsArray *)array)->bytes);
}

void visionops_array_unref(VisionOpsArray *array)
{
    g_atomic_rc_box_release_full(array, clear_array);
}

VisionOpsNumber visionops_array_get_number(const VisionOpsArray *array)
{
    return array->number;
}

/**
 * visionops_array_get_shape:
 * @n_sides: (out):
 *
 * Returns: (array length=n_sides):
 */
const int *visionops_array_get_shape(const VisionOpsArray *array, guint *n_sides)
{
    *n_sides = array->n_sides;
    return array->shape;
}

/**
 * visionops_array_get_bytes:
 *
 * Returns: (transfer none):
 */
GBytes *visionops_array_get_bytes(const VisionOpsArray *array)
{
    return array->bytes;
}

gboolean visionops_array_to_mask(const VisionOpsArray *array, int width, int height,
                                 GstVopsMask *mask, GError **error)
{
    const gboolean is_deep = array->number == VISIONOPS_NUMBER_UINT16;
    if (array->n_sides != 2 || (!is_deep && array->number != VISIONOPS_NUMBER_UINT8))
        return VISIONOPS_FAIL(error, "A mask must have two sides, and numbers of 8 or 16 bits.");
    const VopsShape shape = {is_deep ? VOPS_U16 : VOPS_U8, .width = array->shape[1],
                             .height = array->shape[0]};
    if (vops_shape_check(&shape) != VOPS_OK)
        return VISIONOPS_FAIL(error, "The mask's size cannot be used: %s", vops_last_error());
    *mask = (GstVopsMask){.ignore_index = -1, .area = {0, 0, width, height}};
    gst_vops_mask_take_samples(mask, shape, g_bytes_ref(array->bytes));
    return TRUE;
}

VisionOpsArray *visionops_array_of_mask(const GstVopsMask *mask)
{
    const VopsShape *shape = &mask->image.shape;
    return visionops_array_new(shape->type == VOPS_U8 ? VISIONOPS_NUMBER_UINT8
                                                      : VISIONOPS_NUMBER_UINT16,
                               (int[]){shape->height, shape->width}, 2, mask->data, NULL);
}
