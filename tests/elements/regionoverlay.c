/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* regionoverlay: what it draws, where, and on which formats. */
#include "support/boxes.h"
#include "support/frames.h"

enum {
    WIDTH = 201,
    HEIGHT = 99
};

#define FIRST_COLOR 0x4cc9ff

/* A black frame after the launch fragment, as xRGB words. */
typedef struct Picture {
    guint32 pixels[HEIGHT][WIDTH];
} Picture;

static GstHarness *start(const char *launch, const char *format)
{
    g_autofree char *line = g_strdup_printf(
        "videoconvert dither=none ! video/x-raw,format=%s ! %s ! videoconvert dither=none ! "
        "video/x-raw,format=BGRx ! identity",
        format, launch);
    return stream_new(line, VIDEO, "BGRx", WIDTH, HEIGHT);
}

static Picture *draw(GstHarness *stream, const char *mask_kind)
{
    GstBuffer *in = gst_buffer_new_wrapped(g_new0(Picture, 1), sizeof(Picture));
    if (mask_kind)
        add_mask(in, WIDTH, HEIGHT, mask_kind, 8, 3, 1, VALUES(0, 1, 255));
    g_autoptr(GstBuffer) out = stream_process(stream, in);
    Picture *picture = g_new(Picture, 1);
    fail_unless_equals_int(gst_buffer_extract(out, 0, picture, sizeof *picture), sizeof *picture);
    return picture;
}

static Picture *draw_once(const char *launch, const char *format, const char *mask_kind)
{
    GstHarness *stream = start(launch, format);
    Picture *picture = draw(stream, mask_kind);
    stream_expect_quiet(stream);
    stream_free(stream);
    return picture;
}

static void expect_color(const Picture *picture, int x, int y, guint32 rgb, int tolerance)
{
    const guint32 got = GUINT32_FROM_LE(picture->pixels[y][x]) & 0xffffff;
    for (int shift = 0; shift < 24; shift += 8)
        fail_unless(abs((int)(got >> shift & 255) - (int)(rgb >> shift & 255)) <= tolerance,
                    "%d,%d is %06x, not %06x", x, y, got, rgb);
}

static int count_light(const Picture *picture, int left, int top, int right, int bottom)
{
    int count = 0;
    for (int y = top; y < bottom; y++)
        for (int x = left; x < right; x++)
            count += (GUINT32_FROM_LE(picture->pixels[y][x]) >> 8 & 255) > 128;
    return count;
}

GST_START_TEST(a_box_is_drawn_on_its_own_pixels)
{
    g_autofree Picture *picture =
        draw_once("regionattach rois=\"10,20,30,40;190,90,50,50\" ! regionoverlay", "RGB", NULL);
    fail_unless_equals_int(count_light(picture, 0, 0, 100, HEIGHT), 30 * 40 - 28 * 38);
    expect_color(picture, 10, 20, FIRST_COLOR, 0);
    expect_color(picture, 39, 59, FIRST_COLOR, 0);
    expect_color(picture, 11, 21, 0, 0);
    expect_color(picture, WIDTH - 1, HEIGHT - 1, FIRST_COLOR, 0);
}
GST_END_TEST

GST_START_TEST(every_format_gets_the_same_colors)
{
    g_auto(GStrv) formats =
        g_strsplit("RGB BGR RGBA BGRA ARGB ABGR RGBx BGRx xRGB xBGR RGBP BGRP GBR I420 YV12 Y42B "
                   "Y444 NV12 NV21 YUY2 UYVY P010_10LE I420_10LE GRAY8 GRAY16_LE",
                   " ", -1);
    for (char **format = formats; *format; format++) {
        g_autofree Picture *picture = draw_once(
            "regionattach rois=150,40,99,99 ! regionoverlay line-width=12 mask-opacity=0.5",
            *format, "class");
        const gboolean is_grey = g_str_has_prefix(*format, "GRAY");
        expect_color(picture, 155, 45, is_grey ? 0xaaaaaa : FIRST_COLOR, 4);
        expect_color(picture, WIDTH - 1, HEIGHT - 1, is_grey ? 0xaaaaaa : FIRST_COLOR, 4);
        expect_color(picture, 100, 20, is_grey ? 0x555555 : 0x266580, 4);
        expect_color(picture, 20, 20, 0, 2);
    }
}
GST_END_TEST

GST_START_TEST(masks_are_tinted_by_class_or_object)
{
    g_autofree Picture *classes =
        draw_once("regionoverlay dataset=voc mask-opacity=1", "RGB", "class");
    expect_color(classes, 30, 50, 0, 0);
    expect_color(classes, 100, 50, 0x800000, 0);
    expect_color(classes, 170, 50, 0, 0);
    g_autofree Picture *all =
        draw_once("regionoverlay dataset=cityscapes background=-1 mask-opacity=1", "RGB", "class");
    expect_color(all, 30, 50, 0x804080, 0);
    g_autofree Picture *objects = draw_once("regionoverlay", "RGB", "instance");
    fail_unless(objects->pixels[50][100] != objects->pixels[50][170]);
    fail_unless(objects->pixels[50][170] != objects->pixels[50][30]);
    g_autofree Picture *none = draw_once("regionoverlay mask-opacity=0", "RGB", "instance");
    expect_color(none, 100, 50, 0, 0);
}
GST_END_TEST

GST_START_TEST(labels_and_sums_are_written)
{
    g_autofree char *launch =
        g_strdup_printf("regionattach location=%s ! roisum ! regionoverlay",
                        scratch_file("box.csv", "x,y,w,h,label\n20,50,100,40,<b>car\n"));
    GstHarness *stream = start(launch, "RGB");
    g_autofree Picture *both = draw(stream, NULL);
    stream_set(stream, "regionoverlay", "values", "none");
    g_autofree Picture *title = draw(stream, NULL);
    stream_set(stream, "regionoverlay", "labels", "false");
    g_autofree Picture *bare = draw(stream, NULL);
    stream_free(stream);
    fail_unless(count_light(both, 0, 0, WIDTH, 36) > 200);
    fail_unless(count_light(both, 0, 36, WIDTH, 50) > 10);
    fail_unless_equals_int(count_light(title, 0, 0, WIDTH, 36), 0);
    fail_unless(count_light(title, 0, 36, WIDTH, 50) > 200);
    fail_unless_equals_int(count_light(bare, 0, 0, WIDTH, 50), 0);
}
GST_END_TEST

GST_START_TEST(roisums_own_boxes_are_drawn_until_the_picture_moves)
{
    g_autofree Picture *grid =
        draw_once("roisum grid=2x1 ! regionoverlay values=mean", "RGB", NULL);
    expect_color(grid, 100, 60, FIRST_COLOR, 0);
    fail_unless(count_light(grid, 104, 2, 198, 14) > 10);

    GstHarness *stream = start("roisum grid=2x1 ! affinewarp angle=9 ! regionoverlay", "RGB");
    g_autofree Picture *moved = draw(stream, NULL);
    fail_unless_equals_int(count_light(moved, 0, 0, WIDTH, HEIGHT), 0);
    stream_expect_message(stream, GST_MESSAGE_WARNING, "the picture has moved since");
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(strides_are_honoured_and_the_input_is_left_alone)
{
    GstHarness *stream =
        stream_new("regionattach rois=3,3,20,9 ! regionoverlay", VIDEO, "I420", 31, 15);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(stream->srcpad);
    GstVideoInfo info;
    gst_video_info_from_caps(&info, caps);
    g_autoptr(GstBuffer) in = stream_frame(stream, NULL);
    g_autofree char *before = frame_checksum(in, caps);
    g_autoptr(GstBuffer) plain = stream_process(stream, gst_buffer_ref(in));
    g_autoptr(GstBuffer) padded = stream_process(stream, frame_padded(in, &info, 7));
    g_autofree char *after = frame_checksum(in, caps);
    g_autofree char *drawn = frame_checksum(plain, caps);
    g_autofree char *drawn_padded = frame_checksum(padded, caps);
    fail_unless_equals_string(before, after);
    fail_unless_equals_string(drawn, drawn_padded);
    fail_if(g_str_equal(drawn, before));

    fail_unless_equals_int(gst_harness_push(stream, gst_buffer_new_allocate(NULL, 9, NULL)),
                           GST_FLOW_ERROR);
    stream_expect_message(stream, GST_MESSAGE_ERROR, "too short: 9 bytes");
    stream_free(stream);
}
GST_END_TEST

GST_START_TEST(an_object_hides_the_class_under_it)
{
    GstHarness *stream = start("regionoverlay", "RGB");
    g_autofree Picture *classes = draw(stream, "class");
    GstBuffer *in = gst_buffer_new_wrapped(g_new0(Picture, 1), sizeof(Picture));
    add_mask(in, WIDTH, HEIGHT, "class", 8, 1, 1, VALUES(1));
    add_mask(in, WIDTH, HEIGHT, "instance", 16, 2, 1, VALUES(0, 1101));
    g_autoptr(GstBuffer) out = stream_process(stream, in);
    g_autofree Picture *both = g_new(Picture, 1);
    gst_buffer_extract(out, 0, both, sizeof *both);
    stream_free(stream);
    fail_unless_equals_int(both->pixels[50][30], classes->pixels[50][100]);
    expect_color(both, 170, 50, 0x664719, 0);
}
GST_END_TEST

GST_START_TEST(deep_samples_may_lie_at_odd_addresses)
{
    GstHarness *stream =
        stream_new("regionattach rois=3,3,20,9 ! regionoverlay", VIDEO, "P010_10LE", 70, 16);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(stream->srcpad);
    GstVideoInfo info;
    gst_video_info_from_caps(&info, caps);
    GstBuffer *plain = stream_frame(stream, NULL), *padded = frame_padded(plain, &info, 7);
    add_mask(plain, 70, 16, "class", 8, 3, 1, VALUES(0, 1, 2));
    add_mask(padded, 70, 16, "class", 8, 3, 1, VALUES(0, 1, 2));
    g_autoptr(GstBuffer) plain_out = stream_process(stream, plain);
    g_autoptr(GstBuffer) padded_out = stream_process(stream, padded);
    g_autofree char *want = frame_checksum(plain_out, caps);
    g_autofree char *got = frame_checksum(padded_out, caps);
    fail_unless_equals_string(got, want);
    stream_free(stream);
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_box_is_drawn_on_its_own_pixels);
    tcase_add_test(tests, every_format_gets_the_same_colors);
    tcase_add_test(tests, masks_are_tinted_by_class_or_object);
    tcase_add_test(tests, labels_and_sums_are_written);
    tcase_add_test(tests, roisums_own_boxes_are_drawn_until_the_picture_moves);
    tcase_add_test(tests, strides_are_honoured_and_the_input_is_left_alone);
    tcase_add_test(tests, an_object_hides_the_class_under_it);
    tcase_add_test(tests, deep_samples_may_lie_at_odd_addresses);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "regionoverlay", add_tests);
}
