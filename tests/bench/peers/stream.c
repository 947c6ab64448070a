/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pushes frames through a launch line from the calling thread, with no source element's cost. */
#include <gst/video/video.h>
#include <string.h>

enum {
    MOST_PADS = 2
};

typedef struct Stream {
    GstElement *pipeline;
    GstPad *pads[MOST_PADS];
    int pad_count;
    GstVideoInfo infos[MOST_PADS];
    GstMemoryFlags memory_flags;
    GMutex lock;
    GCond changed;
    guint64 pushed, arrived;
    char *error;
} Stream;

static void fail(Stream *stream, const char *message)
{
    g_mutex_lock(&stream->lock);
    if (!stream->error)
        stream->error = g_strdup(message);
    g_cond_signal(&stream->changed);
    g_mutex_unlock(&stream->lock);
}

static GstBusSyncReply on_message(GstBus *bus G_GNUC_UNUSED, GstMessage *message, gpointer stream)
{
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
        g_autoptr(GError) error = NULL;
        gst_message_parse_error(message, &error, NULL);
        fail(stream, error->message);
    }
    gst_message_unref(message);
    return GST_BUS_DROP;
}

static GstFlowReturn on_frame(GstPad *pad, GstObject *parent G_GNUC_UNUSED, GstBuffer *frame)
{
    Stream *stream = gst_pad_get_element_private(pad);
    gst_buffer_unref(frame);
    g_mutex_lock(&stream->lock);
    if (++stream->arrived == stream->pushed)
        g_cond_signal(&stream->changed);
    g_mutex_unlock(&stream->lock);
    return GST_FLOW_OK;
}

static gboolean on_event(GstPad *pad G_GNUC_UNUSED, GstObject *parent G_GNUC_UNUSED,
                         GstEvent *event)
{
    gst_event_unref(event);
    return TRUE;
}

/* Every source answers this. GstAggregator would otherwise ask again with each frame. */
static gboolean on_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
        return gst_pad_query_default(pad, parent, query);
    gst_query_set_latency(query, FALSE, 0, GST_CLOCK_TIME_NONE);
    return TRUE;
}

/* Links a pad of our own to the first loose one that faces the other way. NULL if there is none. */
static GstPad *attach(Stream *stream, GstPadDirection direction)
{
    const gboolean feeds = direction == GST_PAD_SRC;
    g_autoptr(GstPad) loose =
        gst_bin_find_unlinked_pad(GST_BIN(stream->pipeline), feeds ? GST_PAD_SINK : GST_PAD_SRC);
    if (!loose)
        return NULL;
    GstPad *pad = gst_pad_new(NULL, direction);
    gst_pad_set_element_private(pad, stream);
    if (feeds) {
        gst_pad_set_query_function(pad, on_query);
    } else {
        gst_pad_set_chain_function(pad, on_frame);
        gst_pad_set_event_function(pad, on_event);
    }
    gst_pad_set_active(pad, TRUE);
    gst_pad_link_full(feeds ? pad : loose, feeds ? loose : pad, GST_PAD_LINK_CHECK_NOTHING);
    return pad;
}

/* Every loose sink pad of the launch line is fed frames, each in its own caps. The elements may
 * draw into the frames only if in_place is set. */
Stream *stream_new(const char *launch, const char *const caps_texts[MOST_PADS], int in_place)
{
    gst_init(NULL, NULL);
    Stream *stream = g_new0(Stream, 1);
    stream->memory_flags = in_place ? 0 : GST_MEMORY_FLAG_READONLY;
    g_autoptr(GError) error = NULL;
    GstElement *line = gst_parse_bin_from_description(launch, FALSE, &error);
    stream->pipeline = gst_pipeline_new(NULL);
    if (error) {
        fail(stream, error->message);
        return stream;
    }
    gst_bin_add(GST_BIN(stream->pipeline), line);
    gst_bus_set_sync_handler(GST_ELEMENT_BUS(stream->pipeline), on_message, stream, NULL);
    attach(stream, GST_PAD_SINK);
    gst_element_set_state(stream->pipeline, GST_STATE_PLAYING);

    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    for (GstPad *pad; stream->pad_count < MOST_PADS && (pad = attach(stream, GST_PAD_SRC));) {
        g_autoptr(GstCaps) caps = gst_caps_from_string(caps_texts[stream->pad_count]);
        gst_video_info_from_caps(&stream->infos[stream->pad_count], caps);
        stream->pads[stream->pad_count++] = pad;
        gst_pad_push_event(pad, gst_event_new_stream_start(GST_PAD_NAME(pad)));
        gst_pad_push_event(pad, gst_event_new_caps(caps));
        gst_pad_push_event(pad, gst_event_new_segment(&segment));
    }
    return stream;
}

void stream_free(Stream *stream)
{
    gst_element_set_state(stream->pipeline, GST_STATE_NULL);
    gst_object_unref(stream->pipeline);
    g_free(stream->error);
    g_free(stream);
}

int stream_frame_bytes(const Stream *stream, int pad)
{
    return (int)stream->infos[pad].size;
}

static void push(Stream *stream, guint64 number, void **frames, int frame_count)
{
    for (int p = 0; p < stream->pad_count; p++) {
        void *data = frames[(number * stream->pad_count + p) % frame_count];
        const GstVideoInfo *info = &stream->infos[p];
        GstBuffer *frame = gst_buffer_new_wrapped_full(stream->memory_flags, data, info->size, 0,
                                                       info->size, NULL, NULL);
        GST_BUFFER_DURATION(frame) = GST_SECOND / info->fps_n;
        GST_BUFFER_PTS(frame) = number * GST_BUFFER_DURATION(frame);
        const GstFlowReturn flow = gst_pad_push(stream->pads[p], frame);
        if (flow != GST_FLOW_OK)
            fail(stream, gst_flow_get_name(flow));
    }
}

/* Gives each pad count frames, taken in turn, and waits until as many have come out.
 * Returns the first error, or NULL. */
const char *stream_run(Stream *stream, void **frames, int frame_count, int count)
{
    const guint64 first = stream->pushed;
    stream->pushed += count;
    for (int i = 0; i < count; i++)
        push(stream, first + i, frames, frame_count);
    g_mutex_lock(&stream->lock);
    while (!stream->error && stream->arrived < stream->pushed)
        if (!g_cond_wait_until(&stream->changed, &stream->lock,
                               g_get_monotonic_time() + 10 * G_TIME_SPAN_SECOND))
            stream->error = g_strdup("no frame came out");
    g_mutex_unlock(&stream->lock);
    return stream->error;
}
