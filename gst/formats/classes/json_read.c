/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Class tables in JSON: a list of names, an object from ids to names (a model's id2label), COCO's
 * categories, or the labels of Mapillary's config.json. */
#include "formats/classes/readers.h"
#include "util/json.h"

static char *add_json_name(VopsClassBuilder *builder, const char *key, VopsJson *name)
{
    VopsClassEntry entry = {VOPS_NO_CLASS_ID, VOPS_NO_COLOR, .name = vops_json_string(name)};
    if (!entry.name || (key && !g_ascii_string_to_signed(key, 10, -1, G_MAXINT, &entry.id, NULL)))
        return g_strdup("it must be a list of names, or an object from ids to names");
    return vops_class_builder_add(builder, entry);
}

/* COCO's categories. */
static char *add_json_category(VopsClassBuilder *builder, VopsJson *category)
{
    g_autofree char *id = vops_json_to_text(vops_json_member(category, "id"));
    return add_json_name(builder, id, vops_json_member(category, "name"));
}

static gboolean read_color(VopsJson *color, gint64 *rgb)
{
    *rgb = 0;
    for (guint i = 0; i < 3; i++) {
        gint64 part;
        if (!vops_json_integer(vops_json_item(color, i), &part) || part < 0 || part > 255)
            return FALSE;
        *rgb = *rgb << 8 | part;
    }
    return vops_json_length(color) == 3;
}

/* A label's id is its place. Mapillary puts its void labels last, and "unlabeled" last of all. */
static gboolean read_mapillary(VopsClassBuilder *builder, VopsJson *labels, GError **error)
{
    guint n_unscored = 0;
    for (guint id = 0; id < vops_json_length(labels); id++) {
        VopsJson *label = vops_json_item(labels, id), *color = vops_json_member(label, "color");
        VopsClassEntry entry = {id, VOPS_NO_COLOR,
                                .name = vops_json_string(vops_json_member(label, "name"))};
        g_autofree char *fault =
            !entry.name || (color && !read_color(color, &entry.rgb))
                ? g_strdup("a label must have a \"name\", and its \"color\" must be three numbers "
                           "from 0 to 255")
                : vops_class_builder_add(builder, entry);
        if (fault)
            return vops_text_fail(error, builder->path, vops_json_line(label), "%s", fault);
        gboolean is_scored;
        if (vops_json_boolean(vops_json_member(label, "evaluate"), &is_scored) && !is_scored) {
            builder->classes->ignore_index = (int)id;
            n_unscored++;
        }
    }
    if (n_unscored > 1)
        vops_text_warn(builder->options->warning, builder->path, 0,
                       "%u labels have \"evaluate\": false, but only the last, id %d, becomes the "
                       "ignore index; to leave the others out of the scores, map them to it",
                       n_unscored, builder->classes->ignore_index);
    return TRUE;
}

gboolean vops_read_class_json(VopsClassBuilder *builder, const char *text, GError **error)
{
    const char *path = builder->path;
    g_autoptr(VopsJson) root = vops_json_parse(path, text, error);
    if (!root)
        return FALSE;
    VopsJson *labels = vops_json_array(vops_json_member(root, "labels"));
    if (vops_json_keys(vops_json_item(labels, 0)) && !vops_json_member(root, "id2label") &&
        !vops_json_member(root, "categories"))
        return read_mapillary(builder, labels, error);
    VopsJson *inner = vops_json_member(root, "id2label"), *names = inner ? inner : root;
    VopsJson *list = vops_json_array(names);
    g_autofree char *fault = NULL;
    VopsJson *categories = vops_json_array(vops_json_member(root, "categories"));
    for (guint i = 0; i < vops_json_length(categories) && !fault; i++)
        fault = add_json_category(builder, vops_json_item(categories, i));
    for (guint i = 0; i < vops_json_length(list) && !fault; i++)
        fault = add_json_name(builder, NULL, vops_json_item(list, i));
    const char *const *keys = categories ? NULL : vops_json_keys(names);
    const int n_keys = keys ? (int)g_strv_length((char **)keys) : 0;
    for (int i = 0; i < n_keys && !fault; i++) {
        /* In any order, 255 is a class only in a table that is so long. */
        builder->next_id = n_keys - 1;
        fault = add_json_name(builder, keys[i], vops_json_member(names, keys[i]));
    }
    return !fault || vops_text_fail(error, path, 0, "%s", fault);
}
