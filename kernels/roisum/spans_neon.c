/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sums over spans with NEON. */
#define VECTOR 16
#include "roisum/spans_vector.h"

const VopsSpanEngine vops_spansum_neon = {{"spansum/neon", VOPS_CPU_NEON, step_holds_whole_pixels},
                                          add_with_vectors};
