/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A truth that is painted from annotations, such as a COCO file or a labelme or YOLO folder. */
#pragma once

#include "files.h"
#include "options.h"
#include "truthsize.h"

typedef struct Annotated Annotated;

/* Leaves *truth NULL, with no error, if the truth is masks. Otherwise the caller frees it, even
 * after an error. The options must outlive it. */
gboolean annotated_open(Annotated **truth, const Options *options, GError **error);
void annotated_free(Annotated *truth);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Annotated, annotated_free)

/* A VopsListedFile for each annotated picture. Its path only tells the user which is meant. */
const GArray *annotated_listing(const Annotated *truth);

/* Chooses the pictures to send. The files must outlive the pipeline. */
void annotated_choose(Annotated *truth, const Files *files);

/* The size of the mask of one of the pairs. */
Size annotated_size(const Annotated *truth, guint pair);

/* Makes the appsrc truth_source send the masks, with the classes that scorer has been given. */
gboolean annotated_connect(Annotated *truth, GstBin *pipeline, GError **error);
