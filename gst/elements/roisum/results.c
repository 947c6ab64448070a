/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/roisum/results.h"

#include "meta/common.h"
#include "meta/results.h"

void gst_vops_sum_results_clear(GstVopsSumResults *results)
{
    gst_vops_sums_clear(&results->sums);
    g_clear_pointer(&results->occupancy.class_areas, g_array_unref);
    g_clear_pointer(&results->occupancy.box_counts, g_array_unref);
    g_clear_pointer(&results->occupancy.box_labels, g_strfreev);
}

static const void *data_of(GBytes *bytes)
{
    return bytes ? g_bytes_get_data(bytes, NULL) : NULL;
}

VopsSumTable gst_vops_sum_results_table(const GstVopsSumResults *results)
{
    const GstVopsFormat *format = results->format;
    return (VopsSumTable){
        .stamp = results->stamp,
        .items = format->batch,
        .channels = format->channels,
        .n_boxes = results->zones->count,
        .is_integer = !format->is_tensor || !gst_vops_tensor_is_float(format->tensor.type),
        .boxes = results->boxes,
        .pixels = data_of(results->zones->bounds),
        .areas = data_of(results->zones->areas),
        .sums = data_of(results->sums.sums),
        .means = data_of(results->sums.means),
        .variances = data_of(results->sums.variances),
        .occupancy = results->occupancy,
    };
}

static void describe_names(const GstVopsSumResults *results, GstStructure *fields)
{
    const guint count = results->zones->count;
    guint unnamed = 0;
    while (unnamed < count && !results->boxes[unnamed].label)
        unnamed++;
    if (unnamed == count)
        return;
    const char **names = g_new0(const char *, count + 1);
    for (guint i = 0; i < count; i++)
        names[i] = results->boxes[i].label ? g_quark_to_string(results->boxes[i].label) : "";
    gst_structure_set(fields, "names", G_TYPE_STRV, names, NULL);
    g_free(names);
}

static void describe_class_names(const VopsClasses *classes, GstStructure *fields)
{
    const char **names = g_new0(const char *, classes->names->len + 1);
    for (guint id = 0; id < classes->names->len; id++)
        names[id] = classes->names->pdata[id] ? classes->names->pdata[id] : "";
    gst_structure_set(fields, "class-names", G_TYPE_STRV, names, NULL);
    g_free(names);
}

static void set_rows(GstStructure *fields, const char *field, GArray *rows)
{
    const gsize size = (gsize)rows->len * g_array_get_element_size(rows);
    gst_vops_results_take_table(fields, field, g_bytes_new(rows->data, size));
}

static void describe_occupancy(const VopsOccupancy *occupancy, GstStructure *fields)
{
    if (occupancy->class_areas)
        set_rows(fields, "class-areas", occupancy->class_areas);
    if (occupancy->class_areas && occupancy->classes->names->len > 0)
        describe_class_names(occupancy->classes, fields);
    if (occupancy->box_counts) {
        set_rows(fields, "box-counts", occupancy->box_counts);
        gst_structure_set(fields, "box-labels", G_TYPE_STRV, occupancy->box_labels, NULL);
    }
}

void gst_vops_sum_results_describe(const GstVopsSumResults *results, GstStructure *fields)
{
    const GstVopsFormat *format = results->format;
    const GstVopsFixedZones *fixed = results->fixed;
    gst_structure_set(fields, "n-items", G_TYPE_INT, format->batch, "n-rois", G_TYPE_INT,
                      results->zones->count, "n-channels", G_TYPE_INT, format->channels, "boxes",
                      G_TYPE_BYTES, results->zones->bounds, "areas", G_TYPE_BYTES,
                      results->zones->areas, "sums", G_TYPE_BYTES, results->sums.sums, "means",
                      G_TYPE_BYTES, results->sums.means, NULL);
    if (results->sums.variances)
        gst_structure_set(fields, "variances", G_TYPE_BYTES, results->sums.variances, NULL);
    gst_structure_set(fields, "own-boxes", G_TYPE_BOOLEAN, fixed != NULL, NULL);
    gst_vops_meta_set_frame(fields, format->width, format->height);
    if (fixed && fixed->points)
        gst_structure_set(fields, "points", G_TYPE_BYTES, fixed->points, "point-counts",
                          G_TYPE_BYTES, fixed->point_counts, NULL);
    describe_names(results, fields);
    describe_occupancy(&results->occupancy, fields);
    if (results->stamp.source)
        gst_structure_set(fields, "source", G_TYPE_STRING, results->stamp.source, NULL);
    if (results->stamp.time)
        gst_structure_set(fields, "time", G_TYPE_STRING, results->stamp.time, "clock",
                          G_TYPE_STRING, results->stamp.clock, NULL);
}

GstStructure *gst_vops_sum_results_params(guint index, gpointer data)
{
    const GstVopsSumResults *results = data;
    const GstVopsSums *sums = &results->sums;
    const gsize size = results->format->channels * sizeof(double), offset = index * size;
    GstStructure *params =
        gst_structure_new("roisum", "n-channels", G_TYPE_INT, results->format->channels, "area",
                          G_TYPE_INT, vops_zones_at(results->zones, index).area, NULL);
    gst_vops_results_take_table(params, "sum", g_bytes_new_from_bytes(sums->sums, offset, size));
    gst_vops_results_take_table(params, "mean", g_bytes_new_from_bytes(sums->means, offset, size));
    if (sums->variances)
        gst_vops_results_take_table(params, "variance",
                                    g_bytes_new_from_bytes(sums->variances, offset, size));
    return params;
}
