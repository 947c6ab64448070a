/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/labeldec/wayback.h"

#include "meta/labels.h"
#include "model/classes.h"
#include "util/error.h"

static int keep_shape(int side, int other, int new_other)
{
    return new_other ? (int)fmin(fmax(round((double)side * new_other / other), 1), G_MAXINT) : side;
}

void gst_vops_label_size(int *width, int *height, int asked_width, int asked_height)
{
    const int new_width = asked_width ? asked_width : keep_shape(*width, *height, asked_height);
    *height = asked_height ? asked_height : keep_shape(*height, *width, asked_width);
    *width = new_width;
}

gboolean gst_vops_way_back_plan(GstVopsWayBack *way, GstBuffer *input, int item, int width,
                                int height, int asked_width, int asked_height, GError **error)
{
    GstVopsSource frame;
    if (!gst_vops_source_read_output(input, item, width, height, &frame, error)) {
        g_prefix_error(error, "coordinates=source: ");
        return FALSE;
    }
    int out_width = frame.back.out_width, out_height = frame.back.out_height;
    way->source = gst_vops_source_of_itself(out_width, out_height);
    way->source.is_recorded = frame.is_recorded;
    gst_vops_label_size(&out_width, &out_height, asked_width, asked_height);
    gst_vops_source_stretch(&way->source, out_width, out_height);
    if (!gst_vops_projection_init(&way->projection, &frame, &way->source, error))
        return FALSE;
    way->source.shown = way->projection.reached;
    return TRUE;
}

int gst_vops_void_id(int ignore_index, VopsSampleType type, int top)
{
    if (ignore_index >= 0 && (type == VOPS_U16 || ignore_index <= G_MAXUINT8))
        return ignore_index;
    return type == VOPS_U16 && top >= VOPS_USUAL_IGNORE_INDEX ? G_MAXUINT16
                                                              : VOPS_USUAL_IGNORE_INDEX;
}

void gst_vops_way_back_keep(GstBuffer *labels, GstBuffer *input, int item, int width, int height)
{
    GstVopsLabels made;
    gst_vops_labels_get(labels, &made);
    GstVopsSource source;
    if (!gst_vops_source_read_output(input, item, width, height, &source, NULL)) {
        gst_vops_source_write_stale(labels, made.width, made.height);
    } else if (source.is_recorded) {
        gst_vops_source_stretch(&source, made.width, made.height);
        gst_vops_source_write(&source, labels);
    }
}
