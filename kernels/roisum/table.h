/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One row of an integral image, which moves down the picture.
 *
 * It holds the sum of each column over the rows added so far. A scan turns those into sums from the
 * left, from which the total between any two columns is read. Both methods are made of these three
 * steps: the direct one takes each box as a picture of its own. */
#pragma once

#include "core/engine.h"
#include "core/image.h"
#include "roisum/moments.h"

enum {
    VOPS_TABLE_PLANES = 32, /* the most that are worked together, as if they were interleaved */
    VOPS_AVX2_PLANES = 16,  /* without AVX-512, which loses by the longer steps through more */
    VOPS_TABLE_SLACK = 32,  /* lanes past the end of each array, which vector code may overwrite */
    VOPS_SPARE_EDGES = 16,  /* past the last of a sweep, so that a reader may look ahead */
    VOPS_TABLE_STEP = 64,   /* pixels that fill whole vectors in every form of table */
    VOPS_TABLE_MARGIN = 8 * VOPS_TABLE_PLANES, /* bytes of zeros before the columns */
    VOPS_MAX_NARROW_AREA = 1 << 24,            /* times 255 fits 32 bits */
    VOPS_STRIDED_PITCHES = 4, /* the size of a table of strided quads, in 64-bit lanes */
    VOPS_STRIDED_ROWS = UINT32_MAX / (3 * UINT16_MAX), /* the most that it can take */
};

/* The integers may wrap: a difference is still exact if the box's own total fits. */
typedef enum VopsLanes {
    VOPS_LANES_U32, /* sums of uint8, in boxes of up to 2^24 pixels */
    VOPS_LANES_U64,
    VOPS_LANES_F64,
} VopsLanes;

/* How a table is laid out. Only AVX-512 has quads, for integers in up to 4 channels. */
typedef enum VopsTableForm {
    VOPS_FORM_COLUMNS,
    VOPS_FORM_SCANNED_QUADS, /* only with VOPS_LANES_U32; the cheapest to read */
    VOPS_FORM_STRIDED_QUADS, /* the cheapest to add a row to */
} VopsTableForm;

typedef struct VopsTable {
    VopsTableForm form;
    VopsSampleType type;
    VopsLanes lanes;
    bool squares; /* adds up the squares of the samples */
    int width;
    int channels; /* lanes of a pixel: the interleaved channels, or the planes in fours */
    int planes;   /* more than one only with 64-bit lanes */
    int readable; /* pixels from the origin to the end of the image's row */
    const uint8_t *origin;
    ptrdiff_t row_stride, plane_stride;
    void *columns;         /* [x][channel] */
    const double *centres; /* likewise: taken from floats; set only with their squares */
    float *magnitudes;     /* likewise, but with any x: sums of the floats' magnitudes; or NULL */
    void *prefix;          /* laid out as the scan likes */
} VopsTable;

/* Turning the totals of boxes into sums. */
typedef struct VopsSumStore {
    VopsLanes lanes;
    int channels, total_lanes;
    const void *totals;
    double *sums;
    size_t stride; /* between two boxes' sums */
    const VopsSumBounds *boxes;
    /* Only for floats, whose totals may be too inexact. */
    const double *scales; /* for each channel, the magnitude of all that was added; padded */
} VopsSumStore;

/* The top or bottom of a box, with x counted from the table's origin. */
typedef union VopsEdge {
    struct {
        uint32_t box;
        uint16_t x0, x1;
    };
    uint64_t word; /* to copy it with one store */
} VopsEdge;

/* What a run needs to know of all its boxes. */
typedef struct VopsBoxSurvey {
    VopsSumBounds bounds;
    int largest_area;
    double area, widths, heights;
} VopsBoxSurvey;

typedef struct VopsRoiSumEngine {
    VopsEngine base;
    VopsBoxSurvey (*clip)(const VopsRect *rects, int count, int width, int height,
                          VopsSumBounds *boxes);
    /* Adds some rows, in at least the part's columns. Those start at a multiple of
     * VOPS_TABLE_STEP, and for floats they are all. */
    void (*add_rows)(const VopsTable *table, VopsSumBounds part);
    void (*scan)(const VopsTable *table);
    /* Sets the lanes of each edge's box to the total along the edge less what they held. From 0,
     * the top and then the bottom leave the box's own total. */
    void (*read_edges)(const VopsTable *table, const VopsEdge *edges, int count, void *totals);
    /* Stores the sums of the boxes from first to end. Stops at one whose sums are in doubt, and
     * gives its index, or else end. */
    int (*store_sums)(const VopsSumStore *store, int first, int end);
    /* Of the first boxes, from integer totals. Laid out as the store's totals and sums are. */
    void (*store_variances)(const VopsSumStore *store, const uint64_t *squares, double *variances,
                            int count);
    /* A short cut for the direct method, for up to 4 channels that fit VOPS_LANES_U32; or NULL. */
    void (*sum_bytes)(const VopsPlane *plane, VopsSumBounds box, double *sums);
    /* The same for other integers in up to 4 channels. squares may be NULL. */
    void (*total_integers)(const VopsPlane *plane, VopsSampleType type, VopsSumBounds box,
                           uint64_t *sums, uint64_t *squares);
    /* The same for floats: their sums, or with centres the sums of their squares about those. */
    void (*total_floats)(const VopsPlane *plane, VopsSumBounds box, const double *centres,
                         double *totals);
    bool has_quads;
} VopsRoiSumEngine;

VOPS_INLINE size_t vops_lane_size(VopsLanes lanes)
{
    return lanes == VOPS_LANES_U32 ? 4 : 8;
}

/* The lanes that one box has among the totals: whole vectors, or a half or a quarter of one. */
VOPS_INLINE int vops_total_lanes(int channels)
{
    return channels <= 2 ? channels : channels <= 4 ? 4 : (int)vops_round_up(channels, 8);
}

VOPS_INLINE bool vops_has_large_pixels(VopsLanes lanes, int channels)
{
    return lanes != VOPS_LANES_U32 && channels > 4;
}

/* The 32-bit places in each array of a table of quads. */
VOPS_INLINE size_t vops_quad_pitch(int width, int channels)
{
    return vops_round_up((size_t)(width / 4 + 1) * vops_total_lanes(channels), 16) | 16;
}

/* A part's columns as a table of their own. Only for VOPS_FORM_COLUMNS. */
VOPS_INLINE VopsTable vops_table_columns(const VopsTable *table, VopsSumBounds part)
{
    const size_t lanes = (size_t)part.x0 * table->channels;
    VopsTable columns = *table;
    columns.origin += (table->planes > 1 ? part.x0 : lanes) * vops_type_size(table->type);
    columns.columns = (uint8_t *)table->columns + lanes * vops_lane_size(table->lanes);
    columns.width = part.x1 - part.x0;
    columns.readable -= part.x0;
    return columns;
}

extern const VopsEngine *const vops_roisum_engines[];
extern const VopsRoiSumEngine vops_roisum_scalar, vops_roisum_avx2, vops_roisum_avx512,
    vops_roisum_neon;

/* The scalar steps, which other engines use where they have none of their own. */
void vops_table_read_edges(const VopsTable *table, const VopsEdge *edges, int count, void *totals);
int vops_store_sums(const VopsSumStore *store, int first, int end);
void vops_store_variances(const VopsSumStore *store, const uint64_t *squares, double *variances,
                          int count);
VopsBoxSurvey vops_clip_boxes(const VopsRect *rects, int count, int width, int height,
                              VopsSumBounds *boxes);

VopsBoxSurvey vops_clip_boxes_avx2(const VopsRect *rects, int count, int width, int height,
                                   VopsSumBounds *boxes);
void vops_table_add_rows_avx2(const VopsTable *table, VopsSumBounds part);
void vops_table_add_planes_avx2(const VopsTable *table, int y0, int y1);
void vops_table_add_floats_avx2(const VopsTable *table, int y0, int y1);
void vops_table_scan_avx2(const VopsTable *table);
void vops_table_read_edges_avx2(const VopsTable *table, const VopsEdge *edges, int count,
                                void *totals);
int vops_store_sums_avx2(const VopsSumStore *store, int first, int end);
void vops_store_variances_avx2(const VopsSumStore *store, const uint64_t *squares,
                               double *variances, int count);
void vops_sum_bytes_avx2(const VopsPlane *plane, VopsSumBounds box, double *sums);
void vops_total_integers_avx2(const VopsPlane *plane, VopsSampleType type, VopsSumBounds box,
                              uint64_t *sums, uint64_t *squares);
void vops_total_floats_avx2(const VopsPlane *plane, VopsSumBounds box, const double *centres,
                            double *totals);
void vops_table_add_quads_avx512(const VopsTable *table, VopsSumBounds part);
void vops_table_add_strided_avx512(const VopsTable *table, VopsSumBounds part);
void vops_table_add_planes_avx512(const VopsTable *table, VopsSumBounds part);
void vops_table_read_quads_avx512(const VopsTable *table, const VopsEdge *edges, int count,
                                  void *totals);
void vops_table_read_strided_avx512(const VopsTable *table, const VopsEdge *edges, int count,
                                    void *totals);
void vops_table_read_large_pixels_avx512(const VopsTable *table, const VopsEdge *edges, int count,
                                         void *totals);
int vops_store_many_sums_avx512(const VopsSumStore *store, int first, int end);
void vops_store_variances_avx512(const VopsSumStore *store, const uint64_t *squares,
                                 double *variances, int count);
void vops_sum_bytes_avx512(const VopsPlane *plane, VopsSumBounds box, double *sums);
void vops_total_quads_avx512(const VopsPlane *plane, VopsSampleType type, VopsSumBounds box,
                             uint64_t *sums, uint64_t *squares);
