/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Free-form class tables: a name on each line, with an id and a colour on either side of it or in
 * named columns. */
#include "formats/classes/readers.h"
#include "util/table/reader.h"

#define ID_COLUMN "id|idx|index|classid|labelid|pixelvalue|value|trainid"
#define NAME_COLUMN "name|names|classname|classnames|labelname|class|label|classes|labels"
#define COLOR_COLUMN "color|colour|rgb|hex"
#define AROUND_NUMBERS "()[],: \t"

enum {
    MOST_NUMBERS = 4, /* on one side of a name: an id and a colour */
};

typedef struct Numbers {
    gint64 values[2 * MOST_NUMBERS];
    int count;
} Numbers;

/* Appends what a cell holds if that is only whole numbers, or a colour such as #ff8000. */
static gboolean read_numbers(const char *cell, Numbers *numbers)
{
    Numbers more = *numbers;
    guint64 rgb;
    if (cell[0] == '#' && strlen(cell) == 7 && more.count <= MOST_NUMBERS &&
        g_ascii_string_to_unsigned(cell + 1, 16, 0, G_MAXUINT, &rgb, NULL)) {
        for (int shift = 16; shift >= 0; shift -= 8)
            numbers->values[numbers->count++] = (gint64)(rgb >> shift & 255);
        return TRUE;
    }
    while (*(cell += strspn(cell, AROUND_NUMBERS))) {
        char *end;
        const gint64 value = g_ascii_strtoll(cell, &end, 10);
        if (end == cell || more.count == G_N_ELEMENTS(more.values))
            return FALSE;
        /* A spreadsheet may write 7 as 7.0. */
        cell = *end == '.' ? end + 1 + strspn(end + 1, "0") : end;
        if (!strchr(AROUND_NUMBERS, *cell))
            return FALSE;
        more.values[more.count++] = value;
    }
    *numbers = more;
    return TRUE;
}

static gboolean set_color(const VopsTable *table, const gint64 *parts, VopsClassEntry *entry,
                          GError **error)
{
    if ((parts[0] | parts[1] | parts[2]) & ~(gint64)255)
        return vops_table_fail(table, error, "the parts of a colour are from 0 to 255");
    entry->rgb = parts[0] << 16 | parts[1] << 8 | parts[2];
    return TRUE;
}

static gboolean add_row(VopsClassBuilder *builder, const VopsTable *table, VopsClassEntry entry,
                        GError **error)
{
    if (g_str_has_prefix(entry.name, "- ") || g_str_has_prefix(entry.name, "-, "))
        return vops_table_fail(table, error, VOPS_STRAY_ITEM);
    g_autofree char *fault = vops_class_builder_add(builder, entry);
    return !fault || vops_table_fail(table, error, "%s", fault);
}

static char *join_cells(const VopsTable *table, int begin, int end)
{
    /* A name may hold spaces and commas. After any other separator comes another column. */
    if (!strchr(" ,", vops_table_separator(table)))
        end = MIN(end, begin + 1);
    GString *text = g_string_new(NULL);
    for (int column = begin; column < end; column++) {
        if (text->len > 0)
            g_string_append(text, vops_table_separator(table) == ',' ? ", " : " ");
        g_string_append(text, vops_table_cell(table, column));
    }
    return g_string_free(text, FALSE);
}

/* Tables with a header. */

static gboolean is_column_name(const char *name)
{
    return vops_text_is_named(name, ID_COLUMN "|" NAME_COLUMN "|" COLOR_COLUMN "|r|g|b");
}

static gboolean is_header(const VopsTable *table, gboolean is_first_row)
{
    int named = 0;
    for (int column = 0; column < vops_table_width(table); column++)
        named += is_column_name(vops_table_cell(table, column));
    return named >= 2 || (is_first_row && named == vops_table_width(table));
}

static gboolean read_named_color(const VopsTable *table, VopsClassEntry *entry, GError **error)
{
    static const char *const parts[] = {"r|red", "g|green", "b|blue"};
    Numbers rgb = {0};
    const char *whole = vops_table_cell(table, vops_table_column(table, COLOR_COLUMN));
    if (*whole && (!read_numbers(whole, &rgb) || rgb.count != 3))
        return vops_table_fail(table, error, "\"%.60s\" is not a colour such as #ff8000", whole);
    for (; rgb.count < 3 && vops_table_column(table, parts[rgb.count]) >= 0; rgb.count++)
        if (!vops_table_integer(table, vops_table_column(table, parts[rgb.count]),
                                &rgb.values[rgb.count], error))
            return FALSE;
    return rgb.count < 3 || set_color(table, rgb.values, entry, error);
}

static gboolean read_named_columns(VopsClassBuilder *builder, VopsTable *table, GError **error)
{
    const int id = vops_table_column(table, ID_COLUMN),
              name = vops_table_column(table, NAME_COLUMN);
    /* An unquoted name in the last column may run over several cells. */
    const gboolean name_is_last = name >= 0 && !vops_table_header(table)[name + 1];
    /* ADE20K's table counts from 1, and gives each class a list of synonyms. */
    const gboolean is_ade20k =
        vops_table_column(table, "idx") >= 0 && vops_table_column(table, "ratio") >= 0;
    builder->first_id = builder->classes->reduces_zero = is_ade20k;
    while (vops_table_next(table)) {
        g_autofree char *text =
            join_cells(table, name, name_is_last ? vops_table_width(table) : name + 1);
        if (is_ade20k)
            text[strcspn(text, ",;")] = '\0';
        VopsClassEntry entry = {
            VOPS_NO_CLASS_ID, VOPS_NO_COLOR, text,
            vops_table_cell(table, vops_table_column(table, "category|supercategory"))};
        if ((id >= 0 && !vops_table_integer(table, id, &entry.id, error)) ||
            !read_named_color(table, &entry, error) || !add_row(builder, table, entry, error))
            return FALSE;
    }
    return TRUE;
}

/* Tables without one: some numbers, the name, some more numbers. */

typedef struct Layout {
    int before, after;
} Layout;

typedef struct Row {
    Numbers before, after;
    int name_begin, name_end;
} Row;

static Row split_row(const VopsTable *table, Layout most)
{
    Row row = {.name_end = vops_table_width(table)};
    while (row.name_begin < row.name_end && row.before.count < most.before &&
           read_numbers(vops_table_cell(table, row.name_begin), &row.before))
        row.name_begin++;
    Numbers backwards = {0};
    while (row.name_end > row.name_begin && backwards.count < most.after &&
           read_numbers(vops_table_cell(table, row.name_end - 1), &backwards))
        row.name_end--;
    for (int column = row.name_end; column < vops_table_width(table); column++)
        read_numbers(vops_table_cell(table, column), &row.after);
    return row;
}

/* The layout that most rows have. Gives FALSE, and stands on the header, if it meets one. */
static gboolean find_layout(VopsTable *table, gboolean is_list, Layout *layout)
{
    int votes[2 * MOST_NUMBERS + 1][2 * MOST_NUMBERS + 1] = {0}, rows = 0;
    for (*layout = (Layout){0}; vops_table_next(table); rows++) {
        if (is_header(table, rows == 0 && !is_list))
            return FALSE;
        const Row row = split_row(table, (Layout){MOST_NUMBERS + 1, MOST_NUMBERS + 1});
        if (++votes[row.before.count][row.after.count] >= votes[layout->before][layout->after])
            *layout = (Layout){row.before.count, row.after.count};
    }
    /* In "background, lane 1, lane 2" the numbers belong to the names. */
    const gboolean has_id = layout->before == 1 || layout->before == MOST_NUMBERS;
    if (layout->after == 1 && vops_table_separator(table) == ' ' && (has_id || votes[0][0] > 0))
        layout->after = 0;
    return TRUE;
}

static gboolean use_numbers(const VopsTable *table, const Numbers *numbers, VopsClassEntry *entry,
                            GError **error)
{
    const gboolean has_id = numbers->count % 3 == 1, has_color = numbers->count >= 3;
    if (numbers->count == 2 || numbers->count > MOST_NUMBERS ||
        (has_id && entry->id != VOPS_NO_CLASS_ID) || (has_color && entry->rgb != VOPS_NO_COLOR))
        return vops_table_fail(table, error,
                               "its numbers are not one id and one colour; name the columns in a "
                               "first line, such as id,name,r,g,b");
    if (has_id)
        entry->id = numbers->values[0];
    return !has_color || set_color(table, numbers->values + has_id, entry, error);
}

/* A sentence after a blank line, as under VOC's list. */
static gboolean begins_note(const VopsTable *table, int last_line)
{
    g_autofree char *text = join_cells(table, 0, vops_table_width(table));
    return last_line > 0 && vops_table_line(table) > last_line + 1 &&
           vops_class_text_is_sentence(text);
}

static gboolean read_plain_rows(VopsClassBuilder *builder, VopsTable *table, Layout layout,
                                GError **error)
{
    for (int last_line = 0; vops_table_next(table); last_line = vops_table_line(table)) {
        const Row row = split_row(table, layout);
        if (row.before.count + row.after.count == 0 && begins_note(table, last_line))
            break;
        if (last_line == 0 &&
            g_str_has_suffix(vops_table_cell(table, vops_table_width(table) - 1), ":"))
            continue;
        if (row.before.count != layout.before || row.after.count != layout.after) {
            const gboolean is_title =
                builder->classes->names->len == 0 && row.before.count + row.after.count == 0;
            if (is_title)
                continue;
            return vops_table_fail(table, error,
                                   "the other lines have %d numbers before the name and %d after",
                                   layout.before, layout.after);
        }
        g_autofree char *name = join_cells(table, row.name_begin, row.name_end);
        /* Where each line is a class, a name of two lines would shift the ids below it. */
        if (layout.before + layout.after == 0 && strchr(name, '\n'))
            return vops_table_fail(table, error, VOPS_STRAY_QUOTE);
        VopsClassEntry entry = {VOPS_NO_CLASS_ID, VOPS_NO_COLOR, .name = name};
        if (!use_numbers(table, &row.before, &entry, error) ||
            !use_numbers(table, &row.after, &entry, error) ||
            !add_row(builder, table, entry, error))
            return FALSE;
    }
    return TRUE;
}

/* In a list of bare names, a line or two that stand apart above the rest may be a title as well as
 * classes, and every id depends on which. */
static gboolean check_for_title(VopsTable *table, GError **error)
{
    if (!vops_table_next(table))
        return TRUE;
    const int line = vops_table_line(table);
    g_autofree char *first = join_cells(table, 0, vops_table_width(table));
    if (g_str_has_suffix(first, ":") ||
        vops_text_is_named(first, "background|ignore|void|unlabeled|unlabelled"))
        return TRUE;
    int rows[2] = {1, 0}; /* before the first blank line, and from there to the next */
    for (int block = 0, last_line = line; vops_table_next(table) && !begins_note(table, last_line);
         last_line = vops_table_line(table)) {
        if ((block += vops_table_follows_blank(table)) > 1)
            break;
        rows[block]++;
    }
    return rows[0] > 2 || rows[1] <= rows[0] ||
           vops_text_fail(error, vops_table_path(table), line,
                          "\"%.60s\" may be a title or a class; put # before a title, or remove "
                          "the blank line below a class",
                          first);
}

static void warn_of_whole_names(const VopsClassBuilder *builder, Layout layout)
{
    vops_text_warn(
        builder->options->warning, builder->path, 0,
        "the number %s each name is read as a part of the name, so the first line names class 0. "
        "If that is right, put each line in quotes. If the numbers are ids, add the header \"%s\"",
        layout.before ? "before" : "after", layout.before ? "id name" : "name id");
}

/* Tells "Stage 1, Stage 2" and "1 euro, 2 euro" from names with ids. */
static gboolean numbers_are_part_of_names(const VopsClassBuilder *builder, VopsTable *table,
                                          Layout layout)
{
    const gboolean is_list = builder->is_list;
    if (layout.before + layout.after != 1)
        return FALSE;
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    gboolean repeats = FALSE, has_name = FALSE;
    gint64 lowest = G_MAXINT64;
    for (vops_table_rewind(table); vops_table_next(table);) {
        const Row row = split_row(table, layout);
        if (row.before.count + row.after.count != 1)
            continue;
        has_name |= row.name_begin < row.name_end;
        repeats |= !g_hash_table_add(names, join_cells(table, row.name_begin, row.name_end));
        const gint64 number = (layout.before ? row.before : row.after).values[0];
        lowest = MIN(lowest, number);
    }
    if (!has_name || vops_table_separator(table) != ' ')
        return !has_name;
    if (repeats &&
        (layout.before ? is_list && lowest > 0 : is_list || g_hash_table_size(names) == 1))
        return TRUE;
    if (lowest <= 1 || !(layout.before ? builder->is_for_yolo : is_list))
        return FALSE;
    /* The numbers may as well be the ids of a few chosen classes, in any order. */
    warn_of_whole_names(builder, layout);
    return TRUE;
}

static void warn_of_ids(const VopsClassBuilder *builder, const VopsTable *table, Layout layout)
{
    if (layout.before + layout.after == 1 && vops_table_separator(table) == ' ' &&
        (builder->is_for_yolo || (builder->is_list && layout.after == 1)))
        vops_text_warn(builder->options->warning, builder->path, 0,
                       "the number %s each name is read as its id. If that is right, add the "
                       "header \"%s\". If it belongs to the name, put each line in quotes",
                       layout.before ? "before" : "after", layout.before ? "id name" : "name id");
}

gboolean vops_read_class_table(VopsClassBuilder *builder, const char *text, GError **error)
{
    g_autoptr(VopsTable) table = vops_table_new(builder->path, g_strdup(text),
                                                builder->options->separator, is_column_name, error);
    if (!table)
        return FALSE;
    vops_table_warn_of_quotes(table, builder->options->warning);
    Layout layout;
    if (!find_layout(table, builder->is_list, &layout)) {
        vops_table_take_header(table);
        return read_named_columns(builder, table, error);
    }
    if (numbers_are_part_of_names(builder, table, layout))
        layout = (Layout){0};
    const gboolean is_bare = layout.before + layout.after == 0;
    vops_table_rewind(table);
    if (is_bare && !check_for_title(table, error))
        return FALSE;
    if (is_bare && builder->is_list)
        return vops_read_class_list(builder, text, error);
    warn_of_ids(builder, table, layout);
    vops_table_rewind(table);
    return read_plain_rows(builder, table, layout, error);
}
