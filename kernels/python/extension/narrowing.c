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

/* Labels of one or two bytes are unsigned, and wider ones are signed. Gives false if one does not
 * fit 16 signed bits, which hold every class and the usual ignore indices. The ranges are checked
 * by adding, because SSE2 cannot compare 64-bit numbers. */
static bool read_chunk(const Narrowing *job, Py_ssize_t first, int count, int16_t *restrict values)
{
    if (job->label_size == sizeof(uint8_t)) {
        for (int i = 0; i < count; i++)
            values[i] = ((const uint8_t *)job->labels)[first + i];
        return true;
    }
    if (job->label_size == sizeof(uint16_t)) {
        int16_t signs = 0;
        for (int i = 0; i < count; i++) {
            values[i] = ((const int16_t *)job->labels)[first + i];
            signs = (int16_t)(signs | values[i]);
        }
        return signs >= 0;
    }
    if (job->label_size == sizeof(uint32_t)) {
        uint32_t bits = 0;
        for (int i = 0; i < count; i++) {
            const uint32_t label = ((const uint32_t *)job->labels)[first + i];
            values[i] = (int16_t)label;
            bits |= label - INT16_MIN;
        }
        return bits <= UINT16_MAX;
    }
    uint64_t bits = 0;
    for (int i = 0; i < count; i++) {
        const uint64_t label = ((const uint64_t *)job->labels)[first + i];
        values[i] = (int16_t)label;
        bits |= label - INT16_MIN;
    }
    return bits <= UINT16_MAX;
}

/* Turns the ignore index into -1, which has all bits set in either narrow type. Gives false if
 * another label is negative, or if the one after it would not fit. */
static bool mark_ignored(const Narrowing *job, int count, int16_t *values)
{
    const int16_t index = (int16_t)job->ignore_index;
    const uint16_t ignores = job->has_ignore_index && index == job->ignore_index ? UINT16_MAX : 0;
    uint16_t bits = 0;
    for (int i = 0; i < count; i++) {
        const uint16_t ignored = (uint16_t) - (values[i] == index) & ignores;
        bits |= (uint16_t)((values[i] | (values[i] + 1)) & ~ignored);
        values[i] = (int16_t)(values[i] | ignored);
    }
    return bits <= (job->narrow_size == 1 ? UINT8_MAX : INT16_MAX);
}

static void write_chunk(const Narrowing *job, Py_ssize_t first, int count, const int16_t *values)
{
    static const uint8_t no_mask[CHUNK];
    const uint8_t *mask = job->mask ? job->mask + first : no_mask;
    if (job->narrow_size == 1) {
        uint8_t *restrict bytes = (uint8_t *)job->narrow + first;
        for (int i = 0; i < count; i++)
            bytes[i] = (uint8_t)(values[i] | -(mask[i] != 0));
    } else {
        uint16_t *restrict words = (uint16_t *)job->narrow + first;
        for (int i = 0; i < count; i++)
            words[i] = (uint16_t)(values[i] | -(mask[i] != 0));
    }
}

/* The loader picks the copy that the CPU can run. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
__attribute__((flatten, target_clones("avx2", "default")))
#endif
static bool
narrow_all(const Narrowing *job)
{
    int16_t values[CHUNK];
    for (Py_ssize_t first = 0; first < job->count; first += CHUNK) {
        const int count = (int)Py_MIN(CHUNK, job->count - first);
        if (!read_chunk(job, first, count, values) || !mark_ignored(job, count, values))
            return false;
        write_chunk(job, first, count, values);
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
