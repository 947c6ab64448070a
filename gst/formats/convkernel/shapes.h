/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Convolution kernels that come from a formula. */
#pragma once

#include <glib.h>

/* Fails for an empty kernel and for one past the limit. */
gboolean vops_kernel_check_size(double width, double height, GError **error);

/* The kernel NAME:ARGUMENTS as an array of double, row by row. */
GArray *vops_kernel_generate(const char *name, const char *arguments, int *width, int *height,
                             GError **error);
