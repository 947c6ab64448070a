/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the float engine's results to the output: undoing alpha, converting and transposing back. */
#include <math.h>

#include "resize/float_avx2.h"

/* top is 0 for floats, which have no range. */
VOPS_INLINE __m256 clip(__m256 values, int top)
{
    return top ? _mm256_min_ps(_mm256_max_ps(values, _mm256_setzero_ps()),
                               _mm256_set1_ps((float)top))
               : values;
}

static void unpremultiply(Column *results, int pixels, int alpha, int top)
{
    const __m256 opaque = _mm256_set1_ps((float)vops_max(top, 1));
    const __m256 clear = _mm256_set1_ps(top ? nextafterf(0.5F, 0) : 0);
    for (Column *pixel = results; pixel < results + 4 * pixels; pixel += 4)
        for (int half = 0; half < 2; half++) {
            const __m256 divisor = clip(pixel[alpha].halves[half], top);
            const __m256 shows = _mm256_cmp_ps(divisor, clear, _CMP_NLE_UQ);
            const __m256 factor = _mm256_div_ps(opaque, divisor);
            for (Column *colour = pixel + !alpha; colour < pixel + !alpha + 3; colour++)
                colour->halves[half] =
                    _mm256_and_ps(_mm256_mul_ps(colour->halves[half], factor), shows);
        }
}

/* The slow way, for a block that is cut short or whose samples lie step samples apart. */
static void store_part(const __m256 *rows, int height, int width, VopsSampleType type, int top,
                       uint8_t *dst, ptrdiff_t stride, int step)
{
    for (int i = 0; i < height; i++) {
        if (step == 1)
            vops_store_some_samples(dst + i * stride, type, 0, rows[i], top, width);
        for (int x = 0; step > 1 && x < width; x++)
            ((float *)(dst + i * stride))[x * step] = rows[i][x];
    }
}

VOPS_INLINE void store_columns(const VopsResizeTile *tile, const Column *columns, int count,
                               VopsSampleType type, uint8_t *dst, int step)
{
    const ptrdiff_t stride = tile->plane->dst.stride;
    const int top = vops_shape_top(&tile->plan->dst);
    for (int half = 0; 8 * half < tile->rows; half++) {
        const int height = vops_min(tile->rows - 8 * half, 8);
        for (int done = 0; done < count; done += 8) {
            const int at = vops_max(vops_min(done, count - 8), 0);
            uint8_t *to = dst + 8 * half * stride + ((ptrdiff_t)at * step << type);
            __m256 rows[8];
            vops_load_transposed(columns[at].halves + half, 2, rows);
            if (height == 8 && count >= 8 && step == 1) {
                if (type == VOPS_F32 && at % 16 == 0)
                    vops_prefetch_rows(to, stride, 8);
                for (int i = 0; i < 8; i++)
                    vops_store_samples(to + i * stride, type, 0, rows[i], top);
                continue;
            }
            const __m256 spilled[8] = {rows[0], rows[1], rows[2], rows[3],
                                       rows[4], rows[5], rows[6], rows[7]};
            store_part(spilled, height, vops_min(count, 8), type, top, to, stride, step);
        }
    }
}

static void store_floats(const VopsResizeTile *tile, const Column *columns, int count, uint8_t *dst,
                         int step)
{
    store_columns(tile, columns, count, VOPS_F32, dst, step);
}

/* One output channel, to every step-th column. */
static void convert(const VopsResizeTile *tile, VopsResizeOutput output, Column *to, int step)
{
    const __m256 gain = _mm256_set1_ps((float)output.gain);
    const __m256 bias = _mm256_set1_ps((float)output.bias);
    const int top = vops_shape_top(&tile->plan->src), channels = tile->plan->channels;
    const Column *from = (const Column *)tile->results + output.source;
    for (int x = tile->pixels; x > 0; x--, from += channels, to += step)
        for (int half = 0; half < 2; half++)
            to->halves[half] = _mm256_fmadd_ps(clip(from->halves[half], top), gain, bias);
}

static void store_converted(const VopsResizeTile *tile)
{
    const VopsResizePlane *plane = tile->plane;
    const int count = plane->output_count, step = (int)(plane->pixel_step / sizeof(float));
    uint8_t *dst = vops_plane_row(&plane->dst, tile->y) + tile->x * plane->pixel_step;
    Column *converted = tile->spare;
    if (count == step) {
        for (int i = 0; i < count; i++)
            convert(tile, plane->outputs[i], converted + i, count);
        store_floats(tile, converted, tile->pixels * count, dst, 1);
        return;
    }
    for (int i = 0; i < count; i++) {
        convert(tile, plane->outputs[i], converted, 1);
        store_floats(tile, converted, tile->pixels, dst + i * plane->channel_step, step);
    }
}

void vops_resize_float_store(VopsResizeTile *tile)
{
    const VopsResize *plan = tile->plan;
    const VopsSampleType type = plan->dst.type;
    if (tile->premultiplies)
        unpremultiply(tile->results, tile->pixels, plan->alpha, vops_shape_top(&plan->src));
    if (plan->outputs) {
        store_converted(tile);
        return;
    }
    const int count = tile->pixels * plan->channels;
    uint8_t *dst =
        vops_plane_row(&tile->plane->dst, tile->y) + ((ptrdiff_t)tile->x * plan->channels << type);
    if (type == VOPS_U8)
        store_columns(tile, tile->results, count, VOPS_U8, dst, 1);
    else if (type == VOPS_U16)
        store_columns(tile, tile->results, count, VOPS_U16, dst, 1);
    else
        store_floats(tile, tile->results, count, dst, 1);
}
