/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/xml.h"

typedef struct Parser {
    const VopsXmlReader *reader;
    gpointer data;
    GString *path, *text, *content;
    int depth;
    gsize content_starts[VOPS_MAX_NESTING + 1]; /* of the open elements */
} Parser;

static gboolean keeps_content(const Parser *parser)
{
    return parser->reader->content_depth > 0 && parser->depth >= parser->reader->content_depth;
}

static void append_start_tag(GString *out, const char *name, const char **keys, const char **values)
{
    g_string_append_printf(out, "<%s", name);
    for (; *keys; keys++, values++) {
        g_autofree char *attribute = g_markup_printf_escaped(" %s=\"%s\"", *keys, *values);
        g_string_append(out, attribute);
    }
    g_string_append_c(out, '>');
}

static void start_element(G_GNUC_UNUSED GMarkupParseContext *context, const char *name,
                          const char **keys, const char **values, gpointer data, GError **error)
{
    Parser *parser = data;
    if (parser->depth == VOPS_MAX_NESTING) {
        (void)VOPS_FILE_FAIL(error, "the XML is nested deeper than the limit of %d levels",
                             VOPS_MAX_NESTING);
        return;
    }
    if (keeps_content(parser))
        append_start_tag(parser->content, name, keys, values);
    else
        g_string_truncate(parser->content, 0);
    parser->content_starts[++parser->depth] = parser->content->len;
    g_string_append(g_string_append_c(parser->path, '/'), name);
    g_string_truncate(parser->text, 0);
    const VopsXmlElement element = {name, parser->path->str, parser->depth, keys, values};
    parser->reader->start(parser->data, &element, error);
}

static void add_text(G_GNUC_UNUSED GMarkupParseContext *context, const char *text, gsize length,
                     gpointer data, G_GNUC_UNUSED GError **error)
{
    g_string_append_len(((Parser *)data)->text, text, (gssize)length);
}

static void end_element(G_GNUC_UNUSED GMarkupParseContext *context, const char *name, gpointer data,
                        GError **error)
{
    Parser *parser = data;
    VopsXmlElement element = {name, parser->path->str, parser->depth,
                              .text = g_strstrip(parser->text->str)};
    if (keeps_content(parser)) {
        g_autofree char *escaped = g_markup_escape_text(element.text, -1);
        g_string_append(parser->content, escaped);
        element.content = parser->content->str + parser->content_starts[parser->depth];
    }
    parser->reader->end(parser->data, &element, error);
    g_string_truncate(parser->path, parser->path->len - strlen(name) - 1);
    g_string_truncate(parser->text, 0);
    parser->depth--;
    if (keeps_content(parser))
        g_string_append_printf(parser->content, "</%s>", name);
}

gboolean vops_xml_read(const char *path, const char *text, const VopsXmlReader *reader,
                       gpointer data, GError **error)
{
    static const GMarkupParser callbacks = {start_element, end_element, .text = add_text};
    g_autoptr(GString) elements = g_string_new(NULL);
    g_autoptr(GString) characters = g_string_new(NULL);
    g_autoptr(GString) content = g_string_new(NULL);
    Parser parser = {reader, data, elements, characters, content};
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(&callbacks, G_MARKUP_TREAT_CDATA_AS_TEXT, &parser, NULL);
    g_autoptr(GError) cause = NULL;
    if (g_markup_parse_context_parse(context, text, -1, &cause) &&
        g_markup_parse_context_end_parse(context, &cause))
        return TRUE;
    /* GMarkup's own errors name the line. It counts a line end as soon as it stands on it. */
    int line = 0, column = 0;
    if (cause->domain != G_MARKUP_ERROR)
        g_markup_parse_context_get_position(context, &line, &column);
    return vops_text_fail(error, path, line - (column == 1), "%s", cause->message);
}

gboolean vops_xml_has_root(const char *text, const char *name)
{
    while ((text = strchr(text, '<')) && (text[1] == '?' || text[1] == '!'))
        if (!(text = strstr(text, strncmp(text, "<!--", 4) == 0 ? "-->" : ">")))
            break;
    return text && g_ascii_strncasecmp(text + 1, name, strlen(name)) == 0 &&
           strchr(" \t\n/>", text[1 + strlen(name)]);
}

const char *vops_xml_attribute(const VopsXmlElement *element, const char *key)
{
    for (int i = 0; element->keys[i]; i++)
        if (g_str_equal(element->keys[i], key))
            return element->values[i];
    return NULL;
}
