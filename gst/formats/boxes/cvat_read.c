/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CVAT's own XML. For images it has the shapes of each <image>. For video it has the shapes of each
 * <track>, one for every frame. */
#include "formats/boxes/cvat_shapes.h"
#include "formats/boxes/drawn.h"
#include "formats/boxes/fields.h"
#include "formats/boxes/readers.h"

enum {
    GROUP_DEPTH = 2, /* of <meta>, <image> and <track> */
    SHAPE_DEPTH,
    PART_DEPTH, /* of a shape's <attribute>, and a skeleton's <points> */
};

typedef struct Reader {
    VopsAnnotations *annotations;
    gboolean is_in_meta, is_in_track;

    /* From <meta>. */
    int width, height; /* of a video */
    gint64 step;       /* between the frames that were annotated */
    GQuark meta_label;

    /* The present track. */
    VopsBox track;
    gint64 last_frame; /* of its last shape, unless that was outside the picture */
    GQuark task;
    gboolean warned_of_gap;

    /* The present shape. */
    VopsAnnotated *frame;
    VopsBox box;
    VopsDetails details;
    gboolean is_left_out;
    char *attribute;
} Reader;

static gboolean to_count(const char *text, gint64 most, gint64 *value)
{
    return text && g_ascii_string_to_signed(text, 10, 0, most, value, NULL);
}

static int to_side(const char *text)
{
    gint64 side;
    return to_count(text, G_MAXINT, &side) ? (int)side : 0;
}

static gboolean is_set(const VopsXmlElement *element, const char *key)
{
    return g_strcmp0(vops_xml_attribute(element, key), "1") == 0;
}

static gboolean read_index(const VopsXmlElement *element, const char *key, gint64 *value,
                           GError **error)
{
    return to_count(vops_xml_attribute(element, key), G_MAXINT64, value) ||
           VOPS_FILE_FAIL(error, "<%s> must have a whole number from 0 in its attribute %s",
                          element->name, key);
}

static VopsSkeleton *skeleton_of(const Reader *reader, GQuark label)
{
    return &vops_data_set_info_category(reader->annotations->info, label)->skeleton;
}

/* A skeleton's points are labels too, and name it as their <parent>. */
static void read_meta(Reader *reader, const VopsXmlElement *element)
{
    const char *path = element->path, *text = element->text;
    if (g_str_has_suffix(path, "/original_size/width"))
        reader->width = to_side(text);
    else if (g_str_has_suffix(path, "/original_size/height"))
        reader->height = to_side(text);
    else if (g_str_has_suffix(path, "/frame_filter") && g_str_has_prefix(text, "step="))
        reader->step = to_side(text + strlen("step="));
    else if (g_str_has_suffix(path, "/labels/label/name"))
        reader->meta_label = vops_box_label(text);
    else if (g_str_has_suffix(path, "/labels/label/parent") && *text && reader->meta_label)
        vops_drawn_keypoint_place(skeleton_of(reader, vops_box_label(text)),
                                  g_quark_to_string(reader->meta_label));
}

static gboolean start_image(Reader *reader, const VopsXmlElement *element, GError **error)
{
    gint64 number;
    if (!read_index(element, "id", &number, error))
        return FALSE;
    reader->frame =
        vops_annotations_frame(reader->annotations, vops_xml_attribute(element, "name"), number);
    if (reader->frame->width == 0) {
        reader->frame->width = to_side(vops_xml_attribute(element, "width"));
        reader->frame->height = to_side(vops_xml_attribute(element, "height"));
    }
    return TRUE;
}

static gboolean start_track(Reader *reader, const VopsXmlElement *element, GError **error)
{
    const GQuark task = vops_box_label(vops_xml_attribute(element, "task_id"));
    if (reader->task && task != reader->task)
        return VOPS_FILE_FAIL(error, "it has the tracks of several videos; export each task on its "
                                     "own");
    reader->task = task;
    reader->track.label = vops_box_label(vops_xml_attribute(element, "label"));
    reader->last_frame = VOPS_NO_NUMBER;
    return read_index(element, "id", &reader->track.id, error);
}

static gboolean start_group(Reader *reader, const VopsXmlElement *element, GError **error)
{
    reader->is_in_track = g_str_equal(element->name, "track");
    reader->is_in_meta = !reader->is_in_track && !g_str_equal(element->name, "image");
    reader->track = VOPS_BARE_BOX;
    return reader->is_in_meta ||
           (reader->is_in_track ? start_track : start_image)(reader, element, error);
}

static gboolean find_frame_of_track(Reader *reader, const VopsXmlElement *element, GError **error)
{
    gint64 number;
    if (!read_index(element, "frame", &number, error))
        return FALSE;
    if (reader->last_frame >= 0 && number - reader->last_frame > MAX(reader->step, 1) &&
        !reader->is_left_out && !reader->warned_of_gap) {
        vops_annotations_warn(reader->annotations, 0,
                              "track %" G_GINT64_FORMAT
                              " has no shapes after frame %" G_GINT64_FORMAT
                              " until frame %" G_GINT64_FORMAT ", and none are interpolated",
                              reader->track.id, reader->last_frame, number);
        reader->warned_of_gap = TRUE;
    }
    reader->last_frame = reader->is_left_out ? VOPS_NO_NUMBER : number;
    reader->frame = vops_annotations_frame(reader->annotations, NULL, number);
    if (reader->frame->width == 0) {
        reader->frame->width = reader->width;
        reader->frame->height = reader->height;
    }
    return TRUE;
}

static gboolean start_shape(Reader *reader, const VopsXmlElement *element, GError **error)
{
    static const char *const known[] = {"label", "frame", "outside", NULL};
    vops_details_clear(&reader->details);
    reader->box = reader->track;
    reader->is_left_out = is_set(element, "outside");
    if (reader->is_in_track && !find_frame_of_track(reader, element, error))
        return FALSE;
    const char *label = vops_xml_attribute(element, "label");
    if (label)
        reader->box.label = vops_box_label(label);
    /* A tag describes the whole picture. */
    if (g_str_equal(element->name, "tag")) {
        vops_fields_add(&reader->frame->fields, VOPS_FIELDS_OTHER, "tag", label ? label : "");
        reader->is_left_out = TRUE;
    }
    for (int i = 0; element->keys[i]; i++)
        if (!g_strv_contains(known, element->keys[i]) && !vops_cvat_is_geometry(element->keys[i]))
            vops_fields_add(&reader->details.fields, VOPS_FIELDS_OTHER, element->keys[i],
                            element->values[i]);
    return reader->is_left_out || g_str_equal(element->name, "skeleton") ||
           vops_cvat_read_shape(element, reader->frame, &reader->box, &reader->details, error);
}

static gboolean read_skeleton_point(Reader *reader, const VopsXmlElement *element, GError **error)
{
    g_autoptr(GArray) points = vops_cvat_points(element, error);
    if (!points)
        return FALSE;
    const char *name = vops_xml_attribute(element, "label");
    const VopsPoint point = g_array_index(points, VopsPoint, 0);
    const VopsKeypoint placed = {point.x, point.y,
                                 is_set(element, "occluded") ? VOPS_KEYPOINT_HIDDEN
                                                             : VOPS_KEYPOINT_VISIBLE};
    vops_drawn_set_keypoint(
        &reader->details,
        vops_drawn_keypoint_place(skeleton_of(reader, reader->box.label), name ? name : ""),
        is_set(element, "outside") ? (VopsKeypoint){0} : placed);
    return TRUE;
}

static gboolean start_element(gpointer data, const VopsXmlElement *element, GError **error)
{
    Reader *reader = data;
    if (element->depth == 1)
        return g_str_equal(element->name, "annotations") ||
               VOPS_FILE_FAIL(error, "it is not CVAT's XML: it begins with <%s>, not <annotations>",
                              element->name);
    if (element->depth == GROUP_DEPTH)
        return start_group(reader, element, error);
    if (reader->is_in_meta || element->depth > PART_DEPTH)
        return TRUE;
    if (element->depth == SHAPE_DEPTH)
        return start_shape(reader, element, error);
    g_free(reader->attribute);
    reader->attribute = g_strdup(vops_xml_attribute(element, "name"));
    return !g_str_has_suffix(element->path, "/skeleton/points") ||
           read_skeleton_point(reader, element, error);
}

/* A skeleton is outside the picture when all its points are. */
static gboolean has_placed_keypoint(const GArray *keypoints)
{
    for (guint i = 0; keypoints && i < keypoints->len; i++)
        if (g_array_index(keypoints, VopsKeypoint, i).visibility != VOPS_KEYPOINT_ABSENT)
            return TRUE;
    return FALSE;
}

static gboolean end_shape(Reader *reader, const VopsXmlElement *element, GError **error)
{
    if (g_str_equal(element->name, "skeleton")) {
        reader->is_left_out |= !has_placed_keypoint(reader->details.keypoints);
        vops_details_enclose(&reader->details, &reader->box);
    }
    if (reader->is_left_out)
        reader->last_frame = VOPS_NO_NUMBER;
    return reader->is_left_out ||
           vops_annotations_add(reader->annotations, reader->frame, reader->box, VOPS_BOX_XYWH,
                                &reader->details, error);
}

static gboolean end_element(gpointer data, const VopsXmlElement *element, GError **error)
{
    Reader *reader = data;
    if (reader->is_in_meta) {
        read_meta(reader, element);
    } else if (element->depth == SHAPE_DEPTH) {
        return end_shape(reader, element, error);
    } else if (element->depth == PART_DEPTH && reader->attribute) {
        /* The export for images keeps a track's id in an attribute. */
        if (!g_str_equal(reader->attribute, "track_id") ||
            !to_count(element->text, G_MAXINT64, &reader->box.id))
            vops_fields_add(&reader->details.fields, VOPS_FIELDS_OTHER, reader->attribute,
                            element->text);
    }
    return TRUE;
}

gboolean vops_read_cvat(VopsAnnotations *annotations, const char *text, GError **error)
{
    static const VopsXmlReader callbacks = {start_element, end_element};
    Reader reader = {annotations};
    const gboolean is_read = vops_xml_read(annotations->path, text, &callbacks, &reader, error);
    vops_details_clear(&reader.details);
    g_free(reader.attribute);
    return is_read;
}
