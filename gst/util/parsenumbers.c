/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/parsenumbers.h"

#include "util/error.h"
#include "util/text.h"

GArray *vops_numbers_parse(const char *text, GError **error)
{
    static const char spaces[] = " \t\r\n";
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(double));
    for (const char *c = text + strspn(text, spaces); *c;) {
        const gsize length = strcspn(c, ", \t\r\n");
        g_autofree char *part = g_strndup(c, length);
        double value;
        if (!vops_text_to_number(part, &value)) {
            if (length)
                GST_VOPS_SET_ERROR(error, LIBRARY, SETTINGS, "\"%.60s\" is not a number", part);
            else
                GST_VOPS_SET_ERROR(error, LIBRARY, SETTINGS,
                                   "\"%.60s\" lacks a number before a comma", text);
            return NULL;
        }
        g_array_append_val(numbers, value);
        c += length + strspn(c + length, spaces);
        if (*c == ',')
            c += 1 + strspn(c + 1, spaces);
    }
    return g_steal_pointer(&numbers);
}

static gboolean add_row(GArray *numbers, const char *text, int *width, int *height, GError **error)
{
    g_autoptr(GArray) row = vops_numbers_parse(text, error);
    if (!row || row->len == 0)
        return row != NULL;
    if (*height > 0 && (int)row->len != *width)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "row %d (\"%s\") has %u numbers, not %d",
                             *height + 1, text, row->len, *width);
    g_array_append_vals(numbers, row->data, row->len);
    *width = (int)row->len;
    ++*height;
    return TRUE;
}

GArray *vops_numbers_parse_rows(const char *text, int *width, int *height, GError **error)
{
    g_auto(GStrv) rows = g_strsplit_set(text, ";\n", -1);
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(double));
    *width = *height = 0;
    for (char **row = rows; *row; row++)
        if (!add_row(numbers, *row, width, height, error))
            return NULL;
    return g_steal_pointer(&numbers);
}
