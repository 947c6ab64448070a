/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Caps queries answer loosely: a size that may change is left open, and so are a tensor's
 * dimensions, which have many spellings. The exact output is settled when the input is fixed. */
#include "base/filter/caps.h"

#include "base/filter/conversions.h"
#include "base/filter/size.h"
#include "frame/cuda.h"
#include "util/error.h"

static GstVopsTraits traits_of(GstVopsFilter *filter)
{
    const GstVopsFilterClass *klass = GST_VOPS_FILTER_GET_CLASS(filter);
    gconstpointer settings = gst_vops_settings_ref(filter);
    GstVopsTraits traits = klass->traits ? klass->traits(settings) : (GstVopsTraits){0};
    gst_vops_settings_unref(settings);
    if (g_atomic_int_get(&filter->turns_input))
        traits.aspect = traits.aspect == GST_VOPS_ASPECT_INVERTED ? GST_VOPS_ASPECT_KEPT
                                                                  : GST_VOPS_ASPECT_INVERTED;
    return traits;
}

GstVopsTensorType gst_vops_filter_choose_type(gpointer filter, GstVopsTensorType given,
                                              const GstStructure *caps)
{
    if (given <= GST_VOPS_TENSOR_FLOAT32 ||
        (caps && GST_VOPS_FILTER_GET_CLASS(filter)->takes_any_type))
        return given;
    const gboolean has_ids =
        !gst_vops_tensor_is_float(given) && traits_of(filter).content == GST_VOPS_CONTENT_LABELS;
    return has_ids ? GST_VOPS_TENSOR_UINT16 : GST_VOPS_TENSOR_FLOAT32;
}

static gboolean is_tensor(const GstStructure *fields)
{
    return gst_structure_has_name(fields, GST_VOPS_TENSOR_NAME);
}

static const char *with_byte_samples(const char *format)
{
    static const char *const pairs[][2] = {
        {"GRAY16_LE", "GRAY8"}, {"P010_10LE", "NV12"}, {"I420_10LE", "I420"}};
    for (gsize i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (g_str_equal(format, pairs[i][0]))
            return pairs[i][1];
    return format;
}

static void loosen_samples(GstStructure *fields, gboolean downstream)
{
    const char *field = is_tensor(fields) ? "types" : "format";
    const char *given = gst_structure_get_string(fields, field);
    if (!downstream || !given)
        gst_structure_remove_field(fields, field);
    else
        gst_structure_set(fields, field, G_TYPE_STRING,
                          is_tensor(fields) ? "uint8" : with_byte_samples(given), NULL);
}

static void free_aspect(GstStructure *fields)
{
    if (gst_structure_has_field(fields, GST_VOPS_ASPECT_FIELD))
        gst_structure_set(fields, GST_VOPS_ASPECT_FIELD, GST_TYPE_FRACTION_RANGE, 1, G_MAXINT,
                          G_MAXINT, 1, NULL);
}

static void invert_aspect(GstStructure *fields)
{
    const VopsRatio aspect = gst_vops_aspect_of(fields);
    if (aspect.numerator)
        gst_structure_set(fields, GST_VOPS_ASPECT_FIELD, GST_TYPE_FRACTION, aspect.denominator,
                          aspect.numerator, NULL);
    else
        free_aspect(fields);
}

/* Adds the same caps with any pixel aspect ratio, as a second choice. */
static GstCaps *offer_any_aspect(GstCaps *caps)
{
    GstCaps *any = gst_caps_copy(caps);
    for (guint i = 0; i < gst_caps_get_size(any); i++)
        free_aspect(gst_caps_get_structure(any, i));
    return gst_caps_merge(caps, any);
}

/* What the caps on one pad allow on the other. */
static GstStructure *loosen(const GstStructure *given, GstVopsTraits traits, gboolean downstream)
{
    GstStructure *fields = gst_structure_copy(given);
    gst_structure_remove_fields(fields, "labels", "layout", "dimensions", GST_VOPS_VOLUME_FIELD,
                                NULL);
    if (is_tensor(fields))
        gst_structure_remove_fields(fields, "width", "height", "channels", NULL);
    else if (traits.changes_size)
        gst_structure_set(fields, "width", GST_TYPE_INT_RANGE, 1, G_MAXINT, "height",
                          GST_TYPE_INT_RANGE, 1, G_MAXINT, NULL);
    if (traits.aspect == GST_VOPS_ASPECT_INVERTED)
        invert_aspect(fields);
    if (traits.makes_bytes)
        loosen_samples(fields, downstream);
    if (traits.is_irregular && downstream)
        gst_structure_set(fields, "framerate", GST_TYPE_FRACTION, 0, 1, NULL);
    else if (traits.is_irregular)
        gst_structure_remove_field(fields, "framerate");
    return fields;
}

static GstCaps *transform_caps(GstBaseTransform *transform, GstPadDirection direction,
                               GstCaps *caps, GstCaps *wanted)
{
    const GstVopsTraits traits = traits_of(GST_VOPS_FILTER(transform));
    const gboolean downstream = direction == GST_PAD_SINK;
    g_autoptr(GstCaps) other = gst_caps_new_empty();
    for (guint i = 0; i < gst_caps_get_size(caps); i++)
        other = gst_caps_merge_structure_full(
            other, loosen(gst_caps_get_structure(caps, i), traits, downstream),
            gst_caps_features_copy(gst_caps_get_features(caps, i)));
    if (traits.aspect == GST_VOPS_ASPECT_AS_ASKED)
        other = offer_any_aspect(other);
    other = gst_vops_conversions_add(other, traits, downstream);
    return wanted ? gst_caps_intersect_full(wanted, other, GST_CAPS_INTERSECT_FIRST)
                  : gst_caps_ref(other);
}

/* Without these fields their values follow from the size, and so would change with it. */
static void pin_colour(GstStructure *fields, const GstVideoInfo *in)
{
    g_autofree char *colorimetry = gst_video_colorimetry_to_string(&in->colorimetry);
    g_autofree char *site = gst_video_chroma_site_to_string(in->chroma_site);
    if (colorimetry && !gst_structure_has_field(fields, "colorimetry"))
        gst_structure_set(fields, "colorimetry", G_TYPE_STRING, colorimetry, NULL);
    if (site && !gst_structure_has_field(fields, "chroma-site"))
        gst_structure_set(fields, "chroma-site", G_TYPE_STRING, site, NULL);
}

static void mark_labels(GstStructure *fields, const GstVopsFormat *in, GstVopsContent content)
{
    if (content == GST_VOPS_CONTENT_AUTO
            ? in->is_labels
            : content == GST_VOPS_CONTENT_LABELS && GST_VIDEO_INFO_IS_GRAY(&in->video))
        gst_structure_set(fields, "labels", G_TYPE_BOOLEAN, TRUE, NULL);
    else
        gst_structure_remove_field(fields, "labels");
}

static gboolean settle_video(GstVopsFilter *filter, const GstVopsFormat *in, GstStructure *fields,
                             GError **error)
{
    GstVopsSize size;
    if (!gst_vops_size_settle_video(filter, in, fields, &size, error))
        return FALSE;
    if (GST_VIDEO_INFO_IS_YUV(&in->video) && (size.width != in->width || size.height != in->height))
        pin_colour(fields, &in->video);
    mark_labels(fields, in, filter->traits.content);
    return TRUE;
}

static gboolean refuse_tensor(const GstVopsTensor *tensor, const GstStructure *asked,
                              GError **error)
{
    g_autoptr(GstStructure) made = gst_structure_new_empty(GST_VOPS_TENSOR_NAME);
    gst_vops_tensor_write(tensor, made);
    g_autofree char *made_text = gst_structure_to_string(made);
    g_autofree char *asked_text = gst_structure_to_string(asked);
    return GST_VOPS_FAIL(error, CORE, NEGOTIATION, "the output is %s but downstream asks for %s",
                         made_text, asked_text);
}

static void mark_volume(GstStructure *fields, const GstVopsFormat *in, GstVopsContent content)
{
    gst_structure_set(fields, GST_VOPS_VOLUME_FIELD, G_TYPE_BOOLEAN, TRUE, NULL);
    if (content == GST_VOPS_CONTENT_AUTO ? in->is_labels : content == GST_VOPS_CONTENT_LABELS)
        gst_structure_set(fields, "labels", G_TYPE_BOOLEAN, TRUE, NULL);
}

/* The batch where downstream leaves it open. What does not fit one buffer goes into the next. */
static int open_batch(const GstVopsFilter *filter, GstVopsTensor item)
{
    item.batch = 1;
    return (int)MAX(MIN(filter->wanted_batch, G_MAXINT / gst_vops_tensor_bytes(&item)), 1);
}

static gboolean settle_tensor(GstVopsFilter *filter, const GstVopsFormat *in, GstStructure *fields,
                              GError **error)
{
    gst_structure_fixate(fields);
    if (in->tensor.slices)
        mark_volume(fields, in, filter->traits.content);
    GstVopsTensor tensor = gst_vops_conversions_tensor(filter, in, fields);
    GstVopsTensor asked = {0};
    const gboolean is_asked = gst_vops_tensor_has_dimensions(fields);
    if (is_asked && !gst_vops_tensor_parse_any(&asked, fields, tensor.layout, error))
        return FALSE;
    if (in->tensor.slices)
        tensor.slices = filter->traits.slices ? filter->traits.slices
                        : is_asked            ? asked.slices
                                              : in->tensor.slices;
    filter->wish.fixed = (GstVopsSize){asked.width, asked.height};
    /* A model whose batch size or other side is free names its fixed sides one by one. */
    gst_structure_get_int(fields, "width", &filter->wish.fixed.width);
    gst_structure_get_int(fields, "height", &filter->wish.fixed.height);
    gst_structure_remove_fields(fields, "width", "height", NULL);
    if (!gst_vops_size_find(filter, in, filter->wish.fixed, &filter->wish.natural, error))
        return FALSE;
    tensor.width = filter->wish.natural.width;
    tensor.height = filter->wish.natural.height;
    filter->has_fixed_batch = is_asked;
    if (filter->traits.makes_batches)
        tensor.batch = is_asked ? asked.batch : open_batch(filter, tensor);
    if (filter->traits.is_irregular && !in->is_tensor && asked.batch > tensor.batch)
        return GST_VOPS_FAIL(error, CORE, NEGOTIATION,
                             "downstream asks for batches of %d; set batch=true", asked.batch);
    const char *layout = gst_structure_get_string(fields, "layout");
    if ((is_asked && memcmp(&tensor, &asked, sizeof tensor) != 0) ||
        (layout && !g_str_equal(layout, gst_vops_tensor_layouts[tensor.layout].value_nick)))
        return refuse_tensor(&tensor, fields, error);

    /* Caps compare dimensions as text, so downstream's spelling stays. */
    g_autoptr(GstStructure) before = gst_structure_copy(fields);
    gst_vops_tensor_write(&tensor, fields);
    if (is_asked)
        gst_structure_set_value(fields, "dimensions",
                                gst_structure_get_value(before, "dimensions"));
    return TRUE;
}

/* One picture in five dimensions may also be a volume of a few slices, so it keeps all five. */
static void keep_fifth_dimension(const GstStructure *in_fields, GstStructure *fields)
{
    if (gst_vops_tensor_volume_doubt(in_fields) != GST_VOPS_LIKELY_PICTURE)
        return;
    g_autofree char *four = g_strdup(gst_structure_get_string(fields, "dimensions"));
    g_autofree char *five = g_strconcat(four, ":1", NULL);
    gst_structure_set(fields, "dimensions", G_TYPE_STRING, five, NULL);
    if (gst_vops_tensor_volume_doubt(fields) != GST_VOPS_LIKELY_PICTURE)
        gst_structure_set(fields, "dimensions", G_TYPE_STRING, four, NULL);
}

/* This comes before the layout is looked for, which would fail with a less useful message. */
static gboolean check_volume(const GstVopsFilter *filter, const GstStructure *in_fields,
                             GError **error)
{
    if (!filter->traits.takes_volumes)
        return gst_vops_tensor_check_flat(in_fields, error);
    return !filter->traits.slices || !gst_vops_tensor_check_flat(in_fields, NULL) ||
           GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                         "depth applies only to a volume, which is a tensor of five dimensions. "
                         "Save an array in the shape (N, C, D, H, W), such as x[None, None]");
}

/* The first of the allowed caps that the element can make. The first failure is the one told. */
static GstCaps *settle(GstVopsFilter *filter, const GstCaps *in_caps, const GstCaps *allowed,
                       GError **error)
{
    const GstVopsBackendSettings *settings = gst_vops_settings_peek(filter);
    filter->tensor_layout = settings->tensor_layout;
    const GstStructure *in_fields = gst_caps_get_structure(in_caps, 0);
    if (!check_volume(filter, in_fields, error))
        return NULL;
    GstVopsFormat in;
    if (!gst_vops_format_parse(&in, in_caps, filter->tensor_layout, error))
        return NULL;
    for (guint i = 0; i < gst_caps_get_size(allowed); i++) {
        g_autoptr(GstCaps) caps = gst_caps_copy_nth(allowed, i);
        GstStructure *fields = gst_caps_get_structure(caps, 0);
        GError **reason = i == 0 ? error : NULL;
        gst_vops_size_settle_aspect(filter, &in, fields);
        const gboolean is_open = is_tensor(fields) && !gst_vops_tensor_has_dimensions(fields);
        if (!(is_tensor(fields) ? settle_tensor : settle_video)(filter, &in, fields, reason))
            continue;
        if (is_open)
            keep_fifth_dimension(in_fields, fields);
        return gst_caps_fixate(g_steal_pointer(&caps));
    }
    return NULL;
}

/* Asks downstream anew, to have our own order of preference, and since tensor caps with no
 * dimensions look fixed to the parent class, which then does not ask. Sets no error if downstream
 * allows nothing. */
static GstCaps *find_output(GstVopsFilter *filter, GstCaps *in_caps, GError **error)
{
    g_autoptr(GstCaps) possible = transform_caps(&filter->parent, GST_PAD_SINK, in_caps, NULL);
    g_autoptr(GstCaps) peer = gst_pad_peer_query_caps(filter->parent.srcpad, possible);
    filter->traits = traits_of(filter);
    g_autoptr(GstCaps) allowed = gst_vops_conversions_sort(
        filter, gst_caps_intersect_full(possible, peer, GST_CAPS_INTERSECT_FIRST));
    return settle(filter, in_caps, allowed, error);
}

static GstCaps *fixate_caps(GstBaseTransform *transform, G_GNUC_UNUSED GstPadDirection direction,
                            GstCaps *caps, GstCaps *other)
{
    gst_caps_unref(other);
    g_autoptr(GError) error = NULL;
    GstVopsFilter *filter = GST_VOPS_FILTER(transform);
    GstCaps *settled = find_output(filter, caps, &error);
    if (!settled && error && !filter->has_refused_caps)
        gst_vops_post_error(transform, g_steal_pointer(&error));
    filter->has_refused_caps = !settled;
    return settled ? settled : gst_caps_new_empty();
}

/* cudaupload passes system memory through unless its neighbour names CUDA memory first. */
static void prefer_cuda_memory(GstVopsFilter *filter, GstQuery *query)
{
    const GstVopsBackendSettings *settings = gst_vops_settings_ref(filter);
    const gboolean may_use_cuda = settings->choice != GST_VOPS_BACKEND_CPU;
    gst_vops_settings_unref(settings);
    GstCaps *offered, *answer;
    gst_query_parse_caps(query, &offered);
    gst_query_parse_caps_result(query, &answer);
    if (!may_use_cuda || !offered || !answer)
        return;
    static GstStaticCaps any_cuda = GST_STATIC_CAPS("video/x-raw(" GST_VOPS_CUDA_FEATURE ")");
    g_autoptr(GstCaps) cuda = gst_static_caps_get(&any_cuda);
    g_autoptr(GstCaps) sorted = gst_caps_merge(
        gst_caps_intersect_full(answer, cuda, GST_CAPS_INTERSECT_FIRST), gst_caps_ref(answer));
    gst_query_set_caps_result(query, sorted);
}

/* The parent class puts downstream's own caps first in its answer to upstream. From there labels
 * would leak through a tee into other branches, and so would the rate and size of crops. */
static void hide_own_fields(GstVopsFilter *filter, GstQuery *query)
{
    GstCaps *offered, *answer;
    gst_query_parse_caps(query, &offered);
    gst_query_parse_caps_result(query, &answer);
    const gboolean is_irregular = traits_of(filter).is_irregular;
    g_autoptr(GstCaps) plain = gst_caps_copy(answer);
    for (guint i = 0; i < gst_caps_get_size(plain); i++) {
        GstStructure *fields = gst_caps_get_structure(plain, i);
        gst_structure_remove_field(fields, "labels");
        if (is_irregular)
            gst_structure_remove_fields(fields, "framerate", "width", "height", NULL);
    }
    if (is_irregular) {
        g_autoptr(GstCaps) all = gst_pad_get_pad_template_caps(filter->parent.sinkpad);
        gst_caps_take(&plain, gst_caps_intersect_full(plain, all, GST_CAPS_INTERSECT_FIRST));
        if (offered)
            gst_caps_take(&plain,
                          gst_caps_intersect_full(offered, plain, GST_CAPS_INTERSECT_FIRST));
    }
    gst_query_set_caps_result(query, plain);
}

static gboolean query(GstBaseTransform *transform, GstPadDirection direction, GstQuery *question)
{
    const GstBaseTransformClass *parent = g_type_class_peek(GST_TYPE_BASE_TRANSFORM);
    if (gst_vops_cuda_answer(&GST_VOPS_FILTER(transform)->backend, question))
        return TRUE;
    if (!parent->query(transform, direction, question))
        return FALSE;
    if (direction == GST_PAD_SINK && GST_QUERY_TYPE(question) == GST_QUERY_CAPS) {
        hide_own_fields(GST_VOPS_FILTER(transform), question);
        prefer_cuda_memory(GST_VOPS_FILTER(transform), question);
    }
    return TRUE;
}

void gst_vops_filter_caps_install(GstBaseTransformClass *klass)
{
    klass->query = query;
    klass->transform_caps = transform_caps;
    klass->fixate_caps = fixate_caps;
}

static gboolean has_same_traits(GstVopsFilter *filter)
{
    const GstVopsTraits traits = traits_of(filter);
    return memcmp(&traits, &filter->traits, sizeof traits) == 0;
}

gboolean gst_vops_filter_caps_holds(GstVopsFilter *filter)
{
    const GstVopsBackendSettings *settings = gst_vops_settings_peek(filter);
    const GstVopsFormat *out = &filter->out.format;
    if (filter->traits.makes_batches && out->is_tensor && !filter->has_fixed_batch &&
        out->batch != open_batch(filter, out->tensor))
        return FALSE;
    GstVopsSize size;
    return has_same_traits(filter) && settings->tensor_layout == filter->tensor_layout &&
           gst_vops_size_find(filter, &filter->in.format, filter->wish.fixed, &size, NULL) &&
           size.width == filter->wish.natural.width && size.height == filter->wish.natural.height;
}

gboolean gst_vops_filter_caps_foresee(GstVopsFilter *filter, GstCaps *in_caps, GstVopsFormat *in,
                                      GstVopsFormat *out, GError **error)
{
    const GstVopsTraits traits = filter->traits;
    const GstVopsWish wish = filter->wish;
    const gboolean has_fixed_batch = filter->has_fixed_batch;
    const GstVopsTensorLayout layout = filter->tensor_layout;
    g_autoptr(GstCaps) out_caps = find_output(filter, in_caps, error);
    const gboolean is_found = out_caps &&
                              gst_vops_format_parse(in, in_caps, filter->tensor_layout, error) &&
                              gst_vops_format_parse(out, out_caps, filter->tensor_layout, error);
    filter->traits = traits;
    filter->wish = wish;
    filter->has_fixed_batch = has_fixed_batch;
    filter->tensor_layout = layout;
    if (!is_found && error && !*error)
        return GST_VOPS_FAIL(error, CORE, NEGOTIATION,
                             "downstream does not take any output that this element can make from "
                             "its input; check the caps after it");
    return is_found;
}

void gst_vops_filter_caps_review(GstVopsFilter *filter)
{
    if (!filter->has_caps || gst_vops_filter_caps_holds(filter))
        return;
    if (!has_same_traits(filter))
        gst_base_transform_reconfigure_sink(&filter->parent);
    gst_base_transform_reconfigure_src(&filter->parent);
}

void gst_vops_filter_caps_explain(GstVopsFilter *filter, const GstCaps *caps)
{
    static GstStaticCaps yuv = GST_STATIC_CAPS("video/x-raw, format={ " GST_VOPS_YUV_FORMATS " }");
    g_autoptr(GstCaps) any_yuv = gst_static_caps_get(&yuv);
    g_autoptr(GstCaps) wanted = gst_pad_peer_query_caps(filter->parent.srcpad, NULL);
    const GstVopsConversions conversions = traits_of(filter).conversions;
    if (filter->has_refused_caps || conversions == GST_VOPS_CONVERTS_ALL ||
        !gst_caps_can_intersect(caps, any_yuv) || gst_caps_get_size(wanted) == 0 ||
        !is_tensor(gst_caps_get_structure(wanted, 0)))
        return;
    filter->has_refused_caps = TRUE;
    gst_vops_post_error(
        filter,
        g_error_new(GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION,
                    "YUV video cannot leave as a tensor%s; put videoconvert first",
                    conversions == GST_VOPS_CONVERTS_ALL_BUT_YUV ? " with pillow-exact" : ""));
}
