/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one rule for which annotations belong to a frame of a stream: by its name if both sides have
 * names, else by its time if both have times, and else by its number. */
#pragma once

#include "formats/boxes/annotations.h"

typedef enum VopsMatch {
    VOPS_MATCH_AUTO,
    VOPS_MATCH_NUMBER,
    VOPS_MATCH_TIME,
} VopsMatch;

typedef struct VopsStreamFrame {
    const char *name; /* may be NULL */
    gint64 number;
    const GError *number_doubt; /* why the number cannot be trusted, or NULL */
    gint64 pts, stream_time;    /* in nanoseconds, or VOPS_NO_TIME */
    double period;              /* from one frame to the next; 0 = not known */
} VopsStreamFrame;

/* Follows one stream. The annotations must outlive it. */
typedef struct VopsMatcher VopsMatcher;

VopsMatcher *vops_matcher_new(const VopsAnnotations *annotations);
void vops_matcher_free(VopsMatcher *matcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VopsMatcher, vops_matcher_free)

/* *found is NULL if the annotations do not tell of the frame. A frame that fits several entries is
 * an error. */
gboolean vops_matcher_find(VopsMatcher *matcher, VopsMatch match, const VopsStreamFrame *frame,
                           const VopsAnnotated **found, GError **warning, GError **error);

/* At the end of the stream. Fails if no frame matched, and warns of annotations that were left
 * over. n_pictures is the number of pictures in the folder that the stream came from, or 0.
 * was_stopped tells that the stream is known to have ended before its last frame. */
gboolean vops_matcher_finish(const VopsMatcher *matcher, guint n_pictures, gboolean was_stopped,
                             GError **warning, GError **error);
