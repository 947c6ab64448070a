/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "mistakes.h"

#include "util/error.h"
#include "util/image/npy.h"
#include "util/readfile.h"
#include "util/writefile.h"

gboolean mistakes_check_arguments(const Options *options, GError **error)
{
    const char *pred = options->arguments[PRED];
    return !vops_path_has_extension(pred, ".json") || g_file_test(pred, G_FILE_TEST_IS_DIR) ||
           VOPS_FILE_FAIL(error,
                          "%s is a JSON file, but the predictions must be masks. For COCO's "
                          "panoptic format add --task panoptic, and for two reports write "
                          "\"compare\" before them",
                          pred);
}

static const char *first_path(const Files *files, int side)
{
    return g_array_index(files->paired[side], VopsListedFile, 0).path;
}

static gboolean is_volume(const char *path)
{
    return vops_file_kind_by_name(path) == VOPS_FILE_NIFTI;
}

/* labeldec takes ids of the shape (N, H, W) for N pictures. */
static gboolean is_stack_of_ids(const char *path)
{
    VopsNpy npy;
    return vops_npy_peek(&npy, path) && npy.type.kind != 'f' && npy.sides[1] > 1 &&
           npy.sides[3] > 1;
}

static gboolean check_volumes(const Options *options, const Files *files, GError **error)
{
    const char *pred = first_path(files, PRED), *truth = first_path(files, TRUTH);
    if (options_get(options, "model") && is_volume(pred))
        return VOPS_FILE_FAIL(error,
                              "%s is a volume, and --model takes only photos; run the model "
                              "yourself, and save its masks as NIfTI files",
                              pred);
    if (is_volume(pred) ? is_stack_of_ids(truth) : is_volume(truth) && is_stack_of_ids(pred))
        return VOPS_FILE_FAIL(error, "of %s and %s only one is a volume; save both as NIfTI files",
                              pred, truth);
    if ((options_get(options, "surface") || options_get(options, "case-dice")) &&
        is_stack_of_ids(truth))
        say("warning: %s has three dimensions, so each of its slices is scored as a picture and a "
            "case of its own. To score it as one volume, save both sides as NIfTI files",
            truth);
    return TRUE;
}

static void check_ends_of_videos(const Options *options, const Files *files)
{
    if (g_strcmp0(options_get(options, "task"), "vos") == 0 && files->lone[TRUTH]->len > 0 &&
        !options_get(options, "vos-all-frames"))
        say("warning: J and F leave out the first and the last of each video's frames that have "
            "partners. If the predictions already lack both of those, add --vos-all-frames");
}

gboolean mistakes_check_files(const Options *options, const Files *files, GError **error)
{
    check_ends_of_videos(options, files);
    return check_volumes(options, files, error);
}
