/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/columns.h"

#include "util/text.h"
#include "util/writefile.h"

#define CLASS_NUMBER "class|classid|categoryid"

gboolean vops_is_picture_path(const char *path)
{
    static const char *const extensions[] = {".jpg",  ".jpeg", ".png", ".bmp", ".tif",  ".tiff",
                                             ".webp", ".npy",  ".npz", ".gif", ".jfif", ".jp2",
                                             ".avif", ".heic", ".pgm", ".ppm"};
    for (gsize i = 0; i < G_N_ELEMENTS(extensions); i++)
        if (vops_path_has_extension(path, extensions[i]))
            return TRUE;
    return FALSE;
}

static gboolean begins_with_fixed_columns(const VopsTable *table)
{
    g_auto(GStrv) fixed = g_strsplit(VOPS_BOX_CSV_COLUMNS, ",", -1);
    for (int column = 0; fixed[column]; column++)
        if (vops_table_column(table, fixed[column]) != column)
            return FALSE;
    return TRUE;
}

int vops_box_column_of_pictures(const VopsTable *table)
{
    const int named = vops_table_column(table, VOPS_PICTURE_NAMES);
    /* A file that a further column of regionlog's names, such as a mask, is not the picture. */
    const int width =
        begins_with_fixed_columns(table) ? VOPS_BOX_CSV_WIDTH : vops_table_width(table);
    for (int column = 0; named < 0 && column < width; column++)
        if (vops_is_picture_path(vops_table_cell(table, column)))
            return column;
    return named;
}

static gboolean has_class_numbers(const VopsBoxColumns *columns, const VopsTable *table)
{
    return columns->box.label == vops_table_column(table, CLASS_NUMBER) &&
           vops_table_integer(table, columns->box.label, &(gint64){0}, NULL);
}

/* "name" is the picture's in regionlog's tables, the class's in YOLOv5's, and the zone's in a list
 * of zones. A picture's comes before the box, and has a label or a frame beside it. */
static void place_name(VopsBoxColumns *columns, const VopsTable *table)
{
    const int name = vops_table_column(table, "name"), label = columns->box.label;
    if (name < 0 || name == columns->picture)
        return;
    if (columns->picture < 0 && name < columns->box.sides[0] && (label >= 0 || columns->frame >= 0))
        columns->picture = name;
    else if (label < 0 || has_class_numbers(columns, table))
        columns->box.label = name;
}

static gboolean names_frames(const VopsBoxColumns *columns)
{
    return columns->frame >= 0 || columns->picture >= 0;
}

gboolean vops_box_columns_find(VopsBoxColumns *columns, const VopsTable *table)
{
    const char *const *header = vops_table_header(table);
    if (!vops_box_fields_find(&columns->box, header))
        return FALSE;
    columns->frame = vops_table_column(table, VOPS_FRAME_NAMES);
    columns->picture = vops_box_column_of_pictures(table);
    columns->time = columns->frame >= 0 ? vops_table_column(table, "pts") : -1;
    place_name(columns, table);
    const gboolean has_index = *vops_table_cell(table, 0) &&
                               (!*header[0] || vops_text_is_named(header[0], "unnamed0|index"));
    columns->index = has_index && !names_frames(columns) ? 0 : -1;
    return TRUE;
}

static gboolean is_known(const VopsBoxColumns *columns, const char *name, int column)
{
    const VopsBoxFields *box = &columns->box;
    const int used[] = {box->sides[0],  box->sides[1],    box->sides[2],   box->sides[3],
                        box->label,     box->id,          box->confidence, columns->frame,
                        columns->index, columns->picture, columns->time};
    for (gsize i = 0; i < G_N_ELEMENTS(used); i++)
        if (used[i] == column)
            return TRUE;
    return !*name;
}

GArray *vops_box_columns_unknown(const VopsBoxColumns *columns, const VopsTable *table)
{
    GArray *unknown = g_array_new(FALSE, FALSE, sizeof(int));
    const char *const *header = vops_table_header(table);
    for (int column = 0; header[column]; column++)
        if (!is_known(columns, header[column], column))
            g_array_append_val(unknown, column);
    return unknown;
}

gboolean vops_box_column_may_follow(const GPtrArray *others, const char *name)
{
    /* The reader takes "bbleft" for a sign of MOT, and refuses half of a far corner. */
    if (strpbrk(name, "\r\n") ||
        vops_text_is_named(name, VOPS_PICTURE_NAMES "|bbleft|xmax|maxx|x2|ymax|maxy|y2"))
        return FALSE;
    g_auto(GStrv) fixed = g_strsplit(VOPS_BOX_CSV_COLUMNS, ",", -1);
    g_autoptr(GPtrArray) header = g_ptr_array_new();
    for (char **column = fixed; *column; column++) {
        if (g_ascii_strcasecmp(*column, name) == 0)
            return FALSE;
        g_ptr_array_add(header, *column);
    }
    g_ptr_array_extend(header, (GPtrArray *)others, NULL, NULL);
    g_ptr_array_add(header, (char *)name);
    g_ptr_array_add(header, NULL);
    /* Four corners would win over x, y, w and h. */
    VopsBoxFields fields;
    vops_box_fields_find(&fields, (const char *const *)header->pdata);
    return fields.format == VOPS_BOX_XYWH;
}

/* Which of the names, which have bars between them, the text is a slip for; NULL if none. */
static char *meant_name(const char *text, const char *names)
{
    g_auto(GStrv) list = g_strsplit(names, "|", -1);
    for (char **name = list; *name; name++)
        if (strlen(*name) > 4 && vops_text_is_misspelt(text, *name))
            return g_strdup(*name);
    return NULL;
}

static void warn_of_column(const VopsBoxColumns *columns, const VopsTable *table, const char *name,
                           GError **warning)
{
    g_autofree char *meant = columns->box.label < 0 ? meant_name(name, "label|class") : NULL;
    if (!meant && columns->box.confidence < 0)
        meant = meant_name(name, "confidence|score");
    const char *path = vops_table_path(table);
    const int line = vops_table_header_line(table);
    if (meant)
        vops_text_fail(warning, path, line, "the column \"%.60s\" is ignored; did you mean \"%s\"?",
                       name, meant);
    else if (!names_frames(columns))
        vops_text_fail(warning, path, line,
                       "the column \"%.60s\" is ignored, so the boxes go on every frame. If it "
                       "says which frame a box is on, call it \"frame\" or \"filename\"",
                       name);
}

gboolean vops_box_columns_check(const VopsBoxColumns *columns, const VopsTable *table,
                                GError **warning, GError **error)
{
    const char *const *header = vops_table_header(table);
    for (int column = 0; header[column]; column++) {
        const char *name = header[column];
        /* These travel as unknown fields too, but are surely no slip for another name. */
        if (is_known(columns, name, column) ||
            vops_text_is_named(name, CLASS_NUMBER "|width|height|area"))
            continue;
        g_autofree char *meant = names_frames(columns)
                                     ? NULL
                                     : meant_name(name, VOPS_FRAME_NAMES "|" VOPS_PICTURE_NAMES);
        if (meant)
            return vops_text_fail(error, vops_table_path(table), vops_table_header_line(table),
                                  "no column names the frames; is \"%.60s\" meant to be \"%s\"?",
                                  name, meant);
        if (!*warning)
            warn_of_column(columns, table, name, warning);
    }
    if (!*warning && columns->picture != vops_box_column_of_pictures(table) &&
        (columns->frame < 0 || has_class_numbers(columns, table)))
        vops_text_fail(warning, vops_table_path(table), vops_table_header_line(table),
                       "the column \"name\" is read as the picture's name. If that is right, call "
                       "it \"filename\". If it holds the class, call it \"label\"");
    return TRUE;
}
