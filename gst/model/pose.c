/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/pose.h"

#include <math.h>

#include "model/random.h"

/* Less than this from a whole number is round-off. */
#define SLACK 1e-6

/* Uses up a number even with no range, so that setting one range leaves the other draws alone. */
static double draw(guint64 *state, const double *range, double otherwise)
{
    const double share = vops_random_share(state);
    return range ? range[0] + share * (range[1] - range[0]) : otherwise;
}

VopsPose vops_pose_draw(VopsPose pose, const VopsPoseRanges *ranges, guint64 seed, const char *key)
{
    guint64 state = vops_random_start(seed, key);
    pose.angle += draw(&state, ranges->angle, 0);
    pose.scale *= draw(&state, ranges->scale, 1);
    pose.translate_x += draw(&state, ranges->translate, 0);
    pose.translate_y += draw(&state, ranges->translate, 0);
    pose.shear_x += draw(&state, ranges->shear, 0);
    pose.shear_y += draw(&state, ranges->shear, 0);
    if (draw(&state, (const double[]){0, 1}, 0) < ranges->flip)
        pose.flip ^= VOPS_FLIP_HORIZONTAL;
    return pose;
}

static VopsMatrix flip_matrix(VopsFlip flip, int width, int height)
{
    const gboolean across = flip & VOPS_FLIP_HORIZONTAL, down = flip & VOPS_FLIP_VERTICAL;
    return vops_matrix_then(vops_matrix_scale(across ? -1 : 1, down ? -1 : 1),
                            vops_matrix_translate(across ? width : 0, down ? height : 0));
}

/* Infinite at a right angle, where tan() would give a large finite number. */
static double slope(double degrees)
{
    const VopsMatrix turn = vops_matrix_rotate(degrees);
    return turn.m[1][0] / turn.m[0][0];
}

VopsMatrix vops_pose_matrix(const VopsPose *pose, int width, int height, VopsPoint centre)
{
    const VopsMatrix steps[] = {
        vops_matrix_translate(-centre.x, -centre.y),
        {{{1, -slope(pose->shear_x), 0}, {0, 1, 0}, {0, 0, 1}}},
        {{{1, 0, 0}, {-slope(pose->shear_y), 1, 0}, {0, 0, 1}}},
        vops_matrix_rotate(pose->angle),
        vops_matrix_scale(pose->scale, pose->scale),
        vops_matrix_translate(centre.x, centre.y),
        vops_matrix_translate(pose->translate_x, pose->translate_y),
    };
    VopsMatrix matrix = flip_matrix(pose->flip, width, height);
    for (gsize i = 0; i < G_N_ELEMENTS(steps); i++)
        matrix = vops_matrix_then(matrix, steps[i]);
    return matrix;
}

/* A whole length stays as it is, so that a quarter turn of any frame is lossless. */
static double whole_length(double low, double high)
{
    const double length = round(high - low);
    return fabs(high - low - length) < SLACK ? MAX(length, 1)
                                             : ceil(high - SLACK) - floor(low + SLACK);
}

gboolean vops_warped_extent(const VopsMatrix *matrix, int width, int height, VopsPoint *size,
                            VopsPoint *middle)
{
    VopsPoint low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};
    const double *depth = matrix->m[2];
    for (int i = 0; i < 4; i++) {
        const VopsPoint corner = {i & 1 ? width : 0, i & 2 ? height : 0};
        if (!((depth[0] * corner.x + depth[1] * corner.y + depth[2]) * depth[2] > 0))
            return FALSE;
        const VopsPoint moved = vops_matrix_apply(matrix, corner);
        low = (VopsPoint){fmin(low.x, moved.x), fmin(low.y, moved.y)};
        high = (VopsPoint){fmax(high.x, moved.x), fmax(high.y, moved.y)};
    }
    *size = (VopsPoint){whole_length(low.x, high.x), whole_length(low.y, high.y)};
    *middle = (VopsPoint){(low.x + high.x) / 2, (low.y + high.y) / 2};
    return TRUE;
}
