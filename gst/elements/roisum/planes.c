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
    sum_planes->host = mapper->backend->host;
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
    for (int plane = 0; plane < GST_VOPS_MAX_PLANES; plane++) {
        g_clear_pointer(&sum_planes->plans[plane], vops_roisum_destroy);
        if (sum_planes->downloads[plane].data)
            vops_image_free(sum_planes->host, &sum_planes->downloads[plane]);
    }
    g_clear_pointer(&sum_planes->channel_names, g_strfreev);
}

VopsStatus gst_vops_sum_planes_on_host(GstVopsSumPlanes *sum_planes, const GstVopsMapper *mapper,
                                       int plane, VopsImage *image)
{
    const VopsImage *mapped = &mapper->planes[plane];
    VopsImage *download = &sum_planes->downloads[plane];
    *image = vops_image_resolve(mapped);
    if (mapped->memory == VOPS_HOST)
        return VOPS_OK;
    const VopsStatus status =
        download->data ? VOPS_OK : vops_image_alloc(sum_planes->host, &mapped->shape, download);
    if (status != VOPS_OK)
        return status;
    *image = vops_image_resolve(download);
    return vops_image_download(mapper->backend->context, mapped, download);
}

/* Files one channel of a plane's results under its component. */
static void file_channel(const GstVopsFormat *format, int plane, int channel,
                         const VopsZones *zones, const Tables *found, const Tables *tables)
{
    const int component = gst_vops_format_component(format, plane, channel);
    const int plane_channels = format->planes[plane].shape.channels;
    const gint32 *areas = g_bytes_get_data(zones->areas, NULL);
    for (int item = 0; item < format->batch && component != GST_VOPS_PADDING; item++) {
        for (guint zone = 0; zone < zones->count; zone++) {
            const gsize row = (gsize)item * zones->count + zone;
            const gsize from = row * plane_channels + channel,
                        to = row * format->channels + component;
            tables->sums[to] = found->sums[from];
            tables->means[to] = areas[zone] > 0 ? found->sums[from] / areas[zone] : NAN;
            if (found->variances)
                tables->variances[to] = areas[zone] > 0 ? found->variances[from] : NAN;
        }
    }
}

static VopsZones zones_on_grid(const VopsZones *zones, const GstVopsPlane *grid)
{
    const VopsRect *pixels = g_bytes_get_data(zones->bounds, NULL);
    VopsRect *boxes = g_new(VopsRect, zones->count);
    for (guint i = 0; i < zones->count; i++)
        boxes[i] = vops_rect_samples(pixels[i], grid->subsampling_x, grid->subsampling_y);
    VopsZones samples;
    vops_zones_init(&samples, boxes, zones->count);
    for (guint i = 0; zones->spans && i < zones->count; i++) {
        const GArray *spans = vops_zones_spans(zones, i);
        if (spans)
            vops_zones_set_spans(
                &samples, i, vops_spans_subsample(spans, grid->subsampling_x, grid->subsampling_y));
    }
    return samples;
}

static gsize count_values(const VopsShape *shape, const VopsZones *zones)
{
    return (gsize)shape->batch * zones->count * shape->channels;
}

static Tables new_plane_tables(gsize count, gboolean with_variances)
{
    return (Tables){g_new(double, count), NULL, with_variances ? g_new(double, count) : NULL};
}

/* Each kernel is given an empty zone in the place of the other's, so their results add up. */
static VopsStatus sum_boxes_and_spans(GstVopsSumPlanes *sum_planes, const GstVopsMapper *mapper,
                                      int plane, const VopsZones *zones, const Tables *found)
{
    VopsRect *boxes = g_new0(VopsRect, zones->count);
    VopsSpanList *lists = g_new0(VopsSpanList, zones->count);
    for (guint i = 0; i < zones->count; i++) {
        const VopsZone zone = vops_zones_at(zones, i);
        if (zone.spans)
            lists[i] = (VopsSpanList){(const VopsSpan *)zone.spans->data, zone.n_spans};
        else
            boxes[i] = zone.bounds;
    }
    const gsize count = count_values(&mapper->format.planes[plane].shape, zones);
    const Tables shaped = new_plane_tables(count, found->variances != NULL);
    const VopsSpanSumParams params = {sizeof params, lists, (int)zones->count};
    VopsImage image;
    VopsStatus status = vops_roisum_run(sum_planes->plans[plane], &mapper->planes[plane], boxes,
                                        (int)zones->count, found->sums, found->variances);
    if (status == VOPS_OK)
        status = gst_vops_sum_planes_on_host(sum_planes, mapper, plane, &image);
    if (status == VOPS_OK)
        status = vops_spansum(sum_planes->host, &params, &image, shaped.sums, shaped.variances);
    for (gsize i = 0; i < count && status == VOPS_OK; i++) {
        found->sums[i] += shaped.sums[i];
        if (found->variances)
            found->variances[i] += shaped.variances[i];
    }
    g_free(boxes);
    g_free(lists);
    g_free(shaped.sums);
    g_free(shaped.variances);
    return status;
}

static VopsStatus sum_plane(GstVopsSumPlanes *sum_planes, const GstVopsMapper *mapper, int plane,
                            const VopsZones *pixels, const Tables *tables, gboolean *may_be_rounded)
{
    const GstVopsPlane *grid = &mapper->format.planes[plane];
    const gboolean is_subsampled = grid->subsampling_x * grid->subsampling_y > 1;
    g_auto(VopsZones) samples = is_subsampled ? zones_on_grid(pixels, grid) : (VopsZones){0};
    const VopsZones *zones = is_subsampled ? &samples : pixels;
    const Tables found =
        new_plane_tables(count_values(&grid->shape, zones), tables->variances != NULL);
    VopsStatus status = VOPS_OK;
    if (!suits_kernels(&mapper->format))
        *may_be_rounded = !gst_vops_sum_any_type(&mapper->format.tensor, mapper->tensor.data, zones,
                                                 found.sums, found.variances);
    else if (zones->spans)
        status = sum_boxes_and_spans(sum_planes, mapper, plane, zones, &found);
    else
        status = vops_roisum_run(sum_planes->plans[plane], &mapper->planes[plane],
                                 g_bytes_get_data(zones->bounds, NULL), (int)zones->count,
                                 found.sums, found.variances);
    for (int channel = 0; channel < grid->shape.channels && status == VOPS_OK; channel++)
        file_channel(&mapper->format, plane, channel, zones, &found, tables);
    g_free(found.sums);
    g_free(found.variances);
    return status;
}

static double *new_table(GBytes **bytes, gsize count)
{
    double *table = g_new(double, count);
    *bytes = g_bytes_new_take(table, count * sizeof *table);
    return table;
}

gboolean gst_vops_sum_planes_run(GstVopsSumPlanes *sum_planes, const GstVopsMapper *mapper,
                                 const VopsZones *zones, gboolean with_variances,
                                 GstVopsSums *result, GError **error)
{
    const GstVopsFormat *format = &mapper->format;
    const guint n_boxes = zones->count;
    const gsize count = (gsize)format->batch * n_boxes * format->channels;
    if (count > MAX_VALUES)
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "%u boxes give %zu sums, past the limit of 2^28 a frame", n_boxes,
                             count);
    const Tables tables = {new_table(&result->sums, count), new_table(&result->means, count),
                           with_variances ? new_table(&result->variances, count) : NULL};
    VopsStatus status = VOPS_OK;
    for (int plane = 0; plane < format->n_planes && n_boxes > 0 && status == VOPS_OK; plane++)
        status = sum_plane(sum_planes, mapper, plane, zones, &tables, &result->may_be_rounded);
    return gst_vops_check(status, error);
}

void gst_vops_sums_clear(GstVopsSums *sums)
{
    g_clear_pointer(&sums->sums, g_bytes_unref);
    g_clear_pointer(&sums->means, g_bytes_unref);
    g_clear_pointer(&sums->variances, g_bytes_unref);
}
