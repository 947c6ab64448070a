/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The steps of embedding the plugin: describe the pipeline, set properties, watch the bus until the
 * stream ends, and read the result from the element. */
#include "run.h"

#include <glib-unix.h>
#include <stdio.h>

#include "annotated.h"
#include "files.h"
#include "frame/format.h"
#include "model.h"
#include "notice.h"
#include "truthsize.h"

#define INSTALLED_PLUGINS "../" LIBDIR "/gstreamer-1.0/"
#define SHORT_QUEUE "queue max-size-buffers=2 max-size-bytes=0 max-size-time=0"

enum {
    BAR_WIDTH = 30,
    BAR_PERIOD_MS = 100,
};

typedef struct Run {
    GstElement *scorer;
    GMainLoop *loop;
    GError *error;
    const Source *sources;
    guint frames; /* 0 = not known */
    gboolean shows_bar;
} Run;

static void load_plugin_beside_program(const char *relative_path)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *here = g_path_get_dirname(program ? program : "/");
    g_autofree char *path = g_canonicalize_filename(relative_path, here);
    if (program && g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        GstPlugin *plugin = gst_plugin_load_file(path, NULL);
        gst_clear_object(&plugin);
    }
}

static gboolean has_element(const char *name)
{
    g_autoptr(GstElementFactory) found = gst_element_factory_find(name);
    return found != NULL;
}

/* In a build folder, or in a prefix that GStreamer does not search, the program uses the plugins
 * that were built with it. */
static gboolean load_plugins(const Options *options, GError **error)
{
    load_plugin_beside_program("../gst/libgstvisionops.so");
    if (!has_element("segconfmat"))
        load_plugin_beside_program(INSTALLED_PLUGINS "libgstvisionops.so");
    if (!options_get(options, "model"))
        return TRUE;
    load_plugin_beside_program("../gst/onnx/libgstvisionopsonnx.so");
    if (!has_element("onnxrun"))
        load_plugin_beside_program(INSTALLED_PLUGINS "libgstvisionopsonnx.so");
    return has_element("onnxrun") ||
           GST_VOPS_FAIL(
               error, CORE, MISSING_PLUGIN,
               "--model needs the element onnxrun, which is built only where ONNX Runtime "
               "is installed; docs/elements/onnxrun.md says how to get it");
}

static void describe_masks(GString *line, const char *side, const Source *source)
{
    const char *element = source->annotated  ? "appsrc format=time"
                          : source->is_video ? "filesrc"
                                             : "foldersrc pieces=true";
    g_string_append_printf(
        line, " %s name=%s_source %s ! labeldec name=%s ! scorer.%s", element, side,
        source->is_video ? "! decodebin caps=\"image/png;video/x-raw\"" : "", side, side);
}

/* The queues let the next photo be decoded, and the last one be scored, while the model runs. */
static void describe_model(GString *line, const Options *options, const Source *source)
{
    g_string_append(line, source->is_video ? " filesrc name=pred_source ! decodebin"
                                           : " foldersrc name=pred_source decode=true");
    /* Grey photos get three channels, as they do in a model's own loader. */
    g_string_append_printf(line, " ! videoconvert ! capsfilter caps=\"video/x-raw,format={RGB%s}\"",
                           options_get(options, "pillow-exact") ? "" : "," GST_VOPS_YUV_FORMATS);
    /* With no queue on this branch, each photo reaches the scorer before its prediction does. */
    if (options->html)
        g_string_append(line, " ! tee name=photos ! scorer.video photos.");
    g_string_append(line, " ! regionresize name=pred_resize ! " SHORT_QUEUE
                          " ! onnxrun name=pred_model ! " SHORT_QUEUE
                          " ! labeldec name=pred coordinates=source ! scorer.pred");
}

static gboolean name_inputs(const Options *options, GstElement *pipeline, GError **error)
{
    g_auto(VopsInputs) inputs = {0};
    vops_inputs_add(&inputs, VOPS_INPUT_PRED, options->arguments[PRED]);
    vops_inputs_add(&inputs, VOPS_INPUT_TRUTH, options->arguments[TRUTH]);
    const char *model = options_get(options, "model");
    if (model && !model_describe(model, GST_BIN(pipeline), &inputs, error))
        return FALSE;
    g_autofree char *text = vops_inputs_print(&inputs);
    gst_child_proxy_set(GST_CHILD_PROXY(pipeline), "scorer::inputs", text, NULL);
    return TRUE;
}

static GstElement *build(const Options *options, const Source sources[2], GError **error)
{
    g_autoptr(GString) line = g_string_new(
        "segconfmat name=scorer post-messages=false ! fakesink enable-last-sample=false");
    if (options_get(options, "model"))
        describe_model(line, options, &sources[PRED]);
    else
        describe_masks(line, "pred", &sources[PRED]);
    describe_masks(line, "truth", &sources[TRUTH]);
    g_autoptr(GstElement) pipeline =
        gst_parse_launch_full(line->str, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
    if (!pipeline || !options_apply(options, GST_BIN(gst_object_ref_sink(pipeline)), error) ||
        !name_inputs(options, pipeline, error))
        return NULL;
    /* Paths are set as properties, and so need no quoting. */
    gst_child_proxy_set(GST_CHILD_PROXY(pipeline), "pred_source::location", sources[PRED].location,
                        "scorer::html-location", options->html, "scorer::resize-pred",
                        options->resize_pred, NULL);
    if (!sources[TRUTH].annotated)
        gst_child_proxy_set(GST_CHILD_PROXY(pipeline), "truth_source::location",
                            sources[TRUTH].location, NULL);
    else if (!annotated_connect(sources[TRUTH].annotated, GST_BIN(pipeline), error))
        return NULL;
    if (options->resize_pred)
        resize_logits_to_truth(GST_BIN(pipeline), sources);
    return g_steal_pointer(&pipeline);
}

static void erase_bar(const Run *run)
{
    if (run->shows_bar)
        fputs("\r\033[K", stderr);
}

static gboolean draw_bar(gpointer data)
{
    const Run *run = data;
    g_autoptr(GstStructure) stats = NULL;
    guint64 done = 0;
    double miou = 0;
    g_object_get(run->scorer, "stats", &stats, NULL);
    if (stats)
        gst_structure_get(stats, "frames", G_TYPE_UINT64, &done, "miou", G_TYPE_DOUBLE, &miou,
                          NULL);
    erase_bar(run);
    for (guint64 i = 0; i < BAR_WIDTH && run->frames > 0; i++)
        fputc(i * run->frames < done * BAR_WIDTH ? '#' : '.', stderr);
    fprintf(stderr, " %" G_GUINT64_FORMAT, done);
    if (run->frames > 0)
        fprintf(stderr, "/%u", run->frames);
    if (done > 0)
        fprintf(stderr, "  mIoU %.4f", miou);
    return G_SOURCE_CONTINUE;
}

static gboolean on_message(G_GNUC_UNUSED GstBus *bus, GstMessage *message, gpointer data)
{
    Run *run = data;
    const GstMessageType type = GST_MESSAGE_TYPE(message);
    if ((type == GST_MESSAGE_ERROR || type == GST_MESSAGE_WARNING) && !run->error) {
        g_autofree char *text = notice_text(message, run->sources);
        erase_bar(run);
        if (type == GST_MESSAGE_ERROR)
            run->error = g_error_new_literal(GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, text);
        else if (text)
            say("warning: %s", text);
    }
    if (type == GST_MESSAGE_ERROR || type == GST_MESSAGE_EOS)
        g_main_loop_quit(run->loop);
    return G_SOURCE_CONTINUE;
}

static gboolean on_signal(gpointer data)
{
    Run *run = data;
    if (!run->error)
        run->error = g_error_new_literal(GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, "interrupted");
    g_main_loop_quit(run->loop);
    return G_SOURCE_CONTINUE;
}

static void do_nothing(G_GNUC_UNUSED int signal_number)
{
}

/* Only the report is left to do, so the program finishes that. A second signal ends it at once. */
static void outlast_one_signal(int signal_number)
{
    sigaction(signal_number,
              &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESETHAND | SA_RESTART},
              NULL);
}

/* A failed start posts an error too, so the bus alone tells how the run ends. */
static void play(GstElement *pipeline, Run *run)
{
    /* These two are never removed, which would leave a moment in which a signal is fatal. */
    g_unix_signal_add(SIGINT, on_signal, run);
    g_unix_signal_add(SIGTERM, on_signal, run);
    const guint watches[] = {
        gst_bus_add_watch(GST_ELEMENT_BUS(pipeline), on_message, run),
        run->shows_bar ? g_timeout_add(BAR_PERIOD_MS, draw_bar, run) : 0,
    };
    if (run->shows_bar)
        draw_bar(run);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_main_loop_run(run->loop);
    outlast_one_signal(SIGINT);
    outlast_one_signal(SIGTERM);
    for (gsize i = 0; i < G_N_ELEMENTS(watches) && watches[i]; i++)
        g_source_remove(watches[i]);
    erase_bar(run);
}

char *run_pipeline(const Options *options, const Source sources[2], GError **error)
{
    gst_init(NULL, NULL);
    g_autoptr(GstElement) pipeline =
        load_plugins(options, error) ? build(options, sources, error) : NULL;
    if (!pipeline)
        return NULL;
    g_autoptr(GstElement) scorer = gst_bin_get_by_name(GST_BIN(pipeline), "scorer");
    const gboolean has_video = sources[PRED].is_video || sources[TRUTH].is_video;
    gst_util_set_object_arg(G_OBJECT(scorer), "pairing", has_video ? "order" : "name");
    gst_util_set_object_arg(G_OBJECT(scorer), "on-unpaired",
                            options->allow_missing ? "skip" : "error");

    g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, FALSE);
    Run run = {scorer, loop, .sources = sources, .frames = has_video ? 0 : sources[PRED].files->len,
               .shows_bar = isatty(STDERR_FILENO)};
    play(pipeline, &run);
    char *report = NULL;
    g_object_get(scorer, "report", &report, NULL);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    if (run.error)
        g_propagate_error(error, run.error);
    return report;
}
