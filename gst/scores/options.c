/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "scores/options.h"

#include "scores/score.h"

const VopsScoreOption *vops_score_option_at(int index)
{
    for (const VopsScore *const *score = vops_scores; *score; score++)
        for (const VopsScoreOption *option = (*score)->options; option && option->name; option++)
            if (index-- == 0)
                return option;
    for (const VopsScoreOption *option = vops_shared_score_options; option->name; option++)
        if (index-- == 0)
            return option;
    return NULL;
}

VopsScoreOptions vops_score_options_default(void)
{
    g_assert(!vops_score_option_at(VOPS_MOST_SCORE_OPTIONS));
    VopsScoreOptions options = {0};
    const VopsScoreOption *option;
    for (int i = 0; (option = vops_score_option_at(i)); i++)
        options.values[i].number = option->initial;
    return options;
}

static int index_of(const char *name)
{
    int index = 0;
    while (!g_str_equal(vops_score_option_at(index)->name, name))
        index++;
    return index;
}

double vops_score_option_number(const VopsScoreOptions *options, const char *name)
{
    return options->values[index_of(name)].number;
}

const char *vops_score_option_text(const VopsScoreOptions *options, const char *name)
{
    return options->values[index_of(name)].text;
}

void vops_score_options_set(VopsScoreOptions *options, int index, const GValue *value)
{
    if (G_VALUE_HOLDS_STRING(value)) {
        options->values[index].text = g_intern_string(g_value_get_string(value));
        return;
    }
    options->values[index].number = G_VALUE_HOLDS_BOOLEAN(value) ? g_value_get_boolean(value)
                                    : G_VALUE_HOLDS_ENUM(value)  ? g_value_get_enum(value)
                                    : G_VALUE_HOLDS_INT(value)   ? g_value_get_int(value)
                                                                 : g_value_get_double(value);
}

static const char *key_of(const VopsScoreOption *option)
{
    g_autofree char *key = g_strdelimit(g_strdup(option->name), "-", '_');
    return g_intern_string(key);
}

void vops_score_options_write(const VopsScoreOptions *options, GString *out)
{
    const VopsScoreOption *option;
    for (int i = 0; (option = vops_score_option_at(i)); i++) {
        const double number = options->values[i].number;
        const char *text = options->values[i].text, *key = key_of(option);
        if (number == option->initial && !text && !option->is_always_written)
            continue;
        if (option->kind == VOPS_OPTION_FLAG)
            g_string_append(vops_report_put_key(out, key), number ? "true" : "false");
        else if (option->kind == VOPS_OPTION_CHOICE)
            vops_report_put_text(out, key, option->choices[(int)number].value_nick);
        else if (option->kind == VOPS_OPTION_INT || option->kind == VOPS_OPTION_REAL)
            vops_report_put_score(out, key, number);
        else
            vops_report_put_text(out, key, text);
    }
}

/* Gives FALSE if the node is not a value that the option can have. */
static gboolean read_value(const VopsScoreOption *option, VopsJson *node, double *number,
                           const char **text)
{
    const char *string = vops_json_string(node);
    gboolean flag = FALSE;
    switch (option->kind) {
    case VOPS_OPTION_FLAG:
        if (!vops_json_boolean(node, &flag))
            return FALSE;
        *number = flag;
        return TRUE;
    case VOPS_OPTION_INT:
    case VOPS_OPTION_REAL:
        return vops_json_number(node, number) && *number >= option->low && *number <= option->high;
    case VOPS_OPTION_CHOICE:
        for (const GEnumValue *choice = option->choices; choice->value_nick; choice++) {
            *number = choice->value;
            if (g_strcmp0(string, choice->value_nick) == 0)
                return TRUE;
        }
        return FALSE;
    default:
        *text = g_intern_string(string);
        g_autoptr(GBytes) checked = string && option->check ? option->check(string, NULL) : NULL;
        return string && (checked || !option->check);
    }
}

VopsScoreOptions vops_score_options_read(VopsReportReader *reader, VopsJson *settings)
{
    VopsScoreOptions options = vops_score_options_default();
    const VopsScoreOption *option;
    for (int i = 0; (option = vops_score_option_at(i)); i++) {
        VopsJson *node = vops_json_member(settings, key_of(option));
        if (node || option->is_always_written)
            vops_report_require(
                reader,
                read_value(option, node, &options.values[i].number, &options.values[i].text),
                key_of(option));
    }
    return reader->fault ? vops_score_options_default() : options;
}

const VopsScoreOption *vops_score_options_difference(const VopsScoreOptions *a,
                                                     const VopsScoreOptions *b)
{
    const VopsScoreOption *option;
    for (int i = 0; (option = vops_score_option_at(i)); i++) {
        const char *first = a->values[i].text, *second = b->values[i].text;
        if (a->values[i].number != b->values[i].number ||
            (option->kind == VOPS_OPTION_FILE ? !first != !second : first != second))
            return option;
    }
    return NULL;
}
