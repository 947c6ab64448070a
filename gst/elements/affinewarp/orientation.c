/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/affinewarp/orientation.h"

#include "util/error.h"

/* The upper left 2x2 of each method's matrix. */
static const int turns[][2][2] = {
    [GST_VIDEO_ORIENTATION_IDENTITY] = {{1, 0}, {0, 1}},
    [GST_VIDEO_ORIENTATION_90R] = {{0, -1}, {1, 0}},
    [GST_VIDEO_ORIENTATION_180] = {{-1, 0}, {0, -1}},
    [GST_VIDEO_ORIENTATION_90L] = {{0, 1}, {-1, 0}},
    [GST_VIDEO_ORIENTATION_HORIZ] = {{-1, 0}, {0, 1}},
    [GST_VIDEO_ORIENTATION_VERT] = {{1, 0}, {0, -1}},
    [GST_VIDEO_ORIENTATION_UL_LR] = {{0, 1}, {1, 0}},
    [GST_VIDEO_ORIENTATION_UR_LL] = {{0, -1}, {-1, 0}},
};

static GstEvent *as_upright(GstEvent *event, const GstTagList *tags)
{
    GstTagList *upright = gst_tag_list_copy(tags);
    gst_tag_list_add(upright, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION, "rotate-0", NULL);
    GstEvent *replacement = gst_event_new_tag(upright);
    gst_event_set_seqnum(replacement, gst_event_get_seqnum(event));
    gst_event_unref(event);
    return replacement;
}

GstEvent *gst_vops_orientation_follow(GstVopsOrientation *orientation, gpointer element,
                                      GstEvent *event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START)
        orientation->stream_has_tag = FALSE;
    if (GST_EVENT_TYPE(event) != GST_EVENT_TAG)
        return event;
    GstTagList *tags;
    gst_event_parse_tag(event, &tags);
    const char *text = NULL;
    GstVideoOrientationMethod method = GST_VIDEO_ORIENTATION_IDENTITY;
    if (gst_tag_list_peek_string_index(tags, GST_TAG_IMAGE_ORIENTATION, 0, &text) &&
        !gst_video_orientation_from_tag(tags, &method)) {
        gst_vops_warn(element, "the image-orientation \"%s\" is not known, and is not followed",
                      text);
        return event;
    }
    /* A file's list replaces its last one, but elements send further lists for the same stream. */
    if (gst_tag_list_get_scope(tags) == GST_TAG_SCOPE_GLOBAL) {
        orientation->of_file = method;
    } else if (text) {
        orientation->of_stream = method;
        orientation->stream_has_tag = TRUE;
    }
    if (!text)
        return event;
    GST_VOPS_INFO(element, "the image-orientation is %s", text);
    return as_upright(event, tags);
}

static GstVideoOrientationMethod method_of(const GstVopsOrientation *orientation)
{
    return orientation->stream_has_tag ? orientation->of_stream : orientation->of_file;
}

gboolean gst_vops_orientation_swaps_axes(const GstVopsOrientation *orientation)
{
    return turns[method_of(orientation)][0][0] == 0;
}

VopsMatrix gst_vops_orientation_matrix(const GstVopsOrientation *orientation, int width, int height)
{
    VopsMatrix matrix = vops_matrix_identity();
    for (int axis = 0; axis < 2; axis++) {
        const int *row = turns[method_of(orientation)][axis];
        matrix.m[axis][0] = row[0];
        matrix.m[axis][1] = row[1];
        matrix.m[axis][2] = (row[0] < 0 ? width : 0) + (row[1] < 0 ? height : 0);
    }
    return matrix;
}
