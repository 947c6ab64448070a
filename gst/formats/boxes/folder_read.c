/* A folder with a YOLO or VOC file for each picture. */
#include "formats/boxes/readers.h"
#include "formats/classes/read.h"
#include "util/error.h"
#include "util/filelist.h"
#include "util/text.h"
#include "util/writefile.h"

#define CLASS_LIST "classes.txt"

/* Keeps a loop of links from going on for ever. */
enum {
    MAX_DEPTH = 16
};

/* What labelling tools and data sets leave among the labels. */
static gboolean is_label_file(const char *name, const char *extension)
{
    return vops_path_has_extension(name, extension) &&
           g_ascii_strncasecmp(name, "readme", strlen("readme")) != 0 &&
           !vops_text_is_named(name, "classestxt|licensetxt|traintxt|valtxt|testtxt");
}

/* An entry's name is its path below the top, less the extension. */
static gboolean list_files(GArray *listing, const char *folder, const char *prefix,
                           const char *extension, int depth, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) entries = g_dir_open(folder, 0, &cause);
    if (!entries)
        return GST_VOPS_FAIL(error, RESOURCE, OPEN_READ, "%s", cause->message);
    if (depth > MAX_DEPTH)
        return vops_text_fail(error, folder, 0, "it lies over %d folders deep", MAX_DEPTH);
    for (const char *entry; (entry = g_dir_read_name(entries));) {
        if (entry[0] == '.')
            continue;
        g_autofree char *path = g_build_filename(folder, entry, NULL);
        g_autofree char *name = g_build_filename(prefix, entry, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
            if (!list_files(listing, path, name, extension, depth + 1, error))
                return FALSE;
        } else if (is_label_file(entry, extension)) {
            *strrchr(name, '.') = '\0';
            const VopsListedFile listed = {g_steal_pointer(&path), g_steal_pointer(&name)};
            g_array_append_val(listing, listed);
        }
    }
    return TRUE;
}

static int compare_listed(gconstpointer a, gconstpointer b)
{
    return vops_name_compare(((const VopsListedFile *)a)->name, ((const VopsListedFile *)b)->name);
}

/* Names that are numbers from 0 are the frames' numbers, so that a file may be missing. */
static gboolean is_numbered(const GArray *listing)
{
    gint64 last = -1, number;
    for (guint i = 0; i < listing->len; i++, last = number)
        if (!g_ascii_string_to_signed(g_array_index(listing, VopsListedFile, i).name, 10, last + 1,
                                      i == 0 ? 0 : G_MAXINT64 - 1, &number, NULL))
            return FALSE;
    return TRUE;
}

static gboolean read_one(VopsAnnotations *annotations, VopsAnnotated *frame, const char *path,
                         gboolean is_voc, const VopsTextOptions *options, GError **error)
{
    g_autofree char *text = vops_text_load(path, options, error);
    if (!text || is_voc)
        return text && vops_read_voc(annotations, frame, path, text, error);
    const char first = vops_text_first_char(text);
    g_autoptr(VopsTable) table =
        vops_table_new(path, g_steal_pointer(&text), options->separator, NULL, error);
    if (!table)
        return FALSE;
    vops_table_skip_titles(table);
    if (vops_table_next(table))
        return vops_read_yolo(annotations, frame, table, error);
    return !first || first == '#' || vops_text_fail(error, path, 1, "it is not a YOLO row");
}

static gboolean adopt_class_list(VopsAnnotations *annotations, const VopsTextOptions *options,
                                 GError **error)
{
    g_autofree char *path = g_build_filename(annotations->path, CLASS_LIST, NULL);
    if (annotations->params.classes || !g_file_test(path, G_FILE_TEST_EXISTS))
        return TRUE;
    annotations->params.classes = vops_classes_load(
        path, &(VopsTextOptions){options->encoding, .warning = options->warning}, error);
    return annotations->params.classes != NULL;
}

static gboolean refuse_folder(const char *folder, const char *wanted, GError **error)
{
    g_autoptr(GArray) others = vops_file_list_new();
    list_files(others, folder, "", ".json", 0, NULL);
    return vops_text_fail(error, folder, 0, "it holds no %s files%s", wanted,
                          others->len > 0 ? "; of its JSON files, name one that is COCO, or "
                                            "convert labelme's with labelme2coco"
                                          : "");
}

gboolean vops_read_box_folder(VopsAnnotations *annotations, const VopsTextOptions *options,
                              GError **error)
{
    const char *folder = annotations->path;
    const VopsAnnotationFormat format = annotations->params.format;
    const gboolean may_be_voc = format == VOPS_ANNOTATIONS_AUTO || format == VOPS_ANNOTATIONS_VOC;
    const gboolean may_be_yolo = format == VOPS_ANNOTATIONS_AUTO || format == VOPS_ANNOTATIONS_YOLO;
    if (!may_be_voc && !may_be_yolo)
        return vops_text_fail(error, folder, 0, "it is a folder, and that format is one file");
    g_autoptr(GArray) listing = vops_file_list_new();
    if (may_be_voc && !list_files(listing, folder, "", ".xml", 0, error))
        return FALSE;
    const gboolean is_voc = listing->len > 0;
    if (!is_voc && may_be_yolo &&
        !(list_files(listing, folder, "", ".txt", 0, error) &&
          adopt_class_list(annotations, options, error)))
        return FALSE;
    if (listing->len == 0)
        return refuse_folder(folder,
                             !may_be_voc    ? ".txt"
                             : !may_be_yolo ? ".xml"
                                            : "YOLO (.txt) or VOC (.xml)",
                             error);
    g_array_sort(listing, compare_listed);
    const gboolean numbered = is_numbered(listing);
    for (guint i = 0; i < listing->len; i++) {
        const VopsListedFile *file = &g_array_index(listing, VopsListedFile, i);
        VopsAnnotated *frame = vops_annotations_frame(
            annotations, file->name, numbered ? g_ascii_strtoll(file->name, NULL, 10) : i);
        if (!read_one(annotations, frame, file->path, is_voc, options, error))
            return FALSE;
    }
    return TRUE;
}
