/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstAnalytics detections and masks, with their classes, tracks and relations. */
#include <gst/analytics/analytics.h>
#include <math.h>

#include "support/boxes.h"

#define QUARK g_quark_from_static_string

/* It came together with turned detections. */
#define HAS_SEGMENTATION GST_CHECK_VERSION(1, 26, 0)

static GstAnalyticsMtd add_detection(GstAnalyticsRelationMeta *meta, const char *label, int x,
                                     int y, int width, int height)
{
    GstAnalyticsMtd mtd;
    fail_unless(gst_analytics_relation_meta_add_od_mtd(meta, g_quark_from_string(label), x, y,
                                                       width, height, 0.5f, &mtd));
    return mtd;
}

static void relate(GstAnalyticsMtd from, GstAnalyticsRelTypes type, GstAnalyticsMtd to)
{
    fail_unless(gst_analytics_relation_meta_set_relation(from.meta, type, from.id, to.id));
}

static GstAnalyticsMtd nth(GstBuffer *frame, guint id, GstAnalyticsMtdType type)
{
    GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(frame);
    GstAnalyticsMtd mtd;
    fail_unless(meta && gst_analytics_relation_meta_get_mtd(meta, id, type, &mtd));
    return mtd;
}

static void expect_detection(GstBuffer *frame, guint id, const char *expected)
{
    GstAnalyticsMtd mtd = nth(frame, id, gst_analytics_od_mtd_get_mtd_type());
    int x, y, width, height;
    float radians = 0, confidence;
#if HAS_SEGMENTATION
    gst_analytics_od_mtd_get_oriented_location(&mtd, &x, &y, &width, &height, &radians,
                                               &confidence);
#else
    gst_analytics_od_mtd_get_location(&mtd, &x, &y, &width, &height, &confidence);
#endif
    g_autofree char *got = g_strdup_printf("%d,%d,%d,%d at %d", x, y, width, height,
                                           (int)lround(radians * 180 / G_PI));
    fail_unless_equals_string(got, expected);
    fail_unless_equals_float(confidence, 0.5);
}

static gsize count_entries(GstBuffer *frame)
{
    fail_unless_equals_int(gst_buffer_get_n_meta(frame, GST_ANALYTICS_RELATION_META_API_TYPE), 1);
    return gst_analytics_relation_get_length(gst_buffer_get_analytics_relation_meta(frame));
}

GST_START_TEST(detections_move_with_their_classes_and_tracks)
{
    GstHarness *stream =
        stream_new("affinewarp translate-x=-10 ! regionresize width=100 height=100 "
                   "fit=letterbox ! fftconv kernel=box:3",
                   VIDEO, "RGB", 100, 60);
    /* Several frames, as buffers come back from the pools. */
    for (int i = 0; i < 4; i++) {
        GstBuffer *in = stream_frame(stream, NULL);
        GstAnalyticsRelationMeta *meta = gst_buffer_add_analytics_relation_meta(in);
        GstAnalyticsMtd lost_class, class, track, scene;
        const GstAnalyticsMtd lost = add_detection(meta, "bird", 0, 0, 8, 8);
        gst_analytics_relation_meta_add_one_cls_mtd(meta, 0.9f, QUARK("crow"), &lost_class);
        relate(lost, GST_ANALYTICS_REL_TYPE_RELATE_TO, lost_class);
        const GstAnalyticsMtd car = add_detection(meta, NULL, 20, 20, 80, 40);
        gst_analytics_relation_meta_add_cls_mtd(meta, 2, (float[]){0.25f, 0.75f},
                                                (GQuark[]){QUARK("van"), QUARK("car")}, &class);
        gst_analytics_relation_meta_add_tracking_mtd(meta, 42, 1000, &track);
        gst_analytics_relation_meta_add_one_cls_mtd(meta, 1, QUARK("street"), &scene);
        const GstAnalyticsMtd plate = add_detection(meta, "plate", 5, 30, 10, 4);
        relate(car, GST_ANALYTICS_REL_TYPE_RELATE_TO, class);
        relate(track, GST_ANALYTICS_REL_TYPE_RELATE_TO, car);
        relate(car, GST_ANALYTICS_REL_TYPE_CONTAIN, plate);

        g_autoptr(GstBuffer) out = stream_process(stream, in);
        expect_packed(out, "10,40,80,40 car #42 0.5;0,50,5,4 plate 0.5");
        expect_rois(out, "10,40,80,40;0,50,5,4");
        fail_unless_equals_int(count_entries(out), 5);
        expect_detection(out, 0, "10,40,80,40 at 0");
        expect_detection(out, 4, "0,50,5,4 at 0");
        class = nth(out, 1, gst_analytics_cls_mtd_get_mtd_type());
        fail_unless_equals_float(gst_analytics_cls_mtd_get_level(&class, 1), 0.75);
        fail_unless_equals_int(gst_analytics_relation_meta_get_relation(class.meta, 0, 4),
                               GST_ANALYTICS_REL_TYPE_CONTAIN);
        fail_unless_equals_int(gst_analytics_relation_meta_get_relation(class.meta, 2, 0),
                               GST_ANALYTICS_REL_TYPE_RELATE_TO);
        fail_unless_equals_int(gst_analytics_relation_meta_get_relation(class.meta, 0, 2), 0);
    }
    stream_free(stream);
}
GST_END_TEST

static void detect_a_plate(GstBuffer *crop)
{
    GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(crop);
    GstAnalyticsMtd track;
    const GstAnalyticsMtd plate = add_detection(meta, "plate", 2, 4, 4, 2);
    gst_analytics_relation_meta_add_tracking_mtd(meta, 42, 1000, &track);
    relate(plate, GST_ANALYTICS_REL_TYPE_RELATE_TO, track);
}

GST_START_TEST(detections_in_crops_join_the_frames_relation_meta)
{
    GstHarness *stream = stream_new(BRANCH("regionresize per-region=true width=10 height=10"),
                                    VIDEO, "GRAY8", 100, 60);
    GstBuffer *in = stream_frame(stream, NULL);
    GstAnalyticsRelationMeta *meta = gst_buffer_add_analytics_relation_meta(in);
    add_detection(meta, "car", 0, 0, 20, 20);
    add_detection(meta, "car", 50, 10, 40, 40);
    g_autoptr(GstBuffer) out = merge_branch(stream, in, detect_a_plate);
    expect_packed(
        out,
        "0,0,20,20 car 0.5;50,10,40,40 car 0.5;4,8,8,4 plate #42 0.5;58,26,16,8 plate #42 0.5");
    fail_unless_equals_int(count_entries(out), 6);
    expect_detection(out, 4, "58,26,16,8 at 0");
}
GST_END_TEST

GST_START_TEST(an_object_in_two_metas_counts_once)
{
    GstHarness *stream = stream_new("affinewarp translate-x=-5 ! videoscale ! video/x-raw,width=80,"
                                    "height=80 ! regionresize width=20 height=20 ! roisum",
                                    VIDEO, "GRAY8", 20, 20);
    GstBuffer *in = stream_frame(stream, NULL);
    GstAnalyticsRelationMeta *meta = gst_buffer_add_analytics_relation_meta(in);
    add_detection(meta, "gone", 0, 0, 2, 2);
    add_detection(meta, "car", 8, 8, 4, 4);
    gst_video_region_of_interest_meta_add_param(add_roi(in, "car", 1, 8, 8, 4, 4),
                                                gst_structure_new_empty("detection"));
    add_roi(in, "zone", 9, 8, 8, 4, 4);
    g_autoptr(GstBuffer) out = stream_process(stream, in);
    expect_rois(out, "3,8,4,4;3,8,4,4");
    fail_unless_equals_int(count_entries(out), 1);
    expect_detection(out, 0, "3,8,4,4 at 0");
    fail_unless_equals_int(nth_roi(out, 0)->id, 0);
    g_autoptr(GstStructure) results = stream_pop_results(stream);
    int count;
    fail_unless(gst_structure_get_int(results, "n-rois", &count));
    fail_unless_equals_int(count, 2);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(analytics_meta_is_written_only_where_it_arrived)
{
    GstHarness *stream =
        stream_new("regionattach rois=1,1,2,2 ! affinewarp angle=90", VIDEO, "GRAY8", 8, 8);
    g_autoptr(GstBuffer) out = stream_process(stream, stream_frame(stream, NULL));
    fail_if(gst_buffer_get_analytics_relation_meta(out));
    stream_free(stream);
}
GST_END_TEST

#if GST_CHECK_VERSION(1, 28, 0)

/* As the keypoints of GStreamer 1.30 do. */
static gboolean move_point(GstBuffer *out, GstAnalyticsMtd *mtd, GstBuffer *in, GQuark type,
                           gpointer data)
{
    int *point = gst_analytics_relation_meta_get_mtd_data(mtd->meta, mtd->id);
    return !GST_VIDEO_META_TRANSFORM_IS_MATRIX(type) ||
           gst_video_meta_transform_matrix_point(data, &point[0], &point[1]);
}

GST_START_TEST(keypoints_move_or_are_left_out_with_a_warning)
{
    static const GstAnalyticsMtdImpl movable = {"keypoint-mtd", move_point}, fixed = {"keypoint"};
    GstHarness *stream = stream_new("affinewarp translate-x=7", VIDEO, "GRAY8", 100, 60);
    GstBuffer *in = stream_frame(stream, NULL);
    GstAnalyticsRelationMeta *meta = gst_buffer_add_analytics_relation_meta(in);
    const GstAnalyticsMtd person = add_detection(meta, "person", 10, 10, 20, 20);
    for (int i = 0; i < 2; i++) {
        GstAnalyticsMtd mtd;
        const int point[2] = {15, 20};
        memcpy(gst_analytics_relation_meta_add_mtd(meta, i ? &movable : &fixed, sizeof point, &mtd),
               point, sizeof point);
        relate(person, GST_ANALYTICS_REL_TYPE_CONTAIN, mtd);
    }
    g_autoptr(GstBuffer) out = stream_process(stream, in);
    fail_unless_equals_int(count_entries(out), 2);
    const GstAnalyticsMtd moved = nth(out, 1, (GstAnalyticsMtdType)&movable);
    const int *point = gst_analytics_relation_meta_get_mtd_data(moved.meta, moved.id);
    fail_unless(point[0] == 22 && point[1] == 20);
    stream_expect_message(stream, GST_MESSAGE_WARNING, "the kind \"keypoint\" are left out");
    stream_free(stream);
}
GST_END_TEST

#endif

#if HAS_SEGMENTATION

GST_START_TEST(turned_detections_turn_with_the_picture)
{
    static const char *const cases[][3] = {
        {"affinewarp angle=15", "30,45,40,10 at 45", NULL},
        {"affinewarp angle=-30", "30,45,40,10 at 0", "30,45,40,10"},
        {"affinewarp flip=horizontal", "30,45,40,10 at 330", "30,36,40,28"},
        {"regionresize width=200 height=200 ! affinewarp angle=20", "60,90,80,20 at 50", NULL},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        GstHarness *stream = stream_new(cases[i][0], VIDEO, "GRAY8", 100, 100);
        GstBuffer *in = stream_frame(stream, NULL);
        gst_analytics_relation_meta_add_oriented_od_mtd(gst_buffer_add_analytics_relation_meta(in),
                                                        QUARK("ship"), 30, 45, 40, 10, G_PI / 6,
                                                        0.5f, &(GstAnalyticsMtd){0});
        g_autoptr(GstBuffer) out = stream_process(stream, in);
        expect_detection(out, 0, cases[i][1]);
        fail_unless_equals_int(
            gst_buffer_get_n_meta(out, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), 1);
        if (cases[i][2])
            expect_rois(out, cases[i][2]);
        stream_free(stream);
    }
}
GST_END_TEST

static GstAnalyticsMtd add_segmentation(GstAnalyticsRelationMeta *meta, GstSegmentationType type,
                                        GstVideoFormat format, const char *bytes, gsize size,
                                        int width, int height, int stride, GstVideoRectangle area)
{
    GstBuffer *mask = gst_buffer_new_memdup(bytes, size);
    gst_buffer_add_video_meta_full(mask, 0, format, width, height, 1, (gsize[4]){0},
                                   (int[4]){stride});
    GstAnalyticsMtd mtd;
    fail_unless(gst_analytics_relation_meta_add_segmentation_mtd(
        meta, mask, type, 2, (guint[]){1, 2}, area.x, area.y, area.w, area.h, &mtd));
    return mtd;
}

static void expect_segmentation(GstBuffer *frame, guint id, const char *expected)
{
    const GstAnalyticsMtd mtd = nth(frame, id, gst_analytics_segmentation_mtd_get_mtd_type());
    int x, y;
    guint width, height;
    g_autoptr(GstBuffer) mask =
        gst_analytics_segmentation_mtd_get_mask(&mtd, &x, &y, &width, &height);
    const GstVideoMeta *video = gst_buffer_get_video_meta(mask);
    fail_unless_equals_int(video->stride[0], video->width);
    fail_unless_equals_int(gst_analytics_segmentation_mtd_get_region_id(&mtd, 1), 2);
    g_autoptr(GString) got = g_string_new(NULL);
    g_string_printf(got, "%d,%d,%u,%u %ux%u:", x, y, width, height, video->width, video->height);
    for (guint8 i = 0, value; gst_buffer_extract(mask, i, &value, 1) == 1; i++)
        g_string_append_printf(got, " %d", value);
    fail_unless_equals_string(got->str, expected);
}

static GstBuffer *segmented_frame(GstHarness *stream)
{
    GstBuffer *frame = stream_frame(stream, NULL);
    GstAnalyticsRelationMeta *meta = gst_buffer_add_analytics_relation_meta(frame);
    add_segmentation(meta, GST_SEGMENTATION_TYPE_SEMANTIC, GST_VIDEO_FORMAT_GRAY8,
                     "\1\2\3\4xxxx\5\6\7\10xxxx", 16, 4, 2, 8, (GstVideoRectangle){0, 0, 8, 4});
    for (int left = 0; left <= 4; left += 4) {
        const GstAnalyticsMtd object = add_detection(meta, "cat", left, 0, 2, 2);
        /* Packed rows under a wider stride, as the stock decoder leaves them. */
        const GstAnalyticsMtd mask =
            add_segmentation(meta, GST_SEGMENTATION_TYPE_INSTANCE, GST_VIDEO_FORMAT_GRAY8,
                             left ? "\2\2\0\2xxxxxxxxxxxx" : "\1\1\1\0xxxxxxxxxxxx", 16, 2, 2, 8,
                             (GstVideoRectangle){left, 0, 2, 2});
        relate(object, GST_ANALYTICS_REL_TYPE_RELATE_TO, mask);
    }
    return frame;
}

GST_START_TEST(segmentation_masks_move)
{
    GstHarness *stream = stream_new("affinewarp flip=horizontal translate-x=2", VIDEO, "RGB", 8, 4);
    g_autoptr(GstBuffer) out = stream_process(stream, segmented_frame(stream));
    fail_unless_equals_int(count_entries(out), 3);
    expect_segmentation(out, 0, "0,0,8,4 4x2: 255 4 3 2 255 8 7 6");
    expect_detection(out, 1, "4,0,2,2 at 0");
    expect_segmentation(out, 2, "4,0,2,2 2x2: 2 2 2 0");
    fail_unless(gst_analytics_relation_meta_get_relation(
        gst_buffer_get_analytics_relation_meta(out), 1, 2));
    stream_free(stream);

    stream = stream_new("regionresize per-region=true width=2 height=2", VIDEO, "RGB", 8, 4);
    gst_buffer_unref(stream_process(stream, segmented_frame(stream)));
    g_autoptr(GstBuffer) crop = gst_harness_pull(stream);
    fail_unless_equals_int(count_entries(crop), 3);
    expect_segmentation(crop, 0, "0,0,2,2 1x1: 3");
    expect_segmentation(crop, 2, "0,0,2,2 2x2: 2 2 0 2");
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(segmentation_masks_are_extracted)
{
    GstHarness *stream = stream_new("maskextract", VIDEO, "RGB", 8, 4);
    stream_expect(stream, stream_process(stream, segmented_frame(stream)),
                  COUNTED(1, 2, 3, 4, 5, 6, 7, 8), 0);
    stream_set(stream, "maskextract", "kind", "instance");
    stream_expect(stream, stream_process(stream, segmented_frame(stream)),
                  (const double[32]){1, 1, 0, 0, 2, 2, 0, 0, 1, 0, 0, 0, 0, 2}, 32, 0);

    stream_set(stream, "maskextract", "kind", "class");
    GstBuffer *frame = stream_frame(stream, NULL);
    add_segmentation(gst_buffer_add_analytics_relation_meta(frame), GST_SEGMENTATION_TYPE_SEMANTIC,
                     GST_VIDEO_FORMAT_GRAY16_BE, "\1\2\0\3", 4, 2, 1, 4,
                     (GstVideoRectangle){0, 0, 8, 4});
    stream_expect(stream, stream_process(stream, frame), COUNTED(258, 3), 0);
    stream_expect_quiet(stream);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(a_short_mask_is_an_error)
{
    GstHarness *stream = stream_new("affinewarp angle=5", VIDEO, "RGB", 8, 4);
    GstBuffer *frame = stream_frame(stream, NULL);
    add_segmentation(gst_buffer_add_analytics_relation_meta(frame), GST_SEGMENTATION_TYPE_SEMANTIC,
                     GST_VIDEO_FORMAT_GRAY8, "abcd", 4, 8, 4, 8, (GstVideoRectangle){0, 0, 8, 4});
    fail_unless_equals_int(gst_harness_push(stream, frame), GST_FLOW_ERROR);
    stream_expect_message(stream, GST_MESSAGE_ERROR, "an analytics mask is not a whole");
    stream_free(stream);
}
GST_END_TEST

#endif

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, detections_move_with_their_classes_and_tracks);
    tcase_add_test(tests, detections_in_crops_join_the_frames_relation_meta);
    tcase_add_test(tests, an_object_in_two_metas_counts_once);
    tcase_add_test(tests, analytics_meta_is_written_only_where_it_arrived);
#if GST_CHECK_VERSION(1, 28, 0)
    tcase_add_test(tests, keypoints_move_or_are_left_out_with_a_warning);
#endif
#if HAS_SEGMENTATION
    tcase_add_test(tests, turned_detections_turn_with_the_picture);
    tcase_add_test(tests, segmentation_masks_move);
    tcase_add_test(tests, segmentation_masks_are_extracted);
    tcase_add_test(tests, a_short_mask_is_an_error);
#endif
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "analytics", add_tests);
}
