/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns each window of a frame to where its local binary pattern is smallest.
 *
 *     gst-launch-1.0 videotestsrc ! lbprotate kernel-size=5 ! autovideosink */
#include <visionops/lbp.h>
#include <visionops/pack.h>

#include "base/filter/filter.h"
#include "elements/elements.h"
#include "util/error.h"

typedef struct Settings {
    GstVopsFilterSettings filter;
    int kernel_size, stride, padding;
    VopsLbpTieBreak tie_break;
    VopsLbpOutput output;
} Settings;

typedef struct GstVopsLbpRotate {
    GstVopsFilter filter;
    VopsLbp *plan; /* serves every plane that is not chroma: they have one shape */
} GstVopsLbpRotate;

typedef GstVopsFilterClass GstVopsLbpRotateClass;

G_DEFINE_TYPE(GstVopsLbpRotate, gst_vops_lbp_rotate, GST_VOPS_TYPE_FILTER)

static gboolean check_kernel_size(int side, GError **error)
{
    return side == 3 || side == 5 || side == 7 ||
           GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "%d is not 3, 5 or 7", side);
}

static const GEnumValue tie_breaks[] = {
    {VOPS_LBP_TIE_FIRST,
     "Try the turns of 0, 1, 3, 6, 2, 7, 5 and 4 steps in that order, and take the first.",
     "first"},
    {VOPS_LBP_TIE_INVARIANT,
     "Take the turn whose ring of pixels is smallest, so that all eight turns of a window give the "
     "same output.",
     "invariant"},
    {0},
};

static const GEnumValue outputs[] = {
    {VOPS_LBP_PIXELS, "Send the turned windows.", "pixels"},
    {VOPS_LBP_CODES, "Send each window's smallest code, as one 8-bit sample.", "codes"},
    {0},
};

#define FIELD(name) offsetof(Settings, name)

static const GstVopsProperty properties[] = {
    {"kernel-size", "The side of a window, in pixels. It must be 3, 5 or 7.", GST_VOPS_INT,
     FIELD(kernel_size), .initial = 3, .high = G_MAXINT, .check = check_kernel_size},
    {"stride",
     "The distance between windows, in pixels. With 0, it equals kernel-size, and the frame keeps "
     "its size.",
     GST_VOPS_INT, FIELD(stride), .high = VOPS_MAX_SIDE},
    {"padding",
     "How many pixels of zeros to add on each side before the frame is cut into windows.",
     GST_VOPS_INT, FIELD(padding), .high = VOPS_MAX_SIDE},
    {"tie-break", "Which turn to take when several give the smallest code.", GST_VOPS_ENUM,
     FIELD(tie_break), .values = tie_breaks},
    {"output", "What to send for each window.", GST_VOPS_ENUM, FIELD(output), .values = outputs},
    {0},
};

static int stride_of(const Settings *settings)
{
    return settings->stride ? settings->stride : settings->kernel_size;
}

static GstVopsTraits traits(gconstpointer data)
{
    const Settings *settings = data;
    const gboolean codes = settings->output == VOPS_LBP_CODES;
    return (GstVopsTraits){
        .changes_size = codes || settings->padding || stride_of(settings) != settings->kernel_size,
        .makes_bytes = codes,
        .content = GST_VOPS_CONTENT_PICTURE,
    };
}

static VopsLbpParams params_of(const Settings *settings, const GstVopsFormat *in)
{
    return (VopsLbpParams){
        .src = in->planes[0].shape,
        .kernel_size = settings->kernel_size,
        .stride = settings->stride,
        .padding = settings->padding,
        .tie_break = settings->tie_break,
        .output = settings->output,
        .alpha = in->planes[0].extra,
    };
}

static gboolean output_size(GstVopsFilter *filter, const GstVopsFormat *in, GstVopsSize *size,
                            GError **error)
{
    const VopsLbpParams params = params_of(gst_vops_settings_peek(filter), in);
    VopsShape shape;
    if (!gst_vops_check(vops_lbp_output_shape(&params, &shape), error))
        return FALSE;
    *size = (GstVopsSize){shape.width, shape.height};
    return TRUE;
}

/* Takes the middle of each window to the middle of its place in the output. */
static VopsMatrix matrix_of(const Settings *settings)
{
    const double place = settings->output == VOPS_LBP_CODES ? 1 : settings->kernel_size;
    const double scale = place / stride_of(settings);
    const double shift = (settings->padding - settings->kernel_size / 2.0) * scale + place / 2;
    return vops_matrix_then(vops_matrix_scale(scale, scale), vops_matrix_translate(shift, shift));
}

static gboolean configure(GstVopsFilter *filter, GError **error)
{
    GstVopsLbpRotate *self = (GstVopsLbpRotate *)filter;
    const Settings *settings = gst_vops_settings_peek(self);
    const VopsLbpParams params = params_of(settings, &filter->in.format);
    filter->move.matrix = matrix_of(settings);
    filter->mixes_rows = TRUE;
    GST_VOPS_DEBUG(self, "plan: turn windows of side %d, with a stride of %d", params.kernel_size,
                   params.stride);
    return gst_vops_check(vops_lbp_create(&self->plan, filter->backend.context, &params), error);
}

static void release(GstVopsFilter *filter)
{
    g_clear_pointer(&((GstVopsLbpRotate *)filter)->plan, vops_lbp_destroy);
}

static VopsStatus pass_chroma(GstVopsFilter *filter, int plane)
{
    const GstVopsMapper *in = &filter->in, *out = &filter->out;
    const int depth = out->planes[plane].shape.depth;
    if (in->format.width == out->format.width && in->format.height == out->format.height &&
        in->planes[plane].shape.depth == depth)
        return vops_copy(filter->backend.context, &in->planes[plane], &out->planes[plane]);
    const double neutral = 1 << (depth - 1);
    return vops_fill(filter->backend.context, (double[]){neutral, neutral}, &out->planes[plane]);
}

static gboolean process(GstVopsFilter *filter, GError **error)
{
    GstVopsLbpRotate *self = (GstVopsLbpRotate *)filter;
    VopsStatus status = VOPS_OK;
    for (int plane = 0; plane < filter->in.format.n_planes && status == VOPS_OK; plane++)
        status =
            filter->in.format.planes[plane].is_chroma
                ? pass_chroma(filter, plane)
                : vops_lbp_run(self->plan, &filter->in.planes[plane], &filter->out.planes[plane]);
    return gst_vops_check(status, error);
}

static void gst_vops_lbp_rotate_class_init(GstVopsLbpRotateClass *klass)
{
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "LBP rotation", "Filter/Effect/Video",
        "Rotates each window of a frame so that its local binary pattern is as small as possible.",
        GST_VOPS_AUTHOR);
    gst_vops_filter_install_moves(klass);
    gst_vops_settings_install(klass, properties, 0);
    klass->traits = traits;
    klass->output_size = output_size;
    klass->configure = configure;
    klass->release = release;
    klass->process = process;
}

static void gst_vops_lbp_rotate_init(GstVopsLbpRotate *self)
{
    gst_vops_settings_init(self, sizeof(Settings));
}
