/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Works out what the rows of a YOLO data set are. After the class, Ultralytics writes a box, a
 * polygon, four corners, or a box with keypoints. Then may come a confidence, and then a track. */
#include "formats/boxes/yolo_read.h"

enum {
    BOX = 4, /* values */
    QUAD = 8,
    SAMPLED_ROWS = 200,    /* for the tests of geometry */
    SAMPLED_CORNERS = 300, /* of each of them */
};

/* The body finds each in the variable row. */
#define FOR_EACH_ROW(set)                                                                          \
    for (const VopsYoloRow *row = (const VopsYoloRow *)(set)->rows->data,                          \
                           *end = row + (set)->rows->len;                                          \
         row < end; row++)

int vops_yolo_values_per_keypoint(VopsYoloTask task)
{
    return task == VOPS_YOLO_POSE ? 3 : task == VOPS_YOLO_POSE_XY ? 2 : 0;
}

/* How many values follow the shape, or -1 where the shape is any number of pairs. */
static int count_extras(const VopsYoloLayout *layout, const VopsYoloRow *row)
{
    const int rest = row->count - BOX;
    const int n_values = layout->n_keypoints * vops_yolo_values_per_keypoint(layout->task);
    if (n_values > 0)
        return rest < n_values && rest <= 2 ? rest : rest < n_values ? G_MAXINT : rest - n_values;
    if (layout->task == VOPS_YOLO_OBB)
        return row->count < QUAD ? G_MAXINT : row->count - QUAD;
    return layout->task == VOPS_YOLO_DETECT ? rest : layout->task == VOPS_YOLO_POSE ? rest % 3 : -1;
}

/* A tracker leaves out the id in frames where it has none, so that is decided for each row. */
VopsYoloParts vops_yolo_split(const VopsYoloLayout *layout, const VopsYoloRow *row)
{
    const gboolean may_be_track = layout->has_tracks && row->last >= 0 && row->count > BOX;
    int extras = count_extras(layout, row);
    if (extras < 0) {
        const gboolean is_odd = row->count % 2;
        extras = is_odd                                                             ? 1
                 : may_be_track && layout->confidence != VOPS_YOLO_CONFIDENCE_NEVER ? 2
                                                                                    : 0;
    }
    const gboolean has_track =
        may_be_track &&
        (extras == 2 || (extras == 1 && layout->confidence != VOPS_YOLO_CONFIDENCE_ALWAYS));
    if (extras - has_track > 1)
        return (VopsYoloParts){0};
    return (VopsYoloParts){row->count - extras, extras - has_track, has_track};
}

/* Before a box's id, a confidence makes six values. So does a triangle, but not in a set of boxes.
 */
static gboolean has_only_boxes_with_ids(const VopsYoloSet *set)
{
    gboolean has_id = FALSE;
    FOR_EACH_ROW (set) {
        if (row->count > BOX + 2 || (row->count == BOX + 2 && !row->ends_in_digits))
            return FALSE;
        has_id |= row->count == BOX + 2;
    }
    return has_id;
}

/* No share or confidence is a whole number above 1, so one such row shows that there are tracks. */
static void find_extras(const VopsYoloSet *set, VopsYoloLayout *layout)
{
    const VopsYoloExtras given = set->annotations->params.yolo_extras;
    gboolean with_confidence = given == VOPS_YOLO_EXTRAS_BOTH;
    gboolean without = given == VOPS_YOLO_EXTRAS_TRACK;
    if (given == VOPS_YOLO_EXTRAS_AUTO) {
        with_confidence = layout->task == VOPS_YOLO_AUTO && has_only_boxes_with_ids(set);
        gboolean has_percentages = FALSE;
        FOR_EACH_ROW (set) {
            const int extras = count_extras(layout, row);
            if (row->count == BOX || extras == 0)
                continue;
            const gboolean has_two = extras < 0 ? row->count % 2 == 0 : extras == 2;
            with_confidence |= has_two && (row->last > 1 || extras == 2);
            without |= !has_two && row->last > 1;
            has_percentages |= !has_two && row->last < 0 && row->values[row->count - 1] > 1;
        }
        without &= !has_percentages;
    }
    layout->has_tracks = with_confidence || without;
    layout->confidence = with_confidence == without ? VOPS_YOLO_CONFIDENCE_BY_ROW
                         : with_confidence          ? VOPS_YOLO_CONFIDENCE_ALWAYS
                                                    : VOPS_YOLO_CONFIDENCE_NEVER;
}

static VopsYoloLayout layout_for(const VopsYoloSet *set, VopsYoloTask task)
{
    VopsYoloLayout layout = {task};
    find_extras(set, &layout);
    return layout;
}

/* Whether the values make a box with keypoints in it. A model's unsure points may lie anywhere. */
static gboolean fits_in_box(const double *values, int count, int step)
{
    for (const double *point = values + BOX; point < values + count; point += step) {
        const gboolean is_placed = MIN(point[0], point[1]) >= 0 && MAX(point[0], point[1]) > 0 &&
                                   (step == 2 || point[2] == 0 || point[2] >= 0.5);
        if (is_placed && (fabs(point[0] - values[0]) > 0.6 * values[2] + 0.01 ||
                          fabs(point[1] - values[1]) > 0.6 * values[3] + 0.01))
            return FALSE;
    }
    return TRUE;
}

static double turn_of(VopsPoint a, VopsPoint b, VopsPoint c)
{
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

/* Keypoints that are joined as a polygon cross their own path, or enclose nothing. */
static gboolean is_tangled(const VopsPoint *corners, int count)
{
    const double tiny = 1e-12;
    gboolean is_flat = TRUE;
    for (int i = 0; i < MIN(count, SAMPLED_CORNERS); i++) {
        const VopsPoint a = corners[i], b = corners[(i + 1) % count];
        is_flat &= fabs(turn_of(corners[0], a, b)) < tiny;
        for (int j = 0; j + 1 < i; j++) {
            const VopsPoint c = corners[j], d = corners[j + 1];
            if (turn_of(a, b, c) * turn_of(a, b, d) < -tiny &&
                turn_of(c, d, a) * turn_of(c, d, b) < -tiny)
                return TRUE;
        }
    }
    return is_flat;
}

/* A box's size, if it is taken for the second corner of a polygon, lies far from the others. */
static gboolean has_stray_corner(const VopsPoint *corners, int count)
{
    VopsExtent others = VOPS_NO_EXTENT;
    for (int i = 0; i < count; i++)
        if (i != 1)
            vops_extent_include(&others, corners[i].x, corners[i].y);
    const double gap = MAX(MAX(others.left - corners[1].x, corners[1].x - others.right),
                           MAX(others.top - corners[1].y, corners[1].y - others.bottom));
    return count > 4 && gap > MAX(others.right - others.left, others.bottom - others.top) / 2;
}

typedef enum Evidence {
    NO_POSE,
    MAY_BE_POSE,
    LIKELY_POSE,
    SURE_POSE,
} Evidence;

/* Labels give each keypoint a visibility of 0, 1 or 2. */
static gboolean has_visibilities(const VopsYoloSet *set, const VopsYoloLayout *layout,
                                 gboolean *has_two)
{
    FOR_EACH_ROW (set) {
        const int count = vops_yolo_split(layout, row).n_shape;
        if (count == 0 || (count == BOX && row->count > BOX + 1))
            return FALSE;
        for (int i = BOX + 2; i < count; i += 3) {
            if (row->values[i] != 0 && row->values[i] != 1 && row->values[i] != 2)
                return FALSE;
            /* At the end of a row, a 2 may also be a track. */
            *has_two |= row->values[i] == 2 && i < row->count - 1;
        }
    }
    return TRUE;
}

/* The number of values in each row's shape, or 0 if they differ. */
static int common_length(const VopsYoloSet *set, const VopsYoloLayout *layout)
{
    const int count = vops_yolo_split(layout, (const VopsYoloRow *)set->rows->data).n_shape;
    FOR_EACH_ROW (set)
        if (vops_yolo_split(layout, row).n_shape != count)
            return 0;
    return count;
}

static Evidence weigh_pose(const VopsYoloSet *set, const VopsYoloLayout *layout)
{
    const int step = vops_yolo_values_per_keypoint(layout->task);
    gboolean has_two = FALSE;
    const gboolean has_flags = step == 3 && has_visibilities(set, layout, &has_two);
    if (has_flags && has_two)
        return SURE_POSE;
    const int count = common_length(set, layout), n_keypoints = (count - BOX) / step;
    const VopsYoloRow *rows = (const VopsYoloRow *)set->rows->data;
    if (n_keypoints < (has_flags && count == rows->count ? 1 : 2))
        return NO_POSE;
    const guint n_rows = MIN(set->rows->len, SAMPLED_ROWS);
    guint n_fitting = 0, n_unlike_polygons = 0;
    for (guint i = 0; i < n_rows; i++) {
        const VopsPoint *corners = (const VopsPoint *)rows[i].values;
        n_fitting += fits_in_box(rows[i].values, count, step);
        n_unlike_polygons += is_tangled(corners, count / 2) || has_stray_corner(corners, count / 2);
    }
    const gboolean fits = 10 * n_fitting >= 9 * n_rows;
    /* The more values are exactly 0, 1 or 2, the less likely is a polygon along the edges. */
    const int n_signs = fits + (n_keypoints > 2) + (rows->last == 2 && (fits || n_keypoints > 1));
    if (has_flags)
        return n_signs >= 2 ? SURE_POSE : n_signs == 1 ? LIKELY_POSE : MAY_BE_POSE;
    if (!fits)
        return NO_POSE;
    if (2 * n_unlike_polygons > n_rows)
        return LIKELY_POSE;
    return n_rows >= 3 && count > QUAD ? MAY_BE_POSE : NO_POSE;
}

/* A rectangle in pixels is a parallelogram in shares. Upright ones may as well be polygons. */
static gboolean has_oriented_boxes(const VopsYoloSet *set, const VopsYoloLayout *layout)
{
    if (common_length(set, layout) != QUAD)
        return FALSE;
    const double slack = 2e-3;
    guint n_regular = 0;
    gboolean is_slanted = FALSE;
    FOR_EACH_ROW (set) {
        const VopsPoint *p = (const VopsPoint *)row->values;
        n_regular += fabs(p[0].x + p[2].x - p[1].x - p[3].x) < slack &&
                     fabs(p[0].y + p[2].y - p[1].y - p[3].y) < slack;
        is_slanted |= p[0].x != p[1].x && p[0].y != p[1].y;
    }
    return is_slanted && 10 * (gsize)n_regular >= 9 * (gsize)set->rows->len;
}

static VopsYoloLayout guess_layout(const VopsYoloSet *set)
{
    VopsYoloLayout plain = layout_for(set, VOPS_YOLO_AUTO);
    const VopsYoloLayout poses[] = {layout_for(set, VOPS_YOLO_POSE),
                                    layout_for(set, VOPS_YOLO_POSE_XY)};
    const Evidence evidence[] = {weigh_pose(set, &poses[0]), weigh_pose(set, &poses[1])};
    const int best = evidence[1] > evidence[0];
    if (evidence[best] == SURE_POSE)
        return poses[best];
    plain.task = has_oriented_boxes(set, &plain) ? VOPS_YOLO_OBB : VOPS_YOLO_SEGMENT;
    if (plain.task == VOPS_YOLO_SEGMENT && common_length(set, &plain) == QUAD &&
        evidence[best] != LIKELY_POSE)
        vops_annotations_warn(
            set->annotations, 0,
            "every row has four corners, so the rows may be polygons or oriented boxes. They are "
            "read as polygons. To say which is right, set yolo-task=segment or yolo-task=obb");
    if (plain.task == VOPS_YOLO_OBB || evidence[best] == NO_POSE)
        return plain;
    vops_annotations_warn(
        set->annotations, 0,
        "its rows may be polygons, or boxes with keypoints. They are read as %s. To say which is "
        "right, set yolo-task=segment or yolo-task=%s, or give a data.yaml with kpt_shape",
        evidence[best] == LIKELY_POSE ? "keypoints" : "polygons", best ? "pose-xy" : "pose");
    return evidence[best] == LIKELY_POSE ? poses[best] : plain;
}

/* Tracks count from 1 in Ultralytics and from 0 in CVAT, so one or two objects never reach 2. No
 * picture has a track twice. */
static gboolean may_be_few_tracks(const VopsYoloSet *set)
{
    const VopsAnnotated *last_frame_of[2] = {NULL};
    FOR_EACH_ROW (set) {
        if (row->last < 0 || row->last > 1 || !row->ends_in_digits || row->count == BOX ||
            last_frame_of[row->last] == row->frame || count_extras(&set->layout, row) == 0)
            return FALSE;
        last_frame_of[row->last] = row->frame;
    }
    return set->rows->len > 1;
}

void vops_yolo_set_choose_layout(VopsYoloSet *set)
{
    if (set->rows->len == 0)
        return;
    if (set->layout.task == VOPS_YOLO_AUTO)
        set->layout = guess_layout(set);
    else
        find_extras(set, &set->layout);
    if (set->annotations->params.yolo_extras == VOPS_YOLO_EXTRAS_AUTO && !set->layout.has_tracks &&
        may_be_few_tracks(set))
        vops_annotations_warn(set->annotations, 0,
                              "every row ends in 0 or 1, which may be a track id but is not read "
                              "as one; set yolo-extras to say what follows the shape");
}
