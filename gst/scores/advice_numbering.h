/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finding out from the matrix that the two sides number their classes differently. */
#pragma once

#include "scores/totals.h"

/* What to set, as a text to free; NULL if no other numbering explains a low score. */
char *vops_advice_for_other_numbering(const VopsTotals *totals);
