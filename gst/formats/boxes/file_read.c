/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds out which format a location has, and calls its reader. */
#include "formats/boxes/columns.h"
#include "formats/boxes/mot.h"
#include "formats/boxes/yolo_read.h"
#include "formats/classes/read.h"
#include "util/xml.h"

gboolean vops_annotations_load_classes(VopsAnnotations *annotations, const VopsTextOptions *options,
                                       GError **error)
{
    const char *path = annotations->params.classes_path;
    /* The separator is that of the annotations; a list of classes seldom has the same. */
    const VopsTextOptions own = {options->encoding, .warning = options->warning};
    return !path || (annotations->classes = vops_classes_load(path, &own, error));
}

static gboolean looks_like_yolo(const VopsTable *table)
{
    VopsBoxFields fields;
    /* A word and four shares between commas are a zone. */
    if (vops_box_fields_find(&fields, vops_table_header(table)) ||
        !vops_box_fields_check(&fields, table, NULL) ||
        (!vops_table_is_number(table, 0) && vops_table_separator(table) != ' '))
        return FALSE;
    gboolean has_fraction = FALSE;
    /* The corners of polygons and oriented boxes may lie outside the picture. */
    const double overshoot = vops_table_width(table) > 8 ? 0.5 : 0;
    for (int column = 1; column <= 4; column++) {
        double value;
        if (!vops_table_number(table, column, &value, NULL) || value < -overshoot ||
            value > 1 + overshoot)
            return FALSE;
        has_fraction |= value != floor(value) && (column == 1 || (value > 0 && value < 1));
    }
    return has_fraction;
}

static gboolean read_lone_yolo(VopsAnnotations *annotations, VopsTable *table,
                               const VopsTextOptions *options, GError **error)
{
    if (annotations->params.format != VOPS_ANNOTATIONS_YOLO && !vops_table_is_number(table, 0))
        vops_annotations_warn(
            annotations, vops_table_line(table),
            "it is read as YOLO's class, centre and size for one picture. Set format=yolo if that "
            "is right, or else add the header \"label x y w h\"");
    g_autofree char *folder = g_path_get_dirname(annotations->path);
    g_autofree char *yaml = vops_yolo_find_yaml(folder);
    g_autoptr(VopsYoloSet) set = vops_yolo_set_new(annotations);
    return vops_yolo_set_describe(set, yaml, NULL, options, error) &&
           vops_yolo_set_add_file(set, vops_annotations_lone_frame(annotations), table, error) &&
           vops_yolo_set_finish(set, error);
}

static gboolean read_table(VopsAnnotations *annotations, char *text, const VopsTextOptions *options,
                           GError **error)
{
    const gboolean has_brace = strchr(text, '{') != NULL;
    g_autoptr(VopsTable) table =
        vops_table_new(annotations->path, text, options->separator, vops_box_knows_name, error);
    if (!table)
        return FALSE;
    vops_table_skip_titles(table);
    if (!vops_table_next(table))
        return !has_brace || vops_text_fail(error, annotations->path, 1,
                                            "it holds no rows of boxes; if it is JSON, remove what "
                                            "stands before the first bracket");
    const VopsAnnotationFormat format = annotations->params.format;
    const gboolean is_auto = format == VOPS_ANNOTATIONS_AUTO;
    const gboolean is_said_of_yolo = annotations->params.yolo_task != VOPS_YOLO_AUTO ||
                                     annotations->params.yolo_extras != VOPS_YOLO_EXTRAS_AUTO;
    if (format == VOPS_ANNOTATIONS_YOLO || (is_auto && (is_said_of_yolo || looks_like_yolo(table))))
        return read_lone_yolo(annotations, table, options, error);
    if (!vops_annotations_load_classes(annotations, options, error))
        return FALSE;
    if (format == VOPS_ANNOTATIONS_VISDRONE || (is_auto && vops_is_visdrone_picture(table)))
        return vops_read_visdrone_picture(annotations, vops_annotations_lone_frame(annotations),
                                          table, error);
    return vops_read_box_table(annotations, table, options, error);
}

/* Comments above JSON would make it pass for a table. Blanking them keeps the line numbers. */
static void blank_comments_above_json(char *text)
{
    char *start = text;
    for (;;) {
        start += strspn(start, " \t\n");
        if (*start == '#' || g_str_has_prefix(start, "//"))
            start += strcspn(start, "\n");
        else if (g_str_has_prefix(start, "/*") && strstr(start + 2, "*/"))
            start = strstr(start + 2, "*/") + 2;
        else
            break;
    }
    if (*start != '{' && *start != '[')
        return;
    const char second = vops_text_first_char(start + 1);
    if (*start == '[' ? second != '{' : second != '"' && second != '\'')
        return;
    for (; text < start; text++)
        *text = *text == '\n' ? '\n' : ' ';
}

static gboolean read_file(VopsAnnotations *annotations, const VopsTextOptions *options,
                          GError **error)
{
    const char *path = annotations->path;
    g_autofree char *text = vops_text_load(path, options, error);
    if (!text)
        return FALSE;
    blank_comments_above_json(text);
    const VopsAnnotationFormat format = annotations->params.format;
    const char first = format == VOPS_ANNOTATIONS_AUTO ? vops_text_first_char(text) : '\0';
    const gboolean is_cvat =
        format == VOPS_ANNOTATIONS_CVAT || (first == '<' && vops_xml_has_root(text, "annotations"));
    const gboolean is_voc = format == VOPS_ANNOTATIONS_VOC || first == '<';
    const gboolean is_json = format == VOPS_ANNOTATIONS_COCO || format == VOPS_ANNOTATIONS_JSONL ||
                             format == VOPS_ANNOTATIONS_LABELME || first == '{' || first == '[';
    if (!is_cvat && !is_voc && !is_json)
        return first && vops_is_keras_list(text)
                   ? vops_read_keras_list(annotations, text, options, error)
                   : read_table(annotations, g_steal_pointer(&text), options, error);
    if (!vops_annotations_load_classes(annotations, options, error))
        return FALSE;
    if (is_cvat)
        return vops_read_cvat(annotations, text, error);
    if (is_voc)
        return vops_read_voc(annotations, vops_annotations_lone_frame(annotations), path, text,
                             error);
    return vops_read_box_json(annotations, text, error);
}

/* The one file that holds all the annotations of an exported folder, or NULL. */
static char *find_file_of_all(const char *folder, VopsAnnotationFormat format)
{
    static const struct {
        VopsAnnotationFormat format;
        const char *name;
    } exports[] = {
        {VOPS_ANNOTATIONS_MOT, "gt/gt.txt"},
        {VOPS_ANNOTATIONS_MOT, "gt.txt"},
        {VOPS_ANNOTATIONS_MOT, "det/det.txt"},
        {VOPS_ANNOTATIONS_CVAT, "annotations.xml"},
        {VOPS_ANNOTATIONS_COCO, "_annotations.coco.json"},
        {VOPS_ANNOTATIONS_JSONL, "_annotations.createml.json"},
        {VOPS_ANNOTATIONS_CSV, "_annotations.csv"},
        {VOPS_ANNOTATIONS_AUTO, "_annotations.txt"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(exports); i++) {
        g_autofree char *path = g_build_filename(folder, exports[i].name, NULL);
        /* A picture may be called gt or annotations, and then has a file of its own. */
        if ((format == VOPS_ANNOTATIONS_AUTO || format == exports[i].format) &&
            g_file_test(path, G_FILE_TEST_IS_REGULAR) && !vops_is_file_of_one_picture(path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

gboolean vops_read_annotations(VopsAnnotations *annotations, const VopsTextOptions *options,
                               GError **error)
{
    const char *path = annotations->path;
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        char *file = find_file_of_all(path, annotations->params.format);
        if (!file)
            return vops_read_box_folder(annotations, path, NULL, options, error);
        g_free(annotations->path);
        annotations->path = file;
    } else if (vops_is_yaml_path(path) && (annotations->params.format == VOPS_ANNOTATIONS_AUTO ||
                                           annotations->params.format == VOPS_ANNOTATIONS_YOLO)) {
        g_autofree char *folder = vops_yolo_root_of(path, options, error);
        annotations->params.format = VOPS_ANNOTATIONS_YOLO;
        return folder && vops_read_box_folder(annotations, folder, path, options, error);
    }
    return read_file(annotations, options, error);
}
