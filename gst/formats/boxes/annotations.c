/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/annotations.h"

#include <visionops/roisum.h>

#include "formats/boxes/fields.h"
#include "formats/boxes/readers.h"
#include "util/error.h"
#include "util/text.h"

static VopsAnnotated *new_frame(char *name, gint64 number)
{
    VopsAnnotated *frame = g_new(VopsAnnotated, 1);
    *frame = (VopsAnnotated){
        .name = name,
        .number = number,
        .place = number,
        .time = VOPS_NO_TIME,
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

/* Whether an entry says nothing against being that frame, whose number it has. */
static gboolean may_be(const VopsAnnotated *key, const VopsAnnotated *frame)
{
    return (!key->name || !frame->name || g_str_equal(key->name, frame->name)) &&
           (key->time == VOPS_NO_TIME || frame->time == VOPS_NO_TIME || key->time == frame->time);
}

VopsAnnotated *vops_annotations_timed_frame(VopsAnnotations *annotations, const char *name,
                                            gint64 number, gint64 time)
{
    g_autofree char *own_name = name && *name ? vops_frame_name_of(name) : NULL;
    if (number == VOPS_NO_NUMBER && !own_name) {
        annotations->is_for_every_frame = TRUE;
        number = 0;
    }
    const VopsAnnotated key = {own_name, number, time};
    VopsAnnotated *frame = vops_frame_index_by_number(annotations->index, number).frame;
    if (!frame || !(annotations->params.goes_by_number || may_be(&key, frame)))
        frame = vops_frame_index_same(annotations->index, &key);
    if (frame)
        return frame;
    frame = new_frame(g_steal_pointer(&own_name),
                      number == VOPS_NO_NUMBER ? annotations->frames->len : number);
    frame->time = time;
    g_ptr_array_add(annotations->frames, frame);
    vops_frame_index_add(annotations->index, frame);
    annotations->has_names |= frame->name != NULL;
    return frame;
}

VopsAnnotated *vops_annotations_frame(VopsAnnotations *annotations, const char *name, gint64 number)
{
    return vops_annotations_timed_frame(annotations, name, number, VOPS_NO_TIME);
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

GQuark vops_annotations_label(const VopsAnnotations *annotations, gint64 class_number)
{
    const VopsClasses *classes = annotations->classes;
    const char *name = classes && class_number >= 0 && class_number <= G_MAXINT
                           ? vops_classes_name(classes, (int)class_number)
                           : NULL;
    return name ? g_quark_from_string(name) : vops_box_number_label(class_number);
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
    if (annotations->classes && box.label &&
        g_ascii_string_to_signed(g_quark_to_string(box.label), 10, 0, G_MAXINT, &class_number,
                                 NULL))
        box.label = vops_annotations_label(annotations, class_number);
    if (details && !vops_details_are_empty(details))
        add_details(annotations, frame, details);
    g_array_append_val(frame->boxes, box);
    return TRUE;
}

void vops_annotations_shift_origin(VopsAnnotations *annotations, VopsBox *box)
{
    box->x -= annotations->params.origin;
    box->y -= annotations->params.origin;
    annotations->has_used_origin = TRUE;
}

gboolean vops_annotations_add_row(VopsAnnotations *annotations, VopsAnnotated *frame, VopsBox box,
                                  VopsBoxFormat format, const VopsDetails *details,
                                  const VopsTable *table, GError **error)
{
    g_autoptr(GError) cause = NULL;
    vops_annotations_shift_origin(annotations, &box);
    return vops_annotations_add(annotations, frame, box, format, details, &cause) ||
           vops_table_fail(table, error, "%s", cause->message);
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
                              "%zu of its %zu boxes look like fractions of the picture's size, but "
                              "the rest do not, so all are read as pixels",
                              count.n_small, count.n_boxes);
    }
}

static gboolean check_whole(const VopsAnnotations *annotations, GError **error)
{
    if (annotations->frames->len == 0)
        return vops_text_fail(error, annotations->path, 0,
                              "it holds no boxes, and describes no frame");
    return annotations->params.origin == 0 || annotations->has_used_origin ||
           vops_text_fail(error, annotations->path, 0,
                          "origin=1 is for boxes in VOC, MOT and other tables, and this has none");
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
        .index = vops_frame_index_new(),
    };
    if (!vops_read_annotations(annotations, options, error) || !check_whole(annotations, error))
        return NULL;
    detect_shares(annotations);
    for (guint i = 0; i < annotations->info->categories->len; i++)
        vops_skeleton_pair_by_names(
            &((VopsCategory *)annotations->info->categories->pdata[i])->skeleton);
    return g_steal_pointer(&annotations);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

void vops_annotations_free(VopsAnnotations *annotations)
{
    if (!annotations)
        return;
    vops_frame_index_free(annotations->index);
    g_ptr_array_unref(annotations->frames);
    vops_data_set_info_unref(annotations->info);
    g_clear_pointer(&annotations->zones, free_frame);
    g_clear_error(&annotations->warning);
    g_clear_pointer(&annotations->classes, vops_classes_unref);
    g_free(annotations->path);
    g_free(annotations);
}
