/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Video consistency (mVC): where the truth stays the same for some frames, does the prediction?
 *
 * Two run lengths for each pixel stand in for the window's frames. They and the last ids are kept
 * as planes of bytes, so that the compiler makes vectors of the loops. */
#include <math.h>

#include "model/idimage.h"
#include "scores/score.h"

enum {
    MOST_IN_SPAN = 4096 /* pixels, whose counts fit 16 bits */
};

/* What is kept of the truth, or of the prediction. */
typedef struct Side {
    guint8 *low, *high; /* bytes of the last ids; high is NULL until a frame has 16 bits */
    guint8 *runs;       /* frames with that id, counted up to the window's length */
} Side;

/* The video that is being scored. */
typedef struct History {
    int width, height;
    char *video;
    Side sides[2];
} History;

typedef struct Consistency {
    History history;
    double sum; /* of the windows' scores */
    guint64 windows;
} Consistency;

static void clear_history(History *state)
{
    g_free(state->video);
    for (int i = 0; i < 2; i++) {
        g_free(state->sides[i].low);
        g_free(state->sides[i].high);
        g_free(state->sides[i].runs);
    }
    *state = (History){0};
}

static inline guint8 extend(guint8 run, gboolean is_same, guint8 most)
{
    return (is_same ? MIN(run, (guint8)(most - 1)) : 0) + 1;
}

static void follow_bytes(const guint8 *restrict ids, guint8 *restrict last, guint8 *restrict runs,
                         int count, guint8 frames)
{
    for (int x = 0; x < count; x++) {
        runs[x] = extend(runs[x], ids[x] == last[x], frames);
        last[x] = ids[x];
    }
}

static void follow_any_ids(VopsImage image, const void *restrict ids, guint8 *restrict low,
                           guint8 *restrict high, guint8 *restrict runs, int count, guint8 frames)
{
    for (int x = 0; x < count; x++) {
        const guint16 id = vops_id_in_row(&image, ids, x);
        runs[x] = extend(runs[x], id == (guint16)(low[x] | high[x] << 8), frames);
        low[x] = (guint8)id;
        high[x] = id >> 8;
    }
}

/* Takes in so many pixels of a row, and gives their runs. */
static const guint8 *follow(Side *side, const VopsImage *image, int x, int y, int count, int frames)
{
    const VopsShape *shape = &image->shape;
    const gsize at = (gsize)y * shape->width + x;
    const guint8 *ids = (guint8 *)vops_id_row(image, y) + x * vops_sample_size(shape->type);
    if (!side->high && shape->type == VOPS_U16)
        side->high = g_malloc0((gsize)shape->width * shape->height);
    if (side->high)
        follow_any_ids(*image, ids, side->low + at, side->high + at, side->runs + at, count,
                       frames);
    else
        follow_bytes(ids, side->low + at, side->runs + at, count, frames);
    return side->runs + at;
}

static guint16 count_full(const guint8 *runs, const guint8 *others, int count, guint8 frames)
{
    guint16 full = 0;
    for (int x = 0; x < count; x++)
        full += MIN(runs[x], others[x]) == frames;
    return full;
}

/* The score of the window of so many frames that ends with this one; NaN if there is none. Another
 * size, or another text for video, begins a new video. */
static double score_window(History *state, int frames, const char *video, const VopsImage *truth,
                           const VopsImage *pred)
{
    const int width = truth->shape.width, height = truth->shape.height;
    if (width != state->width || height != state->height || g_strcmp0(video, state->video) != 0) {
        clear_history(state);
        state->width = width;
        state->height = height;
        state->video = g_strdup(video);
        const gsize pixels = (gsize)width * height;
        for (int i = 0; i < 2; i++)
            state->sides[i] = (Side){.low = g_malloc0(pixels), .runs = g_malloc0(pixels)};
    }
    guint64 steady = 0, kept = 0;
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x += MOST_IN_SPAN) {
            const int count = MIN(width - x, MOST_IN_SPAN);
            const guint8 *truth_runs = follow(&state->sides[0], truth, x, y, count, frames);
            const guint8 *pred_runs = follow(&state->sides[1], pred, x, y, count, frames);
            steady += count_full(truth_runs, truth_runs, count, frames);
            kept += count_full(truth_runs, pred_runs, count, frames);
        }
    }
    return vops_ratio(kept, steady);
}

static int frames_of(const VopsRules *rules)
{
    return (int)vops_score_option_number(&rules->options, "consistency-frames");
}

static gboolean is_on(const VopsRules *rules)
{
    return frames_of(rules) > 0;
}

static void clear(gpointer state)
{
    clear_history(&((Consistency *)state)->history);
}

static gboolean add(gpointer state, const VopsTotals *totals, const VopsPair *pair,
                    G_GNUC_UNUSED const VopsPair *given, G_GNUC_UNUSED GError **error)
{
    Consistency *self = state;
    const double score = score_window(&self->history, frames_of(&totals->rules), pair->video,
                                      &pair->truth, &pair->pred);
    if (!isnan(score)) {
        self->sum += score;
        self->windows++;
    }
    return TRUE;
}

static void summarize(gconstpointer state, G_GNUC_UNUSED const VopsTotals *totals,
                      VopsSummary *summary)
{
    const Consistency *self = state;
    vops_summary_add_headline(summary, (VopsFigure){"mvc", "mVC"},
                              self->sum / (double)self->windows);
}

static void write_counts(gconstpointer state, GString *out)
{
    const Consistency *self = state;
    vops_report_put_exact(out, "mvc_sum", self->sum);
    vops_report_put_count(out, "mvc_windows", self->windows);
}

static void read_counts(gpointer state, G_GNUC_UNUSED const VopsTotals *totals,
                        VopsReportReader *reader, VopsJson *root)
{
    Consistency *self = state;
    self->sum = vops_report_get_real(reader, root, "mvc_sum");
    self->windows = vops_report_get_count(reader, root, "mvc_windows");
}

static gboolean merge(gpointer state, gconstpointer part, G_GNUC_UNUSED GError **error)
{
    Consistency *self = state;
    self->sum += ((const Consistency *)part)->sum;
    self->windows += ((const Consistency *)part)->windows;
    return TRUE;
}

static const VopsScoreOption options[] = {
    {"consistency-frames", "N",
     "Also report video consistency (mVC) over this many frames, such as 8 or 16.", VOPS_OPTION_INT,
     .high = G_MAXUINT8, .is_always_written = TRUE},
    {0},
};

const VopsScore vops_consistency_score = {
    .title = "video consistency",
    .options = options,
    .is_on = is_on,
    .sharding = VOPS_SHARD_NEVER,
    .state_size = sizeof(Consistency),
    .clear = clear,
    .add = add,
    .summarize = summarize,
    .write = write_counts,
    .read = read_counts,
    .merge = merge,
};
