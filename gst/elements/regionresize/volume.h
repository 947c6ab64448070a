/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What regionresize does with a volume. */
#pragma once

#include <visionops/volume.h>

#include "base/filter/filter.h"

/* The element's GstVopsVolumeChoice. */
gboolean gst_vops_resize_takes_as_volume(gpointer element, const GstStructure *caps);

/* For configure. It also states the move, and fails if the input is no volume. */
gboolean gst_vops_resize_volume_plan(VopsVolumeResize **plan, GstVopsFilter *filter,
                                     GError **error);
