/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "frame/tensorcaps.h"

#include "util/error.h"

enum {
    RANK = 4,
    MOST_COLOUR_CHANNELS = 4,
};

const GEnumValue gst_vops_tensor_layouts[] = {
    {GST_VOPS_LAYOUT_AUTO, "From the caps' layout field, else where the dimensions leave no doubt",
     "auto"},
    {GST_VOPS_LAYOUT_CHW, "Planar: the dimensions are W:H:C:N", "chw"},
    {GST_VOPS_LAYOUT_HWC, "Interleaved: the dimensions are C:W:H:N", "hwc"},
    {0},
};

static const struct {
    const char *name;
    gsize size;
} types[] = {
    [GST_VOPS_TENSOR_UINT8] = {"uint8", 1},     [GST_VOPS_TENSOR_UINT16] = {"uint16", 2},
    [GST_VOPS_TENSOR_FLOAT32] = {"float32", 4}, [GST_VOPS_TENSOR_INT32] = {"int32", 4},
    [GST_VOPS_TENSOR_INT64] = {"int64", 8},     [GST_VOPS_TENSOR_FLOAT16] = {"float16", 2},
    [GST_VOPS_TENSOR_INT8] = {"int8", 1},       [GST_VOPS_TENSOR_INT16] = {"int16", 2},
    [GST_VOPS_TENSOR_UINT32] = {"uint32", 4},   [GST_VOPS_TENSOR_UINT64] = {"uint64", 8},
    [GST_VOPS_TENSOR_FLOAT64] = {"float64", 8},
};

gboolean gst_vops_caps_are_tensor(const GstStructure *caps)
{
    return gst_structure_has_name(caps, GST_VOPS_TENSOR_NAME) ||
           gst_structure_has_name(caps, GST_VOPS_SINGLE_TENSOR_NAME);
}

static void rename_field(GstStructure *caps, const char *old_name, const char *new_name)
{
    if (gst_structure_has_field(caps, old_name)) {
        g_auto(GValue) value = G_VALUE_INIT;
        gst_value_init_and_copy(&value, gst_structure_get_value(caps, old_name));
        gst_structure_remove_field(caps, old_name);
        gst_structure_set_value(caps, new_name, &value);
    }
}

GstStructure *gst_vops_tensor_caps_plural(const GstStructure *caps)
{
    GstStructure *plural = gst_structure_copy(caps);
    if (gst_structure_has_name(caps, GST_VOPS_SINGLE_TENSOR_NAME)) {
        gst_structure_set_name(plural, GST_VOPS_TENSOR_NAME);
        rename_field(plural, "type", "types");
        rename_field(plural, "dimension", "dimensions");
    }
    if (!gst_structure_has_field(plural, "format"))
        gst_structure_set(plural, "format", G_TYPE_STRING, "static", NULL);
    if (!gst_structure_has_field(plural, "num_tensors"))
        gst_structure_set(plural, "num_tensors", G_TYPE_INT, 1, NULL);
    return plural;
}

gboolean gst_vops_tensor_parse_type(GstVopsTensorType *type, const GstStructure *caps,
                                    GError **error)
{
    const char *name = gst_structure_get_string(caps, "types");
    for (*type = 0; *type < G_N_ELEMENTS(types); ++*type)
        if (g_strcmp0(name, types[*type].name) == 0)
            return TRUE;
    return GST_VOPS_FAIL(error, STREAM, FORMAT,
                         "the tensor's caps need a sample type, such as types=float32, not \"%s\"",
                         name ? name : "");
}

/* In a launch line dimensions=8 becomes an int. */
static char *dimensions_text(const GstStructure *caps)
{
    int only;
    if (gst_structure_get_int(caps, "dimensions", &only))
        return g_strdup_printf("%d", only);
    return g_strdup(gst_structure_get_string(caps, "dimensions"));
}

gboolean gst_vops_tensor_has_dimensions(const GstStructure *caps)
{
    g_autofree char *text = dimensions_text(caps);
    return text != NULL;
}

static gboolean parse_dimensions(int sides[RANK], const char *text, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text ? text : "", ":", -1);
    gboolean valid = parts[0] != NULL;
    for (int i = 0; parts[i] && valid; i++) {
        gint64 side = 0;
        valid = g_ascii_string_to_signed(g_strstrip(parts[i]), 10, 1, i < RANK ? G_MAXINT : 1,
                                         &side, NULL);
        if (i < RANK)
            sides[i] = (int)side;
    }
    return valid || GST_VOPS_FAIL(error, STREAM, FORMAT,
                                  "the tensor's dimensions \"%s\" are not W:H:C:N or C:W:H:N in "
                                  "positive whole numbers",
                                  text ? text : "");
}

static gboolean find_layout(GstVopsTensorLayout *layout, const GstStructure *caps,
                            const int sides[RANK], GError **error)
{
    const char *stated = gst_structure_get_string(caps, "layout");
    if (stated) {
        for (*layout = GST_VOPS_LAYOUT_CHW; *layout <= GST_VOPS_LAYOUT_HWC; ++*layout)
            if (g_ascii_strcasecmp(stated, gst_vops_tensor_layouts[*layout].value_nick) == 0)
                return TRUE;
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "the tensor's layout \"%s\" is neither chw nor hwc", stated);
    }
    const gboolean first_is_small = sides[0] <= MOST_COLOUR_CHANNELS;
    *layout = first_is_small ? GST_VOPS_LAYOUT_HWC : GST_VOPS_LAYOUT_CHW;
    if (first_is_small != (sides[2] <= MOST_COLOUR_CHANNELS))
        return TRUE;
    return GST_VOPS_FAIL(
        error, STREAM, FORMAT,
        "a tensor of %d:%d:%d may be W:H:C or C:W:H; set tensor-layout to chw or hwc", sides[0],
        sides[1], sides[2]);
}

gboolean gst_vops_tensor_parse(GstVopsTensor *tensor, const GstStructure *caps,
                               GstVopsTensorLayout layout, GError **error)
{
    GstVopsTensorType type;
    int sides[RANK] = {1, 1, 1, 1};
    g_autofree char *dimensions = dimensions_text(caps);
    if (!gst_vops_tensor_parse_type(&type, caps, error) ||
        !parse_dimensions(sides, dimensions, error))
        return FALSE;
    if (layout == GST_VOPS_LAYOUT_AUTO && !find_layout(&layout, caps, sides, error))
        return FALSE;
    *tensor = layout == GST_VOPS_LAYOUT_CHW
                  ? (GstVopsTensor){type, layout, sides[0], sides[1], sides[2], sides[3]}
                  : (GstVopsTensor){type, layout, sides[1], sides[2], sides[0], sides[3]};
    const VopsShape shape = {.width = tensor->width,
                             .height = tensor->height,
                             .channels = tensor->channels,
                             .batch = tensor->batch};
    return gst_vops_check(vops_shape_check(&shape), error);
}

void gst_vops_tensor_write(const GstVopsTensor *tensor, GstStructure *caps)
{
    g_autofree char *dimensions =
        tensor->layout == GST_VOPS_LAYOUT_CHW
            ? g_strdup_printf("%d:%d:%d:%d", tensor->width, tensor->height, tensor->channels,
                              tensor->batch)
            : g_strdup_printf("%d:%d:%d:%d", tensor->channels, tensor->width, tensor->height,
                              tensor->batch);
    gst_structure_set(caps, "types", G_TYPE_STRING, types[tensor->type].name, "dimensions",
                      G_TYPE_STRING, dimensions, "layout", G_TYPE_STRING,
                      gst_vops_tensor_layouts[tensor->layout].value_nick, NULL);
}

const char *gst_vops_tensor_type_name(GstVopsTensorType type)
{
    return types[type].name;
}

gsize gst_vops_tensor_sample_size(GstVopsTensorType type)
{
    return types[type].size;
}

gsize gst_vops_tensor_bytes(const GstVopsTensor *tensor)
{
    return types[tensor->type].size * tensor->width * tensor->height * tensor->channels *
           tensor->batch;
}
