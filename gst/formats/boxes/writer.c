#include "formats/boxes/writer.h"

#include "formats/boxes/print.h"
#include "formats/boxes/yolo_write.h"
#include "util/error.h"
#include "util/printnumber.h"
#include "util/writefile.h"

#define UNLABELLED "object"

enum {
    MAX_CLASS = 1 << 20
};

struct VopsBoxWriter {
    char *path, *picture_names;
    VopsAnnotationFormat format;
    VopsLog *file; /* for the formats that grow by lines */
    VopsYoloFolder *folder;
    GString *text; /* one frame's lines; for COCO, all the annotations */
    GString *images;
    gint64 n_annotations;
    GHashTable *pictures; /* the names so far */
    const char *picture;  /* the last of them, */
    guint64 place;        /* and its frame's */

    GPtrArray *labels;   /* interned, by class number */
    GHashTable *classes; /* the other way, from the quark */
    gboolean has_class_table, has_named_class;
};

static void set_class(VopsBoxWriter *log, int number, const char *label)
{
    if ((guint)number >= log->labels->len)
        g_ptr_array_set_size(log->labels, number + 1);
    if (!log->labels->pdata[number])
        log->labels->pdata[number] = (char *)g_intern_string(label);
    g_hash_table_insert(log->classes, GUINT_TO_POINTER(g_quark_from_string(label)),
                        GINT_TO_POINTER(number));
}

/* A label that is a number is its own class. Any other is looked up in the table of classes, or
 * with none gets the next number; MOT then leaves it out. */
static gboolean class_of(VopsBoxWriter *log, const VopsBox *box, int *number, GError **error)
{
    const char *label = box->label ? g_quark_to_string(box->label) : UNLABELLED;
    gpointer known;
    gint64 own;
    if (g_hash_table_lookup_extended(log->classes, GUINT_TO_POINTER(g_quark_from_string(label)),
                                     NULL, &known)) {
        *number = GPOINTER_TO_INT(known);
        return TRUE;
    }
    if (g_ascii_string_to_signed(label, 10, 0, MAX_CLASS, &own, NULL)) {
        *number = (int)own;
        if (!log->has_class_table && own < log->labels->len && log->labels->pdata[own])
            return GST_VOPS_FAIL(error, STREAM, FORMAT,
                                 "the labels \"%s\" and \"%s\" would both be class %d; list the "
                                 "classes in classes-location%s",
                                 label, (char *)log->labels->pdata[own], *number,
                                 log->folder ? ", or write to an empty folder" : "");
    } else if (log->format == VOPS_ANNOTATIONS_MOT && !(log->has_class_table && box->label)) {
        *number = -1;
        return TRUE;
    } else if (log->has_class_table) {
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "classes-location does not list the label \"%s\"", label);
    } else {
        *number = MAX((int)log->labels->len, log->format == VOPS_ANNOTATIONS_COCO);
        log->has_named_class = TRUE;
    }
    set_class(log, *number, label);
    return TRUE;
}

/* With no table of classes the folder's own numbering goes on, so its earlier labels stay true. */
static gboolean open_folder(VopsBoxWriter *log, GError **warning, GError **error)
{
    if (g_str_equal(log->path, "-"))
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                             "location: YOLO has a file for each frame, so name a folder");
    log->folder = vops_yolo_folder_open(log->path, warning, error);
    if (!log->folder || log->has_class_table)
        return log->folder != NULL;
    const GPtrArray *earlier = vops_yolo_folder_classes(log->folder);
    g_ptr_array_set_size(log->labels, (int)earlier->len);
    for (guint i = 0; i < earlier->len; i++)
        if (earlier->pdata[i])
            set_class(log, (int)i, earlier->pdata[i]);
    log->has_named_class = earlier->len > 0;
    return TRUE;
}

static gboolean open_output(VopsBoxWriter *log, const VopsBoxWriterParams *params, GError **error)
{
    const gboolean is_coco = log->format == VOPS_ANNOTATIONS_COCO;
    if (!is_coco && log->format != VOPS_ANNOTATIONS_YOLO) {
        const char *header = log->format == VOPS_ANNOTATIONS_CSV ? VOPS_BOX_CSV_HEADER : "";
        log->file = vops_log_open(log->path, header, params->appends, error);
        return log->file != NULL;
    }
    if (params->appends)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                             "append: %s files are written whole; use jsonl, csv or mot",
                             is_coco ? "COCO" : "YOLO");
    return is_coco ? vops_file_check_writable(log->path, error)
                   : open_folder(log, params->warning, error);
}

VopsBoxWriter *vops_box_writer_open(const char *path, const VopsBoxWriterParams *params,
                                    GError **error)
{
    VopsBoxWriter *log = g_new(VopsBoxWriter, 1);
    *log = (VopsBoxWriter){
        .path = g_strdup(path),
        .picture_names = g_strdup(params->picture_names),
        .format = params->format,
        .text = g_string_new(NULL),
        .images = g_string_new(NULL),
        .pictures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .labels = g_ptr_array_new(),
        .classes = g_hash_table_new(NULL, NULL),
        .has_class_table = params->classes != NULL,
        .has_named_class = params->classes != NULL,
    };
    for (int i = 0; params->classes && i < (int)params->classes->names->len; i++)
        if (vops_classes_name(params->classes, i))
            set_class(log, i, vops_classes_name(params->classes, i));
    if (!open_output(log, params, error))
        g_clear_pointer(&log, vops_box_writer_free);
    return log;
}

void vops_box_writer_free(VopsBoxWriter *log)
{
    if (!log)
        return;
    vops_log_close(log->file);
    vops_yolo_folder_free(log->folder);
    g_string_free(log->text, TRUE);
    g_string_free(log->images, TRUE);
    g_hash_table_unref(log->pictures);
    g_ptr_array_unref(log->labels);
    g_hash_table_unref(log->classes);
    g_free(log->picture_names);
    g_free(log->path);
    g_free(log);
}

static gboolean continues_picture(const VopsBoxWriter *log, const VopsLoggedFrame *frame)
{
    return frame->is_part && log->picture && log->place == frame->place;
}

/* Fails if an earlier frame had its name, as one would hide the other. */
static gboolean begin_picture(VopsBoxWriter *log, const VopsLoggedFrame *frame, GError **error)
{
    g_autofree char *number = g_strdup_printf("%06" G_GUINT64_FORMAT, frame->place);
    GString *pattern = g_string_new(log->picture_names);
    g_string_replace(pattern, "{frame}", number, 0);
    g_string_replace(pattern, "{name}", frame->name ? frame->name : number, 0);
    char *name = g_string_free(pattern, FALSE);
    log->picture = name;
    log->place = frame->place;
    return g_hash_table_add(log->pictures, name) ||
           GST_VOPS_FAIL(error, STREAM, FORMAT,
                         "two frames would be the picture %s; put {frame} in picture-names", name);
}

static gboolean print_rows(VopsBoxWriter *log, const VopsLoggedFrame *frame,
                           void (*print)(GString *, const VopsLoggedFrame *, const VopsBox *, int),
                           GError **error)
{
    for (guint i = 0; i < frame->n_boxes; i++) {
        int number;
        if (!class_of(log, &frame->boxes[i], &number, error))
            return FALSE;
        print(log->text, frame, &frame->boxes[i], number);
    }
    return TRUE;
}

static gboolean write_yolo(VopsBoxWriter *log, const VopsLoggedFrame *frame, GError **error)
{
    if (!continues_picture(log, frame)) {
        g_string_truncate(log->text, 0);
        if (!begin_picture(log, frame, error))
            return FALSE;
    }
    /* The classes go first, so that a kill leaves no number without its name. */
    return print_rows(log, frame, vops_print_yolo_box, error) &&
           (!log->has_named_class ||
            vops_yolo_folder_name_classes(log->folder, log->labels, error)) &&
           vops_yolo_folder_write(log->folder, log->picture, log->text, error);
}

static void begin_item(GString *list)
{
    g_string_append(list, list->len > 0 ? ",\n" : "\n");
}

static gboolean add_coco(VopsBoxWriter *log, const VopsLoggedFrame *frame, GError **error)
{
    if (!continues_picture(log, frame)) {
        if (!begin_picture(log, frame, error))
            return FALSE;
        begin_item(log->images);
        vops_print_coco_image(log->images, frame, log->picture);
    }
    g_autoptr(GArray) bounds = vops_layers_bounds(frame->instances);
    for (guint i = 0; i < frame->n_boxes; i++) {
        const VopsBox *box = &frame->boxes[i];
        int number;
        if (!class_of(log, box, &number, error))
            return FALSE;
        const VopsRect within = box->instance < bounds->len
                                    ? g_array_index(bounds, VopsRect, box->instance)
                                    : (VopsRect){0};
        g_autoptr(GArray) runs = box->instance && frame->instances->planes->len > 0
                                     ? vops_layers_trace(frame->instances, box->instance, within)
                                     : NULL;
        begin_item(log->text);
        vops_print_coco_box(log->text, frame, box, ++log->n_annotations, number, runs);
    }
    return TRUE;
}

gboolean vops_box_writer_write(VopsBoxWriter *log, const VopsLoggedFrame *frame, GError **error)
{
    if (log->format == VOPS_ANNOTATIONS_COCO)
        return add_coco(log, frame, error);
    if (log->format == VOPS_ANNOTATIONS_YOLO)
        return write_yolo(log, frame, error);
    g_string_truncate(log->text, 0);
    if (log->format == VOPS_ANNOTATIONS_JSONL)
        vops_print_jsonl_frame(log->text, frame);
    else if (log->format == VOPS_ANNOTATIONS_CSV)
        vops_print_csv_frame(log->text, frame);
    else if (!print_rows(log, frame, vops_print_mot_box, error))
        return FALSE;
    return vops_log_write(log->file, log->text, error);
}

/* A run with no frames, as after a typo in a path, is not worth an earlier data set. */
static gboolean keeps_earlier_coco(const VopsBoxWriter *log)
{
    return log->format == VOPS_ANNOTATIONS_COCO && !log->picture &&
           g_file_test(log->path, G_FILE_TEST_IS_REGULAR);
}

static gboolean write_coco(const VopsBoxWriter *log, gboolean is_complete, GError **error)
{
    g_autoptr(GString) categories = g_string_new(NULL);
    for (guint i = 0; i < log->labels->len; i++) {
        if (!log->labels->pdata[i])
            continue;
        begin_item(categories);
        g_string_append_printf(categories, "{\"id\":%u,\"name\":", i);
        vops_print_json_string(categories, log->labels->pdata[i]);
        g_string_append_c(categories, '}');
    }
    g_autofree char *whole =
        g_strconcat("{\"format\":1,\"complete\":", is_complete ? "true" : "false",
                    ",\"info\":{},\n\"images\":[", log->images->str, "],\n\"categories\":[",
                    categories->str, "],\n\"annotations\":[", log->text->str, "]}\n", NULL);
    return vops_file_replace(log->path, whole, strlen(whole), error);
}

gboolean vops_box_writer_flush(VopsBoxWriter *log, gboolean is_complete, GError **error)
{
    if (log->format == VOPS_ANNOTATIONS_COCO)
        return keeps_earlier_coco(log) || write_coco(log, is_complete && log->picture, error);
    return vops_log_finish(log->file, error);
}

char *vops_box_writer_leftovers(const VopsBoxWriter *log)
{
    if (keeps_earlier_coco(log))
        return g_strdup_printf("no frame arrived, so the earlier %s stays", log->path);
    return log->folder ? vops_yolo_folder_leftovers(log->folder) : NULL;
}
