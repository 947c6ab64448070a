/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* WebP, through libwebp. */
#include <webp/decode.h>

#include "util/error.h"
#include "util/image/readers.h"

enum {
    FORMAT_LOSSLESS = 2,
};

static gboolean fail(GError **error)
{
    return VOPS_FILE_FAIL(error, "the WebP is damaged or cut short");
}

static gboolean read_header(VopsPicture *webp, GError **error)
{
    WebPBitstreamFeatures features;
    if (WebPGetFeatures(webp->file, webp->size, &features) != VP8_STATUS_OK)
        return fail(error);
    if (features.has_animation)
        return VOPS_FILE_FAIL(error, "the WebP is an animation; save each frame as a file");
    webp->width = features.width;
    webp->height = features.height;
    webp->has_alpha = features.has_alpha != 0;
    webp->channels = 3 + webp->has_alpha;
    webp->depth = 8;
    webp->is_lossy = features.format != FORMAT_LOSSLESS;
    /* A picture of one colour takes a few bytes at any size. */
    return vops_picture_check_size(webp, 0, error);
}

static gboolean decode(const VopsPicture *webp, guint8 *pixels, gsize stride,
                       G_GNUC_UNUSED GByteArray *scratch, GError **error)
{
    const gsize room = stride * (webp->height - 1) + vops_picture_row_bytes(webp);
    return (webp->has_alpha ? WebPDecodeRGBAInto : WebPDecodeRGBInto)(webp->file, webp->size,
                                                                      pixels, room, (int)stride) ||
           fail(error);
}

const VopsPictureReader vops_webp_reader = {read_header, decode};
