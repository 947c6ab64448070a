/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading and attaching the masks of a whole frame. */
#include "api/private.h"
#include "meta/movemask.h"

static GstVopsMaskKind own_kind(VisionOpsMaskKind kind)
{
    return kind == VISIONOPS_MASK_KIND_INSTANCE ? GST_VOPS_MASK_INSTANCE : GST_VOPS_MASK_CLASS;
}

gboolean visionops_masks_flatten(const GstVopsMask *masks, guint count, const GstVopsMove *move,
                                 GstVopsMask *flat, GError **error)
{
    const int blank = gst_vops_mask_blank(masks);
    VopsShape shape = {blank > G_MAXUINT8 ? VOPS_U16 : VOPS_U8, .width = move->out_width,
                       .height = move->out_height};
    for (guint i = 0; i < count; i++)
        if (masks[i].image.shape.type == VOPS_U16)
            shape.type = VOPS_U16;
    if (vops_shape_check(&shape) != VOPS_OK)
        return VISIONOPS_FAIL(error, "The source's size cannot be used: %s", vops_last_error());
    *flat = (GstVopsMask){masks->kind, masks->ignore_index, {0, 0, shape.width, shape.height}};
    gst_vops_mask_alloc(flat, shape.type, shape.width, shape.height);
    g_auto(GstVopsMaskMover) mover = {0};
    GError *cause = NULL;
    gst_vops_mask_mover_flatten(&mover, masks, count, move, blank, &flat->image, &cause);
    return visionops_pass_on(cause, error);
}

/**
 * visionops_frame_get_mask:
 * @blank: (out) (optional):
 *
 * Returns: (transfer full) (nullable):
 */
VisionOpsArray *visionops_frame_get_mask(const VisionOpsFrame *frame, VisionOpsMaskKind kind,
                                         VisionOpsCoordinates coordinates, int *blank,
                                         GError **error)
{
    GstVopsMove move;
    if (!visionops_frame_find_move(frame, 0, coordinates, &move, error))
        return NULL;
    GError *stale = NULL;
    g_autoptr(GArray) masks =
        gst_vops_masks_read(frame->buffer, frame->width, frame->height, &stale);
    gst_vops_masks_keep_kind(masks, own_kind(kind));
    g_auto(GstVopsMask) flat = {0};
    if (!visionops_pass_on(stale, error) || masks->len == 0 ||
        !visionops_masks_flatten((const GstVopsMask *)masks->data, masks->len, &move, &flat, error))
        return NULL;
    if (blank)
        *blank = gst_vops_mask_blank(&flat);
    return visionops_array_of_mask(&flat);
}

gboolean visionops_frame_attach_mask(VisionOpsFrame *frame, VisionOpsMaskKind kind,
                                     VisionOpsArray *mask, int ignore_index, GError **error)
{
    g_auto(GstVopsMask) own = {0};
    if (!visionops_frame_check_size(frame, error) ||
        !visionops_array_to_mask(mask, frame->width, frame->height, &own, error))
        return FALSE;
    const int highest = own.image.shape.type == VOPS_U8 ? G_MAXUINT8 : G_MAXUINT16;
    if (ignore_index < -1 || ignore_index > highest)
        return VISIONOPS_FAIL(error,
                              "The ignore index is %d, but this mask needs one from -1 to %d.",
                              ignore_index, highest);
    own.kind = own_kind(kind);
    own.ignore_index = ignore_index;
    GstBuffer *buffer = visionops_frame_make_writable(frame);
    gst_vops_mask_remove_kind(buffer, own.kind);
    gst_vops_mask_attach(&own, buffer);
    return TRUE;
}
