/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts the boxes and masks that were found on a resized, warped or cropped branch back on the
 * original frames.
 *
 *     gst-launch-1.0 videotestsrc ! tee name=t  t. ! queue ! m.video \
 *         t. ! queue ! regionresize width=64 height=64 fit=letterbox ! DETECTOR ! m.regions \
 *         regionmerge name=m ! regionoverlay ! autovideosink */
#include "base/metafilter.h"
#include "base/pairing/labelinput.h"
#include "base/pairing/pairing.h"
#include "elements/elements.h"
#include "meta/boxes.h"
#include "meta/labels.h"
#include "meta/merge.h"
#include "util/error.h"

typedef struct Settings {
    GstVopsBackendSettings backend;
    GstVopsPairingSettings pairing;
    GstVopsGeometry geometry;
} Settings;

typedef struct GstVopsRegionMerge {
    GstVopsPairing pairing;
    GstVopsBackend backend;
    GstVopsLabelInput labels;
    GstVopsAligner aligner;
    GstVopsMerge *merge; /* from a frame's first part until the frame leaves */
    gboolean warned_of_metas, warned_of_labels;
    gboolean has_only_bare_tensors, has_parts, warned_of_logits;
} GstVopsRegionMerge;

typedef GstVopsPairingClass GstVopsRegionMergeClass;

G_DEFINE_TYPE(GstVopsRegionMerge, gst_vops_region_merge, gst_vops_pairing_get_type())

static const GstVopsProperty properties[] = {
    {"geometry", "How to line up the frames on the regions pad with those on the video pad.",
     GST_VOPS_ENUM, offsetof(Settings, geometry), .values = gst_vops_geometries},
    {"tensor-layout", "Whether a tensor has its channels first (chw) or last (hwc).", GST_VOPS_ENUM,
     offsetof(Settings, backend.tensor_layout), GST_VOPS_FIXED, .values = gst_vops_tensor_layouts},
    {0},
};

static gboolean start(GstVopsPairing *pairing)
{
    GstVopsRegionMerge *self = (GstVopsRegionMerge *)pairing;
    self->warned_of_metas = self->warned_of_labels = FALSE;
    self->has_only_bare_tensors = self->has_parts = self->warned_of_logits = FALSE;
    gst_vops_aligner_init(&self->aligner, self, "regions", "video");
    return gst_vops_backend_start(&self->backend);
}

static void stop(GstVopsPairing *pairing)
{
    GstVopsRegionMerge *self = (GstVopsRegionMerge *)pairing;
    gst_vops_label_input_close(&self->labels);
    gst_vops_aligner_clear(&self->aligner);
    gst_vops_backend_stop(&self->backend);
}

static gboolean is_label_stream(const GstCaps *caps)
{
    gboolean has_labels = FALSE;
    gst_structure_get_boolean(gst_caps_get_structure(caps, 0), "labels", &has_labels);
    return has_labels;
}

static gboolean add_labels(GstVopsRegionMerge *self, const GstVopsFrame *part,
                           const GstVopsAlignment *alignment, GError **error)
{
    gboolean is_added =
        gst_vops_label_input_map(&self->labels, &self->backend, part, "label stream", error);
    if (is_added) {
        GstVopsLabels made = {.ignore_index = -1};
        gst_vops_labels_get(part->buffer, &made);
        const GstVopsMask mask = {GST_VOPS_MASK_CLASS, made.ignore_index,
                                  .image = gst_vops_mapper_item(&self->labels.mapper, 0)};
        const VopsShape *shape = &mask.image.shape;
        GError *spoiled = NULL;
        gst_vops_labels_check(part->buffer, shape->width, shape->height, shape->depth, &spoiled);
        gst_vops_warn_once(self, &self->warned_of_labels, spoiled);
        is_added = gst_vops_merge_add_mask(self->merge, &mask, alignment, error);
    }
    gst_vops_mapper_unmap(&self->labels.mapper);
    return is_added;
}

static gboolean measure(GstVopsRegionMerge *self, const GstVopsFrame *frame,
                        GstVopsAlignedFrame *measured, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    *measured = (GstVopsAlignedFrame){.buffer = frame->buffer};
    return gst_vops_caps_size(frame->caps, settings->backend.tensor_layout, &measured->width,
                              &measured->height, error);
}

/* A part that has a record was made from the source, which is why this element is there. */
static GstVopsGeometry geometry_for(GstVopsRegionMerge *self, GstBuffer *part)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const gboolean is_recorded = gst_vops_meta_first(part, GST_VOPS_SOURCE_META) != NULL;
    return settings->geometry == GST_VOPS_GEOMETRY_AUTO && is_recorded ? GST_VOPS_GEOMETRY_SOURCE
                                                                       : settings->geometry;
}

static void warn_of_logits(GstVopsRegionMerge *self)
{
    if (!self->warned_of_logits)
        gst_vops_warn(self, "the pad regions receives tensors, but regionmerge merges only the "
                            "boxes and masks that are attached to them. If they are a model's "
                            "logits or ids, put labeldec after the model");
    self->warned_of_logits = TRUE;
}

static gboolean has_regions(const GstVopsAlignedFrame *part)
{
    g_autoptr(GstVopsRegions) regions =
        gst_vops_regions_read(part->buffer, part->width, part->height, NULL);
    guint boxes = 0;
    if (regions)
        gst_vops_regions_boxes(regions, &boxes);
    return boxes > 0 || gst_vops_meta_first(part->buffer, GST_VOPS_MASK_META);
}

/* A tensor with a picture's number of channels may be a detector's input, on which nothing has been
 * found yet. It draws the warning only at the end. */
static void look_for_logits(GstVopsRegionMerge *self, const GstCaps *caps,
                            const GstVopsAlignedFrame *part)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const GstStructure *fields = gst_caps_get_structure(caps, 0);
    GstVopsTensor tensor;
    const gboolean is_tensor =
        gst_structure_has_name(fields, GST_VOPS_TENSOR_NAME) && !is_label_stream(caps) &&
        gst_vops_tensor_parse(&tensor, fields, settings->backend.tensor_layout, NULL);
    if (is_tensor && tensor.channels != 1 && tensor.channels != 3)
        warn_of_logits(self);
    if (self->has_only_bare_tensors || !self->has_parts)
        self->has_only_bare_tensors = is_tensor && !has_regions(part);
    self->has_parts = TRUE;
}

static gboolean add_part(GstVopsRegionMerge *self, GstVopsFrame *video, const GstVopsFrame *part,
                         GError **error)
{
    const GstStructure *record = gst_vops_meta_first(part->buffer, GST_VOPS_SOURCE_META);
    if (record && gst_structure_has_field(record, "item"))
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "the pad regions has a batch, and a box does not say which item it is "
                             "on. Send the crops one by one, or split the batch with labeldec");
    video->buffer = gst_buffer_make_writable(video->buffer);
    GstVopsAlignedFrame from, to;
    GstVopsAlignment alignment;
    if (!measure(self, part, &from, error) || !measure(self, video, &to, error) ||
        !gst_vops_aligner_align(&self->aligner, geometry_for(self, part->buffer), from, to,
                                &alignment, error))
        return FALSE;
    look_for_logits(self, part->caps, &from);
    if (!self->merge)
        self->merge = gst_vops_merge_new(&self->aligner, video->buffer, to.width, to.height, error);
    GError *stale = NULL;
    const gboolean is_added =
        self->merge &&
        gst_vops_merge_add_metas(self->merge, part->buffer, &alignment, &stale, error) &&
        (!is_label_stream(part->caps) || add_labels(self, part, &alignment, error));
    gst_vops_warn_once(self, &self->warned_of_metas, stale);
    return is_added;
}

static gboolean pair(GstVopsPairing *pairing, GstVopsFrame *video, const GstVopsFrame *part,
                     GError **error)
{
    GstVopsRegionMerge *self = (GstVopsRegionMerge *)pairing;
    if (add_part(self, video, part, error))
        return TRUE;
    g_clear_pointer(&self->merge, gst_vops_merge_free);
    g_autofree char *title = gst_vops_frame_title(video);
    g_prefix_error(error, "%s: ", title);
    return FALSE;
}

static gboolean output(GstVopsPairing *pairing, G_GNUC_UNUSED GstVopsFrame *video,
                       G_GNUC_UNUSED gboolean is_paired, GError **error)
{
    GstVopsRegionMerge *self = (GstVopsRegionMerge *)pairing;
    const gboolean is_merged = !self->merge || gst_vops_merge_finish(self->merge, error);
    g_clear_pointer(&self->merge, gst_vops_merge_free);
    return is_merged;
}

static gboolean finish(GstVopsPairing *pairing, G_GNUC_UNUSED gboolean is_complete,
                       G_GNUC_UNUSED GError **error)
{
    GstVopsRegionMerge *self = (GstVopsRegionMerge *)pairing;
    if (self->has_only_bare_tensors)
        warn_of_logits(self);
    return TRUE;
}

static void gst_vops_region_merge_class_init(GstVopsRegionMergeClass *klass)
{
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Region merge", "Muxer/Video",
                                          "Copies the boxes and masks of a resized, warped or "
                                          "cropped branch back to the original frames.",
                                          GST_VOPS_AUTHOR);
    gst_vops_pairing_install(klass, offsetof(Settings, pairing), "video", GST_VOPS_ANY_FRAME_CAPS,
                             "regions", GST_VOPS_ANY_FRAME_CAPS, GST_VOPS_ANY_FRAME_CAPS);
    gst_vops_settings_install(klass, properties, 0);
    klass->proxies_caps = TRUE;
    klass->gathers_crops = TRUE;
    klass->start = start;
    klass->stop = stop;
    klass->pair = pair;
    klass->output = output;
    klass->finish = finish;
}

static void gst_vops_region_merge_init(GstVopsRegionMerge *self)
{
    gst_vops_settings_init(self, sizeof(Settings));
    gst_vops_backend_init(&self->backend, self);
}
