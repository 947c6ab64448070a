/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows the image processors and the keys whose effect is known. Any other is an error, unless
 * the user's options settle what it could change. */
#include "preprocessing.h"

#include <math.h>
#include <visionops/image.h>

#include "util/json.h"
#include "util/text.h"

#define CONFIG_NAME "preprocessor_config.json"

enum {
    COLOURS = 3,
    BILINEAR = 2, /* Pillow's numbers */
    BICUBIC = 3,
    LEAST_UNCROPPED_SIDE = 384,
};

typedef enum Trait {
    HAS_IMAGENET_STATISTICS = 1 << 0, /* by default; the others have 0.5 */
    SIZES_SHORTEST_EDGE = 1 << 1,     /* a size of one number is that of the shortest edge */
    CROPS = 1 << 2,                   /* by default */
    FLIPS_AND_NEVER_NORMALISES = 1 << 3,
    ROUNDS_TO_MULTIPLE = 1 << 4,   /* of ensure_multiple_of */
    ROUNDS_UP_TO_DIVISOR = 1 << 5, /* size_divisor, which is 32 by default */
    STRETCHES_IF_LARGE = 1 << 6,   /* to a square; below LEAST_UNCROPPED_SIDE it crops */
} Trait;

/* What a processor does, and what it assumes for keys that the file leaves out. */
typedef struct Processor {
    const char *name;
    int side; /* 0 if the default size is no square */
    int resample;
    unsigned traits;
} Processor;

static const Processor processors[] = {
    {"Beit", 224, BICUBIC},
    {"ConvNext", 384, BICUBIC, SIZES_SHORTEST_EDGE | STRETCHES_IF_LARGE},
    {"DPT", 384, BICUBIC, ROUNDS_TO_MULTIPLE},
    {"Mask2Former", 0, BILINEAR,
     HAS_IMAGENET_STATISTICS | SIZES_SHORTEST_EDGE | ROUNDS_UP_TO_DIVISOR},
    {"MaskFormer", 0, BILINEAR,
     HAS_IMAGENET_STATISTICS | SIZES_SHORTEST_EDGE | ROUNDS_UP_TO_DIVISOR},
    {"MobileNetV2", 0, BILINEAR, SIZES_SHORTEST_EDGE | CROPS},
    {"MobileViT", 0, BICUBIC, SIZES_SHORTEST_EDGE | CROPS | FLIPS_AND_NEVER_NORMALISES},
    {"Segformer", 512, BILINEAR, HAS_IMAGENET_STATISTICS},
    {"ViT", 224, BILINEAR},
};

/* For a file that names no processor. It must state its own size, mean and std. */
static const Processor unnamed = {.resample = BILINEAR};

static const char *const followed_keys[] = {
    "image_processor_type",
    "feature_extractor_type",
    "do_resize",
    "size",
    "default_to_square",
    "max_size",
    "resample",
    "do_center_crop",
    "crop_size",
    "crop_pct",
    "do_pad",
    "pad_size",
    "keep_aspect_ratio",
    "ensure_multiple_of",
    "size_divisor",
    "size_divisibility",
    "do_rescale",
    "rescale_factor",
    "do_normalize",
    "image_mean",
    "image_std",
    "do_flip_channel_order",
    NULL,
};

/* These are about labels or about Python, or transformers does not read them. */
static const char *const idle_keys[] = {
    "processor_class",
    "do_reduce_labels",
    "reduce_labels",
    "ignore_index",
    "num_labels",
    "do_convert_rgb",
    "data_format",
    "input_data_format",
    "device",
    "disable_grouping",
    "return_tensors",
    "do_flip_channels",
    NULL,
};

typedef struct Config {
    VopsJson *keys;
    const Processor *processor;
} Config;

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

static VopsJson *member(const Config *config, const char *key)
{
    return vops_json_member(config->keys, key);
}

static gboolean has_trait(const Config *config, Trait trait)
{
    return (config->processor->traits & trait) != 0;
}

static gboolean is_on(const Config *config, const char *key, gboolean otherwise)
{
    gboolean value;
    return vops_json_boolean(member(config, key), &value) ? value : otherwise;
}

static gint64 integer_or(const Config *config, const char *key, gint64 otherwise)
{
    gint64 value;
    return vops_json_integer(member(config, key), &value) ? value : otherwise;
}

/* Takes the text. */
static void set_default(Options *options, const char *option, char *text)
{
    if (options_get(options, option))
        g_free(text);
    else
        g_hash_table_insert(options->forwarded, (char *)option, text);
}

/* The processor. */

static const Processor *find_processor(const char *type)
{
    static const char *const endings[] = {"ImageProcessor", "ImageProcessorFast",
                                          "ImageProcessorPil", "FeatureExtractor", NULL};
    for (gsize i = 0; i < G_N_ELEMENTS(processors); i++)
        if (g_str_has_prefix(type, processors[i].name) &&
            g_strv_contains(endings, type + strlen(processors[i].name)))
            return &processors[i];
    return NULL;
}

static const char *find_unknown_key(const Config *config)
{
    for (const char *const *key = vops_json_keys(config->keys); key && *key; key++)
        if (**key != '_' && member(config, *key) && !g_strv_contains(followed_keys, *key) &&
            !g_strv_contains(idle_keys, *key))
            return *key;
    return NULL;
}

static gboolean read_processor(const Options *options, Config *config, GError **error)
{
    const char *type = vops_json_string(member(config, "image_processor_type"));
    if (!type)
        type = vops_json_string(member(config, "feature_extractor_type"));
    const Processor *known = type ? find_processor(type) : &unnamed;
    config->processor = known ? known : &unnamed;
    const char *unknown = known ? find_unknown_key(config) : type;
    if (!unknown || (options_get(options, "width") && options_get(options, "mean") &&
                     options_get(options, "std")))
        return TRUE;
    return VOPS_FILE_FAIL(
        error, "it is not known what %s does to a photo; set --size, --mean and --std", unknown);
}

/* The size. */

/* Each of these makes the model's input depend on the photo's shape, or cuts a part off. */
static const char *find_other_geometry(const Config *config)
{
    if (is_on(config, "do_center_crop", has_trait(config, CROPS)))
        return "do_center_crop";
    if (is_on(config, "do_pad", FALSE))
        return "do_pad";
    if (is_on(config, "keep_aspect_ratio", FALSE))
        return "keep_aspect_ratio";
    if (member(config, "pad_size"))
        return "pad_size";
    if (member(config, "crop_pct") && !has_trait(config, STRETCHES_IF_LARGE))
        return "crop_pct";
    if (member(config, "max_size") && !vops_json_member(member(config, "size"), "width"))
        return "max_size";
    return NULL;
}

static gboolean read_stated_size(const Config *config, gint64 sides[2])
{
    const VopsJson *size = member(config, "size");
    gint64 side = config->processor->side;
    if (has_trait(config, STRETCHES_IF_LARGE)) {
        const VopsJson *edge = vops_json_member(size, "shortest_edge");
        if ((size && !vops_json_integer(edge ? edge : size, &side)) || side < LEAST_UNCROPPED_SIDE)
            return FALSE;
    } else if (vops_json_integer(size, &side)) {
        if (has_trait(config, SIZES_SHORTEST_EDGE) || !is_on(config, "default_to_square", TRUE))
            return FALSE;
    } else if (size) {
        return vops_json_integer(vops_json_member(size, "width"), &sides[0]) &&
               vops_json_integer(vops_json_member(size, "height"), &sides[1]);
    }
    sides[0] = sides[1] = side;
    return size || side > 0;
}

/* Like Python's round, rint takes a half to the even neighbour. */
static double round_side(const Config *config, double side)
{
    const double multiple = (double)integer_or(config, "ensure_multiple_of", 1);
    const double divisor = (double)integer_or(config, "size_divisor", 32);
    if (has_trait(config, ROUNDS_TO_MULTIPLE) && multiple > 0)
        return rint(side / multiple) * multiple;
    if (has_trait(config, ROUNDS_UP_TO_DIVISOR) && divisor > 0)
        return ceil(side / divisor) * divisor;
    return side;
}

/* Whether a processor pads or resizes to such a multiple, a size that is one stays as it is. Sides
 * of 0 stand for each photo's own. */
static gboolean check_multiples(const Config *config, const gint64 sides[2], GError **error)
{
    static const char *const keys[] = {"ensure_multiple_of", "size_divisor", "size_divisibility"};
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++) {
        const gint64 multiple = integer_or(config, keys[i], 1);
        if (multiple > 1 && (!sides[0] || sides[0] % multiple || sides[1] % multiple))
            return VOPS_FILE_FAIL(error, "%s is not supported for this processor; choose a --size",
                                  keys[i]);
    }
    return TRUE;
}

static gboolean read_size(Options *options, const Config *config, GError **error)
{
    if (options_get(options, "width"))
        return TRUE;
    const char *other = find_other_geometry(config);
    if (other)
        return VOPS_FILE_FAIL(error, "%s is not supported; choose a --size and a --fit", other);
    gint64 sides[2] = {0};
    if (!is_on(config, "do_resize", TRUE))
        return has_trait(config, ROUNDS_TO_MULTIPLE | ROUNDS_UP_TO_DIVISOR) ||
               check_multiples(config, sides, error);
    if (!read_stated_size(config, sides))
        return VOPS_FILE_FAIL(error, "its size gives no width and height; choose a --size");
    for (int i = 0; i < 2; i++) {
        const double side = round_side(config, (double)sides[i]);
        if (side < 1 || side > VOPS_MAX_SIDE)
            return VOPS_FILE_FAIL(error, "its width and height must be from 1 to %d",
                                  VOPS_MAX_SIDE);
        sides[i] = (gint64)side;
    }
    set_default(options, "width", g_strdup_printf("%d", (int)sides[0]));
    set_default(options, "height", g_strdup_printf("%d", (int)sides[1]));
    return check_multiples(config, sides, error);
}

static gboolean read_method(Options *options, const Config *config, GError **error)
{
    /* In the order of Pillow's numbers. */
    static const char *const methods[] = {"nearest-exact", "lanczos", "bilinear", "bicubic"};
    const VopsJson *resample = member(config, "resample");
    gint64 number = config->processor->resample;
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

/* The values. */

typedef struct Statistic {
    const char *option, *key;
    double neutral, imagenet[COLOURS];
} Statistic;

static const Statistic statistics[] = {
    {"mean", "image_mean", 0, {0.485, 0.456, 0.406}},
    {"std", "image_std", 1, {0.229, 0.224, 0.225}},
};

static gboolean read_value(const Config *config, const Statistic *statistic, guint colour,
                           double *value, GError **error)
{
    VopsJson *given = member(config, statistic->key);
    if (!given) {
        *value = has_trait(config, HAS_IMAGENET_STATISTICS) ? statistic->imagenet[colour] : 0.5;
        return config->processor != &unnamed ||
               VOPS_FILE_FAIL(error, "it has no %s, and names no known processor; set --%s",
                              statistic->key, statistic->option);
    }
    const VopsJson *item = vops_json_array(given) ? vops_json_item(given, colour) : given;
    return (vops_json_number(item, value) && vops_json_length(given) <= COLOURS) ||
           VOPS_FILE_FAIL(error, "its %s is not one number or three; set --%s", statistic->key,
                          statistic->option);
}

/* regionresize divides by 255 where the processor multiplies by its own factor. The unit makes up
 * for the difference. */
static gboolean read_statistic(Options *options, const Config *config, const Statistic *statistic,
                               double unit, GError **error)
{
    const VopsJson *given = member(config, statistic->key);
    const gboolean normalises =
        !has_trait(config, FLIPS_AND_NEVER_NORMALISES) && is_on(config, "do_normalize", TRUE);
    if (options_get(options, statistic->option) ||
        (!normalises && (statistic->neutral == 0 || unit == 1)))
        return TRUE;
    g_autoptr(GString) text = g_string_new(NULL);
    const guint count = normalises && (!given || vops_json_length(given) > 1) ? COLOURS : 1;
    for (guint i = 0; i < count; i++) {
        double value = statistic->neutral;
        if (normalises && !read_value(config, statistic, i, &value, error))
            return FALSE;
        char number[G_ASCII_DTOSTR_BUF_SIZE];
        g_string_append_printf(text, "%s%s", i ? "," : "",
                               g_ascii_formatd(number, sizeof number, "%.12g", value * unit));
    }
    set_default(options, statistic->option, g_strdup(text->str));
    return TRUE;
}

static gboolean read_normalisation(Options *options, const Config *config, GError **error)
{
    const VopsJson *stated = member(config, "rescale_factor");
    double factor = 1.0 / 255;
    if (!is_on(config, "do_rescale", TRUE))
        factor = 1;
    else if (stated && (!vops_json_number(stated, &factor) || factor <= 0))
        return VOPS_FILE_FAIL(error, "its rescale_factor is not a number above 0");
    const double unit = 1 / (255 * factor);
    return read_statistic(options, config, &statistics[0], unit, error) &&
           read_statistic(options, config, &statistics[1], unit, error);
}

/* The other known processors do not read the key. */
static void read_channel_order(Options *options, const Config *config)
{
    const gboolean flips = has_trait(config, FLIPS_AND_NEVER_NORMALISES);
    if ((flips || config->processor == &unnamed) && is_on(config, "do_flip_channel_order", flips))
        set_default(options, "channel-order", g_strdup("bgr"));
}

gboolean preprocessing_read(Options *options, GError **error)
{
    if (options->ignores_config)
        return TRUE;
    g_autofree char *path = find_config(options_get(options, "model"));
    if (!path) {
        if (!options_get(options, "mean") && !options_get(options, "std"))
            say("the photos are not normalised, as there is no --mean, --std or " CONFIG_NAME);
        return TRUE;
    }
    g_autofree char *text = vops_text_load(path, &(VopsTextOptions){0}, error);
    g_autoptr(VopsJson) keys = text ? vops_json_parse(path, text, error) : NULL;
    if (!keys)
        return FALSE;
    Config config = {keys};
    g_autoptr(GError) cause = NULL;
    if (!read_processor(options, &config, &cause) || !read_size(options, &config, &cause) ||
        !read_method(options, &config, &cause) || !read_normalisation(options, &config, &cause))
        return VOPS_FILE_FAIL(error, "%s: %s, or ignore the file with --no-preprocessor-config",
                              path, cause->message);
    read_channel_order(options, &config);
    say("taking the preprocessing from %s", path);
    return TRUE;
}
