/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Numbers and names as text: fast, and the same in every locale. */
#pragma once

#include <glib.h>

enum {
    VOPS_NUMBER_ROOM = 48 /* the bytes that writing any number may touch */
};

/* For many numbers in a row. Makes room for so many more bytes, and gives the place to write them.
 * vops_print_close takes in what was written, up to end. */
char *vops_print_open(GString *out, gsize room);
void vops_print_close(GString *out, char *end);

/* As the vops_print_ functions below. They give the end of the text, which has no terminator, and
 * is empty for a value that is not finite. */
char *vops_put_fixed(char *to, double value, int decimals);
char *vops_put_real(char *to, double value);

void vops_print_int(GString *out, gint64 value);

/* With at most so many decimals and no trailing zeros, for a value whose precision is known, such
 * as a coordinate or the mean of integers. A value that is not finite prints as missing. */
void vops_print_fixed(GString *out, double value, int decimals, const char *missing);

/* With at least 9 significant digits at any magnitude; whole numbers up to 2^53 are exact. */
void vops_print_real(GString *out, double value, const char *missing);

/* Quoted and escaped. Bytes that are not UTF-8 are replaced. */
void vops_print_json_string(GString *out, const char *text);

/* Quoted where needed, and never read as a formula by a spreadsheet. */
void vops_print_csv_string(GString *out, const char *text);
