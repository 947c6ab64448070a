/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a table parts its cells and spells its numbers, worked out from its text. */
#pragma once

#include <glib.h>

typedef struct VopsDialect {
    char separator;          /* ' ' stands for any run of spaces and tabs */
    char decimal;            /* '.' or ','; 0 if no number in the text shows which */
    gboolean has_both_marks; /* as decimal ones; decimal is then 0 */
} VopsDialect;

/* Whether a column may have that name. */
typedef gboolean (*VopsKnowsName)(const char *name);

/* The separator is the given one, unless that is 0. Then it comes from a first line such as
 * "sep=;", as spreadsheets write it; or else from a header with known names; or else from most of
 * the rows. Steps over such a first line. knows may be NULL. */
VopsDialect vops_dialect_detect(const char **text, char separator, VopsKnowsName knows);

typedef enum VopsSpelling {
    VOPS_SPELLING_NUMBER,
    VOPS_SPELLING_OTHER,
    VOPS_SPELLING_AMBIGUOUS, /* such as 1,234, or 1.234 between semicolons */
} VopsSpelling;

VopsSpelling vops_dialect_number(const VopsDialect *dialect, const char *cell, double *value);
