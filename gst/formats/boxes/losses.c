/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/losses.h"

#include "util/text.h"

#define COORDINATE_NAMES                                                                           \
    "cx|cy|xc|yc|xcenter|ycenter|centerx|centery|xcentre|ycentre|centrex|centrey"

enum {
    MOST_FIELD_NAMES = 6,
    LONGEST_FIELD_NAME = 40,
};

static char *title_of(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, (gssize)strnlen(name, LONGEST_FIELD_NAME));
    return g_strdup_printf("\"%s\"", valid);
}

/* Every writer numbers things in its own way, and each knows the depth of a picture. */
static gboolean is_bookkeeping(const VopsFields *fields, const char *name)
{
    if (fields->format == VOPS_FIELDS_COCO)
        return g_str_equal(name, "id") || g_str_equal(name, "category_id");
    return fields->format == VOPS_FIELDS_VOC && g_str_equal(name, "depth");
}

static gboolean holds_fields(const VopsCapacity *capacity, const VopsFields *fields)
{
    return ((capacity->holds & VOPS_CONTENT_FIELDS) && fields->format == capacity->fields) ||
           (capacity->holds_mot_fields && fields->format == VOPS_FIELDS_MOT);
}

static gboolean is_blank(const char *value)
{
    static const char *const blanks[] = {"", "\"\"", "{}", "[]", "null", NULL};
    return g_strv_contains(blanks, value);
}

void vops_losses_note_field(VopsLosses *losses, const char *name)
{
    losses->lost |= VOPS_CONTENT_FIELDS;
    if (!losses->field_names)
        losses->field_names = g_ptr_array_new_with_free_func(g_free);
    if (losses->field_names->len > MOST_FIELD_NAMES)
        return;
    g_autofree char *title = title_of(name);
    if (!g_ptr_array_find_with_equal_func(losses->field_names, title, g_str_equal, NULL))
        g_ptr_array_add(losses->field_names, g_steal_pointer(&title));
}

static void note_fields(VopsLosses *losses, const VopsFields *fields, const VopsCapacity *capacity)
{
    if (holds_fields(capacity, fields) || (losses->told & VOPS_CONTENT_FIELDS))
        return;
    for (VopsField field = {0}; vops_fields_next(fields, &field);)
        if (!is_bookkeeping(fields, field.name) && !is_blank(field.value))
            vops_losses_note_field(losses, field.name);
}

/* Such as the parts of a person in VOC, or the face_box and foot_kpts of COCO-WholeBody. */
static gboolean seems_to_hold_positions(VopsField field)
{
    static const char *const in_names[] = {"box", "kpt", "point", "landmark", "cent"};
    static const char *const in_values[] = {"<xmin>", "<x>", "\"x_min\""};
    gboolean seems = strstr(field.value, "\"x\"") && strstr(field.value, "\"y\"");
    seems |= *field.value && vops_text_is_named(field.name, COORDINATE_NAMES);
    for (gsize i = 0; i < G_N_ELEMENTS(in_names); i++)
        seems |= field.value[0] == '[' && !is_blank(field.value) && strstr(field.name, in_names[i]);
    for (gsize i = 0; i < G_N_ELEMENTS(in_values); i++)
        seems |= strstr(field.value, in_values[i]) != NULL;
    return seems;
}

static void note_object(VopsLosses *losses, const VopsLoggedFrame *frame, guint index,
                        const VopsCapacity *capacity)
{
    const VopsBox *box = &frame->boxes[index];
    const VopsDetails *details = vops_logged_details(frame, index);
    guint has = (details->keypoints ? VOPS_CONTENT_KEYPOINTS : 0) |
                (box->is_crowd ? VOPS_CONTENT_CROWDS : 0);
    /* A mask that was painted from a shape holds no more than that shape. */
    if (details->is_oriented)
        has |= VOPS_CONTENT_ORIENTED_BOXES;
    else if (details->outline.polygons)
        has |= VOPS_CONTENT_POLYGONS;
    else if (box->instance)
        has |= VOPS_CONTENT_MASKS;
    losses->lost |= has & ~capacity->holds;
    const VopsShapes *shapes = vops_logged_shapes(frame, index);
    if (!shapes)
        return;
    note_fields(losses, &details->fields, capacity);
    if (!holds_fields(capacity, &details->fields) || !shapes->has_moved)
        return;
    for (VopsField field = {0};
         !losses->unmoved_field && vops_fields_next(&details->fields, &field);)
        if (seems_to_hold_positions(field) ||
            (details->fields.format == VOPS_FIELDS_CSV && *field.value &&
             vops_text_is_named(field.name, "width|height|area")))
            losses->unmoved_field = title_of(field.name);
}

static gboolean has_unboxed_masks(const VopsLoggedFrame *frame)
{
    const GArray *bounds = frame->masks.bounds;
    if (!bounds || bounds->len == 0)
        return FALSE;
    guint8 *is_boxed = g_malloc0(bounds->len);
    for (guint i = 0; i < frame->n_boxes; i++)
        if (frame->boxes[i].instance < bounds->len)
            is_boxed[frame->boxes[i].instance] = TRUE;
    gboolean has_one = FALSE;
    for (guint id = 1; id < bounds->len; id++)
        has_one |= !is_boxed[id] && g_array_index(bounds, VopsRect, id).width > 0;
    g_free(is_boxed);
    return has_one;
}

void vops_losses_note(VopsLosses *losses, const VopsLoggedFrame *frame,
                      const VopsCapacity *capacity)
{
    for (guint i = 0; i < frame->n_boxes; i++)
        if (frame->shapes || frame->boxes[i].instance || frame->boxes[i].is_crowd)
            note_object(losses, frame, i, capacity);
    if (has_unboxed_masks(frame))
        losses->lost |= VOPS_CONTENT_UNBOXED_MASKS;
    if (!capacity->is_data_set || !frame->picture)
        return;
    note_fields(losses, &frame->picture->fields, capacity);
    const VopsDataSetInfo *data_set = frame->picture->data_set;
    if (data_set == losses->data_set)
        return;
    losses->data_set = data_set;
    note_fields(losses, &data_set->fields, capacity);
    for (guint i = 0; i < data_set->categories->len; i++)
        note_fields(losses, &((const VopsCategory *)data_set->categories->pdata[i])->fields,
                    capacity);
}

static void list_losses(GString *text, const VopsLosses *losses, guint lost)
{
    static const char *const names[] = {
        "keypoints",           "polygons",
        "oriented boxes",      "masks",
        "the marks of crowds", "the objects of the instance mask that have no box",
        "the fields "};
    const char *before = "";
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        if (lost & (1U << i)) {
            g_string_append_printf(text, "%s%s", before, names[i]);
            before = "; ";
        }
    }
    for (guint i = 0; (lost & VOPS_CONTENT_FIELDS) && i < losses->field_names->len; i++)
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "",
                               i < MOST_FIELD_NAMES ? (char *)losses->field_names->pdata[i]
                                                    : "and more");
}

char *vops_losses_take_warning(VopsLosses *losses, const char *format, const VopsCapacity *capacity)
{
    const guint lost = losses->lost & ~losses->told;
    const gboolean tells_of_unmoved = losses->unmoved_field && !losses->has_told_of_unmoved;
    if (!lost && !tells_of_unmoved)
        return NULL;
    GString *text = g_string_new(NULL);
    if (lost) {
        g_string_append_printf(text, "The %s output leaves out: ", format);
        list_losses(text, losses, lost);
        g_string_append(text, lost & capacity->would_hold
                                  ? ". Set shapes=keep to write what the format can hold, or "
                                    "shapes=drop if boxes are enough. "
                                  : ". Set shapes=drop if boxes are enough. ");
    }
    if (tells_of_unmoved)
        g_string_append_printf(text,
                               "The field %s seems to hold positions. It is copied as it was, "
                               "although the picture has moved.",
                               losses->unmoved_field);
    losses->told |= lost;
    losses->has_told_of_unmoved |= tells_of_unmoved;
    return g_strchomp(g_string_free(text, FALSE));
}

void vops_losses_clear(VopsLosses *losses)
{
    g_clear_pointer(&losses->field_names, g_ptr_array_unref);
    g_clear_pointer(&losses->unmoved_field, g_free);
}
