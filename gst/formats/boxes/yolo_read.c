/* One picture's YOLO file. A row is a class and then a centre and a size, perhaps with a confidence
 * and a track's id; or a class and the corners of a polygon. All are shares of the picture's sides.
 */
#include "formats/boxes/fields.h"
#include "formats/boxes/readers.h"

enum {
    BOX_WIDTH = 5, /* cells */
    TRACK = 6,
};

/* Boxes may hang over the edge, but a number past this is in pixels. */
static const double largest_share = 2;

static gboolean read_shares(const VopsTable *table, int count, GArray *shares, GError **error)
{
    for (int column = 1; column <= count; column++) {
        double share;
        if (!vops_table_number(table, column, &share, error))
            return FALSE;
        if (fabs(share) >= largest_share)
            return vops_table_fail(table, error,
                                   "%s is not a share of the picture's side, from 0 to 1",
                                   vops_table_cell(table, column));
        g_array_append_val(shares, share);
    }
    return TRUE;
}

static gboolean is_whole_number(const char *cell)
{
    return *cell && !cell[strspn(cell, "0123456789")];
}

static gboolean read_row(VopsAnnotations *annotations, VopsAnnotated *frame, const VopsTable *table,
                         GError **error)
{
    const int width = vops_table_width(table);
    if (width < BOX_WIDTH)
        return vops_table_fail(table, error,
                               "it has %d values; YOLO has a class, the centre's x and y, the "
                               "width and the height",
                               width);
    VopsBox box = VOPS_BARE_BOX;
    gint64 class_number;
    box.label = vops_table_integer(table, 0, &class_number, NULL)
                    ? vops_annotations_label(annotations, class_number)
                    : g_quark_from_string(vops_table_cell(table, 0));
    const gboolean has_track = width == TRACK + 1 && is_whole_number(vops_table_cell(table, TRACK));
    const int n_shares = has_track ? 4 : (width - 1) / 2 * 2;
    g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(double));
    if (!read_shares(table, n_shares, shares, error) ||
        (width > n_shares + 1 && !vops_table_number(table, n_shares + 1, &box.confidence, error)) ||
        (has_track && !vops_table_integer(table, TRACK, &box.id, error)))
        return FALSE;

    if (n_shares == 4) {
        vops_box_set_sides(&box, (const double *)shares->data);
        return vops_annotations_add_row(annotations, frame, box, VOPS_BOX_CENTRED, table, error);
    }
    g_auto(VopsDetails) details = {0};
    vops_details_add_polygon(&details, (const VopsPoint *)shares->data, shares->len / 2);
    vops_details_enclose(&details, &box);
    return vops_annotations_add(annotations, frame, box, VOPS_BOX_XYWH, &details, error);
}

gboolean vops_read_yolo(VopsAnnotations *annotations, VopsAnnotated *frame, VopsTable *table,
                        GError **error)
{
    frame->is_normalised = TRUE;
    do {
        if (!read_row(annotations, frame, table, error))
            return FALSE;
    } while (vops_table_next(table));
    return TRUE;
}
