/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which of the files in a folder become frames.
 *
 * PNG, JPEG and .npy are the basic formats, which every pipeline can decode. The others are the
 * extra formats: beside basic files they are often previews, or the photos that masks belong to. */
#pragma once

#include "util/filelist.h"

/* Whether most of the frames of the listing would be of the extra formats, if those were kept. */
gboolean vops_file_list_is_mostly_extra(const GArray *listing);

/* Removes each extra file that has a basic file of the same name in its folder. Unless keeps_extra
 * is set, it removes all the others too, provided that there is any basic file. A file that a list
 * of paths names always stays.
 *
 * Gives a sentence that tells what was removed, or NULL if nothing was. */
char *vops_file_list_choose(GArray *listing, gboolean keeps_extra);
