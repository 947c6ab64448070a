/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An element that waits for two streams would wait for ever, in silence, if one pad is not linked.
 */
#pragma once

#include <gst/gst.h>

/* A few seconds from now, names any sink pad that is still not linked: in an error, or in a warning
 * if some element of the pipeline may yet make a pad. NULL if all are linked already. */
GstClockID gst_vops_unlinked_pads_watch(GstElement *element);
void gst_vops_unlinked_pads_unwatch(GstClockID check);
