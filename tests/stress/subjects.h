/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every element, set up so that the stress tests can treat them alike. */
#pragma once

#include "support/stream.h"

typedef struct Subject {
    /* A launch fragment with one input and one output. The element under test is named "it". */
    const char *launch;
    gboolean takes_labels; /* only grey video */
    gboolean ignores_pixels;
    /* "property=value", each valid whatever the others are, and whatever the frame. */
    const char *changes[20];
} Subject;

extern const Subject subjects[];
extern const int n_subjects;

/* "source ! subject ! sink", stopped. */
GstElement *subject_pipeline(const Subject *subject, const char *source, const char *sink);

/* Caps that the subject takes, from 1x1 up. */
GstCaps *subject_random_caps(const Subject *subject);

/* A frame of noise that is valid for the subject, laid out plainly. */
GstBuffer *subject_random_frame(const Subject *subject, const GstCaps *caps);

void subject_change_at_random(const Subject *subject, GstElement *pipeline, GRand *dice);

/* Fails on an error, or if the end does not come. */
void pipeline_await_end(GstElement *pipeline);
void pipeline_expect_no_error(GstElement *pipeline);

/* Goes to READY or NULL, at any moment of the stream. */
void pipeline_stop(GstElement *pipeline, GstState state);
void pipeline_free(GstElement *pipeline);

/* A count of rounds, multiplied by VISIONOPS_STRESS if that is set. */
int rounds(int usual);
