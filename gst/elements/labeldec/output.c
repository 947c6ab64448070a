/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decoding each input, and sending its labels with their caps, times and way back. */
#include "base/navigation.h"
#include "elements/labeldec/element.h"
#include "elements/labeldec/warnings.h"
#include "meta/labels.h"
#include "meta/movebox.h"
#include "meta/name.h"
#include "meta/volume.h"
#include "util/error.h"

static char *title_of(GstVopsLabelDec *self, GstBuffer *input)
{
    const char *name = gst_vops_name_get(input);
    return name ? g_strdup_printf("frame %s", name)
                : g_strdup_printf("frame %" G_GUINT64_FORMAT, self->frames);
}

GstFlowReturn gst_vops_label_dec_fail(GstVopsLabelDec *self, GstBuffer *input, GError *error)
{
    g_autofree char *title = title_of(self, input);
    g_prefix_error(&error, "%s: ", title);
    gst_vops_post_error(self, error);
    return GST_FLOW_ERROR;
}

/* Output. */

void gst_vops_label_dec_release_events(GstVopsLabelDec *self)
{
    for (GstEvent *event; (event = g_queue_pop_head(&self->held_events));)
        gst_pad_push_event(self->src, event);
}

void gst_vops_label_dec_announce(GstVopsLabelDec *self, const GstVopsLabels *labels)
{
    const GstStructure *input = gst_caps_get_structure(self->input, 0);
    int frames = 0, seconds = 1;
    gst_structure_get_fraction(input, "framerate", &frames, &seconds);
    gst_util_fraction_multiply(frames, seconds, MAX(self->tensor.batch, 1), 1, &frames, &seconds);
    g_autoptr(GstCaps) caps = gst_caps_new_simple(
        "video/x-raw", "format", G_TYPE_STRING, labels->depth == 8 ? "GRAY8" : "GRAY16_LE", "width",
        G_TYPE_INT, labels->width, "height", G_TYPE_INT, labels->height, "framerate",
        GST_TYPE_FRACTION, frames, seconds, "labels", G_TYPE_BOOLEAN, TRUE, NULL);
    const GValue *aspect = gst_structure_get_value(input, "pixel-aspect-ratio");
    if (aspect)
        gst_caps_set_value(caps, "pixel-aspect-ratio", aspect);
    GST_VOPS_INFO(self, "output caps: %" GST_PTR_FORMAT, caps);
    gst_pad_set_caps(self->src, caps);
    self->announced = *labels;
}

/* An item of a batch gets its share of the time, and its number after the name. The crops of
 * one frame have names of their own, and all keep the frame's time. */
static void stamp(GstBuffer *labels, GstBuffer *input, int item, int items)
{
    gst_buffer_copy_into(labels, input, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
    GST_BUFFER_DTS(labels) = GST_CLOCK_TIME_NONE;
    if (gst_vops_name_count_crops(input) > 0) {
        gst_vops_name_from_batch(labels, input, item);
        return;
    }
    const char *name = gst_vops_name_get(input);
    g_autofree char *numbered = name && items > 1 ? g_strdup_printf("%s_%d", name, item) : NULL;
    if (numbered)
        gst_vops_name_set(labels, numbered);
    else
        gst_vops_name_copy(labels, input);
    if (GST_BUFFER_PTS_IS_VALID(input) && GST_BUFFER_DURATION_IS_VALID(input)) {
        GST_BUFFER_PTS(labels) +=
            gst_util_uint64_scale_int(GST_BUFFER_DURATION(input), item, items);
        GST_BUFFER_DURATION(labels) /= items;
    }
}

static GstFlowReturn send(GstVopsLabelDec *self, GstBuffer *labels, GstBuffer *input, int item)
{
    gst_vops_backend_end(&self->backend);
    GstVopsLabels made;
    gst_vops_labels_get(labels, &made);
    if (memcmp(&made, &self->announced, sizeof made) != 0)
        gst_vops_label_dec_announce(self, &made);
    gst_vops_label_dec_release_events(self);
    if (!self->goes_to_source) {
        const GstVopsMove move =
            self->tensor.batch ? gst_vops_move_stretch(self->tensor.width, self->tensor.height,
                                                       made.width, made.height)
                               : gst_vops_move_none(made.width, made.height);
        gst_vops_navigation_note(self->src, &move.matrix);
    }
    stamp(labels, input, item, MAX(self->tensor.batch, 1));
    self->frames++;
    return gst_pad_push(self->src, labels);
}

static gboolean plan_way_back(GstVopsLabelDec *self, GstVopsWayBack *way, GstBuffer *input,
                              int item, int width, int height, GError **error)
{
    if (!gst_vops_way_back_plan(way, input, item, width, height, self->rules.width,
                                self->rules.height, error))
        return FALSE;
    gst_vops_navigation_note_move(self->src, &way->projection.move);
    GST_VOPS_LOG(self, "bringing %dx%d back to %dx%d", width, height,
                 way->projection.move.out_width, way->projection.move.out_height);
    /* A named picture has kept its metas, so it is its own source. A model's output is not. */
    if (!way->source.is_recorded && !self->has_warned_of_source &&
        (self->tensor.batch || !gst_vops_name_get(input))) {
        self->has_warned_of_source = TRUE;
        gst_vops_warn(self, "coordinates=source: the input has no meta " GST_VOPS_SOURCE_META
                            ", so the labels stay in the input's own coordinates. That is wrong if "
                            "the input was made from a resized picture. In that case, the model's "
                            "runner must copy its input's metas to its output");
    }
    return TRUE;
}

/* Takes the labels, which were decoded at the picture's own size. */
static GstFlowReturn send_picture(GstVopsLabelDec *self, GstBuffer *labels, GstBuffer *input)
{
    GstVopsLabels made;
    gst_vops_labels_get(labels, &made);
    if (!self->goes_to_source) {
        gst_vops_way_back_keep(labels, input, 0, made.width, made.height);
        return send(self, labels, input, 0);
    }
    GError *error = NULL;
    GstVopsWayBack way;
    if (!plan_way_back(self, &way, input, 0, made.width, made.height, &error)) {
        gst_buffer_unref(labels);
        return gst_vops_label_dec_fail(self, input, error);
    }
    labels = gst_vops_decoder_project(self->decoder, &self->rules, labels, &way.projection, &error);
    if (!labels)
        return gst_vops_label_dec_fail(self, input, error);
    gst_vops_source_write(&way.source, labels);
    return send(self, labels, input, 0);
}

static void warn_of(GstVopsLabelDec *self, GstBuffer *input, GstVopsFindings findings)
{
    g_autofree char *title = title_of(self, input);
    gst_vops_findings_warn(self, &self->findings, findings, self->classes, title);
}

/* Picture files. */

static void warn_of_lost_slices(GstVopsLabelDec *self, GstBuffer *input, GstBuffer *labels)
{
    GstVopsVolume volume;
    if (self->has_sent_volume || !gst_vops_volume_from_frame(labels, &volume, NULL) ||
        !volume.slices || gst_buffer_list_length(volume.slices) == 1)
        return;
    self->has_sent_volume = TRUE;
    g_autofree char *title = title_of(self, input), *end = gst_vops_find_unscored_end(self->src);
    if (end)
        gst_vops_warn(self,
                      "%s: this is a volume of %u slices, but %s gets only the middle one. Only "
                      "segconfmat reads all the slices",
                      title, gst_buffer_list_length(volume.slices), end);
}

GstFlowReturn gst_vops_label_dec_send_files(GstVopsLabelDec *self, gboolean all)
{
    GstFlowReturn flow = GST_FLOW_OK;
    GstVopsDecoded decoded;
    while (flow == GST_FLOW_OK && self->files &&
           (all || gst_vops_file_queue_is_full(self->files)) &&
           gst_vops_file_queue_pop(self->files, &decoded)) {
        warn_of(self, decoded.file, decoded.findings);
        if (decoded.labels)
            warn_of_lost_slices(self, decoded.file, decoded.labels);
        flow = decoded.labels ? send_picture(self, decoded.labels, decoded.file)
                              : gst_vops_label_dec_fail(self, decoded.file, decoded.error);
        gst_buffer_unref(decoded.file);
    }
    if (flow != GST_FLOW_OK) {
        g_clear_pointer(&self->files, gst_vops_file_queue_free);
        self->is_configured = FALSE;
    }
    return flow;
}

/* Tensors and video. */

/* Painting each crop with its class is a fair use of a classifier. */
static void warn_of_classifier(GstVopsLabelDec *self, GstBuffer *input)
{
    const gboolean enlarges =
        self->goes_to_source || MAX(self->rules.width, self->rules.height) > 1;
    if (self->has_warned_of_classifier || !enlarges ||
        MAX(self->tensor.width, self->tensor.height) > 1 ||
        gst_vops_identity_of_source(input, &(GstVopsIdentity){0}))
        return;
    self->has_warned_of_classifier = TRUE;
    gst_vops_warn(self,
                  "the tensor is one pixel, as a classifier gives it, so the whole frame gets "
                  "one class; a segmentation model's output has a height and a width");
}

static gsize item_bytes(const GstVopsTensor *tensor)
{
    return gst_vops_tensor_bytes(tensor) / tensor->batch;
}

static GstBuffer *decode_on_host(GstVopsLabelDec *self, GstBuffer *input, int item,
                                 const GstVopsProjection *projection, GError **error)
{
    const GstVopsTensor *tensor = &self->tensor;
    GstMapInfo map;
    if (!gst_vops_tensor_map(&map, tensor, input, error))
        return NULL;
    const guint8 *data = map.data + item * item_bytes(tensor);
    const gboolean is_aligned = (guintptr)data % gst_vops_tensor_sample_size(tensor->type) == 0;
    g_autofree guint8 *aligned = is_aligned ? NULL : g_memdup2(data, item_bytes(tensor));
    if (aligned)
        data = aligned;
    GstBuffer *labels =
        gst_vops_name_get_piece(input).count > 0
            ? gst_vops_decode_piece(self->decoder, &self->rules, tensor, data, error)
            : gst_vops_decode_tensor(self->decoder, &self->rules, tensor, data, projection, error);
    gst_buffer_unmap(input, &map);
    return labels;
}

static GstBuffer *decode_on_device(GstVopsLabelDec *self, GstBuffer *input, int item,
                                   const GstVopsProjection *projection, GError **error)
{
    if (self->device_decoder &&
        !gst_vops_device_reaches(gst_vops_decoder_context(self->device_decoder), input))
        g_clear_pointer(&self->device_decoder, gst_vops_decoder_free);
    if (!self->device_decoder) {
        GST_VOPS_DEBUG(self, "plan: decode on the GPU, where the logits are");
        self->device_decoder = gst_vops_decoder_new_on(gst_vops_device_of(input), error);
    }
    if (!self->device_decoder)
        return NULL;
    VopsContext *context = gst_vops_decoder_context(self->device_decoder);
    GstMapInfo map;
    if (!gst_vops_device_map(context, input, &map, GST_MAP_READ, error))
        return NULL;
    GstBuffer *labels =
        gst_vops_decode_tensor(self->device_decoder, &self->rules, &self->tensor,
                               map.data + item * item_bytes(&self->tensor), projection, error);
    gst_vops_device_unmap(context, input, &map);
    return labels;
}

static GstBuffer *decode_item(GstVopsLabelDec *self, GstBuffer *input, int item, GError **error)
{
    const GstVopsTensor *tensor = &self->tensor;
    if (gst_vops_name_get_piece(input).count > 0)
        return decode_on_host(self, input, item, NULL, error);
    GstVopsWayBack way;
    if (self->goes_to_source &&
        !plan_way_back(self, &way, input, item, tensor->width, tensor->height, error))
        return NULL;
    const GstVopsProjection *projection = self->goes_to_source ? &way.projection : NULL;
    GstBuffer *labels =
        gst_vops_device_of(input) && gst_vops_decode_suits_device(&self->rules, tensor, projection)
            ? decode_on_device(self, input, item, projection, error)
            : decode_on_host(self, input, item, projection, error);
    if (labels && self->goes_to_source)
        gst_vops_source_write(&way.source, labels);
    else if (labels)
        gst_vops_way_back_keep(labels, input, item, tensor->width, tensor->height);
    return labels;
}

GstFlowReturn gst_vops_label_dec_send_tensor(GstVopsLabelDec *self, GstBuffer *input)
{
    GError *error = NULL;
    const GstVopsTensor *tensor = &self->tensor;
    if (!gst_vops_tensor_check(tensor, input, &error))
        return gst_vops_label_dec_fail(self, input, error);
    warn_of_classifier(self, input);
    GstFlowReturn flow = GST_FLOW_OK;
    const int crops = gst_vops_name_count_crops(input);
    const int items = crops > 0 ? MIN(crops, tensor->batch) : tensor->batch;
    for (int item = 0; item < items && flow == GST_FLOW_OK; item++) {
        GstBuffer *labels = decode_item(self, input, item, &error);
        warn_of(self, input, gst_vops_decoder_findings(self->decoder));
        flow =
            labels ? send(self, labels, input, item) : gst_vops_label_dec_fail(self, input, error);
    }
    return flow;
}

GstFlowReturn gst_vops_label_dec_send_video(GstVopsLabelDec *self, GstBuffer *input)
{
    GError *error = NULL;
    GstBuffer *labels = NULL;
    if (gst_vops_mapper_map(&self->video, input, GST_MAP_READ, &error))
        labels = gst_vops_decode_video(self->decoder, &self->rules, &self->video, &error);
    gst_vops_mapper_unmap(&self->video);
    warn_of(self, input, gst_vops_decoder_findings(self->decoder));
    return labels ? send_picture(self, labels, input) : gst_vops_label_dec_fail(self, input, error);
}
