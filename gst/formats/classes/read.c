/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/classes/read.h"

#include <visionops/confmat.h>

#include "formats/classes/readers.h"
#include "formats/classes/yaml.h"
#include "util/writefile.h"

char *vops_class_builder_add(VopsClassBuilder *builder, VopsClassEntry entry)
{
    VopsClasses *classes = builder->classes;
    const gboolean is_void =
        entry.id == -1 || g_strcmp0(entry.name, "__ignore__") == 0 ||
        (entry.id == VOPS_USUAL_IGNORE_INDEX && builder->next_id < VOPS_USUAL_IGNORE_INDEX);
    const gint64 id = is_void                        ? VOPS_USUAL_IGNORE_INDEX
                      : entry.id == VOPS_NO_CLASS_ID ? builder->next_id
                                                     : entry.id - builder->first_id;
    if (id < 0 || id >= VOPS_MAX_CLASSES)
        return g_strdup_printf("the id %" G_GINT64_FORMAT " is outside the limit of %d classes", id,
                               VOPS_MAX_CLASSES);
    const char *name = entry.name && *entry.name ? entry.name : NULL;
    const char *earlier = vops_classes_name(classes, (int)id);
    if (!is_void && earlier && g_strcmp0(earlier, name) != 0)
        return g_strdup_printf("the id %d already belongs to \"%s\"", (int)id, earlier);
    if (is_void) {
        classes->ignore_index = (int)id;
    } else {
        vops_classes_set(classes, (int)id, name, entry.category);
        builder->next_id = (int)id + 1;
    }
    if (entry.rgb != VOPS_NO_COLOR)
        vops_classes_add_color(classes, (int)id, entry.rgb);
    return NULL;
}

static gboolean read_yaml(VopsClassBuilder *builder, const char *text, GError **error)
{
    const char *path = builder->path;
    g_autoptr(GArray) names = vops_yaml_names_parse(path, text, error);
    for (guint i = 0; names && i < names->len; i++) {
        const VopsYamlName *item = &g_array_index(names, VopsYamlName, i);
        g_autofree char *fault = vops_class_builder_add(
            builder, (VopsClassEntry){item->id < 0 ? VOPS_NO_CLASS_ID : item->id, VOPS_NO_COLOR,
                                      .name = item->name});
        if (fault)
            return vops_text_fail(error, path, item->line, "%s", fault);
    }
    return names != NULL;
}

/* Markdown's fences and rules, and // comments would pass for names. Blanking them keeps the line
 * numbers. */
static void blank_decorations(char *text)
{
    for (char *end; *text; text = end + (*end == '\n')) {
        end = strchrnul(text, '\n');
        const gboolean is_rule = end - text >= 3 && text + strspn(text, "-=") == end;
        if (is_rule || g_str_has_prefix(text, "```") || g_str_has_prefix(text, "//"))
            memset(text, ' ', end - text);
    }
}

static gboolean read_text(VopsClassBuilder *builder, const char *text, GError **error)
{
    const char first = vops_text_first_char(text);
    if (first == '{' || first == '[')
        return vops_read_class_json(builder, text, error);
    if (vops_is_cvat_label_map(text))
        return vops_read_cvat_label_map(builder, text, error);
    return (vops_yaml_has_names(text) ? read_yaml : vops_read_class_table)(builder, text, error);
}

static VopsClasses *load(VopsClassBuilder builder, GError **error)
{
    g_autofree char *text = vops_text_load(builder.path, builder.options, error);
    if (!text)
        return NULL;
    g_autoptr(VopsClasses) classes = builder.classes = vops_classes_new();
    blank_decorations(text);
    if (!read_text(&builder, text, error))
        return NULL;
    if (classes->names->len == 0) {
        vops_text_fail(error, builder.path, 0, "it names no class");
        return NULL;
    }
    return g_steal_pointer(&classes);
}

static gboolean is_named_like_a_list(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    return vops_path_has_extension(name, ".names") || vops_path_has_extension(name, ".labels") ||
           vops_text_is_named(name, "classestxt|labelstxt");
}

VopsClasses *vops_classes_load(const char *path, const VopsTextOptions *options, GError **error)
{
    return load((VopsClassBuilder){path, options, .is_list = is_named_like_a_list(path)}, error);
}

VopsClasses *vops_classes_load_for_yolo(const char *path, const VopsTextOptions *options,
                                        GError **error)
{
    const gboolean is_list =
        !vops_path_has_extension(path, ".csv") && !vops_path_has_extension(path, ".tsv");
    return load((VopsClassBuilder){path, options, .is_for_yolo = is_list, .is_list = is_list},
                error);
}
