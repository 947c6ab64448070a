/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The JSON file of COCO's panoptic format, which lists the segments of each PNG file. */
#pragma once

#include <visionops/labels.h>

#include "model/segments.h"
#include "util/text.h"

typedef struct VopsPanopticPicture {
    char *image_id;   /* may be NULL */
    GBytes *segments; /* VopsSegment */
    GArray *colors;   /* VopsLabelColor, from each colour to its segment's number, with void's */
} VopsPanopticPicture;

typedef struct VopsPanoptic {
    char *path;
    GBytes *kinds;        /* a VopsClassKind for each class id; empty without "categories" */
    GHashTable *pictures; /* private */
} VopsPanoptic;

/* NULL on failure. Threads may share the result. */
VopsPanoptic *vops_panoptic_load(const char *path, const VopsTextOptions *options, GError **error);

/* The same without the pictures' segments, which take most of the time. */
VopsPanoptic *vops_panoptic_load_names(const char *path, const VopsTextOptions *options,
                                       GError **error);

void vops_panoptic_free(VopsPanoptic *panoptic);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VopsPanoptic, vops_panoptic_free)

guint vops_panoptic_count(const VopsPanoptic *panoptic);

/* The annotation whose "file_name" is the longest end of the path, or NULL. */
const VopsPanopticPicture *vops_panoptic_find(const VopsPanoptic *panoptic, const char *path);
