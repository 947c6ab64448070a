/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* visionops-eval compare. */
#pragma once

#include "options.h"

/* Compares the two reports that the options name, and writes the results. */
gboolean compare_reports(const Options *options, GError **error);
