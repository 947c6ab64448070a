/* One picture's PASCAL VOC XML, with Roboflow's polygons and the oriented boxes of roLabelImg and
 * CVAT. */
#include "formats/boxes/fields.h"
#include "formats/boxes/readers.h"
#include "util/error.h"
#include "util/table/sniff.h"
#include "util/text.h"

static const char *const side_names[] = {"xmin", "ymin", "xmax", "ymax"};
static const char *const turned_names[] = {"cx", "cy", "w", "h", "angle"};

/* The writer makes these elements anew. The others are carried as fields. */
static const char *const known_in_picture[] = {"filename", "path", "size", "object", NULL};
static const char *const known_in_object[] = {"name", "bndbox", "confidence", "robndbox", NULL};

typedef struct Reader {
    VopsAnnotations *annotations;
    VopsAnnotated *frame;
    GString *path; /* of the open elements, as in "/annotation/object/name" */
    GString *text; /* of the innermost one */
    int depth;
    VopsBox box;      /* of the present object, */
    double sides[4];  /* with NaN for those that have not come */
    double turned[5]; /* likewise for <robndbox> */
    GArray *polygon;  /* of double */
    double rotation;  /* CVAT's, in degrees */
    gboolean is_in_rotation;
    VopsDetails details;
    GString *field; /* the XML inside the present child of the picture or of the object */
} Reader;

static gboolean is_at(const Reader *reader, const char *path)
{
    return g_ascii_strcasecmp(reader->path->str, path) == 0;
}

static void begin_object(Reader *reader)
{
    reader->box = VOPS_BARE_BOX;
    for (int side = 0; side < 4; side++)
        reader->sides[side] = NAN;
    for (int i = 0; i < 5; i++)
        reader->turned[i] = NAN;
    reader->rotation = 0;
    vops_details_clear(&reader->details);
}

static gboolean is_at_field(const Reader *reader)
{
    const char object[] = "/annotation/object/";
    const gboolean is_in_object =
        g_ascii_strncasecmp(reader->path->str, object, strlen(object)) == 0;
    return reader->depth == (is_in_object ? 3 : 2);
}

static void open_in_field(Reader *reader, const char *name, const char **attributes,
                          const char **values)
{
    if (is_at_field(reader)) {
        g_string_truncate(reader->field, 0);
        g_array_set_size(reader->polygon, 0);
        return;
    }
    g_string_append_printf(reader->field, "<%s", name);
    for (; *attributes; attributes++, values++) {
        g_autofree char *attribute = g_markup_printf_escaped(" %s=\"%s\"", *attributes, *values);
        g_string_append(reader->field, attribute);
    }
    g_string_append_c(reader->field, '>');
}

static void start_element(G_GNUC_UNUSED GMarkupParseContext *context, const char *name,
                          const char **attributes, const char **values, gpointer data,
                          GError **error)
{
    Reader *reader = data;
    g_string_append_printf(reader->path, "/%s", name);
    g_string_truncate(reader->text, 0);
    if (++reader->depth > VOPS_MAX_NESTING) {
        (void)VOPS_FILE_FAIL(error, "the XML is nested deeper than the limit of %d levels",
                             VOPS_MAX_NESTING);
    } else if (reader->depth == 1 && !is_at(reader, "/annotation")) {
        (void)VOPS_FILE_FAIL(error, "it is not VOC XML: it begins with <%s>, not <annotation>",
                             name);
    } else if (is_at(reader, "/annotation/object")) {
        begin_object(reader);
    }
    open_in_field(reader, name, attributes, values);
}

static void add_text(G_GNUC_UNUSED GMarkupParseContext *context, const char *text, gsize length,
                     gpointer data, G_GNUC_UNUSED GError **error)
{
    g_string_append_len(((Reader *)data)->text, text, (gssize)length);
}

/* Tools write the decimal mark of their user's locale. */
static gboolean to_number(const char *text, double *value)
{
    return vops_text_to_number(text, value) ||
           vops_dialect_number(&(VopsDialect){.separator = ';'}, text, value) ==
               VOPS_SPELLING_NUMBER;
}

static gboolean end_object(Reader *reader, GError **error)
{
    const double *turned = reader->turned, *sides = reader->sides;
    VopsDetails *details = &reader->details;
    VopsBox *box = &reader->box;
    const gboolean has_box = !isnan(sides[0] + sides[1] + sides[2] + sides[3]);
    vops_box_set_sides(box,
                       (double[]){sides[0], sides[1], sides[2] - sides[0], sides[3] - sides[1]});
    if (!isnan(turned[0] + turned[1] + turned[2] + turned[3] + turned[4])) {
        const VopsBox upright = {turned[0] - turned[2] / 2, turned[1] - turned[3] / 2, turned[2],
                                 .height = turned[3]};
        vops_details_set_turned_box(details, &upright, fmod(turned[4], 2 * G_PI) * 180 / G_PI);
    } else if (reader->rotation != 0 && box->width >= 0 && box->height >= 0) {
        vops_details_set_turned_box(details, box, reader->rotation);
    }
    if (details->is_oriented || (!has_box && details->outline.polygons))
        vops_details_enclose(details, box);
    else
        for (int side = 0; side < 4; side++)
            if (isnan(sides[side]))
                return VOPS_FILE_FAIL(error, "the object has no <bndbox> with <%s>",
                                      side_names[side]);
    return vops_annotations_add(reader->annotations, reader->frame, *box, VOPS_BOX_XYWH, details,
                                error);
}

static gboolean is_in(const Reader *reader, const char *parent, const char *name)
{
    g_autofree char *path = g_strconcat(parent, name, NULL);
    return is_at(reader, path);
}

/* Gives the text that is carried, in which a rotation that has been applied is 0. */
static const char *read_shape_value(Reader *reader, const char *name, const char *text)
{
    double number;
    if (is_at(reader, "/annotation/object/attributes/attribute/name"))
        reader->is_in_rotation = g_str_equal(text, "rotation");
    if (reader->depth < 4 || !to_number(text, &number))
        return text;
    for (int i = 0; i < 5; i++)
        if (is_in(reader, "/annotation/object/robndbox/", turned_names[i]))
            reader->turned[i] = number;
    if (is_in(reader, "/annotation/object/polygon/", name) &&
        name[0] == "xy"[reader->polygon->len % 2] && g_ascii_isdigit(name[1]))
        g_array_append_val(reader->polygon, number);
    if (!is_at(reader, "/annotation/object/attributes/attribute/value") ||
        !reader->is_in_rotation || number == 0)
        return text;
    reader->rotation = number;
    return "0.0";
}

static void close_in_field(Reader *reader, const char *name, const char *text)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    g_string_append(reader->field, escaped);
    if (!is_at_field(reader)) {
        g_string_append_printf(reader->field, "</%s>", name);
        return;
    }
    g_autofree char *lower = g_ascii_strdown(name, -1);
    const gboolean is_of_object = reader->depth == 3;
    if (reader->polygon->len >= 2)
        vops_details_add_polygon(&reader->details, (const VopsPoint *)reader->polygon->data,
                                 reader->polygon->len / 2);
    else if (!g_strv_contains(is_of_object ? known_in_object : known_in_picture, lower))
        vops_fields_add(is_of_object ? &reader->details.fields : &reader->frame->fields,
                        VOPS_FIELDS_VOC, name, reader->field->str);
}

static gboolean read_value(Reader *reader, const char *name, const char *text, GError **error)
{
    for (int side = 0; side < 4; side++) {
        if (is_in(reader, "/annotation/object/bndbox/", side_names[side]) &&
            !to_number(text, &reader->sides[side]))
            return VOPS_FILE_FAIL(error, "\"%.60s\" in <%s> is not a number", text, name);
    }
    double number;
    const gboolean is_side = to_number(text, &number) && number >= 1 && number <= G_MAXINT;
    if (is_at(reader, "/annotation/object/name") && *text)
        reader->box.label = g_quark_from_string(text);
    else if (is_at(reader, "/annotation/object/confidence") && to_number(text, &number))
        reader->box.confidence = number;
    else if (is_at(reader, "/annotation/filename") && *text)
        vops_annotations_alias(reader->annotations, reader->frame, text);
    else if (is_at(reader, "/annotation/size/width") && is_side)
        reader->frame->width = (int)number;
    else if (is_at(reader, "/annotation/size/height") && is_side)
        reader->frame->height = (int)number;
    else if (is_at(reader, "/annotation/size/depth") && is_side)
        vops_fields_add(&reader->frame->fields, VOPS_FIELDS_VOC, "depth", text);
    return TRUE;
}

static void end_element(G_GNUC_UNUSED GMarkupParseContext *context, const char *name, gpointer data,
                        GError **error)
{
    Reader *reader = data;
    g_autofree char *text = g_strstrip(g_strdup(reader->text->str));
    if (is_at(reader, "/annotation/object"))
        end_object(reader, error);
    else if (read_value(reader, name, text, error))
        close_in_field(reader, name, read_shape_value(reader, name, text));
    g_string_truncate(reader->path, reader->path->len - strlen(name) - 1);
    g_string_truncate(reader->text, 0);
    reader->depth--;
}

gboolean vops_read_voc(VopsAnnotations *annotations, VopsAnnotated *frame, const char *path,
                       const char *text, GError **error)
{
    static const GMarkupParser parser = {start_element, end_element, .text = add_text};
    g_autoptr(GString) elements = g_string_new(NULL);
    g_autoptr(GString) content = g_string_new(NULL);
    g_autoptr(GString) field = g_string_new(NULL);
    g_autoptr(GArray) polygon = g_array_new(FALSE, FALSE, sizeof(double));
    Reader reader = {annotations, frame, elements, content, .polygon = polygon, .field = field};
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(&parser, G_MARKUP_TREAT_CDATA_AS_TEXT, &reader, NULL);
    g_autoptr(GError) cause = NULL;
    const gboolean is_read = g_markup_parse_context_parse(context, text, -1, &cause) &&
                             g_markup_parse_context_end_parse(context, &cause);
    vops_details_clear(&reader.details);
    if (is_read)
        return TRUE;
    /* GMarkup's own errors name the line. It counts a line end as soon as it stands on it. */
    int line = 0, column = 0;
    if (cause->domain != G_MARKUP_ERROR)
        g_markup_parse_context_get_position(context, &line, &column);
    return vops_text_fail(error, path, line - (column == 1), "%s", cause->message);
}
