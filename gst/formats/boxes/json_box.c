/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One box in JSON, as regionlog, DL Streamer, Ultralytics, CreateML and Detectron2 spell it. */
#include "formats/boxes/columns.h"
#include "formats/boxes/details_json.h"
#include "formats/boxes/fields.h"
#include "formats/boxes/readers.h"

static gboolean is_known(const char *name)
{
    return vops_box_knows_name(name) ||
           vops_text_is_named(
               name, "bbox|box|bboxmode|coordinates|name|segments|detection|pts|" VOPS_FRAME_NAMES
                     "|" VOPS_PICTURE_NAMES);
}

/* DL Streamer puts the detector's results into an object of their own. */
static void read_detection(VopsJson *detection, VopsBox *box)
{
    vops_json_number(vops_json_member(detection, "confidence"), &box->confidence);
    if (!box->label)
        box->label = vops_box_label(vops_json_string(vops_json_member(detection, "label")));
    g_autofree char *number = vops_json_to_text(vops_json_member(detection, "label_id"));
    if (!box->label)
        box->label = vops_box_label(number);
}

/* Ultralytics' oriented box is x1, y1 to x4, y4. */
static gboolean read_corners(VopsJson *sides, VopsDetails *details)
{
    VopsPoint corners[4];
    for (int i = 0; i < 4; i++) {
        const char x[] = {'x', (char)('1' + i), 0}, y[] = {'y', (char)('1' + i), 0};
        if (!vops_json_number(vops_json_member(sides, x), &corners[i].x) ||
            !vops_json_number(vops_json_member(sides, y), &corners[i].y))
            return FALSE;
    }
    vops_details_set_corners(details, corners);
    return TRUE;
}

/* Its points are lists "x", "y" and perhaps "visible". Gives an array of VopsKeypoint, or NULL. */
static GArray *read_columns(VopsJson *columns, const char *name, GError **error)
{
    VopsJson *x = vops_json_member(columns, "x"), *y = vops_json_member(columns, "y");
    VopsJson *visible = vops_json_member(columns, "visible");
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(VopsKeypoint));
    for (guint i = 0; i < MAX(vops_json_length(x), vops_json_length(y)); i++) {
        VopsKeypoint point = {.visibility = VOPS_KEYPOINT_VISIBLE};
        if (!vops_json_number(vops_json_item(x, i), &point.x) ||
            !vops_json_number(vops_json_item(y, i), &point.y)) {
            (void)VOPS_FILE_FAIL(error, "\"%s\" must have as many numbers in \"x\" as in \"y\"",
                                 name);
            return NULL;
        }
        vops_json_number(vops_json_item(visible, i), &point.visibility);
        g_array_append_val(points, point);
    }
    return g_steal_pointer(&points);
}

static gboolean is_known_to_ultralytics(const char *name)
{
    return is_known(name) || g_str_equal(name, "keypoints");
}

static gboolean read_ultralytics_shapes(VopsJson *node, VopsDetails *details, GError **error)
{
    g_autoptr(GArray) outline = read_columns(vops_json_member(node, "segments"), "segments", error);
    g_autoptr(GArray) keypoints =
        outline ? read_columns(vops_json_member(node, "keypoints"), "keypoints", error) : NULL;
    if (!keypoints)
        return FALSE;
    g_autoptr(GArray) corners = g_array_new(FALSE, FALSE, sizeof(VopsPoint));
    for (guint i = 0; i < outline->len; i++) {
        const VopsKeypoint *point = &g_array_index(outline, VopsKeypoint, i);
        g_array_append_vals(corners, &(VopsPoint){point->x, point->y}, 1);
    }
    if (corners->len > 0)
        vops_details_add_polygon(details, (const VopsPoint *)corners->data, corners->len);
    if (keypoints->len > 0)
        details->keypoints = g_steal_pointer(&keypoints);
    vops_read_json_fields(node, is_known_to_ultralytics, VOPS_FIELDS_JSONL, &details->fields);
    return TRUE;
}

/* Detectron2 says what its four numbers are: 0 for corners, and 1 for a corner and a size. */
static gboolean read_box_mode(VopsJson *node, VopsBoxFormat *format, GError **error)
{
    VopsJson *member = vops_json_member(node, "bbox_mode");
    gint64 mode = -1;
    vops_json_integer(member, &mode);
    if (mode == 0 || mode == 1)
        *format = mode ? VOPS_BOX_XYWH : VOPS_BOX_XYXY;
    return !member || mode == 0 || mode == 1 ||
           VOPS_FILE_FAIL(error, "\"bbox_mode\" must be 0 (XYXY_ABS) or 1 (XYWH_ABS)");
}

gboolean vops_read_json_box(VopsAnnotations *annotations, VopsAnnotated *frame, VopsJson *node,
                            GError **error)
{
    VopsBox box;
    VopsBoxFormat format;
    if (!vops_box_read_json(node, &box, &format, error) || !read_box_mode(node, &format, error))
        return FALSE;
    read_detection(vops_json_member(node, "detection"), &box);
    g_auto(VopsDetails) details = {0};
    VopsJson *sides = vops_json_member(node, "box");
    if (!(vops_json_member(sides, "x1")
              ? read_ultralytics_shapes(node, &details, error)
              : vops_read_jsonl_details(annotations, frame, node, is_known, &box, &details, error)))
        return FALSE;
    if (read_corners(sides, &details) || read_corners(node, &details)) {
        vops_details_enclose(&details, &box);
        format = VOPS_BOX_XYWH;
    }
    return vops_annotations_add(annotations, frame, box, format, &details, error);
}
