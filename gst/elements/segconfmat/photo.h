/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame of the pad video as a small picture that lies as the truth does. */
#pragma once

#include <cairo.h>

#include "base/pairing/matching.h"
#include "frame/format.h"
#include "meta/aligner.h"

#define GST_VOPS_PHOTO_CAPS                                                                        \
    GST_VIDEO_CAPS_MAKE("{ " GST_VOPS_YUV_FORMATS ", " GST_VOPS_GREY_AND_RGB_FORMATS " }")

/* What is kept from one picture to the next. */
typedef struct GstVopsPhotoMaker {
    GstVopsAligner aligner;
    VopsContext *context;
    GstVideoConverter *converter;
    GstVideoInfo from, to; /* that the converter is for */
    gboolean has_warned;
} GstVopsPhotoMaker;

void gst_vops_photo_maker_init(GstVopsPhotoMaker *maker, gpointer element);
void gst_vops_photo_maker_clear(GstVopsPhotoMaker *maker);

/* Gives a picture of the truth's shape, as large as the box allows. A frame that cannot be used
 * gives NULL, and a warning the first time. */
cairo_surface_t *gst_vops_photo_make(GstVopsPhotoMaker *maker, const GstVopsFrame *video,
                                     GstVopsGeometry geometry, GstVopsAlignedFrame truth,
                                     int most_width, int most_height);
