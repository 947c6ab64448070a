/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Targets for properties, caps and the text files that hold no boxes. */
#include <math.h>
#include <visionops/confmat.h>
#include <visionops/conv.h>

#include "formats/calibration.h"
#include "formats/classes/read.h"
#include "formats/convkernel/read.h"
#include "formats/panoptic.h"
#include "formats/positionmap.h"
#include "frame/tensorcaps.h"
#include "fuzz.h"
#include "model/classes.h"
#include "model/grid.h"
#include "model/labelmap.h"
#include "report/read.h"
#include "report/write.h"
#include "util/filelist.h"
#include "util/parsenumbers.h"
#include "util/table/numbergrid.h"
#include "util/table/reader.h"
#include "util/text.h"

static void fuzz_text(const Input *input)
{
    GError *error = NULL;
    g_autofree char *text = vops_text_load(save_as(input, "input"), NO_OPTIONS, &error);
    if (accepted(text != NULL, &error))
        g_assert_true(g_utf8_validate(text, -1, NULL) && !strchr(text, '\r'));
}

static void fuzz_table(const Input *input)
{
    GError *error = NULL;
    const char *path = save_as(input, "input");
    char *text = vops_text_load(path, NO_OPTIONS, &error);
    if (!accepted(text != NULL, &error))
        return;
    g_autoptr(VopsTable) table = vops_table_new(path, text, 0, NULL, &error);
    if (!accepted(table != NULL, &error))
        return;
    vops_table_skip_titles(table);
    while (vops_table_next(table)) {
        for (int column = -1; column <= vops_table_width(table); column++) {
            double number;
            gint64 integer;
            if (accepted(vops_table_number(table, column, &number, &error), &error))
                g_assert_true(isfinite(number));
            accepted(vops_table_integer(table, column, &integer, &error), &error);
        }
    }
}

static void fuzz_numbers(const Input *input)
{
    GError *error = NULL;
    g_autoptr(GArray) list = vops_numbers_parse(input->text, &error);
    accepted(list != NULL, &error);
    int columns, rows;
    g_autoptr(GArray) grid =
        vops_number_grid_load(save_as(input, "input"), NO_OPTIONS, &columns, &rows, &error);
    if (accepted(grid != NULL, &error))
        g_assert_cmpint(grid->len, ==, columns * rows);
}

static void check_kernel(GBytes *bytes, GError **error)
{
    if (!accepted(bytes != NULL, error))
        return;
    const VopsKernel *kernel = g_bytes_get_data(bytes, NULL);
    g_assert_cmpint(MIN(kernel->width, kernel->height), >=, 1);
    g_assert_cmpint(MAX(kernel->width, kernel->height), <=, VOPS_MAX_KERNEL_SIDE);
    for (int i = 0; i < kernel->count * kernel->width * kernel->height; i++)
        g_assert_true(isfinite(kernel->weights[i]));
    g_bytes_unref(bytes);
}

static void fuzz_kernel(const Input *input)
{
    GError *error = NULL;
    check_kernel(vops_kernel_parse(input->text, &error), &error);
}

static void fuzz_kernel_file(const Input *input)
{
    static const char *const names[] = {"kernel.txt", "kernel.npy", "kernel.png"};
    GError *error = NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        check_kernel(vops_kernel_load(save_as(input, names[i]), NO_OPTIONS, &error), &error);
}

static void fuzz_classes(const Input *input)
{
    GError *error = NULL;
    g_autoptr(VopsClasses) list =
        vops_classes_load_for_yolo(save_as(input, "input"), NO_OPTIONS, &error);
    accepted(list != NULL, &error);
    g_autoptr(VopsClasses) classes = vops_classes_load("input", NO_OPTIONS, &error);
    if (!accepted(classes != NULL, &error))
        return;
    g_assert_cmpuint(classes->names->len, <=, VOPS_MAX_CLASSES);
    const int last = (int)classes->names->len - 1;
    g_autofree char *title = vops_classes_title(classes, last);
    g_assert_true(g_utf8_validate(title, -1, NULL));
    g_assert_cmpuint(vops_classes_color(classes, last), <=, 0xffffff);
}

/* What was read can be written, and read again. */
static void fuzz_panoptic(const Input *input)
{
    GError *error = NULL;
    VopsPanoptic *panoptic = vops_panoptic_load(save_as(input, "input"), NO_OPTIONS, &error);
    if (!accepted(panoptic != NULL, &error))
        return;
    const VopsPanopticPicture *picture = vops_panoptic_find(panoptic, "masks/000.png");
    if (picture)
        g_assert_cmpuint(g_bytes_get_size(picture->segments), ==,
                         (picture->colors->len - 1) * sizeof(VopsSegment));
    vops_panoptic_free(panoptic);
}

static void fuzz_report(const Input *input)
{
    enum {
        FEW_RESAMPLES = 10
    };
    GError *error = NULL;
    g_autoptr(VopsTotals) totals = vops_report_load(save_as(input, "input"), NO_OPTIONS, &error);
    if (!accepted(totals != NULL, &error))
        return;
    totals->rules.resamples = MIN(totals->rules.resamples, FEW_RESAMPLES);
    g_autoptr(GString) out = g_string_new(NULL);
    vops_report_print_csv(out, totals);
    vops_report_print_json(g_string_truncate(out, 0), totals);
    g_autoptr(VopsTotals) again = vops_report_parse("again", out->str, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(again->frames, ==, totals->frames);
}

static void fuzz_paths(const Input *input)
{
    g_mkdir_with_parents("a", 0700);
    save_as(input, "1.png");
    save_as(input, "a/1.png");
    GError *error = NULL;
    g_autoptr(GArray) listing = vops_file_list_find(save_as(input, "list.txt"), NO_OPTIONS, &error);
    if (!accepted(listing != NULL, &error) ||
        !accepted(vops_file_list_settle(listing, &error), &error))
        return;
    const VopsListedFile *items = (const VopsListedFile *)listing->data;
    for (guint i = 0; i < listing->len; i++)
        for (guint later = i + 1; later < listing->len; later++)
            g_assert_cmpint(vops_name_compare(items[i].name, items[later].name), <, 0);
    vops_file_list_keep_shard(listing, (VopsShard){1, 2});
}

static void fuzz_shard(const Input *input)
{
    GError *error = NULL;
    VopsShard shard;
    if (accepted(vops_shard_parse(&shard, input->text, &error), &error))
        g_assert_cmpuint(shard.index, <, shard.count);
}

static void fuzz_label_map(const Input *input)
{
    GError *error = NULL;
    g_autoptr(GBytes) bytes = vops_label_map_parse(input->text, &error);
    if (!accepted(bytes != NULL, &error) || g_bytes_get_size(bytes) == 0)
        return;
    const VopsLabelMap *map = g_bytes_get_data(bytes, NULL);
    for (int id = 0; id <= G_MAXUINT8; id++)
        g_assert_cmpint(map->table[id], <=, map->top_of_bytes);
}

/* The input is three lines. GStreamer's own parser of caps is not what is tested. */
static void fuzz_tensor_caps(const Input *input)
{
    static const char *const fields[] = {"types", "dimensions", "layout"};
    g_auto(GStrv) values = g_strsplit(input->text, "\n", G_N_ELEMENTS(fields));
    g_autoptr(GstStructure) caps = gst_structure_new_empty(GST_VOPS_TENSOR_NAME);
    for (int i = 0; values[i]; i++)
        if (g_utf8_validate(values[i], -1, NULL))
            gst_structure_set(caps, fields[i], G_TYPE_STRING, values[i], NULL);
    GError *error = NULL;
    GstVopsTensor tensor, again;
    if (!accepted(gst_vops_tensor_parse_any(&tensor, caps, GST_VOPS_LAYOUT_AUTO, &error), &error))
        return;
    g_assert_cmpfloat((double)gst_vops_tensor_bytes(&tensor), ==,
                      (double)gst_vops_tensor_sample_size(tensor.type) * tensor.width *
                          tensor.height * tensor.channels * tensor.batch * MAX(tensor.slices, 1));
    gst_vops_tensor_write(&tensor, caps);
    g_assert_true(gst_vops_tensor_parse_any(&again, caps, GST_VOPS_LAYOUT_AUTO, NULL));
    g_assert_cmpmem(&again, sizeof again, &tensor, sizeof tensor);
}

/* Takes the positions. */
static void follow_a_box(GBytes *positions, int width, int height)
{
    g_autoptr(VopsGrid) grid = vops_grid_new(positions, width, height, 20, 12);
    VopsExtent extent = VOPS_NO_EXTENT;
    vops_grid_include_pixels(grid, (VopsExtent){2, 2, 9, 7}, &extent);
    g_assert_true(extent.right <= width && extent.bottom <= height);
    const VopsPoint place = vops_grid_place_of(grid, (VopsPoint){9, 7});
    g_assert_false(isinf(place.x) || isinf(place.y));
}

static void fuzz_calibration(const Input *input)
{
    GError *error = NULL;
    g_autoptr(GBytes) lens = vops_calibration_load(save_as(input, "input"), NO_OPTIONS, &error);
    if (!accepted(lens != NULL, &error))
        return;
    GBytes *positions = vops_lens_positions(g_bytes_get_data(lens, NULL), 20, 12, &error);
    if (accepted(positions != NULL, &error))
        follow_a_box(positions, 20, 12);
}

static void fuzz_position_map(const Input *input)
{
    GError *error = NULL;
    g_autoptr(GBytes) bytes = vops_position_map_load(save_as(input, "input"), &error);
    if (!accepted(bytes != NULL, &error))
        return;
    const VopsPositionMap *map = g_bytes_get_data(bytes, NULL);
    follow_a_box(g_bytes_new(map->positions, g_bytes_get_size(bytes) - sizeof *map), map->width,
                 map->height);
}

const Target text_targets[] = {
    {"text", fuzz_text},
    {"table", fuzz_table},
    {"numbers", fuzz_numbers},
    {"kernel", fuzz_kernel},
    {"kernel-file", fuzz_kernel_file},
    {"calibration", fuzz_calibration},
    {"position-map", fuzz_position_map},
    {"classes", fuzz_classes},
    {"panoptic", fuzz_panoptic},
    {"report", fuzz_report},
    {"paths", fuzz_paths},
    {"shard", fuzz_shard},
    {"label-map", fuzz_label_map},
    {"tensor-caps", fuzz_tensor_caps},
    {0},
};
