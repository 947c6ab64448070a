/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Convolves a frame with a kernel of any size, by the fastest method.
 *
 *     gst-launch-1.0 videotestsrc ! fftconv kernel=disk:15 ! autovideosink */
#include <math.h>
#include <visionops/conv.h>
#include <visionops/pack.h>

#include "base/filter/tensoroutput.h"
#include "elements/elements.h"
#include "formats/convkernel/read.h"
#include "props/textoptions.h"
#include "util/error.h"

typedef enum Operation {
    CORRELATE,
    CONVOLVE,
} Operation;

typedef struct Settings {
    GstVopsFilterSettings filter;
    GstVopsText kernel, kernel_location;
    Operation operation;
    VopsConvMode mode;
    VopsBorder border;
    VopsConvMethod method;
    gboolean normalize, luma_only;
    double gain, bias;
    GstVopsTextSettings text;
} Settings;

typedef struct GstVopsFftConv {
    GstVopsFilter filter;
    VopsConv *plans[GST_VOPS_MAX_PLANES]; /* NULL = the plane is copied */
    GstVopsOutputPart output_parts[GST_VOPS_MAX_PLANES];
    gboolean warned_of_labels;
} GstVopsFftConv;

typedef GstVopsFilterClass GstVopsFftConvClass;

G_DEFINE_TYPE(GstVopsFftConv, gst_vops_fft_conv, GST_VOPS_TYPE_FILTER)

static const GEnumValue operations[] = {
    {CORRELATE, "As conv2d and OpenCV", "correlate"},
    {CONVOLVE, "The kernel is flipped first, as in SciPy", "convolve"},
    {0},
};

static const GEnumValue modes[] = {
    {VOPS_CONV_SAME, "The input's size", "same"},
    {VOPS_CONV_VALID, "Only where the kernel lies wholly inside", "valid"},
    {VOPS_CONV_FULL, "Wherever the kernel touches the input", "full"},
    {0},
};

static const GEnumValue borders[] = {
    {VOPS_BORDER_REFLECT101, "dcb|abcd|cba", "reflect101"},
    {VOPS_BORDER_CONSTANT, "000|abcd|000", "zero"},
    {VOPS_BORDER_REPLICATE, "aaa|abcd|ddd", "replicate"},
    {VOPS_BORDER_REFLECT, "cba|abcd|dcb", "reflect"},
    {VOPS_BORDER_WRAP, "bcd|abcd|abc", "wrap"},
    {0},
};

static const GEnumValue methods[] = {
    {VOPS_CONV_AUTO, "The fastest for the kernel", "auto"},
    {VOPS_CONV_FFT, "Fourier transforms of tiles", "fft"},
    {VOPS_CONV_DIRECT, "The sliding dot product", "direct"},
    {VOPS_CONV_SEPARABLE, "Columns and rows apart, for a kernel that allows it", "separable"},
    {0},
};

#define FIELD(name) offsetof(Settings, name)

static const GstVopsProperty properties[] = {
    {"kernel", "The kernel: " VOPS_KERNEL_FORMS "; default the identity", GST_VOPS_TEXT,
     FIELD(kernel), .parse = vops_kernel_parse, .rival = "kernel-location"},
    {"kernel-location", "A file that holds the kernel: text, CSV, .npy or a grey PNG",
     GST_VOPS_TEXT, FIELD(kernel_location), .load = vops_kernel_load, .file = GST_VOPS_READS,
     .rival = "kernel"},
    {"operation", "Whether the kernel is flipped", GST_VOPS_ENUM, FIELD(operation),
     .values = operations},
    {"mode", "The output's size", GST_VOPS_ENUM, FIELD(mode), .values = modes},
    {"border", "What lies outside the input", GST_VOPS_ENUM, FIELD(border), .values = borders},
    {"method", "How it is computed; never changes the result beyond the tolerance", GST_VOPS_ENUM,
     FIELD(method), .values = methods},
    {"normalize", "Divide the kernel by its sum", GST_VOPS_BOOLEAN, FIELD(normalize)},
    {"gain", "out = gain * result + bias", GST_VOPS_DOUBLE, FIELD(gain), GST_VOPS_CONTROLLABLE,
     .initial = 1},
    {"bias", "out = gain * result + bias, in the units of the samples; not added to chroma",
     GST_VOPS_DOUBLE, FIELD(bias), GST_VOPS_CONTROLLABLE},
    {"luma-only", "On YUV, leave the chroma unfiltered", GST_VOPS_BOOLEAN, FIELD(luma_only)},
    {0},
};

static GstVopsTraits traits(gconstpointer data)
{
    const Settings *settings = data;
    return (GstVopsTraits){.changes_size = settings->mode != VOPS_CONV_SAME,
                           .conversions = GST_VOPS_CONVERTS_TO_FLOAT32,
                           .content = GST_VOPS_CONTENT_PICTURE};
}

static VopsConvKernel kernel_of(const Settings *settings)
{
    static const double identity = 1;
    const VopsKernel *kernel = gst_vops_text_data(&settings->kernel_location, 1, NULL);
    if (!kernel)
        kernel = gst_vops_text_data(&settings->kernel, 1, NULL);
    return kernel ? (VopsConvKernel){kernel->weights, kernel->width, kernel->height}
                  : (VopsConvKernel){&identity, 1, 1};
}

static gboolean find_extent(const Settings *settings, const GstVopsFormat *in, VopsRect *extent,
                            GError **error)
{
    const VopsConvKernel kernel = kernel_of(settings);
    return gst_vops_check(vops_conv_extent(&kernel, settings->mode, in->width, in->height, extent),
                          error);
}

static gboolean output_size(GstVopsFilter *filter, const GstVopsFormat *in, GstVopsSize *size,
                            GError **error)
{
    VopsRect extent;
    if (!find_extent(gst_vops_settings_peek(filter), in, &extent, error))
        return FALSE;
    *size = (GstVopsSize){extent.width, extent.height};
    return TRUE;
}

static gboolean find_gain(const Settings *settings, double *gain, GError **error)
{
    const VopsConvKernel kernel = kernel_of(settings);
    *gain = settings->gain;
    if (!settings->normalize)
        return TRUE;
    double sum = 0, magnitude = 0;
    for (int i = 0; i < kernel.width * kernel.height; i++) {
        sum += kernel.weights[i];
        magnitude += fabs(kernel.weights[i]);
    }
    /* 0.1 + 0.2 - 0.3 is 0 too. */
    if (fabs(sum) <= 1e-12 * magnitude)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                             "normalize: the kernel sums to 0, so it cannot be divided by its sum");
    *gain /= sum;
    return TRUE;
}

/* Turns the parameters into a plain shift with the frame's origin. Gives the weights to free. */
static double *only_shift(VopsConvParams *params)
{
    const int width = params->kernel.width, height = params->kernel.height;
    double *weights = g_new0(double, (gsize)width *height);
    weights[height / 2 * width + width / 2] = 1;
    params->kernel.weights = weights;
    params->flip = false;
    params->gain = NULL;
    params->method = VOPS_CONV_AUTO;
    return weights;
}

static gboolean plan_plane(GstVopsFftConv *self, int index, double gain, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const GstVopsPlane *plane = &self->filter.in.format.planes[index];
    GstVopsOutputPart *output_part = &self->output_parts[index];
    if (!gst_vops_output_part_find(output_part, &self->filter, index, error))
        return FALSE;
    const gboolean unfiltered = plane->is_chroma && settings->luma_only;
    if (unfiltered && settings->mode == VOPS_CONV_SAME)
        return TRUE;
    VopsConvParams params = {
        .src = plane->shape,
        .dst = output_part->shape,
        .kernel = kernel_of(settings),
        .flip = settings->operation == CONVOLVE,
        .mode = settings->mode,
        .border = settings->border,
        .method = settings->method,
        .gain = &gain,
        .bias = plane->is_chroma ? 0 : settings->bias,
        .neutral = plane->is_chroma ? 1 << (plane->shape.depth - 1) : 0,
        .alpha = output_part->to_float ? VOPS_ALPHA_NONE : plane->extra,
        .subsampling_x = plane->subsampling_x,
        .subsampling_y = plane->subsampling_y,
        .sources = output_part->to_float ? output_part->sources : NULL,
    };
    GST_VOPS_DEBUG(
        self, "plan: filter plane %d of %dx%d with a kernel of %dx%d, a gain of %g and method=%s",
        index, plane->shape.width, plane->shape.height, params.kernel.width, params.kernel.height,
        gain, gst_vops_enum_nick(methods, params.method));
    double *shift = unfiltered ? only_shift(&params) : NULL;
    const VopsStatus status =
        vops_conv_create(&self->plans[index], self->filter.backend.context, &params);
    g_free(shift);
    return gst_vops_check(status, error);
}

static gboolean start(GstVopsFilter *filter, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(filter);
    ((GstVopsFftConv *)filter)->warned_of_labels = FALSE;
    if (settings->kernel.text && settings->kernel_location.text)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "set kernel or kernel-location, not both");
    return find_gain(settings, &(double){0}, error);
}

static gboolean configure(GstVopsFilter *filter, GError **error)
{
    GstVopsFftConv *self = (GstVopsFftConv *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    const GstVopsFormat *in = &filter->in.format, *out = &filter->out.format;
    if (!in->is_tensor && out->is_tensor && out->tensor.layout == GST_VOPS_LAYOUT_HWC)
        return GST_VOPS_FAIL(error, CORE, NEGOTIATION, "video can only become a chw tensor here");
    VopsRect extent;
    double gain;
    if (!find_extent(settings, in, &extent, error) || !find_gain(settings, &gain, error))
        return FALSE;
    const VopsConvKernel kernel = kernel_of(settings);
    filter->move.matrix = vops_matrix_translate(-extent.x, -extent.y);
    filter->mixes_rows = kernel.height > 1;
    filter->is_idle = kernel.width * kernel.height == 1 && gain * kernel.weights[0] == 1 &&
                      settings->bias == 0 && in->is_tensor == out->is_tensor;
    if (in->is_labels && kernel.width * kernel.height > 1 && !self->warned_of_labels) {
        self->warned_of_labels = TRUE;
        gst_vops_warn(self, "the input is a label stream, whose class ids a convolution blends; "
                            "filter only the picture, and let maskattach carry the labels");
    }
    for (int plane = 0; plane < in->n_planes; plane++)
        if (!plan_plane(self, plane, gain, error))
            return FALSE;
    return TRUE;
}

static void release(GstVopsFilter *filter)
{
    for (int plane = 0; plane < GST_VOPS_MAX_PLANES; plane++)
        g_clear_pointer(&((GstVopsFftConv *)filter)->plans[plane], vops_conv_destroy);
}

static gboolean process(GstVopsFilter *filter, GError **error)
{
    GstVopsFftConv *self = (GstVopsFftConv *)filter;
    VopsStatus status = VOPS_OK;
    for (int plane = 0; plane < filter->in.format.n_planes && status == VOPS_OK; plane++) {
        const VopsImage *src = &filter->in.planes[plane];
        const VopsImage dst = gst_vops_output_part_image(&self->output_parts[plane], filter, plane);
        status = self->plans[plane] ? vops_conv_run(self->plans[plane], src, &dst)
                                    : vops_copy(filter->backend.context, src, &dst);
    }
    return gst_vops_check(status, error);
}

static void gst_vops_fft_conv_class_init(GstVopsFftConvClass *klass)
{
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Convolution", "Filter/Effect/Video",
        "Convolves a frame with a kernel of any size, by the fastest method", GST_VOPS_AUTHOR);
    gst_vops_filter_install_moves(klass);
    gst_vops_settings_install(klass, properties, 0);
    gst_vops_text_options_install(klass, offsetof(Settings, text));
    klass->traits = traits;
    klass->output_size = output_size;
    klass->start = start;
    klass->configure = configure;
    klass->release = release;
    klass->process = process;
}

static void gst_vops_fft_conv_init(GstVopsFftConv *self)
{
    gst_vops_settings_init(self, sizeof(Settings));
}
