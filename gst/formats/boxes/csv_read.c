/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Boxes in tables: MOT text, and CSV with or without a header. */
#include "formats/boxes/columns.h"
#include "formats/boxes/mot.h"

typedef struct Layout {
    VopsBoxColumns columns;
    GArray *others; /* of int: the columns that we do not understand; may be NULL */
    gboolean is_mot;
    VopsMotKind mot_kind;
    gboolean is_guessed; /* only the count of its numbers says that it is MOT */
    gboolean has_header, may_be_zones;
    int width; /* if not 0, every row has so many cells */
} Layout;

static const Layout mot_layout = {
    .columns.box = {VOPS_BOX_XYWH,
                    {VOPS_MOT_LEFT, VOPS_MOT_LEFT + 1, VOPS_MOT_LEFT + 2, VOPS_MOT_LEFT + 3},
                    -1,
                    VOPS_MOT_ID,
                    VOPS_MOT_CONFIDENCE},
    .columns.frame = VOPS_MOT_FRAME,
    .columns.picture = -1,
    .columns.index = -1,
    .columns.time = -1,
    .is_mot = TRUE,
};

static gboolean looks_like_mot(const VopsTable *table)
{
    for (int column = 0; column < VOPS_MOT_CONFIDENCE; column++)
        if (!vops_table_is_number(table, column))
            return FALSE;
    return TRUE;
}

/* The frame's number or the picture's name, if there is one; four numbers; a label, if any. */
static gboolean layout_from_row(const VopsTable *table, Layout *layout, GError **error)
{
    const int width = vops_table_width(table);
    const gboolean has_label = width == 6 || !vops_table_is_number(table, width - 1);
    const int first = width - has_label - 4;
    if (first != 0 && first != 1)
        return vops_table_fail(table, error,
                               "its %d values are not a box; name the columns in a header such as "
                               "frame,x,y,w,h,label",
                               width);
    const gboolean has_name = first == 1 && !vops_table_is_number(table, 0);
    *layout = (Layout){
        .columns
            .box = {VOPS_BOX_UNSAID, {first, first + 1, first + 2, first + 3}, first + 4, -1, -1},
        .columns.frame = first == 1 && !has_name ? 0 : -1,
        .columns.picture = has_name ? 0 : -1,
        .columns.index = -1,
        .columns.time = -1,
        .width = width,
    };
    /* Roboflow's export for RetinaNet has corners. */
    g_autofree char *file = g_path_get_basename(vops_table_path(table));
    if (has_name && has_label && g_str_equal(file, "_annotations.csv"))
        layout->columns.box.format = VOPS_BOX_XYXY;
    layout->may_be_zones =
        has_name && !has_label && !vops_is_picture_path(vops_table_cell(table, 0));
    return TRUE;
}

static void read_extras(const VopsTable *table, const Layout *layout, VopsBox *box,
                        VopsDetails *details)
{
    if (layout->is_mot && box->id == -1)
        box->id = VOPS_NO_ID;
    if (layout->is_mot && box->confidence == -1)
        box->confidence = NAN;
    if (layout->is_mot && layout->columns.box.label < 0 &&
        layout->columns.box.confidence == VOPS_MOT_CONFIDENCE) {
        vops_mot_read_extras(table, layout->mot_kind, box, details);
        return;
    }
    /* Empty cells travel too, so that any box can tell a writer all of the table's columns. */
    for (guint i = 0; layout->others && i < layout->others->len; i++) {
        const int column = g_array_index(layout->others, int, i);
        vops_fields_add(&details->fields, VOPS_FIELDS_CSV, vops_table_header(table)[column],
                        vops_table_cell(table, column));
    }
}

static const char *how_frames_count(const Layout *layout)
{
    if (!layout->is_mot)
        return "frames count from 0";
    return layout->is_guessed
               ? "MOT counts frames from 1. If the columns are frame,x,y,w,h,label, set "
                 "format=csv. Otherwise name them in a header such as frame,id,x,y,w,h"
               : "MOT counts frames from 1";
}

static gboolean read_row(VopsAnnotations *annotations, const VopsTable *table, const Layout *layout,
                         GError **error)
{
    if (layout->width &&
        vops_table_width(table) > MAX(layout->width, layout->columns.box.label + 1))
        return vops_table_fail(table, error, "it has %d values, but the first row has %d",
                               vops_table_width(table), layout->width);
    if (layout->has_header && !layout->is_mot && !vops_box_check_width(table, error))
        return FALSE;
    const char *name = vops_table_cell(table, layout->columns.picture);
    gint64 number = VOPS_NO_NUMBER;
    if (layout->columns.frame >= 0) {
        if (!vops_table_integer(table, layout->columns.frame, &number, error))
            return FALSE;
        if (number < layout->is_mot)
            return vops_table_fail(table, error, "it has frame %" G_GINT64_FORMAT ", but %s",
                                   number, how_frames_count(layout));
        number -= layout->is_mot;
    } else if (layout->columns.picture >= 0 && !*name) {
        return vops_table_fail(table, error, "it names no picture");
    }
    gint64 time;
    if (!vops_table_integer(table, layout->columns.time, &time, NULL) || time < 0)
        time = VOPS_NO_TIME;
    VopsAnnotated *frame = vops_annotations_timed_frame(annotations, name, number, time);

    /* A row with no box says that its frame has none. */
    gboolean has_box = layout->is_mot;
    for (int side = 0; side < 4; side++)
        has_box |= *vops_table_cell(table, layout->columns.box.sides[side]) != '\0';
    VopsBox box;
    if (!has_box || !vops_box_read_row(table, &layout->columns.box, &box, error))
        return !has_box;
    g_auto(VopsDetails) details = {0};
    read_extras(table, layout, &box, &details);
    const VopsBoxFormat format = layout->columns.box.format;
    if (!vops_annotations_add_row(annotations, frame, box, format, &details, table, error))
        return FALSE;
    if (!layout->may_be_zones)
        return TRUE;
    box.label = vops_box_label(name);
    return vops_annotations_add_row(annotations, vops_annotations_zones(annotations), box, format,
                                    NULL, table, error);
}

/* pandas numbers the rows upwards. A number that repeats or starts again tells of several frames.
 */
static gboolean check_index(const VopsTable *table, int column, gint64 *last, GError **error)
{
    const gint64 before = *last;
    return column < 0 || (vops_table_integer(table, column, last, NULL) && *last > before) ||
           vops_table_fail(table, error,
                           "no column names the frames, and the first column is not a row number; "
                           "call the column of the frames \"frame\" or \"filename\"");
}

/* VisDrone's score, from 0 to 1, stands where MOT has a width in pixels. */
static gboolean may_be_visdrone_picture(const VopsTable *table)
{
    double left, width;
    return vops_table_width(table) <= VOPS_MOT_CONFIDENCE + 2 &&
           vops_table_number(table, VOPS_MOT_LEFT, &left, NULL) && left >= 2 &&
           vops_table_number(table, VOPS_MOT_LEFT + 2, &width, NULL) && width >= 0 && width <= 1;
}

/* MOT's own files have seven columns or more, and six may as well be a box with a class. */
static void choose_mot(VopsAnnotations *annotations, VopsTable *table, Layout *layout)
{
    *layout = mot_layout;
    layout->mot_kind = vops_mot_kind_of(table);
    layout->is_guessed = annotations->params.format == VOPS_ANNOTATIONS_AUTO;
    if (layout->is_guessed && vops_table_width(table) == VOPS_MOT_CONFIDENCE)
        vops_annotations_warn(annotations, vops_table_line(table),
                              "its six numbers are read as MOT's frame,id,x,y,w,h. Set format=mot "
                              "if that is right, or format=csv for frame,x,y,w,h,label");
    else if (layout->is_guessed && may_be_visdrone_picture(table))
        vops_annotations_warn(annotations, vops_table_line(table),
                              "it is read as MOT's frame,id,x,y,w,h, although that makes the box "
                              "at most one pixel wide. Set format=mot if that is right, or "
                              "format=visdrone for x,y,w,h,score,class,truncation,occlusion");
}

/* A program ends each row, and gives all the same width, so a last row that lacks both was cut
 * short. A person may have typed it so. Gives whether the row is to be left out. */
static gboolean check_for_cut(VopsAnnotations *annotations, const VopsTable *table,
                              const Layout *layout, int full_width)
{
    if (!vops_table_lacks_line_end(table))
        return FALSE;
    const gboolean is_log = layout->has_header && vops_table_column(table, "pts") >= 0;
    const gboolean is_short = vops_table_written_width(table) < full_width;
    const gboolean is_cut = is_short && (is_log || layout->is_mot);
    if (is_cut)
        vops_annotations_warn(annotations, vops_table_line(table), VOPS_CUT_SHORT);
    else if (is_short || is_log)
        vops_annotations_warn(annotations, vops_table_line(table),
                              "the last line has no line end, and its last value may be cut short");
    return is_cut;
}

static gboolean read_rows(VopsAnnotations *annotations, VopsTable *table, const Layout *layout,
                          GError **error)
{
    int full_width = layout->has_header ? vops_table_header_width(table) : 0;
    gint64 last_index = -1;
    do {
        if (check_for_cut(annotations, table, layout, full_width))
            break;
        if (!check_index(table, layout->columns.index, &last_index, error) ||
            !read_row(annotations, table, layout, error))
            return FALSE;
        full_width = vops_table_written_width(table);
    } while (vops_table_next(table));
    return TRUE;
}

gboolean vops_read_box_table(VopsAnnotations *annotations, VopsTable *table,
                             const VopsTextOptions *options, GError **error)
{
    const VopsAnnotationFormat format = annotations->params.format;
    const gboolean is_auto = format == VOPS_ANNOTATIONS_AUTO;
    vops_table_warn_of_quotes(table, &annotations->warning);
    Layout layout = {0};
    const gboolean has_header = vops_box_columns_find(&layout.columns, table);
    if (format != VOPS_ANNOTATIONS_MOT && !vops_box_fields_check(&layout.columns.box, table, error))
        return FALSE;
    if (has_header && !vops_box_columns_check(&layout.columns, table, &annotations->warning, error))
        return FALSE;
    if (has_header)
        layout.is_mot =
            format == VOPS_ANNOTATIONS_MOT || (is_auto && vops_table_column(table, "bbleft") >= 0);
    else if (format == VOPS_ANNOTATIONS_MOT || (is_auto && looks_like_mot(table)))
        choose_mot(annotations, table, &layout);
    else if (!layout_from_row(table, &layout, error))
        return FALSE;
    layout.has_header = has_header;
    g_autoptr(GArray) others = has_header ? vops_box_columns_unknown(&layout.columns, table) : NULL;
    layout.others = others;
    if ((layout.is_mot && !vops_mot_read_labels(annotations, options, error)) ||
        !read_rows(annotations, table, &layout, error))
        return FALSE;
    if (layout.is_mot)
        vops_mot_read_size(annotations);
    return TRUE;
}
