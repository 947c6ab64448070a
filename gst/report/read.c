/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A JSON report back into totals. The scores are not read, because they follow from the counts. */
#include "report/read.h"

#include "scores/score.h"
#include "util/error.h"
#include "util/text.h"

static VopsRules read_rules(VopsReportReader *reader, VopsJson *settings)
{
    return (VopsRules){
        .classes =
            (int)vops_report_get_integer(reader, settings, "num_classes", 0, VOPS_MAX_CLASSES),
        .ignore_index =
            (int)vops_report_get_integer(reader, settings, "ignore_index", -1, G_MAXUINT16),
        .options = vops_score_options_read(reader, settings),
        .resamples =
            (int)vops_report_get_integer(reader, settings, "bootstrap", 0, VOPS_MOST_RESAMPLES),
        .seed = (int)vops_report_get_integer(reader, settings, "seed", 0, G_MAXINT),
    };
}

static void read_decodings(VopsJson *settings, VopsTotals *totals)
{
    for (VopsSide side = VOPS_PRED; side <= VOPS_TRUTH; side++) {
        VopsJson *decoding = vops_json_member(settings, vops_side_name(side));
        double threshold = 0;
        vops_json_number(vops_json_member(decoding, "threshold"), &threshold);
        vops_totals_set_decoding(totals, side, vops_report_get_text(decoding, "map"), threshold);
    }
}

static void read_inputs(VopsJson *inputs, VopsTotals *totals)
{
    for (VopsInput input = 0; input < VOPS_INPUTS; input++)
        vops_inputs_add(&totals->inputs, input,
                        vops_report_get_text(inputs, vops_input_key(input)));
}

/* This spares a second bootstrap of the same frames. A merge computes its own. */
static void read_interval(VopsJson *ends, VopsTotals *totals)
{
    VopsInterval interval = {totals->frames};
    if (vops_json_number(vops_json_item(ends, 0), &interval.low) &&
        vops_json_number(vops_json_item(ends, 1), &interval.high))
        *totals->interval = interval;
}

static void read_classes(VopsReportReader *reader, VopsJson *list, VopsTotals *totals)
{
    const guint classes = vops_report_length_of(reader, list, "classes");
    vops_report_require(reader, classes <= VOPS_MAX_CLASSES, "classes");
    vops_totals_grow(totals, reader->fault ? 0 : (int)classes);
    for (int id = 0; id < totals->counts.classes; id++) {
        VopsJson *entry = vops_json_item(list, id);
        const char *color = vops_report_get_text(entry, "color");
        vops_classes_set(totals->classes, id, vops_report_get_text(entry, "name"),
                         vops_report_get_text(entry, "category"));
        if (color && color[0] == '#')
            vops_classes_add_color(totals->classes, id,
                                   g_ascii_strtoull(color + 1, NULL, 16) & 0xffffff);
    }
}

static void read_matrix(VopsReportReader *reader, VopsJson *root, VopsTotals *totals)
{
    const guint classes = totals->counts.classes;
    VopsJson *matrix = vops_json_member(root, "matrix"), *missed = vops_json_member(root, "missed");
    vops_report_require(reader, vops_report_length_of(reader, matrix, "matrix") == classes,
                        "matrix");
    for (guint truth = 0; truth < classes && !reader->fault; truth++) {
        /* Skipping the rows of absent classes is safe, since the samples must agree with the rest.
         */
        VopsJson *entry = vops_json_item(vops_json_member(root, "classes"), truth);
        gint64 support;
        if (vops_json_integer(vops_json_member(entry, "support"), &support) && support == 0)
            continue;
        VopsJson *row = vops_json_item(matrix, truth);
        vops_report_require(reader, vops_report_length_of(reader, row, "matrix") == classes,
                            "matrix");
        vops_totals_count(totals, (int)truth, -1,
                          vops_report_count_at(reader, missed, truth, "missed"));
        for (guint pred = 0; pred < classes; pred++)
            vops_totals_count(totals, (int)truth, (int)pred,
                              vops_report_count_at(reader, row, pred, "matrix"));
        vops_json_unload(matrix, truth);
    }
}

/* The samples are nearly all of a report, so they are taken while it is being parsed. */
typedef struct Samples {
    VopsReportReader reader;
    GArray *samples;
} Samples;

static void take_sample(VopsJson *entry, gpointer data)
{
    Samples *taken = data;
    const VopsSample sample = {
        g_strdup(vops_report_get_text(entry, "name")),
        vops_report_get_count(&taken->reader, entry, "frames"),
        vops_report_get_class_counts(&taken->reader, entry, VOPS_MAX_CLASSES)};
    g_array_append_val(taken->samples, sample);
}

static void check_samples(VopsReportReader *reader, const VopsTotals *totals)
{
    g_autoptr(GArray) sums = vops_counts_new();
    guint64 frames = 0;
    for (guint i = 0; i < totals->samples->len; i++) {
        const VopsSample *sample = &g_array_index(totals->samples, VopsSample, i);
        for (guint at = 0; at < sample->counts->len; at++)
            vops_report_require(reader,
                                g_array_index(sample->counts, VopsClassCount, at).id <
                                    totals->counts.classes,
                                "counts");
        vops_counts_add(sums, sample->counts, 1);
        frames += sample->frames;
    }
    vops_report_require(reader, frames == totals->frames, "frames");
    for (int id = 0; id < totals->counts.classes; id++) {
        const VopsClassCount a = vops_counts_at(sums, id), b = vops_totals_class(totals, id);
        vops_report_require(reader, a.hits == b.hits && a.truth == b.truth && a.pred == b.pred,
                            "matrix");
    }
}

static void read_worst(VopsReportReader *reader, VopsJson *list, VopsTotals *totals)
{
    for (guint i = 0; i < vops_report_length_of(reader, list, "worst_frames"); i++) {
        VopsJson *entry = vops_json_item(list, i);
        vops_totals_rank_frame(
            totals, &(VopsWorstFrame){(char *)vops_report_get_text(entry, "name"),
                                      vops_report_get_count(reader, entry, "frame"),
                                      vops_report_get_real(reader, entry, "miou"),
                                      vops_report_get_real(reader, entry, "pixel_accuracy")});
    }
}

static void read_totals(VopsReportReader *reader, VopsJson *root, VopsTotals *totals)
{
    totals->is_complete = FALSE;
    vops_json_boolean(vops_json_member(root, "complete"), &totals->is_complete);
    totals->frames = vops_report_get_count(reader, root, "frames");
    totals->counts.total.ignored = vops_report_get_count(reader, root, "ignored");
    totals->unpaired_pred =
        vops_report_get_count(reader, vops_json_member(root, "unpaired"), "pred");
    totals->unpaired_truth =
        vops_report_get_count(reader, vops_json_member(root, "unpaired"), "truth");
    const char *shard = vops_report_get_text(root, "shard");
    vops_report_require(reader, !shard || vops_shard_parse(&totals->shard, shard, NULL), "shard");
}

static void read_scores(VopsReportReader *reader, VopsJson *root, const VopsTotals *totals)
{
    for (guint i = 0; i < totals->scores->len && !reader->fault; i++) {
        const VopsActiveScore active = vops_totals_score(totals, i);
        if (active.score->read)
            active.score->read(active.state, totals, reader, root);
    }
}

VopsTotals *vops_report_parse(const char *path, const char *text, GError **error)
{
    g_autoptr(GArray) samples = vops_samples_new();
    Samples taken = {.samples = samples};
    g_autoptr(VopsJson) root =
        vops_json_parse_list(path, text, &(VopsJsonList){"samples", take_sample, &taken}, error);
    if (!root)
        return NULL;
    if (vops_json_member(root, "miou_difference")) {
        vops_text_fail(error, path, 0, "this is a comparison; give the report of a run instead");
        return NULL;
    }
    VopsReportReader reader = {0};
    vops_report_get_integer(&reader, root, "format", 1, 1);
    const VopsRules rules = read_rules(&reader, vops_json_member(root, "settings"));
    g_autoptr(VopsClasses) classes = vops_classes_new();
    g_autoptr(VopsTotals) totals = vops_totals_new(&rules, classes);
    read_decodings(vops_json_member(root, "settings"), totals);
    read_totals(&reader, root, totals);
    read_inputs(vops_json_member(root, "inputs"), totals);
    read_interval(vops_json_member(root, "miou_interval"), totals);
    read_classes(&reader, vops_json_member(root, "classes"), totals);
    read_matrix(&reader, root, totals);
    vops_report_require(&reader, vops_json_array(vops_json_member(root, "samples")) != NULL,
                        "samples");
    vops_report_require(&reader, !taken.reader.fault, taken.reader.fault);
    g_array_unref(totals->samples);
    totals->samples = g_steal_pointer(&samples);
    check_samples(&reader, totals);
    read_worst(&reader, vops_json_member(root, "worst_frames"), totals);
    read_scores(&reader, root, totals);
    if (!reader.fault)
        return g_steal_pointer(&totals);
    vops_text_fail(
        error, path, 0,
        "it is not a valid segconfmat report: \"%s\" is missing, or does not agree with the rest",
        reader.fault);
    return NULL;
}

VopsTotals *vops_report_load(const char *path, const VopsTextOptions *options, GError **error)
{
    g_autofree char *text = vops_text_load(path, options, error);
    return text ? vops_report_parse(path, text, error) : NULL;
}

gboolean vops_report_check_complete(const VopsTotals *totals, const char *path, GError **error)
{
    return totals->is_complete ||
           VOPS_FILE_FAIL(error, "%s is from a run that did not finish; run it again", path);
}
