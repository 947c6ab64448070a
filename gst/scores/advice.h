/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Recognising the usual mistakes, and saying what to set. Each gives a text to free, or NULL. */
#pragma once

#include "scores/totals.h"

/* For a frame with an id outside the classes. */
char *vops_advice_for_refused(const VopsTotals *totals, const VopsImage *truth,
                              const VopsImage *pred);

/* For a frame whose ids were counted, and may yet have been blended or, where the classes grow
 * to fit, widened to 16 bits. */
char *vops_advice_for_spoiled(VopsSide side, const VopsImage *ids, gboolean may_be_widened);

/* For totals in which the ids are not the classes that they are taken for. */
char *vops_advice_for_numbering(const VopsTotals *totals);

/* For the totals at the end, when what has not occurred tells something too. */
char *vops_advice_for_totals(const VopsTotals *totals);
