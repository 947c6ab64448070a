/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One frame of anything to one frame of ids. */
#pragma once

#include "elements/labeldec/wayback.h"
#include "formats/panoptic.h"
#include "frame/mapper.h"
#include "model/classes.h"
#include "model/labelmap.h"

/* How to decode. Threads may share one. */
typedef struct GstVopsDecodeRules {
    const VopsLabelMap *map; /* may be NULL */
    const char *map_text;
    VopsPalette *palette;   /* may be NULL */
    VopsPanoptic *panoptic; /* NULL unless the pictures hold segments */
    int top_color_id;
    int ignore_index;  /* -1 = none known */
    int width, height; /* that logits are resized to; 0 = keep the size, or the shape */
    float threshold;
    gboolean has_threshold; /* the user has set one, so floats are never ids */
    gboolean cuts_shades;   /* it also applies to pictures and integers */
} GstVopsDecodeRules;

/* As gst_vops_tensor_parse, but ids of the shape (N, H, W) become a batch of N. is_named tells
 * whether the frames have names, as those from files do. */
gboolean gst_vops_decode_parse_tensor(GstVopsTensor *tensor, const GstStructure *caps,
                                      GstVopsTensorLayout layout, gboolean is_named,
                                      GError **error);

/* Whether the rules suit the input. tensor is NULL for a picture. */
gboolean gst_vops_decode_rules_check(const GstVopsDecodeRules *rules, const GstVopsTensor *tensor,
                                     GError **error);

/* The memory and plans of one thread's decoding. */
typedef struct GstVopsDecoder GstVopsDecoder;

/* The context must outlive the decoder. */
GstVopsDecoder *gst_vops_decoder_new(VopsContext *context);

/* One that takes its tensors on a device, and leaves its labels there. NULL on failure. */
GstVopsDecoder *gst_vops_decoder_new_on(GstVopsDevice *device, GError **error);

/* Whether such a decoder can decode this. Ids, and labels that need void, are for the CPU. */
gboolean gst_vops_decode_suits_device(const GstVopsDecodeRules *rules, const GstVopsTensor *tensor,
                                      const GstVopsProjection *projection);

VopsContext *gst_vops_decoder_context(const GstVopsDecoder *decoder);
void gst_vops_decoder_free(GstVopsDecoder *decoder);

/* What a decoder has met so far, and its element may warn of. */
typedef struct GstVopsFindings {
    gboolean colors;   /* the palette was needed */
    gboolean blended;  /* ids that look so, of which the map leaves no trace downstream */
    const char *doubt; /* a picture's; static */

    /* Of floats that were cut at 0, for want of a threshold: */
    gboolean cut_probabilities; /* none was negative */
    gboolean cut_whole_numbers; /* all were whole, but not all were ids */

    /* Of shades that a threshold applied to: */
    gboolean cut_shades;   /* some were above it */
    gboolean cut_all_away; /* a frame had none above it, though it was not empty */
    gboolean kept_ones;    /* a frame held only 0 and 1, and was left so */
} GstVopsFindings;

GstVopsFindings gst_vops_decoder_findings(const GstVopsDecoder *decoder);

/* Each gives a grey frame whose meta VisionOpsLabels tells its size and depth; NULL on failure. */
GstBuffer *gst_vops_decode_file(GstVopsDecoder *decoder, const GstVopsDecodeRules *rules,
                                const guint8 *file, gsize size, GError **error);

/* The same for a NIfTI file, whose frame has the meta VisionOpsVolume. */
GstBuffer *gst_vops_decode_volume(GstVopsDecoder *decoder, const GstVopsDecodeRules *rules,
                                  const guint8 *file, gsize size, GError **error);

/* The same by the rules' panoptic annotations, which add the meta VisionOpsSegments. path is that
 * of the file, or NULL if it is not known. */
GstBuffer *gst_vops_decode_segments(GstVopsDecoder *decoder, const GstVopsDecodeRules *rules,
                                    const char *path, const guint8 *file, gsize size,
                                    GError **error);

/* A piece of a large TIFF, which foldersrc sends as a tensor, by the rules for a whole one. */
GstBuffer *gst_vops_decode_piece(GstVopsDecoder *decoder, const GstVopsDecodeRules *rules,
                                 const GstVopsTensor *tensor, const void *samples, GError **error);

/* The mapper has grey or RGB video mapped. */
GstBuffer *gst_vops_decode_video(GstVopsDecoder *decoder, const GstVopsDecodeRules *rules,
                                 const GstVopsMapper *mapper, GError **error);

/* item is one of the tensor's batch, aligned to its samples. The projection may be NULL. */
GstBuffer *gst_vops_decode_tensor(GstVopsDecoder *decoder, const GstVopsDecodeRules *rules,
                                  const GstVopsTensor *tensor, const void *item,
                                  const GstVopsProjection *projection, GError **error);

/* Takes labels that were decoded by these rules, and gives them as the projection leaves them. */
GstBuffer *gst_vops_decoder_project(GstVopsDecoder *decoder, const GstVopsDecodeRules *rules,
                                    GstBuffer *labels, const GstVopsProjection *projection,
                                    GError **error);
