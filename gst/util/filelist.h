/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The frames that a location stands for: their files, their names and their order. */
#pragma once

#include "util/text.h"

typedef struct VopsListedFile {
    char *path, *name;
    gboolean is_named; /* by a list of paths, and not found by a search */
} VopsListedFile;

/* An array of VopsListedFile, which owns their texts. */
GArray *vops_file_list_new(void);

/* location is a file, a folder, a wildcard pattern or a text file of paths. Finding nothing is an
 * error. The names may still repeat, and are in no order. Pictures of formats that cannot be read
 * are left out, and the options' warning tells of them. */
GArray *vops_file_list_find(const char *location, const VopsTextOptions *options, GError **error);

/* Counts pictures that do not become frames. Zero is none. */
typedef struct VopsPassedOver {
    guint count;
    char *first; /* in natural order */
} VopsPassedOver;

void vops_passed_over_add(VopsPassedOver *passed, const char *path);

/* Clears it. Gives a sentence that tells of the files and the reason, or NULL if there are none. */
char *vops_passed_over_finish(VopsPassedOver *passed, const char *reason);

/* If names repeat, puts the folder in front of each; then sorts. Fails if they still repeat. */
gboolean vops_file_list_settle(GArray *listing, GError **error);

/* The natural order: frame2 comes before frame10. Only equal names compare as 0. */
int vops_name_compare(const char *a, const char *b);

/* Fills in a pattern for a file's name. {frame} becomes the place in six digits, and {name} becomes
 * the name, or the same as {frame} if that is NULL. */
char *vops_name_expand(const char *pattern, const char *name, guint64 place);

/* The last run of digits in a name; -1 if there is none, or it is too long for a frame's number. */
gint64 vops_name_number(const char *name);

/* Whether the names of a settled listing differ only in that number, and do not count from 0 or 1
 * without a gap. */
gboolean vops_file_list_skips_numbers(const GArray *listing);

typedef struct VopsShard {
    guint index, count;
} VopsShard;

gboolean vops_shard_parse(VopsShard *shard, const char *text, GError **error);

/* Keeps the shard's part of a settled listing. */
void vops_file_list_keep_shard(GArray *listing, VopsShard shard);
