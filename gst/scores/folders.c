/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The scores of each folder of files, such as the frames of one video or the photos of one city. */
#include <math.h>

#include "scores/mean.h"
#include "scores/score.h"

#define COUNTS_KEY "folder_counts"

typedef struct Folder {
    guint64 frames;
    GArray *counts; /* VopsClassCount, of the classes that occur */
    VopsScores scores;
    char *video; /* that of its first frame; NULL if it was read from a report */
} Folder;

typedef struct Folders {
    GTree *by_name;    /* of Folder, in natural order */
    char *shared_name; /* one that several folders have, or NULL */
} Folders;

static gboolean is_on(const VopsRules *rules)
{
    return vops_score_option_number(&rules->options, "per-folder") != 0;
}

static int by_name(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer unused)
{
    return vops_name_compare(a, b);
}

static void free_folder(gpointer data)
{
    Folder *folder = data;
    g_array_unref(folder->counts);
    g_free(folder->video);
    g_free(folder);
}

static void init(gpointer state)
{
    ((Folders *)state)->by_name = g_tree_new_full(by_name, NULL, g_free, free_folder);
}

static void clear(gpointer state)
{
    Folders *self = state;
    g_tree_unref(self->by_name);
    g_free(self->shared_name);
}

static Folder *add_counts(Folders *self, const char *name, guint64 frames, const GArray *counts)
{
    Folder *folder = g_tree_lookup(self->by_name, name);
    if (!folder) {
        folder = g_memdup2(&(Folder){.counts = vops_counts_new()}, sizeof *folder);
        g_tree_insert(self->by_name, g_strdup(name), folder);
    }
    g_autoptr(GArray) before = folder->counts;
    folder->counts = vops_counts_sum(before, counts);
    folder->scores = vops_scores_of(folder->counts);
    folder->frames += frames;
    return folder;
}

static gboolean add(gpointer state, G_GNUC_UNUSED const VopsTotals *totals, const VopsPair *pair,
                    G_GNUC_UNUSED const VopsPair *given, G_GNUC_UNUSED GError **error)
{
    Folders *self = state;
    if (!vops_pair_ends_frame(pair))
        return TRUE;
    Folder *folder = add_counts(self, pair->video_name, 1, pair->frame_counts);
    if (!folder->video)
        folder->video = g_strdup(pair->video);
    else if (!self->shared_name && !g_str_equal(folder->video, pair->video))
        self->shared_name = g_strdup(pair->video_name);
    return TRUE;
}

static void summarize(gconstpointer state, G_GNUC_UNUSED const VopsTotals *totals,
                      VopsSummary *summary)
{
    static const VopsFigure columns[] = {
        {"frames", "frames", VOPS_COUNT},
        {"miou", "mIoU"},
        {"pixel_accuracy", "pixel accuracy"},
        {"mean_dice", "mean Dice"},
        {0},
    };
    static const VopsScoreTable layout = {
        "folders", "Folders", "Each folder's frames are counted together.", "folder", columns};
    VopsScoreTable *table =
        summary->wants_details ? vops_summary_add_table(summary, &layout) : NULL;
    VopsMean miou = {0};
    for (GTreeNode *node = g_tree_node_first(((const Folders *)state)->by_name); node;
         node = g_tree_node_next(node)) {
        const Folder *folder = g_tree_node_value(node);
        const VopsScores *scores = &folder->scores;
        vops_mean_add(&miou, scores->miou);
        if (table)
            vops_score_table_add_row(table, g_tree_node_key(node),
                                     (double[]){(double)folder->frames, scores->miou,
                                                scores->pixel_accuracy, scores->mean_dice});
    }
    vops_summary_add_headline(summary, (VopsFigure){"folder_miou", "per-folder mIoU"},
                              vops_mean_value(miou));
}

static void write_counts(gconstpointer state, GString *out)
{
    vops_report_open_list(out, COUNTS_KEY);
    for (GTreeNode *node = g_tree_node_first(((const Folders *)state)->by_name); node;
         node = g_tree_node_next(node)) {
        const Folder *folder = g_tree_node_value(node);
        vops_report_put_sample(out, g_tree_node_key(node), folder->frames, folder->counts);
    }
    g_string_append_c(out, ']');
}

static void read_counts(gpointer state, const VopsTotals *totals, VopsReportReader *reader,
                        VopsJson *root)
{
    VopsJson *list = vops_json_member(root, COUNTS_KEY);
    for (guint i = 0; i < vops_report_length_of(reader, list, COUNTS_KEY) && !reader->fault; i++) {
        VopsJson *entry = vops_json_item(list, i);
        const char *name = vops_report_get_text(entry, "name");
        g_autoptr(GArray) counts =
            vops_report_get_class_counts(reader, entry, totals->counts.classes);
        vops_report_require(reader, name != NULL, COUNTS_KEY);
        if (name)
            add_counts(state, name, vops_report_get_count(reader, entry, "frames"), counts);
    }
}

static gboolean merge(gpointer state, gconstpointer part, G_GNUC_UNUSED GError **error)
{
    for (GTreeNode *node = g_tree_node_first(((const Folders *)part)->by_name); node;
         node = g_tree_node_next(node)) {
        const Folder *folder = g_tree_node_value(node);
        add_counts(state, g_tree_node_key(node), folder->frames, folder->counts);
    }
    return TRUE;
}

static char *advise(gconstpointer state, G_GNUC_UNUSED const VopsTotals *totals)
{
    const Folders *self = state;
    return self->shared_name
               ? g_strdup_printf("files from several folders are scored together as \"%s\", "
                                 "because their folders of truth have the same name. Give each "
                                 "video's folder of truth a name of its own",
                                 self->shared_name)
               : NULL;
}

static const VopsScoreOption options[] = {
    {"per-folder", NULL, "Also report the scores of each video or folder.", VOPS_OPTION_FLAG},
    {0},
};

const VopsScore vops_folders_score = {
    .title = "the scores of each folder",
    .options = options,
    .is_on = is_on,
    .takes_tiles = TRUE,
    .reads_only_counts = TRUE,
    .state_size = sizeof(Folders),
    .init = init,
    .clear = clear,
    .add = add,
    .summarize = summarize,
    .write = write_counts,
    .read = read_counts,
    .merge = merge,
    .advise = advise,
};
