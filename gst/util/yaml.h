/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* YAML from users' files, read by libyaml into a tree whose getters take any node.
 *
 * A node is a scalar, a list or a map. Scalars keep their text, so "no" and "007" stay as they were
 * written. Tags are ignored, and an alias gives the very node that it refers to. */
#pragma once

#include <glib.h>

typedef struct VopsYaml VopsYaml;

/* The text must hold one document. Errors name the file and the line. */
VopsYaml *vops_yaml_parse(const char *path, const char *text, GError **error);
void vops_yaml_free(VopsYaml *root);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VopsYaml, vops_yaml_free)

/* The line on which the node begins. */
int vops_yaml_line(const VopsYaml *node);

/* Each getter gives NULL, 0 or FALSE if the node is NULL or of another type. */

/* A scalar's text. A key or a dash with nothing after it has none. */
const char *vops_yaml_text(const VopsYaml *node);

/* These take a list or a map, whose items are its values in the order of the file. */
guint vops_yaml_length(const VopsYaml *node);
const VopsYaml *vops_yaml_item(const VopsYaml *node, guint index);

/* The key of a map's item. */
const char *vops_yaml_key(const VopsYaml *map, guint index);

/* If a key is repeated, its last value counts. */
const VopsYaml *vops_yaml_member(const VopsYaml *map, const char *key);
