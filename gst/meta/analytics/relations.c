/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writing a relation meta anew: its entries can be neither changed nor removed. */
#include "meta/analytics/mtd.h"
#include "meta/movebox.h"
#include "meta/othermetas.h"
#include "util/error.h"

typedef enum Fate {
    FATE_OPEN,
    FATE_KEPT,
    FATE_DROPPED,
} Fate;

/* One for each id of the old meta. */
typedef struct Entry {
    GstAnalyticsMtd old, added; /* added.meta is NULL until it is in the new meta */
    Fate fate;
    guint box; /* of a detection that is kept */
} Entry;

GType gst_vops_analytics_api(void)
{
    return GST_ANALYTICS_RELATION_META_API_TYPE;
}

static gboolean is_detection(GstAnalyticsMtd *mtd)
{
    return gst_analytics_mtd_get_mtd_type(mtd) == gst_analytics_od_mtd_get_mtd_type();
}

static Fate own_fate(GstAnalyticsMtd *mtd)
{
#if GST_VOPS_HAS_SEGMENTATION
    if (gst_vops_is_class_segmentation(mtd))
        return FATE_KEPT;
#endif
    return is_detection(mtd) ? FATE_DROPPED : FATE_OPEN;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see what g_auto frees. */
/* An open entry is kept if one that it is related to is, and else dropped if one is dropped. */
static void spread_fates(Entry *entries, guint count)
{
    g_autofree Fate *next = g_new(Fate, count);
    for (guint i = 0; i < count; i++) {
        next[i] = entries[i].fate;
        for (guint j = 0; entries[i].fate == FATE_OPEN && next[i] != FATE_KEPT && j < count; j++)
            if (entries[j].fate != FATE_OPEN && gst_vops_are_related(entries[i].old.meta, i, j))
                next[i] = entries[j].fate;
    }
    for (guint i = 0; i < count; i++)
        entries[i].fate = next[i];
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

/* A dropped detection takes along its classes, its track and its mask, and that mask's classes. */
static Entry *judge(GstAnalyticsRelationMeta *meta, guint count, const GstVopsRegions *moved)
{
    Entry *entries = g_new0(Entry, count);
    for (guint i = 0; i < count; i++) {
        entries[i].old = (GstAnalyticsMtd){i, meta};
        entries[i].fate = own_fate(&entries[i].old);
    }
    for (guint i = 0; i < moved->links->len; i++) {
        const GstVopsLink *link = &g_array_index(moved->links, GstVopsLink, i);
        if (link->relations == meta) {
            entries[link->detection].fate = FATE_KEPT;
            entries[link->detection].box = i;
        }
    }
    spread_fates(entries, count);
    spread_fates(entries, count);
    return entries;
}

static const GstAnalyticsMtdImpl *kind_of(GstAnalyticsMtd *mtd)
{
    return (const GstAnalyticsMtdImpl *)gst_analytics_mtd_get_mtd_type(mtd);
}

/* An entry on its way into another meta. */
typedef struct Copy {
    GstAnalyticsMtd *old, added;
    GstBuffer *in, *out;
} Copy;

/* Any other kind is copied as the library copies it: its bytes, and then its own hook. */
static Copy copy_bytes(GstAnalyticsRelationMeta *meta, GstAnalyticsMtd *old, GstBuffer *in,
                       GstBuffer *out)
{
    Copy copy = {old, .in = in, .out = out};
    const gsize size = gst_analytics_mtd_get_size(old);
    void *data = gst_analytics_relation_meta_add_mtd(meta, kind_of(old), size, &copy.added);
    memcpy(data, gst_analytics_relation_meta_get_mtd_data(old->meta, old->id), size);
    return copy;
}

static gboolean call_hook(GQuark type, gpointer data, gpointer context)
{
    Copy *copy = context;
    const GstAnalyticsMtdImpl *kind = kind_of(copy->old);
    return kind->mtd_meta_transform &&
           kind->mtd_meta_transform(copy->out, &copy->added, copy->in, type, data);
}

/* The library has no tag for this. GStreamer's kinds and DL Streamer's are known by their names. */
static gboolean holds_positions(GstAnalyticsMtd *mtd)
{
    g_autofree char *name = g_ascii_strdown(kind_of(mtd)->name, -1);
    return strstr(name, "point") || strstr(name, "landmark");
}

/* An entry cannot be removed, so the move is first tried on a copy in a meta of its own. */
static gboolean follows_move(GstAnalyticsMtd *mtd, const GstVopsMove *move, GstBuffer *in)
{
    if (!kind_of(mtd)->mtd_meta_transform)
        return FALSE;
    g_autoptr(GstBuffer) scratch = gst_buffer_new();
    Copy trial = copy_bytes(gst_buffer_add_analytics_relation_meta(scratch), mtd, in, scratch);
    return gst_vops_offer_move(move, call_hook, &trial);
}

static void carry_entry(GstAnalyticsRelationMeta *meta, Entry *entry, const GstVopsMove *move,
                        GstBuffer *in, GstBuffer *out, GError **warning)
{
    const gboolean moves = holds_positions(&entry->old) && !gst_vops_move_is_idle(move);
    if (moves && !follows_move(&entry->old, move, in)) {
        if (!*warning)
            GST_VOPS_SET_ERROR(
                warning, STREAM, FORMAT,
                "Analytics entries of the kind \"%s\" are left out where they cannot "
                "follow the picture's move.",
                kind_of(&entry->old)->name);
        return;
    }
    Copy copy = copy_bytes(meta, &entry->old, in, out);
    if (moves)
        gst_vops_offer_move(move, call_hook, &copy);
    else
        call_hook(g_quark_from_static_string("gst-copy"), &(GstMetaTransformCopy){.size = -1},
                  &copy);
    entry->added = copy.added;
}

static void copy_relations(GstAnalyticsRelationMeta *meta, const Entry *entries, guint count)
{
    for (guint i = 0; i < count; i++) {
        for (guint j = 0; entries[i].added.meta && j < count; j++) {
            const GstAnalyticsRelTypes relation =
                gst_analytics_relation_meta_get_relation(entries[i].old.meta, i, j);
            if (relation != GST_ANALYTICS_REL_TYPE_NONE && entries[j].added.meta)
                gst_analytics_relation_meta_set_relation(meta, relation, entries[i].added.id,
                                                         entries[j].added.id);
        }
    }
}

static GstAnalyticsRelationMeta *add_meta(GstBuffer *buffer, guint count)
{
    enum {
        USUAL_ENTRY_SIZE = 128
    };
    GstAnalyticsRelationMetaInitParams room = {count + 1, (count + 1) * USUAL_ENTRY_SIZE};
    GstAnalyticsRelationMeta *meta = gst_buffer_add_analytics_relation_meta_full(buffer, &room);
    /* The library would leave it on a pool's buffer, for the next frame to find. */
    GST_META_FLAG_UNSET((GstMeta *)meta, GST_META_FLAG_POOLED);
    return meta;
}

/* DL Streamer ties a ROI meta to its detection by the id, which may now be another. */
static void renumber_rois(const GstVopsRegions *moved, GstAnalyticsRelationMeta *old,
                          const Entry *entries)
{
    for (guint i = 0; i < moved->links->len; i++) {
        GstVopsLink *link = &g_array_index(moved->links, GstVopsLink, i);
        if (link->relations == old && link->roi && link->roi->id == (int)link->detection &&
            gst_video_region_of_interest_meta_get_param(link->roi, "detection"))
            link->id_shift = (int)entries[link->detection].added.id - link->roi->id;
    }
}

gboolean gst_vops_analytics_carry(G_GNUC_UNUSED GstVopsMaskMover *mask_mover,
                                  const GstVopsMove *move, const GstVopsRegions *moved,
                                  GstBuffer *in, GstBuffer *out, gboolean joins, GError **warning,
                                  G_GNUC_UNUSED GError **error)
{
    gpointer state = NULL;
    for (GstAnalyticsRelationMeta *old; (old = gst_vops_relations_next(in, &state));) {
        const guint count = gst_analytics_relation_get_length(old);
        g_autofree Entry *entries = judge(old, count, moved);
        GstAnalyticsRelationMeta *meta =
            joins ? gst_vops_relations_next(out, &(gpointer){NULL}) : NULL;
        if (!meta)
            meta = add_meta(out, count);
        for (Entry *entry = entries; entry != entries + count; entry++) {
            if (entry->fate == FATE_DROPPED)
                continue;
#if GST_VOPS_HAS_SEGMENTATION
            if (gst_vops_is_segmentation(&entry->old)) {
                if (!gst_vops_segmentation_add(meta, &entry->old, mask_mover, move, &entry->added,
                                               error))
                    return FALSE;
                continue;
            }
#endif
            if (is_detection(&entry->old))
                gst_vops_detection_add(meta, &g_array_index(moved->links, GstVopsLink, entry->box),
                                       &g_array_index(moved->boxes, VopsBox, entry->box), move,
                                       &entry->added);
            else
                carry_entry(meta, entry, move, in, out, warning);
        }
        copy_relations(meta, entries, count);
        renumber_rois(moved, old, entries);
    }
    return TRUE;
}
