/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/json.h"

#include <math.h>

#include "util/jsonloose.h"
#include "util/jsontree.h"
#include "util/printnumber.h"
#include "util/text.h"

typedef struct Root {
    VopsJson node;
    GString *strict; /* the text that its records point into, if the file's was loose; else NULL */
} Root;

static void skip_spaces(const char **text, int *line)
{
    for (; g_ascii_isspace(**text); ++*text)
        *line += **text == '\n';
}

/* As vops_json_tree_read, for a value that is not strict JSON. */
static char *read_loose(Root *root, VopsJsonPlace *place, VopsJsonReading *reading)
{
    const VopsJsonPlace start = *place;
    root->strict = g_string_new(NULL);
    const char *fault = vops_json_make_strict(&place->at, root->strict);
    if (fault) {
        for (const char *c = start.at; c < place->at; c++)
            place->line += *c == '\n';
        return g_strdup(fault);
    }
    VopsJsonPlace in_strict = {root->strict->str, start.line};
    char *syntax_fault = vops_json_tree_read(&root->node, &in_strict, reading);
    place->line = in_strict.line;
    return syntax_fault;
}

static VopsJson *parse_next(const char *path, const char **text, int *line,
                            const VopsJsonList *list, GError **error)
{
    skip_spaces(text, line);
    if (**text != '[' && **text != '{') {
        vops_text_fail(error, path, *line, "a JSON object or array must begin here%s",
                       **text ? "" : ", but the file is empty");
        return NULL;
    }
    Root *root = g_new0(Root, 1);
    VopsJsonPlace place = {*text, *line};
    VopsJsonReading reading = {.defers_records = TRUE, .list = list};
    g_autofree char *fault = vops_json_tree_read(&root->node, &place, &reading);
    if (fault) {
        g_free(fault);
        place = (VopsJsonPlace){*text, *line};
        fault = read_loose(root, &place, &reading);
    }
    if (fault) {
        vops_json_free(&root->node);
        vops_text_fail(error, path, place.line, "%s", fault);
        return NULL;
    }
    *text = place.at;
    *line = place.line;
    skip_spaces(text, line);
    return &root->node;
}

VopsJson *vops_json_parse_next(const char *path, const char **text, int *line, GError **error)
{
    return parse_next(path, text, line, NULL, error);
}

VopsJson *vops_json_parse(const char *path, const char *text, GError **error)
{
    return vops_json_parse_list(path, text, NULL, error);
}

VopsJson *vops_json_parse_list(const char *path, const char *text, const VopsJsonList *list,
                               GError **error)
{
    int line = 1;
    VopsJson *root = parse_next(path, &text, &line, list, error);
    if (root && *text) {
        vops_text_fail(error, path, line, "there is more after the end of the JSON");
        g_clear_pointer(&root, vops_json_free);
    }
    return root;
}

void vops_json_free(VopsJson *root)
{
    if (!root)
        return;
    vops_json_tree_clear(root);
    if (((Root *)root)->strict)
        g_string_free(((Root *)root)->strict, TRUE);
    g_free(root);
}

int vops_json_line(const VopsJson *node)
{
    return node->line;
}

static gboolean holds(const VopsJson *node, VopsJsonKind kind)
{
    return node && node->kind == kind;
}

VopsJson *vops_json_member(const VopsJson *object, const char *key)
{
    for (guint i = holds(object, VOPS_JSON_OBJECT) ? object->length : 0; i-- > 0;) {
        VopsJson *member = &object->items[i];
        if (g_str_equal(object->keys[i], key))
            return holds(member, VOPS_JSON_NULL) ? NULL : member;
    }
    return NULL;
}

const char *const *vops_json_keys(const VopsJson *object)
{
    return holds(object, VOPS_JSON_OBJECT) ? (const char *const *)object->keys : NULL;
}

VopsJson *vops_json_array(VopsJson *node)
{
    return holds(node, VOPS_JSON_ARRAY) ? node : NULL;
}

guint vops_json_length(const VopsJson *array)
{
    return holds(array, VOPS_JSON_ARRAY) ? array->length : 0;
}

static gboolean is_record(const VopsJson *node)
{
    return (holds(node, VOPS_JSON_ARRAY) || holds(node, VOPS_JSON_OBJECT)) && node->record;
}

static void load_record(VopsJson *node)
{
    const char *start = node->record;
    g_autofree char *fault =
        vops_json_tree_read(node, &(VopsJsonPlace){start, node->line}, &(VopsJsonReading){0});
    g_assert(!fault); /* The same parser has checked it before. */
    node->record = start;
}

VopsJson *vops_json_item(VopsJson *array, guint index)
{
    if (index >= vops_json_length(array))
        return NULL;
    VopsJson *item = &array->items[index];
    if (is_record(item) && !item->items)
        load_record(item);
    return item;
}

void vops_json_unload(VopsJson *array, guint index)
{
    if (index < vops_json_length(array) && is_record(&array->items[index]))
        vops_json_tree_clear(&array->items[index]);
}

const char *vops_json_string(const VopsJson *node)
{
    return holds(node, VOPS_JSON_STRING) ? node->string : NULL;
}

gboolean vops_json_boolean(const VopsJson *node, gboolean *value)
{
    if (holds(node, VOPS_JSON_BOOLEAN))
        *value = node->integer != 0;
    return holds(node, VOPS_JSON_BOOLEAN);
}

gboolean vops_json_number(const VopsJson *node, double *value)
{
    if (holds(node, VOPS_JSON_REAL) || holds(node, VOPS_JSON_INTEGER)) {
        *value = holds(node, VOPS_JSON_REAL) ? node->real : (double)node->integer;
        return isfinite(*value);
    }
    return holds(node, VOPS_JSON_STRING) && vops_text_to_number(node->string, value);
}

gboolean vops_json_integer(const VopsJson *node, gint64 *value)
{
    double number;
    if (holds(node, VOPS_JSON_INTEGER))
        *value = node->integer;
    else if (vops_json_number(node, &number) && number == floor(number) && fabs(number) <= 0x1p53)
        *value = (gint64)number;
    else
        return FALSE;
    return TRUE;
}

char *vops_json_to_text(const VopsJson *node)
{
    gint64 number;
    if (holds(node, VOPS_JSON_STRING))
        return g_strdup(node->string);
    return vops_json_integer(node, &number) ? g_strdup_printf("%" G_GINT64_FORMAT, number) : NULL;
}

/* With the fewest digits that give the same number again, and never as a whole number. */
static void print_real(GString *out, double value)
{
    if (isinf(value)) {
        g_string_append(out, value < 0 ? "-1e999" : "1e999");
        return;
    }
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, formats[i], value), NULL) ==
            value)
            break;
    g_string_append(out, digits);
    if (!strpbrk(digits, ".e"))
        g_string_append(out, ".0");
}

static void print_container(GString *out, VopsJson *node)
{
    g_string_append_c(out, node->keys ? '{' : '[');
    for (guint i = 0; i < node->length; i++) {
        if (i > 0)
            g_string_append_c(out, ',');
        if (node->keys) {
            vops_print_json_string(out, node->keys[i]);
            g_string_append_c(out, ':');
        }
        VopsJson *item = &node->items[i];
        const gboolean is_unloaded = is_record(item) && !item->items;
        if (is_unloaded)
            load_record(item);
        vops_json_print(out, item);
        if (is_unloaded)
            vops_json_tree_clear(item);
    }
    g_string_append_c(out, node->keys ? '}' : ']');
}

void vops_json_print(GString *out, VopsJson *node)
{
    if (!node || holds(node, VOPS_JSON_NULL))
        g_string_append(out, "null");
    else if (holds(node, VOPS_JSON_BOOLEAN))
        g_string_append(out, node->integer ? "true" : "false");
    else if (holds(node, VOPS_JSON_INTEGER))
        vops_print_int(out, node->integer);
    else if (holds(node, VOPS_JSON_REAL))
        print_real(out, node->real);
    else if (holds(node, VOPS_JSON_STRING))
        vops_print_json_string(out, node->string);
    else
        print_container(out, node);
}
