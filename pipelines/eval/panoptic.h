/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The files of COCO's panoptic format: a folder of PNG files, and a JSON file for each side. */
#pragma once

#include "files.h"
#include "options.h"

/* With --task panoptic, makes each argument a folder, and fills in the options that name the JSON
 * files. By COCO's custom, NAME.json goes with the folder NAME. */
gboolean panoptic_find_files(Options *options, GError **error);

/* With --task panoptic, pairs the files by their "image_id", as COCO's official code does. They
 * stay paired by name if the ids are missing, or if the two sides have none in common. */
gboolean panoptic_pair_files(Files *files, const Options *options, GError **error);

/* The truth's JSON file also serves as the table of classes, so its errors are not about --classes.
 * An error about masks that have JSON files beside them gets a hint to set the task. */
void panoptic_reword_error(const Options *options, GError *error);
