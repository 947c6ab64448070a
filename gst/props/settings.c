/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "props/settings.h"

#include <string.h>

#include "props/fileconflicts.h"
#include "props/paramspec.h"
#include "util/error.h"

/* Stands before the element's own struct, in one counted block. */
typedef struct Header {
    GPtrArray *properties; /* of GstVopsProperty */
    guint64 given;         /* a bit for each of them */
} Header;

typedef struct Store {
    GMutex lock;
    Header *newest, *in_force;
    Header *proven; /* the streaming thread's: the last that worked */
    guint64 warned; /* a bit for each property that was said to have no effect */
    GstVopsAdopted pending;
    gboolean running;
} Store;

static G_DEFINE_QUARK(GstVopsSettingsStore, store);

static Store *store_of(gpointer element)
{
    return g_object_get_qdata(element, store_quark());
}

static Header *header_of(gconstpointer settings)
{
    return (Header *)settings - 1;
}

static gpointer field_of(Header *header, const GstVopsProperty *property)
{
    return G_STRUCT_MEMBER_P(header + 1, property->offset);
}

/* NULL for no name. */
static const GstVopsProperty *find(const Header *header, const char *name)
{
    for (guint i = 0; name && i < header->properties->len; i++) {
        const GstVopsProperty *property = header->properties->pdata[i];
        if (strcmp(property->name, name) == 0)
            return property;
    }
    return NULL;
}

static guint64 bit_of(const Header *header, const GstVopsProperty *property)
{
    guint index = 0;
    g_ptr_array_find(header->properties, property, &index);
    return G_GUINT64_CONSTANT(1) << index;
}

/* For a text property, or NULL. */
static gboolean has_text(Header *header, const GstVopsProperty *property)
{
    return property && ((GstVopsText *)field_of(header, property))->text;
}

static void clear_text(GstVopsText *text)
{
    if (text->text)
        g_ref_string_release((char *)text->text);
    g_bytes_unref(text->value);
    *text = (GstVopsText){0};
}

static void hold_text(GstVopsText *text)
{
    if (text->text)
        g_ref_string_acquire((char *)text->text);
    if (text->value)
        g_bytes_ref(text->value);
}

static void for_each_text(Header *header, void (*visit)(GstVopsText *text))
{
    for (guint i = 0; i < header->properties->len; i++) {
        const GstVopsProperty *property = header->properties->pdata[i];
        if (property->kind == GST_VOPS_TEXT)
            visit(field_of(header, property));
    }
}

static void clear_header(gpointer data)
{
    Header *header = data;
    for_each_text(header, clear_text);
    g_ptr_array_unref(header->properties);
}

static void release(Header *header)
{
    g_atomic_rc_box_release_full(header, clear_header);
}

static Header *copy(Header *header)
{
    Header *made = g_atomic_rc_box_dup(g_atomic_rc_box_get_size(header), header);
    g_ptr_array_ref(made->properties);
    for_each_text(made, hold_text);
    return made;
}

/* Takes the new one. */
static void replace(Header **place, Header *header)
{
    release(*place);
    *place = header;
}

static void write_field(gpointer field, GstVopsKind kind, const GValue *value)
{
    switch (kind) {
    case GST_VOPS_BOOLEAN:
        *(gboolean *)field = g_value_get_boolean(value);
        break;
    case GST_VOPS_INT:
        *(int *)field = g_value_get_int(value);
        break;
    case GST_VOPS_UINT64:
        *(guint64 *)field = g_value_get_uint64(value);
        break;
    case GST_VOPS_DOUBLE:
        *(double *)field = g_value_get_double(value);
        break;
    case GST_VOPS_ENUM:
        *(int *)field = g_value_get_enum(value);
        break;
    default:
        clear_text(field);
        const char *text = g_value_get_string(value);
        ((GstVopsText *)field)->text = text && *text ? g_ref_string_new(text) : NULL;
    }
}

static void read_field(gconstpointer field, GstVopsKind kind, GValue *value)
{
    switch (kind) {
    case GST_VOPS_BOOLEAN:
        g_value_set_boolean(value, *(const gboolean *)field);
        break;
    case GST_VOPS_INT:
        g_value_set_int(value, *(const int *)field);
        break;
    case GST_VOPS_UINT64:
        g_value_set_uint64(value, *(const guint64 *)field);
        break;
    case GST_VOPS_DOUBLE:
        g_value_set_double(value, *(const double *)field);
        break;
    case GST_VOPS_ENUM:
        g_value_set_enum(value, *(const int *)field);
        break;
    default:
        g_value_set_string(value, ((const GstVopsText *)field)->text);
    }
}

VopsTextOptions gst_vops_settings_text_options(gconstpointer settings, GError **warning)
{
    Header *header = header_of(settings);
    const GstVopsProperty *encoding = find(header, "encoding");
    const GstVopsProperty *separator = find(header, "separator");
    return (VopsTextOptions){encoding ? ((GstVopsText *)field_of(header, encoding))->text : NULL,
                             (char)(separator ? *(int *)field_of(header, separator) : 0), warning};
}

static gboolean parse_text(Header *header, const GstVopsProperty *property, GError **warning,
                           GError **error)
{
    GstVopsText *text = field_of(header, property);
    if (!text->text)
        return TRUE;
    const VopsTextOptions options = gst_vops_settings_text_options(header + 1, warning);
    g_bytes_unref(text->value);
    text->value = property->load ? property->load(text->text, &options, error)
                                 : property->parse(text->text, error);
    return text->value != NULL;
}

static gboolean parse_field(Header *header, const GstVopsProperty *property, GError **warning,
                            GError **error)
{
    gpointer field = field_of(header, property);
    if ((!(property->parse || property->load) || parse_text(header, property, warning, error)) &&
        (!property->check || property->check(*(int *)field, error)))
        return TRUE;
    g_prefix_error(error, "%s: ", property->name);
    return FALSE;
}

/* Call it with the lock held. */
static gboolean change(Store *store, const GstVopsProperty *property, const GValue *value,
                       GError **warning, GError **error)
{
    if (store->running && property->change == GST_VOPS_FIXED)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "%s cannot change while playing",
                             property->name);
    Header *changed = copy(store->newest);
    write_field(field_of(changed, property), property->kind, value);
    if (store->running && !parse_field(changed, property, warning, error)) {
        release(changed);
        return FALSE;
    }
    if (store->running && property->rival && has_text(changed, property))
        clear_text(field_of(changed, find(changed, property->rival)));
    changed->given |= bit_of(changed, property);
    replace(&store->newest, changed);
    const GstVopsAdopted reach = property->change == GST_VOPS_CONTROLLABLE
                                     ? GST_VOPS_ADOPTED_CONTROLLABLE
                                     : GST_VOPS_ADOPTED_ANY;
    store->pending = MAX(store->pending, reach);
    return TRUE;
}

/* Call it with the lock held. TRUE once for each run, as a controller sets a value every frame. */
static gboolean is_newly_overruled(Store *store, const GstVopsProperty *property)
{
    if (!store->running || !has_text(store->newest, find(store->newest, property->yields_to)))
        return FALSE;
    const guint64 before = store->warned;
    store->warned |= bit_of(store->newest, property);
    return store->warned != before;
}

static void set_property(GObject *object, G_GNUC_UNUSED guint id, const GValue *value,
                         GParamSpec *spec)
{
    Store *store = store_of(object);
    g_autoptr(GError) error = NULL;
    GError *warning = NULL;
    const GstVopsProperty *property = gst_vops_param_spec_property(spec);
    g_mutex_lock(&store->lock);
    const gboolean changed = change(store, property, value, &warning, &error);
    const gboolean is_overruled = changed && is_newly_overruled(store, property);
    g_mutex_unlock(&store->lock);
    if (warning)
        gst_vops_post_warning(object, warning);
    if (!changed)
        gst_vops_warn(object, "%s; the old value stays", error->message);
    if (is_overruled)
        gst_vops_warn(object, "%s has no effect while %s is set", property->name,
                      property->yields_to);
}

static void get_property(GObject *object, G_GNUC_UNUSED guint id, GValue *value, GParamSpec *spec)
{
    const GstVopsProperty *property = gst_vops_param_spec_property(spec);
    if (property->kind == GST_VOPS_REPORT) {
        property->get(GST_ELEMENT(object), value);
        return;
    }
    Store *store = store_of(object);
    g_mutex_lock(&store->lock);
    read_field(field_of(store->newest, property), property->kind, value);
    g_mutex_unlock(&store->lock);
}

void gst_vops_settings_install(gpointer element_class, const GstVopsProperty *table, gsize base)
{
    GObjectClass *object_class = element_class;
    object_class->set_property = set_property;
    object_class->get_property = get_property;
    /* The spec leads to its table entry, so the ids need only differ. */
    static int last_id;
    for (const GstVopsProperty *property = table; property->name; property++)
        g_object_class_install_property(object_class, g_atomic_int_add(&last_id, 1) + 1,
                                        gst_vops_param_spec_new(object_class, property, base));
}

static void free_store(gpointer data)
{
    Store *store = data;
    release(store->newest);
    release(store->in_force);
    release(store->proven);
    g_mutex_clear(&store->lock);
    g_free(store);
}

void gst_vops_settings_init(gpointer element, gsize size)
{
    Header *header = g_atomic_rc_box_alloc0(sizeof *header + size);
    header->properties = g_ptr_array_new();
    guint count;
    g_autofree GParamSpec **specs =
        g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
    for (guint i = 0; i < count; i++) {
        const GstVopsProperty *property = gst_vops_param_spec_property(specs[i]);
        if (!property || property->kind == GST_VOPS_REPORT)
            continue;
        g_ptr_array_add(header->properties, (gpointer)property);
        write_field(field_of(header, property), property->kind,
                    g_param_spec_get_default_value(specs[i]));
    }
    g_assert(header->properties->len <= 8 * sizeof header->given);

    Store *store = g_new0(Store, 1);
    g_mutex_init(&store->lock);
    store->newest = header;
    store->in_force = g_atomic_rc_box_acquire(header);
    store->proven = g_atomic_rc_box_acquire(header);
    g_object_set_qdata_full(element, store_quark(), store, free_store);
}

static void log_given(gpointer element, Header *header)
{
    if (!gst_vops_debug_is_on(element, GST_LEVEL_INFO))
        return;
    for (guint i = 0; i < header->properties->len; i++) {
        const GstVopsProperty *property = header->properties->pdata[i];
        if (!(header->given & bit_of(header, property)))
            continue;
        g_auto(GValue) value = G_VALUE_INIT;
        g_object_get_property(element, property->name, &value);
        g_autofree char *text = gst_value_serialize(&value);
        GST_VOPS_INFO(element, "starting with %s=%s", property->name, text);
    }
}

gboolean gst_vops_settings_start(gpointer element)
{
    Store *store = store_of(element);
    GError *error = NULL, *warning = NULL;
    gst_vops_file_conflicts_check(element, &error);
    g_mutex_lock(&store->lock);
    Header *parsed = copy(store->newest);
    for (guint i = 0; i < parsed->properties->len && !error; i++)
        parse_field(parsed, parsed->properties->pdata[i], &warning, &error);
    replace(&store->newest, parsed);
    replace(&store->in_force, g_atomic_rc_box_acquire(parsed));
    store->pending = GST_VOPS_ADOPTED_NOTHING;
    replace(&store->proven, g_atomic_rc_box_acquire(parsed));
    store->warned = 0;
    store->running = !error;
    g_mutex_unlock(&store->lock);
    if (warning)
        gst_vops_post_warning(element, warning);
    log_given(element, store->in_force);
    if (!error)
        return TRUE;
    gst_vops_post_error(element, error);
    return FALSE;
}

void gst_vops_settings_stop(gpointer element)
{
    Store *store = store_of(element);
    g_mutex_lock(&store->lock);
    store->running = FALSE;
    g_mutex_unlock(&store->lock);
}

GstVopsAdopted gst_vops_settings_adopt(gpointer element)
{
    Store *store = store_of(element);
    g_mutex_lock(&store->lock);
    const GstVopsAdopted adopted = store->pending;
    if (adopted != GST_VOPS_ADOPTED_NOTHING)
        replace(&store->in_force, g_atomic_rc_box_acquire(store->newest));
    store->pending = GST_VOPS_ADOPTED_NOTHING;
    g_mutex_unlock(&store->lock);
    if (adopted != GST_VOPS_ADOPTED_NOTHING)
        GST_VOPS_LOG(element, "properties have changed, and apply from this frame");
    return adopted;
}

static gsize size_of(GstVopsKind kind)
{
    if (kind == GST_VOPS_TEXT)
        return sizeof(GstVopsText);
    return kind == GST_VOPS_UINT64 || kind == GST_VOPS_DOUBLE ? sizeof(guint64) : sizeof(int);
}

/* property may be NULL. A text that was set anew differs, since its file may. */
static gboolean differs(Header *a, Header *b, const GstVopsProperty *property)
{
    return property &&
           memcmp(field_of(a, property), field_of(b, property), size_of(property->kind)) != 0;
}

static void copy_field(Header *to, Header *from, const GstVopsProperty *property)
{
    if (property->kind == GST_VOPS_TEXT) {
        clear_text(field_of(to, property));
        hold_text(field_of(from, property));
    }
    memcpy(field_of(to, property), field_of(from, property), size_of(property->kind));
    const guint64 bit = bit_of(to, property);
    to->given = (to->given & ~bit) | (from->given & bit);
}

/* A copy of base, in which the property and its rival are as in source. */
static Header *copy_with(Header *base, Header *source, const GstVopsProperty *property)
{
    Header *made = copy(base);
    copy_field(made, source, property);
    if (property->rival)
        copy_field(made, source, find(made, property->rival));
    return made;
}

static void enforce(Store *store, Header *header)
{
    g_mutex_lock(&store->lock);
    replace(&store->in_force, g_atomic_rc_box_acquire(header));
    g_mutex_unlock(&store->lock);
}

/* Puts the value in force back in place of the refused one, unless that has been set again. */
static void take_back(gpointer element, Header *refused, const GstVopsProperty *property,
                      const char *reason)
{
    Store *store = store_of(element);
    g_mutex_lock(&store->lock);
    if (!differs(store->newest, refused, property) &&
        !differs(store->newest, refused, find(refused, property->rival)))
        replace(&store->newest, copy_with(store->newest, store->in_force, property));
    g_mutex_unlock(&store->lock);
    g_autofree char *prefix = g_strconcat(property->name, ": ", NULL);
    gst_vops_warn(element, "%s%s; the old value stays",
                  g_str_has_prefix(reason, prefix) ? "" : prefix, reason);
}

/* Adds one of the wanted changes to the settings in force, if it passes. */
static void try_change(gpointer element, Header *wanted, const GstVopsProperty *property,
                       GstVopsTrial trial, gpointer data)
{
    Store *store = store_of(element);
    if (!differs(store->in_force, wanted, property) ||
        has_text(wanted, find(wanted, property->rival)))
        return;
    Header *before = g_atomic_rc_box_acquire(store->in_force);
    Header *after = copy_with(before, wanted, property);
    enforce(store, after);
    g_autoptr(GError) error = NULL;
    if (!trial(data, &error)) {
        enforce(store, before);
        take_back(element, wanted, property, error->message);
    }
    release(before);
    release(after);
}

void gst_vops_settings_vet(gpointer element, GstVopsTrial trial, gpointer data)
{
    Store *store = store_of(element);
    if (store->in_force == store->proven || trial(data, NULL))
        return;
    Header *wanted = g_atomic_rc_box_acquire(store->in_force);
    enforce(store, store->proven);
    if (trial(data, NULL))
        for (guint i = 0; i < wanted->properties->len; i++)
            try_change(element, wanted, wanted->properties->pdata[i], trial, data);
    else
        enforce(store, wanted);
    release(wanted);
}

void gst_vops_settings_confirm(gpointer element)
{
    Store *store = store_of(element);
    if (store->proven != store->in_force)
        replace(&store->proven, g_atomic_rc_box_acquire(store->in_force));
}

gconstpointer gst_vops_settings_peek(gpointer element)
{
    return store_of(element)->in_force + 1;
}

gconstpointer gst_vops_settings_ref(gpointer element)
{
    Store *store = store_of(element);
    g_mutex_lock(&store->lock);
    const Header *header =
        g_atomic_rc_box_acquire(store->running ? store->in_force : store->newest);
    g_mutex_unlock(&store->lock);
    return header + 1;
}

void gst_vops_settings_unref(gconstpointer settings)
{
    release(header_of(settings));
}

gboolean gst_vops_settings_given(gconstpointer settings, const char *name)
{
    const Header *header = header_of(settings);
    const GstVopsProperty *property = find(header, name);
    g_return_val_if_fail(property, FALSE);
    return (header->given & bit_of(header, property)) != 0;
}

const char *gst_vops_enum_nick(const GEnumValue *values, int value)
{
    while (values->value_nick && values->value != value)
        values++;
    return values->value_nick;
}

gconstpointer gst_vops_text_data(const GstVopsText *text, gsize item_size, gsize *count)
{
    gsize size = 0;
    gconstpointer data = text->value ? g_bytes_get_data(text->value, &size) : NULL;
    if (count)
        *count = size / item_size;
    return data;
}
