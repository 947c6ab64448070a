/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame itself, its way back to the source, and the probe that makes frames. */
#include "api/private.h"
#include "meta/movebox.h"
#include "meta/register.h"

G_DEFINE_BOXED_TYPE(VisionOpsFrame, visionops_frame, visionops_frame_ref, visionops_frame_unref)

gboolean visionops_pass_on(GError *cause, GError **error)
{
    g_autoptr(GError) owned = cause;
    return !owned || VISIONOPS_FAIL(error, "%s", owned->message);
}

/**
 * visionops_frame_new:
 * @buffer: (transfer full):
 * @caps: (nullable):
 */
VisionOpsFrame *visionops_frame_new(GstBuffer *buffer, const GstCaps *caps)
{
    g_return_val_if_fail(GST_IS_BUFFER(buffer), NULL);
    gst_vops_metas_register();
    VisionOpsFrame *frame = g_atomic_rc_box_new0(VisionOpsFrame);
    frame->buffer = buffer;
    int width, height;
    if (caps && gst_caps_get_size(caps) == 1 &&
        gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &width, "height",
                          G_TYPE_INT, &height, NULL))
        visionops_frame_set_size(frame, width, height);
    return frame;
}

VisionOpsFrame *visionops_frame_ref(VisionOpsFrame *frame)
{
    return g_atomic_rc_box_acquire(frame);
}

static void clear_frame(gpointer frame)
{
    gst_buffer_unref(((VisionOpsFrame *)frame)->buffer);
}

void visionops_frame_unref(VisionOpsFrame *frame)
{
    g_atomic_rc_box_release_full(frame, clear_frame);
}

/**
 * visionops_frame_get_size:
 * @width: (out):
 * @height: (out):
 */
void visionops_frame_get_size(const VisionOpsFrame *frame, int *width, int *height)
{
    *width = frame->width;
    *height = frame->height;
}

void visionops_frame_set_size(VisionOpsFrame *frame, int width, int height)
{
    frame->width = width;
    frame->height = height;
}

gboolean visionops_frame_check_size(const VisionOpsFrame *frame, GError **error)
{
    if (frame->width == 0 && frame->height == 0)
        return VISIONOPS_FAIL(error, "The frame's size is not known, because it has no caps with a "
                                     "width and a height. Give it with set_size.");
    const VopsShape shape = {VOPS_U16, .width = frame->width, .height = frame->height};
    return vops_shape_check(&shape) == VOPS_OK ||
           VISIONOPS_FAIL(error, "The frame's size cannot be used: %s", vops_last_error());
}

/**
 * visionops_frame_get_buffer:
 *
 * Returns: (transfer none):
 */
GstBuffer *visionops_frame_get_buffer(const VisionOpsFrame *frame)
{
    return frame->buffer;
}

GstBuffer *visionops_frame_make_writable(VisionOpsFrame *frame)
{
    frame->buffer = gst_buffer_make_writable(frame->buffer);
    return frame->buffer;
}

gboolean visionops_frame_find_move(const VisionOpsFrame *frame, int item,
                                   VisionOpsCoordinates coordinates, GstVopsMove *move,
                                   GError **error)
{
    if (!visionops_frame_check_size(frame, error))
        return FALSE;
    GstVopsSource source = gst_vops_source_of_itself(frame->width, frame->height);
    if (coordinates == VISIONOPS_COORDINATES_SOURCE) {
        GError *stale = NULL;
        gst_vops_source_read(frame->buffer, item, frame->width, frame->height, &source, &stale);
        if (!visionops_pass_on(stale, error))
            return FALSE;
        if (!source.is_recorded && gst_vops_meta_first(frame->buffer, GST_VOPS_SOURCE_META))
            return VISIONOPS_FAIL(error, "The frame has no way back to the source for item %d.",
                                  item);
    }
    *move = source.back;
    return TRUE;
}

/**
 * visionops_frame_map_to_source:
 * @values: (array length=n_values):
 *
 * Returns: (transfer full):
 */
VisionOpsArray *visionops_frame_map_to_source(const VisionOpsFrame *frame, int item,
                                              const double *values, guint n_values, GError **error)
{
    g_return_val_if_fail(n_values % 2 == 0, NULL);
    GstVopsMove back;
    if (!visionops_frame_find_move(frame, item, VISIONOPS_COORDINATES_SOURCE, &back, error))
        return NULL;
    const VopsRoute route = gst_vops_move_route(&back);
    const gsize count = n_values / 2;
    VopsPoint *points = g_new(VopsPoint, count);
    for (gsize i = 0; i < count; i++)
        points[i] = vops_route_apply(&route, (VopsPoint){values[2 * i], values[2 * i + 1]});
    g_autoptr(GBytes) bytes = g_bytes_new_take(points, count * sizeof *points);
    return visionops_array_new(VISIONOPS_NUMBER_FLOAT64, (int[]){(int)count, 2}, 2, bytes, error);
}

typedef struct Probe {
    GstPad *pad; /* owns the probe */
    VisionOpsProbeFunc func;
    gpointer user_data;
    GDestroyNotify destroy;
} Probe;

/* The frame takes over the stream's reference. A buffer that nobody else holds thus stays writable,
 * however many references a language binding takes to the frame. */
static gboolean visit_buffer(GstBuffer **buffer, G_GNUC_UNUSED guint index, gpointer data)
{
    const Probe *probe = data;
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(probe->pad);
    g_autoptr(VisionOpsFrame) frame = visionops_frame_new(*buffer, caps);
    probe->func(frame, probe->user_data);
    *buffer = gst_buffer_ref(frame->buffer);
    return TRUE;
}

static GstPadProbeReturn visit(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer probe)
{
    if (info->type & GST_PAD_PROBE_TYPE_BUFFER_LIST) {
        info->data = gst_buffer_list_make_writable(info->data);
        gst_buffer_list_foreach(info->data, visit_buffer, probe);
    } else {
        GstBuffer *buffer = info->data;
        visit_buffer(&buffer, 0, probe);
        info->data = buffer;
    }
    return GST_PAD_PROBE_OK;
}

static void free_probe(gpointer data)
{
    Probe *probe = data;
    if (probe->destroy)
        probe->destroy(probe->user_data);
    g_free(probe);
}

/**
 * visionops_add_probe:
 * @func: (scope notified) (closure user_data) (destroy destroy):
 */
gulong visionops_add_probe(GstPad *pad, VisionOpsProbeFunc func, gpointer user_data,
                           GDestroyNotify destroy)
{
    g_return_val_if_fail(GST_IS_PAD(pad) && func, 0);
    const Probe probe = {pad, func, user_data, destroy};
    /* With PUSH the function is not called before a pull, when there is no buffer yet. */
    return gst_pad_add_probe(
        pad, GST_PAD_PROBE_TYPE_PUSH | GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST,
        visit, g_memdup2(&probe, sizeof probe), free_probe);
}
