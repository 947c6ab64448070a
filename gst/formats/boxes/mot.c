/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/mot.h"

#include "formats/boxes/fields.h"
#include "formats/classes/read.h"
#include "util/writefile.h"

enum {
    CLASS = VOPS_MOT_CONFIDENCE + 1,
    VISDRONE_LAST_CLASS = 11,
    VISDRONE_WIDTH = 8, /* of a picture's row; a video's has a frame and an id before it */
};

static gboolean is_between(const VopsTable *table, int column, int least, int most)
{
    gint64 value;
    return vops_table_integer(table, column, &value, NULL) && value >= least && value <= most;
}

/* Results have -1 for the truncation and the occlusion, and a spreadsheet may have emptied them. */
static gboolean is_visdrone_level(const VopsTable *table, int column)
{
    return !*vops_table_cell(table, column) || is_between(table, column, -1, 2);
}

static gboolean has_visdrone_width(const VopsTable *table, int first)
{
    return vops_table_width(table) == first + VISDRONE_WIDTH ||
           (first == 0 && vops_table_width(table) < VISDRONE_WIDTH &&
            vops_table_written_width(table) >= VISDRONE_WIDTH);
}

/* first is the column of the box. */
static gboolean has_visdrone_rows(VopsTable *table, int first)
{
    gboolean fits = TRUE, has_class = FALSE;
    do {
        double score;
        fits = has_visdrone_width(table, first) &&
               vops_table_number(table, first + 4, &score, NULL) && score >= 0 && score <= 1 &&
               is_between(table, first + 5, 0, VISDRONE_LAST_CLASS) &&
               is_visdrone_level(table, first + 6) && is_visdrone_level(table, first + 7);
        has_class |= !is_between(table, first + 5, 0, 0);
    } while (fits && vops_table_next(table));
    vops_table_return_to_data(table);
    /* In a video's file, three zeros are a position in the world. */
    return fits && (has_class || first == 0);
}

VopsMotKind vops_mot_kind_of(VopsTable *table)
{
    if (g_str_has_suffix(vops_table_path(table), "_gt_whole.txt"))
        return VOPS_MOT_UAVDT;
    return has_visdrone_rows(table, VOPS_MOT_LEFT) ? VOPS_MOT_VISDRONE : VOPS_MOT_CHALLENGE;
}

gboolean vops_is_visdrone_picture(VopsTable *table)
{
    VopsBoxFields fields;
    double width, height;
    return !vops_box_fields_find(&fields, vops_table_header(table)) &&
           vops_table_number(table, 2, &width, NULL) &&
           vops_table_number(table, 3, &height, NULL) && MAX(width, height) >= 2 &&
           has_visdrone_rows(table, 0);
}

/* -1 stands for no value. A number is kept with a decimal point, as it may go between commas. */
static void add_field(const VopsTable *table, int column, const char *name, VopsDetails *details)
{
    double value;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (vops_table_number(table, column, &value, NULL) && value != -1)
        vops_fields_add(&details->fields, VOPS_FIELDS_MOT, name,
                        g_ascii_formatd(text, sizeof text, "%.15g", value));
}

static void read_class(const VopsTable *table, int column, VopsBox *box)
{
    gint64 number;
    if (vops_table_integer(table, column, &number, NULL) && number >= 0)
        box->label = vops_box_number_label(number);
}

static void read_visdrone_extras(const VopsTable *table, int column, VopsBox *box,
                                 VopsDetails *details)
{
    read_class(table, column, box);
    add_field(table, column + 1, "truncation", details);
    add_field(table, column + 2, "occlusion", details);
}

void vops_mot_read_extras(const VopsTable *table, VopsMotKind kind, VopsBox *box,
                          VopsDetails *details)
{
    if (kind == VOPS_MOT_VISDRONE) {
        read_visdrone_extras(table, CLASS, box, details);
    } else if (kind == VOPS_MOT_UAVDT) {
        box->confidence = NAN;
        vops_fields_add(&details->fields, VOPS_FIELDS_OTHER, "out_of_view",
                        vops_table_cell(table, CLASS - 1));
        vops_fields_add(&details->fields, VOPS_FIELDS_OTHER, "occlusion",
                        vops_table_cell(table, CLASS));
        read_class(table, CLASS + 1, box);
    } else if (vops_table_width(table) > CLASS + 2 && vops_table_is_number(table, CLASS + 1) &&
               !is_between(table, CLASS + 1, -1, -1)) {
        add_field(table, CLASS, "world_x", details);
        add_field(table, CLASS + 1, "world_y", details);
        add_field(table, CLASS + 2, "world_z", details);
    } else {
        read_class(table, CLASS, box);
        add_field(table, CLASS + 1, "visibility", details);
    }
}

/* A file in the same folder as the annotations, if they are a sequence's own; else NULL. */
static char *find_beside(const VopsAnnotations *annotations, const char *name)
{
    g_autofree char *base = g_path_get_basename(annotations->path);
    g_autofree char *folder = g_path_get_dirname(annotations->path);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return vops_text_is_named(base, "gttxt|dettxt") && g_file_test(path, G_FILE_TEST_IS_REGULAR)
               ? g_steal_pointer(&path)
               : NULL;
}

/* In CVAT's export, the first line names class 1. */
gboolean vops_mot_read_labels(VopsAnnotations *annotations, const VopsTextOptions *options,
                              GError **error)
{
    g_autofree char *path = find_beside(annotations, "labels.txt");
    const char *given = annotations->params.classes_path;
    if (!path || (given && !vops_paths_are_one_file(given, path)))
        return TRUE;
    g_autoptr(VopsClasses) names = vops_classes_load(
        path, &(VopsTextOptions){options->encoding, .warning = options->warning}, error);
    if (!names)
        return FALSE;
    g_clear_pointer(&annotations->classes, vops_classes_unref);
    /* A table with ids of its own has no class 0. */
    annotations->classes =
        vops_classes_name(names, 0) ? vops_classes_from_one(names) : g_steal_pointer(&names);
    return TRUE;
}

void vops_mot_read_size(VopsAnnotations *annotations)
{
    g_autofree char *path = find_beside(annotations, "seqinfo.ini");
    if (!path)
        path = find_beside(annotations, "../seqinfo.ini");
    g_autofree char *text = path ? vops_text_load(path, &(VopsTextOptions){0}, NULL) : NULL;
    g_autoptr(GKeyFile) keys = g_key_file_new();
    if (!text || !g_key_file_load_from_data(keys, text, -1, G_KEY_FILE_NONE, NULL))
        return;
    const int width = g_key_file_get_integer(keys, "Sequence", "imWidth", NULL);
    const int height = g_key_file_get_integer(keys, "Sequence", "imHeight", NULL);
    for (guint i = 0; MIN(width, height) > 0 && i < annotations->frames->len; i++) {
        VopsAnnotated *frame = annotations->frames->pdata[i];
        frame->width = width;
        frame->height = height;
    }
}

gboolean vops_read_visdrone_picture(VopsAnnotations *annotations, VopsAnnotated *frame,
                                    VopsTable *table, GError **error)
{
    static const VopsBoxFields fields = {
        VOPS_BOX_XYWH, {0, 1, 2, 3}, .label = -1, .id = -1, .confidence = 4};
    do {
        if (!has_visdrone_width(table, 0))
            return vops_table_fail(
                table, error,
                "it has %d values, but VisDrone's rows for pictures have x, y, w, h, score, class, "
                "truncation and occlusion. For VisDrone's videos, set format=mot",
                vops_table_width(table));
        VopsBox box;
        g_auto(VopsDetails) details = {0};
        if (!vops_box_read_row(table, &fields, &box, error))
            return FALSE;
        read_visdrone_extras(table, 5, &box, &details);
        if (!vops_annotations_add_row(annotations, frame, box, fields.format, &details, table,
                                      error))
            return FALSE;
    } while (vops_table_next(table));
    return TRUE;
}
