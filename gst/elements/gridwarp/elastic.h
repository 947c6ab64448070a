/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Drawing torchvision's elastic transform: uniform noise, blurred, and added to each position. */
#pragma once

#include <glib.h>
#include <visionops/conv.h>

/* The blur's kernel has 8 sigma + 1 taps a side. */
#define GST_VOPS_MOST_ELASTIC_SIGMA 127

/* Zero is a closed one. It has a CPU context of its own, so that two branches draw the same bits
 * whatever their back ends are. */
typedef struct GstVopsElastic {
    VopsContext *context;
    VopsConv *blur;
    VopsImage noise; /* for x and y in turn */
} GstVopsElastic;

/* It must be closed even if this fails. */
gboolean gst_vops_elastic_open(GstVopsElastic *elastic, int width, int height, double sigma,
                               int threads, GError **error);
void gst_vops_elastic_close(GstVopsElastic *elastic);

/* Gives the samples of a VopsGrid. state is from vops_random_start. */
GBytes *gst_vops_elastic_draw(GstVopsElastic *elastic, double alpha, guint64 state, GError **error);
