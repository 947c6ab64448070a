/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds class names by their looks in a file that may not be valid YAML. Hand-typed files with
 * tabs, uneven indentation, "0:name" or a fault under another key are accepted. Add no more such
 * forms. */
#pragma once

#include <glib.h>

/* The keys that may hold the names. Earlier ones win. */
#define VOPS_YAML_NAME_KEYS "names|classnames|classes|labels"

/* Where the first item or the opening bracket stands; NULL if the text has no such list. */
const char *vops_yaml_find_loose_names(const char *text);

/* That list alone, as YAML with each item on its old line; NULL if there is none. */
char *vops_yaml_tidy_loose_names(const char *text);
