/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/panoptic.h"

#include <visionops/confmat.h>

#include "util/json.h"

enum {
    MOST_SEGMENT_ID = 0xffffff,
    /* The segments and void are the rows of a confusion matrix. */
    MOST_SEGMENTS = VOPS_MAX_CLASSES - 1,
};

static void free_picture(gpointer data)
{
    VopsPanopticPicture *picture = data;
    g_free(picture->image_id);
    g_bytes_unref(picture->segments);
    g_array_unref(picture->colors);
    g_free(picture);
}

void vops_panoptic_free(VopsPanoptic *panoptic)
{
    g_free(panoptic->path);
    g_clear_pointer(&panoptic->kinds, g_bytes_unref);
    g_hash_table_unref(panoptic->pictures);
    g_free(panoptic);
}

static gboolean get_number(const char *path, VopsJson *object, const char *key, int most,
                           int *number, GError **error)
{
    VopsJson *node = vops_json_member(object, key);
    gboolean flag;
    gint64 value = -1;
    if (most == 1 && vops_json_boolean(node, &flag))
        value = flag;
    else if (!vops_json_integer(node, &value))
        value = -1;
    *number = (int)CLAMP(value, 0, most);
    return *number == value ||
           vops_text_fail(error, path, vops_json_line(object),
                          "\"%s\" must be a whole number from 0 to %d", key, most);
}

/* A file of predictions often leaves "isthing" out, or has no categories at all. */
static gboolean read_categories(VopsPanoptic *panoptic, VopsJson *categories, GError **error)
{
    guint8 kinds[VOPS_MAX_CLASSES] = {0};
    int classes = 0;
    for (guint i = 0; i < vops_json_length(categories); i++) {
        VopsJson *category = vops_json_item(categories, i);
        int id, is_thing;
        if (!vops_json_member(category, "isthing"))
            continue;
        if (!get_number(panoptic->path, category, "id", VOPS_MAX_CLASSES - 1, &id, error) ||
            !get_number(panoptic->path, category, "isthing", 1, &is_thing, error))
            return FALSE;
        kinds[id] = is_thing ? VOPS_CLASS_THING : VOPS_CLASS_STUFF;
        classes = MAX(classes, id + 1);
    }
    panoptic->kinds = g_bytes_new(kinds, classes);
    return TRUE;
}

static gboolean read_segment(const char *path, VopsJson *info, VopsSegment *segment, GArray *colors,
                             GError **error)
{
    int id;
    if (!get_number(path, info, "id", MOST_SEGMENT_ID, &id, error) ||
        !get_number(path, info, "category_id", VOPS_MAX_CLASSES - 1, &segment->class_id, error) ||
        (vops_json_member(info, "iscrowd") &&
         !get_number(path, info, "iscrowd", 1, &segment->is_crowd, error)))
        return FALSE;
    if (id == 0)
        return vops_text_fail(error, path, vops_json_line(info),
                              "a segment has the id 0, which is void; count the ids from 1");
    /* The id is red + 256 * green + 65536 * blue. */
    const VopsLabelColor color = {GUINT32_SWAP_LE_BE((guint32)id) >> 8, colors->len};
    for (guint i = 0; i < colors->len; i++)
        if (g_array_index(colors, VopsLabelColor, i).rgb == color.rgb)
            return vops_text_fail(error, path, vops_json_line(info),
                                  "two segments of one picture have the id %d", id);
    g_array_append_val(colors, color);
    return TRUE;
}

static gboolean read_annotation(VopsPanoptic *panoptic, VopsJson *annotation,
                                gboolean wants_segments, GError **error)
{
    const char *path = panoptic->path;
    const char *name = vops_json_string(vops_json_member(annotation, "file_name"));
    VopsJson *infos = vops_json_array(vops_json_member(annotation, "segments_info"));
    const guint count = vops_json_length(infos);
    const int line = vops_json_line(annotation);
    if (!name || (wants_segments && !infos))
        return vops_text_fail(error, path, line,
                              "an annotation lacks \"file_name\" or \"segments_info\", so this is "
                              "not COCO's panoptic format");
    if (count > MOST_SEGMENTS)
        return vops_text_fail(error, path, line, "%s has %u segments, past the limit of %d", name,
                              count, MOST_SEGMENTS);
    if (g_hash_table_contains(panoptic->pictures, name))
        return vops_text_fail(error, path, line, "%s has two annotations", name);
    VopsSegment *segments = g_new0(VopsSegment, count);
    VopsPanopticPicture *picture = g_new(VopsPanopticPicture, 1);
    picture->image_id = vops_json_to_text(vops_json_member(annotation, "image_id"));
    picture->segments = g_bytes_new_take(segments, count * sizeof *segments);
    picture->colors = g_array_sized_new(FALSE, TRUE, sizeof(VopsLabelColor), count + 1);
    g_array_set_size(picture->colors, 1); /* black is void */
    g_hash_table_insert(panoptic->pictures, g_strdup(name), picture);
    for (guint i = 0; i < count; i++)
        if (!read_segment(path, vops_json_item(infos, i), &segments[i], picture->colors, error))
            return FALSE;
    return TRUE;
}

typedef struct Loading {
    VopsPanoptic *panoptic;
    gboolean wants_segments;
    GError *fault; /* of the first bad annotation */
} Loading;

static void take_annotation(VopsJson *annotation, gpointer data)
{
    Loading *loading = data;
    if (!loading->fault)
        read_annotation(loading->panoptic, annotation, loading->wants_segments, &loading->fault);
}

static gboolean read_file(Loading *loading, const char *text, GError **error)
{
    const char *path = loading->panoptic->path;
    const VopsJsonList annotations = {"annotations", take_annotation, loading,
                                      loading->wants_segments ? "bbox" : "segments_info"};
    g_autoptr(VopsJson) root = vops_json_parse_list(path, text, &annotations, error);
    if (!root)
        return FALSE;
    if (!vops_json_array(vops_json_member(root, "annotations")))
        return vops_text_fail(
            error, path, 0,
            "it has no list of \"annotations\", so it is not COCO's panoptic format");
    if (!read_categories(loading->panoptic, vops_json_member(root, "categories"), error))
        return FALSE;
    if (!loading->fault)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&loading->fault));
    return FALSE;
}

static VopsPanoptic *load(const char *path, const VopsTextOptions *options, gboolean wants_segments,
                          GError **error)
{
    g_autofree char *text = vops_text_load(path, options, error);
    if (!text)
        return NULL;
    Loading loading = {g_new0(VopsPanoptic, 1), wants_segments};
    loading.panoptic->path = g_strdup(path);
    loading.panoptic->pictures =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_picture);
    if (!read_file(&loading, text, error))
        g_clear_pointer(&loading.panoptic, vops_panoptic_free);
    g_clear_error(&loading.fault);
    return loading.panoptic;
}

VopsPanoptic *vops_panoptic_load(const char *path, const VopsTextOptions *options, GError **error)
{
    return load(path, options, TRUE, error);
}

VopsPanoptic *vops_panoptic_load_names(const char *path, const VopsTextOptions *options,
                                       GError **error)
{
    return load(path, options, FALSE, error);
}

guint vops_panoptic_count(const VopsPanoptic *panoptic)
{
    return g_hash_table_size(panoptic->pictures);
}

const VopsPanopticPicture *vops_panoptic_find(const VopsPanoptic *panoptic, const char *path)
{
    for (const char *end = path; end; end = strchr(end, '/')) {
        end += strspn(end, "/");
        const VopsPanopticPicture *picture = g_hash_table_lookup(panoptic->pictures, end);
        if (picture)
            return picture;
    }
    return NULL;
}
