/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filtering down into rows of floats, as passes.h describes it. */
#include "resize/passes.h"
#include "resize/shuffle_avx2.h"

enum {
    ROWS_AT_ONCE = 4,
    LINE = 64,
    PREFETCH_BYTES = 1024, /* further ahead in each row would crowd the first-level cache */
};

/* What a row's passes share. */
typedef struct Task {
    const VopsPlane *src;
    const float *start; /* of the output's sums */
    bool carries;       /* whether the carry has sums yet */
    float *row, *carry;
} Task;

typedef enum Carry {
    NO_CARRY,
    NEW_CARRY,
    MORE_CARRY
} Carry;

/* What is constant in each copy of the loop. */
typedef struct Form {
    VopsSampleType type;
    Carry carry;
    int rows;
} Form;

/* Some rows of a pass, in registers. */
typedef struct Taps {
    const uint8_t *rows[ROWS_AT_ONCE];
    __m256 weights[2][ROWS_AT_ONCE];
} Taps;

/* Eight samples from at on, to the sums from x on. */
VOPS_INLINE void add_samples(const Task *task, const Taps *taps, Form form, ptrdiff_t at,
                             ptrdiff_t x)
{
    __m256 own = _mm256_load_ps(task->start + x);
    __m256 next = form.carry == MORE_CARRY ? _mm256_load_ps(task->carry + x) : _mm256_setzero_ps();
#pragma GCC unroll 4
    for (int k = 0; k < form.rows; k++) {
        const __m256 samples = form.type == VOPS_F32 && form.carry
                                   ? (__m256)vops_load_once((const float *)taps->rows[k] + at)
                                   : vops_load_samples(taps->rows[k], form.type, at);
        own = _mm256_fmadd_ps(samples, taps->weights[0][k], own);
        next = form.carry == NEW_CARRY && k == 0
                   ? _mm256_mul_ps(samples, taps->weights[1][k])
                   : _mm256_fmadd_ps(samples, taps->weights[1][k], next);
    }
    _mm256_store_ps(task->row + x, own);
    if (form.carry)
        _mm256_store_ps(task->carry + x, next);
}

/* Near the end of its rows a pass prefetches the start of those that follow them. A rest of fewer
 * than eight samples is loaded with some that came before, and is for the caller to move back. */
VOPS_INLINE void add_rows(Task task, const VopsResizePass *pass, int first, Form form)
{
    Taps taps;
    for (int k = 0; k < form.rows; k++) {
        taps.rows[k] = vops_plane_row(task.src, pass->rows[first + k]);
        for (int i = 0; i < 2; i++)
            taps.weights[i][k] = _mm256_set1_ps(pass->weights[i][first + k]);
    }
    const int count = task.src->width * task.src->channels, step = LINE >> form.type;
    const int near = vops_min(PREFETCH_BYTES, count << form.type);
    const ptrdiff_t far = near - (count << form.type) + pass->count * task.src->stride;
    const ptrdiff_t turn = count - (near >> form.type);
    ptrdiff_t x = 0;
    for (; x <= count - step; x += step) {
        ptrdiff_t coming = (x << form.type) + (x < turn ? near : far);
        __asm__("" : "+r"(coming)); /* or the compiler keeps two more pointers for each row */
        for (int k = 0; k < form.rows; k++)
            vops_prefetch(taps.rows[k], coming);
#pragma GCC unroll 4
        for (int i = 0; i < step; i += 8)
            add_samples(&task, &taps, form, x + i, x + i);
    }
#pragma GCC unroll 1
    for (; x < count; x += 8)
        add_samples(&task, &taps, form, x < count - 8 ? x : count - 8, x);
}

VOPS_INLINE void add_some_rows(Task task, const VopsResizePass *pass, int first, Form form)
{
    switch (form.rows) {
    case 1:
        return add_rows(task, pass, first, (Form){form.type, form.carry, 1});
    case 2:
        return add_rows(task, pass, first, (Form){form.type, form.carry, 2});
    case 3:
        return add_rows(task, pass, first, (Form){form.type, form.carry, 3});
    default:
        return add_rows(task, pass, first, (Form){form.type, form.carry, ROWS_AT_ONCE});
    }
}

/* The rows that the carry takes are added apart from those that it does not. */
VOPS_INLINE void run_pass(Task *task, const VopsResizePass *pass, VopsSampleType type)
{
    for (int first = 0, rows; first < pass->count; first += rows) {
        const int most = vops_min(pass->count - first, ROWS_AT_ONCE);
        for (rows = 1; rows < most && pass->carried[first + rows] == pass->carried[first];)
            rows++;
        if (!pass->carried[first])
            add_some_rows(*task, pass, first, (Form){type, NO_CARRY, rows});
        else if (task->carries)
            add_some_rows(*task, pass, first, (Form){type, MORE_CARRY, rows});
        else
            add_some_rows(*task, pass, first, (Form){type, NEW_CARRY, rows});
        task->start = task->row;
        task->carries |= pass->carried[first];
    }
}

bool vops_resize_passes_run_avx2(const VopsResizePasses *passes, const VopsPlane *src,
                                 VopsSampleType type, int y, const float *start, float *row,
                                 float *carry)
{
    Task task = {src, start, false, row, carry};
    const VopsResizePass *end = passes->passes + passes->starts[y + 1];
    for (const VopsResizePass *pass = passes->passes + passes->starts[y]; pass < end; pass++) {
        if (type == VOPS_U16)
            run_pass(&task, pass, VOPS_U16);
        else
            run_pass(&task, pass, VOPS_F32);
    }
    const size_t count = (size_t)src->width * src->channels;
    if (task.start != row) /* The row above has read all of this one's window. */
        memcpy(row, start, vops_round_up(count, 8) * sizeof *row);
    if (count % 8)
        _mm256_storeu_ps(row + count - 8, _mm256_load_ps(row + count / 8 * 8));
    return task.carries;
}
