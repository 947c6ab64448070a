/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Embedding the plugin in C, with the library visionops-meta: attaches a detection to a letterboxed
 * frame, as a detector would, and reads it back in the camera's coordinates.
 *
 *     cc embed_detections.c $(pkg-config --cflags --libs visionops-meta) && ./a.out */
#include <visionops/meta.h>

#define PIPELINE                                                                                   \
    "videotestsrc num-buffers=1 ! video/x-raw,format=RGB,width=640,height=360 "                    \
    "! regionresize name=resize width=320 height=320 fit=letterbox ! fakesink name=sink"

static void detect(VisionOpsFrame *frame, G_GNUC_UNUSED gpointer user_data)
{
    g_autoptr(VisionOpsDetection) car = visionops_detection_new(100, 120, 40, 20);
    visionops_detection_set_label(car, "car");
    visionops_detection_set_confidence(car, 0.9);
    g_autoptr(GError) error = NULL;
    if (!visionops_frame_attach_detections(frame, &car, 1, &error))
        g_printerr("%s\n", error->message);
}

static void print_detections(VisionOpsFrame *frame, G_GNUC_UNUSED gpointer user_data)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) found =
        visionops_frame_get_detections(frame, VISIONOPS_COORDINATES_SOURCE, &error);
    if (!found)
        g_printerr("%s\n", error->message);
    for (guint i = 0; found && i < found->len; i++) {
        const char *label = visionops_detection_get_label(found->pdata[i]);
        double x, y, width, height;
        visionops_detection_get_box(found->pdata[i], &x, &y, &width, &height);
        g_print("%s at %g,%g,%g,%g\n", label ? label : "object", x, y, width, height);
    }
}

static void add_probe(GstElement *pipeline, const char *name, const char *pad_name,
                      VisionOpsProbeFunc func)
{
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), name);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(element, pad_name);
    visionops_add_probe(pad, func, NULL, NULL);
}

int main(int argc, char **argv)
{
    gst_init(&argc, &argv);
    g_autoptr(GError) error = NULL;
    g_autoptr(GstElement) pipeline = gst_parse_launch(PIPELINE, &error);
    if (!error) {
        add_probe(pipeline, "resize", "src", detect);
        add_probe(pipeline, "sink", "sink", print_detections);
        gst_element_set_state(pipeline, GST_STATE_PLAYING);
        g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
        g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(bus, GST_CLOCK_TIME_NONE,
                                                               GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
        if (GST_MESSAGE_TYPE(end) == GST_MESSAGE_ERROR)
            gst_message_parse_error(end, &error, NULL);
        gst_element_set_state(pipeline, GST_STATE_NULL);
    }
    if (error)
        g_printerr("%s\n", error->message);
    return error != NULL;
}
