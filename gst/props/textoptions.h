/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The properties encoding and separator, for elements that read users' text files. */
#pragma once

#include "props/settings.h"

/* A part of an element's settings. Read it with gst_vops_settings_text_options. */
typedef struct GstVopsTextSettings {
    GstVopsText encoding;
    int separator; /* the character itself, or 0 */
} GstVopsTextSettings;

/* Installs both properties. base is the place of the GstVopsTextSettings. */
void gst_vops_text_options_install(gpointer element_class, gsize base);

/* Installs only encoding, for an element that reads no tables. */
void gst_vops_encoding_install(gpointer element_class, gsize base);
