/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts the frames of a label stream on the frames of a video, as their masks.
 *
 *     gst-launch-1.0 maskattach name=m ! affinewarp angle=10 ! regionoverlay ! autovideosink \
 *         foldersrc location=images ! decodebin ! m.video \
 *         foldersrc location=labels ! labeldec ! m.mask */
#include "base/metafilter.h"
#include "base/pairing/labelinput.h"
#include "base/pairing/pairing.h"
#include "elements/elements.h"
#include "meta/aligner.h"
#include "meta/boxes.h"
#include "meta/labels.h"
#include "meta/mask.h"
#include "util/error.h"

typedef struct Settings {
    GstVopsBackendSettings backend;
    GstVopsPairingSettings pairing;
    GstVopsMaskKind kind;
    int ignore_index;
    GstVopsGeometry geometry;
} Settings;

typedef struct GstVopsMaskAttach {
    GstVopsPairing pairing;
    GstVopsBackend backend;
    GstVopsLabelInput input;
    GstVopsAligner aligner;
    gboolean warned_of_labels;
} GstVopsMaskAttach;

typedef GstVopsPairingClass GstVopsMaskAttachClass;

G_DEFINE_TYPE(GstVopsMaskAttach, gst_vops_mask_attach, gst_vops_pairing_get_type())

static const GEnumValue kinds[] = {
    {GST_VOPS_MASK_CLASS, "Each id is a class.", "class"},
    {GST_VOPS_MASK_INSTANCE, "Each id is one object, and 0 means no object.", "instance"},
    {0},
};

static const GstVopsProperty properties[] = {
    {"kind", "What the ids in the mask stand for.", GST_VOPS_ENUM, offsetof(Settings, kind),
     .values = kinds},
    {"ignore-index",
     "The id that marks pixels without a class. With -1, it is taken from the label stream, or is "
     "255 if the stream names none.",
     GST_VOPS_INT, offsetof(Settings, ignore_index), .initial = -1, .low = -1, .high = G_MAXUINT16},
    {"geometry",
     "How to place a mask on a frame that was cropped, padded or warped in a different way.",
     GST_VOPS_ENUM, offsetof(Settings, geometry), .values = gst_vops_geometries},
    {"tensor-layout", "Whether a tensor has its channels first (chw) or last (hwc).", GST_VOPS_ENUM,
     offsetof(Settings, backend.tensor_layout), GST_VOPS_FIXED, .values = gst_vops_tensor_layouts},
    {0},
};

static gboolean start(GstVopsPairing *pairing)
{
    GstVopsMaskAttach *self = (GstVopsMaskAttach *)pairing;
    self->warned_of_labels = FALSE;
    gst_vops_aligner_init(&self->aligner, self, "mask", "video");
    return gst_vops_backend_start(&self->backend);
}

static void stop(GstVopsPairing *pairing)
{
    GstVopsMaskAttach *self = (GstVopsMaskAttach *)pairing;
    gst_vops_label_input_close(&self->input);
    gst_vops_aligner_clear(&self->aligner);
    gst_vops_backend_stop(&self->backend);
}

/* Gives the mask the ids of the mapped labels, placed on a frame of the size of the mask's area. */
static gboolean place_mask(GstVopsMaskAttach *self, GstBuffer *labels, GstBuffer *video,
                           GstVopsMask *mask, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    if (self->input.mapper.format.batch != 1)
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "the mask is a batch of %d; put labeldec first, which splits batches",
                             self->input.mapper.format.batch);
    const VopsImage ids = gst_vops_mapper_item(&self->input.mapper, 0);
    GError *spoiled = NULL;
    gst_vops_labels_check(labels, ids.shape.width, ids.shape.height, ids.shape.depth, &spoiled);
    gst_vops_warn_once(self, &self->warned_of_labels, spoiled);

    GstVopsAlignment alignment;
    if (!gst_vops_aligner_align(
            &self->aligner, settings->geometry,
            (GstVopsAlignedFrame){labels, 0, ids.shape.width, ids.shape.height},
            (GstVopsAlignedFrame){video, 0, mask->area.width, mask->area.height}, &alignment,
            error))
        return FALSE;
    if (!alignment.is_stretch)
        return gst_vops_project_mask(&alignment.projection, &self->aligner.mask_mover, &ids,
                                     gst_vops_mask_blank(mask), mask, error);
    gst_vops_mask_copy_image(mask, &ids);
    return TRUE;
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
    const gboolean is_placed =
        gst_vops_caps_size(video->caps, settings->backend.tensor_layout, &mask.area.width,
                           &mask.area.height, error) &&
        gst_vops_label_input_map(&self->input, &self->backend, labels, "mask", error) &&
        place_mask(self, labels->buffer, video->buffer, &mask, error);
    gst_vops_mapper_unmap(&self->input.mapper);
    if (!is_placed)
        return FALSE;
    video->buffer = gst_buffer_make_writable(video->buffer);
    if (mask.kind == GST_VOPS_MASK_CLASS)
        gst_vops_mask_remove_kind(video->buffer, mask.kind);
    else if (!gst_vops_regions_remove_instances(video->buffer, mask.area.width, mask.area.height,
                                                error))
        return FALSE;
    gst_vops_mask_attach(&mask, video->buffer);
    return TRUE;
}

static void gst_vops_mask_attach_class_init(GstVopsMaskAttachClass *klass)
{
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Mask attach", "Muxer/Video",
        "Attaches the frames of a label stream to the frames of a video, as their masks.",
        GST_VOPS_AUTHOR);
    gst_vops_pairing_install(klass, offsetof(Settings, pairing), "video", GST_VOPS_ANY_FRAME_CAPS,
                             "mask", GST_VOPS_LABEL_INPUT_CAPS, GST_VOPS_ANY_FRAME_CAPS);
    ((GstVopsPairingClass *)klass)->other_takes_ids = TRUE;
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
