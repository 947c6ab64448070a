/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame's boxes as the text of a log, and the pieces that the other writers share with it. Each
 * function appends. */
#pragma once

#include "formats/boxes/loggedframe.h"
#include "util/printnumber.h"

enum {
    VOPS_PIXEL_DECIMALS = 4,
    VOPS_CONFIDENCE_DECIMALS = 6,
};

/* These three print a value after a piece of text. */
static inline void vops_print_int_after(GString *out, const char *before, gint64 value)
{
    vops_print_int(g_string_append(out, before), value);
}

static inline void vops_print_fixed_after(GString *out, const char *before, double value,
                                          int decimals)
{
    vops_print_fixed(g_string_append(out, before), value, decimals, "");
}

static inline void vops_print_string_after(GString *out, const char *before, const char *text)
{
    vops_print_json_string(g_string_append(out, before), text);
}

/* With a point even when it is whole, so that typed readers see one type in the column. */
void vops_print_coordinate(GString *out, const char *before, double value);

/* x,y,w,h */
void vops_print_sides(GString *out, const char *before, const VopsBox *box);

/* If described is not NULL, the shapes are printed too. It is a set of the labels whose skeletons
 * have been printed. */
void vops_print_jsonl_frame(GString *out, const VopsLoggedFrame *frame, GHashTable *described);
void vops_print_csv_frame(GString *out, const VopsLoggedFrame *frame);

/* The cells that all rows of a frame begin with, and then a row's fixed cells with no line end. */
GString *vops_csv_row_start(const VopsLoggedFrame *frame);
void vops_print_csv_box(GString *out, const char *start, const VopsBox *box);

/* A class of -1 is none. */
void vops_print_mot_box(GString *out, const VopsLoggedFrame *frame, guint index, int class_number,
                        gboolean keeps_fields);
