/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NumPy's .npz files, which are ZIP archives of .npy files. */
#pragma once

#include <glib.h>

/* The .npy file in an archive that holds exactly one. An array that is past the limits on a frame
 * is refused before it is unpacked. */
GBytes *vops_npz_unpack(const guint8 *file, gsize size, GError **error);
