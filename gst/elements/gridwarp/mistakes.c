/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/gridwarp/mistakes.h"

#include <math.h>

#include "util/error.h"

/* As a share of the frame's side. A lens's axis is seldom a tenth from the middle, and mixing up
 * 720p with 1080p moves it by a sixth or more. */
static const double most_off_centre = 0.15;

void gst_vops_warn_of_lens(gpointer element, const char *source, const VopsLens *lens,
                           const VopsGrid *grid)
{
    const double x = lens->camera.m[0][2], y = lens->camera.m[1][2];
    if (!lens->width && MAX(fabs((x + 0.5) / grid->in_width - 0.5),
                            fabs((y + 0.5) / grid->in_height - 0.5)) > most_off_centre)
        gst_vops_warn(
            element,
            "%s: the principal point %g,%g is far from the middle of the %dx%d frames, so "
            "the calibration may be for another resolution. Use a calibration file with "
            "the image_width and image_height that were calibrated",
            source, x, y, grid->in_width, grid->in_height);
    else if (!lens->names_model && lens->count == 4)
        gst_vops_warn(element,
                      "%s: it names no model, and has four coefficients as a fisheye's calibration "
                      "does. It is taken for a pinhole lens; set lens=fisheye or lens=pinhole",
                      source);
    else if (vops_grid_shows_mirror_image(grid))
        gst_vops_warn(element,
                      "%s: the lens's model turns back on itself in this view, so the output's "
                      "edges show a mirrored copy of the picture, and boxes grow to hold their "
                      "copies. Give new-camera-matrix longer focal lengths",
                      source);
}

static gboolean is_outside(const VopsGrid *grid, float x, float y)
{
    return x < -1 || y < -1 || x > (float)grid->in_width || y > (float)grid->in_height;
}

void gst_vops_warn_of_map(gpointer element, const VopsGrid *grid)
{
    const gsize count = (gsize)grid->width * grid->height;
    gsize negative = 0, beyond = 0, near_origin = 0, outside = 0, outside_if_swapped = 0;
    for (gsize i = 0; i < count; i++) {
        const float x = grid->positions[2 * i], y = grid->positions[2 * i + 1];
        negative += x < 0 || y < 0;
        outside += is_outside(grid, x, y);
        outside_if_swapped += is_outside(grid, y, x);
        beyond += x > (float)grid->in_width || y > (float)grid->in_height;
        near_origin +=
            4 * fabsf(x) < (float)grid->in_width && 4 * fabsf(y) < (float)grid->in_height;
    }
    if (near_origin == count && negative > count / 4)
        gst_vops_warn(
            element, "map-location: all positions lie around 0,0, as those of a flow or of torch's "
                     "grid_sample do. A map holds the x and y of a pixel of the input, as in "
                     "OpenCV's remap");
    else if (outside > 2 * outside_if_swapped && outside > outside_if_swapped + count / 10)
        gst_vops_warn(element,
                      "map-location: x and y seem to be swapped, because the positions would fit "
                      "the %dx%d frames much better the other way round. Save "
                      "np.dstack([map_x, map_y]), with x first",
                      grid->in_width, grid->in_height);
    /* A map that only shows the picture small leaves it on all four sides. */
    else if (beyond > count / 2 && negative < beyond / 4)
        gst_vops_warn(element,
                      "map-location: most positions lie to the right of the %dx%d frames or below "
                      "them, so the map may be for larger frames. A map is not scaled; put "
                      "regionresize before gridwarp",
                      grid->in_width, grid->in_height);
}
