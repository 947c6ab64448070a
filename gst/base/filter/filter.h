/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base class of the operations on one stream. It owns the common properties, negotiation,
 * pools, mapping, the moving of boxes and masks, and error reporting. An element adds its own
 * properties and a few methods, which all run on the streaming thread unless they say otherwise. */
#pragma once

#include <gst/base/gstbasetransform.h>

#include "frame/mapper.h"
#include "meta/boxes.h"
#include "meta/move.h"
#include "props/settings.h"

#define GST_VOPS_TYPE_FILTER (gst_vops_filter_get_type())
#define GST_VOPS_FILTER(object) ((GstVopsFilter *)(object))
#define GST_VOPS_FILTER_CLASS(klass) ((GstVopsFilterClass *)(klass))
#define GST_VOPS_FILTER_GET_CLASS(object) GST_VOPS_FILTER_CLASS(G_OBJECT_GET_CLASS(object))

typedef enum GstVopsContent {
    GST_VOPS_CONTENT_AUTO,
    GST_VOPS_CONTENT_PICTURE,
    GST_VOPS_CONTENT_LABELS,
} GstVopsContent;

/* The first member of an element's settings. */
typedef struct GstVopsFilterSettings {
    GstVopsBackendSettings backend;
    double min_visibility;
    int mask_fill;
} GstVopsFilterSettings;

/* Which tensors a filter can make from an input of another kind. Each includes those before it. */
typedef enum GstVopsConversions {
    GST_VOPS_CONVERTS_NOTHING,
    GST_VOPS_CONVERTS_TO_FLOAT32,  /* from grey and RGB video */
    GST_VOPS_CONVERTS_ALL_BUT_YUV, /* also to float16 and uint8, and from other tensors */
    GST_VOPS_CONVERTS_ALL,
} GstVopsConversions;

/* What a filter does to the pixel aspect ratio. */
typedef enum GstVopsAspectChange {
    GST_VOPS_ASPECT_KEPT,
    GST_VOPS_ASPECT_INVERTED,
    GST_VOPS_ASPECT_AS_ASKED, /* kept, unless downstream asks for another */
} GstVopsAspectChange;

/* How the output's caps may differ from the input's. */
typedef struct GstVopsTraits {
    gboolean changes_size;
    gboolean only_grows; /* to suit downstream, a side may get longer but not shorter */
    GstVopsAspectChange aspect;
    gboolean makes_bytes; /* the output has 8-bit samples, whatever the input has */
    GstVopsConversions conversions;
    gboolean prefers_floats; /* a float tensor is chosen if downstream allows several outputs */
    gboolean is_irregular;   /* any number of outputs for each frame */
    gboolean makes_batches;  /* a tensor's batch is wanted_batch, unless downstream fixes it */
    gboolean takes_volumes;
    int slices;             /* of an output volume; 0 = as downstream asks, else as the input has */
    GstVopsContent content; /* of the output; auto = as the input's */
} GstVopsTraits;

typedef struct GstVopsSize {
    int width, height;
} GstVopsSize;

/* What downstream asked for in the last negotiation. */
typedef struct GstVopsWish {
    GstVopsSize fixed;   /* the sides that it fixed, and 0 for the rest */
    VopsRatio aspect;    /* of a pixel; 0 if the caps state none */
    GstVopsSize natural; /* the size that those two gave, before its ranges and steps applied */
} GstVopsWish;

typedef struct GstVopsFilter {
    GstBaseTransform parent;
    GstVopsBackend backend;
    GstVopsMapper in, out;
    guint64 frame;  /* from 0 */
    guint output;   /* which of the frame's outputs is being made */
    int label_fill; /* the class for pixels that no input reaches */

    /* Set by the element. Before configure they say that nothing moves and there is one output. */
    GstVopsMove move;
    guint n_outputs;
    gboolean is_idle;    /* the output would equal the input, which is passed on instead */
    gboolean mixes_rows; /* even where the move leaves rows in their place */
    gint turns_input;   /* atomic: the input is first turned on its side, whatever the traits say */
    guint wanted_batch; /* set by preview; 0 counts as 1 */
    /* If process fills this with GstVopsMove, the output is a batch of crops. There is a move for
     * each item that shows a box. begin_frame may instead give a move for each item of the input.
     */
    GArray *item_moves;

    /* The rest is the base class's. */
    gboolean has_caps;
    gboolean has_refused_caps; /* and has said why; upstream offers them again and again */
    GstVopsTraits traits;      /* as negotiated */
    GstVopsWish wish;
    gboolean has_fixed_batch;
    GstVopsTensorLayout tensor_layout;
    GstVopsMover *mover;
    GstVopsDevice *output_device; /* if the outputs are device memory */
    GstBufferPool *batch_pool;
    gsize batch_bytes; /* of its buffers */
    gboolean is_stale;
    gboolean was_passing;      /* the last frame went on untouched */
    gboolean takes_video_meta; /* downstream does */
    gboolean warned_of_fields, warned_of_labels, warned_of_boxes;
} GstVopsFilter;

typedef struct GstVopsFilterClass {
    GstBaseTransformClass parent;

    /* Any thread. Optional: the caps pass unchanged. */
    GstVopsTraits (*traits)(gconstpointer settings);

    /* Needed with changes_size. size comes in as the sides that downstream fixes, 0 for the rest.
     * The output's pixel aspect ratio is in the filter's wish. */
    gboolean (*output_size)(GstVopsFilter *filter, const GstVopsFormat *in, GstVopsSize *size,
                            GError **error);

    /* Optional: for what lasts as long as the stream. stop also follows a failed start. */
    gboolean (*start)(GstVopsFilter *filter, GError **error);
    gboolean (*finish)(GstVopsFilter *filter, GError **error); /* at the end of the stream */
    void (*stop)(GstVopsFilter *filter);

    /* Make and free the plans, when the caps or a property have changed. */
    gboolean (*configure)(GstVopsFilter *filter, GError **error);
    void (*release)(GstVopsFilter *filter);
    gboolean plans_ignore_controllables;

    /* Otherwise tensors come as uint8, uint16 or float32, and other types are converted. */
    gboolean takes_any_type;

    /* Optional: sees each frame before negotiation. TRUE means that the output may now have
     * another size or batch. */
    gboolean (*preview)(GstVopsFilter *filter, GstBuffer *buffer);

    /* Optional: may set move, n_outputs and is_idle for this frame. After a property has changed,
     * this and configure also run on trial: if they fail, the old value stays. So check values
     * here. */
    gboolean (*begin_frame)(GstVopsFilter *filter, GstBuffer *buffer, GError **error);

    /* One of the two. process writes out.planes from in.planes. inspect reads in.planes, and may
     * add metas to the buffer, which then passes on. */
    gboolean (*process)(GstVopsFilter *filter, GError **error);
    gboolean (*inspect)(GstVopsFilter *filter, GstBuffer *buffer, GError **error);
} GstVopsFilterClass;

GType gst_vops_filter_get_type(void);

/* For the base class: makes the plans if they are stale, and begins the frame, which may be NULL.
 */
gboolean gst_vops_filter_prepare(GstVopsFilter *filter, GstBuffer *buffer, GError **error);

/* GST_CLOCK_TIME_NONE for an untimed buffer. */
GstClockTime gst_vops_filter_stream_time(const GstVopsFilter *filter, GstBuffer *buffer);

/* What a random draw for this frame depends on: its name, else its time, else its number. */
char *gst_vops_filter_draw_key(const GstVopsFilter *filter, GstBuffer *buffer);

/* The input's boxes. Warns once if they were made for a frame of another size, unless the element
 * scales them itself. */
GstVopsRegions *gst_vops_filter_read_regions(GstVopsFilter *filter, GstBuffer *buffer,
                                             gboolean scales_them, GError **error);

/* Installs min-visibility and mask-fill, for an element that can move the picture. */
void gst_vops_filter_install_moves(gpointer element_class);

/* For an element whose output may be more than GST_VOPS_CAPS. */
void gst_vops_filter_install_output(gpointer element_class, const char *caps);
