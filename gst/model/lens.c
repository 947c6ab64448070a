/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/lens.h"

#include <string.h>

#include "model/grid.h"
#include "util/error.h"

/* The order of a pinhole's coefficients. A fisheye has four of its own. */
enum {
    K1,
    K2,
    P1,
    P2,
    K3,
    K4,
    K5,
    K6,
    S1,
    S2,
    S3,
    S4,
    TAU_X,
    TAU_Y
};

gboolean vops_camera_matrix_of(const double *numbers, gsize count, VopsMatrix *matrix,
                               GError **error)
{
    if (count != 4 && count != 9 && count != 12)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                             "it has %zu numbers. Give fx,fy,cx,cy, or the 3x3 matrix row by row",
                             count);
    if (count == 4)
        *matrix =
            (VopsMatrix){{{numbers[0], 0, numbers[2]}, {0, numbers[1], numbers[3]}, {0, 0, 1}}};
    for (gsize row = 0; count > 4 && row < 3; row++)
        memcpy(matrix->m[row], numbers + row * count / 3, sizeof matrix->m[row]);
    const double *last = matrix->m[2];
    if (last[0] != 0 || last[1] != 0 || last[2] != 1)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                             "its last row is %g,%g,%g, where a camera matrix has 0,0,1. Give it "
                             "row by row, as fx,0,cx,0,fy,cy,0,0,1",
                             last[0], last[1], last[2]);
    return (matrix->m[0][0] > 0 && matrix->m[1][1] > 0) ||
           GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                         "the focal lengths are %g and %g, and must be above 0", matrix->m[0][0],
                         matrix->m[1][1]);
}

gboolean vops_lens_set_distortion(VopsLens *lens, const double *numbers, gsize count,
                                  GError **error)
{
    const gboolean is_fisheye = lens->model == VOPS_LENS_FISHEYE;
    const gboolean fits_pinhole = count == 5 || count == 8 || count == 12 || count == 14;
    if (count != 0 && count != 4 && (is_fisheye || !fits_pinhole))
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "it has %zu coefficients, but %s", count,
                             is_fisheye
                                 ? "a fisheye lens has 4: k1,k2,k3,k4"
                                 : "a pinhole lens has 4, 5, 8, 12 or 14: k1,k2,p1,p2,k3,...");
    lens->count = (int)count;
    for (gsize i = 0; i < VOPS_MOST_COEFFICIENTS; i++)
        lens->coefficients[i] = i < count ? numbers[i] : 0;
    return TRUE;
}

void vops_lens_resize(VopsLens *lens, int width, int height)
{
    const double across = (double)width / lens->width, down = (double)height / lens->height;
    const VopsMatrix scale = {
        {{across, 0, (across - 1) / 2}, {0, down, (down - 1) / 2}, {0, 0, 1}}};
    lens->camera = vops_matrix_then(lens->camera, scale);
    lens->view = vops_matrix_then(lens->view, scale);
    lens->width = width;
    lens->height = height;
}

/* For a sensor that is not square to the lens's axis. */
static VopsMatrix tilt_of(const double *k)
{
    const double cx = cos(k[TAU_X]), sx = sin(k[TAU_X]), cy = cos(k[TAU_Y]), sy = sin(k[TAU_Y]);
    const VopsMatrix turn = vops_matrix_then((VopsMatrix){{{1, 0, 0}, {0, cx, sx}, {0, -sx, cx}}},
                                             (VopsMatrix){{{cy, 0, -sy}, {0, 1, 0}, {sy, 0, cy}}});
    const double(*m)[3] = turn.m;
    return vops_matrix_then(
        turn, (VopsMatrix){{{m[2][2], 0, -m[0][2]}, {0, m[2][2], -m[1][2]}, {0, 0, 1}}});
}

static VopsPoint through_pinhole(const double *k, VopsPoint ray)
{
    const double x = ray.x, y = ray.y, r2 = x * x + y * y;
    const double radial = (1 + r2 * (k[K1] + r2 * (k[K2] + r2 * k[K3]))) /
                          (1 + r2 * (k[K4] + r2 * (k[K5] + r2 * k[K6])));
    return (VopsPoint){
        x * radial + 2 * k[P1] * x * y + k[P2] * (r2 + 2 * x * x) + r2 * (k[S1] + r2 * k[S2]),
        y * radial + 2 * k[P2] * x * y + k[P1] * (r2 + 2 * y * y) + r2 * (k[S3] + r2 * k[S4])};
}

static VopsPoint through_fisheye(const double *k, VopsPoint ray)
{
    const double radius = hypot(ray.x, ray.y), angle = atan(radius), a2 = angle * angle;
    const double bent = angle * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3]))));
    const double scale = radius > 0 ? bent / radius : 1;
    return (VopsPoint){ray.x * scale, ray.y * scale};
}

GBytes *vops_lens_positions(const VopsLens *lens, int width, int height, GError **error)
{
    const VopsMatrix to_view = vops_matrix_then(lens->rotation, lens->view);
    VopsMatrix to_ray;
    if (!gst_vops_check(vops_matrix_invert(&to_view, &to_ray), error))
        return NULL;
    /* OpenCV's maps leave the camera's skew out. */
    VopsMatrix camera = lens->camera;
    camera.m[0][1] = camera.m[1][0] = 0;
    const VopsMatrix to_pixel = vops_matrix_then(tilt_of(lens->coefficients), camera);
    const gsize count = 2 * (gsize)width * height;
    float *positions = g_new(float, count), *position = positions;
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            const VopsPoint ray = vops_matrix_apply(&to_ray, (VopsPoint){x, y});
            const VopsPoint at =
                vops_matrix_apply(&to_pixel, lens->model == VOPS_LENS_FISHEYE
                                                 ? through_fisheye(lens->coefficients, ray)
                                                 : through_pinhole(lens->coefficients, ray));
            const gboolean is_in_front =
                to_ray.m[2][0] * x + to_ray.m[2][1] * y + to_ray.m[2][2] > 0;
            const gboolean is_seen =
                is_in_front && fabs(at.x) + fabs(at.y) < -VOPS_GRID_FAR_OUTSIDE;
            *position++ = is_seen ? (float)at.x : VOPS_GRID_FAR_OUTSIDE;
            *position++ = is_seen ? (float)at.y : VOPS_GRID_FAR_OUTSIDE;
        }
    }
    return g_bytes_new_take(positions, count * sizeof *positions);
}
