/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/aligner.h"

#include "meta/movebox.h"
#include "util/error.h"

const GEnumValue gst_vops_geometries[] = {
    {GST_VOPS_GEOMETRY_AUTO,
     "Act as source, unless the sizes show that one frame was made from the other.", "auto"},
    {GST_VOPS_GEOMETRY_SOURCE,
     "Line the frames up through their original picture, by undoing each crop, letterbox and warp.",
     "source"},
    {GST_VOPS_GEOMETRY_FRAME, "Stretch one frame over the other, including any padding.", "frame"},
    {0},
};

enum {
    MOVED,
    TARGET,
};

void gst_vops_aligner_init(GstVopsAligner *aligner, gpointer element, const char *moved_pad,
                           const char *target_pad)
{
    *aligner = (GstVopsAligner){element, .pad_names = {moved_pad, target_pad}};
}

void gst_vops_aligner_clear(GstVopsAligner *aligner)
{
    gst_vops_mask_mover_clear(&aligner->mask_mover);
}

static gboolean read_record(GstVopsAligner *aligner, int side, GstVopsAlignedFrame frame,
                            GstVopsSource *source)
{
    GError *warning = NULL;
    if (gst_vops_source_read_output(frame.buffer, frame.item, frame.width, frame.height, source,
                                    &warning))
        return TRUE;
    g_prefix_error(&warning, "%s is stretched over %s as it is, which may misplace it. On %s: ",
                   aligner->pad_names[MOVED], aligner->pad_names[TARGET], aligner->pad_names[side]);
    gst_vops_warn_once(aligner->element, &aligner->warned_of_record[side], warning);
    return FALSE;
}

/* One frame was cropped, padded or warped, and the other was not. That other is usually the source.
 * But it may also be a model's output that has lost its metas, or a file that was prepared in the
 * same way, and then it matches the changed frame. Only its size can tell which. */
static gboolean plain_is_source(GstVopsAligner *aligner, int changed_side,
                                const GstVopsMove *changed, const GstVopsMove *plain)
{
    const int width = plain->out_width, height = plain->out_height;
    const gboolean fits_source =
        gst_vops_is_same_shape(width, height, changed->out_width, changed->out_height);
    const gboolean fits_frame =
        gst_vops_is_same_shape(width, height, changed->in_width, changed->in_height);
    if (fits_source != fits_frame)
        return fits_source;
    if (!fits_source)
        return changed_side == MOVED;
    const gboolean is_source_size = width == changed->out_width && height == changed->out_height;
    const gboolean is_frame_size = width == changed->in_width && height == changed->in_height;
    if (is_source_size && !is_frame_size)
        return TRUE;
    const gboolean is_source = is_source_size || (!is_frame_size && changed_side == MOVED);
    if (!aligner->warned_of_doubt)
        gst_vops_warn(aligner->element,
                      "%s was cropped or warped, and %s was not. The size of the latter fits the "
                      "picture both before and after that change, so it is assumed to match %s. "
                      "Set geometry=source or geometry=frame to say which is meant",
                      aligner->pad_names[changed_side], aligner->pad_names[!changed_side],
                      is_source ? "the source" : "the changed frame");
    aligner->warned_of_doubt = TRUE;
    return is_source;
}

static gboolean share_a_source(GstVopsAligner *aligner, const GstVopsMove *moved,
                               const GstVopsMove *target)
{
    if (gst_vops_move_is_stretch(moved) == gst_vops_move_is_stretch(target))
        return TRUE;
    return gst_vops_move_is_stretch(target) ? plain_is_source(aligner, MOVED, moved, target)
                                            : plain_is_source(aligner, TARGET, target, moved);
}

static gboolean is_stretch(const GstVopsAlignment *alignment)
{
    if (gst_vops_source_is_plain(&alignment->moved) && gst_vops_source_is_plain(&alignment->target))
        return TRUE;
    /* Two frames that were changed alike have their padding in the same place. */
    return gst_vops_move_is_idle(&alignment->projection.move) &&
           gst_vops_alignment_reaches_picture(alignment);
}

gboolean gst_vops_alignment_reaches_picture(const GstVopsAlignment *alignment)
{
    return gst_vops_projection_reaches_picture(&alignment->projection, &alignment->target.shown);
}

gboolean gst_vops_aligner_align(GstVopsAligner *aligner, GstVopsGeometry geometry,
                                GstVopsAlignedFrame moved, GstVopsAlignedFrame target,
                                GstVopsAlignment *alignment, GError **error)
{
    const gboolean goes_by_records =
        geometry != GST_VOPS_GEOMETRY_FRAME &&
        read_record(aligner, MOVED, moved, &alignment->moved) &&
        read_record(aligner, TARGET, target, &alignment->target) &&
        (geometry == GST_VOPS_GEOMETRY_SOURCE ||
         share_a_source(aligner, &alignment->moved.back, &alignment->target.back));
    if (!goes_by_records) {
        alignment->moved = gst_vops_source_of_itself(moved.width, moved.height);
        alignment->target = gst_vops_source_of_itself(target.width, target.height);
    }
    if (!gst_vops_projection_init(&alignment->projection, &alignment->moved, &alignment->target,
                                  error))
        return FALSE;
    alignment->is_stretch = is_stretch(alignment);
    return TRUE;
}
