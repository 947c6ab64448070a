/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frame n of either stream holds the id n, so any false pair lowers the pixel accuracy. */
#include "support/pairs.h"

#define PERIOD (40 * GST_MSECOND)

/* Returns once the element has taken the frame in. */
static void deliver(Pairs *pairs, int side, GstBuffer *frame, GstClockTime time)
{
    GST_BUFFER_PTS(frame) = time;
    fail_unless_equals_int(gst_harness_push(pairs->sides[side], frame), GST_FLOW_OK);
    g_autoptr(GstQuery) drain = gst_query_new_drain();
    gst_pad_peer_query(pairs->sides[side]->srcpad, drain);
}

static void send_frame(Pairs *pairs, int side, int number)
{
    deliver(pairs, side, pairs_frame(pairs, side, NULL, number, NULL), number * PERIOD);
}

static void set_time(Pairs *pairs, int periods)
{
    gst_test_clock_set_time(pairs->clock, periods * PERIOD);
}

static void expect_output(Pairs *pairs, int number)
{
    GstBuffer *frame = gst_harness_pull(pairs->sides[PRED]);
    fail_unless(frame != NULL, "frame %d is held up", number);
    stream_expect(pairs->sides[PRED], frame, COUNTED(number, number, number, number), 0);
}

static void expect_counts(Pairs *pairs, int paired, int lone_preds, int lone_truths)
{
    g_autoptr(GstStructure) totals = pairs_finish(pairs);
    fail_unless_equals_int(field_count(totals, "frames"), paired);
    fail_unless_equals_int(field_count(totals, "unpaired-pred"), lone_preds);
    fail_unless_equals_int(field_count(totals, "unpaired-truth"), lone_truths);
    fail_unless_equals_float(field_score(totals, "pixel-accuracy"), 1);
    if (lone_preds + lone_truths > 0)
        pairs_await(pairs, GST_MESSAGE_WARNING, "unpaired frames were skipped");
    else
        stream_expect_quiet(pairs->sides[PRED]);
    pairs_free(pairs);
}

GST_START_TEST(either_side_may_be_late)
{
    const int late = __i__, delay = 25;
    Pairs *pairs = pairs_new(TRUE, "pairing=auto");
    for (int now = 0; now < 40 + delay; now++) {
        set_time(pairs, now);
        if (now < 40)
            send_frame(pairs, !late, now);
        if (now >= delay)
            send_frame(pairs, late, now - delay);
        if (late == TRUTH ? now < 40 : now >= delay)
            expect_output(pairs, late == TRUTH ? now : now - delay);
    }
    expect_counts(pairs, 40, 0, 0);
}
GST_END_TEST

GST_START_TEST(frames_are_dropped_on_both_sides)
{
    Pairs *pairs = pairs_new(TRUE, "pairing=auto");
    for (int now = 0; now < 42; now++) {
        set_time(pairs, now);
        if (now % 3 != 0)
            send_frame(pairs, PRED, now);
        if (now % 7 != 0)
            send_frame(pairs, TRUTH, now);
    }
    expect_counts(pairs, 24, 4, 12);
}
GST_END_TEST

GST_START_TEST(sparse_truth_does_not_hold_up_the_camera)
{
    Pairs *pairs = pairs_new(TRUE, "pairing=auto");
    stream_set_caps(pairs->sides[TRUTH], "video/x-raw,format=GRAY8,width=4,height=1,framerate=5/6");
    for (int now = 0; now < 95; now++) {
        set_time(pairs, now);
        send_frame(pairs, PRED, now);
        expect_output(pairs, now);
        if (now % 30 == 10)
            send_frame(pairs, TRUTH, now - 5);
    }
    expect_counts(pairs, 3, 92, 0);
}
GST_END_TEST

GST_START_TEST(times_are_rounded_to_milliseconds)
{
    Pairs *pairs = pairs_new(TRUE, "pairing=auto");
    for (int side = PRED; side <= TRUTH; side++)
        stream_set_caps(pairs->sides[side],
                        "video/x-raw,format=GRAY8,width=4,height=1,framerate=%s",
                        __i__ ? "0/1" : "30000/1001");
    for (int now = 0; now < 30; now++) {
        const GstClockTime time = gst_util_uint64_scale(now * GST_SECOND, 1001, 30000);
        gst_test_clock_set_time(pairs->clock, time);
        deliver(pairs, PRED, pairs_frame(pairs, PRED, NULL, now, NULL), time);
        deliver(pairs, TRUTH, pairs_frame(pairs, TRUTH, NULL, now, NULL),
                (time + GST_MSECOND / 2) / GST_MSECOND * GST_MSECOND);
    }
    expect_counts(pairs, 30, 0, 0);
}
GST_END_TEST

GST_START_TEST(tolerance_bounds_the_offset)
{
    Pairs *pairs = pairs_new(TRUE, "tolerance=5000000");
    for (int now = 0; now < 4; now++) {
        send_frame(pairs, PRED, now);
        deliver(pairs, TRUTH, pairs_frame(pairs, TRUTH, NULL, now, NULL),
                now * PERIOD + (4 + now) * GST_MSECOND);
    }
    expect_counts(pairs, 2, 2, 2);
}
GST_END_TEST

static void count_freed(gpointer count, GstMiniObject *buffer)
{
    g_atomic_int_inc((int *)count);
}

GST_START_TEST(a_stalled_branch_leaves_memory_bounded)
{
    const int running = __i__;
    Pairs *pairs = pairs_new(TRUE, "max-queued=10 pairing=%s", running ? "time" : "order");
    gst_harness_set_drop_buffers(pairs->sides[PRED], TRUE);
    int freed = 0;
    for (int now = 0; now < 60; now++) {
        set_time(pairs, now);
        GstBuffer *frame = pairs_frame(pairs, running, NULL, now, NULL);
        gst_mini_object_weak_ref(GST_MINI_OBJECT(frame), count_freed, &freed);
        deliver(pairs, running, frame, now * PERIOD);
        fail_unless(now + 1 - g_atomic_int_get(&freed) <= 10);
    }
    /* The backlog finds the frames that were kept, and no others. */
    for (int number = 0; number < 60; number++)
        send_frame(pairs, !running, number);
    expect_counts(pairs, 10, 50, 50);
}
GST_END_TEST

GST_START_TEST(waiting_frames_do_not_starve_a_camera_of_buffers)
{
    Pairs *pairs = pairs_new(TRUE, "pairing=auto");
    g_autoptr(GstBufferPool) pool = gst_buffer_pool_new();
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, NULL, 4, 2, 2);
    fail_unless(gst_buffer_pool_set_config(pool, config) && gst_buffer_pool_set_active(pool, TRUE));
    for (int now = 0; now < 10; now++) {
        GstBuffer *frame;
        GstBufferPoolAcquireParams params = {.flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT};
        fail_unless_equals_int(gst_buffer_pool_acquire_buffer(pool, &frame, &params), GST_FLOW_OK);
        gst_buffer_memset(frame, 0, now, 4);
        deliver(pairs, TRUTH, frame, now * PERIOD);
    }
    for (int number = 0; number < 10; number++)
        send_frame(pairs, PRED, number);
    expect_counts(pairs, 10, 0, 0);
    gst_buffer_pool_set_active(pool, FALSE);
}
GST_END_TEST

GST_START_TEST(a_frame_waits_for_the_latency_and_no_longer)
{
    Pairs *pairs = pairs_new(TRUE, "latency=%" G_GUINT64_FORMAT, 3 * PERIOD);
    set_time(pairs, 10);
    send_frame(pairs, PRED, 10);
    set_time(pairs, 12);
    gst_test_clock_wait_for_next_pending_id(pairs->clock, NULL);
    fail_unless_equals_int(gst_harness_buffers_received(pairs->sides[PRED]), 0);
    set_time(pairs, 13);
    expect_output(pairs, 10);
    send_frame(pairs, TRUTH, 10);
    expect_counts(pairs, 1, 0, 0);
}
GST_END_TEST

/* The truth's latency is not waited for, and the prediction's does not keep the truth waiting. */
GST_START_TEST(only_the_prediction_sets_the_latency)
{
    Pairs *pairs = pairs_new(TRUE, "pairing=auto");
    gst_harness_set_upstream_latency(pairs->sides[PRED], 8 * PERIOD);
    gst_harness_set_upstream_latency(pairs->sides[TRUTH], 100 * PERIOD);
    fail_unless_equals_uint64(gst_harness_query_latency(pairs->sides[PRED]), 8 * PERIOD);
    for (int now = 0; now < 5; now++)
        send_frame(pairs, TRUTH, now);
    send_frame(pairs, PRED, 5);
    set_time(pairs, 12);
    gst_test_clock_wait_for_next_pending_id(pairs->clock, NULL);
    fail_unless_equals_int(gst_harness_buffers_received(pairs->sides[PRED]), 0);
    set_time(pairs, 13);
    expect_output(pairs, 5);
    send_frame(pairs, TRUTH, 5);
    expect_counts(pairs, 1, 0, 5);
}
GST_END_TEST

GST_START_TEST(one_input_stops_after_three_frames)
{
    const int stopping = __i__ % 2, ends = __i__ / 2;
    Pairs *pairs = pairs_new(TRUE, "pairing=auto");
    for (int now = 0; now < 10; now++) {
        set_time(pairs, now);
        if (now < 3)
            send_frame(pairs, stopping, now);
        if (now == 3 && ends)
            gst_harness_push_event(pairs->sides[stopping], gst_event_new_eos());
        send_frame(pairs, !stopping, now);
    }
    expect_counts(pairs, 3, stopping == TRUTH ? 7 : 0, stopping == PRED ? 7 : 0);
}
GST_END_TEST

GST_START_TEST(a_stop_without_an_end_leaves_a_report)
{
    const char *path = scratch_file("stopped.json", NULL);
    Pairs *pairs = pairs_new(TRUE, "location=%s", path);
    for (int now = 0; now < 5; now++) {
        if (now < 3)
            send_frame(pairs, TRUTH, now);
        send_frame(pairs, PRED, now);
    }
    pairs_free(pairs);
    g_autofree char *report = read_text(path);
    fail_unless(strstr(report, "\"complete\": false, \"frames\": 3,"));
    fail_unless(strstr(report, "\"unpaired\": {\"pred\": 2, \"truth\": 0}"));
}
GST_END_TEST

static void flush(Pairs *pairs, int first_side, int last_side, int from_frame, int running_from)
{
    const guint32 seek = gst_util_seqnum_next();
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    segment.start = segment.time = from_frame * PERIOD;
    segment.base = running_from * PERIOD;
    GstEvent *events[] = {gst_event_new_flush_start(), gst_event_new_flush_stop(TRUE),
                          gst_event_new_segment(&segment)};
    for (gsize i = 0; i < G_N_ELEMENTS(events); i++) {
        gst_event_set_seqnum(events[i], seek);
        for (int side = first_side; side <= last_side; side++)
            gst_harness_push_event(pairs->sides[side], gst_event_ref(events[i]));
        gst_event_unref(events[i]);
    }
}

/* After the seek, running time 2 is frame 52: the stale frame 2 must not meet it. */
GST_START_TEST(both_branches_seek)
{
    Pairs *pairs = pairs_new(TRUE, "pairing=auto");
    for (int now = 0; now < 4; now++) {
        send_frame(pairs, TRUTH, now);
        if (now < 2)
            send_frame(pairs, PRED, now);
    }
    flush(pairs, PRED, TRUTH, 50, 0);
    for (int now = 50; now < 56; now++) {
        send_frame(pairs, PRED, now);
        send_frame(pairs, TRUTH, now);
    }
    expect_counts(pairs, 8, 0, 2);
}
GST_END_TEST

/* At frame 4, one side goes on from another. Its running time restarts, or is made up for. */
GST_START_TEST(one_branch_seeks)
{
    const int sought = __i__ % 2, target = __i__ / 2 % 2 ? 8 : 1, is_made_up = __i__ / 4;
    Pairs *pairs = pairs_new(TRUE, "pairing=auto");
    for (int now = 0; now < 4; now++)
        for (int side = PRED; side <= TRUTH; side++)
            send_frame(pairs, side, now);
    flush(pairs, sought, sought, target, is_made_up ? target : 0);
    for (int now = target; now < 12; now++)
        send_frame(pairs, sought, now);
    for (int now = 4; now < 12; now++)
        send_frame(pairs, !sought, now);
    int lone[2];
    lone[sought] = MAX(4 - target, 0);
    lone[!sought] = MAX(target - 4, 0);
    expect_counts(pairs, 12 - lone[!sought], lone[PRED], lone[TRUTH]);
}
GST_END_TEST

/* As when each side goes back to its own key frame. */
GST_START_TEST(a_seek_lands_apart_and_keeps_an_offset)
{
    Pairs *pairs = pairs_new(TRUE, "pairing=auto");
    gst_pad_set_offset(pairs->sides[TRUTH]->srcpad, 3 * PERIOD);
    send_frame(pairs, PRED, 3);
    deliver(pairs, TRUTH, pairs_frame(pairs, TRUTH, NULL, 3, NULL), 0);
    flush(pairs, PRED, PRED, 50, 0);
    flush(pairs, TRUTH, TRUTH, 45, 0);
    for (int now = 50; now < 56; now++)
        send_frame(pairs, PRED, now);
    for (int now = 48; now < 56; now++)
        deliver(pairs, TRUTH, pairs_frame(pairs, TRUTH, NULL, now, NULL), (now - 3) * PERIOD);
    expect_counts(pairs, 7, 0, 2);
}
GST_END_TEST

GST_START_TEST(by_order_nothing_pairs_until_both_have_sought)
{
    const int first = __i__;
    Pairs *pairs = pairs_new(TRUE, "pairing=order");
    flush(pairs, first, first, 8, 0);
    for (int now = 0; now < 3; now++) {
        send_frame(pairs, first, 8 + now);
        send_frame(pairs, !first, now);
    }
    pairs_await(pairs, GST_MESSAGE_WARNING, "only one stream was sought");
    flush(pairs, !first, !first, 8, 0);
    for (int now = 8; now < 11; now++)
        send_frame(pairs, !first, now);
    expect_counts(pairs, 3, first == TRUTH ? 3 : 0, first == PRED ? 3 : 0);
}
GST_END_TEST

static void send_with_gaps(Pairs *pairs, int side)
{
    for (int now = 0; now < 9; now++) {
        const gboolean is_dropped = now == 7 || now == (side == PRED ? 2 : 4);
        GstBuffer *frame =
            is_dropped ? gst_buffer_new() : pairs_frame(pairs, side, NULL, now, NULL);
        GST_BUFFER_FLAG_SET(frame, is_dropped ? GST_BUFFER_FLAG_GAP : 0);
        GST_BUFFER_PTS(frame) = now * PERIOD;
        GST_BUFFER_DURATION(frame) = PERIOD;
        fail_unless_equals_int(gst_harness_push(pairs->sides[side], frame), GST_FLOW_OK);
    }
    gst_harness_push_event(pairs->sides[side], gst_event_new_eos());
}

static gpointer send_truth_with_gaps(gpointer pairs)
{
    send_with_gaps(pairs, TRUTH);
    return NULL;
}

GST_START_TEST(gaps_stand_for_dropped_frames)
{
    Pairs *pairs = pairs_new(__i__ % 2, "pairing=%s", __i__ / 2 ? "time" : "order");
    GThread *truth = g_thread_new("truth", send_truth_with_gaps, pairs);
    send_with_gaps(pairs, PRED);
    g_thread_join(truth);
    expect_counts(pairs, 6, 1, 1);
}
GST_END_TEST

GST_START_TEST(the_optional_pad_comes_and_goes_without_holding_up_pairs)
{
    Pairs *pairs = pairs_new(FALSE, "pairing=time");
    for (int now = 0; now < 6; now += 2) {
        g_autoptr(GstPad) pad = gst_element_request_pad_simple(pairs->element, "video");
        fail_unless(pad != NULL);
        for (int i = 0; i < 2; i++) {
            GstBuffer *truth = pairs_frame(pairs, TRUTH, NULL, now + i, NULL);
            GST_BUFFER_PTS(truth) = (now + i) * PERIOD;
            gst_harness_push(pairs->sides[TRUTH], truth);
            send_frame(pairs, PRED, now + i);
            expect_output(pairs, now + i);
            if (i == 0)
                gst_element_release_request_pad(pairs->element, pad);
        }
    }
    expect_counts(pairs, 6, 0, 0);
}
GST_END_TEST

/* An application may feed all the pads from one thread, and the photos first. */
GST_START_TEST(the_optional_pad_makes_room_when_the_other_pads_starve)
{
    Pairs *pairs = pairs_new(FALSE, "pairing=time");
    GstHarness *photos = gst_harness_new_with_element(pairs->element, "video", NULL);
    gst_harness_set_live(photos, FALSE);
    stream_set_caps(photos, VIDEO, "GRAY8", 4, 1);
    for (int now = 0; now < 40; now++) {
        GstBuffer *photo = stream_frame(photos, VALUES(1, 2, 3, 4));
        GST_BUFFER_PTS(photo) = now * PERIOD;
        fail_unless_equals_int(gst_harness_push(photos, photo), GST_FLOW_OK);
    }
    gst_harness_teardown(photos);
    pairs_free(pairs);
}
GST_END_TEST

#define BLACK                                                                                      \
    "videotestsrc num-buffers=1000 pattern=black ! "                                               \
    "video/x-raw,format=GRAY8,width=4,height=4,framerate=25/1"

/* The frame that was sought must be the first to reach the sink called out. */
static void seek_and_stop(GstElement *pipeline)
{
    gst_element_set_state(pipeline, GST_STATE_PAUSED);
    fail_unless(gst_element_get_state(pipeline, NULL, NULL, 60 * GST_SECOND) ==
                GST_STATE_CHANGE_SUCCESS);
    fail_unless(
        gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 50 * PERIOD));
    fail_unless(gst_element_get_state(pipeline, NULL, NULL, 60 * GST_SECOND) ==
                GST_STATE_CHANGE_SUCCESS);
    g_autoptr(GstSample) sample = NULL;
    gst_child_proxy_get(GST_CHILD_PROXY(pipeline), "out::last-sample", &sample, NULL);
    fail_unless_equals_uint64(GST_BUFFER_PTS(gst_sample_get_buffer(sample)), 50 * PERIOD);
    gst_element_set_state(pipeline, GST_STATE_NULL);
}

GST_START_TEST(a_seek_goes_through_though_the_optional_stream_cannot_seek)
{
    g_autoptr(GstElement) pipeline =
        gst_parse_launch(BLACK " ! m.pred " BLACK
                               " ! m.truth appsrc ! m.video segconfmat name=m ! fakesink name=out",
                         NULL);
    seek_and_stop(pipeline);
}
GST_END_TEST

static GstPadProbeReturn count_seek(GstPad *pad, GstPadProbeInfo *info, gpointer seeks)
{
    if (GST_EVENT_TYPE(GST_PAD_PROBE_INFO_EVENT(info)) == GST_EVENT_SEEK)
        ++*(int *)seeks;
    return GST_PAD_PROBE_OK;
}

GST_START_TEST(a_source_that_feeds_every_pad_seeks_only_once)
{
    g_autoptr(GstElement) pipeline =
        gst_parse_launch(BLACK " ! tee name=t  t. ! queue ! m.pred  t. ! queue ! m.truth  "
                               "t. ! queue ! m.video  segconfmat name=m ! fakesink name=out",
                         NULL);
    g_autoptr(GstElement) tee = gst_bin_get_by_name(GST_BIN(pipeline), "t");
    g_autoptr(GstPad) pad = gst_element_get_static_pad(tee, "sink");
    int seeks = 0;
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, count_seek, &seeks, NULL);
    seek_and_stop(pipeline);
    fail_unless_equals_int(seeks, 1);
}
GST_END_TEST

GST_START_TEST(names_beat_times)
{
    Pairs *pairs = pairs_new(TRUE, "on-unpaired=%s", __i__ ? "skip" : "auto");
    deliver(pairs, TRUTH, pairs_frame(pairs, TRUTH, NULL, 9, "a9"), 0);
    deliver(pairs, TRUTH, pairs_frame(pairs, TRUTH, NULL, 10, "a10"), PERIOD);
    gst_harness_push(pairs->sides[PRED], pairs_frame(pairs, PRED, NULL, 10, "a10"));
    if (__i__) {
        expect_counts(pairs, 1, 0, 1);
    } else {
        pairs_await(pairs, GST_MESSAGE_ERROR, "frame a9 of truth has no pred of that name");
        pairs_free(pairs);
    }
}
GST_END_TEST

GST_START_TEST(a_way_of_pairing_needs_its_key)
{
    Pairs *pairs = pairs_new(FALSE, "pairing=%s", __i__ ? "time" : "name");
    for (int side = PRED; side <= TRUTH; side++)
        gst_harness_push(pairs->sides[side], pairs_frame(pairs, side, NULL, 0, NULL));
    pairs_await(pairs, GST_MESSAGE_ERROR, __i__ ? "has no time" : "has no name");
    pairs_free(pairs);
}
GST_END_TEST

GST_START_TEST(lateness_is_not_told_upstream)
{
    Pairs *pairs = pairs_new(FALSE, "pairing=auto");
    gst_buffer_unref(pairs_process(pairs, NULL, NULL));
    gst_harness_push_upstream_event(pairs->sides[PRED],
                                    gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 2, GST_SECOND, 0));
    for (int side = PRED; side <= TRUTH; side++)
        for (GstEvent *event; (event = gst_harness_try_pull_upstream_event(pairs->sides[side]));
             gst_event_unref(event))
            fail_if(GST_EVENT_TYPE(event) == GST_EVENT_QOS);
    pairs_free(pairs);
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, either_side_may_be_late, PRED, TRUTH + 1);
    tcase_add_test(tests, frames_are_dropped_on_both_sides);
    tcase_add_test(tests, sparse_truth_does_not_hold_up_the_camera);
    tcase_add_loop_test(tests, times_are_rounded_to_milliseconds, 0, 2);
    tcase_add_test(tests, tolerance_bounds_the_offset);
    tcase_add_loop_test(tests, a_stalled_branch_leaves_memory_bounded, PRED, TRUTH + 1);
    tcase_add_test(tests, waiting_frames_do_not_starve_a_camera_of_buffers);
    tcase_add_test(tests, a_frame_waits_for_the_latency_and_no_longer);
    tcase_add_test(tests, only_the_prediction_sets_the_latency);
    tcase_add_loop_test(tests, one_input_stops_after_three_frames, 0, 4);
    tcase_add_test(tests, a_stop_without_an_end_leaves_a_report);
    tcase_add_test(tests, both_branches_seek);
    tcase_add_loop_test(tests, one_branch_seeks, 0, 8);
    tcase_add_test(tests, a_seek_lands_apart_and_keeps_an_offset);
    tcase_add_loop_test(tests, by_order_nothing_pairs_until_both_have_sought, PRED, TRUTH + 1);
    tcase_add_loop_test(tests, gaps_stand_for_dropped_frames, 0, 4);
    tcase_add_test(tests, the_optional_pad_comes_and_goes_without_holding_up_pairs);
    tcase_add_test(tests, the_optional_pad_makes_room_when_the_other_pads_starve);
    tcase_add_test(tests, a_seek_goes_through_though_the_optional_stream_cannot_seek);
    tcase_add_test(tests, a_source_that_feeds_every_pad_seeks_only_once);
    tcase_add_loop_test(tests, names_beat_times, 0, 2);
    tcase_add_loop_test(tests, a_way_of_pairing_needs_its_key, 0, 2);
    tcase_add_test(tests, lateness_is_not_told_upstream);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "pairing", add_tests);
}
