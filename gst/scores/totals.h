/* All that an evaluation has counted: what a report is written from, and is read back into. */
#pragma once

#include "draw/masks.h"
#include "scores/scores.h"
#include "util/filelist.h"

#define VOPS_WORST_FRAMES 10
#define VOPS_MOST_RESAMPLES 100000

/* The counts of one frame. In a long stream, of a block of frames, named after its first. */
typedef struct VopsSample {
    char *name; /* may be NULL */
    guint64 frames;
    GArray *counts;
} VopsSample;

typedef enum VopsPicture {
    VOPS_PICTURE_TRUTH,
    VOPS_PICTURE_PRED,
    VOPS_PICTURE_ERRORS,
    VOPS_PICTURES,
} VopsPicture;

typedef struct VopsWorstFrame {
    char *name; /* may be NULL */
    guint64 frame;
    double miou, pixel_accuracy;
    cairo_surface_t *pictures[VOPS_PICTURES]; /* may be NULL */
} VopsWorstFrame;

/* What was asked for. */
typedef struct VopsRules {
    int classes;            /* 0 = as many as occur */
    int ignore_index;       /* -1 = none */
    double boundary_ratio;  /* 0 = no boundary IoU */
    int consistency_frames; /* 0 = no mVC */
    int resamples;          /* 0 = no interval */
    int seed;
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

typedef struct VopsTally {
    VopsRules rules;
    VopsDecoding decodings[2]; /* of the first frame */
    VopsClasses *classes;
    gboolean is_complete;
    VopsShard shard; /* count is 0 if it is none */
    guint64 frames, unpaired_pred, unpaired_truth;
    VopsConfmatCounts counts; /* points to a plan's, or into storage */
    guint64 *storage;
    GArray *samples;  /* VopsSample */
    guint64 block;    /* the frames that make a sample */
    GArray *worst;    /* VopsWorstFrame, the worst first */
    GArray *boundary; /* VopsClassCount by id, of the bands */
    double consistency_sum;
    guint64 consistency_windows;
} VopsTally;

VopsTally *vops_tally_new(const VopsRules *rules, VopsClasses *classes);
void vops_tally_free(VopsTally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VopsTally, vops_tally_free)

/* Copies the map; NULL is none. */
void vops_tally_set_decoding(VopsTally *tally, VopsSide side, const char *map, double threshold);

/* The totals of the classes that occur, as an array of VopsClassCount. Of more than most, those
 * with the most truth. */
GArray *vops_tally_present(const VopsTally *tally, guint most);
VopsClassCount vops_tally_class(const VopsTally *tally, int id);
VopsScores vops_tally_scores(const VopsTally *tally);

/* Keeps a reference to counts. The memory that the samples take is bounded. */
void vops_tally_add_sample(VopsTally *tally, const char *name, GArray *counts);

/* Copies the name. Gives the entry, or NULL if the frame is not among the worst. */
VopsWorstFrame *vops_tally_rank_frame(VopsTally *tally, const VopsWorstFrame *frame);

/* For a tally with counts of its own: makes room for so many classes, and adds to a cell. A
 * prediction of -1 is a miss. */
void vops_tally_grow(VopsTally *tally, int classes);
void vops_tally_count(VopsTally *tally, int truth, int pred, guint64 pixels);
void vops_tally_count_all(VopsTally *tally, const VopsConfmatCounts *counts);

/* The central 95% of the mIoU of data sets that are drawn from the samples, with replacement.
 * FALSE if that is turned off, or if there are too few. */
gboolean vops_tally_interval(const VopsTally *tally, double *low, double *high);

/* The names of the categories, which the classes own, and their counts in the same order. */
GPtrArray *vops_tally_categories(const VopsTally *tally, GArray **counts);

double vops_tally_consistency(const VopsTally *tally);

typedef struct VopsHeadline {
    const char *title; /* NULL ends the list */
    double score;
} VopsHeadline;

#define VOPS_MOST_HEADLINES 10

/* The scores of the whole, for people to read. mIoU comes first. */
void vops_tally_headlines(const VopsTally *tally, VopsHeadline headlines[VOPS_MOST_HEADLINES]);
