/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The events that a sink sends upstream: those of a pointer, and QoS. */
#include <math.h>

#include "support/boxes.h"

static GstEvent *send_upstream(GstHarness *stream, GstEvent *event)
{
    const GstEventType type = GST_EVENT_TYPE(event);
    gst_harness_push_upstream_event(stream, event);
    while ((event = gst_harness_try_pull_upstream_event(stream)) && GST_EVENT_TYPE(event) != type)
        gst_event_unref(event);
    fail_unless(event != NULL);
    return event;
}

/* Each kind of event at 40,30 must arrive at x,y. Frees the stream. */
static void expect_pointer_at(GstHarness *stream, GstBuffer *frame, double x, double y)
{
    gst_buffer_unref(stream_process(stream, frame));
    GstEvent *events[] = {
        gst_navigation_event_new_mouse_move(40, 30, 0),
        gst_navigation_event_new_mouse_button_press(1, 40, 30, 0),
        gst_navigation_event_new_mouse_scroll(40, 30, 0, 1, 0),
        gst_navigation_event_new_touch_down(1, 40, 30, 1, 0),
        gst_navigation_event_new_touch_up(1, 40, 30, 0),
    };
    for (gsize i = 0; i < G_N_ELEMENTS(events); i++) {
        g_autoptr(GstEvent) moved = send_upstream(stream, events[i]);
        double got_x, got_y;
        fail_unless(gst_structure_get(gst_event_get_structure(moved), "pointer_x", G_TYPE_DOUBLE,
                                      &got_x, "pointer_y", G_TYPE_DOUBLE, &got_y, NULL));
        fail_unless(hypot(got_x - x, got_y - y) < 1e-9, "the pointer is at %g,%g, not %g,%g", got_x,
                    got_y, x, y);
    }
    g_autoptr(GstEvent) key = send_upstream(stream, gst_navigation_event_new_key_press("a", 0));
    fail_if(gst_structure_has_field(gst_event_get_structure(key), "pointer_x"));
    stream_free(stream);
}

GST_START_TEST(a_pointer_gets_source_coordinates)
{
    static const struct {
        const char *launch;
        double x, y;
    } cases[] = {
        {"regionresize width=100 height=50", 80, 60},
        {"regionresize crop=10,20,50,50", 50, 50},
        {"regionresize width=100 height=100 fit=letterbox", 80, 10},
        {"regionresize width=50 height=50 fit=cover", 130, 60},
        {"affinewarp flip=horizontal", 160, 30},
        {"affinewarp angle=90 expand=true", 30, 60},
        {"affinewarp matrix=1,0,0,0,1,0,0.0125,0,1", 80, 60},
        {"affinewarp flip=vertical ! regionresize width=100 ! roisum grid=1x1", 80, 40},
        {"regionattach rois=100,0,50,50 ! regionresize per-region=true width=100 height=100", 120,
         15},
        {"regionresize width=100 ! other/tensors,types=float32 ! labeldec threshold=0.5 width=50",
         160, 120},
        {"regionresize crop=10,20,50,50 ! labeldec coordinates=source", 40, 30},
        {"lbprotate", 40, 30},
        {"gridwarp camera-matrix=9,9,4.5,4.5 new-camera-matrix=9,9,0.5,9.5", 44, 25},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        GstHarness *stream = stream_new(cases[i].launch, VIDEO, "GRAY8", 200, 100);
        expect_pointer_at(stream, stream_frame(stream, NULL), cases[i].x, cases[i].y);
    }
}
GST_END_TEST

GST_START_TEST(a_pointer_on_a_small_mask_gets_the_frames_coordinates)
{
    GstHarness *stream = stream_new("maskextract", VIDEO, "GRAY8", 4, 2);
    GstBuffer *frame = stream_frame(stream, NULL);
    add_mask(frame, 4, 2, "class", 8, 2, 1, VALUES(1, 2));
    expect_pointer_at(stream, frame, 80, 60);
}
GST_END_TEST

/* Sends the frames 0 to 5, and says after the first that all before frame 3 will be late. Gives the
 * last frame that comes out. */
static GstBuffer *run_late(GstHarness *stream, guint expected)
{
    const GstClockTime period = 40 * GST_MSECOND;
    for (int i = 0; i < 6; i++) {
        GstBuffer *frame = stream_frame(stream, NULL);
        GST_BUFFER_PTS(frame) = i * period;
        GST_BUFFER_DURATION(frame) = period;
        fail_unless_equals_int(gst_harness_push(stream, frame), GST_FLOW_OK);
        if (i == 0)
            gst_event_unref(send_upstream(
                stream, gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 2, 0, 5 * period / 2)));
    }
    fail_unless_equals_int(gst_harness_buffers_in_queue(stream), expected);
    while (gst_harness_buffers_in_queue(stream) > 1)
        gst_buffer_unref(gst_harness_pull(stream));
    return gst_harness_pull(stream);
}

GST_START_TEST(late_frames_are_dropped_only_when_asked)
{
    static const char *const launches[] = {
        "regionresize width=4 qos=%s ! labeldec",
        "affinewarp angle=5 qos=%s",
        "lbprotate qos=%s",
        "fftconv kernel=box:3 qos=%s",
        "roisum grid=1x1 qos=%s",
    };
    for (gsize i = 0; i < 2 * G_N_ELEMENTS(launches); i++) {
        g_autoptr(GString) launch = g_string_new(launches[i / 2]);
        g_string_replace(launch, "qos=%s", i % 2 ? "qos=true" : "", 1);
        GstHarness *stream = stream_new(launch->str, VIDEO, "GRAY8", 8, 8);
        gst_buffer_unref(run_late(stream, i % 2 ? 4 : 6));
        stream_free(stream);
    }
}
GST_END_TEST

GST_START_TEST(frames_keep_their_numbers_when_others_are_dropped)
{
    GstHarness *stream = stream_new("roisum grid=1x1 qos=true", VIDEO, "GRAY8", 8, 8);
    g_autoptr(GstBuffer) summed = run_late(stream, 4);
    guint64 number;
    GstCustomMeta *sums = gst_buffer_get_custom_meta(summed, "VisionOpsRoiSums");
    fail_unless(gst_structure_get_uint64(gst_custom_meta_get_structure(sums), "frame", &number));
    fail_unless_equals_int(number, 5);
    stream_free(stream);

    g_autofree char *launch = g_strdup_printf(
        "regionattach qos=true location=%s",
        scratch_file("late.csv", "frame,x,y,w,h\n0,0,0,1,1\n3,3,3,1,1\n5,5,5,1,1\n"));
    stream = stream_new(launch, VIDEO, "GRAY8", 8, 8);
    g_autoptr(GstBuffer) boxed = run_late(stream, 4);
    expect_packed(boxed, "5,5,1,1");
    stream_free(stream);
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_pointer_gets_source_coordinates);
    tcase_add_test(tests, a_pointer_on_a_small_mask_gets_the_frames_coordinates);
    tcase_add_test(tests, late_frames_are_dropped_only_when_asked);
    tcase_add_test(tests, frames_keep_their_numbers_when_others_are_dropped);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "upstream", add_tests);
}
