/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "draw/dashboard.h"

enum {
    GUTTER = 13,
    PADDING = 14,
    TITLE = 36,
    HEADER = 76,
    COLUMN = VOPS_PANEL_PICTURE_WIDTH + 2 * PADDING,
    UPPER_ROW = VOPS_PANEL_PICTURE_HEIGHT + TITLE + PADDING,
    FIGURE = 178,
    FRAME = 4, /* around each picture beside a photo */
};

#define NO_PAIR "waiting for the truth"

/* Gives the room inside it. */
static VopsArea draw_panel(VopsPen *pen, VopsArea area, const char *title, const char *note)
{
    vops_pen_box(pen, area, 8, VOPS_INK_PANEL);
    const VopsArea line = {area.x + PADDING, area.y + 2, area.width - 2 * PADDING, TITLE - 2};
    vops_pen_text(pen, line, (VopsType){14, VOPS_INK_TEXT, .is_bold = TRUE}, "%s", title);
    vops_pen_text(pen, line, (VopsType){12, VOPS_INK_QUIET, PANGO_ALIGN_RIGHT}, "%s", note);
    return (VopsArea){line.x, area.y + TITLE, line.width, area.height - TITLE - PADDING};
}

static void draw_figure(VopsPen *pen, int place, const char *title, const char *value, guint32 rgb)
{
    const double x = GUTTER + PADDING + place * FIGURE;
    vops_pen_text(pen, (VopsArea){x, 10, FIGURE, 18}, (VopsType){13, VOPS_INK_QUIET}, "%s", title);
    vops_pen_text(pen, (VopsArea){x, 28, FIGURE, 40}, (VopsType){30, rgb, .is_bold = place == 0},
                  "%s", value);
}

static void draw_header(VopsPen *pen, const VopsEvaluator *evaluator)
{
    const VopsTotals *totals = evaluator->totals;
    const VopsScores scores = vops_totals_scores(totals);
    const guint64 unpaired = totals->unpaired_pred + totals->unpaired_truth;
    g_autofree char *window = g_strdup_printf("mIoU, last %d frames", evaluator->window);
    g_autofree char *frames = g_strdup_printf("%" G_GUINT64_FORMAT, totals->frames);
    g_autofree char *skipped = g_strdup_printf("%" G_GUINT64_FORMAT, unpaired);
    vops_pen_box(pen, (VopsArea){0, 0, VOPS_SCREEN_WIDTH, VOPS_SCREEN_HEIGHT}, 0, VOPS_INK_GROUND);
    draw_figure(pen, 0, "mIoU, %", vops_percent(scores.miou, 2).text, VOPS_INK_TEXT);
    draw_figure(pen, 1, window, vops_percent(evaluator->window_miou, 2).text, VOPS_INK_ACCENT);
    draw_figure(pen, 2, "pixel accuracy", vops_percent(scores.pixel_accuracy, 2).text,
                VOPS_INK_TEXT);
    draw_figure(pen, 3, "mean accuracy", vops_percent(scores.mean_accuracy, 2).text, VOPS_INK_TEXT);
    draw_figure(pen, 4, "mean Dice", vops_percent(scores.mean_dice, 2).text, VOPS_INK_TEXT);
    draw_figure(pen, 5, "frames", frames, VOPS_INK_TEXT);
    draw_figure(pen, 6, "unpaired", skipped, unpaired ? VOPS_INK_WRONG : VOPS_INK_QUIET);
}

static void draw_picture(VopsPen *pen, VopsArea area, cairo_surface_t *picture,
                         const char *otherwise)
{
    if (!picture) {
        vops_pen_text(pen, area, (VopsType){14, VOPS_INK_QUIET, PANGO_ALIGN_CENTER}, "%s",
                      otherwise);
        return;
    }
    const int x = (int)(area.x + (area.width - cairo_image_surface_get_width(picture)) / 2);
    const int y = (int)(area.y + (area.height - cairo_image_surface_get_height(picture)) / 2);
    cairo_set_source_surface(pen->cairo, picture, x, y);
    cairo_paint(pen->cairo);
}

/* Says which classes a chart leaves out. */
static char *describe_classes(const VopsTotals *totals, guint most)
{
    g_autoptr(GArray) present = vops_totals_present(totals, VOPS_MAX_CLASSES);
    if (present->len > most)
        return g_strdup_printf("the %u largest of %u classes", most, present->len);
    return g_strdup_printf("%u of %d classes occur", present->len, totals->counts.classes);
}

static VopsArea upper_panel(int column)
{
    return (VopsArea){GUTTER - 1 + column * (COLUMN + GUTTER), HEADER, COLUMN, UPPER_ROW};
}

void vops_draw_dashboard(VopsPen *pen, const VopsEvaluator *evaluator, cairo_surface_t *pred,
                         cairo_surface_t *errors)
{
    const VopsTotals *totals = evaluator->totals;
    draw_header(pen, evaluator);
    draw_picture(pen, draw_panel(pen, upper_panel(0), "Prediction", ""), pred, NO_PAIR);
    draw_picture(pen, draw_panel(pen, upper_panel(1), "Errors", "red is wrong, black is ignored"),
                 errors, NO_PAIR);
    vops_chart_trend(pen, draw_panel(pen, upper_panel(2), "mIoU over time", ""), evaluator);

    const double top = HEADER + UPPER_ROW + GUTTER, height = VOPS_SCREEN_HEIGHT - top - GUTTER;
    const VopsArea left = {upper_panel(0).x, top, COLUMN, height};
    const VopsArea right = {upper_panel(1).x, top, 2 * COLUMN + GUTTER, height};
    g_autofree char *classes = describe_classes(totals, VOPS_MOST_BARS);
    vops_chart_heat_map(pen, draw_panel(pen, left, "Confusion", "% of each true class (row)"),
                        totals);
    vops_chart_class_bars(pen, draw_panel(pen, right, "IoU of each class", classes), totals);
}

/* Gives the height of the row. */
static int draw_thumbnails(VopsPen *pen, const VopsThumbnails *thumbnails)
{
    static const char *const titles[VOPS_THUMBNAILS] = {"Photo", "Truth", "Prediction", "Errors"};
    static const char *const notes[VOPS_THUMBNAILS] = {"", "", "",
                                                       "red is wrong, black is ignored"};
    const int width = VOPS_PHOTO_PANEL_WIDTH + 2 * FRAME;
    const int height = VOPS_PHOTO_PANEL_HEIGHT;
    for (int which = 0; which < VOPS_THUMBNAILS; which++) {
        const VopsArea panel = {GUTTER - 1 + which * (width + GUTTER), HEADER, width,
                                TITLE + height + FRAME};
        draw_panel(pen, panel, titles[which], notes[which]);
        draw_picture(pen, (VopsArea){panel.x, panel.y + TITLE, width, height},
                     thumbnails ? thumbnails->pictures[which] : NULL,
                     thumbnails ? "no photo for this frame" : NO_PAIR);
    }
    return TITLE + height + FRAME;
}

void vops_draw_photo_dashboard(VopsPen *pen, const VopsEvaluator *evaluator,
                               const VopsThumbnails *thumbnails)
{
    const VopsTotals *totals = evaluator->totals;
    draw_header(pen, evaluator);
    const double top = HEADER + draw_thumbnails(pen, thumbnails) + GUTTER;
    const double height = VOPS_SCREEN_HEIGHT - top - GUTTER;
    const double trend_width = VOPS_PHOTO_PANEL_WIDTH + 2 * FRAME;
    const VopsArea left = {GUTTER - 1, top, COLUMN, height};
    const VopsArea right = {left.x + 3 * (trend_width + GUTTER), top, trend_width, height};
    const VopsArea middle = {left.x + COLUMN + GUTTER, top, right.x - left.x - COLUMN - 2 * GUTTER,
                             height};
    g_autofree char *classes = describe_classes(totals, VOPS_MOST_BARS);
    vops_chart_heat_map(pen, draw_panel(pen, left, "Confusion", "% of each true class (row)"),
                        totals);
    vops_chart_class_bars(pen, draw_panel(pen, middle, "IoU of each class", classes), totals);
    vops_chart_trend(pen, draw_panel(pen, right, "mIoU over time", ""), evaluator);
}

void vops_draw_matrix(VopsPen *pen, const VopsEvaluator *evaluator)
{
    const VopsTotals *totals = evaluator->totals;
    const double height = VOPS_SCREEN_HEIGHT - HEADER - GUTTER, width = 760;
    const VopsArea left = {GUTTER, HEADER, width, height};
    const VopsArea right = {width + 2 * GUTTER, HEADER, VOPS_SCREEN_WIDTH - width - 3 * GUTTER,
                            height};
    g_autofree char *classes = describe_classes(totals, VOPS_MOST_HEAT_ROWS);
    g_autofree char *note = g_strconcat("% of each true class (row); ", classes, NULL);
    draw_header(pen, evaluator);
    vops_chart_heat_map(pen, draw_panel(pen, left, "Confusion", note), totals);
    vops_chart_confusions(
        pen, draw_panel(pen, right, "Most confused", "truth \u2192 prediction, by pixels"), totals);
}
