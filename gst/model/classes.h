/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a data set calls its classes, and the colours that stand for them. */
#pragma once

#include <glib.h>
#include <visionops/labels.h>

#define VOPS_USUAL_IGNORE_INDEX 255

/* Reference counted, and not changed once it is shared. */
typedef struct VopsClasses {
    GPtrArray *names;      /* by id; NULL where a table skips one */
    GPtrArray *categories; /* by id; may be shorter */
    GArray *colors;        /* VopsLabelColor. A class may have several, and the first is drawn */
    int ignore_index;      /* -1 = the table names none */
    gboolean reduces_zero; /* the data set's files say 0 for void, and count classes from 1 */
} VopsClasses;

VopsClasses *vops_classes_new(void);
VopsClasses *vops_classes_ref(VopsClasses *classes);
void vops_classes_unref(VopsClasses *classes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VopsClasses, vops_classes_unref)

/* category may be NULL. */
void vops_classes_set(VopsClasses *classes, int id, const char *name, const char *category);
void vops_classes_add_color(VopsClasses *classes, int id, guint32 rgb);

/* Each gives NULL where there is none. */
const char *vops_classes_name(const VopsClasses *classes, int id);
const char *vops_classes_category(const VopsClasses *classes, int id);

/* The name, else "class 7". */
char *vops_classes_title(const VopsClasses *classes, int id);

/* 0xRRGGBB: the table's colour, else one that differs clearly from those of nearby ids. */
guint32 vops_classes_color(const VopsClasses *classes, int id);

/* The same classes with every id one higher, and 0 as void. */
VopsClasses *vops_classes_from_one(const VopsClasses *classes);

typedef enum VopsDataset {
    VOPS_DATASET_NONE,
    VOPS_DATASET_VOC,
    VOPS_DATASET_CITYSCAPES,
    VOPS_DATASET_CAMVID,
    VOPS_DATASET_ADE20K,
} VopsDataset;

/* With no data set, a table of no classes. */
VopsClasses *vops_classes_of_dataset(VopsDataset dataset);

/* The colour that PASCAL VOC, DAVIS and labelme give to an id. */
guint32 vops_voc_color(int id);

/* The train id of one of Cityscapes' label ids, or 255 for one that is not evaluated. */
int vops_cityscapes_train_id(int label_id);

#define VOPS_CITYSCAPES_LABEL_IDS 34
#define VOPS_CITYSCAPES_CLASSES 19
