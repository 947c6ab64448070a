/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "panoptic.h"

#include "files.h"
#include "util/error.h"
#include "util/writefile.h"

#define JSON ".json"

static const char *const segment_options[] = {[PRED] = "pred-segments", [TRUTH] = "truth-segments"};

static gboolean find_side(Options *options, int side, GError **error)
{
    const char *option = segment_options[side], *given = options_get(options, option);
    char *argument = options->arguments[side];
    if (given)
        return TRUE;
    const gboolean names_json = vops_path_has_extension(argument, JSON);
    gsize length = strlen(argument) - (names_json ? strlen(JSON) : 0);
    while (length > 1 && argument[length - 1] == '/')
        length--;
    char *json =
        names_json ? g_strdup(argument) : g_strdup_printf("%.*s" JSON, (int)length, argument);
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

gboolean panoptic_find_files(Options *options, GError **error)
{
    if (g_strcmp0(options_get(options, "task"), "panoptic") != 0)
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
