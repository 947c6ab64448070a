/* Class tables as data sets ship them: a name on each line, with an id and a colour on either side
 * of it or in named columns; or JSON; or YAML. */
#include <visionops/confmat.h>

#include "formats/classes/read.h"
#include "formats/classes/yaml.h"
#include "util/json.h"
#include "util/table/reader.h"
#include "util/text.h"

#define ID_COLUMN "id|idx|index|classid|labelid|pixelvalue|value|trainid"
#define NAME_COLUMN "name|names|classname|classnames|labelname|class|label|classes|labels"
#define COLOR_COLUMN "color|colour|rgb|hex"
#define AROUND_NUMBERS "()[],: \t"

enum {
    NO_ID = G_MININT,
    NO_COLOR = -1,
    SENTENCE_WORDS = 6,
    MOST_NUMBERS = 4, /* on one side of a name: an id and a colour */
};

typedef struct Entry {
    gint64 id, rgb;
    const char *name, *category;
} Entry;

typedef struct Builder {
    VopsClasses *classes;
    int next_id;
    int first_id; /* the one that becomes class 0 */
} Builder;

/* Gives the fault, or NULL. */
static char *add_entry(Builder *builder, Entry entry)
{
    VopsClasses *classes = builder->classes;
    const gboolean is_void =
        entry.id == -1 || g_strcmp0(entry.name, "__ignore__") == 0 ||
        (entry.id == VOPS_USUAL_IGNORE_INDEX && builder->next_id < VOPS_USUAL_IGNORE_INDEX);
    const gint64 id = is_void             ? VOPS_USUAL_IGNORE_INDEX
                      : entry.id == NO_ID ? builder->next_id
                                          : entry.id - builder->first_id;
    if (id < 0 || id >= VOPS_MAX_CLASSES)
        return g_strdup_printf("the id %" G_GINT64_FORMAT " is outside the limit of %d classes", id,
                               VOPS_MAX_CLASSES);
    const char *name = entry.name && *entry.name ? entry.name : NULL;
    const char *earlier = vops_classes_name(classes, (int)id);
    if (!is_void && earlier && g_strcmp0(earlier, name) != 0)
        return g_strdup_printf("the id %d already belongs to \"%s\"", (int)id, earlier);
    if (is_void) {
        classes->ignore_index = (int)id;
    } else {
        vops_classes_set(classes, (int)id, name, entry.category);
        builder->next_id = (int)id + 1;
    }
    if (entry.rgb != NO_COLOR)
        vops_classes_add_color(classes, (int)id, entry.rgb);
    return NULL;
}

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

static gboolean set_color(const VopsTable *table, const gint64 *parts, Entry *entry, GError **error)
{
    if ((parts[0] | parts[1] | parts[2]) & ~(gint64)255)
        return vops_table_fail(table, error, "the parts of a colour are from 0 to 255");
    entry->rgb = parts[0] << 16 | parts[1] << 8 | parts[2];
    return TRUE;
}

static gboolean add_row(Builder *builder, const VopsTable *table, Entry entry, GError **error)
{
    if (g_str_has_prefix(entry.name, "- ") || g_str_has_prefix(entry.name, "-, "))
        return vops_table_fail(table, error,
                               "it is an item of a list; as YAML, the list must stand alone or "
                               "under \"names:\"");
    g_autofree char *fault = add_entry(builder, entry);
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

static gboolean read_named_color(const VopsTable *table, Entry *entry, GError **error)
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

static gboolean read_named_columns(Builder *builder, VopsTable *table, GError **error)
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
        Entry entry = {NO_ID, NO_COLOR, text,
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
static gboolean find_layout(VopsTable *table, Layout *layout)
{
    int votes[2 * MOST_NUMBERS + 1][2 * MOST_NUMBERS + 1] = {0}, rows = 0;
    for (*layout = (Layout){0}; vops_table_next(table); rows++) {
        if (is_header(table, rows == 0))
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

static gboolean use_numbers(const VopsTable *table, const Numbers *numbers, Entry *entry,
                            GError **error)
{
    const gboolean has_id = numbers->count % 3 == 1, has_color = numbers->count >= 3;
    if (numbers->count == 2 || numbers->count > MOST_NUMBERS || (has_id && entry->id != NO_ID) ||
        (has_color && entry->rgb != NO_COLOR))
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
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    return last_line > 0 && vops_table_line(table) > last_line + 1 &&
           g_strv_length(words) >= SENTENCE_WORDS;
}

static gboolean read_plain_rows(Builder *builder, VopsTable *table, Layout layout, GError **error)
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
        Entry entry = {NO_ID, NO_COLOR, .name = name};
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

static gboolean read_table(Builder *builder, const char *path, const char *text, char separator,
                           GError **error)
{
    g_autoptr(VopsTable) table =
        vops_table_new(path, g_strdup(text), separator, is_column_name, error);
    if (!table)
        return FALSE;
    Layout layout;
    if (!find_layout(table, &layout)) {
        vops_table_take_header(table);
        return read_named_columns(builder, table, error);
    }
    vops_table_rewind(table);
    if (layout.before + layout.after == 0 && !check_for_title(table, error))
        return FALSE;
    vops_table_rewind(table);
    return read_plain_rows(builder, table, layout, error);
}

/* JSON: a list of names, or an object from ids to names, as a model's id2label is. */

static char *add_json_name(Builder *builder, const char *key, VopsJson *name)
{
    Entry entry = {NO_ID, NO_COLOR, .name = vops_json_string(name)};
    if (!entry.name || (key && !g_ascii_string_to_signed(key, 10, -1, G_MAXINT, &entry.id, NULL)))
        return g_strdup("it must be a list of names, or an object from ids to names");
    return add_entry(builder, entry);
}

/* COCO's categories. */
static char *add_json_category(Builder *builder, VopsJson *category)
{
    g_autofree char *id = vops_json_to_text(vops_json_member(category, "id"));
    return add_json_name(builder, id, vops_json_member(category, "name"));
}

static gboolean read_json(Builder *builder, const char *path, const char *text, GError **error)
{
    g_autoptr(VopsJson) root = vops_json_parse(path, text, error);
    if (!root)
        return FALSE;
    VopsJson *inner = vops_json_member(root, "id2label"), *names = inner ? inner : root;
    VopsJson *list = vops_json_array(names);
    g_autofree char *fault = NULL;
    VopsJson *categories = vops_json_array(vops_json_member(root, "categories"));
    for (guint i = 0; i < vops_json_length(categories) && !fault; i++)
        fault = add_json_category(builder, vops_json_item(categories, i));
    for (guint i = 0; i < vops_json_length(list) && !fault; i++)
        fault = add_json_name(builder, NULL, vops_json_item(list, i));
    const char *const *keys = categories ? NULL : vops_json_keys(names);
    const int n_keys = keys ? (int)g_strv_length((char **)keys) : 0;
    for (int i = 0; i < n_keys && !fault; i++) {
        /* In any order, 255 is a class only in a table that is so long. */
        builder->next_id = n_keys - 1;
        fault = add_json_name(builder, keys[i], vops_json_member(names, keys[i]));
    }
    return !fault || vops_text_fail(error, path, 0, "%s", fault);
}

static gboolean read_yaml(Builder *builder, const char *path, const char *text, GError **error)
{
    g_autoptr(GArray) names = vops_yaml_names_parse(path, text, error);
    for (guint i = 0; names && i < names->len; i++) {
        const VopsYamlName *item = &g_array_index(names, VopsYamlName, i);
        g_autofree char *fault = add_entry(
            builder, (Entry){item->id < 0 ? NO_ID : item->id, NO_COLOR, .name = item->name});
        if (fault)
            return vops_text_fail(error, path, item->line, "%s", fault);
    }
    return names != NULL;
}

/* Markdown's fences and rules, and // comments would pass for names. Blanking them keeps the line
 * numbers. */
static void blank_decorations(char *text)
{
    for (char *end; *text; text = end + (*end == '\n')) {
        end = strchrnul(text, '\n');
        const gboolean is_rule = end - text >= 3 && text + strspn(text, "-=") == end;
        if (is_rule || g_str_has_prefix(text, "```") || g_str_has_prefix(text, "//"))
            memset(text, ' ', end - text);
    }
}

VopsClasses *vops_classes_load(const char *path, const VopsTextOptions *options, GError **error)
{
    g_autofree char *text = vops_text_load(path, options, error);
    if (!text)
        return NULL;
    g_autoptr(VopsClasses) classes = vops_classes_new();
    Builder builder = {.classes = classes};
    blank_decorations(text);
    const char first = vops_text_first_char(text);
    if (!(first == '{' || first == '[' ? read_json(&builder, path, text, error)
          : vops_yaml_has_names(text)
              ? read_yaml(&builder, path, text, error)
              : read_table(&builder, path, text, options->separator, error)))
        return NULL;
    if (classes->names->len == 0) {
        vops_text_fail(error, path, 0, "it names no class");
        return NULL;
    }
    return g_steal_pointer(&classes);
}
