/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Contexts and plans as capsules. */
#include "extension.h"

typedef struct PlanOwner {
    Destroy *destroy;
    PyObject *context;
} PlanOwner;

void *pointer_of(PyObject *capsule)
{
    return PyCapsule_GetPointer(capsule, NULL);
}

int to_pointer(PyObject *capsule, void *pointer)
{
    *(void **)pointer = pointer_of(capsule);
    return *(void **)pointer != NULL;
}

static void destroy_plan(PyObject *capsule)
{
    PlanOwner *owner = PyCapsule_GetContext(capsule);
    owner->destroy(pointer_of(capsule));
    Py_DECREF(owner->context);
    free(owner);
}

PyObject *wrap_plan(VopsStatus status, void *plan, Destroy *destroy, PyObject *context)
{
    if (status != VOPS_OK)
        return none_or_raise(status);
    PlanOwner *owner = malloc(sizeof *owner);
    PyObject *capsule = owner ? PyCapsule_New(plan, NULL, destroy_plan) : NULL;
    if (!capsule) {
        free(owner);
        destroy(plan);
        return PyErr_NoMemory();
    }
    *owner = (PlanOwner){destroy, Py_NewRef(context)};
    PyCapsule_SetContext(capsule, owner);
    return capsule;
}

static void destroy_context(PyObject *capsule)
{
    vops_context_destroy(pointer_of(capsule));
}

static PyObject *context_create(PyObject *Py_UNUSED(module), PyObject *args)
{
    VopsContextParams params = {0};
    if (!PyArg_ParseTuple(args, "iii", &params.backend, &params.threads, &params.cuda_device))
        return NULL;
    VopsContext *context = NULL;
    VopsStatus status;
    CALL_WITHOUT_GIL(status, vops_context_create(&context, &params));
    return status == VOPS_OK ? PyCapsule_New(context, NULL, destroy_context)
                             : none_or_raise(status);
}

static PyObject *context_set_stream(PyObject *Py_UNUSED(module), PyObject *args)
{
    VopsContext *context;
    unsigned long long stream;
    if (!PyArg_ParseTuple(args, "O&K", to_pointer, &context, &stream))
        return NULL;
    return none_or_raise(vops_context_set_stream(context, (void *)(uintptr_t)stream));
}

static PyObject *context_set_threads(PyObject *Py_UNUSED(module), PyObject *args)
{
    VopsContext *context;
    int threads;
    if (!PyArg_ParseTuple(args, "O&i", to_pointer, &context, &threads))
        return NULL;
    vops_context_set_threads(context, threads);
    Py_RETURN_NONE;
}

static PyObject *context_implementation(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    VopsContext *context;
    if (!to_pointer(capsule, &context))
        return NULL;
    return PyUnicode_FromString(vops_implementation_name(vops_context_implementation(context)));
}

static PyObject *context_synchronize(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    VopsContext *context;
    if (!to_pointer(capsule, &context))
        return NULL;
    VopsStatus status;
    CALL_WITHOUT_GIL(status, vops_context_synchronize(context));
    return none_or_raise(status);
}

static PyObject *context_last_engine(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    VopsContext *context;
    return to_pointer(capsule, &context) ? PyUnicode_FromString(vops_context_last_engine(context))
                                         : NULL;
}

PyMethodDef context_functions[] = {
    {"context_create", context_create, METH_VARARGS},
    {"context_set_stream", context_set_stream, METH_VARARGS},
    {"context_set_threads", context_set_threads, METH_VARARGS},
    {"context_implementation", context_implementation, METH_O},
    {"context_synchronize", context_synchronize, METH_O},
    {"context_last_engine", context_last_engine, METH_O},
    {0},
};
