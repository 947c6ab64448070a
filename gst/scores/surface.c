/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The distances between the true and the predicted surface of each class, as MONAI defines them.
 * A case is one picture or one volume. */
#include <math.h>
#include <visionops/surface.h>

#include "model/idimage.h"
#include "scores/mean.h"
#include "scores/score.h"
#include "util/error.h"
#include "util/parsenumbers.h"

/* Within these bounds, the sums of distances neither overflow nor lose digits that matter. */
static const double LEAST_SPACING = 1e-7, MOST_SPACING = 1e6;

enum {
    HAUSDORFF,
    HAUSDORFF_95,
    MEAN_DISTANCE,
    DICE,
    MEASURES,
};

/* The first column is only in the table of cases. */
static const VopsFigure columns[] = {
    {"id", "class", VOPS_COUNT},
    {"hausdorff", "Hausdorff", VOPS_AMOUNT},
    {"hausdorff_95", "Hausdorff 95", VOPS_AMOUNT},
    {"mean_surface_distance", "mean distance", VOPS_AMOUNT},
    {"surface_dice", "surface Dice"},
    {0},
};
static const VopsFigure *const figures = columns + 1;
static const VopsFigure one_sided_figure = {"surface_one_sided", "one-sided", VOPS_COUNT};

/* In a one-sided case, only the truth or only the prediction has the class. Its surface Dice is 0,
 * and it has no distances. */
typedef struct Tally {
    VopsMean means[MEASURES];
} Tally;

/* One class of one volume. */
typedef struct Case {
    char *name;
    double values[1 + MEASURES]; /* as in columns */
} Case;

typedef struct Surface {
    GArray *tallies; /* by class id */
    GArray *cases;
    GByteArray *voxels[2]; /* of the case in hand, by side */
} Surface;

static gboolean is_on(const VopsRules *rules)
{
    return vops_score_option_number(&rules->options, "surface");
}

static void clear_case(gpointer item)
{
    g_free(((Case *)item)->name);
}

static void init(gpointer state)
{
    Surface *self = state;
    *self = (Surface){g_array_new(FALSE, TRUE, sizeof(Tally)),
                      g_array_new(FALSE, FALSE, sizeof(Case)),
                      {g_byte_array_new(), g_byte_array_new()}};
    g_array_set_clear_func(self->cases, clear_case);
}

static void clear(gpointer state)
{
    Surface *self = state;
    g_array_unref(self->tallies);
    g_array_unref(self->cases);
    g_byte_array_unref(self->voxels[VOPS_PRED]);
    g_byte_array_unref(self->voxels[VOPS_TRUTH]);
}

static Tally *tally_of(Surface *self, int id)
{
    g_array_set_size(self->tallies, MAX(self->tallies->len, (guint)id + 1));
    return &g_array_index(self->tallies, Tally, id);
}

/* The spacing. */

static gboolean are_spacings(const double *spacing, int count)
{
    for (int axis = 0; axis < count; axis++)
        if (!(spacing[axis] >= LEAST_SPACING && spacing[axis] <= MOST_SPACING))
            return FALSE;
    return TRUE;
}

static GBytes *parse_spacing(const char *text, GError **error)
{
    g_autoptr(GArray) numbers = vops_numbers_parse(text, NULL);
    if (numbers && numbers->len >= 1 && numbers->len <= 3 &&
        are_spacings((const double *)numbers->data, (int)numbers->len))
        return g_bytes_new(numbers->data, numbers->len * sizeof(double));
    GST_VOPS_SET_ERROR(error, LIBRARY, SETTINGS,
                       "give up to three numbers from 1e-7 to 1e6, such as 0.7,0.7,2.5");
    return NULL;
}

/* The option comes first, then the truth's file, and then 1. */
static gboolean find_spacing(const VopsRules *rules, const VopsPair *pair, double spacing[3],
                             GError **error)
{
    const char *text = vops_score_option_text(&rules->options, "spacing");
    g_autoptr(GBytes) parsed = text ? parse_spacing(text, NULL) : NULL;
    const double *given = parsed ? g_bytes_get_data(parsed, NULL) : NULL;
    const int count = parsed ? (int)(g_bytes_get_size(parsed) / sizeof *given) : 0;
    const int axes = pair->pieces > 1 ? 3 : 2;
    if (count == 2 && axes == 3)
        return GST_VOPS_FAIL(error, STREAM, FORMAT, "this is a volume, so set spacing=X,Y,Z");
    if (count == 3 && pair->kind == VOPS_WHOLE_FRAME)
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "this is a picture, so set spacing=X,Y. Only a NIfTI file counts as a "
                             "volume");
    for (int axis = 0; axis < axes; axis++) {
        const double known = given ? given[MIN(axis, count - 1)] : pair->spacing[axis];
        spacing[axis] = known != 0 ? known : 1;
    }
    return are_spacings(spacing, axes) ||
           GST_VOPS_FAIL(
               error, STREAM, FORMAT,
               "the truth's file gives a spacing that cannot be right; set spacing=X,Y,Z");
}

static gboolean prepare(G_GNUC_UNUSED gpointer state, const VopsTotals *totals, VopsPair *pair,
                        GError **error)
{
    double spacing[3];
    const gsize voxels =
        (gsize)pair->truth.shape.width * pair->truth.shape.height * MAX(pair->pieces, 1);
    return pair->piece > 0 ||
           (find_spacing(&totals->rules, pair, spacing, error) &&
            (voxels <= G_MAXINT / sizeof(guint16) ||
             GST_VOPS_FAIL(
                 error, STREAM, FORMAT,
                 "the input is too large: surfaces can be measured in at most 2^30 voxels")));
}

/* Scoring a case. */

/* The kernel measures every id but 0, so another background trades places with that. */
static int swap_background(const VopsRules *rules, int id)
{
    const int background = MAX(vops_rules_background(rules), 0);
    return id == 0 ? background : id == background ? 0 : id;
}

/* Gives the case that is being gathered. */
static VopsImage gather(GByteArray *voxels, const VopsRules *rules, const VopsPair *pair,
                        const VopsImage *slice)
{
    const gboolean swaps = vops_rules_background(rules) > 0;
    VopsShape shape = slice->shape;
    shape.batch = MAX(pair->pieces, 1);
    if (vops_rules_background(rules) > G_MAXUINT8)
        shape = (VopsShape){VOPS_U16, .width = shape.width, .height = shape.height,
                            .batch = shape.batch};
    g_byte_array_set_size(voxels, vops_shape_bytes(&shape));
    const VopsImage all = vops_image_resolve(&(VopsImage){voxels->data, shape});
    for (int y = 0; y < shape.height; y++) {
        void *row = vops_id_row(&all, pair->piece * shape.height + y);
        if (!swaps)
            memcpy(row, vops_id_row(slice, y), all.row_stride);
        for (int x = 0; swaps && x < shape.width; x++)
            vops_id_set(&all, row, x, swap_background(rules, vops_id_at(slice, x, y)));
    }
    return all;
}

/* Where the truth is void, the prediction becomes background. */
static void erase_on_void(const VopsImage *preds, const VopsPair *pair, int void_id)
{
    const VopsShape *shape = &pair->truth.shape;
    for (int y = 0; y < shape->height; y++) {
        void *row = vops_id_row(preds, pair->piece * shape->height + y);
        for (int x = 0; x < shape->width; x++)
            if (vops_id_at(&pair->truth, x, y) == void_id)
                vops_id_set(preds, row, x, 0);
    }
}

static void count_class(Surface *self, const VopsPair *pair, const VopsSurfacePair *surfaces)
{
    const VopsSurfaceSide *truth = &surfaces->truth, *pred = &surfaces->pred;
    const guint64 points = truth->points + pred->points;
    const gboolean is_one_sided = truth->points == 0 || pred->points == 0;
    Case scored = {.values = {surfaces->id, NAN, NAN, NAN, 0}};
    double *values = scored.values + 1;
    Tally *tally = tally_of(self, surfaces->id);
    if (!is_one_sided) {
        values[HAUSDORFF] = MAX(truth->most, pred->most);
        values[HAUSDORFF_95] = MAX(truth->percentile, pred->percentile);
        values[MEAN_DISTANCE] = (truth->sum + pred->sum) / (double)points;
        values[DICE] = vops_ratio(truth->matched + pred->matched, points);
    }
    for (int i = 0; i < MEASURES; i++)
        vops_mean_add(&tally->means[i], values[i]);
    /* Pictures get no rows, because a live stream of them has no end. */
    if (pair->kind == VOPS_SLICE) {
        scored.name = g_strdup(pair->name ? pair->name : "");
        g_array_append_val(self->cases, scored);
    }
}

static gboolean add(gpointer state, const VopsTotals *totals, const VopsPair *pair,
                    G_GNUC_UNUSED const VopsPair *given, GError **error)
{
    Surface *self = state;
    const VopsRules *rules = &totals->rules;
    const VopsImage truth = gather(self->voxels[VOPS_TRUTH], rules, pair, &pair->truth);
    const VopsImage pred = gather(self->voxels[VOPS_PRED], rules, pair, &pair->pred);
    if (totals->counts.frame.ignored > 0)
        erase_on_void(&pred, pair, rules->ignore_index);
    if (!vops_pair_ends_frame(pair))
        return TRUE;
    VopsSurfaceParams params = {sizeof params, VOPS_SURFACE_VOXELS, .percentile = 95,
                                .tolerance =
                                    vops_score_option_number(&rules->options, "surface-tolerance")};
    VopsSurfacePair *surfaces;
    int count;
    if (!find_spacing(rules, pair, params.spacing, error) ||
        !gst_vops_check(
            vops_surfaces_compare(pair->context, &params, &truth, &pred, &surfaces, &count), error))
        return FALSE;
    for (int i = 0; i < count; i++) {
        surfaces[i].id = swap_background(rules, surfaces[i].id);
        if (surfaces[i].id != rules->ignore_index)
            count_class(self, pair, &surfaces[i]);
    }
    free(surfaces);
    return TRUE;
}

/* Results. */

static const VopsScoreTable case_table = {
    "surface_cases", "Surfaces of the volumes",
    "Each class of each volume. A class that only one side has gets no distances.", "volume",
    columns};

static void summarize_measure(const Surface *self, int measure, int classes, VopsSummary *summary)
{
    double *column = summary->wants_details
                         ? vops_summary_add_class_column(summary, figures[measure], classes)
                         : NULL;
    double sum = 0, count = 0;
    for (int id = 0; id < MIN(classes, (int)self->tallies->len); id++) {
        const double mean = vops_mean_value(g_array_index(self->tallies, Tally, id).means[measure]);
        if (column)
            column[id] = mean;
        sum += isnan(mean) ? 0 : mean;
        count += !isnan(mean);
    }
    vops_summary_add_headline(summary, figures[measure], sum / count);
}

static guint64 count_one_sided(const Surface *self)
{
    guint64 count = 0;
    for (guint id = 0; id < self->tallies->len; id++) {
        const VopsMean *means = g_array_index(self->tallies, Tally, id).means;
        count += means[DICE].count - means[HAUSDORFF].count;
    }
    return count;
}

static void summarize(gconstpointer state, const VopsTotals *totals, VopsSummary *summary)
{
    const Surface *self = state;
    for (int measure = 0; measure < MEASURES; measure++)
        summarize_measure(self, measure, totals->counts.classes, summary);
    vops_summary_add_headline(summary, one_sided_figure, (double)count_one_sided(self));
    if (!summary->wants_details || self->cases->len == 0)
        return;
    VopsScoreTable *table = vops_summary_add_table(summary, &case_table);
    for (guint i = 0; i < self->cases->len; i++) {
        const Case *scored = &g_array_index(self->cases, Case, i);
        vops_score_table_add_row(table, scored->name, scored->values);
    }
}

static void write_counts(gconstpointer state, GString *out)
{
    const Surface *self = state;
    vops_report_open_list(out, "surface_counts");
    for (guint id = 0; id < self->tallies->len; id++) {
        const Tally *tally = &g_array_index(self->tallies, Tally, id);
        if (tally->means[DICE].count == 0)
            continue;
        vops_report_put_count(vops_report_new_item(out, "{"), "id", id);
        for (int i = 0; i < MEASURES; i++)
            vops_mean_write(tally->means[i], out, figures[i].key);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
}

static void read_cases(Surface *self, VopsJson *list)
{
    for (guint i = 0; i < vops_json_length(list); i++) {
        VopsJson *item = vops_json_item(list, i);
        const char *name = vops_report_get_text(item, "name");
        Case scored = {g_strdup(name ? name : "")};
        for (int column = 0; columns[column].key; column++)
            if (!vops_json_number(vops_json_member(item, columns[column].key),
                                  &scored.values[column]))
                scored.values[column] = NAN;
        g_array_append_val(self->cases, scored);
    }
}

static void read_counts(gpointer state, G_GNUC_UNUSED const VopsTotals *totals,
                        VopsReportReader *reader, VopsJson *root)
{
    VopsJson *list = vops_json_member(root, "surface_counts");
    for (guint i = 0; i < vops_report_length_of(reader, list, "surface_counts"); i++) {
        VopsJson *item = vops_json_item(list, i);
        Tally *tally = tally_of(
            state, (int)vops_report_get_integer(reader, item, "id", 0, VOPS_MAX_CLASSES - 1));
        for (int measure = 0; measure < MEASURES; measure++)
            tally->means[measure] = vops_mean_read_amounts(reader, item, figures[measure].key);
        vops_report_require(reader, tally->means[HAUSDORFF].count <= tally->means[DICE].count,
                            "surface_counts");
    }
    read_cases(state, vops_json_member(root, case_table.key));
}

static int compare_cases(gconstpointer a, gconstpointer b)
{
    return vops_name_compare(((const Case *)a)->name, ((const Case *)b)->name);
}

static gboolean merge(gpointer state, gconstpointer part, G_GNUC_UNUSED GError **error)
{
    Surface *self = state;
    const Surface *more = part;
    for (guint id = 0; id < more->tallies->len; id++) {
        const Tally *from = &g_array_index(more->tallies, Tally, id);
        Tally *tally = tally_of(self, (int)id);
        for (int i = 0; i < MEASURES; i++)
            vops_mean_merge(&tally->means[i], from->means[i]);
    }
    for (guint i = 0; i < more->cases->len; i++) {
        Case scored = g_array_index(more->cases, Case, i);
        scored.name = g_strdup(scored.name);
        g_array_append_val(self->cases, scored);
    }
    /* The sort is stable, so the classes of a volume keep their order. */
    g_array_sort(self->cases, compare_cases);
    return TRUE;
}

static char *advise(gconstpointer state, G_GNUC_UNUSED const VopsTotals *totals)
{
    const guint64 count = count_one_sided(state);
    if (count == 0)
        return NULL;
    return g_strdup_printf("some cases have a class only in the truth or only in the pred. Such a "
                           "class has no surface distances, so their means leave it out. Its "
                           "surface Dice is 0. The number of such cases is %" G_GUINT64_FORMAT,
                           count);
}

static const VopsScoreOption options[] = {
    {"surface", NULL,
     "Also report the Hausdorff distance, its 95th percentile, the mean surface distance and "
     "surface Dice.",
     VOPS_OPTION_FLAG},
    {"surface-tolerance", "D",
     "Surface Dice counts a point as right if the other surface is within this distance.",
     VOPS_OPTION_REAL, 1, .high = 1e12, .needs = "--surface"},
    {"spacing", "X,Y,Z",
     "The distances between columns, rows and slices, as X,Y,Z. The default is the spacing of a "
     "NIfTI truth, or else 1.",
     VOPS_OPTION_TEXT, .check = parse_spacing, .needs = "--surface"},
    {0},
};

const VopsScore vops_surface_score = {
    .title = "the surface distance",
    .options = options,
    .is_on = is_on,
    .state_size = sizeof(Surface),
    .init = init,
    .clear = clear,
    .prepare = prepare,
    .add = add,
    .summarize = summarize,
    .write = write_counts,
    .read = read_counts,
    .merge = merge,
    .advise = advise,
};
