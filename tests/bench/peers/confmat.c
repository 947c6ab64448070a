/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Two loops for a confusion matrix. Both trust their labels. */
#include <stddef.h>
#include <stdint.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif

/* The loop that a user would write. */
void count_pairs(const uint8_t *truth, const uint8_t *pred, int count, int classes,
                 int64_t *restrict matrix)
{
    for (int i = 0; i < count; i++) {
        if (truth[i] != 255)
            matrix[truth[i] * classes + pred[i]]++;
    }
}

#ifdef __AVX2__
static __m256i same_as_next(const uint8_t *labels)
{
    return _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)labels),
                             _mm256_loadu_si256((const __m256i *)(labels + 1)));
}

/* The loop that an expert would write. It compares each pair with the next, and adds whole runs. */
void count_runs(const uint8_t *truth, const uint8_t *pred, int count, int classes,
                int64_t *restrict matrix)
{
    int start = 0;
    for (int i = 0; i + 32 < count; i += 32) {
        const __m256i same = _mm256_and_si256(same_as_next(truth + i), same_as_next(pred + i));
        for (uint32_t ends = ~(uint32_t)_mm256_movemask_epi8(same); ends; ends &= ends - 1) {
            const int last = i + __builtin_ctz(ends);
            if (truth[last] != 255)
                matrix[truth[last] * classes + pred[last]] += last + 1 - start;
            start = last + 1;
        }
    }
    /* The last run has no end so far. All of it but its last 32 pixels is known to be alike. */
    const int tail = count - 32 > start ? count - 32 : start;
    if (truth[start] != 255)
        matrix[truth[start] * classes + pred[start]] += tail - start;
    count_pairs(truth + tail, pred + tail, count - tail, classes, matrix);
}
#endif
