#include "formats/boxes/annotations.h"

#include <visionops/roisum.h>

#include "formats/boxes/columns.h"
#include "formats/boxes/readers.h"
#include "util/error.h"
#include "util/text.h"

static VopsAnnotated *new_frame(char *name, gint64 number)
{
    VopsAnnotated *frame = g_new(VopsAnnotated, 1);
    *frame = (VopsAnnotated){
        .name = name,
        .number = number,
        .boxes = g_array_new(FALSE, FALSE, sizeof(VopsBox)),
    };
    return frame;
}

static void free_frame(gpointer data)
{
    VopsAnnotated *frame = data;
    g_free(frame->name);
    g_array_unref(frame->boxes);
    g_clear_pointer(&frame->details, g_ptr_array_unref);
    vops_fields_clear(&frame->fields);
    g_free(frame);
}

VopsDetails vops_annotated_details(const VopsAnnotated *frame, guint index)
{
    return frame->details && index < frame->details->len && frame->details->pdata[index]
               ? vops_details_unpack(frame->details->pdata[index])
               : (VopsDetails){0};
}

/* Names from different systems compare alike: accents are composed, and \ is /. */
static char *plain_name(const char *name)
{
    char *plain = g_utf8_normalize(name, -1, G_NORMALIZE_NFC);
    return g_strdelimit(plain ? plain : g_strdup(name), "\\", '/');
}

static char *name_of_picture(const char *path)
{
    char *name = plain_name(path);
    if (vops_is_picture_path(name))
        *strrchr(name, '.') = '\0';
    return name;
}

static const char *last_part(const char *name)
{
    const char *slash = strrchr(name, '/');
    return slash ? slash + 1 : name;
}

static void index_name(VopsAnnotations *annotations, VopsAnnotated *frame)
{
    annotations->has_names = TRUE;
    g_hash_table_insert(annotations->by_name, frame->name, frame);
    GPtrArray *namesakes = g_hash_table_lookup(annotations->by_last_part, last_part(frame->name));
    if (!namesakes) {
        namesakes = g_ptr_array_new();
        g_hash_table_insert(annotations->by_last_part, (char *)last_part(frame->name), namesakes);
    }
    g_ptr_array_add(namesakes, frame);
}

VopsAnnotated *vops_annotations_frame(VopsAnnotations *annotations, const char *name, gint64 number)
{
    g_autofree char *own_name = name && *name ? name_of_picture(name) : NULL;
    if (number == VOPS_NO_NUMBER && !own_name) {
        annotations->is_for_every_frame = TRUE;
        number = 0;
    }
    VopsAnnotated *frame = number == VOPS_NO_NUMBER
                               ? g_hash_table_lookup(annotations->by_name, own_name)
                               : g_hash_table_lookup(annotations->by_number, &number);
    if (frame)
        return frame;
    frame = new_frame(g_steal_pointer(&own_name),
                      number == VOPS_NO_NUMBER ? annotations->frames->len : number);
    g_ptr_array_add(annotations->frames, frame);
    g_hash_table_insert(annotations->by_number, &frame->number, frame);
    if (frame->name)
        index_name(annotations, frame);
    return frame;
}

VopsAnnotated *vops_annotations_zones(VopsAnnotations *annotations)
{
    if (!annotations->zones)
        annotations->zones = new_frame(NULL, 0);
    return annotations->zones;
}

VopsAnnotated *vops_annotations_lone_frame(VopsAnnotations *annotations)
{
    g_autofree char *name = g_path_get_basename(annotations->path);
    if (strrchr(name, '.'))
        *strrchr(name, '.') = '\0';
    return vops_annotations_frame(annotations, name, 0);
}

void vops_annotations_alias(VopsAnnotations *annotations, VopsAnnotated *frame, const char *name)
{
    g_autofree char *alias = name_of_picture(name);
    g_hash_table_insert(annotations->by_alias, g_strdup(last_part(alias)), frame);
}

GQuark vops_annotations_label(const VopsAnnotations *annotations, gint64 class_number)
{
    const VopsClasses *classes = annotations->params.classes;
    const char *name = classes && class_number >= 0 && class_number <= G_MAXINT
                           ? vops_classes_name(classes, (int)class_number)
                           : NULL;
    char digits[24];
    g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, class_number);
    return g_quark_from_string(name ? name : digits);
}

/* They belong to the box that is added next. */
static void add_details(VopsAnnotations *annotations, VopsAnnotated *frame,
                        const VopsDetails *details)
{
    if (!frame->details)
        frame->details = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(frame->details, (int)frame->boxes->len);
    g_ptr_array_add(frame->details, vops_details_pack(details));
    vops_data_set_info_note_object(annotations->info, details);
    annotations->has_outlines |= vops_outline_exists(&details->outline);
}

gboolean vops_annotations_add(VopsAnnotations *annotations, VopsAnnotated *frame, VopsBox box,
                              VopsBoxFormat format, const VopsDetails *details, GError **error)
{
    if (frame->boxes->len == VOPS_MAX_BOXES)
        return VOPS_FILE_FAIL(error, "its frame has more boxes than the limit of %d",
                              VOPS_MAX_BOXES);
    if (!vops_box_resolve(&box, format == VOPS_BOX_UNSAID ? annotations->params.box_format : format,
                          error))
        return FALSE;
    gint64 class_number;
    if (annotations->params.classes && box.label &&
        g_ascii_string_to_signed(g_quark_to_string(box.label), 10, 0, G_MAXINT, &class_number,
                                 NULL))
        box.label = vops_annotations_label(annotations, class_number);
    if (details && !vops_details_are_empty(details))
        add_details(annotations, frame, details);
    g_array_append_val(frame->boxes, box);
    return TRUE;
}

gboolean vops_annotations_add_row(VopsAnnotations *annotations, VopsAnnotated *frame, VopsBox box,
                                  VopsBoxFormat format, const VopsTable *table, GError **error)
{
    g_autoptr(GError) cause = NULL;
    return vops_annotations_add(annotations, frame, box, format, NULL, &cause) ||
           vops_table_fail(table, error, "%s", cause->message);
}

void vops_annotations_warn(VopsAnnotations *annotations, int line, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *cause = g_strdup_vprintf(format, args);
    va_end(args);
    g_autoptr(GError) earlier = g_steal_pointer(&annotations->warning);
    vops_text_fail(&annotations->warning, annotations->path, line, "%s", cause);
    if (earlier)
        g_prefix_error(&annotations->warning, "%s. ", earlier->message);
}

static void detect_shares(VopsAnnotations *annotations)
{
    VopsShareCount count = {0};
    for (guint i = 0; i < annotations->frames->len; i++) {
        const VopsAnnotated *frame = annotations->frames->pdata[i];
        for (guint j = 0; j < frame->boxes->len; j++) {
            if (frame->is_normalised || frame->width > 0 || annotations->has_outlines)
                return;
            vops_share_count_add(&count, &g_array_index(frame->boxes, VopsBox, j));
        }
    }
    if (vops_share_count_is_all(&count)) {
        for (guint i = 0; i < annotations->frames->len; i++)
            ((VopsAnnotated *)annotations->frames->pdata[i])->is_normalised = TRUE;
        if (annotations->zones)
            annotations->zones->is_normalised = TRUE;
    } else if (count.has_fraction && 2 * count.n_small > count.n_boxes) {
        vops_annotations_warn(annotations, 0,
                              "%zu of its %zu boxes look like shares of the picture's sides, but "
                              "the rest do not, so all are taken as pixels",
                              count.n_small, count.n_boxes);
    }
}

static gboolean read_file(VopsAnnotations *annotations, const VopsTextOptions *options,
                          GError **error)
{
    const char *path = annotations->path;
    g_autofree char *text = vops_text_load(path, options, error);
    if (!text)
        return FALSE;
    const VopsAnnotationFormat format = annotations->params.format;
    const char first = format == VOPS_ANNOTATIONS_AUTO ? vops_text_first_char(text) : '\0';
    if (format == VOPS_ANNOTATIONS_VOC || first == '<')
        return vops_read_voc(annotations, vops_annotations_lone_frame(annotations), path, text,
                             error);
    if (format == VOPS_ANNOTATIONS_COCO || format == VOPS_ANNOTATIONS_JSONL || first == '{' ||
        first == '[')
        return vops_read_box_json(annotations, text, error);
    g_autoptr(VopsTable) table = vops_table_new(path, g_steal_pointer(&text), options->separator,
                                                vops_box_knows_name, error);
    return table && vops_read_box_table(annotations, table, error);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see what g_auto frees. */
VopsAnnotations *vops_annotations_load(const char *path, const VopsAnnotationParams *params,
                                       const VopsTextOptions *options, GError **error)
{
    g_autoptr(VopsAnnotations) annotations = g_new(VopsAnnotations, 1);
    *annotations = (VopsAnnotations){
        .path = g_strdup(path),
        .params = *params,
        .frames = g_ptr_array_new_with_free_func(free_frame),
        .info = vops_data_set_info_new(),
        .by_number = g_hash_table_new(g_int64_hash, g_int64_equal),
        .by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .by_last_part =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
        .by_alias = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    if (params->classes)
        vops_classes_ref(params->classes);
    if (!(g_file_test(path, G_FILE_TEST_IS_DIR) ? vops_read_box_folder : read_file)(annotations,
                                                                                    options, error))
        return NULL;
    if (annotations->frames->len == 0) {
        vops_text_fail(error, path, 0, "it holds no boxes, and tells of no frame");
        return NULL;
    }
    detect_shares(annotations);
    return g_steal_pointer(&annotations);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

void vops_annotations_free(VopsAnnotations *annotations)
{
    if (!annotations)
        return;
    g_hash_table_unref(annotations->by_number);
    g_hash_table_unref(annotations->by_name);
    g_hash_table_unref(annotations->by_last_part);
    g_hash_table_unref(annotations->by_alias);
    g_ptr_array_unref(annotations->frames);
    vops_data_set_info_unref(annotations->info);
    g_clear_pointer(&annotations->zones, free_frame);
    g_clear_error(&annotations->warning);
    g_clear_pointer(&annotations->params.classes, vops_classes_unref);
    g_free(annotations->path);
    g_free(annotations);
}

static gboolean ends_with_parts(const char *name, const char *tail)
{
    return g_str_has_suffix(name, tail) &&
           (strlen(name) == strlen(tail) || name[strlen(name) - strlen(tail) - 1] == '/');
}

/* Either side may give more of the folders than the other. */
static gboolean find_by_name(const VopsAnnotations *annotations, const char *name,
                             const VopsAnnotated **found, GError **error)
{
    const GPtrArray *namesakes = g_hash_table_lookup(annotations->by_last_part, last_part(name));
    const gboolean has_equal = g_hash_table_contains(annotations->by_name, name);
    *found = namesakes ? NULL : g_hash_table_lookup(annotations->by_alias, last_part(name));
    for (guint i = 0; namesakes && i < namesakes->len; i++) {
        const VopsAnnotated *frame = namesakes->pdata[i];
        if (has_equal ? !g_str_equal(frame->name, name)
                      : !ends_with_parts(frame->name, name) && !ends_with_parts(name, frame->name))
            continue;
        if (*found)
            return vops_text_fail(error, annotations->path, 0,
                                  "the frame %s may be either %s or %s; to go by the frames' "
                                  "order, set match=number",
                                  name, (*found)->name, frame->name);
        *found = frame;
    }
    return TRUE;
}

gboolean vops_annotations_need_number(const VopsAnnotations *annotations, gboolean has_name)
{
    return !annotations->is_for_every_frame && !annotations->has_names &&
           !(has_name && annotations->numbers_are_names);
}

gboolean vops_annotations_find(const VopsAnnotations *annotations, const char *name, gint64 number,
                               const VopsAnnotated **found, GError **error)
{
    if (annotations->is_for_every_frame) {
        number = 0;
    } else if (name && annotations->has_names) {
        g_autofree char *plain = plain_name(name);
        return find_by_name(annotations, plain, found, error);
    } else if (name && annotations->numbers_are_names &&
               !g_ascii_string_to_signed(last_part(name), 10, 0, G_MAXINT64, &number, NULL)) {
        number = VOPS_NO_NUMBER;
    }
    *found = g_hash_table_lookup(annotations->by_number, &number);
    return TRUE;
}
