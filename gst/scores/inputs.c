/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "scores/inputs.h"

#include "util/error.h"

#define STRUCTURE_NAME "inputs"
#define SEPARATOR " + "

static const char *const keys[VOPS_INPUTS] = {"pred", "truth", "model", "model_sha256",
                                              "model_settings"};

const char *vops_input_key(VopsInput input)
{
    return keys[input];
}

void vops_inputs_add(VopsInputs *inputs, VopsInput input, const char *text)
{
    char **own = &inputs->texts[input];
    if (!text || !*own) {
        *own = *own ? *own : g_strdup(text);
        return;
    }
    g_autofree char *list = g_strconcat(SEPARATOR, *own, SEPARATOR, NULL);
    g_autofree char *item = g_strconcat(SEPARATOR, text, SEPARATOR, NULL);
    if (strstr(list, item))
        return;
    g_autofree char *before = *own;
    *own = g_strconcat(before, SEPARATOR, text, NULL);
}

void vops_inputs_add_all(VopsInputs *inputs, const VopsInputs *more)
{
    for (VopsInput input = 0; input < VOPS_INPUTS; input++)
        vops_inputs_add(inputs, input, more->texts[input]);
}

void vops_inputs_clear(VopsInputs *inputs)
{
    for (VopsInput input = 0; input < VOPS_INPUTS; input++)
        g_clear_pointer(&inputs->texts[input], g_free);
}

gboolean vops_inputs_parse(VopsInputs *inputs, const char *text, GError **error)
{
    g_autofree char *whole = g_strconcat(STRUCTURE_NAME ", ", text, NULL);
    g_autoptr(GstStructure) fields = gst_structure_new_from_string(whole);
    int known = 0;
    for (VopsInput input = 0; fields && input < VOPS_INPUTS; input++) {
        const GValue *value = gst_structure_get_value(fields, keys[input]);
        if (!value)
            continue;
        /* A folder may be called 2024, which a structure reads as a number. */
        g_autofree char *name =
            G_VALUE_HOLDS_STRING(value) ? g_value_dup_string(value) : gst_value_serialize(value);
        vops_inputs_add(inputs, input, name);
        known++;
    }
    return (fields && known == gst_structure_n_fields(fields)) ||
           GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                         "\"%s\" is not a list such as pred=drive.mp4,model=seg.onnx. Its keys "
                         "are pred, truth, model, model_sha256 and model_settings",
                         text);
}

char *vops_inputs_print(const VopsInputs *inputs)
{
    g_autoptr(GstStructure) fields = gst_structure_new_empty(STRUCTURE_NAME);
    for (VopsInput input = 0; input < VOPS_INPUTS; input++) {
        const char *text = inputs->texts[input];
        g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
        if (valid)
            gst_structure_set(fields, keys[input], G_TYPE_STRING, valid, NULL);
    }
    g_autofree char *whole = gst_structure_to_string(fields);
    return gst_structure_n_fields(fields) ? g_strdup(whole + strlen(STRUCTURE_NAME ", ")) : NULL;
}
