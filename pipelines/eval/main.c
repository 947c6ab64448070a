/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* visionops-eval: scores folders of masks. run.c is the part that embeds the plugin. */
#include <locale.h>

#include "annotated.h"
#include "compare.h"
#include "files.h"
#include "mistakes.h"
#include "panoptic.h"
#include "preprocessing.h"
#include "report/merge.h"
#include "report/read.h"
#include "report/write.h"
#include "run.h"
#include "table.h"
#include "tempfile.h"
#include "util/error.h"
#include "util/image/npy.h"
#include "util/writefile.h"

/* foldersrc would refuse it too, but as a line of a list that the user has never seen. */
static gboolean check_file(const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return TRUE;
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return VOPS_FILE_FAIL(error, "%s is not a regular file", path);
    g_autofree char *target = g_file_read_link(path, NULL);
    return target
               ? VOPS_FILE_FAIL(error, "%s is a link to %s, which leads to no file", path, target)
               : VOPS_FILE_FAIL(error, "%s cannot be found", path);
}

static gboolean append_lines(GString *text, const GArray *listing, GError **error)
{
    g_autofree char *folder = g_get_current_dir();
    for (guint i = 0; i < listing->len; i++) {
        const VopsListedFile *listed = &g_array_index(listing, VopsListedFile, i);
        g_autofree char *path =
            g_build_filename(g_path_is_absolute(listed->path) ? "" : folder, listed->path, NULL);
        if (strpbrk(path, "\t\r\n") || !g_utf8_validate(path, -1, NULL))
            return VOPS_FILE_FAIL(error, "%s: a path must be UTF-8, with no tab or line end", path);
        if (!check_file(listed->path, error))
            return FALSE;
        g_string_append_printf(text, "%s\t%s\n", path, listed->name);
    }
    return TRUE;
}

/* A list of paths and names for foldersrc. The lone files go to the first shard, so that merged
 * reports count each once. */
static TempFile *write_list(const Files *files, int side, VopsShard shard, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (!append_lines(text, files->paired[side], error) ||
        (shard.index == 0 && !append_lines(text, files->lone[side], error)))
        return NULL;
    return temp_file_new("visionops-XXXXXX.txt", text, error);
}

static void follow_label_ids(const Options *options)
{
    const char *dataset = g_hash_table_lookup(options->forwarded, "dataset");
    if (g_hash_table_contains(options->forwarded, "truth-map"))
        return;
    if (g_strcmp0(dataset, "cityscapes") == 0) {
        say("the truth is _labelIds files, so --truth-map is cityscapes");
        g_hash_table_insert(options->forwarded, "truth-map", g_strdup("cityscapes"));
    } else if (!dataset && !g_hash_table_contains(options->forwarded, "classes") &&
               !g_hash_table_contains(options->forwarded, "num-classes")) {
        say("warning: the truth is _labelIds files, whose ids are scored as they are; for "
            "Cityscapes' 19 classes, set --dataset cityscapes");
    }
}

/* Deals out the truth's folders in turn, and gives their number. */
static guint keep_shard_of_videos(Files *files, VopsShard shard)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = files->paired[TRUTH]->len; i-- > 0;) {
        char *folder =
            g_path_get_dirname(g_array_index(files->paired[TRUTH], VopsListedFile, i).path);
        gpointer number;
        if (!g_hash_table_lookup_extended(numbers, folder, NULL, &number))
            number = GUINT_TO_POINTER(g_hash_table_size(numbers));
        g_hash_table_insert(numbers, folder, number);
        if (GPOINTER_TO_UINT(number) % shard.count != shard.index)
            for (int side = PRED; side <= TRUTH; side++)
                g_array_remove_index(files->paired[side], i);
    }
    return g_hash_table_size(numbers);
}

static gboolean keep_shard(Files *files, const Options *options, GError **error)
{
    const VopsShard shard = options->shard;
    if (shard.count > 0 && options_strictest_score(options)) {
        const guint videos = keep_shard_of_videos(files, shard);
        return shard.index < videos ||
               VOPS_FILE_FAIL(error, "the shard is empty, as there are only %u videos", videos);
    }
    const guint pairs = files->paired[PRED]->len;
    if (shard.index >= pairs)
        return VOPS_FILE_FAIL(error, "the shard is empty, as there are only %u pairs", pairs);
    for (int side = PRED; side <= TRUTH && shard.count > 0; side++)
        vops_file_list_keep_shard(files->paired[side], shard);
    return TRUE;
}

static gboolean choose_files(Files *files, const Options *options, const Annotated *annotated,
                             GError **error)
{
    const gboolean are_photos = options_get(options, "model") != NULL;
    const FileRules rules = {are_photos, options_get(options, "instance-iou") != NULL,
                             options_get(options, "encoding"),
                             annotated ? annotated_listing(annotated) : NULL};
    if (!files_pair(files, options->arguments[PRED], options->arguments[TRUTH], &rules, error) ||
        !panoptic_pair_files(files, options, error))
        return FALSE;
    g_autofree char *missing = files_describe_missing(files, are_photos);
    const guint pairs = files->paired[PRED]->len;
    if (missing && (!options->allow_missing || pairs == 0))
        return VOPS_FILE_FAIL(error, "%s\n%s", missing,
                              pairs ? "To score the rest, add --allow-missing."
                                    : "Partners need the same name, except for a suffix that all "
                                      "files of one side share.");
    if (!keep_shard(files, options, error))
        return FALSE;
    if (missing && options->shard.index == 0)
        say("warning: %s", missing);
    if (files->has_label_ids)
        follow_label_ids(options);
    return mistakes_check_files(options, files, error);
}

static gboolean are_logits(const Options *options, const GArray *preds)
{
    VopsNpy npy;
    return options_get(options, "model") ||
           (preds && vops_npy_peek(&npy, g_array_index(preds, VopsListedFile, 0).path) &&
            npy.type.kind == 'f');
}

/* A threshold for shades of grey serves a binary truth too. One for logits does not. preds is NULL
 * if the files are not known. */
static void share_threshold(const Options *options, const GArray *preds)
{
    const char *threshold = options_get(options, "threshold");
    if (threshold && g_ascii_strtod(threshold, NULL) >= 1 &&
        g_strcmp0(options_get(options, "truth-map"), "binary") == 0 &&
        !options_get(options, "truth-threshold") && !are_logits(options, preds))
        g_hash_table_insert(options->forwarded, "truth-threshold", g_strdup(threshold));
}

/* Two folders of masks are equal work, so each gets half of the cores. More threads would only take
 * turns, and push each other's pictures out of the caches. */
static void share_cores(const Options *options, const GArray *preds)
{
    if (!options_get(options, "jobs") && !are_logits(options, preds))
        g_hash_table_insert(options->forwarded, "decoders",
                            g_strdup_printf("%u", (g_get_num_processors() + 1) / 2));
}

static gboolean is_video(const char *path)
{
    static const char *const extensions[] = {".mkv", ".avi", ".mov", ".mp4", ".webm", ".nut"};
    for (gsize i = 0; i < G_N_ELEMENTS(extensions); i++)
        if (vops_path_has_extension(path, extensions[i]))
            return !g_file_test(path, G_FILE_TEST_IS_DIR);
    return FALSE;
}

static char *score(const Options *options, GError **error)
{
    const char *pred = options->arguments[PRED], *truth = options->arguments[TRUTH];
    g_autoptr(Annotated) annotated = NULL;
    if (!mistakes_check_arguments(options, error) || !annotated_open(&annotated, options, error))
        return NULL;
    if (annotated && is_video(pred)) {
        g_set_error(
            error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
            "annotations are paired with files by name, so they cannot be the truth of a video");
        return NULL;
    }
    if (is_video(pred) || is_video(truth)) {
        const Source sources[] = {{pred, is_video(pred)}, {truth, is_video(truth)}};
        share_threshold(options, NULL);
        if (options->shard.count == 0)
            return run_pipeline(options, sources, error);
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "a video cannot be sharded");
        return NULL;
    }
    g_auto(Files) files = {0};
    if (!choose_files(&files, options, annotated, error))
        return NULL;
    share_threshold(options, files.paired[PRED]);
    if (!annotated)
        share_cores(options, files.paired[PRED]);
    g_autoptr(TempFile) preds = write_list(&files, PRED, options->shard, error);
    g_autoptr(TempFile) truths =
        preds && !annotated ? write_list(&files, TRUTH, options->shard, error) : NULL;
    if (annotated)
        annotated_choose(annotated, &files);
    const Source sources[] = {{preds, .files = files.paired[PRED]},
                              {truths, .files = files.paired[TRUTH], annotated}};
    return preds && (truths || annotated) ? run_pipeline(options, sources, error) : NULL;
}

/* A run that fails still leaves its report, marked as incomplete. */
static VopsTotals *evaluate(const Options *options, GError **error)
{
    GError *failure = NULL;
    g_autofree char *report = score(options, &failure);
    g_autoptr(VopsTotals) totals =
        report ? vops_report_parse("the report", report, failure ? NULL : &failure) : NULL;
    if (totals) {
        totals->shard = options->shard;
        totals->is_complete &= !failure;
    }
    if (totals && options->json)
        vops_report_save(options->json, vops_report_print_json, totals, failure ? NULL : &failure);
    if (!failure)
        return g_steal_pointer(&totals);
    panoptic_reword_error(options, failure);
    g_propagate_error(error, failure);
    return NULL;
}

static VopsTotals *merge(const Options *options, GError **error)
{
    g_autoptr(GPtrArray) doubts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) warning = NULL;
    const VopsTextOptions text = options_for_text(options, &warning);
    g_autoptr(VopsTotals) sum = vops_merge_reports(options->arguments + 1, &text, doubts, error);
    if (warning)
        say("warning: %s", warning->message);
    if (!sum ||
        (options->json && !vops_report_save(options->json, vops_report_print_json, sum, error)) ||
        (options->html && !vops_report_save(options->html, vops_report_print_html, sum, error)))
        return NULL;
    for (guint i = 0; i < doubts->len; i++)
        say("warning: %s", (char *)doubts->pdata[i]);
    return g_steal_pointer(&sum);
}

/* Sets *miou, unless two reports are compared. */
static gboolean obey(Options *options, char **argv, double *miou, GError **error)
{
    if (!options_parse(options, argv, error) || !panoptic_find_files(options, error) ||
        (options->json && !vops_file_check_writable(options->json, error)) ||
        (options_get(options, "model") && !preprocessing_read(options, error)))
        return FALSE;
    if (options->compares)
        return compare_reports(options, error);
    g_autoptr(VopsTotals) totals =
        options->merges ? merge(options, error) : evaluate(options, error);
    if (!totals)
        return FALSE;
    *miou = vops_totals_scores(totals).miou;
    return options_take_output(options) || vops_report_save("-", table_print, totals, error);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    /* Only the characters: numbers are read and written with a point everywhere. */
    setlocale(LC_CTYPE, "");
    g_auto(Options) options = {0};
    g_autoptr(GError) error = NULL;
    double miou = 0;
    if (!obey(&options, argv, &miou, &error)) {
        const gboolean is_wrong_call = error->domain == G_OPTION_ERROR;
        say("%s%s", error->message, is_wrong_call ? "; see --help" : "");
        return is_wrong_call ? EXIT_WRONG_CALL : EXIT_ERROR;
    }
    if (options.min_miou == 0 || miou >= options.min_miou)
        return EXIT_DONE;
    say("mIoU is %.6f, below --min-miou %g", miou, options.min_miou);
    return EXIT_BELOW_MIN_MIOU;
}
