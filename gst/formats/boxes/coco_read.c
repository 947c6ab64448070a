/* COCO's JSON: a data set with its pictures and categories, or a bare list of results. */
#include "formats/boxes/details_json.h"
#include "formats/boxes/fields.h"
#include "formats/boxes/readers.h"
#include "util/error.h"

typedef struct Reader {
    VopsAnnotations *annotations;
    GHashTable *images;     /* from an id as text to the frame; NULL for results */
    GHashTable *categories; /* likewise to the label */
    int *line;
} Reader;

gboolean vops_is_coco(VopsJson *root)
{
    VopsJson *results = vops_json_array(root);
    return vops_json_length(results) > 0
               ? vops_json_member(vops_json_item(results, 0), "image_id") != NULL
               : vops_json_array(vops_json_member(root, "images")) != NULL;
}

static VopsAnnotated *frame_of(const Reader *reader, VopsJson *annotation, GError **error)
{
    VopsJson *image = vops_json_member(annotation, "image_id");
    g_autofree char *id = vops_json_to_text(image);
    VopsAnnotated *frame = NULL;
    gint64 number;
    if (id && reader->images)
        frame = g_hash_table_lookup(reader->images, id);
    else if (id && *id && (vops_json_string(image) || !vops_json_integer(image, &number)))
        frame = vops_annotations_frame(reader->annotations, id, VOPS_NO_NUMBER);
    else if (id && *id && number >= 0)
        frame = vops_annotations_frame(reader->annotations, NULL, number);
    if (!frame)
        (void)VOPS_FILE_FAIL(error, "its \"image_id\" (%s) is that of no image", id ? id : "none");
    return frame;
}

static void read_marks(const Reader *reader, VopsJson *node, VopsBox *box)
{
    g_autofree char *category = vops_json_to_text(vops_json_member(node, "category_id"));
    const char *name = category ? g_hash_table_lookup(reader->categories, category) : NULL;
    box->label = vops_box_label(name && *name ? name : category);
    vops_json_integer(vops_json_member(node, "id"), &box->id);
    vops_json_integer(vops_json_member(node, "track_id"), &box->id);
    vops_json_number(vops_json_member(node, "score"), &box->confidence);
    VopsJson *crowd = vops_json_member(node, "iscrowd");
    gboolean is_crowd = FALSE;
    double flag;
    if (!vops_json_boolean(crowd, &is_crowd) && vops_json_number(crowd, &flag))
        is_crowd = flag != 0;
    box->is_crowd = is_crowd;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see what g_auto frees. */
static gboolean read_object(const Reader *reader, VopsAnnotated *frame, VopsJson *node,
                            GError **error)
{
    VopsJson *sides = vops_json_member(node, "bbox");
    const gboolean has_box = vops_json_length(sides) > 0;
    g_auto(VopsDetails) details = {0};
    if ((reader->annotations->params.wants_outlines || !has_box) &&
        !vops_read_json_outline(vops_json_member(node, "segmentation"), frame, &details, error))
        return FALSE;
    VopsBox box = VOPS_BARE_BOX;
    VopsBoxFormat unsaid;
    if (!has_box && vops_outline_exists(&details.outline))
        vops_details_enclose(&details, &box);
    else if (!has_box)
        return VOPS_FILE_FAIL(error, "it has neither \"bbox\" nor \"segmentation\"");
    else if (!vops_box_read_json(sides, &box, &unsaid, NULL))
        return VOPS_FILE_FAIL(error, "its \"bbox\" is not four numbers");
    read_marks(reader, node, &box);
    return vops_annotations_add(reader->annotations, frame, box, VOPS_BOX_XYWH, &details, error);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

/* A panoptic annotation holds all the objects of its picture. */
static gboolean read_annotation(const Reader *reader, VopsJson *node, GError **error)
{
    VopsAnnotated *frame = frame_of(reader, node, error);
    VopsJson *segments = vops_json_array(vops_json_member(node, "segments_info"));
    for (guint i = 0; frame && i < vops_json_length(segments); i++)
        if (!read_object(reader, frame, vops_json_item(segments, i), error))
            return FALSE;
    return frame && (segments || read_object(reader, frame, node, error));
}

static gboolean read_images(const Reader *reader, VopsJson *images, GError **error)
{
    for (guint i = 0; i < vops_json_length(images); i++) {
        VopsJson *image = vops_json_item(images, i);
        *reader->line = vops_json_line(image);
        char *id = vops_json_to_text(vops_json_member(image, "id"));
        VopsAnnotated *frame = vops_annotations_frame(
            reader->annotations, vops_json_string(vops_json_member(image, "file_name")), i);
        vops_read_picture_size(frame, image);
        if (!id || !g_hash_table_insert(reader->images, id, frame))
            return VOPS_FILE_FAIL(error, "image %u has no \"id\" of its own", i + 1);
        vops_json_unload(images, i);
    }
    *reader->line = 0;
    return TRUE;
}

static void read_categories(const Reader *reader, VopsJson *categories)
{
    for (guint i = 0; i < vops_json_length(categories); i++) {
        VopsJson *category = vops_json_item(categories, i);
        char *id = vops_json_to_text(vops_json_member(category, "id"));
        if (id)
            g_hash_table_insert(reader->categories, id,
                                (char *)vops_json_string(vops_json_member(category, "name")));
    }
}

gboolean vops_read_coco(VopsAnnotations *annotations, VopsJson *root, int *line, GError **error)
{
    g_autoptr(GHashTable) images = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) categories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    VopsJson *results = vops_json_array(root);
    const Reader reader = {annotations, results ? NULL : images, categories, line};
    annotations->numbers_are_names = results != NULL;
    gboolean is_complete;
    if (vops_json_boolean(vops_json_member(root, "complete"), &is_complete) && !is_complete)
        vops_annotations_warn(annotations, 0,
                              "it is incomplete: the run that wrote it stopped early");
    read_categories(&reader, vops_json_array(vops_json_member(root, "categories")));
    if (!read_images(&reader, vops_json_array(vops_json_member(root, "images")), error))
        return FALSE;
    VopsJson *list = results ? results : vops_json_array(vops_json_member(root, "annotations"));
    if (!list)
        return VOPS_FILE_FAIL(error, "it has \"images\", but no array \"annotations\"");
    for (guint i = 0; i < vops_json_length(list); i++) {
        VopsJson *annotation = vops_json_item(list, i);
        *line = vops_json_line(annotation);
        if (!read_annotation(&reader, annotation, error)) {
            g_prefix_error(error, "annotation %u: ", i + 1);
            return FALSE;
        }
        vops_json_unload(list, i);
    }
    return TRUE;
}
