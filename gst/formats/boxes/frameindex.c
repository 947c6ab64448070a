/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/frameindex.h"

#include "formats/boxes/columns.h"

struct VopsFrameIndex {
    GHashTable *frames; /* a set, by name, number and time together */
    /* These lead to a VopsFound. A tail is a name less any of its leading folders. */
    GHashTable *by_number, *by_name, *by_tail;
    GHashTable *by_alias, *by_place; /* These own their keys, and lead to a frame. */
};

static guint hash_frame(gconstpointer data)
{
    const VopsAnnotated *frame = data;
    return (frame->name ? g_str_hash(frame->name) : 0) + 31 * g_int64_hash(&frame->number) +
           g_int64_hash(&frame->time);
}

static gboolean is_same_frame(gconstpointer one, gconstpointer other)
{
    const VopsAnnotated *a = one, *b = other;
    return a->number == b->number && a->time == b->time && g_strcmp0(a->name, b->name) == 0;
}

VopsFrameIndex *vops_frame_index_new(void)
{
    VopsFrameIndex *index = g_new(VopsFrameIndex, 1);
    *index = (VopsFrameIndex){
        .frames = g_hash_table_new(hash_frame, is_same_frame),
        .by_number = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
        .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .by_tail = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .by_alias = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .by_place = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
    };
    return index;
}

void vops_frame_index_free(VopsFrameIndex *index)
{
    g_hash_table_unref(index->frames);
    g_hash_table_unref(index->by_number);
    g_hash_table_unref(index->by_name);
    g_hash_table_unref(index->by_tail);
    g_hash_table_unref(index->by_alias);
    g_hash_table_unref(index->by_place);
    g_free(index);
}

static char *plain_name(const char *name)
{
    char *plain = g_utf8_normalize(name, -1, G_NORMALIZE_NFC);
    return g_strdelimit(plain ? plain : g_strdup(name), "\\", '/');
}

char *vops_frame_name_of(const char *path)
{
    char *name = plain_name(path);
    if (vops_is_picture_path(name))
        *strrchr(name, '.') = '\0';
    return name;
}

static const char *last_part(const char *name)
{
    const char *slash = strrchr(name, '/');
    return slash ? slash + 1 : name;
}

/* The name less its first folder, or NULL if it has none. */
static const char *next_tail(const char *name)
{
    const char *slash = strchr(name, '/');
    return slash ? slash + 1 : NULL;
}

static void include(VopsFound *found, VopsAnnotated *frame)
{
    if (!found->frame)
        found->frame = frame;
    else if (!found->second)
        found->second = frame;
}

static void insert(GHashTable *table, gconstpointer key, VopsAnnotated *frame)
{
    VopsFound *found = g_hash_table_lookup(table, key);
    if (!found) {
        found = g_new0(VopsFound, 1);
        g_hash_table_insert(table, (gpointer)key, found);
    }
    include(found, frame);
}

static VopsFound look_up(GHashTable *table, gconstpointer key)
{
    const VopsFound *found = g_hash_table_lookup(table, key);
    return found ? *found : (VopsFound){0};
}

void vops_frame_index_add(VopsFrameIndex *index, VopsAnnotated *frame)
{
    g_hash_table_add(index->frames, frame);
    insert(index->by_number, &frame->number, frame);
    if (!frame->name)
        return;
    insert(index->by_name, frame->name, frame);
    for (const char *tail = frame->name; (tail = next_tail(tail));)
        insert(index->by_tail, tail, frame);
}

void vops_frame_index_add_alias(VopsFrameIndex *index, VopsAnnotated *frame, const char *path)
{
    g_autofree char *alias = vops_frame_name_of(path);
    g_hash_table_insert(index->by_alias, g_strdup(last_part(alias)), frame);
}

void vops_frame_index_add_place(VopsFrameIndex *index, VopsAnnotated *frame, gint64 place)
{
    frame->place = place;
    g_hash_table_insert(index->by_place, g_memdup2(&place, sizeof place), frame);
}

VopsAnnotated *vops_frame_index_same(const VopsFrameIndex *index, const VopsAnnotated *key)
{
    return key->number == VOPS_NO_NUMBER ? look_up(index->by_name, key->name).frame
                                         : g_hash_table_lookup(index->frames, key);
}

VopsFound vops_frame_index_by_name(const VopsFrameIndex *index, const char *name)
{
    g_autofree char *plain = plain_name(name);
    VopsFound found = look_up(index->by_name, plain);
    if (found.frame)
        return found;
    found = look_up(index->by_tail, plain);
    for (const char *tail = plain; (tail = next_tail(tail));) {
        const VopsFound shorter = look_up(index->by_name, tail);
        include(&found, shorter.frame);
        include(&found, shorter.second);
    }
    if (!found.frame && !g_hash_table_contains(index->by_tail, last_part(plain)))
        found.frame = g_hash_table_lookup(index->by_alias, last_part(plain));
    return found;
}

VopsFound vops_frame_index_by_number(const VopsFrameIndex *index, gint64 number)
{
    return look_up(index->by_number, &number);
}

VopsFound vops_frame_index_by_place(const VopsFrameIndex *index, gint64 place)
{
    return g_hash_table_size(index->by_place) > 0
               ? (VopsFound){g_hash_table_lookup(index->by_place, &place)}
               : vops_frame_index_by_number(index, place);
}
