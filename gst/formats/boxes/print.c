/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/print.h"

#include "formats/boxes/print_details.h"

void vops_print_coordinate(GString *out, const char *before, double value)
{
    g_string_append(out, before);
    const gsize start = out->len;
    vops_print_fixed(out, value, VOPS_PIXEL_DECIMALS, "null");
    if (!strpbrk(out->str + start, ".en"))
        g_string_append(out, ".0");
}

void vops_print_sides(GString *out, const char *before, const VopsBox *box)
{
    vops_print_fixed_after(out, before, box->x, VOPS_PIXEL_DECIMALS);
    vops_print_fixed_after(out, ",", box->y, VOPS_PIXEL_DECIMALS);
    vops_print_fixed_after(out, ",", box->width, VOPS_PIXEL_DECIMALS);
    vops_print_fixed_after(out, ",", box->height, VOPS_PIXEL_DECIMALS);
}

static void print_json_box(GString *out, const VopsBox *box)
{
    vops_print_coordinate(out, "{\"x\":", box->x);
    vops_print_coordinate(out, ",\"y\":", box->y);
    vops_print_coordinate(out, ",\"w\":", box->width);
    vops_print_coordinate(out, ",\"h\":", box->height);
    if (box->label)
        vops_print_string_after(out, ",\"label\":", g_quark_to_string(box->label));
    if (box->id != VOPS_NO_ID)
        vops_print_int_after(out, ",\"id\":", box->id);
    if (isfinite(box->confidence))
        vops_print_fixed_after(out, ",\"confidence\":", box->confidence, VOPS_CONFIDENCE_DECIMALS);
    if (box->is_crowd)
        g_string_append(out, ",\"iscrowd\":1");
}

/* The skeleton of a label is printed once, with its first keypoints. */
static void print_json_shapes(GString *out, const VopsLoggedFrame *frame, guint index,
                              GHashTable *described)
{
    const VopsDetails *details = vops_logged_details(frame, index);
    vops_print_json_outline(out, frame, index, TRUE);
    if (details->is_oriented)
        vops_print_json_corners(out, details->corners);
    if (!details->keypoints)
        return;
    vops_print_json_keypoints(out, details->keypoints);
    if (!g_hash_table_add(described, GUINT_TO_POINTER(frame->boxes[index].label)))
        return;
    g_autoptr(GString) members = g_string_new(NULL);
    vops_print_json_skeleton(members, frame->shapes[index]->skeleton);
    if (members->len > 0)
        g_string_append_printf(out, ",\"category_info\":{%s}", members->str + 1);
}

void vops_print_jsonl_frame(GString *out, const VopsLoggedFrame *frame, GHashTable *described)
{
    /* A field from another program's lines must not hide a member of ours. */
    static const char *const of_frame[] = {"format", "frame",  "pts",  "name",
                                           "width",  "height", "rois", NULL};
    static const char *const of_box[] = {"x", "y", "w", "h", "label", "id", "confidence", NULL};
    vops_print_int_after(out, "{\"format\":1,\"frame\":", (gint64)frame->number);
    if (frame->pts == G_MAXUINT64)
        g_string_append(out, ",\"pts\":null");
    else
        vops_print_int_after(out, ",\"pts\":", (gint64)frame->pts);
    if (frame->name)
        vops_print_string_after(out, ",\"name\":", frame->name);
    vops_print_int_after(out, ",\"width\":", frame->width);
    vops_print_int_after(out, ",\"height\":", frame->height);
    vops_print_json_fields(out, vops_logged_fields(frame), VOPS_FIELDS_JSONL, of_frame);
    g_string_append(out, ",\"rois\":[");
    for (guint i = 0; i < frame->n_boxes; i++) {
        if (i > 0)
            g_string_append_c(out, ',');
        print_json_box(out, &frame->boxes[i]);
        if (described) {
            print_json_shapes(out, frame, i, described);
            /* MOT's further columns are numbers, and so are valid JSON. */
            vops_print_json_fields(out, &vops_logged_details(frame, i)->fields, VOPS_FIELDS_MOT,
                                   NULL);
        }
        if (frame->shapes)
            vops_print_json_fields(out, &vops_logged_details(frame, i)->fields, VOPS_FIELDS_JSONL,
                                   of_box);
        g_string_append_c(out, '}');
    }
    g_string_append(out, "]}\n");
}

GString *vops_csv_row_start(const VopsLoggedFrame *frame)
{
    GString *start = g_string_new(NULL);
    vops_print_int_after(start, "", (gint64)frame->number);
    g_string_append_c(start, ',');
    if (frame->pts != G_MAXUINT64)
        vops_print_int(start, (gint64)frame->pts);
    g_string_append_c(start, ',');
    vops_print_csv_string(start, frame->name ? frame->name : "");
    g_string_append_c(start, ',');
    return start;
}

void vops_print_csv_box(GString *out, const char *start, const VopsBox *box)
{
    vops_print_sides(out, start, box);
    g_string_append_c(out, ',');
    if (box->label)
        vops_print_csv_string(out, g_quark_to_string(box->label));
    g_string_append_c(out, ',');
    if (box->id != VOPS_NO_ID)
        vops_print_int(out, box->id);
    vops_print_fixed_after(out, ",", box->confidence, VOPS_CONFIDENCE_DECIMALS);
}

void vops_print_csv_frame(GString *out, const VopsLoggedFrame *frame)
{
    g_autoptr(GString) start = vops_csv_row_start(frame);
    for (guint i = 0; i < frame->n_boxes; i++) {
        vops_print_csv_box(out, start->str, &frame->boxes[i]);
        g_string_append_c(out, '\n');
    }
}

static const char *mot_field(const VopsFields *fields, const char *name)
{
    const char *value = vops_fields_find(fields, VOPS_FIELDS_MOT, name);
    return value ? value : "-1";
}

/* The columns after the confidence are those of the kind of file that the box came from. */
static void print_mot_extras(GString *out, const VopsFields *fields, int class_number)
{
    if (vops_fields_find(fields, VOPS_FIELDS_MOT, "world_y"))
        g_string_append_printf(out, ",%s,%s,%s\n", mot_field(fields, "world_x"),
                               mot_field(fields, "world_y"), mot_field(fields, "world_z"));
    else if (vops_fields_find(fields, VOPS_FIELDS_MOT, "visibility"))
        g_string_append_printf(out, ",%d,%s\n", class_number, mot_field(fields, "visibility"));
    else
        g_string_append_printf(out, ",%d,%s,%s\n", class_number, mot_field(fields, "truncation"),
                               mot_field(fields, "occlusion"));
}

void vops_print_mot_box(GString *out, const VopsLoggedFrame *frame, guint index, int class_number,
                        gboolean keeps_fields)
{
    const VopsBox *box = &frame->boxes[index];
    vops_print_int_after(out, "", (gint64)frame->number + 1);
    vops_print_int_after(out, ",", box->id == VOPS_NO_ID ? -1 : box->id);
    vops_print_sides(
        out, ",",
        &(VopsBox){box->x + frame->origin, box->y + frame->origin, box->width, box->height});
    vops_print_fixed_after(out, ",", isfinite(box->confidence) ? box->confidence : -1,
                           VOPS_CONFIDENCE_DECIMALS);
    if (keeps_fields) {
        print_mot_extras(out, &vops_logged_details(frame, index)->fields, class_number);
        return;
    }
    vops_print_int_after(out, ",", class_number);
    g_string_append(out, ",-1,-1\n");
}
