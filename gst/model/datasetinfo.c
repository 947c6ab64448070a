/* SPDX-License-Identifier: LGPL-2.1-or-later */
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

/* The index of the name that has the other word in place of one occurrence of the word, or -1. */
static int find_with_word_swapped(GHashTable *indices, const char *name, const char *word,
                                  const char *other_word)
{
    for (const char *at = name; (at = strstr(at, word)); at++) {
        /* A single letter means a side only at an end of the name, or after a mark. */
        if (!word[1] && at != name && g_ascii_isalpha(at[-1]) && at[1])
            continue;
        g_autofree char *swapped =
            g_strdup_printf("%.*s%s%s", (int)(at - name), name, other_word, at + strlen(word));
        gpointer index;
        if (g_hash_table_lookup_extended(indices, swapped, NULL, &index))
            return GPOINTER_TO_INT(index);
    }
    return -1;
}

void vops_skeleton_pair_by_names(VopsSkeleton *skeleton)
{
    static const char *const words[] = {"left", "right", "l", "r"};
    enum {
        LONGEST_NAME = 100
    };
    if (skeleton->flips || !skeleton->names)
        return;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) indices = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < skeleton->names->len; i++) {
        g_ptr_array_add(names, g_ascii_strdown(skeleton->names->pdata[i], -1));
        g_hash_table_insert(indices, names->pdata[i], GUINT_TO_POINTER(i));
    }
    gboolean has_pair = FALSE;
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        int partner = -1;
        for (gsize j = 0; partner < 0 && j < G_N_ELEMENTS(words) && strlen(name) < LONGEST_NAME;
             j++)
            partner = find_with_word_swapped(indices, name, words[j], words[j ^ 1]);
        has_pair |= partner >= 0;
        vops_skeleton_add_flip(skeleton, partner >= 0 ? (guint)partner : i);
    }
    /* Names such as "1" and "2" do not say that the object has no sides. */
    if (!has_pair)
        g_clear_pointer(&skeleton->flips, g_array_unref);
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

gboolean vops_data_set_info_is_empty(const VopsDataSetInfo *info)
{
    return info->categories->len == 0 && info->fields.size == 0 && info->most_keypoints == 0 &&
           !info->has_outlines && !info->has_oriented_boxes && !info->has_yolo_tracks;
}

void vops_data_set_info_note_object(VopsDataSetInfo *info, const VopsDetails *details)
{
    info->most_keypoints =
        MAX(info->most_keypoints, details->keypoints ? details->keypoints->len : 0);
    info->has_outlines |= vops_outline_exists(&details->outline) && !details->is_oriented;
    info->has_oriented_boxes |= details->is_oriented;
}

VopsCategory *vops_data_set_info_add_category(VopsDataSetInfo *info, GQuark label)
{
    VopsCategory *category = g_new(VopsCategory, 1);
    *category = (VopsCategory){label, .id = VOPS_NO_ID};
    g_ptr_array_add(info->categories, category);
    g_hash_table_insert(info->by_label, GUINT_TO_POINTER(label), category);
    return category;
}

VopsCategory *vops_data_set_info_category(VopsDataSetInfo *info, GQuark label)
{
    VopsCategory *category = g_hash_table_lookup(info->by_label, GUINT_TO_POINTER(label));
    return category ? category : vops_data_set_info_add_category(info, label);
}

const VopsSkeleton *vops_data_set_info_skeleton(const VopsDataSetInfo *info, GQuark label)
{
    const VopsCategory *category = g_hash_table_lookup(info->by_label, GUINT_TO_POINTER(label));
    const VopsSkeleton *own = category ? &category->skeleton : NULL;
    return own && (own->names || own->limbs || own->flips) ? own : &info->skeleton;
}
