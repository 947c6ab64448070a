/* One picture's PASCAL VOC XML. */
#include "formats/boxes/fields.h"
#include "formats/boxes/readers.h"
#include "util/error.h"
#include "util/table/sniff.h"
#include "util/text.h"

static const char *const side_names[] = {"xmin", "ymin", "xmax", "ymax"};

typedef struct Reader {
    VopsAnnotations *annotations;
    VopsAnnotated *frame;
    GString *path; /* of the open elements, as in "/annotation/object/name" */
    GString *text; /* of the innermost one */
    int depth;
    VopsBox box;     /* of the present object, */
    double sides[4]; /* with NaN for those that have not come */
} Reader;

static gboolean is_at(const Reader *reader, const char *path)
{
    return g_ascii_strcasecmp(reader->path->str, path) == 0;
}

static void start_element(G_GNUC_UNUSED GMarkupParseContext *context, const char *name,
                          G_GNUC_UNUSED const char **attributes, G_GNUC_UNUSED const char **values,
                          gpointer data, GError **error)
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
        reader->box = VOPS_BARE_BOX;
        for (int side = 0; side < 4; side++)
            reader->sides[side] = NAN;
    }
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
    for (int side = 0; side < 4; side++)
        if (isnan(reader->sides[side]))
            return VOPS_FILE_FAIL(error, "the object has no <bndbox> with <%s>", side_names[side]);
    vops_box_set_sides(&reader->box, reader->sides);
    return vops_annotations_add(reader->annotations, reader->frame, reader->box, VOPS_BOX_XYXY,
                                NULL, error);
}

static gboolean read_value(Reader *reader, const char *name, const char *text, GError **error)
{
    for (int side = 0; side < 4; side++) {
        g_autofree char *path = g_strconcat("/annotation/object/bndbox/", side_names[side], NULL);
        if (is_at(reader, path) && !to_number(text, &reader->sides[side]))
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
    return TRUE;
}

static void end_element(G_GNUC_UNUSED GMarkupParseContext *context, const char *name, gpointer data,
                        GError **error)
{
    Reader *reader = data;
    g_autofree char *text = g_strstrip(g_strdup(reader->text->str));
    if (is_at(reader, "/annotation/object"))
        end_object(reader, error);
    else
        read_value(reader, name, text, error);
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
    Reader reader = {annotations, frame, elements, .text = content};
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(&parser, G_MARKUP_TREAT_CDATA_AS_TEXT, &reader, NULL);
    g_autoptr(GError) cause = NULL;
    if (g_markup_parse_context_parse(context, text, -1, &cause) &&
        g_markup_parse_context_end_parse(context, &cause))
        return TRUE;
    /* GMarkup's own errors name the line. It counts a line end as soon as it stands on it. */
    int line = 0, column = 0;
    if (cause->domain != G_MARKUP_ERROR)
        g_markup_parse_context_get_position(context, &line, &column);
    return vops_text_fail(error, path, line - (column == 1), "%s", cause->message);
}
