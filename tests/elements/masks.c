/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Masks on frames: maskattach, maskextract, and how masks follow the picture. */
#include "support/boxes.h"

typedef struct Case {
    const char *launch;
    int width, height; /* of the frame */
    const char *kind;
    int depth, mask_width, mask_height;
    const double *ids;
    int n_ids;
    const double *expected;
    int n_expected;
} Case;

static GstBuffer *masked_frame(GstHarness *stream, const Case *c)
{
    GstBuffer *frame = stream_frame(stream, NULL);
    add_mask(frame, c->width, c->height, c->kind, c->depth, c->mask_width, c->mask_height, c->ids);
    return frame;
}

static GstHarness *start(const Case *c)
{
    fail_unless_equals_int(c->n_ids, c->mask_width * c->mask_height);
    g_autofree char *line = g_strdup_printf("%s ! maskextract", c->launch);
    return stream_new(line, VIDEO ",pixel-aspect-ratio=1/1", "RGB", c->width, c->height);
}

static void check(const Case *c)
{
    GstHarness *stream = start(c);
    stream_expect(stream, stream_process(stream, masked_frame(stream, c)), c->expected,
                  c->n_expected, 0);
    stream_expect_quiet(stream);
    stream_free(stream);
}

#define CHECK(...) check(&(Case){__VA_ARGS__})

GST_START_TEST(masks_follow_the_picture)
{
    CHECK("regionresize width=4 height=1", 2, 1, "class", 8, 2, 1, COUNTED(0, 12),
          COUNTED(0, 0, 12, 12));
    CHECK("regionresize width=2 height=1", 6, 1, "class", 16, 6, 1, COUNTED(0, 1000, 2, 3, 4000, 5),
          COUNTED(1000, 4000));
    /* Both centres lie on an edge. */
    CHECK("regionresize width=2 height=1", 4, 1, "class", 8, 4, 1, COUNTED(0, 1, 2, 3),
          COUNTED(1, 3));
    CHECK("regionresize width=2 height=3 fit=letterbox", 2, 1, "class", 8, 2, 1, COUNTED(1, 2),
          COUNTED(255, 255, 1, 2, 255, 255));
    CHECK("regionresize crop=-1,0,3,1", 4, 1, "class", 8, 4, 1, COUNTED(1, 2, 3, 4),
          COUNTED(255, 1, 2));
    CHECK("regionresize crop=1,0,2,1 width=4 height=1 fit=letterbox", 4, 1, "instance", 8, 4, 1,
          COUNTED(1, 2, 3, 4), COUNTED(0, 2, 3, 0));
    CHECK("affinewarp angle=90", 2, 2, "class", 8, 2, 2, COUNTED(1, 2, 3, 4), COUNTED(3, 1, 4, 2));
    CHECK("fftconv kernel=1,1,1 mode=valid", 4, 1, "class", 8, 4, 1, COUNTED(1, 2, 3, 4),
          COUNTED(2, 3));
    CHECK("lbprotate kernel-size=3 padding=1", 1, 1, "instance", 8, 1, 1, COUNTED(7),
          COUNTED(0, 0, 0, 0, 7, 0, 0, 0, 0));
}
GST_END_TEST

GST_START_TEST(what_no_input_reaches_is_blank)
{
#define SHIFTED(options, kind, ...)                                                                \
    CHECK("affinewarp translate-x=1 " options, 4, 1, kind, 8, 4, 1, COUNTED(1, 1, 2, 2),           \
          COUNTED(__VA_ARGS__))
    SHIFTED("", "class", 255, 1, 1, 2);
    SHIFTED("", "instance", 0, 1, 1, 2);
    SHIFTED("mask-fill=9", "class", 9, 1, 1, 2);
    SHIFTED("border=wrap", "class", 2, 1, 1, 2);
    SHIFTED("border=wrap", "instance", 0, 1, 1, 2);
}
GST_END_TEST

GST_START_TEST(a_mask_keeps_its_own_resolution)
{
    CHECK("affinewarp translate-x=4", 16, 4, "class", 8, 4, 1, COUNTED(1, 2, 3, 4),
          COUNTED(255, 1, 2, 3));
    CHECK("regionresize crop=8,0,8,4", 16, 4, "class", 8, 4, 1, COUNTED(1, 2, 3, 4), COUNTED(3, 4));
    CHECK("affinewarp flip=horizontal", 2, 1, "class", 8, 4, 1, COUNTED(1, 2, 3, 4),
          COUNTED(4, 3, 2, 1));

    const Case coarse = {"identity", 4, 1, "class", 8, 2, 1, COUNTED(1, 2), COUNTED(1, 1, 2, 2)};
    GstHarness *stream = start(&coarse);
    gst_buffer_unref(stream_process(stream, masked_frame(stream, &coarse)));
    stream_expect_size(stream, 2, 1);
    stream_set(stream, "maskextract", "resolution", "frame");
    stream_expect(stream, stream_process(stream, masked_frame(stream, &coarse)), coarse.expected, 4,
                  0);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(a_mask_survives_stock_elements)
{
    CHECK("queue ! tee ! videoconvert ! video/x-raw,format=I420 ! videoscale ! "
          "video/x-raw,width=8,height=4",
          4, 2, "class", 8, 2, 1, COUNTED(3, 9), COUNTED(3, 9));
}
GST_END_TEST

GST_START_TEST(after_a_stock_change_a_mask_is_right_or_reported)
{
    const struct {
        Case on_1_28;
        const char *warning_before;
    } cases[] = {
        {{"videocrop left=2", 4, 1, "class", 8, 4, 1, COUNTED(1, 2, 3, 4), COUNTED(3, 4)},
         "no mask"},
        {{"videoflip video-direction=horiz", 4, 1, "class", 8, 4, 1, COUNTED(1, 2, 3, 4),
          COUNTED(4, 3, 2, 1)},
         "no mask"},
        {{"videoflip video-direction=90l", 2, 2, "class", 8, 2, 2, COUNTED(1, 2, 3, 4),
          COUNTED(2, 4, 1, 3)},
         "no mask"},
        {{"videoscale ! video/x-raw,width=2,height=3,pixel-aspect-ratio=1/1", 2, 1, "class", 8, 2,
          1, COUNTED(1, 2), COUNTED(255, 255, 1, 2, 255, 255)},
         "stale mask"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Case *c = &cases[i].on_1_28;
        if (GST_CHECK_VERSION(1, 28, 0)) {
            check(c);
            continue;
        }
        GstHarness *stream = start(c);
        stream_expect(stream, stream_process(stream, masked_frame(stream, c)),
                      VALUES(255, 255, 255, 255, 255, 255), c->n_expected, 0);
        stream_expect_message(stream, GST_MESSAGE_WARNING, cases[i].warning_before);
        stream_free(stream);
    }
}
GST_END_TEST

GST_START_TEST(faulty_masks_are_reported)
{
    GstHarness *stream = stream_new("affinewarp angle=10", VIDEO, "GRAY8", 4, 1);
    GstBuffer *frame = stream_frame(stream, NULL);
    add_mask(frame, 8, 1, "class", 8, 2, 1, VALUES(1, 2));
    g_autoptr(GstBuffer) out = stream_process(stream, frame);
    stream_expect_message(stream, GST_MESSAGE_WARNING,
                          "stale mask: the meta was made for a frame of 8x1");
    fail_if(gst_buffer_get_custom_meta(out, "VisionOpsMask"));
    stream_free(stream);

    stream = stream_new("affinewarp angle=10 mask-fill=256", VIDEO, "GRAY8", 4, 1);
    frame = stream_frame(stream, NULL);
    add_mask(frame, 4, 1, "class", 8, 2, 1, VALUES(1, 2));
    fail_unless_equals_int(gst_harness_push(stream, frame), GST_FLOW_ERROR);
    stream_expect_message(stream, GST_MESSAGE_ERROR, "256 does not fit a mask of 8 bits");
    stream_free(stream);

    stream = stream_new("maskextract", VIDEO, "GRAY8", 4, 1);
    frame = stream_frame(stream, NULL);
    gst_structure_set(add_mask(frame, 4, 1, "class", 8, 2, 1, VALUES(1, 2)), "width", G_TYPE_INT, 9,
                      NULL);
    gst_buffer_unref(stream_process(stream, frame));
    stream_expect_message(stream, GST_MESSAGE_WARNING, "not the 9x1 samples");
    stream_free(stream);
}
GST_END_TEST

/* Two objects on 4x2 pixels, which share the third column. */
static const char overlapping[] =
    "{'images':[{'id':1,'width':4,'height':2}],'categories':[{'id':5,'name':'cat'}],'annotations':["
    "{'id':11,'image_id':1,'category_id':5,'segmentation':{'size':[2,4],'counts':[0,6,2]}},"
    "{'id':12,'image_id':1,'category_id':5,'segmentation':{'size':[2,4],'counts':[4,4]}}]}";

static GstHarness *start_overlapping(const char *launch)
{
    g_autofree char *json = g_strdelimit(g_strdup(overlapping), "'", '"');
    g_autofree char *line = g_strdup_printf("regionattach location=%s ! %s ! maskextract",
                                            scratch_file("overlapping.json", json), launch);
    return stream_new(line, VIDEO, "RGB", 4, 2);
}

GST_START_TEST(a_dropped_box_takes_its_pixels_along)
{
    GstHarness *stream = start_overlapping("affinewarp translate-x=1");
    stream_expect(stream, stream_process(stream, stream_frame(stream, NULL)),
                  COUNTED(0, 1, 1, 2, 0, 1, 1, 2), 0);
    stream_free(stream);
    stream = start_overlapping("affinewarp translate-x=1 min-visibility=0.6");
    stream_expect(stream, stream_process(stream, stream_frame(stream, NULL)),
                  COUNTED(0, 1, 1, 1, 0, 1, 1, 1), 0);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(a_crop_has_only_its_own_object)
{
    GstHarness *stream = start_overlapping("regionresize per-region=true width=6 height=1");
    GstBuffer *crop = stream_process(stream, stream_frame(stream, NULL));
    expect_packed(crop, "0,0,6,1 cat #11");
    stream_expect(stream, crop, COUNTED(1, 1, 1, 1, 1, 1), 0);
    crop = gst_harness_pull(stream);
    expect_packed(crop, "0,0,6,1 cat #12");
    stream_expect(stream, crop, COUNTED(2, 2, 2, 2, 2, 2), 0);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(maskextract_makes_a_label_stream)
{
    GstHarness *stream =
        stream_new("maskextract ! regionresize width=4 height=1", VIDEO, "NV12", 2, 2);
    GstBuffer *frame = stream_frame(stream, NULL);
    add_mask(frame, 2, 2, "instance", 16, 2, 1, VALUES(300, 0));
    add_mask(frame, 2, 2, "class", 8, 2, 1, VALUES(0, 12));
    GST_BUFFER_PTS(frame) = 5;
    GstBuffer *labels = stream_process(stream, gst_buffer_ref(frame));
    fail_unless_equals_uint64(GST_BUFFER_PTS(labels), 5);
    fail_if(gst_buffer_get_custom_meta(labels, "VisionOpsMask"));
    stream_expect(stream, labels, COUNTED(0, 0, 12, 12), 0);
    stream_set(stream, "maskextract", "kind", "instance");
    stream_expect(stream, stream_process(stream, frame), COUNTED(300, 300, 0, 0), 0);
    stream_expect_quiet(stream);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(maskattach_pairs_two_streams)
{
    static const char *const sources[] = {
        "video/x-raw,format=GRAY8,width=4,height=1",
        "video/x-raw,format=GRAY16_BE,width=2,height=1",
        "other/tensors,format=static,num_tensors=1,types=uint8,dimensions=(string)4:1:1,layout=chw",
    };
    static const char *const expected[] = {"\v\1\2\3\v\5\6\7", "\v\0\2\1\v\0\6\5",
                                           "\v\1\2\3\v\5\6\7"};
    const char *ids = scratch_file("ids.raw", "\1\2\3\4\5\6\7\10");
    const char *out = scratch_file("out.raw", NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(sources); i++) {
        launch_expect_success("maskattach name=m ignore-index=11 ! affinewarp translate-x=%d ! "
                              "maskextract ! filesink location=%s videotestsrc num-buffers=2 ! "
                              "video/x-raw,format=I420,width=16,height=4,framerate=25/1 ! m.video "
                              "filesrc location=%s blocksize=4 ! %s,framerate=25/1 ! m.mask",
                              i == 1 ? 8 : 4, out, ids, sources[i]);
        g_autofree char *got = NULL;
        gsize size;
        fail_unless(g_file_get_contents(out, &got, &size, NULL));
        fail_unless(size == 8 && memcmp(got, expected[i], size) == 0, "from %s", sources[i]);
    }
    launch_expect_error("one channel, not 2",
                        "maskattach name=m ! fakesink videotestsrc num-buffers=2 ! m.video filesrc "
                        "location=%s blocksize=4 ! " TENSOR ",layout=chw ! m.mask",
                        ids, "uint8", "2:1:2");
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, masks_follow_the_picture);
    tcase_add_test(tests, what_no_input_reaches_is_blank);
    tcase_add_test(tests, a_mask_keeps_its_own_resolution);
    tcase_add_test(tests, a_mask_survives_stock_elements);
    tcase_add_test(tests, after_a_stock_change_a_mask_is_right_or_reported);
    tcase_add_test(tests, faulty_masks_are_reported);
    tcase_add_test(tests, a_dropped_box_takes_its_pixels_along);
    tcase_add_test(tests, a_crop_has_only_its_own_object);
    tcase_add_test(tests, maskextract_makes_a_label_stream);
    tcase_add_test(tests, maskattach_pairs_two_streams);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "masks", add_tests);
}
