/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/filter/size.h"

#include "base/filter/encoders.h"
#include "util/error.h"

gboolean gst_vops_size_find(GstVopsFilter *filter, const GstVopsFormat *in, GstVopsSize fixed,
                            GstVopsSize *size, GError **error)
{
    if (!filter->traits.changes_size) {
        *size = (GstVopsSize){in->width, in->height};
        return TRUE;
    }
    *size = fixed;
    if (!GST_VOPS_FILTER_GET_CLASS(filter)->output_size(filter, in, size, error))
        return FALSE;
    const VopsShape shape = {.width = size->width, .height = size->height};
    if (gst_vops_check(vops_shape_check(&shape), error))
        return TRUE;
    g_prefix_error(error, "the output cannot be made: ");
    return FALSE;
}

void gst_vops_size_settle_aspect(GstVopsFilter *filter, const GstVopsFormat *in,
                                 GstStructure *fields)
{
    VopsRatio *aspect = &filter->wish.aspect;
    *aspect = (VopsRatio){0};
    if (!gst_structure_has_field(fields, GST_VOPS_ASPECT_FIELD))
        return;
    const VopsRatio own = in->aspect.numerator ? in->aspect : (VopsRatio){1, 1};
    gst_structure_fixate_field_nearest_fraction(fields, GST_VOPS_ASPECT_FIELD, own.numerator,
                                                own.denominator);
    *aspect = gst_vops_aspect_of(fields);
}

/* gst_structure_fixate_field_nearest_int does not keep to a range's step. */
static int nearest_allowed(const GstStructure *fields, const char *side, int length,
                           gboolean rounds_up)
{
    const GValue *allowed = gst_structure_get_value(fields, side);
    if (allowed && GST_VALUE_HOLDS_INT_RANGE(allowed)) {
        const gint64 step = gst_value_get_int_range_step(allowed);
        const gint64 rounded = (length + (rounds_up ? step - 1 : step / 2)) / step * step;
        return (int)CLAMP(rounded, gst_value_get_int_range_min(allowed),
                          gst_value_get_int_range_max(allowed));
    }
    g_autoptr(GstStructure) trial = gst_structure_copy(fields);
    gst_structure_fixate_field_nearest_int(trial, side, length);
    gst_structure_get_int(trial, side, &length);
    return length;
}

static void allow_only_even(GstStructure *fields, const char *side)
{
    g_auto(GValue) even = G_VALUE_INIT, common = G_VALUE_INIT;
    g_value_init(&even, GST_TYPE_INT_RANGE);
    gst_value_set_int_range_step(&even, 2, G_MAXINT - 1, 2);
    if (gst_value_intersect(&common, gst_structure_get_value(fields, side), &even))
        gst_structure_set_value(fields, side, &common);
}

static void suit_encoder(GstVopsFilter *filter, const GstVopsFormat *in, GstStructure *fields)
{
    const GstVopsPlane *chroma = &in->planes[in->n_planes - 1];
    if (!filter->traits.changes_size || chroma->subsampling_x == 1 ||
        !gst_vops_feeds_encoder_of_even_sizes(filter->parent.srcpad))
        return;
    allow_only_even(fields, "width");
    if (chroma->subsampling_y > 1)
        allow_only_even(fields, "height");
}

/* A side that downstream only bounds is fixed once the size passes that bound: first one side at a
 * time, which lets the other keep the shape, and at last both. */
static gboolean find_allowed_size(GstVopsFilter *filter, const GstVopsFormat *in,
                                  const GstStructure *fields, GstVopsSize *size, GError **error)
{
    const GstVopsSize fixed = filter->wish.fixed;
    const gboolean rounds_up = filter->traits.only_grows;
    GstVopsSize tried = fixed;
    for (int attempt = 0; gst_vops_size_find(filter, in, tried, size, error); attempt++) {
        if (attempt == 0)
            filter->wish.natural = *size;
        const GstVopsSize allowed = {nearest_allowed(fields, "width", size->width, rounds_up),
                                     nearest_allowed(fields, "height", size->height, rounds_up)};
        if (allowed.width == size->width && allowed.height == size->height)
            return TRUE;
        if (attempt == 3)
            return GST_VOPS_FAIL(error, CORE, NEGOTIATION,
                                 "the output is %dx%d, but downstream asks for %dx%d", size->width,
                                 size->height, allowed.width, allowed.height);
        if (attempt == 2)
            tried = allowed;
        else if (allowed.width != size->width)
            tried = (GstVopsSize){allowed.width, fixed.height};
        else
            tried = (GstVopsSize){fixed.width, allowed.height};
    }
    return FALSE;
}

gboolean gst_vops_size_settle_video(GstVopsFilter *filter, const GstVopsFormat *in,
                                    GstStructure *fields, GstVopsSize *size, GError **error)
{
    suit_encoder(filter, in, fields);
    filter->wish.fixed = (GstVopsSize){0};
    gst_structure_get_int(fields, "width", &filter->wish.fixed.width);
    gst_structure_get_int(fields, "height", &filter->wish.fixed.height);
    if (!find_allowed_size(filter, in, fields, size, error))
        return FALSE;
    gst_structure_set(fields, "width", G_TYPE_INT, size->width, "height", G_TYPE_INT, size->height,
                      NULL);
    return TRUE;
}
