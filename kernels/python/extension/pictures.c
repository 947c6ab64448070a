/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operations that make one picture of another. */
#include "extension.h"

static PyObject *resize_create(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *context;
    VopsResizeParams params = {0};
    int antialias, pillow_exact;
    if (!PyArg_ParseTuple(args, "OO&O&ippi|dddd", &context, to_shape, &params.src, to_shape,
                          &params.dst, &params.method, &antialias, &pillow_exact, &params.alpha,
                          &params.grid_x.origin, &params.grid_x.step, &params.grid_y.origin,
                          &params.grid_y.step))
        return NULL;
    params.no_antialias = !antialias;
    params.pillow_exact = pillow_exact;
    VopsResize *plan = NULL;
    const VopsStatus status = vops_resize_create(&plan, pointer_of(context), &params);
    return wrap_plan(status, plan, (Destroy *)vops_resize_destroy, context);
}

static PyObject *resize_run(PyObject *Py_UNUSED(module), PyObject *args)
{
    VopsResize *plan;
    VopsImage src, dst;
    if (!PyArg_ParseTuple(args, "O&O&O&", to_pointer, &plan, to_image, &src, to_image, &dst))
        return NULL;
    VopsStatus status;
    CALL_WITHOUT_GIL(status, vops_resize_run(plan, &src, &dst));
    return none_or_raise(status);
}

/* The source is an interleaved image with no gaps, whose items are the slices of the volumes. */
static PyObject *volume_resize_create(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *context;
    VopsShape image;
    int slices;
    VopsVolumeResizeParams params = {sizeof params};
    if (!PyArg_ParseTuple(args, "OO&i(iii)i", &context, to_shape, &image, &slices, &params.slices,
                          &params.height, &params.width, &params.method))
        return NULL;
    params.src = (VopsVolumeShape){image.type, VOPS_INTERLEAVED, image.width,         image.height,
                                   slices,     image.channels,   image.batch / slices};
    VopsVolumeResize *plan = NULL;
    const VopsStatus status = vops_volume_resize_create(&plan, pointer_of(context), &params);
    return wrap_plan(status, plan, (Destroy *)vops_volume_resize_destroy, context);
}

static PyObject *volume_resize_run(PyObject *Py_UNUSED(module), PyObject *args)
{
    VopsVolumeResize *plan;
    VopsImage src, dst;
    if (!PyArg_ParseTuple(args, "O&O&O&", to_pointer, &plan, to_image, &src, to_image, &dst))
        return NULL;
    VopsStatus status;
    CALL_WITHOUT_GIL(status, vops_volume_resize_run(plan, src.data, dst.data));
    return none_or_raise(status);
}

/* The fill is the bytes of a double for each channel. */
static bool parse_warp(PyObject *args, PyObject **context, VopsWarpParams *params)
{
    Py_ssize_t fill_size;
    return PyArg_ParseTuple(args, "OO&O&iiy#", context, to_shape, &params->src, to_shape,
                            &params->dst, &params->method, &params->border, &params->fill,
                            &fill_size);
}

static PyObject *warp_create(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *context;
    VopsWarpParams params = {0};
    if (!parse_warp(args, &context, &params))
        return NULL;
    VopsWarp *plan = NULL;
    const VopsStatus status = vops_warp_create(&plan, pointer_of(context), &params);
    return wrap_plan(status, plan, (Destroy *)vops_warp_destroy, context);
}

static PyObject *warp_run(PyObject *Py_UNUSED(module), PyObject *args)
{
    VopsWarp *plan;
    VopsImage src, dst;
    VopsMatrix matrix;
    if (!PyArg_ParseTuple(args, "O&O&O&O&", to_pointer, &plan, to_image, &src, to_image, &dst,
                          to_matrix, &matrix))
        return NULL;
    VopsStatus status;
    CALL_WITHOUT_GIL(status, vops_warp_run(plan, &matrix, &src, &dst));
    return none_or_raise(status);
}

static PyObject *remap_create(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *context;
    VopsWarpParams warp = {0};
    if (!parse_warp(args, &context, &warp))
        return NULL;
    const VopsRemapParams params = {sizeof params, warp.src,    warp.dst,
                                    warp.method,   warp.border, warp.fill};
    VopsRemap *plan = NULL;
    const VopsStatus status = vops_remap_create(&plan, pointer_of(context), &params);
    return wrap_plan(status, plan, (Destroy *)vops_remap_destroy, context);
}

static PyObject *remap_run(PyObject *Py_UNUSED(module), PyObject *args)
{
    VopsRemap *plan;
    VopsImage src, dst, map;
    if (!PyArg_ParseTuple(args, "O&O&O&O&", to_pointer, &plan, to_image, &src, to_image, &dst,
                          to_image, &map))
        return NULL;
    VopsStatus status;
    CALL_WITHOUT_GIL(status, vops_remap_run(plan, &map, &src, &dst));
    return none_or_raise(status);
}

static PyObject *conv_output_size(PyObject *Py_UNUSED(module), PyObject *args)
{
    VopsShape src;
    VopsConvKernel kernel;
    VopsConvMode mode;
    Py_ssize_t kernel_size;
    if (!PyArg_ParseTuple(args, "O&y#(ii)i", to_shape, &src, &kernel.weights, &kernel_size,
                          &kernel.height, &kernel.width, &mode))
        return NULL;
    VopsRect extent;
    const VopsStatus status = vops_conv_extent(&kernel, mode, src.width, src.height, &extent);
    return status == VOPS_OK ? Py_BuildValue("ii", extent.height, extent.width)
                             : none_or_raise(status);
}

static PyObject *conv_create(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *context;
    double gain;
    VopsConvParams params = {.gain = &gain};
    VopsConvKernel *kernel = &params.kernel;
    Py_ssize_t kernel_size;
    int flip;
    if (!PyArg_ParseTuple(args, "OO&O&y#(ii)piiiddi", &context, to_shape, &params.src, to_shape,
                          &params.dst, &kernel->weights, &kernel_size, &kernel->height,
                          &kernel->width, &flip, &params.mode, &params.border, &params.method,
                          &gain, &params.bias, &params.alpha))
        return NULL;
    params.flip = flip;
    VopsContext *owner = pointer_of(context);
    VopsConv *plan = NULL;
    VopsStatus status;
    /* Planning transforms the kernel, which takes as long as a frame. */
    CALL_WITHOUT_GIL(status, vops_conv_create(&plan, owner, &params));
    return wrap_plan(status, plan, (Destroy *)vops_conv_destroy, context);
}

static PyObject *conv_run(PyObject *Py_UNUSED(module), PyObject *args)
{
    VopsConv *plan;
    VopsImage src, dst;
    if (!PyArg_ParseTuple(args, "O&O&O&", to_pointer, &plan, to_image, &src, to_image, &dst))
        return NULL;
    VopsStatus status;
    CALL_WITHOUT_GIL(status, vops_conv_run(plan, &src, &dst));
    return none_or_raise(status);
}

/* Gives the plan, and the height and width of its output. */
static PyObject *lbp_create(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *context;
    VopsLbpParams params = {0};
    if (!PyArg_ParseTuple(args, "OO&iiiiii", &context, to_shape, &params.src, &params.kernel_size,
                          &params.stride, &params.padding, &params.tie_break, &params.output,
                          &params.alpha))
        return NULL;
    VopsShape dst = {0};
    VopsLbp *plan = NULL;
    VopsStatus status = vops_lbp_output_shape(&params, &dst);
    if (status == VOPS_OK)
        status = vops_lbp_create(&plan, pointer_of(context), &params);
    return Py_BuildValue("Nii", wrap_plan(status, plan, (Destroy *)vops_lbp_destroy, context),
                         dst.height, dst.width);
}

static PyObject *lbp_run(PyObject *Py_UNUSED(module), PyObject *args)
{
    VopsLbp *plan;
    VopsImage src, dst;
    if (!PyArg_ParseTuple(args, "O&O&O&", to_pointer, &plan, to_image, &src, to_image, &dst))
        return NULL;
    VopsStatus status;
    CALL_WITHOUT_GIL(status, vops_lbp_run(plan, &src, &dst));
    return none_or_raise(status);
}

PyMethodDef picture_functions[] = {
    {"resize_create", resize_create, METH_VARARGS},
    {"resize_run", resize_run, METH_VARARGS},
    {"volume_resize_create", volume_resize_create, METH_VARARGS},
    {"volume_resize_run", volume_resize_run, METH_VARARGS},
    {"warp_create", warp_create, METH_VARARGS},
    {"warp_run", warp_run, METH_VARARGS},
    {"remap_create", remap_create, METH_VARARGS},
    {"remap_run", remap_run, METH_VARARGS},
    {"conv_output_size", conv_output_size, METH_VARARGS},
    {"conv_create", conv_create, METH_VARARGS},
    {"conv_run", conv_run, METH_VARARGS},
    {"lbp_create", lbp_create, METH_VARARGS},
    {"lbp_run", lbp_run, METH_VARARGS},
    {0},
};
