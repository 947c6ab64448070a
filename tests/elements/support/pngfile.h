/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Small PNG files for tests. */
#pragma once

#include <glib.h>

/* One row of 8-bit palette indices, whose colours tell nothing of them. */
GBytes *palette_png(const double *indices, int count);

/* Writes the first size bytes (all, if that is negative) to a scratch file, and gives its path. */
const char *scratch_bytes(const char *name, GBytes *bytes, gssize size);
