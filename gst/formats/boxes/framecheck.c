/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/framecheck.h"

#include "formats/boxes/fields.h"
#include "util/error.h"

static VopsBox scaled(const VopsBox *box, double scale)
{
    return (VopsBox){box->x * scale, box->y * scale, box->width * scale, box->height * scale};
}

static gboolean look_like_shares(const VopsBox *boxes, guint count, double scale)
{
    VopsShareCount as_given = {0}, as_used = {0};
    for (guint i = 0; i < count; i++) {
        const VopsBox box = scaled(&boxes[i], scale);
        vops_share_count_add(&as_given, &boxes[i]);
        vops_share_count_add(&as_used, &box);
    }
    return vops_share_count_is_all(&as_given) && vops_share_count_is_all(&as_used);
}

static gboolean is_outside(const VopsBox *box, int width, int height)
{
    return box->x >= width || box->y >= height || box->x + box->width <= 0 ||
           box->y + box->height <= 0;
}

/* A box may be meant to reach past an edge, but not past one that has moved inwards since. */
static gboolean is_newly_cut(const VopsBox *box, const VopsFrameCheck *before, int width,
                             int height)
{
    return (width < before->width && box->x + box->width > width) ||
           (height < before->height && box->y + box->height > height);
}

static GError *check_edges(const VopsFrameCheck *before, const VopsBox *boxes, guint count,
                           double scale, int width, int height)
{
    GError *warning = NULL;
    for (guint i = 0; i < count && !warning; i++) {
        const VopsBox box = scaled(&boxes[i], scale);
        if (box.width == 0 || box.height == 0)
            continue;
        const gboolean is_lost = is_outside(&box, width, height);
        if (is_lost || is_newly_cut(&box, before, width, height))
            GST_VOPS_SET_ERROR(
                &warning, STREAM, FORMAT,
                "box %u, " GST_VOPS_BOX_FORMAT ", lies %s outside the frame of %dx%d", i + 1,
                GST_VOPS_BOX_ARGS(box), is_lost ? "wholly" : "partly", width, height);
    }
    if (warning && (width < before->width || height < before->height))
        gst_vops_error_append(&warning,
                              ", which was %dx%d before. Boxes in pixels do not follow the frame's "
                              "size; put regionresize first to keep that size fixed",
                              before->width, before->height);
    return warning;
}

GError *vops_frame_check_boxes(VopsFrameCheck *check, const VopsBox *boxes, guint count,
                               double scale, int width, int height)
{
    GError *warning = NULL;
    if (!check->has_warned_of_shares && look_like_shares(boxes, count, scale)) {
        check->has_warned_of_shares = TRUE;
        GST_VOPS_SET_ERROR(&warning, LIBRARY, SETTINGS,
                           "the boxes look like fractions of the frame's size, but rois is in "
                           "pixels, so each covers one pixel at most. Give pixels, or put the "
                           "fractions in a file of boxes, where they are scaled to the frame");
    } else if (!check->has_warned_of_edges && width > 0) {
        warning = check_edges(check, boxes, count, scale, width, height);
        check->has_warned_of_edges = warning != NULL;
    }
    check->width = width;
    check->height = height;
    return warning;
}
