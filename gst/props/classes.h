/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The properties dataset and classes-location, with the encoding and separator of that file. */
#pragma once

#include "model/classes.h"
#include "props/textoptions.h"

/* A part of an element's settings. */
typedef struct GstVopsClassSettings {
    VopsDataset dataset;
    GstVopsText location;
    GstVopsTextSettings text;
} GstVopsClassSettings;

/* base is the place of the GstVopsClassSettings. */
void gst_vops_classes_install(gpointer element_class, gsize base);

/* The file's table, else the data set's, else an empty one. With both, the data set gives what the
 * file lacks. */
VopsClasses *gst_vops_classes_resolve(const GstVopsClassSettings *settings);
