/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decodes a PNG mask straight to ids of one byte. Each function declines, by giving FALSE, any
 * other kind of picture and whatever is damaged. The caller then takes the usual way. */
#pragma once

#include <visionops/labels.h>

#include "util/image/picture.h"

/* For an RGB picture. It also declines more than 256 colours, and a colour that is not listed. */
gboolean vops_png_colors_to_ids(const VopsPicture *png, const VopsLabelColor *colors, int count,
                                guint8 *ids, gsize stride, GByteArray *scratch);

/* For a picture of one 8-bit channel, with a table of 256 ids. It also declines a picture that
 * packs too badly to be a mask of large regions. */
gboolean vops_png_samples_to_ids(const VopsPicture *png, const guint16 *table, guint8 *ids,
                                 gsize stride, GByteArray *scratch);
