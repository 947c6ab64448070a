/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the header of a table of annotations says of its columns. */
#pragma once

#include "formats/boxes/fields.h"

/* What columns and keys may be called, for vops_text_is_named. */
#define VOPS_FRAME_NAMES "frame|frameid|framenumber|framenum|frameno|framenr|frameindex|frameidx"
#define VOPS_PICTURE_NAMES                                                                         \
    "filename|file|filepath|image|imagename|imagepath|imagefile|path|img|imageid"

/* The fixed columns of regionlog's tables, and their count. */
#define VOPS_BOX_CSV_COLUMNS "frame,pts,name,x,y,w,h,label,id,confidence"
enum {
    VOPS_BOX_CSV_WIDTH = 10
};

/* Each is a column, or -1. */
typedef struct VopsBoxColumns {
    VopsBoxFields box;
    int frame, picture;
    int time;  /* regionlog's pts */
    int index; /* pandas' or R's numbers of the rows, in a table that names no frames */
} VopsBoxColumns;

/* The table stands on its first row, here and below. FALSE if no header names the four sides. */
gboolean vops_box_columns_find(VopsBoxColumns *columns, const VopsTable *table);

/* An array of int: the columns whose meaning is not known. */
GArray *vops_box_columns_unknown(const VopsBoxColumns *columns, const VopsTable *table);

/* Whether a column of this name can be written after the fixed ones and those others, and would be
 * read back as one whose meaning is not known. */
gboolean vops_box_column_may_follow(const GPtrArray *others, const char *name);

/* By its extension. */
gboolean vops_is_picture_path(const char *path);

/* The column that is called a picture's, or else holds the name of a picture's file; or -1. */
int vops_box_column_of_pictures(const VopsTable *table);

/* Fails if a column that is not known seems to be the frames'. Sets the warning for one that may be
 * theirs, or that seems to be the labels' or the confidences'. */
gboolean vops_box_columns_check(const VopsBoxColumns *columns, const VopsTable *table,
                                GError **warning, GError **error);
