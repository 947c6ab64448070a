/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Targets for box lists, annotations and their outlines. */
#include "formats/boxes/match.h"
#include "fuzz.h"

enum {
    /* Painting costs time by the pixel. */
    MOST_PAINTED = 1 << 12,
    USUAL_SIDE = 16,
};

static void check_boxes(const GArray *boxes)
{
    for (guint i = 0; i < boxes->len; i++) {
        const VopsBox *box = &g_array_index(boxes, VopsBox, i);
        g_assert_true(isfinite(box->x + box->width) && isfinite(box->y + box->height));
        g_assert_true(box->width >= 0 && box->height >= 0);
        g_assert_true(!box->label || g_utf8_validate(g_quark_to_string(box->label), -1, NULL));
    }
}

static void check_list(GBytes *list, GError **error)
{
    if (!accepted(list != NULL, error))
        return;
    for (VopsBoxFormat format = VOPS_BOX_XYWH; format <= VOPS_BOX_YXYX; format++) {
        g_autoptr(GArray) boxes = vops_fixed_boxes_resolve(list, format, error);
        if (accepted(boxes != NULL, error))
            check_boxes(boxes);
    }
    g_bytes_unref(list);
}

static void fuzz_box_list(const Input *input)
{
    GError *error = NULL;
    check_list(vops_fixed_boxes_parse(input->text, &error), &error);
    check_list(vops_fixed_polygons_parse(input->text, &error), &error);
    check_list(vops_fixed_boxes_load(save_as(input, "input"), NO_OPTIONS, &error), &error);
}

static void paint_outlines(const VopsAnnotated *frame)
{
    const int width = frame->width ? frame->width : USUAL_SIDE;
    const int height = frame->height ? frame->height : USUAL_SIDE;
    if ((gint64)width * height > MOST_PAINTED)
        return;
    g_auto(VopsLayers) layers;
    vops_layers_init(&layers, width, height, VOPS_U16);
    for (guint i = 0; i < frame->boxes->len; i++) {
        g_auto(VopsDetails) details = vops_annotated_details(frame, i);
        vops_layers_paint(&layers, &details.outline, frame->is_normalised ? width : 1,
                          frame->is_normalised ? height : 1, i + 1);
    }
    g_autoptr(GArray) bounds = vops_layers_bounds(&layers);
    for (guint instance = 1; instance < bounds->len; instance++)
        g_array_unref(vops_layers_trace(&layers, instance,
                                        g_array_index(bounds, VopsRect, instance),
                                        (VopsRect){0, 0, width, height}));
}

/* A stream of the file's own frames must find each one that it can name. */
static void match_own_frames(const VopsAnnotations *annotations, gboolean has_names)
{
    g_autoptr(VopsMatcher) matcher = vops_matcher_new(annotations);
    g_autoptr(GError) warning = NULL;
    GError *error = NULL;
    for (guint i = 0; i < annotations->frames->len; i++) {
        const VopsAnnotated *frame = annotations->frames->pdata[i], *found;
        const VopsStreamFrame own = {has_names ? frame->name : NULL, frame->number,
                                     .pts = frame->time, .stream_time = frame->time, .period = 4e7};
        if (accepted(vops_matcher_find(matcher, VOPS_MATCH_AUTO, &own, &found, &warning, &error),
                     &error))
            g_assert_true(found || !own.name);
    }
    accepted(vops_matcher_finish(matcher, annotations->frames->len, FALSE, &warning, &error),
             &error);
}

static void read_annotations(const char *path, VopsAnnotationFormat format)
{
    const VopsAnnotationParams params = {format, VOPS_BOX_XYWH, .wants_outlines = TRUE};
    GError *error = NULL;
    g_autoptr(VopsAnnotations) annotations =
        vops_annotations_load(path, &params, NO_OPTIONS, &error);
    if (!accepted(annotations != NULL, &error))
        return;
    for (guint i = 0; i < annotations->frames->len; i++) {
        const VopsAnnotated *frame = annotations->frames->pdata[i];
        check_boxes(frame->boxes);
        paint_outlines(frame);
    }
    match_own_frames(annotations, TRUE);
    match_own_frames(annotations, FALSE);
}

static void read_file_as(const Input *input, VopsAnnotationFormat format)
{
    read_annotations(save_as(input, "input"), format);
    read_annotations("input", VOPS_ANNOTATIONS_AUTO);
}

static void fuzz_jsonl(const Input *input)
{
    read_file_as(input, VOPS_ANNOTATIONS_JSONL);
}

static void fuzz_csv(const Input *input)
{
    read_file_as(input, VOPS_ANNOTATIONS_CSV);
}

static void fuzz_mot(const Input *input)
{
    read_file_as(input, VOPS_ANNOTATIONS_MOT);
}

static void fuzz_coco(const Input *input)
{
    read_annotations(save_as(input, "input"), VOPS_ANNOTATIONS_COCO);
}

static void fuzz_voc(const Input *input)
{
    read_file_as(input, VOPS_ANNOTATIONS_VOC);
}

static void fuzz_yolo(const Input *input)
{
    g_mkdir_with_parents("labels", 0700);
    save_as(input, "labels/0.txt");
    read_annotations("labels", VOPS_ANNOTATIONS_YOLO);
}

/* A line of three dashes parts data.yaml from the labels. */
static void fuzz_yolo_set(const Input *input)
{
    g_auto(GStrv) parts = g_strsplit(input->text, "---\n", 2);
    if (g_strv_length(parts) < 2)
        return;
    g_mkdir_with_parents("set/labels", 0700);
    g_file_set_contents_full("set/data.yaml", parts[0], -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    g_file_set_contents_full("set/labels/clip_1.txt", parts[1], -1, G_FILE_SET_CONTENTS_NONE, 0600,
                             NULL);
    read_annotations("set/labels", VOPS_ANNOTATIONS_AUTO);
}

static void fuzz_cvat(const Input *input)
{
    read_file_as(input, VOPS_ANNOTATIONS_CVAT);
}

static void fuzz_labelme(const Input *input)
{
    read_annotations(save_as(input, "input"), VOPS_ANNOTATIONS_LABELME);
}

static void fuzz_runs(const Input *input)
{
    g_autoptr(GArray) runs = vops_runs_decode(input->text);
    if (!runs)
        return;
    g_autofree char *text = vops_runs_encode(runs);
    g_autoptr(GArray) again = vops_runs_decode(text);
    g_assert_cmpmem(again->data, again->len * sizeof(guint32), runs->data,
                    runs->len * sizeof(guint32));
}

const Target box_targets[] = {
    {"box-list", fuzz_box_list}, {"jsonl", fuzz_jsonl},       {"csv", fuzz_csv},
    {"mot", fuzz_mot},           {"coco", fuzz_coco},         {"voc", fuzz_voc},
    {"yolo", fuzz_yolo},         {"yolo-set", fuzz_yolo_set}, {"cvat", fuzz_cvat},
    {"labelme", fuzz_labelme},   {"runs", fuzz_runs},         {0},
};
