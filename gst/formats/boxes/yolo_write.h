/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A folder of YOLO labels that is being written, and may hold those of an earlier run. None of them
 * is deleted, so a class number must never change its meaning. */
#pragma once

#include <glib.h>

typedef struct VopsYoloFolder VopsYoloFolder;

/* Makes the folder unless it is there. NULL on failure. warning is as in VopsTextOptions. */
VopsYoloFolder *vops_yolo_folder_open(const char *path, GError **warning, GError **error);
void vops_yolo_folder_free(VopsYoloFolder *folder);

/* What classes.txt says: interned names by number, NULL for a class with none. May be empty. */
const GPtrArray *vops_yolo_folder_classes(const VopsYoloFolder *folder);

/* Brings classes.txt up to date with such a list. Fails if earlier labels would be misread. */
gboolean vops_yolo_folder_name_classes(VopsYoloFolder *folder, const GPtrArray *names,
                                       GError **error);

/* Writes the file for a picture, whose name may have folders in front. */
gboolean vops_yolo_folder_write(VopsYoloFolder *folder, const char *picture, const GString *rows,
                                GError **error);

/* Tells of the earlier files with boxes that have not been replaced; NULL if there are none. */
char *vops_yolo_folder_leftovers(const VopsYoloFolder *folder);

/* These two serve VOC's folders too. The first gives the name of a picture's file of annotations,
 * or NULL if that would lie outside the folder. The second makes the folders in the name. */
char *vops_annotation_file_name(const char *picture, const char *extension, GError **error);
gboolean vops_write_in_folder(const char *folder, const char *name, const GString *text,
                              GError **error);
