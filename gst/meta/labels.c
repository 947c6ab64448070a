/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/labels.h"

#include "meta/common.h"
#include "util/error.h"

gboolean gst_vops_labels_get(GstBuffer *buffer, GstVopsLabels *labels)
{
    const GstStructure *fields = gst_vops_meta_first(buffer, GST_VOPS_LABELS_META);
    return fields &&
           gst_structure_get(fields, "width", G_TYPE_INT, &labels->width, "height", G_TYPE_INT,
                             &labels->height, "depth", G_TYPE_INT, &labels->depth, "ignore-index",
                             G_TYPE_INT, &labels->ignore_index, NULL);
}

static GstStructure *fields_to_write(GstBuffer *buffer)
{
    GstStructure *fields = gst_vops_meta_first(buffer, GST_VOPS_LABELS_META);
    return fields ? fields : gst_vops_meta_add(buffer, GST_VOPS_LABELS_META);
}

void gst_vops_labels_set(GstBuffer *buffer, const GstVopsLabels *labels)
{
    gst_structure_set(fields_to_write(buffer), "width", G_TYPE_INT, labels->width, "height",
                      G_TYPE_INT, labels->height, "depth", G_TYPE_INT, labels->depth,
                      "ignore-index", G_TYPE_INT, labels->ignore_index, NULL);
}

void gst_vops_labels_set_decoding(GstBuffer *buffer, const char *map, double threshold)
{
    gst_structure_set(fields_to_write(buffer), "map", G_TYPE_STRING, map, "threshold",
                      G_TYPE_DOUBLE, threshold, NULL);
}

const char *gst_vops_labels_get_decoding(GstBuffer *buffer, double *threshold)
{
    const GstStructure *fields = gst_vops_meta_first(buffer, GST_VOPS_LABELS_META);
    *threshold = 0;
    if (!fields)
        return NULL;
    gst_structure_get_double(fields, "threshold", threshold);
    return gst_structure_get_string(fields, "map");
}

gboolean gst_vops_labels_check(GstBuffer *buffer, int width, int height, int depth, GError **error)
{
    GstVopsLabels made;
    if (!gst_vops_labels_get(buffer, &made))
        return TRUE;
    if (made.width != width || made.height != height)
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "the labels were made at %dx%d and are now %dx%d: an element such as "
                             "videoscale blends class ids; resize them with regionresize",
                             made.width, made.height, width, height);
    if (made.depth != depth)
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "the labels were made with %d bits and now have %d: an element such "
                             "as videoconvert scales class ids; leave it out",
                             made.depth, depth);
    return TRUE;
}
