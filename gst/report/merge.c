/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/merge.h"

#include "model/labelmap.h"
#include "report/read.h"
#include "report/shards.h"
#include "scores/score.h"
#include "util/error.h"

/* Each find_ function gives the difference in words, or NULL if there is none. */

static char *find_decoding_difference(const VopsDecoding *a, const VopsDecoding *b, VopsSide side)
{
    if (!vops_label_maps_agree(a->map, b->map))
        return g_strdup_printf("the %s's map: %s and %s", vops_side_name(side), a->map, b->map);
    if (a->threshold != b->threshold)
        return g_strdup_printf("the %s's threshold: %g and %g", vops_side_name(side), a->threshold,
                               b->threshold);
    return NULL;
}

static char *find_class_difference(const VopsClasses *a, const VopsClasses *b, int id)
{
    const char *what = g_strcmp0(vops_classes_name(a, id), vops_classes_name(b, id)) ? "name"
                       : vops_classes_color(a, id) != vops_classes_color(b, id)      ? "colour"
                       : g_strcmp0(vops_classes_category(a, id), vops_classes_category(b, id))
                           ? "category"
                           : NULL;
    return what ? g_strdup_printf("the %s of class %d", what, id) : NULL;
}

static const char *or_none(const char *text)
{
    return text ? text : "none";
}

/* The checksum decides if there is one, because machines may keep one model at different paths. */
static char *find_model_difference(char *const a[VOPS_INPUTS], char *const b[VOPS_INPUTS])
{
    const char *a_sum = a[VOPS_INPUT_MODEL_SHA256], *b_sum = b[VOPS_INPUT_MODEL_SHA256];
    const char *a_name = or_none(a[VOPS_INPUT_MODEL]), *b_name = or_none(b[VOPS_INPUT_MODEL]);
    if (g_strcmp0(a_sum, b_sum) != 0)
        return g_strdup_printf("the model: %s (SHA-256 %.12s) and %s (SHA-256 %.12s)", a_name,
                               or_none(a_sum), b_name, or_none(b_sum));
    if (!a_sum && !g_str_equal(a_name, b_name))
        return g_strdup_printf("the model: %s and %s", a_name, b_name);
    if (g_strcmp0(a[VOPS_INPUT_MODEL_SETTINGS], b[VOPS_INPUT_MODEL_SETTINGS]) != 0)
        return g_strdup_printf("the model's settings: \"%s\" and \"%s\"",
                               or_none(a[VOPS_INPUT_MODEL_SETTINGS]),
                               or_none(b[VOPS_INPUT_MODEL_SETTINGS]));
    return NULL;
}

static char *find_difference(const VopsTotals *sum, const VopsTotals *part)
{
    const VopsRules *a = &sum->rules, *b = &part->rules;
    if (a->classes != b->classes)
        return g_strdup("the number of classes");
    if (a->ignore_index != b->ignore_index)
        return g_strdup("the ignore index");
    const VopsScoreOption *option = vops_score_options_difference(&a->options, &b->options);
    if (option)
        return g_strdup_printf("the setting %s; run both with the same --%s", option->name,
                               option->name);
    char *found = find_model_difference(sum->inputs.texts, part->inputs.texts);
    for (int id = 0; id < MAX(sum->counts.classes, part->counts.classes) && !found; id++)
        found = find_class_difference(sum->classes, part->classes, id);
    for (VopsSide side = VOPS_PRED; side <= VOPS_TRUTH && !found; side++)
        found = find_decoding_difference(&sum->decodings[side], &part->decodings[side], side);
    return found;
}

static VopsTotals *start_sum(const VopsTotals *first)
{
    VopsTotals *sum = vops_totals_new(&first->rules, first->classes);
    for (VopsSide side = VOPS_PRED; side <= VOPS_TRUTH; side++)
        vops_totals_set_decoding(sum, side, first->decodings[side].map,
                                 first->decodings[side].threshold);
    return sum;
}

/* Frames of different videos may share a name or a number, but hardly their truth's counts too. */
static char *identity_of(const VopsSample *sample, guint64 frame)
{
    GString *key = g_string_new(sample->name);
    if (!sample->name)
        g_string_append_printf(key, "%" G_GUINT64_FORMAT, frame);
    for (guint i = 0; i < sample->counts->len; i++) {
        const VopsClassCount *count = &g_array_index(sample->counts, VopsClassCount, i);
        if (count->truth)
            g_string_append_printf(key, "\n%d %" G_GUINT64_FORMAT, count->id, count->truth);
    }
    return g_string_free(key, FALSE);
}

/* owners maps each frame's identity to the path of the report that holds it. */
static gboolean claim_frames(GHashTable *owners, const VopsTotals *part, char *path, GError **error)
{
    guint64 frame = 0;
    for (guint i = 0; i < part->samples->len; i++) {
        const VopsSample *sample = &g_array_index(part->samples, VopsSample, i);
        g_autofree char *identity = identity_of(sample, frame);
        const char *owner = g_hash_table_lookup(owners, identity);
        if (owner && owner != path)
            return VOPS_FILE_FAIL(error, "%s and %s overlap: both hold frame %.*s", owner, path,
                                  (int)strcspn(identity, "\n"), identity);
        g_hash_table_insert(owners, g_steal_pointer(&identity), path);
        frame += sample->frames;
    }
    return TRUE;
}

static void add_totals(VopsTotals *sum, const VopsTotals *part)
{
    vops_totals_grow(sum, part->counts.classes);
    vops_totals_count_all(sum, &part->counts);
    for (guint i = 0; i < part->samples->len; i++) {
        const VopsSample *sample = &g_array_index(part->samples, VopsSample, i);
        const VopsSample copy = {g_strdup(sample->name), sample->frames,
                                 g_array_ref(sample->counts)};
        g_array_append_val(sum->samples, copy);
    }
    for (guint i = 0; i < part->worst->len; i++) {
        VopsWorstFrame frame = g_array_index(part->worst, VopsWorstFrame, i);
        frame.frame += sum->frames;
        vops_totals_rank_frame(sum, &frame);
    }
    vops_inputs_add_all(&sum->inputs, &part->inputs);
    sum->frames += part->frames;
    sum->unpaired_pred += part->unpaired_pred;
    sum->unpaired_truth += part->unpaired_truth;
}

/* Both have the same scores, since their options agree. */
static gboolean add_scores(VopsTotals *sum, const VopsTotals *part, const char *path,
                           GError **error)
{
    for (guint i = 0; i < sum->scores->len; i++) {
        const VopsActiveScore active = vops_totals_score(sum, i);
        if (active.score->merge &&
            !active.score->merge(active.state, vops_totals_score(part, i).state, error)) {
            g_prefix_error(error, "%s: ", path);
            return FALSE;
        }
    }
    return TRUE;
}

static int by_name(gconstpointer a, gconstpointer b)
{
    const char *first = ((const VopsSample *)a)->name, *second = ((const VopsSample *)b)->name;
    return vops_name_compare(first ? first : "", second ? second : "");
}

/* Puts the frames in the order that one run gives them, on which the interval depends. */
static void restore_order(VopsTotals *sum)
{
    g_array_sort(sum->samples, by_name);
    guint64 frame = 0;
    for (guint i = 0; i < sum->samples->len; i++) {
        const VopsSample *sample = &g_array_index(sum->samples, VopsSample, i);
        for (guint rank = 0; rank < sum->worst->len && sample->name; rank++)
            if (!g_strcmp0(sample->name, g_array_index(sum->worst, VopsWorstFrame, rank).name))
                g_array_index(sum->worst, VopsWorstFrame, rank).frame = frame;
        frame += sample->frames;
    }
}

static gboolean admit(const VopsTotals *sum, const VopsTotals *part, const char *first_path,
                      const char *path, GError **error)
{
    g_autofree char *difference = sum ? find_difference(sum, part) : NULL;
    if (difference)
        return VOPS_FILE_FAIL(error, "%s and %s disagree on %s", first_path, path, difference);
    return vops_report_check_complete(part, path, error);
}

/* This is no reason to refuse a shard, because machines may keep one folder at different paths. */
static char *find_other_predictions(const VopsTotals *sum, const VopsTotals *part)
{
    const char *first = sum->inputs.texts[VOPS_INPUT_PRED];
    const char *second = part->inputs.texts[VOPS_INPUT_PRED];
    if (part->shard.count == 0 || !first || !second || g_str_equal(first, second))
        return NULL;
    return g_strdup_printf("the shards were run on %s and on %s; check that those hold the same "
                           "predictions",
                           first, second);
}

static void warn_of_missing_shards(const GArray *shards, GPtrArray *warnings)
{
    g_autofree char *missing = vops_shards_describe_missing(shards);
    if (missing)
        g_ptr_array_add(warnings,
                        g_strconcat("the score is of a part of the data set; ", missing, NULL));
}

VopsTotals *vops_merge_reports(char **paths, const VopsTextOptions *options, GPtrArray *warnings,
                               GError **error)
{
    g_autoptr(VopsTotals) sum = NULL;
    g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) shards = g_array_new(FALSE, FALSE, sizeof(VopsShard));
    g_autofree char *doubt = NULL;
    char **path = paths;
    do {
        g_autoptr(VopsTotals) part = vops_report_load(*path, options, error);
        if (!part || !admit(sum, part, paths[0], *path, error) ||
            !claim_frames(owners, part, *path, error))
            return NULL;
        g_array_append_val(shards, part->shard);
        if (!sum)
            sum = start_sum(part);
        if (!doubt)
            doubt = find_other_predictions(sum, part);
        add_totals(sum, part);
        if (!add_scores(sum, part, *path, error))
            return NULL;
    } while (*++path);
    restore_order(sum);
    if (doubt)
        g_ptr_array_add(warnings, g_steal_pointer(&doubt));
    warn_of_missing_shards(shards, warnings);
    sum->is_complete = TRUE;
    return g_steal_pointer(&sum);
}
