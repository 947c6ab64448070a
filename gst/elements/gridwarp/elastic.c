/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/gridwarp/elastic.h"

#include <math.h>

#include "model/random.h"
#include "util/error.h"

/* A side of 1 leaves the noise as it is, which is what a sigma of 0 means. */
static double *gaussian_weights(int side, double sigma)
{
    const int middle = side / 2;
    double row[VOPS_MAX_KERNEL_SIDE];
    double sum = 0;
    for (int i = 0; i < side; i++)
        sum += row[i] = i == middle ? 1 : exp(-0.5 * pow((i - middle) / sigma, 2));
    double *weights = g_new(double, (gsize)side *side);
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++)
            weights[y * side + x] = row[y] * row[x] / (sum * sum);
    return weights;
}

gboolean gst_vops_elastic_open(GstVopsElastic *elastic, int width, int height, double sigma,
                               int threads, GError **error)
{
    const int side = (int)(8 * sigma + 1) | 1;
    double *weights = gaussian_weights(side, sigma);
    const VopsShape shape = {VOPS_F32, VOPS_INTERLEAVED, width, height, .channels = 2};
    const VopsConvParams params = {
        shape, shape, {weights, side, side}, .border = VOPS_BORDER_REFLECT101};
    const gboolean is_open =
        gst_vops_check(
            vops_context_create(&elastic->context, &(VopsContextParams){.threads = threads}),
            error) &&
        gst_vops_check(vops_conv_create(&elastic->blur, elastic->context, &params), error) &&
        gst_vops_check(vops_image_alloc(elastic->context, &shape, &elastic->noise), error);
    g_free(weights);
    return is_open;
}

void gst_vops_elastic_close(GstVopsElastic *elastic)
{
    if (!elastic->context)
        return;
    vops_image_free(elastic->context, &elastic->noise);
    g_clear_pointer(&elastic->blur, vops_conv_destroy);
    g_clear_pointer(&elastic->context, vops_context_destroy);
}

/* Each half of a random number is read as a signed share of 2^31. */
static void draw_noise(float *noise, gsize count, guint64 state)
{
    for (gsize i = 0; i < count; i++) {
        const guint64 bits = vops_random_next(&state);
        noise[2 * i] = (float)(gint32)(bits >> 32) * 0x1p-31F;
        noise[2 * i + 1] = (float)(gint32)bits * 0x1p-31F;
    }
}

/* The field is too large for the caches, so the blur writes straight into the result. */
GBytes *gst_vops_elastic_draw(GstVopsElastic *elastic, double alpha, guint64 state, GError **error)
{
    const int width = elastic->noise.shape.width, height = elastic->noise.shape.height;
    const gsize count = (gsize)width * height;
    draw_noise(elastic->noise.data, count, state);
    g_autofree float *positions = g_malloc_n(count, sizeof(float[2]));
    const VopsImage smooth = {positions, elastic->noise.shape};
    if (!gst_vops_check(vops_conv_run(elastic->blur, &elastic->noise, &smooth), error))
        return NULL;
    /* torchvision adds alpha / size to coordinates in which the frame is 2 long. */
    const float gain = (float)(alpha / 2);
    float *position = positions;
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++, position += 2) {
            position[0] = (float)x + gain * position[0];
            position[1] = (float)y + gain * position[1];
        }
    }
    return g_bytes_new_take(g_steal_pointer(&positions), count * sizeof(float[2]));
}
