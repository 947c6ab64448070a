/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "extension.h"

PyObject *none_or_raise(VopsStatus status)
{
    if (status == VOPS_OK)
        Py_RETURN_NONE;
    PyObject *type = status == VOPS_ERROR_MEMORY   ? PyExc_MemoryError
                     : status == VOPS_ERROR_DEVICE ? PyExc_RuntimeError
                                                   : PyExc_ValueError;
    PyErr_SetString(type, vops_last_error());
    return NULL;
}

static int add_members(PyObject *module)
{
    PyMethodDef *const tables[] = {array_functions, context_functions,  picture_functions,
                                   model_functions, counting_functions, narrowing_functions};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(tables); i++)
        if (PyModule_AddFunctions(module, tables[i]) < 0)
            return -1;
    return PyModule_AddStringConstant(module, "VERSION", vops_version());
}

PyMODINIT_FUNC PyInit__kernels(void); /* NOLINT(bugprone-reserved-identifier) */

PyMODINIT_FUNC PyInit__kernels(void)
{
    static PyModuleDef_Slot slots[] = {{Py_mod_exec, add_members}, {0}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "visionops._kernels", .m_slots = slots};
    return PyModuleDef_Init(&module);
}
