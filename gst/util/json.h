/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* JSON from users' files, as a tree whose getters take any node.
 *
 * A large file is nearly all records: the objects and arrays inside the outermost array, or inside
 * an array of the outermost object. The parser checks each record, but notes only where it begins.
 * vops_json_item builds a record when it is first asked for, and vops_json_unload frees it again.
 * So the text must live as long as the tree does. */
#pragma once

#include "util/text.h"

typedef struct VopsJson VopsJson;

/* Parses the object or array at *text, and steps past it. *line is the line that *text is on. */
VopsJson *vops_json_parse_next(const char *path, const char **text, int *line, GError **error);

/* The text must hold one object or array. */
VopsJson *vops_json_parse(const char *path, const char *text, GError **error);

/* A long array of the outermost object, whose items are wanted one at a time. */
typedef struct VopsJsonList {
    const char *key;
    /* Gets each item in order. The item is freed when this returns. */
    void (*take)(VopsJson *item, gpointer data);
    gpointer data;
    /* An object or array under this key is left out, at any depth. It may be NULL. */
    const char *unneeded_key;
} VopsJsonList;

/* The same, but it hands over the list's items as it meets them, so that they are read only once.
 * That array is empty in the tree. Items may have been handed over even if the parser then fails.
 */
VopsJson *vops_json_parse_list(const char *path, const char *text, const VopsJsonList *list,
                               GError **error);

void vops_json_free(VopsJson *root);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VopsJson, vops_json_free)

/* The line on which the value begins. */
int vops_json_line(const VopsJson *node);

/* Each getter gives NULL, 0 or FALSE if the node is NULL or of another type. */

/* A null member counts as missing. If a key is repeated, its last value counts. */
VopsJson *vops_json_member(const VopsJson *object, const char *key);

/* An object's keys in the order of the file, ending with NULL. */
const char *const *vops_json_keys(const VopsJson *object);

/* Gives the node itself if it is an array. */
VopsJson *vops_json_array(VopsJson *node);
guint vops_json_length(const VopsJson *array);

/* Gives NULL for an index past the end. */
VopsJson *vops_json_item(VopsJson *array, guint index);

/* Frees what the item holds if it is a record, with every string that a getter took from it. Call
 * it after each item of an array that may be long. */
void vops_json_unload(VopsJson *array, guint index);

const char *vops_json_string(const VopsJson *node);
gboolean vops_json_boolean(const VopsJson *node, gboolean *value);

/* These also take a number that was written as a string. */
gboolean vops_json_number(const VopsJson *node, double *value);
gboolean vops_json_integer(const VopsJson *node, gint64 *value);

/* A string or a whole number as text, for ids and labels, which come as either. */
char *vops_json_to_text(const VopsJson *node);

/* Appends the value as strict JSON on one line. A NULL node is null. */
void vops_json_print(GString *out, VopsJson *node);
