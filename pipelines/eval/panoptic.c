/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "panoptic.h"

#include "formats/panoptic.h"
#include "util/error.h"
#include "util/writefile.h"

#define JSON ".json"

static const char *const segment_options[] = {[PRED] = "pred-segments", [TRUTH] = "truth-segments"};

/* The length of the argument without a .json, or slashes, at its end. */
static int stem_length(const char *argument)
{
    gsize length = strlen(argument) - (vops_path_has_extension(argument, JSON) ? strlen(JSON) : 0);
    while (length > 1 && argument[length - 1] == '/')
        length--;
    return (int)length;
}

static gboolean find_side(Options *options, int side, GError **error)
{
    const char *option = segment_options[side], *given = options_get(options, option);
    char *argument = options->arguments[side];
    if (given)
        return TRUE;
    const gboolean names_json = vops_path_has_extension(argument, JSON);
    const int length = stem_length(argument);
    char *json = names_json ? g_strdup(argument) : g_strdup_printf("%.*s" JSON, length, argument);
    g_hash_table_insert(options->forwarded, (char *)option, json);
    argument[length] = '\0';
    if (!g_file_test(json, G_FILE_TEST_IS_REGULAR))
        return VOPS_FILE_FAIL(error,
                              "there is no file %s; give the folder of the PNG files, and name the "
                              "JSON file that lists their segments with --%s",
                              json, option);
    return !names_json || g_file_test(argument, G_FILE_TEST_IS_DIR) ||
           VOPS_FILE_FAIL(error,
                          "there is no folder %s beside %s; give the folder of the PNG files "
                          "instead, and add --%s %s",
                          argument, json, option, json);
}

static gboolean is_panoptic(const Options *options)
{
    return g_strcmp0(options_get(options, "task"), "panoptic") == 0;
}

gboolean panoptic_find_files(Options *options, GError **error)
{
    if (!is_panoptic(options))
        return TRUE;
    if (options_get(options, "model")) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "--task panoptic scores files, and cannot be used with --model");
        return FALSE;
    }
    for (int side = PRED; side <= TRUTH; side++) {
        if (!find_side(options, side, error))
            return FALSE;
        const char *json = options_get(options, segment_options[side]);
        if (vops_paths_are_one_file(options->json, json) ||
            vops_paths_are_one_file(options->html, json))
            return VOPS_FILE_FAIL(error, "the report would overwrite %s", json);
    }
    if (!options_get(options, "classes") && !options_get(options, "dataset"))
        g_hash_table_insert(options->forwarded, "categories",
                            g_strdup(options_get(options, segment_options[TRUTH])));
    return TRUE;
}

static gboolean check_truth(const VopsPanoptic *truth, guint files, GError **error)
{
    if (g_bytes_get_size(truth->kinds) == 0)
        return VOPS_FILE_FAIL(error,
                              "%s has no \"categories\" with \"isthing\", which the truth needs; "
                              "give the predictions first and the truth second",
                              truth->path);
    if (files < vops_panoptic_count(truth))
        say("warning: the score is of a part of the data set: %s lists %u pictures, and the files "
            "of only %u were found",
            truth->path, vops_panoptic_count(truth), files);
    return TRUE;
}

/* Fills in a table from the paths to their image ids. It is left empty unless every file has an id
 * of its own. */
static gboolean read_image_ids(GHashTable *ids, const Files *files, int side,
                               const Options *options, GError **error)
{
    const VopsTextOptions text = options_for_text(options, NULL);
    g_autoptr(VopsPanoptic) panoptic =
        vops_panoptic_load_names(options_get(options, segment_options[side]), &text, error);
    g_autoptr(GArray) listing = files_of_side(files, side);
    if (!panoptic || (side == TRUTH && !check_truth(panoptic, listing->len, error)))
        return FALSE;
    g_autoptr(GHashTable) met = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *folder = g_get_current_dir();
    for (guint i = 0; i < listing->len; i++) {
        const char *path = g_array_index(listing, VopsListedFile, i).path;
        g_autofree char *whole_path = g_canonicalize_filename(path, folder);
        const VopsPanopticPicture *picture = vops_panoptic_find(panoptic, whole_path);
        if (!picture || !picture->image_id || !g_hash_table_add(met, picture->image_id)) {
            g_hash_table_remove_all(ids);
            break;
        }
        g_hash_table_insert(ids, g_strdup(path), g_strdup(picture->image_id));
    }
    return TRUE;
}

static gboolean share_an_id(GHashTable *const ids[2])
{
    g_autoptr(GHashTable) of_preds = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter entries;
    gpointer id;
    for (g_hash_table_iter_init(&entries, ids[PRED]); g_hash_table_iter_next(&entries, NULL, &id);)
        g_hash_table_add(of_preds, id);
    for (g_hash_table_iter_init(&entries, ids[TRUTH]); g_hash_table_iter_next(&entries, NULL, &id);)
        if (g_hash_table_contains(of_preds, id))
            return TRUE;
    return FALSE;
}

/* Ids that only count the files would pair them wrongly. */
static void warn_of_conflict(const Files *by_name, GHashTable *const ids[2])
{
    for (guint i = 0; i < by_name->paired[PRED]->len; i++) {
        const char *pred = g_array_index(by_name->paired[PRED], VopsListedFile, i).path;
        const char *truth = g_array_index(by_name->paired[TRUTH], VopsListedFile, i).path;
        const char *pred_id = g_hash_table_lookup(ids[PRED], pred);
        const char *truth_id = g_hash_table_lookup(ids[TRUTH], truth);
        if (!g_str_equal(pred_id, truth_id)) {
            say("warning: %s has the image_id %s and %s has %s, so they are not partners although "
                "their names agree",
                pred, pred_id, truth, truth_id);
            return;
        }
    }
}

gboolean panoptic_pair_files(Files *files, const Options *options, GError **error)
{
    if (!is_panoptic(options))
        return TRUE;
    g_autoptr(GHashTable) pred_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) true_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    GHashTable *const ids[] = {pred_ids, true_ids};
    for (int side = PRED; side <= TRUTH; side++)
        if (!read_image_ids(ids[side], files, side, options, error))
            return FALSE;
    if (share_an_id(ids)) {
        warn_of_conflict(files, ids);
        files_pair_by_keys(files, ids);
    }
    return TRUE;
}

static gboolean has_json_beside(const char *folder)
{
    g_autofree char *json = g_strdup_printf("%.*s" JSON, stem_length(folder), folder);
    return g_file_test(folder, G_FILE_TEST_IS_DIR) && g_file_test(json, G_FILE_TEST_IS_REGULAR);
}

void panoptic_reword_error(const Options *options, GError *error)
{
    static const char prefix[] = "--classes: ";
    g_autofree char *message = error->message;
    if (options_get(options, "categories") && g_str_has_prefix(message, prefix))
        error->message = g_strdup(message + strlen(prefix));
    else if (!is_panoptic(options) && error->domain == GST_STREAM_ERROR &&
             has_json_beside(options->arguments[PRED]) &&
             has_json_beside(options->arguments[TRUTH]))
        error->message =
            g_strconcat(message, "\nIf these are panoptic masks, add --task panoptic.", NULL);
    else
        error->message = g_steal_pointer(&message);
}
