/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The class numbers that a writer gives to labels. */
#pragma once

#include "model/classes.h"
#include "model/datasetinfo.h"

#define VOPS_UNLABELLED "object"

typedef struct VopsClassNumbers {
    GPtrArray *labels;   /* interned, by number; NULL where there is none */
    GHashTable *numbers; /* the other way, from the quark */
    gboolean has_table;  /* no other named class is allowed */
    gboolean has_names;  /* some label is not a number */
    int first;           /* the lowest number that a new label may get; -1 = it gets none */
    const char *advice;  /* ends the error about two labels with one number */
} VopsClassNumbers;

/* The table may be NULL. */
void vops_class_numbers_init(VopsClassNumbers *classes, const VopsClasses *table, int first);
void vops_class_numbers_clear(VopsClassNumbers *classes);

void vops_class_numbers_set(VopsClassNumbers *classes, int number, const char *label);

/* Lists all the categories of a data set, unless there is a table. With keeps_ids each gets its own
 * id where that is free. */
void vops_class_numbers_adopt(VopsClassNumbers *classes, const VopsDataSetInfo *data_set,
                              gboolean keeps_ids);

/* A label that is a number is its own class. Any other is looked up in the table, or with none gets
 * the next number. */
gboolean vops_class_number_of(VopsClassNumbers *classes, GQuark label, int *number, GError **error);
