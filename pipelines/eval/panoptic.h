/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The files of COCO's panoptic format: a folder of PNG files, and a JSON file for each side. */
#pragma once

#include "options.h"

/* With --task panoptic, makes each argument a folder, and fills in the options that name the JSON
 * files. By COCO's custom, NAME.json goes with the folder NAME. */
gboolean panoptic_find_files(Options *options, GError **error);
