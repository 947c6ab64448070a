/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The reader of each annotation format, and what they build the annotations with. */
#pragma once

#include "formats/boxes/frameindex.h"
#include "util/json.h"
#include "util/table/reader.h"

#define VOPS_CUT_SHORT "the last line is cut short, and is left out"

/* The frame with that name and number, which is made if it is new. With no number it gets the next
 * one. With neither, it stands for every frame. name may be NULL, or a picture's path. */
VopsAnnotated *vops_annotations_frame(VopsAnnotations *annotations, const char *name,
                                      gint64 number);
VopsAnnotated *vops_annotations_timed_frame(VopsAnnotations *annotations, const char *name,
                                            gint64 number, gint64 time);

/* The frame of a file that describes one picture, and is read on its own. */
VopsAnnotated *vops_annotations_lone_frame(VopsAnnotations *annotations);

/* The annotations' zones; made if they are new. */
VopsAnnotated *vops_annotations_zones(VopsAnnotations *annotations);

/* The class's name, else its number. */
GQuark vops_annotations_label(const VopsAnnotations *annotations, gint64 class_number);

/* Copies the details, which may be NULL. The error does not say where the box stands. */
gboolean vops_annotations_add(VopsAnnotations *annotations, VopsAnnotated *frame, VopsBox box,
                              VopsBoxFormat format, const VopsDetails *details, GError **error);

/* Applies the params' origin to four numbers as they were written. A far corner stays, because the
 * last pixel counted from 1 is the edge after it counted from 0. */
void vops_annotations_shift_origin(VopsAnnotations *annotations, VopsBox *box);

/* Does both for a table's present row, which the error names. */
gboolean vops_annotations_add_row(VopsAnnotations *annotations, VopsAnnotated *frame, VopsBox box,
                                  VopsBoxFormat format, const VopsDetails *details,
                                  const VopsTable *table, GError **error);

/* Adds to the warning. line may be 0. */
#define vops_annotations_warn(annotations, line, ...)                                              \
    vops_text_warn(&(annotations)->warning, (annotations)->path, line, __VA_ARGS__)

/* Finds out the format of the annotations' path, and calls its reader. */
gboolean vops_read_annotations(VopsAnnotations *annotations, const VopsTextOptions *options,
                               GError **error);

/* Loads the params' classes, if there are any. Each reader's caller does this first. */
gboolean vops_annotations_load_classes(VopsAnnotations *annotations, const VopsTextOptions *options,
                                       GError **error);

/* Whether a .txt file begins with a row of YOLO, or an .xml file is VOC. */
gboolean vops_is_file_of_one_picture(const char *path);

/* A folder with a file for each picture, searched in depth. yaml is the data.yaml that led to it,
 * or NULL. */
gboolean vops_read_box_folder(VopsAnnotations *annotations, const char *folder, const char *yaml,
                              const VopsTextOptions *options, GError **error);

/* MOT or CSV. The table stands on its first row. */
gboolean vops_read_box_table(VopsAnnotations *annotations, VopsTable *table,
                             const VopsTextOptions *options, GError **error);

/* Lines such as "a.jpg 1,2,30,40,0 5,6,70,80,1", from Keras YOLO and Roboflow. */
gboolean vops_is_keras_list(const char *text);
gboolean vops_read_keras_list(VopsAnnotations *annotations, const char *text,
                              const VopsTextOptions *options, GError **error);

/* JSON Lines, an array of frames or of boxes, COCO, or one file of labelme. */
gboolean vops_read_box_json(VopsAnnotations *annotations, const char *text, GError **error);

/* One box in any of the spellings of JSON. The error does not say where it stands. */
gboolean vops_read_json_box(VopsAnnotations *annotations, VopsAnnotated *frame, VopsJson *node,
                            GError **error);

/* CVAT's XML, for images or for video. */
gboolean vops_read_cvat(VopsAnnotations *annotations, const char *text, GError **error);

/* From the members width and height, where the object has them. */
void vops_read_picture_size(VopsAnnotated *frame, VopsJson *object);
void vops_read_size(VopsAnnotated *frame, VopsJson *width, VopsJson *height);

/* A data set, or a list of results. Errors do not name the file; *line is that of the item last
 * read. */
gboolean vops_is_coco(VopsJson *root);
gboolean vops_read_coco(VopsAnnotations *annotations, VopsJson *root, int *line, GError **error);

/* These read one picture's file. */
gboolean vops_read_voc(VopsAnnotations *annotations, VopsAnnotated *frame, const char *path,
                       const char *text, GError **error);
gboolean vops_is_labelme(VopsJson *root);
gboolean vops_read_labelme(VopsAnnotations *annotations, VopsAnnotated *frame, const char *path,
                           VopsJson *root, GError **error);
