/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The scores for a terminal. */
#pragma once

#include "scores/totals.h"

void table_print(GString *out, const VopsTotals *totals);
