/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The report as one web page that needs no other file. Every name goes through put_text. */
#include <gio/gio.h>
#include <math.h>

#include "draw/charts.h"
#include "draw/thumbnails.h"
#include "report/compare.h"
#include "report/write.h"
#include "scores/score.h"
#include "util/printnumber.h"

/* The build makes this function from page.gresource.xml. */
GResource *vops_page_get_resource(void);

#define COUNT "%" G_GUINT64_FORMAT
#define put g_string_append_printf

static void put_text(GString *out, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *escaped = g_markup_escape_text(valid, -1);
    g_string_append(out, escaped);
}

/* Copies page.css or page.js into the page, between two tags. */
static void put_resource(GString *out, const char *tag, const char *name)
{
    g_autofree char *path = g_strconcat("/visionops/report/", name, NULL);
    g_autoptr(GBytes) text =
        g_resource_lookup_data(vops_page_get_resource(), path, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);
    /* GResource ends the data with a zero. */
    put(out, "<%s>\n%s</%s>\n", tag, (const char *)g_bytes_get_data(text, NULL), tag);
}

static void put_class(GString *out, const VopsTotals *totals, int id)
{
    g_autofree char *title = vops_classes_title(totals->classes, id);
    put_text(out, title);
}

/* A title that begins with < is that of a column of names. */
static void open_table(GString *out, const char *heading, const char *note, const char *titles)
{
    put(out, "<section><h2>%s</h2><p>%s</p><table><thead><tr>", heading, note);
    g_auto(GStrv) columns = g_strsplit(titles, ",", -1);
    for (char **title = columns; *title; title++)
        put(out, "<th%s><button>%s</button></th>", **title == '<' ? " class=name" : "",
            *title + (**title == '<'));
    put(out, "</tr></thead><tbody>");
}

static void close_table(GString *out)
{
    put(out, "</tbody></table></section>\n");
}

static void put_bar_cell(GString *out, double score, guint32 rgb)
{
    put(out, "<td><span class=bar><i style=\"width:%s%%;background:#%06x\"></i></span><b>%s</b>",
        vops_percent(isnan(score) ? 0 : score, 1).text, rgb, vops_percent(score, 2).text);
}

static void put_value(GString *out, VopsUnit unit, double value)
{
    if (unit == VOPS_SHARE)
        g_string_append(out, vops_percent(value, 2).text);
    else
        vops_print_fixed(out, value, 3, "-");
}

static void put_inputs(GString *out, const VopsInputs *inputs)
{
    const char *const titles[VOPS_INPUTS] = {inputs->texts[VOPS_INPUT_MODEL] ? "Photos"
                                                                             : "Predictions",
                                             "Truth", "Model", "Its SHA-256", "Its settings"};
    gboolean is_first = TRUE;
    for (VopsInput input = 0; input < VOPS_INPUTS; input++) {
        if (!inputs->texts[input])
            continue;
        put(out, "%s%s: ", is_first ? "<p class=name>" : "<br>", titles[input]);
        put_text(out, inputs->texts[input]);
        is_first = FALSE;
    }
}

static void put_summary(GString *out, const VopsTotals *totals, const VopsSummary *summary)
{
    put(out,
        "<h1>Segmentation report</h1><p>" COUNT " frames, " COUNT " pixels counted, " COUNT
        " ignored. Scores are in per cent.",
        totals->frames, vops_totals_scores(totals).pixels, totals->counts.total.ignored);
    double low, high;
    if (vops_totals_interval(totals, &low, &high))
        put(out, " The 95%% interval of mIoU over the frames is %s to %s.",
            vops_percent(low, 2).text, vops_percent(high, 2).text);
    put_inputs(out, &totals->inputs);
    if (!totals->is_complete)
        put(out, "<p class=alert>This report is incomplete: not every frame was scored.");
    if (totals->unpaired_pred || totals->unpaired_truth)
        put(out, "<p class=alert>Frames without a partner: " COUNT " predicted, " COUNT " true.",
            totals->unpaired_pred, totals->unpaired_truth);
    g_autoptr(GArray) headlines = vops_totals_headlines(totals, summary);
    put(out, "<dl>");
    for (guint i = 0; i < headlines->len; i++) {
        const VopsHeadline *line = &g_array_index(headlines, VopsHeadline, i);
        put(out, "<div><dt>%s<dd>", line->figure.title);
        put_value(out, line->figure.unit, line->value);
        put(out, "</div>");
    }
    put(out, "</dl>\n");
}

static void put_classes(GString *out, const VopsTotals *totals, const VopsSummary *summary)
{
    g_autoptr(GArray) present = vops_totals_present(totals, VOPS_MAX_CLASSES);
    g_autofree char *note = g_strdup_printf("%u of %d occur. Click a column to sort by it.",
                                            present->len, totals->counts.classes);
    g_autoptr(GString) titles = g_string_new("id,<class,IoU,precision,recall,Dice,true pixels");
    const VopsClassColumn *columns = (const VopsClassColumn *)summary->class_columns->data;
    for (guint at = 0; at < summary->class_columns->len; at++)
        put(titles, ",%s", columns[at].figure.title);
    open_table(out, "Classes", note, titles->str);
    for (guint i = 0; i < present->len; i++) {
        const VopsClassCount count = vops_counts_at(present, (int)i);
        put(out, "\n<tr><td>%d<td class=name>", count.id);
        put_class(out, totals, count.id);
        put_bar_cell(out, vops_iou(count), vops_bar_color(totals->classes, count.id));
        put(out, "<td>%s<td>%s<td>%s<td>" COUNT,
            vops_percent(vops_ratio(count.hits, count.pred), 2).text,
            vops_percent(vops_ratio(count.hits, count.truth), 2).text,
            vops_percent(vops_dice(count), 2).text, count.truth);
        for (guint at = 0; at < summary->class_columns->len; at++)
            put_value(g_string_append(out, "<td>"), columns[at].figure.unit,
                      columns[at].values[count.id]);
    }
    close_table(out);
}

static void put_score_table(GString *out, const VopsScoreTable *table)
{
    g_autoptr(GString) titles = g_string_append(g_string_new("<"), table->name_title);
    for (int column = 0; column < table->width; column++)
        put(titles, ",%s", table->columns[column].title);
    open_table(out, table->title, table->note, titles->str);
    for (guint row = 0; row < table->names->len; row++) {
        put_text(g_string_append(out, "\n<tr><td class=name>"), table->names->pdata[row]);
        for (int column = 0; column < table->width; column++)
            put_value(g_string_append(out, "<td>"), table->columns[column].unit,
                      vops_score_table_at(table, row, column));
    }
    close_table(out);
}

static void put_categories(GString *out, const VopsTotals *totals)
{
    g_autoptr(GArray) counts = NULL;
    g_autoptr(GPtrArray) names = vops_totals_categories(totals, &counts);
    if (names->len == 0)
        return;
    open_table(out, "Categories", "The classes of a category count as one.", "<category,IoU");
    for (guint i = 0; i < names->len; i++) {
        put_text(g_string_append(out, "\n<tr><td class=name>"), names->pdata[i]);
        put_bar_cell(out, vops_iou(vops_counts_at(counts, (int)i)), VOPS_INK_ACCENT);
    }
    close_table(out);
}

enum {
    NAME_ROOM = 130,
    LEAST_CELL = 11,
    MOST_CELL = 90,
    MAP_SIDE = 760,
};

static void put_heat_cell(GString *out, const VopsTotals *totals, int truth, int pred, int x, int y,
                          int cell)
{
    const double share = vops_share_of_truth(&totals->counts, truth, pred);
    if (share == 0)
        return;
    put(out, "<rect x=%d y=%d width=%d height=%d fill=#%06x><title>", x, y, cell - 1, cell - 1,
        vops_heat_color(share, truth == pred));
    put_class(out, totals, truth);
    put_class(g_string_append(out, " &rarr; "), totals, pred);
    put(out, ": %s%%, " COUNT " pixels</title></rect>", vops_percent(share, 2).text,
        totals->counts.matrix[truth * totals->counts.stride + pred]);
    if (cell >= 26 && share >= 0.005)
        put(out, "<text class=value x=%d y=%d text-anchor=middle>%s</text>", x + cell / 2,
            y + cell / 2 + 4, vops_percent(share, cell >= 50).text);
}

static void put_heat_map(GString *out, const VopsTotals *totals)
{
    g_autoptr(GArray) shown = vops_totals_present(totals, VOPS_MOST_HEAT_ROWS);
    const int count = (int)shown->len,
              cell = CLAMP(MAP_SIDE / MAX(count, 1), LEAST_CELL, MOST_CELL);
    const int side = count * cell;
    put(out,
        "<section><h2>Confusion</h2><p>Each row is a true class, and shows where its pixels "
        "went%s. "
        "Point at a cell for its count.</p><svg width=%d height=%d font-size=%d role=img "
        "aria-label=\"confusion matrix\"><rect x=%d y=0 width=%d height=%d fill=#%06x />",
        count == VOPS_MOST_HEAT_ROWS ? " (only the largest classes)" : "", side + NAME_ROOM,
        side + NAME_ROOM, CLAMP(cell - 1, 10, 13), NAME_ROOM, side, side,
        vops_heat_color(0, FALSE));
    for (int row = 0; row < count; row++) {
        const int id = vops_counts_at(shown, row).id, middle = row * cell + cell / 2 + 3;
        put(out, "\n<text x=%d y=%d text-anchor=end>", NAME_ROOM - 6, middle);
        put_class(out, totals, id);
        put(out, "</text><text transform=\"translate(%d %d)rotate(%d)\" text-anchor=end>",
            NAME_ROOM + middle, side + 10, cell < 20 ? -90 : -60);
        put_class(out, totals, id);
        put(out, "</text>");
        for (int column = 0; column < count; column++)
            put_heat_cell(out, totals, id, vops_counts_at(shown, column).id,
                          NAME_ROOM + column * cell, row * cell, cell);
    }
    put(out, "</svg></section>\n");
}

static void put_confusions(GString *out, const VopsTotals *totals)
{
    g_autoptr(GArray) top = vops_most_confused(&totals->counts, VOPS_MOST_CONFUSED);
    if (top->len == 0)
        return;
    open_table(out, "Most confused", "The largest cells off the diagonal.",
               "<truth,<predicted as,share of the true class,pixels");
    for (guint i = 0; i < top->len; i++) {
        const VopsConfusion cell = g_array_index(top, VopsConfusion, i);
        put_class(g_string_append(out, "\n<tr><td class=name>"), totals, cell.truth);
        put_class(g_string_append(out, "<td class=name>"), totals, cell.pred);
        put_bar_cell(out, vops_share_of_truth(&totals->counts, cell.truth, cell.pred),
                     VOPS_INK_WRONG);
        put(out, "<td>" COUNT, cell.pixels);
    }
    close_table(out);
}

static void put_trend(GString *out, const VopsTotals *totals)
{
    const int count = (int)totals->samples->len, left = 34, width = 1160, top = 10, height = 180;
    if (count < 2)
        return;
    double low = 0.8;
    for (int i = 0; i < count; i++)
        low = fmin(
            low, floor(5 * vops_miou_of(g_array_index(totals->samples, VopsSample, i).counts)) / 5);
    put(out,
        "<section><h2>mIoU over time</h2><p>Each %s on its own, in order.</p><svg viewBox=\"0 0 "
        "1200 200\" font-size=12 role=img aria-label=\"mIoU over time\">",
        (guint64)count == totals->frames ? "frame" : "block of frames");
    for (int line = 0; line <= 4; line++)
        put(out, "<path d=\"M%d %dh%d\" stroke=#2a303e /><text x=%d y=%d text-anchor=end>%s</text>",
            left, top + line * height / 4, width, left - 8, top + line * height / 4 + 4,
            vops_percent(1 - (1 - low) * line / 4, 0).text);
    put(out, "<polyline fill=none stroke=#58b4ff stroke-width=2 stroke-linejoin=round points=\"");
    for (int i = 0; i < count; i++) {
        const double miou = vops_miou_of(g_array_index(totals->samples, VopsSample, i).counts);
        if (!isnan(miou))
            put(out, "%ld,%ld ", lround(left + (double)width * i / (count - 1)),
                lround(top + height * (1 - miou) / (1 - low)));
    }
    put(out, "\"/></svg></section>\n");
}

static cairo_status_t collect(void *bytes, const unsigned char *data, unsigned length)
{
    g_byte_array_append(bytes, data, length);
    return CAIRO_STATUS_SUCCESS;
}

static void put_picture(GString *out, cairo_surface_t *picture, const char *title)
{
    g_autoptr(GByteArray) png = g_byte_array_new();
    cairo_surface_write_to_png_stream(picture, collect, png);
    g_autofree char *encoded = g_base64_encode(png->data, png->len);
    put(out,
        "<figure><img alt=\"%s\" src=\"data:image/png;base64,%s\"><figcaption>%s</figcaption>"
        "</figure>",
        title, encoded, title);
}

static void put_worst(GString *out, const VopsTotals *totals)
{
    static const char *const titles[VOPS_THUMBNAILS] = {"photo", "truth", "prediction", "errors"};
    put(out, "<section><h2>Worst frames</h2><p>By their own mIoU.</p>");
    for (guint i = 0; i < totals->worst->len; i++) {
        const VopsWorstFrame *frame = &g_array_index(totals->worst, VopsWorstFrame, i);
        g_autofree char *number = g_strdup_printf("frame " COUNT, frame->frame);
        put_text(g_string_append(out, "\n<h3 class=name>"), frame->name ? frame->name : number);
        put(out, " <span>&ensp;mIoU %s, pixel accuracy %s</span></h3><div class=row>",
            vops_percent(frame->miou, 2).text, vops_percent(frame->pixel_accuracy, 2).text);
        const VopsThumbnails *thumbnails = frame->pictures;
        for (VopsThumbnail which = 0; which < VOPS_THUMBNAILS; which++)
            if (thumbnails && thumbnails->pictures[which])
                put_picture(out, thumbnails->pictures[which], titles[which]);
        put(out, "</div>");
    }
    put(out, "</section>\n");
}

static void open_page(GString *out, const char *title)
{
    put(out,
        "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport "
        "content=\"width=device-width\"><title>%s</title>\n",
        title);
    put_resource(out, "style", "page.css");
}

static void close_page(GString *out)
{
    put_resource(out, "script", "page.js");
    put(out, "</html>\n");
}

void vops_report_print_html(GString *out, const VopsTotals *totals)
{
    open_page(out, "Segmentation report");
    g_autoptr(VopsSummary) summary = vops_totals_summarize(totals, TRUE);
    put_summary(out, totals, summary);
    put_classes(out, totals, summary);
    put_categories(out, totals);
    for (guint i = 0; i < summary->tables->len; i++)
        put_score_table(out, summary->tables->pdata[i]);
    put_heat_map(out, totals);
    put_confusions(out, totals);
    put_trend(out, totals);
    put_worst(out, totals);
    close_page(out);
}

void vops_comparison_print_html(GString *out, const VopsComparison *comparison)
{
    const double *mious = comparison->mious;
    open_page(out, "Comparison of two models");
    put_text(g_string_append(out, "<h1>Comparison of two models</h1><p class=name>A: "),
             comparison->paths[0]);
    put_text(g_string_append(out, "<br>B: "), comparison->paths[1]);
    put(out, "<p>Of " COUNT " frames, %u gained and %u lost. Scores are in per cent. %s",
        comparison->frames, comparison->gained, comparison->lost,
        vops_comparison_verdict(comparison));
    put(out, "<dl><div><dt>mIoU, B - A<dd>%s</div>", vops_percent(mious[1] - mious[0], 2).text);
    if (!isnan(comparison->low))
        put(out, "<div><dt>95%% interval<dd>%s to %s</div>", vops_percent(comparison->low, 2).text,
            vops_percent(comparison->high, 2).text);
    put(out, "<div><dt>mIoU of A<dd>%s</div><div><dt>mIoU of B<dd>%s</div></dl>\n",
        vops_percent(mious[0], 2).text, vops_percent(mious[1], 2).text);
    for (guint i = 0; i < comparison->details->tables->len; i++)
        put_score_table(out, comparison->details->tables->pdata[i]);
    close_page(out);
}
