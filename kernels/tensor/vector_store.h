/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The last pass: a row of resized components becomes a row of the tensor.
 * See vector_rows.h for what the including file defines. */
#pragma once

#include "tensor/vector_down.h"

/* A plan's colours, spread over vectors once for many rows. */
typedef struct Colours {
    Floats matrix[3][3], offsets[3], lows[3], highs[3];
} Colours;

/* The way that a row takes. */
typedef struct Route {
    VopsTensorType type;
    int channels;
    bool is_interleaved, mixes;
    bool blends; /* the components come as the two rows of vector_kept.h */
} Route;

typedef struct Store {
    Colours colours;
    const float *pixels[3]; /* for each component, or for each channel if they do not mix */
    /* For a route that blends: the odd rows, and the weights of the even and the odd ones. */
    const float *odd_pixels[3], *luma_weights, *chroma_weights;
    VopsTensorOutput output;
    int width;
    int left, right; /* of the strip that is being made */
    Route route;
} Store;

static void prepare_store(Store *store, const VopsTensor *plan, const float *pixels,
                          ptrdiff_t pitch)
{
    const VopsTensorFloatColours *colours = &plan->float_colours;
    /* Luma comes first, then the chroma of the first channel, and then that of the last. */
    const int order[3] = {0, plan->params.bgr ? 1 : 2, plan->params.bgr ? 2 : 1};
    /* Bytes are truncated, so adding a half rounds them. */
    const float rounding = plan->params.type == VOPS_TENSOR_UINT8 ? 0.5F : 0;
    for (int c = 0; c < 3; c++) {
        for (int k = 0; k < 3; k++)
            store->colours.matrix[c][k] =
                spread(colours->matrix[c][colours->mixes ? order[k] : colours->sources[c]]);
        store->colours.offsets[c] = spread(colours->offsets[c] + rounding);
        store->colours.lows[c] = spread(colours->lows[c]);
        store->colours.highs[c] = spread(colours->highs[c]);
        store->pixels[c] = pixels + (colours->mixes ? order[c] : colours->sources[c]) * pitch;
        store->odd_pixels[c] = store->pixels[c] + 4 * pitch;
    }
    store->route = (Route){plan->params.type, plan->dst.channels,
                           vops_plane_channels(&plan->dst) > 1, colours->mixes};
}

/* The colours were multiplied by the alpha samples themselves, and not by their share of the top.
 */
static void unpremultiply(float *pixels, ptrdiff_t pitch, int width, float top)
{
    for (int x = 0; x < width; x += LANES) {
        const Floats alpha = load_floats(pixels + ALPHA * pitch + x);
        const Floats scale = where(alpha >= 0.5F, 1 / clamp(alpha, spread(0.5F), spread(top)));
        for (int c = 0; c < ALPHA; c++)
            store_floats(pixels + c * pitch + x, scale * load_floats(pixels + c * pitch + x));
    }
}

/* Only YUV mixes into three channels, and there red has no U and blue has no V. */
VOPS_INLINE bool takes_component(Route route, int channel, int k)
{
    if (!route.mixes)
        return k == channel;
    return route.channels == 1 || !((channel == 0 && k == 2) || (channel == 2 && k == 1));
}

VOPS_INLINE Floats load_component(const Store *store, int k, int x, Route route)
{
    const Floats pixels = load_floats(store->pixels[k] + x);
    if (!route.blends)
        return (Floats)in_register((Ints)pixels);
    const float *weights = route.mixes && k > 0 ? store->chroma_weights : store->luma_weights;
    return multiply_add(load_floats(store->odd_pixels[k] + x), spread(weights[1]),
                        pixels * weights[0]);
}

/* Bytes are not clamped here, because packing them does that at no cost. */
VOPS_INLINE void convert(const Store *store, int x, Route route, Floats values[3])
{
    const Colours *colours = &store->colours;
    Floats components[3];
    for (int k = 0; k < 3; k++)
        components[k] = load_component(store, k, x, route);
    for (int c = 0; c < route.channels; c++) {
        Floats value = colours->offsets[c];
        for (int k = 0; k < 3; k++)
            if (takes_component(route, c, k))
                value = multiply_add(colours->matrix[c][k], components[k], value);
        values[c] = route.type == VOPS_TENSOR_UINT8
                        ? value
                        : clamp(value, colours->lows[c], colours->highs[c]);
    }
}

VOPS_INLINE Ints to_ints(Floats values)
{
    return __builtin_convertvector(values, Ints);
}

VOPS_INLINE void store_samples(uint8_t *to, Floats values, VopsTensorType type)
{
    if (type == VOPS_TENSOR_FLOAT32)
        store_floats(to, values);
    else if (type == VOPS_TENSOR_FLOAT16)
        store_halves(to, values);
    else
        store_bytes(to, to_ints(values));
}

VOPS_INLINE void store_block(uint8_t *row, ptrdiff_t channel_step, int x, Floats values[3],
                             Route route)
{
    const int size = route.type == VOPS_TENSOR_FLOAT32   ? 4
                     : route.type == VOPS_TENSOR_FLOAT16 ? 2
                                                         : 1;
    if (!route.is_interleaved) {
        for (int c = 0; c < route.channels; c++)
            store_samples(row + c * channel_step + x * size, values[c], route.type);
    } else if (route.type == VOPS_TENSOR_UINT8) {
        store_three_bytes(row + 3 * x, to_ints(values[0]), to_ints(values[1]), to_ints(values[2]));
    } else {
        interleave_three(values);
        for (int v = 0; v < 3; v++)
            store_samples(row + (3 * x + v * LANES) * size, values[v], route.type);
    }
}

/* The last block steps back, so that it ends with the row. */
VOPS_INLINE void store_blocks(const Store *restrict store, uint8_t *restrict row, Route route)
{
    for (int next = store->left; next < store->right; next += LANES) {
        const int x = vops_min(next, store->width - LANES);
        Floats values[3];
        convert(store, x, route, values);
        store_block(row, store->output.channel_step, x, values, route);
    }
}

VOPS_INLINE void store_in_layout(const Store *store, uint8_t *row, VopsTensorType type, bool mixes,
                                 bool blends)
{
    if (store->route.channels == 1)
        store_blocks(store, row, (Route){type, 1, false, mixes, blends});
    else if (store->route.is_interleaved)
        store_blocks(store, row, (Route){type, 3, true, mixes, blends});
    else
        store_blocks(store, row, (Route){type, 3, false, mixes, blends});
}

VOPS_INLINE void store_as_type(const Store *store, uint8_t *row, VopsTensorType type, bool blends)
{
    if (store->route.mixes)
        store_in_layout(store, row, type, true, blends);
    else
        store_in_layout(store, row, type, false, blends);
}

VOPS_INLINE void store_wide_row(const Store *store, int y, bool blends)
{
    uint8_t *row = vops_tensor_address(&store->output, 0, y, 0);
    if (store->route.type == VOPS_TENSOR_FLOAT32)
        store_as_type(store, row, VOPS_TENSOR_FLOAT32, blends);
    else if (store->route.type == VOPS_TENSOR_FLOAT16)
        store_as_type(store, row, VOPS_TENSOR_FLOAT16, blends);
    else
        store_as_type(store, row, VOPS_TENSOR_UINT8, blends);
}

/* A row that is narrower than a vector is stored in a buffer, and its part of that is copied. */
static void store_narrow_row(const Store *store, int y)
{
    const VopsTensorOutput *output = &store->output;
    Floats values[3] = {0}, buffer[3];
    convert(store, 0, store->route, values);
    store_block((uint8_t *)buffer, sizeof *buffer, 0, values, store->route);
    const int planes = store->route.is_interleaved ? 1 : store->route.channels;
    for (int plane = 0; plane < planes; plane++)
        memcpy(vops_tensor_address(output, 0, y, plane), &buffer[plane],
               store->width * output->pixel_step);
}

/* Inlined into the loop over rows, this is a few percent slower. */
__attribute__((noinline)) static void store_row(const Store *store, int y)
{
    if (store->width < LANES)
        store_narrow_row(store, y);
    else
        store_wide_row(store, y, false);
}
