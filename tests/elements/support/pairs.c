/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "pairs.h"

#define PATIENCE (60 * GST_SECOND)

/* Ends each wait whose time has come, as a real clock would. The time moves only when set. */
static gpointer crank(gpointer data)
{
    Pairs *pairs = data;
    while (!g_atomic_int_get(&pairs->is_over)) {
        GstClockID due = gst_test_clock_process_next_clock_id(pairs->clock);
        if (due)
            gst_clock_id_unref(due);
        else
            g_usleep(100);
    }
    return NULL;
}

Pairs *pairs_new(gboolean is_live, const char *properties_format, ...)
{
    va_list args;
    va_start(args, properties_format);
    g_autofree char *properties = g_strdup_vprintf(properties_format, args);
    va_end(args);
    g_autofree char *line = g_strconcat("segconfmat ", properties, NULL);
    Pairs *pairs = g_new0(Pairs, 1);
    pairs->element = gst_object_ref_sink(gst_parse_launch(line, NULL));
    g_autoptr(GstBus) bus = gst_bus_new();
    gst_element_set_bus(pairs->element, bus);
    pairs->sides[PRED] = gst_harness_new_with_element(pairs->element, "pred", "src");
    pairs->sides[TRUTH] = gst_harness_new_with_element(pairs->element, "truth", NULL);
    pairs->clock = GST_TEST_CLOCK(gst_test_clock_new());
    gst_element_set_clock(pairs->element, GST_CLOCK(pairs->clock));
    pairs->cranker = g_thread_new("crank", crank, pairs);
    for (int side = PRED; side <= TRUTH; side++)
        gst_harness_set_live(pairs->sides[side], is_live);
    /* The element may have asked before both pads were set up. */
    g_autoptr(GstQuery) latency = gst_query_new_latency();
    fail_unless(gst_pad_peer_query(pairs->sides[PRED]->sinkpad, latency));
    for (int side = PRED; side <= TRUTH; side++)
        stream_set_caps(pairs->sides[side], VIDEO, "GRAY8", 4, 1);
    return pairs;
}

void pairs_free(Pairs *pairs)
{
    g_atomic_int_set(&pairs->is_over, TRUE);
    g_thread_join(pairs->cranker);
    gst_bus_set_flushing(GST_ELEMENT_BUS(pairs->element), TRUE);
    gst_harness_teardown(pairs->sides[TRUTH]);
    gst_harness_teardown(pairs->sides[PRED]);
    gst_object_unref(pairs->element);
    gst_object_unref(pairs->clock);
    g_free(pairs);
}

GstBuffer *pairs_frame(Pairs *pairs, int side, const double *values, int id, const char *name)
{
    GstBuffer *frame = stream_frame(pairs->sides[side], values ? values : VALUES(id, id, id, id));
    if (name)
        gst_structure_set(
            gst_custom_meta_get_structure(gst_buffer_add_custom_meta(frame, "VisionOpsName")),
            "name", G_TYPE_STRING, name, NULL);
    return frame;
}

GstBuffer *pairs_process(Pairs *pairs, const double *truth, const double *pred)
{
    gst_harness_push(pairs->sides[TRUTH], pairs_frame(pairs, TRUTH, truth, 0, NULL));
    return stream_process(pairs->sides[PRED], pairs_frame(pairs, PRED, pred, 0, NULL));
}

GstStructure *pairs_finish(Pairs *pairs)
{
    for (int side = PRED; side <= TRUTH; side++)
        gst_harness_push_event(pairs->sides[side], gst_event_new_eos());
    for (gboolean has_ended = FALSE; !has_ended;) {
        g_autoptr(GstEvent) event = gst_harness_pull_event(pairs->sides[PRED]);
        fail_unless(event != NULL, "the stream does not end");
        has_ended = GST_EVENT_TYPE(event) == GST_EVENT_EOS;
    }
    GstStructure *stats;
    g_object_get(pairs->element, "stats", &stats, NULL);
    return stats;
}

void pairs_await(Pairs *pairs, GstMessageType type, const char *words)
{
    for (gboolean is_found = FALSE; !is_found;) {
        g_autoptr(GstMessage) message =
            gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pairs->element), PATIENCE, type);
        fail_unless(message != NULL, "no message says \"%s\"", words);
        g_autoptr(GError) error = NULL;
        (type == GST_MESSAGE_ERROR ? gst_message_parse_error
                                   : gst_message_parse_warning)(message, &error, NULL);
        is_found = strstr(error->message, words) != NULL;
        fail_unless(is_found || type == GST_MESSAGE_WARNING, "\"%s\" does not say \"%s\"",
                    error->message, words);
    }
}

guint64 field_count(const GstStructure *fields, const char *name)
{
    guint64 count;
    fail_unless(gst_structure_get_uint64(fields, name, &count), "there is no %s", name);
    return count;
}

double field_score(const GstStructure *fields, const char *name)
{
    double score;
    fail_unless(gst_structure_get_double(fields, name, &score), "there is no %s", name);
    return score;
}
