/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A COCO file that is being written. It is held in memory until it is whole. */
#pragma once

#include "formats/boxes/annotations.h"
#include "formats/boxes/classnumbers.h"
#include "formats/boxes/loggedframe.h"

typedef struct VopsCocoParams {
    gboolean is_results;        /* only the list of detections */
    gboolean keeps;             /* the shapes and ids that were read */
    const VopsAnnotations *ids; /* the data set whose ids the pictures get; may be NULL */
} VopsCocoParams;

typedef struct VopsCocoWriter VopsCocoWriter;

/* The classes and the params' data set must last as long as the writer. */
VopsCocoWriter *vops_coco_writer_new(const VopsCocoParams *params, VopsClassNumbers *classes);
void vops_coco_writer_free(VopsCocoWriter *coco);

gboolean vops_coco_writer_add_picture(VopsCocoWriter *coco, const VopsLoggedFrame *frame,
                                      const char *file_name, GError **error);

/* They belong to the picture that was added last. */
gboolean vops_coco_writer_add_objects(VopsCocoWriter *coco, const VopsLoggedFrame *frame,
                                      GError **error);

/* Gives the whole file. */
char *vops_coco_writer_print(const VopsCocoWriter *coco, gboolean is_complete);
