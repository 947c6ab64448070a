/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operations that make numbers of a picture: sums in boxes, and the confusion matrix. */
#include "extension.h"

static PyObject *roisum_create(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *context;
    VopsRoiSumParams params = {0};
    if (!PyArg_ParseTuple(args, "OO&i", &context, to_shape, &params.src, &params.method))
        return NULL;
    VopsRoiSum *plan = NULL;
    const VopsStatus status = vops_roisum_create(&plan, pointer_of(context), &params);
    return wrap_plan(status, plan, (Destroy *)vops_roisum_destroy, context);
}

/* The last two arguments are the addresses of the sums and the variances. The second may be 0. */
static PyObject *roisum_run(PyObject *Py_UNUSED(module), PyObject *args)
{
    VopsRoiSum *plan;
    VopsImage src;
    PyObject *array;
    BoxFormat format;
    Py_ssize_t sums, variances;
    PixelBoxes boxes;
    if (!PyArg_ParseTuple(args, "O&O&Oinn", to_pointer, &plan, to_image, &src, &array, &format,
                          &sums, &variances) ||
        !pixel_boxes_init(&boxes, array, format))
        return NULL;
    VopsStatus status;
    CALL_WITHOUT_GIL(status, vops_roisum_run(plan, &src, boxes.rects, boxes.count, (double *)sums,
                                             (double *)variances));
    pixel_boxes_clear(&boxes);
    return none_or_raise(status);
}

/* The zones are the bytes of a VopsSpanList for each. The addresses are those of roisum_run. */
static PyObject *spansum_run(PyObject *Py_UNUSED(module), PyObject *args)
{
    VopsContext *context;
    VopsImage src;
    VopsSpanSumParams params = {sizeof params};
    Py_ssize_t size, sums, variances;
    if (!PyArg_ParseTuple(args, "O&O&y#nn", to_pointer, &context, to_image, &src, &params.zones,
                          &size, &sums, &variances))
        return NULL;
    params.n_zones = (int)((size_t)size / sizeof(VopsSpanList));
    VopsStatus status;
    CALL_WITHOUT_GIL(status,
                     vops_spansum(context, &params, &src, (double *)sums, (double *)variances));
    return none_or_raise(status);
}

static PyObject *confmat_create(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *context;
    VopsConfmatParams params = {0};
    int has_ignore_index;
    if (!PyArg_ParseTuple(args, "Oipi", &context, &params.classes, &has_ignore_index,
                          &params.ignore_index))
        return NULL;
    params.has_ignore_index = has_ignore_index;
    VopsConfmat *plan = NULL;
    const VopsStatus status = vops_confmat_create(&plan, pointer_of(context), &params);
    return wrap_plan(status, plan, (Destroy *)vops_confmat_destroy, context);
}

static PyObject *confmat_add(PyObject *Py_UNUSED(module), PyObject *args)
{
    VopsConfmat *plan;
    VopsImage truth, pred;
    if (!PyArg_ParseTuple(args, "O&O&O&", to_pointer, &plan, to_image, &truth, to_image, &pred))
        return NULL;
    VopsStatus status;
    CALL_WITHOUT_GIL(status, vops_confmat_add(plan, &truth, &pred));
    return none_or_raise(status);
}

/* Gives the number of classes, and the matrix with one more row, which holds the missed pixels. */
static PyObject *confmat_counts(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    VopsConfmat *plan;
    if (!to_pointer(capsule, &plan))
        return NULL;
    const VopsConfmatCounts counts = vops_confmat_counts(plan);
    const Py_ssize_t row_size = counts.classes * (Py_ssize_t)sizeof(uint64_t);
    PyObject *bytes = PyByteArray_FromStringAndSize(NULL, (counts.classes + 1) * row_size);
    for (int row = 0; bytes && row_size && row <= counts.classes; row++)
        memcpy(PyByteArray_AS_STRING(bytes) + row * row_size,
               row < counts.classes ? counts.matrix + row * counts.stride : counts.missed,
               row_size);
    return Py_BuildValue("iN", counts.classes, bytes);
}

static PyObject *confmat_reset(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    VopsConfmat *plan;
    if (!to_pointer(capsule, &plan))
        return NULL;
    vops_confmat_reset(plan);
    Py_RETURN_NONE;
}

PyMethodDef counting_functions[] = {
    {"roisum_create", roisum_create, METH_VARARGS},
    {"roisum_run", roisum_run, METH_VARARGS},
    {"spansum_run", spansum_run, METH_VARARGS},
    {"confmat_create", confmat_create, METH_VARARGS},
    {"confmat_add", confmat_add, METH_VARARGS},
    {"confmat_counts", confmat_counts, METH_O},
    {"confmat_reset", confmat_reset, METH_O},
    {0},
};
