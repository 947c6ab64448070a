/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Panoptic quality (PQ), with its factors SQ and RQ. Void and crowds follow COCO's official code.
 *
 * The images hold the numbers of segments. The confusion matrix gets their classes instead. */
#include <math.h>
#include <visionops/labels.h>

#include "scores/mean.h"
#include "scores/overlaps.h"
#include "scores/task.h"
#include "util/error.h"

enum {
    VOID = 0,
    QUALITIES = 3, /* PQ, SQ and RQ */
};

typedef struct Tally {
    VopsClassKind kind;
    VopsMean ious; /* of the matches, which it counts */
    guint64 false_positives, false_negatives;
} Tally;

typedef struct Panoptic {
    GArray *tallies; /* by class id */

    /* For advice. */
    guint64 confused; /* segments that would match if their classes agreed */
    guint64 empty;    /* predicted segments with no pixel */

    /* Of the pair in hand. */
    VopsConfmat *plan;
    VopsConfmatCounts overlaps;
    GArray *cells; /* VopsConfmatCell */
    GByteArray *classes[2];
    guint16 table[G_MAXUINT16 + 1]; /* from the numbers to the classes */
} Panoptic;

static gboolean is_on(const VopsRules *rules)
{
    return vops_task_of(rules) == VOPS_TASK_PANOPTIC;
}

static void init(gpointer state)
{
    Panoptic *self = state;
    self->tallies = g_array_new(FALSE, TRUE, sizeof(Tally));
    self->cells = g_array_new(FALSE, FALSE, sizeof(VopsConfmatCell));
    self->classes[VOPS_PRED] = g_byte_array_new();
    self->classes[VOPS_TRUTH] = g_byte_array_new();
}

static void clear(gpointer state)
{
    Panoptic *self = state;
    g_array_unref(self->tallies);
    g_array_unref(self->cells);
    g_byte_array_unref(self->classes[VOPS_PRED]);
    g_byte_array_unref(self->classes[VOPS_TRUTH]);
    vops_confmat_destroy(self->plan);
}

static Tally *tally_of(Panoptic *self, int class_id)
{
    g_array_set_size(self->tallies, MAX(self->tallies->len, (guint)class_id + 1));
    return &g_array_index(self->tallies, Tally, class_id);
}

static gboolean is_counted(const Tally *tally)
{
    return tally->ious.count + tally->false_positives + tally->false_negatives > 0;
}

static const VopsSegment *segment_of(const VopsSegments *segments, int number)
{
    return &segments->segments[number - 1];
}

/* Preparing a pair. */

static gboolean check_segments(const VopsPair *pair, VopsSide side, int void_id, GError **error)
{
    const VopsSegments *segments = &pair->segments[side], *truth = &pair->segments[VOPS_TRUTH];
    const char *name = vops_side_name(side);
    if (!segments->is_given)
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "panoptic quality needs the %s's list of segments; set labeldec "
                             "segments-location=FILE.json on the %s",
                             name, name);
    if (segments->count >= VOPS_MAX_CLASSES)
        return GST_VOPS_FAIL(error, STREAM, FORMAT, "the %s has more than %d segments", name,
                             VOPS_MAX_CLASSES - 1);
    for (gsize i = 0; i < segments->count; i++) {
        const int id = segments->segments[i].class_id;
        if ((gsize)id >= MIN(truth->classes, VOPS_MAX_CLASSES) ||
            (truth->kinds[id] != VOPS_CLASS_STUFF && truth->kinds[id] != VOPS_CLASS_THING))
            return GST_VOPS_FAIL(error, STREAM, FORMAT,
                                 "a segment of the %s has the category_id %d, but the truth's "
                                 "\"categories\" have no such \"id\" with an \"isthing\". Write "
                                 "the data set's ids, not the model's class indices",
                                 name, id);
        if (id == void_id)
            return GST_VOPS_FAIL(error, STREAM, FORMAT,
                                 "the category %d is also the id of void; set ignore-index=%d", id,
                                 G_MAXUINT16);
    }
    return TRUE;
}

static gboolean check_numbers(const Panoptic *self, const VopsPair *pair, VopsSide side,
                              GError **error)
{
    const VopsSegments *segments = &pair->segments[side];
    for (int number = (int)segments->count + 1; number < self->overlaps.classes; number++)
        if (vops_overlaps_area(&self->overlaps, side, number) > 0)
            return GST_VOPS_FAIL(error, STREAM, FORMAT,
                                 "the %s holds the number %d, but has only %zu segments; padding "
                                 "must be 0 in a panoptic mask",
                                 vops_side_name(side), number, segments->count);
    return TRUE;
}

/* Replaces the side's image of numbers with one of classes. */
static gboolean paint_classes(Panoptic *self, VopsPair *pair, VopsSide side, int void_id,
                              GError **error)
{
    const VopsSegments *segments = &pair->segments[side];
    int top = self->table[VOID] = void_id;
    for (int number = 1; number <= (int)segments->count; number++) {
        self->table[number] = segment_of(segments, number)->class_id;
        top = MAX(top, self->table[number]);
    }
    VopsImage *numbers = side == VOPS_PRED ? &pair->pred : &pair->truth;
    const VopsShape shape = {top > G_MAXUINT8 ? VOPS_U16 : VOPS_U8, .width = numbers->shape.width,
                             .height = numbers->shape.height};
    g_byte_array_set_size(self->classes[side], vops_shape_bytes(&shape));
    const VopsImage classes = vops_image_resolve(&(VopsImage){self->classes[side]->data, shape});
    const VopsStatus status = vops_labels_map(pair->context, self->table, numbers, &classes);
    *numbers = classes;
    return gst_vops_check(status, error);
}

static gboolean others_read_images(const Panoptic *self, const VopsTotals *totals)
{
    for (guint i = 0; i < totals->scores->len; i++) {
        const VopsActiveScore other = vops_totals_score(totals, i);
        if (other.state != self && !other.score->reads_only_counts)
            return TRUE;
    }
    return FALSE;
}

/* The overlaps of the classes follow from those of the segments, so the pixels need not be painted
 * and counted again. Gives FALSE for a class that the matrix may refuse, since that error is to
 * name a pixel. */
static gboolean list_cells(Panoptic *self, const VopsRules *rules, VopsPair *pair)
{
    const VopsSegments *truths = &pair->segments[VOPS_TRUTH], *preds = &pair->segments[VOPS_PRED];
    g_array_set_size(self->cells, 0);
    for (int truth = 0; truth <= (int)truths->count; truth++) {
        for (int pred = 0; pred <= (int)preds->count; pred++) {
            const guint64 count = vops_overlap(&self->overlaps, truth, pred);
            if (count == 0)
                continue;
            const int true_id = truth == VOID ? -1 : segment_of(truths, truth)->class_id;
            const int pred_id = pred == VOID ? -1 : segment_of(preds, pred)->class_id;
            if (rules->classes > 0 && MAX(true_id, pred_id) >= rules->classes)
                return FALSE;
            const VopsConfmatCell cell = {truth == VOID ? rules->ignore_index : true_id,
                                          pred == VOID ? rules->ignore_index : pred_id, count};
            g_array_append_val(self->cells, cell);
        }
    }
    pair->cells = self->cells;
    return TRUE;
}

static gboolean prepare(gpointer state, const VopsTotals *totals, VopsPair *pair, GError **error)
{
    Panoptic *self = state;
    const int void_id = totals->rules.ignore_index;
    if (void_id < 0)
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "panoptic masks have void, which needs an id; set ignore-index=%d",
                             G_MAXUINT16);
    if (!check_segments(pair, VOPS_TRUTH, void_id, error) ||
        !check_segments(pair, VOPS_PRED, void_id, error) ||
        !vops_overlaps_count(&self->plan, pair, &self->overlaps, error) ||
        !check_numbers(self, pair, VOPS_TRUTH, error) ||
        !check_numbers(self, pair, VOPS_PRED, error))
        return FALSE;
    const gboolean has_cells = pair->is_never_drawn && !others_read_images(self, totals) &&
                               list_cells(self, &totals->rules, pair);
    if (!has_cells && (!paint_classes(self, pair, VOPS_TRUTH, void_id, error) ||
                       !paint_classes(self, pair, VOPS_PRED, void_id, error)))
        return FALSE;
    memset(pair->segments, 0, sizeof pair->segments);
    return TRUE;
}

/* Matching segments. */

/* The predicted segment whose IoU with the true one is above a half, or VOID. There is at most one.
 * What a prediction has on void is left out of the union. */
static int find_partner(const VopsConfmatCounts *overlaps, int truth, int preds, double *iou)
{
    const guint64 area = vops_overlaps_area(overlaps, VOPS_TRUTH, truth);
    for (int pred = 1; pred <= preds; pred++) {
        const guint64 shared = vops_overlap(overlaps, truth, pred);
        const guint64 joined = area + vops_overlaps_area(overlaps, VOPS_PRED, pred) - shared -
                               vops_overlap(overlaps, VOID, pred);
        if (2 * shared > joined) {
            *iou = vops_ratio(shared, joined);
            return pred;
        }
    }
    return VOID;
}

static void match_truths(Panoptic *self, const VopsSegments *truths, const VopsSegments *preds,
                         bool *is_matched)
{
    for (int truth = 1; truth <= (int)truths->count; truth++) {
        const VopsSegment *segment = segment_of(truths, truth);
        if (segment->is_crowd)
            continue;
        Tally *tally = tally_of(self, segment->class_id);
        tally->kind = truths->kinds[segment->class_id];
        double iou;
        const int pred = find_partner(&self->overlaps, truth, (int)preds->count, &iou);
        if (pred != VOID && segment_of(preds, pred)->class_id == segment->class_id) {
            vops_mean_add(&tally->ious, iou);
            is_matched[pred] = true;
        } else {
            tally->false_negatives++;
            self->confused += pred != VOID;
        }
    }
}

/* The pixels of a predicted segment that lie on void, or on a crowd of its class. Of several such
 * crowds, the official code takes only the last. */
static guint64 excused_area(const VopsConfmatCounts *overlaps, const VopsSegments *truths, int pred,
                            int class_id)
{
    const guint64 on_void = vops_overlap(overlaps, VOID, pred);
    for (int truth = (int)truths->count; truth > 0; truth--)
        if (segment_of(truths, truth)->is_crowd && segment_of(truths, truth)->class_id == class_id)
            return on_void + vops_overlap(overlaps, truth, pred);
    return on_void;
}

static gboolean add(gpointer state, G_GNUC_UNUSED const VopsTotals *totals,
                    G_GNUC_UNUSED const VopsPair *pair, const VopsPair *given,
                    G_GNUC_UNUSED GError **error)
{
    Panoptic *self = state;
    const VopsSegments *truths = &given->segments[VOPS_TRUTH], *preds = &given->segments[VOPS_PRED];
    bool is_matched[VOPS_MAX_CLASSES] = {0};
    match_truths(self, truths, preds, is_matched);
    for (int pred = 1; pred <= (int)preds->count; pred++) {
        const int class_id = segment_of(preds, pred)->class_id;
        const guint64 area = vops_overlaps_area(&self->overlaps, VOPS_PRED, pred);
        self->empty += area == 0;
        if (is_matched[pred] || area == 0 ||
            2 * excused_area(&self->overlaps, truths, pred, class_id) > area)
            continue;
        Tally *tally = tally_of(self, class_id);
        tally->kind = truths->kinds[class_id];
        tally->false_positives++;
    }
    return TRUE;
}

/* Results. */

/* By the kind of class, where the unknown kind stands for all classes. */
static const VopsFigure figures[][QUALITIES] = {
    [VOPS_CLASS_UNKNOWN] = {{"pq", "PQ"}, {"sq", "SQ"}, {"rq", "RQ"}},
    [VOPS_CLASS_STUFF] = {{"pq_stuff", "PQ, stuff"},
                          {"sq_stuff", "SQ, stuff"},
                          {"rq_stuff", "RQ, stuff"}},
    [VOPS_CLASS_THING] = {{"pq_things", "PQ, things"},
                          {"sq_things", "SQ, things"},
                          {"rq_things", "RQ, things"}},
};

static void find_qualities(const Tally *tally, double qualities[QUALITIES])
{
    const double sq = tally->ious.count ? vops_mean_value(tally->ious) : 0;
    const double rq =
        vops_ratio(2 * tally->ious.count,
                   2 * tally->ious.count + tally->false_positives + tally->false_negatives);
    memcpy(qualities, (double[]){sq * rq, sq, rq}, QUALITIES * sizeof *qualities);
}

static void add_means(const Panoptic *self, VopsClassKind kind, VopsSummary *summary)
{
    double sums[QUALITIES] = {0}, qualities[QUALITIES], classes = 0;
    for (guint id = 0; id < self->tallies->len; id++) {
        const Tally *tally = &g_array_index(self->tallies, Tally, id);
        if (!is_counted(tally) || (kind != VOPS_CLASS_UNKNOWN && tally->kind != kind))
            continue;
        find_qualities(tally, qualities);
        for (int i = 0; i < QUALITIES; i++)
            sums[i] += qualities[i];
        classes++;
    }
    for (int i = 0; i < QUALITIES; i++)
        vops_summary_add_headline(summary, figures[kind][i], sums[i] / classes);
}

static void summarize(gconstpointer state, const VopsTotals *totals, VopsSummary *summary)
{
    const Panoptic *self = state;
    add_means(self, VOPS_CLASS_UNKNOWN, summary);
    add_means(self, VOPS_CLASS_THING, summary);
    add_means(self, VOPS_CLASS_STUFF, summary);
    const int classes = totals->counts.classes;
    for (int i = 0; i < QUALITIES && summary->wants_details; i++) {
        double *values = vops_summary_add_class_column(summary, figures[0][i], classes);
        for (int id = 0; id < MIN(classes, (int)self->tallies->len); id++) {
            const Tally *tally = &g_array_index(self->tallies, Tally, id);
            double qualities[QUALITIES];
            find_qualities(tally, qualities);
            values[id] = is_counted(tally) ? qualities[i] : NAN;
        }
    }
}

static void write_counts(gconstpointer state, GString *out)
{
    const Panoptic *self = state;
    vops_report_open_list(out, "panoptic_counts");
    for (guint id = 0; id < self->tallies->len; id++) {
        const Tally *tally = &g_array_index(self->tallies, Tally, id);
        if (!is_counted(tally))
            continue;
        vops_report_put_count(vops_report_new_item(out, "{"), "id", id);
        vops_report_put_count(out, "isthing", tally->kind == VOPS_CLASS_THING);
        vops_report_put_count(out, "tp", tally->ious.count);
        vops_report_put_count(out, "fp", tally->false_positives);
        vops_report_put_count(out, "fn", tally->false_negatives);
        vops_mean_write(tally->ious, out, "ious");
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
}

static void read_counts(gpointer state, G_GNUC_UNUSED const VopsTotals *totals,
                        VopsReportReader *reader, VopsJson *root)
{
    VopsJson *list = vops_json_member(root, "panoptic_counts");
    for (guint i = 0; i < vops_report_length_of(reader, list, "panoptic_counts"); i++) {
        VopsJson *item = vops_json_item(list, i);
        const int id = (int)vops_report_get_integer(reader, item, "id", 0, VOPS_MAX_CLASSES - 1);
        *tally_of(state, id) =
            (Tally){vops_report_get_integer(reader, item, "isthing", 0, 1) ? VOPS_CLASS_THING
                                                                           : VOPS_CLASS_STUFF,
                    vops_mean_read(reader, item, "ious"), vops_report_get_count(reader, item, "fp"),
                    vops_report_get_count(reader, item, "fn")};
    }
}

static gboolean merge(gpointer state, gconstpointer part, GError **error)
{
    const GArray *tallies = ((const Panoptic *)part)->tallies;
    for (guint id = 0; id < tallies->len; id++) {
        const Tally *more = &g_array_index(tallies, Tally, id);
        if (!is_counted(more))
            continue;
        Tally *tally = tally_of(state, (int)id);
        if (is_counted(tally) && tally->kind != more->kind)
            return VOPS_FILE_FAIL(
                error, "the class %u is a thing in one report, and stuff in another", id);
        tally->kind = more->kind;
        tally->false_positives += more->false_positives;
        tally->false_negatives += more->false_negatives;
        vops_mean_merge(&tally->ious, more->ious);
    }
    return TRUE;
}

static char *advise(gconstpointer state, G_GNUC_UNUSED const VopsTotals *totals)
{
    const Panoptic *self = state;
    guint64 matches = 0;
    for (guint id = 0; id < self->tallies->len; id++)
        matches += g_array_index(self->tallies, Tally, id).ious.count;
    if (self->confused > matches)
        return g_strdup("most predicted segments that fit a true one have another class. In "
                        "\"category_id\", write the data set's ids, not the model's class indices");
    return self->empty ? g_strdup_printf("%" G_GUINT64_FORMAT " of the pred's listed segments have "
                                         "no pixel, and are not counted; check that the JSON file "
                                         "and the pictures come from one run",
                                         self->empty)
                       : NULL;
}

const VopsScore vops_panoptic_score = {
    .title = "panoptic quality",
    .is_on = is_on,
    .state_size = sizeof(Panoptic),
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
