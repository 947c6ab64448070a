/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A target that moves the shapes of any annotation file, writes them in every format, and requires
 * that what was written opens again. */
#include <glib/gstdio.h>

#include "formats/boxes/writer.h"
#include "fuzz.h"

enum {
    SIDE = 16,
    MOST_FRAMES = 2,
};

static const VopsMatrix matrices[] = {
    {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
    {{{-0.8, 0.6, 12}, {0.6, 0.8, -3}, {0, 0, 1}}},
    {{{1, 0.1, 0}, {0, 1, 2}, {-0.1, 0.01, 1}}}, /* its horizon crosses the frame */
};

static void check_packing(const VopsDetails *details)
{
    g_autofree guint8 *packed = vops_details_pack(details);
    g_auto(VopsDetails) again = vops_details_unpack(packed);
    g_assert_cmpmem(again.fields.text, again.fields.size, details->fields.text,
                    details->fields.size);
    for (guint i = 0; details->keypoints && i < details->keypoints->len; i++)
        g_assert_true(g_array_index(again.keypoints, VopsKeypoint, i).x ==
                      g_array_index(details->keypoints, VopsKeypoint, i).x);
}

static gboolean write_frame(VopsBoxWriter *writer, const VopsAnnotations *annotations, guint place,
                            const VopsMatrix *matrix, GError **error)
{
    const VopsAnnotated *source = annotations->frames->pdata[place];
    const VopsRect window = {0, 0, SIDE, SIDE};
    const VopsPoint scale = source->is_normalised ? (VopsPoint){SIDE, SIDE} : (VopsPoint){1, 1};
    g_autoptr(GArray) boxes = g_array_copy(source->boxes);
    g_autoptr(GPtrArray) moved = g_ptr_array_new_with_free_func((GDestroyNotify)vops_shapes_unref);
    g_auto(VopsLayers) layers;
    vops_layers_init(&layers, SIDE, SIDE, VOPS_U16);
    vops_layers_add(&layers);
    for (guint i = 0; i < boxes->len; i++) {
        VopsBox *box = &g_array_index(boxes, VopsBox, i);
        g_auto(VopsDetails) details = vops_annotated_details(source, i);
        check_packing(&details);
        if (details.outline.runs && source->width == SIDE && source->height == SIDE)
            vops_layers_paint(&layers, &details.outline, 1, 1, box->instance = i + 1);
        g_autoptr(VopsShapes) shapes =
            vops_shapes_new(&details, scale, annotations->info, box->label);
        g_ptr_array_add(moved, vops_shapes_move(shapes, matrix, window));
    }
    g_autoptr(GArray) bounds = vops_layers_bounds(&layers);
    const VopsLoggedFrame frame = {
        .place = place,
        .number = place,
        .width = SIDE,
        .height = SIDE,
        .boxes = (const VopsBox *)boxes->data,
        .shapes = (const VopsShapes *const *)moved->pdata,
        .n_boxes = boxes->len,
        .picture = &(VopsPictureInfo){annotations->info, source->fields, source->boxes},
        .masks = {layers, window, bounds},
    };
    return vops_box_writer_write(writer, &frame, error);
}

static void remove_output(void)
{
    g_autoptr(GDir) folder = g_dir_open("output", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename("output", name, NULL);
        g_remove(path);
    }
    g_remove("output");
}

static void write_and_read(const VopsAnnotations *annotations, VopsOutputFormat format,
                           gsize choice)
{
    remove_output();
    const VopsBoxWriterParams params = {format, choice % 4 ? VOPS_SHAPES_KEEP : VOPS_SHAPES_AUTO,
                                        .picture_names = "{frame}.jpg"};
    GError *error = NULL;
    VopsBoxWriter *writer = vops_box_writer_open("output", &params, &error);
    g_assert_no_error(error);
    gboolean is_written = TRUE;
    for (guint i = 0; is_written && i < MIN(annotations->frames->len, MOST_FRAMES); i++)
        is_written = write_frame(writer, annotations, i, &matrices[choice % 3], &error);
    is_written = accepted(is_written && vops_box_writer_flush(writer, TRUE, &error), &error);
    g_autofree char *losses = vops_box_writer_take_losses(writer);
    g_assert_true(!losses || g_utf8_validate(losses, -1, NULL));
    vops_box_writer_free(writer);
    /* YOLO's reader refuses a confidence of 2 or more, and the other formats allow one. */
    if (!is_written || format == VOPS_OUTPUT_YOLO)
        return;
    g_autoptr(VopsAnnotations) again = vops_annotations_load(
        "output", &(VopsAnnotationParams){.wants_outlines = TRUE}, NO_OPTIONS, &error);
    g_assert_no_error(error);
    g_assert_nonnull(again);
}

static void fuzz_writers(const Input *input)
{
    static const VopsOutputFormat formats[] = {VOPS_OUTPUT_JSONL, VOPS_OUTPUT_COCO,
                                               VOPS_OUTPUT_YOLO, VOPS_OUTPUT_VOC};
    GError *error = NULL;
    g_autoptr(VopsAnnotations) annotations =
        vops_annotations_load(save_as(input, "input"),
                              &(VopsAnnotationParams){.wants_outlines = TRUE}, NO_OPTIONS, &error);
    if (accepted(annotations != NULL, &error))
        write_and_read(annotations, formats[input->size / 12 % G_N_ELEMENTS(formats)], input->size);
}

const Target writer_targets[] = {{"writers", fuzz_writers}, {0}};
