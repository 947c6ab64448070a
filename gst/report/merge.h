/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adding up the totals of several runs. */
#pragma once

#include "scores/totals.h"
#include "util/text.h"

/* Reads and adds one or more reports, whose paths end with NULL. Refuses those that are incomplete,
 * that share a frame, or that disagree on the classes or on how the ids were made and counted.
 * Adds a new string to warnings for each doubt, such as that shards are missing. */
VopsTotals *vops_merge_reports(char **paths, const VopsTextOptions *options, GPtrArray *warnings,
                               GError **error);
