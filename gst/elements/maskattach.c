/* Puts the frames of a label stream on the frames of a video, as their masks.
 *
 *     gst-launch-1.0 maskattach name=m ! affinewarp angle=10 ! regionoverlay ! autovideosink \
 *         foldersrc location=images ! decodebin ! m.video \
 *         foldersrc location=labels ! labeldec ! m.mask */
#include "base/metafilter.h"
#include "base/pairing/pairing.h"
#include "elements/elements.h"
#include "frame/mapper.h"
#include "meta/labels.h"
#include "meta/mask.h"
#include "util/error.h"

#define MASK_CAPS                                                                                  \
    GST_VIDEO_CAPS_MAKE("{ GRAY8, GRAY16_LE, GRAY16_BE }")                                         \
    "; " GST_VOPS_TENSOR_CAPS("{ uint8, uint16 }")

typedef struct Settings {
    GstVopsBackendSettings backend;
    GstVopsPairingSettings pairing;
    GstVopsMaskKind kind;
    int ignore_index;
} Settings;

typedef struct GstVopsMaskAttach {
    GstVopsPairing pairing;
    GstVopsBackend backend;
    GstVopsMapper mapper;
    GstCaps *mapper_caps;
    gboolean warned_of_labels;
} GstVopsMaskAttach;

typedef GstVopsPairingClass GstVopsMaskAttachClass;

G_DEFINE_TYPE(GstVopsMaskAttach, gst_vops_mask_attach, gst_vops_pairing_get_type())

static const GEnumValue kinds[] = {
    {GST_VOPS_MASK_CLASS, "Each id is a class", "class"},
    {GST_VOPS_MASK_INSTANCE, "Each id is one object, and 0 is none", "instance"},
    {0},
};

static const GstVopsProperty properties[] = {
    {"kind", "What the ids stand for", GST_VOPS_ENUM, offsetof(Settings, kind), .values = kinds},
    {"ignore-index", "The class that means void; -1 = as the label stream says, else 255",
     GST_VOPS_INT, offsetof(Settings, ignore_index), .initial = -1, .low = -1, .high = G_MAXUINT16},
    {"tensor-layout", "The order of a tensor's dimensions", GST_VOPS_ENUM,
     offsetof(Settings, backend.tensor_layout), GST_VOPS_FIXED, .values = gst_vops_tensor_layouts},
    {0},
};

static gboolean start(GstVopsPairing *pairing)
{
    GstVopsMaskAttach *self = (GstVopsMaskAttach *)pairing;
    self->warned_of_labels = FALSE;
    return gst_vops_backend_start(&self->backend);
}

static void stop(GstVopsPairing *pairing)
{
    GstVopsMaskAttach *self = (GstVopsMaskAttach *)pairing;
    gst_vops_mapper_close(&self->mapper);
    gst_clear_caps(&self->mapper_caps);
    gst_vops_backend_stop(&self->backend);
}

static gboolean read_mask(GstVopsMaskAttach *self, const GstVopsFrame *labels, GstVopsMask *mask,
                          GError **error)
{
    if (labels->caps != self->mapper_caps &&
        !gst_vops_mapper_open(&self->mapper, &self->backend, labels->caps, error))
        return FALSE;
    gst_caps_replace(&self->mapper_caps, labels->caps);
    const GstVopsFormat *format = &self->mapper.format;
    if (format->channels != 1 || format->batch != 1)
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "a mask has one channel, not %d in a batch of %d; put labeldec first",
                             format->channels, format->batch);
    const gboolean is_mapped =
        gst_vops_mapper_map(&self->mapper, labels->buffer, GST_MAP_READ, error);
    if (is_mapped) {
        const VopsImage image = vops_image_resolve(&self->mapper.planes[0]);
        gst_vops_mask_copy_image(mask, &image);
    }
    gst_vops_mapper_unmap(&self->mapper);

    GError *spoiled = NULL;
    gst_vops_labels_check(labels->buffer, format->width, format->height,
                          format->planes[0].shape.depth, &spoiled);
    gst_vops_warn_once(self, &self->warned_of_labels, spoiled);
    return is_mapped;
}

static gboolean pair(GstVopsPairing *pairing, GstVopsFrame *video, const GstVopsFrame *labels,
                     GError **error)
{
    GstVopsMaskAttach *self = (GstVopsMaskAttach *)pairing;
    const Settings *settings = gst_vops_settings_peek(self);
    g_auto(GstVopsMask) mask = {settings->kind, .ignore_index = settings->ignore_index};
    GstVopsLabels made;
    if (mask.ignore_index < 0 && gst_vops_labels_get(labels->buffer, &made))
        mask.ignore_index = made.ignore_index;
    if (!gst_vops_caps_size(video->caps, settings->backend.tensor_layout, &mask.area.width,
                            &mask.area.height, error) ||
        !read_mask(self, labels, &mask, error))
        return FALSE;
    video->buffer = gst_buffer_make_writable(video->buffer);
    gst_vops_mask_remove_kind(video->buffer, mask.kind);
    gst_vops_mask_attach(&mask, video->buffer);
    return TRUE;
}

static void gst_vops_mask_attach_class_init(GstVopsMaskAttachClass *klass)
{
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Mask attach", "Muxer/Video",
                                          "Puts a label stream on a video's frames as their masks",
                                          GST_VOPS_AUTHOR);
    gst_vops_pairing_install(klass, offsetof(Settings, pairing), "video", GST_VOPS_ANY_FRAME_CAPS,
                             "mask", MASK_CAPS, GST_VOPS_ANY_FRAME_CAPS);
    gst_vops_settings_install(klass, properties, 0);
    klass->proxies_caps = TRUE;
    klass->start = start;
    klass->stop = stop;
    klass->pair = pair;
}

static void gst_vops_mask_attach_init(GstVopsMaskAttach *self)
{
    gst_vops_settings_init(self, sizeof(Settings));
    gst_vops_backend_init(&self->backend, self);
}
