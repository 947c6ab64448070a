/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/coco_write.h"

#include "formats/boxes/coco.h"
#include "formats/boxes/match.h"
#include "formats/boxes/print.h"
#include "formats/boxes/print_details.h"
#include "model/polygon.h"
#include "util/error.h"

/* The ids of one list, as JSON. */
typedef struct Ids {
    GHashTable *taken; /* NULL while they have only been counted */
    gint64 count;
} Ids;

struct VopsCocoWriter {
    VopsCocoParams params;
    VopsClassNumbers *classes;
    VopsDataSetInfo *data_set; /* of the first frame that had one */
    GString *images, *annotations;
    Ids image_ids, annotation_ids;
    VopsMatcher *matcher; /* finds frames in params.ids */
    char *image_id;       /* of the last picture */
};

VopsCocoWriter *vops_coco_writer_new(const VopsCocoParams *params, VopsClassNumbers *classes)
{
    VopsCocoWriter *coco = g_new(VopsCocoWriter, 1);
    *coco = (VopsCocoWriter){*params, classes, .images = g_string_new(NULL),
                             .annotations = g_string_new(NULL)};
    if (params->ids) {
        coco->matcher = vops_matcher_new(params->ids);
        coco->data_set = vops_data_set_info_ref(params->ids->info);
        vops_class_numbers_adopt(classes, coco->data_set, TRUE);
        classes->has_table |= coco->data_set->categories->len > 0;
    }
    return coco;
}

void vops_coco_writer_free(VopsCocoWriter *coco)
{
    if (!coco)
        return;
    g_clear_pointer(&coco->data_set, vops_data_set_info_unref);
    g_string_free(coco->images, TRUE);
    g_string_free(coco->annotations, TRUE);
    g_clear_pointer(&coco->image_ids.taken, g_hash_table_unref);
    g_clear_pointer(&coco->annotation_ids.taken, g_hash_table_unref);
    g_clear_pointer(&coco->matcher, vops_matcher_free);
    g_free(coco->image_id);
    g_free(coco);
}

static char *text_of(gint64 number)
{
    return g_strdup_printf("%" G_GINT64_FORMAT, number);
}

/* Gives the wanted id if there is one and it is free, or else the next free number. */
static char *take_id(Ids *ids, const char *wanted)
{
    if (wanted && !ids->taken) {
        ids->taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (gint64 number = 1; number <= ids->count; number++)
            g_hash_table_add(ids->taken, text_of(number));
    }
    char *id = wanted ? g_strdup(wanted) : text_of(++ids->count);
    while (ids->taken && !g_hash_table_add(ids->taken, g_strdup(id))) {
        g_free(id);
        id = text_of(++ids->count);
    }
    return id;
}

static void begin_item(GString *list)
{
    g_string_append(list, list->len > 0 ? ",\n" : "\n");
}

/* LVIS lists the categories that a picture lacks by their ids, so those must not change. */
static void meet_data_set(VopsCocoWriter *coco, const VopsLoggedFrame *frame)
{
    if (coco->data_set || !frame->picture)
        return;
    coco->data_set = vops_data_set_info_ref(frame->picture->data_set);
    if (coco->params.keeps || coco->params.is_results ||
        vops_fields_find(&frame->picture->fields, VOPS_FIELDS_COCO, "neg_category_ids"))
        vops_class_numbers_adopt(coco->classes, coco->data_set, TRUE);
}

/* *id is NULL if the picture may have any. */
static gboolean find_image_id(const VopsCocoWriter *coco, const VopsLoggedFrame *frame,
                              const char **id, GError **error)
{
    const VopsAnnotations *ids = coco->params.ids;
    *id = coco->params.keeps || coco->params.is_results ? vops_logged_coco_id(frame) : NULL;
    if (!ids)
        return TRUE;
    const VopsAnnotated *found;
    const VopsStreamFrame key = {frame->name, (gint64)frame->number, .pts = VOPS_NO_TIME};
    if (!vops_matcher_find(coco->matcher, VOPS_MATCH_AUTO, &key, &found, NULL, error))
        return FALSE;
    *id = found ? vops_fields_find(&found->fields, VOPS_FIELDS_COCO, "id") : NULL;
    g_autofree char *number = text_of((gint64)frame->number);
    return *id ||
           GST_VOPS_FAIL(error, STREAM, FORMAT, "ids-location: %s has no image for the frame %s.",
                         ids->path, frame->name ? frame->name : number);
}

/* Results have no list of pictures, so as in Ultralytics' files the id is the picture's name. */
static char *id_of_result(const VopsLoggedFrame *frame)
{
    gint64 number = (gint64)frame->number;
    if (!frame->name || g_ascii_string_to_signed(frame->name, 10, 0, G_MAXINT64, &number, NULL))
        return text_of(number);
    GString *id = g_string_new(NULL);
    vops_print_json_string(id, frame->name);
    return g_string_free(id, FALSE);
}

/* After a move, the picture's addresses would lead to one that the annotations do not fit. LVIS's
 * tools find a picture by its coco_url, so that becomes the new name. */
static void print_picture_fields(GString *out, const VopsLoggedFrame *frame, const char *file_name)
{
    static const char *const id[] = {"id", NULL};
    static const char *const id_and_addresses[] = {"id", "coco_url", "flickr_url", NULL};
    const VopsFields *fields = vops_logged_fields(frame);
    vops_print_json_fields(out, fields, VOPS_FIELDS_COCO, frame->has_moved ? id_and_addresses : id);
    if (frame->has_moved && vops_fields_find(fields, VOPS_FIELDS_COCO, "coco_url"))
        vops_print_string_after(out, ",\"coco_url\":", file_name);
}

gboolean vops_coco_writer_add_picture(VopsCocoWriter *coco, const VopsLoggedFrame *frame,
                                      const char *file_name, GError **error)
{
    meet_data_set(coco, frame);
    const char *own_id;
    if (!find_image_id(coco, frame, &own_id, error))
        return FALSE;
    g_free(coco->image_id);
    if (coco->params.is_results) {
        coco->image_id = own_id ? g_strdup(own_id) : id_of_result(frame);
        return TRUE;
    }
    if (!own_id && !coco->image_ids.taken)
        coco->image_ids.count = MAX(coco->image_ids.count, (gint64)frame->place);
    coco->image_id = take_id(&coco->image_ids, own_id);
    GString *out = coco->images;
    begin_item(out);
    g_string_append_printf(out, "{\"id\":%s", coco->image_id);
    vops_print_string_after(out, ",\"file_name\":", file_name);
    vops_print_int_after(out, ",\"width\":", frame->width);
    vops_print_int_after(out, ",\"height\":", frame->height);
    print_picture_fields(out, frame, file_name);
    g_string_append_c(out, '}');
    return TRUE;
}

/* The ids that the picture's annotations had in their COCO file; NULL unless they are kept. */
static GHashTable *earlier_ids(const VopsCocoWriter *coco, const VopsLoggedFrame *frame)
{
    if (!(coco->params.keeps || coco->params.is_results) || !vops_logged_coco_id(frame))
        return NULL;
    GHashTable *ids = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < frame->picture->boxes->len; i++)
        g_hash_table_add(ids, &g_array_index(frame->picture->boxes, VopsBox, i).id);
    return ids;
}

/* Gives the box's track, or VOPS_NO_ID if its id is that of its annotation. */
static gint64 print_ids(VopsCocoWriter *coco, const VopsBox *box, const VopsFields *fields,
                        GHashTable *earlier)
{
    const char *own = earlier ? vops_fields_find(fields, VOPS_FIELDS_COCO, "id") : NULL;
    const gboolean is_annotation_id =
        earlier && !own && box->id != VOPS_NO_ID && g_hash_table_contains(earlier, &box->id);
    g_autofree char *wanted = is_annotation_id ? text_of(box->id) : g_strdup(own);
    GString *out = g_string_append_c(coco->annotations, '{');
    if (!coco->params.is_results) {
        g_autofree char *id =
            take_id(&coco->annotation_ids, g_strcmp0(wanted, "null") ? wanted : NULL);
        g_string_append_printf(out, "\"id\":%s,", id);
    }
    g_string_append(out, "\"image_id\":");
    g_string_append(out, coco->image_id);
    return is_annotation_id ? VOPS_NO_ID : box->id;
}

/* Two categories may have one name. */
static int own_category(const VopsCocoWriter *coco, const VopsBox *box, const VopsFields *fields,
                        int number)
{
    const char *text = vops_fields_find(fields, VOPS_FIELDS_COCO, "category_id");
    const GPtrArray *labels = coco->classes->labels;
    gint64 own;
    return text && g_ascii_string_to_signed(text, 10, 0, labels->len - 1, &own, NULL) &&
                   labels->pdata[own] == g_quark_to_string(box->label)
               ? (int)own
               : number;
}

/* As CVAT does: the box before its turn, and the degrees among the attributes. Gives FALSE if the
 * object did not come in that form. */
static gboolean print_turned_box(GString *out, const VopsDetails *details)
{
    const char *attributes = vops_fields_find(&details->fields, VOPS_FIELDS_COCO, "attributes");
    if (!attributes || !(g_str_has_prefix(attributes, VOPS_COCO_ROTATION "0,") ||
                         g_str_equal(attributes, VOPS_COCO_ROTATION "0}")))
        return FALSE;
    const VopsTurnedBox turned = vops_turned_box_around(details->corners);
    vops_print_sides(out, ",\"bbox\":[",
                     &(VopsBox){turned.centre.x - turned.width / 2,
                                turned.centre.y - turned.height / 2, turned.width,
                                .height = turned.height});
    vops_print_coordinate(out, "],\"attributes\":" VOPS_COCO_ROTATION, turned.radians * 180 / G_PI);
    g_string_append(out, attributes + strlen(VOPS_COCO_ROTATION "0"));
    return TRUE;
}

static void print_keypoints(GString *out, const GArray *keypoints)
{
    int labelled = 0;
    for (guint i = 0; i < keypoints->len; i++)
        labelled += g_array_index(keypoints, VopsKeypoint, i).visibility > VOPS_KEYPOINT_ABSENT;
    vops_print_json_keypoints(out, keypoints);
    vops_print_int_after(out, ",\"num_keypoints\":", labelled);
}

static void print_outline(const VopsCocoWriter *coco, const VopsLoggedFrame *frame, guint index)
{
    const VopsCocoParams *params = &coco->params;
    const VopsDetails *details = vops_logged_details(frame, index);
    GString *out = coco->annotations;
    /* pycocotools takes only run lengths in results. */
    double area = vops_print_json_outline(out, frame, index, params->keeps && !params->is_results);
    if (!isnan(area)) {
        vops_print_fixed_after(out, ",\"area\":", area, VOPS_PIXEL_DECIMALS);
        return;
    }
    area = frame->boxes[index].width * frame->boxes[index].height;
    if (params->keeps && details->is_oriented) {
        const VopsTurnedBox turned = vops_turned_box_around(details->corners);
        area = turned.width * turned.height;
    }
    if (params->keeps && !params->is_results)
        g_string_append(out, ",\"segmentation\":[]");
    vops_print_coordinate(out, ",\"area\":", area);
}

static void print_object(VopsCocoWriter *coco, const VopsLoggedFrame *frame, guint index,
                         int class_number, GHashTable *earlier)
{
    const VopsBox *box = &frame->boxes[index];
    const VopsDetails *details = vops_logged_details(frame, index);
    GString *out = coco->annotations;
    begin_item(out);
    const gint64 track = print_ids(coco, box, &details->fields, earlier);
    vops_print_int_after(
        out, ",\"category_id\":", own_category(coco, box, &details->fields, class_number));
    const gboolean is_oriented = coco->params.keeps && details->is_oriented;
    const gboolean is_turned = is_oriented && print_turned_box(out, details);
    if (!is_turned) {
        vops_print_sides(out, ",\"bbox\":[", box);
        g_string_append_c(out, ']');
    }
    if (is_oriented && !is_turned)
        vops_print_json_corners(out, details->corners);
    vops_print_int_after(out, ",\"iscrowd\":", box->is_crowd);
    if (track != VOPS_NO_ID)
        vops_print_int_after(out, ",\"track_id\":", track);
    if (isfinite(box->confidence) || coco->params.is_results)
        vops_print_fixed_after(out, ",\"score\":", isfinite(box->confidence) ? box->confidence : 1,
                               VOPS_CONFIDENCE_DECIMALS);
    print_outline(coco, frame, index);
    if (details->keypoints)
        print_keypoints(out, details->keypoints);
    vops_print_json_fields(
        out, &details->fields, VOPS_FIELDS_COCO,
        (const char *const[]){"id", "category_id", is_turned ? "attributes" : NULL, NULL});
    g_string_append_c(out, '}');
}

gboolean vops_coco_writer_add_objects(VopsCocoWriter *coco, const VopsLoggedFrame *frame,
                                      GError **error)
{
    g_autoptr(GHashTable) earlier = earlier_ids(coco, frame);
    for (guint i = 0; i < frame->n_boxes; i++) {
        int number;
        if (!vops_class_number_of(coco->classes, frame->boxes[i].label, &number, error))
            return FALSE;
        print_object(coco, frame, i, number, earlier);
    }
    return TRUE;
}

/* Of the data set's categories with the label, the one that has the id, or else the last. */
static const VopsCategory *find_category(const VopsDataSetInfo *data_set, GQuark label, guint id)
{
    const VopsCategory *last = g_hash_table_lookup(data_set->by_label, GUINT_TO_POINTER(label));
    for (guint i = 0; last && last->id != id && i < data_set->categories->len; i++) {
        const VopsCategory *category = data_set->categories->pdata[i];
        if (category->label == label && category->id == id)
            return category;
    }
    return last;
}

static void describe_category(GString *out, const VopsDataSetInfo *data_set, GQuark label, guint id)
{
    const VopsCategory *category = find_category(data_set, label, id);
    /* A skeleton that came from COCO is among the fields, just as it was written. */
    if (category && category->fields.size > 0 && category->fields.format == VOPS_FIELDS_COCO)
        vops_print_json_fields(out, &category->fields, VOPS_FIELDS_COCO, NULL);
    else
        vops_print_json_skeleton(out, vops_data_set_info_skeleton(data_set, label));
}

static void print_categories(GString *out, const VopsCocoWriter *coco)
{
    const GPtrArray *labels = coco->classes->labels;
    for (guint i = 0; i < labels->len; i++) {
        if (!labels->pdata[i])
            continue;
        begin_item(out);
        vops_print_int_after(out, "{\"id\":", i);
        vops_print_string_after(out, ",\"name\":", labels->pdata[i]);
        if (coco->data_set)
            describe_category(out, coco->data_set, g_quark_from_string(labels->pdata[i]), i);
        g_string_append_c(out, '}');
    }
}

char *vops_coco_writer_print(const VopsCocoWriter *coco, gboolean is_complete)
{
    if (coco->params.is_results)
        return g_strconcat("[", coco->annotations->str, "]\n", NULL);
    const VopsFields fields = coco->data_set ? coco->data_set->fields : (VopsFields){0};
    g_autoptr(GString) head = g_string_new("{\"format\":1,\"complete\":");
    g_string_append(head, is_complete ? "true" : "false");
    if (!vops_fields_find(&fields, VOPS_FIELDS_COCO, "info"))
        g_string_append(head, ",\"info\":{}");
    vops_print_json_fields(head, &fields, VOPS_FIELDS_COCO, NULL);
    g_autoptr(GString) categories = g_string_new(NULL);
    print_categories(categories, coco);
    return g_strconcat(head->str, ",\n\"images\":[", coco->images->str, "],\n\"categories\":[",
                       categories->str, "],\n\"annotations\":[", coco->annotations->str, "]}\n",
                       NULL);
}
