/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One box from a table's row or from a JSON value, under the names that other tools use. */
#pragma once

#include "formats/boxes/fixedboxes.h"
#include "util/json.h"
#include "util/table/reader.h"

/* Where the parts of a box stand among a header's names or an object's keys; -1 = nowhere. */
typedef struct VopsBoxFields {
    VopsBoxFormat format;
    int sides[4];
    int label, id, confidence;
} VopsBoxFields;

/* names ends with NULL, and may be NULL. Gives FALSE if they do not name the four sides; the format
 * is then VOPS_BOX_UNSAID. */
gboolean vops_box_fields_find(VopsBoxFields *fields, const char *const *names);

/* For vops_table_new. */
gboolean vops_box_knows_name(const char *name);

/* Fails if the table's header leaves sides to be guessed, or gives them in another unit than
 * pixels. The table stands on its first row. */
gboolean vops_box_fields_check(const VopsBoxFields *fields, const VopsTable *table, GError **error);

/* Fails if the row has a number past the header's last name, as its columns may have shifted. */
gboolean vops_box_check_width(const VopsTable *table, GError **error);

/* The text less the spaces around it; 0 if it is NULL or empty. */
GQuark vops_box_label(const char *text);

/* The digits of a class's number. vops_annotations_add turns such a label into the class's name. */
GQuark vops_box_number_label(gint64 class_number);

void vops_box_set_sides(VopsBox *box, const double sides[4]);

/* These two leave the four numbers in x, y, width and height as they were written. */
gboolean vops_box_read_row(const VopsTable *table, const VopsBoxFields *fields, VopsBox *box,
                           GError **error);

/* Four numbers, or an object with the sides or a "bbox". The error does not say where it stands. */
gboolean vops_box_read_json(VopsJson *node, VopsBox *box, VopsBoxFormat *format, GError **error);

/* These two read only the label, the id and the confidence. */
gboolean vops_box_read_row_names(const VopsTable *table, const VopsBoxFields *fields, VopsBox *box,
                                 GError **error);
gboolean vops_box_read_json_names(VopsJson *node, VopsBox *box, GError **error);

/* Gives the four numbers their meaning. The error, likewise, tells only of the box. */
gboolean vops_box_resolve(VopsBox *box, VopsBoxFormat format, GError **error);

/* Tells shares of the picture's sides from pixels: no file in pixels has all its boxes in the first
 * one. */
typedef struct VopsShareCount {
    gsize n_boxes, n_small;
    gboolean has_fraction;
} VopsShareCount;

void vops_share_count_add(VopsShareCount *count, const VopsBox *box);
gboolean vops_share_count_is_all(const VopsShareCount *count);
