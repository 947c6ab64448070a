/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The interface behind which each score lives, beside the confusion matrix that is always counted.
 *
 * A score is one file that fills in a VopsScore, and a line in list.c. The element's properties,
 * the command's options, the reports, the messages and merging all follow from that. */
#pragma once

#include <visionops/context.h>

#include "model/segments.h"
#include "scores/reportjson.h"
#include "scores/summary.h"
#include "scores/totals.h"

typedef enum VopsPieceKind {
    VOPS_WHOLE_FRAME,
    VOPS_SLICE, /* of a volume */
    VOPS_TILE,  /* of a map that is too large for one frame */
} VopsPieceKind;

/* A prediction and its truth. Each image is resolved, and is one plane of ids in host memory. */
typedef struct VopsPair {
    const char *name;       /* may be NULL */
    const char *video;      /* any text that is the same for all the frames of one video */
    const char *video_name; /* what a report calls that video or folder; may be empty */
    VopsImage truth, pred;
    /* A volume or a large map comes in pieces, in order, and counts as one frame. */
    VopsPieceKind kind;
    int piece, pieces;
    double spacing[3]; /* between pixels along x and y, and between slices; 0 if not known */
    const GArray *frame_counts; /* for add: the VopsClassCount of the frame, up to this piece */
    VopsSegments segments[2];   /* by side, for panoptic masks */
    VopsContext *context;       /* of the CPU, for the scores' kernels; the evaluator sets it */
    gboolean is_never_drawn;    /* the caller will not look at the evaluator's last images */
    const GArray *cells;        /* VopsConfmatCell to count instead of the images; may be NULL */
} VopsPair;

static inline gboolean vops_pair_ends_frame(const VopsPair *pair)
{
    return pair->piece + 1 >= pair->pieces;
}

/* How a data set may be cut into shards whose reports still add up. The later is the stricter. */
typedef enum VopsSharding {
    VOPS_SHARD_BY_FRAME,
    VOPS_SHARD_BY_VIDEO,
    VOPS_SHARD_NEVER,
} VopsSharding;

/* state points to state_size bytes that begin as zeros. Only is_on and summarize are required. */
typedef struct VopsScore {
    const char *title;              /* for messages, such as "boundary IoU" */
    const VopsScoreOption *options; /* ends with an empty entry; may be NULL */
    gboolean (*is_on)(const VopsRules *rules);
    VopsSharding sharding;
    gboolean takes_tiles;       /* it needs no pixel's neighbours */
    gboolean reads_only_counts; /* and never the images, which may then be on a GPU */

    gsize state_size;
    void (*init)(gpointer state);
    void (*clear)(gpointer state);

    /* Runs before anything is counted, and may refuse the pair. A score whose images hold segments
     * or instances replaces them here with images of class ids, which its state owns. If
     * nothing else needs those images, it may give the pair's cells instead. */
    gboolean (*prepare)(gpointer state, const VopsTotals *totals, VopsPair *pair, GError **error);

    /* Runs after the matrix has counted the pair. given is the pair as it was before prepare. */
    gboolean (*add)(gpointer state, const VopsTotals *totals, const VopsPair *pair,
                    const VopsPair *given, GError **error);

    /* Gives the results so far, for the reports, the messages, the table and the web page. */
    void (*summarize)(gconstpointer state, const VopsTotals *totals, VopsSummary *summary);

    /* Adds the counts that read needs: to the report itself, and to each entry of its "classes". */
    void (*write)(gconstpointer state, GString *out);
    void (*write_class)(gconstpointer state, int id, GString *out);

    /* Runs after the rest of the report has been read into the totals. */
    void (*read)(gpointer state, const VopsTotals *totals, VopsReportReader *reader,
                 VopsJson *root);

    /* Adds a state that was read. The result must be what one run over both parts would give. */
    gboolean (*merge)(gpointer state, gconstpointer part, GError **error);

    /* At the end of a run, gives a warning that names a likely mistake and what to set, or NULL. */
    char *(*advise)(gconstpointer state, const VopsTotals *totals);
} VopsScore;

/* Every score, in the order of the report. The list ends with NULL. */
extern const VopsScore *const vops_scores[];

/* Options that several scores read. The table ends with an empty entry. */
extern const VopsScoreOption vops_shared_score_options[];

/* -1 if none is named. */
static inline int vops_rules_background(const VopsRules *rules)
{
    return (int)vops_score_option_number(&rules->options, "background");
}

/* An item of the totals' array of scores. */
typedef struct VopsActiveScore {
    const VopsScore *score;
    gpointer state;
} VopsActiveScore;

static inline VopsActiveScore vops_totals_score(const VopsTotals *totals, guint index)
{
    return g_array_index(totals->scores, VopsActiveScore, index);
}

/* The scores that the rules turn on, as an array of VopsActiveScore that owns their states. */
GArray *vops_active_scores_new(const VopsRules *rules);

/* The score that is strictest about shards among those that are on, or NULL if none has a rule. */
const VopsScore *vops_strictest_score(const VopsRules *rules);

/* What all the scores that are on have to say. */
VopsSummary *vops_totals_summarize(const VopsTotals *totals, gboolean wants_details);

/* The first warning of any score, or NULL. */
char *vops_totals_advise(const VopsTotals *totals);
