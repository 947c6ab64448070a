/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "files.h"

#include "options.h"
#include "util/filechoice.h"
#include "util/readfile.h"

#define SEPARATORS "_-."

enum {
    MOST_LISTED = 10,
};

/* How much of each name is left out. */
typedef enum Trim {
    TRIM_NOTHING,
    TRIM_SUFFIX,
    TRIM_BOTH_ENDS,
    TRIMS,
} Trim;

static VopsListedFile *item(const GArray *listing, guint index)
{
    return &g_array_index(listing, VopsListedFile, index);
}

static void append_copy(GArray *listing, const VopsListedFile *listed)
{
    g_array_append_vals(
        listing,
        &(VopsListedFile){g_strdup(listed->path), g_strdup(listed->name), listed->is_named}, 1);
}

/* Choosing the masks among the files. */

/* Keeps the files that pass the test, if any does; and says whether one did. */
static gboolean prefer(GArray **listing, gboolean (*test)(const VopsListedFile *, const char *),
                       const char *argument)
{
    g_autoptr(GArray) kept = vops_file_list_new();
    for (guint i = 0; i < (*listing)->len; i++)
        if (test(item(*listing, i), argument))
            append_copy(kept, item(*listing, i));
    if (kept->len == 0)
        return FALSE;
    g_array_unref(*listing);
    *listing = g_steal_pointer(&kept);
    return TRUE;
}

static gboolean is_lossless(const VopsListedFile *listed, G_GNUC_UNUSED const char *unused)
{
    return vops_file_kind_by_name(listed->path) != VOPS_FILE_JPEG;
}

static gboolean path_ends_with(const VopsListedFile *listed, const char *ending)
{
    return g_str_has_suffix(listed->path, ending);
}

typedef struct Search {
    const FileRules *rules;
    gboolean keeps_extra; /* see vops_file_list_choose */
    gboolean has_passed_over;
} Search;

static GArray *find_files(const char *location, const Search *search, char **notice, GError **error)
{
    g_autoptr(GError) warning = NULL;
    GArray *listing = vops_file_list_find(
        location, &(VopsTextOptions){search->rules->encoding, .warning = &warning}, error);
    *notice = warning ? g_strdup(warning->message) : NULL;
    return listing;
}

static void choose_formats(GArray *listing, Search *search, char **notice)
{
    g_autofree char *passed = vops_file_list_choose(listing, search->keeps_extra);
    if (!passed)
        return;
    search->has_passed_over = TRUE;
    g_autofree char *earlier = *notice;
    *notice = earlier ? g_strconcat(earlier, "; ", passed, NULL) : g_steal_pointer(&passed);
}

/* Photos may lie beside the masks, and Cityscapes has several kinds of mask for each. */
static GArray *find_masks(const char *location, int side, Search *search, gboolean *has_label_ids,
                          char **notice, GError **error)
{
    GArray *listing = find_files(location, search, notice, error);
    if (!listing)
        return NULL;
    prefer(&listing, is_lossless, NULL);
    choose_formats(listing, search, notice);
    if (side == TRUTH && search->rules->wants_instances)
        prefer(&listing, path_ends_with, "_instanceIds.png");
    *has_label_ids = prefer(&listing, path_ends_with, "_labelIds.png");
    if (!*has_label_ids)
        prefer(&listing, path_ends_with, "_labelTrainIds.png");
    return listing;
}

static gboolean is_picture(const VopsListedFile *listed, G_GNUC_UNUSED const char *unused)
{
    return !vops_file_kind_is_array(vops_file_kind_by_name(listed->path));
}

static gboolean is_lossy(const VopsListedFile *listed, const char *unused)
{
    return !is_lossless(listed, unused);
}

/* In a folder that also holds the masks, the photos are the JPEG files. */
static GArray *find_photos(const char *location, const char *truth, Search *search, char **notice,
                           GError **error)
{
    GArray *listing = find_files(location, search, notice, error);
    if (!listing)
        return NULL;
    prefer(&listing, is_picture, NULL);
    if (g_str_equal(location, truth))
        prefer(&listing, is_lossy, NULL);
    choose_formats(listing, search, notice);
    return listing;
}

/* Trimming names, a word at a time. A number is never left out: it tells frames apart. */

static gsize last_word(const char *name)
{
    const char *start = name + strlen(name);
    while (start > name && !strchr(SEPARATORS, start[-1]))
        start--;
    return start > name + 1 && g_ascii_isalpha(*start) ? strlen(start) + 1 : 0;
}

static gsize first_word(const char *name)
{
    const gsize length = strcspn(name, SEPARATORS "0123456789");
    return length + (name[length] && strchr(SEPARATORS, name[length]));
}

/* Gives whether all the names had such a word. */
static gboolean trim_word(GArray *listing, gboolean at_end)
{
    const char *first = item(listing, 0)->name;
    const gsize length = at_end ? last_word(first) : first_word(first);
    g_autofree char *word = g_strndup(at_end ? first + strlen(first) - length : first, length);
    for (guint i = 0; i < listing->len; i++) {
        const char *name = item(listing, i)->name;
        if (!length || strlen(name) <= length ||
            !(at_end ? g_str_has_suffix(name, word) : g_str_has_prefix(name, word)))
            return FALSE;
    }
    for (guint i = 0; i < listing->len; i++) {
        char *name = item(listing, i)->name;
        const gsize kept = strlen(name) - length;
        memmove(name, at_end ? name : name + length, kept);
        name[kept] = '\0';
    }
    return TRUE;
}

static GArray *trimmed(const GArray *listing, Trim trim, GError **error)
{
    g_autoptr(GArray) copy = vops_file_list_new();
    for (guint i = 0; i < listing->len; i++)
        append_copy(copy, item(listing, i));
    while (trim >= TRIM_SUFFIX && trim_word(copy, TRUE))
        continue;
    if (trim == TRIM_BOTH_ENDS)
        trim_word(copy, FALSE);
    return vops_file_list_settle(copy, error) ? g_steal_pointer(&copy) : NULL;
}

/* Pairing. */

void files_clear(Files *files)
{
    for (int side = PRED; side <= TRUTH; side++) {
        g_clear_pointer(&files->paired[side], g_array_unref);
        g_clear_pointer(&files->lone[side], g_array_unref);
        g_clear_pointer(&files->notices[side], g_free);
    }
    g_clear_pointer(&files->truth_folder, g_free);
}

static Files join(const GArray *preds, const GArray *truths)
{
    Files files = {{vops_file_list_new(), vops_file_list_new()},
                   {vops_file_list_new(), vops_file_list_new()}};
    for (guint pred = 0, truth = 0; pred < preds->len || truth < truths->len;) {
        const int order = pred == preds->len     ? 1
                          : truth == truths->len ? -1
                                                 : vops_name_compare(item(preds, pred)->name,
                                                                     item(truths, truth)->name);
        GArray **lists = order == 0 ? files.paired : files.lone;
        if (order <= 0)
            append_copy(lists[PRED], item(preds, pred++));
        if (order >= 0)
            append_copy(lists[TRUTH], item(truths, truth++));
    }
    return files;
}

static gboolean is_whole(const Files *files)
{
    return files->lone[PRED] && files->lone[PRED]->len + files->lone[TRUTH]->len == 0;
}

static void replace(Files *files, Files *better)
{
    files_clear(files);
    *files = *better;
    *better = (Files){0};
}

/* A prefix may be all that tells two cities apart, so it goes only if that pairs every file. */
static gboolean pair_listings(Files *files, const GArray *preds, const GArray *truths,
                              GError **error)
{
    for (int attempt = 0; attempt < TRIMS * TRIMS && !is_whole(files); attempt++) {
        const Trim pred_trim = attempt / TRIMS, truth_trim = attempt % TRIMS;
        g_autoptr(GArray) pred = trimmed(preds, pred_trim, error);
        g_autoptr(GArray) truth = pred ? trimmed(truths, truth_trim, error) : NULL;
        if (!truth)
            return FALSE;
        g_auto(Files) joined = join(pred, truth);
        if (attempt == 0 || is_whole(&joined) ||
            (MAX(pred_trim, truth_trim) < TRIM_BOTH_ENDS &&
             joined.paired[PRED]->len > files->paired[PRED]->len))
            replace(files, &joined);
    }
    return TRUE;
}

static gboolean pair_with(Files *files, const GArray *preds, const char *truth, Search *search,
                          GError **error)
{
    if (search->rules->truths)
        return pair_listings(files, preds, search->rules->truths, error);
    gboolean has_label_ids;
    g_autofree char *notice = NULL;
    g_autoptr(GArray) truths = find_masks(truth, TRUTH, search, &has_label_ids, &notice, error);
    if (!truths)
        return FALSE;
    if (preds->len == 1 && truths->len == 1 && g_str_equal(item(truths, 0)->path, truth)) {
        g_free(item(preds, 0)->name);
        item(preds, 0)->name = g_strdup(item(truths, 0)->name);
    }
    const gboolean is_done = pair_listings(files, preds, truths, error);
    files->has_label_ids = has_label_ids;
    files->notices[TRUTH] = g_steal_pointer(&notice);
    return is_done;
}

/* In a data set's top folder, the one that holds the class masks. */
static char *descend(const char *location)
{
    static const char *const usual[] = {
        "gtFine", "SegmentationClass", "annotations", "Annotations", "labels", "masks", "gt"};
    for (gsize i = 0; i < G_N_ELEMENTS(usual); i++) {
        g_autofree char *inner = g_build_filename(location, usual[i], NULL);
        if (g_file_test(inner, G_FILE_TEST_IS_DIR))
            return g_steal_pointer(&inner);
    }
    return g_strdup(location);
}

/* Takes the one part of the truth that the predictions cover exactly, if there is just one. */
static void pair_with_part(Files *files, const GArray *preds, const char *truth, Search *search)
{
    static const char *const splits[] = {".", "val", "validation", "test", "train", "training"};
    g_autofree char *masks = descend(truth), *chosen = NULL;
    g_auto(Files) best = {0};
    for (gsize i = 0; i < G_N_ELEMENTS(splits); i++) {
        g_autofree char *folder = g_build_filename(masks, i ? splits[i] : NULL, NULL);
        g_auto(Files) part = {0};
        if (!pair_with(&part, preds, folder, search, NULL) || !is_whole(&part))
            continue;
        if (chosen)
            return;
        chosen = g_steal_pointer(&folder);
        replace(&best, &part);
        if (i == 0)
            break;
    }
    if (chosen) {
        replace(files, &best);
        files->truth_folder = g_steal_pointer(&chosen);
    }
}

static gboolean pair_locations(Files *files, const char *pred, const char *truth, Search *search,
                               GError **error)
{
    gboolean has_label_ids;
    g_autofree char *notice = NULL;
    g_autoptr(GArray) preds = search->rules->are_photos
                                  ? find_photos(pred, truth, search, &notice, error)
                                  : find_masks(pred, PRED, search, &has_label_ids, &notice, error);
    if (!preds || !pair_with(files, preds, truth, search, error))
        return FALSE;
    if (!is_whole(files) && !search->rules->truths && g_file_test(truth, G_FILE_TEST_IS_DIR))
        pair_with_part(files, preds, truth, search);
    files->notices[PRED] = g_steal_pointer(&notice);
    return TRUE;
}

/* Beside PNG or .npy files, those of other formats count only if that makes more pairs. */
gboolean files_pair(Files *files, const char *pred, const char *truth, const FileRules *rules,
                    GError **error)
{
    Search search = {rules};
    if (!pair_locations(files, pred, truth, &search, error))
        return FALSE;
    g_auto(Files) wider = {0};
    search.keeps_extra = TRUE;
    if (search.has_passed_over && pair_locations(&wider, pred, truth, &search, NULL) &&
        wider.paired[PRED]->len > files->paired[PRED]->len)
        replace(files, &wider);
    if (files->truth_folder)
        say("taking the truth from %s", files->truth_folder);
    for (int side = PRED; side <= TRUTH; side++)
        if (files->notices[side] &&
            (side == PRED || g_strcmp0(files->notices[PRED], files->notices[TRUTH]) != 0))
            say("warning: %s", files->notices[side]);
    return TRUE;
}

static int by_name(gconstpointer a, gconstpointer b)
{
    return vops_name_compare(((const VopsListedFile *)a)->name, ((const VopsListedFile *)b)->name);
}

GArray *files_of_side(const Files *files, int side)
{
    GArray *all = vops_file_list_new();
    for (guint i = 0; i < files->paired[side]->len; i++)
        append_copy(all, item(files->paired[side], i));
    for (guint i = 0; i < files->lone[side]->len; i++)
        append_copy(all, item(files->lone[side], i));
    g_array_sort(all, by_name);
    return all;
}

void files_pair_by_keys(Files *files, GHashTable *const keys[2])
{
    g_autoptr(GArray) preds = files_of_side(files, PRED), truths = files_of_side(files, TRUTH);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < truths->len; i++)
        g_hash_table_insert(names, g_hash_table_lookup(keys[TRUTH], item(truths, i)->path),
                            item(truths, i)->name);
    for (guint i = 0; i < preds->len; i++) {
        VopsListedFile *pred = item(preds, i);
        const char *name = g_hash_table_lookup(names, g_hash_table_lookup(keys[PRED], pred->path));
        g_autofree char *own = pred->name;
        pred->name = name ? g_strdup(name) : g_strconcat(own, " (no truth)", NULL);
    }
    g_array_sort(preds, by_name);
    g_auto(Files) joined = join(preds, truths);
    replace(files, &joined);
}

char *files_describe_missing(const Files *files, gboolean are_photos)
{
    const char *const lacks[] = {"no truth", are_photos ? "no photo" : "no prediction"};
    if (is_whole(files))
        return NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u files have partners, and some do not.", files->paired[PRED]->len);
    for (int side = PRED; side <= TRUTH; side++) {
        const GArray *lone = files->lone[side];
        if (lone->len > 0)
            g_string_append_printf(text, "\n%u with %s:", lone->len, lacks[side]);
        for (guint i = 0; i < MIN(lone->len, MOST_LISTED); i++)
            g_string_append_printf(text, "\n  %s", item(lone, i)->path);
        if (lone->len > MOST_LISTED)
            g_string_append_printf(text, "\n  and %u more", lone->len - MOST_LISTED);
    }
    return g_string_free(text, FALSE);
}
