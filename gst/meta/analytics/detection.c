/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Analytics detections as boxes. */
#include "meta/analytics/mtd.h"
#include "meta/movebox.h"
#include "model/polygon.h"

typedef struct Detection {
    VopsRect rect; /* before it is turned about its centre */
    float radians; /* clockwise */
    float confidence;
} Detection;

static Detection detection_of(GstAnalyticsODMtd *mtd)
{
    Detection found = {0};
    VopsRect *rect = &found.rect;
#if GST_VOPS_HAS_SEGMENTATION
    gst_analytics_od_mtd_get_oriented_location(mtd, &rect->x, &rect->y, &rect->width, &rect->height,
                                               &found.radians, &found.confidence);
#else
    gst_analytics_od_mtd_get_location(mtd, &rect->x, &rect->y, &rect->width, &rect->height,
                                      &found.confidence);
#endif
    return found;
}

gboolean gst_vops_analytics_corners(const GstVopsLink *link, VopsPoint corners[4])
{
    if (!link->relations)
        return FALSE;
    const Detection found = detection_of(&(GstAnalyticsMtd){link->detection, link->relations});
    if (found.radians == 0 || !isfinite(found.radians))
        return FALSE;
    const double across = found.rect.width / 2.0, down = found.rect.height / 2.0;
    const VopsMatrix place =
        vops_matrix_then(vops_matrix_rotate(found.radians * 180 / G_PI),
                         vops_matrix_translate(found.rect.x + across, found.rect.y + down));
    const VopsPoint upright[4] = {
        {-across, -down}, {across, -down}, {across, down}, {-across, down}};
    for (int i = 0; i < 4; i++)
        corners[i] = vops_matrix_apply(&place, upright[i]);
    return TRUE;
}

/* The envelope of the corners after the matrix. */
static VopsBox envelope(VopsMatrix matrix, const VopsPoint corners[4])
{
    const int far = G_MAXINT / 4;
    const GstVopsMove anywhere = {matrix, .visible = {-far, -far, 2 * far, 2 * far}};
    VopsBox box = VOPS_BARE_BOX;
    gst_vops_move_corners(&anywhere, corners, &box);
    return box;
}

static gboolean find_related(GstAnalyticsMtd *mtd, GstAnalyticsMtdType type, GstAnalyticsMtd *found)
{
    for (gpointer state = NULL;
         gst_analytics_relation_meta_iterate(mtd->meta, &state, type, found);)
        if (gst_vops_are_related(mtd->meta, mtd->id, found->id))
            return TRUE;
    return FALSE;
}

static GQuark likeliest_class(GstAnalyticsClsMtd *classes)
{
    const gsize count = gst_analytics_cls_mtd_get_length(classes);
    gsize best = 0;
    for (gsize i = 1; i < count; i++)
        if (gst_analytics_cls_mtd_get_level(classes, i) >
            gst_analytics_cls_mtd_get_level(classes, best))
            best = i;
    return count > 0 ? gst_analytics_cls_mtd_get_quark(classes, best) : 0;
}

static VopsBox box_of(const GstVopsLink *link)
{
    GstAnalyticsMtd mtd = {link->detection, link->relations}, related;
    const Detection found = detection_of(&mtd);
    VopsPoint corners[4];
    VopsBox box = gst_vops_analytics_corners(link, corners)
                      ? envelope(vops_matrix_identity(), corners)
                      : gst_vops_box_from_rect(found.rect);
    if (found.confidence >= 0)
        box.confidence = found.confidence;
    box.label = gst_analytics_od_mtd_get_obj_type(&mtd);
    if (!box.label && find_related(&mtd, gst_analytics_cls_mtd_get_mtd_type(), &related))
        box.label = likeliest_class(&related);
    guint64 track;
    GstClockTime first_seen, last_seen;
    gboolean is_lost;
    if (find_related(&mtd, gst_analytics_tracking_mtd_get_mtd_type(), &related) &&
        gst_analytics_tracking_mtd_get_info(&related, &track, &first_seen, &last_seen, &is_lost))
        box.id = (gint64)track;
    return box;
}

/* The most that an edge differs, counting only what is inside the frame. */
static double distance(const VopsBox *a, const VopsBox *b, int width, int height)
{
    const double edges[4][3] = {{a->x, b->x, width},
                                {a->y, b->y, height},
                                {a->x + a->width, b->x + b->width, width},
                                {a->y + a->height, b->y + b->height, height}};
    double most = 0;
    for (int i = 0; i < 4; i++)
        most = fmax(most,
                    fabs(CLAMP(edges[i][0], 0, edges[i][2]) - CLAMP(edges[i][1], 0, edges[i][2])));
    return most;
}

/* How far a box may lie from a detection and be the same object; negative if it cannot be. Ids do
 * not last through stock elements, which also round the two differently. */
static double leeway(const VopsBox *box, const GstVopsLink *link, const VopsBox *detected, guint id)
{
    if (link->relations)
        return -1;
    if (link->is_detection)
        return 2 + fmax(detected->width, detected->height) / 4;
    return link->roi && (box->label == detected->label || link->roi->id == (int)id) ? 1 : -1;
}

static void add_oriented_box(GstVopsRegions *regions, guint index)
{
    const GstVopsLink *link = &g_array_index(regions->links, GstVopsLink, index);
    VopsDetails details = {0};
    if (link->shapes || !gst_vops_analytics_corners(link, details.corners))
        return;
    details.is_oriented = TRUE;
    g_autoptr(VopsShapes) shapes = vops_shapes_new(&details, (VopsPoint){1, 1}, NULL, 0);
    gst_vops_regions_set_shapes(regions, index, shapes);
}

static void merge(GstVopsRegions *regions, guint n_earlier, GstVopsLink link, int width, int height)
{
    const VopsBox detected = box_of(&link);
    VopsBox *boxes = (VopsBox *)regions->boxes->data;
    GstVopsLink *links = (GstVopsLink *)regions->links->data;
    guint best = n_earlier;
    double least = INFINITY;
    for (guint i = 0; i < n_earlier; i++) {
        const double allowed = leeway(&boxes[i], &links[i], &detected, link.detection);
        const double apart = allowed < 0 ? INFINITY : distance(&boxes[i], &detected, width, height);
        /* Of two boxes in one place, the label tells. */
        const double cost = apart + (boxes[i].label != detected.label);
        if (apart <= allowed && cost < least) {
            best = i;
            least = cost;
        }
    }
    if (best == n_earlier) {
        gst_vops_regions_append(regions, &detected, link);
        add_oriented_box(regions, regions->boxes->len - 1);
        return;
    }
    link.roi = links[best].roi;
    link.origin = links[best].origin;
    link.shapes = links[best].shapes;
    links[best] = link;
    add_oriented_box(regions, best);
    if (detected.id != VOPS_NO_ID)
        boxes[best].id = detected.id;
    if (isnan(boxes[best].confidence))
        boxes[best].confidence = detected.confidence;
}

void gst_vops_analytics_read_boxes(GstVopsRegions *regions, GstBuffer *buffer, int width,
                                   int height)
{
    const guint n_earlier = regions->boxes->len;
    gpointer metas = NULL;
    for (GstAnalyticsRelationMeta *meta; (meta = gst_vops_relations_next(buffer, &metas));) {
        GstAnalyticsMtd mtd;
        for (gpointer state = NULL; gst_analytics_relation_meta_iterate(
                 meta, &state, gst_analytics_od_mtd_get_mtd_type(), &mtd);)
            merge(regions, n_earlier,
                  (GstVopsLink){.is_detection = TRUE, .relations = meta, .detection = mtd.id},
                  width > 0 ? width : G_MAXINT, height > 0 ? height : G_MAXINT);
    }
}

#if GST_VOPS_HAS_SEGMENTATION
/* Gives FALSE if a corner goes nowhere. */
static gboolean move_each(const GstVopsMove *move, VopsPoint corners[4])
{
    const VopsRoute route = gst_vops_move_route(move);
    double sum = 0;
    for (int i = 0; i < 4; i++) {
        corners[i] = vops_route_apply(&route, corners[i]);
        sum += corners[i].x + corners[i].y;
    }
    return isfinite(sum);
}

/* The least rectangle around the moved corners that runs along the moved width. It is not clipped,
 * as what is left of it would be no rectangle. */
static Detection turn(const VopsPoint moved[4])
{
    const VopsTurnedBox turned = vops_turned_box_around(moved);
    VopsBox box = {.width = round(turned.width), .height = round(turned.height)};
    box.x = turned.centre.x - box.width / 2;
    box.y = turned.centre.y - box.height / 2;
    /* Half a turn gives the same rectangle, and the library wants no negative angle. */
    const double radians = remainder(turned.radians, G_PI);
    const float angle = (float)(radians < 0 ? radians + 2 * G_PI : radians);
    return (Detection){gst_vops_box_pixels(&box), .radians = angle < 2 * G_PI ? angle : 0};
}
#endif

gboolean gst_vops_detection_add(GstAnalyticsRelationMeta *meta, const GstVopsLink *link,
                                const VopsBox *moved, G_GNUC_UNUSED const GstVopsMove *move,
                                GstAnalyticsMtd *added)
{
    GstAnalyticsMtd mtd = {link->detection, link->relations};
    const GQuark label = gst_analytics_od_mtd_get_obj_type(&mtd);
    const float confidence = detection_of(&mtd).confidence;
#if GST_VOPS_HAS_SEGMENTATION
    VopsPoint corners[4];
    if (gst_vops_analytics_corners(link, corners) && move_each(move, corners)) {
        const Detection to = turn(corners);
        return gst_analytics_relation_meta_add_oriented_od_mtd(meta, label, to.rect.x, to.rect.y,
                                                               to.rect.width, to.rect.height,
                                                               to.radians, confidence, added);
    }
#endif
    const VopsRect rect = gst_vops_box_pixels(moved);
    return gst_analytics_relation_meta_add_od_mtd(meta, label, rect.x, rect.y, rect.width,
                                                  rect.height, confidence, added);
}
