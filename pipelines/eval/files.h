/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finding out which prediction belongs to which truth, before anything is decoded. */
#pragma once

#include "util/filelist.h"

enum {
    PRED,
    TRUTH,
};

/* Listings of VopsListedFile. */
typedef struct Files {
    GArray *paired[2]; /* partners have one name and one place */
    GArray *lone[2];
    gboolean has_label_ids; /* the truth is Cityscapes' _labelIds files */
    char *truth_folder;     /* the part of the truth that was chosen, or NULL */
    char *notices[2];       /* of pictures that were passed over, and of encodings; may be NULL */
} Files;

typedef struct FileRules {
    gboolean are_photos;      /* pred holds a model's inputs instead of masks */
    gboolean wants_instances; /* the truth is Cityscapes' _instanceIds files */
    const char *encoding;
    const GArray *truths; /* a listing that stands for the truth's location, or NULL */
} FileRules;

/* Works out the formats, the folders and the affixes that make the most pairs, and says what it has
 * left out. */
gboolean files_pair(Files *files, const char *pred, const char *truth, const FileRules *rules,
                    GError **error);

/* A new listing of a side's paired and lone files. */
GArray *files_of_side(const Files *files, int side);

/* Pairs the files anew, by the key that each has in its side's table, which goes from paths to
 * texts. No key may repeat on one side. The truth's files keep their names. */
void files_pair_by_keys(Files *files, GHashTable *const keys[2]);

void files_clear(Files *files);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Files, files_clear)

/* The lone files in words, or NULL if there are none. */
char *files_describe_missing(const Files *files, gboolean are_photos);
