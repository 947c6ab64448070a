/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base class of the elements that work on a frame's metas and pass the stream on as it is. They
 * take any raw video, in any memory, and any tensor. */
#pragma once

#include <gst/base/gstbasetransform.h>

#include "frame/tensorcaps.h"
#include "props/settings.h"

#define GST_VOPS_ANY_FRAME_CAPS                                                                    \
    "video/x-raw(ANY); " GST_VOPS_TENSOR_NAME "; " GST_VOPS_SINGLE_TENSOR_NAME

#define GST_VOPS_TYPE_META_FILTER (gst_vops_meta_filter_get_type())
#define GST_VOPS_META_FILTER(object) ((GstVopsMetaFilter *)(object))
#define GST_VOPS_META_FILTER_CLASS(klass) ((GstVopsMetaFilterClass *)(klass))

/* The first member of an element's settings. */
typedef struct GstVopsMetaFilterSettings {
    GstVopsTensorLayout tensor_layout;
} GstVopsMetaFilterSettings;

typedef struct GstVopsMetaFilter {
    GstBaseTransform parent;
    gboolean is_tensor, is_flexible;
    int width, height; /* 0 for a tensor whose layout is not known */
    double period;     /* nanoseconds from one frame to the next; 0 if the caps give no rate */
    guint64 frame;     /* from 0 */
    GError *no_size;   /* why there is none */
} GstVopsMetaFilter;

typedef struct GstVopsMetaFilterClass {
    GstBaseTransformClass parent;

    /* stop also follows a failed start. */
    gboolean (*start)(GstVopsMetaFilter *filter, GError **error);
    void (*stop)(GstVopsMetaFilter *filter);

    /* Optional: a property has changed. A failure must change nothing; the old value then stays. */
    gboolean (*update)(GstVopsMetaFilter *filter, GError **error);

    /* The buffer is writable unless the element has set itself to pass-through. */
    gboolean (*frame)(GstVopsMetaFilter *filter, GstBuffer *buffer, GError **error);

    /* Optional: at the end of the stream. */
    gboolean (*finish)(GstVopsMetaFilter *filter, GError **error);
} GstVopsMetaFilterClass;

GType gst_vops_meta_filter_get_type(void);

/* The size of the frames in fixed caps of GST_VOPS_ANY_FRAME_CAPS; 0 on failure. */
gboolean gst_vops_caps_size(const GstCaps *caps, GstVopsTensorLayout layout, int *width,
                            int *height, GError **error);

/* Fails, saying what to set, if the frame's size is not known. */
gboolean gst_vops_meta_filter_check_size(const GstVopsMetaFilter *filter, GError **error);
