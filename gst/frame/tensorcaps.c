/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "frame/tensorcaps.h"

#include <visionops/volume.h>

#include "util/error.h"

enum {
    VOLUME_RANK = GST_VOPS_TENSOR_MAX_RANK,
    MOST_COLOUR_CHANNELS = 4,
};

const GEnumValue gst_vops_tensor_layouts[] = {
    {GST_VOPS_LAYOUT_AUTO,
     "Follow the layout field of the caps. Without it, detect the layout if the dimensions leave "
     "no doubt.",
     "auto"},
    {GST_VOPS_LAYOUT_CHW, "Each channel is a plane, and the caps' dimensions are W:H:C:N.", "chw"},
    {GST_VOPS_LAYOUT_HWC, "The channels are interleaved, and the caps' dimensions are C:W:H:N.",
     "hwc"},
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

/* Innermost first. */
typedef struct Dimensions {
    int sides[VOLUME_RANK];
    int count; /* in the text */
} Dimensions;

static gboolean parse_dimensions(Dimensions *dimensions, const GstStructure *caps, GError **error)
{
    g_autofree char *text = dimensions_text(caps);
    g_auto(GStrv) parts = g_strsplit(text ? text : "", ":", -1);
    *dimensions = (Dimensions){{1, 1, 1, 1, 1}, (int)g_strv_length(parts)};
    gboolean valid = parts[0] != NULL;
    for (int i = 0; parts[i] && valid; i++) {
        gint64 side = 0;
        valid = g_ascii_string_to_signed(g_strstrip(parts[i]), 10, 1,
                                         i < VOLUME_RANK ? G_MAXINT : 1, &side, NULL);
        if (i < VOLUME_RANK)
            dimensions->sides[i] = (int)side;
    }
    return valid || GST_VOPS_FAIL(error, STREAM, FORMAT,
                                  "the tensor's dimensions \"%s\" are not W:H:C:N or C:W:H:N in "
                                  "positive whole numbers",
                                  text ? text : "");
}

static gboolean is_volume(const Dimensions *dimensions, const GstStructure *caps)
{
    gboolean is_stated = FALSE;
    gst_structure_get_boolean(caps, GST_VOPS_VOLUME_FIELD, &is_stated);
    return is_stated || dimensions->sides[VOLUME_RANK - 1] > 1;
}

GstVopsVolumeDoubt gst_vops_tensor_volume_doubt(const GstStructure *caps)
{
    Dimensions dimensions;
    if (!parse_dimensions(&dimensions, caps, NULL) || dimensions.count != VOLUME_RANK ||
        is_volume(&dimensions, caps) || gst_structure_has_field(caps, GST_VOPS_VOLUME_FIELD))
        return GST_VOPS_NO_DOUBT;
    const int *sides = dimensions.sides;
    return sides[3] == 1 && MIN(sides[0], sides[2]) <= MOST_COLOUR_CHANNELS
               ? GST_VOPS_LIKELY_PICTURE
               : GST_VOPS_LIKELY_VOLUME;
}

static gboolean refuse_volume(const GstStructure *caps, GError **error)
{
    g_autofree char *text = dimensions_text(caps);
    return GST_VOPS_FAIL(error, STREAM, FORMAT,
                         "the tensor with the dimensions \"%s\" is a volume, but a picture or a "
                         "batch of pictures is needed here; only regionresize and foldersink take "
                         "volumes",
                         text);
}

static gboolean find_layout(GstVopsTensorLayout *layout, const GstStructure *caps,
                            const Dimensions *dimensions, GError **error)
{
    const char *stated = gst_structure_get_string(caps, "layout");
    if (stated) {
        for (*layout = GST_VOPS_LAYOUT_CHW; *layout <= GST_VOPS_LAYOUT_HWC; ++*layout)
            if (g_ascii_strcasecmp(stated, gst_vops_tensor_layouts[*layout].value_nick) == 0)
                return TRUE;
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "the tensor's layout \"%s\" is neither chw nor hwc", stated);
    }
    const int *sides = dimensions->sides;
    const gboolean has_slices = is_volume(dimensions, caps);
    const gboolean first_is_small = sides[0] <= MOST_COLOUR_CHANNELS;
    *layout = first_is_small ? GST_VOPS_LAYOUT_HWC : GST_VOPS_LAYOUT_CHW;
    if (first_is_small != (sides[has_slices ? 3 : 2] <= MOST_COLOUR_CHANNELS))
        return TRUE;
    if (has_slices)
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "a volume of %d:%d:%d:%d may be W:H:D:C or C:W:H:D; set "
                             "tensor-layout to chw or hwc",
                             sides[0], sides[1], sides[2], sides[3]);
    if (gst_vops_tensor_volume_doubt(caps) == GST_VOPS_LIKELY_VOLUME)
        return refuse_volume(caps, error);
    return GST_VOPS_FAIL(
        error, STREAM, FORMAT,
        "a tensor of %d:%d:%d may be W:H:C or C:W:H; set tensor-layout to chw or hwc", sides[0],
        sides[1], sides[2]);
}

static GstVopsTensor tensor_of(GstVopsTensorType type, GstVopsTensorLayout layout, const int *sides,
                               gboolean has_slices)
{
    if (!has_slices)
        return layout == GST_VOPS_LAYOUT_CHW
                   ? (GstVopsTensor){type, layout, sides[0], sides[1], sides[2], sides[3]}
                   : (GstVopsTensor){type, layout, sides[1], sides[2], sides[0], sides[3]};
    return layout == GST_VOPS_LAYOUT_CHW
               ? (GstVopsTensor){type, layout, sides[0], sides[1], sides[3], sides[4], sides[2]}
               : (GstVopsTensor){type, layout, sides[1], sides[2], sides[0], sides[4], sides[3]};
}

static VopsStatus check_limits(const GstVopsTensor *tensor)
{
    if (tensor->slices)
        return vops_volume_shape_check(&(VopsVolumeShape){.width = tensor->width,
                                                          .height = tensor->height,
                                                          .slices = tensor->slices,
                                                          .channels = tensor->channels,
                                                          .batch = tensor->batch});
    return vops_shape_check(&(VopsShape){.width = tensor->width,
                                         .height = tensor->height,
                                         .channels = tensor->channels,
                                         .batch = tensor->batch});
}

gboolean gst_vops_tensor_parse_any(GstVopsTensor *tensor, const GstStructure *caps,
                                   GstVopsTensorLayout layout, GError **error)
{
    GstVopsTensorType type;
    Dimensions dimensions;
    if (!gst_vops_tensor_parse_type(&type, caps, error) ||
        !parse_dimensions(&dimensions, caps, error))
        return FALSE;
    if (layout == GST_VOPS_LAYOUT_AUTO && !find_layout(&layout, caps, &dimensions, error))
        return FALSE;
    *tensor = tensor_of(type, layout, dimensions.sides, is_volume(&dimensions, caps));
    return gst_vops_check(check_limits(tensor), error);
}

gboolean gst_vops_tensor_check_flat(const GstStructure *caps, GError **error)
{
    Dimensions dimensions;
    return !parse_dimensions(&dimensions, caps, NULL) || !is_volume(&dimensions, caps) ||
           refuse_volume(caps, error);
}

gboolean gst_vops_tensor_parse(GstVopsTensor *tensor, const GstStructure *caps,
                               GstVopsTensorLayout layout, GError **error)
{
    return gst_vops_tensor_check_flat(caps, error) &&
           gst_vops_tensor_parse_any(tensor, caps, layout, error);
}

int gst_vops_tensor_sides(const GstVopsTensor *tensor, int sides[GST_VOPS_TENSOR_MAX_RANK])
{
    int rank = 0;
    sides[rank++] = tensor->batch;
    if (tensor->layout == GST_VOPS_LAYOUT_CHW)
        sides[rank++] = tensor->channels;
    if (tensor->slices)
        sides[rank++] = tensor->slices;
    sides[rank++] = tensor->height;
    sides[rank++] = tensor->width;
    if (tensor->layout != GST_VOPS_LAYOUT_CHW)
        sides[rank++] = tensor->channels;
    return rank;
}

void gst_vops_tensor_write_dimensions(const int *sides, int rank, GstStructure *caps)
{
    g_autoptr(GString) dimensions = g_string_new(NULL);
    while (rank-- > 0)
        g_string_append_printf(dimensions, rank ? "%d:" : "%d", sides[rank]);
    gst_structure_set(caps, "dimensions", G_TYPE_STRING, dimensions->str, NULL);
}

void gst_vops_tensor_write(const GstVopsTensor *tensor, GstStructure *caps)
{
    int sides[GST_VOPS_TENSOR_MAX_RANK];
    gst_structure_set(caps, "types", G_TYPE_STRING, types[tensor->type].name, NULL);
    gst_vops_tensor_write_dimensions(sides, gst_vops_tensor_sides(tensor, sides), caps);
    gst_structure_set(caps, "layout", G_TYPE_STRING,
                      gst_vops_tensor_layouts[tensor->layout].value_nick, NULL);
    if (tensor->slices)
        gst_structure_set(caps, GST_VOPS_VOLUME_FIELD, G_TYPE_BOOLEAN, TRUE, NULL);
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
           tensor->batch * MAX(tensor->slices, 1);
}
