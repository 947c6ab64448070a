/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/filenumbers.h"

#include "formats/boxes/readers.h"
#include "util/filelist.h"

static const VopsListedFile *file_at(const GArray *listing, guint index)
{
    return &g_array_index(listing, VopsListedFile, index);
}

/* Names that are numbers from 0 are the frames' numbers, so that a file may be missing. */
static gboolean has_bare_numbers(const GArray *listing)
{
    gint64 last = -1, number;
    for (guint i = 0; i < listing->len; i++, last = number)
        if (!g_ascii_string_to_signed(file_at(listing, i)->name, 10, last + 1,
                                      i == 0 ? 0 : G_MAXINT64 - 1, &number, NULL))
            return FALSE;
    return TRUE;
}

/* Whether each name is the first one's, but for a higher number at its end. */
static gboolean is_one_series(const GArray *listing, gint64 least)
{
    const char *first = file_at(listing, 0)->name;
    gsize length = strlen(first);
    while (length > 0 && g_ascii_isdigit(first[length - 1]))
        length--;
    gint64 number;
    for (guint i = 0; i < listing->len; i++, least = number + 1) {
        const char *name = file_at(listing, i)->name;
        if (strncmp(name, first, length) != 0 || least > G_MAXINT ||
            !g_ascii_isdigit(name[length]) ||
            !g_ascii_string_to_signed(name + length, 10, least, G_MAXINT, &number, NULL))
            return FALSE;
    }
    return TRUE;
}

static gboolean is_from_cvat(const char *path)
{
    return g_regex_match_simple("/obj_[^/]+_data/frame_[0-9]{6}[.]txt$", path, 0, 0);
}

/* Ultralytics saves the video clip.avi or clip.mp4 beside the folder of labels/clip_1.txt. */
static gboolean is_from_ultralytics(const char *path)
{
    g_auto(GStrv) parts = g_regex_split_simple("/labels(/[^/]+)_[1-9][0-9]*[.]txt$", path, 0, 0);
    if (g_strv_length(parts) < 2)
        return FALSE;
    g_autofree char *avi = g_strconcat(parts[0], parts[1], ".avi", NULL);
    g_autofree char *mp4 = g_strconcat(parts[0], parts[1], ".mp4", NULL);
    return g_file_test(avi, G_FILE_TEST_EXISTS) || g_file_test(mp4, G_FILE_TEST_EXISTS);
}

/* Names alone do not show that the files are a video's, but the place in which they lie may. */
static void place_in_video(VopsAnnotations *annotations, const GArray *listing)
{
    g_autofree char *path = g_canonicalize_filename(file_at(listing, 0)->path, NULL);
    const int first = is_from_cvat(path) ? 0 : is_from_ultralytics(path) ? 1 : -1;
    if (first < 0 || !is_one_series(listing, first)) {
        /* CVAT and FFmpeg both write frame_000001, for the second frame and for the first. */
        annotations->skips_numbers =
            vops_file_list_skips_numbers(listing) || g_str_has_suffix(path, "/frame_000001.txt");
        return;
    }
    for (guint i = 0; i < listing->len; i++)
        vops_frame_index_add_place(annotations->index, annotations->frames->pdata[i],
                                   vops_name_number(file_at(listing, i)->name) - first);
}

gboolean vops_annotations_add_files(VopsAnnotations *annotations, const GArray *listing,
                                    GError **error)
{
    const VopsFileNumbering numbering = annotations->params.numbering;
    const gboolean is_auto = numbering == VOPS_FILE_NUMBERING_AUTO;
    const gboolean goes_by_names =
        is_auto ? has_bare_numbers(listing) : numbering != VOPS_FILE_NUMBERING_ORDER;
    const int first = numbering == VOPS_FILE_NUMBERING_FROM_1;
    if (goes_by_names && !is_auto && !is_one_series(listing, first))
        return vops_text_fail(error, annotations->path, 0,
                              "with this value of numbering, the names of its files must differ "
                              "only in a number at their end, which is %d or more",
                              first);
    for (guint i = 0; i < listing->len; i++) {
        const char *name = file_at(listing, i)->name;
        const gint64 number = !goes_by_names ? i
                              : is_auto      ? g_ascii_strtoll(name, NULL, 10)
                                             : vops_name_number(name) - first;
        vops_annotations_frame(annotations, name, number);
    }
    if (is_auto && !goes_by_names)
        place_in_video(annotations, listing);
    return TRUE;
}
