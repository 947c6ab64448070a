/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From Python's arrays to the library's images and matrices. */
#include "extension.h"

/* The start of DLPack's DLManagedTensor, whose layout that standard fixes. */
typedef struct DlpackTensor {
    char *data;
    int32_t device_type, device;
    int32_t dimensions;
    uint8_t type_code, type_bits;
    uint16_t type_lanes;
    const int64_t *shape, *strides; /* strides count samples, and NULL means no gaps */
    uint64_t byte_offset;
} DlpackTensor;

static bool read_description(PyObject *description, VopsImage *image)
{
    if (!PyBytes_Check(description) || PyBytes_GET_SIZE(description) != sizeof *image) {
        PyErr_SetString(PyExc_TypeError, "this is not the description of an image");
        return false;
    }
    memcpy(image, PyBytes_AS_STRING(description), sizeof *image);
    return true;
}

int to_shape(PyObject *description, void *shape)
{
    VopsImage image;
    if (!read_description(description, &image))
        return false;
    *(VopsShape *)shape = image.shape;
    return true;
}

int to_image(PyObject *tuple, void *image)
{
    PyObject *address, *description;
    if (!PyArg_UnpackTuple(tuple, "image", 2, 2, &address, &description) ||
        !read_description(description, image))
        return false;
    ((VopsImage *)image)->data = PyLong_AsVoidPtr(address);
    return !PyErr_Occurred();
}

int to_matrix(PyObject *buffer, void *matrix)
{
    Py_buffer numbers;
    if (PyObject_GetBuffer(buffer, &numbers, PyBUF_C_CONTIGUOUS) < 0)
        return false;
    *(VopsMatrix *)matrix = vops_matrix_identity();
    memcpy(matrix, numbers.buf, Py_MIN((size_t)numbers.len, sizeof(VopsMatrix)));
    PyBuffer_Release(&numbers);
    return true;
}

/* An image without its address, as bytes that cost next to nothing to read back. */
static PyObject *describe(PyObject *Py_UNUSED(module), PyObject *args)
{
    VopsImage image = {0};
    VopsShape *shape = &image.shape;
    if (!PyArg_ParseTuple(args, "ii(iiii)(nnn)i", &shape->type, &shape->layout, &shape->batch,
                          &shape->channels, &shape->height, &shape->width, &image.item_stride,
                          &image.channel_stride, &image.row_stride, &image.memory))
        return NULL;
    return PyBytes_FromStringAndSize((const char *)&image, sizeof image);
}

/* NumPy's own ways to an array's address take over a microsecond. */
static PyObject *address_of(PyObject *Py_UNUSED(module), PyObject *array)
{
    Py_buffer buffer;
    if (PyObject_GetBuffer(array, &buffer, PyBUF_STRIDES) < 0)
        return NULL;
    PyObject *address = PyLong_FromVoidPtr(buffer.buf);
    PyBuffer_Release(&buffer);
    return address;
}

PyObject *tuple_of(const int64_t *numbers, int count)
{
    if (!numbers)
        return count ? Py_NewRef(Py_None) : PyTuple_New(0);
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++)
        PyTuple_SET_ITEM(tuple, i, PyLong_FromLongLong(numbers[i]));
    return tuple;
}

/* The capsule is not consumed, so it goes on owning the memory. */
static PyObject *read_dlpack(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const DlpackTensor *tensor = PyCapsule_GetPointer(capsule, "dltensor");
    if (!tensor)
        return NULL;
    return Py_BuildValue("NNNiii", PyLong_FromVoidPtr(tensor->data + tensor->byte_offset),
                         tuple_of(tensor->shape, tensor->dimensions),
                         tuple_of(tensor->strides, tensor->dimensions), tensor->type_code,
                         tensor->type_bits * tensor->type_lanes, tensor->device);
}

PyMethodDef array_functions[] = {
    {"describe", describe, METH_VARARGS},
    {"address_of", address_of, METH_O},
    {"read_dlpack", read_dlpack, METH_O},
    {0},
};
