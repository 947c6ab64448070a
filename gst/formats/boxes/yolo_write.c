/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/yolo_write.h"

#include <stdio.h>

#include "util/error.h"
#include "util/text.h"
#include "util/writefile.h"

#define CLASS_LIST "classes.txt"
#define NAMELESS "class_%u"

struct VopsYoloFolder {
    char *path;
    GPtrArray *classes;
    GHashTable *earlier; /* the names of the files with boxes that were there, until replaced */
};

/* A row begins with its class's number, which tells labels from notes. */
static gboolean holds_boxes(const char *path)
{
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    if (!file)
        return FALSE;
    const int first = fgetc(file);
    fclose(file);
    return first >= '0' && first <= '9';
}

static void find_earlier(VopsYoloFolder *folder, const char *below)
{
    g_autofree char *place = g_build_filename(folder->path, below, NULL);
    g_autoptr(GDir) entries = g_dir_open(place, 0, NULL);
    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        if (entry[0] == '.' || g_str_equal(entry, CLASS_LIST))
            continue;
        g_autofree char *name = g_build_filename(below, entry, NULL);
        g_autofree char *path = g_build_filename(place, entry, NULL);
        if (vops_path_has_extension(entry, ".txt") && holds_boxes(path))
            g_hash_table_add(folder->earlier, g_steal_pointer(&name));
        else if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            find_earlier(folder, name);
    }
}

static gboolean read_classes(VopsYoloFolder *folder, GError **warning, GError **error)
{
    g_autofree char *path = g_build_filename(folder->path, CLASS_LIST, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return TRUE;
    /* The user's encoding does not apply, as this file is written back in UTF-8. */
    g_autofree char *text = vops_text_load(path, &(VopsTextOptions){.warning = warning}, error);
    if (!text)
        return FALSE;
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    for (guint i = 0; lines[i]; i++) {
        g_autofree char *nameless = g_strdup_printf(NAMELESS, i);
        const gboolean has_name = *g_strstrip(lines[i]) && !g_str_equal(lines[i], nameless);
        g_ptr_array_add(folder->classes, has_name ? (char *)g_intern_string(lines[i]) : NULL);
    }
    return TRUE;
}

VopsYoloFolder *vops_yolo_folder_open(const char *path, GError **warning, GError **error)
{
    VopsYoloFolder *folder = g_new(VopsYoloFolder, 1);
    *folder = (VopsYoloFolder){g_strdup(path), g_ptr_array_new(),
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    /* The labels first: another shard writes its list of classes before any of them. */
    find_earlier(folder, "");
    if (!vops_folder_make(path, error) || !read_classes(folder, warning, error))
        g_clear_pointer(&folder, vops_yolo_folder_free);
    return folder;
}

void vops_yolo_folder_free(VopsYoloFolder *folder)
{
    if (!folder)
        return;
    g_hash_table_unref(folder->earlier);
    g_ptr_array_unref(folder->classes);
    g_free(folder->path);
    g_free(folder);
}

const GPtrArray *vops_yolo_folder_classes(const VopsYoloFolder *folder)
{
    return folder->classes;
}

gboolean vops_write_in_folder(const char *folder, const char *name, const GString *text,
                              GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *place = g_path_get_dirname(path);
    return vops_folder_make(place, error) && vops_file_replace(path, text->str, text->len, error);
}

char *vops_annotation_file_name(const char *picture, const char *extension, GError **error)
{
    if (g_str_has_prefix(picture, "../") || strstr(picture, "/../")) {
        GST_VOPS_SET_ERROR(error, STREAM, FORMAT, "the name %s leads out of the folder", picture);
        return NULL;
    }
    const char *dot = strrchr(picture, '.');
    const int stem = dot && !strchr(dot, '/') ? (int)(dot - picture) : (int)strlen(picture);
    return g_strdup_printf("%.*s%s", stem, picture, extension);
}

static const char *name_in(const GPtrArray *names, guint number)
{
    return number < names->len ? names->pdata[number] : NULL;
}

static char *title_in(const GPtrArray *names, guint number)
{
    const char *name = name_in(names, number);
    return name ? g_strdup(name) : g_strdup_printf(NAMELESS, number);
}

static gboolean check_meanings(const VopsYoloFolder *folder, const GPtrArray *names, GError **error)
{
    if (g_hash_table_size(folder->earlier) == 0)
        return TRUE;
    if (folder->classes->len == 0)
        return GST_VOPS_FAIL(
            error, RESOURCE, WRITE,
            "%s holds earlier labels with no " CLASS_LIST
            ", so this run's class names would apply to them too; empty it, or name another folder",
            folder->path);
    for (guint i = 0; i < folder->classes->len; i++) {
        const char *before = name_in(folder->classes, i);
        if (before && before != name_in(names, i))
            return GST_VOPS_FAIL(error, RESOURCE, WRITE,
                                 "%s holds earlier labels whose class %u is \"%s\", which differs "
                                 "from classes-location; empty it, or name another folder",
                                 folder->path, i, before);
    }
    return TRUE;
}

gboolean vops_yolo_folder_name_classes(VopsYoloFolder *folder, const GPtrArray *names,
                                       GError **error)
{
    if (names->len == folder->classes->len &&
        (names->len == 0 ||
         memcmp(names->pdata, folder->classes->pdata, names->len * sizeof(gpointer)) == 0))
        return TRUE;
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *title = title_in(names, i);
        g_string_append_printf(text, "%s\n", title);
    }
    if (!check_meanings(folder, names, error) ||
        !vops_write_in_folder(folder->path, CLASS_LIST, text, error))
        return FALSE;
    g_ptr_array_set_size(folder->classes, 0);
    g_ptr_array_extend(folder->classes, (GPtrArray *)names, NULL, NULL);
    return TRUE;
}

gboolean vops_yolo_folder_write(VopsYoloFolder *folder, const char *picture, const GString *rows,
                                GError **error)
{
    g_autofree char *name = vops_annotation_file_name(picture, ".txt", error);
    if (!name)
        return FALSE;
    if (g_str_equal(name, CLASS_LIST))
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "the labels of %s would replace the list of classes; put {frame} in "
                             "picture-names",
                             picture);
    g_hash_table_remove(folder->earlier, name);
    return vops_write_in_folder(folder->path, name, rows, error);
}

char *vops_yolo_folder_leftovers(const VopsYoloFolder *folder)
{
    GHashTableIter names;
    gpointer name;
    g_hash_table_iter_init(&names, folder->earlier);
    if (!g_hash_table_iter_next(&names, &name, NULL))
        return NULL;
    return g_strdup_printf("%s still holds label files of an earlier run: %u, such as %s",
                           folder->path, g_hash_table_size(folder->earlier), (char *)name);
}
