/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A mean of numbers that does not depend on their order, so that shards add up to the last bit. */
#pragma once

#include "scores/reportjson.h"

/* Zero is a mean of nothing. The sum is a fixed-point number with 52 bits after the point. */
typedef struct VopsMean {
    guint64 whole, fraction, count;
} VopsMean;

/* The value is from 0 to 2^53. NaN is left out. */
void vops_mean_add(VopsMean *mean, double value);
void vops_mean_merge(VopsMean *mean, VopsMean part);

double vops_mean_sum(VopsMean mean);

/* NaN if nothing was added. */
double vops_mean_value(VopsMean mean);

void vops_mean_write(VopsMean mean, GString *out, const char *key);

/* The first reads a mean of shares from 0 to 1, and the second one of amounts such as distances. */
VopsMean vops_mean_read(VopsReportReader *reader, VopsJson *object, const char *key);
VopsMean vops_mean_read_amounts(VopsReportReader *reader, VopsJson *object, const char *key);
