/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sums over spans with AVX2. */
#define VECTOR 32
#include "roisum/spans_vector.h"

const VopsSpanEngine vops_spansum_avx2 = {{"spansum/avx2", VOPS_CPU_AVX2, step_holds_whole_pixels},
                                          add_with_vectors};
