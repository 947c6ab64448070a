/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/roisum/anytype.h"

#include <math.h>

#include "frame/samples.h"

/* One item of an interleaved tensor, or one channel of an item of a planar one. */
typedef struct Plane {
    const GstVopsTensor *tensor;
    const guint8 *samples;
    int channels;
    double *row; /* room for one row's values */
} Plane;

static void read_span(const Plane *plane, VopsSpan span)
{
    const GstVopsTensor *tensor = plane->tensor;
    const gsize first = ((gsize)span.y * tensor->width + span.left) * plane->channels;
    gst_vops_samples_read(tensor->type,
                          plane->samples + first * gst_vops_tensor_sample_size(tensor->type),
                          (gsize)(span.right - span.left) * plane->channels, plane->row);
}

/* Gives the largest sum of magnitudes among the channels, which no partial sum has passed. */
static double add_up(const Plane *plane, const VopsZone *zone, double *sums, double *magnitudes)
{
    double largest = 0;
    for (int channel = 0; channel < plane->channels; channel++)
        sums[channel] = magnitudes[channel] = 0;
    for (int i = 0; i < zone->n_spans; i++) {
        const VopsSpan span = vops_zone_span(zone, i);
        read_span(plane, span);
        for (int channel = 0; channel < plane->channels; channel++) {
            double sum = 0, magnitude = 0;
            for (int x = 0; x < span.right - span.left; x++) {
                const double value = plane->row[x * plane->channels + channel];
                sum += value;
                magnitude += fabs(value);
            }
            sums[channel] += sum;
            magnitudes[channel] += magnitude;
            largest = MAX(largest, magnitudes[channel]);
        }
    }
    return largest;
}

static void find_variances(const Plane *plane, const VopsZone *zone, const double *sums,
                           double *variances)
{
    const double area = MAX(zone->area, 1);
    for (int channel = 0; channel < plane->channels; channel++)
        variances[channel] = 0;
    for (int i = 0; i < zone->n_spans; i++) {
        const VopsSpan span = vops_zone_span(zone, i);
        read_span(plane, span);
        for (int channel = 0; channel < plane->channels; channel++) {
            const double mean = sums[channel] / area;
            double squares = 0;
            for (int x = 0; x < span.right - span.left; x++) {
                const double deviation = plane->row[x * plane->channels + channel] - mean;
                squares += deviation * deviation;
            }
            variances[channel] += squares / area;
        }
    }
}

gboolean gst_vops_sum_any_type(const GstVopsTensor *tensor, const void *samples,
                               const VopsZones *zones, double *sums, double *variances)
{
    const int channels = tensor->layout == GST_VOPS_LAYOUT_HWC ? tensor->channels : 1;
    const gsize plane_bytes =
        gst_vops_tensor_sample_size(tensor->type) * tensor->width * tensor->height * channels;
    double *row = g_new(double, (gsize)tensor->width *channels);
    double *magnitudes = g_new(double, channels);
    Plane plane = {tensor, samples, channels, row};
    double largest = 0;
    for (int item = 0; item < tensor->batch; item++) {
        for (int first = 0; first < tensor->channels; first += channels) {
            for (guint i = 0; i < zones->count; i++) {
                const VopsZone zone = vops_zones_at(zones, i);
                const gsize at = ((gsize)item * zones->count + i) * tensor->channels + first;
                largest = fmax(largest, add_up(&plane, &zone, sums + at, magnitudes));
                if (variances)
                    find_variances(&plane, &zone, sums + at, variances + at);
            }
            plane.samples += plane_bytes;
        }
    }
    g_free(row);
    g_free(magnitudes);
    return gst_vops_tensor_is_float(tensor->type) || largest < GST_VOPS_EXACT_LIMIT;
}
