/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The results of roisum and segconfmat, and the shapes of their tables. */
#include "meta/results.h"

#include "api/private.h"

/* A table's sides are either the values of other fields, or any number of rows of one size. */
typedef struct Table {
    const char *field;
    VisionOpsNumber number;
    const char *sides[4];
    gsize row_bytes;
    int columns;
} Table;

static const Table tables[] = {
    {"sums", VISIONOPS_NUMBER_FLOAT64, .sides = {"n-items", "n-rois", "n-channels"}},
    {"means", VISIONOPS_NUMBER_FLOAT64, .sides = {"n-items", "n-rois", "n-channels"}},
    {"variances", VISIONOPS_NUMBER_FLOAT64, .sides = {"n-items", "n-rois", "n-channels"}},
    {"boxes", VISIONOPS_NUMBER_INT32, .row_bytes = 4 * sizeof(gint32), .columns = 4},
    {"areas", VISIONOPS_NUMBER_INT32, .sides = {"n-rois"}},
    {"class-areas", VISIONOPS_NUMBER_INT32, .row_bytes = 4 * sizeof(gint32), .columns = 4},
    {"box-counts", VISIONOPS_NUMBER_INT32, .row_bytes = 3 * sizeof(gint32), .columns = 3},
    {"points", VISIONOPS_NUMBER_FLOAT64, .row_bytes = 2 * sizeof(double), .columns = 2},
    {"point-counts", VISIONOPS_NUMBER_INT32, .sides = {"n-rois"}},

    /* The param that roisum adds to a ROI meta */
    {"sum", VISIONOPS_NUMBER_FLOAT64, .sides = {"n-channels"}},
    {"mean", VISIONOPS_NUMBER_FLOAT64, .sides = {"n-channels"}},
    {"variance", VISIONOPS_NUMBER_FLOAT64, .sides = {"n-channels"}},

    {"matrix", VISIONOPS_NUMBER_UINT64, .sides = {"n-classes", "n-classes"}},
    {"missed", VISIONOPS_NUMBER_UINT64, .sides = {"n-classes"}},
};

static VisionOpsArray *array_of_table(const Table *table, const GstStructure *results,
                                      GBytes *bytes, GError **error)
{
    if (table->columns > 0) {
        const int rows = (int)(g_bytes_get_size(bytes) / table->row_bytes);
        return visionops_array_new(table->number, (int[]){rows, table->columns}, 2, bytes, error);
    }
    int shape[G_N_ELEMENTS(table->sides)] = {0};
    guint n_sides = 0;
    for (; table->sides[n_sides]; n_sides++)
        gst_structure_get_int(results, table->sides[n_sides], &shape[n_sides]);
    return visionops_array_new(table->number, shape, n_sides, bytes, error);
}

/**
 * visionops_get_table:
 *
 * Returns: (transfer full):
 */
VisionOpsArray *visionops_get_table(const GstStructure *results, const char *field, GError **error)
{
    GBytes *bytes = gst_vops_meta_bytes(results, field);
    for (gsize i = 0; bytes && i < G_N_ELEMENTS(tables); i++)
        if (g_str_equal(tables[i].field, field))
            return array_of_table(&tables[i], results, bytes, error);
    (void)VISIONOPS_FAIL(error, "The structure %s has no table of results named %s.",
                         gst_structure_get_name(results), field);
    return NULL;
}

/* NULL if the element leaves no results. */
static const char *meta_of(const char *element)
{
    if (g_str_equal(element, "roisum"))
        return GST_VOPS_ROI_SUMS_META;
    return g_str_equal(element, "segconfmat") ? GST_VOPS_SCORES_META : NULL;
}

/**
 * visionops_frame_get_results:
 *
 * Returns: (transfer full) (nullable):
 */
GstStructure *visionops_frame_get_results(const VisionOpsFrame *frame, const char *element)
{
    const char *meta = meta_of(element);
    g_return_val_if_fail(meta, NULL);
    const GstStructure *fields = gst_vops_meta_first(frame->buffer, meta);
    if (!fields)
        return NULL;
    GstStructure *results = gst_structure_copy(fields);
    gst_structure_set_name(results, element);
    return results;
}

gboolean visionops_frame_attach_results(VisionOpsFrame *frame, const GstStructure *results,
                                        GError **error)
{
    const char *name = gst_structure_get_name(results), *meta = meta_of(name);
    if (!meta)
        return VISIONOPS_FAIL(error, "Results must be named roisum or segconfmat, not %s.", name);
    gst_vops_results_attach(results, visionops_frame_make_writable(frame), meta);
    return TRUE;
}
