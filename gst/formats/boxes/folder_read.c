/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A folder with a file for each picture: YOLO, VisDrone, VOC or labelme. */
#include "formats/boxes/columns.h"
#include "formats/boxes/filenumbers.h"
#include "formats/boxes/mot.h"
#include "formats/boxes/yolo_read.h"
#include "util/filelist.h"
#include "util/writefile.h"
#include "util/xml.h"

/* Keeps a loop of links from going on for ever. */
enum {
    MAX_DEPTH = 16
};

/* What labelling tools and data sets leave among the labels. A picture may have such a name too. */
#define OTHER_FILES                                                                                \
    "classestxt|labelstxt|labelmaptxt|licensetxt|notestxt|traintxt|trainvaltxt|valtxt|validtxt|"   \
    "validationtxt|testtxt|defaulttxt|classnamestxt|flagstxt"

static char *peek(const char *path)
{
    return vops_text_load(path, &(VopsTextOptions){0}, NULL);
}

gboolean vops_is_file_of_one_picture(const char *path)
{
    const gboolean is_xml = vops_path_has_extension(path, ".xml");
    g_autofree char *text = is_xml || vops_path_has_extension(path, ".txt") ? peek(path) : NULL;
    if (!text || is_xml)
        return text && vops_xml_has_root(text, "annotation");
    /* A class, and then four numbers below 2. */
    return g_regex_match_simple("\\A(\\s|#.*)*+[^\\s,;]+([ \\t,;]+(-?[01]|-?[01]?\\.[0-9]+|"
                                "[0-9.]+[eE](-[0-9]+|\\+0+))(?![0-9.])){4}",
                                text, 0, 0);
}

static gboolean is_label_file(const char *path, const char *name)
{
    return (g_ascii_strncasecmp(name, "readme", strlen("readme")) != 0 &&
            !vops_text_is_named(name, OTHER_FILES)) ||
           vops_path_has_extension(name, ".json") || vops_is_file_of_one_picture(path);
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
        } else if (vops_path_has_extension(entry, extension) && is_label_file(path, entry)) {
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

typedef struct Reader {
    VopsAnnotations *annotations;
    const VopsTextOptions *options;
    VopsAnnotationFormat format; /* for text files, auto until one has a row */
    VopsYoloSet *yolo;
} Reader;

static gboolean read_text_file(Reader *reader, VopsAnnotated *frame, const char *path, char *text,
                               GError **error)
{
    const char first = vops_text_first_char(text);
    g_autoptr(VopsTable) table =
        vops_table_new(path, text, reader->options->separator, NULL, error);
    if (!table)
        return FALSE;
    vops_table_skip_titles(table);
    if (!vops_table_next(table))
        return !first || first == '#' || vops_text_fail(error, path, 1, "it is not a YOLO row");
    if (reader->format == VOPS_ANNOTATIONS_AUTO)
        reader->format =
            vops_is_visdrone_picture(table) ? VOPS_ANNOTATIONS_VISDRONE : VOPS_ANNOTATIONS_YOLO;
    return reader->format == VOPS_ANNOTATIONS_YOLO
               ? vops_yolo_set_add_file(reader->yolo, frame, table, error)
               : vops_read_visdrone_picture(reader->annotations, frame, table, error);
}

static gboolean read_one(Reader *reader, VopsAnnotated *frame, const char *path, GError **error)
{
    g_autofree char *text = vops_text_load(path, reader->options, error);
    if (!text)
        return FALSE;
    if (reader->format == VOPS_ANNOTATIONS_VOC)
        return vops_read_voc(reader->annotations, frame, path, text, error);
    if (reader->format != VOPS_ANNOTATIONS_LABELME)
        return read_text_file(reader, frame, path, g_steal_pointer(&text), error);
    g_autoptr(VopsJson) root = vops_json_parse(path, text, error);
    return root && vops_read_labelme(reader->annotations, frame, path, root, error);
}

/* A list of pictures, such as train2017.txt, may have any name. */
static void drop_picture_lists(GArray *listing)
{
    for (guint i = listing->len; i-- > 0;) {
        const VopsListedFile *file = &g_array_index(listing, VopsListedFile, i);
        g_autofree char *text = strchr(file->name, '/') ? NULL : peek(file->path);
        if (!text)
            continue;
        text[strcspn(text, "\n")] = '\0';
        if (vops_is_picture_path(g_strstrip(text)) && *text != '#')
            g_array_remove_index(listing, i);
    }
}

static gboolean has_subfolders(const GArray *listing)
{
    for (guint i = 0; i < listing->len; i++)
        if (strchr(g_array_index(listing, VopsListedFile, i).name, '/'))
            return TRUE;
    return FALSE;
}

/* Lists the files of the first format that the folder has, and sets the reader to it. */
static gboolean choose_files(Reader *reader, const char *folder, GArray *listing, GError **error)
{
    static const struct {
        VopsAnnotationFormat format;
        const char *extension;
    } kinds[] = {{VOPS_ANNOTATIONS_VOC, ".xml"},
                 {VOPS_ANNOTATIONS_YOLO, ".txt"},
                 {VOPS_ANNOTATIONS_LABELME, ".json"}};
    const VopsAnnotationFormat wanted =
        reader->format == VOPS_ANNOTATIONS_VISDRONE ? VOPS_ANNOTATIONS_YOLO : reader->format;
    const char *missing = NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(kinds) && listing->len == 0; i++) {
        if (wanted != VOPS_ANNOTATIONS_AUTO && wanted != kinds[i].format)
            continue;
        if (!list_files(listing, folder, "", kinds[i].extension, 0, error))
            return FALSE;
        missing = kinds[i].extension;
        if (listing->len > 0 && kinds[i].format != VOPS_ANNOTATIONS_YOLO)
            reader->format = kinds[i].format;
        else if (has_subfolders(listing))
            drop_picture_lists(listing);
    }
    if (!missing)
        return vops_text_fail(
            error, folder, 0,
            "it is a folder, but the chosen format is a single file; name the file itself");
    return listing->len > 0 || vops_text_fail(error, folder, 0, "it holds no %s files%s",
                                              wanted ? missing : "YOLO (.txt) or VOC (.xml)",
                                              wanted ? "" : ", and none of labelme (.json)");
}

static gboolean read_files(Reader *reader, GArray *listing, GError **error)
{
    VopsAnnotations *annotations = reader->annotations;
    g_array_sort(listing, compare_listed);
    if (!vops_annotations_add_files(annotations, listing, error))
        return FALSE;
    for (guint i = 0; i < listing->len; i++)
        if (!read_one(reader, annotations->frames->pdata[i],
                      g_array_index(listing, VopsListedFile, i).path, error))
            return FALSE;
    return TRUE;
}

gboolean vops_read_box_folder(VopsAnnotations *annotations, const char *folder, const char *yaml,
                              const VopsTextOptions *options, GError **error)
{
    g_autoptr(VopsYoloSet) yolo = vops_yolo_set_new(annotations);
    Reader reader = {annotations, options, annotations->params.format, yolo};
    g_autoptr(GArray) listing = vops_file_list_new();
    if (!choose_files(&reader, folder, listing, error))
        return FALSE;
    if (reader.format == VOPS_ANNOTATIONS_VOC || reader.format == VOPS_ANNOTATIONS_LABELME)
        return vops_annotations_load_classes(annotations, options, error) &&
               read_files(&reader, listing, error);
    g_autofree char *found_yaml = yaml ? NULL : vops_yolo_find_yaml(folder);
    g_autofree char *class_list = yaml ? NULL : vops_yolo_find_class_list(folder);
    return vops_yolo_set_describe(yolo, yaml ? yaml : found_yaml, class_list, options, error) &&
           read_files(&reader, listing, error) && vops_yolo_set_finish(yolo, error);
}
