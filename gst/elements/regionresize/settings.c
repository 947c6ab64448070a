/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/regionresize/settings.h"

#include <math.h>

#include "props/numberlist.h"
#include "util/error.h"

static GBytes *parse_crop(const char *text, GError **error)
{
    const char *form = "x,y,w,h in whole pixels, with w and h above 0";
    g_autoptr(GBytes) bytes = gst_vops_parse_numbers(text, 4, 4, form, error);
    if (!bytes)
        return NULL;
    const double *number = g_bytes_get_data(bytes, NULL);
    for (int i = 0; i < 4; i++)
        if (number[i] != floor(number[i]) || fabs(number[i]) > GST_VOPS_FAR_OUT ||
            (i >= 2 && number[i] < 1))
            return gst_vops_parse_refuse(NULL, text, form, error);
    const VopsRect crop = {(int)number[0], (int)number[1], (int)number[2], (int)number[3]};
    if (!gst_vops_check(vops_shape_check(&(VopsShape){.width = crop.width, .height = crop.height}),
                        error))
        return NULL;
    return g_bytes_new(&crop, sizeof crop);
}

static GBytes *parse_mean(const char *text, GError **error)
{
    const char *form = "one number, or three for R,G,B";
    GBytes *bytes = gst_vops_parse_numbers(text, 1, 3, form, error);
    if (bytes && g_bytes_get_size(bytes) == 2 * sizeof(double))
        return gst_vops_parse_refuse(bytes, text, form, error);
    return bytes;
}

static GBytes *parse_std(const char *text, GError **error)
{
    GBytes *bytes = parse_mean(text, error);
    gsize size = 0;
    const double *std = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    for (gsize i = 0; i < size / sizeof *std; i++)
        if (std[i] <= 0)
            return gst_vops_parse_refuse(bytes, text, "above 0", error);
    return bytes;
}

static GBytes *parse_positive_range(const char *text, GError **error)
{
    const char *form = "low,high with the lower number first, and both above 0";
    GBytes *bytes = gst_vops_parse_numbers(text, 2, 2, form, error);
    const double *range = bytes ? g_bytes_get_data(bytes, NULL) : NULL;
    if (range && (range[0] <= 0 || range[0] > range[1]))
        return gst_vops_parse_refuse(bytes, text, form, error);
    return bytes;
}

static GBytes *parse_shares(const char *text, GError **error)
{
    GBytes *bytes = parse_positive_range(text, error);
    if (bytes && *(const double *)g_bytes_get_data(bytes, NULL) > 1)
        return gst_vops_parse_refuse(bytes, text, "shares of the area, such as 0.08,1", error);
    return bytes;
}

const GEnumValue gst_vops_resize_methods[] = {
    {VOPS_RESIZE_BILINEAR, "Use a bilinear filter, or a trilinear one for a volume.", "bilinear"},
    {VOPS_RESIZE_BICUBIC,
     "Use a bicubic filter. It has a = -0.5 with antialias, and a = -0.75 without.", "bicubic"},
    {VOPS_RESIZE_LANCZOS, "Use Pillow's Lanczos filter, which is always antialiased.", "lanczos"},
    {VOPS_RESIZE_AREA, "Average the input pixels that each output pixel touches, as torch does.",
     "area"},
    {VOPS_RESIZE_NEAREST_EXACT, "Take the input pixel under the centre of each output pixel.",
     "nearest-exact"},
    {VOPS_RESIZE_NEAREST,
     "Take the input pixel under the corner of each output pixel. Use this only to match libraries "
     "that do so.",
     "nearest"},
    {0},
};

static const GEnumValue fits[] = {
    {VOPS_FIT_STRETCH, "Stretch the picture to fill the output.", "stretch"},
    {VOPS_FIT_LETTERBOX, "Keep the aspect ratio, and pad with the colour that fill gives.",
     "letterbox"},
    {VOPS_FIT_COVER, "Keep the aspect ratio, and crop what does not fit.", "cover"},
    {0},
};

static const GEnumValue aligns[] = {
    {VOPS_ALIGN_CENTER, "Pad or crop both sides equally.", "center"},
    {VOPS_ALIGN_TOP_LEFT, "Pad or crop only on the right or at the bottom.", "top-left"},
    {0},
};

static const GEnumValue channel_orders[] = {
    {GST_VOPS_ORDER_RGB, "The order is red, green, blue.", "rgb"},
    {GST_VOPS_ORDER_BGR, "The order is blue, green, red, as in OpenCV.", "bgr"},
    {0},
};

#define FIELD(name) offsetof(GstVopsResizeSettings, name)

static const GstVopsProperty properties[] = {
    {"width",
     "The width of the output, in pixels. With 0, it comes from the caps downstream, or else is "
     "chosen to keep the aspect ratio.",
     GST_VOPS_INT, FIELD(width), .high = G_MAXINT},
    {"height",
     "The height of the output, in pixels. With 0, it comes from the caps downstream, or else is "
     "chosen to keep the aspect ratio.",
     GST_VOPS_INT, FIELD(height), .high = G_MAXINT},
    {"method", "The filter to resize with.", GST_VOPS_ENUM, FIELD(method),
     .values = gst_vops_resize_methods},
    {"antialias", "Widen the filter when shrinking, so that fine detail does not alias.",
     GST_VOPS_BOOLEAN, FIELD(antialias), .initial = TRUE},
    {"pillow-exact",
     "Give exactly the same bytes as Pillow 12. This applies to 8-bit samples with bilinear, "
     "bicubic or lanczos.",
     GST_VOPS_BOOLEAN, FIELD(pillow_exact)},
    {"fit", "What to do when the output's aspect ratio differs from the input's.", GST_VOPS_ENUM,
     FIELD(fit), .values = fits},
    {"align", "Where to place the picture with fit=letterbox or fit=cover.", GST_VOPS_ENUM,
     FIELD(align), .values = aligns},
    {"crop",
     "A rectangle to cut out before resizing, as x,y,w,h in whole pixels. Any part of it outside "
     "the frame gets the colour that fill gives.",
     GST_VOPS_TEXT, FIELD(crop), .parse = parse_crop},
    {"mean",
     "The mean that normalises a float tensor, as one number or R,G,B. The tensor holds (value / "
     "255 - mean) / std.",
     GST_VOPS_TEXT, FIELD(mean), .parse = parse_mean},
    {"std",
     "The standard deviation that normalises a float tensor, as one number or R,G,B. See mean for "
     "the formula.",
     GST_VOPS_TEXT, FIELD(std), .parse = parse_std},
    {"channel-order",
     "The order of a tensor's colour channels. Write fill, mean and std as R,G,B in either case.",
     GST_VOPS_ENUM, FIELD(channel_order), .values = channel_orders},
    {"crop-x",
     "The left edge of a crop that can move smoothly, in pixels. The crop is kept inside the "
     "frame.",
     GST_VOPS_DOUBLE, FIELD(window.x), GST_VOPS_CONTROLLABLE},
    {"crop-y", "The top edge of the crop that crop-x describes, in pixels.", GST_VOPS_DOUBLE,
     FIELD(window.y), GST_VOPS_CONTROLLABLE},
    {"crop-width",
     "The width of the crop that crop-x describes. With 0, it reaches the frame's right edge.",
     GST_VOPS_DOUBLE, FIELD(window.width), GST_VOPS_CONTROLLABLE, .high = G_MAXINT},
    {"crop-height",
     "The height of the crop that crop-x describes. With 0, it reaches the frame's bottom edge.",
     GST_VOPS_DOUBLE, FIELD(window.height), GST_VOPS_CONTROLLABLE, .high = G_MAXINT},
    {"random-scale",
     "Crop each frame at random. The crop's share of the frame's area is drawn from this range, "
     "written as low,high.",
     GST_VOPS_TEXT, FIELD(random_scale), .parse = parse_shares},
    {"random-ratio",
     "Crop each frame at random. The crop's ratio of width to height is drawn from this range, "
     "written as low,high.",
     GST_VOPS_TEXT, FIELD(random_ratio), .parse = parse_positive_range},
    {"seed",
     "The seed of the random crops. They also depend on the frame's name, or on its time or number "
     "if it has no name.",
     GST_VOPS_UINT64, FIELD(seed), GST_VOPS_CONTROLLABLE},
    {"depth",
     "The number of slices that a volume is resized to. With 0, it comes from the caps downstream, "
     "or else stays as it is.",
     GST_VOPS_INT, FIELD(depth), GST_VOPS_FIXED, .high = VOPS_MAX_SIDE},
    {"per-region",
     "Cut out each of the frame's boxes, and send it as a buffer of its own. This needs both width "
     "and height.",
     GST_VOPS_BOOLEAN, FIELD(per_region)},
    {"batch", "With per-region, send all the crops of a frame as one tensor.", GST_VOPS_BOOLEAN,
     FIELD(batch)},
    {"region-margin",
     "With per-region, move each side of a box outwards by this share of the box's width or "
     "height.",
     GST_VOPS_DOUBLE, FIELD(region_margin), GST_VOPS_CONTROLLABLE, .high = 100},
    {0},
};

void gst_vops_resize_settings_install(gpointer element_class)
{
    gst_vops_settings_install(element_class, properties, 0);
    gst_vops_fill_install(element_class);
}

gboolean gst_vops_resize_has_window(const GstVopsResizeSettings *settings)
{
    const VopsWindow *window = &settings->window;
    return window->x != 0 || window->y != 0 || window->width != 0 || window->height != 0;
}

gboolean gst_vops_resize_is_random(const GstVopsResizeSettings *settings)
{
    return settings->random_scale.text || settings->random_ratio.text;
}
