/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the files of the element labeldec share. */
#pragma once

#include "elements/labeldec/filequeue.h"
#include "meta/labels.h"
#include "props/classes.h"

typedef struct Settings {
    GstVopsBackendSettings backend;
    GstVopsClassSettings classes;
    GstVopsText map, tensor_id, segments_location;
    int width, height;
    double threshold;
    GstVopsCoordinates coordinates;
} Settings;

G_DECLARE_FINAL_TYPE(GstVopsLabelDec, gst_vops_label_dec, GST_VOPS, LABEL_DEC, GstElement)

struct _GstVopsLabelDec {
    GstElement parent;
    GstPad *sink, *src;
    GstVopsBackend backend;
    VopsClasses *classes;
    GstVopsDecodeRules rules;
    GBytes *map; /* these two keep the rules' data alive for the queue's threads */
    char *map_text;
    GstVopsDecoder *decoder;
    GstVopsDecoder *device_decoder; /* once a tensor has come in device memory */
    GstVopsFileQueue *files;

    GstCaps *input;
    gboolean is_configured;
    GstVopsMapper video;
    GstVopsTensor tensor;   /* batch is 0 for any other input */
    GstVopsTensor attached; /* the one that rides on the video, or likewise */
    GstVopsLabels announced;
    GQueue held_events; /* that must not go ahead of the caps, which the first frame decides */
    guint64 frames;
    GstVopsFindings findings; /* that have been warned of */
    gboolean has_named_input;
    gboolean goes_to_source, has_warned_of_source, has_warned_of_classifier;
    gboolean has_sent_volume;
};

/* output.c */

/* Posts the error, which it takes, under the frame's name. */
GstFlowReturn gst_vops_label_dec_fail(GstVopsLabelDec *self, GstBuffer *input, GError *error);

/* Sets the output's caps. */
void gst_vops_label_dec_announce(GstVopsLabelDec *self, const GstVopsLabels *labels);

/* Sends the events that have waited for the caps. */
void gst_vops_label_dec_release_events(GstVopsLabelDec *self);

/* Sends all the files in the queue, or only as many as make room in it. */
GstFlowReturn gst_vops_label_dec_send_files(GstVopsLabelDec *self, gboolean all);

/* These decode the input, and send its labels. */
GstFlowReturn gst_vops_label_dec_send_tensor(GstVopsLabelDec *self, GstBuffer *input);
GstFlowReturn gst_vops_label_dec_send_video(GstVopsLabelDec *self, GstBuffer *input);
