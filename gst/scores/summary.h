/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The results of the scores, in a form that the JSON report, the messages, the terminal's table and
 * the web page can all show. */
#pragma once

#include <glib.h>

typedef enum VopsUnit {
    VOPS_SHARE,  /* from 0 to 1; the web page shows it in per cent */
    VOPS_AMOUNT, /* such as a distance */
    VOPS_COUNT,
} VopsUnit;

/* The texts are constants. */
typedef struct VopsFigure {
    const char *key;   /* in JSON, and with hyphens in messages; NULL ends a list */
    const char *title; /* for people */
    VopsUnit unit;
} VopsFigure;

typedef struct VopsHeadline {
    VopsFigure figure;
    double value; /* NaN if there is none */
} VopsHeadline;

/* One more column in the table of classes. */
typedef struct VopsClassColumn {
    VopsFigure figure;
    double *values; /* by class id */
} VopsClassColumn;

/* A table of the score's own, such as one with a row for each video. In JSON it is a list of
 * objects, each with a "name" and the keys of the columns. */
typedef struct VopsScoreTable {
    const char *key, *title; /* such as "videos" and "Videos" */
    const char *note;        /* a sentence that explains it on the web page */
    const char *name_title;  /* above the names, such as "video" */
    const VopsFigure *columns;
    /* The summary fills in the rest. */
    int width;
    GPtrArray *names;
    GArray *values; /* double, row by row */
} VopsScoreTable;

typedef struct VopsSummary {
    /* FALSE when only the headlines are shown, which may happen for every frame. */
    gboolean wants_details;
    GArray *headlines;     /* VopsHeadline */
    GArray *class_columns; /* VopsClassColumn */
    GPtrArray *tables;     /* VopsScoreTable */
} VopsSummary;

VopsSummary *vops_summary_new(gboolean wants_details);
void vops_summary_free(VopsSummary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VopsSummary, vops_summary_free)

void vops_summary_add_headline(VopsSummary *summary, VopsFigure figure, double value);

/* Gives the values to fill in, which begin as NaN. classes is the totals' number of classes. */
double *vops_summary_add_class_column(VopsSummary *summary, VopsFigure figure, int classes);

/* Copies the layout, and gives the table to add rows to. */
VopsScoreTable *vops_summary_add_table(VopsSummary *summary, const VopsScoreTable *layout);
void vops_score_table_add_row(VopsScoreTable *table, const char *name, const double *values);

static inline double vops_score_table_at(const VopsScoreTable *table, guint row, int column)
{
    return g_array_index(table->values, double, row * table->width + column);
}
