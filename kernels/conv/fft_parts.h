/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The FFT method on a part of the output. */
#pragma once

#include "conv/plan.h"

/* As vops_conv_run_tiles, with tiles that suit the part. */
VopsStatus vops_conv_fft_run_part(VopsConv *plan, const VopsImage *src, const VopsImage *dst,
                                  VopsRect part);

/* NULL is accepted. */
void vops_conv_fft_parts_destroy(ConvFftParts *parts);
