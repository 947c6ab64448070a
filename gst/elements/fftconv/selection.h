/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which pixels of a frame fftconv filters.
 *
 * The filter may be what hides a person. So wherever it is not known whether a pixel is meant, it
 * is filtered. */
#pragma once

#include "model/classes.h"
#include "props/settings.h"

typedef enum GstVopsApplyTo {
    GST_VOPS_APPLY_TO_FRAME,
    GST_VOPS_APPLY_TO_BOXES,
    GST_VOPS_APPLY_TO_MASK,
    GST_VOPS_APPLY_TO_BACKGROUND,
} GstVopsApplyTo;

typedef enum GstVopsOnNoMask {
    GST_VOPS_NO_MASK_FILTER,
    GST_VOPS_NO_MASK_PASS,
    GST_VOPS_NO_MASK_ERROR,
} GstVopsOnNoMask;

/* A part of the element's settings. */
typedef struct GstVopsSelectionSettings {
    GstVopsApplyTo apply_to;
    GstVopsText labels;
    GstVopsOnNoMask on_no_mask;
} GstVopsSelectionSettings;

/* "person,face". Gives a GStrv. */
GBytes *gst_vops_labels_parse(const char *text, GError **error);

typedef struct GstVopsSelector GstVopsSelector;

/* Takes the classes. The element posts the warnings, each of them once. */
GstVopsSelector *gst_vops_selector_new(gpointer element, VopsClasses *classes);
void gst_vops_selector_free(GstVopsSelector *selector);

/* The tidy spans to filter, or NULL on failure. */
GArray *gst_vops_selector_choose(GstVopsSelector *selector,
                                 const GstVopsSelectionSettings *settings, GstBuffer *buffer,
                                 int width, int height, GError **error);

/* At the end of a stream: warns if nothing was filtered, or if no box had one of the labels. */
void gst_vops_selector_finish(GstVopsSelector *selector, const GstVopsSelectionSettings *settings);
