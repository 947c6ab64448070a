/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <limits.h>
#include <visionops/fit.h>

int vops_fit_side(int length, int numerator, int denominator)
{
    const int64_t side =
        (2 * (int64_t)length * numerator + denominator) / (2 * (int64_t)denominator);
    return side < 1 ? 1 : side > INT_MAX ? INT_MAX : (int)side;
}

/* The largest part of outer that has the given shape. */
static VopsRect inscribe(VopsRect outer, int width, int height, VopsAlign align)
{
    VopsRect inner = outer;
    if ((int64_t)width * outer.height >= (int64_t)height * outer.width)
        inner.height = vops_fit_side(height, outer.width, width);
    else
        inner.width = vops_fit_side(width, outer.height, height);
    if (align == VOPS_ALIGN_TOP_LEFT)
        return inner;
    inner.x += (outer.width - inner.width) / 2;
    inner.y += (outer.height - inner.height) / 2;
    return inner;
}

VopsPlacement vops_fit_place(VopsFit fit, VopsAlign align, VopsRect crop, VopsRatio widening,
                             int width, int height, int step_x, int step_y)
{
    VopsPlacement placement = {crop, {0, 0, width, height}};
    if (fit == VOPS_FIT_COVER)
        placement.from =
            inscribe(crop, width * widening.denominator, height * widening.numerator, align);
    if (fit == VOPS_FIT_LETTERBOX) {
        placement.to = inscribe(placement.to, crop.width * widening.numerator,
                                crop.height * widening.denominator, align);
        placement.to.x -= placement.to.x % step_x;
        placement.to.y -= placement.to.y % step_y;
    }
    return placement;
}

VopsMatrix vops_placement_matrix(const VopsPlacement *placement)
{
    const VopsRect from = placement->from, to = placement->to;
    const VopsMatrix scale =
        vops_matrix_scale((double)to.width / from.width, (double)to.height / from.height);
    return vops_matrix_then(vops_matrix_then(vops_matrix_translate(-from.x, -from.y), scale),
                            vops_matrix_translate(to.x, to.y));
}
