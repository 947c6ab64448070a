/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A JSON report back into totals. The scores are not read, because they follow from the counts. */
#include "report/read.h"
#include "util/json.h"
#include "util/text.h"

/* Sums of such counts cannot overflow. */
#define MOST_PIXELS (G_GINT64_CONSTANT(1) << 53)

/* The getters give 0 or NULL for what is missing or malformed, and keep the first such key. */
typedef struct Reader {
    const char *fault;
} Reader;

static void require(Reader *reader, gboolean holds, const char *key)
{
    if (!holds && !reader->fault)
        reader->fault = key;
}

static gint64 as_integer(Reader *reader, VopsJson *node, const char *key, gint64 low, gint64 high)
{
    gint64 value;
    const gboolean fits = vops_json_integer(node, &value) && value >= low && value <= high;
    require(reader, fits, key);
    return fits ? value : 0;
}

static gint64 get_integer(Reader *reader, VopsJson *object, const char *key, gint64 low,
                          gint64 high)
{
    return as_integer(reader, vops_json_member(object, key), key, low, high);
}

static guint64 get_count(Reader *reader, VopsJson *object, const char *key)
{
    return get_integer(reader, object, key, 0, MOST_PIXELS);
}

static double get_real(Reader *reader, VopsJson *object, const char *key)
{
    double value = 0;
    require(reader, vops_json_number(vops_json_member(object, key), &value), key);
    return value;
}

static const char *get_text(VopsJson *object, const char *key)
{
    return vops_json_string(vops_json_member(object, key));
}

static guint length_of(Reader *reader, VopsJson *list, const char *key)
{
    require(reader, vops_json_array(list) != NULL, key);
    return vops_json_length(list);
}

static guint64 count_at(Reader *reader, VopsJson *list, guint index, const char *key)
{
    return as_integer(reader, vops_json_item(list, index), key, 0, MOST_PIXELS);
}

/* Hits, truth and prediction, from that place in the list on. */
static VopsClassCount class_count_at(Reader *reader, int id, VopsJson *list, guint index,
                                     const char *key)
{
    const VopsClassCount count = {id, count_at(reader, list, index, key),
                                  count_at(reader, list, index + 1, key),
                                  count_at(reader, list, index + 2, key)};
    require(reader, count.hits <= MIN(count.truth, count.pred), key);
    return count;
}

static VopsRules read_rules(Reader *reader, VopsJson *settings)
{
    return (VopsRules){
        .classes = (int)get_integer(reader, settings, "num_classes", 0, VOPS_MAX_CLASSES),
        .ignore_index = (int)get_integer(reader, settings, "ignore_index", -1, G_MAXUINT16),
        .boundary_ratio = get_real(reader, settings, "boundary_ratio"),
        .consistency_frames = (int)get_integer(reader, settings, "consistency_frames", 0, G_MAXINT),
        .resamples = (int)get_integer(reader, settings, "bootstrap", 0, VOPS_MOST_RESAMPLES),
        .seed = (int)get_integer(reader, settings, "seed", 0, G_MAXINT),
    };
}

static void read_decodings(VopsJson *settings, VopsTotals *totals)
{
    for (VopsSide side = VOPS_PRED; side <= VOPS_TRUTH; side++) {
        VopsJson *decoding = vops_json_member(settings, vops_side_name(side));
        double threshold = 0;
        vops_json_number(vops_json_member(decoding, "threshold"), &threshold);
        vops_totals_set_decoding(totals, side, get_text(decoding, "map"), threshold);
    }
}

static void read_inputs(VopsJson *inputs, VopsTotals *totals)
{
    for (VopsInput input = 0; input < VOPS_INPUTS; input++)
        vops_inputs_add(&totals->inputs, input, get_text(inputs, vops_input_key(input)));
}

/* This spares a second bootstrap of the same frames. A merge computes its own. */
static void read_interval(VopsJson *ends, VopsTotals *totals)
{
    VopsInterval interval = {totals->frames};
    if (vops_json_number(vops_json_item(ends, 0), &interval.low) &&
        vops_json_number(vops_json_item(ends, 1), &interval.high))
        *totals->interval = interval;
}

static void read_classes(Reader *reader, VopsJson *list, VopsTotals *totals)
{
    const guint classes = length_of(reader, list, "classes");
    require(reader, classes <= VOPS_MAX_CLASSES, "classes");
    vops_totals_grow(totals, reader->fault ? 0 : (int)classes);
    for (int id = 0; id < totals->counts.classes; id++) {
        VopsJson *entry = vops_json_item(list, id);
        const char *color = get_text(entry, "color");
        vops_classes_set(totals->classes, id, get_text(entry, "name"), get_text(entry, "category"));
        if (color && color[0] == '#')
            vops_classes_add_color(totals->classes, id,
                                   g_ascii_strtoull(color + 1, NULL, 16) & 0xffffff);
        if (totals->rules.boundary_ratio > 0) {
            const VopsClassCount band = class_count_at(
                reader, id, vops_json_member(entry, "boundary_counts"), 0, "boundary_counts");
            g_array_append_val(totals->boundary, band);
        }
    }
}

static void read_matrix(Reader *reader, VopsJson *root, VopsTotals *totals)
{
    const guint classes = totals->counts.classes;
    VopsJson *matrix = vops_json_member(root, "matrix"), *missed = vops_json_member(root, "missed");
    require(reader, length_of(reader, matrix, "matrix") == classes, "matrix");
    for (guint truth = 0; truth < classes && !reader->fault; truth++) {
        /* Skipping the rows of absent classes is safe, since the samples must agree with the rest.
         */
        VopsJson *entry = vops_json_item(vops_json_member(root, "classes"), truth);
        gint64 support;
        if (vops_json_integer(vops_json_member(entry, "support"), &support) && support == 0)
            continue;
        VopsJson *row = vops_json_item(matrix, truth);
        require(reader, length_of(reader, row, "matrix") == classes, "matrix");
        vops_totals_count(totals, (int)truth, -1, count_at(reader, missed, truth, "missed"));
        for (guint pred = 0; pred < classes; pred++)
            vops_totals_count(totals, (int)truth, (int)pred, count_at(reader, row, pred, "matrix"));
        vops_json_unload(matrix, truth);
    }
}

static void read_samples(Reader *reader, VopsJson *list, VopsTotals *totals)
{
    g_autoptr(GArray) sums = vops_counts_new();
    guint64 frames = 0;
    for (guint i = 0; i < length_of(reader, list, "samples") && !reader->fault; i++) {
        VopsJson *entry = vops_json_item(list, i), *counts = vops_json_member(entry, "counts");
        const VopsSample sample = {g_strdup(get_text(entry, "name")),
                                   get_count(reader, entry, "frames"), vops_counts_new()};
        for (guint at = 0; at < length_of(reader, counts, "counts"); at++) {
            VopsJson *four = vops_json_item(counts, at);
            const gint64 id = as_integer(reader, vops_json_item(four, 0), "counts", 0,
                                         totals->counts.classes - 1);
            const VopsClassCount count = class_count_at(reader, (int)id, four, 1, "counts");
            g_array_append_val(sample.counts, count);
        }
        g_array_append_val(totals->samples, sample);
        vops_counts_add(sums, sample.counts, 1);
        frames += sample.frames;
        vops_json_unload(list, i);
    }
    require(reader, frames == totals->frames, "frames");
    for (int id = 0; id < totals->counts.classes; id++) {
        const VopsClassCount a = vops_counts_at(sums, id), b = vops_totals_class(totals, id);
        require(reader, a.hits == b.hits && a.truth == b.truth && a.pred == b.pred, "matrix");
    }
}

static void read_worst(Reader *reader, VopsJson *list, VopsTotals *totals)
{
    for (guint i = 0; i < length_of(reader, list, "worst_frames"); i++) {
        VopsJson *entry = vops_json_item(list, i);
        vops_totals_rank_frame(totals,
                               &(VopsWorstFrame){(char *)get_text(entry, "name"),
                                                 get_count(reader, entry, "frame"),
                                                 get_real(reader, entry, "miou"),
                                                 get_real(reader, entry, "pixel_accuracy")});
    }
}

static void read_totals(Reader *reader, VopsJson *root, VopsTotals *totals)
{
    totals->is_complete = FALSE;
    vops_json_boolean(vops_json_member(root, "complete"), &totals->is_complete);
    totals->frames = get_count(reader, root, "frames");
    totals->counts.total.ignored = get_count(reader, root, "ignored");
    totals->unpaired_pred = get_count(reader, vops_json_member(root, "unpaired"), "pred");
    totals->unpaired_truth = get_count(reader, vops_json_member(root, "unpaired"), "truth");
    const char *shard = get_text(root, "shard");
    require(reader, !shard || vops_shard_parse(&totals->shard, shard, NULL), "shard");
    if (totals->rules.consistency_frames > 0) {
        totals->consistency_sum = get_real(reader, root, "mvc_sum");
        totals->consistency_windows = get_count(reader, root, "mvc_windows");
    }
}

VopsTotals *vops_report_parse(const char *path, const char *text, GError **error)
{
    g_autoptr(VopsJson) root = vops_json_parse(path, text, error);
    if (!root)
        return NULL;
    Reader reader = {0};
    get_integer(&reader, root, "format", 1, 1);
    const VopsRules rules = read_rules(&reader, vops_json_member(root, "settings"));
    g_autoptr(VopsClasses) classes = vops_classes_new();
    g_autoptr(VopsTotals) totals = vops_totals_new(&rules, classes);
    read_decodings(vops_json_member(root, "settings"), totals);
    read_totals(&reader, root, totals);
    read_inputs(vops_json_member(root, "inputs"), totals);
    read_interval(vops_json_member(root, "miou_interval"), totals);
    read_classes(&reader, vops_json_member(root, "classes"), totals);
    read_matrix(&reader, root, totals);
    read_samples(&reader, vops_json_member(root, "samples"), totals);
    read_worst(&reader, vops_json_member(root, "worst_frames"), totals);
    if (!reader.fault)
        return g_steal_pointer(&totals);
    vops_text_fail(error, path, 0,
                   "it is not a sound segconfmat report: \"%s\" is missing, or does not agree with "
                   "the rest",
                   reader.fault);
    return NULL;
}

VopsTotals *vops_report_load(const char *path, const VopsTextOptions *options, GError **error)
{
    g_autofree char *text = vops_text_load(path, options, error);
    return text ? vops_report_parse(path, text, error) : NULL;
}
