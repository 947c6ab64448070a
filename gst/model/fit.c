/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/fit.h"

#include <glib.h>

VopsRatio vops_fit_widening(VopsRatio in, VopsRatio out)
{
    if (!out.numerator)
        return (VopsRatio){1, 1};
    gint64 above = (gint64)MAX(in.numerator, 1) * out.denominator;
    gint64 below = (gint64)MAX(in.denominator, 1) * out.numerator;
    while (MAX(above, below) > VOPS_MAX_SIDE) {
        above = (above + 1) / 2;
        below = (below + 1) / 2;
    }
    return (VopsRatio){(int)above, (int)below};
}

int vops_fit_side(int length, int numerator, int denominator)
{
    const gint64 side = (2 * (gint64)length * numerator + denominator) / (2 * (gint64)denominator);
    return (int)CLAMP(side, 1, G_MAXINT);
}

/* The largest part of outer that has the given shape. */
static VopsRect inscribe(VopsRect outer, int width, int height, VopsAlign align)
{
    VopsRect inner = outer;
    if ((gint64)width * outer.height >= (gint64)height * outer.width)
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
