#include "formats/boxes/details_json.h"

#include "util/error.h"

static void add_field(VopsJson *object, const char *name, VopsFieldFormat format,
                      VopsFields *fields)
{
    g_autoptr(GString) value = g_string_new(NULL);
    vops_json_print(value, vops_json_member(object, name));
    vops_fields_add(fields, format, name, value->str);
}

void vops_read_json_fields(VopsJson *object, gboolean (*is_known)(const char *name),
                           VopsFieldFormat format, VopsFields *fields)
{
    for (const char *const *name = vops_json_keys(object); name && *name; name++)
        if (!is_known(*name))
            add_field(object, *name, format, fields);
}

static GArray *read_counts(VopsJson *counts)
{
    if (vops_json_string(counts))
        return vops_runs_decode(vops_json_string(counts));
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(guint32));
    VopsJson *list = vops_json_array(counts);
    for (guint i = 0; i < vops_json_length(list); i++) {
        gint64 run;
        if (!vops_json_integer(vops_json_item(list, i), &run) || run < 0 || run > VOPS_MAX_PIXELS)
            return NULL;
        g_array_append_vals(runs, &(guint32){run}, 1);
    }
    return g_steal_pointer(&runs);
}

static gboolean read_runs(VopsJson *node, VopsOutline *outline, VopsAnnotated *frame,
                          GError **error)
{
    VopsJson *size = vops_json_array(vops_json_member(node, "size"));
    gint64 height, width;
    if (vops_json_length(size) != 2 || !vops_json_integer(vops_json_item(size, 0), &height) ||
        !vops_json_integer(vops_json_item(size, 1), &width) || MIN(width, height) < 1 ||
        MAX(width, height) > VOPS_MAX_SIDE || width * height > VOPS_MAX_PIXELS)
        return VOPS_FILE_FAIL(error,
                              "the mask's \"size\" is not a height and a width within the limits "
                              "of %d a side and %d pixels",
                              VOPS_MAX_SIDE, VOPS_MAX_PIXELS);
    outline->height = (int)height;
    if (frame->width == 0) {
        frame->width = (int)width;
        frame->height = (int)height;
    }
    if (frame->width != width || frame->height != height)
        return VOPS_FILE_FAIL(error, "the mask is %dx%d, but its picture is %dx%d", (int)width,
                              (int)height, frame->width, frame->height);
    outline->runs = read_counts(vops_json_member(node, "counts"));
    gint64 covered = 0;
    for (guint i = 0; outline->runs && i < outline->runs->len; i++)
        covered += g_array_index(outline->runs, guint32, i);
    return covered == width * height ||
           VOPS_FILE_FAIL(error, "the mask's \"counts\" are damaged: they do not cover its size");
}

/* NULL unless the node is a list of numbers whose length is a multiple of the group. */
static GArray *read_numbers(VopsJson *list, guint group)
{
    const guint count = vops_json_length(list);
    if (!vops_json_array(list) || count % group != 0)
        return NULL;
    g_autoptr(GArray) numbers = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(double)), count);
    for (guint i = 0; i < count; i++)
        if (!vops_json_number(vops_json_item(list, i), &g_array_index(numbers, double, i)))
            return NULL;
    return g_steal_pointer(&numbers);
}

static gboolean read_polygon(VopsJson *list, VopsDetails *details, GError **error)
{
    g_autoptr(GArray) numbers = read_numbers(list, 2);
    if (!numbers)
        return VOPS_FILE_FAIL(error, "a polygon is not a list of pairs of numbers");
    vops_details_add_polygon(details, (const VopsPoint *)numbers->data, numbers->len / 2);
    return TRUE;
}

gboolean vops_read_json_outline(VopsJson *node, VopsAnnotated *frame, VopsDetails *details,
                                GError **error)
{
    if (node && !vops_json_array(node))
        return read_runs(node, &details->outline, frame, error);
    if (vops_json_length(node) > 0 && !vops_json_array(vops_json_item(node, 0)))
        return read_polygon(node, details, error);
    for (guint i = 0; i < vops_json_length(node); i++)
        if (!read_polygon(vops_json_item(node, i), details, error))
            return FALSE;
    return TRUE;
}

gboolean vops_read_jsonl_details(G_GNUC_UNUSED VopsAnnotations *annotations, VopsAnnotated *frame,
                                 VopsJson *object, gboolean (*is_known)(const char *name),
                                 G_GNUC_UNUSED VopsBox *box, VopsDetails *details, GError **error)
{
    for (const char *const *name = vops_json_keys(object); name && *name; name++)
        if (!is_known(*name) && !g_str_equal(*name, "segmentation"))
            add_field(object, *name, VOPS_FIELDS_JSONL, &details->fields);
    return vops_read_json_outline(vops_json_member(object, "segmentation"), frame, details, error);
}
