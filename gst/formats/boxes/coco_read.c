/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* COCO's JSON: a data set with its pictures and categories, or a bare list of results. LVIS, CVAT,
 * Roboflow and Ultralytics write it too, each with additions that are noted where they are read. */
#include "formats/boxes/coco.h"
#include "formats/boxes/details_json.h"
#include "formats/boxes/fields.h"
#include "formats/boxes/readers.h"
#include "util/error.h"
#include "util/printnumber.h"

typedef struct Reader {
    VopsAnnotations *annotations;
    GHashTable *images;     /* from an id as text to the frame; NULL for results */
    GHashTable *categories; /* likewise to the VopsCategory */
    int *line;
    gboolean has_warned;
} Reader;

/* The writer makes these members anew. The others are carried as fields. */

static gboolean is_known_in_root(const char *name)
{
    static const char *const names[] = {"images", "categories", "annotations",
                                        "format", "complete",   NULL};
    return g_strv_contains(names, name);
}

static gboolean is_known_in_image(const char *name)
{
    static const char *const names[] = {"file_name", "filename", "width", "height", NULL};
    return g_strv_contains(names, name);
}

static gboolean is_known_in_category(const char *name)
{
    return g_str_equal(name, "id") || g_str_equal(name, "name");
}

static gboolean is_known_in_object(const char *name)
{
    static const char *const names[] = {"id",       "image_id",   "category_id",   "bbox",
                                        "area",     "iscrowd",    "segmentation",  "score",
                                        "track_id", "keypoints",  "num_keypoints", "poly",
                                        "rbox",     "attributes", "file_name",     NULL};
    return g_strv_contains(names, name);
}

gboolean vops_is_coco(VopsJson *root)
{
    VopsJson *results = vops_json_array(root);
    return vops_json_length(results) > 0
               ? vops_json_member(vops_json_item(results, 0), "image_id") != NULL
               : vops_json_array(vops_json_member(root, "images")) != NULL;
}

/* Ultralytics gives the picture's stem as the id, as a number if it is one, and newer versions add
 * the file's name. */
static VopsAnnotated *frame_of_result(const Reader *reader, VopsJson *result, const char *id)
{
    VopsJson *image = vops_json_member(result, "image_id");
    const char *name = vops_json_string(vops_json_member(result, "file_name"));
    gint64 number;
    if (vops_json_string(image) || !vops_json_integer(image, &number))
        return vops_annotations_frame(reader->annotations, name && *name ? name : id,
                                      VOPS_NO_NUMBER);
    if (number < 0)
        return NULL;
    /* Where other pictures have names, theirs are counted, and must not be taken for this one. */
    if (!name && reader->annotations->has_names)
        name = id;
    VopsAnnotated *frame = vops_annotations_frame(reader->annotations, name, number);
    if (frame->boxes->len == 0)
        vops_frame_index_add_alias(reader->annotations->index, frame, id);
    return frame;
}

static VopsAnnotated *frame_of(const Reader *reader, VopsJson *annotation, GError **error)
{
    VopsJson *image = vops_json_member(annotation, "image_id");
    g_autofree char *id = vops_json_to_text(image);
    VopsAnnotated *frame = NULL;
    if (id && reader->images)
        frame = g_hash_table_lookup(reader->images, id);
    else if (id && *id)
        frame = frame_of_result(reader, annotation, id);
    if (!frame) {
        (void)VOPS_FILE_FAIL(error, "its \"image_id\" (%s) matches no image", id ? id : "none");
    } else if (frame->fields.size == 0) {
        g_autoptr(GString) value = g_string_new(NULL);
        vops_json_print(value, image);
        vops_fields_add(&frame->fields, VOPS_FIELDS_COCO, "id", value->str);
    }
    return frame;
}

static void read_marks(const Reader *reader, VopsJson *node, VopsBox *box, VopsFields *fields)
{
    g_autofree char *id = vops_json_to_text(vops_json_member(node, "category_id"));
    const VopsCategory *category = id ? g_hash_table_lookup(reader->categories, id) : NULL;
    box->label = category ? category->label : vops_box_label(id);
    if (category && category != vops_data_set_info_category(reader->annotations->info, box->label))
        vops_read_json_field(node, "category_id", VOPS_FIELDS_COCO, fields);
    VopsJson *own_id = vops_json_member(node, "id");
    const gboolean is_number = vops_json_integer(own_id, &box->id);
    const gboolean has_track = vops_json_integer(vops_json_member(node, "track_id"), &box->id);
    if (has_track || (own_id && !is_number))
        vops_read_json_field(node, "id", VOPS_FIELDS_COCO, fields);
    vops_json_number(vops_json_member(node, "score"), &box->confidence);
    box->is_crowd = vops_read_json_is_crowd(node);
}

static void warn_of_shape(Reader *reader, const char *what)
{
    if (!reader->has_warned)
        vops_annotations_warn(reader->annotations, *reader->line,
                              "an annotation's %s. Such shapes are left out", what);
    reader->has_warned = TRUE;
}

static gboolean read_shapes(Reader *reader, VopsAnnotated *frame, VopsJson *node, GQuark label,
                            VopsDetails *details, GError **error)
{
    const GPtrArray *names = vops_data_set_info_skeleton(reader->annotations->info, label)->names;
    if (!vops_read_json_keypoints(vops_json_member(node, "keypoints"), names ? names->len : 0,
                                  details))
        warn_of_shape(reader, "\"keypoints\" are not triples of x, y and visibility");
    if (!vops_read_json_corners(node, details))
        warn_of_shape(reader, "\"poly\" is not eight numbers, or its \"rbox\" is not five");
    const gboolean has_box = vops_json_length(vops_json_member(node, "bbox")) > 0;
    return (has_box && !reader->annotations->params.wants_outlines) ||
           vops_read_json_outline(vops_json_member(node, "segmentation"), frame, details, error);
}

/* CVAT writes a turned rectangle as it was before the turn, with the degrees among its attributes.
 * An ellipse has them too, but its segmentation and its box are turned already. */
static void read_attributes(VopsJson *node, VopsBox *box, VopsDetails *details)
{
    VopsJson *attributes = vops_json_member(node, "attributes");
    VopsJson *outline = vops_json_member(node, "segmentation");
    double degrees;
    if (!vops_json_number(vops_json_member(attributes, "rotation"), &degrees) || degrees == 0 ||
        vops_json_length(outline) > 0 || vops_json_keys(outline) || details->is_oriented ||
        box->width < 0 || box->height < 0) {
        if (attributes)
            vops_read_json_field(node, "attributes", VOPS_FIELDS_COCO, &details->fields);
        return;
    }
    vops_details_set_turned_box(details, box, degrees);
    vops_details_enclose(details, box);
    g_autoptr(GString) upright = g_string_new(VOPS_COCO_ROTATION "0");
    for (const char *const *name = vops_json_keys(attributes); *name; name++) {
        if (g_str_equal(*name, "rotation"))
            continue;
        vops_print_json_string(g_string_append_c(upright, ','), *name);
        vops_json_print(g_string_append_c(upright, ':'), vops_json_member(attributes, *name));
    }
    vops_fields_add(&details->fields, VOPS_FIELDS_COCO, "attributes",
                    g_string_append_c(upright, '}')->str);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see what g_auto frees. */
static gboolean read_object(Reader *reader, VopsAnnotated *frame, VopsJson *node, GError **error)
{
    VopsBox box = VOPS_BARE_BOX;
    g_auto(VopsDetails) details = {0};
    read_marks(reader, node, &box, &details.fields);
    if (!read_shapes(reader, frame, node, box.label, &details, error))
        return FALSE;
    VopsJson *sides = vops_json_member(node, "bbox");
    VopsBoxFormat unsaid;
    if (vops_json_length(sides) > 0) {
        VopsBox given;
        if (!vops_box_read_json(sides, &given, &unsaid, NULL))
            return VOPS_FILE_FAIL(error, "its \"bbox\" is not four numbers");
        vops_box_set_sides(&box, (double[]){given.x, given.y, given.width, given.height});
    } else if (vops_outline_exists(&details.outline) || details.keypoints || details.is_oriented) {
        vops_details_enclose(&details, &box);
    } else {
        return VOPS_FILE_FAIL(error, "it has neither \"bbox\" nor \"segmentation\", and no "
                                     "keypoints or oriented box");
    }
    read_attributes(node, &box, &details);
    vops_read_json_fields(node, is_known_in_object, VOPS_FIELDS_COCO, &details.fields);
    return vops_annotations_add(reader->annotations, frame, box, VOPS_BOX_XYWH, &details, error);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

/* A panoptic annotation holds all the objects of its picture. */
static gboolean read_annotation(Reader *reader, VopsJson *node, GError **error)
{
    VopsAnnotated *frame = frame_of(reader, node, error);
    VopsJson *segments = vops_json_array(vops_json_member(node, "segments_info"));
    for (guint i = 0; frame && i < vops_json_length(segments); i++)
        if (!read_object(reader, frame, vops_json_item(segments, i), error))
            return FALSE;
    return frame && (segments || read_object(reader, frame, node, error));
}

/* LVIS has no file names, and its tools take the last part of the picture's address. */
static char *name_of_image(VopsJson *image)
{
    const char *name = vops_json_string(vops_json_member(image, "file_name"));
    if (!name || !*name)
        name = vops_json_string(vops_json_member(image, "filename"));
    const char *url = vops_json_string(vops_json_member(image, "coco_url"));
    if ((name && *name) || !url || !*url)
        return g_strdup(name);
    g_autofree char *path = g_strndup(url, strcspn(url, "?#"));
    const char *last = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    char *unescaped = g_uri_unescape_string(last, NULL);
    return unescaped ? unescaped : g_strdup(last);
}

static gboolean read_images(const Reader *reader, VopsJson *images, GError **error)
{
    for (guint i = 0; i < vops_json_length(images); i++) {
        VopsJson *image = vops_json_item(images, i);
        *reader->line = vops_json_line(image);
        char *id = vops_json_to_text(vops_json_member(image, "id"));
        g_autofree char *name = name_of_image(image);
        VopsAnnotated *frame = vops_annotations_frame(reader->annotations, name, i);
        vops_read_json_fields(image, is_known_in_image, VOPS_FIELDS_COCO, &frame->fields);
        vops_read_picture_size(frame, image);
        if (!id || !g_hash_table_insert(reader->images, id, frame))
            return VOPS_FILE_FAIL(
                error, "image %u has no \"id\", or has the same one as an earlier image", i + 1);
        vops_json_unload(images, i);
    }
    *reader->line = 0;
    return TRUE;
}

static void read_categories(const Reader *reader, VopsJson *categories)
{
    for (guint i = 0; i < vops_json_length(categories); i++) {
        VopsJson *node = vops_json_item(categories, i);
        char *id = vops_json_to_text(vops_json_member(node, "id"));
        if (!id)
            continue;
        const char *name = vops_json_string(vops_json_member(node, "name"));
        VopsCategory *category = vops_data_set_info_add_category(
            reader->annotations->info, vops_box_label(name && *name ? name : id));
        vops_json_integer(vops_json_member(node, "id"), &category->id);
        vops_read_json_skeleton(node, &category->skeleton);
        vops_read_json_fields(node, is_known_in_category, VOPS_FIELDS_COCO, &category->fields);
        g_hash_table_insert(reader->categories, id, category);
    }
}

gboolean vops_read_coco(VopsAnnotations *annotations, VopsJson *root, int *line, GError **error)
{
    g_autoptr(GHashTable) images = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) categories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    VopsJson *results = vops_json_array(root);
    Reader reader = {annotations, results ? NULL : images, categories, .line = line};
    annotations->numbers_are_names = results != NULL;
    gboolean is_complete;
    if (vops_json_boolean(vops_json_member(root, "complete"), &is_complete) && !is_complete)
        vops_annotations_warn(annotations, 0,
                              "it is incomplete: the run that wrote it stopped early");
    vops_read_json_fields(root, is_known_in_root, VOPS_FIELDS_COCO, &annotations->info->fields);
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
