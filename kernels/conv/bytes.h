/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filters from 8-bit samples to 8-bit samples that work on whole rows in integers.
 *
 * The weights decide which filter a kernel gets, if any. Those that work in 16 bits end with totals
 * that are centred on mid-grey, so that they use both signs of an int16_t. All sums are exact, so
 * neither the width of a vector nor the cut of the tiles changes a filter's result. */
#pragma once

#include "conv/dsp.h"
#include "conv/kernel.h"

enum {
    CONV_MAX_PAIRS_SIDE = 9,
    CONV_MAX_PAIRS = CONV_MAX_PAIRS_SIDE / 2 + 1,
    CONV_MAX_SYMMETRIC_SIDE = 128,
    CONV_MAX_BOX_SIDE = 255,
    /* The running sums need a whole pixel in each lane of 16 bytes. */
    CONV_MAX_BOX_CHANNELS = 8,
    CONV_MAX_WIDE_BOX_CHANNELS = 4,
    /* The quads of a row of the kernel, and the samples in a pixel. Their source must fit a vector.
     */
    CONV_MAX_QUADS = 3,
    CONV_MAX_QUADS_CHANNELS = 4,
    /* The rows of output that one call makes. */
    CONV_PAIRS_ROWS = 2,
    CONV_QUADS_ROWS = 4,
    CONV_FACTORED_ROWS = 4,
    CONV_DOWN_ROWS = 4,
    /* The blocks of the direct filters divide this. They read up to a vector more than they need.
     */
    CONV_DIRECT_BLOCK = 128,
    /* The loops may read and write scratch rows up to this many samples past their ends. */
    CONV_ROW_SLACK = 128,
};

typedef struct ConvTile ConvTile;

typedef enum ConvByteFilter {
    CONV_BYTES_NONE,
    CONV_BYTES_PAIRS,     /* direct: 8-bit weights, two source rows in each multiplication */
    CONV_BYTES_SYMMETRIC, /* separable: mirrored taps are added before they are multiplied */
    CONV_BYTES_BOX,       /* separable: running sums */
    CONV_BYTES_WIDE_BOX,  /* the same in 32 bits, for the boxes that 16 bits cannot hold */
    CONV_BYTES_QUADS,     /* direct: 8-bit weights, four columns in each multiplication */
    CONV_BYTES_FACTORED,  /* direct: a 3x3 kernel whose rows are whole multiples of the first */
} ConvByteFilter;

/* A column of the kernel, for two rows of output that read the same pairs of source rows. The two
 * weights of a pair stand twice, so that one 32-bit load spreads them. */
typedef struct ConvPairColumn {
    int x, offset; /* in pixels and in samples */
    int8_t weights[CONV_MAX_PAIRS][CONV_PAIRS_ROWS][4];
} ConvPairColumn;

/* Columns whose weights count in the same unit. The group adds scale * (start + its products). */
typedef struct ConvPairGroup {
    ConvWeight start, scale;
    int16_t weight_sum;
} ConvPairGroup;

typedef struct ConvPairs {
    int pairs; /* of source rows */
    int group_count, group_columns;
    ConvPairGroup groups[CONV_MAX_PAIRS_SIDE];
    ConvPairColumn columns[CONV_MAX_PAIRS_SIDE]; /* those that are not all zero */
} ConvPairs;

/* The kernel's columns in groups of four. Places that are left over hold a column a second time,
 * which doubles the range of its weights.
 *
 * A 32-bit sum begins as the bits of the float `start`, whose last bit is worth 1. It thus ends as
 * a float too, and the low word of the float sum * scale + offset is the rounded result. */
typedef struct ConvQuads {
    int count, height; /* a count of 0 means that the filter does not suit the kernel */
    uint8_t columns[CONV_MAX_QUADS][4]; /* as distances in samples */
    int8_t weights[CONV_MAX_QUADS][CONV_MAX_PAIRS_SIDE][4];
    float start, scale, offset;
} ConvQuads;

/* The rows of the kernel are its first row times 1, middle and 1, as in the binomial blur and in
 * sobel-x. In a difference such as sobel-y, they are that row times 1, 0 and -1. A result is the
 * rounded Q15 product of scale and start + the sum. */
typedef struct ConvFactored {
    int8_t outer[4];     /* the first and the last weight of the row, twice */
    int8_t centre[2][4]; /* its middle weight, for the upper and for the lower of two lines */
    bool is_difference;
    int16_t middle, weight_sum, start, scale;
} ConvFactored;

/* Weight i is for the sum of taps i and size - 1 - i. A middle tap is added to itself. */
typedef struct ConvMirrored {
    int size;
    int first; /* the weights before this one are zero */
    ConvWeight weights[CONV_MAX_SYMMETRIC_SIDE / 2];
} ConvMirrored;

typedef struct ConvSymmetric {
    ConvMirrored across, down;
    int16_t start; /* centres the sums across */
} ConvSymmetric;

/* Byte shuffles within 16-byte lanes, by which a vector of sums is added up channel by channel. */
typedef struct ConvPrefixShuffles {
    uint8_t pixels_up[3][64];  /* moves the sums up by 1, 2 and 4 pixels */
    uint8_t from_below[2][64]; /* spreads the last pixel of a lane that came from 1 or 2 below */
    uint8_t from_last[64];     /* spreads the last pixel of a vector over the next vector */
    uint8_t to_next[64];       /* moves such a spread pixel on by another vector */
} ConvPrefixShuffles;

typedef struct ConvBox {
    int width, height;
    int16_t shrink; /* scales the sum of a column so that the sum of the box fits 16 bits */
    int16_t scale;
} ConvBox;

/* A result is sum * scale + offset, rounded down and saturated. */
typedef struct ConvWideBox {
    int width;
    float scale, offset;
} ConvWideBox;

typedef struct ConvBytes {
    ConvByteFilter filter;
    int step; /* the samples in a pixel */
    /* A result is (total + offset) >> shift, saturated. */
    int16_t offset;
    int shift;
    union {
        ConvPairs pairs;
        ConvFactored factored;
        ConvSymmetric symmetric;
        ConvBox box;
        ConvWideBox wide_box;
    };
    ConvPrefixShuffles shuffles; /* of both boxes */
    ConvQuads quads;             /* in place of the filter, if the engine has them */
} ConvBytes;

/* A copy from the source to a line that a later call will read. A loop makes it between its
 * arithmetic, so that waiting for memory costs nothing. It is at least one vector long. */
typedef struct ConvFetch {
    uint8_t *to;
    const uint8_t *from;
    ptrdiff_t count;
    ptrdiff_t ahead; /* the distance to the source that is prefetched meanwhile */
} ConvFetch;

/* The lines that a direct filter reads. The blocks of output that start from begin to end read
 * them where they lie in the source. The others read copies, which have the border. */
typedef struct ConvLines {
    const uint8_t *const *sources, *const *copies;
    ptrdiff_t begin, end;
    ptrdiff_t ahead; /* the distance from the last sources to those of the next call */
} ConvLines;

typedef void ConvDirectLoop(const ConvBytes *bytes, uint8_t *const *to, const ConvLines *lines,
                            int count);

/* A line is a copy of a source row with its border. Each loop makes count samples of a row. */
struct ConvByteLoops {
    int vector_bytes;
    ConvDirectLoop *direct; /* the pairs or the quads */
    ConvDirectLoop *factored;
    /* The words between these two passes are in an order of the engine's own. */
    void (*across)(const ConvBytes *bytes, uint8_t *words, const uint8_t *line,
                   const ConvFetch *fetch, int count);
    void (*down)(const ConvBytes *bytes, uint8_t *const *to, const uint8_t *const *words,
                 int count);
    void (*add_line)(int16_t *columns, const uint8_t *line, int count);
    /* Adds the last of the box's lines to the columns' sums, writes a row, and takes the first line
     * out of them. */
    void (*box)(const ConvBytes *bytes, uint8_t *to, int16_t *columns, int16_t *prefixes,
                const uint8_t *const *lines, const ConvFetch *fetch, int count);
    /* Adds one row to the sums of the columns, and takes another out. */
    void (*move_sums)(uint32_t *sums, const uint8_t *entering, const uint8_t *leaving, int count);
    /* Makes a row from the sums of its window's columns. The prefixes follow a pixel of zeros. */
    void (*wide_box)(const ConvBytes *bytes, uint8_t *to, const uint32_t *sums, uint32_t *prefixes,
                     int count);
};

/* Finds the fastest filter of the method that is proved to keep the kernel's results within a
 * level, for output rows of width pixels of step samples. There may be none. */
void vops_conv_bytes_fit(ConvBytes *bytes, const ConvKernel *kernel, VopsConvMethod method,
                         int width, int step, bool has_quads);

/* The wide box has a walk of its own, which keeps no lines. */
size_t vops_conv_wide_box_scratch_bytes(const VopsConv *plan);
void vops_conv_filter_wide_box(const ConvTile *tile, void *scratch);

/* Gives a plan whose engine has byte loops its method and its tiling. */
void vops_conv_bytes_init(VopsConv *plan);

/* The suits of the engines. The job is a ConvBytes. */
bool vops_conv_suits_quads(const void *job);
bool vops_conv_suits_pairs(const void *job);
bool vops_conv_suits_symmetric(const void *job);
bool vops_conv_suits_box(const void *job);
