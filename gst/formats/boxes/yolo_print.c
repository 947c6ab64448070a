/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/yolo_print.h"

#include "formats/boxes/print.h"
#include "model/contour.h"
#include "model/polygon.h"

enum {
    SHARE_DECIMALS = 8
};

VopsYoloForm vops_yolo_form_for(const VopsLoggedFrame *frame)
{
    VopsDataSetInfo all = frame->picture ? *frame->picture->data_set : (VopsDataSetInfo){0};
    for (guint i = 0; i < frame->n_boxes; i++) {
        vops_data_set_info_note_object(&all, vops_logged_details(frame, i));
        all.has_outlines |= frame->boxes[i].instance && !vops_logged_details(frame, i)->is_oriented;
    }
    const VopsYoloRows rows = all.most_keypoints > 0   ? VOPS_YOLO_ROWS_POSE
                              : all.has_outlines       ? VOPS_YOLO_ROWS_SEGMENT
                              : all.has_oriented_boxes ? VOPS_YOLO_ROWS_OBB
                                                       : VOPS_YOLO_ROWS_DETECT;
    /* Ultralytics cannot train on rows with ids. Only the rows of predictions have them. */
    const gboolean is_prediction = frame->n_boxes > 0 && isfinite(frame->boxes[0].confidence);
    return (VopsYoloForm){rows, all.most_keypoints,
                          all.has_yolo_tracks || (is_prediction && !vops_logged_coco_id(frame))};
}

static void print_share(GString *out, double share)
{
    vops_print_fixed_after(out, " ", fmin(fmax(share, 0), 1), SHARE_DECIMALS);
}

static void print_points(GString *out, const VopsLoggedFrame *frame, const VopsPoint *points,
                         guint count)
{
    for (guint i = 0; i < count; i++) {
        print_share(out, points[i].x / frame->width);
        print_share(out, points[i].y / frame->height);
    }
}

static gboolean print_box(GString *out, const VopsLoggedFrame *frame, const VopsBox *box)
{
    const double left = MAX(box->x / frame->width, 0), top = MAX(box->y / frame->height, 0);
    const double right = MIN((box->x + box->width) / frame->width, 1);
    const double bottom = MIN((box->y + box->height) / frame->height, 1);
    print_share(out, (left + right) / 2);
    print_share(out, (top + bottom) / 2);
    print_share(out, right - left);
    print_share(out, bottom - top);
    return right > left && bottom > top;
}

static void print_keypoints(GString *out, const VopsLoggedFrame *frame, const GArray *keypoints,
                            guint count)
{
    for (guint i = 0; i < count; i++) {
        const VopsKeypoint point = keypoints && i < keypoints->len
                                       ? g_array_index(keypoints, VopsKeypoint, i)
                                       : (VopsKeypoint){.visibility = VOPS_KEYPOINT_ABSENT};
        print_points(out, frame, &(VopsPoint){point.x, point.y}, 1);
        vops_print_fixed_after(out, " ", point.visibility, VOPS_CONFIDENCE_DECIMALS);
    }
}

static void find_corners(const VopsBox *box, const VopsDetails *details, VopsPoint corners[4])
{
    VopsDetails upright = {0};
    vops_details_set_turned_box(&upright, box, 0);
    memcpy(corners, (details->is_oriented ? details : &upright)->corners, 4 * sizeof *corners);
}

/* Ultralytics refuses a picture that has a corner outside it. */
static gboolean print_corners(GString *out, const VopsLoggedFrame *frame, const VopsBox *box,
                              const VopsDetails *details)
{
    VopsPoint corners[4];
    find_corners(box, details, corners);
    if (!vops_corners_trim(corners, (VopsRect){0, 0, frame->width, frame->height}))
        return FALSE;
    print_points(out, frame, corners, 4);
    return TRUE;
}

/* The object's own, or else those of its mask, or else its box. */
static GPtrArray *find_polygons(const VopsLoggedFrame *frame, const VopsBox *box,
                                const VopsDetails *details)
{
    if (details->outline.polygons)
        return g_ptr_array_ref(details->outline.polygons);
    GPtrArray *polygons = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    const VopsLoggedMasks *masks = &frame->masks;
    if (box->instance && masks->bounds) {
        vops_layers_contours(&masks->layers, box->instance,
                             vops_logged_bounds(masks, box->instance),
                             (VopsPoint){masks->window.x, masks->window.y}, polygons);
        return polygons;
    }
    VopsPoint corners[4];
    find_corners(box, details, corners);
    const VopsMatrix identity = vops_matrix_identity();
    vops_polygon_move(corners, 4, &identity, (VopsRect){0, 0, frame->width, frame->height},
                      polygons);
    return polygons;
}

/* A row has room for one polygon. */
static gboolean print_polygon(GString *out, const VopsLoggedFrame *frame, const VopsBox *box,
                              const VopsDetails *details)
{
    g_autoptr(GPtrArray) polygons = find_polygons(frame, box, details);
    g_autoptr(GArray) polygon = vops_polygons_join(polygons);
    const VopsPoint *points = (const VopsPoint *)polygon->data;
    print_points(out, frame, points, polygon->len);
    /* Fewer than three points would be read as a box. */
    for (guint i = polygon->len; i > 0 && i < 3; i++)
        print_points(out, frame, points, 1);
    return polygon->len > 0;
}

static gboolean print_shape(GString *out, const VopsYoloForm *form, const VopsLoggedFrame *frame,
                            guint index)
{
    const VopsBox *box = &frame->boxes[index];
    if (form->rows == VOPS_YOLO_ROWS_DETECT)
        return print_box(out, frame, box);
    const VopsMatrix identity = vops_matrix_identity();
    g_autoptr(VopsShapes) clipped = vops_shapes_move(vops_logged_shapes(frame, index), &identity,
                                                     (VopsRect){0, 0, frame->width, frame->height});
    const VopsDetails *details = clipped ? &clipped->details : vops_logged_details(frame, index);
    if (form->rows == VOPS_YOLO_ROWS_SEGMENT)
        return print_polygon(out, frame, box, details);
    if (form->rows == VOPS_YOLO_ROWS_OBB)
        return print_corners(out, frame, box, details);
    const gboolean is_shown = print_box(out, frame, box) || box->width == 0 || box->height == 0;
    print_keypoints(out, frame, details->keypoints, form->n_keypoints);
    return is_shown;
}

void vops_print_yolo_row(GString *out, const VopsYoloForm *form, const VopsLoggedFrame *frame,
                         guint index, int class_number)
{
    const VopsBox *box = &frame->boxes[index];
    const gsize start = out->len;
    vops_print_int(out, class_number);
    if (!print_shape(out, form, frame, index)) {
        g_string_truncate(out, start);
        return;
    }
    if (isfinite(box->confidence))
        vops_print_fixed_after(out, " ", box->confidence, VOPS_CONFIDENCE_DECIMALS);
    if (form->has_tracks && box->id >= 0)
        vops_print_int_after(out, " ", box->id);
    g_string_append_c(out, '\n');
}

/* Ultralytics finds a picture's labels by putting "labels" for the last "images" in its path, and
 * looks beside the picture if there is none. */
static char *pictures_from(const char *yaml_path, const char *labels_folder)
{
    g_autofree char *yaml = g_canonicalize_filename(yaml_path, NULL);
    g_autofree char *labels = g_canonicalize_filename(labels_folder, NULL);
    g_auto(GStrv) from = g_strsplit(yaml, "/", -1);
    g_auto(GStrv) to = g_strsplit(labels, "/", -1);
    for (guint i = g_strv_length(to); i-- > 0;) {
        if (g_str_equal(to[i], "labels")) {
            g_free(to[i]);
            to[i] = g_strdup("images");
            break;
        }
    }
    guint shared = 0;
    while (from[shared + 1] && to[shared] && g_str_equal(from[shared], to[shared]))
        shared++;
    GString *path = g_string_new(NULL);
    for (guint i = shared; from[i + 1]; i++)
        g_string_append(path, "../");
    for (guint i = shared; to[i]; i++)
        g_string_append_c(g_string_append(path, to[i]), '/');
    return g_string_free(
        path->len ? g_string_truncate(path, path->len - 1) : g_string_append_c(path, '.'), FALSE);
}

static const VopsSkeleton *skeleton_of(const VopsDataSetInfo *data_set, const char *label)
{
    return vops_data_set_info_skeleton(data_set, g_quark_from_string(label));
}

/* YOLO has one list for all classes, so there is none if theirs differ. */
static void print_flips(GString *out, guint count, const GPtrArray *labels,
                        const VopsDataSetInfo *data_set)
{
    const GArray *flips = data_set->skeleton.flips;
    for (guint i = 0; i < labels->len; i++) {
        const GArray *own = skeleton_of(data_set, labels->pdata[i])->flips;
        if (own && flips &&
            (own->len != flips->len ||
             memcmp(own->data, flips->data, own->len * sizeof(guint)) != 0))
            return;
        flips = own ? own : flips;
    }
    if (!flips || flips->len != count)
        return;
    for (guint i = 0; i < count; i++)
        vops_print_int_after(out, i > 0 ? ", " : "flip_idx: [", g_array_index(flips, guint, i));
    g_string_append(out, "]\n");
}

static void print_keypoint_names(GString *out, const GPtrArray *labels,
                                 const VopsDataSetInfo *data_set)
{
    const char *title = "kpt_names:\n";
    for (guint i = 0; i < labels->len; i++) {
        const GPtrArray *names = skeleton_of(data_set, labels->pdata[i])->names;
        if (!names)
            continue;
        g_string_append_printf(out, "%s  %u: [", title, i);
        for (guint j = 0; j < names->len; j++)
            vops_print_string_after(out, j > 0 ? ", " : "", names->pdata[j]);
        g_string_append(out, "]\n");
        title = "";
    }
}

/* A string of JSON is one of YAML too. */
void vops_print_yolo_yaml(GString *out, const VopsYoloForm *form, const GPtrArray *labels,
                          const VopsDataSetInfo *data_set, const char *path, const char *folder)
{
    static const char *const tasks[] = {"detect", "segment", "pose", "obb"};
    g_autofree char *pictures = pictures_from(path, folder);
    vops_print_string_after(
        out,
        "# Ultralytics needs both keys. Give val pictures of its own before training.\ntrain: ",
        pictures);
    vops_print_string_after(out, "\nval: ", pictures);
    g_string_append_printf(out, "\ntask: %s\nnames:%s\n", tasks[form->rows],
                           labels->len ? "" : " []");
    for (guint i = 0; i < labels->len; i++) {
        g_autofree char *nameless = g_strdup_printf("%u", i);
        g_string_append_printf(out, "  %u: ", i);
        vops_print_json_string(out, labels->pdata[i] ? labels->pdata[i] : nameless);
        g_string_append_c(out, '\n');
    }
    if (form->rows == VOPS_YOLO_ROWS_POSE)
        g_string_append_printf(out, "kpt_shape: [%u, 3]\n", form->n_keypoints);
    if (form->rows == VOPS_YOLO_ROWS_POSE && data_set) {
        print_flips(out, form->n_keypoints, labels, data_set);
        print_keypoint_names(out, labels, data_set);
    }
    for (VopsField field = {0}; data_set && data_set->fields.format == VOPS_FIELDS_YOLO &&
                                vops_fields_next(&data_set->fields, &field);)
        g_string_append_printf(out, "%s:%s\n", field.name, field.value);
}
