/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/classes.h"

VopsClasses *vops_classes_new(void)
{
    VopsClasses *classes = g_atomic_rc_box_new0(VopsClasses);
    classes->names = g_ptr_array_new_with_free_func(g_free);
    classes->categories = g_ptr_array_new_with_free_func(g_free);
    classes->colors = g_array_new(FALSE, FALSE, sizeof(VopsLabelColor));
    classes->ignore_index = -1;
    return classes;
}

VopsClasses *vops_classes_ref(VopsClasses *classes)
{
    return g_atomic_rc_box_acquire(classes);
}

static void clear(gpointer data)
{
    VopsClasses *classes = data;
    g_ptr_array_unref(classes->names);
    g_ptr_array_unref(classes->categories);
    g_array_unref(classes->colors);
}

void vops_classes_unref(VopsClasses *classes)
{
    g_atomic_rc_box_release_full(classes, clear);
}

static void put(GPtrArray *texts, int id, const char *text)
{
    g_ptr_array_set_size(texts, MAX((int)texts->len, id + 1));
    g_free(texts->pdata[id]);
    texts->pdata[id] = g_strdup(text);
}

void vops_classes_set(VopsClasses *classes, int id, const char *name, const char *category)
{
    put(classes->names, id, name);
    if (category && *category)
        put(classes->categories, id, category);
}

void vops_classes_add_color(VopsClasses *classes, int id, guint32 rgb)
{
    g_array_append_vals(classes->colors, &(VopsLabelColor){rgb, (guint16)id}, 1);
}

static const char *get(const GPtrArray *texts, int id)
{
    return (guint)id < texts->len ? texts->pdata[id] : NULL;
}

const char *vops_classes_name(const VopsClasses *classes, int id)
{
    return get(classes->names, id);
}

const char *vops_classes_category(const VopsClasses *classes, int id)
{
    return get(classes->categories, id);
}

char *vops_classes_title(const VopsClasses *classes, int id)
{
    const char *name = vops_classes_name(classes, id);
    return name ? g_strdup(name) : g_strdup_printf("class %d", id);
}

guint32 vops_classes_color(const VopsClasses *classes, int id)
{
    static const guint32 hues[] = {0x44506a, 0x3f9ee8, 0xf2a43a, 0x4cc38a, 0xb07cf0, 0xf2dd5c,
                                   0x3ccfd4, 0xf08cc0, 0x9ccc4a, 0xb98a62, 0x6a72e8, 0xd6dae2};
    for (guint i = 0; i < classes->colors->len; i++)
        if (g_array_index(classes->colors, VopsLabelColor, i).id == id)
            return g_array_index(classes->colors, VopsLabelColor, i).rgb;
    /* Each further round through the hues changes their middle bits. */
    const guint32 round = id / G_N_ELEMENTS(hues);
    return hues[id % G_N_ELEMENTS(hues)] ^ (round * 0x5b3d27 & 0x7f7f7f);
}

VopsClasses *vops_classes_from_one(const VopsClasses *classes)
{
    VopsClasses *shifted = vops_classes_new();
    shifted->ignore_index = 0;
    for (int id = 0; id < (int)classes->names->len; id++)
        vops_classes_set(shifted, id + 1, vops_classes_name(classes, id),
                         vops_classes_category(classes, id));
    for (guint i = 0; i < classes->colors->len; i++) {
        const VopsLabelColor color = g_array_index(classes->colors, VopsLabelColor, i);
        vops_classes_add_color(shifted, color.id == classes->ignore_index ? 0 : color.id + 1,
                               color.rgb);
    }
    return shifted;
}
