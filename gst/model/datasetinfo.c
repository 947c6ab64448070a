#include "model/datasetinfo.h"

void vops_skeleton_add_name(VopsSkeleton *skeleton, const char *name)
{
    if (!skeleton->names)
        skeleton->names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(skeleton->names, g_strdup(name));
}

void vops_skeleton_add_limb(VopsSkeleton *skeleton, guint from, guint to)
{
    if (!skeleton->limbs)
        skeleton->limbs = g_array_new(FALSE, FALSE, sizeof(VopsLimb));
    const VopsLimb limb = {from, to};
    g_array_append_val(skeleton->limbs, limb);
}

void vops_skeleton_add_flip(VopsSkeleton *skeleton, guint partner)
{
    if (!skeleton->flips)
        skeleton->flips = g_array_new(FALSE, FALSE, sizeof(guint));
    g_array_append_val(skeleton->flips, partner);
}

static void clear_skeleton(VopsSkeleton *skeleton)
{
    g_clear_pointer(&skeleton->names, g_ptr_array_unref);
    g_clear_pointer(&skeleton->limbs, g_array_unref);
    g_clear_pointer(&skeleton->flips, g_array_unref);
}

static void free_category(gpointer data)
{
    VopsCategory *category = data;
    clear_skeleton(&category->skeleton);
    vops_fields_clear(&category->fields);
    g_free(category);
}

VopsDataSetInfo *vops_data_set_info_new(void)
{
    VopsDataSetInfo *info = g_atomic_rc_box_new0(VopsDataSetInfo);
    info->categories = g_ptr_array_new_with_free_func(free_category);
    info->by_label = g_hash_table_new(NULL, NULL);
    return info;
}

VopsDataSetInfo *vops_data_set_info_ref(VopsDataSetInfo *info)
{
    return g_atomic_rc_box_acquire(info);
}

static void clear_info(gpointer data)
{
    VopsDataSetInfo *info = data;
    g_hash_table_unref(info->by_label);
    g_ptr_array_unref(info->categories);
    clear_skeleton(&info->skeleton);
    vops_fields_clear(&info->fields);
}

void vops_data_set_info_unref(VopsDataSetInfo *info)
{
    g_atomic_rc_box_release_full(info, clear_info);
}

VopsCategory *vops_data_set_info_category(VopsDataSetInfo *info, GQuark label)
{
    VopsCategory *category = g_hash_table_lookup(info->by_label, GUINT_TO_POINTER(label));
    if (category)
        return category;
    category = g_new(VopsCategory, 1);
    *category = (VopsCategory){label, .id = VOPS_NO_ID};
    g_ptr_array_add(info->categories, category);
    g_hash_table_insert(info->by_label, GUINT_TO_POINTER(label), category);
    return category;
}

const VopsSkeleton *vops_data_set_info_skeleton(const VopsDataSetInfo *info, GQuark label)
{
    const VopsCategory *category = g_hash_table_lookup(info->by_label, GUINT_TO_POINTER(label));
    const VopsSkeleton *own = category ? &category->skeleton : NULL;
    return own && (own->names || own->limbs || own->flips) ? own : &info->skeleton;
}
