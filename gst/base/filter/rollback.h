/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps a filter running when a property is given a value that it cannot work with. */
#pragma once

#include "base/filter/filter.h"

/* Each tries the settings that were just adopted, and takes back those that fail. Nothing is sent
 * to the neighbours but queries. The second gives whether there was anything to try. */
void gst_vops_rollback_try_with_caps(GstVopsFilter *filter, GstCaps *caps);
gboolean gst_vops_rollback_try_with_frame(GstVopsFilter *filter, GstBuffer *buffer);
