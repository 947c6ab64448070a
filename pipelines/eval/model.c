/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model.h"

/* torch and Optimum may put the weights in a second file, and name it after the first. Without it,
 * all the checkpoints of one network would look alike. */
static char *checksum_of(const char *model, GError **error)
{
    static const char *const endings[] = {"", ".data", "_data"};
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (gsize i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *path = g_strconcat(model, endings[i], NULL);
        /* onnxrun says what is wrong with a model that is no file. */
        if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;
        g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
        if (!file)
            return NULL;
        g_checksum_update(checksum, (const guchar *)g_mapped_file_get_contents(file),
                          (gssize)g_mapped_file_get_length(file));
    }
    return g_strdup(g_checksum_get_string(checksum));
}

/* Leaves out defaults, so that a property that comes later does not change the text. */
static void append_settings(GString *text, GstBin *pipeline, const char *name, const char *list)
{
    g_autoptr(GstElement) element = gst_bin_get_by_name(pipeline, name);
    g_auto(GStrv) properties = g_strsplit(list, " ", -1);
    for (char **property = properties; *property; property++) {
        g_auto(GValue) value = G_VALUE_INIT;
        g_object_get_property(G_OBJECT(element), *property, &value);
        if (g_param_value_defaults(
                g_object_class_find_property(G_OBJECT_GET_CLASS(element), *property), &value))
            continue;
        g_autofree char *shown =
            G_VALUE_HOLDS_STRING(&value) ? g_value_dup_string(&value) : gst_value_serialize(&value);
        g_string_append_printf(text, "%s%s=%s", text->len ? " " : "", *property, shown);
    }
}

static gboolean has_side(const GstStructure *wanted, GstElement *resize, const char *name)
{
    int own, chosen;
    g_object_get(resize, name, &chosen, NULL);
    return gst_structure_get_int(wanted, name, &own) && own == chosen;
}

/* Whether the chosen size only repeats the model's own, and so changes nothing. onnxrun knows that
 * size once it has loaded the model. If it cannot, it says why when the pipeline starts. */
static gboolean has_own_size(GstBin *pipeline)
{
    g_autoptr(GstElement) model = gst_bin_get_by_name(pipeline, "pred_model");
    g_autoptr(GstElement) resize = gst_bin_get_by_name(pipeline, "pred_resize");
    if (gst_element_set_state(model, GST_STATE_PAUSED) == GST_STATE_CHANGE_FAILURE)
        return FALSE;
    g_autoptr(GstPad) sink = gst_element_get_static_pad(model, "sink");
    g_autoptr(GstCaps) caps = gst_pad_query_caps(sink, NULL);
    for (guint i = 0; i < gst_caps_get_size(caps); i++) {
        const GstStructure *wanted = gst_caps_get_structure(caps, i);
        if (has_side(wanted, resize, "width") && has_side(wanted, resize, "height"))
            return TRUE;
    }
    return FALSE;
}

gboolean model_describe(const char *path, GstBin *pipeline, VopsInputs *inputs, GError **error)
{
    g_autofree char *checksum = checksum_of(path, error);
    if (!checksum)
        return FALSE;
    g_autoptr(GString) settings = g_string_new(NULL);
    if (!has_own_size(pipeline))
        append_settings(settings, pipeline, "pred_resize", "width height");
    append_settings(settings, pipeline, "pred_resize",
                    "fit align fill method pillow-exact channel-order mean std");
    append_settings(settings, pipeline, "pred_model", "output");
    vops_inputs_add(inputs, VOPS_INPUT_MODEL, path);
    vops_inputs_add(inputs, VOPS_INPUT_MODEL_SHA256, checksum);
    vops_inputs_add(inputs, VOPS_INPUT_MODEL_SETTINGS, settings->len ? settings->str : NULL);
    return TRUE;
}
