/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "props/fileconflicts.h"

#include "props/paramspec.h"
#include "util/error.h"
#include "util/filelist.h"
#include "util/incomplete.h"
#include "util/writefile.h"

typedef struct Use {
    char *title, *path;
    gboolean writes;
    GstVopsFileRole role;
} Use;

static void clear_use(gpointer data)
{
    Use *use = data;
    g_free(use->title);
    g_free(use->path);
}

/* owner is NULL for the element that is being checked. */
static void add_use(GArray *uses, const char *owner, const char *property, const char *path,
                    GstVopsFileRole role)
{
    if (!path)
        return;
    const Use use = {owner ? g_strdup_printf("%s's %s", owner, property) : g_strdup(property),
                     g_strdup(path), role == GST_VOPS_WRITES || role == GST_VOPS_WRITES_PICTURES,
                     role};
    g_array_append_val(uses, use);
}

static void add_properties(GArray *uses, GstElement *element, const char *owner)
{
    guint count;
    g_autofree GParamSpec **specs =
        g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
    for (guint i = 0; i < count; i++) {
        const GstVopsProperty *property = gst_vops_param_spec_property(specs[i]);
        if (!property || property->file == GST_VOPS_NO_FILE)
            continue;
        g_autofree char *path = NULL;
        g_object_get(element, property->name, &path, NULL);
        add_use(uses, owner, property->name, path, property->file);
    }
}

static void add_uri(GArray *uses, GstURIHandler *handler, const char *owner)
{
    /* Only these are asked: appsrc answers with a URI that GStreamer itself calls invalid. */
    const char *const *protocols = gst_uri_handler_get_protocols(handler);
    if (!protocols || !g_strv_contains(protocols, "file"))
        return;
    g_autofree char *uri = gst_uri_handler_get_uri(handler);
    g_autofree char *path = uri ? g_filename_from_uri(uri, NULL, NULL) : NULL;
    const gboolean is_sink = gst_uri_handler_get_uri_type(handler) == GST_URI_SINK;
    add_use(uses, owner, "location", path, is_sink ? GST_VOPS_WRITES : GST_VOPS_READS);
}

static void hold_element(const GValue *item, gpointer elements)
{
    g_ptr_array_add(elements, g_value_dup_object(item));
}

static GPtrArray *elements_around(GstElement *element)
{
    GPtrArray *elements = g_ptr_array_new_with_free_func(gst_object_unref);
    g_autoptr(GstElement) pipeline = gst_vops_pipeline_of(element);
    if (!GST_IS_BIN(pipeline))
        return elements;
    g_autoptr(GstIterator) all = gst_bin_iterate_recurse(GST_BIN(pipeline));
    while (gst_iterator_foreach(all, hold_element, elements) == GST_ITERATOR_RESYNC) {
        g_ptr_array_set_size(elements, 0);
        gst_iterator_resync(all);
    }
    return elements;
}

/* As an application leaves a branch that it has replaced. */
static gboolean is_parked(GstElement *element)
{
    GST_OBJECT_LOCK(element);
    const gboolean is_stopped = GST_STATE(element) < GST_STATE_PAUSED;
    GST_OBJECT_UNLOCK(element);
    return is_stopped && gst_element_is_locked_state(element);
}

static void add_neighbours(GArray *uses, GstElement *element)
{
    g_autoptr(GPtrArray) elements = elements_around(element);
    for (guint i = 0; i < elements->len; i++) {
        GstElement *other = elements->pdata[i];
        if (other == element || is_parked(other))
            continue;
        g_autofree char *name = gst_element_get_name(other);
        add_properties(uses, other, name);
        if (GST_IS_URI_HANDLER(other))
            add_uri(uses, GST_URI_HANDLER(other), name);
    }
}

/* A folder of labels is read in depth, and stands for its text and XML files only. */
static gboolean check_outside(const Use *inner, const Use *folder, GError **error)
{
    const gboolean may_be_labels =
        vops_path_has_extension(inner->path, ".txt") ||
        (!folder->writes && vops_path_has_extension(inner->path, ".xml")) ||
        g_file_test(inner->path, G_FILE_TEST_IS_DIR);
    return !may_be_labels || !vops_path_is_inside(inner->path, folder->path) ||
           GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "%s, %s, lies among the labels of %s, %s",
                         inner->title, inner->path, folder->title, folder->path);
}

static gboolean reads_folder_of_pictures(const Use *use)
{
    return use->role == GST_VOPS_READS_PICTURES && g_file_test(use->path, G_FILE_TEST_IS_DIR);
}

/* Two sinks in one folder could give one name to two frames, and neither would know. */
static gboolean check_sinks_apart(const Use *a, const Use *b, GError **error)
{
    return (!vops_paths_are_one_file(a->path, b->path) && !vops_path_is_inside(a->path, b->path) &&
            !vops_path_is_inside(b->path, a->path)) ||
           GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                         "%s, %s, and %s, %s, overlap; give each sink a folder of its own",
                         a->title, a->path, b->title, b->path);
}

static gboolean check_apart(const Use *a, const Use *b, GError **error)
{
    if ((!a->writes && !b->writes) || reads_folder_of_pictures(a) || reads_folder_of_pictures(b))
        return TRUE;
    if (a->role == GST_VOPS_WRITES_PICTURES || b->role == GST_VOPS_WRITES_PICTURES)
        return a->role != b->role || check_sinks_apart(a, b, error);
    if (vops_paths_are_one_file(a->path, b->path))
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "%s and %s are the same %s, %s", a->title,
                             b->title, g_file_test(b->path, G_FILE_TEST_IS_DIR) ? "folder" : "file",
                             b->path);
    return check_outside(a, b, error) && check_outside(b, a, error);
}

gboolean gst_vops_file_conflicts_check(GstElement *element, GError **error)
{
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(Use));
    g_array_set_clear_func(uses, clear_use);
    add_properties(uses, element, NULL);
    const guint n_own = uses->len;
    if (n_own > 0)
        add_neighbours(uses, element);
    for (guint own = 0; own < n_own; own++)
        for (guint i = own + 1; i < uses->len; i++)
            if (!check_apart(&g_array_index(uses, Use, own), &g_array_index(uses, Use, i), error))
                return FALSE;
    return TRUE;
}

struct GstVopsFilesInUse {
    GHashTable *users; /* from vops_file_identity to the title of the property */
};

static void note_file(GstVopsFilesInUse *files, const char *path, const char *title)
{
    char *identity = vops_file_identity(path);
    if (identity)
        g_hash_table_insert(files->users, identity, g_strdup(title));
}

/* A location that cannot be listed has no frames either, as its source fails at the start. */
static void note_pictures(GstVopsFilesInUse *files, const char *location, const char *encoding,
                          const char *title)
{
    g_autoptr(GArray) listing = vops_file_list_find(location, &(VopsTextOptions){encoding}, NULL);
    for (guint i = 0; listing && i < listing->len; i++)
        note_file(files, g_array_index(listing, VopsListedFile, i).path, title);
}

static void note_source(GstVopsFilesInUse *files, GstElement *element)
{
    GstElementFactory *factory = gst_element_get_factory(element);
    const char *kind = factory ? GST_OBJECT_NAME(factory) : "";
    const gboolean is_numbered =
        g_str_equal(kind, "multifilesrc") || g_str_equal(kind, "imagesequencesrc");
    if (!is_numbered && !g_str_equal(kind, "foldersrc"))
        return;
    g_autofree char *location = NULL, *encoding = NULL, *name = gst_element_get_name(element);
    g_object_get(element, "location", &location, is_numbered ? NULL : "encoding", &encoding, NULL);
    if (!location)
        return;
    g_autoptr(GRegex) number = g_regex_new("%[0-9]*[diu]", G_REGEX_RAW, 0, NULL);
    g_autofree char *pattern = g_regex_replace_literal(number, location, -1, 0, "*", 0, NULL);
    g_autofree char *title = g_strdup_printf("%s's location", name);
    note_pictures(files, is_numbered ? pattern : location, encoding, title);
}

GstVopsFilesInUse *gst_vops_files_in_use_find(GstElement *element)
{
    GstVopsFilesInUse *files = g_new(GstVopsFilesInUse, 1);
    files->users = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(Use));
    g_array_set_clear_func(uses, clear_use);
    add_neighbours(uses, element);
    for (guint i = 0; i < uses->len; i++)
        note_file(files, g_array_index(uses, Use, i).path, g_array_index(uses, Use, i).title);
    g_autoptr(GPtrArray) elements = elements_around(element);
    for (guint i = 0; i < elements->len; i++)
        note_source(files, elements->pdata[i]);
    return files;
}

void gst_vops_files_in_use_free(GstVopsFilesInUse *files)
{
    g_hash_table_unref(files->users);
    g_free(files);
}

gboolean gst_vops_files_in_use_check(const GstVopsFilesInUse *files, const char *path,
                                     GError **error)
{
    g_autofree char *identity = vops_file_identity(path);
    const char *title = identity ? g_hash_table_lookup(files->users, identity) : NULL;
    return !title || GST_VOPS_FAIL(error, RESOURCE, WRITE,
                                   "%s is not overwritten, because it belongs to %s; write to "
                                   "another folder",
                                   path, title);
}
