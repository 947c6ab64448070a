/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* H.264 and H.265 cannot hold an odd length along an axis whose chroma is subsampled. x264enc's
 * caps do not say so, and it fails only once it has such a size. */
#pragma once

#include <gst/gst.h>

/* Whether the pad's frames reach such an encoder, with no fixed size on the way. */
gboolean gst_vops_feeds_encoder_of_even_sizes(GstPad *src);
