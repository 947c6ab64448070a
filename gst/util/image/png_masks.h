/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A shortcut for the PNG files that masks usually are, several times as fast as libpng. */
#pragma once

#include <visionops/labels.h>

#include "util/image/picture.h"

/* Leaves 16-bit samples in the file's byte order. Declines, by giving FALSE, whatever is unusual or
 * damaged: libpng then decodes the file, or says what is wrong with it. */
gboolean vops_png_decode_fast(const VopsPicture *png, guint8 *pixels, gsize stride,
                              GByteArray *scratch);

/* Decodes an RGB picture to the ids of its colours, which must fit a byte. Declines likewise, and
 * also any other kind of picture, more than 256 colours, and a colour that is not listed. */
gboolean vops_png_decode_ids(const VopsPicture *png, const VopsLabelColor *colors, int count,
                             guint8 *ids, gsize stride, GByteArray *scratch);
