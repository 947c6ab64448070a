/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Class names in YAML: a list that stands alone, or what is under "names:" in YOLO's data.yaml. */
#pragma once

#include <glib.h>

typedef struct VopsYamlName {
    char *name;
    gint64 id; /* -1 in a list */
    int line;
} VopsYamlName;

gboolean vops_yaml_has_names(const char *text);

/* An array of VopsYamlName, from such a text. NULL on failure. */
GArray *vops_yaml_names_parse(const char *path, const char *text, GError **error);
