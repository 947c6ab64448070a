/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the files of segconfmat share. */
#pragma once

#include "base/pairing/labelinput.h"
#include "base/pairing/pairing.h"
#include "elements/segconfmat/photo.h"
#include "elements/segconfmat/view.h"
#include "meta/aligner.h"
#include "meta/volume.h"
#include "props/classes.h"
#include "props/messages.h"
#include "util/writefile.h"

enum {
    PRED = GST_VOPS_LEAD,
    TRUTH = GST_VOPS_OTHER,
};

/* Room for a property of any kind. */
typedef union ScoreProperty {
    int whole;
    double real;
    GstVopsText text;
} ScoreProperty;

typedef struct Settings {
    GstVopsBackendSettings backend;
    GstVopsPairingSettings pairing;
    GstVopsClassSettings classes;
    GstVopsMessageSettings messages;
    VopsRules rules; /* but for its options, whose properties are stored below */
    ScoreProperty score_options[VOPS_MOST_SCORE_OPTIONS];
    gboolean resize_pred, append;
    int window, pending_frames;
    GstVopsGeometry geometry;
    GstVopsViewKind view;
    GstVopsText location, html_location, frames_location, inputs;
    double min_miou;
} Settings;

/* The pairs that the GPU has been given, and whose counts are not in the totals yet. Any thread may
 * collect them, so what must be written or posted waits here for the streaming thread. */
typedef struct Pending {
    GQueue pairs;
    GString *lines;  /* for frames-location; may be NULL */
    GError *failure; /* of the oldest pair */
    gboolean is_refused;
} Pending;

G_DECLARE_FINAL_TYPE(GstVopsSegConfmat, gst_vops_seg_confmat, GST_VOPS, SEG_CONFMAT, GstVopsPairing)

struct _GstVopsSegConfmat {
    GstVopsPairing parent;
    GstVopsBackend backend;
    GstVopsLabelInput inputs[2];
    GstVopsAligner aligner;
    GstVopsPhotoMaker photo_maker;
    GstVopsView view;
    VopsLog *frames_log;
    GstVopsMessageTimer timer;
    guint64 pairs;
    int ignore_index; /* the evaluator's, for use without the lock */
    gboolean draws_thumbnails, classes_grow, has_reported, has_warned_of_numbering;
    gboolean has_warned_of_ids[2], has_warned_of_unseen, has_warned_of_one_pixel,
        has_warned_of_grid;

    /* Never held while a message is posted, whose handler may read the totals. */
    GMutex lock;
    VopsEvaluator *evaluator; /* between start and stop */
    GstStructure *last_stats; /* after that */
    Pending pending;
};

#define HOLD_LOCK(self)                                                                            \
    g_autoptr(GMutexLocker) G_GNUC_UNUSED held = g_mutex_locker_new(&(self)->lock)

/* properties.c */

/* Installs the properties, the pads and the signal. */
void gst_vops_seg_confmat_install(GstVopsSegConfmatClass *klass);

/* The values of the scores' properties. */
VopsScoreOptions gst_vops_seg_confmat_score_options(GstVopsSegConfmat *self);

/* counting.c */

/* The pairing class's method. */
gboolean gst_vops_seg_confmat_pair(GstVopsPairing *base, GstVopsFrame *pred,
                                   const GstVopsFrame *truth, GError **error);

/* Puts the name of the pair before the error's message. */
void gst_vops_seg_confmat_blame_pair(const GstVopsFrame *pred, const GstVopsFrame *truth,
                                     GError **error);

/* pending.c. The first two need the lock. */

/* Gives a pair to the GPU, and keeps its frames until it is collected. */
gboolean gst_vops_seg_confmat_submit(GstVopsSegConfmat *self, const GstVopsFrame *const frames[2],
                                     const VopsPair *pair, GError **error);

/* Brings the oldest pairs into the totals, until no more than so many are left or one fails. */
void gst_vops_seg_confmat_collect(GstVopsSegConfmat *self, guint most_left);

/* For the streaming thread, while no frame is mapped. It collects, writes the lines, and gives the
 * error of a pair that has failed. The pairs after that one are never counted. */
gboolean gst_vops_seg_confmat_settle(GstVopsSegConfmat *self, guint most_left, GError **error);

/* volumes.c */

/* Gives volumes with no slices for a pair of pictures. Fails if the two do not fit each other. */
gboolean gst_vops_seg_confmat_find_volumes(GstVopsSegConfmat *self,
                                           const GstVopsFrame *const frames[2],
                                           GstVopsVolume volumes[2], GError **error);

/* shown is the pair of the frames that stand for the volumes. */
gboolean gst_vops_count_volumes(VopsEvaluator *evaluator, const VopsPair *shown,
                                const GstVopsVolume volumes[2], GError **error);

/* device.c */

/* Gives VOPS_DEVICE if nothing needs the pair's ids on the host, and they can be counted where they
 * are. With backend=auto, the first such pair moves the counting to the GPU. */
gboolean gst_vops_seg_confmat_choose_memory(GstVopsSegConfmat *self,
                                            const GstVopsFrame *const frames[2], VopsMemory *memory,
                                            GError **error);

/* results.c. The first three need the lock, and the others take it. */

VopsTotals *gst_vops_seg_confmat_totals(GstVopsSegConfmat *self);

/* The scores so far. frame may be NULL. is_counted says that it was the last one to be counted. */
GstStructure *gst_vops_seg_confmat_describe(GstVopsSegConfmat *self, const GstVopsFrame *frame,
                                            gboolean is_counted);

/* The scores with the matrix. */
GstStructure *gst_vops_seg_confmat_describe_totals(GstVopsSegConfmat *self);

/* Warns once if the two streams seem to number their classes differently. */
void gst_vops_seg_confmat_warn_of_numbering(GstVopsSegConfmat *self);

/* Writes the reports and posts the last message. The first is the pairing class's method for the
 * end of the streams, and the second is for an element that is stopped before that. */
gboolean gst_vops_seg_confmat_finish(GstVopsPairing *base, gboolean is_complete, GError **error);
gboolean gst_vops_seg_confmat_break_off(GstVopsSegConfmat *self, GError **error);
