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
} Files;

/* Works out the folders and the affixes that make the most pairs. With are_photos, pred holds a
 * model's inputs instead of masks. */
gboolean files_pair(Files *files, const char *pred, gboolean are_photos, const char *truth,
                    const VopsTextOptions *options, GError **error);
void files_clear(Files *files);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Files, files_clear)

/* The lone files in words, or NULL if there are none. */
char *files_describe_missing(const Files *files, gboolean are_photos);
