/* Strings and comments must end here just where they end for the parser, which also takes single
 * quotes and C's comments. Or else they could hide brackets. */
#include "util/jsonscan.h"

#include "util/json.h"

enum {
    ESCAPE_LENGTH = 6, /* of \u0041 */
    FIRST_SURROGATE = 0xd800,
    SECOND_SURROGATE = 0xdc00,
    SURROGATE_MASK = ~0x3ff,
    SAFE_DIGITS = 18,
};

/* The number in an escape such as \u0041, or -1. */
static int code_unit(const char *c)
{
    int unit = c[0] == '\\' && c[1] == 'u' ? 0 : -1;
    for (int i = 2; i < ESCAPE_LENGTH && unit >= 0; i++)
        unit = g_ascii_isxdigit(c[i]) ? 16 * unit + g_ascii_xdigit_value(c[i]) : -1;
    return unit;
}

/* 0 for one that stands for no character of a text. */
static int escape_length(const char *c)
{
    if (c[1] != 'u')
        return c[1] && strchr("\"\\/bfnrt'", c[1]) ? 2 : 0;
    const int unit = code_unit(c);
    if ((unit & SURROGATE_MASK) != FIRST_SURROGATE)
        return unit >= 0 && (unit & SURROGATE_MASK) != SECOND_SURROGATE ? ESCAPE_LENGTH : 0;
    return (code_unit(c + ESCAPE_LENGTH) & SURROGATE_MASK) == SECOND_SURROGATE ? 2 * ESCAPE_LENGTH
                                                                               : 0;
}

static const char *skip_string(const char **c)
{
    for (++*c; *(*c += strcspn(*c, "\"\\")) == '\\';) {
        const int length = escape_length(*c);
        if (length == 0)
            return "it is not JSON (a \\ in a string stands for no character; write \\\\ for "
                   "itself)";
        *c += length;
    }
    *c += **c == '"';
    return NULL;
}

static const char *skip_number(const char **c)
{
    const char *start = *c;
    while (g_ascii_isalnum(**c) || **c == '.' ||
           ((**c == '+' || **c == '-') && g_ascii_tolower((*c)[-1]) == 'e'))
        ++*c;
    if (start[0] == '0' && g_ascii_isalnum(start[1]) && g_ascii_tolower(start[1]) != 'e')
        return "it is not JSON (a number begins with a needless 0)";
    const gsize length = *c - start;
    if (length > SAFE_DIGITS && strspn(start, "0123456789") == length &&
        g_ascii_strtoull(start, NULL, 10) > G_MAXINT64)
        return "a whole number is past the limit of 2^63; if it is an id, put it in quotes";
    return NULL;
}

static void skip_until(const char **c, const char *closer)
{
    *c += strlen(closer); /* the opener is as long */
    const char *end = strstr(*c, closer);
    *c = end ? end + strlen(closer) : *c + strlen(*c);
}

static const char *skip_token(const char **c)
{
    if (**c == '"')
        return skip_string(c);
    if (g_ascii_isdigit(**c) || **c == '.')
        return skip_number(c);
    if (**c == '\'')
        skip_until(c, "'");
    else if (**c == '/' && (*c)[1] == '*')
        skip_until(c, "*/");
    else if (**c == '/')
        return "it is not JSON (there is a / outside the strings)";
    else
        ++*c;
    return NULL;
}

const char *vops_json_scan(const char **text)
{
    const char *fault = NULL;
    int depth = 0;
    do {
        depth += (**text == '[' || **text == '{') - (**text == ']' || **text == '}');
        if (depth > VOPS_MAX_NESTING)
            return "the JSON is nested deeper than the limit of " G_STRINGIFY(
                VOPS_MAX_NESTING) " levels";
        fault = skip_token(text);
    } while (!fault && depth > 0 && **text);
    return fault;
}

static gboolean is_key(const char *string, const char *key)
{
    return g_str_has_prefix(string + 1, key) && string[1 + strlen(key)] == *string;
}

static const char *find_item(const char *c, VopsJsonItem item)
{
    gboolean is_in_array = !item.key;
    guint count = 0;
    int depth = 0;
    char last = '\0';
    do {
        if (item.key && depth == 1 && (*c == '"' || *c == '\''))
            is_in_array = is_key(c, item.key);
        if (!g_ascii_isspace(*c) && *c != '/') {
            if (is_in_array && depth == (item.key ? 2 : 1) && (last == '[' || last == ',') &&
                ++count == item.number)
                return c;
            last = *c;
        }
        depth += (*c == '[' || *c == '{') - (*c == ']' || *c == '}');
    } while (!skip_token(&c) && depth > 0 && *c);
    return NULL;
}

int vops_json_item_line(const char *text, int first_line, VopsJsonItem item)
{
    const char *start = find_item(text, item);
    if (!start)
        return 0;
    int line = first_line;
    for (; text < start; text++)
        line += *text == '\n';
    return line;
}
