/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an evaluation was run on, so that its report can say so. */
#pragma once

#include <glib.h>

typedef enum VopsInput {
    VOPS_INPUT_PRED, /* the predictions, or the photos that a model got */
    VOPS_INPUT_TRUTH,
    VOPS_INPUT_MODEL,
    VOPS_INPUT_MODEL_SHA256,
    VOPS_INPUT_MODEL_SETTINGS, /* how the photos became the model's input */
    VOPS_INPUTS,
} VopsInput;

typedef struct VopsInputs {
    char *texts[VOPS_INPUTS]; /* NULL for what is not known */
} VopsInputs;

/* The input's key in a report, such as "model_sha256". */
const char *vops_input_key(VopsInput input);

/* Adds to what the input is called, unless that is there already. text may be NULL. */
void vops_inputs_add(VopsInputs *inputs, VopsInput input, const char *text);
void vops_inputs_add_all(VopsInputs *inputs, const VopsInputs *more);
void vops_inputs_clear(VopsInputs *inputs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VopsInputs, vops_inputs_clear)

/* Reads and writes the fields of a GstStructure, such as "pred=drive.mp4, model=seg.onnx". */
gboolean vops_inputs_parse(VopsInputs *inputs, const char *text, GError **error);
char *vops_inputs_print(const VopsInputs *inputs);
