/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/filter/fill.h"

#include "frame/colour.h"
#include "props/numberlist.h"
#include "util/error.h"

static GBytes *parse_fill(const char *text, GError **error)
{
    return gst_vops_parse_numbers(text, 1, VOPS_MAX_CHANNELS, "one grey value or R,G,B[,A]", error);
}

static const GEnumValue contents[] = {
    {GST_VOPS_CONTENT_AUTO, "Treat the frame as labels if its caps say labels=true.", "auto"},
    {GST_VOPS_CONTENT_PICTURE, "Treat the frame as a picture, whose pixels may be blended.",
     "picture"},
    {GST_VOPS_CONTENT_LABELS, "Treat the frame as class ids, which are never blended.", "labels"},
    {0},
};

static const GstVopsProperty properties[] = {
    {"content", "Whether the frame holds a picture or labels.", GST_VOPS_ENUM,
     offsetof(GstVopsFillSettings, content), .values = contents},
    {"fill",
     "The colour of output pixels that the input does not cover. Give one grey value, R,G,B or "
     "R,G,B,A, each from 0 to 255. For a tensor, give raw sample values. The default is opaque "
     "black.",
     GST_VOPS_TEXT, offsetof(GstVopsFillSettings, fill), .parse = parse_fill},
    {0},
};

void gst_vops_fill_install(gpointer element_class)
{
    gst_vops_filter_install_moves(element_class);
    gst_vops_settings_install(element_class, properties, 0);
}

gboolean gst_vops_filter_has_labels(GstVopsFilter *filter)
{
    const GstVopsFillSettings *settings = gst_vops_settings_peek(filter);
    if (settings->content == GST_VOPS_CONTENT_AUTO)
        return filter->in.format.is_labels;
    return settings->content == GST_VOPS_CONTENT_LABELS;
}

static gboolean check_range(const char *property, const double *values, gsize count, int top,
                            GError **error)
{
    for (gsize i = 0; i < count; i++)
        if (values[i] < 0 || values[i] > top)
            return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "%s: %g is outside 0..%d", property,
                                 values[i], top);
    return TRUE;
}

static gboolean fill_raw(double *fill, const VopsShape *shape, const char *property,
                         const double *given, gsize count, GError **error)
{
    if (count > 1 && count != (gsize)shape->channels)
        return GST_VOPS_FAIL(
            error, LIBRARY, SETTINGS,
            "%s: %zu values for a tensor of %d channels; give one, or one for each", property,
            count, shape->channels);
    for (int channel = 0; channel < shape->channels && count > 0; channel++)
        fill[channel] = given[channel % count];
    return shape->type == VOPS_F32 ||
           check_range(property, given, count, (1 << shape->depth) - 1, error);
}

gboolean gst_vops_fill_colour(GstVopsFilter *filter, double colour[4], GError **error)
{
    const GstVopsFillSettings *settings = gst_vops_settings_peek(filter);
    gsize count;
    const double *given = gst_vops_text_data(&settings->fill, sizeof *given, &count);
    if (count == 2 || count > 4)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                             "fill: %zu values, where video takes one grey value or R,G,B[,A]",
                             count);
    for (gsize i = 0; i < 3; i++)
        colour[i] = count > 0 ? given[i % count] / 255 : 0;
    colour[3] = count == 4 ? given[3] / 255 : 1;
    return check_range("fill", given, count, 255, error);
}

static gboolean fill_video(double *fill, GstVopsFilter *filter, int plane, GError **error)
{
    const GstVopsFormat *format = &filter->in.format;
    double colour[4];
    if (!gst_vops_fill_colour(filter, colour, error))
        return FALSE;
    gst_vops_colour_convert(colour, &format->video);
    for (int channel = 0; channel < format->planes[plane].shape.channels; channel++) {
        const int component = gst_vops_format_component(format, plane, channel);
        fill[channel] = component == GST_VOPS_PADDING ? 255 : colour[component];
    }
    return TRUE;
}

double *gst_vops_fill_samples(GstVopsFilter *filter, int plane, GError **error)
{
    const GstVopsFillSettings *settings = gst_vops_settings_peek(filter);
    const GstVopsFormat *format = &filter->in.format;
    const VopsShape *shape = &format->planes[plane].shape;
    gsize count;
    const double *given = gst_vops_text_data(&settings->fill, sizeof *given, &count);
    double *fill = g_new0(double, shape->channels);
    gboolean filled;
    /* Labels that are coded as colours take a colour. */
    if (gst_vops_filter_has_labels(filter) && (format->is_tensor || format->channels == 1))
        filled = fill_raw(fill, shape, "mask-fill", &(double){filter->label_fill}, 1, error);
    else if (format->is_tensor)
        filled = fill_raw(fill, shape, "fill", given, count, error);
    else
        filled = fill_video(fill, filter, plane, error);
    if (!filled)
        g_clear_pointer(&fill, g_free);
    return fill;
}
