/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/table/numbergrid.h"

#include "util/parsenumbers.h"
#include "util/table/reader.h"
#include "util/text.h"

typedef struct Grid {
    GArray *numbers;
    int columns, rows;
    /* Of the places where a comma may part two whole numbers, or be a decimal one: */
    int n_pairs, n_from_zero;
    gboolean seems_decimal; /* one is like 0,25 or 1,05 or -0,5 */
} Grid;

static gboolean is_digits(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

static void note_pair(Grid *grid, const char *left, const char *right)
{
    if (!is_digits(left + (*left == '-')) || !is_digits(right))
        return;
    const gboolean from_zero = g_str_equal(left, "0");
    grid->n_pairs++;
    grid->n_from_zero += from_zero;
    grid->seems_decimal |= g_str_equal(left, "-0") || (right[1] && (from_zero || *right == '0'));
}

static void note_pairs(Grid *grid, const VopsTable *table)
{
    const char separator = vops_table_separator(table);
    if (separator == ',' && vops_table_width(table) == 2)
        note_pair(grid, vops_table_cell(table, 0), vops_table_cell(table, 1));
    for (int column = 0; separator == ';' && column < vops_table_width(table); column++) {
        g_auto(GStrv) parts = g_strsplit(vops_table_cell(table, column), ",", 2);
        if (parts[0] && parts[1])
            note_pair(grid, parts[0], parts[1]);
    }
}

static gboolean check_commas(const Grid *grid, const VopsTable *table, GError **error)
{
    const char separator = vops_table_separator(table);
    const gboolean seems_decimal = grid->seems_decimal || grid->n_from_zero == grid->n_pairs;
    if (separator == ',' && grid->n_pairs == grid->rows && seems_decimal)
        return vops_text_fail(error, vops_table_path(table), 0,
                              "its commas may mark decimals or separate two columns; write decimal "
                              "points, or separate the columns with spaces");
    if (separator == ';' && grid->rows == 1 && grid->n_pairs == grid->columns && !seems_decimal)
        return vops_text_fail(error, vops_table_path(table), 0,
                              "it may be one row with decimal commas, or several rows separated by "
                              "semicolons; write decimal points, or put each row on a line");
    return TRUE;
}

/* Whether the numbers at every step-th place go up by one. */
static gboolean counts_from(const Grid *grid, double first, int step, int count)
{
    for (int i = 0; i < count; i++)
        if (g_array_index(grid->numbers, double, (gsize)i *step) != first + i)
            return FALSE;
    return TRUE;
}

/* pandas heads its index with nothing, and the other columns with 0, 1, 2. */
static gboolean is_pandas_header(const VopsTable *table)
{
    gint64 number;
    for (int column = 1; column < vops_table_width(table); column++)
        if (!vops_table_integer(table, column, &number, NULL) || number != column - 1)
            return FALSE;
    return !*vops_table_cell(table, 0);
}

/* R's write.table leaves the name of that column out. */
static gboolean has_row_numbers(const Grid *grid, const VopsTable *table)
{
    const int width = vops_table_header_width(table);
    const char *first = width > 0 ? vops_table_header(table)[0] : "";
    return width > 0 && (width == grid->columns
                             ? !*first || vops_text_is_named(first, "unnamed0|index")
                             : width == grid->columns - 1 && vops_text_is_named(first, "v1|x1"));
}

static gboolean drop_row_numbers(Grid *grid, const VopsTable *table, GError **error)
{
    if (!counts_from(grid, 0, grid->columns, grid->rows) &&
        !counts_from(grid, 1, grid->columns, grid->rows))
        return vops_text_fail(error, vops_table_path(table), vops_table_header_line(table),
                              "the first column has no name, but its values are not row numbers");
    double *numbers = (double *)grid->numbers->data;
    guint kept = 0;
    for (guint i = 0; i < grid->numbers->len; i++)
        if (i % grid->columns != 0)
            numbers[kept++] = numbers[i];
    g_array_set_size(grid->numbers, kept);
    grid->columns--;
    return TRUE;
}

/* Without its index, pandas' header shows only in that the rest is square. */
static gboolean check_first_row(const Grid *grid, const VopsTable *table, GError **error)
{
    return grid->columns < 2 || grid->rows != grid->columns + 1 ||
           vops_table_header_width(table) == grid->columns ||
           !counts_from(grid, 0, 1, grid->columns) ||
           vops_text_fail(error, vops_table_path(table), 0,
                          "its first row may number the columns. If it does, remove it. Otherwise "
                          "put a row of names above it");
}

static gboolean read_rows(Grid *grid, VopsTable *table, GError **error)
{
    do {
        if (grid->rows == 0 && is_pandas_header(table)) {
            vops_table_take_header(table);
            continue;
        }
        const int width = vops_table_width(table);
        for (int column = 0; column < width; column++) {
            double value;
            if (!vops_table_number(table, column, &value, error))
                return FALSE;
            g_array_append_val(grid->numbers, value);
        }
        if (grid->rows++ > 0 && width != grid->columns)
            return vops_table_fail(table, error, "it has %d numbers, but the rows above have %d",
                                   width, grid->columns);
        grid->columns = width;
        note_pairs(grid, table);
    } while (vops_table_next(table));
    return TRUE;
}

static gboolean parse_rows(Grid *grid, const char *path, const char *text, GError **error)
{
    GArray *numbers = vops_numbers_parse_rows(text, &grid->columns, &grid->rows, error);
    if (!numbers) {
        g_prefix_error(error, "%s: ", path);
        return FALSE;
    }
    g_array_unref(grid->numbers);
    grid->numbers = numbers;
    return TRUE;
}

/* The present row as a property's text, if semicolons part it into more than single numbers. */
static char *as_property(const VopsTable *table)
{
    if (vops_table_separator(table) != ';')
        return NULL;
    GString *text = g_string_new(NULL);
    gboolean has_list = FALSE;
    for (int column = 0; column < vops_table_width(table); column++) {
        const char *cell = vops_table_cell(table, column);
        g_autoptr(GArray) numbers = vops_numbers_parse(cell, NULL);
        has_list |=
            numbers && numbers->len > 1 && !vops_table_number(table, column, &(double){0}, NULL);
        g_string_append_printf(text, "%s;", cell);
    }
    return g_string_free(text, !has_list);
}

static gboolean read_table(Grid *grid, VopsTable *table, GError **error)
{
    vops_table_skip_titles(table);
    if (!vops_table_next(table))
        return TRUE;
    g_autofree char *property = as_property(table);
    if (property && vops_table_next(table))
        return vops_table_fail(table, error,
                               "the line above holds several rows, so it must be the only line");
    if (property)
        return parse_rows(grid, vops_table_path(table), property, error);
    if (!read_rows(grid, table, error))
        return FALSE;
    if (grid->rows == 0)
        return TRUE;
    return has_row_numbers(grid, table)
               ? drop_row_numbers(grid, table, error)
               : check_commas(grid, table, error) && check_first_row(grid, table, error);
}

/* JSON's and NumPy's [[1, 2], [3, 4]] and MATLAB's [1 2; 3 4] are rewritten as a property's text.
 */
static gboolean read_brackets(Grid *grid, const char *path, char *text, GError **error)
{
    int depth = 0;
    char last = '\0';
    for (char *c = text; *c; c++) {
        const char original = *c;
        depth += (*c == '[') - (*c == ']');
        if (depth < 0 || depth > 2)
            break;
        if (*c == '[' || (*c == ',' && last == ']') || (*c == '\n' && (depth == 2 || last == ',')))
            *c = ' ';
        else if (*c == ']')
            *c = ';';
        last = g_ascii_isspace(original) ? last : original;
    }
    return depth == 0 ? parse_rows(grid, path, text, error)
                      : vops_text_fail(error, path, 0,
                                       "its brackets must be closed, and at most two deep");
}

GArray *vops_number_grid_load(const char *path, const VopsTextOptions *options, int *columns,
                              int *rows, GError **error)
{
    g_autofree char *text = vops_text_load(path, options, error);
    if (!text)
        return NULL;
    Grid grid = {.numbers = g_array_new(FALSE, FALSE, sizeof(double))};
    const gboolean has_brackets =
        vops_text_first_char(text) == '[' && !g_ascii_isalpha(text[strspn(text, "[ \t\n")]);
    g_autoptr(VopsTable) table = has_brackets ? NULL
                                              : vops_table_new(path, g_steal_pointer(&text),
                                                               options->separator, NULL, error);
    const gboolean is_read = has_brackets ? read_brackets(&grid, path, text, error)
                                          : table && read_table(&grid, table, error);
    g_autoptr(GArray) numbers = grid.numbers;
    if (!is_read ||
        (numbers->len == 0 && !vops_text_fail(error, path, 0, "it holds no row of numbers")))
        return NULL;
    *columns = grid.columns;
    *rows = grid.rows;
    return g_steal_pointer(&numbers);
}
