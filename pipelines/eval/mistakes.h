/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Mistakes that show in the call or in the files' names, before anything is decoded. */
#pragma once

#include "files.h"
#include "options.h"

/* Refuses JSON files that the run would take for something else. */
gboolean mistakes_check_arguments(const Options *options, GError **error);

/* Refuses files that cannot be scored, and warns of those whose scores may be misread. */
gboolean mistakes_check_files(const Options *options, const Files *files, GError **error);
