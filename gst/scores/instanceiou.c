/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cityscapes' iIoU, in which every object of a class weighs the same, however large it is.
 *
 * The truth is the _instanceIds files. A pixel holds a label id, or 1000 times that plus the number
 * of its object. */
#include <math.h>

#include "model/idimage.h"
#include "scores/mean.h"
#include "scores/score.h"
#include "util/difference.h"
#include "util/error.h"

enum {
    PER_LABEL = 1000,
    INSTANCE_IDS = PER_LABEL * VOPS_CITYSCAPES_LABEL_IDS,
    /* The train ids of the classes that have objects: two humans, and then the vehicles. */
    FIRST_HUMAN = 11,
    FIRST_VEHICLE = 13,
    CLASSES = VOPS_CITYSCAPES_CLASSES,
};

/* The mean size of an object in pixels, as the benchmark has fixed it. */
static const double mean_sizes[CLASSES] = {
    [FIRST_HUMAN] = 3462.4756337644,
    3930.4788056518,
    12794.0202738185,
    27855.1264367816,
    35732.1511111111,
    67583.7075812274,
    6298.7200839748,
    4672.3249222261,
};

/* Pixels of one object that lie side by side. */
typedef struct Run {
    int id, y, left, right;
} Run;

typedef struct Object {
    guint32 pixels, class_hits, category_hits;
} Object;

typedef struct InstanceIou {
    /* By train id, the shares of its objects that were predicted as their class or category. */
    VopsMean class_shares[CLASSES], category_shares[CLASSES];
    GByteArray *train_ids;        /* the last truth */
    GArray *runs;                 /* of Run, in that truth */
    Object objects[INSTANCE_IDS]; /* all zeros between frames */
} InstanceIou;

/* The train ids from first up to, but not including, end. */
typedef struct Range {
    int first, end;
} Range;

static Range category_of(int train_id)
{
    return train_id < FIRST_VEHICLE ? (Range){FIRST_HUMAN, FIRST_VEHICLE}
                                    : (Range){FIRST_VEHICLE, CLASSES};
}

static gboolean is_on(const VopsRules *rules)
{
    return vops_score_option_number(&rules->options, "instance-iou") != 0;
}

static void init(gpointer state)
{
    InstanceIou *self = state;
    self->train_ids = g_byte_array_new();
    self->runs = g_array_new(FALSE, FALSE, sizeof(Run));
}

static void clear(gpointer state)
{
    InstanceIou *self = state;
    g_byte_array_unref(self->train_ids);
    g_array_unref(self->runs);
}

static gboolean check_input(const VopsTotals *totals, const VopsImage *truth, GError **error)
{
    if (totals->rules.classes != CLASSES || totals->rules.ignore_index != VOPS_USUAL_IGNORE_INDEX)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                             "iIoU is defined for Cityscapes' 19 classes; set dataset=cityscapes");
    if (truth->shape.type != VOPS_U16)
        return GST_VOPS_FAIL(
            error, STREAM, FORMAT,
            "the truth holds 8-bit ids, but iIoU needs Cityscapes' 16-bit _instanceIds files");
    const char *map = totals->decodings[VOPS_TRUTH].map;
    return g_str_equal(map, "none") ||
           GST_VOPS_FAIL(
               error, LIBRARY, SETTINGS,
               "iIoU reads the instance ids as they are; leave out labeldec map=%s on the truth",
               map);
}

/* A run goes on for as long as each id equals the next. */
static int end_of_run(const guint16 *row, int left, int width)
{
    const gsize end = vops_find_difference((const guint8 *)row, (const guint8 *)(row + 1),
                                           left * sizeof *row, (width - 1) * sizeof *row);
    return (int)(end / sizeof *row) + 1;
}

static gboolean prepare(gpointer state, const VopsTotals *totals, VopsPair *pair, GError **error)
{
    InstanceIou *self = state;
    if (!check_input(totals, &pair->truth, error))
        return FALSE;
    const int width = pair->truth.shape.width, height = pair->truth.shape.height;
    guint8 *train_ids = g_byte_array_set_size(self->train_ids, width * height)->data;
    g_array_set_size(self->runs, 0);
    for (int y = 0; y < height; y++) {
        const guint16 *row = vops_id_row(&pair->truth, y);
        for (int left = 0, right; left < width; left = right) {
            right = end_of_run(row, left, width);
            const int id = row[left], label = id < PER_LABEL ? id : id / PER_LABEL;
            const int train_id = vops_cityscapes_train_id(label);
            if (label >= VOPS_CITYSCAPES_LABEL_IDS || (id != label && train_id < FIRST_HUMAN))
                return GST_VOPS_FAIL(
                    error, STREAM, FORMAT,
                    "the truth holds %d, which is none of Cityscapes' instance ids", id);
            memset(train_ids + (gsize)y * width + left, train_id, right - left);
            if (id != label && train_id < CLASSES)
                g_array_append_vals(self->runs, &(Run){id, y, left, right}, 1);
        }
    }
    pair->truth =
        vops_image_resolve(&(VopsImage){train_ids, {VOPS_U8, .width = width, .height = height}});
    return TRUE;
}

static guint32 count_within(const VopsImage *ids, const Run *run, Range range)
{
    const VopsImage image = *ids;
    const void *row = vops_id_row(&image, run->y);
    guint32 count = 0;
    for (int x = run->left; x < run->right; x++)
        count += vops_id_in_row(&image, row, x) - range.first < (guint)(range.end - range.first);
    return count;
}

static gboolean add(gpointer state, G_GNUC_UNUSED const VopsTotals *totals, const VopsPair *pair,
                    G_GNUC_UNUSED const VopsPair *given, G_GNUC_UNUSED GError **error)
{
    InstanceIou *self = state;
    const Run *runs = (const Run *)self->runs->data;
    for (guint i = 0; i < self->runs->len; i++) {
        const int train_id = vops_cityscapes_train_id(runs[i].id / PER_LABEL);
        Object *object = &self->objects[runs[i].id];
        object->pixels += runs[i].right - runs[i].left;
        object->class_hits += count_within(&pair->pred, &runs[i], (Range){train_id, train_id + 1});
        object->category_hits += count_within(&pair->pred, &runs[i], category_of(train_id));
    }
    for (guint i = 0; i < self->runs->len; i++) {
        Object *object = &self->objects[runs[i].id];
        if (object->pixels == 0)
            continue;
        const int train_id = vops_cityscapes_train_id(runs[i].id / PER_LABEL);
        vops_mean_add(&self->class_shares[train_id],
                      vops_ratio(object->class_hits, object->pixels));
        vops_mean_add(&self->category_shares[train_id],
                      vops_ratio(object->category_hits, object->pixels));
        *object = (Object){0};
    }
    return TRUE;
}

/* The classes of the range count as one. False positives belong to no object, and have no weight.
 */
static double iiou_of(const VopsMean shares[CLASSES], const VopsConfmatCounts *counts, Range range)
{
    double hits = 0, truth = 0;
    guint64 false_positives = 0;
    for (int id = range.first; id < MIN(range.end, counts->classes); id++) {
        hits += mean_sizes[id] * vops_mean_sum(shares[id]);
        truth += mean_sizes[id] * (double)shares[id].count;
        for (int other = 0; other < counts->classes; other++)
            if (other < range.first || other >= range.end)
                false_positives += counts->matrix[other * counts->stride + id];
    }
    return hits / (truth + (double)false_positives);
}

static void summarize(gconstpointer state, const VopsTotals *totals, VopsSummary *summary)
{
    static const VopsFigure columns[] = {{"iiou", "iIoU"}, {0}};
    static const VopsScoreTable layout = {"instance_categories", "iIoU of the categories",
                                          "The classes of a category count as one.", "category",
                                          columns};
    const InstanceIou *self = state;
    double *column = vops_summary_add_class_column(summary, columns[0], totals->counts.classes);
    VopsMean of_classes = {0}, of_categories = {0};
    for (int id = FIRST_HUMAN; id < MIN(CLASSES, totals->counts.classes); id++) {
        column[id] = iiou_of(self->class_shares, &totals->counts, (Range){id, id + 1});
        vops_mean_add(&of_classes, column[id]);
    }
    VopsScoreTable *table = vops_summary_add_table(summary, &layout);
    for (int id = FIRST_HUMAN; id < CLASSES; id = category_of(id).end) {
        const double iiou = iiou_of(self->category_shares, &totals->counts, category_of(id));
        vops_score_table_add_row(table, id == FIRST_HUMAN ? "human" : "vehicle", &iiou);
        vops_mean_add(&of_categories, iiou);
    }
    vops_summary_add_headline(summary, columns[0], vops_mean_value(of_classes));
    vops_summary_add_headline(summary, (VopsFigure){"category_iiou", "category iIoU"},
                              vops_mean_value(of_categories));
}

static void write_class(gconstpointer state, int id, GString *out)
{
    const InstanceIou *self = state;
    if (id < FIRST_HUMAN || id >= CLASSES)
        return;
    vops_mean_write(self->class_shares[id], out, "iiou_sum");
    vops_mean_write(self->category_shares[id], out, "category_iiou_sum");
}

static void read_counts(gpointer state, const VopsTotals *totals, VopsReportReader *reader,
                        VopsJson *root)
{
    InstanceIou *self = state;
    for (int id = FIRST_HUMAN; id < MIN(CLASSES, totals->counts.classes); id++) {
        VopsJson *entry = vops_json_item(vops_json_member(root, "classes"), id);
        self->class_shares[id] = vops_mean_read(reader, entry, "iiou_sum");
        self->category_shares[id] = vops_mean_read(reader, entry, "category_iiou_sum");
    }
}

static gboolean merge(gpointer state, gconstpointer other, G_GNUC_UNUSED GError **error)
{
    InstanceIou *self = state;
    const InstanceIou *part = other;
    for (int id = FIRST_HUMAN; id < CLASSES; id++) {
        vops_mean_merge(&self->class_shares[id], part->class_shares[id]);
        vops_mean_merge(&self->category_shares[id], part->category_shares[id]);
    }
    return TRUE;
}

static char *advise(gconstpointer state, const VopsTotals *totals)
{
    const InstanceIou *self = state;
    guint64 objects = 0;
    for (int id = FIRST_HUMAN; id < CLASSES; id++)
        objects += self->class_shares[id].count;
    return objects > 0 || totals->frames == 0
               ? NULL
               : g_strdup("the truth has no objects, so iIoU means nothing; it needs Cityscapes' "
                          "_instanceIds files");
}

static const VopsScoreOption options[] = {
    {"instance-iou", NULL,
     "Also report Cityscapes' iIoU. The truth must then be its _instanceIds files.",
     VOPS_OPTION_FLAG},
    {0},
};

const VopsScore vops_instance_iou_score = {
    .title = "iIoU",
    .options = options,
    .is_on = is_on,
    .state_size = sizeof(InstanceIou),
    .init = init,
    .clear = clear,
    .prepare = prepare,
    .add = add,
    .summarize = summarize,
    .write_class = write_class,
    .read = read_counts,
    .merge = merge,
    .advise = advise,
};
