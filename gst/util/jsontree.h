/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Builds the tree of json.h from what YAJL finds. Only json.c uses this file. */
#pragma once

#include "util/json.h"

typedef enum VopsJsonKind {
    VOPS_JSON_NULL,
    VOPS_JSON_BOOLEAN,
    VOPS_JSON_INTEGER,
    VOPS_JSON_REAL,
    VOPS_JSON_STRING,
    VOPS_JSON_ARRAY,
    VOPS_JSON_OBJECT,
} VopsJsonKind;

struct VopsJson {
    VopsJsonKind kind;
    int line;
    union {
        gint64 integer; /* also a boolean */
        double real;
        char *string;
        const char *record; /* where a record begins in the text; NULL for other containers */
    };
    /* These are plain arrays, since a GArray for each small container takes much longer. */
    VopsJson *items; /* NULL for a record that is not loaded */
    char **keys;     /* an object has one for each item, and then NULL */
    guint length, capacity;
};

typedef struct VopsJsonPlace {
    const char *at;
    int line;
} VopsJsonPlace;

typedef struct VopsJsonReading {
    gboolean defers_records;
    const VopsJsonList *list; /* may be NULL */
    /* The list's items that have been handed over. A second try at the text passes over those. */
    guint taken;
} VopsJsonReading;

/* Reads the object or array that begins at the place, and moves the place past it. On failure it
 * leaves the node empty, moves the place to the fault, and gives a description to be freed. */
char *vops_json_tree_read(VopsJson *node, VopsJsonPlace *place, VopsJsonReading *reading);

/* Frees what the node holds. A record can be read again afterwards. */
void vops_json_tree_clear(VopsJson *node);
