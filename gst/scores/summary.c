/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "scores/summary.h"

#include <math.h>

static void clear_column(gpointer item)
{
    g_free(((VopsClassColumn *)item)->values);
}

static void free_table(gpointer item)
{
    VopsScoreTable *table = item;
    g_ptr_array_unref(table->names);
    g_array_unref(table->values);
    g_free(table);
}

VopsSummary *vops_summary_new(gboolean wants_details)
{
    VopsSummary *summary = g_new(VopsSummary, 1);
    *summary = (VopsSummary){wants_details, g_array_new(FALSE, FALSE, sizeof(VopsHeadline)),
                             g_array_new(FALSE, FALSE, sizeof(VopsClassColumn)),
                             g_ptr_array_new_with_free_func(free_table)};
    g_array_set_clear_func(summary->class_columns, clear_column);
    return summary;
}

void vops_summary_free(VopsSummary *summary)
{
    g_array_unref(summary->headlines);
    g_array_unref(summary->class_columns);
    g_ptr_array_unref(summary->tables);
    g_free(summary);
}

void vops_summary_add_headline(VopsSummary *summary, VopsFigure figure, double value)
{
    const VopsHeadline headline = {figure, value};
    g_array_append_val(summary->headlines, headline);
}

double *vops_summary_add_class_column(VopsSummary *summary, VopsFigure figure, int classes)
{
    const VopsClassColumn column = {figure, g_new(double, classes)};
    for (int id = 0; id < classes; id++)
        column.values[id] = NAN;
    g_array_append_val(summary->class_columns, column);
    return column.values;
}

VopsScoreTable *vops_summary_add_table(VopsSummary *summary, const VopsScoreTable *layout)
{
    VopsScoreTable *table = g_memdup2(layout, sizeof *layout);
    for (table->width = 0; table->columns[table->width].key;)
        table->width++;
    table->names = g_ptr_array_new_with_free_func(g_free);
    table->values = g_array_new(FALSE, FALSE, sizeof(double));
    g_ptr_array_add(summary->tables, table);
    return table;
}

void vops_score_table_add_row(VopsScoreTable *table, const char *name, const double *values)
{
    g_ptr_array_add(table->names, g_strdup(name));
    g_array_append_vals(table->values, values, table->width);
}
