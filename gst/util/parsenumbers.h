/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Numbers as people type and save them, in any locale. */
#pragma once

#include <glib.h>

/* Finite numbers with commas or spaces between them, as in a property. An error quotes the part
 * that is no number. Gives an array of double, which may be empty. */
GArray *vops_numbers_parse(const char *text, GError **error);

/* Rows of those, all as long, with semicolons or line ends between them. */
GArray *vops_numbers_parse_rows(const char *text, int *width, int *height, GError **error);
