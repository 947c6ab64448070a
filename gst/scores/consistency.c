/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Video consistency (mVC): where the truth stays the same for some frames, does the prediction?
 *
 * Two run lengths for each pixel stand in for the window's frames. */
#include <math.h>

#include "model/idimage.h"
#include "scores/score.h"

struct VopsPixelHistory {
    guint16 truth, pred;
    guint8 truth_run, pred_run; /* frames with that id, counted up to the window's length */
};

/* The video that is being scored. */
typedef struct History {
    int width, height;
    char *video;
    struct VopsPixelHistory *pixels;
} History;

typedef struct Consistency {
    History history;
    double sum; /* of the windows' scores */
    guint64 windows;
} Consistency;

static void clear_history(History *state)
{
    g_free(state->video);
    g_free(state->pixels);
    *state = (History){0};
}

static int extend(int run, gboolean is_same, int most)
{
    return is_same ? MIN(run + 1, most) : 1;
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
        state->pixels = g_new0(struct VopsPixelHistory, (gsize)width * height);
    }
    guint64 steady = 0, kept = 0;
    struct VopsPixelHistory *pixel = state->pixels;
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++, pixel++) {
            const int true_id = vops_id_at(truth, x, y), pred_id = vops_id_at(pred, x, y);
            *pixel = (struct VopsPixelHistory){
                true_id, pred_id, extend(pixel->truth_run, true_id == pixel->truth, frames),
                extend(pixel->pred_run, pred_id == pixel->pred, frames)};
            steady += pixel->truth_run == frames;
            kept += pixel->truth_run == frames && pixel->pred_run == frames;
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
     "Add video consistency (mVC) over this many frames, such as 8 or 16", VOPS_OPTION_INT,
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
