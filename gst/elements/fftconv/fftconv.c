/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Convolves a frame, or only its objects or their background, with a kernel of any size, by the
 * fastest method.
 *
 *     gst-launch-1.0 videotestsrc ! fftconv kernel=disk:15 ! autovideosink */
#include <math.h>
#include <visionops/conv.h>
#include <visionops/pack.h>

#include "base/filter/tensoroutput.h"
#include "elements/elements.h"
#include "elements/fftconv/parts.h"
#include "elements/fftconv/selection.h"
#include "formats/convkernel/read.h"
#include "model/spans.h"
#include "props/classes.h"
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
    GstVopsSelectionSettings selection;
    GstVopsClassSettings classes;
} Settings;

typedef struct Plane {
    GstVopsOutputPart output_part;
    GstVopsConvolver *convolver; /* NULL = the plane is copied */
} Plane;

typedef struct GstVopsFftConv {
    GstVopsFilter filter;
    Plane planes[GST_VOPS_MAX_PLANES];
    GstVopsSelector *selector;
    GArray *spans; /* the pixels of this frame to filter; NULL = all */
    gboolean changes_nothing, warned_of_labels;
} GstVopsFftConv;

typedef GstVopsFilterClass GstVopsFftConvClass;

G_DEFINE_TYPE(GstVopsFftConv, gst_vops_fft_conv, GST_VOPS_TYPE_FILTER)

static const GEnumValue operations[] = {
    {CORRELATE, "Apply the kernel as it is, as conv2d and OpenCV do.", "correlate"},
    {CONVOLVE, "Flip the kernel first, as SciPy's convolve does.", "convolve"},
    {0},
};

static const GEnumValue modes[] = {
    {VOPS_CONV_SAME, "The output has the input's size.", "same"},
    {VOPS_CONV_VALID,
     "The output has only the positions where the whole kernel lies inside the input.", "valid"},
    {VOPS_CONV_FULL, "The output has every position where the kernel touches the input.", "full"},
    {0},
};

static const GEnumValue borders[] = {
    {VOPS_BORDER_REFLECT101,
     "Mirror the picture without repeating the edge pixel, as in dcb|abcd|cba.", "reflect101"},
    {VOPS_BORDER_CONSTANT, "Use zeros, as in 000|abcd|000.", "zero"},
    {VOPS_BORDER_REPLICATE, "Repeat the edge pixel, as in aaa|abcd|ddd.", "replicate"},
    {VOPS_BORDER_REFLECT, "Mirror the picture, as in cba|abcd|dcb.", "reflect"},
    {VOPS_BORDER_WRAP, "Continue from the opposite edge, as in bcd|abcd|abc.", "wrap"},
    {0},
};

static const GEnumValue methods[] = {
    {VOPS_CONV_AUTO, "Choose the fastest method for the kernel.", "auto"},
    {VOPS_CONV_FFT, "Use Fourier transforms of tiles of the frame.", "fft"},
    {VOPS_CONV_DIRECT, "Multiply and add the kernel's weights at every pixel.", "direct"},
    {VOPS_CONV_SEPARABLE,
     "Filter columns and rows separately. The kernel must be a column times a row.", "separable"},
    {0},
};

static const GEnumValue parts[] = {
    {GST_VOPS_APPLY_TO_FRAME, "Filter the whole frame.", "frame"},
    {GST_VOPS_APPLY_TO_BOXES, "Filter inside the frame's boxes.", "boxes"},
    {GST_VOPS_APPLY_TO_MASK,
     "Filter the objects in the frame's masks, and any box that has no mask.", "mask"},
    {GST_VOPS_APPLY_TO_BACKGROUND, "Filter everything except those objects.", "background"},
    {0},
};

static const GEnumValue no_mask_policies[] = {
    {GST_VOPS_NO_MASK_FILTER, "Filter the whole frame, and warn.", "filter"},
    {GST_VOPS_NO_MASK_PASS, "Leave the frame as it is.", "pass"},
    {GST_VOPS_NO_MASK_ERROR, "Stop with an error.", "error"},
    {0},
};

#define FIELD(name) offsetof(Settings, name)

static const GstVopsProperty properties[] = {
    {"kernel",
     "The kernel to filter with. The default changes nothing. Write " VOPS_KERNEL_FORMS ".",
     GST_VOPS_TEXT, FIELD(kernel), .parse = vops_kernel_parse, .rival = "kernel-location"},
    {"kernel-location",
     "A text, CSV, grey PNG or .npy file that holds the kernel. A .npy file may hold one kernel "
     "for each channel.",
     GST_VOPS_TEXT, FIELD(kernel_location), .load = vops_kernel_load, .file = GST_VOPS_READS,
     .rival = "kernel"},
    {"apply-to", "Which pixels to filter.", GST_VOPS_ENUM, FIELD(selection.apply_to),
     .values = parts},
    {"labels",
     "The objects that apply-to selects, as a list of labels or class numbers such as person,face. "
     "By default it selects all objects.",
     GST_VOPS_TEXT, FIELD(selection.labels), .parse = gst_vops_labels_parse},
    {"on-no-mask", "What apply-to=mask does with a frame that has no mask and no box.",
     GST_VOPS_ENUM, FIELD(selection.on_no_mask), .values = no_mask_policies},
    {"operation", "Whether to flip the kernel before it is applied.", GST_VOPS_ENUM,
     FIELD(operation), .values = operations},
    {"mode", "How large the output is.", GST_VOPS_ENUM, FIELD(mode), .values = modes},
    {"border", "How to extend the input beyond its edges.", GST_VOPS_ENUM, FIELD(border),
     .values = borders},
    {"method",
     "How to compute the convolution. All methods give the same result, within the documented "
     "tolerance.",
     GST_VOPS_ENUM, FIELD(method), .values = methods},
    {"normalize", "Divide the kernel by the sum of its weights.", GST_VOPS_BOOLEAN,
     FIELD(normalize)},
    {"gain", "The factor that the filtered values are multiplied by.", GST_VOPS_DOUBLE, FIELD(gain),
     GST_VOPS_CONTROLLABLE, .initial = 1},
    {"bias",
     "The value that is added after gain, in the units of the samples. It is not added to chroma.",
     GST_VOPS_DOUBLE, FIELD(bias), GST_VOPS_CONTROLLABLE},
    {"luma-only", "Filter only the luma of YUV video, and leave its chroma unfiltered.",
     GST_VOPS_BOOLEAN, FIELD(luma_only)},
    {0},
};

static gboolean filters_whole_frames(const Settings *settings)
{
    return settings->selection.apply_to == GST_VOPS_APPLY_TO_FRAME;
}

static GstVopsTraits traits(gconstpointer data)
{
    const Settings *settings = data;
    return (GstVopsTraits){.changes_size = settings->mode != VOPS_CONV_SAME,
                           .conversions = filters_whole_frames(settings)
                                              ? GST_VOPS_CONVERTS_TO_FLOAT32
                                              : GST_VOPS_CONVERTS_NOTHING,
                           .content = GST_VOPS_CONTENT_PICTURE};
}

/* NULL stands for the identity. */
static const VopsKernel *given_kernels(const Settings *settings)
{
    const VopsKernel *kernels = gst_vops_text_data(&settings->kernel_location, 1, NULL);
    return kernels ? kernels : gst_vops_text_data(&settings->kernel, 1, NULL);
}

static int count_kernels(const Settings *settings)
{
    return given_kernels(settings) ? given_kernels(settings)->count : 1;
}

static VopsConvKernel kernel_of(const Settings *settings, int index)
{
    static const double identity = 1;
    const VopsKernel *all = given_kernels(settings);
    if (!all)
        return (VopsConvKernel){&identity, 1, 1};
    return (VopsConvKernel){all->weights + (gsize)index * all->width * all->height, all->width,
                            all->height};
}

static gboolean find_extent(const Settings *settings, const GstVopsFormat *in, VopsRect *extent,
                            GError **error)
{
    const VopsConvKernel kernel = kernel_of(settings, 0);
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

static gboolean find_gain(const Settings *settings, int index, double *gain, GError **error)
{
    const VopsConvKernel kernel = kernel_of(settings, index);
    *gain = settings->gain;
    if (!settings->normalize)
        return TRUE;
    double sum = 0, magnitude = 0;
    for (int i = 0; i < kernel.width * kernel.height; i++) {
        sum += kernel.weights[i];
        magnitude += fabs(kernel.weights[i]);
    }
    /* 0.1 + 0.2 - 0.3 is 0 too. */
    if (fabs(sum) > 1e-12 * magnitude) {
        *gain /= sum;
        return TRUE;
    }
    GST_VOPS_SET_ERROR(error, LIBRARY, SETTINGS,
                       "normalize: the kernel sums to 0, so it cannot be divided by its sum");
    if (count_kernels(settings) > 1)
        gst_vops_error_append(error, " (it is kernel %d of the file)", index + 1);
    return FALSE;
}

static gboolean check_settings(const Settings *settings, GError **error)
{
    for (int i = 0; i < count_kernels(settings); i++)
        if (!find_gain(settings, i, &(double){0}, error))
            return FALSE;
    if (filters_whole_frames(settings))
        return TRUE;
    const char *part = gst_vops_enum_nick(parts, settings->selection.apply_to);
    if (settings->mode != VOPS_CONV_SAME)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                             "apply-to=%s needs mode=same, because the other pixels stay in place",
                             part);
    return given_kernels(settings) || settings->gain != 1 || settings->bias != 0 ||
           GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                         "apply-to=%s would hide nothing without a kernel; set one, such as "
                         "kernel=gaussian:12",
                         part);
}

static gboolean check_formats(const GstVopsFilter *filter, GError **error)
{
    const GstVopsFormat *in = &filter->in.format, *out = &filter->out.format;
    const int kernels = count_kernels(gst_vops_settings_peek((gpointer)filter));
    const int channels = in->channels - in->has_alpha;
    if (!in->is_tensor && out->is_tensor && out->tensor.layout == GST_VOPS_LAYOUT_HWC)
        return GST_VOPS_FAIL(error, CORE, NEGOTIATION,
                             "video can only become a chw tensor in fftconv; for an hwc tensor, "
                             "put regionresize after it");
    return kernels == 1 || kernels == channels ||
           GST_VOPS_FAIL(
               error, LIBRARY, SETTINGS,
               "kernel-location holds %d kernels, but the input has %d to filter. Give one kernel "
               "of the shape (H, W), or one for each channel in the shape (C, H, W)",
               kernels, channels);
}

/* What the parameters of a plane's channels point to, until its plans are made. */
typedef struct Recipe {
    VopsConvParams *params;
    double *gains;
    double *shift; /* a kernel that only moves the plane with the frame's origin */
} Recipe;

/* The index past the last kernel stands for the shift. */
static gboolean describe_channel(const GstVopsFftConv *self, const Settings *settings, int plane,
                                 const Recipe *recipe, int channel, int index, GError **error)
{
    const GstVopsPlane *grid = &self->filter.in.format.planes[plane];
    const GstVopsOutputPart *output_part = &self->planes[plane].output_part;
    const gboolean shifts = index == count_kernels(settings), is_alpha = shifts && !grid->is_chroma;
    const VopsConvKernel kernel = kernel_of(settings, shifts ? 0 : index);
    recipe->params[channel] = (VopsConvParams){
        .src = grid->shape,
        .dst = output_part->shape,
        .kernel = {shifts ? recipe->shift : kernel.weights, kernel.width, kernel.height},
        .flip = !shifts && settings->operation == CONVOLVE,
        .mode = settings->mode,
        .border = is_alpha ? VOPS_BORDER_REPLICATE : settings->border,
        .method = shifts ? VOPS_CONV_AUTO : settings->method,
        .gain = shifts ? NULL : &recipe->gains[channel],
        .bias = grid->is_chroma || is_alpha ? 0 : settings->bias,
        .neutral = grid->is_chroma ? 1 << (grid->shape.depth - 1) : 0,
        .alpha = output_part->to_float ? VOPS_ALPHA_NONE : grid->extra,
        .subsampling_x = grid->subsampling_x,
        .subsampling_y = grid->subsampling_y,
        .sources = output_part->to_float ? output_part->sources : NULL,
    };
    return shifts || find_gain(settings, index, &recipe->gains[channel], error);
}

/* channel is one of the output part's. */
static int kernel_for(const GstVopsFftConv *self, const Settings *settings, int plane, int channel)
{
    const GstVopsFormat *in = &self->filter.in.format;
    const GstVopsOutputPart *output_part = &self->planes[plane].output_part;
    const int count = count_kernels(settings);
    if (in->planes[plane].is_chroma && settings->luma_only)
        return count;
    if (count == 1)
        return 0;
    const int component = output_part->to_float ? output_part->first_channel + channel
                                                : gst_vops_format_component(in, plane, channel);
    return component == GST_VOPS_PADDING ? count : MIN(component, count);
}

static gboolean make_convolver(GstVopsFftConv *self, int plane, int count, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const VopsShape *src = &self->filter.in.format.planes[plane].shape;
    const VopsConvKernel kernel = kernel_of(settings, 0);
    const Recipe recipe = {g_new(VopsConvParams, count), g_new0(double, count),
                           g_new0(double, kernel.width *kernel.height)};
    recipe.shift[kernel.height / 2 * kernel.width + kernel.width / 2] = 1;
    gboolean is_made = TRUE;
    for (int channel = 0; channel < count && is_made; channel++)
        is_made = describe_channel(self, settings, plane, &recipe, channel,
                                   kernel_for(self, settings, plane, channel), error);
    GST_VOPS_DEBUG(
        self, "plan: filter plane %d of %dx%d with a kernel of %dx%d, a gain of %g and method=%s",
        plane, src->width, src->height, kernel.width, kernel.height, recipe.gains[0],
        gst_vops_enum_nick(methods, settings->method));
    is_made = is_made && gst_vops_check(gst_vops_convolver_new(&self->planes[plane].convolver,
                                                               self->filter.backend.context,
                                                               recipe.params, count),
                                        error);
    g_free(recipe.params);
    g_free(recipe.gains);
    g_free(recipe.shift);
    return is_made;
}

static gboolean plan_plane(GstVopsFftConv *self, int index, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const GstVopsPlane *grid = &self->filter.in.format.planes[index];
    Plane *plane = &self->planes[index];
    if (!gst_vops_output_part_find(&plane->output_part, &self->filter, index, error))
        return FALSE;
    const gboolean unfiltered = grid->is_chroma && settings->luma_only;
    if (unfiltered && settings->mode == VOPS_CONV_SAME)
        return TRUE;
    const VopsShape *dst = &plane->output_part.shape;
    const int count = count_kernels(settings) > 1 && !unfiltered ? dst->channels : 1;
    if (count > 1 && dst->layout == VOPS_INTERLEAVED && self->filter.backend.is_on_cuda)
        return GST_VOPS_FAIL(
            error, LIBRARY, SETTINGS,
            "on CUDA, a kernel for each channel needs planar output, such as I420, "
            "RGBP or a chw tensor; convert the input, or set backend=cpu");
    return make_convolver(self, index, count, error);
}

static gboolean start(GstVopsFilter *filter, GError **error)
{
    GstVopsFftConv *self = (GstVopsFftConv *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    self->warned_of_labels = FALSE;
    self->selector = gst_vops_selector_new(self, gst_vops_classes_resolve(&settings->classes));
    if (settings->kernel.text && settings->kernel_location.text)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "set kernel or kernel-location, not both");
    if (settings->selection.labels.text && filters_whole_frames(settings))
        gst_vops_warn(self, "labels has no effect until apply-to is boxes, mask or background");
    return check_settings(settings, error);
}

static gboolean finish(GstVopsFilter *filter, G_GNUC_UNUSED GError **error)
{
    const Settings *settings = gst_vops_settings_peek(filter);
    gst_vops_selector_finish(((GstVopsFftConv *)filter)->selector, &settings->selection);
    return TRUE;
}

static void stop(GstVopsFilter *filter)
{
    g_clear_pointer(&((GstVopsFftConv *)filter)->selector, gst_vops_selector_free);
}

static gboolean configure(GstVopsFilter *filter, GError **error)
{
    GstVopsFftConv *self = (GstVopsFftConv *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    const GstVopsFormat *in = &filter->in.format, *out = &filter->out.format;
    VopsRect extent;
    double gain;
    if (!check_formats(filter, error) || !find_extent(settings, in, &extent, error) ||
        !check_settings(settings, error) || !find_gain(settings, 0, &gain, error))
        return FALSE;
    const VopsConvKernel kernel = kernel_of(settings, 0);
    const int weights = kernel.width * kernel.height;
    filter->move.matrix = vops_matrix_translate(-extent.x, -extent.y);
    filter->mixes_rows = kernel.height > 1;
    self->changes_nothing = weights * count_kernels(settings) == 1 &&
                            gain * kernel.weights[0] == 1 && settings->bias == 0 &&
                            in->is_tensor == out->is_tensor;
    if (in->is_labels && weights > 1 && !self->warned_of_labels) {
        self->warned_of_labels = TRUE;
        gst_vops_warn(self,
                      "the input is a label stream, and a convolution would blend its class ids. "
                      "Filter only the picture, and attach the labels to it with maskattach");
    }
    for (int plane = 0; plane < in->n_planes; plane++)
        if (!plan_plane(self, plane, error))
            return FALSE;
    return TRUE;
}

static void release(GstVopsFilter *filter)
{
    GstVopsFftConv *self = (GstVopsFftConv *)filter;
    for (int plane = 0; plane < GST_VOPS_MAX_PLANES; plane++)
        g_clear_pointer(&self->planes[plane].convolver, gst_vops_convolver_free);
    g_clear_pointer(&self->spans, g_array_unref);
}

static gboolean begin_frame(GstVopsFilter *filter, GstBuffer *buffer, GError **error)
{
    GstVopsFftConv *self = (GstVopsFftConv *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    filter->is_idle = self->changes_nothing;
    g_clear_pointer(&self->spans, g_array_unref);
    if (filters_whole_frames(settings))
        return TRUE;
    self->spans =
        gst_vops_selector_choose(self->selector, &settings->selection, buffer,
                                 filter->in.format.width, filter->in.format.height, error);
    if (!self->spans)
        return FALSE;
    GST_VOPS_LOG(self, "filtering %d pixels", vops_spans_area(self->spans));
    filter->is_idle |= self->spans->len == 0;
    return TRUE;
}

static VopsStatus process_plane(GstVopsFftConv *self, int index)
{
    GstVopsFilter *filter = &self->filter;
    Plane *plane = &self->planes[index];
    const VopsImage *src = &filter->in.planes[index];
    const VopsImage dst = gst_vops_output_part_image(&plane->output_part, filter, index);
    if (!plane->convolver)
        return vops_copy(filter->backend.context, src, &dst);
    if (!self->spans)
        return gst_vops_convolver_run(plane->convolver, src, &dst, NULL);
    /* A chroma sample is filtered if any of its pixels is, so that no colour shows at the edge. */
    const GstVopsPlane *grid = &filter->in.format.planes[index];
    g_autoptr(GArray) samples =
        grid->is_chroma
            ? vops_spans_subsample(self->spans, grid->subsampling_x, grid->subsampling_y)
            : g_array_ref(self->spans);
    return gst_vops_convolve_spans(plane->convolver, filter->backend.context, samples, src, &dst);
}

static gboolean process(GstVopsFilter *filter, GError **error)
{
    VopsStatus status = VOPS_OK;
    for (int plane = 0; plane < filter->in.format.n_planes && status == VOPS_OK; plane++)
        status = process_plane((GstVopsFftConv *)filter, plane);
    return gst_vops_check(status, error);
}

static void gst_vops_fft_conv_class_init(GstVopsFftConvClass *klass)
{
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Convolution", "Filter/Effect/Video",
        "Convolves a frame with a kernel of any size, using the fastest method.", GST_VOPS_AUTHOR);
    gst_vops_settings_install(klass, properties, 0);
    gst_vops_classes_install(klass, FIELD(classes));
    gst_vops_filter_install_moves(klass);
    klass->traits = traits;
    klass->output_size = output_size;
    klass->start = start;
    klass->finish = finish;
    klass->stop = stop;
    klass->configure = configure;
    klass->begin_frame = begin_frame;
    klass->release = release;
    klass->process = process;
}

static void gst_vops_fft_conv_init(GstVopsFftConv *self)
{
    gst_vops_settings_init(self, sizeof(Settings));
}
