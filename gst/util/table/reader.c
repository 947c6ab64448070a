/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/table/reader.h"

#include <math.h>
#include <string.h>

#include "util/text.h"

struct VopsTable {
    char *path, *text;
    VopsDialect dialect;
    VopsKnowsName knows;
    const char *first_row;
    const char *next; /* where the next row begins, */
    int next_line;    /* and on which line */
    const char *data; /* where the first row after the titles begins, */
    int data_line;    /* and on which line */
    GStrv header, units;
    int header_line;
    int margin;           /* empty columns before a table that has no header */
    int stray_quote_line; /* of the first cell that opens a quote and does not close it, or 0 */

    /* The present row: its cells one after another, each with its end mark. */
    int line;
    int written_width;
    gboolean is_comment, follows_blank;
    GString *cells;
    GArray *starts;
};

void vops_table_free(VopsTable *table)
{
    if (!table)
        return;
    g_free(table->path);
    g_free(table->text);
    g_strfreev(table->header);
    g_strfreev(table->units);
    g_string_free(table->cells, TRUE);
    g_array_unref(table->starts);
    g_free(table);
}

static gboolean is_separator(const VopsTable *table, char c)
{
    return c == table->dialect.separator || (c == '\t' && table->dialect.separator == ' ');
}

static const char *skip_blanks(const VopsTable *table, const char *c)
{
    for (;; c++) {
        if (c[0] == '\xc2' && c[1] == '\xa0') /* a no-break space */
            c++;
        else if (*c != ' ' && (*c != '\t' || table->dialect.separator == '\t'))
            return c;
    }
}

/* The quote that closes the one at c; NULL if the cell is not properly quoted. */
static const char *closing_quote(const VopsTable *table, const char *c)
{
    while ((c = strchr(c + 1, '"')) && c[1] == '"')
        c++;
    if (!c)
        return NULL;
    const char after = *skip_blanks(table, c + 1);
    return !after || after == '\n' || is_separator(table, after) || is_separator(table, c[1])
               ? c
               : NULL;
}

/* Gives the separator or line end that follows the cell. */
static const char *read_cell(VopsTable *table, const char *c)
{
    GString *cells = table->cells;
    const guint start = cells->len;
    const char *closing = *c == '"' ? closing_quote(table, c) : NULL;
    if (*c == '"' && !closing && !table->is_comment && !table->stray_quote_line &&
        c[1 + strcspn(c + 1, "\"\n")] != '"')
        table->stray_quote_line = table->next_line - 1;
    if (closing) {
        for (c = skip_blanks(table, c + 1); c < closing; c += *c == '"' ? 2 : 1) {
            table->next_line += *c == '\n';
            g_string_append_c(cells, *c);
        }
        c = closing + 1;
    }
    for (; *c && *c != '\n' && !is_separator(table, *c); c++)
        g_string_append_c(cells, *c);
    while (cells->len > start) {
        const char *last = g_utf8_prev_char(cells->str + cells->len);
        if (!g_unichar_isspace(g_utf8_get_char(last)))
            break;
        g_string_truncate(cells, last - cells->str);
    }
    g_string_append_c(cells, '\0');
    g_array_append_val(table->starts, start);
    return c;
}

/* A colour such as #ff8000 begins no comment. Nor does what a spreadsheet shows in place of a
 * number (#N/A, #DIV/0!, ####), whose row would be lost without a word. */
static gboolean begins_comment(const char *c)
{
    if (*c != '#' || strspn(c + 1, "0123456789abcdefABCDEF") == 6)
        return FALSE;
    const gsize capitals = strspn(c + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0"), marks = strspn(c, "#");
    const gboolean is_error = g_str_has_prefix(c, "#N/A") ||
                              (capitals > 0 && (c[1 + capitals] == '!' || c[1 + capitals] == '?'));
    return !is_error && !(marks > 1 && c[marks] && strchr(",;\t", c[marks]));
}

/* Reads one row, even a blank one or a comment. */
static void read_row(VopsTable *table)
{
    g_string_truncate(table->cells, 0);
    g_array_set_size(table->starts, 0);
    table->line = table->next_line++;
    const char *c = skip_blanks(table, table->next);
    table->is_comment = begins_comment(c);
    c += table->is_comment;
    while (is_separator(table, *(c = read_cell(table, skip_blanks(table, c)))))
        c++;
    table->next = c + (*c == '\n');
    table->written_width = vops_table_width(table);
    while (vops_table_width(table) > 0 && !*vops_table_cell(table, vops_table_width(table) - 1))
        g_array_set_size(table->starts, table->starts->len - 1);
}

static gboolean repeats_header(const VopsTable *table)
{
    int column = 0;
    for (; table->header && table->header[column]; column++)
        if (!g_str_equal(table->header[column], vops_table_cell(table, column)))
            return FALSE;
    return column == vops_table_width(table);
}

gboolean vops_table_next(VopsTable *table)
{
    for (table->follows_blank = FALSE; *table->next;) {
        read_row(table);
        if (vops_table_width(table) > 0 && !table->is_comment && !repeats_header(table))
            return TRUE;
        table->follows_blank |= vops_table_width(table) == 0 && !table->is_comment;
    }
    return FALSE;
}

static GStrv copy_row(const VopsTable *table)
{
    GStrv cells = g_new0(char *, vops_table_width(table) + 1);
    for (int column = 0; column < vops_table_width(table); column++)
        cells[column] = g_strdup(vops_table_cell(table, column));
    return cells;
}

void vops_table_take_header(VopsTable *table)
{
    g_strfreev(table->header);
    g_clear_pointer(&table->units, g_strfreev);
    table->header = copy_row(table);
    table->header_line = table->line;
}

static int leading_blanks(const VopsTable *table)
{
    int count = 0;
    while (count < vops_table_width(table) && !*vops_table_cell(table, count))
        count++;
    return count;
}

static gboolean is_data(const VopsTable *table)
{
    const int first = leading_blanks(table);
    int evidence = 0;
    double value;
    for (int column = first; column < vops_table_width(table) && evidence < 2; column++)
        if (vops_dialect_number(&table->dialect, vops_table_cell(table, column), &value) !=
            VOPS_SPELLING_OTHER)
            evidence += column == first ? 2 : 1;
    return evidence >= 2 && !table->is_comment;
}

/* Such as 10px, 1/4, NaN and #N/A. */
static gboolean resembles_number(const char *cell)
{
    if (*cell == '#' || vops_text_is_named(cell, "na|nan|inf"))
        return TRUE;
    for (; *cell && !g_unichar_isalpha(g_utf8_get_char(cell)); cell = g_utf8_next_char(cell))
        if (g_unichar_isdigit(g_utf8_get_char(cell)) ||
            g_unichar_type(g_utf8_get_char(cell)) == G_UNICODE_OTHER_NUMBER)
            return TRUE;
    return FALSE;
}

/* A row that was meant as data must draw an error, and not vanish as a title. So must a factor such
 * as 1/16 above a kernel. data_width is that of the first sound row, or 0 if there is none. */
static gboolean is_spoilt_data(const VopsTable *table, int data_width)
{
    const int width = vops_table_width(table);
    int count = 0;
    for (int column = 0; column < width; column++)
        count += resembles_number(vops_table_cell(table, column));
    if (table->is_comment || count == 0)
        return FALSE;
    if (2 * count >= width - leading_blanks(table) &&
        (count >= 3 || width == data_width || data_width == 0))
        return TRUE;
    return g_regex_match_simple("^1/[0-9]+ ?[*x]?$", vops_table_cell(table, 0), 0, 0);
}

/* A quoted cell may have several lines. But if it also holds as many separators as a row does, its
 * quotes are strays from two rows. A title is prose, so there only separators between digits count.
 */
static gboolean swallows_a_row(const VopsTable *table)
{
    int inside = 0, between_digits = 0;
    gboolean has_number = FALSE;
    for (int column = 0; column < vops_table_width(table); column++) {
        const char *cell = vops_table_cell(table, column);
        has_number |= resembles_number(cell);
        for (const char *c = strchr(cell, '\n') ? cell : ""; *c; c++) {
            inside += is_separator(table, *c);
            between_digits += c > cell && is_separator(table, *c) && g_ascii_isdigit(c[-1]) &&
                              g_ascii_isdigit(c[1 + strspn(c + 1, " ")]);
        }
    }
    const int width = vops_table_width(table);
    return has_number && width > 1 ? inside >= width - 1 : between_digits >= 3;
}

static gboolean check_quotes(VopsTable *table, GError **error)
{
    if (!strchr(table->text, '"'))
        return TRUE;
    while (*table->next) {
        read_row(table);
        if (table->next_line > table->line + 1 && swallows_a_row(table))
            return vops_table_fail(table, error, VOPS_STRAY_QUOTE);
    }
    vops_table_rewind(table);
    return TRUE;
}

VopsTable *vops_table_new(const char *path, char *text, char separator, VopsKnowsName knows,
                          GError **error)
{
    VopsTable *table = g_new(VopsTable, 1);
    *table = (VopsTable){
        .path = g_strdup(path),
        .text = text,
        .knows = knows,
        .first_row = text,
        .cells = g_string_new(NULL),
        .starts = g_array_new(FALSE, FALSE, sizeof(guint)),
    };
    table->dialect = vops_dialect_detect(&table->first_row, separator, knows);
    vops_table_rewind(table);
    if (!check_quotes(table, error))
        g_clear_pointer(&table, vops_table_free);
    return table;
}

void vops_table_warn_of_quotes(const VopsTable *table, GError **warning)
{
    if (table->stray_quote_line)
        vops_text_warn(
            warning, table->path, table->stray_quote_line,
            "a quote opens here and is not closed, so it is kept as a part of the text. Remove it, "
            "or put the whole cell in quotes and write each quote inside it as \"\"");
}

void vops_table_rewind(VopsTable *table)
{
    table->next = table->first_row;
    table->next_line = 1;
    g_array_set_size(table->starts, 0);
}

/* Names differ from one another, where units repeat or stand in brackets. */
static gboolean looks_like_units(const VopsTable *table)
{
    for (int column = 0; column < vops_table_width(table); column++) {
        const char *cell = vops_table_cell(table, column);
        if (*cell == '(' || *cell == '[' ||
            (*cell && g_str_equal(cell, vops_table_cell(table, column + 1))))
            return TRUE;
    }
    return FALSE;
}

/* How good a header the present row makes; 0 = none. Known names count most, so that no note
 * displaces them. A comment counts only if it has such names, and then less than a plain row with
 * one fewer. */
static int header_rank(const VopsTable *table)
{
    int known = 0;
    for (int column = 0; table->knows && column < vops_table_width(table); column++)
        known += table->knows(vops_table_cell(table, column));
    if (known >= 2)
        return 2 * MIN(known, 4) + (table->is_comment ? 0 : 3);
    return !table->is_comment && vops_table_width(table) - leading_blanks(table) >= 2;
}

static void read_title(VopsTable *table, int *best_rank)
{
    const int rank = header_rank(table);
    if (rank < 2 && table->header && !table->is_comment && looks_like_units(table)) {
        g_strfreev(table->units);
        table->units = copy_row(table);
    } else if (rank > 0 && rank >= *best_rank) {
        vops_table_take_header(table);
        *best_rank = rank;
    }
}

/* The empty columns that the present row and all below it begin with. An empty cell in only some
 * rows is a missing value. */
static int common_margin(VopsTable *table)
{
    int margin = leading_blanks(table);
    while (margin > 0 && vops_table_next(table))
        margin = MIN(margin, leading_blanks(table));
    return margin;
}

static int first_data_width(VopsTable *table)
{
    const char *start = table->next;
    const int line = table->next_line;
    int width = 0;
    while (width == 0 && vops_table_next(table))
        width = is_data(table) ? vops_table_width(table) : 0;
    table->next = start;
    table->next_line = line;
    return width;
}

void vops_table_skip_titles(VopsTable *table)
{
    const int data_width = first_data_width(table);
    for (int best_rank = 0; *table->next; read_title(table, &best_rank)) {
        const char *start = table->next;
        read_row(table);
        if (is_data(table) || is_spoilt_data(table, data_width)) {
            const int line = table->line;
            table->margin = table->header ? 0 : common_margin(table);
            table->next = table->data = start;
            table->next_line = table->data_line = line;
            return;
        }
    }
}

void vops_table_return_to_data(VopsTable *table)
{
    table->next = table->data;
    table->next_line = table->data_line;
    vops_table_next(table);
}

const char *const *vops_table_header(const VopsTable *table)
{
    return (const char *const *)table->header;
}

int vops_table_column(const VopsTable *table, const char *names)
{
    return table->header ? vops_text_find_named(vops_table_header(table), names) : -1;
}

int vops_table_header_width(const VopsTable *table)
{
    return table->header ? (int)g_strv_length(table->header) : 0;
}

const char *vops_table_unit(const VopsTable *table, int column)
{
    if (column < 0 || column >= vops_table_header_width(table))
        return "";
    const char *unit = strpbrk(table->header[column], "([%");
    if (!unit)
        unit =
            table->units && column < (int)g_strv_length(table->units) ? table->units[column] : "";
    return unit + strspn(unit, "([");
}

int vops_table_header_line(const VopsTable *table)
{
    return table->header_line;
}

const char *vops_table_path(const VopsTable *table)
{
    return table->path;
}

int vops_table_line(const VopsTable *table)
{
    return table->line;
}

int vops_table_width(const VopsTable *table)
{
    return MAX((int)table->starts->len - table->margin, 0);
}

int vops_table_written_width(const VopsTable *table)
{
    return table->written_width;
}

gboolean vops_table_lacks_line_end(const VopsTable *table)
{
    return !*table->next && table->next > table->text && table->next[-1] != '\n';
}

gboolean vops_table_follows_blank(const VopsTable *table)
{
    return table->follows_blank;
}

const char *vops_table_cell(const VopsTable *table, int column)
{
    if (column < 0 || column >= vops_table_width(table))
        return "";
    const char *cell =
        table->cells->str + g_array_index(table->starts, guint, table->margin + column);
    /* An apostrophe keeps a spreadsheet from taking the rest for a formula. */
    return cell[0] == '\'' && cell[1] && strchr("=+-@", cell[1]) ? cell + 1 : cell;
}

char vops_table_separator(const VopsTable *table)
{
    return table->dialect.separator;
}

gboolean vops_table_number(const VopsTable *table, int column, double *value, GError **error)
{
    const char *cell = vops_table_cell(table, column);
    const VopsSpelling spelling = vops_dialect_number(&table->dialect, cell, value);
    if (spelling == VOPS_SPELLING_NUMBER || !error)
        return spelling == VOPS_SPELLING_NUMBER;
    if (spelling == VOPS_SPELLING_AMBIGUOUS)
        return vops_table_fail(
            table, error,
            "the %s in \"%s\" may mark decimals or thousands. Write the number without a thousands "
            "separator, and with more or fewer than three decimals",
            strchr(cell, ',') ? "comma" : "point", cell);
    if (!*cell)
        return vops_table_fail(table, error, "column %d is empty, and must hold a number",
                               column + 1);
    return vops_table_fail(table, error, "\"%.60s\" in column %d is not a number", cell,
                           column + 1);
}

gboolean vops_table_is_number(const VopsTable *table, int column)
{
    return vops_table_number(table, column, &(double){0}, NULL);
}

gboolean vops_table_integer(const VopsTable *table, int column, gint64 *value, GError **error)
{
    const char *cell = vops_table_cell(table, column);
    if (g_ascii_string_to_signed(cell, 10, -G_MAXINT64, G_MAXINT64, value, NULL))
        return TRUE;
    double number;
    if (!vops_table_number(table, column, &number, error))
        return FALSE;
    if (number != floor(number) || fabs(number) > 0x1p53)
        return vops_table_fail(table, error, "\"%.60s\" in column %d is not a whole number", cell,
                               column + 1);
    *value = (gint64)number;
    return TRUE;
}

gboolean vops_table_fail_at(GstVopsOrigin origin, const VopsTable *table, GError **error,
                            const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *cause = g_strdup_vprintf(format, args);
    va_end(args);
    return vops_text_fail_at(origin, error, table->path, table->line, "%s", cause);
}
