/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Users' text files, however their editor saved them. */
#pragma once

#include "util/error.h"

#define VOPS_MAX_TEXT_BYTES (1 << 30)
#define VOPS_MAX_NESTING 64 /* levels of JSON, XML or YAML */

/* What the user says of a text file. All zeros mean that nothing is said. */
typedef struct VopsTextOptions {
    const char *encoding; /* a name that iconv knows; NULL = UTF-8, UTF-16 or Windows-1252 */
    char separator;       /* between a table's cells; 0 = found from the text */
    GError **warning;     /* tells of the first file that is taken for Windows-1252; may be NULL */
} VopsTextOptions;

/* The file as UTF-8 with no byte order mark and with \n between its lines. A binary file, or one
 * past the limit, is an error. */
char *vops_text_load(const char *path, const VopsTextOptions *options, GError **error);

/* Fails if the system cannot convert from that encoding. */
gboolean vops_text_check_encoding(const char *name, GError **error);

/* The first character that is no space; 0 if there is none. */
char vops_text_first_char(const char *text);

/* Sets an error that begins with the file and, unless it is 0, the line. Gives FALSE. */
#define vops_text_fail(...) vops_text_fail_at(GST_VOPS_HERE, __VA_ARGS__)
gboolean vops_text_fail_at(GstVopsOrigin origin, GError **error, const char *path, int line,
                           const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Likewise for a warning, which is added to any that is there. warning may be NULL. */
void vops_text_warn(GError **warning, const char *path, int line, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Whether a column's name or a key is one of the names, which are given as "xmin|left". Letter
 * case, spaces, punctuation and a unit in brackets do not count: "X min (px)" is xmin. */
gboolean vops_text_is_named(const char *text, const char *names);

/* Likewise for one name, but with one letter added, left out, changed or swapped with the next. */
gboolean vops_text_is_misspelt(const char *text, const char *name);

/* Which of the texts, which end with NULL, has one of the names, or -1. Earlier names win. */
int vops_text_find_named(const char *const *texts, const char *names);

/* Reads a whole text as one finite decimal number with a point. */
gboolean vops_text_to_number(const char *text, double *value);
