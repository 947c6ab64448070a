/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Looks up annotated frames by their names and numbers. match.h decides which of them counts. */
#pragma once

#include "formats/boxes/annotations.h"

typedef struct VopsFrameIndex VopsFrameIndex;

/* What a look-up finds. There is a second frame only if it is ambiguous. */
typedef struct VopsFound {
    VopsAnnotated *frame, *second;
} VopsFound;

VopsFrameIndex *vops_frame_index_new(void);
void vops_frame_index_free(VopsFrameIndex *index);

/* The name that a frame has for a picture's path. It has / between folders, composed accents and no
 * extension, so that names from different systems compare alike. */
char *vops_frame_name_of(const char *path);

/* The frame must outlive the index, and keep its name, number and time. */
void vops_frame_index_add(VopsFrameIndex *index, VopsAnnotated *frame);

/* Another name for the frame, which counts only where no frame has it for its own. */
void vops_frame_index_add_alias(VopsFrameIndex *index, VopsAnnotated *frame, const char *path);

/* Gives the frame a place in a video, where that differs from its number. */
void vops_frame_index_add_place(VopsFrameIndex *index, VopsAnnotated *frame, gint64 place);

/* The frame that has the key's name, number and time, or NULL. A key with no number needs only the
 * name. */
VopsAnnotated *vops_frame_index_same(const VopsFrameIndex *index, const VopsAnnotated *key);

/* Either side may give more of a name's folders than the other. */
VopsFound vops_frame_index_by_name(const VopsFrameIndex *index, const char *name);
VopsFound vops_frame_index_by_number(const VopsFrameIndex *index, gint64 number);

/* Goes by number, unless places were added. */
VopsFound vops_frame_index_by_place(const VopsFrameIndex *index, gint64 place);
