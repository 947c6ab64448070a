/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "options.h"

#include <stdio.h>
#include <stdlib.h>
#include <visionops/image.h>
#include <visionops/version.h>

#include "model/labelmap.h"
#include "scores/score.h"
#include "util/writefile.h"

#define WRONG_CALL(error, ...)                                                                     \
    (g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, __VA_ARGS__), FALSE)

static const char summary[] =
    "  visionops-eval --model MODEL.onnx [OPTION...] IMAGES TRUTH\n"
    "  visionops-eval merge REPORT... [--json FILE] [--html FILE] [--min-miou X]\n"
    "  visionops-eval compare A.json B.json [--json FILE] [--html FILE]\n\n"
    "Scores predicted segmentation masks against the true ones, which it pairs by file name.\n"
    "PRED and TRUTH can each be a folder, a wildcard pattern, a text file that lists paths,\n"
    "a single picture or array, or a lossless video.\n"
    "TRUTH may also be a COCO file, or a folder of labelme or YOLO annotations.\n"
    "With --model, the model makes the predictions from IMAGES, which are photos or a video.\n"
    "merge adds up the reports of shards. compare tells which of two reports is better.";

static const char examples[] =
    "Examples:\n"
    "  visionops-eval results gtFine/val --dataset cityscapes --html report.html\n"
    "  visionops-eval pred annotations --dataset ade20k --truth-map reduce-zero\n"
    "  visionops-eval pred gt --truth-map binary --min-miou 0.9\n"
    "  visionops-eval --model seg.onnx --fit letterbox --mean 0.5 --std 0.5 photos gt\n"
    "  visionops-eval results DAVIS/Annotations/480p --task vos\n"
    "  visionops-eval pred.json panoptic_val2017.json --task panoptic\n"
    "  visionops-eval predictions labelsTs --surface --surface-tolerance 2\n"
    "  visionops-eval pred gt --dataset voc --shard 0/2 --json 0.json\n"
    "  visionops-eval merge 0.json 1.json --json all.json\n"
    "  visionops-eval compare baseline.json new.json --html comparison.html\n\n"
    "The exit status is 0 on success, 1 after an error, 2 if the command line is wrong,\n"
    "and 3 if the mIoU is below --min-miou.\n";

/* The last entries have no help, and are not on the command line. Other options imply them. */
static const struct Forwarded {
    const char *option, *value, *help;
    const char *property, *elements;
    gboolean is_flag;
    GBytes *(*check)(const char *text, GError **error); /* for a text; may be NULL */
} fixed_options[] = {
    {"dataset", "NAME", "Use the classes of voc, cityscapes, camvid or ade20k.", "dataset",
     "pred truth scorer"},
    {"num-classes", "N", "Set the number of classes, if no table gives it.", "num-classes",
     "scorer"},
    {"classes", "FILE", "Read the class names, and any ids and colours, from this table.",
     "classes-location", "pred truth scorer"},
    {"encoding", "NAME", "Read that table and lists of paths in this encoding, such as GBK.",
     "encoding", "pred truth scorer"},
    {"separator", "S", "Split that table's cells at each comma, semicolon, tab, bar or space.",
     "separator", "pred truth scorer"},
    {"ignore-index", "N", "Skip pixels whose truth is N. The default is 255, and -1 skips none.",
     "ignore-index", "scorer"},
    {"pred-map", "M",
     "Renumber the predictions by none, binary, reduce-zero, cityscapes or rules like "
     "7=0,8=1,*=255.",
     "map", "pred", .check = vops_label_map_parse},
    {"truth-map", "M", "Renumber the truth. It takes the same values as --pred-map.", "map",
     "truth", .check = vops_label_map_parse},
    {"pred-segments", "FILE",
     "With --task panoptic, read PRED's segments from FILE instead of PRED.json.",
     "segments-location", "pred"},
    {"truth-segments", "FILE",
     "With --task panoptic, read TRUTH's segments from FILE instead of TRUTH.json.",
     "segments-location", "truth"},
    {"tensor-layout", "L", "Say whether .npy logits have their channels first (chw) or last (hwc).",
     "tensor-layout", "pred"},
    {"threshold", "X",
     "Count values above X as class 1, in one-channel logits (default 0) or binary masks.",
     "threshold", "pred"},
    {"truth-threshold", "X", "Set that threshold for the truth alone.", "threshold", "truth"},
    {"bootstrap", "N", "Use N resamples for the confidence interval of mIoU. The default is 1000.",
     "bootstrap", "scorer"},
    {"seed", "N", "Set the seed of those resamples.", "seed", "scorer"},
    {"jobs", "N", "Use N threads for each side and for the model. By default, all cores are used.",
     "n-threads", "pred truth scorer pred_resize pred_model"},
    {"model", "FILE", "Make the predictions with this ONNX model.", "model", "pred_model"},
    {"model-output", "NAME",
     "Take the logits from this output of the model. The default is its first.", "output",
     "pred_model"},
    {"provider", "NAME", "Run the model on cpu (the default) or cuda.", "provider", "pred_model"},
    {"fit", "F", "Fit each photo to the model's size by stretch (the default), letterbox or cover.",
     "fit", "pred_resize"},
    {"align", "A", "Place a letterboxed photo at center (the default) or top-left.", "align",
     "pred_resize"},
    {"fill", "R,G,B", "Pad a letterboxed photo with this colour. The default is black.", "fill",
     "pred_resize"},
    {"method", "M", "Resize photos with this filter, such as bilinear (the default) or bicubic.",
     "method", "pred_resize"},
    {"channel-order", "O", "Give the model its channels as rgb (the default) or bgr.",
     "channel-order", "pred_resize"},
    {"mean", "R,G,B", "Normalise the photos, so that the model gets (value / 255 - mean) / std.",
     "mean", "pred_resize"},
    {"std", "R,G,B", "Set the standard deviation in that formula.", "std", "pred_resize"},
    {"categories", .property = "classes-location", "scorer"},
    {"decoders", .property = "n-threads", "pred truth"},
    {"width", .property = "width", "pred_resize"},
    {"height", .property = "height", "pred_resize"},
    {"pillow-exact", .property = "pillow-exact", "pred_resize"},
};

enum {
    FIXED_OPTIONS = G_N_ELEMENTS(fixed_options),
    FORWARDED = FIXED_OPTIONS + VOPS_MOST_SCORE_OPTIONS,
};

/* The scores' options follow the table above. Past the last of them, option is NULL. */
static struct Forwarded forwarded_at(int index)
{
    if (index < FIXED_OPTIONS)
        return fixed_options[index];
    const VopsScoreOption *option = vops_score_option_at(index - FIXED_OPTIONS);
    return option ? (struct Forwarded){option->name, option->placeholder,
                                       option->help, option->name,
                                       "scorer",     option->kind == VOPS_OPTION_FLAG,
                                       option->check}
                  : (struct Forwarded){0};
}

/* A merge may add to one of its reports, as it has read them all before it writes. */
static gboolean check_outputs(const Options *options, GError **error)
{
    const char *json = options->json, *html = options->html;
    if (json && html && (g_str_equal(json, html) || vops_paths_are_one_file(json, html)))
        return WRONG_CALL(error, "--json and --html cannot both be written to %s", json);
    const char *files[] = {options_get(options, "classes"), options_get(options, "model")};
    for (gsize i = 0; i < G_N_ELEMENTS(files); i++)
        if (vops_paths_are_one_file(json, files[i]) || vops_paths_are_one_file(html, files[i]))
            return WRONG_CALL(error, "the report would overwrite %s", files[i]);
    for (char **input = options->arguments + (options->merges || options->compares); *input;
         input++)
        if (vops_paths_are_one_file(html, *input) ||
            (!options->merges && vops_paths_are_one_file(json, *input)))
            return WRONG_CALL(error, "the report would overwrite %s", *input);
    return TRUE;
}

static gboolean parse_size(Options *options, const char *size, GError **error)
{
    g_auto(GStrv) sides = g_strsplit(size, "x", 2);
    const char *width = sides[0], *height = width && sides[1] ? sides[1] : width;
    if (!width || !g_ascii_string_to_unsigned(width, 10, 1, VOPS_MAX_SIDE, NULL, NULL) ||
        !g_ascii_string_to_unsigned(height, 10, 1, VOPS_MAX_SIDE, NULL, NULL))
        return WRONG_CALL(
            error, "--size must be WIDTHxHEIGHT, or one number for a square, not \"%s\"", size);
    g_hash_table_insert(options->forwarded, "width", g_strdup(width));
    g_hash_table_insert(options->forwarded, "height", g_strdup(height));
    return TRUE;
}

static gboolean check_model_options(const Options *options, GError **error)
{
    if (options_get(options, "model"))
        return !options_get(options, "tensor-layout") ||
               WRONG_CALL(error, "--tensor-layout is for .npy files, not for --model");
    if (options->ignores_config)
        return WRONG_CALL(error, "--no-preprocessor-config needs --model");
    for (const struct Forwarded *row = fixed_options; row < fixed_options + FIXED_OPTIONS; row++)
        if (g_str_has_prefix(row->elements, "pred_") && options_get(options, row->option))
            return WRONG_CALL(error, "--%s needs --model", row->help ? row->option : "size");
    return TRUE;
}

/* A value that the element will refuse later does no harm here. */
static double number_of(const VopsScoreOption *option, const char *text)
{
    for (const GEnumValue *choice = option->choices; choice && choice->value_nick; choice++)
        if (g_str_equal(text, choice->value_nick))
            return choice->value;
    return option->kind == VOPS_OPTION_FLAG
               ? 1
               : CLAMP(g_ascii_strtod(text, NULL), option->low, option->high);
}

static VopsRules rules_of(const Options *options)
{
    VopsRules rules = {.options = vops_score_options_default()};
    const VopsScoreOption *option;
    for (int i = 0; (option = vops_score_option_at(i)); i++) {
        const char *text = options_get(options, option->name);
        if (!text)
            continue;
        rules.options.values[i].text = g_intern_string(text);
        rules.options.values[i].number = number_of(option, text);
    }
    return rules;
}

static gboolean check_score_options(const Options *options, GError **error)
{
    const VopsRules rules = rules_of(options);
    for (const VopsScore *const *score = vops_scores; *score; score++)
        for (const VopsScoreOption *option = (*score)->options; option && option->name; option++)
            if (option->needs && options_get(options, option->name) && !(*score)->is_on(&rules))
                return WRONG_CALL(error, "--%s needs %s", option->name, option->needs);
    return TRUE;
}

static gboolean check_call(Options *options, const char *shard, GError **error)
{
    const guint count = options->arguments ? g_strv_length(options->arguments) : 0;
    options->merges = count > 0 && g_str_equal(options->arguments[0], "merge");
    /* A folder of predictions may be called compare. */
    options->compares = count > 0 && g_str_equal(options->arguments[0], "compare") &&
                        (count != 2 || !g_file_test("compare", G_FILE_TEST_EXISTS));
    if (options->compares && count != 3)
        return WRONG_CALL(error, "compare takes two JSON reports, as --json writes them");
    if (!options->compares && (options->merges ? count < 2 : count != 2))
        return WRONG_CALL(error,
                          "give PRED and TRUTH, or merge and some reports; --help has examples");
    const char *encoding = g_hash_table_lookup(options->forwarded, "encoding");
    if (encoding && !vops_text_check_encoding(encoding, NULL))
        return WRONG_CALL(error, "--encoding cannot be \"%s\"; iconv -l lists the known ones",
                          encoding);
    if (options->merges &&
        (g_hash_table_size(options->forwarded) > (encoding != NULL) || shard ||
         options->allow_missing || options->resize_pred || options->truth_is_annotated))
        return WRONG_CALL(
            error,
            "merge takes only --json, --html and --min-miou, and --encoding for its reports");
    const guint for_compare = (encoding != NULL) + (options_get(options, "bootstrap") != NULL) +
                              (options_get(options, "seed") != NULL);
    if (options->compares &&
        (g_hash_table_size(options->forwarded) > for_compare || shard || options->allow_missing ||
         options->resize_pred || options->min_miou != 0))
        return WRONG_CALL(error,
                          "compare takes only --json, --html, --bootstrap, --seed and --encoding");
    if (!(options->min_miou >= 0 && options->min_miou <= 1))
        return WRONG_CALL(error, "--min-miou must be from 0 to 1");
    const VopsScore *strictest = options_strictest_score(options);
    if (shard && strictest && strictest->sharding == VOPS_SHARD_NEVER)
        return WRONG_CALL(error, "--%s needs every frame, and --shard skips some",
                          strictest->options[0].name);
    return !shard || vops_shard_parse(&options->shard, shard, NULL) ||
           WRONG_CALL(error, "--shard must be I/N, with I from 0 to N - 1, not %s", shard);
}

/* It exits at once, as GLib does after --help. */
static gboolean print_version(G_GNUC_UNUSED const char *name, G_GNUC_UNUSED const char *value,
                              G_GNUC_UNUSED gpointer data, G_GNUC_UNUSED GError **error)
{
    g_print("visionops-eval %s\n", vops_version());
    exit(EXIT_DONE);
}

gboolean options_parse(Options *options, char **argv, GError **error)
{
    g_autofree char *shard = NULL, *size = NULL;
    char *values[FORWARDED] = {0};
    GOptionEntry entries[FORWARDED + 1] = {0};
    gboolean flags[FORWARDED] = {0};
    for (int i = 0, count = 0; i < FORWARDED; i++) {
        const struct Forwarded row = forwarded_at(i);
        if (row.help)
            entries[count++] = (GOptionEntry){
                row.option, .arg = row.is_flag ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME,
                row.is_flag ? (gpointer)&flags[i] : &values[i], row.help, row.value};
    }
    const GOptionEntry own[] = {
        {"size", 0, 0, G_OPTION_ARG_STRING, &size,
         "Resize photos to this size, for a model that takes any size.", "WxH"},
        {"no-preprocessor-config", 0, 0, G_OPTION_ARG_NONE, &options->ignores_config,
         "Ignore the preprocessor_config.json beside the model."},
        {"resize-pred", 0, 0, G_OPTION_ARG_NONE, &options->resize_pred,
         "Resize each prediction to the size of its truth."},
        {"truth-annotations", 0, 0, G_OPTION_ARG_NONE, &options->truth_is_annotated,
         "Read TRUTH as annotations, even if it also holds pictures that could be masks."},
        {"allow-missing", 0, 0, G_OPTION_ARG_NONE, &options->allow_missing,
         "Score the files that have partners, and only count the others."},
        {"shard", 0, 0, G_OPTION_ARG_STRING, &shard,
         "Score every Nth pair, starting with number I. The first is number 0.", "I/N"},
        {"json", 0, 0, G_OPTION_ARG_FILENAME, &options->json,
         "Write the report as JSON. Use - for standard output.", "FILE"},
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &options->html, "Write the report as a web page.",
         "FILE"},
        {"min-miou", 0, 0, G_OPTION_ARG_DOUBLE, &options->min_miou,
         "Exit with status 3 if the mIoU is below X.", "X"},
        {"version", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, print_version,
         "Print the version of visionops, and exit."},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->arguments},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("PRED TRUTH");
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, examples);
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_add_main_entries(context, own, NULL);
    g_auto(GStrv) words = g_strdupv(argv);
    const gboolean is_parsed = g_option_context_parse_strv(context, &words, error);
    options->forwarded = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (int i = 0; i < FORWARDED; i++)
        if (values[i] || flags[i])
            g_hash_table_insert(options->forwarded, (char *)forwarded_at(i).option,
                                flags[i] ? g_strdup("true") : values[i]);
    return is_parsed && (!size || parse_size(options, size, error)) &&
           check_call(options, shard, error) && check_model_options(options, error) &&
           check_score_options(options, error) && check_outputs(options, error);
}

gboolean options_take_output(const Options *options)
{
    return g_strcmp0(options->json, "-") == 0 || g_strcmp0(options->html, "-") == 0;
}

const char *options_get(const Options *options, const char *option)
{
    return g_hash_table_lookup(options->forwarded, option);
}

const VopsScore *options_strictest_score(const Options *options)
{
    const VopsRules rules = rules_of(options);
    return vops_strictest_score(&rules);
}

void options_clear(Options *options)
{
    g_strfreev(options->arguments);
    g_free(options->json);
    g_free(options->html);
    g_clear_pointer(&options->forwarded, g_hash_table_unref);
}

/* Says what a property that is not a text takes. */
static char *describe_values(GParamSpec *spec)
{
    if (G_IS_PARAM_SPEC_INT(spec))
        return g_strdup_printf("give a whole number from %d to %d", G_PARAM_SPEC_INT(spec)->minimum,
                               G_PARAM_SPEC_INT(spec)->maximum);
    if (!G_IS_PARAM_SPEC_ENUM(spec))
        return g_strdup("give a number in the option's range");
    GString *text = g_string_new("give one of");
    const GEnumValue *choices = G_PARAM_SPEC_ENUM(spec)->enum_class->values;
    for (const GEnumValue *choice = choices; choice->value_nick; choice++)
        g_string_append_printf(text, "%s %s", choice == choices ? "" : ",", choice->value_nick);
    return g_string_free(text, FALSE);
}

/* Gives the reason why the text cannot be the property's value, or NULL after setting the value. */
static char *read_value(GValue *value, GParamSpec *spec, const struct Forwarded *option,
                        const char *text)
{
    if (!G_VALUE_HOLDS_STRING(g_value_init(value, spec->value_type)))
        return gst_value_deserialize(value, text) && !g_param_value_validate(spec, value)
                   ? NULL
                   : describe_values(spec);
    g_value_set_string(value, text);
    g_autoptr(GError) fault = NULL;
    if (option->check)
        g_bytes_unref(option->check(text, &fault));
    return fault ? g_strdup(fault->message) : NULL;
}

static gboolean set_property(GstElement *element, const struct Forwarded *option, const char *text,
                             GError **error)
{
    GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), option->property);
    g_auto(GValue) value = G_VALUE_INIT;
    g_autofree char *fault = read_value(&value, spec, option, text);
    if (fault)
        return WRONG_CALL(error, "--%s cannot be \"%s\": %s", option->option, text, fault);
    g_object_set_property(G_OBJECT(element), option->property, &value);
    return TRUE;
}

gboolean options_apply(const Options *options, GstBin *pipeline, GError **error)
{
    struct Forwarded row;
    for (int i = 0; (row = forwarded_at(i)).option; i++) {
        const char *text = g_hash_table_lookup(options->forwarded, row.option);
        g_auto(GStrv) names = g_strsplit(row.elements, " ", -1);
        for (char **name = names; text && *name; name++) {
            g_autoptr(GstElement) element = gst_bin_get_by_name(pipeline, *name);
            if (element && !set_property(element, &row, text, error))
                return FALSE;
        }
    }
    return TRUE;
}

VopsTextOptions options_for_text(const Options *options, GError **warning)
{
    return (VopsTextOptions){g_hash_table_lookup(options->forwarded, "encoding"),
                             .warning = warning};
}

char *printable(const char *text, gboolean keeps_lines)
{
    char *copy = g_utf8_make_valid(text, -1);
    for (char *c = copy; *c; c++)
        if (g_ascii_iscntrl(*c) && !(keeps_lines && *c == '\n'))
            *c = '?';
    return copy;
}

void say(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *line = printable(text, TRUE);
    fprintf(stderr, "visionops-eval: %s\n", line);
}
