/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether the shards that are merged make up a whole data set. */
#pragma once

#include "util/filelist.h"

/* Takes an array of VopsShard that do not overlap, and says in words what they lack. Gives NULL if
 * they lack nothing, or if that cannot be known because one of them is not a shard. */
char *vops_shards_describe_missing(const GArray *shards);
