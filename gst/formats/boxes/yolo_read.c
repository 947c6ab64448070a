/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gathers YOLO's rows, and turns them into objects. All coordinates are shares of the picture's
 * sides. */
#include "formats/boxes/yolo_read.h"

#include "formats/boxes/fields.h"

/* Shapes may hang over the edge, but a number past this is in pixels. */
static const double largest_share = 2;

VopsYoloSet *vops_yolo_set_new(VopsAnnotations *annotations)
{
    VopsYoloSet *set = g_new(VopsYoloSet, 1);
    *set = (VopsYoloSet){annotations,
                         {annotations->params.yolo_task},
                         g_array_new(FALSE, FALSE, sizeof(VopsYoloRow)),
                         g_ptr_array_new_with_free_func(g_free)};
    return set;
}

void vops_yolo_set_free(VopsYoloSet *set)
{
    g_array_unref(set->rows);
    g_ptr_array_unref(set->blocks);
    g_free(set);
}

static gpointer keep(VopsYoloSet *set, gpointer block)
{
    g_ptr_array_add(set->blocks, block);
    return block;
}

static gboolean gather_row(VopsYoloSet *set, VopsYoloRow row, const VopsTable *table,
                           GError **error)
{
    row.count = vops_table_width(table) - 1;
    row.line = vops_table_line(table);
    if (row.count < 4)
        return vops_table_fail(table, error,
                               "it has %d values; YOLO has a class, the centre's x and y, the "
                               "width and the height",
                               row.count + 1);
    gint64 class_number;
    row.label = vops_table_integer(table, 0, &class_number, NULL)
                    ? vops_box_number_label(class_number)
                    : g_quark_from_string(vops_table_cell(table, 0));
    double *values = keep(set, g_new(double, row.count));
    for (int i = 0; i < row.count; i++)
        if (!vops_table_number(table, i + 1, &values[i], error))
            return FALSE;
    row.values = values;
    const char *last = vops_table_cell(table, row.count);
    row.ends_in_digits = !last[strspn(last, "0123456789")];
    if (values[row.count - 1] != floor(values[row.count - 1]) ||
        !vops_table_integer(table, row.count, &row.last, NULL) || row.last < 0)
        row.last = -1;
    g_array_append_val(set->rows, row);
    return TRUE;
}

gboolean vops_yolo_set_add_file(VopsYoloSet *set, VopsAnnotated *frame, VopsTable *table,
                                GError **error)
{
    frame->is_normalised = TRUE;
    const VopsYoloRow row = {frame, keep(set, g_strdup(vops_table_path(table)))};
    do {
        if (!gather_row(set, row, table, error))
            return FALSE;
    } while (vops_table_next(table));
    return TRUE;
}

static gboolean check_shares(const VopsYoloRow *row, int count, int step, GError **error)
{
    for (int i = 0; i < count; i++) {
        const gboolean is_visibility = step == 3 && i >= 4 && (i - 4) % 3 == 2;
        if (is_visibility ? row->values[i] < 0 || row->values[i] > VOPS_KEYPOINT_VISIBLE
                          : fabs(row->values[i]) >= largest_share)
            return VOPS_FILE_FAIL(error, "%.15g is not %s", row->values[i],
                                  is_visibility ? "a keypoint's visibility, from 0 to 2"
                                                : "a share of the picture's side, from 0 to 1");
    }
    return TRUE;
}

/* Where there is no visibility, Ultralytics takes a negative coordinate for a missing point. */
static void read_keypoints(const double *values, int count, int step, VopsDetails *details)
{
    for (const double *point = values; point < values + count; point += step) {
        const double visibility = step == 3                     ? point[2]
                                  : MIN(point[0], point[1]) < 0 ? VOPS_KEYPOINT_ABSENT
                                                                : VOPS_KEYPOINT_VISIBLE;
        vops_details_add_keypoint(details, (VopsKeypoint){point[0], point[1], visibility});
    }
}

static gboolean refuse_length(const VopsYoloLayout *layout, const VopsYoloRow *row, GError **error)
{
    if (layout->n_keypoints > 0)
        return VOPS_FILE_FAIL(error,
                              "it has %d values, but kpt_shape asks for a class, a box and %d "
                              "keypoints of %d values; set yolo-task if the rows are not poses",
                              row->count + 1, layout->n_keypoints,
                              vops_yolo_values_per_keypoint(layout->task));
    return VOPS_FILE_FAIL(error, "its %d values do not fit yolo-task and yolo-extras",
                          row->count + 1);
}

static gboolean fits_extras(VopsYoloExtras extras, VopsYoloParts parts)
{
    const gboolean needs_confidence =
        extras == VOPS_YOLO_EXTRAS_CONFIDENCE || extras == VOPS_YOLO_EXTRAS_BOTH;
    return extras == VOPS_YOLO_EXTRAS_AUTO || parts.has_confidence == needs_confidence;
}

static gboolean add_object(const VopsYoloSet *set, const VopsYoloRow *row, GError **error)
{
    const VopsYoloParts parts = vops_yolo_split(&set->layout, row);
    const int step = vops_yolo_values_per_keypoint(set->layout.task);
    if (parts.n_shape == 0 || !fits_extras(set->annotations->params.yolo_extras, parts))
        return refuse_length(&set->layout, row, error);
    if (!check_shares(row, parts.n_shape, step, error))
        return FALSE;
    VopsBox box = VOPS_BARE_BOX;
    box.label = row->label;
    if (parts.has_confidence)
        box.confidence = row->values[parts.n_shape];
    set->annotations->info->has_yolo_tracks |= parts.has_track;
    if (parts.has_track)
        box.id = row->last;
    g_auto(VopsDetails) details = {0};
    if (step > 0 || parts.n_shape == 4) {
        vops_box_set_sides(&box, row->values);
        read_keypoints(row->values + 4, parts.n_shape - 4, step, &details);
        return vops_annotations_add(set->annotations, row->frame, box, VOPS_BOX_CENTRED, &details,
                                    error);
    }
    /* An oriented box is also a polygon, which gives it a mask. */
    const VopsPoint *points = (const VopsPoint *)row->values;
    vops_details_add_polygon(&details, points, parts.n_shape / 2);
    if (set->layout.task == VOPS_YOLO_OBB)
        vops_details_set_corners(&details, points);
    vops_details_enclose(&details, &box);
    return vops_annotations_add(set->annotations, row->frame, box, VOPS_BOX_XYWH, &details, error);
}

gboolean vops_yolo_set_finish(VopsYoloSet *set, GError **error)
{
    vops_yolo_set_choose_layout(set);
    for (guint i = 0; i < set->rows->len; i++) {
        const VopsYoloRow *row = &g_array_index(set->rows, VopsYoloRow, i);
        g_autoptr(GError) cause = NULL;
        if (!add_object(set, row, &cause))
            return vops_text_fail(error, row->path, row->line, "%s", cause->message);
    }
    return TRUE;
}
