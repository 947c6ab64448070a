/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/classes/yaml.h"

#include "formats/classes/yaml_loose.h"
#include "util/text.h"
#include "util/yaml.h"

/* The list or map under the best of the map's keys; NULL if it has none. */
static const VopsYaml *names_in(const VopsYaml *map)
{
    g_auto(GStrv) wanted = g_strsplit(VOPS_YAML_NAME_KEYS, "|", -1);
    for (char **name = wanted; *name; name++)
        for (guint i = 0; vops_yaml_key(map, i); i++)
            if (vops_text_is_named(vops_yaml_key(map, i), *name) &&
                vops_yaml_length(vops_yaml_item(map, i)) > 0)
                return vops_yaml_item(map, i);
    return NULL;
}

/* Searches level by level, so that a key at the top wins over a nested one. */
static const VopsYaml *find_names(const VopsYaml *root)
{
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_ptr_array_add(queue, (gpointer)root);
    for (guint next = 0; next < queue->len; next++) {
        const VopsYaml *node = queue->pdata[next], *names = names_in(node);
        if (names)
            return names;
        for (guint i = 0; i < vops_yaml_length(node); i++) {
            gpointer item = (gpointer)vops_yaml_item(node, i);
            if (vops_yaml_length(item) > 0 && g_hash_table_add(seen, item))
                g_ptr_array_add(queue, item);
        }
    }
    return vops_yaml_length(root) == 0 || vops_yaml_key(root, 0) ? NULL : root;
}

/* An item is "name", "0: name", or a list's item "- 0: name". */
static gboolean append_name(GArray *names, const VopsYaml *parent, guint index)
{
    const VopsYaml *node = vops_yaml_item(parent, index);
    const char *id = vops_yaml_key(parent, index);
    if (!id && vops_yaml_length(node) == 1 && (id = vops_yaml_key(node, 0)))
        node = vops_yaml_item(node, 0);
    VopsYamlName item = {.id = -1, .line = vops_yaml_line(node)};
    const char *name = vops_yaml_text(node);
    if (!name || (id && !g_ascii_string_to_signed(id, 10, 0, G_MAXINT64, &item.id, NULL)))
        return FALSE;
    item.name = g_strdup(name);
    g_array_append_val(names, item);
    return TRUE;
}

static void clear_name(gpointer item)
{
    g_free(((VopsYamlName *)item)->name);
}

static GArray *read_names(const char *path, const char *text, GError **error)
{
    g_autoptr(VopsYaml) root = vops_yaml_parse(path, text, error);
    if (!root)
        return NULL;
    const VopsYaml *list = find_names(root);
    g_autoptr(GArray) names = g_array_new(FALSE, FALSE, sizeof(VopsYamlName));
    g_array_set_clear_func(names, clear_name);
    while (names->len < vops_yaml_length(list) && append_name(names, list, names->len))
        continue;
    if (list && names->len == vops_yaml_length(list))
        return g_steal_pointer(&names);
    vops_text_fail(error, path, list ? vops_yaml_line(vops_yaml_item(list, names->len)) : 0,
                   "in YAML, the classes must be \"- name\" or \"0: name\" on each line, or "
                   "[name, name]");
    return NULL;
}

gboolean vops_yaml_has_names(const char *text)
{
    if (vops_yaml_find_loose_names(text))
        return TRUE;
    g_autoptr(VopsYaml) root = strstr(text, "names") ? vops_yaml_parse("", text, NULL) : NULL;
    return vops_yaml_length(vops_yaml_member(root, "names")) > 0;
}

/* YAML joins an item that is indented too far to the one above it, as "car - bus". */
static gboolean has_joined_items(const GArray *names, const char *text)
{
    for (guint i = 0; i < names->len; i++) {
        const char *name = g_array_index(names, VopsYamlName, i).name;
        if (strstr(name, " - ") && !strstr(text, name))
            return TRUE;
    }
    return FALSE;
}

GArray *vops_yaml_names_parse(const char *path, const char *text, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GArray) names = read_names(path, text, &cause);
    if (names && !has_joined_items(names, text))
        return g_steal_pointer(&names);
    g_autofree char *tidied = vops_yaml_tidy_loose_names(text);
    GArray *loose = tidied ? read_names(path, tidied, NULL) : NULL;
    if (loose || names)
        return loose ? loose : g_steal_pointer(&names);
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}
