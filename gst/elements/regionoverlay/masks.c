/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/regionoverlay/masks.h"

#include <math.h>
#include <visionops/pack.h>
#include <visionops/tint.h>

#include "meta/movebox.h"
#include "model/idimage.h"
#include "util/error.h"

/* How much more opaque an outline is than the area inside it. */
static const double outline_gain = 2.2;

void vops_mask_painter_clear(VopsMaskPainter *painter)
{
    g_clear_pointer(&painter->context, vops_context_destroy);
    gst_vops_mask_mover_clear(&painter->mover);
    for (gsize i = 0; i < G_N_ELEMENTS(painter->ids); i++)
        gst_vops_mask_clear(&painter->ids[i]);
    gst_vops_mask_clear(&painter->shown);
}

static void make_room(GstVopsMask *room, VopsSampleType type, const VopsCanvas *canvas)
{
    const VopsShape *shape = &room->image.shape;
    if (room->data && shape->type == type && shape->width == canvas->width &&
        shape->height == canvas->height)
        return;
    gst_vops_mask_clear(room);
    gst_vops_mask_alloc(room, type, canvas->width, canvas->height);
}

/* Gives the masks as one image of the frame's size. A lone mask that is one already is not copied.
 */
static gboolean flatten(VopsMaskPainter *painter, const VopsCanvas *canvas, const GArray *list,
                        GstVopsMask *room, VopsImage *ids, GError **error)
{
    const GstVopsMask *masks = (const GstVopsMask *)list->data;
    const VopsRect frame = {0, 0, canvas->width, canvas->height};
    if (list->len == 1 && memcmp(&masks->area, &frame, sizeof frame) == 0 &&
        masks->image.shape.width == frame.width && masks->image.shape.height == frame.height) {
        *ids = masks->image;
        return TRUE;
    }
    const int blank = gst_vops_mask_blank(masks);
    VopsSampleType type = VOPS_U8;
    for (guint i = 0; i < list->len; i++)
        if (masks[i].image.shape.type != VOPS_U8 || blank > G_MAXUINT8)
            type = VOPS_U16;
    make_room(room, type, canvas);
    *ids = room->image;
    const GstVopsMove stay = gst_vops_move_none(frame.width, frame.height);
    return gst_vops_mask_mover_flatten(&painter->mover, masks, list->len, &stay, blank, ids, error);
}

/* The highest id that needs a colour. The blank one does not, and is often 65535. */
static guint highest_id(const VopsImage *ids, guint16 blank)
{
    if (ids->shape.type == VOPS_U8)
        return G_MAXUINT8;
    guint16 highest = 0;
    for (int y = 0; y < ids->shape.height; y++) {
        const guint16 *row = vops_id_row(ids, y);
        for (int x = 0; x < ids->shape.width; x++) {
            const guint16 id = row[x] == blank ? 0 : row[x];
            highest = MAX(highest, id);
        }
    }
    return highest;
}

/* The colours of a layer's ids, as an array of gint32. */
static GArray *list_colors(const VopsMaskLayer *layer, const VopsImage *ids)
{
    const guint highest =
        highest_id(ids, (guint16)gst_vops_mask_blank((const GstVopsMask *)layer->masks->data));
    GArray *colors = g_array_sized_new(FALSE, FALSE, sizeof(gint32), highest + 1);
    g_array_set_size(colors, highest + 1);
    for (guint id = 0; id <= highest; id++)
        g_array_index(colors, gint32, id) = layer->color(id, layer->data);
    return colors;
}

/* Where the upper layer has a colour, the lower one is not tinted too. Its ids there become
 * blank. */
static void hide_under(const VopsImage *upper, const GArray *upper_colors, const VopsImage *lower,
                       guint blank, const VopsImage *shown)
{
    const gint32 *colors = (const gint32 *)upper_colors->data;
    for (int y = 0; y < shown->shape.height; y++) {
        const void *over = vops_id_row(upper, y), *under = vops_id_row(lower, y);
        guint16 *row = vops_id_row(shown, y);
        for (int x = 0; x < shown->shape.width; x++) {
            const gboolean is_hidden = colors[vops_id_in_row(upper, over, x)] >= 0;
            row[x] = is_hidden ? blank : vops_id_in_row(lower, under, x);
        }
    }
}

static VopsImage plane_of(const VopsCanvas *canvas, const VopsComponent *component)
{
    const VopsSampleType type = component->depth > 8 ? VOPS_U16 : VOPS_U8;
    return (VopsImage){
        .data = component->data - component->offset,
        .shape = {type, .width = GST_VIDEO_SUB_SCALE(component->log_across, canvas->width),
                  .height = GST_VIDEO_SUB_SCALE(component->log_down, canvas->height),
                  .channels = component->sample_stride / (int)vops_sample_size(type)},
        .row_stride = component->row_stride,
    };
}

/* A buffer may put 16-bit samples at odd addresses. Those are tinted in a copy. */
static gboolean tint_plane(VopsContext *context, const VopsTintParams *params, const VopsImage *ids,
                           const VopsImage *plane, GError **error)
{
    if (plane->shape.type == VOPS_U8 || ((guintptr)plane->data | plane->row_stride) % 2 == 0)
        return gst_vops_check(vops_tint(context, params, ids, plane), error);
    g_autofree void *room = g_malloc(vops_shape_bytes(&plane->shape));
    const VopsImage copy = {room, .shape = plane->shape};
    VopsImage bytes = *plane;
    bytes.shape.type = VOPS_U8;
    bytes.shape.channels *= 2;
    const VopsImage copied_bytes = {room, .shape = bytes.shape};
    return gst_vops_check(vops_copy(context, &bytes, &copied_bytes), error) &&
           gst_vops_check(vops_tint(context, params, ids, &copy), error) &&
           gst_vops_check(vops_copy(context, &copied_bytes, &bytes), error);
}

/* The colours as vops_tint takes them for the component's plane. For g_free. */
static gint32 *plane_colors(const VopsComponent *first, int channels, const GArray *colors)
{
    gint32 *values = g_new(gint32, (gsize)colors->len * channels);
    memset(values, -1, sizeof *values * colors->len * channels);
    for (const VopsComponent *other = first; other < first + first->group_size; other++) {
        const int channel = other->offset * channels / other->sample_stride;
        for (guint id = 0; id < colors->len; id++) {
            const gint32 rgb = g_array_index(colors, gint32, id);
            if (rgb >= 0)
                values[id * channels + channel] =
                    vops_component_value(other, vops_component_ink(other, 0xff000000 | rgb));
        }
    }
    return values;
}

static gboolean tint(VopsContext *context, const VopsCanvas *canvas, const VopsImage *ids,
                     const GArray *colors, VopsTintParams params, GError **error)
{
    for (int i = 0; i < canvas->count; i += canvas->components[i].group_size) {
        const VopsComponent *component = &canvas->components[i];
        const VopsImage plane = plane_of(canvas, component);
        gint32 *values = plane_colors(component, plane.shape.channels, colors);
        params.colors = values;
        params.count = (int)colors->len;
        params.subsampling_x = 1 << component->log_across;
        params.subsampling_y = 1 << component->log_down;
        params.unused_bits = component->shift;
        const gboolean is_tinted = tint_plane(context, &params, ids, &plane, error);
        g_free(values);
        if (!is_tinted)
            return FALSE;
    }
    return TRUE;
}

gboolean vops_mask_painter_draw(VopsMaskPainter *painter, const VopsCanvas *canvas,
                                const VopsMaskLayer layers[2], double opacity, int line_width,
                                GError **error)
{
    if (!painter->context &&
        !gst_vops_check(vops_context_create(&painter->context, &(VopsContextParams){.threads = 1}),
                        error))
        return FALSE;
    VopsImage ids[2] = {0};
    for (int i = 0; i < 2; i++)
        if (layers[i].masks->len > 0 &&
            !flatten(painter, canvas, layers[i].masks, &painter->ids[i], &ids[i], error))
            return FALSE;
    g_autoptr(GArray) lower = ids[0].data ? list_colors(&layers[0], &ids[0]) : NULL;
    g_autoptr(GArray) upper = ids[1].data ? list_colors(&layers[1], &ids[1]) : NULL;
    if (lower && upper) {
        make_room(&painter->shown, VOPS_U16, canvas);
        hide_under(&ids[1], upper, &ids[0],
                   gst_vops_mask_blank((const GstVopsMask *)layers[0].masks->data),
                   &painter->shown.image);
        ids[0] = painter->shown.image;
    }
    const VopsTintParams params = {
        .size = sizeof params,
        .opacity = opacity,
        .outline_opacity = fmin(1, outline_gain * opacity),
        .outline_width = (line_width + 1) / 2,
    };
    return (!lower || tint(painter->context, canvas, &ids[0], lower, params, error)) &&
           (!upper || tint(painter->context, canvas, &ids[1], upper, params, error));
}
