/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "draw/overlay.h"

#include "model/pixels.h"

#define INK_DARK 0x10131a
#define INK_LIGHT 0xf4f6fa

enum {
    LEAST_TEXT_SIZE = 10,
    LONGEST_CAPTION = 24, /* in heights of the text */
};

static VopsRect frame_of(const VopsOverlay *overlay)
{
    return (VopsRect){0, 0, cairo_image_surface_get_width(overlay->drawing),
                      cairo_image_surface_get_height(overlay->drawing)};
}

/* Notes that these pixels are about to be drawn on. */
static void touch(VopsOverlay *overlay, double left, double top, double right, double bottom)
{
    const int x = 2 * (int)floor(left / 2), y = 2 * (int)floor(top / 2);
    const VopsRect even = {x, y, 2 * (int)ceil(right / 2) - x, 2 * (int)ceil(bottom / 2) - y};
    const VopsRect rect = vops_rect_intersect(even, frame_of(overlay));
    cairo_region_union_rectangle(overlay->touched,
                                 &(cairo_rectangle_int_t){rect.x, rect.y, rect.width, rect.height});
}

static void erase_touched(VopsOverlay *overlay)
{
    cairo_t *cairo = overlay->pen.cairo;
    cairo_set_operator(cairo, CAIRO_OPERATOR_CLEAR);
    for (int i = 0; overlay->touched && i < cairo_region_num_rectangles(overlay->touched); i++) {
        cairo_rectangle_int_t rect;
        cairo_region_get_rectangle(overlay->touched, i, &rect);
        cairo_rectangle(cairo, rect.x, rect.y, rect.width, rect.height);
        cairo_fill(cairo);
    }
    cairo_set_operator(cairo, CAIRO_OPERATOR_OVER);
    cairo_region_destroy(overlay->touched);
    overlay->touched = cairo_region_create();
}

gboolean vops_overlay_begin(VopsOverlay *overlay, int width, int height, int line_width,
                            int text_size)
{
    if (overlay->drawing && (cairo_image_surface_get_width(overlay->drawing) != width ||
                             cairo_image_surface_get_height(overlay->drawing) != height))
        g_clear_pointer(&overlay->drawing, cairo_surface_destroy);
    if (!overlay->drawing)
        overlay->drawing = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, width, height);
    if (cairo_surface_status(overlay->drawing) != CAIRO_STATUS_SUCCESS)
        return FALSE;
    const double side = sqrt((double)width * height);
    overlay->line_width = line_width ? line_width : (int)ceil(side / 480);
    overlay->text_size = text_size ? text_size : LEAST_TEXT_SIZE + (int)(side / 220);
    if (!overlay->captions)
        overlay->captions = g_array_new(FALSE, FALSE, sizeof(VopsArea));
    g_array_set_size(overlay->captions, 0);
    vops_pen_begin(&overlay->pen, overlay->drawing);
    erase_touched(overlay);
    return TRUE;
}

void vops_overlay_end(VopsOverlay *overlay)
{
    vops_pen_end(&overlay->pen);
}

void vops_overlay_clear(VopsOverlay *overlay)
{
    vops_pen_clear(&overlay->pen);
    g_clear_pointer(&overlay->drawing, cairo_surface_destroy);
    g_clear_pointer(&overlay->touched, cairo_region_destroy);
    g_clear_pointer(&overlay->captions, g_array_unref);
}

guint32 vops_overlay_color(guint64 number)
{
    /* All are light enough to carry dark text. */
    static const guint32 colors[] = {0x4cc9ff, 0xffb23e, 0x5be49b, 0xff7eb6, 0xb79bff, 0xf5e663,
                                     0xff8a6b, 0x45e0d8, 0xb5e655, 0x8fb0ff, 0xe99bf5};
    return colors[number % G_N_ELEMENTS(colors)];
}

static guint32 premultiply(guint32 rgb, double opacity)
{
    const guint32 alpha = (guint32)lround(255 * opacity);
    guint32 ink = alpha << 24;
    for (int shift = 0; shift < 24; shift += 8)
        ink |= ((rgb >> shift & 255) * alpha + 127) / 255 << shift;
    return ink;
}

/* The part of the box in the frame, which is thus framed all round. */
static VopsRect shown_part(const VopsOverlay *overlay, const VopsBox *box)
{
    return vops_box_pixels(box, 1, frame_of(overlay));
}

int vops_overlay_box(const VopsOverlay *overlay, const VopsBox *box, guint32 rgb,
                     VopsBar bars[VOPS_BARS_PER_BOX])
{
    const VopsRect rect = shown_part(overlay, box);
    if (rect.width == 0 || rect.height == 0)
        return 0;
    const int x = rect.x, y = rect.y, width = rect.width, height = rect.height;
    const int across = MIN(overlay->line_width, width), down = MIN(overlay->line_width, height);
    /* A faint dark rim keeps the line visible on a ground of its own colour. */
    const guint32 rim = premultiply(INK_DARK, 0.35), line = premultiply(rgb, 1);
    /* The lines overlap in the corners, so that subsampled chroma shows no seam there. */
    const VopsBar all[VOPS_BARS_PER_BOX] = {
        {{x - 1, y - 1, width + 2, 1}, rim}, {{x - 1, y + height, width + 2, 1}, rim},
        {{x - 1, y, 1, height}, rim},        {{x + width, y, 1, height}, rim},
        {{x, y, width, down}, line},         {{x, y + height - down, width, down}, line},
        {{x, y, across, height}, line},      {{x + width - across, y, across, height}, line},
    };
    int count = 0;
    for (int i = 0; i < VOPS_BARS_PER_BOX; i++) {
        const VopsRect shown = vops_rect_intersect(all[i].rect, frame_of(overlay));
        if (shown.width > 0)
            bars[count++] = (VopsBar){shown, all[i].ink};
    }
    return count;
}

/* Cairo's fixed-point coordinates wrap around far outside the frame. */
static void line_to(cairo_t *cairo, double x, double y)
{
    const double far = 1 << 20;
    cairo_line_to(cairo, fmin(fmax(x, -far), far), fmin(fmax(y, -far), far));
}

static void trace_polygon(cairo_t *cairo, const VopsPoint *points, guint count)
{
    cairo_new_sub_path(cairo);
    for (guint i = 0; i < count; i++)
        line_to(cairo, points[i].x, points[i].y);
    cairo_close_path(cairo);
}

/* With the same dark rim as a box. */
static void stroke(VopsOverlay *overlay, guint32 rgb)
{
    cairo_t *cairo = overlay->pen.cairo;
    if (!cairo_has_current_point(cairo))
        return;
    double left, top, right, bottom;
    cairo_path_extents(cairo, &left, &top, &right, &bottom);
    const double reach = overlay->line_width / 2.0 + 2;
    touch(overlay, left - reach, top - reach, right + reach, bottom + reach);
    cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
    vops_pen_color(&overlay->pen, INK_DARK, 0.35);
    cairo_set_line_width(cairo, overlay->line_width + 2);
    cairo_stroke_preserve(cairo);
    vops_pen_color(&overlay->pen, rgb, 1);
    cairo_set_line_width(cairo, overlay->line_width);
    cairo_stroke(cairo);
}

/* NULL unless it is there to be drawn. A model gives every keypoint, some with little confidence.
 */
static const VopsKeypoint *shown_keypoint(const GArray *keypoints, guint index)
{
    const double least_confidence = 0.25;
    const VopsKeypoint *point =
        index < keypoints->len ? &g_array_index(keypoints, VopsKeypoint, index) : NULL;
    return point && point->visibility >= least_confidence &&
                   fmax(fabs(point->x), fabs(point->y)) <= VOPS_MAX_SIDE
               ? point
               : NULL;
}

static void draw_keypoints(VopsOverlay *overlay, const GArray *keypoints, const GArray *limbs,
                           guint32 rgb)
{
    cairo_t *cairo = overlay->pen.cairo;
    for (guint i = 0; limbs && i < limbs->len; i++) {
        const VopsKeypoint *from =
            shown_keypoint(keypoints, g_array_index(limbs, VopsLimb, i).from);
        const VopsKeypoint *to = shown_keypoint(keypoints, g_array_index(limbs, VopsLimb, i).to);
        if (from && to) {
            cairo_move_to(cairo, from->x, from->y);
            cairo_line_to(cairo, to->x, to->y);
        }
    }
    stroke(overlay, rgb);
    for (guint i = 0; i < keypoints->len; i++) {
        const VopsKeypoint *point = shown_keypoint(keypoints, i);
        if (!point)
            continue;
        cairo_arc(cairo, point->x, point->y, 1.5 + overlay->line_width, 0, 2 * G_PI);
        vops_pen_color(&overlay->pen,
                       point->visibility == VOPS_KEYPOINT_HIDDEN ? INK_DARK : INK_LIGHT, 1);
        cairo_fill_preserve(cairo);
        stroke(overlay, rgb);
    }
}

void vops_overlay_polygon(VopsOverlay *overlay, const VopsPoint *points, guint count, guint32 rgb)
{
    trace_polygon(overlay->pen.cairo, points, count);
    stroke(overlay, rgb);
}

void vops_overlay_shapes(VopsOverlay *overlay, const VopsShapes *shapes, guint32 rgb)
{
    const VopsDetails *details = &shapes->details;
    const GPtrArray *polygons = details->outline.polygons;
    if (details->is_oriented)
        trace_polygon(overlay->pen.cairo, details->corners, 4);
    for (guint i = 0; polygons && i < polygons->len; i++) {
        const GArray *polygon = polygons->pdata[i];
        trace_polygon(overlay->pen.cairo, (const VopsPoint *)polygon->data, polygon->len);
    }
    stroke(overlay, rgb);
    if (details->keypoints)
        draw_keypoints(overlay, details->keypoints, shapes->skeleton->limbs, rgb);
}

static gboolean is_free(const VopsOverlay *overlay, VopsArea area)
{
    if (area.y < 0 || area.y + area.height > cairo_image_surface_get_height(overlay->drawing))
        return FALSE;
    for (guint i = 0; i < overlay->captions->len; i++) {
        const VopsArea taken = g_array_index(overlay->captions, VopsArea, i);
        if (area.x < taken.x + taken.width && taken.x < area.x + area.width &&
            area.y < taken.y + taken.height && taken.y < area.y + area.height)
            return FALSE;
    }
    return TRUE;
}

/* Over the box, inside its top or under it; a note alone, as in a grid's cell, stays inside. */
static gboolean find_room(const VopsOverlay *overlay, VopsRect rect, gboolean stays_inside,
                          VopsArea *area)
{
    const int width = cairo_image_surface_get_width(overlay->drawing);
    const double tops[] = {rect.y - area->height, rect.y, rect.y + rect.height};
    area->x = fmax(0, fmin(rect.x, width - area->width));
    for (gsize i = stays_inside; i < G_N_ELEMENTS(tops); i++) {
        area->y = tops[i];
        if (is_free(overlay, *area))
            return TRUE;
    }
    return FALSE;
}

gboolean vops_overlay_caption(VopsOverlay *overlay, const VopsBox *box, guint32 rgb,
                              const char *title, const char *note)
{
    const VopsRect rect = shown_part(overlay, box);
    const double size = overlay->text_size, margin = round(size * 0.35), line = round(size * 1.35);
    const struct {
        const char *text;
        VopsType type;
        guint32 ground;
    } lines[] = {{title, {size, INK_DARK, .is_bold = TRUE}, rgb},
                 {note, {size, .rgb = INK_LIGHT}, INK_DARK}};

    /* Measuring text is slow, so a crowded place is first tried with the least that it could need.
     */
    VopsArea area = {.width = 2 * margin + size, .height = line * (!!*title + !!*note)};
    const gboolean stays_inside = !*title && rect.height >= 2 * line;
    if (rect.width == 0 || rect.height == 0 || area.height == 0 ||
        !find_room(overlay, rect, stays_inside, &area))
        return FALSE;
    area.width = 2 * margin + fmin(LONGEST_CAPTION * size,
                                   fmax(vops_pen_text_width(&overlay->pen, lines[0].type, title),
                                        vops_pen_text_width(&overlay->pen, lines[1].type, note)));
    if (!find_room(overlay, rect, stays_inside, &area))
        return FALSE;
    g_array_append_val(overlay->captions, area);

    /* Accents and tails may reach past the ground of the text, and the clip bounds how far. */
    const VopsArea reach = {area.x - margin, area.y - line, area.width + 2 * margin,
                            area.height + 2 * line};
    cairo_t *cairo = overlay->pen.cairo;
    touch(overlay, reach.x, reach.y, reach.x + reach.width, reach.y + reach.height);
    cairo_rectangle(cairo, reach.x, reach.y, reach.width, reach.height);
    cairo_clip(cairo);

    area.height = line;
    for (gsize i = 0; i < G_N_ELEMENTS(lines); i++) {
        if (!*lines[i].text)
            continue;
        vops_pen_box(&overlay->pen, area, 0, lines[i].ground);
        vops_pen_text(&overlay->pen, (VopsArea){area.x + margin, area.y, area.width - margin, line},
                      lines[i].type, "%s", lines[i].text);
        area.y += line;
    }
    cairo_reset_clip(cairo);
    return TRUE;
}
