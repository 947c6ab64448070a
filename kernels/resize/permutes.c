/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "resize/permutes.h"

#include <stdlib.h>
#include <string.h>

#include "core/status.h"
#include "resize/fixed.h"

enum {
    PLACES = VOPS_PERMUTE_PLACES,
    MOST_SPREAD = 4
};

typedef struct Outputs {
    const VopsResizeAxis *axis;
    const uint32_t *words;
    int channels;
    bool padded;      /* a pixel's third channel comes twice */
    int count;        /* of samples, padded to whole vectors with copies of the last */
    int taps_a_place; /* 1 or 2 */
    int *pixels;      /* of each */
    int *firsts;      /* the sample of each one's first tap */
} Outputs;

static VopsResizeWindow span_of_firsts(const int *firsts, int count)
{
    int low = firsts[0], high = low;
    for (int i = 1; i < count; i++) {
        low = vops_min(low, firsts[i]);
        high = vops_max(high, firsts[i]);
    }
    return (VopsResizeWindow){low, high - low + 1};
}

/* Its reach is 0 if not even one step fits a window. */
static VopsResizePermutes try_spread(const Outputs *outputs, int spread)
{
    const int in_group = PLACES / spread, taps_a_step = spread * outputs->taps_a_place;
    int widest = 0;
    for (int i = 0; i < outputs->count; i += in_group)
        widest = vops_max(widest, span_of_firsts(outputs->firsts + i, in_group).count);
    const int room = VOPS_PERMUTE_WINDOW_BYTES / 4 * outputs->taps_a_place - widest;
    const int fitting = room < 0 ? 0 : room / outputs->channels + 1;
    const int steps = vops_div_up(outputs->axis->taps, taps_a_step);
    return (VopsResizePermutes){
        .outputs = outputs->padded ? PLACES / 4 * 3 : PLACES,
        .spread = spread,
        .steps = steps,
        /* The picks past the last tap have no weight, so they may wrap around. */
        .reach = fitting >= outputs->axis->taps ? steps : fitting / taps_a_step,
        .advance = taps_a_step * outputs->channels,
    };
}

/* Roughly the cycles for a vector of outputs. Loading a window takes about two steps. */
static int cost_of(const VopsResizePermutes *permutes)
{
    return permutes->spread *
           (permutes->steps + 2 * vops_div_up(permutes->steps, permutes->reach) + 2);
}

static uint32_t float_weight(const VopsResizeAxis *axis, int output, int tap)
{
    if (tap >= axis->windows[output].count)
        return VOPS_PERMUTE_UNUSED;
    /* Adding zero turns -0 into 0. */
    const float weight = (float)vops_resize_axis_weights(axis, output)[tap] + 0.0F;
    uint32_t bits;
    memcpy(&bits, &weight, sizeof bits);
    return bits;
}

static uint32_t weight_of(const Outputs *outputs, int pixel, int tap)
{
    if (!outputs->words)
        return float_weight(outputs->axis, pixel, tap);
    const uint32_t *words = outputs->words + (size_t)pixel * outputs->axis->taps;
    const int left = outputs->axis->windows[pixel].count - tap;
    return vops_word_pair(left > 0 ? (int)words[tap] : 0, left > 1 ? (int)words[tap + 1] : 0);
}

/* A window loads faster from the start of a cache line, if its last tap is then still in it. */
static int start_of_window(const VopsResizePermutes *permutes, const Outputs *outputs,
                           VopsResizeWindow firsts)
{
    const int window = VOPS_PERMUTE_WINDOW_BYTES / 4 * outputs->taps_a_place;
    const int taps =
        vops_min(permutes->reach * permutes->advance / outputs->channels, outputs->axis->taps);
    const int used = firsts.count + (taps - 1) * outputs->channels;
    const int past_line = firsts.start % (window / 2);
    return firsts.start - (used + past_line <= window ? past_line : 0);
}

static void fill_group(VopsResizePermutes *permutes, const Outputs *outputs, int group)
{
    const int in_group = PLACES / permutes->spread, first = group * in_group;
    const int start = permutes->starts[group] =
        start_of_window(permutes, outputs, span_of_firsts(outputs->firsts + first, in_group));
    uint32_t *place = permutes->vectors + (size_t)group * (1 + permutes->steps) * PLACES;
    const int taps_a_step = permutes->spread * outputs->taps_a_place;
    for (int output = first; output < first + in_group; output++) {
        for (int tap = 0; tap < taps_a_step; tap += outputs->taps_a_place, place++) {
            const int pick = outputs->firsts[output] - start + tap * outputs->channels;
            place[0] = vops_word_pair(pick, outputs->words ? pick + outputs->channels : 0);
            for (int step = 0; step < permutes->steps; step++)
                place[(1 + step) * PLACES] =
                    weight_of(outputs, outputs->pixels[output], step * taps_a_step + tap);
        }
    }
}

static VopsStatus make_tables(VopsResizePermutes *permutes, const Outputs *outputs)
{
    for (int spread = outputs->padded ? MOST_SPREAD : 1; spread <= MOST_SPREAD; spread *= 2) {
        const VopsResizePermutes tried = try_spread(outputs, spread);
        if (tried.reach > 0 && (!permutes->spread || cost_of(&tried) < cost_of(permutes)))
            *permutes = tried;
    }
    if (!permutes->spread)
        return VOPS_OK;
    const int groups = outputs->count / PLACES * permutes->spread;
    permutes->starts = vops_alloc(groups, sizeof *permutes->starts);
    permutes->vectors =
        vops_alloc((size_t)groups * (1 + permutes->steps), PLACES * sizeof(uint32_t));
    if (!permutes->starts || !permutes->vectors)
        return VOPS_ERROR_MEMORY;
    for (int group = 0; group < groups; group++)
        fill_group(permutes, outputs, group);
    return VOPS_OK;
}

static VopsStatus try_permutes(VopsResizePermutes *permutes, const VopsResizeAxis *axis,
                               int channels, const uint32_t *words, bool padded)
{
    const int in_pixel = channels + padded, samples = axis->out * in_pixel;
    const int count = (int)vops_round_up(samples, PLACES);
    int *lists = vops_alloc(count, 2 * sizeof *lists);
    if (!lists)
        return VOPS_ERROR_MEMORY;
    const Outputs outputs = {axis,  words,         channels, padded,
                             count, words ? 2 : 1, lists,    lists + count};
    for (int i = 0; i < count; i++) {
        const int sample = vops_min(i, samples - 1), pixel = sample / in_pixel;
        outputs.pixels[i] = pixel;
        outputs.firsts[i] =
            axis->windows[pixel].start * channels + vops_min(sample % in_pixel, channels - 1);
    }
    const VopsStatus status = make_tables(permutes, &outputs);
    free(lists);
    return status;
}

VopsStatus vops_resize_permutes_init(VopsResizePermutes *permutes, const VopsResizeAxis *axis,
                                     int channels, const uint32_t *words)
{
    *permutes = (VopsResizePermutes){0};
    VOPS_TRY(try_permutes(permutes, axis, channels, words, false));
    if (permutes->spread || words || channels != 3)
        return VOPS_OK;
    return try_permutes(permutes, axis, channels, NULL, true);
}

void vops_resize_permutes_free(VopsResizePermutes *permutes)
{
    free(permutes->starts);
    free(permutes->vectors);
    *permutes = (VopsResizePermutes){0};
}
