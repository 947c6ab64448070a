/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/fixedboxes.h"

#include <visionops/roisum.h>

#include "formats/boxes/columns.h"
#include "formats/boxes/zonepolygon.h"
#include "util/error.h"
#include "util/parsenumbers.h"
#include "util/text.h"

const GEnumValue vops_box_formats[] = {
    {VOPS_BOX_XYWH, "The numbers are x, y, width and height.", "xywh"},
    {VOPS_BOX_XYXY, "The numbers are left, top, right and bottom.", "xyxy"},
    {VOPS_BOX_YXYX, "The numbers are top, left, bottom and right.", "yxyx"},
    {0},
};

/* A list is an array of these. */
typedef struct Entry {
    VopsBox box; /* as written */
    VopsBoxFormat format;
    int line;               /* 0 if it has none of its own */
    GQuark path;            /* 0 in a property */
    GArray *polygon;        /* of VopsPoint; NULL for a box */
    VopsPoint picture_size; /* of the picture that it was drawn on; 0 if the file does not say */
} Entry;

static void clear_entry(gpointer entry)
{
    g_clear_pointer(&((Entry *)entry)->polygon, g_array_unref);
}

static GArray *new_entries(void)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(entries, clear_entry);
    return entries;
}

static gboolean append(GArray *entries, const Entry *entry, GError **error)
{
    if (entries->len == VOPS_MAX_BOXES)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "there are more boxes than the limit of %d",
                             VOPS_MAX_BOXES);
    g_array_append_vals(entries, entry, 1);
    return TRUE;
}

/* The entry has its label already. */
static gboolean append_polygon(GArray *entries, Entry entry, GArray *polygon, GError **error)
{
    VopsExtent extent = VOPS_NO_EXTENT;
    for (guint i = 0; i < polygon->len; i++) {
        const VopsPoint point = g_array_index(polygon, VopsPoint, i);
        vops_extent_include(&extent, point.x, point.y);
    }
    vops_box_set_extent(&entry.box, extent);
    entry.format = VOPS_BOX_XYWH;
    if (!append(entries, &entry, error))
        return FALSE;
    g_array_index(entries, Entry, entries->len - 1).polygon = g_array_ref(polygon);
    return TRUE;
}

static GBytes *to_list(GArray *entries)
{
    return g_bytes_new_with_free_func(entries->data, entries->len * sizeof(Entry),
                                      (GDestroyNotify)g_array_unref, g_array_ref(entries));
}

static gboolean parse_box(const char *text, GArray *entries, GError **error)
{
    g_autoptr(GArray) numbers = vops_numbers_parse(text, error);
    if (!numbers || numbers->len == 0)
        return numbers != NULL;
    if (numbers->len != 4)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "\"%.60s\" has %u numbers, not 4", text,
                             numbers->len);
    const double *sides = &g_array_index(numbers, double, 0);
    const Entry entry = {
        .box = {sides[0], sides[1], sides[2], sides[3], .confidence = NAN, .id = VOPS_NO_ID},
        .format = VOPS_BOX_UNSAID,
    };
    return append(entries, &entry, error);
}

static gboolean parse_polygon(const char *text, GArray *entries, GError **error)
{
    if (!vops_text_first_char(text))
        return TRUE;
    g_autoptr(GArray) polygon = vops_zone_polygon_parse(text, error);
    if (!polygon)
        g_prefix_error(error, "polygon %u: ", entries->len + 1);
    return polygon && append_polygon(entries, (Entry){.box = VOPS_BARE_BOX}, polygon, error);
}

static GBytes *parse_list(const char *text, gboolean (*parse)(const char *, GArray *, GError **),
                          const char *advice, GError **error)
{
    g_autoptr(GArray) entries = new_entries();
    for (const char *end; *text; text = end + (*end == ';')) {
        end = strchrnul(text, ';');
        g_autofree char *part = g_strndup(text, end - text);
        if (!parse(part, entries, error)) {
            gst_vops_error_append(error, "; %s", advice);
            return NULL;
        }
    }
    return to_list(entries);
}

GBytes *vops_fixed_boxes_parse(const char *text, GError **error)
{
    return parse_list(text, parse_box, "boxes are written \"x,y,w,h;x,y,w,h\"", error);
}

GBytes *vops_fixed_polygons_parse(const char *text, GError **error)
{
    return parse_list(text, parse_polygon, "polygons are written \"x,y,x,y,x,y;x,y,x,y,x,y\"",
                      error);
}

/* With no names to go by, a row is four numbers, with perhaps a label before or after them. */
static gboolean guess_fields(const VopsTable *table, VopsBoxFields *fields, GError **error)
{
    double number;
    const int width = vops_table_width(table);
    const gboolean label_first = width == 5 && !vops_table_number(table, 0, &number, NULL);
    const gboolean label_last = width == 5 && !vops_table_number(table, 4, &number, NULL);
    if (width != 4 && !label_first && !label_last)
        return vops_table_fail(table, error,
                               "it has %d values; a box is four numbers and perhaps a label, "
                               "unless a header such as x,y,w,h names the columns",
                               width);
    fields->id = fields->confidence = -1;
    fields->label = label_first ? 0 : 4;
    for (int side = 0; side < 4; side++)
        fields->sides[side] = side + label_first;
    return TRUE;
}

/* The boxes of several frames would all be put on each. *first is the first row's frame. */
static gboolean check_one_frame(const VopsTable *table, int column, char **first, GError **error)
{
    const char *frame = vops_table_cell(table, column);
    if (!*first)
        *first = g_strdup(frame);
    return g_str_equal(frame, *first) ||
           vops_table_fail(
               table, error,
               "it belongs to a different frame from the rows above, but these boxes apply to "
               "every frame. For boxes that change, read the file with regionattach");
}

static gboolean knows_name(const char *name)
{
    return vops_box_knows_name(name) || vops_text_is_named(name, "polygon|points");
}

/* Reads the present row as a header, and gives its column of polygons or -1. Beside the sides of a
 * box, "points" may be anything. */
static int column_of_polygons(const VopsTable *table, gboolean *is_of_boxes)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    gboolean has_number = FALSE;
    for (int i = 0; i < vops_table_width(table); i++) {
        g_ptr_array_add(cells, (gpointer)vops_table_cell(table, i));
        has_number |= vops_table_is_number(table, i);
    }
    g_ptr_array_add(cells, NULL);
    const char *const *names = (const char *const *)cells->pdata;
    const gboolean has_sides = vops_box_fields_find(&(VopsBoxFields){0}, names);
    *is_of_boxes = has_number || has_sides;
    return has_number ? -1 : vops_text_find_named(names, has_sides ? "polygon" : "polygon|points");
}

/* Gives the column of polygons and takes its header, or else gives -1. Titles may come first, and
 * the one word "Points" above a table of boxes is such a title. */
static int find_polygons(VopsTable *table)
{
    int column = -1, rows = 0;
    gboolean is_of_boxes = FALSE;
    for (; column < 0 && !is_of_boxes && vops_table_next(table); rows++)
        column = column_of_polygons(table, &is_of_boxes);
    if (column >= 0 && vops_table_width(table) == 1 && vops_table_next(table)) {
        column_of_polygons(table, &is_of_boxes);
        column = is_of_boxes ? -1 : column;
    }
    vops_table_rewind(table);
    if (column < 0)
        return -1;
    while (rows-- > 0)
        vops_table_next(table);
    vops_table_take_header(table);
    return column;
}

static gboolean load_polygon_row(const VopsTable *table, const VopsBoxFields *fields, int column,
                                 Entry entry, GArray *entries, GError **error)
{
    if (vops_table_width(table) > vops_table_header_width(table))
        return vops_table_fail(table, error,
                               "it has %d values, but the header names %d; put the polygon in "
                               "quotes, or spaces between its numbers",
                               vops_table_width(table), vops_table_header_width(table));
    const char *cell = vops_table_cell(table, column);
    if (!*cell && fields->format != VOPS_BOX_UNSAID)
        return vops_box_read_row(table, fields, &entry.box, error) &&
               append(entries, &entry, error);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GArray) polygon = vops_zone_polygon_parse(cell, &cause);
    if (!polygon)
        return vops_table_fail(table, error, "%s", cause->message);
    entry.box = VOPS_BARE_BOX;
    return vops_box_read_row_names(table, fields, &entry.box, error) &&
           append_polygon(entries, entry, polygon, error);
}

static gboolean load_polygon_table(VopsTable *table, int column, Entry entry, GArray *entries,
                                   GError **error)
{
    VopsBoxFields fields;
    vops_box_fields_find(&fields, vops_table_header(table));
    if (fields.label < 0)
        fields.label = vops_table_column(table, "name");
    const int frame = vops_table_column(table, VOPS_FRAME_NAMES "|" VOPS_PICTURE_NAMES);
    g_autofree char *first_frame = NULL;
    entry.format = fields.format;
    while (vops_table_next(table)) {
        entry.line = vops_table_line(table);
        if (!check_one_frame(table, frame, &first_frame, error) ||
            !load_polygon_row(table, &fields, column, entry, entries, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean load_table(VopsTable *table, Entry entry, GArray *entries, GError **error)
{
    const int polygons = find_polygons(table);
    if (polygons >= 0)
        return load_polygon_table(table, polygons, entry, entries, error);
    vops_table_skip_titles(table);
    gboolean has_row = vops_table_next(table);
    VopsBoxColumns columns = {.frame = -1};
    const gboolean named = vops_box_columns_find(&columns, table);
    if (!vops_box_fields_check(&columns.box, table, error))
        return FALSE;
    if (vops_table_column(table, "x3") >= 0 && vops_table_column(table, "y3") >= 0)
        return vops_text_fail(error, g_quark_to_string(entry.path), 0,
                              "it has the columns x3 and y3, so its rows are not boxes. Put all "
                              "points of a polygon in one column named polygon");
    const int frame = columns.frame >= 0 ? columns.frame : vops_box_column_of_pictures(table);
    g_autofree char *first_frame = NULL;
    entry.format = columns.box.format;
    for (; has_row; has_row = vops_table_next(table)) {
        entry.line = vops_table_line(table);
        if (!(named ? vops_box_check_width(table, error)
                    : guess_fields(table, &columns.box, error)) ||
            !check_one_frame(table, frame, &first_frame, error) ||
            !vops_box_read_row(table, &columns.box, &entry.box, error) ||
            !append(entries, &entry, error))
            return FALSE;
    }
    return entries->len > 0 || named ||
           vops_text_fail(error, g_quark_to_string(entry.path), 0,
                          "it holds no box; each line must be four numbers");
}

static gboolean load_json_entry(VopsJson *node, Entry entry, GArray *entries, GError **error)
{
    if (!vops_zone_json_is_polygon(node))
        return vops_box_read_json(node, &entry.box, &entry.format, error) &&
               append(entries, &entry, error);
    g_autoptr(GArray) polygon = vops_zone_polygon_read_json(node, error);
    entry.box = VOPS_BARE_BOX;
    return polygon && vops_box_read_json_names(node, &entry.box, error) &&
           append_polygon(entries, entry, polygon, error);
}

static VopsPoint labelme_picture_size(const VopsJson *root)
{
    VopsPoint size;
    return vops_json_member(root, "shapes") &&
                   vops_json_number(vops_json_member(root, "imageWidth"), &size.x) &&
                   vops_json_number(vops_json_member(root, "imageHeight"), &size.y) &&
                   size.x >= 1 && size.y >= 1
               ? size
               : (VopsPoint){0};
}

static gboolean load_json(const char *text, Entry entry, GArray *entries, GError **error)
{
    const char *path = g_quark_to_string(entry.path);
    g_autoptr(VopsJson) root = vops_json_parse(path, text, error);
    if (!root)
        return FALSE;
    VopsJson *boxes = vops_json_array(root);
    static const char *const wrappers[] = {"rois", "boxes", "objects", "zones", "shapes"};
    for (gsize i = 0; !boxes && i < G_N_ELEMENTS(wrappers); i++)
        boxes = vops_json_array(vops_json_member(root, wrappers[i]));
    if (!boxes)
        return vops_text_fail(error, path, 0,
                              "the JSON must be an array of boxes or polygons, or have one under "
                              "the key \"zones\"");
    entry.picture_size = labelme_picture_size(root);
    for (guint i = 0; i < vops_json_length(boxes); i++) {
        if (!load_json_entry(vops_json_item(boxes, i), entry, entries, error)) {
            g_prefix_error(error, "%s, box %u: ", path, i + 1);
            return FALSE;
        }
        vops_json_unload(boxes, i);
    }
    return TRUE;
}

GBytes *vops_fixed_boxes_load(const char *path, const VopsTextOptions *options, GError **error)
{
    g_autofree char *text = vops_text_load(path, options, error);
    if (!text)
        return NULL;
    g_autoptr(GArray) entries = new_entries();
    const Entry entry = {.path = g_quark_from_string(path)};
    const char first = vops_text_first_char(text);
    if (first == '[' || first == '{')
        return load_json(text, entry, entries, error) ? to_list(entries) : NULL;
    g_autoptr(VopsTable) table =
        vops_table_new(path, g_steal_pointer(&text), options->separator, knows_name, error);
    return table && load_table(table, entry, entries, error) ? to_list(entries) : NULL;
}

GArray *vops_fixed_boxes_resolve(GBytes *list, VopsBoxFormat format, GError **error)
{
    gsize size;
    const Entry *entries = g_bytes_get_data(list, &size);
    const guint count = size / sizeof *entries;
    g_autoptr(GArray) boxes = g_array_sized_new(FALSE, FALSE, sizeof(VopsBox), count);
    for (guint i = 0; i < count; i++) {
        const Entry *entry = &entries[i];
        VopsBox box = entry->box;
        if (!vops_box_resolve(&box, entry->format == VOPS_BOX_UNSAID ? format : entry->format,
                              error)) {
            g_prefix_error(error, entry->line ? "line %u: " : "box %u: ",
                           entry->line ? (guint)entry->line : i + 1);
            if (entry->path)
                g_prefix_error(error, "%s, ", g_quark_to_string(entry->path));
            return NULL;
        }
        g_array_append_val(boxes, box);
    }
    return g_steal_pointer(&boxes);
}

const GArray *vops_fixed_boxes_polygon(GBytes *list, guint index)
{
    return ((const Entry *)g_bytes_get_data(list, NULL))[index].polygon;
}

VopsPoint vops_fixed_boxes_picture_size(GBytes *list)
{
    return g_bytes_get_size(list) ? ((const Entry *)g_bytes_get_data(list, NULL))->picture_size
                                  : (VopsPoint){0};
}

gboolean vops_fixed_boxes_are_shares(GBytes *list, const GArray *boxes)
{
    VopsShareCount count = {0};
    for (guint i = 0; i < boxes->len; i++) {
        vops_share_count_add(&count, &g_array_index(boxes, VopsBox, i));
        /* A polygon that reaches all four sides has its fractions only in its points. */
        const GArray *polygon = vops_fixed_boxes_polygon(list, i);
        for (guint j = 0; polygon && j < polygon->len; j++) {
            const VopsPoint point = g_array_index(polygon, VopsPoint, j);
            count.has_fraction |= point.x != floor(point.x) || point.y != floor(point.y);
        }
    }
    return vops_share_count_is_all(&count);
}
