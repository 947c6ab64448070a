/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* labelme's JSON for one picture. Shapes with the same label and group_id are one object, as in
 * labelme's own exports. */
#include "formats/boxes/drawn.h"
#include "formats/boxes/fields.h"
#include "formats/boxes/readers.h"
#include "util/image/picture.h"

typedef struct Object {
    VopsBox box;
    VopsExtent extent; /* of its shapes so far */
    VopsDetails details;
    int line;
} Object;

typedef struct Reader {
    VopsAnnotations *annotations;
    VopsAnnotated *frame;
    GPtrArray *objects;
    GHashTable *groups; /* from "7 dog", and from "7" for the group's first, to the Object */
} Reader;

gboolean vops_is_labelme(VopsJson *root)
{
    return vops_json_array(vops_json_member(root, "shapes")) != NULL;
}

static void free_object(gpointer object)
{
    vops_details_clear(&((Object *)object)->details);
    g_free(object);
}

static const char *type_of(VopsJson *shape)
{
    const char *type = vops_json_string(vops_json_member(shape, "shape_type"));
    return type ? type : "polygon";
}

static GArray *read_points(VopsJson *shape, GError **error)
{
    VopsJson *list = vops_json_array(vops_json_member(shape, "points"));
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(VopsPoint));
    for (VopsJson *pair; (pair = vops_json_item(list, points->len));) {
        VopsPoint point;
        if (vops_json_length(pair) != 2 || !vops_json_number(vops_json_item(pair, 0), &point.x) ||
            !vops_json_number(vops_json_item(pair, 1), &point.y))
            break;
        g_array_append_val(points, point);
    }
    if (points->len > 0 && points->len == vops_json_length(list))
        return g_steal_pointer(&points);
    (void)VOPS_FILE_FAIL(error, "its \"points\" are not a list of [x, y]");
    return NULL;
}

/* The mask is a PNG in base64, of the pixels from the first point to the second. */
static gboolean read_mask(const VopsAnnotated *frame, VopsJson *shape, VopsPoint corner,
                          VopsDetails *details, GError **error)
{
    const char *text = vops_json_string(vops_json_member(shape, "mask"));
    if (!text || !*text)
        return VOPS_FILE_FAIL(error, "it has no \"mask\"");
    gsize size;
    g_autofree guint8 *file = g_base64_decode(text, &size);
    VopsPicture png;
    VopsRect patch;
    if (!vops_picture_open(&png, file, size, VOPS_EXIF_IGNORE, error) ||
        !vops_drawn_check_patch(frame,
                                (double[]){trunc(corner.x), trunc(corner.y), png.width, png.height},
                                &patch, error))
        return FALSE;
    if (png.channels != 1 || png.sample != VOPS_PICTURE_UINT8)
        return VOPS_FILE_FAIL(error, "its \"mask\" is not a grey PNG of up to 8 bits");
    g_autoptr(GByteArray) scratch = g_byte_array_new();
    g_autofree guint8 *pixels = vops_picture_decode_new(&png, scratch, error);
    if (!pixels)
        return FALSE;
    vops_drawn_mask(details, frame, patch, pixels);
    return TRUE;
}

static void include_points(Object *object, const VopsPoint *points, guint count)
{
    for (guint i = 0; i < count; i++)
        vops_extent_include(&object->extent, points[i].x, points[i].y);
}

static void include_outline(Object *object)
{
    const VopsExtent outline = vops_outline_extent(&object->details.outline);
    if (outline.left <= outline.right)
        include_points(
            object, (VopsPoint[]){{outline.left, outline.top}, {outline.right, outline.bottom}}, 2);
}

/* X-AnyLabeling gives a rectangle four points, and calls an oriented one "rotation". */
static gboolean add_shape(const Reader *reader, Object *object, VopsJson *shape, const GArray *list,
                          GError **error)
{
    const char *type = type_of(shape);
    const VopsPoint *points = (const VopsPoint *)list->data;
    const guint count = list->len;
    VopsDetails *details = &object->details;
    if (g_str_equal(type, "circle") && count == 2) {
        const double radius = hypot(points[1].x - points[0].x, points[1].y - points[0].y);
        vops_drawn_ellipse(details, points[0], (VopsPoint){radius, radius}, 0);
        include_outline(object);
        return TRUE;
    }
    if (g_str_equal(type, "mask") && count == 2) {
        if (!read_mask(reader->frame, shape, points[0], details, error))
            return FALSE;
        include_outline(object);
        return TRUE;
    }
    if (g_str_equal(type, "polygon")) {
        vops_details_add_polygon(details, points, count);
    } else if (vops_text_is_named(type, "orientedrectangle|rotation") && count == 4) {
        vops_details_set_corners(details, points);
    } else if (vops_text_is_named(type, "point|points|line|linestrip")) {
        for (guint i = 0; i < count; i++)
            vops_details_add_keypoint(
                details, (VopsKeypoint){points[i].x, points[i].y, VOPS_KEYPOINT_VISIBLE});
    } else if (!g_str_equal(type, "rectangle") || (count != 2 && count != 4)) {
        return VOPS_FILE_FAIL(error, "labelme has no \"%s\" of %u points", type, count);
    }
    include_points(object, points, count);
    return TRUE;
}

static gboolean is_empty(VopsJson *value)
{
    const char *const *keys = vops_json_keys(value);
    return !value || (keys && !*keys) || g_strcmp0(vops_json_string(value), "") == 0;
}

static void read_fields(VopsJson *node, const char *const *known, VopsFields *fields)
{
    for (const char *const *key = vops_json_keys(node); key && *key; key++) {
        if (g_strv_contains(known, *key) || is_empty(vops_json_member(node, *key)))
            continue;
        g_autoptr(GString) value = g_string_new(NULL);
        vops_json_print(value, vops_json_member(node, *key));
        vops_fields_add(fields, VOPS_FIELDS_OTHER, *key, value->str);
    }
}

/* Only polygons and rectangles can be joined into one object. */
static Object *object_for(const Reader *reader, VopsJson *shape)
{
    static const char *const known[] = {"label", "points", "group_id", "shape_type",
                                        "mask",  "score",  NULL};
    g_autofree char *label = vops_json_to_text(vops_json_member(shape, "label"));
    g_autofree char *group = vops_json_to_text(vops_json_member(shape, "group_id"));
    g_autofree char *key = group && vops_text_is_named(type_of(shape), "polygon|circle|rectangle")
                               ? g_strjoin(" ", group, label, NULL)
                               : NULL;
    Object *object = key && label ? g_hash_table_lookup(reader->groups, key) : NULL;
    if (object)
        return object;
    object = g_new(Object, 1);
    *object = (Object){VOPS_BARE_BOX, VOPS_NO_EXTENT, .line = vops_json_line(shape)};
    object->box.label = vops_box_label(label);
    vops_json_integer(vops_json_member(shape, "group_id"), &object->box.id);
    vops_json_number(vops_json_member(shape, "score"), &object->box.confidence);
    read_fields(shape, known, &object->details.fields);
    g_ptr_array_add(reader->objects, object);
    if (key && label)
        g_hash_table_insert(reader->groups, g_steal_pointer(&key), object);
    if (group && !vops_text_is_named(type_of(shape), "point|points|line|linestrip") &&
        !g_hash_table_contains(reader->groups, group))
        g_hash_table_insert(reader->groups, g_steal_pointer(&group), object);
    return object;
}

/* A point in the group of an object is a keypoint of it, and its label is the keypoint's name. */
static gboolean join_as_keypoint(const Reader *reader, VopsJson *shape, VopsPoint point)
{
    g_autofree char *group = vops_json_to_text(vops_json_member(shape, "group_id"));
    g_autofree char *name = vops_json_to_text(vops_json_member(shape, "label"));
    Object *object = group && name ? g_hash_table_lookup(reader->groups, group) : NULL;
    if (!object)
        return FALSE;
    VopsCategory *category =
        vops_data_set_info_category(reader->annotations->info, object->box.label);
    const guint place = vops_drawn_keypoint_place(&category->skeleton, name);
    const GArray *earlier = object->details.keypoints;
    if (earlier && place < earlier->len &&
        g_array_index(earlier, VopsKeypoint, place).visibility > 0)
        return FALSE;
    vops_drawn_set_keypoint(&object->details, place,
                            (VopsKeypoint){point.x, point.y, VOPS_KEYPOINT_VISIBLE});
    return TRUE;
}

static gboolean read_shape(const Reader *reader, VopsJson *shape, GError **error)
{
    g_autoptr(GArray) points = read_points(shape, error);
    if (!points)
        return FALSE;
    if (g_str_equal(type_of(shape), "point") && points->len == 1 &&
        join_as_keypoint(reader, shape, g_array_index(points, VopsPoint, 0)))
        return TRUE;
    return add_shape(reader, object_for(reader, shape), shape, points, error);
}

/* Points in groups are read last, as their object may come after them. */
static gboolean read_shapes(const Reader *reader, const char *path, VopsJson *shapes,
                            GError **error)
{
    for (int round = 0; round < 2; round++) {
        for (guint i = 0; i < vops_json_length(shapes); i++) {
            VopsJson *shape = vops_json_item(shapes, i);
            const gboolean is_last =
                g_str_equal(type_of(shape), "point") && vops_json_member(shape, "group_id");
            g_autoptr(GError) cause = NULL;
            if (is_last == round && !read_shape(reader, shape, &cause))
                return vops_text_fail(error, path, vops_json_line(shape), "shape %u: %s", i + 1,
                                      cause->message);
        }
    }
    return TRUE;
}

static void read_picture(VopsAnnotations *annotations, VopsAnnotated *frame, VopsJson *root)
{
    static const char *const known[] = {"version",    "shapes",      "imagePath", "imageData",
                                        "imageWidth", "imageHeight", NULL};
    vops_read_size(frame, vops_json_member(root, "imageWidth"),
                   vops_json_member(root, "imageHeight"));
    const char *picture = vops_json_string(vops_json_member(root, "imagePath"));
    if (picture)
        vops_frame_index_add_alias(annotations->index, frame, picture);
    read_fields(root, known, &frame->fields);
}

gboolean vops_read_labelme(VopsAnnotations *annotations, VopsAnnotated *frame, const char *path,
                           VopsJson *root, GError **error)
{
    if (!vops_is_labelme(root))
        return vops_text_fail(error, path, 0,
                              "it is not a labelme file, as it has no \"shapes\". To read other "
                              "JSON, such as COCO, name the file itself and not its folder");
    read_picture(annotations, frame, root);
    g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func(free_object);
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const Reader reader = {annotations, frame, objects, groups};
    if (!read_shapes(&reader, path, vops_json_member(root, "shapes"), error))
        return FALSE;
    for (guint i = 0; i < objects->len; i++) {
        Object *object = objects->pdata[i];
        vops_box_set_extent(&object->box, object->extent);
        g_autoptr(GError) cause = NULL;
        if (!vops_annotations_add(annotations, frame, object->box, VOPS_BOX_XYWH, &object->details,
                                  &cause))
            return vops_text_fail(error, path, object->line, "%s", cause->message);
    }
    return TRUE;
}
