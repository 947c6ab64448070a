/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/jsontree.h"

#include <yajl/yajl_parse.h>

#include "util/arena.h"

enum {
    FIRST_CHUNK = 1024, /* bytes */
    EXCERPT = 40,       /* likewise */
    SAFE_DIGITS = 18,   /* a whole number of this length always fits 63 bits */
    USUAL_ITEMS = 8,    /* of a container, which then seldom has to grow */
    ESCAPE_LENGTH = 6,  /* of \u0041 */
    FIRST_SURROGATE = 0xd800,
    SECOND_SURROGATE = 0xdc00,
    SURROGATE_MASK = ~0x3ff,
};

typedef struct Builder {
    yajl_handle parser;
    const char *chunk; /* the text that YAJL was last given */
    const char *chunk_end;
    const char *line_end; /* no line ends between the place and this */
    VopsJsonPlace place;
    VopsJson *root;
    VopsJsonReading *reading;
    gboolean is_next_unneeded;
    VopsJson *list;  /* the array whose items are handed over, while it is open; else NULL */
    guint listed;    /* its items so far */
    VopsArena arena; /* holds all that is inside the list's latest item */
    VopsJson *open[VOPS_MAX_NESTING]; /* by depth; NULL for a record and all inside it */
    int depth;
    GString *digits;
    const char *fault; /* why a callback stopped YAJL; NULL if the value is complete */
} Builder;

static void move_to(VopsJsonPlace *place, const char *to)
{
    for (const char *c = place->at; c < to && (c = memchr(c, '\n', to - c)); c++)
        place->line++;
    place->at = MAX(place->at, to);
}

static void catch_up(Builder *builder)
{
    const char *to = builder->chunk + yajl_get_bytes_consumed(builder->parser);
    if (to <= builder->line_end) {
        builder->place.at = MAX(builder->place.at, to);
        return;
    }
    move_to(&builder->place, to);
    const char *line_end = memchr(to, '\n', MAX(builder->chunk_end - to, 0));
    builder->line_end = line_end ? line_end : builder->chunk_end;
}

/* The container that takes the next value; NULL while a record is only being checked. */
static VopsJson *parent_of_next(const Builder *builder)
{
    return builder->depth > 0 ? builder->open[builder->depth - 1] : NULL;
}

/* Gives room for so many bytes, which begins with the ones that the old room has in use. */
static gpointer grow(Builder *builder, gpointer old, gsize used, gsize bytes)
{
    if (!builder->list)
        return g_realloc(old, bytes);
    gpointer room = vops_arena_take(&builder->arena, bytes);
    return used ? memcpy(room, old, used) : room;
}

static char *copy_text(Builder *builder, const unsigned char *text, size_t length)
{
    char *copy = memcpy(grow(builder, NULL, 0, length + 1), text, length);
    copy[length] = '\0';
    return copy;
}

static void set_capacity(Builder *builder, VopsJson *container, guint capacity)
{
    const gsize length = container->length;
    container->capacity = capacity;
    container->items =
        grow(builder, container->items, length * sizeof(VopsJson), capacity * sizeof(VopsJson));
    if (container->kind == VOPS_JSON_OBJECT)
        container->keys = grow(builder, container->keys, length * sizeof(char *),
                               (capacity + 1) * sizeof(char *));
}

static void make_room(Builder *builder, VopsJson *container)
{
    if (container->length == container->capacity)
        set_capacity(builder, container, 2 * container->capacity);
}

/* The list holds at most one item, which is complete when the next begins or the list ends. */
static void hand_over_item(Builder *builder)
{
    VopsJsonReading *reading = builder->reading;
    VopsJson *list = builder->list;
    if (list->length == 0)
        return;
    if (builder->listed++ == reading->taken) {
        reading->list->take(list->items, reading->list->data);
        reading->taken++;
    }
    vops_arena_rewind(&builder->arena);
    list->length = 0;
}

/* Gives the new node, or NULL if it is not kept. */
static VopsJson *add_node(Builder *builder, VopsJsonKind kind)
{
    VopsJson *parent = parent_of_next(builder), *node = builder->root;
    if (builder->depth > 0 && !parent)
        return NULL;
    builder->is_next_unneeded = FALSE;
    if (parent) {
        if (parent == builder->list)
            hand_over_item(builder);
        make_room(builder, parent);
        node = &parent->items[parent->length++];
    }
    catch_up(builder);
    *node = (VopsJson){.kind = kind, .line = builder->place.line};
    return node;
}

static int on_null(void *builder)
{
    add_node(builder, VOPS_JSON_NULL);
    return TRUE;
}

static int on_boolean(void *builder, int value)
{
    VopsJson *node = add_node(builder, VOPS_JSON_BOOLEAN);
    if (node)
        node->integer = value != 0;
    return TRUE;
}

/* Most numbers are short, whole and not negative. Gives -1 for any other. */
static gint64 read_plain_number(const char *text, size_t length)
{
    gint64 number = length <= SAFE_DIGITS ? 0 : -1;
    for (size_t i = 0; i < length && number >= 0; i++)
        number = g_ascii_isdigit(text[i]) ? 10 * number + (text[i] - '0') : -1;
    return number;
}

/* YAJL's own conversion of numbers depends on the locale, so it is asked for their digits. */
static int on_number(void *data, const char *text, size_t length)
{
    Builder *builder = data;
    if (length <= SAFE_DIGITS && !parent_of_next(builder))
        return TRUE;
    const gint64 plain = read_plain_number(text, length);
    if (plain >= 0) {
        add_node(builder, VOPS_JSON_INTEGER)->integer = plain;
        return TRUE;
    }
    const char *digits =
        g_string_append_len(g_string_truncate(builder->digits, 0), text, (gssize)length)->str;
    const gboolean is_whole = !strpbrk(digits, ".eE");
    gint64 whole = 0;
    if (is_whole && !g_ascii_string_to_signed(digits, 10, -G_MAXINT64, G_MAXINT64, &whole, NULL)) {
        builder->fault =
            "a whole number is past the limit of 2^63; if it is an id, put it in quotes";
        return FALSE;
    }
    VopsJson *node = add_node(builder, is_whole ? VOPS_JSON_INTEGER : VOPS_JSON_REAL);
    if (node && is_whole)
        node->integer = whole;
    else if (node)
        node->real = g_ascii_strtod(digits, NULL);
    return TRUE;
}

static int on_string(void *builder, const unsigned char *text, size_t length)
{
    VopsJson *node = add_node(builder, VOPS_JSON_STRING);
    if (node)
        node->string = copy_text(builder, text, length);
    return TRUE;
}

static int on_key(void *data, const unsigned char *text, size_t length)
{
    Builder *builder = data;
    VopsJson *object = parent_of_next(builder);
    if (!object)
        return TRUE;
    char *key = copy_text(builder, text, length);
    make_room(builder, object);
    object->keys[object->length] = key;
    object->keys[object->length + 1] = NULL;
    const VopsJsonList *list = builder->reading->list;
    builder->is_next_unneeded = list && list->unneeded_key && g_str_equal(key, list->unneeded_key);
    return TRUE;
}

static gboolean begins_record(const Builder *builder)
{
    const VopsJson *parent = parent_of_next(builder);
    return builder->reading->defers_records && builder->depth <= 2 && parent &&
           parent->kind == VOPS_JSON_ARRAY && parent != builder->list;
}

static gboolean begins_list(const Builder *builder, const VopsJson *node)
{
    const VopsJson *root = builder->root;
    return builder->depth == 1 && builder->reading->list && node->kind == VOPS_JSON_ARRAY &&
           root->keys && g_str_equal(root->keys[root->length - 1], builder->reading->list->key);
}

static int open_container(Builder *builder, VopsJsonKind kind)
{
    if (builder->depth == VOPS_MAX_NESTING) {
        builder->fault =
            "the JSON is nested deeper than the limit of " G_STRINGIFY(VOPS_MAX_NESTING) " levels";
        return FALSE;
    }
    const gboolean is_unneeded = builder->is_next_unneeded;
    VopsJson *node = add_node(builder, is_unneeded ? VOPS_JSON_NULL : kind);
    if (is_unneeded)
        node = NULL;
    if (node && begins_record(builder)) {
        node->record = builder->place.at - 1;
        node = NULL;
    }
    if (node)
        set_capacity(builder, node, kind == VOPS_JSON_OBJECT ? USUAL_ITEMS : USUAL_ITEMS / 2);
    if (node && kind == VOPS_JSON_OBJECT)
        node->keys[0] = NULL;
    if (node && begins_list(builder, node))
        builder->list = node;
    builder->open[builder->depth++] = node;
    return TRUE;
}

static int on_object(void *builder)
{
    return open_container(builder, VOPS_JSON_OBJECT);
}

static int on_array(void *builder)
{
    return open_container(builder, VOPS_JSON_ARRAY);
}

/* Stops YAJL at the end of the outermost value, since another may follow. */
static int on_close(void *data)
{
    Builder *builder = data;
    if (builder->list && parent_of_next(builder) == builder->list) {
        hand_over_item(builder);
        builder->list = NULL;
    }
    return --builder->depth > 0;
}

/* The number in an escape such as \u0041, or -1. */
static int code_unit(const char *c)
{
    int unit = c[0] == '\\' && c[1] == 'u' ? 0 : -1;
    for (int i = 2; i < ESCAPE_LENGTH && unit >= 0; i++)
        unit = g_ascii_isxdigit(c[i]) ? 16 * unit + g_ascii_xdigit_value(c[i]) : -1;
    return unit;
}

/* Gives 0 for an escape that stands for no character. */
static int escape_length(const char *c)
{
    if (c[1] != 'u')
        return c[1] && strchr("\"\\/bfnrt", c[1]) ? 2 : 0;
    const int unit = code_unit(c);
    if ((unit & SURROGATE_MASK) != FIRST_SURROGATE)
        return unit >= 0 && (unit & SURROGATE_MASK) != SECOND_SURROGATE ? ESCAPE_LENGTH : 0;
    return (code_unit(c + ESCAPE_LENGTH) & SURROGATE_MASK) == SECOND_SURROGATE ? 2 * ESCAPE_LENGTH
                                                                               : 0;
}

/* About that many bytes, but never a bad escape: YAJL would turn half a surrogate pair into a
 * wrong character without a word. */
static gsize chunk_length(const char *text, gsize wanted)
{
    const char *end = text + strnlen(text, wanted);
    for (const char *c = text; (c = memchr(c, '\\', end - c));) {
        const int length = escape_length(c);
        c += length;
        if (length == 0 || c >= end)
            return c - text;
    }
    return end - text;
}

/* A COCO file is one long line, so the message also shows the text around the fault. */
static char *describe_syntax_error(const Builder *builder, const char *start)
{
    const char *from = builder->place.at - MIN(EXCERPT / 2, builder->place.at - start);
    g_autofree char *excerpt = g_utf8_make_valid(from, (gssize)strnlen(from, EXCERPT));
    g_strstrip(g_strdelimit(excerpt, "\t\n", ' '));
    unsigned char *message = yajl_get_error(builder->parser, FALSE, NULL, 0);
    const char *kind_end = strstr((char *)message, ": ");
    const char *cause = kind_end ? kind_end + 2 : (char *)message;
    char *fault = g_strdup_printf("it is not JSON (%.*s) near: %s", (int)strcspn(cause, ".\n"),
                                  cause, excerpt);
    yajl_free_error(builder->parser, message);
    return fault;
}

/* The end of the value is not known, and measuring the rest of the text for each record would take
 * too long. So the chunks start small, and double. */
static char *feed_parser(Builder *builder)
{
    const char *start = builder->chunk;
    gsize length;
    for (gsize wanted = FIRST_CHUNK; (length = chunk_length(builder->chunk, wanted)); wanted *= 2) {
        builder->chunk_end = builder->chunk + length;
        const yajl_status status =
            yajl_parse(builder->parser, (const unsigned char *)builder->chunk, length);
        if (status != yajl_status_ok) {
            catch_up(builder);
            return status == yajl_status_error ? describe_syntax_error(builder, start)
                                               : g_strdup(builder->fault);
        }
        builder->chunk += length;
    }
    move_to(&builder->place, builder->chunk);
    return g_strdup(
        *builder->chunk
            ? "it is not JSON (a \\ in a string begins no valid escape; write \\\\ for a backslash)"
            : "it is not JSON (it ends before all its brackets are closed)");
}

char *vops_json_tree_read(VopsJson *node, VopsJsonPlace *place, VopsJsonReading *reading)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_close,
        .yajl_start_array = on_array,
        .yajl_end_array = on_close,
    };
    Builder builder = {.chunk = place->at,
                       .line_end = place->at,
                       .place = *place,
                       .root = node,
                       .reading = reading,
                       .digits = g_string_new(NULL)};
    builder.parser = yajl_alloc(&callbacks, NULL, &builder);
    /* The text is known to be UTF-8. */
    yajl_config(builder.parser, yajl_dont_validate_strings, 1);
    char *fault = feed_parser(&builder);
    yajl_free(builder.parser);
    g_string_free(builder.digits, TRUE);
    /* A fault may have left the list open, with an item that lies in the arena. */
    if (builder.list)
        builder.list->length = 0;
    vops_arena_clear(&builder.arena);
    *place = builder.place;
    if (fault)
        vops_json_tree_clear(node);
    return fault;
}

void vops_json_tree_clear(VopsJson *node)
{
    if (node->kind == VOPS_JSON_STRING)
        g_clear_pointer(&node->string, g_free);
    for (guint i = 0; i < node->length; i++)
        vops_json_tree_clear(&node->items[i]);
    g_clear_pointer(&node->items, g_free);
    g_clear_pointer(&node->keys, g_strfreev);
    node->length = node->capacity = 0;
}
