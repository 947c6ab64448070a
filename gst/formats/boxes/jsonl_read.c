/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Boxes in JSON, as an array or as one value on each line. A value is a frame with its boxes, or
 * one box that may say to which frame it belongs. */
#include "formats/boxes/columns.h"
#include "formats/boxes/details_json.h"
#include "formats/boxes/fields.h"
#include "formats/boxes/readers.h"

#define PICTURE_KEYS VOPS_PICTURE_NAMES "|imagefilename"

typedef struct Reader {
    VopsAnnotations *annotations;
    gboolean has_keyed_box, has_bare_box; /* among the values that are one box */
} Reader;

/* What a value says of its frame. */
typedef struct Key {
    const char *name;
    gint64 number, time;
} Key;

static VopsJson *member_named(VopsJson *node, const char *names)
{
    const char *const *keys = vops_json_keys(node);
    const int place = keys ? vops_text_find_named(keys, names) : -1;
    return place < 0 ? NULL : vops_json_member(node, keys[place]);
}

/* Hugging Face's metadata.jsonl has a list for each property, as in {"bbox": [...]}. */
static VopsJson *columns_of(VopsJson *frame)
{
    VopsJson *objects = vops_json_member(frame, "objects");
    return vops_json_array(vops_json_member(objects, "bbox")) ? objects : NULL;
}

static VopsJson *boxes_of(VopsJson *frame)
{
    static const char *const keys[] = {"rois",  "objects",     "boxes",
                                       "zones", "annotations", "detections"};
    VopsJson *boxes = vops_json_member(columns_of(frame), "bbox");
    for (gsize i = 0; !boxes && i < G_N_ELEMENTS(keys); i++)
        boxes = vops_json_array(vops_json_member(frame, keys[i]));
    return boxes;
}

static gboolean is_frame(VopsJson *node)
{
    return boxes_of(node) || vops_json_member(node, "resolution");
}

static gboolean is_box(VopsJson *node)
{
    VopsBoxFields fields;
    return member_named(node, "bbox|box") || vops_box_fields_find(&fields, vops_json_keys(node));
}

/* The name of a video is the same for all its frames. */
static gboolean is_video_path(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && vops_text_is_named(extension, "mp4|mkv|avi|mov|webm|ts|m4v|mpg|h264");
}

static const char *picture_of(VopsJson *node)
{
    const char *name = vops_json_string(member_named(node, PICTURE_KEYS));
    if (name && *name && !is_video_path(name))
        return name;
    /* As in a table, a picture's file names the frame whatever its key is called. */
    for (const char *const *key = vops_json_keys(node); key && *key; key++) {
        name = vops_json_string(vops_json_member(node, *key));
        if (name && vops_is_picture_path(name))
            return name;
    }
    return NULL;
}

static gboolean read_key(VopsAnnotations *annotations, VopsJson *node, Key *key, GError **error)
{
    const char *name = is_frame(node) ? vops_json_string(vops_json_member(node, "name")) : NULL;
    *key = (Key){name ? name : picture_of(node), VOPS_NO_NUMBER, VOPS_NO_TIME};
    VopsJson *number = member_named(node, VOPS_FRAME_NAMES);
    if (!number && !key->name && (number = vops_json_member(node, "image_id")))
        annotations->numbers_are_names = TRUE;
    if (number && (!key->name || vops_json_string(number) != key->name) &&
        (!vops_json_integer(number, &key->number) || key->number < 0))
        return VOPS_FILE_FAIL(error, "\"frame\" is not a whole number from 0");
    annotations->may_be_for_every_frame = !name && !number && annotations->frames->len <= 1;
    /* DL Streamer's timestamp is the stream time in nanoseconds. */
    VopsJson *stamp = vops_json_member(node, "resolution") || vops_json_member(node, "objects")
                          ? vops_json_member(node, "timestamp")
                          : NULL;
    if (!vops_json_integer(vops_json_member(node, "pts"), &key->time) && !number &&
        vops_json_integer(stamp, &key->time))
        annotations->has_stream_times = TRUE;
    key->time = MAX(key->time, VOPS_NO_TIME);
    return TRUE;
}

/* The properties that stand in lists beside the boxes, as in torchvision's results. */
static void read_listed_marks(const VopsAnnotations *annotations, VopsJson *lists, guint index,
                              VopsBox *box)
{
    VopsJson *label = vops_json_item(
        member_named(lists, "labels|label|categories|category|classes|categoryid"), index);
    g_autofree char *text = vops_json_to_text(label);
    gint64 number;
    if (!box->label)
        box->label = vops_json_integer(label, &number) ? vops_annotations_label(annotations, number)
                                                       : vops_box_label(text);
    vops_json_number(vops_json_item(member_named(lists, "scores|score|confidences"), index),
                     &box->confidence);
    vops_json_integer(vops_json_item(member_named(lists, "trackids|ids|id"), index), &box->id);
}

static gboolean read_boxes(VopsAnnotations *annotations, VopsAnnotated *frame, VopsJson *node,
                           GError **error)
{
    VopsJson *boxes = boxes_of(node), *lists = columns_of(node) ? columns_of(node) : node;
    for (guint i = 0; i < vops_json_length(boxes); i++) {
        VopsJson *item = vops_json_item(boxes, i);
        if (!vops_read_json_box(annotations, frame, item, error)) {
            g_prefix_error(error, "box %u: ", i + 1);
            return FALSE;
        }
        if (vops_json_array(item))
            read_listed_marks(annotations, lists, i,
                              &g_array_index(frame->boxes, VopsBox, frame->boxes->len - 1));
        vops_json_unload(boxes, i);
    }
    return TRUE;
}

static gboolean is_known_in_frame(const char *name)
{
    return vops_text_is_named(
        name,
        "format|name|pts|timestamp|imageid|width|height|resolution|rois|objects|"
        "boxes|zones|annotations|detections|labels|label|categories|category|classes|categoryid|"
        "scores|score|confidences|trackids|ids|" VOPS_FRAME_NAMES "|" PICTURE_KEYS);
}

/* place is the number of a frame that says nothing of itself. */
static gboolean read_frame(VopsAnnotations *annotations, VopsJson *node, gint64 place,
                           GError **error)
{
    Key key;
    if (!is_frame(node))
        return VOPS_FILE_FAIL(error, "a frame must be an object with an array \"rois\"");
    if (!read_key(annotations, node, &key, error))
        return FALSE;
    if (key.number == VOPS_NO_NUMBER) {
        annotations->numbers_are_places = TRUE;
        const gboolean is_one_frame =
            key.name || key.time != VOPS_NO_TIME || vops_json_member(node, "resolution");
        key.number = key.name && !vops_json_member(node, "name") ? VOPS_NO_NUMBER
                     : is_one_frame                              ? MAX(place, 0)
                                                                 : place;
    }
    VopsAnnotated *frame =
        vops_annotations_timed_frame(annotations, key.name, key.number, key.time);
    vops_read_picture_size(frame, vops_json_member(node, "resolution"));
    vops_read_picture_size(frame, node);
    if (frame->fields.size == 0)
        vops_read_json_fields(node, is_known_in_frame, VOPS_FIELDS_JSONL, &frame->fields);
    return read_boxes(annotations, frame, node, error);
}

static gboolean read_record(Reader *reader, VopsJson *node, GError **error)
{
    VopsAnnotations *annotations = reader->annotations;
    Key key;
    if (!read_key(annotations, node, &key, error))
        return FALSE;
    const gboolean is_bare = !key.name && key.number == VOPS_NO_NUMBER;
    if (is_bare ? reader->has_keyed_box : reader->has_bare_box)
        return VOPS_FILE_FAIL(error, "some boxes say which frame they are on, and others do not");
    if (is_bare && !reader->has_bare_box && member_named(node, "pts|time|timestamp|t"))
        vops_annotations_warn(annotations, vops_json_line(node),
                              "the boxes have times but no \"frame\" or \"filename\", so they go "
                              "on every frame");
    *(is_bare ? &reader->has_bare_box : &reader->has_keyed_box) = TRUE;
    VopsAnnotated *frame = vops_annotations_timed_frame(annotations, key.name, key.number,
                                                        is_bare ? VOPS_NO_TIME : key.time);
    return vops_read_json_box(annotations, frame, node, error);
}

static gboolean read_array(Reader *reader, VopsJson *array, int *line, GError **error)
{
    const gboolean has_frames = is_frame(vops_json_item(array, 0));
    for (guint i = 0; i < vops_json_length(array); i++) {
        VopsJson *entry = vops_json_item(array, i);
        *line = vops_json_line(entry);
        if (!(has_frames ? read_frame(reader->annotations, entry, i, error)
                         : read_record(reader, entry, error))) {
            g_prefix_error(error, "%s %u: ", has_frames ? "entry" : "box", i + 1);
            return FALSE;
        }
        vops_json_unload(array, i);
    }
    return TRUE;
}

static gboolean read_whole(Reader *reader, VopsJson *root, int *line, GError **error)
{
    if (vops_is_coco(root) && !is_frame(vops_json_item(vops_json_array(root), 0)))
        return vops_read_coco(reader->annotations, root, line, error);
    if (reader->annotations->params.format == VOPS_ANNOTATIONS_COCO)
        return VOPS_FILE_FAIL(error, "it is not COCO: it has no \"images\" and no results");
    return read_array(reader, vops_json_array(root), line, error);
}

/* A file that is one object, and does not say of which frame, holds for all. */
static gboolean read_line(Reader *reader, VopsJson *root, gint64 place, gboolean is_alone,
                          GError **error)
{
    if (!is_frame(root) && is_box(root))
        return read_record(reader, root, error);
    /* Such annotations are COCO's, and each says which image it is on. */
    if (vops_json_member(vops_json_item(vops_json_member(root, "annotations"), 0), "image_id") &&
        is_alone)
        return VOPS_FILE_FAIL(error, "it has COCO's \"annotations\", but no array \"images\"");
    return read_frame(reader->annotations, root, is_alone ? VOPS_NO_NUMBER : place, error);
}

/* Each line of a log has its end, unless the writer was killed. */
static gboolean is_cut_short(const char *text)
{
    if (*text != '{' || strchr(text, '\n'))
        return FALSE;
    g_autoptr(VopsJson) root = vops_json_parse_next("", &text, &(int){1}, NULL);
    return !root;
}

gboolean vops_read_box_json(VopsAnnotations *annotations, const char *text, GError **error)
{
    const char *path = annotations->path;
    Reader reader = {annotations};
    int line = 1;
    for (gint64 place = 0; vops_text_first_char(text); place++) {
        for (; g_ascii_isspace(*text); text++)
            line += *text == '\n';
        if (place > 0 && is_cut_short(text)) {
            vops_annotations_warn(annotations, line, VOPS_CUT_SHORT);
            break;
        }
        const int first_line = line;
        g_autoptr(VopsJson) root = vops_json_parse_next(path, &text, &line, error);
        if (!root)
            return FALSE;
        const gboolean is_alone = place == 0 && !*text;
        if (annotations->params.format == VOPS_ANNOTATIONS_LABELME ||
            (!is_frame(root) && vops_is_labelme(root)))
            return is_alone
                       ? vops_read_labelme(annotations, vops_annotations_lone_frame(annotations),
                                           path, root, error)
                       : vops_text_fail(error, path, first_line,
                                        "a file of labelme must hold one object");
        const gboolean is_whole = vops_json_array(root) || vops_is_coco(root) ||
                                  annotations->params.format == VOPS_ANNOTATIONS_COCO;
        if (is_whole && !is_alone)
            return vops_text_fail(error, path, place > 0 ? first_line : line,
                                  "the file holds several JSON values in a row, which is allowed "
                                  "only if each is an object with \"rois\"");
        g_autoptr(GError) cause = NULL;
        int item_line = 0;
        if (is_whole ? !read_whole(&reader, root, &item_line, &cause)
                     : !read_line(&reader, root, place, is_alone, &cause))
            return vops_text_fail(error, path, is_whole ? item_line : first_line, "%s",
                                  cause->message);
    }
    return TRUE;
}

void vops_read_size(VopsAnnotated *frame, VopsJson *width, VopsJson *height)
{
    gint64 sides[2];
    if (vops_json_integer(width, &sides[0]) && vops_json_integer(height, &sides[1]) &&
        MIN(sides[0], sides[1]) > 0) {
        frame->width = (int)MIN(sides[0], G_MAXINT);
        frame->height = (int)MIN(sides[1], G_MAXINT);
    }
}

void vops_read_picture_size(VopsAnnotated *frame, VopsJson *object)
{
    vops_read_size(frame, vops_json_member(object, "width"), vops_json_member(object, "height"));
}
