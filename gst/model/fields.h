/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The fields of an annotation file that visionops does not understand. They are carried along, so
 * that an output of the same format can hold them again. */
#pragma once

#include <glib.h>

/* A value is kept in the syntax of its format: as JSON text for the JSON formats, as the content of
 * its element for VOC, and as plain text for the rest. */
typedef enum VopsFieldFormat {
    VOPS_FIELDS_COCO,
    VOPS_FIELDS_JSONL,
    VOPS_FIELDS_VOC,
    VOPS_FIELDS_YOLO, /* the keys of data.yaml */
    VOPS_FIELDS_MOT,
    VOPS_FIELDS_CSV,
    VOPS_FIELDS_OTHER, /* a format that visionops does not write, such as labelme's */
} VopsFieldFormat;

/* Zero is an empty list. */
typedef struct VopsFields {
    VopsFieldFormat format;
    guint size;
    char *text; /* a name, a value, a name and so on, each ending with a zero byte */
} VopsFields;

typedef struct VopsField {
    const char *name, *value;
} VopsField;

/* All fields of one list have the same format. A name may be repeated. */
void vops_fields_add(VopsFields *fields, VopsFieldFormat format, const char *name,
                     const char *value);

/* Steps to the next field, or gives FALSE after the last. *field starts as zero. */
gboolean vops_fields_next(const VopsFields *fields, VopsField *field);

/* The value of the first field of that format and name, or NULL. */
const char *vops_fields_find(const VopsFields *fields, VopsFieldFormat format, const char *name);

VopsFields vops_fields_copy(const VopsFields *fields);
void vops_fields_clear(VopsFields *fields);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VopsFields, vops_fields_clear)
