/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The reports that programs read: JSON and CSV. */
#include "report/write.h"

#include "util/printnumber.h"
#include "util/writefile.h"

/* Members of an object. Each puts the comma before itself, unless it is the first. */

static GString *put_key(GString *out, const char *key)
{
    const char last = out->str[out->len - 1];
    g_string_append_printf(out, "%s\"%s\": ", last == '{' || last == ' ' ? "" : ", ", key);
    return out;
}

static void put_count(GString *out, const char *key, guint64 count)
{
    vops_print_int(put_key(out, key), (gint64)count);
}

static void put_score(GString *out, const char *key, double score)
{
    vops_print_real(put_key(out, key), score, "null");
}

/* With every digit, for what a merge computes with. */
static void put_exact(GString *out, const char *key, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(put_key(out, key), g_ascii_dtostr(text, sizeof text, value));
}

static void put_text(GString *out, const char *key, const char *text)
{
    if (text)
        vops_print_json_string(put_key(out, key), text);
    else
        g_string_append(put_key(out, key), "null");
}

static void put_counts(GString *out, const guint64 *counts, int length)
{
    g_string_append_c(out, '[');
    for (int i = 0; i < length; i++)
        vops_print_int(g_string_append(out, i ? ", " : ""), (gint64)counts[i]);
    g_string_append_c(out, ']');
}

static void new_line(GString *out)
{
    g_string_append(out, ",\n ");
}

/* A list that gives each item a line. */
static void open_list(GString *out, const char *key)
{
    new_line(out);
    g_string_append_c(put_key(out, key), '[');
}

static GString *new_item(GString *out, const char *opening)
{
    g_string_append(out, out->str[out->len - 1] == '[' ? "\n  " : ",\n  ");
    return g_string_append(out, opening);
}

static void put_totals(GString *out, const VopsTotals *totals)
{
    const VopsScores scores = vops_totals_scores(totals);
    g_string_append_printf(out, "{\"format\": 1, \"complete\": %s",
                           totals->is_complete ? "true" : "false");
    put_count(out, "frames", totals->frames);
    put_count(out, "pixels", scores.pixels);
    put_count(out, "ignored", totals->counts.total.ignored);
    g_string_append_c(put_key(out, "unpaired"), '{');
    put_count(out, "pred", totals->unpaired_pred);
    put_count(out, "truth", totals->unpaired_truth);
    new_line(g_string_append_c(out, '}'));
    put_score(out, "miou", scores.miou);
    put_score(out, "pixel_accuracy", scores.pixel_accuracy);
    put_score(out, "mean_accuracy", scores.mean_accuracy);
    put_score(out, "mean_dice", scores.mean_dice);
    put_score(out, "fw_iou", scores.fw_iou);
    put_score(out, "kappa", scores.kappa);
    double low, high;
    new_line(out);
    if (vops_totals_interval(totals, &low, &high)) {
        vops_print_real(g_string_append_c(put_key(out, "miou_interval"), '['), low, "null");
        vops_print_real(g_string_append(out, ", "), high, "null");
        g_string_append_c(out, ']');
    } else {
        put_text(out, "miou_interval", NULL);
    }
    if (totals->rules.boundary_ratio > 0)
        put_score(out, "boundary_miou", vops_miou_of(totals->boundary));
    if (totals->rules.consistency_frames > 0) {
        put_score(out, "mvc", vops_totals_consistency(totals));
        put_exact(out, "mvc_sum", totals->consistency_sum);
        put_count(out, "mvc_windows", totals->consistency_windows);
    }
}

static void put_inputs(GString *out, const VopsInputs *inputs)
{
    gboolean is_open = FALSE;
    for (VopsInput input = 0; input < VOPS_INPUTS; input++) {
        if (!inputs->texts[input])
            continue;
        if (!is_open) {
            new_line(out);
            g_string_append_c(put_key(out, "inputs"), '{');
        }
        is_open = TRUE;
        put_text(out, vops_input_key(input), inputs->texts[input]);
    }
    if (is_open)
        g_string_append_c(out, '}');
}

static void put_rules(GString *out, const VopsTotals *totals)
{
    const VopsRules *rules = &totals->rules;
    new_line(out);
    g_string_append_printf(put_key(out, "settings"), "{\"num_classes\": %d, \"ignore_index\": %d",
                           rules->classes, rules->ignore_index);
    put_score(out, "boundary_ratio", rules->boundary_ratio);
    put_count(out, "consistency_frames", rules->consistency_frames);
    put_count(out, "bootstrap", rules->resamples);
    put_count(out, "seed", rules->seed);
    for (VopsSide side = VOPS_PRED; side <= VOPS_TRUTH; side++) {
        g_string_append_c(put_key(out, vops_side_name(side)), '{');
        put_text(out, "map", totals->decodings[side].map);
        put_score(out, "threshold", totals->decodings[side].threshold);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, '}');
    if (totals->shard.count > 0)
        g_string_append_printf(put_key(out, "shard"), "\"%u/%u\"", totals->shard.index,
                               totals->shard.count);
}

static void put_classes(GString *out, const VopsTotals *totals)
{
    open_list(out, "classes");
    for (int id = 0; id < totals->counts.classes; id++) {
        const VopsClassCount count = vops_totals_class(totals, id);
        put_count(new_item(out, "{"), "id", id);
        put_text(out, "name", vops_classes_name(totals->classes, id));
        put_score(out, "iou", vops_iou(count));
        put_score(out, "precision", vops_ratio(count.hits, count.pred));
        put_score(out, "recall", vops_ratio(count.hits, count.truth));
        put_score(out, "dice", vops_dice(count));
        put_count(out, "support", count.truth);
        g_string_append_printf(put_key(out, "color"), "\"#%06x\"",
                               vops_classes_color(totals->classes, id));
        if (vops_classes_category(totals->classes, id))
            put_text(out, "category", vops_classes_category(totals->classes, id));
        if (totals->rules.boundary_ratio > 0) {
            const VopsClassCount band = vops_counts_at(totals->boundary, id);
            put_score(out, "boundary_iou", vops_iou(band));
            put_counts(put_key(out, "boundary_counts"),
                       (guint64[]){band.hits, band.truth, band.pred}, 3);
        }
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
    new_line(out);
    put_score(out, "category_miou", vops_miou_of(counts));
    open_list(out, "categories");
    for (guint i = 0; i < names->len; i++) {
        put_text(new_item(out, "{"), "name", names->pdata[i]);
        put_score(out, "iou", vops_iou(vops_counts_at(counts, (int)i)));
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
}

static void put_matrix(GString *out, const VopsConfmatCounts *counts)
{
    open_list(out, "matrix");
    /* One stray high id makes thousands of empty rows, which are printed once and then copied. */
    g_autoptr(GString) empty = g_string_new(NULL);
    for (int truth = 0; truth < counts->classes; truth++) {
        const guint64 *row = counts->matrix + truth * counts->stride;
        if (counts->total.truth[truth] > 0) {
            put_counts(new_item(out, ""), row, counts->classes);
            continue;
        }
        if (empty->len == 0)
            put_counts(empty, row, counts->classes);
        new_item(out, empty->str);
    }
    new_line(g_string_append_c(out, ']'));
    put_counts(put_key(out, "missed"), counts->missed, counts->classes);

    g_autoptr(GArray) confused = vops_most_confused(counts, VOPS_MOST_CONFUSED);
    open_list(out, "most_confused");
    for (guint i = 0; i < confused->len; i++) {
        const VopsConfusion *cell = &g_array_index(confused, VopsConfusion, i);
        put_count(new_item(out, "{"), "truth", cell->truth);
        put_count(out, "pred", cell->pred);
        put_count(out, "pixels", cell->pixels);
        put_score(out, "share", vops_share_of_truth(counts, cell->truth, cell->pred));
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
}

static void put_frames(GString *out, const VopsTotals *totals)
{
    open_list(out, "worst_frames");
    for (guint i = 0; i < totals->worst->len; i++) {
        const VopsWorstFrame *frame = &g_array_index(totals->worst, VopsWorstFrame, i);
        put_count(new_item(out, "{"), "frame", frame->frame);
        put_text(out, "name", frame->name);
        put_exact(out, "miou", frame->miou);
        put_score(out, "pixel_accuracy", frame->pixel_accuracy);
        g_string_append_c(out, '}');
    }
    open_list(g_string_append_c(out, ']'), "samples");
    for (guint i = 0; i < totals->samples->len; i++) {
        const VopsSample *sample = &g_array_index(totals->samples, VopsSample, i);
        put_text(new_item(out, "{"), "name", sample->name);
        put_count(out, "frames", sample->frames);
        g_string_append_c(put_key(out, "counts"), '[');
        for (guint at = 0; at < sample->counts->len; at++) {
            const VopsClassCount count = g_array_index(sample->counts, VopsClassCount, at);
            put_counts(g_string_append(out, at ? ", " : ""),
                       (guint64[]){count.id, count.hits, count.truth, count.pred}, 4);
        }
        g_string_append(out, "]}");
    }
    g_string_append_c(out, ']');
}

void vops_report_print_json(GString *out, const VopsTotals *totals)
{
    put_totals(out, totals);
    put_inputs(out, &totals->inputs);
    put_rules(out, totals);
    put_classes(out, totals);
    put_categories(out, totals);
    put_matrix(out, &totals->counts);
    put_frames(out, totals);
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
