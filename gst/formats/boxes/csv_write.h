/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The columns of a CSV log that follow the fixed ones. They hold the cells that boxes have brought
 * from a table. A log cannot change its header, so the first frame that has boxes settles them. */
#pragma once

#include "formats/boxes/losses.h"
#include "util/writefile.h"

/* Zero is an empty one. */
typedef struct VopsCsvColumns {
    GPtrArray *names; /* NULL until they are settled */
    char *header;     /* the log borrows it */
} VopsCsvColumns;

/* As vops_log_open. A file that is appended to keeps the columns that it has. */
VopsLog *vops_csv_columns_open_log(VopsCsvColumns *columns, const char *path, gboolean appends,
                                   GError **error);

/* Takes the columns from the frame's boxes and gives the log its header, unless that is done. */
void vops_csv_columns_settle(VopsCsvColumns *columns, const VopsLoggedFrame *frame, VopsLog *log);

/* Appends the frame's rows. A cell that has no column is noted as a loss. */
void vops_csv_columns_print(const VopsCsvColumns *columns, GString *out,
                            const VopsLoggedFrame *frame, VopsLosses *losses);
void vops_csv_columns_clear(VopsCsvColumns *columns);
