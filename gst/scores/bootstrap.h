/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How much mIoU depends on which frames happen to be in the data set. */
#pragma once

#include <glib.h>

/* The central 95% of the mIoU of data sets that are drawn from the samples (VopsSample) with
 * replacement. If baseline is not NULL, it holds another model's samples of the same frames, and
 * its mIoU on each drawn data set is subtracted. The ends are NaN if there are too few samples. */
void vops_bootstrap_miou(const GArray *samples, const GArray *baseline, int resamples, int seed,
                         double *low, double *high);
