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
