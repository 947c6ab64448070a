/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The frames that segconfmat sends on in place of the prediction. */
#pragma once

#include "base/pairing/matching.h"
#include "draw/dashboard.h"
#include "draw/masks.h"

/* Cairo's RGB24. */
#define GST_VOPS_VIEW_FORMAT (G_BYTE_ORDER == G_LITTLE_ENDIAN ? "BGRx" : "xRGB")

typedef enum GstVopsViewKind {
    GST_VOPS_VIEW_PRED,
    GST_VOPS_VIEW_ERRORS,
    GST_VOPS_VIEW_MATRIX,
    GST_VOPS_VIEW_DASHBOARD,
} GstVopsViewKind;

/* Zero is a new one. */
typedef struct GstVopsView {
    GstVopsViewKind kind;
    VopsInks *inks; /* the element sets and frees these colours of the classes */
    VopsPen pen;
    GstBufferPool *pool;
    VopsColorRuns error_runs;   /* of the latest pair, for the view of errors */
    cairo_surface_t *errors;    /* the same for the dashboard */
    gboolean shows_photos;      /* the element sets this while its pad video is linked */
    VopsThumbnails *thumbnails; /* then these are drawn in place of the errors */
} GstVopsView;

/* Also frees what the old kind held. */
void gst_vops_view_set_kind(GstVopsView *view, GstVopsViewKind kind);

static inline gboolean gst_vops_view_wants_photos(const GstVopsView *view)
{
    return view->kind == GST_VOPS_VIEW_DASHBOARD && view->shows_photos;
}

/* After each pair that the evaluator has counted. Takes the photo, which is NULL if there is none
 * or none is wanted. */
void gst_vops_view_note_pair(GstVopsView *view, const VopsEvaluator *evaluator,
                             const VopsImage *truth, cairo_surface_t *photo);

/* Gives the picture for a frame, whose ids are pred, and its caps. NULL on failure. */
GstBuffer *gst_vops_view_draw(GstVopsView *view, const VopsEvaluator *evaluator,
                              const GstVopsFrame *frame, const VopsImage *pred, GstCaps **caps,
                              GError **error);
