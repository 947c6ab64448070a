/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Video object segmentation: the region measure J and the boundary measure F of DAVIS, by the
 * semi-supervised protocol.
 *
 * The protocol leaves out a video's last frame. A stream does not say which that is, so each
 * frame's scores wait, and count only when another frame of the video follows. */
#include <math.h>
#include <visionops/surface.h>

#include "scores/overlaps.h"
#include "scores/task.h"
#include "util/error.h"

static const double TOLERANCE_OF_DIAGONAL = 0.008;
static const double GOOD_IOU = 0.5;

/* An object in one frame, in which the truth or the prediction has it. */
typedef struct Sighting {
    int id;
    gboolean is_in_truth;
    double j, f;
    int covering_id; /* another id of the prediction that fits the true object well, or 0 */
} Sighting;

/* An object counts from the first frame that has it. In a later frame that lacks it, J and F are 1.
 * The sums are of 1 - J and 1 - F, so that such frames add nothing. */
typedef struct Object {
    int id;
    gboolean is_in_truth;
    guint64 first_frame;
    double j_loss, f_loss;

    /* For advice; a report does not keep these. */
    gboolean was_found;
    int covering_id;
    guint64 covered_frames;
} Object;

typedef struct Video {
    char *name;
    guint64 frames;  /* that have counted */
    GArray *objects; /* Object, in the order of the ids */
    GArray *waiting; /* Sighting, of the latest frame; NULL unless that is past the first */
} Video;

typedef struct Vos {
    GPtrArray *videos;
    GHashTable *by_key; /* the videos that this run has met */
    VopsConfmat *overlaps;
} Vos;

static gboolean is_on(const VopsRules *rules)
{
    return vops_task_of(rules) == VOPS_TASK_VOS;
}

static void free_video(gpointer data)
{
    Video *video = data;
    g_free(video->name);
    g_array_unref(video->objects);
    g_clear_pointer(&video->waiting, g_array_unref);
    g_free(video);
}

static void init(gpointer state)
{
    Vos *self = state;
    self->videos = g_ptr_array_new_with_free_func(free_video);
    self->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void clear(gpointer state)
{
    Vos *self = state;
    g_ptr_array_unref(self->videos);
    g_hash_table_unref(self->by_key);
    vops_confmat_destroy(self->overlaps);
}

/* The videos stay in the order of their names, however they were dealt out among shards. */
static Video *add_video(Vos *self, const char *name, guint64 frames)
{
    Video *video = g_new(Video, 1);
    *video = (Video){g_strdup(name), frames, g_array_new(FALSE, FALSE, sizeof(Object))};
    guint at = self->videos->len;
    while (at > 0 && vops_name_compare(((Video *)self->videos->pdata[at - 1])->name, name) > 0)
        at--;
    g_ptr_array_insert(self->videos, (int)at, video);
    return video;
}

static Object *object_at(const Video *video, guint index)
{
    return &g_array_index(video->objects, Object, index);
}

/* Scoring a frame. */

static double boundary_measure(VopsSurfaceSide truth, VopsSurfaceSide pred)
{
    if (truth.points == 0 || pred.points == 0)
        return truth.points == pred.points;
    const double precision = vops_ratio(pred.matched, pred.points);
    const double recall = vops_ratio(truth.matched, truth.points);
    return precision + recall > 0 ? 2 * precision * recall / (precision + recall) : 0;
}

static double iou_of(const VopsConfmatCounts *counts, int truth, int pred)
{
    const guint64 shared = vops_overlap(counts, truth, pred);
    return vops_ratio(shared, vops_overlaps_area(counts, VOPS_TRUTH, truth) +
                                  vops_overlaps_area(counts, VOPS_PRED, pred) - shared);
}

static Sighting sight(const VopsConfmatCounts *counts, int id, VopsSurfacePair edges)
{
    Sighting sighting = {id, vops_overlaps_area(counts, VOPS_TRUTH, id) > 0, iou_of(counts, id, id),
                         boundary_measure(edges.truth, edges.pred)};
    for (int other = 1; other < counts->classes && sighting.is_in_truth; other++)
        if (other != id && iou_of(counts, id, other) > GOOD_IOU)
            sighting.covering_id = other;
    return sighting;
}

/* Void is no object, so it counts as the background. */
static GArray *score_frame(Vos *self, const VopsPair *pair, int void_id, GError **error)
{
    const double width = pair->truth.shape.width, height = pair->truth.shape.height;
    const VopsSurfaceParams params = {
        sizeof params, VOPS_SURFACE_SQUARES, .only_matches = TRUE,
        .tolerance = ceil(TOLERANCE_OF_DIAGONAL * sqrt(width * width + height * height))};
    VopsConfmatCounts counts;
    VopsSurfacePair *edges;
    int count, next = 0;
    if (!vops_overlaps_count(&self->overlaps, pair, &counts, error) ||
        !gst_vops_check(vops_surfaces_compare(pair->context, &params, &pair->truth, &pair->pred,
                                              &edges, &count),
                        error))
        return NULL;
    GArray *sightings = g_array_new(FALSE, FALSE, sizeof(Sighting));
    for (int id = 1; id < counts.classes; id++) {
        /* An object that fills the frame has no boundary. */
        const VopsSurfacePair edge =
            next < count && edges[next].id == id ? edges[next++] : (VopsSurfacePair){0};
        if (id == void_id || counts.total.truth[id] + counts.total.pred[id] == 0)
            continue;
        const Sighting sighting = sight(&counts, id, edge);
        g_array_append_val(sightings, sighting);
    }
    free(edges);
    return sightings;
}

static void count_waiting_frame(Video *video)
{
    for (guint i = 0, at = 0; i < video->waiting->len; i++) {
        const Sighting *sighting = &g_array_index(video->waiting, Sighting, i);
        while (at < video->objects->len && object_at(video, at)->id < sighting->id)
            at++;
        if (at == video->objects->len || object_at(video, at)->id != sighting->id)
            g_array_insert_vals(video->objects, at,
                                &(Object){sighting->id, .first_frame = video->frames}, 1);
        Object *object = object_at(video, at);
        object->is_in_truth |= sighting->is_in_truth;
        object->j_loss += 1 - sighting->j;
        object->f_loss += 1 - sighting->f;
        object->was_found |= sighting->j > GOOD_IOU;
        object->covered_frames += sighting->covering_id != 0;
        if (!object->covering_id)
            object->covering_id = sighting->covering_id;
    }
    video->frames++;
    g_clear_pointer(&video->waiting, g_array_unref);
}

static gboolean prepare(G_GNUC_UNUSED gpointer state, G_GNUC_UNUSED const VopsTotals *totals,
                        VopsPair *pair, GError **error)
{
    return pair->kind == VOPS_WHOLE_FRAME ||
           GST_VOPS_FAIL(error, STREAM, FORMAT,
                         "J and F are scores of videos; for a volume, set surface=true instead");
}

static gboolean add(gpointer state, const VopsTotals *totals, const VopsPair *pair,
                    G_GNUC_UNUSED const VopsPair *given, GError **error)
{
    Vos *self = state;
    const gboolean keeps_ends = vops_score_option_number(&totals->rules.options, "vos-all-frames");
    Video *video = g_hash_table_lookup(self->by_key, pair->video);
    if (!video) {
        video = add_video(self, pair->video_name, 0);
        g_hash_table_insert(self->by_key, g_strdup(pair->video), video);
        if (!keeps_ends)
            return TRUE;
    }
    if (video->waiting)
        count_waiting_frame(video);
    video->waiting = score_frame(self, pair, totals->rules.ignore_index, error);
    if (!video->waiting)
        return FALSE;
    if (keeps_ends)
        count_waiting_frame(video);
    return TRUE;
}

/* Results. */

static const VopsFigure figures[] = {
    {"jf_mean", "J&F"}, {"j_mean", "J"}, {"f_mean", "F"}, {"frames", "frames", VOPS_COUNT}, {0}};

static const VopsScoreTable object_table = {
    "objects", "Objects", "The means of each object over its frames, by its video and its id.",
    "object", figures};

static char *name_of(const Video *video, const Object *object)
{
    return g_strdup_printf("%s%s%d", video->name, *video->name ? "/" : "", object->id);
}

static void summarize(gconstpointer state, G_GNUC_UNUSED const VopsTotals *totals,
                      VopsSummary *summary)
{
    const Vos *self = state;
    VopsScoreTable *table =
        summary->wants_details ? vops_summary_add_table(summary, &object_table) : NULL;
    double j_sum = 0, f_sum = 0, objects = 0;
    for (guint i = 0; i < self->videos->len; i++) {
        const Video *video = self->videos->pdata[i];
        for (guint at = 0; at < video->objects->len; at++) {
            const Object *object = object_at(video, at);
            if (!object->is_in_truth)
                continue;
            const double frames = (double)(video->frames - object->first_frame);
            const double j = 1 - object->j_loss / frames, f = 1 - object->f_loss / frames;
            j_sum += j;
            f_sum += f;
            objects++;
            g_autofree char *name = table ? name_of(video, object) : NULL;
            if (table)
                vops_score_table_add_row(table, name, (double[]){(j + f) / 2, j, f, frames});
        }
    }
    vops_summary_add_headline(summary, figures[0], (j_sum + f_sum) / 2 / objects);
    vops_summary_add_headline(summary, figures[1], j_sum / objects);
    vops_summary_add_headline(summary, figures[2], f_sum / objects);
}

static void write_counts(gconstpointer state, GString *out)
{
    const Vos *self = state;
    vops_report_open_list(out, "vos_counts");
    for (guint i = 0; i < self->videos->len; i++) {
        const Video *video = self->videos->pdata[i];
        vops_report_put_text(vops_report_new_item(out, "{"), "video", video->name);
        vops_report_put_count(out, "frames", video->frames);
        g_string_append_c(vops_report_put_key(out, "objects"), '[');
        for (guint at = 0, written = 0; at < video->objects->len; at++) {
            const Object *object = object_at(video, at);
            if (!object->is_in_truth)
                continue;
            vops_report_put_count(g_string_append(out, written++ ? ", {" : "{"), "id", object->id);
            vops_report_put_count(out, "first_frame", object->first_frame);
            vops_report_put_exact(out, "j_loss", object->j_loss);
            vops_report_put_exact(out, "f_loss", object->f_loss);
            g_string_append_c(out, '}');
        }
        g_string_append(out, "]}");
    }
    g_string_append_c(out, ']');
}

static void read_counts(gpointer state, G_GNUC_UNUSED const VopsTotals *totals,
                        VopsReportReader *reader, VopsJson *root)
{
    VopsJson *videos = vops_json_member(root, "vos_counts");
    for (guint i = 0; i < vops_report_length_of(reader, videos, "vos_counts"); i++) {
        VopsJson *entry = vops_json_item(videos, i), *objects = vops_json_member(entry, "objects");
        const char *name = vops_report_get_text(entry, "video");
        vops_report_require(reader, name != NULL, "video");
        Video *video =
            add_video(state, name ? name : "", vops_report_get_count(reader, entry, "frames"));
        for (guint at = 0; at < vops_report_length_of(reader, objects, "objects"); at++) {
            VopsJson *item = vops_json_item(objects, at);
            const Object object = {
                (int)vops_report_get_integer(reader, item, "id", 1, G_MAXUINT16), TRUE,
                vops_report_get_integer(reader, item, "first_frame", 0, (gint64)video->frames - 1),
                vops_report_get_real(reader, item, "j_loss"),
                vops_report_get_real(reader, item, "f_loss")};
            g_array_append_val(video->objects, object);
        }
    }
}

static gboolean is_named(gconstpointer video, gconstpointer name)
{
    return g_str_equal(((const Video *)video)->name, name);
}

static gboolean merge(gpointer state, gconstpointer part, GError **error)
{
    Vos *self = state;
    const GPtrArray *videos = ((const Vos *)part)->videos;
    for (guint i = 0; i < videos->len; i++) {
        const char *name = ((const Video *)videos->pdata[i])->name;
        if (g_ptr_array_find_with_equal_func(self->videos, name, is_named, NULL))
            return VOPS_FILE_FAIL(
                error,
                "two reports have the video \"%s\", but J and F need each video whole in one "
                "report. Split the run with visionops-eval --shard, which keeps videos whole",
                name);
    }
    for (guint i = 0; i < videos->len; i++) {
        const Video *video = videos->pdata[i];
        g_array_append_vals(add_video(self, video->name, video->frames)->objects,
                            video->objects->data, video->objects->len);
    }
    return TRUE;
}

/* Advice. */

/* A model that follows the protocol starts from the truth, so it finds each object at some time. */
static char *explain_unmatched(const Video *video, const Object *object)
{
    if (object->was_found || 2 * object->covered_frames <= video->frames - object->first_frame)
        return NULL;
    g_autofree char *name = name_of(video, object);
    return g_strdup_printf(
        "the object %s of the truth has the id %d in the pred, so the pred's ids seem not to "
        "follow the truth's. J and F compare equal ids only. Number the objects as the truth's "
        "first frame does, or for this video alone set labeldec map=%d=%d,*=0 on the pred",
        name, object->covering_id, object->covering_id, object->id);
}

static char *explain_unknown(const Video *video, const Object *object)
{
    if (object->is_in_truth)
        return NULL;
    g_autofree char *name = name_of(video, object);
    return g_strdup_printf("the pred has an object %s that the truth never has, so it is not "
                           "scored. If the truth joins all objects into one, set labeldec "
                           "map=binary on the pred",
                           name);
}

static char *find_fault(const Vos *self, char *(*explain)(const Video *, const Object *))
{
    char *advice = NULL;
    for (guint i = 0; i < self->videos->len && !advice; i++) {
        const Video *video = self->videos->pdata[i];
        for (guint at = 0; at < video->objects->len && !advice; at++)
            advice = explain(video, object_at(video, at));
    }
    return advice;
}

static char *explain_no_objects(const Video *video, const VopsTotals *totals)
{
    for (guint at = 0; at < video->objects->len; at++)
        if (object_at(video, at)->is_in_truth)
            return NULL;
    if (video->frames == 0)
        return g_strdup_printf("the video \"%s\" is not scored, because it has only a first and a "
                               "last frame. Put each video's frames in one folder, or set "
                               "vos-all-frames=true",
                               video->name);
    return g_strdup_printf("the truth of the video \"%s\" has no object%s", video->name,
                           totals->counts.total.ignored
                               ? "; if 255 marks it, set labeldec map=binary on the truth"
                               : "");
}

/* Explains the first such video, and counts the others. */
static char *explain_empty_videos(const Vos *self, const VopsTotals *totals)
{
    g_autofree char *first = NULL;
    guint count = 0;
    for (guint i = 0; i < self->videos->len; i++) {
        g_autofree char *advice = explain_no_objects(self->videos->pdata[i], totals);
        if (advice && count++ == 0)
            first = g_steal_pointer(&advice);
    }
    return count > 1 ? g_strdup_printf("J and F leave out %u of the %u videos. For one, %s", count,
                                       self->videos->len, first)
                     : g_steal_pointer(&first);
}

static char *advise(gconstpointer state, const VopsTotals *totals)
{
    const Vos *self = state;
    char *advice = find_fault(self, explain_unmatched);
    if (!advice)
        advice = explain_empty_videos(self, totals);
    return advice ? advice : find_fault(self, explain_unknown);
}

static const VopsScoreOption options[] = {
    {"vos-all-frames", NULL,
     "When the task is vos, also score the first and the last frame of each video.",
     VOPS_OPTION_FLAG, .needs = "--task vos"},
    {0},
};

const VopsScore vops_vos_score = {
    .title = "J and F",
    .options = options,
    .is_on = is_on,
    .sharding = VOPS_SHARD_BY_VIDEO,
    .state_size = sizeof(Vos),
    .init = init,
    .clear = clear,
    .prepare = prepare,
    .add = add,
    .summarize = summarize,
    .write = write_counts,
    .read = read_counts,
    .merge = merge,
    .advise = advise,
};
