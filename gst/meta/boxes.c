/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/boxes.h"

#include <visionops/roisum.h>

#include "meta/analytics.h"
#include "meta/boxes_meta.h"
#include "meta/mask.h"
#include "meta/movebox.h"
#include "meta/shapes_meta.h"
#include "util/error.h"

typedef GstVideoRegionOfInterestMeta Roi;

GstVopsRegions *gst_vops_regions_new(guint room)
{
    GstVopsRegions *regions = g_new0(GstVopsRegions, 1);
    regions->boxes = g_array_sized_new(FALSE, FALSE, sizeof(VopsBox), room);
    regions->links = g_array_sized_new(FALSE, TRUE, sizeof(GstVopsLink), room);
    return regions;
}

void gst_vops_regions_free(GstVopsRegions *regions)
{
    if (!regions)
        return;
    g_clear_pointer(&regions->boxes, g_array_unref);
    g_array_unref(regions->links);
    g_clear_pointer(&regions->shapes, g_ptr_array_unref);
    g_clear_error(&regions->stale);
    g_free(regions);
}

void gst_vops_regions_set_shapes(GstVopsRegions *regions, guint index, VopsShapes *shapes)
{
    g_array_index(regions->links, GstVopsLink, index).shapes = shapes;
    if (!shapes)
        return;
    if (!regions->shapes)
        regions->shapes = g_ptr_array_new_with_free_func((GDestroyNotify)vops_shapes_unref);
    g_ptr_array_add(regions->shapes, vops_shapes_ref(shapes));
}

void gst_vops_regions_append(GstVopsRegions *regions, const VopsBox *box, GstVopsLink link)
{
    g_array_append_vals(regions->boxes, box, 1);
    g_array_append_val(regions->links, link);
    if (link.shapes)
        gst_vops_regions_set_shapes(regions, regions->links->len - 1, link.shapes);
}

void gst_vops_regions_append_moved(GstVopsRegions *regions, const GstVopsMove *move,
                                   const VopsBox *box, GstVopsLink link)
{
    g_autoptr(VopsShapes) moved = link.shapes ? gst_vops_move_shapes(move, link.shapes) : NULL;
    link.shapes = moved;
    gst_vops_regions_append(regions, box, link);
}

static void append_unlinked(GstVopsRegions *regions, const VopsBox *boxes, guint count)
{
    g_array_append_vals(regions->boxes, boxes, count);
    g_array_set_size(regions->links, regions->boxes->len);
}

/* Reads every VisionOpsRegions (a mixer leaves one from each input), and gives their notes. */
static GArray *read_packed(GstVopsRegions *regions, GstBuffer *buffer, int width, int height)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(GstVopsMirror));
    gpointer state = NULL, shapes_state = NULL;
    for (const GstStructure *fields;
         (fields = gst_vops_meta_next(buffer, GST_VOPS_REGIONS_META, &state));) {
        gsize n_boxes, n_mirrors;
        const VopsBox *boxes = gst_vops_meta_table(fields, "boxes", sizeof *boxes, &n_boxes);
        const GstVopsMirror *mirrors =
            gst_vops_meta_table(fields, "mirror", sizeof *mirrors, &n_mirrors);
        g_array_append_vals(all, mirrors, n_mirrors);
        for (guint i = all->len - n_mirrors; i < all->len; i++) {
            guint32 *box = &g_array_index(all, GstVopsMirror, i).box;
            *box = *box < n_boxes ? *box + regions->boxes->len : GST_VOPS_NO_BOX;
        }
        append_unlinked(regions, boxes, n_boxes);
        gst_vops_shapes_meta_read(regions, fields, buffer, &shapes_state);
        if (n_boxes > 0 && !regions->stale)
            gst_vops_meta_check(fields, "boxes", width, height, &regions->stale);
    }
    gst_vops_shapes_meta_check_all_read(regions, buffer, shapes_state);
    return all;
}

static gboolean has_rect(const Roi *roi, const GstVopsMirror *mirror)
{
    const VopsRect rect = gst_vops_roi_rect(roi);
    return memcmp(&rect, &mirror->rect, sizeof rect) == 0;
}

/* Of the three marks of a ROI meta, how many are as noted. */
static int likeness(const Roi *roi, const GstVopsMirror *mirror)
{
    return (roi->id == mirror->id) + (roi->roi_type == mirror->label) + has_rect(roi, mirror);
}

/* The notes, the ROI metas, and which belongs to which. */
typedef struct Matching {
    const GstVopsMirror *mirrors;
    guint n_mirrors;
    GPtrArray *rois; /* an entry becomes NULL when it is matched */
    Roi **partners;  /* one for each note */
} Matching;

/* Metas keep their order, so each search starts where the last one ended, and most end at once. */
static void match_with_likeness(Matching *matching, int least)
{
    guint place = 0, unmatched = 0;
    for (guint i = 0; i < matching->n_mirrors; i++)
        unmatched += !matching->partners[i];
    for (guint r = 0; r < matching->rois->len && unmatched > 0; r++) {
        Roi *roi = matching->rois->pdata[r];
        for (guint step = 0; roi && step < matching->n_mirrors; step++) {
            const guint i = (place + step) % matching->n_mirrors;
            if (!matching->partners[i] && likeness(roi, &matching->mirrors[i]) >= least) {
                matching->partners[i] = g_steal_pointer(&roi);
                matching->rois->pdata[r] = NULL;
                place = i + 1;
                unmatched--;
            }
        }
    }
}

/* DL Streamer's tracker leaves the meta's own id alone, and notes the track in a param. */
static void read_track(VopsBox *box, Roi *roi)
{
    const GstStructure *track =
        roi->params ? gst_video_region_of_interest_meta_get_param(roi, "object_id") : NULL;
    int id;
    if (track && gst_structure_get_int(track, "id", &id))
        box->id = id;
}

static void apply_edits(VopsBox *box, Roi *roi, const GstVopsMirror *mirror)
{
    if (!has_rect(roi, mirror)) {
        const VopsRect rect = gst_vops_roi_rect(roi);
        *box = (VopsBox){rect.x,  rect.y,     rect.width,    rect.height,  box->confidence,
                         box->id, box->label, box->instance, box->is_crowd};
    }
    if (roi->id != mirror->id)
        box->id = roi->id;
    read_track(box, roi);
    box->label = roi->roi_type;
}

static VopsBox box_of_roi(Roi *roi)
{
    VopsBox box = gst_vops_box_from_rect(gst_vops_roi_rect(roi));
    box.label = roi->roi_type;
    /* 0 is what the meta holds when nobody has set it. */
    if (roi->id != 0)
        box.id = roi->id;
    read_track(&box, roi);
    const GstStructure *detection =
        roi->params ? gst_video_region_of_interest_meta_get_param(roi, "detection") : NULL;
    if (detection)
        gst_structure_get_double(detection, "confidence", &box.confidence);
    return box;
}

static void remove_marked(GstVopsRegions *regions, const guint8 *removed)
{
    guint kept = 0;
    for (guint i = 0; i < regions->boxes->len; i++) {
        g_array_index(regions->boxes, VopsBox, kept) = g_array_index(regions->boxes, VopsBox, i);
        g_array_index(regions->links, GstVopsLink, kept) =
            g_array_index(regions->links, GstVopsLink, i);
        kept += !removed[i];
    }
    g_array_set_size(regions->boxes, kept);
    g_array_set_size(regions->links, kept);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see what g_auto frees. */
/* Where another element has edited, removed or added ROI metas, they win. */
static void merge_rois(GstVopsRegions *regions, const GArray *mirrors, GstBuffer *buffer)
{
    g_autoptr(GPtrArray) rois = g_ptr_array_sized_new(mirrors->len);
    const GType api = GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE;
    gpointer state = NULL;
    for (GstMeta *roi; (roi = gst_buffer_iterate_meta_filtered(buffer, &state, api));)
        g_ptr_array_add(rois, roi);
    g_autofree Roi **partners = g_new0(Roi *, mirrors->len);
    Matching matching = {(const GstVopsMirror *)mirrors->data, mirrors->len, rois, partners};
    match_with_likeness(&matching, 3);
    match_with_likeness(&matching, 2);

    g_autofree guint8 *removed = NULL;
    for (guint i = 0; i < mirrors->len; i++) {
        const GstVopsMirror *mirror = &matching.mirrors[i];
        if (mirror->box == GST_VOPS_NO_BOX)
            continue;
        GstVopsLink *link = &g_array_index(regions->links, GstVopsLink, mirror->box);
        link->roi = partners[i];
        link->is_detection = mirror->is_detection;
        link->origin = mirror->origin;
        if (partners[i]) {
            apply_edits(&g_array_index(regions->boxes, VopsBox, mirror->box), partners[i], mirror);
        } else if (!mirror->may_be_lost) {
            removed = removed ? removed : g_malloc0(regions->boxes->len);
            removed[mirror->box] = TRUE;
        }
    }
    if (removed)
        remove_marked(regions, removed);
    for (guint r = 0; r < rois->len; r++) {
        if (rois->pdata[r]) {
            const VopsBox box = box_of_roi(rois->pdata[r]);
            gst_vops_regions_append(regions, &box, (GstVopsLink){.roi = rois->pdata[r]});
        }
    }
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

static gboolean check_count(gsize count, GError **error)
{
    return count <= VOPS_MAX_BOXES ||
           GST_VOPS_FAIL(error, STREAM, FORMAT, "the frame has %zu boxes, past the limit of %d",
                         count, VOPS_MAX_BOXES);
}

GstVopsRegions *gst_vops_regions_read(GstBuffer *buffer, int width, int height, GError **error)
{
    g_autoptr(GstVopsRegions) regions = gst_vops_regions_new(0);
    g_autoptr(GArray) mirrors = read_packed(regions, buffer, width, height);
    gst_vops_meta_check_kept(buffer, GST_VOPS_REGIONS_META, "boxes", &regions->stale);
    merge_rois(regions, mirrors, buffer);
    gst_vops_analytics_read_boxes(regions, buffer, width, height);
    return check_count(regions->boxes->len, error) ? g_steal_pointer(&regions) : NULL;
}

const VopsBox *gst_vops_regions_boxes(const GstVopsRegions *regions, guint *count)
{
    *count = regions->boxes->len;
    return (const VopsBox *)regions->boxes->data;
}

const VopsShapes *gst_vops_regions_shapes(const GstVopsRegions *regions, guint index)
{
    return g_array_index(regions->links, GstVopsLink, index).shapes;
}

const GstStructure *gst_vops_regions_params(const GstVopsRegions *regions, guint index,
                                            const char *name)
{
    Roi *roi = g_array_index(regions->links, GstVopsLink, index).roi;
    return roi ? gst_video_region_of_interest_meta_get_param(roi, name) : NULL;
}

gboolean gst_vops_regions_check(const GstVopsRegions *regions, GError **error)
{
    if (regions->stale)
        g_propagate_error(error, g_error_copy(regions->stale));
    return !regions->stale;
}

/* Removes so many ROI metas, the oldest first. */
static gboolean remove_roi(G_GNUC_UNUSED GstBuffer *buffer, GstMeta **meta, gpointer count)
{
    if ((*meta)->info->api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) {
        *meta = NULL;
        --*(guint *)count;
    }
    return *(guint *)count > 0;
}

gboolean gst_vops_regions_replace(GstVopsRegions *regions, GstBuffer *buffer, int width, int height,
                                  GError **error)
{
    if (!check_count(regions->boxes->len, error)) {
        gst_vops_regions_free(regions);
        return FALSE;
    }
    gst_vops_meta_remove_all(buffer, GST_VOPS_REGIONS_META);
    gst_vops_meta_remove_all(buffer, GST_VOPS_SHAPES_META);
    /* The earlier ROI metas go only after their params have been copied. */
    guint earlier = gst_buffer_get_n_meta(buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
    gst_vops_boxes_meta_write(regions, buffer, width, height);
    if (earlier > 0)
        gst_buffer_foreach_meta(buffer, remove_roi, &earlier);
    return TRUE;
}

gboolean gst_vops_regions_attach(GstBuffer *buffer, int width, int height, const VopsBox *boxes,
                                 VopsShapes *const *shapes, guint count, GError **error)
{
    if (count == 0)
        return TRUE;
    /* The loss of earlier boxes does not make these stale. */
    if (!gst_vops_meta_first(buffer, GST_VOPS_REGIONS_META))
        gst_vops_meta_remove_all(buffer, GST_VOPS_REGIONS_META);
    g_autoptr(GstVopsRegions) regions = gst_vops_regions_read(buffer, width, height, error);
    if (!regions)
        return FALSE;
    append_unlinked(regions, boxes, count);
    for (guint i = 0; shapes && i < count; i++)
        gst_vops_regions_set_shapes(regions, regions->boxes->len - count + i, shapes[i]);
    return gst_vops_regions_replace(g_steal_pointer(&regions), buffer, width, height, error);
}

gboolean gst_vops_regions_remove_instances(GstBuffer *buffer, int width, int height, GError **error)
{
    if (!gst_vops_mask_remove_kind(buffer, GST_VOPS_MASK_INSTANCE))
        return TRUE;
    g_autoptr(GstVopsRegions) regions = gst_vops_regions_read(buffer, width, height, error);
    if (!regions)
        return FALSE;
    gboolean has_changed = FALSE;
    for (guint i = 0; i < regions->boxes->len; i++) {
        VopsBox *box = &g_array_index(regions->boxes, VopsBox, i);
        GstVopsLink *link = &g_array_index(regions->links, GstVopsLink, i);
        if (!box->instance)
            continue;
        /* The fingerprint covers the id, and regionmerge must still know the box by it. */
        link->origin = gst_vops_box_origin(box, width, height, link->origin);
        box->instance = 0;
        has_changed = TRUE;
    }
    return !has_changed ||
           gst_vops_regions_replace(g_steal_pointer(&regions), buffer, width, height, error);
}

static void replace_params(Roi *roi, GstStructure *params)
{
    for (GList *earlier = roi->params; earlier; earlier = earlier->next) {
        if (gst_structure_has_name(earlier->data, gst_structure_get_name(params))) {
            gst_structure_free(earlier->data);
            earlier->data = params;
            return;
        }
    }
    gst_video_region_of_interest_meta_add_param(roi, params);
}

void gst_vops_regions_annotate(GstVopsRegions *regions, GstBuffer *buffer,
                               GstStructure *(*make)(guint index, gpointer data), gpointer data)
{
    g_return_if_fail(gst_buffer_is_writable(buffer));
    for (guint i = 0; i < regions->links->len; i++) {
        Roi *roi = g_array_index(regions->links, GstVopsLink, i).roi;
        if (roi)
            replace_params(roi, make(i, data));
    }
}
