/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which frame each file of a folder describes, where frames are matched by number. */
#pragma once

#include "formats/boxes/annotations.h"

/* Makes a frame for each VopsListedFile of the listing, which is sorted by name. The annotations
 * have no frames yet, so the two lists end up in the same order. */
gboolean vops_annotations_add_files(VopsAnnotations *annotations, const GArray *listing,
                                    GError **error);
