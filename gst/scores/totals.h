/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that an evaluation has counted: what a report is written from, and is read back into. */
#pragma once

#include "model/classes.h"
#include "scores/inputs.h"
#include "scores/options.h"
#include "scores/scores.h"
#include "scores/summary.h"
#include "util/filelist.h"

#define VOPS_WORST_FRAMES 10
#define VOPS_USUAL_RESAMPLES 1000
#define VOPS_MOST_RESAMPLES 100000

/* The counts of one frame. In a long stream, of a block of frames, named after its first. */
typedef struct VopsSample {
    char *name; /* may be NULL */
    guint64 frames;
    GArray *counts;
} VopsSample;

/* An array of VopsSample, which owns their names and counts. */
GArray *vops_samples_new(void);

typedef struct VopsWorstFrame {
    char *name; /* may be NULL */
    guint64 frame;
    double miou, pixel_accuracy;
    gpointer pictures; /* whatever the owner of the totals draws of the frame; may be NULL */
    GDestroyNotify free_pictures;
} VopsWorstFrame;

/* What was asked for. */
typedef struct VopsRules {
    int classes;      /* 0 = as many as occur */
    int ignore_index; /* -1 = none */
    int resamples;    /* 0 = no interval */
    int seed;
    VopsScoreOptions options;
} VopsRules;

typedef enum VopsSide {
    VOPS_PRED,
    VOPS_TRUTH,
} VopsSide;

static inline const char *vops_side_name(VopsSide side)
{
    return side == VOPS_PRED ? "pred" : "truth";
}

/* The settings of labeldec that decide a side's ids. */
typedef struct VopsDecoding {
    char *map;
    double threshold;
} VopsDecoding;

/* The bootstrap takes long, so its result is kept until another frame is counted. */
typedef struct VopsInterval {
    guint64 frames;   /* that it was computed for */
    double low, high; /* NaN if there is none */
} VopsInterval;

typedef struct VopsTotals {
    VopsInputs inputs;
    VopsRules rules;
    VopsDecoding decodings[2]; /* of the first frame */
    VopsClasses *classes;
    gboolean is_complete;
    VopsShard shard; /* count is 0 if it is none */
    guint64 frames, unpaired_pred, unpaired_truth;
    VopsConfmatCounts counts; /* points to a plan's, or into storage */
    guint64 *storage;
    GArray *samples;        /* VopsSample */
    guint64 block;          /* the frames that make a sample */
    GArray *worst;          /* VopsWorstFrame, the worst first */
    GArray *scores;         /* VopsActiveScore, of score.h */
    VopsInterval *interval; /* apart, because it changes even when the totals are const */
} VopsTotals;

VopsTotals *vops_totals_new(const VopsRules *rules, VopsClasses *classes);
void vops_totals_free(VopsTotals *totals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VopsTotals, vops_totals_free)

/* Copies the map; NULL is none. */
void vops_totals_set_decoding(VopsTotals *totals, VopsSide side, const char *map, double threshold);

/* The totals of the classes that occur, as an array of VopsClassCount. Of more than most, those
 * with the most truth. */
GArray *vops_totals_present(const VopsTotals *totals, guint most);
VopsClassCount vops_totals_class(const VopsTotals *totals, int id);
VopsScores vops_totals_scores(const VopsTotals *totals);

/* Keeps a reference to counts. The memory that the samples take is bounded. */
void vops_totals_add_sample(VopsTotals *totals, const char *name, GArray *counts);

/* Adds the counts of a later piece to the last frame. */
void vops_totals_extend_sample(VopsTotals *totals, const GArray *counts);

/* Copies the name. Gives the entry, or NULL if the frame is not among the worst. */
VopsWorstFrame *vops_totals_rank_frame(VopsTotals *totals, const VopsWorstFrame *frame);

/* For totals with counts of their own: makes room for so many classes, and adds to a cell. A
 * prediction of -1 is a miss. */
void vops_totals_grow(VopsTotals *totals, int classes);
void vops_totals_count(VopsTotals *totals, int truth, int pred, guint64 pixels);
void vops_totals_count_all(VopsTotals *totals, const VopsConfmatCounts *counts);

/* The central 95% of the mIoU of data sets that are drawn from the samples, with replacement.
 * FALSE if that is turned off, or if there are too few. */
gboolean vops_totals_interval(const VopsTotals *totals, double *low, double *high);

/* The names of the categories, which the classes own, and their counts in the same order. */
GPtrArray *vops_totals_categories(const VopsTotals *totals, GArray **counts);

/* The scores of the whole for people to read, as an array of VopsHeadline. mIoU comes first. */
GArray *vops_totals_headlines(const VopsTotals *totals, const VopsSummary *summary);
