/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/labelmap.h"

#include "model/classes.h"
#include "util/error.h"

enum {
    VOID_ID = VOPS_USUAL_IGNORE_INDEX,
};

static int binary(int id)
{
    return id != 0;
}

static int reduce_zero(int id)
{
    return id == 0 || id == VOID_ID ? VOID_ID : id - 1;
}

/* What is no label id stays as it is, so that segconfmat finds it out. */
static int cityscapes(int id)
{
    return id < VOPS_CITYSCAPES_LABEL_IDS ? vops_cityscapes_train_id(id) : id;
}

static gboolean apply_preset(VopsLabelMap *map, const char *text)
{
    int (*rule)(int) = g_str_equal(text, "binary")        ? binary
                       : g_str_equal(text, "reduce-zero") ? reduce_zero
                       : g_str_equal(text, "cityscapes")  ? cityscapes
                                                          : NULL;
    for (int id = 0; rule && id < VOPS_MAP_ENTRIES; id++)
        map->table[id] = rule(id);
    map->makes_void = rule && rule != binary;
    return rule != NULL;
}

/* named tells which ids have had a rule; its last place stands for the star. */
static gboolean apply_rule(VopsLabelMap *map, const char *rule, guint8 *named, GError **error)
{
    g_auto(GStrv) sides = g_strsplit(rule, "=", -1);
    gint64 from = VOPS_MAP_ENTRIES, to;
    if (g_strv_length(sides) != 2 ||
        !g_ascii_string_to_signed(g_strstrip(sides[1]), 10, 0, G_MAXUINT16, &to, NULL) ||
        !(g_str_equal(g_strstrip(sides[0]), "*") ||
          g_ascii_string_to_signed(sides[0], 10, G_MININT16, G_MAXUINT16, &from, NULL)))
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                             "\"%s\" is not none, binary, reduce-zero, cityscapes, or a rule as in "
                             "\"7=0,8=1,*=255\" with ids up to 65535",
                             rule);
    const gint64 place = from < 0 ? from + VOPS_MAP_ENTRIES : from;
    if (named[place]++)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "the id %s has two rules", sides[0]);
    map->makes_void |= to == VOID_ID;
    if (place < VOPS_MAP_ENTRIES) {
        map->table[place] = to;
        map->is_negative[place] = from < 0;
    }
    for (int id = 0; place == VOPS_MAP_ENTRIES && id < VOPS_MAP_ENTRIES; id++)
        if (!named[id])
            map->table[id] = to;
    return TRUE;
}

static gboolean apply_rules(VopsLabelMap *map, const char *text, GError **error)
{
    for (int id = 0; id < VOPS_MAP_ENTRIES; id++)
        map->table[id] = id;
    g_autofree guint8 *named = g_malloc0(VOPS_MAP_ENTRIES + 1);
    g_auto(GStrv) rules = g_strsplit_set(text, ",;", -1);
    for (char **rule = rules; *rule; rule++)
        if (*g_strstrip(*rule) && !apply_rule(map, *rule, named, error))
            return FALSE;
    return TRUE;
}

GBytes *vops_label_map_parse(const char *text, GError **error)
{
    if (g_str_equal(text, "none"))
        return g_bytes_new(NULL, 0);
    g_autofree VopsLabelMap *map = g_new0(VopsLabelMap, 1);
    if (!apply_preset(map, text) && !apply_rules(map, text, error))
        return NULL;
    for (int id = 0; id < VOPS_MAP_ENTRIES; id++) {
        map->top = MAX(map->top, map->table[id]);
        if (id == G_MAXUINT8)
            map->top_of_bytes = map->top;
    }
    return g_bytes_new_take(g_steal_pointer(&map), sizeof(VopsLabelMap));
}

static int result_of(GBytes *parsed, int id)
{
    const VopsLabelMap *map = g_bytes_get_data(parsed, NULL);
    return g_bytes_get_size(parsed) > 0 ? map->table[id] : id;
}

gboolean vops_label_maps_agree(const char *a, const char *b)
{
    if (g_str_equal(a, b))
        return TRUE;
    g_autoptr(GBytes) first = vops_label_map_parse(a, NULL);
    g_autoptr(GBytes) second = vops_label_map_parse(b, NULL);
    gboolean agree = first && second;
    for (int id = 0; id < VOPS_MAP_ENTRIES && agree; id++)
        agree = result_of(first, id) == result_of(second, id);
    return agree;
}
