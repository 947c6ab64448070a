/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Class files with a class on each line: plain lists of names, and CVAT's labelmap.txt. */
#include "formats/classes/readers.h"

enum {
    SENTENCE_WORDS = 6
};

gboolean vops_class_text_is_sentence(const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", SENTENCE_WORDS);
    return g_strv_length(words) == SENTENCE_WORDS;
}

static gboolean add_line(VopsClassBuilder *builder, int line, VopsClassEntry entry, GError **error)
{
    g_autofree char *fault = vops_class_builder_add(builder, entry);
    return !fault || vops_text_fail(error, builder->path, line, "%s", fault);
}

/* Takes off, in place, what a spreadsheet puts around a name: quotes and further cells. */
static void trim_name(char *line)
{
    g_strchug(line);
    char *end = strchrnul(line, '\t');
    while (end > line &&
           (strchr(" ,;", end[-1]) || g_str_has_prefix(g_utf8_prev_char(end), "\u00a0")))
        end = g_utf8_prev_char(end);
    *end = '\0';
    if (end - line < 2 || *line != '"' || end[-1] != '"')
        return;
    char *out = line;
    for (const char *in = line + 1; in < end - 1; in += in[0] == '"' && in[1] == '"' ? 2 : 1)
        *out++ = *in;
    *out = '\0';
    g_strstrip(line);
}

static gboolean is_remark(const VopsClassBuilder *builder, const char *name)
{
    if (*name == '#')
        return !builder->is_for_yolo || !name[1] || name[1] == ' ' || name[1] == '#';
    return builder->classes->names->len == 0 &&
           (g_str_has_suffix(name, ":") || g_str_has_prefix(name, "sep=") ||
            vops_text_is_named(name, "classes|classnames|classname|names|labels|labelname"));
}

/* Line ends that were converted twice leave a blank line after every name. */
static gboolean is_double_spaced(char **names)
{
    for (; names[0] && names[1]; names++)
        if (*names[0] && *names[1])
            return FALSE;
    return TRUE;
}

gboolean vops_read_class_list(VopsClassBuilder *builder, const char *text, GError **error)
{
    g_auto(GStrv) names = g_strsplit(text, "\n", -1);
    for (char **name = names; *name; name++)
        trim_name(*name);
    const gboolean blanks_count = builder->is_for_yolo && !is_double_spaced(names);
    int blanks = 0, first_odd_line = 0;
    for (int line = 1; names[line - 1]; line++) {
        const char *name = names[line - 1];
        const gboolean has_begun = builder->classes->names->len > 0;
        if (!*name) {
            blanks += has_begun;
            continue;
        }
        if (blanks > 0 && vops_class_text_is_sentence(name))
            break;
        const gboolean is_class = !is_remark(builder, name);
        if (!first_odd_line && (blanks > 0 || !is_class))
            first_odd_line = line - blanks;
        builder->next_id += blanks_count && is_class ? blanks : 0;
        blanks = 0;
        if (g_str_has_prefix(name, "- "))
            return vops_text_fail(error, builder->path, line, VOPS_STRAY_ITEM);
        const VopsClassEntry entry = {VOPS_NO_CLASS_ID, VOPS_NO_COLOR, .name = name};
        if (is_class && !add_line(builder, line, entry, error))
            return FALSE;
    }
    if (first_odd_line && builder->is_for_yolo)
        vops_text_warn(builder->options->warning, builder->path, first_odd_line,
                       "this line is not a name, and tools disagree on whether such a line uses up "
                       "a class number. Here titles and comments take none, and blank lines take "
                       "%s. Remove the line, or write a name on it",
                       blanks_count ? "one" : "none");
    return TRUE;
}

/* CVAT writes "label:color:parts:actions", and the last three may be empty. */
#define LABEL_MAP_LINE "([^:\n]+):[ ]*(?:([0-9]+), *([0-9]+), *([0-9]+))?[ ]*:[^:\n]*:[^:\n]*$"

gboolean vops_is_cvat_label_map(const char *text)
{
    while (*(text += strspn(text, " \t\n")) == '#')
        text = strchrnul(text, '\n');
    g_autofree char *first = g_strndup(text, strcspn(text, "\n"));
    return g_regex_match_simple("^" LABEL_MAP_LINE, first, 0, 0);
}

static gboolean read_color(const GMatchInfo *match, gint64 *rgb)
{
    if (g_match_info_get_match_count(match) <= 2)
        return TRUE;
    *rgb = 0;
    for (int group = 2; group <= 4; group++) {
        g_autofree char *digits = g_match_info_fetch(match, group);
        gint64 part;
        if (!g_ascii_string_to_signed(digits, 10, 0, 255, &part, NULL))
            return FALSE;
        *rgb = *rgb << 8 | part;
    }
    return TRUE;
}

gboolean vops_read_cvat_label_map(VopsClassBuilder *builder, const char *text, GError **error)
{
    g_autoptr(GRegex) pattern = g_regex_new("^" LABEL_MAP_LINE, 0, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (int line = 1; lines[line - 1]; line++) {
        const char *row = g_strstrip(lines[line - 1]);
        if (!*row || *row == '#')
            continue;
        g_autoptr(GMatchInfo) match = NULL;
        VopsClassEntry entry = {VOPS_NO_CLASS_ID, VOPS_NO_COLOR};
        if (!g_regex_match(pattern, row, 0, &match) || !read_color(match, &entry.rgb))
            return vops_text_fail(error, builder->path, line,
                                  "a line of CVAT's label map must be like weed:250,50,83:: with "
                                  "colours from 0 to 255");
        g_autofree char *name = g_match_info_fetch(match, 1);
        entry.name = g_strchomp(name);
        if (!add_line(builder, line, entry, error))
            return FALSE;
    }
    return TRUE;
}
