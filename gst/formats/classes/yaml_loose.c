/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/classes/yaml_loose.h"

#include "util/text.h"

/* Steps over spaces, line ends and comments. */
static const char *skip_space(const char *c)
{
    while (*(c += strspn(c, " \t\n")) == '#')
        c = strchrnul(c, '\n');
    return c;
}

/* The length of the "-" or the "0:" that begins an item, or 0. */
static gsize marker_length(const char *c)
{
    if (c[0] == '-')
        return c[1] == ' ' || c[1] == '\t';
    const gsize digits = strspn(c, "0123456789");
    return digits > 0 && c[digits] == ':' ? digits + 1 : 0;
}

static const char *find_under_key(const char *text, const char *keys)
{
    for (const char *line = skip_space(text); *line; line = skip_space(strchrnul(line, '\n'))) {
        const gsize length = strcspn(line, ":\n");
        if (line[length] != ':')
            continue;
        g_autofree char *key = g_strndup(line, length);
        const char *value = skip_space(line + length + 1);
        /* Under another title than "names:", lines such as "0: sky" are a table. */
        if (vops_text_is_named(key, keys) &&
            (*value == '[' || *value == '{' ||
             (marker_length(value) && (*value == '-' || g_str_equal(key, "names")))))
            return value;
    }
    return NULL;
}

const char *vops_yaml_find_loose_names(const char *text)
{
    const char *names = find_under_key(text, "names"), *first = skip_space(text);
    if (!names)
        names = find_under_key(text, VOPS_YAML_NAME_KEYS);
    return names ? names : *first == '-' && marker_length(first) ? first : NULL;
}

static void copy_line_ends(GString *out, const char *from, const char *to)
{
    for (; from < to; from++)
        if (*from == '\n')
            g_string_append_c(out, '\n');
}

/* YAML reserves some first characters, so such a name gets quotes. */
static void copy_name(GString *out, const char *start, const char *end)
{
    g_autofree char *name = g_strndup(start, end - start);
    const gboolean needs_quotes = *name && strchr("@%*`!&|>?", *name) && !strpbrk(name, "'#");
    g_string_append_printf(out, needs_quotes ? "'%s'" : "%s", g_strchomp(name));
}

/* Gives such names their quotes within the brackets. The pattern steps over quoted names and
 * comments. An alias is left as it is where the text may hold its anchor. */
static char *quote_reserved_names(const char *items, gboolean has_anchors)
{
    g_autofree char *pattern =
        g_strdup_printf("(?:\"[^\"]*\"|'[^']*'|\\s#.*)(*SKIP)(*FAIL)|"
                        "((?:^|,)(?:\\s|#.*)*+(?:[0-9]+: *)?)([@%%`!|>?%s](?:[^,'#\n]*[^,'#\\s])?)",
                        has_anchors ? "" : "*");
    g_autoptr(GRegex) name = g_regex_new(pattern, 0, 0, NULL);
    char *quoted = g_regex_replace(name, items, -1, 0, "\\1'\\2'", 0, NULL);
    return quoted ? quoted : g_strdup(items);
}

/* The list ends with the first closing bracket that ends a line. It becomes [name, 1: name]. */
static gboolean copy_brackets(GString *out, const char *start, gboolean has_anchors)
{
    const char closer = *start == '[' ? ']' : '}', *end = start;
    while ((end = strchr(end + 1, closer)) && !strchr("#\n", end[1 + strspn(end + 1, " \t")]))
        continue;
    if (!end)
        return FALSE;
    g_autofree char *items = g_strndup(start + 1, end - start - 1);
    g_autoptr(GRegex) id = g_regex_new("(^|,)\\s*[0-9]+:(?! )", 0, 0, NULL);
    g_autofree char *spaced = g_regex_replace(id, items, -1, 0, "\\0 ", 0, NULL);
    g_autofree char *quoted = quote_reserved_names(spaced ? spaced : items, has_anchors);
    g_string_append_printf(out, "[%s]", quoted);
    return TRUE;
}

/* Every line becomes "- name" or "- 0: name". Only the next key may end them. */
static gboolean copy_lines(GString *out, const char *c)
{
    for (gsize length; (length = marker_length(c));) {
        const char *end = strchrnul(c, '\n');
        g_string_append(out, "- ");
        if (*c != '-')
            g_string_append_c(g_string_append_len(out, c, (gssize)length), ' ');
        c += length + strspn(c + length, " \t");
        copy_name(out, c, end);
        c = skip_space(end);
        copy_line_ends(out, end, c);
    }
    return !*c || (c[-1] == '\n' && c[strcspn(c, ":\n")] == ':');
}

char *vops_yaml_tidy_loose_names(const char *text)
{
    const char *start = vops_yaml_find_loose_names(text);
    if (!start)
        return NULL;
    GString *out = g_string_new(NULL);
    copy_line_ends(out, text, start);
    const gboolean has_brackets = *start == '[' || *start == '{';
    const gboolean has_anchors = g_regex_match_simple("[:-] &\\w", text, 0, 0);
    return g_string_free(
        out, !(has_brackets ? copy_brackets(out, start, has_anchors) : copy_lines(out, start)));
}
