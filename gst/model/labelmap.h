/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* labeldec's map: what each id becomes. */
#pragma once

#include <glib.h>

#define VOPS_MAP_ENTRIES (1 << 16)

typedef struct VopsLabelMap {
    guint16 table[VOPS_MAP_ENTRIES];
    /* Whether the entry was written as a negative id, whose low 16 bits are its place. */
    guint8 is_negative[VOPS_MAP_ENTRIES];
    int top_of_bytes, top; /* the largest result for 8-bit ids, and for any */
    gboolean makes_void;   /* it gives 255 to what is not to be counted */
} VopsLabelMap;

/* A VopsLabelMap, or no bytes at all for "none". */
GBytes *vops_label_map_parse(const char *text, GError **error);

/* Whether the two texts do the same to every id. */
gboolean vops_label_maps_agree(const char *a, const char *b);
