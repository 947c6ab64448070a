/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a table of classes from a user's file. */
#pragma once

#include "model/classes.h"
#include "util/text.h"

/* The file may be plain text, CSV, JSON or YAML. Gives NULL on failure. */
VopsClasses *vops_classes_load(const char *path, const VopsTextOptions *options, GError **error);

/* The same for the classes of YOLO labels, where line N of a list names class N. */
VopsClasses *vops_classes_load_for_yolo(const char *path, const VopsTextOptions *options,
                                        GError **error);
