/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A file as a buffer that the next element takes. */
#pragma once

#include <gst/video/video.h>

#include "frame/tensorcaps.h"
#include "util/image/picture.h"

#define GST_VOPS_FILE_CAPS                                                                         \
    VOPS_PICTURE_CAPS                                                                              \
    "; " VOPS_NIFTI_CAPS                                                                           \
    "; " GST_VIDEO_CAPS_MAKE("{ RGB, RGBA, GRAY8, GRAY16_LE }") "; " GST_VOPS_TENSOR_CAPS(         \
        "{ uint8, uint16, float32, int32, float16 }")

typedef struct GstVopsFrameMaker {
    GstPad *pad; /* whose peer is asked what it takes */
    gboolean decodes;
    VopsExifUse exif;
    GByteArray *scratch;
    GstBufferPool *pool; /* starts as NULL */
} GstVopsFrameMaker;

/* Whether the pad's peer decodes pictures of every format itself, as labeldec does. An element
 * that takes anything, such as decodebin, is not known to. */
gboolean gst_vops_peer_reads_all_pictures(GstPad *pad);

/* The caps have no frame rate. NULL on failure. */
GstBuffer *gst_vops_frame_from_file(GstVopsFrameMaker *maker, GBytes *file, GstCaps **caps,
                                    GError **error);

/* The same for a piece of a large map, whose samples are kept as they are stored. */
GstBuffer *gst_vops_frame_from_piece(GstVopsFrameMaker *maker, const VopsPicture *piece,
                                     GstCaps **caps, GError **error);
