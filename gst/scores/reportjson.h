/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writing and reading the members of a JSON report. The scores use these for their own parts. */
#pragma once

#include "scores/scores.h"
#include "util/json.h"

/* Each of these adds a member to the open object, with a comma before it unless it is the first. */
GString *vops_report_put_key(GString *out, const char *key);
void vops_report_put_count(GString *out, const char *key, guint64 count);
void vops_report_put_score(GString *out, const char *key, double score);
void vops_report_put_text(GString *out, const char *key, const char *text);

/* Keeps every digit of a finite value, for what a merge computes with. */
void vops_report_put_exact(GString *out, const char *key, double value);

/* Writes a whole array, after a key. */
void vops_report_put_counts(GString *out, const guint64 *counts, int length);

/* Ends a member and its line. */
void vops_report_new_line(GString *out);

/* Begins a list that gives each item a line. The caller writes the closing brackets. */
void vops_report_open_list(GString *out, const char *key);
GString *vops_report_new_item(GString *out, const char *opening);

/* Adds an item to such a list, with the VopsClassCount of some frames. */
void vops_report_put_sample(GString *out, const char *name, guint64 frames, const GArray *counts);

/* The getters give 0 or NULL for what is missing or malformed, and keep the first such key here. */
typedef struct VopsReportReader {
    const char *fault;
} VopsReportReader;

void vops_report_require(VopsReportReader *reader, gboolean holds, const char *key);
gint64 vops_report_as_integer(VopsReportReader *reader, VopsJson *node, const char *key, gint64 low,
                              gint64 high);
gint64 vops_report_get_integer(VopsReportReader *reader, VopsJson *object, const char *key,
                               gint64 low, gint64 high);
guint64 vops_report_get_count(VopsReportReader *reader, VopsJson *object, const char *key);
double vops_report_get_real(VopsReportReader *reader, VopsJson *object, const char *key);
const char *vops_report_get_text(VopsJson *object, const char *key);
guint vops_report_length_of(VopsReportReader *reader, VopsJson *list, const char *key);
guint64 vops_report_count_at(VopsReportReader *reader, VopsJson *list, guint index,
                             const char *key);

/* Reads hits, truth and prediction, from that place in the list on. */
VopsClassCount vops_report_class_count_at(VopsReportReader *reader, int id, VopsJson *list,
                                          guint index, const char *key);

/* The counts that vops_report_put_sample wrote, as a new array. */
GArray *vops_report_get_class_counts(VopsReportReader *reader, VopsJson *sample, int classes);
