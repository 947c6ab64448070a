/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns the frames' masks into a label stream.
 *
 *     gst-launch-1.0 foldersrc location=images ! decodebin ! regionattach location=coco.json \
 *         ! maskextract ! pngenc ! multifilesink location=%04d.png */
#include "base/metafilter.h"
#include "base/navigation.h"
#include "base/tensorinput.h"
#include "elements/elements.h"
#include "frame/mapper.h"
#include "frame/pool.h"
#include "meta/labels.h"
#include "meta/movebox.h"
#include "meta/movemask.h"
#include "model/classes.h"
#include "util/error.h"

#define LABEL_CAPS GST_VIDEO_CAPS_MAKE("{ GRAY8, GRAY16_LE }")

enum {
    KIND_AUTO = -1
};

typedef enum Resolution {
    RESOLUTION_MASK,
    RESOLUTION_FRAME,
} Resolution;

typedef struct Settings {
    GstVopsTensorLayout tensor_layout;
    int kind;
    Resolution resolution;
} Settings;

/* What a frame of the label stream is like. */
typedef struct Output {
    VopsShape shape;
    int blank, ignore_index;
} Output;

/* The caps of the output follow the masks, and so are known only with each frame. */
typedef struct GstVopsMaskExtract {
    GstElement element;
    GstPad *sink, *src;
    GstCaps *in_caps;
    int width, height;
    GList *held_events; /* until there are caps to go before them */
    GstVideoInfo info;  /* of the output; its width is 0 while it must be negotiated */
    VopsShape wanted;   /* what that was negotiated for */
    Output last;        /* for a frame with no mask */
    GstBufferPool *pool;
    GstVopsMaskMover mask_mover;
    GstVopsMover *mover;
    gboolean warned_of_stale, warned_of_none;
} GstVopsMaskExtract;

typedef GstElementClass GstVopsMaskExtractClass;

G_DEFINE_TYPE(GstVopsMaskExtract, gst_vops_mask_extract, GST_TYPE_ELEMENT)

static const GEnumValue kinds[] = {
    {KIND_AUTO, "Take the class masks if the frame has any. Otherwise take its instance masks.",
     "auto"},
    {GST_VOPS_MASK_CLASS, "Take the class masks.", "class"},
    {GST_VOPS_MASK_INSTANCE, "Take the instance masks.", "instance"},
    {0},
};

static const GEnumValue resolutions[] = {
    {RESOLUTION_MASK, "Keep the mask's own size, if the mask covers the whole frame.", "mask"},
    {RESOLUTION_FRAME, "Use the frame's size.", "frame"},
    {0},
};

static const GstVopsProperty properties[] = {
    {"kind", "Which kind of mask to extract.", GST_VOPS_ENUM, offsetof(Settings, kind),
     .values = kinds},
    {"resolution", "Which size the output has.", GST_VOPS_ENUM, offsetof(Settings, resolution),
     .values = resolutions},
    {"tensor-layout", "Whether a tensor has its channels first (chw) or last (hwc).", GST_VOPS_ENUM,
     offsetof(Settings, tensor_layout), GST_VOPS_FIXED, .values = gst_vops_tensor_layouts},
    {0},
};

static GArray *select_masks(GstVopsMaskExtract *self, GstBuffer *buffer)
{
    const Settings *settings = gst_vops_settings_peek(self);
    GError *stale = NULL;
    GArray *masks = gst_vops_masks_read(buffer, self->width, self->height, &stale);
    gst_vops_masks_keep_kind(masks, settings->kind == KIND_AUTO ? gst_vops_masks_first_kind(masks)
                                                                : (GstVopsMaskKind)settings->kind);
    if (masks->len == 0 && !stale && !self->warned_of_none) {
        self->warned_of_none = TRUE;
        gst_vops_warn(self,
                      "a frame has no mask, so its labels are blank. Check whether an earlier "
                      "element that crops, flips or mixes frames has dropped the mask");
    }
    gst_vops_warn_once(self, &self->warned_of_stale, stale);
    return masks;
}

static Output describe_output(const GstVopsMaskExtract *self, const GArray *masks)
{
    const Settings *settings = gst_vops_settings_peek((gpointer)self);
    Output output = self->last;
    if (masks->len == 0) {
        if (settings->kind != KIND_AUTO && output.shape.width == 0)
            output.blank = gst_vops_mask_blank(&(GstVopsMask){settings->kind, .ignore_index = -1});
        if (output.shape.width == 0)
            output.shape = (VopsShape){output.shape.type, .width = self->width, self->height};
        return output;
    }
    const GstVopsMask *first = &g_array_index(masks, GstVopsMask, 0);
    const gboolean own_size = settings->resolution == RESOLUTION_MASK &&
                              first->area.width == self->width &&
                              first->area.height == self->height;
    output = (Output){
        .shape = {VOPS_U8, .width = own_size ? first->image.shape.width : self->width,
                  .height = own_size ? first->image.shape.height : self->height},
        .blank = gst_vops_mask_blank(first),
        .ignore_index = first->kind == GST_VOPS_MASK_INSTANCE ? 0 : first->ignore_index,
    };
    for (guint i = 0; i < masks->len; i++)
        if (g_array_index(masks, GstVopsMask, i).image.shape.type == VOPS_U16)
            output.shape.type = VOPS_U16;
    return output;
}

/* Downstream may ask for another size, or for 16 bits where 8 would do. */
static GstCaps *choose_caps(GstVopsMaskExtract *self, const VopsShape *shape, GError **error)
{
    const GstStructure *in = gst_caps_get_structure(self->in_caps, 0);
    g_autoptr(GstCaps) offer = gst_caps_from_string(
        shape->type == VOPS_U8 ? LABEL_CAPS : GST_VIDEO_CAPS_MAKE("GRAY16_LE"));
    int frames = 0, seconds = 1;
    gst_structure_get_fraction(in, "framerate", &frames, &seconds);
    gst_caps_set_simple(offer, "framerate", GST_TYPE_FRACTION, frames, seconds, NULL);
    g_autoptr(GstCaps) allowed = gst_pad_peer_query_caps(self->src, offer);
    if (gst_caps_is_empty(allowed)) {
        GST_VOPS_SET_ERROR(error, CORE, NEGOTIATION, "the next element does not take %s labels",
                           shape->type == VOPS_U8 ? "GRAY8" : "GRAY16_LE");
        return NULL;
    }
    GstCaps *caps = gst_caps_make_writable(gst_caps_truncate(g_steal_pointer(&allowed)));
    GstStructure *out = gst_caps_get_structure(caps, 0);
    gst_structure_fixate_field_string(out, "format", "GRAY8");
    gst_structure_fixate_field_nearest_int(out, "width", shape->width);
    gst_structure_fixate_field_nearest_int(out, "height", shape->height);
    if (gst_structure_has_field(out, "pixel-aspect-ratio"))
        gst_structure_fixate_field_nearest_fraction(out, "pixel-aspect-ratio", 1, 1);
    gst_structure_set(out, "labels", G_TYPE_BOOLEAN, TRUE, NULL);
    return gst_caps_fixate(caps);
}

static void release_events(GstVopsMaskExtract *self)
{
    for (GList *held = self->held_events; held; held = held->next)
        gst_pad_push_event(self->src, held->data);
    g_clear_pointer(&self->held_events, g_list_free);
}

static gboolean negotiate(GstVopsMaskExtract *self, const VopsShape *shape, GError **error)
{
    if (!gst_pad_check_reconfigure(self->src) && self->info.width > 0 &&
        shape->type == self->wanted.type && shape->width == self->wanted.width &&
        shape->height == self->wanted.height)
        return TRUE;
    self->wanted = *shape;
    g_autoptr(GstCaps) caps = choose_caps(self, shape, error);
    if (!caps)
        return FALSE;
    if (!gst_video_info_from_caps(&self->info, caps))
        return GST_VOPS_FAIL(error, CORE, NEGOTIATION, "the labels' size is past the limits");
    GST_VOPS_INFO(self, "output caps: %" GST_PTR_FORMAT, caps);
    gst_pad_push_event(self->src, gst_event_new_caps(caps));
    release_events(self);
    return TRUE;
}

static gboolean paint(GstVopsMaskExtract *self, const GArray *masks, GstBuffer *out, GError **error)
{
    const GstVideoInfo *info = &self->info;
    const gboolean is_deep = GST_VIDEO_INFO_FORMAT(info) != GST_VIDEO_FORMAT_GRAY8;
    GstMapInfo map;
    if (!gst_buffer_map(out, &map, GST_MAP_WRITE))
        return GST_VOPS_FAIL(error, RESOURCE, FAILED, "cannot map the output buffer");
    const VopsImage image = vops_image_resolve(
        &(VopsImage){map.data,
                     {is_deep ? VOPS_U16 : VOPS_U8, .width = info->width, .height = info->height},
                     .row_stride = info->stride[0]});
    const GstVopsMove stay = gst_vops_move_none(self->width, self->height);
    const gboolean is_painted =
        gst_vops_mask_mover_flatten(&self->mask_mover, (const GstVopsMask *)masks->data, masks->len,
                                    &stay, self->last.blank, &image, error);
    gst_buffer_unmap(out, &map);
    gst_vops_labels_set(out, &(GstVopsLabels){info->width, info->height, is_deep ? 16 : 8,
                                              self->last.ignore_index});
    return is_painted;
}

static GstBuffer *extract(GstVopsMaskExtract *self, GstBuffer *in, GError **error)
{
    g_autoptr(GArray) masks = select_masks(self, in);
    self->last = describe_output(self, masks);
    if (!negotiate(self, &self->last.shape, error))
        return NULL;
    g_autoptr(GstBuffer) out = gst_vops_frame_pool_acquire(&self->pool, self->info.size, error);
    const GstVopsMove stretch =
        gst_vops_move_stretch(self->width, self->height, self->info.width, self->info.height);
    if (!out || !gst_vops_mover_carry(self->mover, &stretch, in, out, error))
        return NULL;
    gst_vops_navigation_note(self->src, &stretch.matrix);
    gst_vops_meta_remove_all(out, GST_VOPS_MASK_META);
    gst_buffer_copy_into(out, in, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
    return paint(self, masks, out, error) ? g_steal_pointer(&out) : NULL;
}

static GstFlowReturn chain(G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
    GstVopsMaskExtract *self = (GstVopsMaskExtract *)parent;
    g_autoptr(GstBuffer) in = buffer;
    gst_vops_settings_adopt(self);
    if (!self->in_caps)
        return GST_FLOW_NOT_NEGOTIATED;
    if (gst_vops_buffer_is_gap(in))
        return self->info.width > 0 ? gst_pad_push(self->src, g_steal_pointer(&in)) : GST_FLOW_OK;
    GError *error = NULL;
    GstBuffer *out = extract(self, in, &error);
    if (out)
        return gst_pad_push(self->src, out);
    gst_vops_post_error(self, error);
    return GST_FLOW_ERROR;
}

static gboolean set_caps(GstVopsMaskExtract *self, GstCaps *caps)
{
    const Settings *settings = gst_vops_settings_peek(self);
    GError *error = NULL;
    GST_VOPS_INFO(self, "input caps: %" GST_PTR_FORMAT, caps);
    self->info.width = self->last.shape.width = 0;
    if (!gst_vops_caps_size(caps, settings->tensor_layout, &self->width, &self->height, &error))
        gst_vops_post_error(self, error);
    gst_caps_replace(&self->in_caps, error ? NULL : caps);
    return self->in_caps != NULL;
}

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GstVopsMaskExtract *self = (GstVopsMaskExtract *)parent;
    const GstEventType type = GST_EVENT_TYPE(event);
    if (type == GST_EVENT_CAPS) {
        g_autoptr(GstEvent) taken = event;
        GstCaps *caps;
        gst_event_parse_caps(taken, &caps);
        return set_caps(self, caps);
    }
    if (type == GST_EVENT_FLUSH_STOP)
        g_clear_list(&self->held_events, (GDestroyNotify)gst_event_unref);
    else if (type == GST_EVENT_EOS)
        release_events(self);
    else if (GST_EVENT_IS_SERIALIZED(event) && type > GST_EVENT_CAPS &&
             !gst_pad_has_current_caps(self->src)) {
        self->held_events = g_list_append(self->held_events, event);
        return TRUE;
    }
    return gst_pad_event_default(pad, parent, event);
}

/* The pixels of the input are never read, so they may lie as they like. */
static gboolean sink_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION)
        return gst_pad_query_default(pad, parent, query);
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    return TRUE;
}

static gboolean start(GstVopsMaskExtract *self)
{
    self->warned_of_stale = self->warned_of_none = FALSE;
    self->last = (Output){.blank = VOPS_USUAL_IGNORE_INDEX, .ignore_index = -1};
    if (!gst_vops_settings_start(self))
        return FALSE;
    self->mover = gst_vops_mover_new(&self->element);
    return TRUE;
}

static void stop(GstVopsMaskExtract *self)
{
    gst_clear_caps(&self->in_caps);
    g_clear_list(&self->held_events, (GDestroyNotify)gst_event_unref);
    gst_vops_frame_pool_clear(&self->pool);
    gst_vops_mask_mover_clear(&self->mask_mover);
    g_clear_pointer(&self->mover, gst_vops_mover_free);
    gst_vops_settings_stop(self);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange change)
{
    GstVopsMaskExtract *self = (GstVopsMaskExtract *)element;
    if (change == GST_STATE_CHANGE_READY_TO_PAUSED && !start(self))
        return GST_STATE_CHANGE_FAILURE;
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gst_vops_mask_extract_parent_class)->change_state(element, change);
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY)
        stop(self);
    return result;
}

static void gst_vops_mask_extract_class_init(GstVopsMaskExtractClass *klass)
{
    static GstStaticPadTemplate sink = GST_STATIC_PAD_TEMPLATE(
        "sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS(GST_VOPS_ANY_FRAME_CAPS));
    static GstStaticPadTemplate src =
        GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS(LABEL_CAPS));
    gst_element_class_add_static_pad_template(klass, &sink);
    gst_element_class_add_static_pad_template(klass, &src);
    gst_element_class_set_static_metadata(
        klass, "Mask extract", "Filter/Converter/Video",
        "Turns the masks that are attached to frames into a label stream.", GST_VOPS_AUTHOR);
    gst_vops_settings_install(klass, properties, 0);
    klass->change_state = change_state;
}

static GstPad *add_pad(GstElement *element, const char *name)
{
    GstPad *pad = gst_pad_new_from_template(gst_element_get_pad_template(element, name), name);
    gst_element_add_pad(element, pad);
    return pad;
}

static void gst_vops_mask_extract_init(GstVopsMaskExtract *self)
{
    gst_vops_settings_init(self, sizeof(Settings));
    self->sink = add_pad(&self->element, "sink");
    self->src = add_pad(&self->element, "src");
    gst_pad_set_chain_function(self->sink, chain);
    gst_pad_set_event_function(self->sink, sink_event);
    gst_pad_set_query_function(self->sink, sink_query);
    gst_vops_tensor_input_install(self->sink, NULL);
    gst_pad_use_fixed_caps(self->src);
    gst_vops_navigation_install(self->src);
}
