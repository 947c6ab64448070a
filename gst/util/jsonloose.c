/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/jsonloose.h"

/* Between single quotes a backslash is an ordinary character. */
static void copy_string(const char **text, GString *strict)
{
    const char quote = **text, *c = *text + 1;
    int line_ends = 0;
    g_string_append_c(strict, '"');
    for (; *c && *c != quote; c++) {
        line_ends += *c == '\n';
        if (quote == '"' && c[0] == '\\' && c[1]) {
            if (*++c != '\'')
                g_string_append_c(strict, '\\');
            g_string_append_c(strict, *c);
        } else if ((guchar)*c < ' ' || *c == '"' || *c == '\\') {
            g_string_append_printf(strict, "\\u%04x", *c);
        } else {
            g_string_append_c(strict, *c);
        }
    }
    if (*c)
        g_string_append_c(strict, '"');
    while (line_ends-- > 0)
        g_string_append_c(strict, '\n');
    *text = c + (*c != '\0');
}

static const char *copy_number(const char **text, GString *strict)
{
    const char *c = *text;
    if (c[0] == '0' && g_ascii_isalnum(c[1]) && g_ascii_tolower(c[1]) != 'e')
        return "it is not JSON (a number begins with a needless 0)";
    if (c[0] == '.' && g_ascii_isdigit(c[1]))
        g_string_append_c(strict, '0');
    for (; *c && strchr("0123456789.eE+-", *c); c++) {
        g_string_append_c(strict, *c);
        if (c[0] == '.' && !g_ascii_isdigit(c[1]))
            g_string_append_c(strict, '0');
    }
    *text = c;
    return NULL;
}

static void blank_comment(const char **text, GString *strict)
{
    const char *closer = strstr(*text + 2, "*/");
    for (const char *end = closer ? closer + 2 : strchr(*text, '\0'); *text < end; ++*text)
        g_string_append_c(strict, **text == '\n' ? '\n' : ' ');
}

const char *vops_json_make_strict(const char **text, GString *strict)
{
    const char *fault = NULL;
    int depth = 0;
    do {
        const char c = **text;
        depth += (c == '[' || c == '{') - (c == ']' || c == '}');
        if (c == '"' || c == '\'')
            copy_string(text, strict);
        else if (g_ascii_isdigit(c) || c == '.')
            fault = copy_number(text, strict);
        else if (c == '/' && (*text)[1] == '*')
            blank_comment(text, strict);
        else if (c == '/')
            fault = "it is not JSON (there is a / outside the strings)";
        else
            g_string_append_c(strict, *(*text)++);
        if (c == '-')
            *text += strspn(*text, " \t");
    } while (!fault && depth > 0 && **text);
    return fault;
}
