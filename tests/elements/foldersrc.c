/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <unistd.h>

#include "support/pngfile.h"
#include "support/stream.h"

/* Writes small PNGs at the paths, which have spaces between them, and gives the folder. */
static const char *make_files(const char *folder, const char *paths)
{
    g_autoptr(GBytes) png = palette_png(COUNTED(1, 2));
    g_auto(GStrv) names = g_strsplit(paths, " ", -1);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        scratch_bytes(path, png, -1);
    }
    return scratch_file(folder, NULL);
}

static void note_frame(GstElement *sink, GstBuffer *frame, GstPad *pad, GString *seen)
{
    GstCustomMeta *meta = gst_buffer_get_custom_meta(frame, "VisionOpsName");
    g_string_append_printf(seen, "%s%s@%d", seen->len ? " " : "",
                           gst_structure_get_string(gst_custom_meta_get_structure(meta), "name"),
                           (int)GST_TIME_AS_MSECONDS(GST_BUFFER_PTS(frame)));
}

/* want lists each frame as NAME@MILLISECONDS. With a start above 0, seeks there first. */
static void expect_frames(const char *want, GstClockTime start, const char *folder,
                          const char *rest)
{
    g_autofree char *line = g_strdup_printf(
        "foldersrc framerate=10/1 location=%s%s ! fakesink name=sink signal-handoffs=true", folder,
        rest);
    g_autoptr(GstElement) pipeline = gst_parse_launch(line, NULL);
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    g_autoptr(GString) seen = g_string_new(NULL);
    g_signal_connect(sink, "handoff", G_CALLBACK(note_frame), seen);
    gst_element_set_state(pipeline, GST_STATE_PAUSED);
    fail_unless_equals_int(gst_element_get_state(pipeline, NULL, NULL, GST_CLOCK_TIME_NONE),
                           GST_STATE_CHANGE_SUCCESS);
    if (start > 0)
        fail_unless(gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, start));
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    gst_message_unref(gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), GST_CLOCK_TIME_NONE,
                                                 GST_MESSAGE_EOS | GST_MESSAGE_ERROR));
    gst_element_set_state(pipeline, GST_STATE_NULL);
    fail_unless_equals_string(seen->str, want);
}

GST_START_TEST(files_come_in_natural_order_with_their_names)
{
    const char *folder =
        make_files("plain", "f10.png f9.PNG deep/f09b.png .f1.png .git/f2.png f3.txt");
    fail_unless(symlink(folder, scratch_file("plain/deep/loop", NULL)) == 0);
    expect_frames("f9@0 f09b@100 f10@200", 0, folder, "");
    expect_frames("f9@0 f09b@100 f10@200", 0, folder, " ! pngdec");
    expect_frames("f9@0 f10@100", 0, folder, " shard=0/2");
    expect_frames("f09b@0", 0, folder, " shard=1/2");
    expect_frames("f09b@100 f10@200", 150 * GST_MSECOND, folder, " ! labeldec n-threads=2");
    expect_frames("f10@0", 0, folder, "/f10.png");
}
GST_END_TEST

GST_START_TEST(patterns_and_lists_choose_and_name)
{
    const char *folder =
        make_files("sets", "b/gt/0_ids.png a/gt/1_ids.png a/gt/0_ids.png a/gt/0_rgb.png");
    expect_frames("0@0 1@100", 0, folder, "/a/gt/*_ids.png");
    expect_frames("a/0@0 a/1@100 b/0@200", 0, folder, "/*/gt/*_ids.png");
    expect_frames("a/0@0 a/1@100 b/0@200", 0, folder, "/**/*_ids.png");
    const char *list =
        scratch_file("sets/list.txt", "# two\r\nb/gt/0_ids.png\tz\r\n\r\na/gt/1_ids.png\r\n");
    expect_frames("1_ids@0 z@100", 0, list, "");
}
GST_END_TEST

GST_START_TEST(a_damaged_file_among_good_ones_is_an_error)
{
    const char *folder = make_files("damaged", "1.png 2.png 3.png");
    g_autoptr(GBytes) png = palette_png(COUNTED(1, 2));
    scratch_bytes("damaged/2.png", png, g_bytes_get_size(png) - 1);
    launch_expect_error("2.png: it is cut short", "foldersrc location=%s ! pngdec ! fakesink",
                        folder);
    scratch_bytes("damaged/2.png", png, 0);
    launch_expect_error("2.png: it is empty", "foldersrc location=%s ! fakesink", folder);
    scratch_file("damaged/2.png", "version https://git-lfs");
    launch_expect_error("2.png: it is not a PNG", "foldersrc location=%s ! fakesink", folder);

    /* The thumbnail inside the first segment has an end marker, and the picture has none. */
    static const char jpeg[] = "\xff\xd8\xff\xe1\0\6\xff\xd8\xff\xd9\xff\xda\0\2x\xff\0x\xff\xd9";
    g_autoptr(GBytes) bytes = g_bytes_new_static(jpeg, sizeof jpeg - 1);
    launch_expect_success("foldersrc location=%s ! fakesink",
                          scratch_bytes("whole.jpg", bytes, -1));
    launch_expect_error("cut short", "foldersrc location=%s ! fakesink",
                        scratch_bytes("cut.jpg", bytes, sizeof jpeg - 3));
}
GST_END_TEST

GST_START_TEST(a_picture_that_viewers_turn_is_reported)
{
#define JPEG(tiff)                                                                                 \
    "\xff\xd8\xff\xe0\0\2\xff\xe1\0\x1e"                                                           \
    "Exif\0\0" tiff "\xff\xd9"
    static const char files[][41] = {
        JPEG("MM\0*\0\0\0\10\0\1\1\x12\0\3\0\0\0\1\0\6\0\0"),
        JPEG("II*\0\10\0\0\0\1\0\x12\1\3\0\1\0\0\0\3\0\0\0"),
        JPEG("II*\0\10\0\0\0\1\0\x12\1\3\0\1\0\0\0\1\0\0\0"),
        JPEG("II*\0\xff\xff\xff\xff\1\0\x12\1\3\0\1\0\0\0\3\0\0\0"),
    };
    static const char *const names[] = {"turned/a.jpg", "turned/b.jpg", "upright/a.jpg",
                                        "upright/damaged.jpg"};
    for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(GBytes) bytes = g_bytes_new_static(files[i], sizeof files[i] - 1);
        scratch_bytes(names[i], bytes, -1);
    }
    const char *turned = scratch_file("turned", NULL);
    launch_expect_warning("a.jpg: viewers turn or mirror it (EXIF orientation 6)",
                          "foldersrc location=%s ! fakesink", turned);
    launch_expect_error("EXIF orientation 3",
                        "foldersrc location=%s/b.jpg on-orientation=error ! fakesink", turned);
    launch_expect_success("foldersrc location=%s on-orientation=error ! fakesink",
                          scratch_file("upright", NULL));
}
GST_END_TEST

static GstPadProbeReturn drop(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    return GST_PAD_PROBE_DROP;
}

GST_START_TEST(a_failed_source_leaves_the_report_incomplete)
{
    const char *good = make_files("good", "1.png 2.png"), *report = scratch_file("r.json", NULL);
    const char *bad = make_files("bad", "1.png 2.png");
    scratch_file("bad/3.png", "");
    g_autofree char *line = g_strdup_printf(
        "segconfmat name=m location=%s ! fakesink foldersrc location=%s ! labeldec ! m.pred "
        "foldersrc location=%s ! labeldec ! m.truth",
        report, bad, good);
    g_autoptr(GstElement) pipeline = gst_parse_launch(line, NULL);
    /* An early error keeps the pipeline paused, and a sink would then hold the first frame. */
    g_autoptr(GstElement) scorer = gst_bin_get_by_name(GST_BIN(pipeline), "m");
    g_autoptr(GstPad) output = gst_element_get_static_pad(scorer, "src");
    gst_pad_add_probe(output, GST_PAD_PROBE_TYPE_BUFFER, drop, NULL, NULL);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    /* Unlike gst-launch, this lets the end of the stream arrive after the error. */
    for (gboolean is_final = FALSE; !is_final;) {
        g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
            GST_ELEMENT_BUS(pipeline), 60 * GST_SECOND, GST_MESSAGE_ELEMENT);
        fail_unless(message != NULL);
        gst_structure_get_boolean(gst_message_get_structure(message), "final", &is_final);
    }
    gst_element_set_state(pipeline, GST_STATE_NULL);
    g_autofree char *text = read_text(report);
    fail_unless(strstr(text, "\"complete\": false, \"frames\": 2"));
}
GST_END_TEST

static const char *npy_file(const char *header, const char *data, gsize size)
{
    GString *file = g_string_new_len("\x93NUMPY\1\0\0\0", 10);
    file->str[8] = strlen(header);
    g_autoptr(GBytes) bytes =
        g_string_free_to_bytes(g_string_append_len(g_string_append(file, header), data, size));
    return scratch_bytes("array.npy", bytes, -1);
}

GST_START_TEST(bad_arrays_are_explained)
{
    static const char *const arrays[][2] = {
        {"{'descr': '<u2', 'shape': (2, 3)}", "needs 12 bytes, and the file holds 8"},
        {"{'descr': '|O', 'shape': (1,)}", "not a plain integer or float"},
        {"{'descr': '<c8', 'shape': (1,)}", "not a plain integer or float"},
        {"{'descr': '|u1', 'shape': (0, 3)}", "empty"},
        {"{'descr': '|u1', 'shape': (2, 1, 1, 1, 2, 2)}", "more than 5 dimensions"},
        {"{'descr': '|u1', 'shape': (2, 2", "damaged"},
        {"{'descr': '<f8', 'shape': (2000000000, 2000000000, 2000000000)}", "damaged"},
        {"{'descr': '<f8', 'shape': (1,)}", "does not fit float32"},
        {"{'descr': '>i8', 'shape': (1,)}", "does not fit int32"},
        {"", "type"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(arrays); i++)
        launch_expect_error(arrays[i][1], "foldersrc location=%s ! fakesink",
                            npy_file(arrays[i][0], "pppppppp", 8));
}
GST_END_TEST

GST_START_TEST(a_wrong_location_fails_the_start)
{
    const char *folder = make_files("twice", "1.png 1.jpg");
    launch_expect_error("location is not set", "foldersrc ! fakesink");
    launch_expect_error("would both be named 1", "foldersrc location=%s ! fakesink", folder);
    launch_expect_error("for numbered files", "foldersrc location=%s/%%04d.png ! fakesink", folder);
    launch_expect_error("no PNG, JPEG or .npy", "foldersrc location=%s/*.npy ! fakesink", folder);
    launch_expect_error("line 2: there is no file 2.png", "foldersrc location=%s ! fakesink",
                        scratch_file("twice/list.txt", "1.png\n2.png\n"));
    launch_expect_error("\"2/2\" is not I/N", "foldersrc location=%s shard=2/2 ! fakesink", folder);
    launch_expect_error("framerate", "foldersrc location=%s framerate=0/1 ! fakesink", folder);
    launch_expect_error("does not take image/png",
                        "foldersrc location=%s/1.png ! jpegdec ! fakesink", folder);
}
GST_END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, files_come_in_natural_order_with_their_names);
    tcase_add_test(tests, patterns_and_lists_choose_and_name);
    tcase_add_test(tests, a_damaged_file_among_good_ones_is_an_error);
    tcase_add_test(tests, a_picture_that_viewers_turn_is_reported);
    tcase_add_test(tests, a_failed_source_leaves_the_report_incomplete);
    tcase_add_test(tests, bad_arrays_are_explained);
    tcase_add_test(tests, a_wrong_location_fails_the_start);
}

int main(int argc, char **argv)
{
    return stream_main(argc, argv, "foldersrc", add_tests);
}
