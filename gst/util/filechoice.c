/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/filechoice.h"

#include "util/writefile.h"

static VopsListedFile *item(const GArray *listing, guint index)
{
    return &g_array_index(listing, VopsListedFile, index);
}

static gboolean is_basic(const VopsListedFile *listed)
{
    return vops_path_has_extension(listed->path, ".png") ||
           vops_path_has_extension(listed->path, ".jpg") ||
           vops_path_has_extension(listed->path, ".jpeg") ||
           vops_path_has_extension(listed->path, ".npy");
}

static guint count_basic(const GArray *listing)
{
    guint count = 0;
    for (guint i = 0; i < listing->len; i++)
        count += is_basic(item(listing, i));
    return count;
}

static char *place_of(const VopsListedFile *listed)
{
    g_autofree char *folder = g_path_get_dirname(listed->path);
    return g_strconcat(folder, "/", listed->name, NULL);
}

static GHashTable *places_of_basic_files(const GArray *listing)
{
    GHashTable *places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < listing->len; i++)
        if (is_basic(item(listing, i)))
            g_hash_table_add(places, place_of(item(listing, i)));
    return places;
}

static gboolean has_place_in(GHashTable *places, const VopsListedFile *listed)
{
    g_autofree char *place = place_of(listed);
    return g_hash_table_contains(places, place);
}

gboolean vops_file_list_is_mostly_extra(const GArray *listing)
{
    const guint basic = count_basic(listing);
    if (listing->len - basic <= basic)
        return FALSE;
    g_autoptr(GHashTable) places = places_of_basic_files(listing);
    guint extra = 0;
    for (guint i = 0; i < listing->len; i++)
        extra += !has_place_in(places, item(listing, i));
    return extra > basic;
}

char *vops_file_list_choose(GArray *listing, gboolean keeps_extra)
{
    const guint basic = count_basic(listing);
    if (basic == 0 || basic == listing->len)
        return NULL;
    g_autoptr(GHashTable) places = keeps_extra ? places_of_basic_files(listing) : NULL;
    VopsPassedOver passed = {0};
    guint kept = 0;
    for (guint i = 0; i < listing->len; i++) {
        const VopsListedFile listed = *item(listing, i);
        if (listed.is_named || is_basic(&listed) || (places && !has_place_in(places, &listed))) {
            *item(listing, i) = *item(listing, kept);
            *item(listing, kept++) = listed;
        } else {
            vops_passed_over_add(&passed, listed.path);
        }
    }
    g_array_set_size(listing, kept);
    return vops_passed_over_finish(&passed, keeps_extra
                                                ? "a PNG, JPEG or .npy file has the same name"
                                                : "there are also PNG, JPEG or .npy files");
}
