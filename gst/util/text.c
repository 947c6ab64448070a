/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/text.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

#include "util/error.h"

#define LAST_RESORT "WINDOWS-1252"

gboolean vops_text_fail_at(GstVopsOrigin origin, GError **error, const char *path, int line,
                           const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *cause = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *place = line > 0 ? g_strdup_printf("%s, line %d", path, line) : g_strdup(path);
    gst_vops_error_set(error, origin, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ, "%s: %s", place,
                       cause);
    return FALSE;
}

void vops_text_warn(GError **warning, const char *path, int line, const char *format, ...)
{
    if (!warning)
        return;
    va_list args;
    va_start(args, format);
    g_autofree char *cause = g_strdup_vprintf(format, args);
    va_end(args);
    g_autoptr(GError) earlier = g_steal_pointer(warning);
    vops_text_fail(warning, path, line, "%s", cause);
    if (earlier)
        g_prefix_error(warning, "%s. ", earlier->message);
}

/* A pipe has no size to look at first, so the limit is also kept while reading. */
static gboolean read_bytes(const char *path, GString *bytes, GError **error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return GST_VOPS_FAIL(error, RESOURCE, OPEN_READ, "cannot read %s: %s", path,
                             g_strerror(errno));
    struct stat status;
    gboolean too_large = fstat(fileno(file), &status) == 0 && status.st_size > VOPS_MAX_TEXT_BYTES;
    char block[1 << 14];
    static const char binary[8] = {0}; /* Even UTF-32 never has so many zeros in a row. */
    for (gsize got; !too_large && (got = fread(block, 1, sizeof block, file)) > 0;) {
        too_large = bytes->len + got > VOPS_MAX_TEXT_BYTES;
        if (!too_large)
            g_string_append_len(bytes, block, (gssize)got);
        if (memmem(block, got, binary, sizeof binary))
            break;
    }
    const int reason = ferror(file) ? errno : 0;
    fclose(file);
    if (reason)
        return GST_VOPS_FAIL(error, RESOURCE, READ, "cannot read %s: %s", path, g_strerror(reason));
    return !too_large || vops_text_fail(error, path, 0, "it is larger than the limit of 1 GiB");
}

/* A log that was cut inside a character would otherwise pass for Windows-1252 as a whole. One byte
 * after plain ASCII may well be that. Gives whether the bytes are now UTF-8. */
static gboolean mend_last_character(GString *bytes)
{
    const char *end;
    if (g_utf8_validate_len(bytes->str, bytes->len, &end))
        return TRUE;
    const gssize sound = end - bytes->str, rest = (gssize)bytes->len - sound;
    const gboolean is_cut = *end && rest < 4 &&
                            g_utf8_get_char_validated(end, rest) == (gunichar)-2 &&
                            (rest > 1 || g_utf8_strlen(bytes->str, sound) < sound);
    if (is_cut)
        g_string_append(g_string_truncate(bytes, sound), "\ufffd");
    return is_cut;
}

/* For bytes that are not UTF-8. UTF-16 with no mark shows in the zero half of its first character.
 */
static const char *guess_encoding(const GString *bytes)
{
    const guchar *start = (const guchar *)bytes->str;
    if (bytes->len >= 2 && ((start[0] == 0xff && start[1] == 0xfe) || (start[0] && !start[1])))
        return "UTF-16LE";
    if (bytes->len >= 2 && ((start[0] == 0xfe && start[1] == 0xff) || (!start[0] && start[1])))
        return "UTF-16BE";
    return LAST_RESORT;
}

/* Drops byte order marks (joined files hold several) and DOS's end mark, and unifies line ends. */
static void tidy(char *text)
{
    char *out = text + strcspn(text, "\xef\r\x1a");
    for (const char *in = out; *in; in++) {
        if (*in == '\xef' && g_str_has_prefix(in, "\xef\xbb\xbf"))
            in += 2;
        else if (*in == '\r' && in[1] != '\n' && in[1] != '\r')
            *out++ = '\n';
        else if (*in != '\r' && *in != '\x1a')
            *out++ = *in;
    }
    *out = '\0';
}

/* Text that was copied from a page or a chat may stand between two lines of ```. */
static void blank_fences(char *text)
{
    char *first = text + strspn(text, " \n");
    char *last = g_str_has_prefix(first, "```") ? g_strrstr(first, "\n```") : NULL;
    if (last && !vops_text_first_char(last + strlen("\n```"))) {
        memset(first, ' ', strcspn(first, "\n"));
        last[1] = '\0';
    }
}

gboolean vops_text_check_encoding(const char *name, GError **error)
{
    /* After //, iconv takes orders such as to drop what it cannot read. */
    g_autofree char *nothing =
        *name && !strstr(name, "//") ? g_convert("", 0, "UTF-8", name, NULL, NULL, NULL) : NULL;
    return nothing || GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                                    "\"%.60s\" is not a known encoding; iconv -l lists them", name);
}

static int line_at(const char *text, const char *place)
{
    int line = 1;
    for (; text < place; text++)
        line += *text == '\n';
    return line;
}

static char *convert(const char *path, const GString *bytes, const char *encoding, GError **error)
{
    gsize n_read = 0, length = 0;
    g_autofree char *text =
        g_convert(bytes->str, (gssize)bytes->len, "UTF-8", encoding, &n_read, &length, NULL);
    if (text && n_read == bytes->len && g_utf8_validate_len(text, length, NULL))
        return g_steal_pointer(&text);
    g_autofree char *sound =
        g_convert(bytes->str, (gssize)n_read, "UTF-8", encoding, NULL, NULL, NULL);
    const int line = sound ? line_at(sound, strchr(sound, '\0')) : 0;
    if (text && strlen(text) < length)
        vops_text_fail(error, path, line, "it is not a text file: it holds a zero byte");
    else
        vops_text_fail(
            error, path, line,
            "it is not a text file in %s; if it has another encoding, set encoding to its name",
            encoding);
    return NULL;
}

static void warn_of_last_resort(const char *path, const GString *bytes, GError **warning)
{
    const char *stray;
    g_utf8_validate_len(bytes->str, bytes->len, &stray);
    if (warning && !*warning)
        vops_text_fail(warning, path, line_at(bytes->str, stray),
                       "it is not valid UTF-8, so the whole file is read as Windows-1252; save it "
                       "as UTF-8, or set encoding to the file's real encoding");
}

char *vops_text_load(const char *path, const VopsTextOptions *options, GError **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    if ((options->encoding && !vops_text_check_encoding(options->encoding, error)) ||
        !read_bytes(path, bytes, error))
        return NULL;
    const char *encoding = options->encoding;
    if (!encoding && !mend_last_character(bytes))
        encoding = guess_encoding(bytes);
    char *text = encoding ? convert(path, bytes, encoding, error)
                          : g_string_free(g_steal_pointer(&bytes), FALSE);
    if (!text)
        return NULL;
    if (!options->encoding && encoding && g_str_equal(encoding, LAST_RESORT))
        warn_of_last_resort(path, bytes, options->warning);
    tidy(text);
    blank_fences(text);
    return text;
}

char vops_text_first_char(const char *text)
{
    return text[strspn(text, " \t\n")];
}

static gboolean has_name(const char *text, const char *name, const char *end)
{
    for (; *text && *text != '(' && *text != '['; text++)
        if (g_ascii_isalnum(*text) && (name == end || g_ascii_tolower(*text) != *name++))
            return FALSE;
    return name == end;
}

int vops_text_find_named(const char *const *texts, const char *names)
{
    for (const char *end; *names; names = end + (*end == '|')) {
        end = strchrnul(names, '|');
        for (int i = 0; texts[i]; i++)
            if (has_name(texts[i], names, end))
                return i;
    }
    return -1;
}

gboolean vops_text_is_named(const char *text, const char *names)
{
    return vops_text_find_named((const char *const[]){text, NULL}, names) == 0;
}

gboolean vops_text_is_misspelt(const char *text, const char *name)
{
    g_autoptr(GString) letters = g_string_new(NULL);
    for (; *text && *text != '(' && *text != '['; text++)
        if (g_ascii_isalnum(*text))
            g_string_append_c(letters, g_ascii_tolower(*text));
    const char *typed = letters->str;
    for (; *typed && *typed == *name; typed++)
        name++;
    if (!*typed || !*name)
        return strlen(typed) + strlen(name) == 1;
    return g_str_equal(typed + 1, name) || g_str_equal(typed, name + 1) ||
           g_str_equal(typed + 1, name + 1) ||
           (typed[0] == name[1] && typed[1] == name[0] && g_str_equal(typed + 2, name + 2));
}

gboolean vops_text_to_number(const char *text, double *value)
{
    /* strtod alone would also take "nan", "inf" and hexadecimals. */
    if (!text[0] || text[strspn(text, "0123456789+-.eE")])
        return FALSE;
    char *end;
    *value = g_ascii_strtod(text, &end);
    return !*end && isfinite(*value);
}
