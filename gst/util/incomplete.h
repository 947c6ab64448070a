/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A stream that fails or is cut short ends with an ordinary end of stream. Only the pipeline's
 * messages tell that from the true end. */
#pragma once

#include <gst/gst.h>

/* Zero is one that does not watch. */
typedef struct GstVopsIncomplete {
    GstBus *bus;
    int earlier; /* the errors and cuts that the pipeline had had before */
} GstVopsIncomplete;

/* Watches the pipeline that holds the element. */
void gst_vops_incomplete_watch(GstVopsIncomplete *incomplete, GstElement *element);
void gst_vops_incomplete_unwatch(GstVopsIncomplete *incomplete);

/* Whether any element has posted an error or announced a cut since. For any thread. */
gboolean gst_vops_incomplete_happened(const GstVopsIncomplete *incomplete);

/* For a source that is about to end before its last frame. */
void gst_vops_incomplete_announce(GstElement *source);

/* The outermost bin that holds the element, or else the element. For gst_object_unref. */
GstElement *gst_vops_pipeline_of(GstElement *element);
