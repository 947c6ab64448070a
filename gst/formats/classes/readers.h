/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The reader of each form of class table, and what they build the table with. */
#pragma once

#include "model/classes.h"
#include "util/text.h"

#define VOPS_STRAY_ITEM                                                                            \
    "it is an item of a YAML list, but the list must be the whole file or stand under \"names:\""

enum {
    VOPS_NO_CLASS_ID = G_MININT, /* the class takes the next id */
    VOPS_NO_COLOR = -1,
};

typedef struct VopsClassEntry {
    gint64 id, rgb;
    const char *name, *category;
} VopsClassEntry;

typedef struct VopsClassBuilder {
    const char *path;
    const VopsTextOptions *options;
    gboolean is_for_yolo; /* the table names the classes of YOLO labels */
    gboolean is_list;     /* its use or its file name promises a name on each line */
    VopsClasses *classes;
    int next_id;
    int first_id; /* the one that becomes class 0 */
} VopsClassBuilder;

/* Gives a description of the fault, to be freed, or NULL. */
char *vops_class_builder_add(VopsClassBuilder *builder, VopsClassEntry entry);

/* Whether the text is long enough to be a note, and not a name. */
gboolean vops_class_text_is_sentence(const char *text);

/* A free-form table. If it turns out to be a list of names, it is read as one. */
gboolean vops_read_class_table(VopsClassBuilder *builder, const char *text, GError **error);

/* A name on each line, as Darknet, labelImg and NNStreamer have it. */
gboolean vops_read_class_list(VopsClassBuilder *builder, const char *text, GError **error);

/* CVAT's labelmap.txt. */
gboolean vops_is_cvat_label_map(const char *text);
gboolean vops_read_cvat_label_map(VopsClassBuilder *builder, const char *text, GError **error);

gboolean vops_read_class_json(VopsClassBuilder *builder, const char *text, GError **error);
