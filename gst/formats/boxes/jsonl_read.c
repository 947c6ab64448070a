/* Boxes in JSON: a value for each frame, as regionlog and DL Streamer write them. */
#include "formats/boxes/fields.h"
#include "formats/boxes/readers.h"
#include "util/error.h"
#include "util/text.h"

static VopsJson *boxes_of(VopsJson *frame)
{
    static const char *const keys[] = {"rois", "objects", "boxes", "zones"};
    VopsJson *boxes = NULL;
    for (gsize i = 0; !boxes && i < G_N_ELEMENTS(keys); i++)
        boxes = vops_json_array(vops_json_member(frame, keys[i]));
    return boxes;
}

static gboolean is_frame(VopsJson *node)
{
    return boxes_of(node) || vops_json_member(node, "resolution");
}

static gboolean is_labelme(VopsJson *node)
{
    return !is_frame(node) && vops_json_array(vops_json_member(node, "shapes"));
}

/* *line is that of the box last read. */
static gboolean read_boxes(VopsAnnotations *annotations, VopsAnnotated *frame, VopsJson *boxes,
                           int *line, GError **error)
{
    for (guint i = 0; i < vops_json_length(boxes); i++) {
        VopsJson *node = vops_json_item(boxes, i);
        *line = vops_json_line(node);
        VopsBox box;
        VopsBoxFormat format;
        gboolean is_read = vops_box_read_json(node, &box, &format, error);
        VopsJson *detection = vops_json_member(node, "detection");
        vops_json_number(vops_json_member(detection, "confidence"), &box.confidence);
        if (!box.label)
            box.label = vops_box_label(vops_json_string(vops_json_member(detection, "label")));
        if (!is_read || !vops_annotations_add(annotations, frame, box, format, NULL, error)) {
            g_prefix_error(error, "box %u: ", i + 1);
            return FALSE;
        }
        vops_json_unload(boxes, i);
    }
    return TRUE;
}

/* place is the number of a frame that does not give its own. */
static gboolean read_frame(VopsAnnotations *annotations, VopsJson *node, gint64 place,
                           GError **error)
{
    if (!is_frame(node))
        return VOPS_FILE_FAIL(error, "a frame must be an object with an array \"rois\"");
    VopsJson *number = vops_json_member(node, "frame");
    if (number && (!vops_json_integer(number, &place) || place < 0))
        return VOPS_FILE_FAIL(error, "\"frame\" is not a whole number from 0");
    VopsAnnotated *frame = vops_annotations_frame(
        annotations, vops_json_string(vops_json_member(node, "name")), place);
    vops_read_picture_size(frame, node);
    return read_boxes(annotations, frame, boxes_of(node), &(int){0}, error);
}

static gboolean read_array(VopsAnnotations *annotations, VopsJson *array, int *line, GError **error)
{
    const guint length = vops_json_length(array);
    if (length > 0 && !is_frame(vops_json_item(array, 0)))
        return read_boxes(annotations, vops_annotations_frame(annotations, NULL, VOPS_NO_NUMBER),
                          array, line, error);
    for (guint i = 0; i < length; i++) {
        VopsJson *entry = vops_json_item(array, i);
        *line = vops_json_line(entry);
        if (!read_frame(annotations, entry, i, error)) {
            g_prefix_error(error, "entry %u: ", i + 1);
            return FALSE;
        }
        vops_json_unload(array, i);
    }
    return TRUE;
}

static gboolean read_whole(VopsAnnotations *annotations, VopsJson *root, int *line, GError **error)
{
    if (vops_is_coco(root))
        return vops_read_coco(annotations, root, line, error);
    if (annotations->params.format == VOPS_ANNOTATIONS_COCO)
        return VOPS_FILE_FAIL(error, "it is not COCO: it has no \"images\" and no results");
    return read_array(annotations, vops_json_array(root), line, error);
}

/* A file that is one object, and does not say of which frame, holds for all. */
static gboolean names_no_frame(VopsJson *root)
{
    return !vops_json_member(root, "frame") && !vops_json_member(root, "name") &&
           !vops_json_member(root, "resolution");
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
        if (is_labelme(root))
            return vops_text_fail(error, path, 0,
                                  "it is labelme's file for one picture, which is not read; "
                                  "convert the folder with labelme2coco or labelme2voc");
        const gboolean is_whole = vops_json_array(root) || vops_is_coco(root) ||
                                  annotations->params.format == VOPS_ANNOTATIONS_COCO;
        if (is_whole && (place > 0 || *text))
            return vops_text_fail(error, path, place > 0 ? first_line : line,
                                  "only objects with \"rois\" may follow one another");
        g_autoptr(GError) cause = NULL;
        int item_line = 0;
        const gboolean is_for_all = place == 0 && !*text && names_no_frame(root);
        if (is_whole ? !read_whole(annotations, root, &item_line, &cause)
                     : !read_frame(annotations, root, is_for_all ? VOPS_NO_NUMBER : place, &cause))
            return vops_text_fail(error, path, is_whole ? item_line : first_line, "%s",
                                  cause->message);
    }
    return TRUE;
}

void vops_read_picture_size(VopsAnnotated *frame, VopsJson *object)
{
    gint64 width, height;
    if (vops_json_integer(vops_json_member(object, "width"), &width) &&
        vops_json_integer(vops_json_member(object, "height"), &height) && width > 0 && height > 0) {
        frame->width = (int)MIN(width, G_MAXINT);
        frame->height = (int)MIN(height, G_MAXINT);
    }
}
