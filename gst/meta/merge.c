/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The frame's own boxes travel along the branch too, and come back clipped or grown. They are known
 * by the fingerprint that they got at their first move. A box without one, such as another plugin's
 * that a stock element has scaled, is known by its place and attributes. */
#include "meta/merge.h"

#include "meta/analytics.h"
#include "meta/mergemasks.h"
#include "meta/movebox.h"
#include "util/error.h"

struct GstVopsMerge {
    GstVopsAligner *aligner;
    GstBuffer *frame;
    int width, height;
    GstVopsRegions *regions; /* the frame's own, and then the new ones */
    GHashTable *own_origins; /* from a fingerprint to the index of the box, plus 1 */
    GArray *own_edges;       /* LeftEdge, sorted */
    GPtrArray *parts;        /* buffers, whose ROI metas the new boxes link to */
    gboolean has_new_boxes;
    GstVopsMergedMasks masks;
};

typedef struct LeftEdge {
    double x;
    guint box;
} LeftEdge;

static int by_x(gconstpointer a, gconstpointer b)
{
    const double first = ((const LeftEdge *)a)->x, second = ((const LeftEdge *)b)->x;
    return (first > second) - (first < second);
}

static VopsBox *box_at(const GstVopsRegions *regions, guint index)
{
    return &g_array_index(regions->boxes, VopsBox, index);
}

static GstVopsLink *link_at(const GstVopsRegions *regions, guint index)
{
    return &g_array_index(regions->links, GstVopsLink, index);
}

static gpointer origin_of(const GstVopsRegions *regions, guint index, int width, int height)
{
    return GUINT_TO_POINTER(gst_vops_box_origin(box_at(regions, index), width, height,
                                                link_at(regions, index)->origin));
}

GstVopsMerge *gst_vops_merge_new(GstVopsAligner *aligner, GstBuffer *frame, int width, int height,
                                 GError **error)
{
    GstVopsRegions *regions = gst_vops_regions_read(frame, width, height, error);
    if (!regions)
        return NULL;
    GstVopsMerge *merge = g_new(GstVopsMerge, 1);
    *merge =
        (GstVopsMerge){aligner,
                       frame,
                       width,
                       height,
                       regions,
                       g_hash_table_new(NULL, NULL),
                       g_array_new(FALSE, FALSE, sizeof(LeftEdge)),
                       .parts = g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref)};
    for (guint i = 0; i < regions->boxes->len; i++) {
        g_hash_table_insert(merge->own_origins, origin_of(regions, i, width, height),
                            GUINT_TO_POINTER(i + 1));
        g_array_append_vals(merge->own_edges, &(LeftEdge){box_at(regions, i)->x, i}, 1);
    }
    g_array_sort(merge->own_edges, by_x);
    g_autoptr(GError) stale = NULL;
    gst_vops_merged_masks_init(&merge->masks, gst_vops_masks_read_own(frame, width, height, &stale),
                               regions->boxes, width, height);
    return merge;
}

void gst_vops_merge_free(GstVopsMerge *merge)
{
    gst_vops_merged_masks_clear(&merge->masks);
    gst_vops_regions_free(merge->regions);
    g_hash_table_unref(merge->own_origins);
    g_array_unref(merge->own_edges);
    g_ptr_array_unref(merge->parts);
    g_free(merge);
}

static gboolean is_same_box(const VopsBox *a, const VopsBox *b, double leeway)
{
    return a->label == b->label && a->id == b->id &&
           (a->confidence == b->confidence || (isnan(a->confidence) && isnan(b->confidence))) &&
           fabs(a->y - b->y) <= leeway && fabs(a->x + a->width - b->x - b->width) <= leeway &&
           fabs(a->y + a->height - b->y - b->height) <= leeway;
}

static gboolean has_box_there(const GstVopsMerge *merge, const VopsBox *box, double leeway)
{
    const LeftEdge *edges = (const LeftEdge *)merge->own_edges->data;
    guint low = 0;
    for (guint high = merge->own_edges->len; low < high;) {
        const guint middle = (low + high) / 2;
        if (edges[middle].x < box->x - leeway)
            low = middle + 1;
        else
            high = middle;
    }
    for (guint i = low; i < merge->own_edges->len && edges[i].x <= box->x + leeway; i++)
        if (is_same_box(box_at(merge->regions, edges[i].box), box, leeway))
            return TRUE;
    return FALSE;
}

/* A ROI meta holds whole pixels of the part, so its far edges may be two of those pixels off. */
static double leeway_of(const GstVopsMove *move)
{
    const VopsMatrix matrix = gst_vops_move_roughly(move);
    const double(*m)[3] = matrix.m;
    return 2 * MAX(fabs(m[0][0]) + fabs(m[0][1]), fabs(m[1][0]) + fabs(m[1][1]));
}

/* The frame's box keeps its place, and takes over what a classifier or tracker has said of it. */
static void update_own_box(GstVopsMerge *merge, guint index, const VopsBox *returned,
                           const GstVopsLink *link)
{
    VopsBox *box = box_at(merge->regions, index);
    if (returned->label)
        box->label = returned->label;
    if (returned->id != VOPS_NO_ID)
        box->id = returned->id;
    if (!isnan(returned->confidence))
        box->confidence = returned->confidence;
    GstVideoRegionOfInterestMeta *roi = link_at(merge->regions, index)->roi;
    for (const GList *params = roi && link->roi ? link->roi->params : NULL; params;
         params = params->next)
        if (!gst_video_region_of_interest_meta_get_param(roi, gst_structure_get_name(params->data)))
            gst_video_region_of_interest_meta_add_param(roi, gst_structure_copy(params->data));
    merge->has_new_boxes = TRUE;
}

/* Gives the part's new boxes, moved to the frame. */
static GstVopsRegions *find_new_boxes(GstVopsMerge *merge, const GstVopsRegions *found,
                                      const GstVopsMove *move)
{
    GstVopsRegions *moved = gst_vops_regions_new(found->boxes->len);
    for (guint i = 0; i < found->boxes->len; i++) {
        VopsBox box = *box_at(found, i);
        GstVopsLink link = *link_at(found, i);
        const guint own = GPOINTER_TO_UINT(g_hash_table_lookup(
            merge->own_origins, origin_of(found, i, move->in_width, move->in_height)));
        /* A box that was never moved is the frame's own only if the part was not moved either. */
        if (own && (link.origin || gst_vops_move_is_idle(move))) {
            update_own_box(merge, own - 1, &box, &link);
        } else if (!gst_vops_move_linked_box(move, &link, &box)) {
            gst_vops_log_dropped_box(merge->aligner->element, move, i, &box);
        } else if (!has_box_there(merge, &box, leeway_of(move))) {
            box.instance = gst_vops_merged_masks_instance(&merge->masks, box.instance);
            link.origin = 0;
            /* The id of such a ROI meta is only the box's place in the part. */
            if (link.roi && box.id == VOPS_NO_ID)
                link.id_shift =
                    (int)(merge->regions->boxes->len + moved->boxes->len - link.roi->id);
            gst_vops_regions_append_moved(moved, move, &box, link);
        }
    }
    return moved;
}

static gboolean add_boxes(GstVopsMerge *merge, GstBuffer *part, const GstVopsProjection *projection,
                          GError **warning, GError **error)
{
    GstVopsMove move = projection->move;
    move.visible = vops_rect_intersect(move.visible, vops_convex_bounds(&projection->reached));
    g_autoptr(GstVopsRegions) found =
        gst_vops_regions_read(part, move.in_width, move.in_height, error);
    if (!found)
        return FALSE;
    gst_vops_regions_check(found, *warning ? NULL : warning);
    g_autoptr(GstVopsRegions) moved = find_new_boxes(merge, found, &move);
    if (!gst_vops_analytics_carry(&merge->aligner->mask_mover, &move, moved, part, merge->frame,
                                  TRUE, warning, error))
        return FALSE;
    for (guint i = 0; i < moved->boxes->len; i++)
        gst_vops_regions_append(merge->regions, box_at(moved, i), *link_at(moved, i));
    merge->has_new_boxes |= moved->boxes->len > 0;
    g_ptr_array_add(merge->parts, gst_buffer_ref(part));
    return TRUE;
}

gboolean gst_vops_merge_add_mask(GstVopsMerge *merge, const GstVopsMask *mask,
                                 const GstVopsAlignment *alignment, GError **error)
{
    return gst_vops_merged_masks_add(&merge->masks, &merge->aligner->mask_mover, mask, alignment,
                                     error);
}

gboolean gst_vops_merge_add_metas(GstVopsMerge *merge, GstBuffer *part,
                                  const GstVopsAlignment *alignment, GError **warning,
                                  GError **error)
{
    const GstVopsMove *move = &alignment->projection.move;
    gst_vops_merged_masks_next_part(&merge->masks);
    if (!add_boxes(merge, part, &alignment->projection, warning, error))
        return FALSE;
    g_autoptr(GArray) masks =
        gst_vops_masks_read_own(part, move->in_width, move->in_height, warning);
    /* The lowest first, since each is painted over the last. */
    for (guint i = masks->len; i-- > 0;) {
        const GstVopsMask *mask = &g_array_index(masks, GstVopsMask, i);
        if (!gst_vops_merged_masks_has(&merge->masks, mask) &&
            !gst_vops_merge_add_mask(merge, mask, alignment, error))
            return FALSE;
    }
    return TRUE;
}

gboolean gst_vops_merge_finish(GstVopsMerge *merge, GError **error)
{
    gst_vops_merged_masks_write(&merge->masks, merge->frame);
    return !merge->has_new_boxes ||
           gst_vops_regions_replace(g_steal_pointer(&merge->regions), merge->frame, merge->width,
                                    merge->height, error);
}
