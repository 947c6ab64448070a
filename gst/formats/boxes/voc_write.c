/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/voc_write.h"

#include "formats/boxes/classnumbers.h"
#include "formats/boxes/print.h"
#include "model/polygon.h"

static void print_text(GString *out, const char *indent, const char *name, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *escaped = g_markup_escape_text(valid, -1);
    g_string_append_printf(out, "%s<%s>%s</%s>\n", indent, name, escaped, name);
}

/* A parent that holds a number for each of the names, which end with NULL. */
static void print_numbers(GString *out, const char *parent, const char *const *names,
                          const double *values)
{
    g_string_append_printf(out, "    <%s>", parent);
    for (int i = 0; names[i]; i++) {
        g_string_append_printf(out, "<%s>", names[i]);
        vops_print_fixed(
            out, values[i],
            g_str_equal(names[i], "angle") ? VOPS_CONFIDENCE_DECIMALS : VOPS_PIXEL_DECIMALS, "0");
        g_string_append_printf(out, "</%s>", names[i]);
    }
    g_string_append_printf(out, "</%s>\n", parent);
}

static void print_fields(GString *out, const char *indent, const VopsFields *fields,
                         const char *except)
{
    for (VopsField field = {0};
         fields->format == VOPS_FIELDS_VOC && vops_fields_next(fields, &field);)
        if (!g_str_equal(field.name, except))
            g_string_append_printf(out, "%s<%s>%s</%s>\n", indent, field.name, field.value,
                                   field.name);
}

void vops_print_voc_picture(GString *out, const VopsLoggedFrame *frame, const char *file_name)
{
    const char *depth = vops_fields_find(vops_logged_fields(frame), VOPS_FIELDS_VOC, "depth");
    g_string_append(out, "<annotation>\n");
    print_text(out, "  ", "filename", file_name);
    g_string_append_printf(out,
                           "  <size><width>%d</width><height>%d</height><depth>%s</depth></size>\n",
                           frame->width, frame->height, depth ? depth : "3");
    print_fields(out, "  ", vops_logged_fields(frame), "depth");
}

static void print_shapes(GString *out, const VopsDetails *details)
{
    const GPtrArray *polygons = details->outline.polygons;
    for (guint i = 0; polygons && i < polygons->len; i++) {
        const GArray *polygon = polygons->pdata[i];
        g_string_append(out, "    <polygon>");
        for (guint j = 0; j < 2 * polygon->len; j++) {
            const VopsPoint point = g_array_index(polygon, VopsPoint, j / 2);
            g_string_append_printf(out, "<%c%u>", "xy"[j % 2], j / 2 + 1);
            vops_print_fixed(out, j % 2 ? point.y : point.x, VOPS_PIXEL_DECIMALS, "0");
            g_string_append_printf(out, "</%c%u>", "xy"[j % 2], j / 2 + 1);
        }
        g_string_append(out, "</polygon>\n");
    }
    if (details->is_oriented) {
        const VopsTurnedBox box = vops_turned_box_around(details->corners);
        print_numbers(out, "robndbox", (const char *const[]){"cx", "cy", "w", "h", "angle", NULL},
                      (double[]){box.centre.x, box.centre.y, box.width, box.height, box.radians});
    }
}

void vops_print_voc_objects(GString *out, const VopsLoggedFrame *frame, gboolean keeps_shapes)
{
    for (guint i = 0; i < frame->n_boxes; i++) {
        const VopsBox *box = &frame->boxes[i];
        const VopsDetails *details = vops_logged_details(frame, i);
        g_string_append(out, "  <object>\n");
        print_text(out, "    ", "name",
                   box->label ? g_quark_to_string(box->label) : VOPS_UNLABELLED);
        if (isfinite(box->confidence)) {
            vops_print_fixed_after(out, "    <confidence>", box->confidence,
                                   VOPS_CONFIDENCE_DECIMALS);
            g_string_append(out, "</confidence>\n");
        }
        /* Some readers take the first box in the object, so it comes before those of its parts. */
        print_numbers(out, "bndbox", (const char *const[]){"xmin", "ymin", "xmax", "ymax", NULL},
                      (double[]){box->x + frame->origin, box->y + frame->origin,
                                 box->x + box->width, box->y + box->height});
        if (keeps_shapes)
            print_shapes(out, details);
        print_fields(out, "    ", &details->fields, "");
        g_string_append(out, "  </object>\n");
    }
}
