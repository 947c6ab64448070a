/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/details_json.h"

#include "util/error.h"

void vops_read_json_field(VopsJson *object, const char *name, VopsFieldFormat format,
                          VopsFields *fields)
{
    g_autoptr(GString) value = g_string_new(NULL);
    vops_json_print(value, vops_json_member(object, name));
    vops_fields_add(fields, format, name, value->str);
}

void vops_read_json_fields(VopsJson *object, gboolean (*is_known)(const char *name),
                           VopsFieldFormat format, VopsFields *fields)
{
    for (const char *const *name = vops_json_keys(object); name && *name; name++)
        if (!is_known(*name))
            vops_read_json_field(object, *name, format, fields);
}

static GArray *read_counts(VopsJson *counts)
{
    if (vops_json_string(counts))
        return vops_runs_decode(vops_json_string(counts));
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(guint32));
    VopsJson *list = vops_json_array(counts);
    for (guint i = 0; i < vops_json_length(list); i++) {
        gint64 run;
        if (!vops_json_integer(vops_json_item(list, i), &run) || run < 0 || run > VOPS_MAX_PIXELS)
            return NULL;
        g_array_append_vals(runs, &(guint32){run}, 1);
    }
    return g_steal_pointer(&runs);
}

static gboolean read_runs(VopsJson *node, VopsOutline *outline, VopsAnnotated *frame,
                          GError **error)
{
    VopsJson *size = vops_json_array(vops_json_member(node, "size"));
    gint64 height, width;
    if (vops_json_length(size) != 2 || !vops_json_integer(vops_json_item(size, 0), &height) ||
        !vops_json_integer(vops_json_item(size, 1), &width) || MIN(width, height) < 1 ||
        MAX(width, height) > VOPS_MAX_SIDE || width * height > VOPS_MAX_PIXELS)
        return VOPS_FILE_FAIL(error,
                              "the mask's \"size\" is not a height and a width within the limits "
                              "of %d a side and %d pixels",
                              VOPS_MAX_SIDE, VOPS_MAX_PIXELS);
    outline->height = (int)height;
    if (frame->width == 0) {
        frame->width = (int)width;
        frame->height = (int)height;
    }
    if (frame->width != width || frame->height != height)
        return VOPS_FILE_FAIL(error, "the mask is %dx%d, but its picture is %dx%d", (int)width,
                              (int)height, frame->width, frame->height);
    outline->runs = read_counts(vops_json_member(node, "counts"));
    gint64 covered = 0;
    for (guint i = 0; outline->runs && i < outline->runs->len; i++)
        covered += g_array_index(outline->runs, guint32, i);
    return covered == width * height ||
           VOPS_FILE_FAIL(error, "the mask's \"counts\" are damaged: they do not cover its size");
}

/* NULL unless the node is a list of numbers whose length is a multiple of the group. */
static GArray *read_numbers(VopsJson *list, guint group)
{
    const guint count = vops_json_length(list);
    if (!vops_json_array(list) || count % group != 0)
        return NULL;
    g_autoptr(GArray) numbers = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(double)), count);
    for (guint i = 0; i < count; i++)
        if (!vops_json_number(vops_json_item(list, i), &g_array_index(numbers, double, i)))
            return NULL;
    return g_steal_pointer(&numbers);
}

static gboolean read_polygon(VopsJson *list, VopsDetails *details, GError **error)
{
    g_autoptr(GArray) numbers = read_numbers(list, 2);
    if (!numbers)
        return VOPS_FILE_FAIL(error, "a polygon is not a list of pairs of numbers");
    vops_details_add_polygon(details, (const VopsPoint *)numbers->data, numbers->len / 2);
    return TRUE;
}

gboolean vops_read_json_outline(VopsJson *node, VopsAnnotated *frame, VopsDetails *details,
                                GError **error)
{
    if (node && !vops_json_array(node))
        return read_runs(node, &details->outline, frame, error);
    if (vops_json_length(node) > 0 && !vops_json_array(vops_json_item(node, 0)))
        return read_polygon(node, details, error);
    for (guint i = 0; i < vops_json_length(node); i++)
        if (!read_polygon(vops_json_item(node, i), details, error))
            return FALSE;
    return TRUE;
}

static gboolean add_keypoints(VopsJson *list, guint size, VopsDetails *details)
{
    g_autoptr(GArray) numbers = read_numbers(list, size);
    for (guint i = 0; numbers && i < numbers->len; i += size) {
        const double *point = &g_array_index(numbers, double, i);
        vops_details_add_keypoint(
            details,
            (VopsKeypoint){point[0], point[1], size == 3 ? point[2] : VOPS_KEYPOINT_VISIBLE});
    }
    return numbers != NULL;
}

gboolean vops_read_json_keypoints(VopsJson *node, guint expected, VopsDetails *details)
{
    const guint length = vops_json_length(node);
    if (!vops_json_array(vops_json_item(node, 0)))
        return !node || add_keypoints(node, length == 2 * expected || length % 3 ? 2 : 3, details);
    for (guint i = 0; i < length; i++) {
        const guint size = vops_json_length(vops_json_item(node, i));
        if (size < 2 || size > 3 || !add_keypoints(vops_json_item(node, i), size, details)) {
            g_clear_pointer(&details->keypoints, g_array_unref);
            return FALSE;
        }
    }
    return TRUE;
}

gboolean vops_read_json_corners(VopsJson *object, VopsDetails *details)
{
    VopsJson *poly = vops_json_member(object, "poly"), *rbox = vops_json_member(object, "rbox");
    if (!poly && !rbox)
        return TRUE;
    g_autoptr(GArray) corners = read_numbers(poly, 1);
    g_autoptr(GArray) turned = read_numbers(rbox, 1);
    if (corners && corners->len == 8) {
        vops_details_set_corners(details, (const VopsPoint *)corners->data);
    } else if (turned && turned->len == 5) {
        /* The centre, the size and the angle in radians. */
        const double *v = (const double *)turned->data;
        const VopsBox box = {v[0] - v[2] / 2, v[1] - v[3] / 2, v[2], .height = v[3]};
        vops_details_set_turned_box(details, &box, fmod(v[4], 2 * G_PI) * 180 / G_PI);
    }
    return details->is_oriented;
}

static gboolean read_index(VopsJson *node, guint *index)
{
    gint64 number;
    if (!vops_json_integer(node, &number) || number < 0 || number > G_MAXINT)
        return FALSE;
    *index = (guint)number;
    return TRUE;
}

/* COCO counts keypoints from 1, but some tools count from 0. */
static void read_limbs(VopsJson *list, VopsSkeleton *skeleton)
{
    guint origin = 1, from, to;
    for (guint i = 0; i < vops_json_length(list); i++) {
        VopsJson *pair = vops_json_item(list, i);
        if (read_index(vops_json_item(pair, 0), &from) &&
            read_index(vops_json_item(pair, 1), &to)) {
            vops_skeleton_add_limb(skeleton, from, to);
            origin = MIN(origin, MIN(from, to));
        }
    }
    for (guint i = 0; skeleton->limbs && i < skeleton->limbs->len; i++) {
        g_array_index(skeleton->limbs, VopsLimb, i).from -= origin;
        g_array_index(skeleton->limbs, VopsLimb, i).to -= origin;
    }
}

void vops_read_json_skeleton(VopsJson *object, VopsSkeleton *skeleton)
{
    if (skeleton->names || skeleton->limbs || skeleton->flips)
        return;
    VopsJson *names = vops_json_member(object, "keypoints");
    for (guint i = 0; i < vops_json_length(names); i++) {
        g_autofree char *name = vops_json_to_text(vops_json_item(names, i));
        vops_skeleton_add_name(skeleton, name ? name : "");
    }
    read_limbs(vops_json_member(object, "skeleton"), skeleton);
    VopsJson *flips = vops_json_member(object, "flip_idx");
    for (guint i = 0, partner; read_index(vops_json_item(flips, i), &partner); i++)
        vops_skeleton_add_flip(skeleton, partner);
    vops_skeleton_pair_by_names(skeleton);
}

gboolean vops_read_json_is_crowd(VopsJson *object)
{
    VopsJson *crowd = vops_json_member(object, "iscrowd");
    gboolean is_crowd = FALSE;
    double flag;
    if (!vops_json_boolean(crowd, &is_crowd) && vops_json_number(crowd, &flag))
        is_crowd = flag != 0;
    return is_crowd;
}

gboolean vops_read_jsonl_details(VopsAnnotations *annotations, VopsAnnotated *frame,
                                 VopsJson *object, gboolean (*is_known)(const char *name),
                                 VopsBox *box, VopsDetails *details, GError **error)
{
    /* Other programs give these names to other things, which then stay fields. */
    VopsJson *outline = vops_json_member(object, "segmentation");
    VopsJson *category = vops_json_member(object, "category_info");
    const gboolean has_outline = vops_json_array(outline) || vops_json_member(outline, "counts");
    const gboolean has_keypoints =
        vops_read_json_keypoints(vops_json_member(object, "keypoints"), 0, details);
    const gboolean has_corners = vops_read_json_corners(object, details);
    const struct {
        const char *name;
        gboolean is_read;
    } members[] = {{"segmentation", has_outline},
                   {"keypoints", has_keypoints},
                   {"poly", has_corners},
                   {"rbox", has_corners},
                   {"iscrowd", TRUE},
                   {"category_info", TRUE}};
    for (const char *const *name = vops_json_keys(object); name && *name; name++) {
        gboolean is_read = is_known(*name);
        for (gsize i = 0; i < G_N_ELEMENTS(members); i++)
            is_read |= members[i].is_read && g_str_equal(*name, members[i].name);
        if (!is_read)
            vops_read_json_field(object, *name, VOPS_FIELDS_JSONL, &details->fields);
    }
    box->is_crowd = vops_read_json_is_crowd(object);
    if (category)
        vops_read_json_skeleton(
            category, &vops_data_set_info_category(annotations->info, box->label)->skeleton);
    return !has_outline || vops_read_json_outline(outline, frame, details, error);
}
