/* JSON from users' files: JSON-GLib, with a limit on depth and with getters that take any node. */
#pragma once

#include <json-glib/json-glib.h>

#define VOPS_MAX_NESTING 64

/* Parses the value at *text, and steps past it. *line is the line that *text is on. */
JsonNode *vops_json_parse_next(const char *path, const char **text, int *line, GError **error);

/* The text must hold one value. */
JsonNode *vops_json_parse(const char *path, const char *text, GError **error);

/* Each gives NULL or FALSE if the node is NULL or of another type. A null member is no member. */
JsonNode *vops_json_member(JsonNode *object, const char *key);
JsonArray *vops_json_array(JsonNode *node);
const char *vops_json_string(JsonNode *node);

/* These also take a number that was written as a string. */
gboolean vops_json_number(JsonNode *node, double *value);
gboolean vops_json_integer(JsonNode *node, gint64 *value);

/* A string or a whole number as text, for ids and labels, which come as either. */
char *vops_json_to_text(JsonNode *node);
