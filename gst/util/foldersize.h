/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A query by which an element learns whether it has seen all the pictures of a folder. */
#pragma once

#include <gst/gst.h>

/* How many pictures the source upstream has. It is 0 unless the source reads one whole folder. */
guint gst_vops_folder_size_ask(GstPad *sink_pad);

/* For the source. Gives FALSE for any other query. */
gboolean gst_vops_folder_size_answer(GstQuery *query, guint n_pictures);
