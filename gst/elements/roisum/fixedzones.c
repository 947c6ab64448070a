/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/roisum/fixedzones.h"

#include <visionops/roisum.h>

#include "base/filter/filter.h"
#include "model/pixels.h"
#include "util/error.h"

/* "8x6". Both sides are 0 if the text is anything else. */
static GstVopsSize parse_sides(const char *text)
{
    g_auto(GStrv) parts = g_strsplit_set(text, "xX", -1);
    gint64 sides[2] = {0};
    for (int i = 0; i < 2 && g_strv_length(parts) == 2; i++)
        g_ascii_string_to_signed(g_strstrip(parts[i]), 10, 1, G_MAXINT, &sides[i], NULL);
    return sides[0] && sides[1] ? (GstVopsSize){(int)sides[0], (int)sides[1]} : (GstVopsSize){0};
}

GBytes *gst_vops_zone_grid_parse(const char *text, GError **error)
{
    const GstVopsSize cells = parse_sides(text);
    if (cells.width > 0 && (gint64)cells.width * cells.height <= VOPS_MAX_BOXES)
        return g_bytes_new(&cells, sizeof cells);
    GST_VOPS_SET_ERROR(error, LIBRARY, SETTINGS,
                       "\"%s\" is not COLUMNSxROWS, such as 8x6, with at most %d cells", text,
                       VOPS_MAX_BOXES);
    return NULL;
}

GBytes *gst_vops_zone_reference_parse(const char *text, GError **error)
{
    const GstVopsSize size = parse_sides(text);
    if (size.width > 0)
        return g_bytes_new(&size, sizeof size);
    GST_VOPS_SET_ERROR(error, LIBRARY, SETTINGS, "\"%s\" is not WIDTHxHEIGHT, such as 1920x1080",
                       text);
    return NULL;
}

/* The zones of the lists while they are gathered. */
typedef struct Listing {
    const GstVopsZoneSettings *settings;
    GstVopsSize frame;
    GArray *boxes, *points, *point_counts;
} Listing;

/* From the picture that a list was drawn on to the one that spatial-scale then multiplies. */
typedef struct Stretch {
    VopsPoint from, to;
} Stretch;

/* Multiplying first keeps an edge exact wherever the result is a whole or half pixel. */
static VopsPoint stretched(VopsPoint point, Stretch stretch)
{
    return (VopsPoint){point.x * stretch.to.x / stretch.from.x,
                       point.y * stretch.to.y / stretch.from.y};
}

static Stretch stretch_of(const Listing *listing, GBytes *list, gboolean are_shares)
{
    const double scale = listing->settings->spatial_scale;
    const VopsPoint picture = {listing->frame.width / scale, listing->frame.height / scale};
    const GstVopsSize *reference =
        gst_vops_text_data(&listing->settings->reference_size, sizeof *reference, NULL);
    if (are_shares)
        return (Stretch){{1, 1}, picture};
    const VopsPoint drawn_on = reference ? (VopsPoint){reference->width, reference->height}
                                         : vops_fixed_boxes_picture_size(list);
    return drawn_on.x > 0 ? (Stretch){drawn_on, picture} : (Stretch){{1, 1}, {1, 1}};
}

static void add_zone(Listing *listing, VopsBox box, const GArray *polygon, Stretch stretch)
{
    const VopsPoint corner = stretched((VopsPoint){box.x, box.y}, stretch);
    const VopsPoint size = stretched((VopsPoint){box.width, box.height}, stretch);
    box.x = corner.x;
    box.y = corner.y;
    box.width = size.x;
    box.height = size.y;
    g_array_append_val(listing->boxes, box);
    const gint32 count = polygon ? (gint32)polygon->len : 0;
    g_array_append_val(listing->point_counts, count);
    const double scale = listing->settings->spatial_scale;
    for (int i = 0; i < count; i++) {
        const VopsPoint point = stretched(g_array_index(polygon, VopsPoint, i), stretch);
        g_array_append_vals(listing->points, &(VopsPoint){point.x * scale, point.y * scale}, 1);
    }
}

static gboolean add_list(Listing *listing, const char *property, const GstVopsText *list,
                         GError **error)
{
    if (!list->value)
        return TRUE;
    g_autoptr(GArray) boxes =
        vops_fixed_boxes_resolve(list->value, listing->settings->box_format, error);
    if (!boxes) {
        g_prefix_error(error, "%s: ", property);
        return FALSE;
    }
    const Stretch stretch = stretch_of(listing, list->value,
                                       list == &listing->settings->location &&
                                           vops_fixed_boxes_are_shares(list->value, boxes));
    for (guint i = 0; i < boxes->len; i++)
        add_zone(listing, g_array_index(boxes, VopsBox, i),
                 vops_fixed_boxes_polygon(list->value, i), stretch);
    return TRUE;
}

static void find_pixels(GstVopsFixedZones *fixed, const Listing *listing)
{
    const VopsRect frame = {0, 0, listing->frame.width, listing->frame.height};
    VopsRect *pixels = g_new(VopsRect, fixed->boxes->len);
    for (guint i = 0; i < fixed->boxes->len; i++)
        pixels[i] =
            vops_box_pixels(&g_array_index(fixed->boxes, VopsBox, i),
                            i < fixed->n_listed ? listing->settings->spatial_scale : 1, frame);
    vops_zones_init(&fixed->zones, pixels, fixed->boxes->len);
    guint first = 0;
    for (guint i = 0; i < fixed->n_listed; i++) {
        const guint count = g_array_index(listing->point_counts, gint32, i);
        if (count == 0)
            continue;
        GArray *spans = vops_spans_new();
        vops_spans_add_polygon(spans, &g_array_index(listing->points, VopsPoint, first), count,
                               frame);
        vops_zones_set_spans(&fixed->zones, i, spans);
        first += count;
    }
}

gboolean gst_vops_fixed_zones_place(GstVopsFixedZones *fixed, const GstVopsZoneSettings *settings,
                                    int width, int height, GError **error)
{
    const GstVopsSize *grid = gst_vops_text_data(&settings->grid, sizeof *grid, NULL);
    if (!grid && !settings->rois.text && !settings->polygons.text && !settings->location.text)
        return TRUE;
    if (settings->reference_size.text && settings->spatial_scale != 1)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                             "set reference-size or spatial-scale, not both; reference-size alone "
                             "also fits the zones to a feature map");
    fixed->boxes = g_array_new(FALSE, FALSE, sizeof(VopsBox));
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(VopsPoint));
    g_autoptr(GArray) point_counts = g_array_new(FALSE, TRUE, sizeof(gint32));
    Listing listing = {settings, {width, height}, fixed->boxes, points, point_counts};
    if (!add_list(&listing, "rois", &settings->rois, error) ||
        !add_list(&listing, "polygons", &settings->polygons, error) ||
        !add_list(&listing, "rois-location", &settings->location, error))
        return FALSE;
    fixed->n_listed = fixed->boxes->len;
    if (grid)
        vops_boxes_add_grid(fixed->boxes, grid->width, grid->height, width, height);
    find_pixels(fixed, &listing);
    if (points->len > 0) {
        g_array_set_size(point_counts, fixed->boxes->len);
        fixed->points = g_bytes_new(points->data, points->len * sizeof(VopsPoint));
        fixed->point_counts = g_bytes_new(point_counts->data, point_counts->len * sizeof(gint32));
    }
    return TRUE;
}

gboolean gst_vops_fixed_zones_check(const GstVopsZoneSettings *settings, GError **error)
{
    GstVopsFixedZones fixed = {0};
    const gboolean is_sound = gst_vops_fixed_zones_place(&fixed, settings, 1, 1, error);
    gst_vops_fixed_zones_clear(&fixed);
    return is_sound;
}

gboolean gst_vops_fixed_zones_follow_frame(const GstVopsZoneSettings *settings)
{
    GBytes *file = settings->location.value;
    return settings->reference_size.text || (file && vops_fixed_boxes_picture_size(file).x > 0 &&
                                             !settings->rois.text && !settings->polygons.text);
}

void gst_vops_fixed_zones_clear(GstVopsFixedZones *fixed)
{
    g_clear_pointer(&fixed->boxes, g_array_unref);
    g_clear_pointer(&fixed->points, g_bytes_unref);
    g_clear_pointer(&fixed->point_counts, g_bytes_unref);
    vops_zones_clear(&fixed->zones);
}
