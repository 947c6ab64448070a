#include "formats/classes/yaml.h"

#include "util/text.h"

typedef struct Reader {
    const char *path, *c;
    int line;
    GArray *names;
} Reader;

/* Steps over spaces, line ends and comments. */
static const char *skip_space(const char *c)
{
    while (*(c += strspn(c, " \t\n")) == '#')
        c = strchrnul(c, '\n');
    return c;
}

static gboolean is_item(const char *c)
{
    return c[0] == '-' && (c[1] == ' ' || c[1] == '\t');
}

/* The length of an id with its colon, or 0. */
static gsize id_length(const char *c)
{
    const gsize digits = strspn(c, "0123456789");
    return digits > 0 && c[digits] == ':' ? digits + 1 : 0;
}

/* Where the first item or the opening bracket stands; NULL if the text is no such YAML. */
static const char *find_names(const char *text)
{
    const char *first = skip_space(text);
    for (const char *line = first; *line; line = skip_space(strchrnul(line, '\n'))) {
        const gsize length = strcspn(line, ":\n");
        if (line[length] != ':')
            continue;
        g_autofree char *key = g_strndup(line, length);
        const char *value = skip_space(line + length + 1);
        if (vops_text_is_named(key, "names|classes|classnames|labels") &&
            (is_item(value) || *value == '[' || *value == '{' ||
             (id_length(value) && g_str_equal(key, "names"))))
            return value;
    }
    return is_item(first) ? first : NULL;
}

gboolean vops_yaml_has_names(const char *text)
{
    return find_names(text) != NULL;
}

static void step_to(Reader *reader, const char *place)
{
    for (; reader->c < place; reader->c++)
        reader->line += *reader->c == '\n';
}

static gboolean refuse(const Reader *reader, GError **error)
{
    return vops_text_fail(error, reader->path, reader->line,
                          "in YAML, the classes must be \"- name\" or \"0: name\" on each line, or "
                          "[name, name]");
}

/* NULL if the quote is not closed on its line. */
static char *read_quoted(Reader *reader)
{
    g_autoptr(GString) name = g_string_new(NULL);
    const char quote = *reader->c;
    for (const char *c = reader->c + 1; *c && *c != '\n'; c++) {
        if (c[0] == (quote == '"' ? '\\' : quote) && c[1] == quote) {
            c++;
        } else if (*c == quote) {
            reader->c = c + 1;
            return g_strdup(name->str);
        } else if (*c == '\\' && quote == '"') {
            break;
        }
        g_string_append_c(name, *c);
    }
    return NULL;
}

/* NULL for what is more than a name. */
static char *read_plain(Reader *reader, const char *ends)
{
    const char *start = reader->c;
    while (!strchr(ends, *reader->c) && !(*reader->c == '#' && g_ascii_isspace(reader->c[-1])))
        reader->c++;
    g_autofree char *name = g_strstrip(g_strndup(start, reader->c - start));
    const gboolean is_name =
        *name && !strchr("[{", *name) && !strstr(name, ": ") && !g_str_has_suffix(name, ":");
    return is_name ? g_steal_pointer(&name) : NULL;
}

static gboolean read_name(Reader *reader, const char *ends, GError **error)
{
    VopsYamlName item = {.id = -1, .line = reader->line};
    reader->c += strspn(reader->c, " \t");
    if (id_length(reader->c)) {
        item.id = g_ascii_strtoll(reader->c, NULL, 10);
        reader->c += id_length(reader->c);
        reader->c += strspn(reader->c, " \t");
    }
    item.name =
        *reader->c == '"' || *reader->c == '\'' ? read_quoted(reader) : read_plain(reader, ends);
    if (!item.name)
        return refuse(reader, error);
    g_array_append_val(reader->names, item);
    step_to(reader, skip_space(reader->c));
    return TRUE;
}

static gboolean read_brackets(Reader *reader, GError **error)
{
    const char closer = *reader->c == '[' ? ']' : '}';
    do {
        step_to(reader, skip_space(reader->c + 1));
        if (*reader->c != closer && !read_name(reader, ",]}\n", error))
            return FALSE;
    } while (*reader->c == ',');
    return *reader->c == closer || refuse(reader, error);
}

static gboolean read_lines(Reader *reader, GError **error)
{
    while (is_item(reader->c) || id_length(reader->c)) {
        reader->c += is_item(reader->c);
        if (!read_name(reader, "\n", error))
            return FALSE;
    }
    /* Only the next key may end them. */
    return !*reader->c || (reader->c[-1] == '\n' && reader->c[strcspn(reader->c, ":\n")] == ':') ||
           refuse(reader, error);
}

static void clear_name(gpointer item)
{
    g_free(((VopsYamlName *)item)->name);
}

GArray *vops_yaml_names_parse(const char *path, const char *text, GError **error)
{
    g_autoptr(GArray) names = g_array_new(FALSE, FALSE, sizeof(VopsYamlName));
    g_array_set_clear_func(names, clear_name);
    Reader reader = {path, text, 1, names};
    step_to(&reader, find_names(text));
    const gboolean has_brackets = *reader.c == '[' || *reader.c == '{';
    return (has_brackets ? read_brackets : read_lines)(&reader, error) ? g_steal_pointer(&names)
                                                                       : NULL;
}
