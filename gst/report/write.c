/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The reports that programs read: JSON and CSV. */
#include "report/write.h"

#include <math.h>

#include "report/compare.h"
#include "scores/score.h"
#include "util/printnumber.h"
#include "util/writefile.h"

static void put_interval(GString *out, const char *key, double low, double high)
{
    if (isnan(low)) {
        vops_report_put_text(out, key, NULL);
        return;
    }
    vops_print_real(g_string_append_c(vops_report_put_key(out, key), '['), low, "null");
    vops_print_real(g_string_append(out, ", "), high, "null");
    g_string_append_c(out, ']');
}

static void put_totals(GString *out, const VopsTotals *totals)
{
    const VopsScores scores = vops_totals_scores(totals);
    g_string_append_printf(out, "{\"format\": 1, \"complete\": %s",
                           totals->is_complete ? "true" : "false");
    vops_report_put_count(out, "frames", totals->frames);
    vops_report_put_count(out, "pixels", scores.pixels);
    vops_report_put_count(out, "ignored", totals->counts.total.ignored);
    g_string_append_c(vops_report_put_key(out, "unpaired"), '{');
    vops_report_put_count(out, "pred", totals->unpaired_pred);
    vops_report_put_count(out, "truth", totals->unpaired_truth);
    vops_report_new_line(g_string_append_c(out, '}'));
    vops_report_put_score(out, "miou", scores.miou);
    vops_report_put_score(out, "pixel_accuracy", scores.pixel_accuracy);
    vops_report_put_score(out, "mean_accuracy", scores.mean_accuracy);
    vops_report_put_score(out, "mean_dice", scores.mean_dice);
    vops_report_put_score(out, "fw_iou", scores.fw_iou);
    vops_report_put_score(out, "kappa", scores.kappa);
    double low, high;
    vops_report_new_line(out);
    vops_totals_interval(totals, &low, &high);
    put_interval(out, "miou_interval", low, high);
}

static void put_scores(GString *out, const VopsTotals *totals, const VopsSummary *summary)
{
    for (guint i = 0; i < summary->headlines->len; i++) {
        const VopsHeadline *line = &g_array_index(summary->headlines, VopsHeadline, i);
        vops_report_put_score(out, line->figure.key, line->value);
    }
    for (guint i = 0; i < totals->scores->len; i++) {
        const VopsActiveScore active = vops_totals_score(totals, i);
        if (active.score->write)
            active.score->write(active.state, out);
    }
}

static void put_class_scores(GString *out, const VopsTotals *totals, const VopsSummary *summary,
                             int id)
{
    for (guint i = 0; i < summary->class_columns->len; i++) {
        const VopsClassColumn *column = &g_array_index(summary->class_columns, VopsClassColumn, i);
        vops_report_put_score(out, column->figure.key, column->values[id]);
    }
    for (guint i = 0; i < totals->scores->len; i++) {
        const VopsActiveScore active = vops_totals_score(totals, i);
        if (active.score->write_class)
            active.score->write_class(active.state, id, out);
    }
}

static void put_table(GString *out, const VopsScoreTable *table)
{
    vops_report_open_list(out, table->key);
    for (guint row = 0; row < table->names->len; row++) {
        vops_report_put_text(vops_report_new_item(out, "{"), "name", table->names->pdata[row]);
        for (int column = 0; column < table->width; column++)
            vops_report_put_score(out, table->columns[column].key,
                                  vops_score_table_at(table, row, column));
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
}

static void put_inputs(GString *out, const VopsInputs *inputs)
{
    gboolean is_open = FALSE;
    for (VopsInput input = 0; input < VOPS_INPUTS; input++) {
        if (!inputs->texts[input])
            continue;
        if (!is_open) {
            vops_report_new_line(out);
            g_string_append_c(vops_report_put_key(out, "inputs"), '{');
        }
        is_open = TRUE;
        vops_report_put_text(out, vops_input_key(input), inputs->texts[input]);
    }
    if (is_open)
        g_string_append_c(out, '}');
}

static void put_rules(GString *out, const VopsTotals *totals)
{
    const VopsRules *rules = &totals->rules;
    vops_report_new_line(out);
    g_string_append_printf(vops_report_put_key(out, "settings"),
                           "{\"num_classes\": %d, \"ignore_index\": %d", rules->classes,
                           rules->ignore_index);
    vops_score_options_write(&rules->options, out);
    vops_report_put_count(out, "bootstrap", rules->resamples);
    vops_report_put_count(out, "seed", rules->seed);
    for (VopsSide side = VOPS_PRED; side <= VOPS_TRUTH; side++) {
        g_string_append_c(vops_report_put_key(out, vops_side_name(side)), '{');
        vops_report_put_text(out, "map", totals->decodings[side].map);
        vops_report_put_score(out, "threshold", totals->decodings[side].threshold);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, '}');
    if (totals->shard.count > 0)
        g_string_append_printf(vops_report_put_key(out, "shard"), "\"%u/%u\"", totals->shard.index,
                               totals->shard.count);
}

static void put_classes(GString *out, const VopsTotals *totals, const VopsSummary *summary)
{
    vops_report_open_list(out, "classes");
    for (int id = 0; id < totals->counts.classes; id++) {
        const VopsClassCount count = vops_totals_class(totals, id);
        vops_report_put_count(vops_report_new_item(out, "{"), "id", id);
        vops_report_put_text(out, "name", vops_classes_name(totals->classes, id));
        vops_report_put_score(out, "iou", vops_iou(count));
        vops_report_put_score(out, "precision", vops_ratio(count.hits, count.pred));
        vops_report_put_score(out, "recall", vops_ratio(count.hits, count.truth));
        vops_report_put_score(out, "dice", vops_dice(count));
        vops_report_put_count(out, "support", count.truth);
        g_string_append_printf(vops_report_put_key(out, "color"), "\"#%06x\"",
                               vops_classes_color(totals->classes, id));
        if (vops_classes_category(totals->classes, id))
            vops_report_put_text(out, "category", vops_classes_category(totals->classes, id));
        put_class_scores(out, totals, summary, id);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
}

static void put_categories(GString *out, const VopsTotals *totals)
{
    g_autoptr(GArray) counts = NULL;
    g_autoptr(GPtrArray) names = vops_totals_categories(totals, &counts);
    if (names->len == 0)
        return;
    vops_report_new_line(out);
    vops_report_put_score(out, "category_miou", vops_miou_of(counts));
    vops_report_open_list(out, "categories");
    for (guint i = 0; i < names->len; i++) {
        vops_report_put_text(vops_report_new_item(out, "{"), "name", names->pdata[i]);
        vops_report_put_score(out, "iou", vops_iou(vops_counts_at(counts, (int)i)));
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
}

static void put_matrix(GString *out, const VopsConfmatCounts *counts)
{
    vops_report_open_list(out, "matrix");
    /* One stray high id makes thousands of empty rows, which are printed once and then copied. */
    g_autoptr(GString) empty = g_string_new(NULL);
    for (int truth = 0; truth < counts->classes; truth++) {
        const guint64 *row = counts->matrix + truth * counts->stride;
        if (counts->total.truth[truth] > 0) {
            vops_report_put_counts(vops_report_new_item(out, ""), row, counts->classes);
            continue;
        }
        if (empty->len == 0)
            vops_report_put_counts(empty, row, counts->classes);
        vops_report_new_item(out, empty->str);
    }
    vops_report_new_line(g_string_append_c(out, ']'));
    vops_report_put_counts(vops_report_put_key(out, "missed"), counts->missed, counts->classes);

    g_autoptr(GArray) confused = vops_most_confused(counts, VOPS_MOST_CONFUSED);
    vops_report_open_list(out, "most_confused");
    for (guint i = 0; i < confused->len; i++) {
        const VopsConfusion *cell = &g_array_index(confused, VopsConfusion, i);
        vops_report_put_count(vops_report_new_item(out, "{"), "truth", cell->truth);
        vops_report_put_count(out, "pred", cell->pred);
        vops_report_put_count(out, "pixels", cell->pixels);
        vops_report_put_score(out, "share", vops_share_of_truth(counts, cell->truth, cell->pred));
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
}

static void put_frames(GString *out, const VopsTotals *totals)
{
    vops_report_open_list(out, "worst_frames");
    for (guint i = 0; i < totals->worst->len; i++) {
        const VopsWorstFrame *frame = &g_array_index(totals->worst, VopsWorstFrame, i);
        vops_report_put_count(vops_report_new_item(out, "{"), "frame", frame->frame);
        vops_report_put_text(out, "name", frame->name);
        vops_report_put_exact(out, "miou", frame->miou);
        vops_report_put_score(out, "pixel_accuracy", frame->pixel_accuracy);
        g_string_append_c(out, '}');
    }
    vops_report_open_list(g_string_append_c(out, ']'), "samples");
    for (guint i = 0; i < totals->samples->len; i++) {
        const VopsSample *sample = &g_array_index(totals->samples, VopsSample, i);
        vops_report_put_sample(out, sample->name, sample->frames, sample->counts);
    }
    g_string_append_c(out, ']');
}

void vops_report_print_json(GString *out, const VopsTotals *totals)
{
    g_autoptr(VopsSummary) summary = vops_totals_summarize(totals, TRUE);
    put_totals(out, totals);
    put_scores(out, totals, summary);
    put_inputs(out, &totals->inputs);
    put_rules(out, totals);
    put_classes(out, totals, summary);
    put_categories(out, totals);
    for (guint i = 0; i < summary->tables->len; i++)
        put_table(out, summary->tables->pdata[i]);
    put_matrix(out, &totals->counts);
    put_frames(out, totals);
    g_string_append(out, "}\n");
}

void vops_comparison_print_json(GString *out, const VopsComparison *comparison)
{
    g_string_append(out, "{\"format\": 1");
    vops_report_put_text(out, "a", comparison->paths[0]);
    vops_report_put_text(out, "b", comparison->paths[1]);
    vops_report_put_count(out, "frames", comparison->frames);
    vops_report_put_count(out, "bootstrap", comparison->resamples);
    vops_report_put_count(out, "seed", comparison->seed);
    vops_report_new_line(out);
    vops_report_put_score(out, "miou_a", comparison->mious[0]);
    vops_report_put_score(out, "miou_b", comparison->mious[1]);
    vops_report_put_score(out, "miou_difference", comparison->mious[1] - comparison->mious[0]);
    put_interval(out, "miou_difference_interval", comparison->low, comparison->high);
    vops_report_put_count(out, "gained", comparison->gained);
    vops_report_put_count(out, "lost", comparison->lost);
    for (guint i = 0; i < comparison->details->tables->len; i++)
        put_table(out, comparison->details->tables->pdata[i]);
    g_string_append(out, "}\n");
}

static void put_cells(GString *out, const double scores[4], guint64 support)
{
    for (int i = 0; i < 4; i++)
        vops_print_real(g_string_append_c(out, ','), scores[i], "");
    g_string_append_printf(out, ",%" G_GUINT64_FORMAT "\n", support);
}

void vops_report_print_csv(GString *out, const VopsTotals *totals)
{
    g_string_append(out, "id,name,iou,precision,recall,dice,support\n");
    double precision_sum = 0, predicted = 0;
    for (int id = 0; id < totals->counts.classes; id++) {
        const VopsClassCount count = vops_totals_class(totals, id);
        const char *name = vops_classes_name(totals->classes, id);
        const double precision = vops_ratio(count.hits, count.pred);
        precision_sum += count.pred ? precision : 0;
        predicted += count.pred > 0;
        g_string_append_printf(out, "%d,", id);
        vops_print_csv_string(out, name ? name : "");
        put_cells(out,
                  (double[]){vops_iou(count), precision, vops_ratio(count.hits, count.truth),
                             vops_dice(count)},
                  count.truth);
    }
    const VopsScores scores = vops_totals_scores(totals);
    g_string_append(out, totals->is_complete ? ",mean" : ",mean (incomplete)");
    put_cells(
        out,
        (double[]){scores.miou, precision_sum / predicted, scores.mean_accuracy, scores.mean_dice},
        scores.pixels);
}

VopsReportPrinter vops_report_printer_for(const char *path)
{
    if (vops_path_has_extension(path, ".html") || vops_path_has_extension(path, ".htm"))
        return vops_report_print_html;
    return vops_path_has_extension(path, ".csv") ? vops_report_print_csv : vops_report_print_json;
}

gboolean vops_report_save(const char *path, VopsReportPrinter print, const VopsTotals *totals,
                          GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    print(text, totals);
    return vops_file_replace(path, text->str, text->len, error);
}
