/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/move.h"

#include "meta/analytics.h"
#include "meta/boxes_meta.h"
#include "meta/labels.h"
#include "meta/movebox.h"
#include "meta/othermetas.h"
#include "meta/refit.h"
#include "meta/results.h"
#include "meta/sourcetransform.h"
#include "util/error.h"

struct GstVopsMover {
    GstElement *element;
    GstVopsMaskMover mask_mover;
    gboolean warned_of_boxes, warned_of_masks, warned_of_flips, warned_of_entries;
};

GstVopsMover *gst_vops_mover_new(GstElement *element)
{
    GstVopsMover *mover = g_new0(GstVopsMover, 1);
    mover->element = element;
    return mover;
}

void gst_vops_mover_free(GstVopsMover *mover)
{
    if (mover)
        gst_vops_mask_mover_clear(&mover->mask_mover);
    g_free(mover);
}

GstVopsRegions *gst_vops_regions_move(GstElement *element, const GstVopsMove *move,
                                      const GstVopsRegions *regions)
{
    const guint first = move->one_region ? move->region : 0;
    const guint end = move->one_region ? MIN(first + 1, regions->boxes->len) : regions->boxes->len;
    GstVopsRegions *moved = gst_vops_regions_new(end > first ? end - first : 0);
    for (guint i = first; i < end; i++) {
        VopsBox box = g_array_index(regions->boxes, VopsBox, i);
        GstVopsLink link = g_array_index(regions->links, GstVopsLink, i);
        if (i < GST_VOPS_MAX_MIRRORED || move->one_region)
            link.origin = gst_vops_box_origin(&box, move->in_width, move->in_height, link.origin);
        if (gst_vops_move_linked_box(move, &link, &box))
            gst_vops_regions_append_moved(moved, move, &box, link);
        else
            gst_vops_log_dropped_box(element, move, i, &box);
    }
    return moved;
}

/* A flag for each instance id: whether its box was dropped. NULL if none was. */
static guint8 *dropped_instances(const GArray *before, const GArray *after)
{
    guint8 *dropped = NULL;
    for (guint i = 0; after->len < before->len && i < before->len; i++) {
        const guint instance = g_array_index(before, VopsBox, i).instance;
        if (instance && !dropped)
            dropped = g_malloc0(G_MAXUINT16 + 1);
        if (instance)
            dropped[instance] = TRUE;
    }
    for (guint i = 0; dropped && i < after->len; i++)
        dropped[g_array_index(after, VopsBox, i).instance] = FALSE;
    return dropped;
}

static void erase(const VopsImage *image, const guint8 *dropped)
{
    for (int y = 0; y < image->shape.height; y++) {
        void *row = vops_id_row(image, y);
        for (int x = 0; x < image->shape.width; x++)
            if (dropped[vops_id_in_row(image, row, x)])
                vops_id_set(image, row, x, 0);
    }
}

/* An object whose box is dropped leaves the mask too. */
static gboolean carry_masks(GstVopsMover *mover, const GstVopsMove *move, const guint8 *dropped,
                            GstBuffer *in, GstBuffer *out, GError **error)
{
    GError *stale = NULL;
    g_autoptr(GArray) masks = gst_vops_masks_read_own(in, move->in_width, move->in_height, &stale);
    gst_vops_warn_once(mover->element, &mover->warned_of_masks, stale);
    for (guint i = 0; i < masks->len; i++) {
        g_auto(GstVopsMask) moved = {0};
        if (!gst_vops_mask_mover_move(&mover->mask_mover, &g_array_index(masks, GstVopsMask, i),
                                      move, &moved, error))
            return FALSE;
        if (dropped && moved.kind == GST_VOPS_MASK_INSTANCE)
            erase(&moved.image, dropped);
        gst_vops_mask_attach(&moved, out);
    }
    return TRUE;
}

/* Labels that another element has spoiled stay known for that. */
static void resize_labels(const GstVopsMove *move, GstBuffer *out)
{
    GstVopsLabels labels;
    if (!gst_vops_labels_get(out, &labels) || labels.width != move->in_width ||
        labels.height != move->in_height)
        return;
    labels.width = move->out_width;
    labels.height = move->out_height;
    gst_vops_labels_set(out, &labels);
}

/* The sums stay true, but their boxes are those of the frame that they were taken on. */
static void outdate_sums(GstBuffer *out)
{
    GstStructure *results = gst_vops_meta_first(out, GST_VOPS_ROI_SUMS_META);
    if (results)
        gst_structure_set(results, "stale", G_TYPE_BOOLEAN, TRUE, NULL);
}

static void check_flips(GstVopsMover *mover, const GstVopsMove *move, const GstVopsRegions *regions)
{
    GError *unknown = NULL;
    const VopsMatrix matrix = gst_vops_move_roughly(move);
    for (guint i = 0; regions->shapes && !unknown && i < regions->shapes->len; i++)
        if (vops_shapes_lack_flips(regions->shapes->pdata[i], &matrix))
            GST_VOPS_SET_ERROR(&unknown, STREAM, FORMAT,
                               "Keypoints are mirrored, but left and right ones do not change "
                               "places, because the data set does not say which they are. Give "
                               "flip_idx in its data.yaml or in its COCO category.");
    gst_vops_warn_once(mover->element, &mover->warned_of_flips, unknown);
}

/* out has the masks after the move. */
static void refit(GstVopsMover *mover, const GstVopsMove *move, GstVopsRegions **moved,
                  GstBuffer *out)
{
    g_autoptr(GError) stale = NULL;
    g_autoptr(GArray) masks =
        gst_vops_masks_read_own(out, move->out_width, move->out_height, &stale);
    g_autoptr(GstVopsRegions) loose = *moved;
    *moved = gst_vops_regions_refit(mover->element, loose, masks, move);
}

static void carry_others(const GstVopsMove *move, GstBuffer *in, GstBuffer *out)
{
    const GType own[] = {
        GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE,   gst_vops_analytics_api(),
        gst_meta_get_info(GST_VOPS_MASK_META)->api,   gst_meta_get_info(GST_VOPS_REGIONS_META)->api,
        gst_meta_get_info(GST_VOPS_SOURCE_META)->api, gst_meta_get_info(GST_VOPS_WITNESS_META)->api,
        gst_meta_get_info(GST_VOPS_SHAPES_META)->api,
    };
    gpointer state = NULL;
    for (GstMeta *meta; (meta = gst_buffer_iterate_meta(in, &state));) {
        gboolean is_own = FALSE;
        for (gsize i = 0; i < G_N_ELEMENTS(own); i++)
            is_own |= meta->info->api == own[i];
        if (!is_own)
            gst_vops_other_meta_carry(move, meta, in, out);
    }
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see what g_auto frees. */
gboolean gst_vops_mover_carry(GstVopsMover *mover, const GstVopsMove *move, GstBuffer *in,
                              GstBuffer *out, GError **error)
{
    if (gst_vops_move_is_idle(move)) {
        gpointer state = NULL;
        for (GstMeta *meta; (meta = gst_buffer_iterate_meta(in, &state));)
            gst_vops_other_meta_copy(meta, in, out);
        return TRUE;
    }
    g_autoptr(GstVopsRegions) regions =
        gst_vops_regions_read(in, move->in_width, move->in_height, error);
    if (!regions)
        return FALSE;
    gst_vops_warn_once(mover->element, &mover->warned_of_boxes, g_steal_pointer(&regions->stale));

    carry_others(move, in, out);
    resize_labels(move, out);
    outdate_sums(out);
    gst_vops_source_carry(move, in, out);
    g_autoptr(GstVopsRegions) moved = gst_vops_regions_move(mover->element, move, regions);
    g_autofree guint8 *dropped = dropped_instances(regions->boxes, moved->boxes);
    if (!carry_masks(mover, move, dropped, in, out, error))
        return FALSE;
    check_flips(mover, move, regions);
    if (move->refits_boxes)
        refit(mover, move, &moved, out);
    GError *left_out = NULL;
    const gboolean is_carried =
        gst_vops_analytics_carry(&mover->mask_mover, move, moved, in, out, FALSE, &left_out, error);
    gst_vops_warn_once(mover->element, &mover->warned_of_entries, left_out);
    if (!is_carried)
        return FALSE;
    if (regions->boxes->len > 0)
        gst_vops_boxes_meta_write(g_steal_pointer(&moved), out, move->out_width, move->out_height);
    return TRUE;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

void gst_vops_carry_to_batch(const GstVopsMove *moves, guint count, GstBuffer *in, GstBuffer *out)
{
    carry_others(NULL, in, out);
    outdate_sums(out);
    for (guint item = 0; item < count; item++)
        gst_vops_source_carry_to_item(&moves[item], in, out, (int)item);
}
