/* Reads a table of classes from a user's file. */
#pragma once

#include "model/classes.h"
#include "util/text.h"

/* The file may be plain text, CSV, JSON or YAML. Gives NULL on failure. */
VopsClasses *vops_classes_load(const char *path, const VopsTextOptions *options, GError **error);
