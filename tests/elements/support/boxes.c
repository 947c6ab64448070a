/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "boxes.h"

#include <json-glib/json-glib.h>
#include <math.h>
#include <stdio.h>

GstVideoRegionOfInterestMeta *add_roi(GstBuffer *frame, const char *label, int id, int x, int y,
                                      int width, int height)
{
    GstVideoRegionOfInterestMeta *roi =
        gst_buffer_add_video_region_of_interest_meta(frame, label, x, y, width, height);
    roi->id = id;
    return roi;
}

GstVideoRegionOfInterestMeta *nth_roi(GstBuffer *frame, int index)
{
    gpointer state = NULL;
    GstMeta *meta = NULL;
    for (int i = 0; i <= index; i++) {
        meta = gst_buffer_iterate_meta_filtered(frame, &state,
                                                GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
        fail_unless(meta != NULL, "there is no ROI meta %d", i);
    }
    return (GstVideoRegionOfInterestMeta *)meta;
}

void expect_rois(GstBuffer *frame, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const int count = gst_buffer_get_n_meta(frame, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
    for (int i = 0; i < count; i++) {
        const GstVideoRegionOfInterestMeta *roi = nth_roi(frame, i);
        g_string_append_printf(text, "%s%u,%u,%u,%u", i ? ";" : "", roi->x, roi->y, roi->w, roi->h);
    }
    fail_unless_equals_string(text->str, expected);
}

static void describe(GString *text, const PackedBox *box, gboolean is_first)
{
    g_string_append_printf(text, "%s%g,%g,%g,%g", is_first ? "" : ";", box->x, box->y, box->width,
                           box->height);
    if (box->label)
        g_string_append_printf(text, " %s", g_quark_to_string(box->label));
    if (box->id != G_MININT64)
        g_string_append_printf(text, " #%" G_GINT64_FORMAT, box->id);
    if (!isnan(box->confidence))
        g_string_append_printf(text, " %g", box->confidence);
}

void expect_packed(GstBuffer *frame, const char *expected)
{
    GstCustomMeta *meta = gst_buffer_get_custom_meta(frame, "VisionOpsRegions");
    fail_unless(meta != NULL);
    g_autoptr(GBytes) table = NULL;
    int count;
    fail_unless(gst_structure_get(gst_custom_meta_get_structure(meta), "boxes", G_TYPE_BYTES,
                                  &table, "n-boxes", G_TYPE_INT, &count, NULL));
    fail_unless_equals_int(g_bytes_get_size(table), count * sizeof(PackedBox));
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < count; i++)
        describe(text, (const PackedBox *)g_bytes_get_data(table, NULL) + i, i == 0);
    fail_unless_equals_string(text->str, expected);
}

char *logged_boxes(const char *path)
{
    g_autofree char *log = read_text(path);
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    GString *text = g_string_new(NULL);
    for (char **line = lines; *line && **line; line++) {
        g_autoptr(JsonNode) frame = json_from_string(*line, NULL);
        fail_unless(frame != NULL, "not JSON: %s", *line);
        JsonArray *rois = json_object_get_array_member(json_node_get_object(frame), "rois");
        for (guint i = 0; i < json_array_get_length(rois); i++) {
            JsonObject *roi = json_array_get_object_element(rois, i);
            const PackedBox box = {
                .x = json_object_get_double_member(roi, "x"),
                .y = json_object_get_double_member(roi, "y"),
                .width = json_object_get_double_member(roi, "w"),
                .height = json_object_get_double_member(roi, "h"),
                .confidence = json_object_get_double_member_with_default(roi, "confidence", NAN),
                .id = json_object_get_int_member_with_default(roi, "id", G_MININT64),
                .label = g_quark_from_string(
                    json_object_get_string_member_with_default(roi, "label", NULL)),
            };
            describe(text, &box, i == 0);
        }
        g_string_append_c(text, '|');
    }
    return g_string_free(text, FALSE);
}

void expect_boxes_after(const char *launch, int width, int height, const char *expected)
{
    const char *path = scratch_file("after.jsonl", NULL);
    g_autofree char *line = g_strdup_printf("%s ! regionlog location=%s", launch, path);
    GstHarness *stream = stream_new(line, VIDEO ",pixel-aspect-ratio=1/1", "GRAY8", width, height);
    gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
    stream_expect_quiet(stream);
    stream_free(stream);
    g_autofree char *got = logged_boxes(path);
    got[strlen(got) - 1] = '\0';
    fail_unless(g_str_equal(got, expected), "%s: the boxes are \"%s\", not \"%s\"", launch, got,
                expected);
}

GstBuffer *with_roi(GstBuffer *frame, int x, int y, int width, int height)
{
    gst_video_region_of_interest_meta_add_param(add_roi(frame, "car", 7, x, y, width, height),
                                                gst_structure_new_empty("tracker"));
    return frame;
}

GstVideoRegionOfInterestMeta *expect_roi_intact(GstBuffer *frame)
{
    GstVideoRegionOfInterestMeta *roi = gst_buffer_get_video_region_of_interest_meta_id(frame, 7);
    fail_unless(roi != NULL);
    fail_unless_equals_string(g_quark_to_string(roi->roi_type), "car");
    fail_unless(gst_video_region_of_interest_meta_get_param(roi, "tracker") != NULL);
    return roi;
}

void expect_box_moves(const char *launch, int width, int height, const char *from, const char *to)
{
    int x, y, w, h;
    fail_unless(sscanf(from, "%d,%d,%d,%d", &x, &y, &w, &h) == 4);
    GstHarness *stream = stream_new(launch, VIDEO, "GRAY8", width, height);
    g_autoptr(GstBuffer) moved =
        stream_process(stream, with_roi(stream_frame(stream, NULL), x, y, w, h));
    if (*to)
        expect_roi_intact(moved);
    expect_rois(moved, to);
    stream_free(stream);
}

GstStructure *add_mask(GstBuffer *frame, int frame_width, int frame_height, const char *kind,
                       int depth, int width, int height, const double *ids)
{
    GByteArray *samples = g_byte_array_new();
    for (int i = 0; i < width * height; i++) {
        const guint16 id = GUINT16_TO_LE((guint16)ids[i]);
        g_byte_array_append(samples, (const guint8 *)&id, depth / 8);
    }
    g_autoptr(GBytes) data = g_byte_array_free_to_bytes(samples);
    GstStructure *fields =
        gst_custom_meta_get_structure(gst_buffer_add_custom_meta(frame, "VisionOpsMask"));
    gst_structure_set(fields, "kind", G_TYPE_STRING, kind, "depth", G_TYPE_INT, depth, "width",
                      G_TYPE_INT, width, "height", G_TYPE_INT, height, "data", G_TYPE_BYTES, data,
                      "frame-width", G_TYPE_INT, frame_width, "frame-height", G_TYPE_INT,
                      frame_height, NULL);
    return fields;
}

static GstPadProbeReturn run_detector(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                      gpointer detector)
{
    info->data = gst_buffer_make_writable(info->data);
    ((Detector)detector)(info->data);
    return GST_PAD_PROBE_OK;
}

GstBuffer *merge_branch(GstHarness *stream, GstBuffer *frame, Detector detector)
{
    g_autoptr(GstElement) identity = gst_harness_find_element(stream, "identity");
    g_autoptr(GstPad) pad = gst_element_get_static_pad(identity, "src");
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, run_detector, detector, NULL);
    gst_harness_push(stream, frame);
    gst_harness_push_event(stream, gst_event_new_eos());
    GstBuffer *merged = gst_harness_pull(stream);
    stream_expect_quiet(stream);
    stream_free(stream);
    return merged;
}
