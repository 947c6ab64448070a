/* A look over JSON before JSON-GLib sees it. That takes only one value, overflows the stack on a
 * deep one, aborts on some escapes, and misreads some numbers. */
#pragma once

#include <glib.h>

/* Steps past the array or object at *text, and gives NULL; or stops at a fault, and describes it.
 * Other faults are left to the parser. */
const char *vops_json_scan(const char **text);

/* An item of the outermost array, or of the array under a key of the outermost object. */
typedef struct VopsJsonItem {
    const char *key; /* may be NULL */
    guint number;    /* from 1; 0 = none */
} VopsJsonItem;

/* The line on which the item begins, in well-formed JSON that begins on first_line; 0 if there is
 * no such item. The parser keeps no lines. */
int vops_json_item_line(const char *text, int first_line, VopsJsonItem item);
