/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The options of the scores. Each is a property of segconfmat, an option of visionops-eval, and a
 * member of a report's "settings", where its hyphens become underscores. */
#pragma once

#include <glib-object.h>

#include "scores/reportjson.h"

#define VOPS_MOST_SCORE_OPTIONS 20

typedef enum VopsOptionKind {
    VOPS_OPTION_FLAG,
    VOPS_OPTION_INT,
    VOPS_OPTION_REAL,
    VOPS_OPTION_CHOICE,
    VOPS_OPTION_TEXT,
    VOPS_OPTION_FILE, /* one that is read; the shards of a run may have it at different paths */
} VopsOptionKind;

typedef struct VopsScoreOption {
    const char *name, *placeholder; /* such as "boundary-ratio" and "X" */
    const char *help;
    VopsOptionKind kind;
    double initial, low, high;
    const GEnumValue *choices; /* numbered from 0, which is the default */
    /* For a text: gives NULL and an error if it is wrong, and else any bytes. May be NULL. */
    GBytes *(*check)(const char *text, GError **error);
    const char *needs;          /* the command's words that turn on the option's score, or NULL */
    gboolean is_always_written; /* Otherwise a report leaves out an option at its default. */
} VopsScoreOption;

/* Plain data, which may be copied. */
typedef struct VopsScoreOptions {
    struct {
        double number;    /* also of a flag or a choice */
        const char *text; /* interned; NULL if it is not set */
    } values[VOPS_MOST_SCORE_OPTIONS];
} VopsScoreOptions;

/* The options of all scores, in the order of those values. NULL past the last. */
const VopsScoreOption *vops_score_option_at(int index);

VopsScoreOptions vops_score_options_default(void);

/* The name must be that of an option. */
double vops_score_option_number(const VopsScoreOptions *options, const char *name);
const char *vops_score_option_text(const VopsScoreOptions *options, const char *name);

/* Takes the value of the option's property. */
void vops_score_options_set(VopsScoreOptions *options, int index, const GValue *value);

/* Add to, and read from, a report's "settings". */
void vops_score_options_write(const VopsScoreOptions *options, GString *out);
VopsScoreOptions vops_score_options_read(VopsReportReader *reader, VopsJson *settings);

/* The first option that keeps two reports from being added up, or NULL. */
const VopsScoreOption *vops_score_options_difference(const VopsScoreOptions *a,
                                                     const VopsScoreOptions *b);
