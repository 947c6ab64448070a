/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/table/sniff.h"

#include <string.h>

#include "util/text.h"

enum {
    SAMPLED_LINES = 200,
    SEARCHED_FOR_HEADER = 20, /* lines */
    MAX_NUMBER_LENGTH = 400,
};

static const char digits[] = "0123456789";

/* A comma is last, as it also occurs inside the cells of the others. */
static const char separators[] = "\t;|,";

/* The length of a minus sign, or of a dash that word processors put for one; or 0. */
static gsize minus_length(const char *text)
{
    static const char *const signs[] = {"-",      "\u2212", "\u2010", "\u2011",
                                        "\u2012", "\u2013", "\u2014"};
    for (gsize i = 0; i < G_N_ELEMENTS(signs); i++)
        if (*text == *signs[i] && g_str_has_prefix(text, signs[i]))
            return strlen(signs[i]);
    return 0;
}

/* The first of the separators that parts two cells of the line, or else a space. */
static char separator_of(const char *line, const char *end)
{
    while (line < end && g_ascii_isspace(*line))
        line++;
    while (end > line && (*(end - 1) == ' ' || strchr(separators, *(end - 1))))
        end--;
    const char *best = separators + strlen(separators);
    gboolean quoted = FALSE, has_words = FALSE, spaced_numbers = FALSE;
    for (const char *c = line; c < end; c++) {
        quoted ^= *c == '"';
        const char *found = quoted ? NULL : strchr(separators, *c);
        if (found && found < best)
            best = found;
        has_words |= g_ascii_isalpha(*c) && g_ascii_tolower(*c) != 'e';
        if (!quoted && g_ascii_isdigit(*c) && c[1] == ' ') {
            const char *next = c + 1 + strspn(c + 1, " ");
            spaced_numbers |= next < end && (g_ascii_isdigit(*next) || minus_length(next));
        }
    }
    /* "1,5 2,5" is two numbers. */
    return !*best || (*best == ',' && spaced_numbers && !has_words) ? ' ' : *best;
}

/* Titles are outvoted: a line counts for as much as it has numbers. */
static char separator_of_most_rows(const char *text)
{
    int votes[128] = {0};
    char winner = ' ';
    for (int lines = 0; *text && lines < SAMPLED_LINES;) {
        const char *end = strchrnul(text, '\n'), *first = text + strspn(text, " \t;|,");
        if (first < end && *first != '#') {
            const char separator = separator_of(text, end);
            int weight = 1;
            for (const char *c = text; c + 1 < end; c++)
                weight += *c == separator && g_ascii_isdigit(c[c[1] == ' ' || c[1] == '"' ? 2 : 1]);
            votes[(int)separator] += separator == ' ' ? weight : 2 * weight;
            if (votes[(int)separator] >= votes[(int)winner])
                winner = separator;
            lines++;
        }
        text = end + (*end == '\n');
    }
    return winner;
}

/* Gives the end of the cell that begins at c. */
static const char *cell_end(const char *c, char separator)
{
    for (gboolean quoted = FALSE; *c && *c != '\n' && (quoted || *c != separator); c++)
        quoted ^= *c == '"';
    return c;
}

/* Counts the line's cells; or, if knows is not NULL, only those with known names. */
static int count_cells(const char *c, char separator, VopsKnowsName knows)
{
    int count = 0;
    for (const char *end;; c = end + 1) {
        end = cell_end(c, separator);
        g_autofree char *cell = knows ? g_strndup(c, end - c) : NULL;
        count += knows ? knows(cell) : end > c || separator != ' ';
        if (*end != separator)
            return count;
    }
}

static const char *next_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return end + (*end == '\n');
}

/* People also type a header with commas, or with spaces, above rows that have something else. */
static gboolean fits_a_row(const char *header, char separator)
{
    const int width = count_cells(header, separator, NULL);
    const char *line = next_line(header);
    for (int lines = 0; *line && lines < SAMPLED_LINES; line = next_line(line), lines++)
        if (*line != '#' && count_cells(line, separator, NULL) == width &&
            (separator != ' ' || line[strcspn(line, " \t;|,")] == ' '))
            return TRUE;
    return FALSE;
}

/* The separator that parts a line into the most known names; 0 if there is no such header. */
static char separator_of_header(const char *line, VopsKnowsName knows)
{
    char winner = 0;
    int most = 2;
    for (int lines = 0; *line && lines < SEARCHED_FOR_HEADER; line = next_line(line), lines++) {
        const char separator = separator_of(line, strchrnul(line, '\n'));
        const int known = count_cells(line, separator, knows);
        /* Two words with a space between them, such as "class name", may be one name. */
        if (known >= most && (separator != ' ' || known > 2) && fits_a_row(line, separator)) {
            winner = separator;
            most = known;
        }
    }
    return winner;
}

/* Whether the mark, the only one in the digits from start to end, may group thousands. */
static gboolean may_group(const char *start, const char *mark, const char *end)
{
    return mark > start && mark - start <= 3 && *start != '0' && end - mark == 4;
}

/* The decimal mark that a run of digits and marks proves, or 0. */
static char decimal_of(const char *start, const char *end)
{
    const char *first = start + strspn(start, digits), *last = end - 1;
    if (first >= end)
        return 0;
    while (g_ascii_isdigit(*last))
        last--;
    if (last == end - 1)
        return 0;
    if (first == last)
        return may_group(start, last, end) ? 0 : *last;
    return *first != *last ? *last : 0;
}

static void detect_decimal(const char *text, VopsDialect *dialect)
{
    gboolean has_point = FALSE, has_comma = FALSE;
    for (const char *c = text, *end; *(c += strcspn(c, "0123456789#")); c = end) {
        const char before = c > text ? c[-1] : '\n';
        if (*c == '#') { /* A comment proves nothing. */
            end = before == '\n' ? strchrnul(c, '\n') : c + 1;
            continue;
        }
        end = c + strspn(c, dialect->separator == ',' && before != '"' ? "0123456789."
                                                                       : "0123456789.,");
        /* Nor does a run inside a word, as in a file's name. */
        const gboolean is_cell =
            (strchr("\n\t\";|, -+", before) || (c - text >= 3 && minus_length(c - 3) == 3)) &&
            strchr("\n\t\";|, eE", *end);
        const char mark = is_cell ? decimal_of(c, end) : 0;
        has_comma |= mark == ',';
        has_point |= mark == '.';
    }
    dialect->has_both_marks = has_point && has_comma;
    dialect->decimal = has_point == has_comma ? 0 : has_point ? '.' : ',';
}

VopsDialect vops_dialect_detect(const char **text, char separator, VopsKnowsName knows)
{
    const char *start = *text;
    if (g_ascii_strncasecmp(start, "sep=", 4) == 0 && start[4] && start[4] != '\n' &&
        start[5] == '\n') {
        if (!separator)
            separator = start[4];
        *text += 5;
    }
    if (!separator && knows)
        separator = separator_of_header(start, knows);
    if (!separator)
        separator = separator_of_most_rows(start);
    VopsDialect dialect = {separator};
    detect_decimal(*text, &dialect);
    return dialect;
}

/* The length of a space or an apostrophe between groups of digits, or 0. */
static gsize group_gap(const char *text)
{
    static const char *const gaps[] = {" ", "'", "\u00a0", "\u202f", "\u2019"};
    for (gsize i = 0; i < G_N_ELEMENTS(gaps); i++)
        if (g_str_has_prefix(text, gaps[i]))
            return strlen(gaps[i]);
    return 0;
}

/* Rewrites the cell with a decimal point and no groups, and reads that. */
static gboolean read_with(const char *cell, char decimal, double *value)
{
    char plain[MAX_NUMBER_LENGTH + 1];
    gsize length = 0;
    if (minus_length(cell)) {
        plain[length++] = '-';
        cell += minus_length(cell);
    }
    for (gboolean in_fraction = FALSE; *cell && length < MAX_NUMBER_LENGTH;) {
        const gsize gap = *cell == (decimal == '.' ? ',' : '.') ? 1 : group_gap(cell);
        if (gap && (in_fraction || !length || strspn(cell + gap, digits) != 3))
            return FALSE;
        in_fraction |= *cell == decimal;
        if (!gap)
            plain[length++] = *cell == decimal ? '.' : *cell;
        cell += gap ? gap : 1;
    }
    plain[length] = '\0';
    return !*cell && vops_text_to_number(plain, value);
}

VopsSpelling vops_dialect_number(const VopsDialect *dialect, const char *cell, double *value)
{
    /* Semicolons are what spreadsheets use where the comma is the decimal mark. */
    const gboolean doubts_point =
        !dialect->decimal && (dialect->separator == ';' || dialect->has_both_marks);
    const gboolean doubts_comma = dialect->separator != ';' || dialect->has_both_marks;
    if (dialect->decimal != ',' && !doubts_point && vops_text_to_number(cell, value))
        return VOPS_SPELLING_NUMBER;
    const char *start = cell + strcspn(cell, digits);
    if (start > cell && strchr(".,", start[-1]))
        start--;
    const char *end = start + strspn(start, "0123456789.,");
    char decimal = start < end ? decimal_of(start, end) : 0;
    if (!decimal)
        decimal = dialect->decimal;
    const gboolean has_comma = strchr(cell, ',') != NULL;
    if (!read_with(cell, decimal ? decimal : has_comma ? ',' : '.', value))
        return VOPS_SPELLING_OTHER;
    const char *mark = strpbrk(start, ".,");
    const gboolean is_open = !decimal && mark && may_group(start, mark, end) && !*end;
    return is_open && (has_comma ? doubts_comma : doubts_point) ? VOPS_SPELLING_AMBIGUOUS
                                                                : VOPS_SPELLING_NUMBER;
}
