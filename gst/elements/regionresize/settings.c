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
    {VOPS_RESIZE_BILINEAR, "Bilinear, or trilinear for a volume", "bilinear"},
    {VOPS_RESIZE_BICUBIC, "Bicubic: a = -0.5, or -0.75 without antialias", "bicubic"},
    {VOPS_RESIZE_LANCZOS, "Pillow's Lanczos, always antialiased", "lanczos"},
    {VOPS_RESIZE_AREA, "The mean of the pixels that an output touches, as in torch", "area"},
    {VOPS_RESIZE_NEAREST_EXACT, "The pixel under the output's centre", "nearest-exact"},
    {VOPS_RESIZE_NEAREST, "The pixel under the output's corner; only for parity", "nearest"},
    {0},
};

static const GEnumValue fits[] = {
    {VOPS_FIT_STRETCH, "Fill the output, changing the shape", "stretch"},
    {VOPS_FIT_LETTERBOX, "Keep the shape, and pad with the fill", "letterbox"},
    {VOPS_FIT_COVER, "Keep the shape, and crop what does not fit", "cover"},
    {0},
};

static const GEnumValue aligns[] = {
    {VOPS_ALIGN_CENTER, "Pad or crop both sides equally", "center"},
    {VOPS_ALIGN_TOP_LEFT, "Pad or crop only on the right or at the bottom", "top-left"},
    {0},
};

static const GEnumValue channel_orders[] = {
    {GST_VOPS_ORDER_RGB, "Red, green, blue", "rgb"},
    {GST_VOPS_ORDER_BGR, "Blue, green, red, as OpenCV has them", "bgr"},
    {0},
};

#define FIELD(name) offsetof(GstVopsResizeSettings, name)

static const GstVopsProperty properties[] = {
    {"width", "The output's width; 0 = from downstream's caps, else to keep the shape",
     GST_VOPS_INT, FIELD(width), .high = G_MAXINT},
    {"height", "The output's height; 0 = from downstream's caps, else to keep the shape",
     GST_VOPS_INT, FIELD(height), .high = G_MAXINT},
    {"method", "The filter", GST_VOPS_ENUM, FIELD(method), .values = gst_vops_resize_methods},
    {"antialias", "Widen the filter when shrinking", GST_VOPS_BOOLEAN, FIELD(antialias),
     .initial = TRUE},
    {"pillow-exact", "Give Pillow 12's very bytes, for 8-bit bilinear, bicubic and lanczos",
     GST_VOPS_BOOLEAN, FIELD(pillow_exact)},
    {"fit", "What to do when the output has another shape", GST_VOPS_ENUM, FIELD(fit),
     .values = fits},
    {"align", "Where the picture lies with fit=letterbox or fit=cover", GST_VOPS_ENUM, FIELD(align),
     .values = aligns},
    {"crop", "x,y,w,h in whole pixels, cut out first; any part outside the frame is the fill",
     GST_VOPS_TEXT, FIELD(crop), .parse = parse_crop},
    {"mean", "One number or R,G,B: a float tensor holds (value / 255 - mean) / std", GST_VOPS_TEXT,
     FIELD(mean), .parse = parse_mean},
    {"std", "One number or R,G,B: a float tensor holds (value / 255 - mean) / std", GST_VOPS_TEXT,
     FIELD(std), .parse = parse_std},
    {"channel-order", "The order of a tensor's channels. fill, mean and std are always R,G,B",
     GST_VOPS_ENUM, FIELD(channel_order), .values = channel_orders},
    {"crop-x", "The left edge of a crop that can move smoothly. It is kept inside the frame",
     GST_VOPS_DOUBLE, FIELD(window.x), GST_VOPS_CONTROLLABLE},
    {"crop-y", "The top edge of that crop", GST_VOPS_DOUBLE, FIELD(window.y),
     GST_VOPS_CONTROLLABLE},
    {"crop-width", "The width of that crop. With 0 it reaches the frame's right edge",
     GST_VOPS_DOUBLE, FIELD(window.width), GST_VOPS_CONTROLLABLE, .high = G_MAXINT},
    {"crop-height", "The height of that crop. With 0 it reaches the frame's bottom edge",
     GST_VOPS_DOUBLE, FIELD(window.height), GST_VOPS_CONTROLLABLE, .high = G_MAXINT},
    {"random-scale", "low,high: each frame gets a random crop with such a share of its area",
     GST_VOPS_TEXT, FIELD(random_scale), .parse = parse_shares},
    {"random-ratio", "low,high: each frame gets a random crop with such a ratio of width to height",
     GST_VOPS_TEXT, FIELD(random_ratio), .parse = parse_positive_range},
    {"seed", "With the frame's name, else its time, else its number, it decides the random crop",
     GST_VOPS_UINT64, FIELD(seed), GST_VOPS_CONTROLLABLE},
    {"depth",
     "The number of slices in the output of a volume; 0 = from downstream's caps, else as in the "
     "input",
     GST_VOPS_INT, FIELD(depth), GST_VOPS_FIXED, .high = VOPS_MAX_SIDE},
    {"per-region", "Give a buffer for each of the frame's boxes; needs both sizes",
     GST_VOPS_BOOLEAN, FIELD(per_region)},
    {"batch", "With per-region, give the crops of a frame as one tensor", GST_VOPS_BOOLEAN,
     FIELD(batch)},
    {"region-margin", "per-region: grow each side of a box by this share of its width or height",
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
