/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stream.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>

#define FORMATTED(result, format)                                                                  \
    va_list args;                                                                                  \
    va_start(args, format);                                                                        \
    g_autofree char *result = (format) ? g_strdup_vprintf(format, args) : NULL;                    \
    va_end(args)

static GstBus *bus_of(GstHarness *stream)
{
    return GST_ELEMENT_BUS(stream->element);
}

GstHarness *stream_new(const char *launch, const char *caps_format, ...)
{
    FORMATTED(caps, caps_format);
    GstHarness *stream = gst_harness_new_parse(launch);
    g_autoptr(GstBus) bus = gst_bus_new();
    gst_element_set_bus(stream->element, bus);
    if (caps)
        gst_harness_set_src_caps_str(stream, caps);
    return stream;
}

void stream_free(GstHarness *stream)
{
    /* Waiting messages hold the elements. */
    g_autoptr(GstBus) bus = gst_object_ref(bus_of(stream));
    gst_bus_set_flushing(bus, TRUE);
    gst_harness_teardown(stream);
}

void stream_set_caps(GstHarness *stream, const char *caps_format, ...)
{
    FORMATTED(caps, caps_format);
    gst_harness_set_src_caps_str(stream, caps);
}

void stream_set(GstHarness *stream, const char *factory, const char *property, const char *value)
{
    g_autoptr(GstElement) element = gst_harness_find_element(stream, factory);
    fail_unless(g_object_class_find_property(G_OBJECT_GET_CLASS(element), property));
    gst_util_set_object_arg(G_OBJECT(element), property, value);
}

/* Where the samples of a grey picture or a tensor lie. */
typedef struct Layout {
    gsize size, stride;
    int row_length, count, sample_size;
} Layout;

static Layout tensor_layout(const GstStructure *caps)
{
    const char *type = gst_structure_get_string(caps, "types");
    g_auto(GStrv) sides = g_strsplit(gst_structure_get_string(caps, "dimensions"), ":", -1);
    int count = 1;
    for (char **side = sides; *side; side++)
        count *= atoi(*side);
    const int sample_size = g_str_equal(type, "uint8") ? 1 : g_str_equal(type, "uint16") ? 2 : 4;
    return (Layout){(gsize)count * sample_size, 0, count, count, sample_size};
}

static Layout layout_of(GstPad *pad)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    fail_unless(caps != NULL);
    if (gst_structure_has_name(gst_caps_get_structure(caps, 0), "other/tensors"))
        return tensor_layout(gst_caps_get_structure(caps, 0));
    GstVideoInfo info;
    fail_unless(gst_video_info_from_caps(&info, caps));
    return (Layout){info.size, info.stride[0], info.width, info.width * info.height,
                    GST_VIDEO_INFO_COMP_PSTRIDE(&info, 0)};
}

static void *sample_at(const Layout *layout, guint8 *data, int index)
{
    return data + index / layout->row_length * layout->stride +
           index % layout->row_length * layout->sample_size;
}

GstBuffer *stream_frame(GstHarness *stream, const double *values)
{
    const Layout layout = layout_of(stream->srcpad);
    guint8 *data = g_malloc0(layout.size);
    for (gsize i = 0; !values && i < layout.size; i++)
        data[i] = g_random_int();
    for (int i = 0; values && i < layout.count; i++) {
        void *sample = sample_at(&layout, data, i);
        if (layout.sample_size == 1)
            *(guint8 *)sample = values[i];
        else if (layout.sample_size == 2)
            *(guint16 *)sample = values[i];
        else
            *(float *)sample = values[i];
    }
    return gst_buffer_new_wrapped(data, layout.size);
}

static char *message_text(GstMessage *message)
{
    g_autoptr(GError) error = NULL;
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
        gst_message_parse_error(message, &error, NULL);
    else
        gst_message_parse_warning(message, &error, NULL);
    return g_strdup(error->message);
}

GstBuffer *stream_process(GstHarness *stream, GstBuffer *frame)
{
    if (gst_harness_push(stream, frame) != GST_FLOW_OK) {
        stream_expect_quiet(stream);
        fail("the frame was refused");
    }
    return gst_harness_pull(stream);
}

void stream_expect(GstHarness *stream, GstBuffer *frame, const double *values, int count,
                   double tolerance)
{
    const Layout layout = layout_of(stream->sinkpad);
    fail_unless_equals_int(layout.count, count);
    GstMapInfo map;
    fail_unless(gst_buffer_map(frame, &map, GST_MAP_READ));
    fail_unless_equals_int(map.size, layout.size);
    for (int i = 0; i < count; i++) {
        const void *sample = sample_at(&layout, map.data, i);
        const double got = layout.sample_size == 1   ? *(const guint8 *)sample
                           : layout.sample_size == 2 ? *(const guint16 *)sample
                                                     : *(const float *)sample;
        fail_unless(fabs(got - values[i]) <= tolerance || (isnan(got) && isnan(values[i])),
                    "sample %d is %g, not %g", i, got, values[i]);
    }
    gst_buffer_unmap(frame, &map);
    gst_buffer_unref(frame);
}

void stream_expect_once(GstHarness *stream, const double *input, const double *values, int count,
                        double tolerance)
{
    stream_expect(stream, stream_process(stream, stream_frame(stream, input)), values, count,
                  tolerance);
    stream_expect_quiet(stream);
    stream_free(stream);
}

void stream_expect_refusal(GstHarness *stream, GstBuffer *frame, const char *words)
{
    fail_if(gst_harness_push(stream, frame) == GST_FLOW_OK, "no refusal says \"%s\"", words);
    stream_expect_message(stream, GST_MESSAGE_ERROR, words);
    stream_free(stream);
}

void stream_expect_size(GstHarness *stream, int width, int height)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(stream->sinkpad);
    GstVideoInfo info;
    fail_unless(caps && gst_video_info_from_caps(&info, caps));
    fail_unless(info.width == width && info.height == height, "the size is %dx%d, not %dx%d",
                info.width, info.height, width, height);
}

void message_expect_words(GstMessage *message, const char *words)
{
    fail_unless(message != NULL, "no message says \"%s\"", words);
    g_autofree char *text = message_text(message);
    fail_unless(strstr(text, words), "\"%s\" does not say \"%s\"", text, words);
}

void stream_expect_message(GstHarness *stream, GstMessageType type, const char *words)
{
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus_of(stream), type);
    message_expect_words(message, words);
}

void stream_expect_quiet(GstHarness *stream)
{
    g_autoptr(GstMessage) message =
        gst_bus_pop_filtered(bus_of(stream), GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);
    if (message)
        fail("unexpected: %s", message_text(message));
}

GstStructure *stream_pop_results(GstHarness *stream)
{
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus_of(stream), GST_MESSAGE_ELEMENT);
    return message ? gst_structure_copy(gst_message_get_structure(message)) : NULL;
}

/* The error that ended the pipeline, or NULL. */
static GstMessage *launch(const char *line)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GstElement) pipeline = gst_parse_launch(line, &error);
    fail_if(error, "%s: %s", line, error ? error->message : "");
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(pipeline), 60 * GST_SECOND, GST_MESSAGE_ERROR | GST_MESSAGE_EOS);
    fail_unless(end != NULL, "%s: it hangs", line);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    return GST_MESSAGE_TYPE(end) == GST_MESSAGE_ERROR ? gst_message_ref(end) : NULL;
}

void launch_expect_success(const char *format, ...)
{
    FORMATTED(line, format);
    GstMessage *error = launch(line);
    if (error)
        fail("%s: %s", line, message_text(error));
}

void launch_expect_error(const char *words, const char *format, ...)
{
    FORMATTED(line, format);
    g_autoptr(GstMessage) error = launch(line);
    message_expect_words(error, words);
}

/* There must be one warning, and no error. */
void launch_expect_warning(const char *words, const char *format, ...)
{
    FORMATTED(line, format);
    g_autoptr(GstElement) pipeline = gst_parse_launch(line, NULL);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    const GstMessageType types = GST_MESSAGE_WARNING | GST_MESSAGE_ERROR | GST_MESSAGE_EOS;
    GstBus *bus = GST_ELEMENT_BUS(pipeline);
    g_autoptr(GstMessage) warning = gst_bus_timed_pop_filtered(bus, 60 * GST_SECOND, types);
    fail_unless(warning && GST_MESSAGE_TYPE(warning) == GST_MESSAGE_WARNING, "%s: no warning",
                line);
    message_expect_words(warning, words);
    g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(bus, 60 * GST_SECOND, types);
    fail_unless(end != NULL, "%s: it hangs", line);
    if (GST_MESSAGE_TYPE(end) != GST_MESSAGE_EOS)
        fail("%s: %s", line, message_text(end));
    gst_element_set_state(pipeline, GST_STATE_NULL);
}

void filter_expect_error(const char *words, const char *elements)
{
    launch_expect_error(words, "videotestsrc num-buffers=2 ! " VIDEO " ! %s ! fakesink", "RGB", 32,
                        24, elements);
}

static char *scratch_folder;

const char *scratch_file(const char *name, const char *contents)
{
    g_autofree char *path = g_build_filename(scratch_folder, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    fail_unless(g_mkdir_with_parents(folder, 0700) == 0);
    if (contents) {
        /* GLib 2.74 does not shorten a file that it overwrites in place. */
        remove(path);
        fail_unless(g_file_set_contents_full(path, contents, -1, 0, 0600, NULL));
    }
    return g_intern_string(path);
}

char *read_text(const char *path)
{
    char *text = NULL;
    fail_unless(g_file_get_contents(path, &text, NULL, NULL), "cannot read %s", path);
    return text;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *walk)
{
    return remove(path);
}

int stream_main(int argc, char **argv, const char *name, void (*add_tests)(TCase *tests))
{
    gst_check_init(&argc, &argv);
    g_random_set_seed(1);
    /* Loaded before the tests fork, so that its metas are known to all of them. */
    gst_object_unref(gst_plugin_load_by_name("visionops"));
    scratch_folder = g_dir_make_tmp("visionops-XXXXXX", NULL);

    Suite *suite = suite_create(name);
    TCase *tests = tcase_create("general");
    tcase_set_timeout(tests, 120);
    suite_add_tcase(suite, tests);
    add_tests(tests);
    const int failed = gst_check_run_suite(suite, name, name);

    nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return failed > 0;
}

/* LeakSanitizer asks for these. Fontconfig hides the pointers to what it keeps, as offsets.
 * ONNX Runtime loses a few bytes when it first looks at the CPU. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libfontconfig\nleak:cpuinfo_*_linux_init";
}
