/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading and attaching a frame's detections. An application sees a mask for each object, while the
 * buffer holds the objects' numbers in layers of instance masks. */
#include "api/private.h"
#include "meta/movebox.h"
#include "model/spans.h"

/* An array of GstVopsMask, or NULL on failure. */
static GArray *read_instances(const VisionOpsFrame *frame, const GstVopsMove *move, GError **error)
{
    GError *stale = NULL;
    g_autoptr(GArray) layers =
        gst_vops_masks_read_own(frame->buffer, frame->width, frame->height, &stale);
    if (!visionops_pass_on(stale, error))
        return NULL;
    gst_vops_masks_keep_kind(layers, GST_VOPS_MASK_INSTANCE);
    for (guint i = 0; i < layers->len && !gst_vops_move_is_idle(move); i++) {
        GstVopsMask *layer = &g_array_index(layers, GstVopsMask, i);
        g_auto(GstVopsMask) unmoved = *layer;
        *layer = (GstVopsMask){0};
        if (!visionops_masks_flatten(&unmoved, 1, move, layer, error))
            return NULL;
    }
    return g_steal_pointer(&layers);
}

static GstVopsRegions *read_regions(const VisionOpsFrame *frame, const GstVopsMove *move,
                                    GError **error)
{
    GError *cause = NULL;
    g_autoptr(GstVopsRegions) regions =
        gst_vops_regions_read(frame->buffer, frame->width, frame->height, &cause);
    if (regions)
        gst_vops_regions_check(regions, &cause);
    if (!visionops_pass_on(cause, error))
        return NULL;
    return gst_vops_move_is_idle(move) ? g_steal_pointer(&regions)
                                       : gst_vops_regions_move(NULL, move, regions);
}

static guint highest_instance_of_boxes(const GstVopsRegions *regions)
{
    guint count, highest = 0;
    const VopsBox *boxes = gst_vops_regions_boxes(regions, &count);
    for (guint i = 0; i < count; i++)
        highest = MAX(highest, boxes[i].instance);
    return highest;
}

/**
 * visionops_frame_get_detections:
 *
 * Returns: (transfer container) (element-type VisionOpsDetection):
 */
GPtrArray *visionops_frame_get_detections(const VisionOpsFrame *frame,
                                          VisionOpsCoordinates coordinates, GError **error)
{
    GstVopsMove move;
    if (!visionops_frame_find_move(frame, 0, coordinates, &move, error))
        return NULL;
    g_autoptr(GstVopsRegions) regions = read_regions(frame, &move, error);
    if (!regions)
        return NULL;
    const gboolean has_masks = highest_instance_of_boxes(regions) > 0;
    g_autoptr(GArray) instances = has_masks ? read_instances(frame, &move, error) : NULL;
    if (has_masks && !instances)
        return NULL;
    guint count;
    const VopsBox *boxes = gst_vops_regions_boxes(regions, &count);
    GPtrArray *detections = g_ptr_array_new_full(count, (GDestroyNotify)visionops_detection_unref);
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(detections, visionops_detection_of_box(
                                        &boxes[i], gst_vops_regions_shapes(regions, i), instances));
    return detections;
}

/* The highest number that already means something in the frame's instance masks. */
static guint highest_instance(const VisionOpsFrame *frame)
{
    g_autoptr(GstVopsRegions) regions =
        gst_vops_regions_read(frame->buffer, frame->width, frame->height, NULL);
    int highest = regions ? (int)highest_instance_of_boxes(regions) : 0;
    g_autoptr(GError) stale = NULL;
    g_autoptr(GArray) layers =
        gst_vops_masks_read_own(frame->buffer, frame->width, frame->height, &stale);
    gst_vops_masks_keep_kind(layers, GST_VOPS_MASK_INSTANCE);
    for (guint i = 0; i < layers->len; i++) {
        const GstVopsMask *layer = &g_array_index(layers, GstVopsMask, i);
        const VopsImage *ids = &layer->image;
        highest = MAX(highest, layer->ignore_index);
        for (int y = 0; y < ids->shape.height; y++)
            for (int x = 0; x < ids->shape.width; x = vops_id_run_end(ids, x, y))
                highest = MAX(highest, vops_id_at(ids, x, y));
    }
    return highest;
}

static gboolean paint_object(VopsLayers *layers, const VisionOpsDetection *detection,
                             guint instance, GError **error)
{
    g_autoptr(VisionOpsArray) array = visionops_detection_get_mask(detection);
    g_auto(GstVopsMask) mask = {0};
    if (!visionops_array_to_mask(array, layers->width, layers->height, &mask, error))
        return FALSE;
    for (int y = 0; y < layers->height; y++) {
        VopsIdRuns runs = vops_id_runs(&mask.image, mask.area, (VopsSpan){y, 0, layers->width});
        while (vops_id_runs_next(&runs))
            for (int x = runs.span.left; runs.id != 0 && x < runs.span.right; x++)
                vops_layers_push_pixel(layers, (gsize)y * layers->width + x, instance);
    }
    return TRUE;
}

static gboolean has_mask(const VisionOpsDetection *detection)
{
    return detection->mask || detection->instances;
}

/* Makes the layers, if any detection has a mask. *instance is the number before the first one. */
static gboolean prepare_layers(const VisionOpsFrame *frame, VisionOpsDetection *const *detections,
                               guint count, VopsLayers *layers, guint *instance, GError **error)
{
    guint n_masks = 0;
    for (guint i = 0; i < count; i++)
        n_masks += has_mask(detections[i]);
    if (n_masks == 0)
        return TRUE;
    *instance = highest_instance(frame);
    const guint last = *instance + n_masks;
    if (last > G_MAXUINT16)
        return VISIONOPS_FAIL(error, "The frame would have %u object masks, past the limit of %d.",
                              last, G_MAXUINT16);
    vops_layers_init(layers, frame->width, frame->height, last > G_MAXUINT8 ? VOPS_U16 : VOPS_U8);
    vops_layers_add(layers);
    return TRUE;
}

/**
 * visionops_frame_attach_detections:
 * @detections: (array length=count):
 */
gboolean visionops_frame_attach_detections(VisionOpsFrame *frame,
                                           VisionOpsDetection *const *detections, guint count,
                                           GError **error)
{
    for (guint i = 0; i < count; i++)
        if (!detections[i])
            return VISIONOPS_FAIL(error, "Detection %u cannot be attached. It is NULL.", i);
    g_auto(VopsLayers) layers = {0};
    guint instance = 0;
    if (!visionops_frame_check_size(frame, error) ||
        !prepare_layers(frame, detections, count, &layers, &instance, error))
        return FALSE;
    g_autoptr(GArray) boxes = g_array_sized_new(FALSE, FALSE, sizeof(VopsBox), count);
    g_autoptr(GPtrArray) shapes = g_ptr_array_new_full(count, (GDestroyNotify)vops_shapes_unref);
    for (guint i = 0; i < count; i++) {
        VopsBox box = detections[i]->box;
        box.instance = has_mask(detections[i]) ? ++instance : 0;
        if (!visionops_detection_check(detections[i], error) ||
            (box.instance && !paint_object(&layers, detections[i], box.instance, error))) {
            g_prefix_error(error, "Detection %u cannot be attached. ", i);
            return FALSE;
        }
        g_array_append_val(boxes, box);
        g_ptr_array_add(shapes, visionops_detection_make_shapes(detections[i]));
    }
    GstBuffer *buffer = visionops_frame_make_writable(frame);
    GError *cause = NULL;
    if (gst_vops_regions_attach(buffer, frame->width, frame->height, (const VopsBox *)boxes->data,
                                (VopsShapes *const *)shapes->pdata, count, &cause) &&
        layers.planes)
        gst_vops_mask_attach_layers(&layers, buffer, frame->width, frame->height);
    return visionops_pass_on(cause, error);
}
