/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "frame/modelshape.h"

#include "util/error.h"

char *gst_vops_model_shape_text(const GstVopsModelShape *shape)
{
    GString *text = g_string_new(gst_vops_tensor_type_name(shape->type));
    for (int i = 0; i < shape->rank; i++) {
        g_string_append(text, i == 0 ? " [" : ", ");
        if (shape->sides[i] < 0)
            g_string_append_c(text, '?');
        else
            g_string_append_printf(text, "%" G_GINT64_FORMAT, shape->sides[i]);
    }
    g_string_append_c(text, ']');
    return g_string_free(text, FALSE);
}

GstVopsTensor gst_vops_model_shape_tensor(const GstVopsModelShape *shape,
                                          GstVopsTensorLayout layout)
{
    int sides[GST_VOPS_MODEL_MAX_RANK] = {1, 1, 1, 1};
    for (int i = 0; i < shape->rank; i++) {
        const int64_t side = shape->sides[i];
        sides[GST_VOPS_MODEL_MAX_RANK - shape->rank + i] = side > 0 && side <= G_MAXINT ? side : 0;
    }
    return layout == GST_VOPS_LAYOUT_HWC
               ? (GstVopsTensor){shape->type, layout, sides[2], sides[1], sides[3], sides[0]}
               : (GstVopsTensor){shape->type, layout, sides[3], sides[2], sides[1], sides[0]};
}

/* Whether out has the proportions of in, to within the rounding of a strided layer. */
static gboolean has_proportions_of(const GstVopsTensor *out, const GstVopsTensor *in)
{
    const gint64 skew = (gint64)out->width * in->height - (gint64)out->height * in->width;
    return ABS(skew) <= MAX(in->width, in->height);
}

/* Most models keep their input's layout. One that changes it shows that by its proportions. */
static GstVopsTensorLayout find_output_layout(const GstVopsModelShape *output,
                                              const GstVopsTensor *in)
{
    const GstVopsTensorLayout other =
        in->layout == GST_VOPS_LAYOUT_CHW ? GST_VOPS_LAYOUT_HWC : GST_VOPS_LAYOUT_CHW;
    const GstVopsTensor kept = gst_vops_model_shape_tensor(output, in->layout),
                        changed = gst_vops_model_shape_tensor(output, other);
    return !has_proportions_of(&kept, in) && has_proportions_of(&changed, in) ? other : in->layout;
}

gboolean gst_vops_model_output_tensor(const GstVopsModelShape *output, GstVopsTensorLayout layout,
                                      const GstVopsTensor *in, GstVopsTensor *out, GError **error)
{
    const int64_t *sides = output->sides;
    GstVopsModelShape full = *output;
    if (output->rank < 3) {
        /* A classifier's scores are the channels of one pixel. */
        const int64_t batch = output->rank == 2 ? sides[0] : 1;
        full = (GstVopsModelShape){output->type, 4, {batch, sides[output->rank - 1], 1, 1}};
        layout = GST_VOPS_LAYOUT_CHW;
    } else if (output->rank == 3 && sides[0] == in->batch) {
        /* An argmax inside the model has removed the channels' axis. */
        full = (GstVopsModelShape){output->type, 4, {sides[0], 1, sides[1], sides[2]}};
        layout = GST_VOPS_LAYOUT_CHW;
    }
    *out = gst_vops_model_shape_tensor(
        &full, layout == GST_VOPS_LAYOUT_AUTO ? find_output_layout(&full, in) : layout);
    if (out->width && out->height && out->channels && out->batch)
        return TRUE;
    g_autofree char *text = gst_vops_model_shape_text(output);
    return GST_VOPS_FAIL(error, STREAM, FORMAT,
                         "the model's output is %s, but a tensor's sides are from 1 to %d", text,
                         G_MAXINT);
}
