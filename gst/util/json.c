#include "util/json.h"

#include <math.h>

#include "util/jsonscan.h"
#include "util/text.h"

static void note_line(JsonParser *parser, G_GNUC_UNUSED gpointer cause, guint *line)
{
    *line = json_parser_get_current_line(parser);
}

/* The parser's message, less the place that it puts first. */
static const char *cause_of(const GError *error)
{
    const char *cause = strstr(error->message, ": ");
    return cause ? cause + 2 : error->message;
}

static void skip_spaces(const char **text, int *line)
{
    for (; g_ascii_isspace(**text); ++*text)
        *line += **text == '\n';
}

JsonNode *vops_json_parse_next(const char *path, const char **text, int *line, GError **error)
{
    skip_spaces(text, line);
    const char *start = *text;
    const int first_line = *line;
    if (*start != '[' && *start != '{') {
        vops_text_fail(error, path, *line, "a JSON object or array must begin here");
        return NULL;
    }
    const char *end = start, *fault = vops_json_scan(&end);
    for (const char *c = start; (c = memchr(c, '\n', end - c)); c++)
        ++*line;
    if (fault) {
        vops_text_fail(error, path, *line, "%s", fault);
        return NULL;
    }
    g_autoptr(JsonParser) parser = json_parser_new();
    g_autoptr(GError) cause = NULL;
    guint bad_line = 1;
    g_signal_connect(parser, "error", G_CALLBACK(note_line), &bad_line);
    if (!json_parser_load_from_data(parser, start, end - start, &cause) ||
        !json_parser_get_root(parser)) {
        vops_text_fail(error, path, first_line + (int)MAX(bad_line, 1) - 1, "it is not JSON (%s)",
                       cause ? cause_of(cause) : "there is no value");
        return NULL;
    }
    *text = end;
    skip_spaces(text, line);
    return json_node_ref(json_parser_get_root(parser));
}

JsonNode *vops_json_parse(const char *path, const char *text, GError **error)
{
    int line = 1;
    g_autoptr(JsonNode) root = vops_json_parse_next(path, &text, &line, error);
    if (root && *text) {
        vops_text_fail(error, path, line, "there is more after the end of the JSON");
        return NULL;
    }
    return g_steal_pointer(&root);
}

JsonNode *vops_json_member(JsonNode *object, const char *key)
{
    JsonNode *member = object && JSON_NODE_HOLDS_OBJECT(object)
                           ? json_object_get_member(json_node_get_object(object), key)
                           : NULL;
    return member && !JSON_NODE_HOLDS_NULL(member) ? member : NULL;
}

JsonArray *vops_json_array(JsonNode *node)
{
    return node && JSON_NODE_HOLDS_ARRAY(node) ? json_node_get_array(node) : NULL;
}

static gboolean holds(JsonNode *node, GType type)
{
    return node && JSON_NODE_HOLDS_VALUE(node) && json_node_get_value_type(node) == type;
}

const char *vops_json_string(JsonNode *node)
{
    return holds(node, G_TYPE_STRING) ? json_node_get_string(node) : NULL;
}

gboolean vops_json_number(JsonNode *node, double *value)
{
    if (holds(node, G_TYPE_DOUBLE) || holds(node, G_TYPE_INT64)) {
        *value = json_node_get_double(node);
        return isfinite(*value);
    }
    return holds(node, G_TYPE_STRING) && vops_text_to_number(json_node_get_string(node), value);
}

gboolean vops_json_integer(JsonNode *node, gint64 *value)
{
    double number;
    if (holds(node, G_TYPE_INT64))
        *value = json_node_get_int(node);
    else if (vops_json_number(node, &number) && number == floor(number) && fabs(number) <= 0x1p53)
        *value = (gint64)number;
    else
        return FALSE;
    return TRUE;
}

char *vops_json_to_text(JsonNode *node)
{
    gint64 number;
    if (holds(node, G_TYPE_STRING))
        return json_node_dup_string(node);
    return vops_json_integer(node, &number) ? g_strdup_printf("%" G_GINT64_FORMAT, number) : NULL;
}
