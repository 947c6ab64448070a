/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The module visionops._kernels, a thin layer over the C library. It trusts the addresses that it
 * is given: the Python code beside it checks the arguments, and keeps the arrays alive. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <visionops/visionops.h>

/* The functions that each file adds to the module. */
extern PyMethodDef array_functions[], context_functions[], picture_functions[], model_functions[],
    counting_functions[], narrowing_functions[];

/* Gives None, or raises the exception that stands for the status. */
PyObject *none_or_raise(VopsStatus status);

/* Makes a call that returns a status, and lets other Python threads run meanwhile. */
#define CALL_WITHOUT_GIL(status, call)                                                             \
    do {                                                                                           \
        PyThreadState *thread_state = PyEval_SaveThread();                                         \
        (status) = (call);                                                                         \
        PyEval_RestoreThread(thread_state);                                                        \
    } while (0)

/* Converters for the format "O&". A description is what describe() returns. An image is a tuple of
 * an address and a description. A matrix is a buffer of six or nine doubles. */
int to_shape(PyObject *description, void *shape);
int to_image(PyObject *tuple, void *image);
int to_matrix(PyObject *buffer, void *matrix);
int to_pointer(PyObject *capsule, void *pointer);

/* Gives None if numbers is NULL and count is not 0. */
PyObject *tuple_of(const int64_t *numbers, int count);

typedef void Destroy(void *plan);

/* Takes the status and the result of a function that creates a plan. The capsule owns the plan, and
 * keeps the context alive. */
PyObject *wrap_plan(VopsStatus status, void *plan, Destroy *destroy, PyObject *context);

/* The object that a capsule of a context or a plan holds. */
void *pointer_of(PyObject *capsule);

/* Boxes as rows of four numbers, in the order of BoxFormat in _boxes.py. */
typedef enum BoxFormat {
    BOX_XYXY,
    BOX_XYWH,
    BOX_CXCYWH,
    BOX_YXYX,
} BoxFormat;

typedef struct PixelBoxes {
    Py_buffer buffer;
    const VopsRect *rects;
    VopsRect *converted; /* NULL if the buffer holds rectangles already */
    int count;
} PixelBoxes;

/* Finds the pixels whose centres lie in each box. The array holds floats or doubles, or int32 with
 * BOX_XYWH. Raises an exception and gives false for a box that is not finite or has a negative
 * size. */
bool pixel_boxes_init(PixelBoxes *boxes, PyObject *array, BoxFormat format);

/* For boxes that are not int32: one that is too thin to hold a pixel's centre gets the pixel that
 * it lies in. */
void pixel_boxes_widen(PixelBoxes *boxes, BoxFormat format);

void pixel_boxes_clear(PixelBoxes *boxes);
