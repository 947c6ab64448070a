/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/movebox.h"

#include "model/pixels.h"
#include "util/debug.h"

/* In pixels: less than this is round-off. */
static const double negligible = 1e-7;

typedef VopsExtent Extent;

typedef struct Homogeneous {
    double x, y, w;
} Homogeneous;

static const Extent nothing = {INFINITY, INFINITY, -INFINITY, -INFINITY};

GstVopsMove gst_vops_move_new(VopsMatrix matrix, int in_width, int in_height, int out_width,
                              int out_height)
{
    return (GstVopsMove){matrix,         in_width,   in_height,
                         out_width,      out_height, .visible = {0, 0, out_width, out_height},
                         .mask_fill = -1};
}

GstVopsMove gst_vops_move_none(int width, int height)
{
    return gst_vops_move_new(vops_matrix_identity(), width, height, width, height);
}

GstVopsMove gst_vops_move_stretch(int in_width, int in_height, int out_width, int out_height)
{
    return gst_vops_move_new(
        vops_matrix_scale((double)out_width / in_width, (double)out_height / in_height), in_width,
        in_height, out_width, out_height);
}

VopsRoute gst_vops_move_route(const GstVopsMove *move)
{
    return (VopsRoute){move->matrix, move->has_horizon, move->bends};
}

void gst_vops_move_set_route(GstVopsMove *move, const VopsRoute *route)
{
    move->matrix = route->matrix;
    move->has_horizon = route->has_horizon;
    move->bends = route->bends;
}

VopsMatrix gst_vops_move_roughly(const GstVopsMove *move)
{
    const VopsRoute route = gst_vops_move_route(move);
    return vops_route_roughly(&route);
}

GstVopsMove gst_vops_move_then(const GstVopsMove *move, VopsMatrix matrix, int out_width,
                               int out_height)
{
    VopsRoute route = gst_vops_move_route(move);
    vops_route_append(&route, matrix);
    GstVopsMove longer =
        gst_vops_move_new(matrix, move->in_width, move->in_height, out_width, out_height);
    gst_vops_move_set_route(&longer, &route);
    return longer;
}

VopsShapes *gst_vops_move_shapes(const GstVopsMove *move, const VopsShapes *shapes)
{
    const VopsRoute route = gst_vops_move_route(move);
    return vops_shapes_follow(shapes, &route, move->visible);
}

gboolean gst_vops_move_is_stretch(const GstVopsMove *move)
{
    const double(*m)[3] = move->matrix.m;
    const VopsPoint far =
        vops_matrix_apply(&move->matrix, (VopsPoint){move->in_width, move->in_height});
    return move->bends.count == 0 && vops_matrix_is_affine(&move->matrix) && m[0][1] == 0 &&
           m[1][0] == 0 && fabs(m[0][2]) + fabs(m[1][2]) < negligible &&
           fabs(far.x - move->out_width) + fabs(far.y - move->out_height) < negligible &&
           move->visible.width == move->out_width && move->visible.height == move->out_height;
}

gboolean gst_vops_move_is_idle(const GstVopsMove *move)
{
    return vops_matrix_is_identity(&move->matrix) && gst_vops_move_is_stretch(move) &&
           !move->one_region;
}

static Extent join(Extent a, Extent b)
{
    return (Extent){MIN(a.left, b.left), MIN(a.top, b.top), MAX(a.right, b.right),
                    MAX(a.bottom, b.bottom)};
}

static Extent include(Extent extent, Homogeneous point)
{
    const double x = point.x / point.w, y = point.y / point.w;
    return join(extent, (Extent){x, y, x, y});
}

static Extent clip(Extent extent, VopsRect to)
{
    const Extent part = {MAX(extent.left, to.x), MAX(extent.top, to.y),
                         MIN(extent.right, (double)to.x + to.width),
                         MIN(extent.bottom, (double)to.y + to.height)};
    return part.right - part.left > negligible && part.bottom - part.top > negligible ? part
                                                                                      : nothing;
}

static double area(Extent extent)
{
    return (extent.right - extent.left) * (extent.bottom - extent.top);
}

/* The part of a quadrangle that lies on one side (1 or -1) of the horizon. Where an edge crosses
 * the horizon it runs off to infinity, for which a point just short of it stands in. */
static Extent extent_on_side(const Homogeneous corners[4], double side)
{
    Extent extent = nothing;
    for (int i = 0; i < 4; i++) {
        const Homogeneous a = corners[i], b = corners[(i + 1) % 4];
        if (a.w * side > 0)
            extent = include(extent, a);
        if ((a.w * side > 0) != (b.w * side > 0)) {
            const double t = a.w / (a.w - b.w);
            extent = include(extent, (Homogeneous){a.x + t * (b.x - a.x), a.y + t * (b.y - a.y),
                                                   side * 1e-12 * fabs(a.w - b.w)});
        }
    }
    return extent;
}

static void find_bent_extents(const GstVopsMove *move, const VopsPoint corners[4], Extent *whole,
                              Extent *shown)
{
    const VopsRoute route = gst_vops_move_route(move);
    vops_route_extents(&route, corners, move->visible, whole, shown);
    *shown = clip(*shown, move->visible);
}

static void find_extents(const GstVopsMove *move, const VopsPoint corners[4], Extent *whole,
                         Extent *shown)
{
    const double(*m)[3] = move->matrix.m;
    Homogeneous moved[4];
    for (int i = 0; i < 4; i++)
        moved[i] = (Homogeneous){m[0][0] * corners[i].x + m[0][1] * corners[i].y + m[0][2],
                                 m[1][0] * corners[i].x + m[1][1] * corners[i].y + m[1][2],
                                 m[2][0] * corners[i].x + m[2][1] * corners[i].y + m[2][2]};
    const Extent near = extent_on_side(moved, 1);
    const Extent far = move->has_horizon ? nothing : extent_on_side(moved, -1);
    *whole = join(near, far);
    *shown = join(clip(near, move->visible), clip(far, move->visible));
}

gboolean gst_vops_move_corners(const GstVopsMove *move, const VopsPoint corners[4], VopsBox *box)
{
    Extent whole, shown;
    if (move->bends.count > 0)
        find_bent_extents(move, corners, &whole, &shown);
    else
        find_extents(move, corners, &whole, &shown);
    if (!(shown.left < shown.right) ||
        area(shown) < move->min_visibility * (1 - 1e-9) * area(whole))
        return FALSE;
    box->x = shown.left;
    box->y = shown.top;
    box->width = shown.right - shown.left;
    box->height = shown.bottom - shown.top;
    return TRUE;
}

gboolean gst_vops_move_box(const GstVopsMove *move, VopsBox *box)
{
    const double right = box->x + box->width, bottom = box->y + box->height;
    const VopsPoint corners[4] = {
        {box->x, box->y}, {right, box->y}, {right, bottom}, {box->x, bottom}};
    return gst_vops_move_corners(move, corners, box);
}

static gboolean is_partly_visible(GstVopsMove move, VopsBox box)
{
    move.min_visibility = 0;
    return gst_vops_move_box(&move, &box);
}

void gst_vops_log_dropped_box(gpointer element, const GstVopsMove *move, guint index,
                              const VopsBox *box)
{
    GST_VOPS_DEBUG(element, "dropped box %u, " GST_VOPS_BOX_FORMAT ", because %s", index,
                   GST_VOPS_BOX_ARGS(*box),
                   is_partly_visible(*move, *box)
                       ? "less of it is left than min-visibility asks for"
                       : "none of it is left in the picture");
}

VopsRect gst_vops_box_pixels(const VopsBox *box)
{
    const int far = G_MAXINT / 2;
    return vops_box_pixels(box, 1, (VopsRect){-far, -far, 2 * far, 2 * far});
}

VopsBox gst_vops_box_from_rect(VopsRect rect)
{
    return (VopsBox){rect.x, rect.y, rect.width, rect.height, .confidence = NAN, .id = VOPS_NO_ID};
}
