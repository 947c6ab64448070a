/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "subjects.h"

#define BOXES "regionattach rois=\"0,0,5,4;2.5,1,30,30\" ! "
#define TWICE(first, second) "tee name=t  t. ! queue ! " first "  t. ! queue ! " second "  "
#define MASKS TWICE("m.video", "m.mask") "maskattach name=m pairing=order ! "

const Subject subjects[] = {
    {BOXES "affinewarp name=it angle=20",
     .changes = {"angle=0", "angle=77", "method=bicubic", "method=nearest", "border=wrap",
                 "border=constant", "expand=true", "expand=false", "width=17", "width=0", "fill=9",
                 "matrix=1,0,2,0,1,0", "matrix=", "random-angle=-9,9", "center=oops", "scale=0",
                 "scale=1", "fill=1,2"}},
    {BOXES "affinewarp name=it from-points=9,9,12,9,20,14,1,14 to-points=4,1,8,1,8,4,4,4 "
           "antialias=true follow-orientation=true",
     .changes = {"to-points=", "to-points=4,1,8,1,8,4,4,4", "to-points=0,0,0,0,0,0,0,0",
                 "scale=0.3", "scale=1", "antialias=false", "antialias=true", "border=wrap"}},
    {BOXES "gridwarp name=it camera-matrix=20,20,9,9 distortion=-0.3,0,0,0 elastic-sigma=1",
     .changes = {"camera-matrix=", "distortion=", "elastic-alpha=900", "elastic-alpha=0",
                 "elastic-sigma=0", "seed=4", "method=bicubic", "border=wrap",
                 "camera-matrix=20,20,9,9", "distortion=-0.3,0,0,0", "lens=fisheye",
                 "map-location=/no/such.npy"}},
    {BOXES "regionresize name=it width=21 height=30 fit=letterbox",
     .changes = {"width=64", "width=5", "height=40", "method=lanczos", "method=area", "fit=cover",
                 "fit=letterbox", "crop=-3,2,20,20", "crop=", "fill=9", "n-threads=3", "crop=oops",
                 "width=40000"}},
    {BOXES "regionresize name=it per-region=true width=8 height=8",
     .changes = {"region-margin=0.5", "region-margin=0", "per-region=false", "per-region=true",
                 "width=12"}},
    {BOXES "fftconv name=it kernel=disk:2",
     .changes = {"kernel=disk:6", "kernel=gaussian:1", "kernel=", "method=fft", "method=auto",
                 "mode=full", "mode=same", "gain=0.5", "luma-only=true", "border=zero",
                 "kernel=oops"}},
    {BOXES "lbprotate name=it padding=3",
     .changes = {"kernel-size=7", "kernel-size=3", "stride=2", "stride=0", "output=codes",
                 "output=pixels", "padding=4", "tie-break=invariant", "kernel-size=4"}},
    {BOXES "roisum name=it location=/dev/null",
     .changes = {"grid=3x2", "grid=", "rois=1,1,9,9", "rois=", "variance=true", "variance=false",
                 "method=integral", "method=direct", "spatial-scale=0.5", "interval=1000",
                 "grid=oops", "rois=1,1,-1,1"}},
    {"regionattach name=it rois=1,1,4,4", .ignores_pixels = TRUE,
     .changes = {"rois=2,2,9,9;0,0,1,1", "rois=1,1,4,4", "rois=oops"}},
    {BOXES "regionlog name=it location=/dev/null", .ignores_pixels = TRUE,
     .changes = {"coordinates=source", "coordinates=frame"}},
    {"labeldec name=it", .takes_labels = TRUE,
     .changes = {"map=binary", "map=none", "map=1=300", "map=oops", "n-threads=2"}},
    {TWICE("it.pred", "it.truth") "segconfmat name=it pairing=order location=/dev/null",
     .takes_labels = TRUE,
     .changes = {"view=errors", "view=pred", "window=2", "window=50", "interval=0",
                 "resize-pred=true"}},
    {"tee name=u  u. ! queue ! it.video  u. ! " TWICE(
         "it.pred", "it.truth") "segconfmat name=it pairing=order html-location=/dev/null",
     .takes_labels = TRUE,
     .changes = {"view=errors", "view=pred", "geometry=source", "geometry=auto"}},
    {TWICE("it.video",
           "it.mask") "maskattach name=it pairing=order ! affinewarp angle=30 ! maskextract",
     .takes_labels = TRUE, .changes = {"ignore-index=3", "ignore-index=-1", "max-queued=9"}},
    {BOXES TWICE("it.video", "regionresize per-region=true width=8 height=8 ! " BOXES
                             "it.regions") "regionmerge name=it pairing=order",
     .changes = {"geometry=frame", "geometry=auto", "max-queued=9"}},
    {TWICE("it.video", "labeldec ! affinewarp angle=30 ! it.regions") "regionmerge name=it "
                                                                      "pairing=order ! maskextract",
     .takes_labels = TRUE, .changes = {"geometry=frame", "geometry=source"}},
    {MASKS "regionresize width=9 ! maskextract name=it", .takes_labels = TRUE,
     .changes = {"resolution=frame", "resolution=mask"}},
    {BOXES "roisum ! regionoverlay name=it",
     .changes = {"boxes=false", "boxes=true", "labels=false", "line-width=3", "text-size=9",
                 "text-size=0"}},
    {MASKS "regionoverlay name=it", .takes_labels = TRUE,
     .changes = {"mask-opacity=0", "mask-opacity=0.8", "background=-1"}},
#ifdef MODELS
    {BOXES
     "regionresize width=16 height=16 fit=letterbox ! onnxrun name=it n-threads=2 model=\"" MODELS
     "/dynamic.onnx\" ! labeldec coordinates=source",
     .changes = {"output=ids", "output=half", "n-threads=1"}},
#endif
};

const int n_subjects = G_N_ELEMENTS(subjects);

GstElement *subject_pipeline(const Subject *subject, const char *source, const char *sink)
{
    g_autofree char *line = g_strdup_printf("%s ! %s ! %s", source, subject->launch, sink);
    g_autoptr(GError) error = NULL;
    GstElement *pipeline = gst_parse_launch(line, &error);
    fail_if(error, "%s: %s", line, error ? error->message : "");
    return pipeline;
}

GstCaps *subject_random_caps(const Subject *subject)
{
    static const char *const formats[] = {"GRAY8", "GRAY16_LE", "RGB",  "ARGB", "BGRx",     "GBR",
                                          "I420",  "NV21",      "Y42B", "UYVY", "P010_10LE"};
    const int format = g_random_int_range(0, subject->takes_labels ? 2 : G_N_ELEMENTS(formats));
    const int most = g_random_int_range(0, 3) ? 50 : 3;
    g_autofree char *text = g_strdup_printf(VIDEO, formats[format], g_random_int_range(1, most),
                                            g_random_int_range(1, most));
    return gst_caps_from_string(text);
}

GstBuffer *subject_random_frame(const Subject *subject, const GstCaps *caps)
{
    GstVideoInfo info;
    fail_unless(gst_video_info_from_caps(&info, caps));
    const gboolean is_deep = GST_VIDEO_INFO_COMP_DEPTH(&info, 0) > 8;
    guint8 *data = g_malloc(info.size);
    for (gsize i = 0; i < info.size; i++) {
        const guint8 noise = g_random_int();
        if (subject->takes_labels)
            data[i] = is_deep && i % 2 ? 0 : noise % 5;
        else
            data[i] = is_deep && i % 2 == 0 ? noise & 0xC0 : noise;
    }
    return gst_buffer_new_wrapped(data, info.size);
}

void subject_change_at_random(const Subject *subject, GstElement *pipeline, GRand *dice)
{
    const int count = g_strv_length((char **)subject->changes);
    g_auto(GStrv) change = g_strsplit(subject->changes[g_rand_int_range(dice, 0, count)], "=", 2);
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), "it");
    gst_util_set_object_arg(G_OBJECT(element), change[0], change[1]);
}

static void expect_no_error(GstMessage *message)
{
    if (!message || GST_MESSAGE_TYPE(message) != GST_MESSAGE_ERROR)
        return;
    GError *error;
    char *detail;
    gst_message_parse_error(message, &error, &detail);
    fail("%s: %s", error->message, detail);
}

void pipeline_await_end(GstElement *pipeline)
{
    g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(pipeline), rounds(60) * GST_SECOND, GST_MESSAGE_ERROR | GST_MESSAGE_EOS);
    fail_unless(end != NULL, "the pipeline hangs");
    expect_no_error(end);
}

void pipeline_expect_no_error(GstElement *pipeline)
{
    g_autoptr(GstMessage) error =
        gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline), GST_MESSAGE_ERROR);
    expect_no_error(error);
}

static gboolean is_bare_flow_error(GstMessage *error)
{
    const GstStructure *details = NULL;
    int flow;
    gst_message_parse_error_details(error, &details);
    return details && gst_structure_get_int(details, "flow-return", &flow) &&
           flow == GST_FLOW_ERROR;
}

/* GStreamer shuts an element's source pad before its sink pad. A segment that arrives in between
 * makes the source post a flow error, even with stock elements alone. An element that really fails
 * posts an error of its own first, which is not forgiven. */
void pipeline_stop(GstElement *pipeline, GstState state)
{
    pipeline_expect_no_error(pipeline);
    gst_element_set_state(pipeline, state);
    for (GstMessage *error;
         (error = gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline), GST_MESSAGE_ERROR));
         gst_message_unref(error))
        if (!is_bare_flow_error(error))
            expect_no_error(error);
}

void pipeline_free(GstElement *pipeline)
{
    fail_unless_equals_int(gst_element_set_state(pipeline, GST_STATE_NULL),
                           GST_STATE_CHANGE_SUCCESS);
    gst_object_unref(pipeline);
}

int rounds(int usual)
{
    const char *factor = g_getenv("VISIONOPS_STRESS");
    return usual * (factor ? MAX(atoi(factor), 1) : 1);
}
