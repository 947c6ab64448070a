/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filtering down into rows of floats, as passes.h describes it. */
#include "core/avx512.h"
#include "resize/passes.h"

enum {
    FLOATS = 16,
    BYTES = 64,
    PREFETCH_BYTES = 2048, /* further ahead in each row would crowd the first-level cache */
};

/* What a row's passes share. */
typedef struct Task {
    VopsPlane src;
    const float *start; /* of the output's sums */
    __mmask16 from[2];  /* whether the output and the carry have sums yet */
    float *row, *carry;
} Task;

/* A pass in registers. */
typedef struct Taps {
    const uint8_t *rows[VOPS_PASS_ROWS];
    __m512i weights[2][VOPS_PASS_ROWS];
    __mmask16 carried[VOPS_PASS_ROWS];
    __m512 scale;
    bool scales;
    ptrdiff_t ahead; /* to the bytes to prefetch */
} Taps;

VOPS_INLINE void load_sums(const Task *task, ptrdiff_t x, __m512 sums[2])
{
    sums[0] = _mm512_maskz_load_ps(task->from[0], task->start + x);
    sums[1] = _mm512_maskz_load_ps(task->from[1], task->carry + x);
}

VOPS_INLINE void store_sums(const Task *task, ptrdiff_t x, const __m512 sums[2])
{
    _mm512_store_ps(task->row + x, sums[0]);
    _mm512_store_ps(task->carry + x, sums[1]);
}

VOPS_INLINE void add_floats(const Task *task, const Taps *taps, VopsSampleType type, int rows,
                            ptrdiff_t x, __mmask16 mask)
{
    __m512 sums[2];
    load_sums(task, x, sums);
    for (int k = 0; k < rows; k++) {
        const uint8_t *from = taps->rows[k] + x * vops_type_size(type);
        const __m512 samples =
            type == VOPS_F32
                ? (__m512)vops_in_register(_mm512_maskz_loadu_epi32(mask, from))
                : _mm512_cvtepi32_ps(_mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16(mask, from)));
        sums[0] = _mm512_fmadd_ps(samples, (__m512)taps->weights[0][k], sums[0]);
        sums[1] =
            _mm512_mask3_fmadd_ps(samples, (__m512)taps->weights[1][k], sums[1], taps->carried[k]);
    }
    store_sums(task, x, sums);
}

/* A quarter of two rows' bytes, as pairs of words. */
VOPS_INLINE __m512i pair_bytes(const __m512i rows[2], int quarter)
{
    const __m512i places =
        _mm512_add_epi32(_mm512_mullo_epi32(vops_count_32_bits(), _mm512_set1_epi32(0x10001)),
                         _mm512_set1_epi32(FLOATS * quarter * 0x10001 + (BYTES << 16)));
    return _mm512_maskz_permutex2var_epi8(0x5555555555555555, rows[0], places, rows[1]);
}

/* Two rows at a time. An odd last one is paired with row 0, at no weight. */
VOPS_INLINE void add_bytes(const Task *task, const Taps *taps, int rows, ptrdiff_t x,
                           __mmask64 mask)
{
    __m512 sums[4][2];
    for (int quarter = 0; quarter < 4; quarter++)
        load_sums(task, x + FLOATS * quarter, sums[quarter]);
    for (int k = 0; k < rows; k += 2) {
        __m512i bytes[2];
        for (int i = 0; i < 2; i++) {
            bytes[i] = _mm512_maskz_loadu_epi8(mask, taps->rows[k + i] + x);
        }
        for (int quarter = 0; quarter < 4; quarter++)
            for (int i = 0; i < 2; i++)
                sums[quarter][i] = (__m512)_mm512_dpwssd_epi32(
                    (__m512i)sums[quarter][i], pair_bytes(bytes, quarter), taps->weights[i][k]);
    }
    for (int quarter = 0; quarter < 4; quarter++) {
        if (taps->scales)
            sums[quarter][0] =
                _mm512_mul_ps(_mm512_cvtepi32_ps((__m512i)sums[quarter][0]), taps->scale);
        store_sums(task, x + FLOATS * quarter, sums[quarter]);
    }
}

VOPS_INLINE void add_rows(const Task *task, const Taps *taps, VopsSampleType type, int rows,
                          ptrdiff_t x, uint64_t mask)
{
    for (int k = 0; k < rows; k++)
        vops_prefetch(taps->rows[k], x * vops_type_size(type) + taps->ahead);
    if (type == VOPS_U8)
        add_bytes(task, taps, rows, x, mask);
    else
        add_floats(task, taps, type, rows, x, (__mmask16)mask);
}

VOPS_INLINE Taps load_taps(const Task *task, const VopsResizePass *pass, VopsSampleType type,
                           int rows)
{
    Taps taps;
    for (int k = 0; k < rows; k++) {
        taps.rows[k] = vops_plane_row(&task->src, pass->rows[k]);
        taps.carried[k] = pass->carried[k];
        for (int i = 0; i < 2; i++)
            taps.weights[i][k] =
                type == VOPS_U8
                    ? _mm512_broadcastd_epi32(_mm_loadu_si32(pass->words[i] + k / 2 * 2))
                    : (__m512i)_mm512_set1_ps(pass->weights[i][k]);
    }
    taps.scale = _mm512_set1_ps(pass->scale);
    taps.scales = pass->scale > 0;
    return taps;
}

/* Near the end of its rows a pass prefetches the start of those that follow them. */
VOPS_INLINE void run_with_rows(const Task *task, const VopsResizePass *pass, VopsSampleType type,
                               int rows)
{
    const int step = type == VOPS_U8 ? BYTES : FLOATS, size = vops_type_size(type);
    const int count = task->src.width * task->src.channels;
    const int near = vops_min(PREFETCH_BYTES, count * size), turn = count - near / size;
    const ptrdiff_t far = near - count * size + pass->count * task->src.stride;
    Taps taps = load_taps(task, pass, type, rows);
    ptrdiff_t x = 0;
    for (; x + step <= count; x += step) {
        taps.ahead = x < turn ? near : far;
        add_rows(task, &taps, type, rows, x, UINT64_MAX);
    }
    taps.ahead = far;
    if (x < count)
        add_rows(task, &taps, type, rows, x, vops_first_places(count - (int)x));
}

VOPS_INLINE void run_pass(const Task *task, const VopsResizePass *pass, VopsSampleType type)
{
    switch (type == VOPS_U8 ? (pass->count + 1) & ~1 : pass->count) {
    case 0:
        return run_with_rows(task, pass, type, 0);
    case 1:
        return run_with_rows(task, pass, type, 1);
    case 2:
        return run_with_rows(task, pass, type, 2);
    case 3:
        return run_with_rows(task, pass, type, 3);
    case 4:
        return run_with_rows(task, pass, type, 4);
    case 5:
        return run_with_rows(task, pass, type, 5);
    default:
        return run_with_rows(task, pass, type, VOPS_PASS_ROWS);
    }
}

void vops_resize_passes_run_avx512(const VopsResizePasses *passes, const VopsPlane *src,
                                   VopsSampleType type, int y, float *row, float *carry)
{
    Task task = {*src, carry, {y > 0 ? UINT16_MAX : 0, 0}, row, carry};
    const VopsResizePass *end = passes->passes + passes->starts[y + 1];
    for (const VopsResizePass *pass = passes->passes + passes->starts[y]; pass < end; pass++) {
        if (type == VOPS_U8)
            run_pass(&task, pass, VOPS_U8);
        else if (type == VOPS_U16)
            run_pass(&task, pass, VOPS_U16);
        else
            run_pass(&task, pass, VOPS_F32);
        task.start = row;
        task.from[0] = task.from[1] = UINT16_MAX;
    }
}
