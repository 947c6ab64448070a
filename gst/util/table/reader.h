/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tables as people and spreadsheets save them, read row by row.
 *
 * The cells may be parted by commas, semicolons, tabs, bars or spaces, and may be quoted. Numbers
 * may have decimal commas. Blank rows and # comments are passed over. Errors name the file and
 * line. */
#pragma once

#include "util/error.h"
#include "util/table/sniff.h"

#define VOPS_STRAY_QUOTE                                                                           \
    "a quote opens here and is closed only in a later row, which would be lost; remove it, or "    \
    "put the whole cell in quotes and write each quote inside it as \"\""

typedef struct VopsTable VopsTable;

/* Takes the text, which vops_text_load gave. The table stands before its first row. separator is
 * as in VopsTextOptions. knows recognises a header's names, and may be NULL. Gives NULL if a stray
 * quote would swallow a row. */
VopsTable *vops_table_new(const char *path, char *text, char separator, VopsKnowsName knows,
                          GError **error);
void vops_table_free(VopsTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VopsTable, vops_table_free)

/* Warns of the first cell that begins with a quote which is not closed. */
void vops_table_warn_of_quotes(const VopsTable *table, GError **warning);

/* Steps to the next row; FALSE at the end. */
gboolean vops_table_next(VopsTable *table);

/* Goes back to before the first row. */
void vops_table_rewind(VopsTable *table);

/* For a table of numbers, before the first step: passes over the title rows, and keeps as the
 * header the one with known names, else the last that is no comment. Data begins
 * with the first row that starts with a number, holds two, or seems meant to. */
void vops_table_skip_titles(VopsTable *table);

/* After that, goes back to stand on the first row of data. */
void vops_table_return_to_data(VopsTable *table);

/* Makes the present row the header. Its repeats further down are passed over. */
void vops_table_take_header(VopsTable *table);

/* The header's cells, ending with NULL; NULL if there is no header. */
const char *const *vops_table_header(const VopsTable *table);

/* The column that has one of the names (see vops_text_is_named; earlier names win), or -1. */
int vops_table_column(const VopsTable *table, const char *names);

/* 0 if there is no header. */
int vops_table_header_width(const VopsTable *table);

/* What follows a bracket in the column's name, or stands in a row of units; else "". */
const char *vops_table_unit(const VopsTable *table, int column);

/* The line that the header stands on. */
int vops_table_header_line(const VopsTable *table);
const char *vops_table_path(const VopsTable *table);

/* Of the present row: its number in the file, from 1, and its cells less the empty last ones. */
int vops_table_line(const VopsTable *table);
int vops_table_width(const VopsTable *table);

/* Likewise: its cells with the empty last ones, and how it stands in the file. */
int vops_table_written_width(const VopsTable *table);
gboolean vops_table_lacks_line_end(const VopsTable *table);
gboolean vops_table_follows_blank(const VopsTable *table);

/* With no quotes or spaces around it; "" for a column that the row lacks, -1 included. */
const char *vops_table_cell(const VopsTable *table, int column);

/* ',', ';', '\t', '|' or ' ' */
char vops_table_separator(const VopsTable *table);

/* The cell as a finite number. error may be NULL, to ask whether it is one. */
gboolean vops_table_number(const VopsTable *table, int column, double *value, GError **error);
gboolean vops_table_is_number(const VopsTable *table, int column);
gboolean vops_table_integer(const VopsTable *table, int column, gint64 *value, GError **error);

/* Sets an error about the present row, and gives FALSE. */
#define vops_table_fail(...) vops_table_fail_at(GST_VOPS_HERE, __VA_ARGS__)
gboolean vops_table_fail_at(GstVopsOrigin origin, const VopsTable *table, GError **error,
                            const char *format, ...) G_GNUC_PRINTF(4, 5);
