/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operations on either side of a model: making its input, and taking its logits back. */
#include "extension.h"

static PyObject *tuple_of_rect(VopsRect rect)
{
    return tuple_of((int64_t[]){rect.x, rect.y, rect.width, rect.height}, 4);
}

/* Calling the named tuple's class would take several times as long. */
static PyObject *new_placement(PyTypeObject *type, PyObject *source_size, PyObject *size,
                               const VopsPlacement *placement)
{
    PyObject *tuple = type->tp_alloc(type, 4);
    if (!tuple)
        return NULL;
    PyTuple_SET_ITEM(tuple, 0, Py_NewRef(source_size));
    PyTuple_SET_ITEM(tuple, 1, Py_NewRef(size));
    PyTuple_SET_ITEM(tuple, 2, tuple_of_rect(placement->from));
    PyTuple_SET_ITEM(tuple, 3, tuple_of_rect(placement->to));
    if (!PyTuple_GET_ITEM(tuple, 2) || !PyTuple_GET_ITEM(tuple, 3))
        Py_CLEAR(tuple);
    return tuple;
}

/* Gives the bytes of a VopsPlacement for each box, and the same as a list of the given type. */
static PyObject *place(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *array, *source_size, *size;
    PyTypeObject *type;
    BoxFormat format;
    VopsFit fit;
    VopsAlign align;
    int height, width;
    PixelBoxes boxes;
    if (!PyArg_ParseTuple(args, "OiiiOOO", &array, &format, &fit, &align, &type, &source_size,
                          &size) ||
        !PyArg_ParseTuple(size, "ii", &height, &width) || !pixel_boxes_init(&boxes, array, format))
        return NULL;
    pixel_boxes_widen(&boxes, format);
    PyObject *bytes =
        PyBytes_FromStringAndSize(NULL, boxes.count * (Py_ssize_t)sizeof(VopsPlacement));
    PyObject *list = bytes ? PyList_New(boxes.count) : NULL;
    for (int i = 0; list && i < boxes.count; i++) {
        VopsPlacement *placed = (VopsPlacement *)PyBytes_AS_STRING(bytes) + i;
        *placed =
            vops_fit_place(fit, align, boxes.rects[i], (VopsRatio){1, 1}, width, height, 1, 1);
        PyList_SET_ITEM(list, i, new_placement(type, source_size, size, placed));
        if (!PyList_GET_ITEM(list, i))
            Py_CLEAR(list);
    }
    pixel_boxes_clear(&boxes);
    PyObject *both = list ? PyTuple_Pack(2, bytes, list) : NULL;
    Py_XDECREF(bytes);
    Py_XDECREF(list);
    return both;
}

/* The next three are converters for the format "O&". */
static int to_plane_shapes(PyObject *tuple, void *shapes)
{
    VopsShape *each = shapes;
    return PyArg_ParseTuple(tuple, "O&|O&O&O&", to_shape, &each[0], to_shape, &each[1], to_shape,
                            &each[2], to_shape, &each[3]);
}

static int to_planes(PyObject *tuple, void *images)
{
    for (int i = 0; i < Py_MIN(PyTuple_GET_SIZE(tuple), VOPS_TENSOR_MAX_PLANES); i++)
        if (!to_image(PyTuple_GET_ITEM(tuple, i), (VopsImage *)images + i))
            return false;
    return true;
}

static int to_components(PyObject *tuple, void *components)
{
    VopsTensorComponent *each = components;
    return PyArg_ParseTuple(tuple, "(ii)|(ii)(ii)(ii)", &each[0].plane, &each[0].channel,
                            &each[1].plane, &each[1].channel, &each[2].plane, &each[2].channel,
                            &each[3].plane, &each[3].channel);
}

static PyObject *tensor_create(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *context;
    VopsTensorParams params = {sizeof params};
    VopsTensorYuv *yuv = &params.yuv;
    double *fill = params.fill, *mean = params.mean, *std = params.std;
    VopsShape dst;
    int full_range, antialias, bgr;
    if (!PyArg_ParseTuple(args, "OiO&O&(ddpiidd)O&iipp(ddd)(ddd)(ddd)", &context, &params.colour,
                          to_plane_shapes, params.planes, to_components, params.components,
                          &yuv->kr, &yuv->kb, &full_range, &yuv->subsampling_x, &yuv->subsampling_y,
                          &yuv->siting_x, &yuv->siting_y, to_shape, &dst, &params.type,
                          &params.method, &antialias, &bgr, &fill[0], &fill[1], &fill[2], &mean[0],
                          &mean[1], &mean[2], &std[0], &std[1], &std[2]))
        return NULL;
    /* A plan is for one picture, and make_tensors goes through a batch of them. */
    for (int plane = 0; plane < VOPS_TENSOR_MAX_PLANES; plane++)
        params.planes[plane].batch = 0;
    yuv->full_range = full_range;
    params.no_antialias = !antialias;
    params.bgr = bgr;
    params.width = dst.width;
    params.height = dst.height;
    params.channels = dst.channels;
    params.layout = dst.layout;
    VopsTensor *plan = NULL;
    const VopsStatus status = vops_tensor_create(&plan, pointer_of(context), &params);
    return wrap_plan(status, plan, (Destroy *)vops_tensor_destroy, context);
}

static VopsImage item_of(const VopsImage *batch, int index)
{
    VopsImage item = vops_image_resolve(batch);
    item.data = (char *)item.data + index * item.item_stride;
    item.shape.batch = 1;
    return item;
}

/* Either one picture has a placement for each output, or each picture of a batch has the same. */
static VopsStatus make_tensors(VopsTensor *plan, const VopsImage *planes,
                               const VopsPlacement *placements, const VopsImage *dst)
{
    if (planes[0].shape.batch == 1)
        return vops_tensor_run(plan, planes, placements, dst);
    VopsStatus status = VOPS_OK;
    for (int i = 0; status == VOPS_OK && i < planes[0].shape.batch; i++) {
        VopsImage picture[VOPS_TENSOR_MAX_PLANES] = {0};
        for (int plane = 0; plane < VOPS_TENSOR_MAX_PLANES && planes[plane].data; plane++)
            picture[plane] = item_of(&planes[plane], i);
        const VopsImage tensor = item_of(dst, i);
        status = vops_tensor_run(plan, picture, placements, &tensor);
    }
    return status;
}

static PyObject *tensor_run(PyObject *Py_UNUSED(module), PyObject *args)
{
    VopsTensor *plan;
    VopsImage planes[VOPS_TENSOR_MAX_PLANES] = {0}, dst;
    const VopsPlacement *placements;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(args, "O&O&O&y#", to_pointer, &plan, to_planes, planes, to_image, &dst,
                          &placements, &size))
        return NULL;
    VopsStatus status;
    CALL_WITHOUT_GIL(status, make_tensors(plan, planes, placements, &dst));
    return none_or_raise(status);
}

static PyObject *argmax_create(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *context;
    VopsArgmaxParams params = {0};
    if (!PyArg_ParseTuple(args, "OO&O&f", &context, to_shape, &params.src, to_shape, &params.dst,
                          &params.threshold))
        return NULL;
    /* A plan is for one picture, and find_ids goes through a batch of them. */
    params.src.batch = params.dst.batch = 1;
    VopsArgmax *plan = NULL;
    const VopsStatus status = vops_argmax_create(&plan, pointer_of(context), &params);
    return wrap_plan(status, plan, (Destroy *)vops_argmax_destroy, context);
}

static VopsStatus find_ids(VopsArgmax *plan, const VopsImage *logits, const VopsImage *ids)
{
    VopsStatus status = VOPS_OK;
    for (int i = 0; status == VOPS_OK && i < logits->shape.batch; i++) {
        const VopsImage from = item_of(logits, i), to = item_of(ids, i);
        status = vops_argmax_run(plan, &from, &to);
    }
    return status;
}

static PyObject *argmax_run(PyObject *Py_UNUSED(module), PyObject *args)
{
    VopsArgmax *plan;
    VopsImage logits, ids;
    if (!PyArg_ParseTuple(args, "O&O&O&", to_pointer, &plan, to_image, &logits, to_image, &ids))
        return NULL;
    VopsStatus status;
    CALL_WITHOUT_GIL(status, find_ids(plan, &logits, &ids));
    return none_or_raise(status);
}

typedef struct WayBack {
    VopsRect cells, pixels; /* the parts of the logits and of the ids that show the picture */
    VopsArgmaxWarpParams params;
    double void_id;
} WayBack;

static VopsStatus take_back(VopsContext *context, const WayBack *way, const VopsImage *logits,
                            const VopsImage *ids)
{
    const bool is_whole =
        way->pixels.width == ids->shape.width && way->pixels.height == ids->shape.height;
    VopsStatus status = is_whole ? VOPS_OK : vops_fill(context, &way->void_id, ids);
    if (!way->pixels.width || !way->pixels.height)
        return status;
    for (int i = 0; status == VOPS_OK && i < logits->shape.batch; i++) {
        const VopsImage from = item_of(logits, i), to = item_of(ids, i);
        const VopsImage cells = vops_image_crop(&from, way->cells);
        const VopsImage pixels = vops_image_crop(&to, way->pixels);
        status = vops_argmax_warp(context, &way->params, &cells, &pixels);
    }
    return status;
}

static PyObject *argmax_warp(PyObject *Py_UNUSED(module), PyObject *args)
{
    VopsContext *context;
    VopsImage logits, ids;
    WayBack way = {.params = {sizeof way.params}};
    VopsRect *cells = &way.cells, *pixels = &way.pixels;
    if (!PyArg_ParseTuple(args, "O&O&O&(iiii)(iiii)O&fd", to_pointer, &context, to_image, &logits,
                          to_image, &ids, &cells->x, &cells->y, &cells->width, &cells->height,
                          &pixels->x, &pixels->y, &pixels->width, &pixels->height, to_matrix,
                          &way.params.matrix, &way.params.threshold, &way.void_id))
        return NULL;
    VopsStatus status;
    CALL_WITHOUT_GIL(status, take_back(context, &way, &logits, &ids));
    return none_or_raise(status);
}

PyMethodDef model_functions[] = {
    {"place", place, METH_VARARGS},
    {"tensor_create", tensor_create, METH_VARARGS},
    {"tensor_run", tensor_run, METH_VARARGS},
    {"argmax_create", argmax_create, METH_VARARGS},
    {"argmax_run", argmax_run, METH_VARARGS},
    {"argmax_warp", argmax_warp, METH_VARARGS},
    {0},
};
