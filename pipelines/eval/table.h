/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The scores for a terminal. */
#pragma once

#include "report/compare.h"

void table_print(GString *out, const VopsTotals *totals);
void table_print_comparison(GString *out, const VopsComparison *comparison);
