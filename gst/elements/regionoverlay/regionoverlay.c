/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws the frame's boxes with their labels and sums, and its masks.
 *
 *     gst-launch-1.0 videotestsrc ! regionattach rois=40,60,120,90 ! roisum ! regionoverlay \
 *         ! autovideosink */
#include "base/metafilter.h"
#include "draw/overlay.h"
#include "elements/elements.h"
#include "elements/regionoverlay/blend.h"
#include "elements/regionoverlay/masks.h"
#include "frame/format.h"
#include "frame/mapper.h"
#include "meta/boxes.h"
#include "meta/movebox.h"
#include "meta/results.h"
#include "props/classes.h"
#include "util/error.h"
#include "util/printnumber.h"

#define CAPS GST_VIDEO_CAPS_MAKE("{ " GST_VOPS_YUV_FORMATS ", " GST_VOPS_GREY_AND_RGB_FORMATS " }")

/* Past this many the picture would be all captions. */
enum {
    MOST_CAPTIONED = 1000
};

typedef enum Values {
    VALUES_SUM,
    VALUES_MEAN,
    VALUES_NONE,
} Values;

typedef struct Settings {
    GstVopsMetaFilterSettings filter;
    GstVopsClassSettings classes;
    gboolean boxes, shapes, labels;
    Values values;
    double mask_opacity;
    int background, line_width, text_size;
} Settings;

typedef struct GstVopsRegionOverlay {
    GstVopsMetaFilter filter;
    GstVopsFormat format;
    VopsClasses *classes;
    VopsOverlay overlay;
    VopsMaskPainter mask_painter;
    gboolean warned_of_boxes, warned_of_masks, warned_of_sums;
} GstVopsRegionOverlay;

typedef GstVopsMetaFilterClass GstVopsRegionOverlayClass;

G_DEFINE_TYPE(GstVopsRegionOverlay, gst_vops_region_overlay, GST_VOPS_TYPE_META_FILTER)

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS(gst_vops_region_overlay_parent_class)

/* A box to draw. */
typedef struct Item {
    VopsBox box;
    guint32 rgb;
    const double *values; /* of roisum; may be NULL */
    gsize n_values;
    const VopsShapes *shapes; /* may be NULL */
    const VopsPoint *points;  /* of a zone that is a polygon */
    guint n_points;
} Item;

static const GEnumValue values[] = {
    {VALUES_SUM, "Show the sum of each channel.", "sum"},
    {VALUES_MEAN, "Show the mean of each channel.", "mean"},
    {VALUES_NONE, "Show no results.", "none"},
    {0},
};

#define FIELD(name) offsetof(Settings, name)

static const GstVopsProperty properties[] = {
    {"boxes", "Draw the outline of each box.", GST_VOPS_BOOLEAN, FIELD(boxes), .initial = TRUE},
    {"shapes", "Draw keypoints, polygons and oriented boxes.", GST_VOPS_BOOLEAN, FIELD(shapes),
     .initial = TRUE},
    {"labels", "Write each box's label, id and confidence.", GST_VOPS_BOOLEAN, FIELD(labels),
     .initial = TRUE},
    {"values", "Which of roisum's results to show.", GST_VOPS_ENUM, FIELD(values),
     .values = values},
    {"mask-opacity", "How strongly masks tint the picture. With 0, they do not tint it.",
     GST_VOPS_DOUBLE, FIELD(mask_opacity), .initial = 0.4, .high = 1},
    {"background", "The class that is not tinted. With -1, every class is tinted.", GST_VOPS_INT,
     FIELD(background), .low = -1, .high = G_MAXUINT16},
    {"line-width",
     "The width of the lines, in pixels. With 0, it is chosen to suit the frame's size.",
     GST_VOPS_INT, FIELD(line_width), .high = 100},
    {"text-size", "The size of the text, in pixels. With 0, it is chosen to suit the frame's size.",
     GST_VOPS_INT, FIELD(text_size), .high = 500},
    {0},
};

static gboolean start(GstVopsMetaFilter *filter, G_GNUC_UNUSED GError **error)
{
    GstVopsRegionOverlay *self = (GstVopsRegionOverlay *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    self->warned_of_boxes = self->warned_of_masks = self->warned_of_sums = FALSE;
    self->classes = gst_vops_classes_resolve(&settings->classes);
    return TRUE;
}

static void stop(GstVopsMetaFilter *filter)
{
    GstVopsRegionOverlay *self = (GstVopsRegionOverlay *)filter;
    g_clear_pointer(&self->classes, vops_classes_unref);
    vops_overlay_clear(&self->overlay);
    vops_mask_painter_clear(&self->mask_painter);
}

static gboolean set_caps(GstBaseTransform *transform, GstCaps *caps, GstCaps *same)
{
    GstVopsRegionOverlay *self = (GstVopsRegionOverlay *)transform;
    GError *error = NULL;
    if (gst_vops_format_parse(&self->format, caps, GST_VOPS_LAYOUT_AUTO, &error))
        return PARENT_CLASS->set_caps(transform, caps, same);
    gst_vops_post_error(self, error);
    return FALSE;
}

/* As in the filters, no crop meta is asked for. */
static gboolean propose_allocation(GstBaseTransform *transform, GstQuery *decided, GstQuery *query)
{
    const gboolean is_answered = PARENT_CLASS->propose_allocation(transform, decided, query);
    guint index;
    if (gst_query_find_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, &index))
        gst_query_remove_nth_allocation_meta(query, index);
    return is_answered;
}

/* A track keeps its colour from frame to frame, and so does a label. */
static guint32 color_of(const VopsBox *box)
{
    if (box->id != VOPS_NO_ID)
        return vops_overlay_color(box->id);
    if (box->instance)
        return vops_overlay_color(box->instance);
    return vops_overlay_color(box->label ? g_str_hash(g_quark_to_string(box->label)) : 0);
}

/* The items are the zones of the results, in their order. */
static void describe_zones(const GstStructure *results, Item *items, gsize count)
{
    const GValue *value = gst_structure_get_value(results, "names");
    char **names = value && G_VALUE_HOLDS(value, G_TYPE_STRV) ? g_value_get_boxed(value) : NULL;
    for (gsize i = 0; names && i < count && names[i]; i++)
        items[i].box.label = *names[i] ? g_quark_from_string(names[i]) : 0;
    gsize n_points, n_counts;
    const VopsPoint *points = gst_vops_meta_table(results, "points", sizeof *points, &n_points);
    const guint32 *counts = gst_vops_meta_table(results, "point-counts", sizeof *counts, &n_counts);
    for (gsize i = 0, first = 0;
         points && i < MIN(count, n_counts) && counts[i] <= n_points - first;
         first += counts[i++]) {
        items[i].points = points + first;
        items[i].n_points = counts[i];
    }
}

/* The boxes that roisum was given in its properties are not on the frame, but in its results. */
static void add_summed_boxes(GstVopsRegionOverlay *self, GstBuffer *buffer, GArray *items)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const GstStructure *results = gst_vops_meta_first(buffer, GST_VOPS_ROI_SUMS_META);
    gboolean has_own_boxes = FALSE;
    int channels = 0;
    if (!results ||
        !gst_structure_get(results, "own-boxes", G_TYPE_BOOLEAN, &has_own_boxes, "n-channels",
                           G_TYPE_INT, &channels, NULL) ||
        !has_own_boxes || channels < 1)
        return;
    GError *stale = NULL;
    if (!gst_vops_meta_is_still(buffer) ||
        !gst_vops_meta_check(results, "roisum boxes", self->filter.width, self->filter.height,
                             NULL)) {
        GST_VOPS_SET_ERROR(
            &stale, STREAM, FORMAT,
            "roisum's own boxes are not drawn, because the picture has moved since roisum measured "
            "them. Attach the boxes with regionattach instead, so that they move with the picture");
        gst_vops_warn_once(self, &self->warned_of_sums, stale);
        return;
    }
    gsize n_rects, n_rows;
    const VopsRect *rects = gst_vops_meta_table(results, "boxes", sizeof *rects, &n_rects);
    const double *rows =
        gst_vops_meta_table(results, settings->values == VALUES_MEAN ? "means" : "sums",
                            channels * sizeof *rows, &n_rows);
    const gsize first = items->len, count = MIN(n_rects, n_rows);
    for (gsize i = 0; i < count; i++) {
        const Item item = {gst_vops_box_from_rect(rects[i]), vops_overlay_color(0),
                           rows + i * channels, .n_values = channels};
        g_array_append_val(items, item);
    }
    if (count > 0)
        describe_zones(results, &g_array_index(items, Item, first), count);
}

/* The values belong to the buffer, and the shapes to the regions. */
static GArray *list_items(GstVopsRegionOverlay *self, GstBuffer *buffer,
                          const GstVopsRegions *regions)
{
    const Settings *settings = gst_vops_settings_peek(self);
    GError *stale = NULL;
    gst_vops_regions_check(regions, &stale);
    gst_vops_warn_once(self, &self->warned_of_boxes, stale);
    guint count;
    const VopsBox *boxes = gst_vops_regions_boxes(regions, &count);
    GArray *items = g_array_sized_new(FALSE, FALSE, sizeof(Item), count);
    for (guint i = 0; i < count; i++) {
        Item item = {boxes[i], .rgb = color_of(&boxes[i]),
                     .shapes = settings->shapes ? gst_vops_regions_shapes(regions, i) : NULL};
        const GstStructure *sums = gst_vops_regions_params(regions, i, "roisum");
        if (sums)
            item.values =
                gst_vops_meta_table(sums, settings->values == VALUES_MEAN ? "mean" : "sum",
                                    sizeof(double), &item.n_values);
        g_array_append_val(items, item);
    }
    add_summed_boxes(self, buffer, items);
    return items;
}

typedef struct Palette {
    const VopsClasses *classes;
    int blank, background;
    GHashTable *instances; /* from an id to its box's colour */
} Palette;

static gint32 color_of_id(guint id, gconstpointer data)
{
    const Palette *palette = data;
    if ((int)id == palette->blank || (int)id == palette->background)
        return -1;
    if (palette->classes)
        return (gint32)(palette->classes->colors->len > 0
                            ? vops_classes_color(palette->classes, (int)id)
                            : vops_overlay_color(id - 1));
    const guint32 rgb =
        GPOINTER_TO_UINT(g_hash_table_lookup(palette->instances, GUINT_TO_POINTER(id)));
    return (gint32)(rgb ? rgb : vops_overlay_color(id));
}

/* The masks still belong to the first array. */
static GArray *masks_of_kind(const GArray *all, GstVopsMaskKind kind)
{
    GArray *masks = g_array_new(FALSE, FALSE, sizeof(GstVopsMask));
    g_array_append_vals(masks, all->data, all->len);
    gst_vops_masks_keep_kind(masks, kind);
    return masks;
}

static gboolean draw_masks(GstVopsRegionOverlay *self, const VopsCanvas *canvas, const GArray *all,
                           const GArray *items, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    if (all->len == 0 || settings->mask_opacity == 0)
        return TRUE;
    g_autoptr(GHashTable) instances = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < items->len; i++) {
        const Item *item = &g_array_index(items, Item, i);
        g_hash_table_insert(instances, GUINT_TO_POINTER(item->box.instance),
                            GUINT_TO_POINTER(item->rgb));
    }
    g_autoptr(GArray) classes = masks_of_kind(all, GST_VOPS_MASK_CLASS);
    g_autoptr(GArray) objects = masks_of_kind(all, GST_VOPS_MASK_INSTANCE);
    const int blank =
        classes->len > 0 ? gst_vops_mask_blank((const GstVopsMask *)classes->data) : 0;
    const Palette class_palette = {self->classes, blank, settings->background, instances};
    const Palette object_palette = {.instances = instances};
    const VopsMaskLayer layers[] = {{classes, color_of_id, &class_palette},
                                    {objects, color_of_id, &object_palette}};
    return vops_mask_painter_draw(&self->mask_painter, canvas, layers, settings->mask_opacity,
                                  self->overlay.line_width, error);
}

static void write_title(GString *title, const VopsBox *box)
{
    if (box->label) {
        g_autofree char *label = g_utf8_make_valid(g_quark_to_string(box->label), -1);
        g_string_append(title, label);
    }
    if (box->id != VOPS_NO_ID)
        g_string_append_printf(title, "%s#%" G_GINT64_FORMAT, title->len ? " " : "", box->id);
    /* Ground truth is all 0 or 1, which tells nothing. */
    if (isfinite(box->confidence) && box->confidence != round(box->confidence)) {
        g_string_append(title, title->len ? "  " : "");
        vops_print_fixed(title, box->confidence, 2, "");
    }
}

/* Three digits are what a glance takes in: 1.25M. */
static void write_values(GString *note, const Item *item, Values kind)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    for (gsize i = 0; i < item->n_values; i++) {
        double value = item->values[i];
        gsize prefix = 0;
        for (; fabs(value) >= (prefix ? 1000 : 10000) && prefix + 1 < G_N_ELEMENTS(prefixes);
             prefix++)
            value /= 1000;
        g_string_append(note, i > 0 ? "  " : kind == VALUES_MEAN ? "\u03bc " : "\u03a3 ");
        vops_print_fixed(note, value, (fabs(value) < 100) + (fabs(value) < 10), "?");
        g_string_append(note, prefixes[prefix]);
    }
}

/* The corner of an oriented box's envelope is in the air, so its caption goes to its highest
 * corner. */
static VopsBox caption_place(const Item *item)
{
    VopsBox place = item->box;
    if (!item->shapes || !item->shapes->details.is_oriented)
        return place;
    const VopsPoint *corners = item->shapes->details.corners, *top = corners;
    for (int i = 1; i < 4; i++)
        if (corners[i].y < top->y || (corners[i].y == top->y && corners[i].x < top->x))
            top = &corners[i];
    place.x = fmax(place.x, fmin(top->x, place.x + place.width - 1));
    return place;
}

static void draw_box(GstVopsRegionOverlay *self, const VopsCanvas *canvas, const Item *item)
{
    VopsBar bars[VOPS_BARS_PER_BOX];
    const int count = vops_overlay_box(&self->overlay, &item->box, item->rgb, bars);
    for (int i = 0; i < count; i++)
        vops_canvas_fill(canvas, bars[i]);
}

/* The captions come last, so that no line crosses them. */
static void draw_items(GstVopsRegionOverlay *self, const VopsCanvas *canvas, const GArray *items)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const Item *list = (const Item *)items->data;
    for (guint i = 0; settings->boxes && i < items->len; i++)
        if (list[i].n_points > 0)
            vops_overlay_polygon(&self->overlay, list[i].points, list[i].n_points, list[i].rgb);
        else if (!list[i].shapes || !list[i].shapes->details.is_oriented)
            draw_box(self, canvas, &list[i]);
    for (guint i = 0; i < items->len; i++)
        if (list[i].shapes)
            vops_overlay_shapes(&self->overlay, list[i].shapes, list[i].rgb);
    for (guint i = 0; i < MIN(items->len, MOST_CAPTIONED); i++) {
        const VopsBox place = caption_place(&list[i]);
        g_autoptr(GString) title = g_string_new(NULL);
        g_autoptr(GString) note = g_string_new(NULL);
        if (settings->labels)
            write_title(title, &list[i].box);
        if (settings->values != VALUES_NONE)
            write_values(note, &list[i], settings->values);
        if (!vops_overlay_caption(&self->overlay, &place, list[i].rgb, title->str, note->str) &&
            note->len > 0)
            vops_overlay_caption(&self->overlay, &place, list[i].rgb, title->str, "");
    }
    vops_canvas_blend(canvas, &self->overlay);
}

static gboolean draw_on_frame(GstVopsRegionOverlay *self, GstBuffer *buffer, const GArray *masks,
                              const GArray *items, GError **error)
{
    GstVideoFrame frame;
    if (!gst_vops_video_map(&frame, &self->format, buffer, GST_MAP_READWRITE, error))
        return FALSE;
    const VopsCanvas canvas = vops_canvas_of(&frame);
    const gboolean has_masks = draw_masks(self, &canvas, masks, items, error);
    if (has_masks)
        draw_items(self, &canvas, items);
    gst_video_frame_unmap(&frame);
    return has_masks;
}

static gboolean draw(GstVopsMetaFilter *filter, GstBuffer *buffer, GError **error)
{
    GstVopsRegionOverlay *self = (GstVopsRegionOverlay *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    GError *stale = NULL;
    g_autoptr(GArray) masks = gst_vops_masks_read(buffer, filter->width, filter->height, &stale);
    gst_vops_warn_once(self, &self->warned_of_masks, stale);
    g_autoptr(GstVopsRegions) regions =
        gst_vops_regions_read(buffer, filter->width, filter->height, error);
    if (!regions)
        return FALSE;
    g_autoptr(GArray) items = list_items(self, buffer, regions);
    if (items->len + masks->len == 0)
        return TRUE;
    GST_VOPS_LOG(self, "drawing %u boxes and %u masks", items->len, masks->len);
    if (!vops_overlay_begin(&self->overlay, filter->width, filter->height, settings->line_width,
                            settings->text_size))
        return GST_VOPS_FAIL(error, STREAM, FORMAT, "cannot draw on a frame as large as %dx%d",
                             filter->width, filter->height);
    const gboolean is_drawn = draw_on_frame(self, buffer, masks, items, error);
    vops_overlay_end(&self->overlay);
    return is_drawn;
}

static void gst_vops_region_overlay_class_init(GstVopsRegionOverlayClass *klass)
{
    static GstStaticPadTemplate sink =
        GST_STATIC_PAD_TEMPLATE("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS(CAPS));
    static GstStaticPadTemplate src =
        GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS(CAPS));
    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_element_class_add_static_pad_template(element, &sink);
    gst_element_class_add_static_pad_template(element, &src);
    gst_element_class_set_static_metadata(element, "Region overlay", "Filter/Editor/Video",
                                          "Draws a frame's boxes, labels, sums and masks on it.",
                                          GST_VOPS_AUTHOR);
    gst_vops_settings_install(klass, properties, 0);
    gst_vops_classes_install(klass, FIELD(classes));
    klass->parent.set_caps = set_caps;
    klass->parent.propose_allocation = propose_allocation;
    klass->start = start;
    klass->stop = stop;
    klass->frame = draw;
}

static void gst_vops_region_overlay_init(GstVopsRegionOverlay *self)
{
    gst_vops_settings_init(self, sizeof(Settings));
}
