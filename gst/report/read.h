/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a JSON report back into totals. */
#pragma once

#include "scores/totals.h"
#include "util/text.h"

/* From JSON; the path is for errors. The counts are checked against each other. NULL on failure. */
VopsTotals *vops_report_parse(const char *path, const char *text, GError **error);
VopsTotals *vops_report_load(const char *path, const VopsTextOptions *options, GError **error);

gboolean vops_report_check_complete(const VopsTotals *totals, const char *path, GError **error);
