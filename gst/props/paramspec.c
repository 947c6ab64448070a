/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "props/paramspec.h"

static G_DEFINE_QUARK(GstVopsProperty, property);

/* The type of affinewarp's "method" is GstVopsAffineWarpMethod. */
static GType register_enum(GObjectClass *owner, const GstVopsProperty *property)
{
    g_autoptr(GString) name = g_string_new(G_OBJECT_CLASS_NAME(owner));
    for (const char *letter = property->name; *letter; letter++) {
        const gboolean starts_word = letter == property->name || letter[-1] == '-';
        if (*letter != '-')
            g_string_append_c(name, starts_word ? g_ascii_toupper(*letter) : *letter);
    }
    return g_enum_register_static(name->str, property->values);
}

static GParamFlags flags_of(const GstVopsProperty *property)
{
    if (property->kind == GST_VOPS_REPORT)
        return G_PARAM_STATIC_STRINGS | G_PARAM_READABLE;
    static const int by_change[] = {
        [GST_VOPS_LIVE] = GST_PARAM_MUTABLE_PLAYING,
        [GST_VOPS_CONTROLLABLE] = GST_PARAM_MUTABLE_PLAYING | GST_PARAM_CONTROLLABLE,
        [GST_VOPS_FIXED] = GST_PARAM_MUTABLE_READY,
    };
    return G_PARAM_STATIC_STRINGS | G_PARAM_READWRITE | by_change[property->change];
}

static GParamSpec *describe(GObjectClass *owner, const GstVopsProperty *property)
{
    const char *name = property->name, *blurb = property->blurb;
    const GParamFlags flags = flags_of(property);
    const gboolean bounded = property->low != 0 || property->high != 0;
    switch (property->kind) {
    case GST_VOPS_BOOLEAN:
        return g_param_spec_boolean(name, name, blurb, property->initial != 0, flags);
    case GST_VOPS_INT:
        return g_param_spec_int(name, name, blurb, (int)property->low, (int)property->high,
                                (int)property->initial, flags);
    case GST_VOPS_UINT64:
        return g_param_spec_uint64(name, name, blurb, 0, G_MAXUINT64, (guint64)property->initial,
                                   flags);
    case GST_VOPS_DOUBLE:
        return g_param_spec_double(name, name, blurb, bounded ? property->low : -G_MAXDOUBLE,
                                   bounded ? property->high : G_MAXDOUBLE, property->initial,
                                   flags);
    case GST_VOPS_ENUM:
        return g_param_spec_enum(name, name, blurb, register_enum(owner, property),
                                 property->values[0].value, flags);
    default:
        return property->type
                   ? g_param_spec_boxed(name, name, blurb, property->type(), flags)
                   : g_param_spec_string(name, name, blurb, property->initial_text, flags);
    }
}

GParamSpec *gst_vops_param_spec_new(GObjectClass *owner, const GstVopsProperty *property,
                                    gsize base)
{
    GstVopsProperty *kept = g_memdup2(property, sizeof *property);
    kept->offset += base;
    GParamSpec *spec = describe(owner, property);
    g_param_spec_set_qdata_full(spec, property_quark(), kept, g_free);
    return spec;
}

const GstVopsProperty *gst_vops_param_spec_property(GParamSpec *spec)
{
    return g_param_spec_get_qdata(spec, property_quark());
}
