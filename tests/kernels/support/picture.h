/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Host images for tests, made to catch stray reads and writes. */
#pragma once

#include "check.h"

/* Has odd gaps between its rows, planes and items, full of guard bytes, and one of its two ends
 * against a page that cannot be touched. */
typedef struct Picture {
    VopsImage image; /* resolved */
    uint8_t *mapping;
    size_t mapping_size;
    size_t span; /* from the first sample to the end of the last */
} Picture;

typedef enum Pattern {
    PATTERN_NOISE,    /* floats: -1000 to 1000 */
    PATTERN_EXTREMES, /* only the two ends of that range */
    PATTERN_FEW,      /* 0 to 3, so that ties abound */
    PATTERN_FLAT,
    PATTERN_COUNT,
} Pattern;

Picture picture_new(VopsShape shape);

/* Fails the test if a guard byte has changed. */
void picture_free(Picture *picture);

void picture_fill(const Picture *picture, Pattern pattern);

/* Samples are numbered by item, row, column and channel, whatever the layout. */
size_t picture_samples(const Picture *picture);
size_t picture_index(const Picture *picture, int item, int y, int x, int channel);
double picture_get(const Picture *picture, size_t index);
void picture_set(const Picture *picture, size_t index, double value);
Picture picture_of(VopsShape shape, const double *values);

/* Each fails the test at the first sample that is further off. NaN equals NaN. */
void picture_expect(const Picture *got, const double *want, double tolerance);
void picture_expect_same(const Picture *got, const Picture *want, double tolerance);

/* The documented bound on a filtered result: 1 or 2 levels, or 1e-4 of the largest float here. */
double picture_tolerance(VopsSampleType type);
