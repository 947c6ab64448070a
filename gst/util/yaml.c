/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/yaml.h"

#include <yaml.h>

#include "util/text.h"

struct VopsYaml {
    int line;
    char *text;          /* of a scalar */
    GPtrArray *children; /* a list's items, or a map's keys and values in turn */
    gboolean is_map;
    GPtrArray *owned; /* Aliases share nodes, so the root owns all the others. */
};

/* libyaml can build a tree itself, but with no limit on depth, and its time grows with the square
 * of the depth. */
typedef struct Builder {
    VopsYaml *root;
    VopsYaml *open[VOPS_MAX_NESTING];
    int depth;
    gboolean is_in_later_document;
    GHashTable *anchors; /* from a name to its node */
} Builder;

static void add_child(Builder *builder, VopsYaml *node)
{
    g_assert(builder->depth > 0); /* Only the root has no parent. */
    g_ptr_array_add(builder->open[builder->depth - 1]->children, node);
}

static VopsYaml *add_node(Builder *builder, const yaml_event_t *event, const yaml_char_t *anchor)
{
    VopsYaml *node = g_new0(VopsYaml, 1);
    node->line = (int)event->start_mark.line + 1;
    if (builder->root) {
        g_ptr_array_add(builder->root->owned, node);
        add_child(builder, node);
    } else {
        builder->root = node;
        node->owned = g_ptr_array_new_with_free_func((GDestroyNotify)vops_yaml_free);
    }
    if (anchor)
        g_hash_table_insert(builder->anchors, g_strdup((const char *)anchor), node);
    return node;
}

static gboolean is_empty_scalar(const yaml_event_t *event)
{
    return event->type == YAML_SCALAR_EVENT && event->data.scalar.length == 0 &&
           event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
}

static void add_scalar(Builder *builder, const yaml_event_t *event)
{
    VopsYaml *node = add_node(builder, event, event->data.scalar.anchor);
    if (!is_empty_scalar(event))
        node->text = g_strdup((const char *)event->data.scalar.value);
}

/* Like the two below, it gives a description of the fault, or NULL. */
static const char *open_container(Builder *builder, const yaml_event_t *event,
                                  const yaml_char_t *anchor)
{
    if (builder->depth == VOPS_MAX_NESTING)
        return "it is nested deeper than the limit of " G_STRINGIFY(VOPS_MAX_NESTING) " levels";
    VopsYaml *node = add_node(builder, event, anchor);
    node->children = g_ptr_array_new();
    node->is_map = event->type == YAML_MAPPING_START_EVENT;
    builder->open[builder->depth++] = node;
    return NULL;
}

static const char *add_alias(Builder *builder, const yaml_char_t *anchor)
{
    VopsYaml *node = g_hash_table_lookup(builder->anchors, anchor);
    if (!node)
        return "an alias refers to no anchor; put a text that begins with * in quotes";
    for (int depth = 0; depth < builder->depth; depth++)
        if (builder->open[depth] == node)
            return "an alias stands inside its own anchor";
    add_child(builder, node);
    return NULL;
}

static const char *take_event(Builder *builder, const yaml_event_t *event)
{
    /* ROS ends each message that it prints with "---", which begins an empty document. */
    if (builder->is_in_later_document) {
        builder->is_in_later_document = FALSE;
        return is_empty_scalar(event) ? NULL : "a second document begins";
    }
    switch (event->type) {
    case YAML_DOCUMENT_START_EVENT:
        builder->is_in_later_document = builder->root != NULL;
        return NULL;
    case YAML_SCALAR_EVENT:
        add_scalar(builder, event);
        return NULL;
    case YAML_ALIAS_EVENT:
        return add_alias(builder, event->data.alias.anchor);
    case YAML_SEQUENCE_START_EVENT:
        return open_container(builder, event, event->data.sequence_start.anchor);
    case YAML_MAPPING_START_EVENT:
        return open_container(builder, event, event->data.mapping_start.anchor);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        builder->depth--;
        return NULL;
    case YAML_STREAM_END_EVENT:
        return builder->root ? NULL : "it is empty";
    default:
        return NULL;
    }
}

static gboolean refuse(const char *path, int line, const char *fault, GError **error)
{
    return vops_text_fail(error, path, line, "it cannot be read as YAML (%s)", fault);
}

static gboolean build(Builder *builder, yaml_parser_t *parser, const char *path, GError **error)
{
    for (gboolean is_done = FALSE; !is_done;) {
        yaml_event_t event;
        /* A fault in a character comes with no line. */
        if (!yaml_parser_parse(parser, &event))
            return refuse(
                path, parser->error == YAML_READER_ERROR ? 0 : (int)parser->problem_mark.line + 1,
                parser->problem ? parser->problem : "there is too little memory", error);
        const char *fault = take_event(builder, &event);
        const int line = (int)event.start_mark.line + 1;
        is_done = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
        if (fault)
            return refuse(path, line, fault, error);
    }
    return TRUE;
}

/* OpenCV begins its files with "%YAML:1.0", which is not YAML. This gives a copy in which that line
 * is a comment, or NULL if the text has no such line. */
static char *without_opencv_directive(const char *text)
{
    const char *start = text + strspn(text, " \n");
    while (*start == '#') {
        start += strcspn(start, "\n");
        start += strspn(start, " \n");
    }
    if (!g_str_has_prefix(start, "%YAML:"))
        return NULL;
    char *copy = g_strdup(text);
    copy[start - text] = '#';
    return copy;
}

VopsYaml *vops_yaml_parse(const char *path, const char *text, GError **error)
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser)) {
        refuse(path, 0, "there is too little memory", error);
        return NULL;
    }
    g_autofree char *mended = without_opencv_directive(text);
    text = mended ? mended : text;
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    Builder builder = {.anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    if (!build(&builder, &parser, path, error))
        g_clear_pointer(&builder.root, vops_yaml_free);
    g_hash_table_unref(builder.anchors);
    yaml_parser_delete(&parser);
    return builder.root;
}

void vops_yaml_free(VopsYaml *root)
{
    if (!root)
        return;
    g_clear_pointer(&root->owned, g_ptr_array_unref);
    g_clear_pointer(&root->children, g_ptr_array_unref);
    g_free(root->text);
    g_free(root);
}

int vops_yaml_line(const VopsYaml *node)
{
    return node->line;
}

const char *vops_yaml_text(const VopsYaml *node)
{
    return node ? node->text : NULL;
}

guint vops_yaml_length(const VopsYaml *node)
{
    return node && node->children ? node->children->len / (node->is_map ? 2 : 1) : 0;
}

const VopsYaml *vops_yaml_item(const VopsYaml *node, guint index)
{
    if (index >= vops_yaml_length(node))
        return NULL;
    return node->children->pdata[node->is_map ? 2 * index + 1 : index];
}

const char *vops_yaml_key(const VopsYaml *map, guint index)
{
    if (index >= vops_yaml_length(map) || !map->is_map)
        return NULL;
    /* YAML also allows a list or a map as a key. */
    const char *key = vops_yaml_text(map->children->pdata[2 * (gsize)index]);
    return key ? key : "";
}

const VopsYaml *vops_yaml_member(const VopsYaml *map, const char *key)
{
    for (guint i = vops_yaml_length(map); i-- > 0;)
        if (g_strcmp0(vops_yaml_key(map, i), key) == 0)
            return vops_yaml_item(map, i);
    return NULL;
}
