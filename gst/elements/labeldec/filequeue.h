/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decodes several picture files at once, and gives them back in order. For one calling thread. */
#pragma once

#include "elements/labeldec/decoder.h"

typedef struct GstVopsFileQueue GstVopsFileQueue;

/* With one thread, the caller's does the work. The rules must outlive the queue. */
GstVopsFileQueue *gst_vops_file_queue_new(const GstVopsDecodeRules *rules, int threads,
                                          GError **error);

/* Drops what is still in the queue. */
void gst_vops_file_queue_free(GstVopsFileQueue *queue);

/* Takes the buffer. The queue must not be full. */
void gst_vops_file_queue_push(GstVopsFileQueue *queue, GstBuffer *file);

gboolean gst_vops_file_queue_is_full(const GstVopsFileQueue *queue);

typedef struct GstVopsDecoded {
    GstBuffer *file;
    GstBuffer *labels; /* or else: */
    GError *error;
    GstVopsFindings findings;
} GstVopsDecoded;

/* Waits for the oldest file, and hands it over. FALSE if the queue is empty. */
gboolean gst_vops_file_queue_pop(GstVopsFileQueue *queue, GstVopsDecoded *decoded);
