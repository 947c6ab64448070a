/* A stream that fails or is cut short ends with an ordinary end of stream. Only the pipeline's bus
 * tells that from the true end. */
#pragma once

#include <gst/gst.h>

/* Zero is one that does not watch. */
typedef struct GstVopsInterruption {
    GstBus *bus;
    gboolean has_happened; /* atomic */
} GstVopsInterruption;

/* Watches the pipeline that holds the element. */
void gst_vops_interruption_watch(GstVopsInterruption *interruption, GstElement *element);
void gst_vops_interruption_unwatch(GstVopsInterruption *interruption);

/* Whether any element has posted an error or announced a cut since. For any thread. */
gboolean gst_vops_interruption_happened(GstVopsInterruption *interruption);

/* For a source that is about to end before its last frame. */
void gst_vops_interruption_announce(GstElement *source);

/* The outermost bin that holds the element, or else the element. For gst_object_unref. */
GstElement *gst_vops_pipeline_of(GstElement *element);
