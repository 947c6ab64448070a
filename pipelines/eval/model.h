/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The identity of the model that --model names. */
#pragma once

#include <gst/gst.h>

#include "scores/inputs.h"

/* Names the model for the report. It takes the settings from the pipeline's elements. On success it
 * has started the element that runs the model, so the pipeline must be stopped in the end. */
gboolean model_describe(const char *path, GstBin *pipeline, VopsInputs *inputs, GError **error);
