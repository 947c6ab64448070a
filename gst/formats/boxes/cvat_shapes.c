/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/cvat_shapes.h"

#include "formats/boxes/drawn.h"
#include "formats/boxes/fields.h"

static const char *const cuboid_keys[] = {"xtl1", "ytl1", "xbl1", "ybl1", "xtr1", "ytr1",
                                          "xbr1", "ybr1", "xtl2", "ytl2", "xbl2", "ybl2",
                                          "xtr2", "ytr2", "xbr2", "ybr2", NULL};

gboolean vops_cvat_is_geometry(const char *key)
{
    static const char *const keys[] = {"xtl", "ytl",   "xbr",    "ybr",    "rotation", "cx",
                                       "cy",  "rx",    "ry",     "points", "rle",      "left",
                                       "top", "width", "height", NULL};
    return g_strv_contains(keys, key) || g_strv_contains(cuboid_keys, key);
}

gboolean vops_cvat_number(const VopsXmlElement *element, const char *key, double *value,
                          GError **error)
{
    const char *text = vops_xml_attribute(element, key);
    return (text && vops_text_to_number(text, value)) ||
           VOPS_FILE_FAIL(error, "<%s> must have a number in its attribute %s", element->name, key);
}

static gboolean read_numbers(const VopsXmlElement *element, const char *const *keys, double *values,
                             GError **error)
{
    for (int i = 0; keys[i]; i++)
        if (!vops_cvat_number(element, keys[i], &values[i], error))
            return FALSE;
    return TRUE;
}

GArray *vops_cvat_points(const VopsXmlElement *element, GError **error)
{
    const char *text = vops_xml_attribute(element, "points");
    g_auto(GStrv) pairs = g_strsplit(text ? text : "", ";", -1);
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(VopsPoint));
    for (char **pair = pairs; *pair; pair++) {
        g_auto(GStrv) numbers = g_strsplit(*pair, ",", 3);
        VopsPoint point;
        if (g_strv_length(numbers) != 2 || !vops_text_to_number(g_strstrip(numbers[0]), &point.x) ||
            !vops_text_to_number(g_strstrip(numbers[1]), &point.y))
            break;
        g_array_append_val(points, point);
    }
    if (points->len > 0 && points->len == g_strv_length(pairs))
        return g_steal_pointer(&points);
    (void)VOPS_FILE_FAIL(error, "<%s> must have points such as \"1,2;3,4\"", element->name);
    return NULL;
}

static gboolean read_rotation(const VopsXmlElement *element, double *degrees, GError **error)
{
    *degrees = 0;
    return !vops_xml_attribute(element, "rotation") ||
           vops_cvat_number(element, "rotation", degrees, error);
}

static gboolean read_box(const VopsXmlElement *element, VopsBox *box, VopsDetails *details,
                         GError **error)
{
    double sides[4], degrees;
    if (!read_numbers(element, (const char *const[]){"xtl", "ytl", "xbr", "ybr", NULL}, sides,
                      error) ||
        !read_rotation(element, &degrees, error))
        return FALSE;
    vops_box_set_sides(box, sides);
    if (!vops_box_resolve(box, VOPS_BOX_XYXY, error))
        return FALSE;
    if (degrees != 0)
        vops_details_set_turned_box(details, box, degrees);
    return TRUE;
}

static gboolean read_ellipse(const VopsXmlElement *element, VopsDetails *details, GError **error)
{
    double values[4], degrees;
    if (!read_numbers(element, (const char *const[]){"cx", "cy", "rx", "ry", NULL}, values,
                      error) ||
        !read_rotation(element, &degrees, error))
        return FALSE;
    vops_drawn_ellipse(details, (VopsPoint){values[0], values[1]},
                       (VopsPoint){values[2], values[3]}, fmod(degrees, 360));
    return TRUE;
}

/* The runs go along the rows of the patch, and begin outside the object. */
static gboolean read_mask(const VopsXmlElement *element, const VopsAnnotated *frame,
                          VopsDetails *details, GError **error)
{
    double sides[4];
    VopsRect patch;
    if (!read_numbers(element, (const char *const[]){"left", "top", "width", "height", NULL}, sides,
                      error) ||
        !vops_drawn_check_patch(frame, sides, &patch, error))
        return FALSE;
    const char *text = vops_xml_attribute(element, "rle");
    g_auto(GStrv) runs = g_strsplit(text ? text : "", ",", -1);
    const gint64 size = (gint64)patch.width * patch.height;
    g_autoptr(GByteArray) pixels = g_byte_array_new();
    gint64 covered = 0, run;
    int i = 0;
    for (; runs[i] &&
           g_ascii_string_to_signed(g_strstrip(runs[i]), 10, 0, size - covered, &run, NULL);
         i++) {
        g_byte_array_set_size(pixels, (guint)(covered + run));
        if (run > 0)
            memset(pixels->data + covered, i % 2, run);
        covered += run;
    }
    if (runs[i] || covered != size)
        return VOPS_FILE_FAIL(error,
                              "the mask's rle is damaged: it does not cover its %dx%d pixels",
                              patch.width, patch.height);
    vops_drawn_mask(details, frame, patch, pixels->data);
    return TRUE;
}

static void add_keypoints(const VopsPoint *points, guint count, VopsDetails *details)
{
    for (guint i = 0; i < count; i++)
        vops_details_add_keypoint(details,
                                  (VopsKeypoint){points[i].x, points[i].y, VOPS_KEYPOINT_VISIBLE});
}

static gboolean read_cuboid(const VopsXmlElement *element, VopsDetails *details, GError **error)
{
    double values[16];
    if (!read_numbers(element, cuboid_keys, values, error))
        return FALSE;
    for (const double *corner = values; corner < values + 16; corner += 2)
        add_keypoints(&(VopsPoint){corner[0], corner[1]}, 1, details);
    return TRUE;
}

static gboolean read_points(const VopsXmlElement *element, VopsDetails *details, GError **error)
{
    g_autoptr(GArray) points = vops_cvat_points(element, error);
    if (!points)
        return FALSE;
    if (g_str_equal(element->name, "polygon"))
        vops_details_add_polygon(details, (const VopsPoint *)points->data, points->len);
    else
        add_keypoints((const VopsPoint *)points->data, points->len, details);
    return TRUE;
}

static gboolean read_geometry(const VopsXmlElement *element, const VopsAnnotated *frame,
                              VopsBox *box, VopsDetails *details, GError **error)
{
    const char *name = element->name;
    if (g_str_equal(name, "box"))
        return read_box(element, box, details, error);
    if (g_str_equal(name, "ellipse"))
        return read_ellipse(element, details, error);
    if (g_str_equal(name, "mask"))
        return read_mask(element, frame, details, error);
    if (g_str_equal(name, "cuboid"))
        return read_cuboid(element, details, error);
    if (vops_text_is_named(name, "polygon|polyline|points"))
        return read_points(element, details, error);
    return VOPS_FILE_FAIL(error, "<%s> is not one of CVAT's shapes", name);
}

gboolean vops_cvat_read_shape(const VopsXmlElement *element, const VopsAnnotated *frame,
                              VopsBox *box, VopsDetails *details, GError **error)
{
    if (!read_geometry(element, frame, box, details, error))
        return FALSE;
    vops_details_enclose(details, box);
    return TRUE;
}
