/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/writer.h"

#include "formats/boxes/coco_write.h"
#include "formats/boxes/columns.h"
#include "formats/boxes/csv_write.h"
#include "formats/boxes/losses.h"
#include "formats/boxes/print.h"
#include "formats/boxes/voc_write.h"
#include "formats/boxes/yolo_print.h"
#include "formats/boxes/yolo_write.h"
#include "util/error.h"
#include "util/filelist.h"
#include "util/writefile.h"

enum {
    OUTLINES = VOPS_CONTENT_POLYGONS | VOPS_CONTENT_ORIENTED_BOXES,
    ALL_SHAPES = OUTLINES | VOPS_CONTENT_KEYPOINTS,
    EVERYTHING = ALL_SHAPES | VOPS_CONTENT_MASKS | VOPS_CONTENT_CROWDS | VOPS_CONTENT_FIELDS,
    USUAL_IN_COCO = EVERYTHING & ~VOPS_CONTENT_ORIENTED_BOXES,
};

static const struct {
    const char *name;
    VopsCapacity capacity;
    int first_class;
} formats[] = {
    [VOPS_OUTPUT_JSONL] = {"JSON Lines",
                           {VOPS_CONTENT_FIELDS | VOPS_CONTENT_CROWDS, EVERYTHING,
                            VOPS_FIELDS_JSONL}},
    [VOPS_OUTPUT_CSV] = {"CSV", {0, VOPS_CONTENT_FIELDS, VOPS_FIELDS_CSV}},
    [VOPS_OUTPUT_MOT] = {"MOT", {0, VOPS_CONTENT_FIELDS, VOPS_FIELDS_MOT}, -1},
    [VOPS_OUTPUT_COCO] = {"COCO", {USUAL_IN_COCO, EVERYTHING, VOPS_FIELDS_COCO, TRUE}, 1},
    [VOPS_OUTPUT_YOLO] = {"YOLO",
                          {0, ALL_SHAPES | VOPS_CONTENT_MASKS | VOPS_CONTENT_FIELDS,
                           VOPS_FIELDS_YOLO, TRUE}},
    [VOPS_OUTPUT_VOC] = {"VOC",
                         {VOPS_CONTENT_FIELDS, VOPS_CONTENT_FIELDS | OUTLINES, VOPS_FIELDS_VOC,
                          TRUE}},
    [VOPS_OUTPUT_COCO_RESULTS] = {"COCO", {USUAL_IN_COCO, EVERYTHING, VOPS_FIELDS_COCO}, 1},
};

struct VopsBoxWriter {
    char *path, *picture_names;
    char *yaml_path; /* NULL if no data.yaml is written */
    VopsOutputFormat format;
    VopsShapesChoice shapes;
    VopsClassNumbers classes;
    VopsCapacity capacity;
    VopsLosses losses;
    GString *text;        /* one frame's lines, or one picture's file */
    GHashTable *pictures; /* the names so far */
    const char *picture;  /* the last of them, */
    guint64 place;        /* and its frame's */

    VopsLog *file;         /* for the formats that grow by lines */
    GHashTable *described; /* see vops_print_jsonl_frame */
    VopsCsvColumns columns;
    gboolean appends;
    VopsCocoWriter *coco;

    VopsYoloFolder *folder;
    VopsYoloForm form;
    gboolean has_form;
    VopsDataSetInfo *data_set; /* of the first frame that had one */
    guint n_classes_in_yaml;   /* G_MAXUINT if data.yaml is out of date */
};

gboolean vops_box_writer_is_log(const VopsBoxWriter *log)
{
    return log->format <= VOPS_OUTPUT_MOT;
}

gboolean vops_box_writer_holds_masks(const VopsBoxWriter *log)
{
    return (log->capacity.holds & VOPS_CONTENT_MASKS) != 0;
}

static gboolean keeps_columns(const VopsBoxWriter *log)
{
    return log->format == VOPS_OUTPUT_CSV && log->shapes == VOPS_SHAPES_KEEP;
}

/* With no table of classes the folder's own numbering goes on, so its earlier labels stay true. */
static gboolean open_yolo(VopsBoxWriter *log, GError **warning, GError **error)
{
    log->classes.advice = ", or write to an empty folder";
    log->folder = vops_yolo_folder_open(log->path, warning, error);
    if (!log->folder || log->classes.has_table)
        return log->folder != NULL;
    const GPtrArray *earlier = vops_yolo_folder_classes(log->folder);
    g_ptr_array_set_size(log->classes.labels, (int)earlier->len);
    for (guint i = 0; i < earlier->len; i++)
        if (earlier->pdata[i])
            vops_class_numbers_set(&log->classes, (int)i, earlier->pdata[i]);
    log->classes.has_names = earlier->len > 0;
    return TRUE;
}

static gboolean open_output(VopsBoxWriter *log, const VopsBoxWriterParams *params, GError **error)
{
    const char *name = formats[log->format].name;
    const gboolean is_results = log->format == VOPS_OUTPUT_COCO_RESULTS;
    const gboolean is_coco = log->format == VOPS_OUTPUT_COCO || is_results;
    if (params->ids && !is_coco)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                             "ids-location: %s has no image ids. Set format=coco or coco-results.",
                             name);
    if (params->yaml_path && log->format != VOPS_OUTPUT_YOLO)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                             "yaml-location: %s has no data.yaml. Set format=yolo.", name);
    if (vops_box_writer_is_log(log)) {
        const char *header = log->format == VOPS_OUTPUT_CSV ? VOPS_BOX_CSV_COLUMNS "\n" : "";
        log->file = keeps_columns(log)
                        ? vops_csv_columns_open_log(&log->columns, log->path, log->appends, error)
                        : vops_log_open(log->path, header, log->appends, error);
        return log->file != NULL;
    }
    if (params->appends)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                             "append: %s files are written whole; use jsonl, csv or mot", name);
    if (is_coco) {
        log->coco = vops_coco_writer_new(
            &(VopsCocoParams){is_results, log->shapes == VOPS_SHAPES_KEEP, params->ids},
            &log->classes);
        return vops_file_check_writable(log->path, error);
    }
    if (g_str_equal(log->path, "-"))
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                             "location: %s has a file for each frame, so name a folder", name);
    return log->format == VOPS_OUTPUT_YOLO ? open_yolo(log, params->warning, error)
                                           : vops_folder_make(log->path, error);
}

VopsBoxWriter *vops_box_writer_open(const char *path, const VopsBoxWriterParams *params,
                                    GError **error)
{
    VopsBoxWriter *log = g_new(VopsBoxWriter, 1);
    *log = (VopsBoxWriter){
        .path = g_strdup(path),
        .picture_names = g_strdup(params->picture_names),
        .yaml_path = g_strdup(params->yaml_path),
        .format = params->format,
        .shapes = params->shapes,
        .appends = params->appends,
        .capacity = formats[params->format].capacity,
        .text = g_string_new(NULL),
        .pictures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .n_classes_in_yaml = G_MAXUINT,
    };
    if (log->shapes == VOPS_SHAPES_KEEP) {
        log->capacity.holds = log->capacity.would_hold;
        log->capacity.would_hold = 0;
        log->capacity.holds_mot_fields = log->format == VOPS_OUTPUT_JSONL;
        log->described = g_hash_table_new(NULL, NULL);
        if (!log->yaml_path)
            log->yaml_path = g_build_filename(path, "data.yaml", NULL);
    }
    vops_class_numbers_init(&log->classes, params->classes, formats[log->format].first_class);
    if (!open_output(log, params, error))
        g_clear_pointer(&log, vops_box_writer_free);
    return log;
}

void vops_box_writer_free(VopsBoxWriter *log)
{
    if (!log)
        return;
    vops_log_close(log->file);
    vops_csv_columns_clear(&log->columns);
    vops_coco_writer_free(log->coco);
    vops_yolo_folder_free(log->folder);
    g_clear_pointer(&log->described, g_hash_table_unref);
    g_clear_pointer(&log->data_set, vops_data_set_info_unref);
    g_string_free(log->text, TRUE);
    g_hash_table_unref(log->pictures);
    vops_class_numbers_clear(&log->classes);
    vops_losses_clear(&log->losses);
    g_free(log->picture_names);
    g_free(log->yaml_path);
    g_free(log->path);
    g_free(log);
}

/* Fails if an earlier frame had its name, as one would hide the other. */
static gboolean begin_picture(VopsBoxWriter *log, const VopsLoggedFrame *frame, GError **error)
{
    char *name = vops_name_expand(log->picture_names, frame->name, frame->place);
    log->picture = name;
    log->place = frame->place;
    if (!g_hash_table_add(log->pictures, name))
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "two frames would be the picture %s; put {frame} in picture-names",
                             name);
    g_string_truncate(log->text, 0);
    if (log->format == VOPS_OUTPUT_VOC)
        vops_print_voc_picture(log->text, frame, name);
    return !log->coco || vops_coco_writer_add_picture(log->coco, frame, name, error);
}

static gboolean print_rows(VopsBoxWriter *log, const VopsLoggedFrame *frame, GError **error)
{
    for (guint i = 0; i < frame->n_boxes; i++) {
        int number;
        if (!vops_class_number_of(&log->classes, frame->boxes[i].label, &number, error))
            return FALSE;
        if (log->folder)
            vops_print_yolo_row(log->text, &log->form, frame, i, number);
        else
            vops_print_mot_box(log->text, frame, i, number, log->shapes == VOPS_SHAPES_KEEP);
    }
    return TRUE;
}

/* The form is settled by the first frame that has boxes, and YOLO then holds only that shape. */
static void choose_yolo_form(VopsBoxWriter *log, const VopsLoggedFrame *frame)
{
    static const guint holds[] = {
        [VOPS_YOLO_ROWS_SEGMENT] = OUTLINES | VOPS_CONTENT_MASKS,
        [VOPS_YOLO_ROWS_POSE] = VOPS_CONTENT_KEYPOINTS,
        [VOPS_YOLO_ROWS_OBB] = VOPS_CONTENT_ORIENTED_BOXES,
    };
    if (!log->data_set && frame->picture) {
        log->data_set = vops_data_set_info_ref(frame->picture->data_set);
        /* COCO's ids have gaps, and YOLO's classes must have none. */
        vops_class_numbers_adopt(&log->classes, log->data_set, !vops_logged_coco_id(frame));
        log->n_classes_in_yaml = G_MAXUINT;
    }
    if (log->has_form || (frame->n_boxes == 0 && !frame->picture))
        return;
    log->form = vops_yolo_form_for(frame);
    log->has_form = frame->n_boxes > 0;
    if (log->has_form)
        log->capacity.holds = holds[log->form.rows] | VOPS_CONTENT_FIELDS;
    log->n_classes_in_yaml = G_MAXUINT;
}

static gboolean update_yaml(VopsBoxWriter *log, GError **error)
{
    const guint n_classes = g_hash_table_size(log->classes.numbers);
    if (!log->yaml_path || log->n_classes_in_yaml == n_classes)
        return TRUE;
    log->n_classes_in_yaml = n_classes;
    g_autoptr(GString) yaml = g_string_new(NULL);
    vops_print_yolo_yaml(yaml, &log->form, log->classes.labels, log->data_set, log->yaml_path,
                         log->path);
    return vops_file_replace(log->yaml_path, yaml->str, yaml->len, error);
}

static gboolean write_yolo(VopsBoxWriter *log, const VopsLoggedFrame *frame, GError **error)
{
    if (log->shapes == VOPS_SHAPES_KEEP)
        choose_yolo_form(log, frame);
    /* The classes go first, so that a kill leaves no number without its name. */
    return print_rows(log, frame, error) &&
           (!log->classes.has_names ||
            vops_yolo_folder_name_classes(log->folder, log->classes.labels, error)) &&
           update_yaml(log, error) &&
           vops_yolo_folder_write(log->folder, log->picture, log->text, error);
}

static gboolean write_voc(VopsBoxWriter *log, const VopsLoggedFrame *frame, GError **error)
{
    vops_print_voc_objects(log->text, frame, log->shapes == VOPS_SHAPES_KEEP);
    g_autofree char *name = vops_annotation_file_name(log->picture, ".xml", error);
    g_autoptr(GString) whole = g_string_append(g_string_new(log->text->str), VOPS_VOC_END);
    return name && vops_write_in_folder(log->path, name, whole, error);
}

static gboolean write_picture(VopsBoxWriter *log, const VopsLoggedFrame *frame, GError **error)
{
    const gboolean continues = frame->is_part && log->picture && log->place == frame->place;
    if (!continues && !begin_picture(log, frame, error))
        return FALSE;
    if (log->coco)
        return vops_coco_writer_add_objects(log->coco, frame, error);
    return (log->folder ? write_yolo : write_voc)(log, frame, error);
}

/* The header waits for the first box. Until then a write only empties a file that is replaced. */
static gboolean write_with_columns(VopsBoxWriter *log, const VopsLoggedFrame *frame, GError **error)
{
    if (frame->n_boxes > 0) {
        vops_csv_columns_settle(&log->columns, frame, log->file);
        vops_csv_columns_print(&log->columns, log->text, frame, &log->losses);
    }
    return (log->appends && !log->columns.names) || vops_log_write(log->file, log->text, error);
}

static gboolean write_lines(VopsBoxWriter *log, const VopsLoggedFrame *frame, GError **error)
{
    g_string_truncate(log->text, 0);
    if (keeps_columns(log))
        return write_with_columns(log, frame, error);
    if (log->format == VOPS_OUTPUT_JSONL)
        vops_print_jsonl_frame(log->text, frame, log->described);
    else if (log->format == VOPS_OUTPUT_CSV)
        vops_print_csv_frame(log->text, frame);
    else if (!print_rows(log, frame, error))
        return FALSE;
    return vops_log_write(log->file, log->text, error);
}

gboolean vops_box_writer_write(VopsBoxWriter *log, const VopsLoggedFrame *frame, GError **error)
{
    VopsLoggedFrame written = *frame;
    if (log->shapes == VOPS_SHAPES_DROP) {
        written.shapes = NULL;
        written.picture = NULL;
    }
    if (!(log->file ? write_lines : write_picture)(log, &written, error))
        return FALSE;
    if (log->shapes != VOPS_SHAPES_DROP)
        vops_losses_note(&log->losses, frame, &log->capacity);
    return TRUE;
}

/* A run with no frames, as after a typo in a path, is not worth an earlier data set. */
static gboolean keeps_earlier_coco(const VopsBoxWriter *log)
{
    return log->coco && !log->picture && g_file_test(log->path, G_FILE_TEST_IS_REGULAR);
}

gboolean vops_box_writer_flush(VopsBoxWriter *log, gboolean is_complete, GError **error)
{
    if (keeps_columns(log))
        vops_csv_columns_settle(&log->columns, &(VopsLoggedFrame){0}, log->file);
    if (!log->coco || keeps_earlier_coco(log))
        return vops_log_finish(log->file, error);
    g_autofree char *whole = vops_coco_writer_print(log->coco, is_complete && log->picture);
    return vops_file_replace(log->path, whole, strlen(whole), error);
}

char *vops_box_writer_take_losses(VopsBoxWriter *log)
{
    return vops_losses_take_warning(&log->losses, formats[log->format].name, &log->capacity);
}

char *vops_box_writer_leftovers(const VopsBoxWriter *log)
{
    if (keeps_earlier_coco(log))
        return g_strdup_printf("no frame arrived, so the existing %s is left as it was", log->path);
    return log->folder ? vops_yolo_folder_leftovers(log->folder) : NULL;
}
