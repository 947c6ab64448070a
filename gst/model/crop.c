/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/crop.h"

#include <math.h>

#include "model/random.h"

enum {
    ATTEMPTS = 10,
};

static void keep_inside(double *start, double *length, int side)
{
    const double wanted = *length > 0 ? *length : side - *start;
    *length = CLAMP(wanted, 1, side);
    *start = CLAMP(*start, 0, side - *length);
}

VopsWindow vops_window_keep_inside(VopsWindow window, int width, int height)
{
    keep_inside(&window.x, &window.width, width);
    keep_inside(&window.y, &window.height, height);
    return window;
}

VopsWindow vops_window_inscribe(VopsWindow window, double shape, gboolean is_centred)
{
    const double width = MIN(window.width, window.height * shape);
    const double height = MIN(window.height, window.width / shape);
    const double share = is_centred ? 0.5 : 0;
    return (VopsWindow){window.x + share * (window.width - width),
                        window.y + share * (window.height - height), width, height};
}

static double draw_between(guint64 *state, double low, double high)
{
    return low + vops_random_share(state) * (high - low);
}

/* The largest crop in the middle whose ratio is within the range. */
static VopsRect central_crop(VopsRect area, const double *ratio)
{
    const double own = (double)area.width / area.height;
    const int width = own > ratio[1] ? MAX((int)rint(area.height * ratio[1]), 1) : area.width;
    const int height = own < ratio[0] ? MAX((int)rint(area.width / ratio[0]), 1) : area.height;
    return (VopsRect){area.x + (area.width - width) / 2, area.y + (area.height - height) / 2, width,
                      height};
}

VopsRect vops_crop_draw(VopsRect area, const double *scale, const double *ratio, guint64 seed,
                        const char *key)
{
    static const double usual_scale[] = {0.08, 1}, usual_ratio[] = {3.0 / 4, 4.0 / 3};
    scale = scale ? scale : usual_scale;
    ratio = ratio ? ratio : usual_ratio;
    /* With the key alone, a warp of the same seed would draw its angle from the crop's number. */
    g_autofree char *own_key = g_strconcat("crop:", key, NULL);
    guint64 state = vops_random_start(seed, own_key);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        const double pixels = draw_between(&state, scale[0], scale[1]) * area.width * area.height;
        const double shape = exp(draw_between(&state, log(ratio[0]), log(ratio[1])));
        const double width = rint(sqrt(pixels * shape)), height = rint(sqrt(pixels / shape));
        if (width >= 1 && width <= area.width && height >= 1 && height <= area.height) {
            const int y = (int)draw_between(&state, 0, area.height - height + 1);
            const int x = (int)draw_between(&state, 0, area.width - width + 1);
            return (VopsRect){area.x + x, area.y + y, (int)width, (int)height};
        }
    }
    return central_crop(area, ratio);
}
