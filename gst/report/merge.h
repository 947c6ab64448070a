/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adding up the totals of several runs. */
#pragma once

#include "scores/totals.h"
#include "util/text.h"

/* Reads and adds one or more reports, whose paths end with NULL. Refuses those that are incomplete,
 * that share a frame, or that disagree on the classes or on how the ids were made and counted.
 * *missing_shards tells how many of a data set's N shards are not among them. */
VopsTotals *vops_merge_reports(char **paths, const VopsTextOptions *options, guint *missing_shards,
                               GError **error);
