/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* At many boxes a frame, printing can cost more than summing. So what describes a box is printed
 * only when the boxes change, and the values are written with one check for room to a box. */
#include "formats/sumlog.h"

#include <string.h>

#include "util/printnumber.h"

enum {
    DECIMALS = 6, /* of the mean and variance of integers */
    STEP = 32,    /* bytes that are copied at a time */
    /* For a channel's three values with their punctuation, and a copy that runs over. */
    CHANNEL_ROOM = 3 * (VOPS_NUMBER_ROOM + 16) + STEP,
};

/* Pieces of text, one after another, with a step of room after the last. */
typedef struct Pieces {
    GString *text;
    GArray *starts; /* of gsize; one more than there are pieces */
} Pieces;

struct VopsSumPrinter {
    VopsSumLogKind kind;
    GString *lines;
    Pieces boxes;
    Pieces cells; /* of CSV: those that begin an item's rows, each channel's name, and their end */
    guint next_class, next_count; /* the rows of the occupancy that are due */
};

#define COLUMNS "frame,pts,name,item,roi,label,id,x,y,w,h,area,channel,sum,mean,variance"

#define APPEND(out, literal) g_string_append_len(out, literal, sizeof(literal) - 1)
#define PUT(to, literal) ((char *)memcpy(to, literal, sizeof(literal) - 1) + sizeof(literal) - 1)

static Pieces pieces_new(void)
{
    return (Pieces){g_string_new(NULL), g_array_new(FALSE, TRUE, sizeof(gsize))};
}

static void pieces_free(Pieces pieces)
{
    g_string_free(pieces.text, TRUE);
    g_array_unref(pieces.starts);
}

static void begin_pieces(Pieces pieces, guint count)
{
    g_string_truncate(pieces.text, 0);
    g_array_set_size(pieces.starts, count + 1);
}

static void end_piece(Pieces pieces, guint index)
{
    g_array_index(pieces.starts, gsize, index + 1) = pieces.text->len;
    vops_print_open(pieces.text, STEP);
}

static inline gsize piece_length(Pieces pieces, guint index)
{
    const gsize *start = &g_array_index(pieces.starts, gsize, index);
    return start[1] - start[0];
}

/* A copy of fixed size is a few instructions, where one of any size is a call. */
static inline char *put_piece(char *to, Pieces pieces, guint index)
{
    const char *from = pieces.text->str + g_array_index(pieces.starts, gsize, index);
    const gsize length = piece_length(pieces, index);
    for (gsize at = 0; at < length; at += STEP)
        memcpy(to + at, from + at, STEP);
    return to + length;
}

static inline char *put_value(char *to, const VopsSumTable *table, double value)
{
    return table->is_integer ? vops_put_fixed(to, value, DECIMALS) : vops_put_real(to, value);
}

static gsize first_value(const VopsSumTable *table, int item, guint box)
{
    return ((gsize)item * table->n_boxes + box) * table->channels;
}

static void describe_json_box(GString *out, const VopsSumTable *table, guint index)
{
    const VopsBox *box = &table->boxes[index];
    const VopsRect *pixels = &table->pixels[index];
    vops_print_int(index ? APPEND(out, ",{\"x\":") : APPEND(out, "{\"x\":"), pixels->x);
    vops_print_int(APPEND(out, ",\"y\":"), pixels->y);
    vops_print_int(APPEND(out, ",\"w\":"), pixels->width);
    vops_print_int(APPEND(out, ",\"h\":"), pixels->height);
    vops_print_int(APPEND(out, ",\"area\":"), table->areas[index]);
    if (box->label)
        vops_print_json_string(APPEND(out, ",\"label\":"), g_quark_to_string(box->label));
    if (box->id != VOPS_NO_ID)
        vops_print_int(APPEND(out, ",\"id\":"), box->id);
}

static inline char *put_json_values(char *to, const VopsSumTable *table, const double *values)
{
    for (int channel = 0; channel < table->channels; channel++) {
        *to++ = channel ? ',' : '[';
        char *end = put_value(to, table, values[channel]);
        to = end > to ? end : PUT(to, "null");
    }
    return PUT(to, "]");
}

/* These two give the box's next row of the occupancy, and then NULL. */
static const VopsClassArea *next_class(VopsSumPrinter *printer, const VopsSumTable *table, int item,
                                       guint box)
{
    const GArray *rows = table->occupancy.class_areas;
    if (!rows || printer->next_class == rows->len)
        return NULL;
    const VopsClassArea *row = &g_array_index(rows, VopsClassArea, printer->next_class);
    if (row->item != item || (guint)row->zone != box)
        return NULL;
    printer->next_class++;
    return row;
}

static const VopsBoxCount *next_count(VopsSumPrinter *printer, const VopsSumTable *table, guint box)
{
    const GArray *rows = table->occupancy.box_counts;
    if (printer->next_count == rows->len ||
        (guint)g_array_index(rows, VopsBoxCount, printer->next_count).zone != box)
        return NULL;
    return &g_array_index(rows, VopsBoxCount, printer->next_count++);
}

static void print_json_classes(VopsSumPrinter *printer, const VopsSumTable *table, int item,
                               guint box)
{
    GString *out = APPEND(printer->lines, ",\"classes\":[");
    const char *comma = "";
    for (const VopsClassArea *row; (row = next_class(printer, table, item, box)); comma = ",") {
        const char *name = vops_classes_name(table->occupancy.classes, row->id);
        vops_print_int(APPEND(g_string_append(out, comma), "{\"id\":"), row->id);
        if (name)
            vops_print_json_string(APPEND(out, ",\"name\":"), name);
        vops_print_int(APPEND(out, ",\"area\":"), row->area);
        APPEND(out, "}");
    }
    APPEND(out, "]");
}

static void print_json_counts(VopsSumPrinter *printer, const VopsSumTable *table, guint box)
{
    GString *out = APPEND(printer->lines, ",\"counts\":{");
    int total = 0;
    for (const VopsBoxCount *row; (row = next_count(printer, table, box)); total += row->count) {
        vops_print_json_string(total ? APPEND(out, ",") : out,
                               table->occupancy.box_labels[row->label]);
        vops_print_int(APPEND(out, ":"), row->count);
    }
    vops_print_int(APPEND(out, "},\"count\":"), total);
}

static void print_json_box(VopsSumPrinter *printer, const VopsSumTable *table, int item, guint box)
{
    const gsize first = first_value(table, item, box);
    const gsize room = piece_length(printer->boxes, box) + (gsize)table->channels * CHANNEL_ROOM;
    char *to = put_piece(vops_print_open(printer->lines, room), printer->boxes, box);
    to = put_json_values(PUT(to, ",\"sum\":"), table, table->sums + first);
    to = put_json_values(PUT(to, ",\"mean\":"), table, table->means + first);
    if (table->variances)
        to = put_json_values(PUT(to, ",\"variance\":"), table, table->variances + first);
    const gboolean has_more = table->occupancy.class_areas || table->occupancy.box_counts;
    vops_print_close(printer->lines, has_more ? to : PUT(to, "}"));
    if (table->occupancy.class_areas)
        print_json_classes(printer, table, item, box);
    if (table->occupancy.box_counts)
        print_json_counts(printer, table, box);
    if (has_more)
        APPEND(printer->lines, "}");
}

static void print_json_item(VopsSumPrinter *printer, const VopsSumTable *table, int item)
{
    GString *out = printer->lines;
    vops_print_int(APPEND(out, "{\"format\":1,\"frame\":"), (gint64)table->frame);
    if (table->pts == G_MAXUINT64)
        APPEND(out, ",\"pts\":null");
    else
        vops_print_int(APPEND(out, ",\"pts\":"), (gint64)table->pts);
    if (table->name)
        vops_print_json_string(APPEND(out, ",\"name\":"), table->name);
    if (table->stamp.source)
        vops_print_json_string(APPEND(out, ",\"source\":"), table->stamp.source);
    if (table->stamp.time) {
        vops_print_json_string(APPEND(out, ",\"time\":"), table->stamp.time);
        vops_print_json_string(APPEND(out, ",\"clock\":"), table->stamp.clock);
    }
    if (table->items > 1)
        vops_print_int(APPEND(out, ",\"item\":"), item);
    APPEND(out, ",\"channels\":");
    for (int channel = 0; channel < table->channels; channel++)
        vops_print_json_string(g_string_append_c(out, channel ? ',' : '['),
                               table->channel_names[channel]);
    APPEND(out, "],\"rois\":[");
    for (guint box = 0; box < table->n_boxes; box++)
        print_json_box(printer, table, item, box);
    APPEND(out, "]}\n");
}

static GString *next_cell(GString *out)
{
    return g_string_append_c(out, ',');
}

static void describe_csv_box(GString *out, const VopsSumTable *table, guint index)
{
    const VopsBox *box = &table->boxes[index];
    const VopsRect *pixels = &table->pixels[index];
    vops_print_int(next_cell(out), index);
    next_cell(out);
    if (box->label)
        vops_print_csv_string(out, g_quark_to_string(box->label));
    next_cell(out);
    if (box->id != VOPS_NO_ID)
        vops_print_int(out, box->id);
    vops_print_int(next_cell(out), pixels->x);
    vops_print_int(next_cell(out), pixels->y);
    vops_print_int(next_cell(out), pixels->width);
    vops_print_int(next_cell(out), pixels->height);
    vops_print_int(next_cell(out), table->areas[index]);
}

static void describe_csv_item(const VopsSumPrinter *printer, const VopsSumTable *table, int item)
{
    const Pieces cells = printer->cells;
    GString *out = cells.text;
    begin_pieces(cells, 2 + table->channels);
    vops_print_int(out, (gint64)table->frame);
    next_cell(out);
    if (table->pts != G_MAXUINT64)
        vops_print_int(out, (gint64)table->pts);
    vops_print_csv_string(next_cell(out), table->name ? table->name : "");
    vops_print_int(next_cell(out), item);
    end_piece(cells, 0);
    for (int channel = 0; channel < table->channels; channel++) {
        next_cell(g_string_append(next_cell(out), table->channel_names[channel]));
        end_piece(cells, 1 + channel);
    }
    const char *const stamp[] = {table->stamp.source, table->stamp.time, table->stamp.clock};
    for (gsize i = 0; printer->kind == VOPS_SUMLOG_STAMPED_CSV && i < G_N_ELEMENTS(stamp); i++)
        vops_print_csv_string(next_cell(out), stamp[i] ? stamp[i] : "");
    APPEND(out, "\n");
    end_piece(cells, 1 + table->channels);
}

static void print_csv_row(const VopsSumPrinter *printer, const VopsSumTable *table, guint box,
                          int channel, gsize value)
{
    const Pieces cells = printer->cells;
    const gsize room = piece_length(cells, 0) + piece_length(printer->boxes, box) +
                       piece_length(cells, 1 + channel) + piece_length(cells, 1 + table->channels) +
                       CHANNEL_ROOM;
    char *to = put_piece(vops_print_open(printer->lines, room), cells, 0);
    to = put_piece(put_piece(to, printer->boxes, box), cells, 1 + channel);
    to = put_value(to, table, table->sums[value]);
    to = put_value(PUT(to, ","), table, table->means[value]);
    to = PUT(to, ",");
    if (table->variances)
        to = put_value(to, table, table->variances[value]);
    vops_print_close(printer->lines, put_piece(to, cells, 1 + table->channels));
}

static void append_piece(GString *out, Pieces pieces, guint index)
{
    char *to = vops_print_open(out, piece_length(pieces, index) + STEP);
    vops_print_close(out, put_piece(to, pieces, index));
}

/* A row in the place of a channel's, with the amount as its sum and the share as its mean. */
static void print_csv_amount(const VopsSumPrinter *printer, const VopsSumTable *table, guint box,
                             const char *what, int amount, double share)
{
    GString *out = printer->lines;
    append_piece(out, printer->cells, 0);
    append_piece(out, printer->boxes, box);
    vops_print_csv_string(next_cell(out), what);
    vops_print_int(next_cell(out), amount);
    vops_print_fixed(next_cell(out), share, DECIMALS, "");
    append_piece(next_cell(out), printer->cells, 1 + table->channels);
}

static void print_csv_classes(VopsSumPrinter *printer, const VopsSumTable *table, int item,
                              guint box)
{
    for (const VopsClassArea *row; (row = next_class(printer, table, item, box));) {
        const char *name = vops_classes_name(table->occupancy.classes, row->id);
        g_autofree char *what =
            name ? g_strconcat("class:", name, NULL) : g_strdup_printf("class:%d", row->id);
        print_csv_amount(printer, table, box, what, row->area,
                         (double)row->area / table->areas[box]);
    }
}

static void print_csv_counts(VopsSumPrinter *printer, const VopsSumTable *table, guint box)
{
    int total = 0;
    for (const VopsBoxCount *row; (row = next_count(printer, table, box)); total += row->count) {
        g_autofree char *what =
            g_strconcat("count:", table->occupancy.box_labels[row->label], NULL);
        print_csv_amount(printer, table, box, what, row->count, NAN);
    }
    print_csv_amount(printer, table, box, "count", total, NAN);
}

static void print_csv_item(VopsSumPrinter *printer, const VopsSumTable *table, int item)
{
    describe_csv_item(printer, table, item);
    for (guint box = 0; box < table->n_boxes; box++) {
        for (int channel = 0; channel < table->channels; channel++)
            print_csv_row(printer, table, box, channel, first_value(table, item, box) + channel);
        if (table->occupancy.class_areas)
            print_csv_classes(printer, table, item, box);
        if (table->occupancy.box_counts)
            print_csv_counts(printer, table, box);
    }
}

static void describe_boxes(const VopsSumPrinter *printer, const VopsSumTable *table)
{
    begin_pieces(printer->boxes, table->n_boxes);
    for (guint box = 0; box < table->n_boxes; box++) {
        (printer->kind == VOPS_SUMLOG_JSON ? describe_json_box
                                           : describe_csv_box)(printer->boxes.text, table, box);
        end_piece(printer->boxes, box);
    }
}

const char *vops_sum_log_header(VopsSumLogKind kind)
{
    static const char *const headers[] = {
        [VOPS_SUMLOG_JSON] = "",
        [VOPS_SUMLOG_CSV] = COLUMNS "\n",
        [VOPS_SUMLOG_STAMPED_CSV] = COLUMNS ",source,time,clock\n",
    };
    return headers[kind];
}

VopsSumPrinter *vops_sum_printer_new(VopsSumLogKind kind)
{
    VopsSumPrinter *printer = g_new(VopsSumPrinter, 1);
    *printer = (VopsSumPrinter){kind, g_string_new(NULL), pieces_new(), .cells = pieces_new()};
    return printer;
}

void vops_sum_printer_free(VopsSumPrinter *printer)
{
    g_string_free(printer->lines, TRUE);
    pieces_free(printer->boxes);
    pieces_free(printer->cells);
    g_free(printer);
}

const GString *vops_sum_printer_print(VopsSumPrinter *printer, const VopsSumTable *table)
{
    g_string_truncate(printer->lines, 0);
    if (!table->has_same_boxes)
        describe_boxes(printer, table);
    printer->next_class = 0;
    for (int item = 0; item < table->items; item++) {
        printer->next_count = 0; /* the frame's boxes hold for every item */
        (printer->kind == VOPS_SUMLOG_JSON ? print_json_item : print_csv_item)(printer, table,
                                                                               item);
    }
    return printer->lines;
}
