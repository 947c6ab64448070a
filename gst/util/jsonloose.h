/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rewrites the loose spellings that visionops accepts as strict JSON, which is all that YAJL reads.
 * They are single quotes (as Python prints a dictionary), C's block comments, \' and control
 * characters in strings, and numbers such as .5 and 1. The list is closed: add no more. */
#pragma once

#include <glib.h>

/* Appends the object or array at *text to strict, on as many lines, and steps past it. Gives NULL,
 * or stops at a fault and describes it. Most faults are left for the parser to find. */
const char *vops_json_make_strict(const char **text, GString *strict);
