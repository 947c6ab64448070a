/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sizes, rates and pixel aspect ratios that filters settle with their neighbours. */
#include "support/boxes.h"

#define ANAMORPHIC VIDEO ",pixel-aspect-ratio=16/11", "I420", 704, 576
#define SQUARE " ! video/x-raw,pixel-aspect-ratio=1/1"

/* Stands in for x264enc, whose caps allow the odd sizes that it then fails on. It passes its frames
 * on as they are, so that the test can see them. */
typedef GstElement Encoder;
typedef GstElementClass EncoderClass;

GType encoder_get_type(void);
G_DEFINE_TYPE(Encoder, encoder, GST_TYPE_ELEMENT)

static void encoder_class_init(EncoderClass *klass)
{
    static GstStaticPadTemplate src = GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS,
                                                              GST_STATIC_CAPS("video/x-h264"));
    gst_element_class_add_static_pad_template(klass, &src);
    gst_element_class_set_static_metadata(klass, "Encoder", "Codec/Encoder/Video", "A stand-in",
                                          "The tests");
}

static GstFlowReturn encode(GstPad *pad, GstObject *encoder, GstBuffer *frame)
{
    return gst_pad_push(GST_ELEMENT(encoder)->srcpads->data, frame);
}

static void encoder_init(Encoder *encoder)
{
    GstPad *sink = gst_pad_new("sink", GST_PAD_SINK);
    gst_pad_set_chain_function(sink, encode);
    GST_PAD_SET_PROXY_CAPS(sink);
    gst_element_add_pad(encoder, sink);
    gst_element_add_pad(encoder, gst_pad_new("src", GST_PAD_SRC));
}

static void expect_output(GstHarness *stream, const char *fields)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(stream->sinkpad);
    g_autoptr(GstCaps) expected = gst_caps_from_string(fields);
    fail_unless(gst_caps_is_subset(caps, expected), "the caps are %s, not %s",
                gst_caps_to_string(caps), fields);
}

GST_START_TEST(the_shape_of_pixels_is_followed)
{
    static const struct {
        const char *launch, *output, *picture;
    } cases[] = {
        {"affinewarp angle=90 expand=true",
         "video/x-raw,width=576,height=704,pixel-aspect-ratio=11/16", "0,0,576,704"},
        {"affinewarp angle=-90", "video/x-raw,width=704,pixel-aspect-ratio=11/16", "64,0,576,576"},
        {"affinewarp matrix=0,1,0,1,0,0 expand=true", "video/x-raw,pixel-aspect-ratio=11/16",
         "0,0,576,704"},
        {"affinewarp angle=180", "video/x-raw,pixel-aspect-ratio=16/11", "0,0,704,576"},
        {"regionresize width=640 height=640 fit=letterbox" SQUARE,
         "video/x-raw,width=640,height=640", "0,140,640,360"},
        {"regionresize width=640 height=640 fit=letterbox", "video/x-raw,pixel-aspect-ratio=16/11",
         "0,58,640,524"},
        {"regionresize width=640" SQUARE, "video/x-raw,height=360", "0,0,640,360"},
        {"regionresize" SQUARE, "video/x-raw,width=1024,height=576", "0,0,1024,576"},
        {"regionresize width=352 ! video/x-raw,pixel-aspect-ratio=[1/2,2/1]",
         "video/x-raw,height=288,pixel-aspect-ratio=16/11", "0,0,352,288"},
        {"regionresize width=640 height=640 fit=letterbox ! other/tensors,types=float32",
         "other/tensors", "0,58,640,524"},
        {"regionresize width=640 height=640 fit=letterbox ! other/tensors,pixel-aspect-ratio=1/1",
         "other/tensors", "0,140,640,360"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *launch =
            g_strdup_printf("regionattach rois=0,0,704,576 ! %s ! identity", cases[i].launch);
        GstHarness *stream = stream_new(launch, ANAMORPHIC);
        g_autoptr(GstBuffer) frame = stream_process(stream, stream_frame(stream, NULL));
        expect_output(stream, cases[i].output);
        expect_packed(frame, cases[i].picture);
        stream_free(stream);
    }
}
GST_END_TEST

GST_START_TEST(cover_crops_the_square_that_a_viewer_sees)
{
    GstHarness *stream = stream_new("regionattach rois=154,0,198,288 ! regionresize width=64 "
                                    "height=64 fit=cover" SQUARE " ! identity",
                                    ANAMORPHIC);
    g_autoptr(GstBuffer) frame = stream_process(stream, stream_frame(stream, NULL));
    expect_packed(frame, "0,0,32,32");
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(a_quarter_turn_while_playing_inverts_the_ratio)
{
    GstHarness *stream = stream_new("affinewarp", ANAMORPHIC);
    for (int turned = 0; turned < 3; turned++) {
        stream_set(stream, "affinewarp", "angle", turned % 2 ? "90" : "0");
        gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
        expect_output(stream, turned % 2 ? "video/x-raw,pixel-aspect-ratio=11/16"
                                         : "video/x-raw,pixel-aspect-ratio=16/11");
    }
    stream_expect_quiet(stream);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(a_derived_side_suits_downstream)
{
    static const struct {
        const char *launch, *format;
        int width, height;
    } cases[] = {
        {"regionresize width=500", "I420", 500, 281},
        {"regionresize width=500 ! encoder", "I420", 500, 282},
        {"regionresize height=100 ! encoder", "NV12", 178, 100},
        {"regionresize height=102 ! tee ! queue ! videoconvert ! encoder", "I420", 182, 102},
        {"regionresize ! video/x-raw,width=500 ! encoder", "I420", 500, 282},
        {"regionresize width=500 ! encoder", "Y42B", 500, 281},
        {"regionresize width=500 ! encoder", "RGB", 500, 281},
        {"regionresize width=500 ! video/x-raw,height=[2,4096,2]", "RGB", 500, 282},
        {"regionresize width=500 ! video/x-raw,height=[32,4096,32]", "RGB", 500, 288},
        {"regionresize width=500 ! video/x-raw,height={240,270,360}", "RGB", 500, 270},
        {"regionresize ! video/x-raw,width=[100,700,100],height=[8,4000,8]", "RGB", 700, 392},
        {"affinewarp angle=90 expand=true ! video/x-raw,width=[100,1000,100]", "RGB", 500, 768},
        {"affinewarp expand=true matrix=1,0,0,0,0.0625,0 ! encoder", "I420", 768, 28},
    };
    fail_unless(gst_element_register(NULL, "encoder", GST_RANK_NONE, encoder_get_type()));
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *launch = g_strdup_printf("%s ! identity", cases[i].launch);
        GstHarness *stream = stream_new(launch, VIDEO, cases[i].format, 768, 432);
        gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
        stream_expect_size(stream, cases[i].width, cases[i].height);
        stream_free(stream);
    }
}
GST_END_TEST

GST_START_TEST(a_rounded_side_follows_a_new_crop)
{
    GstHarness *stream =
        stream_new("regionresize width=500 ! video/x-raw,height=[2,4096,2] ! identity", VIDEO,
                   "GRAY8", 768, 432);
    gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
    stream_set(stream, "regionresize", "crop", "0,0,100,100");
    gst_buffer_unref(stream_process(stream, stream_frame(stream, NULL)));
    stream_expect_size(stream, 500, 500);
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(a_quarter_turn_that_must_grow_stays_lossless)
{
    stream_expect_once(
        stream_new("affinewarp angle=90 expand=true ! video/x-raw,width=[2,64,2] ! identity", VIDEO,
                   "GRAY8", 2, 1),
        VALUES(100, 200), COUNTED(100, 0, 200, 0), 0);
}
GST_END_TEST

GST_START_TEST(the_rate_and_size_of_crops_stay_downstream)
{
    static const char *const branches[] = {
        "regionresize per-region=true width=8 height=8",
        "regionresize per-region=true ! video/x-raw,width=8,height=8",
        "regionresize per-region=true width=8 height=8 ! other/tensors,types=float32",
        "tee name=t ! queue ! fakesink t. ! queue ! regionresize per-region=true width=8 height=8",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(branches); i++) {
        const char *log = scratch_file("crops.jsonl", NULL);
        launch_expect_success(
            "videotestsrc num-buffers=3 ! regionattach rois=0,0,9,9;100,100,9,9 ! "
            "%s ! regionlog location=%s ! fakesink",
            branches[i], log);
        g_autofree char *boxes = logged_boxes(log);
        fail_unless_equals_string(boxes, "0,0,8,8|0,0,8,8|0,0,8,8|0,0,8,8|0,0,8,8|0,0,8,8|");
    }
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_shape_of_pixels_is_followed);
    tcase_add_test(tests, cover_crops_the_square_that_a_viewer_sees);
    tcase_add_test(tests, a_quarter_turn_while_playing_inverts_the_ratio);
    tcase_add_test(tests, a_derived_side_suits_downstream);
    tcase_add_test(tests, a_rounded_side_follows_a_new_crop);
    tcase_add_test(tests, a_quarter_turn_that_must_grow_stays_lossless);
    tcase_add_test(tests, the_rate_and_size_of_crops_stay_downstream);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "negotiation", add_tests);
}
