#include "model.h"

#include <visionops/image.h>

#include "util/json.h"
#include "util/text.h"

#define CONFIG_NAME "preprocessor_config.json"

enum {
    COLOURS = 3,
};

/* A repository on Hugging Face may keep its ONNX files in a folder below its configuration. */
static char *find_config(const char *model)
{
    g_autofree char *path = g_canonicalize_filename(model, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *beside = g_build_filename(folder, CONFIG_NAME, NULL);
    g_autofree char *above = g_canonicalize_filename("../" CONFIG_NAME, folder);
    if (g_file_test(beside, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&beside);
    return g_str_has_suffix(folder, "/onnx") && g_file_test(above, G_FILE_TEST_EXISTS)
               ? g_steal_pointer(&above)
               : NULL;
}

static gboolean is_on(const VopsJson *config, const char *key, gboolean otherwise)
{
    gboolean value;
    return vops_json_boolean(vops_json_member(config, key), &value) ? value : otherwise;
}

/* Takes the text. */
static void set_default(Options *options, const char *option, char *text)
{
    if (options_get(options, option))
        g_free(text);
    else
        g_hash_table_insert(options->forwarded, (char *)option, text);
}

/* Each of these makes the model's input depend on the photo's shape, or cuts a part off. */
static const char *find_other_geometry(const VopsJson *config)
{
    static const char *const keys[] = {"do_center_crop", "do_pad", "keep_aspect_ratio"};
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        if (is_on(config, keys[i], FALSE))
            return keys[i];
    return NULL;
}

static gboolean read_size(Options *options, const VopsJson *config, GError **error)
{
    const char *other = find_other_geometry(config);
    if (options_get(options, "width") || (!other && !is_on(config, "do_resize", TRUE)))
        return TRUE;
    if (other)
        return VOPS_FILE_FAIL(error, "%s is not supported; choose a --size and a --fit", other);
    VopsJson *size = vops_json_member(config, "size");
    gint64 width = 0, height = 0;
    if (vops_json_integer(size, &width))
        height = width;
    else if (!vops_json_integer(vops_json_member(size, "width"), &width) ||
             !vops_json_integer(vops_json_member(size, "height"), &height))
        return VOPS_FILE_FAIL(error, "its size gives no width and height; choose a --size");
    if (MIN(width, height) < 1 || MAX(width, height) > VOPS_MAX_SIDE)
        return VOPS_FILE_FAIL(error, "its width and height must be from 1 to %d", VOPS_MAX_SIDE);
    set_default(options, "width", g_strdup_printf("%d", (int)width));
    set_default(options, "height", g_strdup_printf("%d", (int)height));
    return TRUE;
}

static gboolean read_method(Options *options, const VopsJson *config, GError **error)
{
    /* In the order of Pillow's numbers. */
    static const char *const methods[] = {"nearest-exact", "lanczos", "bilinear", "bicubic"};
    const VopsJson *resample = vops_json_member(config, "resample");
    gint64 number = 2;
    if (options_get(options, "method"))
        return TRUE;
    if (resample && (!vops_json_integer(resample, &number) || number < 0 ||
                     number >= (gint64)G_N_ELEMENTS(methods)))
        return VOPS_FILE_FAIL(error, "its resample is not 0, 1, 2 or 3; choose a --method");
    set_default(options, "method", g_strdup(methods[number]));
    /* The image processors round the resized photo to bytes before they normalise it. */
    if (number > 0)
        set_default(options, "pillow-exact", g_strdup("true"));
    return TRUE;
}

/* regionresize divides by 255 where the processor multiplies by its own factor. The unit makes up
 * for the difference. */
static gboolean read_statistic(Options *options, const char *option, VopsJson *config,
                               double neutral, double unit, GError **error)
{
    g_autofree char *key = g_strconcat("image_", option, NULL);
    VopsJson *given = vops_json_member(config, key);
    const gboolean normalises = is_on(config, "do_normalize", TRUE);
    if (options_get(options, option) || (!normalises && (neutral == 0 || unit == 1)))
        return TRUE;
    g_autoptr(GString) text = g_string_new(NULL);
    const guint count = normalises && vops_json_length(given) > 1 ? COLOURS : 1;
    for (guint i = 0; i < count; i++) {
        double value = neutral;
        const VopsJson *item = vops_json_array(given) ? vops_json_item(given, i) : given;
        if (normalises && (!vops_json_number(item, &value) || vops_json_length(given) > COLOURS))
            return VOPS_FILE_FAIL(error, "its %s is not one number or three; set --%s", key,
                                  option);
        char number[G_ASCII_DTOSTR_BUF_SIZE];
        g_string_append_printf(text, "%s%s", i ? "," : "",
                               g_ascii_formatd(number, sizeof number, "%.12g", value * unit));
    }
    set_default(options, option, g_strdup(text->str));
    return TRUE;
}

static gboolean read_normalisation(Options *options, VopsJson *config, GError **error)
{
    const VopsJson *stated = vops_json_member(config, "rescale_factor");
    double factor = 1.0 / 255;
    if (!is_on(config, "do_rescale", TRUE))
        factor = 1;
    else if (stated && (!vops_json_number(stated, &factor) || factor <= 0))
        return VOPS_FILE_FAIL(error, "its rescale_factor is not a number above 0");
    if (is_on(config, "do_flip_channel_order", FALSE))
        set_default(options, "channel-order", g_strdup("bgr"));
    const double unit = 1 / (255 * factor);
    return read_statistic(options, "mean", config, 0, unit, error) &&
           read_statistic(options, "std", config, 1, unit, error);
}

gboolean model_read_preprocessing(Options *options, GError **error)
{
    g_autofree char *path = find_config(options_get(options, "model"));
    if (!path) {
        if (!options_get(options, "mean") && !options_get(options, "std"))
            say("the photos are not normalised, as there is no --mean, --std or " CONFIG_NAME);
        return TRUE;
    }
    g_autofree char *text = vops_text_load(path, &(VopsTextOptions){0}, error);
    g_autoptr(VopsJson) config = text ? vops_json_parse(path, text, error) : NULL;
    if (!config)
        return FALSE;
    if (!read_size(options, config, error) || !read_method(options, config, error) ||
        !read_normalisation(options, config, error)) {
        g_prefix_error(error, "%s: ", path);
        return FALSE;
    }
    say("taking the preprocessing from %s", path);
    return TRUE;
}

/* The model's identity. */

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

gboolean model_describe(const char *path, GstBin *pipeline, VopsInputs *inputs, GError **error)
{
    g_autofree char *checksum = checksum_of(path, error);
    if (!checksum)
        return FALSE;
    g_autoptr(GString) settings = g_string_new(NULL);
    append_settings(settings, pipeline, "pred_resize",
                    "width height fit align fill method pillow-exact channel-order mean std");
    append_settings(settings, pipeline, "pred_model", "output");
    vops_inputs_add(inputs, VOPS_INPUT_MODEL, path);
    vops_inputs_add(inputs, VOPS_INPUT_MODEL_SHA256, checksum);
    vops_inputs_add(inputs, VOPS_INPUT_MODEL_SETTINGS, settings->len ? settings->str : NULL);
    return TRUE;
}
