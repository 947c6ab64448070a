/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/csv_write.h"

#include <stdio.h>
#include <stdlib.h>

#include "formats/boxes/columns.h"
#include "formats/boxes/print.h"

static void make_header(VopsCsvColumns *columns)
{
    GString *header = g_string_new(VOPS_BOX_CSV_COLUMNS);
    for (guint i = 0; i < columns->names->len; i++)
        vops_print_csv_string(g_string_append_c(header, ','), columns->names->pdata[i]);
    g_free(columns->header);
    columns->header = g_string_free(g_string_append_c(header, '\n'), FALSE);
}

/* With its line end, if it has one. NULL unless it is the header of a log. */
static char *read_earlier_header(const char *path)
{
    const gboolean is_file = !g_str_equal(path, "-") && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    FILE *file = is_file ? fopen(path, "re") : NULL;
    if (!file)
        return NULL;
    char *line = NULL;
    const gboolean is_log =
        getline(&line, &(size_t){0}, file) > 0 && g_str_has_prefix(line, VOPS_BOX_CSV_COLUMNS);
    char *header = is_log ? g_utf8_make_valid(line, -1) : NULL;
    free(line);
    fclose(file);
    return header;
}

static void adopt_header(VopsCsvColumns *columns, const char *path, const char *header)
{
    columns->names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(VopsTable) table = vops_table_new(path, g_strdup(header), ',', NULL, NULL);
    if (table && vops_table_next(table))
        for (int column = VOPS_BOX_CSV_WIDTH; column < vops_table_width(table); column++)
            if (vops_box_column_may_follow(columns->names, vops_table_cell(table, column)))
                g_ptr_array_add(columns->names, g_strdup(vops_table_cell(table, column)));
    /* The log refuses a file whose header differs from this one. */
    make_header(columns);
}

VopsLog *vops_csv_columns_open_log(VopsCsvColumns *columns, const char *path, gboolean appends,
                                   GError **error)
{
    if (!appends)
        return vops_log_open(path, "", FALSE, error);
    g_autofree char *earlier = read_earlier_header(path);
    if (earlier && g_str_has_suffix(earlier, "\n"))
        adopt_header(columns, path, earlier);
    else /* The first write removes a header that a kill cut short. */
        columns->header = g_strconcat(earlier ? earlier : VOPS_BOX_CSV_COLUMNS, "\n", NULL);
    return vops_log_open(path, columns->header, TRUE, error);
}

/* Puts the field into the first empty column of its name, as a table may repeat a name. */
static gboolean place_cell(const GPtrArray *names, GPtrArray *cells, VopsField field)
{
    for (guint i = 0; i < cells->len; i++) {
        if (!cells->pdata[i] && g_str_equal(names->pdata[i], field.name)) {
            cells->pdata[i] = (char *)field.value;
            return TRUE;
        }
    }
    return FALSE;
}

/* Empties the cells, and gives the fields that belong in them. */
static const VopsFields *begin_row(const GPtrArray *names, GPtrArray *cells,
                                   const VopsLoggedFrame *frame, guint index)
{
    static const VopsFields none;
    g_ptr_array_set_size(cells, 0);
    g_ptr_array_set_size(cells, (int)names->len);
    const VopsFields *fields = &vops_logged_details(frame, index)->fields;
    return fields->format == VOPS_FIELDS_CSV ? fields : &none;
}

void vops_csv_columns_settle(VopsCsvColumns *columns, const VopsLoggedFrame *frame, VopsLog *log)
{
    if (columns->names)
        return;
    GPtrArray *names = columns->names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    for (guint i = 0; i < frame->n_boxes; i++) {
        const VopsFields *fields = begin_row(names, cells, frame, i);
        for (VopsField field = {0}; vops_fields_next(fields, &field);)
            if (!place_cell(names, cells, field) && vops_box_column_may_follow(names, field.name))
                g_ptr_array_add(names, g_strdup(field.name));
    }
    make_header(columns);
    vops_log_set_header(log, columns->header);
}

void vops_csv_columns_print(const VopsCsvColumns *columns, GString *out,
                            const VopsLoggedFrame *frame, VopsLosses *losses)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    g_autoptr(GString) start = vops_csv_row_start(frame);
    for (guint i = 0; i < frame->n_boxes; i++) {
        const VopsFields *fields = begin_row(columns->names, cells, frame, i);
        for (VopsField field = {0}; vops_fields_next(fields, &field);)
            if (!place_cell(columns->names, cells, field) && *field.value)
                vops_losses_note_field(losses, field.name);
        vops_print_csv_box(out, start->str, &frame->boxes[i]);
        for (guint column = 0; column < cells->len; column++)
            vops_print_csv_string(g_string_append_c(out, ','),
                                  cells->pdata[column] ? cells->pdata[column] : "");
        g_string_append_c(out, '\n');
    }
}

void vops_csv_columns_clear(VopsCsvColumns *columns)
{
    g_clear_pointer(&columns->names, g_ptr_array_unref);
    g_clear_pointer(&columns->header, g_free);
}
