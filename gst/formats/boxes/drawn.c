/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/drawn.h"

/* The polygon lies within 0.12% of the radius of a circle, and touches all four sides of its box.
 */
enum {
    ELLIPSE_CORNERS = 64
};

void vops_drawn_ellipse(VopsDetails *details, VopsPoint centre, VopsPoint radii, double degrees)
{
    const double sine = sin(degrees * G_PI / 180), cosine = cos(degrees * G_PI / 180);
    VopsPoint corners[ELLIPSE_CORNERS];
    for (int i = 0; i < ELLIPSE_CORNERS; i++) {
        const double angle = 2 * G_PI * i / ELLIPSE_CORNERS;
        const double x = radii.x * cos(angle), y = radii.y * sin(angle);
        corners[i] =
            (VopsPoint){centre.x + x * cosine - y * sine, centre.y + x * sine + y * cosine};
    }
    vops_details_add_polygon(details, corners, ELLIPSE_CORNERS);
}

guint vops_drawn_keypoint_place(VopsSkeleton *skeleton, const char *name)
{
    guint place;
    if (skeleton->names &&
        g_ptr_array_find_with_equal_func(skeleton->names, name, g_str_equal, &place))
        return place;
    vops_skeleton_add_name(skeleton, name);
    return skeleton->names->len - 1;
}

void vops_drawn_set_keypoint(VopsDetails *details, guint place, VopsKeypoint keypoint)
{
    while (!details->keypoints || details->keypoints->len <= place)
        vops_details_add_keypoint(details, (VopsKeypoint){.visibility = VOPS_KEYPOINT_ABSENT});
    g_array_index(details->keypoints, VopsKeypoint, place) = keypoint;
}

/* A brush may reach a little over the edge. */
gboolean vops_drawn_check_patch(const VopsAnnotated *frame, const double sides[4], VopsRect *patch,
                                GError **error)
{
    if (MIN(frame->width, frame->height) < 1 || MAX(frame->width, frame->height) > VOPS_MAX_SIDE ||
        (gint64)frame->width * frame->height > VOPS_MAX_PIXELS)
        return VOPS_FILE_FAIL(error,
                              "a mask needs the picture's width and height, within the limits of "
                              "%d a side and %d pixels",
                              VOPS_MAX_SIDE, VOPS_MAX_PIXELS);
    const int slack = 2;
    if (!(MIN(sides[0], sides[1]) >= -slack && MIN(sides[2], sides[3]) >= 1 &&
          sides[0] + sides[2] <= frame->width + slack &&
          sides[1] + sides[3] <= frame->height + slack))
        return VOPS_FILE_FAIL(error, "the mask does not lie on the picture of %dx%d", frame->width,
                              frame->height);
    *patch = (VopsRect){(int)sides[0], (int)sides[1], (int)sides[2], (int)sides[3]};
    return TRUE;
}

void vops_drawn_mask(VopsDetails *details, const VopsAnnotated *frame, VopsRect patch,
                     const guint8 *pixels)
{
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(guint32));
    guint32 covered = 0; /* pixels, up to the end of the last run inside the object */
    for (int x = MAX(patch.x, 0); x < MIN(patch.x + patch.width, frame->width); x++) {
        for (int y = MAX(patch.y, 0); y < MIN(patch.y + patch.height, frame->height); y++) {
            if (!pixels[(gsize)(y - patch.y) * patch.width + (x - patch.x)])
                continue;
            const guint32 place = (guint32)x * frame->height + y;
            if (runs->len > 0 && place == covered)
                g_array_index(runs, guint32, runs->len - 1)++;
            else
                g_array_append_vals(runs, (guint32[]){place - covered, 1}, 2);
            covered = place + 1;
        }
    }
    const guint32 rest = (guint32)frame->width * frame->height - covered;
    if (rest > 0)
        g_array_append_val(runs, rest);
    details->outline = (VopsOutline){.runs = runs, .height = frame->height};
}
