/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One picture's PASCAL VOC XML, with what CVAT, Roboflow and roLabelImg add to it. */
#include "formats/boxes/fields.h"
#include "formats/boxes/readers.h"
#include "util/xml.h"

#define OBJECT "/annotation/object"

static const char *const side_names[] = {"xmin", "ymin", "xmax", "ymax", NULL};
static const char *const turned_names[] = {"cx", "cy", "w", "h", "angle", NULL};

typedef struct Reader {
    VopsAnnotations *annotations;
    VopsAnnotated *frame;

    /* The present object. NaN stands for a number that has not come. */
    VopsBox box;
    VopsDetails details;
    double sides[4], turned[5]; /* in the order of the names above */
    double degrees;
    GArray *polygon; /* of double: x, y, x, y and so on */
    char *attribute; /* the name of CVAT's present <attribute> */
} Reader;

static gboolean is_at(const VopsXmlElement *element, const char *path)
{
    return g_ascii_strcasecmp(element->path, path) == 0;
}

static gboolean is_child_of(const VopsXmlElement *element, const char *parent)
{
    const gsize length = strlen(element->path) - strlen(element->name) - 1;
    return length == strlen(parent) && g_ascii_strncasecmp(element->path, parent, length) == 0;
}

static gboolean start_element(gpointer data, const VopsXmlElement *element, GError **error)
{
    Reader *reader = data;
    if (element->depth == 1 && !is_at(element, "/annotation"))
        return VOPS_FILE_FAIL(
            error, "it is not VOC XML: it begins with <%s>, not <annotation>%s", element->name,
            is_at(element, "/annotations")
                ? "; for CVAT's XML, name the file itself, with format=auto or cvat"
                : "");
    if (is_at(element, OBJECT)) {
        reader->box = VOPS_BARE_BOX;
        reader->degrees = 0;
        vops_details_clear(&reader->details);
        for (int i = 0; i < 5; i++)
            reader->sides[i % 4] = reader->turned[i] = NAN;
    }
    return TRUE;
}

/* Tools write the decimal mark of their user's locale. */
static gboolean to_number(const char *text, double *value)
{
    return vops_text_to_number(text, value) ||
           vops_dialect_number(&(VopsDialect){.separator = ';'}, text, value) ==
               VOPS_SPELLING_NUMBER;
}

static gboolean read_number(const VopsXmlElement *element, double *value, GError **error)
{
    return to_number(element->text, value) ||
           VOPS_FILE_FAIL(error, "\"%s\" in <%s> is not a number", element->text, element->name);
}

static gboolean read_named_number(const VopsXmlElement *element, const char *const *names,
                                  double *values, GError **error)
{
    for (int i = 0; names[i]; i++)
        if (g_ascii_strcasecmp(element->name, names[i]) == 0)
            return read_number(element, &values[i], error);
    return TRUE;
}

static gboolean read_sides(Reader *reader, GError **error)
{
    for (int side = 0; side < 4; side++)
        if (isnan(reader->sides[side]))
            return VOPS_FILE_FAIL(error, "the object has no <bndbox> with <%s>", side_names[side]);
    vops_box_set_sides(&reader->box, reader->sides);
    vops_annotations_shift_origin(reader->annotations, &reader->box);
    return vops_box_resolve(&reader->box, VOPS_BOX_XYXY, error);
}

static gboolean end_object(Reader *reader, GError **error)
{
    const double *turned = reader->turned;
    VopsBox *box = &reader->box;
    if (!isnan(turned[0] + turned[1] + turned[2] + turned[3] + turned[4])) {
        reader->degrees = fmod(turned[4], 2 * G_PI) * 180 / G_PI;
        vops_box_set_sides(box, turned);
        if (!vops_box_resolve(box, VOPS_BOX_CENTRED, error))
            return FALSE;
    } else if (isnan(reader->sides[0]) && reader->details.outline.polygons) {
        vops_details_enclose(&reader->details, box);
    } else if (!read_sides(reader, error)) {
        return FALSE;
    }
    if (reader->degrees != 0 || !isnan(turned[4])) {
        vops_details_set_turned_box(&reader->details, box, reader->degrees);
        vops_details_enclose(&reader->details, box);
    }
    return vops_annotations_add(reader->annotations, reader->frame, *box, VOPS_BOX_XYWH,
                                &reader->details, error);
}

/* Roboflow's polygon is <x1>, <y1>, <x2> and so on. */
static gboolean read_corner(Reader *reader, const VopsXmlElement *element, GError **error)
{
    const guint place = reader->polygon->len;
    if (element->name[0] != "xy"[place % 2] || !g_ascii_isdigit(element->name[1]))
        return TRUE;
    g_array_set_size(reader->polygon, place + 1);
    return read_number(element, &g_array_index(reader->polygon, double, place), error);
}

static gboolean read_attribute(Reader *reader, const VopsXmlElement *element, GError **error)
{
    if (g_str_equal(element->name, "name")) {
        g_free(reader->attribute);
        reader->attribute = g_strdup(element->text);
    } else if (g_str_equal(element->name, "value")) {
        if (g_strcmp0(reader->attribute, "track_id") == 0)
            g_ascii_string_to_signed(element->text, 10, 0, G_MAXINT64, &reader->box.id, NULL);
        if (g_strcmp0(reader->attribute, "rotation") == 0)
            return read_number(element, &reader->degrees, error);
    }
    return TRUE;
}

/* A rotation that has been applied is carried as 0. */
static void carry_attributes(Reader *reader, const VopsXmlElement *element)
{
    g_autoptr(GRegex) rotation = g_regex_new("(<name>rotation</name><value>)[^<]*", 0, 0, NULL);
    g_autofree char *content =
        g_regex_replace(rotation, element->content, -1, 0, "\\g<1>0.0", 0, NULL);
    vops_fields_add(&reader->details.fields, VOPS_FIELDS_VOC, element->name,
                    content ? content : "");
}

static void read_object_part(Reader *reader, const VopsXmlElement *element)
{
    double number;
    if (is_at(element, OBJECT "/name")) {
        reader->box.label = vops_box_label(element->text);
    } else if (is_at(element, OBJECT "/confidence")) {
        reader->box.confidence = to_number(element->text, &number) ? number : NAN;
    } else if (reader->polygon->len >= 2) {
        vops_details_add_polygon(&reader->details, (const VopsPoint *)reader->polygon->data,
                                 reader->polygon->len / 2);
    } else if (is_at(element, OBJECT "/attributes") && reader->degrees != 0) {
        carry_attributes(reader, element);
    } else if (!vops_text_is_named(element->name, "bndbox|robndbox")) {
        vops_fields_add(&reader->details.fields, VOPS_FIELDS_VOC, element->name, element->content);
    }
    g_array_set_size(reader->polygon, 0);
}

static void read_picture_part(Reader *reader, const VopsXmlElement *element)
{
    double number;
    const gboolean is_side = to_number(element->text, &number) && number >= 1 && number <= G_MAXINT;
    if (is_at(element, "/annotation/filename") && *element->text)
        vops_frame_index_add_alias(reader->annotations->index, reader->frame, element->text);
    else if (is_at(element, "/annotation/size/width") && is_side)
        reader->frame->width = (int)number;
    else if (is_at(element, "/annotation/size/height") && is_side)
        reader->frame->height = (int)number;
    else if (is_at(element, "/annotation/size/depth") && is_side)
        vops_fields_add(&reader->frame->fields, VOPS_FIELDS_VOC, "depth", element->text);
    else if (element->depth == 2 && !vops_text_is_named(element->name, "filename|path|size"))
        vops_fields_add(&reader->frame->fields, VOPS_FIELDS_VOC, element->name, element->content);
}

static gboolean end_element(gpointer data, const VopsXmlElement *element, GError **error)
{
    Reader *reader = data;
    if (is_at(element, OBJECT))
        return end_object(reader, error);
    if (is_child_of(element, OBJECT "/bndbox"))
        return read_named_number(element, side_names, reader->sides, error);
    if (is_child_of(element, OBJECT "/robndbox"))
        return read_named_number(element, turned_names, reader->turned, error);
    if (is_child_of(element, OBJECT "/polygon"))
        return read_corner(reader, element, error);
    if (is_child_of(element, OBJECT "/attributes/attribute"))
        return read_attribute(reader, element, error);
    (is_child_of(element, OBJECT) ? read_object_part : read_picture_part)(reader, element);
    return TRUE;
}

gboolean vops_read_voc(VopsAnnotations *annotations, VopsAnnotated *frame, const char *path,
                       const char *text, GError **error)
{
    static const VopsXmlReader callbacks = {start_element, end_element, .content_depth = 2};
    Reader reader = {annotations, frame, .polygon = g_array_new(FALSE, FALSE, sizeof(double))};
    /* A folder of pictures with no objects has no use for an origin, but may be given one. */
    annotations->has_used_origin = TRUE;
    const gboolean is_read = vops_xml_read(path, text, &callbacks, &reader, error);
    vops_details_clear(&reader.details);
    g_array_unref(reader.polygon);
    g_free(reader.attribute);
    return is_read;
}
