/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/roisum/planes.h"

#include <math.h>

#include "elements/roisum/anytype.h"
#include "model/pixels.h"
#include "util/error.h"

/* A million boxes of 4,096 channels are each within their limit, but would take 32 GB a table. */
#define MAX_VALUES (1 << 28)

typedef struct Tables {
    double *sums, *means, *variances;
} Tables;

static GStrv name_channels(const GstVopsFormat *format)
{
    GStrv names = g_new0(char *, format->channels + 1);
    const char *letters =
        !format->is_tensor && GST_VIDEO_INFO_IS_RGB(&format->video) ? "RGBA" : "YUVA";
    for (int channel = 0; channel < format->channels; channel++)
        names[channel] =
            format->is_tensor ? g_strdup_printf("%d", channel) : g_strndup(letters + channel, 1);
    return names;
}

static gboolean suits_kernels(const GstVopsFormat *format)
{
    return !format->is_tensor || format->tensor.type <= GST_VOPS_TENSOR_FLOAT32;
}

gboolean gst_vops_sum_planes_plan(GstVopsSumPlanes *sum_planes, const GstVopsMapper *mapper,
                                  VopsRoiSumMethod method, GError **error)
{
    sum_planes->channel_names = name_channels(&mapper->format);
    if (!suits_kernels(&mapper->format))
        return TRUE;
    VopsStatus status = VOPS_OK;
    for (int plane = 0; plane < mapper->format.n_planes && status == VOPS_OK; plane++)
        status =
            vops_roisum_create(&sum_planes->plans[plane], mapper->backend->context,
                               &(VopsRoiSumParams){mapper->format.planes[plane].shape, method});
    return gst_vops_check(status, error);
}

void gst_vops_sum_planes_clear(GstVopsSumPlanes *sum_planes)
{
    for (int plane = 0; plane < GST_VOPS_MAX_PLANES; plane++)
        g_clear_pointer(&sum_planes->plans[plane], vops_roisum_destroy);
    g_clear_pointer(&sum_planes->channel_names, g_strfreev);
}

/* Files one channel of a plane's results under its component. */
static void file_channel(const GstVopsFormat *format, int plane, int channel, const VopsRect *boxes,
                         guint n_boxes, const Tables *found, const Tables *tables)
{
    const int component = gst_vops_format_component(format, plane, channel);
    const int plane_channels = format->planes[plane].shape.channels;
    for (int item = 0; item < format->batch && component != GST_VOPS_PADDING; item++) {
        for (guint box = 0; box < n_boxes; box++) {
            const gsize row = (gsize)item * n_boxes + box;
            const gsize from = row * plane_channels + channel,
                        to = row * format->channels + component;
            const double area = (double)boxes[box].width * boxes[box].height;
            tables->sums[to] = found->sums[from];
            tables->means[to] = area > 0 ? found->sums[from] / area : NAN;
            if (found->variances)
                tables->variances[to] = area > 0 ? found->variances[from] : NAN;
        }
    }
}

static VopsStatus sum_plane(GstVopsSumPlanes *sum_planes, const GstVopsMapper *mapper, int plane,
                            const VopsRect *pixels, guint n_boxes, const Tables *tables,
                            gboolean *may_be_rounded)
{
    const GstVopsPlane *grid = &mapper->format.planes[plane];
    VopsRect *boxes = g_new(VopsRect, n_boxes);
    for (guint i = 0; i < n_boxes; i++)
        boxes[i] = vops_rect_samples(pixels[i], grid->subsampling_x, grid->subsampling_y);
    const gsize count = (gsize)grid->shape.batch * n_boxes * grid->shape.channels;
    double *sums = g_new(double, count);
    double *variances = tables->variances ? g_new(double, count) : NULL;
    VopsStatus status = VOPS_OK;
    if (suits_kernels(&mapper->format))
        status = vops_roisum_run(sum_planes->plans[plane], &mapper->planes[plane], boxes,
                                 (int)n_boxes, sums, variances);
    else
        *may_be_rounded = !gst_vops_sum_any_type(&mapper->format.tensor, mapper->tensor.data, boxes,
                                                 n_boxes, sums, variances);
    for (int channel = 0; channel < grid->shape.channels && status == VOPS_OK; channel++)
        file_channel(&mapper->format, plane, channel, boxes, n_boxes,
                     &(Tables){sums, NULL, variances}, tables);
    g_free(boxes);
    g_free(sums);
    g_free(variances);
    return status;
}

static double *new_table(GBytes **bytes, gsize count)
{
    double *table = g_new(double, count);
    *bytes = g_bytes_new_take(table, count * sizeof *table);
    return table;
}

gboolean gst_vops_sum_planes_run(GstVopsSumPlanes *sum_planes, const GstVopsMapper *mapper,
                                 const VopsRect *boxes, guint n_boxes, gboolean with_variances,
                                 GstVopsSums *result, GError **error)
{
    const GstVopsFormat *format = &mapper->format;
    const gsize count = (gsize)format->batch * n_boxes * format->channels;
    if (count > MAX_VALUES)
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "%u boxes give %zu sums, past the limit of 2^28 a frame", n_boxes,
                             count);
    const Tables tables = {new_table(&result->sums, count), new_table(&result->means, count),
                           with_variances ? new_table(&result->variances, count) : NULL};
    VopsStatus status = VOPS_OK;
    for (int plane = 0; plane < format->n_planes && n_boxes > 0 && status == VOPS_OK; plane++)
        status =
            sum_plane(sum_planes, mapper, plane, boxes, n_boxes, &tables, &result->may_be_rounded);
    return gst_vops_check(status, error);
}

void gst_vops_sums_clear(GstVopsSums *sums)
{
    g_clear_pointer(&sums->sums, g_bytes_unref);
    g_clear_pointer(&sums->means, g_bytes_unref);
    g_clear_pointer(&sums->variances, g_bytes_unref);
}
