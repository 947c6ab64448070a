/* Decodes several PNG files at once, and gives them back in order. For one calling thread. */
#pragma once

#include "elements/labeldec/decoder.h"

typedef struct GstVopsPngQueue GstVopsPngQueue;

/* With one thread, the caller's does the work. The rules must outlive the queue. */
GstVopsPngQueue *gst_vops_png_queue_new(const GstVopsDecodeRules *rules, int threads,
                                        GError **error);

/* Drops what is still in the queue. */
void gst_vops_png_queue_free(GstVopsPngQueue *queue);

/* Takes the buffer. The queue must not be full. */
void gst_vops_png_queue_push(GstVopsPngQueue *queue, GstBuffer *file);

gboolean gst_vops_png_queue_is_full(const GstVopsPngQueue *queue);

typedef struct GstVopsDecoded {
    GstBuffer *file;
    GstBuffer *labels; /* or else: */
    GError *error;
    GstVopsFindings findings;
} GstVopsDecoded;

/* Waits for the oldest file, and hands it over. FALSE if the queue is empty. */
gboolean gst_vops_png_queue_pop(GstVopsPngQueue *queue, GstVopsDecoded *decoded);
