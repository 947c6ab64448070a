/* Both passes at once, for 8-bit samples and short filters.
 *
 * One load brings a window of a source row that holds every sample of several outputs. One shuffle
 * then picks two taps for each output as words, and one instruction multiplies and adds them. The
 * rows are summed in floats. Nothing is stored in between, and only the weights across are rounded.
 * See vector_rows.h for what the including file defines. */
#pragma once

#include "tensor/vector_down.h"

enum {
    MOST_PAIRS = 3, /* of taps */
    WINDOWS = LANES / WINDOW_LANES,
};

/* What rounding the weights may add to a component, as a share of its range. The filter down can
 * enlarge it by up to 1.6, and the conversion from YUV by up to 3.4. */
#define MOST_ERROR 5e-5F

/* The shape of the planes on this grid, or NULL if they differ or are not bytes. */
static const VopsShape *byte_shape_of(const VopsTensor *plan, int grid)
{
    const VopsShape *found = NULL;
    for (int k = 0; k < plan->components; k++) {
        const VopsShape *shape = &plan->params.planes[plan->params.components[k].plane];
        if (vops_tensor_grid_of(plan, k) != grid)
            continue;
        if (shape->type != VOPS_U8 || (found && found->channels != shape->channels))
            return NULL;
        found = shape;
    }
    return found;
}

/* The samples that the outputs of one window read between them. */
VOPS_INLINE VopsResizeWindow samples_of_window(const Axis *axis, int window)
{
    int first = INT32_MAX, end = 0;
    for (int i = window * WINDOW_LANES; i < (window + 1) * WINDOW_LANES; i++) {
        first = vops_min(first, axis->starts[i]);
        end = vops_max(end, axis->starts[i] + axis->counts[i]);
    }
    return (VopsResizeWindow){first, end - first};
}

static int longest_window(const Axis *axis)
{
    int longest = 0;
    for (int window = 0; window < axis->blocks * WINDOWS; window++)
        longest = vops_max(longest, samples_of_window(axis, window).count);
    return longest;
}

/* What a weight of 1 becomes, so that the largest weight just fits a word. */
static float find_scale(const Axis *axis)
{
    Floats largest = {0};
    for (int block = 0; block < axis->blocks; block++)
        for (int k = 0; k < axis->taps; k++)
            largest = clamp(axis->weights[(size_t)block * axis->pitch + k], largest, spread(2));
    float most = 0;
    for (int lane = 0; lane < LANES; lane++)
        most = largest[lane] > most ? largest[lane] : most;
    return (float)(int)((INT16_MAX - 2) / most);
}

/* Each rounding error is carried on to the next tap, so the weights add up to the scale exactly. */
static void round_weights(Axis *axis, float scale)
{
    const int raised = 1 << 16; /* so that truncating rounds down for every sum */
    for (int block = 0; block < axis->blocks; block++) {
        Floats *weights = axis->weights + (size_t)block * axis->pitch, sum = {0};
        Ints before = (Ints){0} + raised;
        for (int k = 0; k < axis->taps; k += 2) {
            Bits words[2];
            for (int half = 0; half < 2; half++) {
                sum += weights[k + half];
                const Ints upto =
                    __builtin_convertvector(sum * scale + ((float)raised + 0.5F), Ints);
                words[half] = (Bits)(upto - before);
                before = upto;
            }
            weights[k / 2] = (Floats)((words[0] & 0xffff) | words[1] << 16);
        }
    }
}

/* The starts become the shuffles for the first two taps of channel 0. The count of each window's
 * first output becomes the byte of the row at which the window starts. */
static void place_windows(Axis *axis, const VopsTensorSpan *span, const VopsShape *shape)
{
    const int pixel = shape->channels, last = shape->width * pixel - axis->loads * WINDOW_BYTES;
    for (int window = 0; window < axis->blocks * WINDOWS; window++) {
        const int base =
            vops_min((span->first + samples_of_window(axis, window).start) * pixel, last);
        for (int i = window * WINDOW_LANES; i < (window + 1) * WINDOW_LANES; i++) {
            const int byte = (span->first + axis->starts[i]) * pixel - base;
            axis->starts[i] = byte | (byte + pixel) << 16 | ~0x00ff00ff;
        }
        axis->counts[window * WINDOW_LANES] = base;
    }
}

/* Compares rough counts of instructions for one vector of one component. */
static bool beats_two_passes(const Axis *x, const Axis *y, double step, int loads)
{
    const double direct = y->taps * (vops_div_up(x->taps, 2) * pair_cost(loads) + 2);
    return direct < (3.3 * y->taps + 1) * step + 3 * x->taps + 6;
}

/* If this way suits the grid, lays its tables out for it and sets loads. */
static void arrange_direct(const VopsTensor *plan, const VopsTensorItem *item, int grid)
{
    Tables *tables = item->tables.data;
    Axis *axis = &tables->x[grid];
    const VopsTensorSpan *span = &item->x[grid];
    const VopsShape *shape = byte_shape_of(plan, grid);
    if (!shape || item->premultiplies || axis->taps > 2 * MOST_PAIRS || span->first < 0 ||
        span->first + span->count > shape->width)
        return;
    const int loads = vops_div_up(longest_window(axis) * shape->channels, WINDOW_BYTES);
    if (loads > 2 || loads * WINDOW_BYTES > shape->width * shape->channels ||
        !beats_two_passes(axis, &tables->y[grid], span->grid.step, loads))
        return;
    const float scale = find_scale(axis);
    if ((float)(axis->taps - 1) * 0.5F > MOST_ERROR * scale)
        return;
    axis->loads = loads;
    axis->unit = 1 / scale;
    round_weights(axis, scale);
    place_windows(axis, span, shape);
}

/* All that a version of the loop is specialised for. rows is 0 for any number. */
typedef struct Direct {
    int components, pairs, loads, rows;
} Direct;

VOPS_INLINE void sum_row(const uint8_t *row, const int *bases, Ints shuffles[3][MOST_PAIRS],
                         const Floats *weights, Direct direct, Floats sums[3])
{
    Ints window[2];
    for (int load = 0; load < direct.loads; load++)
        window[load] = load_window(row + load * WINDOW_BYTES, bases);
    for (int c = 0; c < direct.components; c++) {
        Ints sum = dot_words(pick_words(window, direct.loads, shuffles[c][0]), (Ints)weights[0]);
        for (int p = 1; p < direct.pairs; p++)
            sum = add_dot_words(sum, pick_words(window, direct.loads, shuffles[c][p]),
                                (Ints)weights[p]);
        sums[c] = to_floats(sum);
    }
}

VOPS_INLINE void filter_directly(const Group *group, const Axis *shared, const Taps *taps,
                                 float *pixels, ptrdiff_t pitch, Direct direct)
{
    const Axis axis = *shared;
    const int rows = direct.rows ? direct.rows : taps->count;
    const ptrdiff_t stride = group->inputs->stride, ahead = taps->ahead;
    const uint8_t *top = group->inputs->data + taps->top * stride;
    const float *row_weights = taps->weights, unit = axis.unit;
    const Floats first_weights[2] = {spread(unit * row_weights[0]),
                                     spread(direct.rows == 2 ? unit * row_weights[LANES] : 0)};
    Ints moves[3][MOST_PAIRS];
    Floats outside[3];
    for (int c = 0; c < direct.components; c++) {
        const VopsTensorInput *input = &group->inputs[c];
        outside[c] = spread(taps->outside * group->fill[c]);
        for (int p = 0; p < direct.pairs; p++)
            moves[c][p] = (Ints){0} + (input->channel + 2 * p * input->channels) * 0x10001;
    }
    for (int block = 0; block < axis.blocks; block++) {
        Ints shuffles[3][MOST_PAIRS];
        Floats totals[3], sums[3];
        for (int c = 0; c < direct.components; c++) {
            totals[c] = outside[c];
            for (int p = 0; p < direct.pairs; p++)
                shuffles[c][p] = ((const Ints *)axis.starts)[block] + moves[c][p];
        }
        for (int k = 0; k < rows; k++) {
            prefetch(top + k * stride + axis.counts[block * LANES], ahead);
            sum_row(top + k * stride, axis.counts + block * LANES, shuffles,
                    axis.weights + (size_t)block * axis.pitch, direct, sums);
            const Floats weight =
                direct.rows ? first_weights[k] : spread(unit * row_weights[k * LANES]);
            for (int c = 0; c < direct.components; c++)
                totals[c] = multiply_add(sums[c], weight, totals[c]);
        }
        for (int c = 0; c < direct.components; c++)
            store_floats(pixels + c * pitch + block * LANES, totals[c]);
    }
}

/* Filters without antialiasing have one pair of taps and one or two rows. */
VOPS_INLINE void filter_with_taps(const Group *group, const Axis *axis, const Taps *taps,
                                  float *pixels, ptrdiff_t pitch, int components, int loads)
{
    if (axis->taps > 4)
        filter_directly(group, axis, taps, pixels, pitch, (Direct){components, 3, loads, 0});
    else if (axis->taps > 2)
        filter_directly(group, axis, taps, pixels, pitch, (Direct){components, 2, loads, 0});
    else if (taps->count == 1)
        filter_directly(group, axis, taps, pixels, pitch, (Direct){components, 1, loads, 1});
    else if (taps->count == 2)
        filter_directly(group, axis, taps, pixels, pitch, (Direct){components, 1, loads, 2});
    else
        filter_directly(group, axis, taps, pixels, pitch, (Direct){components, 1, loads, 0});
}

#define DEFINE_DIRECT(components, loads)                                                           \
    static void direct_##components##_##loads(const Group *group, const Axis *axis,                \
                                              const Taps *taps, float *pixels, ptrdiff_t pitch)    \
    {                                                                                              \
        filter_with_taps(group, axis, taps, pixels, pitch, components, loads);                     \
    }
DEFINE_DIRECT(1, 1)
DEFINE_DIRECT(1, 2)
DEFINE_DIRECT(2, 1)
DEFINE_DIRECT(2, 2)
DEFINE_DIRECT(3, 1)
DEFINE_DIRECT(3, 2)

VOPS_INLINE void filter_group_directly(const Group *group, const Axis *axis, const Taps *taps,
                                       float *pixels, ptrdiff_t pitch)
{
    static void (*const versions[3][2])(const Group *, const Axis *, const Taps *, float *,
                                        ptrdiff_t) = {
        {direct_1_1, direct_1_2}, {direct_2_1, direct_2_2}, {direct_3_1, direct_3_2}};
    versions[group->count - 1][axis->loads - 1](group, axis, taps, pixels, pitch);
}
