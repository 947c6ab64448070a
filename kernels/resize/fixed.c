/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "resize/fixed.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "core/arith.h"
#include "core/context.h"
#include "core/status.h"

enum {
    LARGEST_BYTE = 127,
    /* Marks on 0..1 that lie closer together than any two fractions of such bytes. */
    MARKS = 1 << 14,
};

/* In levels: what one rounded product may be off by, and what the fractions may cost in all. */
#define ROUNDING (0.5 / (1 << VOPS_FIXED_BITS))
#define FRACTION_BUDGET 0.2

typedef struct Fraction {
    int over, under;
} Fraction;

static double distance(Fraction fraction, double value)
{
    return fabs((double)fraction.over / fraction.under - value);
}

/* The fraction with a byte for its denominator that is nearest to a value in 0..1. It is one of
 * the last two steps of the value's continued fraction, the last one being cut short. */
static Fraction search_fraction(double value)
{
    Fraction before = {1, 0}, last = {0, 1};
    for (double rest = value; rest > 1e-9;) {
        const int room = (LARGEST_BYTE - before.under) / last.under;
        const int whole = (int)(1 / rest), times = vops_min(whole, room);
        const Fraction next = {before.over + times * last.over, before.under + times * last.under};
        if (whole > room)
            return times > 0 && distance(next, value) < distance(last, value) ? next : last;
        rest = 1 / rest - whole;
        before = last;
        last = next;
    }
    return last;
}

/* The search is slow, so its results are kept. Threads that race here store the same number. */
VOPS_INLINE Fraction fraction_at_mark(int mark)
{
    static _Atomic uint16_t known[MARKS + 2];
    int bytes = atomic_load_explicit(&known[mark], memory_order_relaxed);
    if (!bytes) {
        const Fraction found = search_fraction((double)vops_min(mark, MARKS) / MARKS);
        bytes = found.over << 8 | found.under;
        atomic_store_explicit(&known[mark], (uint16_t)bytes, memory_order_relaxed);
    }
    return (Fraction){bytes >> 8, bytes & 255};
}

/* The fraction nearest to a value is also the one nearest to one of the two marks around it. */
VOPS_INLINE Fraction nearest_fraction(double value)
{
    const int mark = (int)(value * MARKS);
    const Fraction around[2] = {fraction_at_mark(mark), fraction_at_mark(mark + 1)};
    return around[distance(around[1], value) < distance(around[0], value)];
}

/* A term, and how far its two weights are from those that were asked for. */
typedef struct Fit {
    VopsResizeTerm term;
    double misses[2];
} Fit;

VOPS_INLINE Fit fit_term(int row, double first, double second)
{
    const double size = fabs(first) + fabs(second);
    const Fraction ratio = nearest_fraction(size > 0 ? fabs(first) / size : 0);
    /* The largest bytes whose sum of products cannot saturate, so that the scale is below 1. */
    const int times = LARGEST_BYTE / ratio.under;
    const int a = (first < 0 ? -times : times) * ratio.over;
    const int b = (second < 0 ? -times : times) * (ratio.under - ratio.over);
    const double one = 1 << (15 + VOPS_FIXED_BITS);
    const int scale = vops_saturate(size * one / (times * ratio.under), INT16_MAX);
    const int bytes = (uint8_t)a | (uint8_t)b << 8;
    return (Fit){
        {row, vops_word_pair(bytes, bytes), vops_word_pair(scale, scale)},
        {a * scale / one - first, b * scale / one - second},
    };
}

/* The sums of the positive and of the negative differences between two sets of weights. */
typedef struct Misses {
    double above, below;
} Misses;

static void add_miss(Misses *misses, double miss)
{
    /* The sign is random, so a branch on it would often be mispredicted. */
    misses->above += (fabs(miss) + miss) / 2;
    misses->below += (fabs(miss) - miss) / 2;
}

static double worst_level(Misses misses)
{
    return 255 * vops_larger(misses.above, misses.below);
}

/* Two taps share a term, unless no fraction fits them well enough. Returns the count of terms. */
static int fit_window(VopsResizeWindow window, const double *weights, VopsResizeTerm *terms,
                      VopsResizeError *error)
{
    const double allowed = FRACTION_BUDGET / 255 / sqrt(vops_div_up(window.count, 2));
    Misses misses = {0, 0};
    int count = 0;
    for (int k = 0; k < window.count; count++) {
        const int row = window.start + k;
        const bool paired = k + 1 < window.count;
        Fit fit = fit_term(row, weights[k], paired ? weights[k + 1] : 0);
        if (paired && fabs(fit.misses[0]) <= allowed && fabs(fit.misses[1]) <= allowed)
            k++;
        else /* alone, with a row that exists and was read lately */
            fit = row > 0 ? fit_term(row - 1, 0, weights[k]) : fit_term(row, weights[k], 0);
        k++;
        terms[count] = fit.term;
        add_miss(&misses, fit.misses[0]);
        add_miss(&misses, fit.misses[1]);
    }
    error->any = vops_larger(error->any, count * ROUNDING + worst_level(misses));
    error->flat =
        vops_larger(error->flat, count * ROUNDING + 255 * fabs(misses.above - misses.below));
    return count;
}

static VopsStatus fit_terms(VopsResizeTerms *down, const VopsResizeAxis *axis)
{
    down->terms = vops_alloc((size_t)axis->out * axis->taps, sizeof *down->terms);
    down->starts = vops_alloc(axis->out + 1, sizeof *down->starts);
    if (!down->terms || !down->starts)
        return VOPS_ERROR_MEMORY;
    for (int i = 0; i < axis->out; i++)
        down->starts[i + 1] =
            down->starts[i] + fit_window(axis->windows[i], vops_resize_axis_weights(axis, i),
                                         down->terms + down->starts[i], &down->error);
    return VOPS_OK;
}

/* Each weight's rounding is carried into the next, so that they still sum to 1. */
static VopsStatus fit_words(VopsResizeWords *table, const VopsResizeAxis *axis, int most_bits)
{
    const size_t total = (size_t)axis->out * axis->taps;
    table->words = vops_alloc(total, sizeof *table->words);
    if (!table->words)
        return VOPS_ERROR_MEMORY;
    bool has_one = false;
    for (size_t i = 0; i < total; i++)
        has_one |= axis->weights[i] > 0.999;
    table->bits = has_one ? vops_min(most_bits, 14) : most_bits;
    const double one = 1 << table->bits, unit = 1 / one;
    for (int i = 0; i < axis->out; i++) {
        const double *weights = vops_resize_axis_weights(axis, i);
        Misses misses = {0, 0};
        for (int k = 0; k < axis->windows[i].count; k++) {
            const int word = (int)lrint((weights[k] + misses.below - misses.above) * one);
            table->words[(size_t)i * axis->taps + k] = vops_word_pair(word, word);
            add_miss(&misses, word * unit - weights[k]);
        }
        table->misfit = vops_larger(table->misfit, worst_level(misses));
    }
    return VOPS_OK;
}

/* The most that an axis can magnify an error by. */
static double gain_of(const VopsResizeAxis *axis)
{
    double gain = 0;
    for (int i = 0; i < axis->out; i++) {
        double sum = 0;
        for (int k = 0; k < axis->taps; k++)
            sum += fabs(vops_resize_axis_weights(axis, i)[k]);
        gain = vops_larger(sum, gain);
    }
    return gain;
}

/* Given the error of the first pass, and the words of the second and how often it rounds. */
static bool is_precise(const VopsResizeAxis *first, VopsResizeError error,
                       const VopsResizeAxis *second, const VopsResizeWords *words, int roundings)
{
    const double first_gain = gain_of(first), second_gain = gain_of(second);
    const double rounding = roundings * ROUNDING * (1 << (15 - words->bits));
    const double largest = 255 * (1 + first_gain * second_gain) / 2;
    return largest < INT16_MAX >> VOPS_FIXED_BITS && error.flat + rounding < 0.5 &&
           error.any * second_gain + words->misfit * first_gain + rounding < 0.9;
}

VopsStatus vops_resize_fixed_init(VopsResizeFixed *fixed, const VopsResizeAxis *x,
                                  const VopsResizeAxis *y, bool alpha)
{
    *fixed = (VopsResizeFixed){0};
    if (x->taps > VOPS_FIXED_MOST_TAPS || y->taps > VOPS_FIXED_MOST_TAPS)
        return VOPS_OK;
    VOPS_TRY(fit_terms(&fixed->down, y));
    VOPS_TRY(fit_words(&fixed->across, x, 15));
    VopsResizeError down = fixed->down.error;
    if (alpha) {
        /* Premultiplied words have one fraction bit more than the result, and are off by 1 of it.
         */
        VOPS_TRY(fit_words(&fixed->down_words, y, 14));
        down.flat = vops_larger(down.flat, (y->taps + 2) * ROUNDING);
        down.any = vops_larger(down.any, (y->taps + 2) * ROUNDING + fixed->down_words.misfit);
    }
    fixed->precise = is_precise(y, down, x, &fixed->across, x->taps);
    fixed->precise_if_exact = fixed->precise || is_precise(y, down, x, &fixed->across, 1);
    return VOPS_OK;
}

VopsStatus vops_resize_fixed_init_across_first(VopsResizeFixed *fixed, const VopsResizeAxis *x,
                                               const VopsResizeAxis *y, int bits)
{
    *fixed = (VopsResizeFixed){0};
    VOPS_TRY(fit_words(&fixed->across, x, bits));
    VOPS_TRY(fit_words(&fixed->down_words, y, 14));
    const VopsResizeError across = {ROUNDING + fixed->across.misfit, ROUNDING};
    fixed->precise = is_precise(x, across, y, &fixed->down_words, y->taps);
    return VOPS_OK;
}

void vops_resize_fixed_free(VopsResizeFixed *fixed)
{
    free(fixed->down.terms);
    free(fixed->down.starts);
    free(fixed->down_words.words);
    free(fixed->across.words);
    *fixed = (VopsResizeFixed){0};
}
