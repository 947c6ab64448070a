/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One frame's region sums as lines of JSON or CSV. */
#pragma once

#include "model/classes.h"
#include "model/zones.h"

/* Where and when a frame was seen. Each text may be NULL. */
typedef struct VopsSumStamp {
    const char *source;
    const char *time, *clock; /* both or neither */
} VopsSumStamp;

/* What is in the zones. An array is NULL if that was not counted on this frame. */
typedef struct VopsOccupancy {
    GArray *class_areas;  /* of VopsClassArea */
    VopsClasses *classes; /* with class_areas */
    GArray *box_counts;   /* of VopsBoxCount */
    GStrv box_labels;     /* with box_counts */
} VopsOccupancy;

typedef struct VopsSumTable {
    guint64 frame;
    guint64 pts;      /* G_MAXUINT64 = none */
    const char *name; /* may be NULL */
    VopsSumStamp stamp;
    int items, channels;
    guint n_boxes;
    const char *const *channel_names;
    gboolean is_integer;                    /* the samples are */
    const VopsBox *boxes;                   /* for their labels and ids */
    const VopsRect *pixels;                 /* the bounds of those that were summed */
    const gint32 *areas;                    /* how many they were */
    const double *sums, *means, *variances; /* [item][box][channel]; variances may be NULL */
    VopsOccupancy occupancy;
    gboolean has_same_boxes; /* and pixels as the last table that the printer was given */
} VopsSumTable;

/* JSON has a line for each item. CSV has a row for each channel, class and label of each box, so
 * that the columns stay when the caps change. */
typedef enum VopsSumLogKind {
    VOPS_SUMLOG_JSON,
    VOPS_SUMLOG_CSV, /* has no columns for the stamp */
    VOPS_SUMLOG_STAMPED_CSV,
} VopsSumLogKind;

/* Static text, which is empty for JSON. */
const char *vops_sum_log_header(VopsSumLogKind kind);

typedef struct VopsSumPrinter VopsSumPrinter;

VopsSumPrinter *vops_sum_printer_new(VopsSumLogKind kind);
void vops_sum_printer_free(VopsSumPrinter *printer);

/* The lines last until the next call. */
const GString *vops_sum_printer_print(VopsSumPrinter *printer, const VopsSumTable *table);
