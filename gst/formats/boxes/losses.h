/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a writer has had to leave out, gathered for one warning. */
#pragma once

#include "formats/boxes/loggedframe.h"

/* What an output may hold besides boxes. */
typedef enum VopsContent {
    VOPS_CONTENT_KEYPOINTS = 1 << 0,
    VOPS_CONTENT_POLYGONS = 1 << 1,
    VOPS_CONTENT_ORIENTED_BOXES = 1 << 2,
    VOPS_CONTENT_MASKS = 1 << 3,
    VOPS_CONTENT_CROWDS = 1 << 4,
    VOPS_CONTENT_UNBOXED_MASKS = 1 << 5,
    VOPS_CONTENT_FIELDS = 1 << 6,
} VopsContent;

typedef struct VopsCapacity {
    guint holds, would_hold;   /* of VopsContent: now, and with shapes=keep */
    VopsFieldFormat fields;    /* the ones that it holds */
    gboolean is_data_set;      /* the fields of pictures and of the data set belong in it too */
    gboolean holds_mot_fields; /* as well as those of its own format */
} VopsCapacity;

/* Zero is an empty one. */
typedef struct VopsLosses {
    guint lost, told;       /* of VopsContent */
    GPtrArray *field_names; /* the first few */
    char *unmoved_field;    /* it is carried, and seems to hold positions that have not moved */
    gboolean has_told_of_unmoved;
    const VopsDataSetInfo *data_set; /* the last that was looked at; only compared */
} VopsLosses;

void vops_losses_note(VopsLosses *losses, const VopsLoggedFrame *frame,
                      const VopsCapacity *capacity);

/* For a field that the format could hold, but this output has no place for. */
void vops_losses_note_field(VopsLosses *losses, const char *name);

/* Tells of the kinds of loss that have not been told yet; NULL if there are none. */
char *vops_losses_take_warning(VopsLosses *losses, const char *format,
                               const VopsCapacity *capacity);
void vops_losses_clear(VopsLosses *losses);
