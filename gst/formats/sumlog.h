/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One frame's region sums as lines of JSON or CSV. */
#pragma once

#include <visionops/image.h>

#include "model/box.h"

typedef struct VopsSumTable {
    guint64 frame;
    guint64 pts;      /* G_MAXUINT64 = none */
    const char *name; /* may be NULL */
    int items, channels;
    guint n_boxes;
    const char *const *channel_names;
    gboolean is_integer;                    /* the samples are */
    const VopsBox *boxes;                   /* for their labels and ids */
    const VopsRect *pixels;                 /* that were summed */
    const double *sums, *means, *variances; /* [item][box][channel]; variances may be NULL */
    gboolean has_same_boxes; /* and pixels as the last table that the printer was given */
} VopsSumTable;

/* JSON has a line for each item. CSV has a row for each channel of each box, so that the columns
 * stay when the caps change. */
#define VOPS_SUMLOG_CSV_HEADER                                                                     \
    "frame,pts,name,item,roi,label,id,x,y,w,h,area,channel,sum,mean,variance\n"

typedef struct VopsSumPrinter VopsSumPrinter;

VopsSumPrinter *vops_sum_printer_new(gboolean is_csv);
void vops_sum_printer_free(VopsSumPrinter *printer);

/* The lines last until the next call. */
const GString *vops_sum_printer_print(VopsSumPrinter *printer, const VopsSumTable *table);
