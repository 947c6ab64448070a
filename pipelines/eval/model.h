/* What --model needs besides the pipeline: the model's preprocessing, and its identity. */
#pragma once

#include "options.h"
#include "scores/inputs.h"

/* Fills in the options that the user has left out, from Hugging Face's preprocessor_config.json. */
gboolean model_read_preprocessing(Options *options, GError **error);

/* Names the model for the report. It takes the settings from the pipeline's elements. */
gboolean model_describe(const char *path, GstBin *pipeline, VopsInputs *inputs, GError **error);
