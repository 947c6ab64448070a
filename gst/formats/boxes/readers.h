/* The reader of each annotation format, and what they build the annotations with. */
#pragma once

#include "formats/boxes/annotations.h"
#include "util/json.h"
#include "util/table/reader.h"

#define VOPS_NO_NUMBER (-1)
#define VOPS_CUT_SHORT "the last line is cut short, and is left out"

/* The frame with that number, or else with that name; made if it is new. With no number it gets the
 * next one. With neither, it stands for every frame. name may be NULL, or a picture's path. */
VopsAnnotated *vops_annotations_frame(VopsAnnotations *annotations, const char *name,
                                      gint64 number);

/* The annotations' zones; made if they are new. */
VopsAnnotated *vops_annotations_zones(VopsAnnotations *annotations);

/* Another name for the frame, which counts only where no frame has it for its own. */
void vops_annotations_alias(VopsAnnotations *annotations, VopsAnnotated *frame, const char *name);

/* The class's name, else its number. */
GQuark vops_annotations_label(const VopsAnnotations *annotations, gint64 class_number);

/* Copies the details, which may be NULL. The error does not say where the box stands. */
gboolean vops_annotations_add(VopsAnnotations *annotations, VopsAnnotated *frame, VopsBox box,
                              VopsBoxFormat format, const VopsDetails *details, GError **error);

/* Likewise for a table's present row, which the error names. */
gboolean vops_annotations_add_row(VopsAnnotations *annotations, VopsAnnotated *frame, VopsBox box,
                                  VopsBoxFormat format, const VopsTable *table, GError **error);

/* Adds to the warning. line may be 0. */
void vops_annotations_warn(VopsAnnotations *annotations, int line, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* MOT, CSV or one YOLO file, as the params or the table's looks say. */
gboolean vops_read_box_table(VopsAnnotations *annotations, VopsTable *table, GError **error);

/* regionlog's lines, an array of such frames or of boxes, or COCO. */
gboolean vops_read_box_json(VopsAnnotations *annotations, const char *text, GError **error);

/* From the members width and height, where the object has them. */
void vops_read_picture_size(VopsAnnotated *frame, VopsJson *object);

/* A data set, or a list of results. Errors do not name the file; *line is that of the item last
 * read. */
gboolean vops_is_coco(VopsJson *root);
gboolean vops_read_coco(VopsAnnotations *annotations, VopsJson *root, int *line, GError **error);

/* These two read one picture's file. The table stands on its first row. */
gboolean vops_read_yolo(VopsAnnotations *annotations, VopsAnnotated *frame, VopsTable *table,
                        GError **error);
gboolean vops_read_voc(VopsAnnotations *annotations, VopsAnnotated *frame, const char *path,
                       const char *text, GError **error);

/* A folder of either, searched in depth. */
gboolean vops_read_box_folder(VopsAnnotations *annotations, const VopsTextOptions *options,
                              GError **error);

/* The frame that a lone file of either stands for. */
VopsAnnotated *vops_annotations_lone_frame(VopsAnnotations *annotations);
