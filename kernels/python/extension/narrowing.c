/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From labels of any integer type to the bytes or words that the confusion matrix counts fastest.
 * The largest value of the narrow type stands for every pixel that is ignored. */
#include "extension.h"

typedef struct Narrowing {
    const void *labels;
    const uint8_t *mask; /* NULL, or not 0 where a pixel is ignored */
    void *narrow;
    Py_ssize_t count;
    int label_size, narrow_size;
    int has_ignore_index, ignore_index;
} Narrowing;

#define CHUNK 1024

/* Labels of one or two bytes are unsigned, and wider ones are signed. Gives false if one needs more
 * than 32 bits. */
static bool read_chunk(const Narrowing *job, Py_ssize_t first, int count, int32_t *restrict values)
{
    uint64_t excess = 0;
    switch (job->label_size) {
    case sizeof(uint8_t):
        for (int i = 0; i < count; i++)
            values[i] = ((const uint8_t *)job->labels)[first + i];
        break;
    case sizeof(uint16_t):
        for (int i = 0; i < count; i++)
            values[i] = ((const uint16_t *)job->labels)[first + i];
        break;
    case sizeof(int32_t):
        memcpy(values, (const int32_t *)job->labels + first, count * sizeof *values);
        break;
    default:
        /* SSE2 cannot compare 64-bit numbers, but it can add them. */
        for (int i = 0; i < count; i++) {
            const uint64_t label = ((const uint64_t *)job->labels)[first + i];
            values[i] = (int32_t)label;
            excess |= label + 0x80000000U;
        }
    }
    return excess >> 32 == 0;
}

/* Gives false if a label is neither ignored nor below the narrow type's largest value. */
static bool write_chunk(const Narrowing *job, Py_ssize_t first, int count, int32_t *restrict values)
{
    const uint32_t top = job->narrow_size == 1 ? UINT8_MAX : UINT16_MAX;
    const int32_t ignore_index = job->ignore_index, ignores = job->has_ignore_index ? -1 : 0;
    int32_t misfits = 0;
    for (int i = 0; i < count; i++) {
        const int32_t ignored = -(values[i] == ignore_index) & ignores;
        misfits |= -((uint32_t)values[i] >= top) & ~ignored;
        values[i] |= ignored;
    }
    const uint8_t *mask = job->mask;
    for (int i = 0; mask && i < count; i++)
        values[i] |= -(mask[first + i] != 0);
    uint8_t *bytes = job->narrow;
    uint16_t *words = job->narrow;
    if (job->narrow_size == 1)
        for (int i = 0; i < count; i++)
            bytes[first + i] = (uint8_t)values[i];
    else
        for (int i = 0; i < count; i++)
            words[first + i] = (uint16_t)values[i];
    return !misfits;
}

static bool narrow_all(const Narrowing *job)
{
    int32_t values[CHUNK];
    for (Py_ssize_t first = 0; first < job->count; first += CHUNK) {
        const int count = (int)Py_MIN(CHUNK, job->count - first);
        if (!read_chunk(job, first, count, values) || !write_chunk(job, first, count, values))
            return false;
    }
    return true;
}

/* The arrays have no gaps, and are given by their addresses. Gives whether every label fits. */
static PyObject *narrow_labels(PyObject *Py_UNUSED(module), PyObject *args)
{
    Narrowing job;
    Py_ssize_t labels, mask, narrow;
    if (!PyArg_ParseTuple(args, "nninnipi", &job.count, &labels, &job.label_size, &mask, &narrow,
                          &job.narrow_size, &job.has_ignore_index, &job.ignore_index))
        return NULL;
    job.labels = (const void *)labels;
    job.mask = (const uint8_t *)mask;
    job.narrow = (void *)narrow;
    bool fits;
    CALL_WITHOUT_GIL(fits, narrow_all(&job));
    return PyBool_FromLong(fits);
}

PyMethodDef narrowing_functions[] = {
    {"narrow_labels", narrow_labels, METH_VARARGS},
    {0},
};
