/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A segconfmat between three test pads, on a test clock. */
#pragma once

#include "stream.h"

enum {
    PRED,
    TRUTH,
};

typedef struct Pairs {
    GstHarness *sides[2]; /* the pred's also has the output and the bus */
    GstElement *element;
    GstTestClock *clock;
    GThread *cranker;
    gboolean is_over;
} Pairs;

/* Both streams start as GRAY8, 4x1, at 25 frames a second. */
Pairs *pairs_new(gboolean is_live, const char *properties_format, ...) G_GNUC_PRINTF(2, 3);
void pairs_free(Pairs *pairs);

/* values may be NULL, for four of id. name may be NULL. */
GstBuffer *pairs_frame(Pairs *pairs, int side, const double *values, int id, const char *name);

/* Gives both sides a frame, and waits for the output. */
GstBuffer *pairs_process(Pairs *pairs, const double *truth, const double *pred);

/* Ends both streams, and gives the totals. */
GstStructure *pairs_finish(Pairs *pairs);

/* Waits for a message of that type, which must hold the words. Earlier ones are dropped. */
void pairs_await(Pairs *pairs, GstMessageType type, const char *words);

guint64 field_count(const GstStructure *fields, const char *name);
double field_score(const GstStructure *fields, const char *name);
