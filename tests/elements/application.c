/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The library visionops-meta beside the plugin. Each test runs in a process of its own, so each
 * decides which of the two registers the metas. tests/conformance/test_application.py has more. */
#include <gst/check/check.h>
#include <visionops/meta.h>

#define CAPS "video/x-raw,format=GRAY8,width=40,height=20,framerate=25/1"

static VisionOpsFrame *new_frame(void)
{
    g_autoptr(GstCaps) caps = gst_caps_from_string(CAPS);
    return visionops_frame_new(gst_buffer_new_wrapped(g_malloc0(40 * 20), 40 * 20), caps);
}

/* Its mask is the top left quarter of the frame. */
static void attach_car(VisionOpsFrame *frame, gpointer unused)
{
    g_autoptr(GBytes) bytes = g_bytes_new((guint8[]){1, 0, 0, 0}, 4);
    g_autoptr(VisionOpsArray) mask =
        visionops_array_new(VISIONOPS_NUMBER_UINT8, (int[]){2, 2}, 2, bytes, NULL);
    g_autoptr(VisionOpsDetection) car = visionops_detection_new(4, 2, 8, 6);
    visionops_detection_set_label(car, "car");
    visionops_detection_set_keypoints(car, (double[]){6, 4, 2}, 3);
    visionops_detection_add_polygon(car, (double[]){4, 2, 12, 2, 12, 8}, 6);
    visionops_detection_set_mask(car, mask);
    ck_assert(visionops_frame_attach_detections(frame, &car, 1, NULL));
}

static void expect_car(VisionOpsFrame *frame, VisionOpsCoordinates coordinates, int scale)
{
    g_autoptr(GPtrArray) found = visionops_frame_get_detections(frame, coordinates, NULL);
    ck_assert(found && found->len == 1);
    const VisionOpsDetection *car = found->pdata[0];
    ck_assert_str_eq(visionops_detection_get_label(car), "car");
    double x, y, width, height;
    visionops_detection_get_box(car, &x, &y, &width, &height);
    ck_assert(x == 4 * scale && y == 2 * scale && width == 8 * scale && height == 6 * scale);
    guint count;
    const double *keypoint = visionops_detection_get_keypoints(car, &count);
    ck_assert(count == 3 && keypoint[0] == 6 * scale && keypoint[1] == 4 * scale);
    ck_assert_int_eq(visionops_detection_get_n_polygons(car), 1);
    g_autoptr(VisionOpsArray) mask = visionops_detection_get_mask(car);
    gsize size, area = 0;
    const guint8 *marks = g_bytes_get_data(visionops_array_get_bytes(mask), &size);
    for (gsize i = 0; i < size; i++)
        area += marks[i];
    ck_assert_int_eq(size, 800 * scale * scale);
    ck_assert_int_eq(area, 200 * scale * scale);
}

/* videoscale moves the metas with the functions of whichever registered them. */
static GstHarness *new_harness(void)
{
    GstHarness *harness = gst_harness_new_parse(
        "videoscale ! video/x-raw,width=80,height=40 ! regionresize width=160 height=80 "
        "! roisum post-messages=false");
    gst_harness_set_src_caps_str(harness, CAPS);
    return harness;
}

static void expect_output(GstHarness *harness)
{
    g_autoptr(VisionOpsFrame) frame = visionops_frame_new(gst_harness_pull(harness), NULL);
    visionops_frame_set_size(frame, 160, 80);
    expect_car(frame, VISIONOPS_COORDINATES_FRAME, 4);
    expect_car(frame, VISIONOPS_COORDINATES_SOURCE, 2);
    g_autoptr(GstStructure) sums = visionops_frame_get_results(frame, "roisum");
    g_autoptr(VisionOpsArray) areas = visionops_get_table(sums, "areas", NULL);
    ck_assert_int_eq(*(const gint32 *)g_bytes_get_data(visionops_array_get_bytes(areas), NULL),
                     32 * 24);
}

static gpointer make_car_frame(gpointer unused)
{
    VisionOpsFrame *frame = new_frame();
    attach_car(frame, NULL);
    return frame;
}

/* Frees both. */
static void push_and_expect(GstHarness *harness, VisionOpsFrame *frame)
{
    ck_assert_int_eq(gst_harness_push(harness, gst_buffer_ref(visionops_frame_get_buffer(frame))),
                     GST_FLOW_OK);
    visionops_frame_unref(frame);
    expect_output(harness);
    gst_harness_teardown(harness);
}

GST_START_TEST(the_library_may_come_first)
{
    VisionOpsFrame *frame = make_car_frame(NULL);
    push_and_expect(new_harness(), frame);
}
GST_END_TEST

GST_START_TEST(the_plugin_may_come_first)
{
    GstHarness *harness = new_harness();
    push_and_expect(harness, make_car_frame(NULL));
}
GST_END_TEST

GST_START_TEST(both_may_come_at_once)
{
    GThread *thread = g_thread_new("application", make_car_frame, NULL);
    GstHarness *harness = new_harness();
    push_and_expect(harness, g_thread_join(thread));
}
GST_END_TEST

GST_START_TEST(a_probe_attaches_to_each_buffer_of_a_shared_list)
{
    GstHarness *harness = new_harness();
    visionops_add_probe(harness->srcpad, attach_car, NULL, NULL);
    g_autoptr(VisionOpsFrame) frame = new_frame();
    g_autoptr(GstBufferList) list = gst_buffer_list_new();
    for (int i = 0; i < 2; i++)
        gst_buffer_list_add(list, gst_buffer_ref(visionops_frame_get_buffer(frame)));
    ck_assert_int_eq(gst_pad_push_list(harness->srcpad, gst_buffer_list_ref(list)), GST_FLOW_OK);
    expect_output(harness);
    expect_output(harness);
    g_autoptr(GPtrArray) found =
        visionops_frame_get_detections(frame, VISIONOPS_COORDINATES_FRAME, NULL);
    ck_assert_int_eq(found->len, 0);
    gst_harness_teardown(harness);
}
GST_END_TEST

GST_START_TEST(an_array_must_fit_its_bytes)
{
    g_autoptr(GBytes) bytes = g_bytes_new("abc", 3);
    g_autoptr(GError) error = NULL;
    ck_assert(!visionops_array_new(VISIONOPS_NUMBER_UINT8, (int[]){2, 2}, 2, bytes, &error));
    ck_assert(g_error_matches(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT));
    ck_assert_str_eq(error->message, "The array's shape needs 4 bytes, but there are 3.");
}
GST_END_TEST

static Suite *application_suite(void)
{
    Suite *suite = suite_create("application");
    TCase *tests = tcase_create("general");
    suite_add_tcase(suite, tests);
    tcase_set_timeout(tests, 120);
    tcase_add_test(tests, the_library_may_come_first);
    tcase_add_test(tests, the_plugin_may_come_first);
    tcase_add_test(tests, both_may_come_at_once);
    tcase_add_test(tests, a_probe_attaches_to_each_buffer_of_a_shared_list);
    tcase_add_test(tests, an_array_must_fit_its_bytes);
    return suite;
}

GST_CHECK_MAIN(application)
