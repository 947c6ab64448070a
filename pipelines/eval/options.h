/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The command line of visionops-eval. */
#pragma once

#include <gst/gst.h>

#include "scores/score.h"
#include "util/filelist.h"

typedef enum ExitStatus {
    EXIT_DONE,
    EXIT_ERROR,
    EXIT_WRONG_CALL,
    EXIT_BELOW_MIN_MIOU,
} ExitStatus;

typedef struct Options {
    GStrv arguments; /* PRED and TRUTH, or the word merge or compare and the reports */
    gboolean merges, compares;
    char *json, *html;
    double min_miou;
    VopsShard shard; /* count is 0 if there is none */
    gboolean allow_missing, resize_pred, truth_is_annotated;
    gboolean ignores_config; /* the preprocessor_config.json beside the model */
    GHashTable *forwarded; /* the text of each option that sets a property, by the option's name */
} Options;

gboolean options_parse(Options *options, char **argv, GError **error);
void options_clear(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

/* Whether a report goes to standard output, in place of the table. */
gboolean options_take_output(const Options *options);

/* The text of an option that sets a property, or NULL. */
const char *options_get(const Options *options, const char *option);

/* Of the scores that are asked for, the one with the strictest rule for shards, or NULL. */
const VopsScore *options_strictest_score(const Options *options);

/* Sets the properties that options stand for, on the elements named pred, truth and scorer. With a
 * model there are also pred_resize and pred_model. */
gboolean options_apply(const Options *options, GstBin *pipeline, GError **error);

/* For the text files that the program reads itself. */
VopsTextOptions options_for_text(const Options *options, GError **warning);

/* Prints a line on standard error, after the program's name. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A copy with nothing in it that a terminal would obey, but for line ends if they are kept. */
char *printable(const char *text, gboolean keeps_lines);
