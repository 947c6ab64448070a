/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "notice.h"

#include "files.h"

enum {
    BOTH = TRUTH + 1,
};

/* Puts options in place of the properties that the text names. */
static char *reword(const char *message, int side)
{
    static const char *const changes[][2] = {
        {"labeldec map=(\\S+) on the (pred|truth)", "--\\2-map \\1"},
        {"labeldec segments-location=(\\S+) on the (pred|truth)", "--\\2-segments \\1"},
        {"give labeldec a map", "set --pred-map or --truth-map"},
        {"as in map=\"(.*)\"", "as in --pred-map=\\1 or --truth-map=\\1"},
        {", with labeldec$", ""},
        {"resize with regionresize", "resize only by nearest neighbour or --resize-pred"},
        {"^(frame .* in that place)$", "\\1; to score the rest, add --allow-missing"},
        {"regionresize takes the model's size unless it is given another",
         "--size and preprocessor_config.json must agree with the model"},
        {"^mean and std apply only to a float tensor.*",
         "the model takes integers, which are not normalised; drop --mean and --std, and add "
         "--no-preprocessor-config if they come from that file"},
        {"^(mean|std)=(.* 0 to 255)", "--\\1 \\2"},
        {"provider=cuda", "--provider cuda"},
        {"^(mean|std|fill): ", "--\\1: "},
        {"inputs and pairing", "inputs"},
        {"resize-pred=true", "--resize-pred"},
        {"classes-location", "--classes"},
        {"(?<=set |check |and )(dataset|ignore-index|threshold)=", "--\\1 "},
        {"(?<=set |check |and )(dataset|num-classes|ignore-index|tensor-layout|encoding)\\b",
         "--\\1"},
    };
    GString *sided = g_string_new(message);
    g_string_replace(sided, "set map=binary",
                     side == TRUTH ? "set --truth-map binary" : "set --pred-map binary", 0);
    if (side == TRUTH)
        g_string_replace(sided, " threshold=", " --truth-threshold ", 0);
    const VopsScoreOption *option;
    for (int i = 0; (option = vops_score_option_at(i)); i++) {
        const gboolean is_flag = option->kind == VOPS_OPTION_FLAG;
        g_autofree char *property = g_strconcat(" ", option->name, is_flag ? "=true" : "=", NULL);
        g_autofree char *flag = g_strconcat(" --", option->name, is_flag ? "" : " ", NULL);
        g_string_replace(sided, property, flag, 0);
    }
    char *text = g_string_free(sided, FALSE);
    for (gsize i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_autoptr(GRegex) pattern = g_regex_new(changes[i][0], G_REGEX_RAW, 0, NULL);
        g_autofree char *before = text;
        text = g_regex_replace(pattern, before, -1, 0, changes[i][1], 0, NULL);
    }
    return text;
}

char *notice_reword(const char *text)
{
    return reword(text, BOTH);
}

/* By the element that speaks, or by the side that the scorer's first words blame. */
static int side_of(const char *element, const char *cause)
{
    static const char *const names[] = {"pred", "truth"};
    for (int side = PRED; side <= TRUTH; side++) {
        g_autofree char *blame = g_strdup_printf("^the %s\\w* (holds|looks)", names[side]);
        if (g_str_has_prefix(element, names[side]) || g_regex_match_simple(blame, cause, 0, 0))
            return side;
    }
    return BOTH;
}

/* Turns "frame NAME: cause" into "PATH: cause". NULL if the text does not begin so. */
static char *name_files(const char *element, const char *text, const Source sources[2])
{
    for (guint i = 0; sources[PRED].files && i < sources[PRED].files->len; i++) {
        const VopsListedFile *pred = &g_array_index(sources[PRED].files, VopsListedFile, i);
        const VopsListedFile *truth = &g_array_index(sources[TRUTH].files, VopsListedFile, i);
        g_autofree char *title = g_strdup_printf("frame %s: ", truth->name);
        if (!g_str_has_prefix(text, title))
            continue;
        const char *cause = text + strlen(title);
        const int side = side_of(element, cause);
        return side == BOTH ? g_strdup_printf("%s and %s: %s", pred->path, truth->path, cause)
                            : g_strdup_printf("%s: %s", (side == PRED ? pred : truth)->path, cause);
    }
    return NULL;
}

char *notice_text(GstMessage *message, const Source sources[2])
{
    g_autoptr(GError) error = NULL;
    const gboolean is_error = GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR;
    (is_error ? gst_message_parse_error : gst_message_parse_warning)(message, &error, NULL);
    if (!is_error && sources[PRED].files && g_str_has_prefix(error->message, "unpaired frames"))
        return NULL;
    const char *element = GST_MESSAGE_SRC_NAME(message);
    /* Both decoders read the same table of classes as the scorer, so its warning is enough. */
    if (!is_error && side_of(element, "") != BOTH && strstr(error->message, "not valid UTF-8"))
        return NULL;
    g_autofree char *text = reword(error->message, side_of(element, ""));
    char *named = name_files(element, text, sources);
    const gboolean is_of_model = !strcmp(element, "pred_model") || !strcmp(element, "pred_resize");
    const int side = is_of_model ? BOTH : side_of(element, "");
    return named ? named
                 : g_strconcat(side == PRED    ? "pred: "
                               : side == TRUTH ? "truth: "
                                               : "",
                               text, NULL);
}
