/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Camera calibrations, as OpenCV's FileStorage writes them (YAML, JSON or XML) and as ROS does. */
#pragma once

#include "model/lens.h"
#include "util/text.h"

/* The path is only for messages. */
gboolean vops_calibration_parse(const char *path, const char *text, VopsLens *lens, GError **error);

/* Gives a VopsLens. */
GBytes *vops_calibration_load(const char *path, const VopsTextOptions *options, GError **error);
