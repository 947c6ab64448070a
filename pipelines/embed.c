/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Embedding the plugin in C: runs a pipeline, and reads roisum's results from the bus.
 *
 *     cc embed.c $(pkg-config --cflags --libs gstreamer-1.0) -o embed && ./embed */
#include <gst/gst.h>

#define PIPELINE                                                                                   \
    "videotestsrc num-buffers=3 pattern=white ! video/x-raw,format=RGB,width=320,height=240 "      \
    "! regionattach rois=100,80,40,20 ! regionresize width=160 ! roisum ! fakesink"

static gconstpointer table_of(const GstStructure *results, const char *field)
{
    return g_bytes_get_data(g_value_get_boxed(gst_structure_get_value(results, field)), NULL);
}

static void print_sums(const GstStructure *results)
{
    guint64 frame = 0;
    int n_boxes = 0, n_channels = 0;
    gst_structure_get(results, "frame", G_TYPE_UINT64, &frame, "n-rois", G_TYPE_INT, &n_boxes,
                      "n-channels", G_TYPE_INT, &n_channels, NULL);
    const gint32 *box = table_of(results, "boxes");
    const double *sum = table_of(results, "sums");
    for (int i = 0; i < n_boxes; i++, box += 4) {
        g_print("frame %" G_GUINT64_FORMAT ", box %d,%d,%d,%d:", frame, box[0], box[1], box[2],
                box[3]);
        for (int channel = 0; channel < n_channels; channel++)
            g_print(" %.0f", *sum++);
        g_print("\n");
    }
}

/* Reads the bus until the stream ends or fails. */
static void follow(GstBus *bus, GError **error)
{
    const GstMessageType wanted = GST_MESSAGE_ELEMENT | GST_MESSAGE_ERROR | GST_MESSAGE_EOS;
    for (;;) {
        g_autoptr(GstMessage) message =
            gst_bus_timed_pop_filtered(bus, GST_CLOCK_TIME_NONE, wanted);
        if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
            gst_message_parse_error(message, error, NULL);
        if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_ELEMENT)
            return;
        if (gst_message_has_name(message, "roisum"))
            print_sums(gst_message_get_structure(message));
    }
}

int main(int argc, char **argv)
{
    gst_init(&argc, &argv);
    g_autoptr(GError) error = NULL;
    g_autoptr(GstElement) pipeline = gst_parse_launch(PIPELINE, &error);
    if (!error) {
        g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
        gst_element_set_state(pipeline, GST_STATE_PLAYING);
        follow(bus, &error);
        gst_element_set_state(pipeline, GST_STATE_NULL);
    }
    if (error)
        g_printerr("%s\n", error->message);
    return error != NULL;
}
