/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warnings about a lens or a map that can be applied, but is unlikely to be what was meant. */
#pragma once

#include "model/grid.h"
#include "model/lens.h"

/* The grid is the lens's. The source names the file or the property that the lens came from. */
void gst_vops_warn_of_lens(gpointer element, const char *source, const VopsLens *lens,
                           const VopsGrid *grid);

void gst_vops_warn_of_map(gpointer element, const VopsGrid *grid);
