/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "compare.h"

#include "table.h"
#include "util/writefile.h"

/* Leaves the value as it is if the option was not given. */
static gboolean read_number(const Options *options, const char *option, guint64 most,
                            guint64 *value, GError **error)
{
    const char *text = options_get(options, option);
    if (!text || g_ascii_string_to_unsigned(text, 10, 0, most, value, NULL))
        return TRUE;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "--%s cannot be \"%s\"", option,
                text);
    return FALSE;
}

/* path may be NULL. */
static gboolean save(const char *path, void (*print)(GString *, const VopsComparison *),
                     const VopsComparison *comparison, GError **error)
{
    if (!path)
        return TRUE;
    g_autoptr(GString) text = g_string_new(NULL);
    print(text, comparison);
    return vops_file_replace(path, text->str, text->len, error);
}

gboolean compare_reports(const Options *options, GError **error)
{
    guint64 resamples = VOPS_USUAL_RESAMPLES, seed = 0;
    if (!read_number(options, "bootstrap", VOPS_MOST_RESAMPLES, &resamples, error) ||
        !read_number(options, "seed", G_MAXINT, &seed, error))
        return FALSE;
    g_autoptr(GError) warning = NULL;
    const VopsTextOptions text = options_for_text(options, &warning);
    g_autoptr(VopsComparison) comparison =
        vops_compare_reports(options->arguments + 1, &text, (int)resamples, (int)seed, error);
    if (warning)
        say("warning: %s", warning->message);
    if (comparison && comparison->differing_option)
        say("warning: the two runs differ in --%s, so only the scores that every run has are "
            "compared",
            comparison->differing_option->name);
    if (comparison && comparison->has_own_score)
        say("warning: the interval and the verdict are about mIoU alone. For this task's own "
            "scores, such as J and F or PQ, read their rows in the table");
    return comparison && save(options->json, vops_comparison_print_json, comparison, error) &&
           save(options->html, vops_comparison_print_html, comparison, error) &&
           save(options_take_output(options) ? NULL : "-", table_print_comparison, comparison,
                error);
}
