/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "table.h"

#include <math.h>

#include "options.h"

enum {
    NAME_WIDTH = 20,
    CONFUSIONS = 3,
    WORST_FRAMES = 3,
};

static void put_name(GString *out, const char *name)
{
    g_autofree char *text = printable(name, FALSE);
    g_string_append_printf(out, "%s%*s", text, (int)MAX(NAME_WIDTH - g_utf8_strlen(text, -1), 0),
                           "");
}

static void put_score(GString *out, double score)
{
    if (isnan(score))
        g_string_append_printf(out, "%11s", "-");
    else
        g_string_append_printf(out, "%11.6f", score);
}

static int width_of(VopsFigure figure)
{
    return MAX(11, (int)strlen(figure.title) + 2);
}

static void put_value(GString *out, VopsFigure figure, double value)
{
    if (isnan(value))
        g_string_append_printf(out, "%*s", width_of(figure), "-");
    else
        g_string_append_printf(out, " %*.*f", width_of(figure) - 1,
                               figure.unit == VOPS_COUNT ? 0 : 6, value);
}

static void put_row(GString *out, const char *name, VopsClassCount count)
{
    put_name(out, name);
    put_score(out, vops_iou(count));
    put_score(out, vops_ratio(count.hits, count.pred));
    put_score(out, vops_ratio(count.hits, count.truth));
    put_score(out, vops_dice(count));
    g_string_append_printf(out, "%14" G_GUINT64_FORMAT, count.truth);
}

static void put_heading(GString *out, const char *title)
{
    put_name(g_string_append(out, "  id  "), title);
    g_string_append_printf(out, "%11s%11s%11s%11s%14s", "IoU", "precision", "recall", "Dice",
                           "true pixels");
}

static void put_score_table(GString *out, const VopsScoreTable *table)
{
    put_name(g_string_append(out, "\n\n      "), table->name_title);
    for (int column = 0; column < table->width; column++)
        g_string_append_printf(out, "%*s", width_of(table->columns[column]),
                               table->columns[column].title);
    for (guint row = 0; row < table->names->len; row++) {
        put_name(g_string_append(out, "\n      "), table->names->pdata[row]);
        for (int column = 0; column < table->width; column++)
            put_value(out, table->columns[column], vops_score_table_at(table, row, column));
    }
}

static void put_classes(GString *out, const VopsTotals *totals, const VopsSummary *summary)
{
    g_autoptr(GArray) present = vops_totals_present(totals, VOPS_MAX_CLASSES);
    const VopsClassColumn *columns = (const VopsClassColumn *)summary->class_columns->data;
    put_heading(out, "class");
    for (guint at = 0; at < summary->class_columns->len; at++)
        g_string_append_printf(out, "%*s", width_of(columns[at].figure), columns[at].figure.title);
    for (guint i = 0; i < present->len; i++) {
        const VopsClassCount count = vops_counts_at(present, (int)i);
        g_autofree char *title = vops_classes_title(totals->classes, count.id);
        g_string_append_printf(out, "\n%4d  ", count.id);
        put_row(out, title, count);
        for (guint at = 0; at < summary->class_columns->len; at++)
            put_value(out, columns[at].figure, columns[at].values[count.id]);
    }
    g_autoptr(GArray) counts = NULL;
    g_autoptr(GPtrArray) categories = vops_totals_categories(totals, &counts);
    if (categories->len > 0)
        put_heading(g_string_append(out, "\n\n"), "category");
    for (guint i = 0; i < categories->len; i++)
        put_row(g_string_append(out, "\n      "), categories->pdata[i],
                vops_counts_at(counts, (int)i));
    for (guint i = 0; i < summary->tables->len; i++)
        put_score_table(out, summary->tables->pdata[i]);
    g_string_append_printf(out, "\n\n%" G_GUINT64_FORMAT " frame%s; %u of %d classes occur\n",
                           totals->frames, totals->frames == 1 ? "" : "s", present->len,
                           totals->counts.classes);
}

static void put_weak_spots(GString *out, const VopsTotals *totals)
{
    g_autoptr(GArray) top = vops_most_confused(&totals->counts, CONFUSIONS);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < top->len; i++) {
        const VopsConfusion cell = g_array_index(top, VopsConfusion, i);
        g_autofree char *truth = vops_classes_title(totals->classes, cell.truth);
        g_autofree char *pred = vops_classes_title(totals->classes, cell.pred);
        g_string_append_printf(text, "%s%s as %s (%.1f%%)%s", i ? ", " : "most confused: ", truth,
                               pred,
                               100 * vops_share_of_truth(&totals->counts, cell.truth, cell.pred),
                               i + 1 == top->len ? "\n" : "");
    }
    const guint worst = totals->frames > 1 ? MIN(totals->worst->len, WORST_FRAMES) : 0;
    for (guint i = 0; i < worst; i++) {
        const VopsWorstFrame *frame = &g_array_index(totals->worst, VopsWorstFrame, i);
        g_autofree char *number = g_strdup_printf("%" G_GUINT64_FORMAT, frame->frame);
        g_string_append_printf(text, "%s%s (%.3f)%s",
                               i ? ", " : "worst frames: ", frame->name ? frame->name : number,
                               frame->miou, i + 1 == worst ? "\n" : "");
    }
    g_autofree char *lines = printable(text->str, TRUE);
    g_string_append(out, lines);
}

void table_print(GString *out, const VopsTotals *totals)
{
    g_autoptr(VopsSummary) summary = vops_totals_summarize(totals, TRUE);
    put_classes(out, totals, summary);
    put_weak_spots(out, totals);
    g_autoptr(GArray) headlines = vops_totals_headlines(totals, summary);
    int width = 15;
    for (guint i = 0; i < headlines->len; i++)
        width = MAX(width, (int)strlen(g_array_index(headlines, VopsHeadline, i).figure.title));
    for (guint i = 0; i < headlines->len; i++) {
        const VopsHeadline *line = &g_array_index(headlines, VopsHeadline, i);
        g_string_append_printf(out, "\n%-*s", width, line->figure.title);
        put_value(out, (VopsFigure){.title = "", line->figure.unit}, line->value);
        double low, high;
        if (i == 0 && vops_totals_interval(totals, &low, &high))
            g_string_append_printf(out, "   (95%% interval %.4f to %.4f)", low, high);
    }
    g_string_append_c(out, '\n');
}

void table_print_comparison(GString *out, const VopsComparison *comparison)
{
    g_autofree char *a = printable(comparison->paths[0], FALSE);
    g_autofree char *b = printable(comparison->paths[1], FALSE);
    g_string_append_printf(out, "A is %s, and B is %s.", a, b);
    for (guint i = 0; i < comparison->details->tables->len; i++) {
        const VopsScoreTable *table = comparison->details->tables->pdata[i];
        if (table->names->len > 0)
            put_score_table(out, table);
    }
    g_string_append_printf(
        out, "\n\nOf %" G_GUINT64_FORMAT " frames, %u gained and %u lost.\nmIoU, B - A    ",
        comparison->frames, comparison->gained, comparison->lost);
    put_score(out, comparison->mious[1] - comparison->mious[0]);
    if (!isnan(comparison->low))
        g_string_append_printf(out, "   (95%% interval %.4f to %.4f)", comparison->low,
                               comparison->high);
    g_string_append_printf(out, "\n%s\n", vops_comparison_verdict(comparison));
}
