/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "draw/charts.h"

#include <math.h>

static const double LEAST_ROW = 12; /* that holds readable text */
static const double GAP = 6;

static VopsType plain(double size, guint32 rgb, PangoAlignment alignment)
{
    return (VopsType){size, rgb, alignment};
}

/* Heat map. */

typedef struct Grid {
    double x, y, cell;
    double margin; /* to the left and below, for names or ids */
    int label_step;
} Grid;

static Grid lay_out_grid(VopsArea area, int count)
{
    const double name_room = fmin(area.width / 4, 110);
    const gboolean has_names =
        fmin(area.width - name_room, area.height - 24) / count >= LEAST_ROW - 2;
    Grid grid = {.margin = has_names ? name_room : 36, .label_step = 1};
    grid.cell = fmin(area.width - grid.margin, area.height - 24) / count;
    if (!has_names)
        grid.label_step = 5 * (int)ceil(5 / grid.cell);
    grid.x = area.x + grid.margin + (area.width - grid.margin - grid.cell * count) / 2;
    grid.y = area.y;
    return grid;
}

static void draw_cells(VopsPen *pen, const Grid *grid, const VopsTotals *totals,
                       const GArray *shown)
{
    const double cell = grid->cell, seam = cell >= LEAST_ROW, side = cell * shown->len;
    vops_pen_box(pen, (VopsArea){grid->x, grid->y, side, side}, 0,
                 seam ? VOPS_INK_PANEL : vops_heat_color(0, FALSE));
    for (guint row = 0; row < shown->len; row++) {
        for (guint column = 0; column < shown->len; column++) {
            const double share = vops_share_of_truth(&totals->counts, vops_counts_at(shown, row).id,
                                                     vops_counts_at(shown, column).id);
            const VopsArea box = {grid->x + column * cell, grid->y + row * cell, cell - seam,
                                  cell - seam};
            if (share > 0 || seam)
                vops_pen_box(pen, box, 0, vops_heat_color(share, row == column));
            const int decimals = cell >= 50;
            if (cell >= 22 && share >= (decimals ? 0.0005 : 0.005))
                vops_pen_text(pen, box,
                              plain(fmin(cell * (decimals ? 0.3 : 0.42), 20), VOPS_INK_TEXT,
                                    PANGO_ALIGN_CENTER),
                              "%s", vops_percent(share, decimals).text);
        }
    }
}

/* Both axes have a strip of the classes' colours. Rows have names where they fit, else ids. */
static void draw_axes(VopsPen *pen, const Grid *grid, const VopsTotals *totals, const GArray *shown)
{
    const double cell = grid->cell, bottom = grid->y + cell * shown->len;
    const double size = grid->label_step > 1 ? 10 : CLAMP(cell * 0.5, 10, 14);
    for (guint i = 0; i < shown->len; i++) {
        const int id = vops_counts_at(shown, i).id;
        const guint32 rgb = vops_bar_color(totals->classes, id);
        const double x = grid->x + i * cell, y = grid->y + i * cell, seam = cell >= LEAST_ROW;
        vops_pen_box(pen, (VopsArea){grid->x - GAP, y, 4, cell - seam}, 0, rgb);
        vops_pen_box(pen, (VopsArea){x, bottom + 2, cell - seam, 4}, 0, rgb);
        if (i % grid->label_step != 0)
            continue;
        g_autofree char *name = vops_classes_title(totals->classes, id);
        g_autofree char *number = g_strdup_printf("%d", id);
        vops_pen_text(pen, (VopsArea){grid->x - grid->margin, y, grid->margin - 2 * GAP, cell},
                      plain(size, VOPS_INK_QUIET, PANGO_ALIGN_RIGHT), "%s",
                      grid->label_step > 1 ? number : name);
        const double room = cell * grid->label_step;
        if (room >= 22)
            vops_pen_text(
                pen, (VopsArea){x + (cell - room) / 2, bottom + 8, room, 16},
                plain(fmin(size, room >= 70 ? 14 : 10), VOPS_INK_QUIET, PANGO_ALIGN_CENTER), "%s",
                grid->label_step == 1 && cell >= 32 ? name : number);
    }
}

void vops_chart_heat_map(VopsPen *pen, VopsArea area, const VopsTotals *totals)
{
    g_autoptr(GArray) shown = vops_totals_present(totals, VOPS_MOST_HEAT_ROWS);
    if (shown->len == 0)
        return;
    const Grid grid = lay_out_grid(area, (int)shown->len);
    draw_cells(pen, &grid, totals, shown);
    draw_axes(pen, &grid, totals, shown);
}

/* Bars. */

static void draw_bar(VopsPen *pen, VopsArea track, double share, guint32 rgb)
{
    vops_pen_box(pen, track, 3, VOPS_INK_TRACK);
    track.width *= share;
    vops_pen_box(pen, track, 3, rgb);
}

/* In a narrow column the bar is a line under the name. */
static void draw_class(VopsPen *pen, VopsArea row, const VopsTotals *totals, VopsClassCount count)
{
    const gboolean is_wide = row.width > 300;
    const double size = CLAMP(row.height * 0.6, 9, 16), value_room = size * (is_wide ? 4 : 2.4);
    const double name_room = is_wide ? size * 9.5 : row.width - value_room;
    const VopsArea track =
        is_wide ? (VopsArea){row.x + name_room + GAP, row.y + row.height * 0.22,
                             row.width - name_room - value_room - GAP, row.height * 0.56}
                : (VopsArea){row.x, row.y + row.height - 2, row.width, 2};
    draw_bar(pen, track, vops_iou(count), vops_bar_color(totals->classes, count.id));
    const double height = is_wide ? row.height : row.height - 2;
    g_autofree char *name = vops_classes_title(totals->classes, count.id);
    vops_pen_text(pen, (VopsArea){row.x, row.y, name_room, height},
                  plain(size, VOPS_INK_TEXT, PANGO_ALIGN_LEFT), "%s", name);
    vops_pen_text(pen, (VopsArea){row.x + row.width - value_room, row.y, value_room, height},
                  plain(size, VOPS_INK_TEXT, PANGO_ALIGN_RIGHT), "%s",
                  vops_percent(vops_iou(count), is_wide).text);
}

void vops_chart_class_bars(VopsPen *pen, VopsArea area, const VopsTotals *totals)
{
    g_autoptr(GArray) shown = vops_totals_present(totals, VOPS_MOST_BARS);
    const int count = (int)shown->len, most_rows = (int)(area.height / (LEAST_ROW + 1));
    const int columns = MAX((count + most_rows - 1) / most_rows, MIN((count + 11) / 12, 4));
    const double gap = columns > 2 ? 2 * GAP : 4 * GAP;
    for (int i = 0; i < count; i++) {
        const int rows = (count + columns - 1) / columns, column = i / rows;
        const double width = (area.width + gap) / columns, height = fmin(area.height / rows, 56);
        draw_class(
            pen,
            (VopsArea){area.x + column * width, area.y + i % rows * height, width - gap, height},
            totals, vops_counts_at(shown, i));
    }
}

void vops_chart_confusions(VopsPen *pen, VopsArea area, const VopsTotals *totals)
{
    const double height = 50, value_room = 130;
    g_autoptr(GArray) top = vops_most_confused(&totals->counts, (guint)(area.height / height));
    for (guint i = 0; i < top->len; i++) {
        const VopsConfusion cell = g_array_index(top, VopsConfusion, i);
        g_autofree char *truth = vops_classes_title(totals->classes, cell.truth);
        g_autofree char *pred = vops_classes_title(totals->classes, cell.pred);
        const double y = area.y + i * height;
        vops_pen_text(pen, (VopsArea){area.x, y, area.width - value_room, 26},
                      plain(15, VOPS_INK_TEXT, PANGO_ALIGN_LEFT), "%s \u2192 %s", truth, pred);
        vops_pen_text(
            pen, (VopsArea){area.x + area.width - value_room, y, value_room, 26},
            plain(13, VOPS_INK_QUIET, PANGO_ALIGN_RIGHT), "%s%% of the class",
            vops_percent(vops_share_of_truth(&totals->counts, cell.truth, cell.pred), 1).text);
        draw_bar(pen, (VopsArea){area.x, y + 28, area.width, GAP},
                 vops_ratio(cell.pixels, g_array_index(top, VopsConfusion, 0).pixels),
                 VOPS_INK_WRONG);
    }
}

/* The score over time. */

typedef struct Plot {
    VopsArea area;
    guint64 first, count; /* frames */
    double low;           /* the top is always 1 */
} Plot;

static double trend_at(const VopsEvaluator *evaluator, guint64 frame, gboolean of_window)
{
    const VopsTrendPoint *point = &evaluator->trend[frame % VOPS_TREND_FRAMES];
    return of_window ? point->window_miou : point->frame_miou;
}

static void draw_line(VopsPen *pen, const Plot *plot, const VopsEvaluator *evaluator,
                      gboolean of_window)
{
    const double step = plot->area.width / (double)MAX(plot->count - 1, 29);
    for (guint64 i = 0; i < plot->count; i++) {
        const double score = trend_at(evaluator, plot->first + i, of_window);
        /* Twice for the first, so that a single frame shows as a dot. */
        for (int again = 0; again <= (i == 0) && !isnan(score); again++)
            cairo_line_to(pen->cairo, plot->area.x + (double)i * step,
                          plot->area.y + plot->area.height * (1 - score) / (1 - plot->low));
    }
    vops_pen_color(pen, of_window ? VOPS_INK_ACCENT : VOPS_INK_QUIET, of_window ? 1 : 0.8);
    cairo_set_line_width(pen->cairo, of_window ? 2.5 : 1);
    cairo_set_line_cap(pen->cairo, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(pen->cairo, CAIRO_LINE_JOIN_ROUND);
    cairo_stroke(pen->cairo);
}

void vops_chart_trend(VopsPen *pen, VopsArea area, const VopsEvaluator *evaluator)
{
    const guint64 frames = evaluator->totals->frames, count = MIN(frames, VOPS_TREND_FRAMES);
    Plot plot = {
        {area.x + 30, area.y + GAP, area.width - 30, area.height - 28}, frames - count, count, 0.8};
    for (guint64 frame = plot.first; frame < frames; frame++)
        for (int of_window = 0; of_window < 2; of_window++)
            plot.low = fmin(plot.low, floor(5 * trend_at(evaluator, frame, of_window)) / 5);
    for (int line = 0; line <= 4; line++) {
        const double y = plot.area.y + plot.area.height * line / 4;
        vops_pen_box(pen, (VopsArea){plot.area.x, y, plot.area.width, 1}, 0, VOPS_INK_TRACK);
        vops_pen_text(pen, (VopsArea){area.x, y - 8, 24, 16},
                      plain(11, VOPS_INK_QUIET, PANGO_ALIGN_RIGHT), "%s",
                      vops_percent(1 - (1 - plot.low) * line / 4, 0).text);
    }
    draw_line(pen, &plot, evaluator, FALSE);
    draw_line(pen, &plot, evaluator, TRUE);
    const VopsArea legend = {plot.area.x, area.y + area.height - 16, plot.area.width, 16};
    vops_pen_text(pen, legend, plain(11, VOPS_INK_QUIET, PANGO_ALIGN_LEFT), "\u2014 each frame");
    vops_pen_text(pen, legend, plain(11, VOPS_INK_ACCENT, PANGO_ALIGN_RIGHT), "\u2501 window of %d",
                  evaluator->window);
}
