/* The boxes of many frames, from the files that data sets and other tools write. */
#pragma once

#include "formats/boxes/fixedboxes.h"
#include "model/classes.h"
#include "model/datasetinfo.h"
#include "model/details.h"
#include "util/text.h"

typedef enum VopsAnnotationFormat {
    VOPS_ANNOTATIONS_AUTO,
    VOPS_ANNOTATIONS_JSONL,
    VOPS_ANNOTATIONS_CSV,
    VOPS_ANNOTATIONS_MOT,
    VOPS_ANNOTATIONS_COCO,
    VOPS_ANNOTATIONS_YOLO,
    VOPS_ANNOTATIONS_VOC,
} VopsAnnotationFormat;

/* What the files say of one frame. */
typedef struct VopsAnnotated {
    char *name;             /* with / between folders and no extension; may be NULL */
    gint64 number;          /* from 0 */
    int width, height;      /* of the picture that was annotated; 0 = not said */
    gboolean is_normalised; /* coordinates are shares of the picture's sides */
    GArray *boxes;          /* of VopsBox */
    GPtrArray *details;     /* packed, by box; see vops_annotated_details */
    VopsFields fields;      /* of the picture */
} VopsAnnotated;

/* The details of one of the frame's boxes, which the caller clears. They may be empty. */
VopsDetails vops_annotated_details(const VopsAnnotated *frame, guint index);

typedef struct VopsAnnotationParams {
    VopsAnnotationFormat format;
    VopsBoxFormat box_format; /* of four numbers that have no names */
    VopsClasses *classes;     /* names for class numbers; may be NULL */
    gboolean wants_outlines;
} VopsAnnotationParams;

typedef struct VopsAnnotations {
    char *path;
    VopsAnnotationParams params; /* classes is referenced */
    GPtrArray *frames;           /* of VopsAnnotated, as they first appear */
    VopsDataSetInfo *info;       /* readers add categories, skeletons and fields to it */
    gboolean is_for_every_frame; /* there is one, and the file names or numbers none */
    /* Where a word before each box may be a picture's name or a label: all boxes, with it as their
     * label. Else NULL. */
    VopsAnnotated *zones;
    gboolean has_names;
    gboolean has_outlines;
    gboolean numbers_are_names; /* 139 also stands for the picture 000000000139.jpg */
    GError *warning;            /* of what was guessed or passed over; may be NULL */
    GHashTable *by_number, *by_name, *by_last_part, *by_alias;
} VopsAnnotations;

/* path is a file or, for YOLO and VOC, a folder. NULL on failure. */
VopsAnnotations *vops_annotations_load(const char *path, const VopsAnnotationParams *params,
                                       const VopsTextOptions *options, GError **error);
void vops_annotations_free(VopsAnnotations *annotations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VopsAnnotations, vops_annotations_free)

/* Whether a frame, with a name or without, can be found only by its number in the sequence. */
gboolean vops_annotations_need_number(const VopsAnnotations *annotations, gboolean has_name);

/* By the name if it is not NULL and the files have names, else by the number. *found is NULL if
 * they do not tell of the frame. A name that fits several is an error. */
gboolean vops_annotations_find(const VopsAnnotations *annotations, const char *name, gint64 number,
                               const VopsAnnotated **found, GError **error);
