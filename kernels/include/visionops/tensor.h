/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Making a model's input from a picture in one pass: crop, resize, colour conversion, padding and
 * normalisation.
 *
 * The result is defined in float64, and nothing is rounded between these steps:
 *
 * 1. Each component is cropped and resized on its own, as resize.h defines it. Samples of the crop
 *    that lie outside the picture hold the fill. Subsampled chroma goes straight from its own grid
 *    to the output's: the crop keeps every chroma sample that covers one of its pixels, each sample
 *    stands where its siting says, and an antialiased filter widens by the chroma's own ratio. The
 *    nearest methods take the chroma sample that covers the chosen pixel.
 *    RGBA is premultiplied while it is filtered, and a clear result is black.
 * 2. The components become R, G and B on a scale of 0 to 1. YUV follows its matrix and range. Other
 *    integers are divided by their largest value, and floats are taken as they are. The transfer
 *    function and the primaries are not changed. Grey is repeated to give three channels. Colour
 *    gives one channel as its luma, which for RGB is 0.299 R + 0.587 G + 0.114 B.
 * 3. If the source has integer samples, each channel is clamped to 0..1. This is the only clamp.
 * 4. A float output holds (value - mean) / std, and a uint8 output holds 255 * value.
 *
 * Before it is rounded to the output's type, a result differs from the definition by at most 1e-4
 * on the scale of step 2, or 3e-4 for YUV. Those are 0.03 and 0.08 of an 8-bit level. With alpha
 * the bound holds for the premultiplied values. For a float source it is relative to the largest
 * sample, and a sample that is not finite may also spoil outputs near those that it takes part in.
 *
 * For Pillow's exact bytes, resize with resize.h first, and convert here at the same size. */
#pragma once

#include <visionops/resize.h>

#define VOPS_TENSOR_MAX_PLANES 4

typedef struct VopsTensor VopsTensor;

/* The source's components, in the order in which VopsTensorParams lists them. */
typedef enum VopsTensorColour {
    VOPS_TENSOR_RGB,
    VOPS_TENSOR_RGBA,
    VOPS_TENSOR_GREY,
    VOPS_TENSOR_YUV,
} VopsTensorColour;

typedef enum VopsTensorType {
    VOPS_TENSOR_FLOAT32,
    VOPS_TENSOR_FLOAT16, /* the output image is VOPS_U16, and holds the bits */
    VOPS_TENSOR_UINT8,
} VopsTensorType;

/* Which channel of which plane holds a component. */
typedef struct VopsTensorComponent {
    int plane, channel;
} VopsTensorComponent;

typedef struct VopsTensorYuv {
    /* The weights of red and blue in luma. If both are 0, they are those of BT.601. */
    double kr, kb;
    bool full_range; /* If false, 8-bit luma is from 16 to 235, and chroma is from 16 to 240. */
    int subsampling_x, subsampling_y; /* The subsampling of chroma is 1 or 2. 0 means 1. */
    /* Chroma sample i has its centre at subsampling * (i + 0.5) + siting in the picture. So 0 is
     * between two pixels as in JPEG, and -0.5 is on the first of them. */
    double siting_x, siting_y;
} VopsTensorYuv;

typedef struct VopsTensorParams {
    size_t size; /* sizeof(VopsTensorParams) */

    VopsTensorColour colour;
    /* The planes have one sample type and depth, and 1 to 4 interleaved channels each. They may
     * share memory: YUY2 is a plane of two channels for Y, and the same bytes as a plane of half
     * the width and four channels for U and V. */
    VopsShape planes[VOPS_TENSOR_MAX_PLANES];
    VopsTensorComponent components[4];
    bool high_bits; /* VOPS_U16 samples stand in the top bits of their words, as in P010 */
    VopsTensorYuv yuv;

    VopsResizeMethod method;
    bool no_antialias;
    double fill[3]; /* R, G and B, on the scale of step 2. A grey source uses only the first. */
    double fill_transparency; /* for RGBA: 0 is opaque, and 1 is clear */

    int width, height;
    int channels; /* It is 1 or 3. With 0, a grey source gives 1 channel, and any other gives 3. */
    VopsTensorType type;
    VopsLayout layout;
    bool bgr;               /* the output's channels are in the order B, G, R */
    double mean[3], std[3]; /* for R, G and B, even with bgr. A std of 0 counts as 1 */
} VopsTensorParams;

/* Where a picture goes in the output. The rectangle "from" of the picture is resized to the
 * rectangle "to" of the output, and the rest of the output gets the fill. "from" may reach outside
 * the picture. If "to" is empty, the whole output gets the fill. */
typedef struct VopsPlacement {
    VopsRect from, to;
} VopsPlacement;

/* Creates a plan that makes tensors of one size from pictures of one format and size. */
VOPS_API VopsStatus vops_tensor_create(VopsTensor **plan, VopsContext *context,
                                       const VopsTensorParams *params);

/* Frees the plan. */
VOPS_API void vops_tensor_destroy(VopsTensor *plan);

/* Makes each item of dst, whose batch may differ from run to run, from the same picture. There is
 * one placement for each item, and NULL stretches the whole picture over the whole output. The plan
 * keeps each item's weights until its placement changes. On a GPU, up to 100 items take one launch,
 * and nothing is allocated or uploaded. */
VOPS_API VopsStatus vops_tensor_run(VopsTensor *plan, const VopsImage *planes,
                                    const VopsPlacement *placements, const VopsImage *dst);
