/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "api/private.h"
#include "model/spans.h"
#include "util/debug.h"

/* Applications give and get points as runs of doubles. */
G_STATIC_ASSERT(sizeof(VopsPoint) == 2 * sizeof(double));
G_STATIC_ASSERT(sizeof(VopsKeypoint) == 3 * sizeof(double));

G_DEFINE_BOXED_TYPE(VisionOpsDetection, visionops_detection, visionops_detection_ref,
                    visionops_detection_unref)

static VopsDetails copy_details(const VopsDetails *details)
{
    if (vops_details_are_empty(details))
        return (VopsDetails){0};
    g_autofree guint8 *packed = vops_details_pack(details);
    return vops_details_unpack(packed);
}

VisionOpsDetection *visionops_detection_of_box(const VopsBox *box, const VopsShapes *shapes,
                                               GArray *instances)
{
    VisionOpsDetection *detection = g_atomic_rc_box_new0(VisionOpsDetection);
    detection->box = *box;
    if (shapes) {
        detection->details = copy_details(&shapes->details);
        detection->info = shapes->info ? vops_data_set_info_ref(shapes->info) : NULL;
        detection->has_moved = shapes->has_moved;
    }
    if (box->instance && instances && instances->len > 0)
        detection->instances = g_array_ref(instances);
    return detection;
}

VopsShapes *visionops_detection_make_shapes(const VisionOpsDetection *detection)
{
    g_auto(VopsDetails) details = copy_details(&detection->details);
    VopsShapes *shapes =
        vops_shapes_new(&details, (VopsPoint){1, 1}, detection->info, detection->box.label);
    if (shapes)
        shapes->has_moved = detection->has_moved;
    return shapes;
}

VisionOpsDetection *visionops_detection_new(double x, double y, double width, double height)
{
    const VopsBox box = {x, y, width, height, .confidence = NAN, .id = VOPS_NO_ID};
    return visionops_detection_of_box(&box, NULL, NULL);
}

VisionOpsDetection *visionops_detection_ref(VisionOpsDetection *detection)
{
    return g_atomic_rc_box_acquire(detection);
}

static void clear_detection(gpointer data)
{
    VisionOpsDetection *detection = data;
    vops_details_clear(&detection->details);
    g_clear_pointer(&detection->info, vops_data_set_info_unref);
    visionops_detection_set_mask(detection, NULL);
}

void visionops_detection_unref(VisionOpsDetection *detection)
{
    g_atomic_rc_box_release_full(detection, clear_detection);
}

/**
 * visionops_detection_get_box:
 * @x: (out):
 * @y: (out):
 * @width: (out):
 * @height: (out):
 */
void visionops_detection_get_box(const VisionOpsDetection *detection, double *x, double *y,
                                 double *width, double *height)
{
    *x = detection->box.x;
    *y = detection->box.y;
    *width = detection->box.width;
    *height = detection->box.height;
}

/**
 * visionops_detection_get_label:
 *
 * Returns: (nullable):
 */
const char *visionops_detection_get_label(const VisionOpsDetection *detection)
{
    return g_quark_to_string(detection->box.label);
}

/**
 * visionops_detection_set_label:
 * @label: (nullable):
 */
void visionops_detection_set_label(VisionOpsDetection *detection, const char *label)
{
    detection->box.label = g_quark_from_string(label);
}

/**
 * visionops_detection_get_id:
 * @id: (out):
 */
gboolean visionops_detection_get_id(const VisionOpsDetection *detection, gint64 *id)
{
    *id = detection->box.id;
    return *id != VOPS_NO_ID;
}

void visionops_detection_set_id(VisionOpsDetection *detection, gint64 id)
{
    detection->box.id = id;
}

double visionops_detection_get_confidence(const VisionOpsDetection *detection)
{
    return detection->box.confidence;
}

void visionops_detection_set_confidence(VisionOpsDetection *detection, double confidence)
{
    detection->box.confidence = confidence;
}

/* points may be NULL. */
static const double *values_of(GArray *points, guint *n_values)
{
    *n_values = points ? points->len * (g_array_get_element_size(points) / sizeof(double)) : 0;
    return points ? (const double *)points->data : NULL;
}

/**
 * visionops_detection_get_keypoints:
 * @n_values: (out):
 *
 * Returns: (array length=n_values):
 */
const double *visionops_detection_get_keypoints(const VisionOpsDetection *detection,
                                                guint *n_values)
{
    return values_of(detection->details.keypoints, n_values);
}

/**
 * visionops_detection_set_keypoints:
 * @values: (array length=n_values):
 */
void visionops_detection_set_keypoints(VisionOpsDetection *detection, const double *values,
                                       guint n_values)
{
    g_return_if_fail(n_values % 3 == 0);
    /* The values may be the earlier keypoints themselves. */
    GArray *earlier = g_steal_pointer(&detection->details.keypoints);
    for (guint i = 0; i < n_values; i += 3)
        vops_details_add_keypoint(&detection->details,
                                  (VopsKeypoint){values[i], values[i + 1], values[i + 2]});
    g_clear_pointer(&earlier, g_array_unref);
}

guint visionops_detection_get_n_polygons(const VisionOpsDetection *detection)
{
    const GPtrArray *polygons = detection->details.outline.polygons;
    return polygons ? polygons->len : 0;
}

/**
 * visionops_detection_get_polygon:
 * @n_values: (out):
 *
 * Returns: (array length=n_values):
 */
const double *visionops_detection_get_polygon(const VisionOpsDetection *detection, guint index,
                                              guint *n_values)
{
    *n_values = 0;
    g_return_val_if_fail(index < visionops_detection_get_n_polygons(detection), NULL);
    return values_of(detection->details.outline.polygons->pdata[index], n_values);
}

/**
 * visionops_detection_add_polygon:
 * @values: (array length=n_values):
 */
void visionops_detection_add_polygon(VisionOpsDetection *detection, const double *values,
                                     guint n_values)
{
    g_return_if_fail(n_values >= 6 && n_values % 2 == 0);
    vops_details_add_polygon(&detection->details, (const VopsPoint *)values, n_values / 2);
}

/**
 * visionops_detection_get_corners:
 * @n_values: (out):
 *
 * Returns: (array length=n_values):
 */
const double *visionops_detection_get_corners(const VisionOpsDetection *detection, guint *n_values)
{
    *n_values = detection->details.is_oriented ? 8 : 0;
    return (const double *)detection->details.corners;
}

/**
 * visionops_detection_set_corners:
 * @values: (array length=n_values):
 */
void visionops_detection_set_corners(VisionOpsDetection *detection, const double *values,
                                     guint n_values)
{
    g_return_if_fail(n_values == 8);
    vops_details_set_corners(&detection->details, (const VopsPoint *)values);
}

static void mark_instance(const GstVopsMask *layer, guint instance, const VopsImage *marks)
{
    for (int y = 0; y < marks->shape.height; y++) {
        VopsIdRuns runs =
            vops_id_runs(&layer->image, layer->area, (VopsSpan){y, 0, marks->shape.width});
        while (vops_id_runs_next(&runs))
            if (runs.id == instance)
                vops_id_fill(marks, vops_id_row(marks, y), runs.span.left, runs.span.right, 1);
    }
}

/**
 * visionops_detection_get_mask:
 *
 * Returns: (transfer full) (nullable):
 */
VisionOpsArray *visionops_detection_get_mask(const VisionOpsDetection *detection)
{
    if (!detection->instances)
        return detection->mask ? visionops_array_ref(detection->mask) : NULL;
    const GstVopsMask *layers = (const GstVopsMask *)detection->instances->data;
    g_auto(GstVopsMask) marks = {0};
    gst_vops_mask_alloc(&marks, VOPS_U8, layers->area.width, layers->area.height);
    memset(marks.image.data, 0, g_bytes_get_size(marks.data));
    for (guint i = 0; i < detection->instances->len; i++)
        mark_instance(&layers[i], detection->box.instance, &marks.image);
    return visionops_array_of_mask(&marks);
}

/**
 * visionops_detection_set_mask:
 * @mask: (nullable):
 */
void visionops_detection_set_mask(VisionOpsDetection *detection, VisionOpsArray *mask)
{
    g_autoptr(VisionOpsArray) G_GNUC_UNUSED earlier = detection->mask;
    detection->mask = mask ? visionops_array_ref(mask) : NULL;
    g_clear_pointer(&detection->instances, g_array_unref);
}

guint visionops_detection_get_instance(const VisionOpsDetection *detection)
{
    return detection->box.instance;
}

static gboolean are_finite(const double *values, guint count)
{
    for (guint i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return FALSE;
    return TRUE;
}

static gboolean has_finite_points(const VisionOpsDetection *detection)
{
    guint count;
    const double *values = visionops_detection_get_keypoints(detection, &count);
    gboolean is_finite = are_finite(values, count);
    values = visionops_detection_get_corners(detection, &count);
    is_finite &= are_finite(values, count);
    for (guint i = 0; i < visionops_detection_get_n_polygons(detection); i++) {
        values = visionops_detection_get_polygon(detection, i, &count);
        is_finite &= are_finite(values, count);
    }
    return is_finite;
}

gboolean visionops_detection_check(const VisionOpsDetection *detection, GError **error)
{
    const VopsBox *box = &detection->box;
    if (!isfinite(box->x + box->width) || !isfinite(box->y + box->height) || box->width < 0 ||
        box->height < 0)
        return VISIONOPS_FAIL(error,
                              "The box is " GST_VOPS_BOX_FORMAT ". Its numbers must be finite, and "
                              "its size must not be negative.",
                              GST_VOPS_BOX_ARGS(*box));
    if (isinf(box->confidence))
        return VISIONOPS_FAIL(error, "The confidence is infinite.");
    if (box->label && !g_utf8_validate(g_quark_to_string(box->label), -1, NULL))
        return VISIONOPS_FAIL(error, "The label is not valid UTF-8.");
    return has_finite_points(detection) ||
           VISIONOPS_FAIL(error, "A keypoint or a corner has a number that is not finite.");
}
