/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/fields.h"

#include "formats/boxes/columns.h"
#include "util/error.h"
#include "util/text.h"

#define LEFT "xmin|left|bbleft|minx|bboxleft"
#define TOP "ymin|top|bbtop|miny|bboxtop"
#define WIDTH "w|bbwidth|bboxwidth|bboxw|boxwidth|width"
#define HEIGHT "h|bbheight|bboxheight|bboxh|boxheight|height"
#define LABEL "label|labelname|classname|class|category|roitype|classid|categoryid|zone"
#define ID "id|trackid|objectid"
#define CONFIDENCE "confidence|conf|score"

/* Corners come first: beside them, width and height are the picture's. */
static const struct {
    VopsBoxFormat format;
    const char *sides[4];
} spellings[] = {
    {VOPS_BOX_XYXY, {LEFT "|xtl", TOP "|ytl", "xmax|right|maxx|xbr", "ymax|bottom|maxy|ybr"}},
    {VOPS_BOX_XYXY, {"x0", "y0", "x1", "y1"}},
    {VOPS_BOX_XYXY, {"x1", "y1", "x2", "y2"}},
    {VOPS_BOX_XYXY, {"col0|c0", "row0|r0", "col1|c1", "row1|r1"}},
    {VOPS_BOX_XYWH, {"x|" LEFT "|bboxx|x0|x1", "y|" TOP "|bboxy|y0|y1", WIDTH, HEIGHT}},
    {VOPS_BOX_CENTRED, {"cx|xc|xcenter|centerx", "cy|yc|ycenter|centery", WIDTH, HEIGHT}},
};

gboolean vops_box_fields_find(VopsBoxFields *fields, const char *const *names)
{
    static const char *const no_names[] = {NULL};
    if (!names)
        names = no_names;
    fields->label = vops_text_find_named(names, LABEL);
    fields->id = vops_text_find_named(names, ID);
    fields->confidence = vops_text_find_named(names, CONFIDENCE);
    for (gsize i = 0; i < G_N_ELEMENTS(spellings); i++) {
        int found = 0;
        while (found < 4 &&
               (fields->sides[found] = vops_text_find_named(names, spellings[i].sides[found])) >= 0)
            found++;
        fields->format = spellings[i].format;
        if (found == 4)
            return TRUE;
    }
    fields->format = VOPS_BOX_UNSAID;
    return FALSE;
}

static gboolean names_side(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(spellings); i++)
        for (int side = 0; side < 4; side++)
            if (vops_text_is_named(name, spellings[i].sides[side]))
                return TRUE;
    return FALSE;
}

gboolean vops_box_knows_name(const char *name)
{
    return names_side(name) ||
           vops_text_is_named(name, LABEL "|" ID "|" CONFIDENCE "|frame|filename");
}

static gboolean check_units(const VopsBoxFields *fields, const VopsTable *table, GError **error)
{
    for (int side = 0; side < 4; side++) {
        const char *unit = vops_table_unit(table, fields->sides[side]);
        if (strchr(unit, '%') ||
            vops_text_is_named(unit, "percent|pct|m|cm|mm|um|nm|in|inch|inches|ft|pt|deg"))
            return vops_text_fail(error, vops_table_path(table), vops_table_header_line(table),
                                  "the column \"%.60s\" is in %.*s; give pixels, or shares of the "
                                  "picture's sides from 0 to 1",
                                  vops_table_header(table)[fields->sides[side]],
                                  (int)strcspn(unit, ")]"), unit);
    }
    return TRUE;
}

/* A row of words that is about as wide as the data names its columns, and may mean corners. */
static gboolean check_title(const VopsTable *table, GError **error)
{
    const int width = vops_table_header_width(table);
    return width < 4 || abs(width - vops_table_width(table)) > 1 ||
           vops_text_fail(error, vops_table_path(table), vops_table_header_line(table),
                          "the header does not name the sides of a box; call them x,y,w,h or "
                          "xmin,ymin,xmax,ymax. To use box-format instead, put # before the line");
}

static gboolean check_sides(const VopsBoxFields *fields, const VopsTable *table, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    int count = 0;
    for (const char *const *name = vops_table_header(table); name && *name; name++)
        if (names_side(*name) && count++ < 8)
            g_string_append_printf(known, "%s%.20s", count > 1 ? ", " : "", *name);
    /* With half of the far corner misspelt, the picture's size would pass for the box's. */
    const gboolean has_half_corner = (vops_table_column(table, "xmax|maxx|x2") < 0) !=
                                     (vops_table_column(table, "ymax|maxy|y2") < 0);
    if (fields->format == VOPS_BOX_UNSAID ? count < 2
                                          : fields->format != VOPS_BOX_XYWH || !has_half_corner)
        return TRUE;
    return vops_text_fail(error, vops_table_path(table), vops_table_header_line(table),
                          "the header's %s are not the four sides of a box; call them x,y,w,h or "
                          "xmin,ymin,xmax,ymax",
                          known->str);
}

gboolean vops_box_fields_check(const VopsBoxFields *fields, const VopsTable *table, GError **error)
{
    return check_sides(fields, table, error) &&
           (fields->format == VOPS_BOX_UNSAID ? check_title(table, error)
                                              : check_units(fields, table, error));
}

gboolean vops_box_check_width(const VopsTable *table, GError **error)
{
    const int width = vops_table_header_width(table);
    return !vops_table_number(table, width, &(double){0}, NULL) ||
           vops_table_fail(table, error, "it has %d values, but the header names %d",
                           vops_table_width(table), width);
}

GQuark vops_box_label(const char *text)
{
    g_autofree char *label = g_strdup(text);
    return label && *g_strstrip(label) ? g_quark_from_string(label) : 0;
}

GQuark vops_box_number_label(gint64 class_number)
{
    char digits[24];
    g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, class_number);
    return g_quark_from_string(digits);
}

void vops_box_set_sides(VopsBox *box, const double sides[4])
{
    box->x = sides[0];
    box->y = sides[1];
    box->width = sides[2];
    box->height = sides[3];
}

/* What spreadsheets, R and pandas write for no value. */
static gboolean is_given(const char *cell)
{
    return *cell && !g_str_equal(cell, "-") && !vops_text_is_named(cell, "na|nan|null|none");
}

gboolean vops_box_read_row(const VopsTable *table, const VopsBoxFields *fields, VopsBox *box,
                           GError **error)
{
    double sides[4];
    for (int side = 0; side < 4; side++)
        if (!vops_table_number(table, fields->sides[side], &sides[side], error))
            return FALSE;
    *box = VOPS_BARE_BOX;
    vops_box_set_sides(box, sides);
    return vops_box_read_row_names(table, fields, box, error);
}

gboolean vops_box_read_row_names(const VopsTable *table, const VopsBoxFields *fields, VopsBox *box,
                                 GError **error)
{
    const char *label = vops_table_cell(table, fields->label);
    box->label = *label ? g_quark_from_string(label) : 0;
    return (!is_given(vops_table_cell(table, fields->id)) ||
            vops_table_integer(table, fields->id, &box->id, error)) &&
           (!is_given(vops_table_cell(table, fields->confidence)) ||
            vops_table_number(table, fields->confidence, &box->confidence, error));
}

static gboolean read_json_array(VopsJson *node, VopsBox *box, GError **error)
{
    double sides[4];
    gboolean is_box = vops_json_length(node) == 4;
    for (guint side = 0; is_box && side < 4; side++)
        is_box = vops_json_number(vops_json_item(node, side), &sides[side]);
    if (!is_box)
        return GST_VOPS_FAIL(error, RESOURCE, READ,
                             "a box must be four numbers, or an object with x, y, w and h");
    vops_box_set_sides(box, sides);
    return TRUE;
}

static VopsJson *member_at(VopsJson *object, const char *const *keys, int place)
{
    return place < 0 ? NULL : vops_json_member(object, keys[place]);
}

static gboolean refuse_member(const char *key, const char *wanted, GError **error)
{
    return GST_VOPS_FAIL(error, RESOURCE, READ, "\"%s\" is not %s", key, wanted);
}

static gboolean read_json_sides(VopsJson *node, const VopsBoxFields *fields, VopsBox *box,
                                GError **error)
{
    const char *const *keys = vops_json_keys(node);
    double sides[4];
    for (int side = 0; side < 4; side++)
        if (!vops_json_number(member_at(node, keys, fields->sides[side]), &sides[side]))
            return refuse_member(keys[fields->sides[side]], "a number", error);
    vops_box_set_sides(box, sides);
    return TRUE;
}

/* The sides are a list or an object under one key. In CreateML's, x and y are the centre. */
static gboolean read_json_inner_box(VopsJson *node, const char *const *keys, VopsBox *box,
                                    VopsBoxFormat *format, GError **error)
{
    VopsJson *inner = member_at(node, keys, vops_text_find_named(keys, "bbox|box"));
    VopsJson *centred = inner ? NULL : vops_json_member(node, "coordinates");
    VopsBoxFields fields;
    if (!vops_box_fields_find(&fields, vops_json_keys(inner ? inner : centred)))
        return read_json_array(inner, box, error);
    *format = vops_json_member(centred, "x") ? VOPS_BOX_CENTRED : fields.format;
    return read_json_sides(inner ? inner : centred, &fields, box, error);
}

/* "name" is the label unless it is a picture's. Ultralytics gives it beside the class's number. */
static int place_of_label(VopsJson *node, const char *const *keys, int label)
{
    const int place = vops_text_find_named(keys, "name");
    const char *name = vops_json_string(member_at(node, keys, place));
    if (name && vops_is_picture_path(name))
        return label;
    const gboolean is_class_number = label >= 0 && g_str_equal(keys[label], "class") &&
                                     !vops_json_string(member_at(node, keys, label));
    return label < 0 || (name && is_class_number) ? place : label;
}

gboolean vops_box_read_json_names(VopsJson *node, VopsBox *box, GError **error)
{
    const char *const *keys = vops_json_keys(node);
    if (!keys)
        return TRUE;
    VopsBoxFields fields;
    vops_box_fields_find(&fields, keys);
    const int label_place = place_of_label(node, keys, fields.label);
    g_autofree char *label = vops_json_to_text(member_at(node, keys, label_place));
    box->label = vops_box_label(label);
    VopsJson *id = member_at(node, keys, fields.id);
    VopsJson *confidence = member_at(node, keys, fields.confidence);
    if (id && !vops_json_integer(id, &box->id))
        return refuse_member(keys[fields.id], "a whole number", error);
    if (confidence && !vops_json_number(confidence, &box->confidence))
        return refuse_member(keys[fields.confidence], "a number", error);
    return TRUE;
}

static gboolean read_json_object(VopsJson *node, const char *const *keys, VopsBox *box,
                                 VopsBoxFormat *format, GError **error)
{
    VopsBoxFields fields;
    const gboolean has_sides = vops_box_fields_find(&fields, keys);
    *format = fields.format;
    return (has_sides ? read_json_sides(node, &fields, box, error)
                      : read_json_inner_box(node, keys, box, format, error)) &&
           vops_box_read_json_names(node, box, error);
}

gboolean vops_box_read_json(VopsJson *node, VopsBox *box, VopsBoxFormat *format, GError **error)
{
    *box = VOPS_BARE_BOX;
    *format = VOPS_BOX_UNSAID;
    const char *const *keys = vops_json_keys(node);
    return keys ? read_json_object(node, keys, box, format, error)
                : read_json_array(node, box, error);
}

gboolean vops_box_resolve(VopsBox *box, VopsBoxFormat format, GError **error)
{
    const double a = box->x, b = box->y, c = box->width, d = box->height;
    if (format == VOPS_BOX_XYXY)
        vops_box_set_sides(box, (double[]){a, b, c - a, d - b});
    else if (format == VOPS_BOX_YXYX)
        vops_box_set_sides(box, (double[]){b, a, d - b, c - a});
    else if (format == VOPS_BOX_CENTRED)
        vops_box_set_sides(box, (double[]){a - c / 2, b - d / 2, c, d});
    if (!isfinite(box->x + box->width) || !isfinite(box->y + box->height))
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "the box is too large");
    if (box->width < 0 || box->height < 0)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "the box has a negative %s",
                             box->width < 0 ? "width" : "height");
    return TRUE;
}

void vops_share_count_add(VopsShareCount *count, const VopsBox *box)
{
    const double overshoot = 0.25; /* of detectors, at the edge */
    count->n_boxes++;
    count->n_small += MIN(box->x, box->y) >= -overshoot &&
                      MAX(box->x + box->width, box->y + box->height) <= 1 + overshoot;
    count->has_fraction |= box->width != floor(box->width) || box->height != floor(box->height);
}

gboolean vops_share_count_is_all(const VopsShareCount *count)
{
    return count->has_fraction && count->n_small == count->n_boxes;
}
